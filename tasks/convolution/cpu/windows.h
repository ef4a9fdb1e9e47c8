/* Where a tile's window and output lie in memory. */
#ifndef CERIA_TRANSFORM_WINDOWS_H
#define CERIA_TRANSFORM_WINDOWS_H

#include "common/prefetch.h"
#include "common/shuffles.h"
#include "tile_plan.h"

#include <string.h>

/* The part of a window, or of a tile's output, that is inside the array: `rows` rows of `columns` values,
 * after `top` rows and `left` columns that are not. */
typedef struct patch {
    real *values;
    size_t pitch, top, left, rows, columns;
} patch;

typedef struct tile {
    patch in, out;
} tile;

#define find_tile FOR_ISA(ceria__find_tile)
tile find_tile(const tile_plan *plan, const tile_memory *memory, size_t number);

/* Takes the window of tile `number`. If that crosses an edge and the edges are not zeros, this copies all of
 * it to scratch memory, and makes `window` that copy. */
#define extend_window FOR_ISA(ceria__extend_window)
void extend_window(const tile_plan *plan, const tile_memory *memory, size_t number, patch *window);

/* Writes `count` values of a row of the window to `to`, with zeros where it is outside the array. */
#define copy_row FOR_ISA(ceria__copy_window_row)
void copy_row(const patch *window, size_t row, size_t count, real *to);

static inline region region_of_patch(const patch *part) {
    return (region){(const char *)part->values, part->columns * sizeof(real), part->pitch * sizeof(real),
                    part->columns ? part->rows : 0};
}

#endif
