/* What the CPU passes share: the tables of one plan, and the layout of the spectrum between them.
 *
 * Pass 1 takes a batch of 2 * lanes rows, half as real parts and half as imaginary parts, transforms it and
 * stores each row's spectrum transposed. Pass 2 takes a block of `lanes` complex columns of that, and does
 * the transform, the gain and the inverse in place. Pass 3 undoes pass 1.
 *
 * With wrapped edges, block b has the rows' bins from b * lanes on. With mirrored edges a row's spectrum is
 * its DCT, which is real, so the real and the imaginary parts of a block are different columns: see
 * block_column(). */
#ifndef CERIA_FILTER_CPU_PLAN_H
#define CERIA_FILTER_CPU_PLAN_H

#include "common/isa.h"
#include "fft/cpu/line/plan.h"
#include "filter/gain.h"

#include <ceria/filter.h>
#include <ceria/ranks.h>

/* The terms of gain.h at one cutoff. */
typedef struct gain_terms {
    const float *of_column; /* for each lane of each block; mirrored: of its real, then its imaginary parts */
    const float *of_bin;    /* for each slot; mirrored: for each coefficient of each pair that has gain */
} gain_terms;

/* Where a line's bins k and n - k lie. */
typedef struct bin_pair {
    uint32_t slot, mirror;
} bin_pair;

/* By the angle pi k / 2n. */
typedef struct rotation {
    float cosine, sine;
} rotation;

/* For each k up to n / 2. The last is repeated to fill a block. */
typedef struct pair_table {
    const bin_pair *pairs;
    const rotation *rotations; /* for mirrored edges */
} pair_table;

typedef struct cpu_plan {
    ceria_filter_options options;
    instruction_set isa;
    fft_plan rows, columns;
    size_t rank, rank_count; /* on several, the spectrum has only this rank's share of the rows */
    size_t batches;
    size_t blocks;         /* those in which the gain is anything but 0 */
    size_t low_blocks;     /* mirrored: the first blocks, which have only coefficients below width / 2 */
    size_t block_points;   /* from one block of the spectrum to the next */
    size_t spectrum_bytes; /* from one channel's spectrum to the next */
    bool prefetches; /* costs more than it saves until the spectrum is far beyond the second-level cache */

    /* Where that leaves many blocks out, only the gain's core is transformed, and pass 3 adds the input. */
    bool by_difference;
    gain_form form;

    /* Pass 2 multiplies by `offset + scale * g`, where g is the low-pass, high-pass or band-pass that
     * `computed` names, and by `mean_gain` more at frequency zero. All make up for the unscaled transforms.
     */
    ceria_band computed;
    float offset, scale, mean_gain;
    gain_terms lower, upper;

    /* A batch of a colour picture is split into planes, one for each channel. Either all colours go through
     * each pass together, each with a spectrum of its own, or they take turns at one spectrum and the planes
     * of all batches are kept meanwhile. */
    bool keeps_planes;
    size_t planes_bytes;  /* for one batch */
    size_t output_planes; /* their offset in that; 0 if the results take the place of the input's samples */

    pair_table row_pairs;

    /* For mirrored edges. */
    pair_table column_pairs;
    size_t pairs_with_gain;    /* of a column */
    bool has_high_gain;        /* some coefficient of a column from height / 2 on has gain */
    const uint32_t *row_slots; /* where each row lies within a block */
} cpu_plan;

/* The first bytes of the spectrum's buffer. */
typedef struct spectrum_header {
    /* Taken off every sample, so that rounding errors scale with the contrast, not with the brightness. */
    _Alignas(64) float level;
} spectrum_header;

static inline bool is_mirrored(const cpu_plan *plan) {
    return plan->options.edges == CERIA_EDGES_MIRROR;
}

/* True if a block is the array of slots that its columns are transformed in. Otherwise its rows are in order.
 */
static inline bool block_is_line(const cpu_plan *plan) {
    return plan->columns.method == FFT_DIRECT && plan->rank_count == 1;
}

/* Where a row lies within a block, if the edges wrap or the row only fills the last batch. */
static inline size_t spectrum_slot(const cpu_plan *plan, size_t row) {
    return block_is_line(plan) ? fft_slot(&plan->columns.stages, row) : row;
}

/* Which bin or coefficient of the rows is in a lane of a block's real (0) or imaginary parts. */
static inline size_t block_column(const cpu_plan *plan, size_t block, size_t part, size_t lane) {
    const size_t width = plan->rows.length, lanes = plan->isa.lanes;
    const bool is_low_block = block < plan->low_blocks;
    const size_t k =
        smaller((is_low_block ? 2 * block + part : plan->low_blocks + block) * lanes + lane, width / 2);
    return is_mirrored(plan) && !is_low_block && part ? width - k : k;
}

/* An odd number of cache lines, so that the rows fall into different cache sets. */
static inline size_t plane_pitch(const cpu_plan *plan, ceria_sample sample) {
    return (divide_up(plan->rows.length * ceria_sample_bytes(sample), 64) | 1) * 64;
}

/* The most that any rank has. */
static inline size_t most_batches(const cpu_plan *plan) {
    return divide_up(divide_up(plan->columns.length, plan->rank_count), 2 * plan->isa.lanes);
}

static inline size_t block_bytes(const cpu_plan *plan) {
    return plan->block_points * plan->isa.lanes * 2 * sizeof(float);
}

/* Sets all of the plan but its tables. */
void ceria__design_filter(cpu_plan *plan, const ceria_filter_options *options, size_t colours, size_t rank,
                          size_t rank_count);

/* The table_filler for a cpu_plan. */
bool ceria__tabulate_filter(void *opaque, arena *memory);

typedef struct pass_params {
    size_t channel, channel_count; /* the job's spectra are of these channels */
    size_t first_block;            /* of a round, on several ranks */
} pass_params;

/* Range functions. Each has the plan as its first input. */
typedef struct cpu_passes {
    ceria_status (*rows_forward)(const ceria_call *call); /* in: picture; out: spectra, kept planes */
    ceria_status (*columns)(const ceria_call *call);      /* out: spectrum */
    ceria_status (*rows_inverse)(const ceria_call *call); /* in: spectra, picture; out: result, kept planes */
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
