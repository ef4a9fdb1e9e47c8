/* Filters one input, from its file to its outputs, on all ranks. */
#ifndef TOOLS_FFT_MPI_SPREAD_FILTERING_H
#define TOOLS_FFT_MPI_SPREAD_FILTERING_H

#include "fft/filtering.h"

/* All ranks must call this. Adds the time of each page's filtering to `milliseconds`. */
ceria_status filter_spread_file(ceria_scheduler *scheduler, const fft_settings *settings,
                                const convolution_kernel *kernel, double *milliseconds, ceria_error *error);

#endif
