/* What the command line of ceria-wavelet says, and its three actions. Each returns the exit status. */
#ifndef TOOLS_WAVELET_SETTINGS_H
#define TOOLS_WAVELET_SETTINGS_H

#include "command/options.h"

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

int run_forward(const wavelet_settings *settings);
int run_inverse(const wavelet_settings *settings);
int run_denoise(const wavelet_settings *settings);

#endif
