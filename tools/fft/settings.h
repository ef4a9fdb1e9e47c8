/* The command line of ceria-fft. */
#ifndef EXAMPLES_FFT_SETTINGS_H
#define EXAMPLES_FFT_SETTINGS_H

#include "command/options.h"
#include "files/formats.h"

typedef struct fft_settings {
    const char *input, *output, *spectrum, *kernel;
    char *const *inputs; /* instead, with --output-dir */
    size_t input_count;
    const picture_format *output_format, *spectrum_format;
    ceria_filter_options filter; /* the band, shape, cutoffs and stretch */
    unsigned band_count;         /* of options that chose a band */
    bool gray, classic;
    run_options run;
} fft_settings;

extern const command fft_command;

/* `program` has the options of fft_command. Exits after --help, --version or wrong usage. */
fft_settings read_settings(const command *program, int argc, char **argv);

#endif
