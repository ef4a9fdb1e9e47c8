#include "route.h"

#include <ceria/machine.h>

#include "common/sizes.h"
#include "shuffle_plan.h"
#include "tile_tables.h"

#include <string.h>

enum {
    PATCH_BYTES = 2048,
    PATCH_RUN = 32,   /* bytes that a patch's rows fill at least */
    MAX_GROUP = 1024, /* columns or rows, so that their tables are small beside the tile */
    LEAST_STREAMED_RUN = 2 * LINE_BYTES,
    WORD_RUN = 1024,
    LONG_WRITTEN_RUN = 8 << 10, /* its ends hardly count */
    SWEPT_RUNS = 6144,          /* each leaves a line for the next sweep */
    LEAST_SHUFFLED = 8 << 10,   /* bytes of a box that repay the planning */
    WAY_BYTES = 4096            /* of a first-level cache */
};

/* In bytes, with the meanings of tile_limits. */
typedef struct tile_shape {
    size_t enough, most, long_run, read_weight, write_weight;
} tile_shape;

/* Two stages and two tiles of the source must share the second-level cache. A sweep makes the runs that are
 * read long, so a tall tile spends its size on those that are written, each of which costs a walk of the page
 * tables. */
static const tile_shape cached = {16 << 10, 64 << 10, 512, 4, 1}, tall = {32000, 128 << 10, 56, 1, 8},
                        square = {48000, 128 << 10, 448, 1, 2}, unstaged = {128000, 256 << 10, 448, 1, 2};

static void append(axis_list *list, size_t axis) {
    list->axes[list->count++] = (uint8_t)axis;
}

static size_t least_later_stride(const box *copy) {
    size_t least = SIZE_MAX;
    for (size_t i = 1; i < copy->rank; i++)
        least = smaller(least, magnitude(copy->axes[i].from) - 1);
    return least;
}

/* Whether the first axis is long, and the fastest on both sides. */
static bool has_lines(const box *copy) {
    return copy->rank == 1 ||
           (copy->axes[0].extent >= BLOCK && magnitude(copy->axes[0].from) <= least_later_stride(copy));
}

static void lay_out_stage(route *way, bool may_stage) {
    const box *const copy = way->copy;
    way->written.count = way->writes.count = 0;
    size_t bytes = copy->element_bytes, axis = 0;
    for (bool is_open = true; is_open && axis < copy->rank && copy->axes[axis].to == (ptrdiff_t)bytes;
         axis++) {
        append(&way->written, axis);
        way->kernel_strides[axis] = (ptrdiff_t)bytes;
        bytes *= way->tiles.extent[axis];
        is_open = way->tiles.count[axis] == 1;
    }
    const bool is_staged = may_stage && bytes >= LEAST_STREAMED_RUN;
    /* An odd number of lines spreads the runs over the cache's sets. */
    bytes = ((divide_up(bytes, LINE_BYTES) + 1) | 1) * LINE_BYTES;
    for (; axis < copy->rank; axis++) {
        if (is_staged && way->tiles.extent[axis] > 1)
            append(&way->writes, axis);
        way->kernel_strides[axis] = is_staged ? (ptrdiff_t)bytes : copy->axes[axis].to;
        bytes *= way->tiles.extent[axis];
    }
    way->stage_bytes = is_staged ? bytes + LINE_BYTES : 0;
}

static void choose_tiles(route *way, const tile_shape *shape) {
    const box *const copy = way->copy;
    const box_axis *const first = &copy->axes[0];
    /* Gaps take room in the cache too. */
    const size_t spacing =
        greatest(smaller(least_later_stride(copy), magnitude(first->from)), (size_t)first->to);
    const size_t room = greatest(copy->element_bytes, smaller(spacing, LINE_BYTES));
    const tile_limits limits = {.enough = shape->enough / room,
                                .long_run = divide_up(shape->long_run, room),
                                .elements = greatest(1, shape->most / room),
                                .first_extent = has_lines(copy) ? SIZE_MAX : MAX_GROUP,
                                .extent = MAX_GROUP,
                                .unit = greatest(1, LINE_BYTES / copy->element_bytes),
                                .read_weight = smaller(shape->read_weight, room < 4 ? 2 : SIZE_MAX),
                                .write_weight = shape->write_weight};
    ceria__choose_tiles(copy, &limits, &way->tiles);
    lay_out_stage(way, way->is_large && shape != &unstaged);
}

/* How many of the lines that one written run comes from share a set of the first-level cache. Strides of a
 * large power of two make them many. */
static size_t lines_in_a_set(const route *way) {
    size_t lines = 1;
    for (size_t i = 0; i < way->written.count && i != way->tiles.read_order[0]; i++) {
        const size_t stride = magnitude(way->copy->axes[i].from) | WAY_BYTES;
        lines *= divide_up(way->tiles.extent[i] * (stride & -stride), WAY_BYTES);
    }
    return lines;
}

/* Whether the pages that a tile reads would push each other out of a usual TLB, as they do where a few
 * strides come close to 512 KiB. */
static bool crowds_pages(const route *way) {
    enum { PAGE_BYTES = 4096, SETS = 128, WAYS = 10 };
    size_t in_set[SETS] = {0}, index[TILED_AXES] = {0}, pages = 0, excess = 0, place = 0;
    for (size_t axis = 0; axis < way->copy->rank;) {
        pages++;
        excess += ++in_set[place / PAGE_BYTES % SETS] > WAYS;
        for (axis = 0; axis < way->copy->rank; axis++) {
            const size_t stride = magnitude(way->copy->axes[axis].from);
            if (stride >= PAGE_BYTES && ++index[axis] < way->tiles.extent[axis]) {
                place += stride;
                break;
            }
            place -= stride >= PAGE_BYTES ? (index[axis] - 1) * stride : 0;
            index[axis] = 0;
        }
    }
    return excess > pages / 4;
}

/* A group of axes that grows in one side's order. */
typedef struct group {
    axis_list *list;
    const uint8_t *order; /* NULL for the side that is written */
    bool allows_gaps;
    size_t next, points;
} group;

static bool extend(const route *way, group *side, bool *is_taken) {
    for (; side->next < way->copy->rank; side->next++) {
        const size_t axis = side->order ? side->order[side->next] : side->next,
                     extent = way->tiles.extent[axis];
        const ptrdiff_t stride = side->order ? way->copy->axes[axis].from : way->kernel_strides[axis];
        const bool is_free = !is_taken[axis] && side->points * extent <= MAX_GROUP;
        if (side->allows_gaps && (!is_free || extent == 1))
            continue;
        if (!is_free ||
            !(side->allows_gaps || stride == (ptrdiff_t)(side->points * way->copy->element_bytes)))
            return false;
        is_taken[axis] = true;
        append(side->list, axis);
        side->points *= extent;
        /* Where the box's end shortens this axis, the next would leave a gap. */
        side->next = !side->allows_gaps && way->tiles.count[axis] > 1 ? way->copy->rank : side->next + 1;
        return true;
    }
    return false;
}

/* Columns with gaps can take any axis, so the rows choose first, until they have enough. */
static void group_axes(route *way, method how) {
    const bool moves_lines = how == BY_LINES;
    bool is_taken[TILED_AXES] = {moves_lines};
    way->method = how;
    way->columns.count = way->rows.count = way->layers.count = 0;
    group columns = {&way->columns, way->tiles.read_order, how != BY_BLOCKS, 0, 1};
    group rows = {&way->rows, NULL, how == BY_ELEMENTS, moves_lines ? way->copy->rank : 0, 1};
    for (bool has_grown = true; has_grown;) {
        const bool columns_lag = columns.points < rows.points && (how == BY_BLOCKS || rows.points >= BLOCK);
        has_grown = extend(way, columns_lag ? &columns : &rows, is_taken) ||
                    extend(way, columns_lag ? &rows : &columns, is_taken);
    }
    for (size_t axis = 0; axis < way->copy->rank; axis++)
        if (!is_taken[axis] && way->tiles.extent[axis] > 1)
            append(&way->layers, axis);
}

/* The rows of the source that a line runs across must stay in the cache for the next line. */
static size_t longest_line(const box *copy, size_t elements) {
    enum { MOST_CROSSED = 128 };
    const size_t stride = magnitude(copy->axes[0].from) | WAY_BYTES, sets = WAY_BYTES / (stride & -stride);
    return has_lines(copy) ? elements : smaller(MOST_CROSSED, ceria_get_machine()->l1_ways * sets);
}

/* A patch's sides are multiples of a block's. */
static void choose_patches(route *way) {
    const bool moves_lines = way->method == BY_LINES;
    const size_t size = way->copy->element_bytes, lane = size == 3 ? 4 : size;
    const size_t side = divide_up(BLOCK, lane), elements = greatest(1, PATCH_BYTES / size);
    const size_t columns = points_in(&way->columns, way->tiles.extent);
    const size_t rows = moves_lines ? way->tiles.extent[0] : points_in(&way->rows, way->tiles.extent);
    const size_t wanted = moves_lines ? longest_line(way->copy, elements) : greatest(elements / columns, 4);
    way->patch_rows = smaller(
        rows, round_up(wanted, greatest(lane <= WORD_BYTES ? 8 : 1, moves_lines ? 1 : PATCH_RUN / lane)));
    way->patch_columns = round_up(divide_up(elements, way->patch_rows), moves_lines ? 1 : side);
}

/* Returns whether there is a vector kernel. */
static bool try_groups(route *way, method how) {
    group_axes(way, how);
    choose_patches(way);
    return ceria__usual_kernel(way) != NULL;
}

static bool try_shuffles(route *way) {
    const box *const copy = way->copy;
    const size_t *const extent = way->tiles.extent;
    if (copy->element_bytes >= BLOCK || !way->written.count || ceria__box_bytes(copy) < LEAST_SHUFFLED ||
        !way->kernels->shuffler(1))
        return false;
    way->method = BY_SHUFFLES;
    way->columns.count = way->rows.count = way->layers.count = 0;
    size_t last = 0, bytes = copy->element_bytes;
    for (; last + 1 < way->written.count && bytes * extent[last] < LINE_BYTES; last++) {
        append(&way->rows, last);
        bytes *= extent[last];
    }
    append(&way->rows, last);
    append(&way->columns, last);
    size_t columns = divide_up(extent[last], SHUFFLED_BYTES / bytes);
    way->bunch = divide_up(extent[last], columns);
    way->patch_rows = bytes * way->bunch / copy->element_bytes;
    way->patch_columns = divide_up((size_t)2 * PATCH_BYTES, bytes * way->bunch);
    for (size_t i = 0; i < copy->rank; i++) {
        const size_t axis = way->tiles.read_order[i];
        if (axis > last)
            append((columns *= extent[axis]) <= MAX_GROUP ? &way->columns : &way->layers, axis);
    }
    return ceria__usual_kernel(way) != NULL;
}

/* With so few columns a transposer would load parts of vectors, where a shuffler loads whole ones. A small
 * sheet would not repay the call. */
static bool prefers_shuffles(const route *way) {
    const size_t size = way->copy->element_bytes, columns = points_in(&way->columns, way->tiles.extent);
    const size_t sheet_bytes = size * columns * points_in(&way->rows, way->tiles.extent);
    return (columns < smaller(BLOCK / 2, BLOCK / size) && !way->kernels->splitter(size, columns)) ||
           sheet_bytes <= SHUFFLED_BYTES;
}

/* The kernel of lines has vector loops for these, or its elements are large enough without. */
static bool has_quick_lines(const box *copy) {
    const ptrdiff_t size = (ptrdiff_t)copy->element_bytes, stride = copy->axes[0].from;
    return size >= WORD_BYTES || (!(size & (size - 1)) && (stride == -size || stride == 2 * size));
}

/* Small elements with gaps between them are stored one by one, which is quickest without tables. */
static bool spreads_lines(const route *way) {
    const size_t size = way->copy->element_bytes;
    return size < WORD_BYTES && way->kernel_strides[0] > (ptrdiff_t)size && way->tiles.extent[0] >= BLOCK;
}

static void choose_method(route *way) {
    if (has_lines(way->copy)) {
        if (has_quick_lines(way->copy) || !try_shuffles(way))
            try_groups(way, BY_LINES);
        return;
    }
    const bool has_blocks = try_groups(way, BY_BLOCKS);
    if (has_blocks && !prefers_shuffles(way))
        return;
    /* The widest shuffler is slower than any transposer. */
    if (try_shuffles(way) && !(has_blocks && ceria__usual_kernel(way) == way->kernels->shuffler(MAX_WINDOWS)))
        return;
    if (!try_groups(way, BY_BLOCKS) && !try_groups(way, BY_GATHERS))
        try_groups(way, spreads_lines(way) ? BY_LINES : BY_ELEMENTS);
}

static bool is_made_of_words(const box *copy, const char *to) {
    size_t all = copy->element_bytes | (uintptr_t)(to + copy->to);
    for (size_t i = 0; i < copy->rank; i++)
        all |= (size_t)copy->axes[i].to;
    return all % WORD_BYTES == 0;
}

/* A run's lines must stay in the cache until the next runs have used them up. The rows are the fewest axes
 * that make a fair run, so that their table is small. */
static bool try_words(route *way) {
    const size_t size = way->copy->element_bytes, *const extent = way->tiles.extent;
    choose_tiles(way, &unstaged);
    if (size * points_in(&way->written, extent) < LEAST_STREAMED_RUN ||
        (size < LINE_BYTES && lines_in_a_set(way) > ceria_get_machine()->l1_ways))
        return false;
    way->method = BY_WORDS;
    way->columns.count = way->rows.count = way->layers.count = 0;
    for (size_t i = 0; i < way->written.count; i++)
        append(size * points_in(&way->rows, extent) < WORD_RUN ? &way->rows : &way->columns, i);
    for (size_t i = 0; i < way->copy->rank; i++)
        if (way->tiles.read_order[i] >= way->written.count)
            append(&way->columns, way->tiles.read_order[i]);
    return true;
}

/* A run that is read may have gaps of less than a line. */
static void find_reads(route *way) {
    way->read.count = way->reads.count = 0;
    size_t span = way->copy->element_bytes;
    for (size_t i = 0; i < way->copy->rank; i++) {
        const size_t axis = way->tiles.read_order[i], stride = magnitude(way->copy->axes[axis].from);
        if (stride == 0 || way->tiles.extent[axis] == 1)
            continue;
        const bool joins = !way->reads.count && stride < span + LINE_BYTES;
        append(joins ? &way->read : &way->reads, axis);
        span += (way->tiles.extent[axis] - 1) * stride;
    }
}

static bool has_axis(const axis_list *list, size_t axis) {
    return memchr(list->axes, (int)axis, list->count) != NULL;
}

/* Where each row is a run, the runs are fetched in the rows' order, just one strip of patches ahead. */
static void choose_lead(route *way) {
    way->lead = SIZE_MAX;
    for (size_t i = 0; i < way->read.count; i++)
        if (!has_axis(&way->columns, way->read.axes[i]))
            return;
    const size_t run = points_in(&way->read, way->tiles.extent);
    if (way->method == BY_LINES || way->method == BY_SHUFFLES || way->method == BY_WORDS ||
        run != points_in(&way->columns, way->tiles.extent))
        return;
    way->reads = way->rows;
    for (size_t i = 0; i < way->layers.count; i++)
        append(&way->reads, way->layers.axes[i]);
    way->lead = way->patch_rows;
}

/* A sweep stops short of the axis that continues the written runs, unless those need no continuing. Words
 * leave no lines for later, so their one sweep takes all the tiles. */
static void choose_sweeps(route *way) {
    const tiling *const tiles = &way->tiles;
    const size_t rank = way->copy->rank;
    const bool has_few_ends =
        way->is_large &&
        way->copy->element_bytes * points_in(&way->written, tiles->extent) >= LONG_WRITTEN_RUN;
    size_t step_axis = way->method == BY_WORDS || has_few_ends ? rank : 0, count = 1;
    while (step_axis < rank && tiles->count[step_axis] == 1)
        step_axis++;
    const size_t most = way->method == BY_WORDS ? tiles->tiles
                        : way->is_large ? greatest(1, SWEPT_RUNS / points_in(&way->writes, tiles->extent))
                                        : 1;
    way->swept.count = way->stepped.count = 0;
    for (size_t i = 0; i < rank && tiles->read_order[i] != step_axis && count < most; i++) {
        append(&way->swept, tiles->read_order[i]);
        count *= tiles->count[tiles->read_order[i]];
    }
    way->sweep = divide_up(count, divide_up(count, most));
    for (size_t axis = 0; axis < rank; axis++)
        if (!has_axis(&way->swept, axis))
            append(&way->stepped, axis);
}

/* The bytes that lie together in the source, up to the end of the first axis that the tile cuts. */
static size_t span_of_sweep(const route *way) {
    size_t bytes = way->copy->element_bytes;
    for (size_t i = 0; i < way->copy->rank; i++) {
        const size_t axis = way->tiles.read_order[i];
        bytes *= way->copy->axes[axis].extent;
        if (way->tiles.count[axis] > 1)
            break;
    }
    return bytes;
}

static bool suits_tall_tiles(const route *way) {
    enum { CROWDED = 64 }; /* lines in a set, which then overflow the second level too */
    const size_t size = way->copy->element_bytes, least_span = size == 1 ? 256 : 512;
    return size < BLOCK && span_of_sweep(way) >= least_span && lines_in_a_set(way) <= CROWDED &&
           !crowds_pages(way);
}

void ceria__choose_route(route *way, const char *to) {
    if (!way->is_large || !is_made_of_words(way->copy, to) || !try_words(way)) {
        choose_tiles(way, way->is_large ? &tall : &cached);
        if (way->is_large && !suits_tall_tiles(way))
            choose_tiles(way, &square);
        choose_method(way);
    }
    find_reads(way);
    choose_lead(way);
    choose_sweeps(way);
}
