/* Moves rows between the arrays and a tile's working memory. Positions in the input count from `lead` before
 * its start, so that an output's window starts at the output's own position. */
#ifndef CERIA_CONVOLUTION_ROWS_H
#define CERIA_CONVOLUTION_ROWS_H

#include "common/prefetch.h"
#include "common/shuffles.h"
#include "convolution/edge_index.h"
#include "tile_plan.h"

#if REAL_BYTES == 4
#include "integers.h"
#endif

#include <string.h>

INLINE reals load(const real *values) {
    return in_register(*(const unaligned_reals *)values);
}

INLINE void store(reals vector, real *values) {
    *(unaligned_reals *)values = vector;
}

/* NULL stands for a row of zeros. */
static inline const char *input_row(const tile_problem *problem, const tile_area *area, size_t y) {
    const tile_axis *const axis = &problem->axis[TILE_Y];
    if (y - axis->lead >= axis->in && problem->edges == CERIA_EDGES_ZERO)
        return NULL;
    const size_t row =
        edge_index((extended_axis){axis->in, axis->lead, 1}, problem->edges == CERIA_EDGES_MIRROR, y);
    return area->in + row * area->in_columns * problem->in_bytes;
}

static inline char *output_at(const tile_problem *problem, const tile_area *area, size_t y, size_t x) {
    return area->out + (y * problem->axis[TILE_X].out + x) * problem->out_bytes;
}

/* Where a rectangle of the input or of the output lies, as far as it is inside its array or area. */
#define input_region FOR_ISA(ceria__input_region)
region input_region(const tile_problem *problem, const tile_area *area, size_t top, size_t rows, size_t left,
                    size_t columns);

static inline region output_region(const tile_problem *problem, const tile_area *area, size_t top,
                                   size_t rows, size_t left, size_t columns) {
    if (top >= area->bottom || left >= area->right)
        return (region){0};
    return (region){output_at(problem, area, top, left),
                    smaller(columns, area->right - left) * problem->out_bytes,
                    problem->axis[TILE_X].out * problem->out_bytes, smaller(rows, area->bottom - top)};
}

/* The same part of any input row: `count` values from position `x` on, and then zeros up to `width`, which is
 * whole vectors. The values from `first` up to `end` are inside the row, and start `offset` bytes into it. */
typedef struct row_part {
    const tile_problem *problem;
    const real *history;
    size_t x, count, width, first, end, offset;
} row_part;

INLINE row_part part_of_rows(const tile_problem *problem, const tile_area *area, size_t x, size_t count,
                             size_t width) {
    const size_t start = greatest(x, area->lead), past = greatest(x, area->lead + area->in_columns);
    return (row_part){problem,
                      area->history,
                      x,
                      count,
                      width,
                      .first = smaller(start - x, count),
                      .end = smaller(past - x, count),
                      .offset = (start - area->lead) * problem->in_bytes};
}

/* Most stores are aligned, since others take twice as long. */
INLINE void copy_reals(const real *from, size_t count, real *to) {
    if (count < LANES) {
        memcpy(to, from, count * sizeof *to);
        return;
    }
    store(load(from), to);
    size_t i = LANES - (uintptr_t)to % VECTOR_BYTES / sizeof *to;
    for (; i + 2 * (size_t)LANES < count; i += 2 * (size_t)LANES) {
        store(load(from + i), to + i);
        store(load(from + i + LANES), to + i + LANES);
    }
    if (i + LANES < count)
        store(load(from + i), to + i);
    store(load(from + count - LANES), to + count - LANES);
}

INLINE void load_values(const char *from, size_t bytes, size_t count, real *to) {
#if REAL_BYTES == 4
    if (bytes != sizeof(real)) {
        widen_integers(from, bytes, count, to);
        return;
    }
#endif
    (void)bytes;
    copy_reals((const real *)from, count, to);
}

INLINE void clear_vectors(real *to, size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        store(in_register(broadcast(0)), to + i);
}

/* Writes the values of the part that are outside the row, if they are not zeros. */
#define load_outside FOR_ISA(ceria__load_outside)
void load_outside(const row_part *part, const char *row, real *to);

/* `to` is aligned. */
INLINE void load_row(const row_part *part, const char *row, real *to) {
    const size_t first = part->first, end = row ? part->end : 0;
    clear_vectors(to + end / LANES * LANES, part->width - end / LANES * LANES);
    if (!row)
        return;
    clear_vectors(to, first);
    if (first < end)
        load_values(row + part->offset, part->problem->in_bytes, end - first, to + first);
    if (end - first < part->count && (part->history || part->problem->edges != CERIA_EDGES_ZERO))
        load_outside(part, row, to);
}

/* Rounds and clamps the values if the output is integers. */
INLINE void store_row(const tile_problem *problem, const real *from, size_t count, char *to) {
#if REAL_BYTES == 4
    if (problem->out_bytes != sizeof(real)) {
        narrow_to_integers(from, count, problem->maxval, problem->out_bytes, to);
        return;
    }
#endif
    (void)problem;
    copy_reals(from, count, (real *)to);
}

#endif
