/* The vector code that moves a part of a tile within the cache. */
#ifndef CERIA_RESHAPE_COPY_KERNELS_H
#define CERIA_RESHAPE_COPY_KERNELS_H

#include "blocks.h"
#include "reshape/box.h"

typedef struct shift {
    ptrdiff_t from, to;
} shift;

/* Where each combination of some axes' subscripts lies, in bytes. */
typedef struct shifts {
    size_t count;
    shift *at;
} shifts;

enum { MAX_WINDOWS = 12, NO_SHUFFLE = 0x80 };

/* How one block of a column's bytes is made of a few windows of the source, each as long as a block. */
typedef struct shuffle {
    uint8_t choices[MAX_WINDOWS][BLOCK];
    ptrdiff_t from[MAX_WINDOWS], to;
} shuffle;

/* Two groups of a tile's axes. Columns are neighbours where they are read, and rows where they are written.
 */
typedef struct sheet {
    shifts columns, rows;
    box_axis line;           /* for a kernel of lines, in the place of the rows */
    const shuffle *shuffles; /* for a shuffler, likewise */
    size_t shuffle_count, element_bytes;
} sheet;

typedef struct patch {
    size_t first_column, end_column, first_row, end_row;
} patch;

/* It may write other elements of the sheet too, but nothing beyond the sheet. A shuffler also reads the gaps
 * between a column's elements. */
typedef void kernel(char *to, const char *from, const sheet *all, const patch *part);

typedef struct copy_kernel_set {
    /* For columns and rows without gaps, and at least so many. NULL if there is none. */
    kernel *(*transposer)(size_t element_bytes, size_t columns, size_t rows);

    /* For rows without gaps, and any columns. NULL if there is none. */
    kernel *(*gatherer)(size_t element_bytes, size_t rows);

    /* For few columns whose rows follow each other without gaps, or for the reverse. NULL if there is none.
     */
    kernel *(*splitter)(size_t element_bytes, size_t columns);
    kernel *(*weaver)(size_t element_bytes, size_t rows);

    /* For shuffles of at most so many windows. NULL if there is none. */
    kernel *(*shuffler)(size_t windows);

    kernel *(*of_elements)(size_t element_bytes);
    kernel *(*of_lines)(size_t element_bytes);
} copy_kernel_set;

#endif
