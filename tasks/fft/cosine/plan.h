/* What the CPU's plan of an AXIS_COSINE pass has besides that of fft/cpu/plan.h. It is always one step. */
#ifndef CERIA_COSINE_PLAN_H
#define CERIA_COSINE_PLAN_H

#include "common/arena.h"
#include "common/isa.h"
#include "fft/axis.h"

typedef enum cosine_route {
    COSINES_IN_LANES,   /* each lane has a line of its own; a unit is that of the sweep */
    COSINES_OF_SQUARES, /* of lanes by lanes, in registers; a unit is a square */
    COSINES_BY_MATRIX,  /* for a few short lines; a unit is a line */
    COSINES_ALONG_LINE  /* COSINE_BEFORE or COSINE_AFTER; a unit is a part of a line */
} cosine_route;

enum { MAX_MATRIX_LENGTH = 32, FEW_LINES = 4 };

/* The lengths whose DCTs of types 2 and 3 stay in registers: X(length, the two factors of its half). */
#define SHORT_LENGTHS(X) X(4, 2, 1) X(8, 4, 1) X(16, 4, 2) X(32, 4, 4)

static inline bool has_short_code(const cosine_form *form) {
#define IS_LENGTH(length, outer, inner) || form->samples == (length)
    return !form->is_sine && (form->type == 2 || form->type == 3) && (false SHORT_LENGTHS(IS_LENGTH));
}

/* In lanes, a line is a complex transform with a linear map on each side. A map is a list of terms, each of
 * which links slots with samples. Two samples count as the parts of a complex value.
 * - A pair takes complex values u and v to A u + B conj(v) and C v + D conj(u). Its weights are A, B, C, D.
 * - A single takes one value through a real matrix of 2 by 2. Its weights are the rows.
 * Where a term has only one sample in place of two, it names that one twice, and stores the first part last.
 */
typedef struct map_term {
    uint32_t slot[2], sample[4];
} map_term;

enum { PAIR_WEIGHTS = 8, SINGLE_WEIGHTS = 4 };

/* The pairs come first. A map without terms is a mere reordering, which the port does. */
typedef struct cosine_map {
    size_t pairs, singles;
    const map_term *terms;
    const void *weights;

    /* The port puts the samples after the slots, in their order. Otherwise each is in its term's slot. */
    bool is_staged;
} cosine_map;

typedef struct cosine_plan {
    cosine_route route;
    cosine_map before, after;
    size_t channels;    /* interleaved lines that the ports move as one */
    size_t line_points; /* from one of those to the next in the scratch memory */
    bool is_short;
    size_t parts;      /* units in a line */
    const void *table; /* the matrix or the twiddles */
} cosine_plan;

/* These stand in for ceria__plan_axis() and ceria__axis_tabulate(). */
struct cpu_axis;
void ceria__plan_cosines(struct cpu_axis *plan, const axis_pass *pass);
bool ceria__tabulate_cosines(struct cpu_axis *plan, arena *memory);

/* The plan's shortcut if it is one small line or square, or else none. It takes no other count. */
axis_shortcut ceria__cosine_shortcut(const struct cpu_axis *plan);

#define DECLARE_COSINE_LINE(isa, lanes)                                                                      \
    axis_routine ceria__run_cosine_line_##isa##_4, ceria__run_cosine_line_##isa##_8;
INSTRUCTION_SETS(DECLARE_COSINE_LINE)

#endif
