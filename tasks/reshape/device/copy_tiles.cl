/* Copies a box tile by tile. A group reads a tile in the source's order and writes it in the destination's,
 * through local memory, so neighbouring work-items touch neighbouring words on both sides. A work-item has
 * the same places in every tile, and works them out once. It reads the next tile while it writes this one. */

#if WORD_BYTES == 16
typedef uint4 word;
#elif WORD_BYTES == 8
typedef uint2 word;
#elif WORD_BYTES == 4
typedef uint word;
#elif WORD_BYTES == 2
typedef ushort word;
#else
typedef uchar word;
#endif

/* From a tile's lowest word to another. With a sign, it would take two registers even when near. */
#if IS_NEAR
typedef uint distance_in_tile;
#else
typedef ulong distance_in_tile;
#endif

typedef struct {
    long from, to;
    uint extent, inverse, count, last_extent, place, cut;
} device_axis;

typedef struct {
    long from, to, below;
    device_axis axes[TILED_AXES];
    uint read_order[TILED_AXES];
    uint rank, tiles, words, padding, is_near;
    uint word_bytes, slots, group, groups;
} device_tiles;

#define EACH_SLOT _Pragma("unroll") for (uint slot = 0; slot < SLOTS; slot++)
#define TURN (slot * GROUP + item)

/* As padded() of device_tiles.c. */
#define PADDED(place) ((place) + (place) / (BANK_BYTES / WORD_BYTES) * PADDING)

/* A bit for each slot that is idle: in a whole tile, and in one that is short along either cut axis. */
#define IDLE_SLOTS(idle, cuts) ((idle).x | ((cuts)&1 ? (idle).y : 0) | ((cuts)&2 ? (idle).z : 0))

typedef struct {
    long from, to;
    uint cuts;
} tile_start;

/* Takes the subscripts along one axis off the `rests` of the slots' turns. GPUs have no instruction that
 * divides. */
static inline __attribute__((always_inline)) void add_axis(device_axis axis, long stride, uint *rests,
                                                           distance_in_tile *at, uint *places, uint3 *idle) {
    uint beyond = 0;
    EACH_SLOT {
        const uint others = mul_hi(2 * rests[slot], axis.inverse), index = rests[slot] - others * axis.extent;
        rests[slot] = others;
        at[slot] += index * (distance_in_tile)stride;
        places[slot] += index * axis.place;
        beyond |= (uint)(index >= axis.last_extent) << slot;
    }
    *idle |= (uint3)(0, axis.cut == 1 ? beyond : 0, axis.cut == 2 ? beyond : 0);
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
copy_tiles(CERIA_BUFFER(from), CERIA_BUFFER(to), const device_tiles plan) {
    __local word tile[PADDED(SLOTS * GROUP)];
    __local tile_start starts[TILES_IN_GROUP];
    const uint item = get_local_id(0), group = get_group_id(0);
    const uint tiles = (plan.tiles - 1 - group) / plan.groups + 1;

    /* Indexing a parameter by a variable makes some GPUs copy all of it to each item's memory. */
    __local device_axis axes[TILED_AXES];
    __local uint read_order[TILED_AXES];
#pragma unroll
    for (uint i = 0; i < TILED_AXES; i++)
        if (item == 0 && i < plan.rank) {
            axes[i] = plan.axes[i];
            read_order[i] = plan.read_order[i];
        }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint own = item; own < tiles; own += GROUP) {
        tile_start start = {plan.from - plan.below, plan.to, 0};
        for (uint i = 0, rest = own * plan.groups + group; i < plan.rank; i++) {
            const device_axis axis = axes[i];
            const uint index = rest % axis.count;
            rest /= axis.count;
            start.from += (long)index * axis.extent * axis.from;
            start.to += (long)index * axis.extent * axis.to;
            start.cuts |= index + 1 == axis.count ? axis.cut : 0;
        }
        starts[own] = start;
    }

    distance_in_tile read_at[SLOTS], written_at[SLOTS];
    uint place[SLOTS], rests[SLOTS];
    uint3 unread = 0, unwritten = 0;
    EACH_SLOT {
        written_at[slot] = place[slot] = 0;
        rests[slot] = TURN;
        unwritten.x = unread.x |= (uint)(TURN >= plan.words) << slot;
    }
#pragma unroll 1
    for (uint i = 0; i < plan.rank; i++)
        add_axis(axes[i], axes[i].to, rests, written_at, place, &unwritten);
    EACH_SLOT {
        read_at[slot] = plan.below;
        place[slot] = 0;
        rests[slot] = TURN;
    }
#pragma unroll 1
    for (uint i = 0; i < plan.rank; i++) {
        const device_axis axis = axes[read_order[i]];
        add_axis(axis, axis.from, rests, read_at, place, &unread);
    }
    EACH_SLOT place[slot] = PADDED(TURN < plan.words ? place[slot] : TURN);

    __local const word *const own_words = tile + PADDED(item);
    for (uint next = 0; next <= tiles; next++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const tile_start read = starts[min(next, tiles - 1)], written = starts[max(next, 1U) - 1];
        const uint skipped = next < tiles ? IDLE_SLOTS(unread, read.cuts) : ~0U;
        const uint kept = next > 0 ? IDLE_SLOTS(unwritten, written.cuts) : ~0U;
        __global const uchar *const from = CERIA_ROW(uchar, from, 0) + read.from;
        __global uchar *const to = CERIA_ROW(uchar, to, 0) + written.to;
        word words[SLOTS];
        EACH_SLOT words[slot] = skipped >> slot & 1 ? 0 : *(__global const word *)(from + read_at[slot]);
        EACH_SLOT {
            const word value = own_words[PADDED(slot * GROUP)];
            if (!(kept >> slot & 1))
                *(__global word *)(to + written_at[slot]) = value;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_SLOT tile[place[slot]] = words[slot];
    }
}
