/* The command line of ceria-fft. */
#ifndef TOOLS_FFT_SETTINGS_H
#define TOOLS_FFT_SETTINGS_H

#include "command/options.h"
#include "fft/notch.h"
#include "files/formats.h"

typedef enum filter_method { BY_FILTER_PLAN, BY_CLASSIC_TASKS, BY_KERNEL, BY_NOTCHES } filter_method;

typedef struct fft_settings {
    const char *input, *output; /* `output` is NULL if only the spectrum is wanted */
    char *const *inputs;        /* instead of those two, with --output-dir */
    size_t input_count;
    const char *spectrum, *kernel; /* file names, or NULL */
    const picture_format *output_format, *spectrum_format;

    filter_method method;
    ceria_filter_options filter; /* all but the picture and the output; `edges` is never the default */
    notch notches[MAX_NOTCHES];
    size_t notch_count;
    bool gray;
    run_options run;

    /* What was typed, for the checks that follow the parsing. */
    unsigned filter_count; /* options that each choose the filter; all notches count as one */
    bool has_shape, classic;
} fft_settings;

extern const command fft_command;

/* `program` has the options of fft_command. Exits after --help, --version or wrong usage. */
fft_settings read_settings(const command *program, int argc, char **argv);

/* True if colour must be read as grey. `output_format` is NULL if there is no output. */
static inline bool reads_gray(const fft_settings *settings, const picture_format *output_format) {
    return settings->gray || (output_format && output_format->max_colors == 1);
}

#endif
