/* What a convolution asks of the CPU's tiles. */
#ifndef CERIA_TRANSFORM_TILES_H
#define CERIA_TRANSFORM_TILES_H

#include "fft/passes.h"

#include <ceria/edges.h>

enum { TILE_Y, TILE_X, TILE_AXES };

/* Output i is sample `first + i` of the full convolution. */
typedef struct tile_axis {
    size_t in, taps, out, first;
} tile_axis;

/* Arrays are packed. A signal is one row. */
typedef struct tile_problem {
    tile_axis axis[TILE_AXES];
    size_t batch;
    ceria_precision precision;
    ceria_edges edges; /* never the default */
    size_t channels;   /* along x, this many values stay together when the edges are mirrored */
} tile_problem;

/* Makes the tiles the empty list's one pass, unless transforms of `period` points for each whole array would
 * be cheaper: then the list stays empty. Spawns what reads the kernel. */
ceria_status ceria__try_tiles(pass_list *list, const tile_problem *problem, size_t period, ceria_view kernel,
                              ceria_error *error);

#endif
