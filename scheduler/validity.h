/* Which places hold the present contents of each byte of a buffer. Places are bits: the host, then devices.
 */
#ifndef CERIA_VALIDITY_H
#define CERIA_VALIDITY_H

#include "area.h"

/* From the end of the stretch before, or 0. Neighbours differ in their places. */
typedef struct ceria__stretch {
    size_t end;
    uint32_t places;
} ceria__stretch;

typedef struct ceria__validity {
    ceria__stretch *stretches;
    size_t count;
} ceria__validity;

/* Areas here count from the buffer's first byte, and the buffer is not empty. */
bool ceria__init_validity(ceria__validity *validity, size_t bytes, uint32_t places);

/* Within the area, places become `places & kept | added`. Without memory, nothing changes. */
bool ceria__change_validity(ceria__validity *validity, const ceria__area *area, uint32_t kept,
                            uint32_t added);

/* The same for the whole buffer, which needs no memory. */
void ceria__change_all_validity(ceria__validity *validity, uint32_t kept, uint32_t added);

/* Gets an area that is stale in one place, and places where all of it is valid. Returns false to stop. */
typedef bool ceria__stale_visitor(const ceria__area *stale, uint32_t places, void *context);

/* Visits the parts of an area that `place` lacks, joining equal rows into tiles. */
bool ceria__visit_stale(const ceria__validity *validity, const ceria__area *area, uint32_t place,
                        ceria__stale_visitor *visit, void *context);

#endif
