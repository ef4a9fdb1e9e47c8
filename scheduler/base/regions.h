/* A map from areas to numbers, which finds an equal area in constant time and the overlapping ones in
 * logarithmic time. All zeros is an empty map. Not for two threads at once. */
#ifndef CERIA_REGIONS_H
#define CERIA_REGIONS_H

#include "area.h"

typedef struct ceria__region {
    ceria_area area;
    struct ceria__region *same_hash;
    bool is_alone; /* known to overlap no other region */

    /* For the code that uses the map. They start as 0 and empty. */
    uint16_t wide_reads, wide_writes;
    uint64_t value;
    uint64_t *list;
    size_t list_count, list_capacity;

    /* A treap in address order. The bounds hold for the whole subtree. */
    struct ceria__region *child[2];
    uint64_t hash;
    size_t column; /* area.begin modulo area.pitch */
    struct {
        size_t end;
        size_t
            pitch; /* shared by all regions of the subtree, or 0; the columns are valid only if it is not 0 */
        size_t first_column, end_column;
    } bounds;
} ceria__region;

typedef struct ceria__regions {
    ceria__region *root;
    ceria__region **buckets;
    size_t count, bucket_count;
} ceria__regions;

/* Returns false to stop the search. It may not add or remove regions. */
typedef bool ceria__region_visitor(ceria__region *region, void *context);

ceria__region *ceria__find_region(const ceria__regions *map, const ceria_area *area);

/* Finds or adds the region of an area that is not empty. Returns NULL when out of memory. */
ceria__region *ceria__make_region(ceria__regions *map, const ceria_area *area);

/* Visits the regions that share a byte with `area`. Returns false if the visitor did. */
bool ceria__visit_overlaps(const ceria__regions *map, const ceria_area *area, ceria__region_visitor *visit,
                           void *context);

/* Visits a region and all that overlap it. This is quick if `is_alone` is set. */
bool ceria__visit_around(const ceria__regions *map, ceria__region *region, ceria__region_visitor *visit,
                         void *context);

bool ceria__append_to_region(ceria__region *region, uint64_t number);
void ceria__remove_region(ceria__regions *map, ceria__region *region);

/* Removes the regions for which `keep` returns false. */
void ceria__filter_regions(ceria__regions *map, ceria__region_visitor *keep, void *context);

void ceria__clear_regions(ceria__regions *map);

#endif
