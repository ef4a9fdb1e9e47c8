/* The line filters and the transforms in double precision, step by step as docs/wavelets.md defines them. */
#ifndef TESTS_WAVELET_DEFINITIONS_H
#define TESTS_WAVELET_DEFINITIONS_H

#include <ceria/wavelet.h>

/* Packed. With fewer than three axes, the last have a length of 1. */
typedef struct block {
    size_t shape[3];
    double *values; /* for free() */
} block;

static inline size_t count_of(block array) {
    return array.shape[0] * array.shape[1] * array.shape[2];
}

block make_block(const size_t shape[3]);

block defined_filter(const ceria_task *task, block x, size_t axis, const float *ha, const float *hb,
                     size_t taps);

/* With the caller's own sets, and a count of levels that is not left at 0. */
typedef struct defined_transform {
    size_t rank, levels, multiple;
    const ceria_biort *biort;
    const ceria_qshift *qshift;
} defined_transform;

/* parts[0] is the lowpass. Each of the others has the doubles of a level's subbands, and the shape of its
 * positions. */
void defined_forward(const defined_transform *how, block signal, block *parts);

/* The result still has the samples that extend the signal. */
block defined_inverse(const defined_transform *how, const block *parts, const float *gains);

#endif
