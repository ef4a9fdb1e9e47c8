#include "device_tiles.h"

#include "sizes.h"

#include <string.h>

enum {
    WIDEST_WORD = 16,
    MAX_GROUP = 256,
    MAX_SLOTS = 8,          /* words that a work-item holds, each with its addresses in registers */
    LOCAL_BYTES = 17 << 10, /* so that several groups share a compute unit */
    GROUPS_PER_UNIT = 16,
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

/* A tile takes a word of padding for every 32. */
static void size_group(const ceria_device_info *device, size_t most_slots, device_tiles *plan) {
    const size_t words = smaller(device->local_bytes, LOCAL_BYTES) / plan->word_bytes * 32 / 33;
    plan->group = (uint32_t)greatest(1, smaller(smaller(device->max_group_size, MAX_GROUP), words));
    plan->slots = (uint32_t)greatest(1, smaller(words / plan->group, most_slots));
}

void ceria__plan_device_tiles(const box *copy, size_t offsets, const ceria_device_info *device,
                              device_tiles *plan) {
    const bool is_small = ceria__box_bytes(copy) < SMALL_BYTES;
    const box words = in_words(copy, is_small ? 1 : widest_word(copy, offsets));
    *plan = (device_tiles){.from = words.from,
                           .to = words.to,
                           .cut = {TILED_AXES, TILED_AXES},
                           .rank = (uint32_t)words.rank,
                           .word_bytes = (uint32_t)words.element_bytes};
    size_group(device, is_small ? 1 : MAX_SLOTS, plan);
    const tile_limits limits = {.enough = SIZE_MAX,
                                .elements = (size_t)plan->group * plan->slots,
                                .first_extent = SIZE_MAX,
                                .extent = SIZE_MAX,
                                .unit = SECTOR_BYTES / words.element_bytes,
                                .read_weight = 1,
                                .write_weight = 1};
    tiling tiles;
    ceria__choose_tiles(&words, &limits, &tiles);
    plan->tiles = (uint32_t)tiles.tiles;
    plan->groups = (uint32_t)smaller(tiles.tiles, GROUPS_PER_UNIT * greatest(1, device->compute_units));
    plan->words = 1;
    for (uint32_t i = 0, cuts = 0; i < plan->rank; i++) {
        const size_t extent = tiles.extent[i], last = words.axes[i].extent - (tiles.count[i] - 1) * extent;
        plan->axes[i] = (device_axis){words.axes[i].from,       words.axes[i].to, (uint32_t)extent,
                                      (uint32_t)tiles.count[i], (uint32_t)last,   plan->words};
        plan->read_order[i] = tiles.read_order[i];
        plan->words *= (uint32_t)extent;
        if (last < extent)
            plan->cut[cuts++] = i;
    }
}

void ceria__shape_device_tiles(const device_tiles *plan, ceria_launch_shape *shape) {
    *shape = (ceria_launch_shape){.global = {(size_t)plan->groups * plan->group, 1, 1},
                                  .local = {plan->group, 1, 1},
                                  .constants = {{"TILED_AXES", TILED_AXES},
                                                {"WORD_BYTES", plan->word_bytes},
                                                {"SLOTS", plan->slots},
                                                {"GROUP", plan->group}}};
}
