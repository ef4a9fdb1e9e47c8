/* Transforms for filters with real gains, by any plan. A narrow one leaves out bins whose gain is 0. */
#ifndef CERIA_FFT_GAINS_H
#define CERIA_FFT_GAINS_H

#include "common/prefetch.h"
#include "plan.h"

/* As transform_samples and transform_bins, for the bins within the plan's reach. */
#define transform_samples_to_band FOR_ISA(ceria__fft_transform_samples_to_band)
void transform_samples_to_band(const fft_plan *plan, point *line, prefetcher *ahead);

#define transform_band_to_samples FOR_ISA(ceria__fft_transform_band_to_samples)
void transform_band_to_samples(const fft_plan *plan, point *line, prefetcher *ahead);

/* Gives the gains of `count` bins, from slot `first` on. */
typedef void gain_function(const void *context, size_t first, size_t count, reals *gains);

/* The transform, a gain for each bin, and the unscaled inverse, which is left with real and imaginary parts
 * swapped. */
#define filter_line FOR_ISA(ceria__fft_filter_line)
void filter_line(const fft_plan *plan, point *line, gain_function *gain, const void *context,
                 prefetcher *ahead);

#endif
