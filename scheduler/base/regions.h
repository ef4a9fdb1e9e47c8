/* A map from areas to numbers, which finds an equal area in constant time and the overlapping ones in
 * logarithmic time. All zeros is an empty map. Not for two threads at once. */
#ifndef CERIA_REGIONS_H
#define CERIA_REGIONS_H

#include "area.h"

/* What is true of all regions of a subtree. */
typedef struct ceria__bounds {
    size_t first_begin, last_begin, first_end, last_end;
    size_t pitch;       /* SIZE_MAX if they differ */
    size_t count;       /* of regions */
    size_t alone_count; /* of those with `is_alone` */
    bool has_boxes;     /* the other members describe a box by the tile that encloses it */

    /* Where the regions begin and end within rows of `modulus` bytes. Worked out when a search needs them;
     * until then the modulus is 0. */
    size_t modulus, first_left, last_left, first_right, last_right;
} ceria__bounds;

typedef struct ceria__region {
    ceria_area area;
    struct ceria__region *same_hash;
    bool is_alone; /* known to overlap no other region */

    /* For conflicts.c. The map clears `summaries` whenever the subtree gains or loses a region. */
    bool has_source;
    bool is_latest;      /* no overlapping region has been used since this one was written */
    bool will_be_latest; /* it will be, if the current job commits */
    uint8_t summaries;

    /* For the code that uses the map. They start as 0 and empty. */
    uint64_t value;
    uint64_t *list;
    size_t list_count, list_capacity;

    uint64_t source, subtree_joins[2]; /* for conflicts.c */

    /* A treap, in which regions of like shape are neighbours: see comes_after. */
    struct ceria__region *child[2], *parent;
    ceria__bounds bounds;
    uint64_t hash;
    size_t size_class, column;
} ceria__region;

typedef struct ceria__regions {
    ceria__region *root;
    ceria__region **buckets;
    size_t count, bucket_count;
    size_t comparisons; /* subtrees that additions and ceria__visit_around have looked at, for tests */
} ceria__regions;

/* Returns false to stop the search. It may not add or remove regions. */
typedef bool ceria__region_visitor(ceria__region *region, void *context);

ceria__region *ceria__find_region(const ceria__regions *map, const ceria_area *area);

/* Finds or adds the region of an area that is not empty. Returns NULL when out of memory. */
ceria__region *ceria__make_region(ceria__regions *map, const ceria_area *area);

/* Visits the regions that share a byte with `area`, in no useful order. Returns false if the visitor did. */
bool ceria__visit_overlaps(const ceria__regions *map, const ceria_area *area, ceria__region_visitor *visit,
                           void *context);

/* Visits a region and all that overlap it. Where every region of a subtree does, and it has at least
 * `subtree_size` of them, its root may go to `visit_subtree` instead. */
bool ceria__visit_around(ceria__regions *map, const ceria__region *region, ceria__region_visitor *visit,
                         size_t subtree_size, ceria__region_visitor *visit_subtree, void *context);

bool ceria__append_to_region(ceria__region *region, uint64_t number);
void ceria__remove_region(ceria__regions *map, ceria__region *region);

/* Removes the regions for which `keep` returns false. */
void ceria__filter_regions(ceria__regions *map, ceria__region_visitor *keep, void *context);

void ceria__clear_regions(ceria__regions *map);

#endif
