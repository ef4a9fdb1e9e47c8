/* The vector code that keeps memory busy: it fetches ahead, and writes past the cache where the processor
 * can, so that the result is not read first. */
#ifndef CERIA_RESHAPE_STREAMING_H
#define CERIA_RESHAPE_STREAMING_H

#include "tile_tables.h"

/* Fetches the rest of one tile's lines, and then the next one's. */
typedef struct reader {
    probes lines, later;
    const char *from, *later_from;
} reader;

/* Writes a tile's runs from its stage. A line is best written whole, so a run that the next sweep continues
 * leaves its last part in a line of `tails`. */
typedef struct writer {
    const shift *next, *end;
    size_t bytes, done; /* of a run */
    char *to, *stage, *tails;
    bool continues, is_continued;
} writer;

typedef struct streaming_loops {
    /* Moves a tile patch by patch. In between it fetches its share of `ahead`, and writes all of `behind`. */
    void (*move_tile)(const tile_tables *tables, char *to, const char *from, reader *ahead, writer *behind);
    void (*drain)(writer *behind);

    /* Needs aligned words at `to`, and no stage. */
    void (*move_words)(const tile_tables *tables, char *to, const char *from, reader *ahead);

    /* `later` is where the next piece begins. */
    void (*copy_piece)(char *to, const char *from, size_t bytes, const char *later);

    /* Only then are other threads sure to see what was written. */
    void (*end)(void);
} streaming_loops;

#endif
