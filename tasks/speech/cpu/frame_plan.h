/* How the CPU transforms real frames, one in each lane.
 *
 * Sample r * columns + c stands in row r and column c. A real butterfly of `radix` points takes each column
 * to the half of its bins that is not a mirror image. Bin k of all columns then makes complex line k, whose
 * transform holds the frame's bins k, k + radix, ... or their mirrors. All of it happens in place. */
#ifndef CERIA_SPEECH_FRAME_PLAN_H
#define CERIA_SPEECH_FRAME_PLAN_H

#include "common/isa.h"
#include "fft/cpu/line/plan.h"
#include "speech/speech_config.h"

/* In order of preference. */
#define REAL_RADICES(X) X(32) X(20) X(4) X(1)

/* A line's last stage squares the magnitudes too if it has one of these: X(radix, its two factors). */
#define SQUARING_RADICES(X) X(16, 4, 4) X(20, 5, 4) X(8, 4, 2)

typedef struct frame_plan {
    instruction_set isa;
    size_t radix, columns, lines, pitch; /* pitch: points from one line to the next */

    /* A line is `middle_radix` times `last_radix` points, or if the latter is 0, has a general plan. */
    size_t middle_radix, last_radix;
    fft_plan general;
    const float *twiddles; /* in the order of use */

    /* These count vectors: a point is two. */
    const uint32_t *sample_place, *column_place, *bin_place;
} frame_plan;

/* Lays out a plan and its tables in `memory`. Returns false when working memory runs out. */
bool ceria__plan_frames(const speech_front *front, instruction_set isa, arena *memory,
                        const frame_plan **plan);

#endif
