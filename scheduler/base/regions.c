#include "regions.h"

#include "counts.h"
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

/* Byte ranges fall into a few classes by their size. Areas with a pitch share a class if they are about as
 * tall, and begin about as close to each other as they are tall: the columns of one matrix, or a row of
 * tiles. */
static size_t size_class_of(const ceria_area *area) {
    const unsigned bits = 63 - (unsigned)__builtin_clzll(ceria_area_end(area) - area->begin);
    return area->pitch ? (size_t)bits << (8 * sizeof(size_t) - 6) ^ area->begin >> bits : bits / 4;
}

/* With this order, the many regions that one view overlaps tend to fill whole subtrees. */
static bool comes_after(const ceria__region *a, const ceria__region *b) {
    if (a->area.pitch != b->area.pitch)
        return a->area.pitch > b->area.pitch;
    if (a->size_class != b->size_class)
        return a->size_class > b->size_class;
    if (a->column != b->column)
        return a->column > b->column;
    if (a->area.begin != b->area.begin)
        return a->area.begin > b->area.begin;
    if (a->area.width != b->area.width)
        return a->area.width > b->area.width;
    return a->area.rows != b->area.rows ? a->area.rows > b->area.rows
                                        : a->area.plane_rows > b->area.plane_rows;
}

/* For a subtree that gains the regions within `added`. */
static inline void widen(ceria__region *tree, const ceria__bounds *added) {
    ceria__bounds *const bounds = &tree->bounds;
    bounds->first_begin = ceria__smaller(bounds->first_begin, added->first_begin);
    bounds->last_begin = ceria__larger(bounds->last_begin, added->last_begin);
    bounds->first_end = ceria__smaller(bounds->first_end, added->first_end);
    bounds->last_end = ceria__larger(bounds->last_end, added->last_end);
    bounds->pitch = added->pitch == bounds->pitch ? bounds->pitch : SIZE_MAX;
    bounds->count += added->count;
    bounds->alone_count += added->alone_count;
    bounds->has_boxes |= added->has_boxes;
    bounds->modulus = tree->summaries = 0;
}

static ceria__bounds own_bounds(const ceria__region *node) {
    const size_t begin = node->area.begin, end = ceria_area_end(&node->area);
    return (ceria__bounds){begin,
                           begin,
                           end,
                           end,
                           node->area.pitch,
                           .count = 1,
                           .alone_count = node->is_alone,
                           .has_boxes = node->area.plane_rows};
}

static ceria__region *with_bounds(ceria__region *node) {
    node->bounds = own_bounds(node);
    node->summaries = 0;
    for (size_t side = 0; side < 2; side++)
        if (node->child[side]) {
            node->child[side]->parent = node;
            widen(node, &node->child[side]->bounds);
        }
    return node;
}

static void set_root(ceria__regions *map, ceria__region *root) {
    map->root = root;
    if (root)
        root->parent = NULL;
}

static ceria__region *inserted(ceria__region *tree, ceria__region *node) {
    if (!tree)
        return with_bounds(node);
    const bool side = comes_after(node, tree);
    ceria__region *const child = tree->child[side] = inserted(tree->child[side], node);
    if (child->hash <= tree->hash) {
        const ceria__bounds added = own_bounds(node); /* so that the other child is not fetched */
        child->parent = tree;
        widen(tree, &added);
        return tree;
    }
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

static const ceria__bounds *with_columns(ceria__region *node, size_t modulus) {
    ceria__bounds *const bounds = &node->bounds;
    if (bounds->modulus == modulus)
        return bounds;
    bounds->modulus = modulus;
    bounds->first_left = bounds->last_left = node->area.pitch ? node->column : node->area.begin % modulus;
    bounds->first_right = bounds->last_right = bounds->first_left + node->area.width;
    for (size_t side = 0; side < 2; side++) {
        if (!node->child[side])
            continue;
        const ceria__bounds *const below = with_columns(node->child[side], modulus);
        bounds->first_left = ceria__smaller(bounds->first_left, below->first_left);
        bounds->last_left = ceria__larger(bounds->last_left, below->last_left);
        bounds->first_right = ceria__smaller(bounds->first_right, below->first_right);
        bounds->last_right = ceria__larger(bounds->last_right, below->last_right);
    }
    return bounds;
}

typedef struct search {
    const ceria_area *area;
    size_t end;
    ceria__region_visitor *visit, *visit_subtree;
    void *context;
    size_t subtree_size;
    bool wants_only_alone;
    size_t comparisons;
    size_t modulus, period, right; /* for the last modulus: see set_modulus */
} search;

/* The area's rows, and those of regions with this pitch, both repeat every `period` bytes. `right` is the
 * column of the area's last byte. */
static void set_modulus(search *wanted, size_t modulus) {
    if (wanted->modulus == modulus)
        return;
    size_t period = wanted->modulus = modulus;
    for (size_t other = wanted->area->pitch, rest; other; period = other, other = rest)
        rest = period % other;
    wanted->period = period;
    wanted->right = (wanted->end - 1) % period;
}

/* True if a row of the area, repeated every period, ends after column `left` and begins before `right`. */
static bool reaches(const search *wanted, size_t left, size_t right) {
    const size_t period = wanted->period, column = left < period ? left : left % period;
    const size_t distance =
        wanted->right >= column ? wanted->right - column : wanted->right + period - column;
    return left + distance + 1 < right + wanted->area->width;
}

typedef enum overlap { NONE, SOME, ALL } overlap;

/* False if the subtree's addresses alone rule it out. */
static inline bool is_near(const ceria__region *tree, search *wanted) {
    if (!tree)
        return false;
    wanted->comparisons++;
    return tree->bounds.last_end > wanted->area->begin && tree->bounds.first_begin < wanted->end &&
           (tree->bounds.alone_count || !wanted->wants_only_alone);
}

/* How many regions of the subtree overlap the area. SOME means that it is not known. Tiles side by side
 * interleave in memory, so their columns are compared as well as their addresses. */
static overlap compare(ceria__region *tree, search *wanted) {
    const ceria__bounds *const bounds = &tree->bounds;
    const ceria_area *const area = wanted->area;
    const bool are_all_near = bounds->first_end > area->begin && bounds->last_begin < wanted->end;
    if (bounds->pitch == SIZE_MAX || (!bounds->pitch && !are_all_near))
        return SOME;
    const size_t modulus = bounds->pitch ? bounds->pitch : area->pitch;
    if (!modulus)
        return ALL;
    set_modulus(wanted, modulus);
    with_columns(tree, modulus);
    if (!reaches(wanted, bounds->first_left, bounds->last_right))
        return NONE;
    if (area->plane_rows || bounds->has_boxes) /* an overlap might fall between two planes */
        return !area->pitch && area->begin <= bounds->first_begin && bounds->last_begin < wanted->end ? ALL
                                                                                                      : SOME;
    const bool has_same_rows = !area->pitch || area->pitch == modulus;
    return are_all_near && has_same_rows && reaches(wanted, bounds->last_left, bounds->first_right) ? ALL
                                                                                                    : SOME;
}

static inline bool overlaps(const ceria_area *area, const search *wanted) {
    if (area->pitch || wanted->area->pitch)
        return ceria__areas_overlap(area, wanted->area);
    return area->begin < wanted->end && area->begin + area->width > wanted->area->begin;
}

/* The tree must be near. */
static bool visit_tree(ceria__region *tree, search *wanted) {
    do {
        const overlap found = compare(tree, wanted);
        if (found == NONE)
            break;
        if (found == ALL && wanted->visit_subtree && tree->bounds.count >= wanted->subtree_size)
            return wanted->visit_subtree(tree, wanted->context);
        if (is_near(tree->child[0], wanted) && !visit_tree(tree->child[0], wanted))
            return false;
        if ((found == ALL || overlaps(&tree->area, wanted)) && !wanted->visit(tree, wanted->context))
            return false;
        tree = tree->child[1];
    } while (is_near(tree, wanted));
    return true;
}

static bool visit_map(const ceria__regions *map, search *wanted) {
    return !is_near(map->root, wanted) || visit_tree(map->root, wanted);
}

static search search_for(const ceria_area *area, ceria__region_visitor *visit, void *context) {
    return (search){.area = area, .end = ceria_area_end(area), .visit = visit, .context = context};
}

bool ceria__visit_overlaps(const ceria__regions *map, const ceria_area *area, ceria__region_visitor *visit,
                           void *context) {
    search wanted = search_for(area, visit, context);
    return !area->width || visit_map(map, &wanted);
}

bool ceria__visit_around(ceria__regions *map, const ceria__region *region, ceria__region_visitor *visit,
                         size_t subtree_size, ceria__region_visitor *visit_subtree, void *context) {
    search wanted = search_for(&region->area, visit, context);
    wanted.subtree_size = subtree_size;
    wanted.visit_subtree = visit_subtree;
    const bool is_whole = visit_map(map, &wanted);
    map->comparisons += wanted.comparisons;
    return is_whole;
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

static bool meet(ceria__region *old, void *wanted) {
    ((search *)wanted)->wants_only_alone = true;
    for (ceria__region *above = old; old->is_alone && above; above = above->parent)
        above->bounds.alone_count--;
    old->is_alone = false;
    return true;
}

/* Clears `is_alone` in the regions that the area overlaps. Returns false if there are none. */
static bool meet_others(ceria__regions *map, const ceria_area *area) {
    search wanted = search_for(area, meet, &wanted);
    visit_map(map, &wanted);
    map->comparisons += wanted.comparisons;
    return wanted.wants_only_alone;
}

ceria__region *ceria__make_region(ceria__regions *map, const ceria_area *area) {
    ceria__region *region = ceria__find_region(map, area);
    if (region || (2 * map->count >= map->bucket_count && !grow_buckets(map)))
        return region;
    region = malloc(sizeof *region);
    if (!region)
        return NULL;
    *region = (ceria__region){.area = *area,
                              .is_alone = !meet_others(map, area),
                              .hash = hash_of(area),
                              .size_class = size_class_of(area),
                              .column = area->pitch ? area->begin % area->pitch : 0};
    set_root(map, inserted(map->root, region));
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
    set_root(map, without(map->root, region));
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
    set_root(map, filtered(map, map->root, keep, context));
}

void ceria__clear_regions(ceria__regions *map) {
    ceria__filter_regions(map, NULL, NULL);
    free(map->buckets);
    *map = (ceria__regions){0};
}
