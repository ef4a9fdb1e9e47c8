/* What the jobs of a signal plan read: its tables, and the description of one block.
 *
 * A stream's samples stay in a buffer that jobs use. Its position stays with the caller, because it follows
 * from the counts alone: so a spawn knows how many outputs it will give. A whole signal is one block. */
#ifndef CERIA_SIGNAL_BLOCK_H
#define CERIA_SIGNAL_BLOCK_H

#include "common/sizes.h"
#include "fft/axis.h"

#include <ceria/signal.h>

/* It holds no total, so that it repeats in a steady stream, as a replay needs. It fits two registers. */
typedef struct signal_position {
    /* For a filter, the input that its period starts at, counted from the next one. For spectra, the samples
     * that the next frame has already. For the inverse, the frames so far, up to as many as matter. */
    int64_t at;
    uint32_t phase; /* for a filter, the outputs of its period that have been given */
    bool has_begun; /* so a flush has something to give */
} signal_position;

typedef struct signal_block {
    signal_position from;
    size_t count, outputs;
    size_t frames;     /* that it completes */
    size_t held, kept; /* inputs in the history, before it and after */
    size_t parts;      /* of its work, which can run in any order */
    bool is_last;      /* zeros follow it, and the state is cleared */
    bool is_whole;     /* there is no state */
} signal_block;

/* ---- Filters ---- */

/* The direct sums and the transforms suit different sizes of block. */
enum { CONVOLUTION_SIZES = 3 };

/* The dot products that share their loads of inputs. */
enum { DOTS_IN_ROW = 4 };

typedef enum fir_method {
    BY_CONVOLUTION, /* the rate stays */
    BY_BANDS,       /* a vector of outputs is a band of the filter's matrix times the inputs */
    BY_DOTS         /* each output is a dot product */
} fir_method;

/* Output m is sample `delay + m * down` of the full convolution at the raised rate. */
typedef struct fir_tables {
    size_t tap_count, up, down, delay;
    int64_t overrun; /* how far past the input's end the output goes, at the raised rate */
    size_t period_outputs, period_inputs; /* after which the same taps are used again */
    size_t phase_taps;                    /* the most that one output uses */
    bool has_complex_taps;
    fir_method method;
    size_t part_outputs;

    /* At one rate, up to so many outputs are direct sums, whose `span` weights are the taps. */
    size_t most_summed;
    struct {
        const struct fir_plan *plans[2]; /* a real signal has a second, for the taps' imaginary parts */
        size_t least_outputs;
        bool is_by_channel; /* the plans take one channel at a time */
    } sizes[CONVOLUTION_SIZES];

    /* The other methods take one plane at a time: a channel, or with real taps one part of a channel. Their
     * tables cover some whole periods, and count reals. A row is a band, or DOTS_IN_ROW dot products. */
    size_t planes, in_parts, out_parts; /* reals in a plane's value */
    bool has_pairs;                     /* two planes stay interleaved, as one, and each weight is for both */
    size_t table_outputs, table_inputs, rows, span;
    const int32_t *starts; /* of each row's `span` inputs */
    const void *weights;
} fir_tables;

/* The reals that a row gives. */
static inline size_t row_width(const fir_tables *fir, size_t lanes) {
    return fir->method == BY_BANDS ? lanes : (size_t)DOTS_IN_ROW << fir->has_pairs;
}

static inline int64_t floor_divide(int64_t a, size_t b) {
    return b == 1 ? a : (a - (a < 0 ? (int64_t)b - 1 : 0)) / (int64_t)b;
}

/* Where an output lies at the raised rate, from the start of its period. */
static inline int64_t place_of_output(const fir_tables *fir, size_t output) {
    return (int64_t)(fir->delay + output * fir->down);
}

static inline int64_t newest_input(const fir_tables *fir, size_t output) {
    return floor_divide(place_of_output(fir, output), fir->up);
}

/* ---- Biquads ---- */

/* A section as two states: y = b0 x + s1, s1' = middle s1 + s2 + gain1 x, and s2' = spread s1 + middle s2 +
 * gain2 x. Its poles are middle +- sqrt(spread). Unlike in the direct forms, errors in these states are not
 * amplified when the poles lie close together. */
typedef struct balanced_section {
    double b0, middle, spread, gain1, gain2;
} balanced_section;

/* A group is a few sections whose states lie in one vector. One step takes it over two vectors of
 * samples, with these matrices, which have a vector for each column. */
enum {
    INPUT_TO_OUTPUT = 0, /* times the lanes: to the input's own vector, and to the next */
    INPUT_TO_STATE = 2,
    STATE_TO_OUTPUT = 4,
    STATE_TO_STATE = 6,
    ROUNDING_LOSS = 7 /* two vectors: what the last matrix lost on its diagonal, and within each section */
};

static inline size_t vectors_in_group(size_t lanes) {
    return ROUNDING_LOSS * lanes + 2;
}

/* Each real of a sample is filtered on its own. The first `across` fill the lanes of whole vectors, and the
 * others have their samples along the lanes. */
typedef struct cascade_tables {
    size_t sections, groups, across;
    size_t chunk;       /* samples that go through all sections while they are in the cache */
    const void *direct; /* b0, b1, b2, a1 and a2 of each section */
    const balanced_section *balanced;
    bool widens; /* the matrices and their states are doubles, because floats would round too much */
    const void *matrices;
} cascade_tables;

/* ---- Spectra ---- */

enum { MOST_POWER_PARTS = 32 };

/* A line is one channel of one frame. */
typedef struct frame_tables {
    size_t length, hop, fft_length, bins;
    size_t boundary; /* zeros at each end */
    bool pads, removes_mean;
    size_t batch; /* the most lines that are transformed at once */
    size_t part_frames;
    axis_shortcut transform;
    const void *window; /* with every scale in it; the inverse has a value for each real of a line */

    /* The inverse carries `carried` samples of sums, which begin `lag` before the next frame. Its window is
     * divided by the weight that a sample has when no frame around it is missing. */
    size_t carried, lag;
    const double *squares, *full_weights;
} frame_tables;

/* As in SciPy, a sample with less weight than this is not divided by it. */
#define LEAST_WEIGHT 1e-10F

typedef struct sample_range {
    size_t first, end;
} sample_range;

/* Which of the inverse's sums are output, once `frames` have been added after `before` others. */
static inline sample_range finished_samples(const frame_tables *tables, size_t before, size_t frames,
                                            bool is_last) {
    const size_t cut = tables->boundary + tables->lag;
    const size_t end = frames * tables->hop + (is_last ? tables->carried - tables->boundary : 0);
    return (sample_range){smaller(cut - smaller(cut, before * tables->hop), end), end};
}

/* ---- All kinds ---- */

typedef struct signal_memory {
    const char *in;
    char *out;
    const char *history; /* the inputs before `in`; NULL stands for zeros */
    bool is_joined;      /* `in` follows the history, and `lookahead` zeros follow it */
    void *own;           /* the rest of the state */
    void *partials;
    char *scratch;
} signal_memory;

typedef struct signal_tables signal_tables;

/* Reads the state, and writes either outputs or partial sums. */
typedef void part_function(const signal_tables *tables, const signal_block *block,
                           const signal_memory *memory, size_t begin, size_t end);

/* Runs after the parts, and may change its own state and write outputs. */
typedef void serial_function(const signal_tables *tables, const signal_block *block,
                             const signal_memory *memory);

struct signal_tables {
    size_t channels, parts, real_bytes; /* parts: reals in a value of the signal */
    size_t lanes;
    size_t in_bytes, out_bytes; /* of one input and one output */
    size_t history;             /* the most inputs that are kept */
    size_t lookahead;           /* inputs after a block that may be read, though they have no weight */
    size_t short_count;   /* a block of up to so many inputs is first copied to the end of the history */
    size_t history_bytes; /* with room for that */
    size_t own_bytes;
    size_t partial_bytes; /* of each part */

    /* Scratch memory grows with a block's frames, or if it has none with its outputs, up to `scratch_units`.
     */
    size_t scratch_bytes, scratch_per_unit, scratch_units;
    part_function *run_parts;
    serial_function *run_serial;
    union {
        fir_tables fir;
        cascade_tables cascade;
        frame_tables frames;
    };
};

enum { SCRATCH_ALIGNMENT = 64 };

/* The state has the history, and then the kind's own bytes. */
static inline size_t state_bytes_of(const signal_tables *tables) {
    return tables->history_bytes + tables->own_bytes;
}

static inline size_t scratch_bytes_for(const signal_tables *tables, const signal_block *block) {
    const size_t units = smaller(block->frames ? block->frames : block->outputs, tables->scratch_units);
    return round_up(tables->scratch_bytes + tables->scratch_per_unit * units, SCRATCH_ALIGNMENT);
}

#endif
