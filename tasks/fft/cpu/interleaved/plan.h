/* The interleaved route: lines that fit a near cache, in vectors that hold adjacent complex values.
 *
 * A line is a matrix whose rows are one butterfly long. Stages transform its columns in scratch memory, and
 * a last one transposes a few rows at a time and transforms them. A real line's last stage also separates the
 * columns that were paired as complex values. Its inverse takes the same steps backwards. The columns of an
 * array need the first kind of stage alone.
 *
 * Tables say where each butterfly reads and writes. So the vector code knows nothing of digit reversal, or of
 * rows whose last vector overlaps the one before. */
#ifndef CERIA_FFT_INTERLEAVED_PLAN_H
#define CERIA_FFT_INTERLEAVED_PLAN_H

#include "common/arena.h"
#include "common/isa.h"
#include "common/sizes.h"
#include "fft/axis.h"

enum {
    INTERLEAVED_MAX_FIXED_RADIX = 64,
    INTERLEAVED_MAX_RADIX = 127,  /* other primes up to here share one general butterfly */
    INTERLEAVED_BINS_AT_ONCE = 4, /* which sums this many pairs of bins together */
    INTERLEAVED_MAX_SUMMED_LENGTH = 160,
    INTERLEAVED_MAX_PRODUCT_VECTORS = 4,
    INTERLEAVED_MAX_STAGES = 6,
    CACHE_LINE_BYTES = 64
};

typedef enum stage_kind {
    STAGE_COLUMNS,
    STAGE_TWIDDLED_COLUMNS,
    STAGE_GENERAL_COLUMNS, /* of any odd radix, with twiddles */
    STAGE_ROWS,
    STAGE_REAL_ROWS,
    STAGE_REAL_INVERSE_ROWS,
    /* Each of these is a line's only stage, and takes it from memory to memory. */
    STAGE_WHOLE,        /* in registers; its radix is the line's number of vectors */
    STAGE_SIDE_BY_SIDE, /* as the rows of a matrix, one line for each value of a vector */
    STAGE_SUMS,         /* by the definition */
    STAGE_PRODUCT,      /* with a matrix; its radix is the number of vectors in the output */
    STAGE_KINDS
} stage_kind;

/* All distances here are in bytes. */
typedef struct butterfly_place {
    uint32_t from, to, twiddles;
} butterfly_place;

typedef struct interleaved_stage interleaved_stage;

/* Runs a stage on `lines` lines, at least one. Meanwhile it fetches as many bytes as it reads from `ahead`
 * on, unless that is NULL. */
typedef void stage_function(const interleaved_stage *stage, const char *from, char *to, size_t lines,
                            const char *ahead);

struct interleaved_stage {
    stage_function *run;
    _Alignas(16) char turn[16]; /* the reals 1 and -1 for a forward transform, and -1 and 1 for an inverse */
    size_t from_distance, to_distance; /* from one line to the next */
    size_t from_stride, to_stride;     /* from one vector of a butterfly to the next */
    const void *twiddles;

    /* A stage of columns has a place for each butterfly. */
    size_t butterflies;
    const butterfly_place *places;
    const void *rotations; /* for a general radix: cosines and sines, in the order they are used */

    /* A stage of rows has each row's place in the scratch memory, and then the first one's again. Its
     * butterflies take those from `first_row` up to `end_row`. For a real line that is about half, and each
     * comes with its mirror image. If they leave out row 0, `rotations` is its matrix. */
    const uint32_t *rows;
    uint32_t first_row, end_row;

    stage_kind kind;
    size_t radix;
};

typedef struct interleaved_needs {
    axis_kind kind; /* one of the first four */
    instruction_set isa;
    size_t real_bytes, length;
    double scale;

    /* Either lines of adjacent values, each a distance after the last, or adjacent columns, whose values are
     * that far apart. The columns fill a vector at least once. */
    bool is_columns;
    size_t count, in_distance, out_distance;
    bool is_far; /* the array is too large for the second-level cache */
    bool prefetches;
} interleaved_needs;

typedef struct interleaved_plan {
    interleaved_stage stages[INTERLEAVED_MAX_STAGES];
    size_t stage_count;
    interleaved_needs needs;
    axis_routine *run;     /* takes this plan, and a count of lines or columns; it may work in place */
    size_t at_once;        /* lines, or vectors of columns, that go through the stages together */
    size_t line_bytes;     /* of scratch memory for each of those */
    size_t bytes_in_stage; /* that a stage reads of each */
    size_t scratch_bytes;
    double cost; /* of all lines, in the units of fft/cpu/planner.c; infinite if the route cannot do it */
} interleaved_plan;

/* Chooses the stages. Makes no tables. */
void ceria__plan_interleaved(interleaved_plan *plan, interleaved_needs needs);

/* Takes the tables of a plan from `memory`, and fills them unless it is only measuring. */
void ceria__interleaved_tabulate(interleaved_plan *plan, arena *memory);

/* The rows and columns of a line, or of one vector of an array's columns, in the scratch memory. */
typedef struct interleaved_matrix {
    size_t rows, width, bytes;
    size_t digits, radices[INTERLEAVED_MAX_STAGES], strides[INTERLEAVED_MAX_STAGES]; /* of a row's number */
} interleaved_matrix;

interleaved_matrix ceria__interleaved_matrix(const interleaved_plan *plan);

/* The plan's `run`, while it fetches what the caller needs next. `ahead` may be NULL. */
struct prefetcher;
void ceria__interleaved_run(const interleaved_plan *plan, const char *from, char *to, size_t count,
                            char *scratch, struct prefetcher *ahead);

axis_routine ceria__interleaved_lines, ceria__interleaved_columns;

/* Each instruction set's code for a stage, and for a whole line. */
typedef stage_function *stage_finder(stage_kind kind, size_t radix);
typedef axis_routine *routine_finder(const interleaved_plan *plan);
#define DECLARE_FINDERS(isa, lanes)                                                                          \
    stage_finder ceria__find_stage_##isa##_4, ceria__find_stage_##isa##_8;                                   \
    routine_finder ceria__find_routine_##isa##_4, ceria__find_routine_##isa##_8;
INSTRUCTION_SETS(DECLARE_FINDERS)

static inline size_t values_in_vector(const interleaved_needs *needs) {
    return needs->isa.lanes / 2;
}

static inline size_t bytes_in_vector(const interleaved_needs *needs) {
    return needs->isa.lanes * needs->real_bytes;
}

static inline bool has_real_side(const interleaved_needs *needs) {
    return needs->kind == AXIS_REAL_FORWARD || needs->kind == AXIS_REAL_INVERSE;
}

/* Of a line, from its start on. A real inverse ignores real 1, and the last bin's imaginary part if that is
 * 0. */
static inline size_t reals_read(const interleaved_needs *needs) {
    return has_real_side(needs) ? needs->length + (needs->kind == AXIS_REAL_INVERSE) : 2 * needs->length;
}

static inline size_t reals_written(const interleaved_needs *needs) {
    return needs->kind == AXIS_REAL_INVERSE
               ? needs->length
               : 2 * (has_real_side(needs) ? needs->length / 2 + 1 : needs->length);
}

static inline bool is_stage_of_columns(stage_kind kind) {
    return kind <= STAGE_GENERAL_COLUMNS;
}

static inline bool is_only_stage(stage_kind kind) {
    return kind >= STAGE_WHOLE;
}

/* The complex values in a row of the matrix, for a stage of rows. */
static inline size_t values_in_row(stage_kind kind, size_t radix) {
    return kind == STAGE_ROWS ? radix : radix / 2;
}

/* The rows that a stage's butterflies take. */
typedef struct row_range {
    size_t first, end;
} row_range;

row_range ceria__rows_in_butterflies(const interleaved_needs *needs, size_t radix);

/* Whether a line in registers is too short for a square, but fills the lanes in steps of radix 2. */
static inline bool is_wide(size_t vectors, size_t values) {
    return vectors < values && values % vectors == 0;
}

/* The entries of a whole line's table that are the scale and the twiddles. */
static inline size_t entries_before_untanglers(size_t vectors, size_t values) {
    return is_wide(vectors, values) ? 1 + (size_t)__builtin_ctzl(values) * vectors / 2 : vectors;
}

#endif
