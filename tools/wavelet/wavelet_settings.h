/* What the command line of ceria-wavelet says, and its three actions. */
#ifndef TOOLS_WAVELET_SETTINGS_H
#define TOOLS_WAVELET_SETTINGS_H

#include "command/run.h"

#include <ceria/wavelet.h>

typedef struct wavelet_settings {
    run_options run;
    ceria_wavelet_options transform; /* without a shape */
    bool gray, stretch;
    const char *picture, *gains;
    bool has_sigma;
    float sigma;
    char *const *operands;
    size_t operand_count;
} wavelet_settings;

extern const command wavelet_command;

/* For run_command, with a wavelet_settings. */
command_work run_forward, run_inverse, run_denoise;

/* Returns the exit status. */
int denoise_many(const wavelet_settings *settings);

#endif
