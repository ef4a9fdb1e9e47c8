/* One input, from its file to its outputs, on all ranks. */
#ifndef EXAMPLES_FFT_MPI_SPREAD_FILTERING_H
#define EXAMPLES_FFT_MPI_SPREAD_FILTERING_H

#include "fft/settings.h"

/* Collective. Every rank has the `kernel`, if the settings name one. */
ceria_status filter_spread_file(ceria_scheduler *scheduler, const fft_settings *settings,
                                const picture *kernel, double *milliseconds, ceria_error *error);

#endif
