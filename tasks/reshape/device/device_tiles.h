/* A box as the kernel of copy_tiles.cl takes it, which has the same structs. */
#ifndef CERIA_RESHAPE_DEVICE_TILES_H
#define CERIA_RESHAPE_DEVICE_TILES_H

#include "reshape/box.h"

typedef struct device_axis {
    int64_t from, to;
    uint32_t extent, inverse; /* of a tile, and 2^31 over that, rounded up */
    uint32_t count;           /* of the tiles */
    uint32_t last_extent;     /* of the last tile */
    uint32_t place;           /* its stride within local memory */
    uint32_t cut;             /* 1 and 2 for the axes along which the last tile is short, or 0 */
} device_axis;

typedef struct device_tiles {
    int64_t from, to;
    int64_t below; /* how far a tile's source reaches below its first word */
    device_axis axes[TILED_AXES];
    uint32_t read_order[TILED_AXES];
    uint32_t rank, tiles, words;
    uint32_t padding; /* words of local memory that are left out after each round of its banks */
    uint32_t is_near; /* the distances within a tile fit 32 bits */
    uint32_t word_bytes, slots, group, groups;
} device_tiles;

/* `offsets` has the bits of both views' offsets. */
void ceria__plan_device_tiles(const box *copy, size_t offsets, const ceria_device_info *device,
                              device_tiles *plan);

void ceria__shape_device_tiles(const device_tiles *plan, ceria_launch_shape *shape);

#endif
