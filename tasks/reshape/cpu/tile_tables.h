/* Where a route's tiles lie, and what lies where within one. */
#ifndef CERIA_RESHAPE_TILE_TABLES_H
#define CERIA_RESHAPE_TILE_TABLES_H

#include "route.h"

enum { SIZES_OF_TILE = 4, PROBES_A_TURN = 8 };

typedef struct tile_place {
    shift at;
    size_t extent[TILED_AXES];
    size_t size;        /* below SIZES_OF_TILE, and the same for the same extents */
    size_t slot, sweep; /* its number within its sweep, and the length of that */
} tile_place;

void ceria__find_tile(const route *way, size_t number, tile_place *place);

/* Where a byte lies of each line that a tile reads, padded to whole turns. */
typedef struct probes {
    const ptrdiff_t *next, *end;
} probes;

/* The tables for tiles of one size: those at the box's ends may be smaller. */
typedef struct tile_tables {
    kernel *move;
    sheet sheet;
    shifts layers;
    size_t patch_columns, patch_rows, patches;

    const ptrdiff_t *words; /* for BY_WORDS: where those of any column lie */
    size_t word_count;

    probes all_lines, new_lines; /* the latter where the tile continues the last one's runs */
    size_t read_bytes, lead;     /* of a run; in probes */
    shifts writes;               /* `from` is within the stage */
    size_t written_bytes;
} tile_tables;

/* The vector kernel of BY_BLOCKS, BY_SHUFFLES or BY_GATHERS for a whole tile. NULL if there is none. */
kernel *ceria__usual_kernel(const route *way);

/* What the tables of any one size need: a multiple of a line. */
size_t ceria__table_bytes(const route *way);

void ceria__fill_tables(const route *way, const size_t *extent, char *room, tile_tables *tables);

#endif
