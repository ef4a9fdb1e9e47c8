/* One stage of butterflies over part of a line. */
#ifndef CERIA_FFT_STAGES_H
#define CERIA_FFT_STAGES_H

#include "plan.h"
#include "prefetch.h"

/* `groups` groups, one after the other, of `count` adjacent butterflies whose points are `stride` slots
 * apart. */
typedef struct sweep {
    point *points;
    size_t stride, count, groups;

    /* Going down, each group has the next set; going up, each butterfly of a group has. */
    const float *twiddles;
    bool is_down, is_twiddled;
} sweep;

#define run_stage FOR_ISA(ceria__fft_run_stage)
void run_stage(const fft_stage *stage, const sweep *where, prefetcher *ahead);

/* Swaps each point's real and imaginary parts, and multiplies it by its gain. */
#define apply_gains FOR_ISA(ceria__fft_apply_gains)
void apply_gains(point *points, const floats *gains, size_t count);

/* What is done in one trip of the innermost stage's points through the registers. A turn is the stage down,
 * the gains, and the stage up. The rest are for narrow plans. */
typedef enum inner_trip { TURN, NARROW_TURN, NARROW_DOWN, NARROW_UP } inner_trip;

/* `where` is a sweep down. A turn has a gain for each slot. */
#define run_innermost FOR_ISA(ceria__fft_run_innermost)
void run_innermost(const fft_stage *stage, inner_trip trip, const sweep *where, const floats *gains,
                   prefetcher *ahead);

#endif
