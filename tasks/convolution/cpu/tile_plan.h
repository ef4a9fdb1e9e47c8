/* Linear convolution on the CPU in one or two dimensions. Each tile of the output comes from a slightly
 * larger window of the input, and goes from memory to memory while it is in the cache. */
#ifndef CERIA_CONVOLUTION_TILE_PLAN_H
#define CERIA_CONVOLUTION_TILE_PLAN_H

#include "common/arena.h"
#include "common/isa.h"
#include "tiles.h"

typedef enum tile_method { BY_SIGNAL_SUMS, BY_PICTURE_SUMS, BY_SPECTRA } tile_method;

enum {
    MAX_SUMMED_TAPS = 256,  /* in one sum; more would add up too much rounding */
    BLOCK_ROWS = 4,         /* A picture's sums keep this many rows of */
    MOST_BLOCK_VECTORS = 4, /* up to this many vectors in registers. */
    LEAST_LINE_VECTORS = 4,
    MAX_WINDOW_STAGES = 12
};

/* Up to this many adjacent taps along a line have code of their own, with vectors of more than 16 bytes. */
#define SHORT_TAPS_FOR(lanes) (3 * (lanes) / 2)

/* The kernels that square_sums.c has: X(side, whether it is separable). */
#define SQUARE_KERNELS(X) X(3, 0) X(3, 1) X(5, 1)

/* A tile gives `hop` outputs, which lie at the start of its window. */
typedef struct tile_cut {
    size_t window, hop, tiles;
} tile_cut;

/* The radices that a window's stages may have: X(radix, its two factors, cost of a point in both directions).
 */
#define WINDOW_RADICES(X)                                                                                    \
    X(2, 2, 1, 44)                                                                                           \
    X(3, 3, 1, 60)                                                                                           \
    X(4, 4, 1, 54) X(5, 5, 1, 104) X(6, 2, 3, 84) X(8, 4, 2, 84) X(10, 2, 5, 108) X(12, 4, 3, 102)

/* Radices above the first of these need the 32 registers of AVX-512. */
enum { MOST_SMALL_RADIX = 6, MOST_RADIX = 12 };

/* Splits each group of `radix * part` points into `radix` groups. */
typedef struct window_stage {
    size_t radix, part;
    const void *twiddles; /* radix - 1 complex values for each group */
} window_stage;

/* See window_transform.c. The last stage has radix 4 and parts of one point. */
typedef struct window_transform {
    size_t points, stage_count;
    size_t block_points; /* a group of at most this many stays in the first-level cache */
    size_t half;         /* the distance in reals from a window's first half to its second */
    window_stage stages[MAX_WINDOW_STAGES];
    const void *lane_twiddles; /* for each four points, three points for each stage across the lanes */
    const void *factors;       /* the kernel's spectrum */
} window_transform;

/* Stages of radix 4 across the lanes leave groups of one lane, or else of two. */
static inline size_t lane_stages(size_t lanes) {
    return (size_t)(lanes >= 4) + (lanes >= 16);
}

static inline bool leaves_pairs(size_t lanes) {
    return lanes == 2 || lanes == 8;
}

/* A rectangle of one array's outputs, which starts at the corner of a tile. */
typedef struct tile_area {
    const char *in;
    char *out;
    void *scratch;
    size_t top, bottom, left, right;

    /* A streaming filter has its own for each run. Its history holds the `lead` values before the input. */
    size_t in_columns, lead;
    const void *history;
} tile_area;

typedef struct tile_plan tile_plan;
typedef void tile_function(const tile_plan *plan, const tile_area *area);

struct tile_plan {
    tile_problem problem;
    instruction_set isa;
    tile_method method;
    tile_function *run;
    double cost; /* of all tiles, in tenths of a cycle */
    tile_cut cut[TILE_AXES];
    size_t scratch_bytes;
    bool prefetches; /* for spectra; pointless while the arrays stay in a near cache */

    /* For sums. A separable kernel has the weights of its column, and then those of its row. */
    const void *weights;
    bool is_separable;
    bool is_square;      /* one of SQUARE_KERNELS, which reaches no further than a vector */
    bool reads_in_place; /* a picture's rows are copied only where they need edges */
    size_t piece;        /* how many outputs of a row a separable kernel makes at a time */

    /* For spectra. Separated channels have a window each. The hop across counts the values of all of them. */
    size_t planes, plane_pitch;
    window_transform transform;
};

/* Turns the kernel in `window` into its factors. */
typedef void factor_function(const window_transform *transform, void *window, void *factors);

#define DECLARE_TILES_OF(suffix)                                                                             \
    tile_function ceria__sum_signals_##suffix, ceria__sum_picture_##suffix, ceria__filter_tiles_##suffix;    \
    factor_function ceria__make_factors_##suffix;
#define DECLARE_TILES(isa, lanes) DECLARE_TILES_OF(isa##_4) DECLARE_TILES_OF(isa##_8)
INSTRUCTION_SETS(DECLARE_TILES)

/* Chooses the method and the windows. The cost is infinite if no tile can hold the kernel. */
void ceria__plan_tiles(tile_plan *plan, const tile_problem *problem);

table_filler ceria__tile_tabulate;

static inline bool is_signal(const tile_problem *problem) {
    return problem->axis[TILE_Y].taps == 1;
}

/* Spectra copy a picture's window row by row, and a signal's in two halves. */
static inline size_t run_length(const tile_plan *plan) {
    return plan->cut[TILE_X].window / (is_signal(&plan->problem) ? 2 : 1);
}

static inline bool has_only_reals(const tile_problem *problem) {
    return problem->in_bytes > 2 && problem->out_bytes > 2;
}

static inline size_t tiles_of(const tile_plan *plan) {
    return plan->cut[TILE_Y].tiles * plan->cut[TILE_X].tiles * plan->problem.batch;
}

#endif
