/* Forward transforms of LANES lines at once, in place in `plan->slots` points. */
#ifndef CERIA_FFT_TRANSFORM_H
#define CERIA_FFT_TRANSFORM_H

#include "plan.h"
#include "prefetch.h"

/* From values in the samples' slots to their transform in the bins' slots. */
#define transform_samples FOR_ISA(ceria__fft_transform_samples)
void transform_samples(const fft_plan *plan, point *line, prefetcher *ahead);

/* From values in the bins' slots to their transform in the samples' slots. */
#define transform_bins FOR_ISA(ceria__fft_transform_bins)
void transform_bins(const fft_plan *plan, point *line, prefetcher *ahead);

/* Gives the gains of `count` bins, from slot `first` on. */
typedef void gain_function(const void *context, size_t first, size_t count, floats *gains);

/* The transform, a real gain for each bin, and the unscaled inverse, which is left with real and imaginary
 * parts swapped. */
#define filter_line FOR_ISA(ceria__fft_filter_line)
void filter_line(const fft_plan *plan, point *line, gain_function *gain, const void *context,
                 prefetcher *ahead);

#endif
