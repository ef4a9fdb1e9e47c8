/* What ceria-fft does to each picture before it filters it. */
#ifndef EXAMPLES_FFT_PREPARING_H
#define EXAMPLES_FFT_PREPARING_H

#include "fft/filtering.h"
#include "fft/settings.h"

bool needs_gray(const fft_settings *settings, const picture_format *output_format, const picture *input);

/* In grey, if the settings or the output's format ask for it. Even after a failure, the caller frees it. */
ceria_status read_input(const fft_settings *settings, const char *path, const picture_format *output_format,
                        picture *input, ceria_error *error);

/* True if the result can take the input's samples: it fits, and no later run needs the input again. */
bool describe_result(const fft_settings *settings, const picture_format *output_format, const picture *input,
                     picture *result);

/* Also gives it samples. */
ceria_status make_result(const fft_settings *settings, const picture_format *output_format,
                         const picture *input, picture *result, ceria_error *error);

/* All but its views. `kernel` is used only if the settings name one. */
filtering describe_filtering(ceria_scheduler *scheduler, const fft_settings *settings, const picture *input,
                             const picture *kernel, const picture *result);

/* Gives it views of the samples. */
void wrap_pictures(filtering *work, const picture *input);

#endif
