#include "device_tiles.h"

#include "common/sizes.h"

#include <string.h>

enum {
    WIDEST_WORD = 16,
    MAX_GROUP = 256,
    MAX_SLOTS = 12,        /* words that a work-item holds, each with its addresses in registers */
    TILE_BYTES = 16 << 10, /* so that several groups share a compute unit */
    GROUPS_PER_UNIT = 48,
    TILES_IN_GROUP = 64,
    BANK_BYTES = 128, /* local memory serves this much at once, if no two items share a bank */
    BANK_WIDTH = 4,
    SECTOR_BYTES = 32,
    SMALL_BYTES = 16 << 10 /* all such boxes share the kernel that is quickest to build */
};

static size_t widest_word(const box *copy, size_t offsets) {
    size_t bits = offsets | WIDEST_WORD | copy->element_bytes | (size_t)copy->from | (size_t)copy->to;
    for (size_t i = 0; i < copy->rank; i++)
        bits |= (size_t)copy->axes[i].from | (size_t)copy->axes[i].to;
    return bits & (0 - bits);
}

static box in_words(const box *copy, size_t word_bytes) {
    box words = *copy;
    if (word_bytes < copy->element_bytes) {
        memcpy(words.axes + 1, copy->axes, copy->rank * sizeof *copy->axes);
        words.axes[0] =
            (box_axis){copy->element_bytes / word_bytes, (ptrdiff_t)word_bytes, (ptrdiff_t)word_bytes};
        words.element_bytes = word_bytes;
        words.rank++;
    }
    return words;
}

/* A group is a power of two, and with its padding and the list of tiles takes under twice a tile's bytes. */
static void size_group(const ceria_device_info *device, size_t most_slots, device_tiles *plan) {
    const size_t words = smaller(device->local_bytes / 2, TILE_BYTES) / plan->word_bytes;
    plan->group = 1;
    while (2 * (size_t)plan->group <= smaller(smaller(device->max_group_size, MAX_GROUP), words))
        plan->group *= 2;
    plan->slots = (uint32_t)greatest(1, smaller(words / plan->group, most_slots));
}

/* Cutting runs at whole sectors leaves tiles less full, and pays only as far as the runs start at them. */
static size_t aligned_words(const box *words) {
    size_t bits = SECTOR_BYTES;
    for (const box_axis *axis = words->axes; axis < words->axes + words->rank; axis++)
        bits |= (magnitude(axis->from) > words->element_bytes ? (size_t)axis->from : 0) |
                (magnitude(axis->to) > words->element_bytes ? (size_t)axis->to : 0);
    return (bits & (0 - bits)) / words->element_bytes;
}

static size_t padded(const device_tiles *plan, size_t place, size_t padding) {
    return place + place / (BANK_BYTES / plan->word_bytes) * padding;
}

/* The turns that local memory takes when the first items store what they have read. */
static size_t bank_turns(const device_tiles *plan, size_t padding) {
    const size_t width = greatest(plan->word_bytes, BANK_WIDTH), banks = BANK_BYTES / width;
    size_t users[BANK_BYTES / BANK_WIDTH] = {0}, last = SIZE_MAX, most = 0;
    for (size_t item = 0; item < smaller(banks, plan->words); item++) {
        size_t place = 0;
        for (size_t i = 0, rest = item; i < plan->rank; i++) {
            const device_axis *const axis = &plan->axes[plan->read_order[i]];
            place += rest % axis->extent * axis->place;
            rest /= axis->extent;
        }
        const size_t cell = padded(plan, place, padding) * plan->word_bytes / width;
        users[cell % banks] += cell != last;
        most = greatest(most, users[cell % banks]);
        last = cell;
    }
    return most;
}

void ceria__plan_device_tiles(const box *copy, size_t offsets, const ceria_device_info *device,
                              device_tiles *plan) {
    const bool is_small = ceria__box_bytes(copy) < SMALL_BYTES;
    const box words = in_words(copy, is_small ? 1 : widest_word(copy, offsets));
    *plan = (device_tiles){.from = words.from,
                           .to = words.to,
                           .rank = (uint32_t)words.rank,
                           .word_bytes = (uint32_t)words.element_bytes};
    size_group(device, is_small ? 1 : MAX_SLOTS, plan);
    const tile_limits limits = {.enough = SIZE_MAX,
                                .elements = (size_t)plan->group * plan->slots,
                                .first_extent = SIZE_MAX,
                                .extent = SIZE_MAX,
                                .unit = aligned_words(&words),
                                .read_weight = 1,
                                .write_weight = 1};
    tiling tiles;
    ceria__choose_tiles(&words, &limits, &tiles);
    plan->tiles = (uint32_t)tiles.tiles;
    plan->groups = (uint32_t)greatest(smaller(tiles.tiles, GROUPS_PER_UNIT * device->compute_units),
                                      divide_up(tiles.tiles, TILES_IN_GROUP));
    plan->words = 1;
    size_t reach = 0;
    for (uint32_t i = 0, cuts = 0; i < plan->rank; i++) {
        const size_t extent = tiles.extent[i], last = words.axes[i].extent - (tiles.count[i] - 1) * extent;
        plan->axes[i] = (device_axis){.from = words.axes[i].from,
                                      .to = words.axes[i].to,
                                      .extent = (uint32_t)extent,
                                      .inverse = (uint32_t)divide_up((size_t)1 << 31, extent),
                                      .count = (uint32_t)tiles.count[i],
                                      .last_extent = (uint32_t)last,
                                      .place = plan->words,
                                      .cut = last < extent ? ++cuts : 0};
        plan->read_order[i] = tiles.read_order[i];
        plan->words *= (uint32_t)extent;
        plan->below -= words.axes[i].from < 0 ? (int64_t)(extent - 1) * words.axes[i].from : 0;
        reach += (extent - 1) * greatest(magnitude(words.axes[i].from), magnitude(words.axes[i].to));
    }
    plan->is_near = !is_small && reach <= INT32_MAX;
    const uint32_t padding = (uint32_t)divide_up(BANK_WIDTH, plan->word_bytes);
    /* The kernel pads an item's place and a slot's apart. */
    const bool may_pad = !is_small && plan->group * plan->word_bytes >= BANK_BYTES;
    plan->padding = may_pad && bank_turns(plan, padding) < bank_turns(plan, 0) ? padding : 0;
}

void ceria__shape_device_tiles(const device_tiles *plan, ceria_launch_shape *shape) {
    *shape = (ceria_launch_shape){.global = {(size_t)plan->groups * plan->group, 1, 1},
                                  .local = {plan->group, 1, 1},
                                  .constants = {{"TILED_AXES", TILED_AXES},
                                                {"WORD_BYTES", plan->word_bytes},
                                                {"SLOTS", plan->slots},
                                                {"GROUP", plan->group},
                                                {"PADDING", plan->padding},
                                                {"IS_NEAR", plan->is_near},
                                                {"TILES_IN_GROUP", TILES_IN_GROUP},
                                                {"BANK_BYTES", BANK_BYTES}}};
}
