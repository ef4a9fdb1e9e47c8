#include "stages.h"

#include "butterflies.h"

typedef void butterfly_function(const fft_stage *stage, inputs in, point *bins);

/* `run` is a constant, and is inlined. */
INLINE void each_butterfly(const fft_stage *stage, size_t radix, const sweep *where, weighting weights,
                           butterfly_function *run, prefetcher *ahead) {
    const size_t stride = where->stride, set = 2 * (radix - 1);
    size_t groups = where->groups, count = where->count, step = 1;
    size_t group_twiddles = where->is_down ? set : 0, butterfly_twiddles = set - group_twiddles;
    if (stride == 1) { /* groups of one butterfly make a better loop as one group */
        count = groups;
        groups = 1;
        step = radix;
        butterfly_twiddles = group_twiddles;
    }
    for (size_t group = 0; group < groups; group++) {
        point *x = where->points + group * radix * stride;
        const real *twiddles = where->twiddles + group * group_twiddles;
        for (const point *const end = x + count * step; x < end; x += step, twiddles += butterfly_twiddles) {
            prefetch_some(ahead, radix);
            run(stage, (inputs){x, stride, weights, .twiddles = twiddles}, x);
        }
    }
}

#define DEFINE_STAGE(radix, outer, inner, cost)                                                              \
    INLINE void butterfly_of_##radix(const fft_stage *stage, inputs in, point *bins) {                       \
        (void)stage;                                                                                         \
        butterfly(in, outer, inner, bins, in.stride);                                                        \
    }                                                                                                        \
    static void stage_of_##radix(const sweep *where, prefetcher *ahead) {                                    \
        if (where->is_twiddled)                                                                              \
            each_butterfly(NULL, radix, where, BY_TWIDDLES, butterfly_of_##radix, ahead);                    \
        else                                                                                                 \
            each_butterfly(NULL, radix, where, UNWEIGHTED, butterfly_of_##radix, ahead);                     \
    }
FFT_FIXED_RADICES(DEFINE_STAGE)

/* The odd butterfly for a radix that is only known at run time. Several bins are summed at once, so that each
 * point loaded feeds several products and no sum waits for the last. */
INLINE void general_butterfly(const fft_stage *stage, inputs in, point *bins) {
    const size_t radix = stage->radix, half = radix / 2;
    pair mirrored[FFT_MAX_RADIX / 2 + 1];
    const point first = input(in, 0);
    point total = first;
    for (size_t j = 1; j <= half; j++) {
        mirrored[j] = input_pair(in, j, radix - j);
        total = add(total, mirrored[j].sum);
    }
    bins[0] = total;

    const real *rotation = stage->rotations;
    for (size_t first_bin = 1; first_bin <= half; first_bin += FFT_BINS_AT_ONCE) {
        point even[FFT_BINS_AT_ONCE], odd[FFT_BINS_AT_ONCE];
        UNROLL for (size_t i = 0; i < FFT_BINS_AT_ONCE; i++) {
            even[i] = first;
            odd[i] = (point){0};
        }
        for (size_t j = 1; j <= half; j++) {
            UNROLL for (size_t i = 0; i < FFT_BINS_AT_ONCE; i++, rotation += 2) {
                even[i] = add(even[i], scaled(mirrored[j].sum, rotation[0]));
                odd[i] = add(odd[i], scaled(mirrored[j].difference, rotation[1]));
            }
        }
        UNROLL for (size_t i = 0; i < FFT_BINS_AT_ONCE; i++) {
            const size_t k = first_bin + i;
            if (k > half)
                break;
            bins[k * in.stride] = subtract_turned(even[i], odd[i]);
            bins[(radix - k) * in.stride] = add_turned(even[i], odd[i]);
        }
    }
}

static void general_stage(const fft_stage *stage, const sweep *where, prefetcher *ahead) {
    if (where->is_twiddled)
        each_butterfly(stage, stage->radix, where, BY_TWIDDLES, general_butterfly, ahead);
    else
        each_butterfly(stage, stage->radix, where, UNWEIGHTED, general_butterfly, ahead);
}

#define STAGE_ENTRY(radix, outer, inner, cost) [radix] = stage_of_##radix,

void run_stage(const fft_stage *stage, const sweep *where, prefetcher *ahead) {
    static void (*const fixed[])(const sweep *, prefetcher *) = {FFT_FIXED_RADICES(STAGE_ENTRY)};
    if (stage->rotations)
        general_stage(stage, where, ahead);
    else
        fixed[stage->radix](where, ahead);
}
