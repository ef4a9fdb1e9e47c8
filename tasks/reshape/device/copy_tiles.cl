/* Copies a box tile by tile. A group reads a tile in the source's order and writes it in the destination's,
 * through local memory, so neighbouring work-items touch neighbouring words on both sides. A work-item has
 * the same places in every tile, and works them out once. */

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

typedef struct {
    long from, to;
    uint extent, count, last_extent, place;
} device_axis;

typedef struct {
    long from, to;
    device_axis axes[TILED_AXES];
    uint read_order[TILED_AXES];
    uint cut[2];
    uint rank, tiles, words;
    uint word_bytes, slots, group, groups;
} device_tiles;

#define EACH_SLOT _Pragma("unroll") for (uint slot = 0; slot < SLOTS; slot++)
#define TURN (slot * GROUP + item)

/* Keeps the words of a column in different banks. */
#define PADDED(place) ((place) + (place) / 32)

/* Subscripts along the two cut axes share a word, so one subtraction compares both with their limits. */
#define GUARD_BITS 0x80008000U
#define NOWHERE 0x7fffU
#define CUT_WEIGHT(axis) ((axis) == plan.cut[0] ? 1U : (axis) == plan.cut[1] ? 1U << 16 : 0U)
#define IS_WITHIN(cuts, highest) ((((highest) - (cuts)) & GUARD_BITS) == GUARD_BITS)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
copy_tiles(CERIA_BUFFER(from), CERIA_BUFFER(to), const device_tiles plan) {
    __local word tile[PADDED(SLOTS * GROUP)];
    const uint item = get_local_id(0);
    long read_at[SLOTS], written_at[SLOTS];
    uint place[SLOTS], read_cuts[SLOTS], written_cuts[SLOTS];
    EACH_SLOT {
        const bool is_used = TURN < plan.words;
        read_at[slot] = written_at[slot] = 0;
        place[slot] = is_used ? 0 : TURN;
        read_cuts[slot] = written_cuts[slot] = is_used ? 0 : NOWHERE;
    }
    for (uint i = 0, before = 1; i < plan.rank; i++) {
        const uint axis = plan.read_order[i];
        const device_axis read = plan.axes[axis], written = plan.axes[i];
        EACH_SLOT {
            const uint read_index = TURN / before % read.extent,
                       written_index = TURN / written.place % written.extent;
            read_at[slot] += read_index * read.from;
            place[slot] += TURN < plan.words ? read_index * read.place : 0;
            read_cuts[slot] |= read_index * CUT_WEIGHT(axis);
            written_at[slot] += written_index * written.to;
            written_cuts[slot] |= written_index * CUT_WEIGHT(i);
        }
        before *= read.extent;
    }

    for (uint number = get_group_id(0); number < plan.tiles; number += plan.groups) {
        __global const uchar *from = CERIA_ROW(uchar, from, 0) + plan.from;
        __global uchar *to = CERIA_ROW(uchar, to, 0) + plan.to;
        uint highest = GUARD_BITS | (NOWHERE - 1) * 0x10001U;
        for (uint i = 0, rest = number; i < plan.rank; i++) {
            const uint index = rest % plan.axes[i].count;
            rest /= plan.axes[i].count;
            from += (long)index * plan.axes[i].extent * plan.axes[i].from;
            to += (long)index * plan.axes[i].extent * plan.axes[i].to;
            if (index + 1 == plan.axes[i].count)
                highest -= (NOWHERE - plan.axes[i].last_extent) * CUT_WEIGHT(i);
        }
        /* A slot beyond the box's end reads the tile's first word, so that no branch parts the loads. */
        EACH_SLOT {
            tile[PADDED(place[slot])] =
                *(__global const word *)(from + (IS_WITHIN(read_cuts[slot], highest) ? read_at[slot] : 0));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_SLOT {
            if (IS_WITHIN(written_cuts[slot], highest))
                *(__global word *)(to + written_at[slot]) = tile[PADDED(TURN)];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
