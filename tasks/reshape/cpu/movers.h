/* The vector code of a copy: moving a part of a tile within the cache, and writing lines past it. */
#ifndef CERIA_RESHAPE_MOVERS_H
#define CERIA_RESHAPE_MOVERS_H

#include "reshape/box.h"

typedef struct shift {
    ptrdiff_t from, to;
} shift;

/* Where each combination of some axes' subscripts lies, in bytes. */
typedef struct shifts {
    size_t count;
    shift *at;
} shifts;

/* Two groups of a tile's axes. Columns are neighbours where they are read, and rows where they are written.
 */
typedef struct sheet {
    shifts columns, rows;
    box_axis line; /* for a mover of lines, in the place of the rows */
    size_t element_bytes;
} sheet;

typedef struct patch {
    size_t first_column, end_column, first_row, end_row;
} patch;

/* It may write other elements of the sheet too, but touches nothing beyond the sheet. */
typedef void mover(char *to, const char *from, const sheet *all, const patch *part);

typedef struct mover_set {
    /* For columns and rows without gaps, and at least so many. NULL if there is none. */
    mover *(*transposer)(size_t element_bytes, size_t columns, size_t rows);

    /* For rows without gaps, and any columns. NULL if there is none. */
    mover *(*gatherer)(size_t element_bytes, size_t rows);

    /* For few columns whose rows follow each other without gaps, or for the reverse. NULL if there is none.
     */
    mover *(*splitter)(size_t element_bytes, size_t columns);
    mover *(*weaver)(size_t element_bytes, size_t rows);

    mover *(*of_elements)(size_t element_bytes);
    mover *(*of_lines)(size_t element_bytes);

    /* Writes whole aligned lines without reading them first. Other threads see them after `end_stream`. */
    void (*stream)(char *to, const char *from, size_t lines);
    void (*end_stream)(void);
} mover_set;

#endif
