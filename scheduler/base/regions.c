#include "regions.h"

#include "memory.h"

#include <stdlib.h>

static uint64_t hash_of(const ceria_area *area) {
    uint64_t hash = (area->begin + (area->width << 29) + (area->rows << 47)) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9U;
    return hash ^ hash >> 32;
}

static ceria__region **bucket_of(const ceria__regions *map, uint64_t hash) {
    return &map->buckets[hash & (map->bucket_count - 1)];
}

static bool comes_after(const ceria__region *a, const ceria__region *b) {
    return a->area.begin != b->area.begin ? a->area.begin > b->area.begin : (uintptr_t)a > (uintptr_t)b;
}

static ceria__region *with_bounds(ceria__region *node) {
    node->bounds.end = ceria_area_end(&node->area);
    node->bounds.pitch = node->area.pitch;
    node->bounds.first_column = node->column;
    node->bounds.end_column = node->column + node->area.width;
    for (size_t side = 0; side < 2; side++) {
        const ceria__region *const child = node->child[side];
        if (!child)
            continue;
        if (child->bounds.end > node->bounds.end)
            node->bounds.end = child->bounds.end;
        if (child->bounds.pitch != node->bounds.pitch)
            node->bounds.pitch = 0;
        if (child->bounds.first_column < node->bounds.first_column)
            node->bounds.first_column = child->bounds.first_column;
        if (child->bounds.end_column > node->bounds.end_column)
            node->bounds.end_column = child->bounds.end_column;
    }
    return node;
}

static ceria__region *inserted(ceria__region *tree, ceria__region *node) {
    if (!tree)
        return with_bounds(node);
    const bool side = comes_after(node, tree);
    ceria__region *const child = tree->child[side] = inserted(tree->child[side], node);
    if (child->hash <= tree->hash)
        return with_bounds(tree);
    tree->child[side] = child->child[!side];
    child->child[!side] = with_bounds(tree);
    return with_bounds(child);
}

static ceria__region *joined(ceria__region *low, ceria__region *high) {
    if (!low || !high)
        return low ? low : high;
    if (low->hash > high->hash) {
        low->child[1] = joined(low->child[1], high);
        return with_bounds(low);
    }
    high->child[0] = joined(low, high->child[0]);
    return with_bounds(high);
}

static ceria__region *without(ceria__region *tree, const ceria__region *node) {
    if (tree == node)
        return joined(node->child[0], node->child[1]);
    const bool side = comes_after(node, tree);
    tree->child[side] = without(tree->child[side], node);
    return with_bounds(tree);
}

typedef struct search {
    const ceria_area *area;
    size_t end;
    ceria__region_visitor *visit;
    void *context;
} search;

/* Tiles side by side interleave in memory, so addresses alone cannot tell them apart. */
static bool misses_columns(const ceria__region *tree, const ceria_area *area) {
    const size_t pitch = tree->bounds.pitch, columns = tree->bounds.end_column - tree->bounds.first_column;
    if (!pitch || (area->pitch && area->pitch != pitch))
        return false;
    const size_t distance = (area->begin + pitch - tree->bounds.first_column) % pitch;
    return distance >= columns && distance + area->width <= pitch;
}

static bool visit_tree(ceria__region *tree, const search *wanted) {
    for (; tree && tree->bounds.end > wanted->area->begin && !misses_columns(tree, wanted->area);
         tree = tree->child[1]) {
        if (!visit_tree(tree->child[0], wanted))
            return false;
        if (tree->area.begin >= wanted->end)
            break;
        if (ceria__areas_overlap(&tree->area, wanted->area) && !wanted->visit(tree, wanted->context))
            return false;
    }
    return true;
}

bool ceria__visit_overlaps(const ceria__regions *map, const ceria_area *area, ceria__region_visitor *visit,
                           void *context) {
    return visit_tree(map->root, &(search){area, ceria_area_end(area), visit, context});
}

bool ceria__visit_around(const ceria__regions *map, ceria__region *region, ceria__region_visitor *visit,
                         void *context) {
    return region->is_alone ? visit(region, context)
                            : ceria__visit_overlaps(map, &region->area, visit, context);
}

ceria__region *ceria__find_region(const ceria__regions *map, const ceria_area *area) {
    ceria__region *region = map->count ? *bucket_of(map, hash_of(area)) : NULL;
    while (region && !ceria__same_area(&region->area, area))
        region = region->same_hash;
    return region;
}

static void add_to_bucket(ceria__regions *map, ceria__region *region) {
    ceria__region **const bucket = bucket_of(map, region->hash);
    region->same_hash = *bucket;
    *bucket = region;
}

static void add_tree_to_buckets(ceria__regions *map, ceria__region *tree) {
    for (; tree; tree = tree->child[1]) {
        add_to_bucket(map, tree);
        add_tree_to_buckets(map, tree->child[0]);
    }
}

static bool grow_buckets(ceria__regions *map) {
    const size_t count = map->bucket_count ? 2 * map->bucket_count : 16;
    ceria__region **const buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return false;
    free(map->buckets);
    map->buckets = buckets;
    map->bucket_count = count;
    add_tree_to_buckets(map, map->root);
    return true;
}

static bool meet(ceria__region *old, void *added) {
    old->is_alone = ((ceria__region *)added)->is_alone = false;
    return true;
}

ceria__region *ceria__make_region(ceria__regions *map, const ceria_area *area) {
    ceria__region *region = ceria__find_region(map, area);
    if (region || (2 * map->count >= map->bucket_count && !grow_buckets(map)))
        return region;
    region = malloc(sizeof *region);
    if (!region)
        return NULL;
    *region = (ceria__region){.area = *area,
                              .is_alone = true,
                              .hash = hash_of(area),
                              .column = area->pitch ? area->begin % area->pitch : 0};
    ceria__visit_overlaps(map, area, meet, region);
    map->root = inserted(map->root, region);
    add_to_bucket(map, region);
    map->count++;
    return region;
}

bool ceria__append_to_region(ceria__region *region, uint64_t number) {
    return CERIA_APPEND(region->list, region->list_count, region->list_capacity, number);
}

static void free_region(ceria__regions *map, ceria__region *region) {
    ceria__region **link = bucket_of(map, region->hash);
    while (*link != region)
        link = &(*link)->same_hash;
    *link = region->same_hash;
    map->count--;
    free(region->list);
    free(region);
}

void ceria__remove_region(ceria__regions *map, ceria__region *region) {
    map->root = without(map->root, region);
    free_region(map, region);
}

static ceria__region *filtered(ceria__regions *map, ceria__region *tree, ceria__region_visitor *keep,
                               void *context) {
    if (!tree)
        return NULL;
    for (size_t side = 0; side < 2; side++)
        tree->child[side] = filtered(map, tree->child[side], keep, context);
    if (keep && keep(tree, context))
        return with_bounds(tree);
    ceria__region *const rest = joined(tree->child[0], tree->child[1]);
    free_region(map, tree);
    return rest;
}

void ceria__filter_regions(ceria__regions *map, ceria__region_visitor *keep, void *context) {
    map->root = filtered(map, map->root, keep, context);
}

void ceria__clear_regions(ceria__regions *map) {
    ceria__filter_regions(map, NULL, NULL);
    free(map->buckets);
    *map = (ceria__regions){0};
}
