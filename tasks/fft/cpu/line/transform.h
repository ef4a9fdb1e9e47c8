/* Forward transforms of LANES lines at once, in place in `plan->slots` points, by plans that are not narrow.
 */
#ifndef CERIA_FFT_TRANSFORM_H
#define CERIA_FFT_TRANSFORM_H

#include "common/prefetch.h"
#include "plan.h"

/* From values in the samples' slots to their transform in the bins' slots. */
#define transform_samples FOR_ISA(ceria__fft_transform_samples)
void transform_samples(const fft_plan *plan, point *line, prefetcher *ahead);

/* From values in the bins' slots to their transform in the samples' slots. */
#define transform_bins FOR_ISA(ceria__fft_transform_bins)
void transform_bins(const fft_plan *plan, point *line, prefetcher *ahead);

/* Changes `count` bins in place, from slot `first` of `line` on. */
typedef void bin_function(const void *context, point *line, size_t first, size_t count);

/* Both transforms, with `change` applied to every bin in between. */
#define transform_there_and_back FOR_ISA(ceria__fft_transform_there_and_back)
void transform_there_and_back(const fft_plan *plan, point *line, bin_function *change, const void *context,
                              prefetcher *ahead);

/* The same with a factor for each bin, in its slot. The inverse is left unscaled, with real and imaginary
 * parts swapped. */
#define transform_with_factors FOR_ISA(ceria__fft_transform_with_factors)
void transform_with_factors(const fft_plan *plan, point *line, const point *factors, prefetcher *ahead);

#endif
