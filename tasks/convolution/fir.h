/* FIR filters on plain memory, for any number of samples at a time. A run stays on the calling
 * thread, allocates nothing and takes no lock. Any number of threads may run one plan. */
#ifndef CERIA_CONVOLUTION_FIR_H
#define CERIA_CONVOLUTION_FIR_H

#include <ceria/fft.h>

typedef struct fir_needs {
    size_t taps;
    size_t channels; /* interleaved, all with the same taps: 2 for complex samples. 0 means 1. */
    size_t block;    /* the usual `count` of a run, which the method is chosen for. Any other works too. */
    ceria_precision precision;

    /* The taps and all values are complex, and the counts are of those. The taps are given as their real
     * parts and then their imaginary parts. This always takes transforms, so it is slow for a few taps. */
    bool is_complex;
} fir_needs;

typedef struct fir_plan fir_plan;

typedef struct fir_sizes {
    size_t plan_bytes, scratch_bytes;
    bool mixes_channels; /* one transform takes them all, so each gets the others' rounding errors and NaNs */
} fir_sizes;

/* All zeros if the taps, times the channels, do not fit a window of 4 MiB. */
fir_sizes ceria__fir_sizes(const fir_needs *needs);

/* Makes the plan in `memory`, which has `plan_bytes`, is aligned to 64 and must not move. There is nothing
 * else to free. Returns NULL if working memory runs out. */
const fir_plan *ceria__fir_make(const fir_needs *needs, const void *taps, void *memory);

/* For i below `count`, out[i] becomes the sum of taps[k] * in[i - k * channels]. The (taps - 1) * channels
 * values that come before in[0] are read from `history`, oldest first. It is quickest if they lie just before
 * `in`. `out` overlaps neither. `scratch` has `scratch_bytes` and is aligned to 64. */
void ceria__fir_run(const fir_plan *plan, const void *history, const void *in, void *out, size_t count,
                    void *scratch);

#endif
