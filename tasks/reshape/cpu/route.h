/* How the CPU takes a box: which tiles, in which groups of axes, with which mover. */
#ifndef CERIA_RESHAPE_ROUTE_H
#define CERIA_RESHAPE_ROUTE_H

#include "movers.h"

typedef struct axis_list {
    size_t count;
    uint8_t axes[TILED_AXES];
} axis_list;

typedef struct route {
    const box *copy;
    tiling tiles;
    mover *move;
    bool moves_lines; /* along the first axis, which is then in no list */
    axis_list columns, rows, layers;
    size_t patch_columns, patch_rows;

    /* A tile is read in runs, which span the axes of `read`, and written likewise. */
    axis_list read, reads, written, writes;
    size_t lead; /* how many bytes of runs must be fetched ahead of the mover; SIZE_MAX for a whole tile */

    /* With a stage, movers write there. Each run has a line before it, for the end of the run that it
     * continues. */
    size_t stage_bytes;
    ptrdiff_t mover_strides[TILED_AXES];
} route;

/* The tables for tiles of one size: those at the box's ends may be smaller. */
typedef struct tile_tables {
    sheet sheet;
    shifts layers;
    shifts reads;  /* `from` is a run's lowest byte */
    shifts writes; /* `from` is within the stage */
    size_t read_bytes, written_bytes, patches;
} tile_tables;

/* A large copy is staged, so that whole lines can be written past the cache. */
void ceria__choose_route(const box *copy, const mover_set *movers, bool is_large, route *way);

/* How many shifts the tables of any one size need. */
size_t ceria__table_room(const route *way);

void ceria__fill_tables(const route *way, const size_t *extent, shift *room, tile_tables *tables);

#endif
