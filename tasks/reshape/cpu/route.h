/* How the CPU takes a box: which tiles, in which order, and in which groups of axes. */
#ifndef CERIA_RESHAPE_ROUTE_H
#define CERIA_RESHAPE_ROUTE_H

#include "copy_kernels.h"

enum { WORD_BYTES = 8 };

typedef struct axis_list {
    size_t count;
    uint8_t axes[TILED_AXES];
} axis_list;

typedef enum method {
    BY_WORDS,    /* straight to the result: the rows are a run's axes, and there is no stage */
    BY_BLOCKS,   /* columns and rows have no gaps */
    BY_SHUFFLES, /* the last axis of the rows is taken in bunches, and is also the first of the columns */
    BY_GATHERS,  /* only the rows have no gaps */
    BY_ELEMENTS, /* both may have gaps */
    BY_LINES     /* along the first axis, which is then in no list */
} method;

typedef struct route {
    const box *copy;
    const copy_kernel_set *kernels;
    bool is_large; /* so it is fetched ahead, and written past the cache */
    tiling tiles;
    method method;
    axis_list columns, rows, layers;
    size_t bunch, patch_columns, patch_rows;

    /* A tile is read in runs, which span the axes of `read`, and written likewise. */
    axis_list read, reads, written, writes;
    size_t lead; /* how many runs must be fetched ahead of the kernel; SIZE_MAX for a whole tile */

    /* Tiles come in sweeps, which continue the runs that are read. The next sweep continues those that are
     * written. So few pages are open at once, and each is used to its end. */
    axis_list swept, stepped;
    size_t sweep; /* tiles, at most */

    /* With a stage, kernels write there. Each run has a spare line before it and after it. */
    size_t stage_bytes;
    ptrdiff_t kernel_strides[TILED_AXES];
} route;

static inline size_t points_in(const axis_list *list, const size_t *extent) {
    size_t points = 1;
    for (size_t i = 0; i < list->count; i++)
        points *= extent[list->axes[i]];
    return points;
}

/* Needs `copy`, `kernels` and `is_large`, and fills in the rest. Only the alignment of `to` matters. */
void ceria__choose_route(route *way, const char *to);

#endif
