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

/* The innermost stage down, the gains, and that stage up, in one trip through the registers. */
#define turn_round FOR_ISA(ceria__fft_turn_round)
void turn_round(const fft_stage *stage, const sweep *where, const floats *gains, prefetcher *ahead);

#endif
