/* ceria-fft --output-dir. */
#ifndef TOOLS_FFT_MANY_H
#define TOOLS_FFT_MANY_H

#include "fft/filtering.h"

/* Returns the exit status. */
int filter_many(const fft_settings *settings, const convolution_kernel *kernel);

#endif
