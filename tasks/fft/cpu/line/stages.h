/* One stage of butterflies over part of a line. */
#ifndef CERIA_FFT_STAGES_H
#define CERIA_FFT_STAGES_H

#include "common/prefetch.h"
#include "plan.h"

/* `groups` groups, one after the other, of `count` adjacent butterflies whose points are `stride` slots
 * apart. */
typedef struct sweep {
    point *points;
    size_t stride, count, groups;

    /* Going down, each group has the next set; going up, each butterfly of a group has. */
    const real *twiddles;
    bool is_down, is_twiddled;
} sweep;

#define run_stage FOR_ISA(ceria__fft_run_stage)
void run_stage(const fft_stage *stage, const sweep *where, prefetcher *ahead);

/* The sweep of one stage over `groups` whole groups, from `points` on. The first is group `first` of the
 * line. */
static inline sweep sweep_of(const fft_stage *stage, bool is_down, point *points, size_t first,
                             size_t groups) {
    const real *const down_twiddles = stage->down_twiddles;
    return (sweep){.points = points,
                   .stride = stage->part,
                   .count = stage->part,
                   .groups = groups,
                   .twiddles = is_down ? down_twiddles + 2 * (stage->radix - 1) * first : stage->up_twiddles,
                   .is_down = is_down,
                   .is_twiddled = is_down ? stage->groups > 1 : stage->part > 1};
}

#endif
