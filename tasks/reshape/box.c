#include "box.h"

#include "common/sizes.h"

size_t ceria__box_bytes(const box *copy) {
    size_t bytes = copy->element_bytes;
    for (size_t i = 0; i < copy->rank; i++)
        bytes *= copy->axes[i].extent;
    return bytes;
}

void ceria__turn_axis(box *copy, box_axis *axis) {
    copy->from += (ptrdiff_t)(axis->extent - 1) * axis->from;
    copy->to += (ptrdiff_t)(axis->extent - 1) * axis->to;
    *axis = (box_axis){axis->extent, -axis->from, -axis->to};
}

static void sort_axes(box *copy) {
    size_t rank = 0;
    for (size_t i = 0; i < copy->rank; i++) {
        box_axis axis = copy->axes[i];
        if (axis.extent == 1)
            continue;
        if (axis.to < 0)
            ceria__turn_axis(copy, &axis);
        size_t at = rank++;
        for (; at > 0 && copy->axes[at - 1].to > axis.to; at--)
            copy->axes[at] = copy->axes[at - 1];
        copy->axes[at] = axis;
    }
    copy->rank = rank;
}

static bool continues(const box_axis *inner, const box_axis *outer) {
    return (size_t)outer->from == inner->extent * (size_t)inner->from &&
           (size_t)outer->to == inner->extent * (size_t)inner->to;
}

void ceria__simplify_box(box *copy) {
    sort_axes(copy);
    box_axis bytes = {copy->element_bytes, 1, 1}, *last = &bytes;
    size_t rank = 0;
    for (size_t i = 0; i < copy->rank; i++) {
        if (continues(last, &copy->axes[i])) {
            last->extent *= copy->axes[i].extent;
        } else {
            last = &copy->axes[rank++];
            *last = copy->axes[i];
        }
    }
    copy->rank = rank;
    copy->element_bytes = bytes.extent;
}

/* An axis that repeats the source gains nothing from being read in runs, so it comes last. */
static size_t read_key(const box_axis *axis) {
    return magnitude(axis->from) - 1;
}

static void find_read_order(const box *copy, uint8_t *order) {
    for (size_t i = 0; i < copy->rank; i++) {
        size_t at = i;
        for (; at > 0 && read_key(&copy->axes[order[at - 1]]) > read_key(&copy->axes[i]); at--)
            order[at] = order[at - 1];
        order[at] = (uint8_t)i;
    }
}

/* One side's run within a tile, and the axis that ends it: the box's rank if none does. */
typedef struct run {
    size_t elements, axis;
} run;

static run run_along(const box *copy, const tiling *tiles, const uint8_t *order) {
    run found = {1, copy->rank};
    for (size_t i = 0; i < copy->rank && found.axis == copy->rank; i++) {
        const size_t axis = order ? order[i] : i;
        found.elements *= tiles->extent[axis];
        if (tiles->extent[axis] < copy->axes[axis].extent)
            found.axis = axis;
    }
    return found;
}

/* Doubles the tile along an axis, or else takes what room there is. A short rest is taken along. */
static bool grow(const box *copy, const tile_limits *limits, tiling *tiles, size_t axis) {
    if (axis == copy->rank)
        return false;
    const size_t now = tiles->extent[axis], whole = copy->axes[axis].extent, others = tiles->elements / now;
    const size_t most = smaller(limits->elements / others, axis ? limits->extent : limits->first_extent);
    const size_t wanted = smaller(most, whole < 3 * now ? whole : 2 * now);
    if (wanted <= now)
        return false;
    tiles->extent[axis] = wanted;
    tiles->elements = others * wanted;
    return true;
}

void ceria__choose_tiles(const box *copy, const tile_limits *limits, tiling *tiles) {
    find_read_order(copy, tiles->read_order);
    tiles->elements = 1;
    for (size_t i = 0; i < copy->rank; i++)
        tiles->extent[i] = 1;
    for (bool has_grown = true; has_grown;) {
        const run read = run_along(copy, tiles, tiles->read_order), written = run_along(copy, tiles, NULL);
        if (tiles->elements >= limits->enough && read.elements >= limits->long_run * limits->read_weight &&
            written.elements >= limits->long_run * limits->write_weight)
            break;
        const bool reads_lag = read.elements * limits->write_weight < written.elements * limits->read_weight;
        has_grown = grow(copy, limits, tiles, reads_lag ? read.axis : written.axis) ||
                    grow(copy, limits, tiles, reads_lag ? written.axis : read.axis);
    }
    tiles->elements = tiles->tiles = 1;
    for (size_t i = 0; i < copy->rank; i++) {
        const size_t whole = copy->axes[i].extent, most = tiles->extent[i];
        const size_t even = divide_up(whole, divide_up(whole, most));
        tiles->extent[i] = smaller(most, divide_up(even, limits->unit) * limits->unit);
        tiles->count[i] = divide_up(whole, tiles->extent[i]);
        tiles->elements *= tiles->extent[i];
        tiles->tiles *= tiles->count[i];
    }
}
