/* What a convolution asks of the CPU's tiles. */
#ifndef CERIA_CONVOLUTION_TILES_H
#define CERIA_CONVOLUTION_TILES_H

#include "fft/passes.h"

#include <ceria/edges.h>

enum { TILE_Y, TILE_X, TILE_AXES };

/* Output i is a weighted sum of the inputs i - lead + t * spacing, for each tap t. The spacing is the number
 * of interleaved channels, which also stay together when the edges are mirrored. */
typedef struct tile_axis {
    size_t in, out, taps, spacing, lead;
} tile_axis;

static inline size_t reach_of(tile_axis axis) {
    return (axis.taps - 1) * axis.spacing;
}

/* Arrays are packed. A signal is one row. */
typedef struct tile_problem {
    tile_axis axis[TILE_AXES];
    size_t batch;
    ceria_precision precision;
    ceria_edges edges;          /* never the default */
    size_t in_bytes, out_bytes; /* of a value: 1 or 2 for unsigned integers, or else those of a real */
    float maxval;               /* of integer output */

    /* Read only while planning. Its last value is the weight of tap 0, unless it `correlates`. */
    const void *kernel;
    bool correlates;
    bool separates_channels; /* no transform may take several of them */
    bool is_complex;         /* only for fir.c: the kernel's imaginary parts follow its real ones */
} tile_problem;

/* Makes the tiles the empty list's one pass, unless transforms of `period` points for each whole array would
 * be cheaper: then the list stays empty. */
ceria_status ceria__try_tiles(pass_list *list, const tile_problem *problem, size_t period,
                              ceria_error *error);

/* In place of ceria__finish_passes. Tiles take integers as they are. */
void ceria__finish_tiles(pass_list *list);

#endif
