/* How to transform lines of one length on the CPU: the method, the radices and the tables.
 *
 * A line is transformed in place in an array of slots, and is never sorted: the plan says which slot holds
 * which sample, and which holds which bin afterwards. Only the forward transform exists; the inverse is the
 * same with real and imaginary parts swapped before and after. */
#ifndef CERIA_FFT_PLAN_H
#define CERIA_FFT_PLAN_H

#include "common/arena.h"
#include "common/sizes.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The radices with code of their own: X(radix, its two factors, cost for each point). */
/* clang-format off */
#define FFT_FIXED_RADICES(X)                                                                                 \
    X(2, 2, 1, 48)    X(3, 3, 1, 80)    X(4, 4, 1, 72)    X(5, 5, 1, 110)   X(6, 2, 3, 102)                  \
    X(7, 7, 1, 150)   X(8, 4, 2, 113)   X(9, 3, 3, 156)   X(10, 2, 5, 143)  X(11, 11, 1, 218)                \
    X(12, 4, 3, 129)  X(13, 13, 1, 250) X(14, 2, 7, 175)  X(15, 5, 3, 170)  X(16, 4, 4, 143)                 \
    X(20, 5, 4, 180)
/* clang-format on */

enum {
    FFT_MAX_RADIX = 127,  /* other primes up to here share one general butterfly */
    FFT_BINS_AT_ONCE = 4, /* which sums this many pairs of bins together */
    FFT_MIN_NARROW_RADIX = 4,
    FFT_MAX_STAGES = 24,
    FFT_WIDEST_LANES = 16,
    FFT_MAX_LENGTH = 1 << 24
};

/* Going down, from natural to digit-reversed order, a stage splits each group of `radix * part` points into
 * `radix` groups of `part`; going up, it joins them. Both ways the twiddles come before the butterfly, in
 * sets of radix - 1 complex factors. */
typedef struct fft_stage {
    size_t radix, part, groups, groups_in_block;
    const void *down_twiddles; /* a set for each group of the line */
    const void *up_twiddles;   /* a set for each butterfly of a group */
    const void *rotations;     /* general radix only: cosines and sines, in the order they are used */
} fft_stage;

/* A mixed-radix transform of a length with small factors. The stages from `outer_stages` on work within a
 * block, which fits the first-level cache. Blocks lie `block_pitch` slots apart, which keeps the points of an
 * outer butterfly out of each other's cache sets. */
typedef struct fft_stages {
    size_t length, count, outer_stages, block, block_pitch;
    fft_stage stage[FFT_MAX_STAGES];
} fft_stages;

/* Rader's and Bluestein's methods turn a length with a large prime factor into a convolution of another. */
typedef enum fft_method { FFT_DIRECT, FFT_RADER, FFT_BLUESTEIN } fft_method;

typedef struct fft_plan {
    size_t length, slots;
    size_t real_bytes; /* of the values, and of those in the tables */
    double cost;       /* of one transform, in the units of planner.c */
    fft_method method;

    /* Only the bins within length / radix of zero are computed or read, with the innermost stage's radix:
     * the first and the last of each of its butterflies. The others count as 0. */
    bool is_narrow;

    fft_stages stages;
    const uint32_t *sample_slot, *bin_slot;
    const void *kernel; /* the convolution's complex spectrum, in the order that the stages leave it */
    const void *chirp;  /* Bluestein's complex factor for each sample and bin */
} fft_plan;

typedef struct fft_needs {
    size_t length; /* from 1 to FFT_MAX_LENGTH */
    size_t lanes, real_bytes;
    size_t band; /* only bins less than this far from zero matter; 0 means all */

    /* Bit r is set if the caller gains from the first or the last stage having radix r. */
    uint32_t first_radices, last_radices;
} fft_needs;

/* Chooses the method and the radices. Makes no tables. */
void ceria__plan_fft(fft_plan *plan, fft_needs needs);

/* The cheapest length that is `least` or more, and a multiple of `step`, which is a power of two. */
size_t ceria__fft_good_length(size_t least, size_t step);

/* Takes the tables of a plan from `memory`, and fills them unless it is only measuring.
 * Returns false when working memory runs out. */
bool ceria__fft_tabulate(fft_plan *plan, arena *memory);

/* The slot of point `index` of the stages, in either order. */
static inline size_t fft_slot(const fft_stages *stages, size_t index) {
    return index / stages->block * stages->block_pitch + index % stages->block;
}

/* The greatest distance from zero of a bin that the plan reads. */
static inline size_t fft_reach(const fft_plan *plan) {
    return plan->is_narrow ? plan->stages.stage[plan->stages.count - 1].groups : plan->length / 2;
}

/* How many points go through butterflies in one transform. */
static inline size_t fft_points_visited(const fft_plan *plan) {
    return plan->stages.length * plan->stages.count * (plan->method == FFT_DIRECT ? 1 : 2);
}

bool ceria__fft_is_fixed_radix(size_t radix);

#endif
