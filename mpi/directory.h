/* Which ranks hold present copies of bytes that live elsewhere.
 *
 * A rank records the copies that it holds, and those that others hold of its own share. The two sides of a
 * copy apply the same changes in the same order, so they agree on what must be sent without a word. One
 * rank's areas never overlap. */
#ifndef CERIA_MPI_DIRECTORY_H
#define CERIA_MPI_DIRECTORY_H

#include "base/regions.h"

/* All zeros is an empty list. Functions that return false have run out of memory. */
typedef struct ceria__areas {
    ceria__area *list;
    size_t count, capacity;
} ceria__areas;

bool ceria__append_area(ceria__areas *areas, ceria__area area);

/* These two append the bytes of `area` that are, or are not, in `other`. */
bool ceria__append_overlap(ceria__areas *areas, const ceria__area *area, const ceria__area *other);
bool ceria__append_difference(ceria__areas *areas, const ceria__area *area, const ceria__area *other);

enum { CERIA__MAX_PIECES = 3 };

/* The bytes of an area from one address up to another: part of a row, whole rows, and part of a row. */
size_t ceria__clip_area(const ceria__area *area, size_t begin, size_t end,
                        ceria__area pieces[CERIA__MAX_PIECES]);

typedef struct ceria__directory {
    ceria__regions copies; /* list: the ranks that hold one */
    ceria__areas spare[2];
    ceria__region **found;
    size_t found_count, found_capacity;
} ceria__directory;

/* Appends the parts of `area` that the rank lacks to `missing`, and counts them as held from now on. */
bool ceria__record_fetch(ceria__directory *directory, size_t rank, const ceria__area *area,
                         ceria__areas *missing);

/* For bytes that are about to change. */
bool ceria__invalidate(ceria__directory *directory, const ceria__area *area);

/* Forgets all, and frees their memory. */
void ceria__clear_directory(ceria__directory *directory);

#endif
