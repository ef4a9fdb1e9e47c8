/* How the CPU does one axis pass: as a few steps, each a range of independent units. There are three routes.
 *
 * Lanes: each vector lane has a line of its own. One step.
 * Interleaved: vectors hold adjacent complex values of a line or of a row of columns (interleaved/plan.h).
 * Matrix: a line of `rows * columns` values is a matrix, whose columns and then rows fill the lanes.
 *
 * The last two take a line at a time, so other steps can come before and after them. */
#ifndef CERIA_TRANSFORM_CPU_PLAN_H
#define CERIA_TRANSFORM_CPU_PLAN_H

#include "common/isa.h"
#include "fft/axis.h"
#include "fft/cosine/plan.h"
#include "fft/cpu/interleaved/plan.h"
#include "fft/cpu/line/plan.h"

/* How lines in memory map to the vectors of a transform's slots. Everything is counted in reals. */
typedef struct port {
    size_t count;          /* of one line in memory */
    size_t width, stride;  /* of one value, and from one to the next */
    size_t places;         /* a load zeroes those beyond `count` */
    const uint32_t *place; /* for each real of a line, the number of its vector */
    double scale;          /* for a store */
    bool is_backwards;     /* value j stands for value -j, which makes a transform its inverse */
    bool is_fused; /* whole groups are adjacent columns, which the stage at this end can reach itself */
} port;

/* The radices of such stages: X(radix, its two factors). */
#define EDGE_RADICES(X)                                                                                      \
    X(3, 3, 1)                                                                                               \
    X(4, 4, 1) X(5, 5, 1) X(6, 2, 3) X(7, 7, 1) X(8, 4, 2) X(9, 3, 3) X(10, 2, 5) X(12, 4, 3) X(16, 4, 4)

/* The same for the columns of a flat matrix. */
#define FLAT_RADICES(X) X(8, 4, 2) X(9, 3, 3) X(10, 2, 5) X(12, 4, 3) X(14, 2, 7) X(15, 5, 3) X(16, 4, 4)

/* Lines are numbered along `loops`, whose distances are in reals here. A unit is up to `groups` groups of
 * one line a lane. Lines that are left over from a run along loops[0] go one of two ways:
 * - If the sweep overlaps, the run's last unit has one more group, which repeats some lines of the one
 * before. A unit reads all its lines before it writes any, so this works in place too.
 * - Otherwise they join those of the next runs. Their units follow those runs' own, so that they go to the
 * same worker, and find their neighbours in its cache. */
typedef struct line_sweep {
    fft_plan fft;
    port in, out;
    const void
        *last_twiddles; /* for a fused last stage: its sets times the scale, in the order of their bins */
    axis_loop loops[AXIS_LOOPS];
    size_t groups, group_points;
    size_t whole_groups, units_in_run, joined_runs, units_in_join, units;
    bool overlaps, prefetches;
} line_sweep;

typedef enum step_kind {
    STEP_LINES,
    STEP_FILTER,
    STEP_COLUMNS,     /* of the matrix, with the twiddles, into blocks in the working memory */
    STEP_ROWS,        /* from there */
    STEP_FLAT,        /* both, for a line that fits the second-level cache */
    STEP_INTERLEAVED, /* a unit is a line, or a few columns */
    STEP_PACK,        /* into adjacent complex values, with padding */
    STEP_UNPACK,
    STEP_UNTANGLE, /* between the bins of a real line and those of its pairs taken as complex values */
    STEP_CHIRP,    /* Bluestein's three products */
    STEP_RESPONSE,
    STEP_UNCHIRP,
    STEP_COSINES,
    STEP_COPY_FACTORS /* runs once, for the plan */
} step_kind;

/* The last three are parts of the working memory. */
typedef enum area { AREA_IN, AREA_OUT, AREA_PACKED, AREA_PADDED, AREA_BLOCKS, AREA_COUNT } area;

typedef struct step {
    step_kind kind;
    area from, to;
    size_t units;
    size_t batch; /* units that make one index of a job */
} step;

enum { MAX_STEPS = 10, VALUES_IN_UNIT = 4096 };

/* The most data that stays in the second-level cache beside the tables. */
static inline size_t near_bytes(void) {
    return ceria_get_machine()->l2_bytes / 4 * 3;
}

/* The size from which an array and its output come from memory, and are worth prefetching. */
static inline size_t far_bytes(void) {
    return last_cache_bytes() / 8 * 3;
}

typedef enum axis_route { ROUTE_LANES, ROUTE_INTERLEAVED, ROUTE_MATRIX } axis_route;

typedef struct cpu_axis {
    axis_pass pass;
    axis_route route;
    instruction_set isa;
    double cost; /* of the whole pass, in the units of fft/cpu/planner.c */
    size_t step_count;
    step steps[MAX_STEPS];
    size_t scratch_bytes;

    line_sweep first;       /* the lines, or the matrix's columns */
    const void *untanglers; /* for a real line of even length: one value a pair of bins, as points but on the
                               lanes route */
    port factors;           /* loads the caller's factors into the bins' slots */
    size_t factor_bytes;

    interleaved_plan interleaved;

    bool steps_take_one_line; /* and run again for each; otherwise there is one step, with all lines */
    size_t complex_length;    /* half the length of a real line, if that is even */
    size_t padded_length;     /* the same, or more for Bluestein's method */
    line_sweep second;        /* the matrix's rows */
    size_t area_at[AREA_COUNT], work_bytes;

    /* The twiddle of row k and column c is the product of two: a point for k and c modulo `fine_groups`
     * groups, and, past those first groups, a value for k and the rest of c. */
    size_t fine_groups;
    const void *fine_twiddles, *coarse_twiddles;
    const void *chirp;
    void *response;

    cosine_plan cosines;
} cpu_axis;

/* Where one step reads and writes. */
typedef struct step_memory {
    const void *from;
    void *to, *scratch;
    const void *factors;
    const void *next; /* optional: the input of the long line that comes next */
    struct prefetcher
        *ahead; /* optional: what the caller needs next, for a sweep that fetches nothing itself */
} step_memory;

typedef void step_function(const cpu_axis *plan, step_kind kind, const step_memory *memory, size_t begin,
                           size_t end);

#define DECLARE_STEPS(isa, lanes) step_function ceria__run_step_##isa##_4, ceria__run_step_##isa##_8;
INSTRUCTION_SETS(DECLARE_STEPS)

/* Chooses the route and the steps. Makes no tables. */
void ceria__plan_axis(cpu_axis *plan, const axis_pass *pass);

/* Sets the units of a sweep whose transform, ports, loops and `group_points` are set. */
void ceria__divide_sweep(const cpu_axis *plan, line_sweep *lines);

/* As ceria__fft_tabulate. Leaves the sequence whose transform is the response in `response`. */
bool ceria__axis_tabulate(cpu_axis *plan, arena *memory);

static inline bool is_real_kind(axis_kind kind) {
    return kind == AXIS_REAL_FORWARD || kind == AXIS_REAL_INVERSE;
}

static inline bool is_inverse_kind(axis_kind kind) {
    return kind == AXIS_INVERSE || kind == AXIS_REAL_INVERSE;
}

/* Whether pairs of reals are transformed as complex values. */
static inline bool is_halved(const axis_pass *pass) {
    return is_real_kind(pass->kind) && pass->length % 2 == 0;
}

/* Whether a real line needs no other steps to make it complex. */
static inline bool transforms_reals(const cpu_axis *plan) {
    return plan->route == ROUTE_INTERLEAVED && has_real_side(&plan->interleaved.needs);
}

static inline bool untangles_in_a_step(const cpu_axis *plan) {
    return is_halved(&plan->pass) && !transforms_reals(plan);
}

/* What scales the complex transform within a pass. Untangling doubles the bins. */
static inline double scale_of_complex(const axis_pass *pass) {
    return is_halved(pass) && pass->kind == AXIS_REAL_FORWARD ? pass->scale / 2 : pass->scale;
}

/* Of interleaved columns. A unit may be less than a strip, so that many workers can share few strips. */
static inline size_t vectors_in_unit(const cpu_axis *plan) {
    return smaller(plan->interleaved.at_once, 256 / bytes_in_vector(&plan->interleaved.needs));
}

/* The last also has the columns that are left over. */
static inline size_t units_in_run_of_columns(const cpu_axis *plan) {
    return divide_up(plan->pass.loops[0].count / values_in_vector(&plan->interleaved.needs),
                     vectors_in_unit(plan));
}

/* Reals in one value of each side. */
static inline size_t in_width(const axis_pass *pass) {
    return pass->kind == AXIS_REAL_FORWARD ? 1 : 2;
}

static inline size_t out_width(const axis_pass *pass) {
    return pass->kind == AXIS_REAL_INVERSE ? 1 : 2;
}

static inline size_t lines_of(const axis_loop *loops) {
    return loops[0].count * loops[1].count * loops[2].count;
}

/* The first line of a group of a matrix's `count` rows or columns. Columns fill the lanes at least once. */
static inline size_t start_of_group(size_t group, size_t lanes, size_t count) {
    return count < lanes ? 0 : smaller(group * lanes, count - lanes);
}

/* The distances of line `number` from line 0. Divides only as far as it must. */
static inline axis_loop place_of_line(const axis_loop *loops, size_t first_loop, size_t number) {
    axis_loop place = {0};
    for (const axis_loop *loop = loops + first_loop; number; loop++) {
        const size_t rest = number < loop->count ? 0 : number / loop->count,
                     index = number - rest * loop->count;
        place = (axis_loop){0, place.in + index * loop->in, place.out + index * loop->out,
                            place.factors + index * loop->factors};
        number = rest;
    }
    return place;
}

#endif
