/* A level on the CPU: tiles of positions, each taken through all its filters and its packing while in the
 * cache. */
#ifndef CERIA_WAVELET_TILES_H
#define CERIA_WAVELET_TILES_H

#include "common/sizes.h"
#include "wavelet/wavelet_level.h"

enum { MAX_TILE_ROWS = 64 };
enum { FINE, LOWPASS, SUBBANDS, ARRAYS };

/* A box of positions. */
typedef struct tile {
    size_t first[AXES], end[AXES];
} tile;

/* A job's parameters. Its range counts tiles. */
typedef struct tiled_level {
    size_t rank, direction, isa;
    level_shape shape;
    tile part;                      /* that is to be done */
    size_t long_axis;               /* along which vectors lie */
    size_t tile[AXES], tiles[AXES]; /* positions in a tile, and tiles along each axis */
    bool is_large;                  /* its results will not be found in the cache again */
    size_t fine_offset;             /* from the lowpass, if they have one view */
    wavelet_step step;
} tiled_level;

static inline size_t count_tiles(const tiled_level *level) {
    return level->tiles[PLANES] * level->tiles[ROWS] * level->tiles[COLUMNS];
}

static inline tile tile_at(const tiled_level *level, size_t index) {
    tile result;
    for (size_t axis = AXES; axis-- > 0; index /= level->tiles[axis]) {
        result.first[axis] = level->part.first[axis] + index % level->tiles[axis] * level->tile[axis];
        result.end[axis] = smaller(result.first[axis] + level->tile[axis], level->part.end[axis]);
    }
    return result;
}

void ceria__choose_wavelet_tiles(tiled_level *level, size_t workers);

/* For a level whose long axis is not the last. */
ceria_status ceria__run_turned_tiles(const ceria_call *call, void *const arrays[ARRAYS]);

/* A large block is paid for only where it is used, and outgrown small ones would stay in the heap. */
static inline float *tile_scratch(const ceria_call *call, size_t floats) {
    enum { LARGE_BLOCK_BYTES = 512 << 10 };
    return ceria_scratch(call, greatest(floats * sizeof(float), LARGE_BLOCK_BYTES));
}

static inline ceria_status no_scratch(const ceria_call *call) {
    return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory for a tile");
}

typedef void tile_runner(const tiled_level *level, void *const arrays[ARRAYS], size_t first, size_t end,
                         float *scratch);

typedef struct tile_code {
    size_t (*scratch_floats)(const tiled_level *level);
    tile_runner *run;
} tile_code;

/* What is compiled for each instruction set. */
typedef struct wavelet_code {
    tile_code tiles[DIRECTIONS];

    /* out[x] is the sum of weights[k] * rows[k][x]. Each row has at least a vector. */
    void (*weigh_rows)(const float *const *rows, const float *weights, size_t row_count, size_t floats,
                       float *out);
} wavelet_code;

const wavelet_code *ceria__wavelet_code(size_t isa);

#endif
