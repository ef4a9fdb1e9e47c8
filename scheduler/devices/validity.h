/* Which places hold the present contents of each byte of a buffer. Places are bits: the host, then devices.
 */
#ifndef CERIA_VALIDITY_H
#define CERIA_VALIDITY_H

#include "../base/area.h"

/* An interval starts where the one before it ends, or at 0. Neighbouring intervals differ in their places. */
typedef struct ceria__interval {
    size_t end;
    uint32_t places;
} ceria__interval;

/* The places that hold every byte of an area, and those that hold any. */
typedef struct ceria__holders {
    ceria_area area;
    uint32_t of_all, of_any;
} ceria__holders;

enum { CERIA__RECENT_AREAS = 4 };

typedef struct ceria__validity {
    ceria__interval *intervals;
    size_t count;

    /* Walking the rows of a large box takes longer than a GPU's job on it. So the answers for a few areas are
     * kept until the intervals change. */
    ceria__holders recent[CERIA__RECENT_AREAS];
    size_t recent_count; /* that have been stored; the oldest is replaced */
} ceria__validity;

/* Areas here count from the buffer's first byte, and the buffer is not empty. */
bool ceria__init_validity(ceria__validity *validity, size_t bytes, uint32_t places);

/* Places that include one of `having` become `places & kept | added`. */
typedef struct ceria__validity_change {
    uint32_t having, kept, added;
} ceria__validity_change;

/* Without memory, nothing changes. */
bool ceria__change_validity(ceria__validity *validity, const ceria_area *area,
                            ceria__validity_change validity_change);

/* The same for the whole buffer, which needs no memory. */
void ceria__change_all_validity(ceria__validity *validity, ceria__validity_change validity_change);

/* The number of bytes of an area that are in none of the given places, and where those bytes are. */
typedef struct ceria__lack {
    size_t bytes;
    uint32_t places;
} ceria__lack;

ceria__lack ceria__find_lacking(ceria__validity *validity, const ceria_area *area, uint32_t places);

/* Gets an area that is stale in one place, and places where all of it is valid. Returns false to stop. */
typedef bool ceria__stale_visitor(const ceria_area *stale, uint32_t places, void *context);

/* Visits the parts of an area that `place` lacks, joining equal rows into tiles, but never into boxes. */
bool ceria__visit_stale(ceria__validity *validity, const ceria_area *area, uint32_t place,
                        ceria__stale_visitor *visit, void *context);

#endif
