/* A level on the CPU: tiles of positions, each taken through all its filters and its packing while in the
 * cache. */
#ifndef CERIA_WAVELET_TILES_H
#define CERIA_WAVELET_TILES_H

#include "wavelet/wavelet_level.h"

enum { MAX_TILE_ROWS = 64 };

/* A job's parameters. Its range counts tiles. */
typedef struct tiled_level {
    size_t rank, direction, isa;
    level_shape shape;
    size_t tile[AXES], tiles[AXES]; /* positions in a tile, and tiles along each axis */
    bool is_large;                  /* its results will not be found in the cache again */
    void *arrays[3];                /* fine, low and subbands, if the job has no views */
    wavelet_step step;
} tiled_level;

typedef struct tile {
    size_t first[AXES], end[AXES];
} tile;

static inline tile tile_at(const tiled_level *level, size_t index) {
    tile result;
    for (size_t axis = AXES; axis-- > 0; index /= level->tiles[axis]) {
        const size_t first = index % level->tiles[axis] * level->tile[axis],
                     all = (size_t)level->shape.positions[axis];
        result.first[axis] = first;
        result.end[axis] = first + level->tile[axis] < all ? first + level->tile[axis] : all;
    }
    return result;
}

/* What is compiled for each instruction set. */
typedef struct wavelet_code {
    ceria_status (*tiles[DIRECTIONS])(const ceria_call *call, void *const arrays[3]);

    /* out[x] is the sum of weights[k] * rows[k][x]. Each row has at least a vector. */
    void (*weigh_rows)(const float *const *rows, const float *weights, size_t row_count, size_t floats,
                       float *out);
} wavelet_code;

const wavelet_code *ceria__wavelet_code(size_t isa);

#endif
