/* ceria-fft --output-dir. */
#ifndef EXAMPLES_FFT_MANY_H
#define EXAMPLES_FFT_MANY_H

#include "fft/settings.h"

/* Returns the exit status. */
int filter_many(const fft_settings *settings);

#endif
