/* What everything here comes down to: a copy of a box of elements, with any strides on both sides. */
#ifndef CERIA_RESHAPE_BOX_H
#define CERIA_RESHAPE_BOX_H

#include <ceria/reshape.h>

enum {
    BOX_AXES = CERIA_MAX_AXES + 1, /* a pad's repeats are an axis */
    TILED_AXES = BOX_AXES + 1,     /* and on a device, so are an element's words */
    LINE_BYTES = 64
};

typedef struct box_axis {
    size_t extent;
    ptrdiff_t from, to; /* strides in bytes */
} box_axis;

typedef struct box {
    size_t element_bytes, rank;
    ptrdiff_t from, to; /* of the first element */
    box_axis axes[TILED_AXES];
} box;

static inline size_t magnitude(ptrdiff_t stride) {
    return stride < 0 ? 0 - (size_t)stride : (size_t)stride;
}

size_t ceria__box_bytes(const box *copy);

/* The same copy, with an axis taken from its other end. */
void ceria__turn_axis(box *copy, box_axis *axis);

/* Gives the same copy the largest elements and the fewest axes, in the order of their `to` strides, which are
 * then positive. The box may not be empty. */
void ceria__simplify_box(box *copy);

typedef struct tile_limits {
    size_t enough, long_run;     /* a tile stops growing at so many elements, once both runs have so many */
    size_t elements;             /* in a tile */
    size_t first_extent, extent; /* along the first axis, and along the others */
    size_t unit;                 /* cuts are at multiples of this, where that is no great loss */
    size_t read_weight, write_weight; /* the ratio to aim at between the runs that are read and written */
} tile_limits;

/* A part of a box that is in long runs on both sides. At most two axes are neither whole nor 1. */
typedef struct tiling {
    size_t extent[TILED_AXES], count[TILED_AXES]; /* of a tile, and of the tiles, along each axis */
    size_t tiles, elements;
    uint8_t read_order[TILED_AXES]; /* the axes by their `from` strides */
} tiling;

/* For a simplified box. */
void ceria__choose_tiles(const box *copy, const tile_limits *limits, tiling *tiles);

#endif
