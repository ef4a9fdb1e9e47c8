/* What the CPU passes share: the tables of one plan, and the layout of the spectrum between them.
 *
 * Pass 1 takes a batch of 2 * lanes rows, half as real parts and half as imaginary parts, transforms it and
 * stores each row's half spectrum transposed. Pass 2 takes a block of `lanes` columns of that, and does the
 * transform, the gain and the inverse in place. Pass 3 mirrors pass 1. */
#ifndef CERIA_FILTER_CPU_PLAN_H
#define CERIA_FILTER_CPU_PLAN_H

#include "common/isa.h"
#include "fft/cpu/line/plan.h"

#include <ceria/filter.h>
#include <ceria/ranks.h>

/* The terms of gain.h at one cutoff. */
typedef struct gain_terms {
    const float *of_column, *of_slot;
} gain_terms;

/* Where a row's bin k and its mirror image, width - k, lie. */
typedef struct bin_pair {
    uint32_t slot, mirror;
} bin_pair;

typedef struct cpu_plan {
    ceria_filter_options options;
    instruction_set isa;
    fft_plan rows, columns;
    size_t rank, rank_count; /* on several, the spectrum has only this rank's share of the rows */
    size_t batches;
    size_t blocks;       /* those in which the gain is anything but 0 */
    size_t block_points; /* from one block of the spectrum to the next */

    /* A high-pass is done as the input minus its low-pass where that leaves many blocks out. */
    bool by_difference;
    bool prefetches; /* pointless while everything stays in the second-level cache */
    float scale;
    gain_terms lower, upper;

    /* For every column of every block. Columns past the half spectrum repeat its last. */
    const bin_pair *pairs;
} cpu_plan;

/* The first bytes of the spectrum's buffer. */
typedef struct spectrum_header {
    /* Taken off every sample, so that rounding errors scale with the contrast, not with the brightness. */
    _Alignas(64) float level;
} spectrum_header;

/* Where a row lies within a block. A whole block of a direct transform is that transform's array of slots. */
static inline size_t spectrum_slot(const cpu_plan *plan, size_t row) {
    return plan->columns.method == FFT_DIRECT && plan->rank_count == 1 ? fft_slot(&plan->columns.stages, row)
                                                                       : row;
}

typedef struct pass_params {
    size_t channel;
    size_t first_block; /* of a round, on several ranks */
} pass_params;

/* Range functions. Each has the plan as its first input. */
typedef struct cpu_passes {
    ceria_status (*rows_forward)(const ceria_call *call); /* in: picture; out: spectrum */
    ceria_status (*columns)(const ceria_call *call);      /* out: spectrum */
    ceria_status (*rows_inverse)(const ceria_call *call); /* in: spectrum, picture; out: result */
    ceria_status (*magnitudes)(const ceria_call *call);   /* out: spectrum, magnitudes */

    /* Pass 3 of a stretch, which runs twice. */
    ceria_status (*row_peaks)(const ceria_call *call);      /* in: spectrum, picture; out: peaks */
    ceria_status (*rows_stretched)(const ceria_call *call); /* in: spectrum, picture, factor; out: result */

    /* On several ranks. A round's blocks and inbox are as the exchange leaves them. */
    ceria_status (*shared_columns)(const ceria_call *call);     /* out: blocks, inbox */
    ceria_status (*shared_magnitudes)(const ceria_call *call);  /* in: header; out: blocks, inbox */
    ceria_status (*rows_of_magnitudes)(const ceria_call *call); /* in: spectrum; out: magnitudes */
} cpu_passes;

#define DECLARE_PASSES(isa, lanes) extern const cpu_passes ceria__filter_passes_##isa##_4;
INSTRUCTION_SETS(DECLARE_PASSES)

#endif
