#include "route.h"

#include "sizes.h"

#include <string.h>

enum {
    TILE_BYTES = 256 << 10, /* a run costs a walk of the page tables, so they must be long */
    ENOUGH_BYTES = 16 << 10,
    LONG_RUN = 512,
    LEAD_BYTES = 2048,
    SMALL_TILE_BYTES = 64 << 10,
    PATCH_BYTES = 2048,
    MAX_GROUP = 1024, /* columns or rows, so that their tables are small beside the tile */
    LEAST_LINE = 16,
    LEAST_STAGED_RUN = 2 * LINE_BYTES
};

static void append(axis_list *list, size_t axis) {
    list->axes[list->count++] = (uint8_t)axis;
}

static size_t points_in(const axis_list *list, const size_t *extent) {
    size_t points = 1;
    for (size_t i = 0; i < list->count; i++)
        points *= extent[list->axes[i]];
    return points;
}

static void choose_tiles(route *way, bool is_large) {
    const box *const copy = way->copy;
    size_t least_from = SIZE_MAX;
    for (size_t i = 1; i < copy->rank; i++)
        least_from = smaller(least_from, magnitude(copy->axes[i].from) - 1);
    const box_axis *const first = &copy->axes[0];
    way->moves_lines =
        copy->rank == 1 || (first->extent >= LEAST_LINE && magnitude(first->from) <= least_from);

    /* Gaps take room in the cache too. */
    const size_t spacing = greatest(smaller(least_from, magnitude(first->from)), (size_t)first->to);
    const size_t room = greatest(copy->element_bytes, smaller(spacing, LINE_BYTES));
    const tile_limits limits = {.enough = ENOUGH_BYTES / room,
                                .long_run = LONG_RUN / room,
                                .elements = greatest(1, (is_large ? TILE_BYTES : SMALL_TILE_BYTES) / room),
                                .first_extent = way->moves_lines ? SIZE_MAX : MAX_GROUP,
                                .extent = MAX_GROUP,
                                .unit = greatest(1, LINE_BYTES / copy->element_bytes),
                                .read_weight = room < 4 ? 2 : 4,
                                .write_weight = 1};
    ceria__choose_tiles(copy, &limits, &way->tiles);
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
        const ptrdiff_t stride = side->order ? way->copy->axes[axis].from : way->mover_strides[axis];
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

typedef enum gaps { NO_GAPS, GAPS_IN_COLUMNS, GAPS_IN_BOTH } gaps;

/* Columns with gaps can take any axis, so the rows choose first, until they have enough. */
static void group_axes(route *way, gaps allowed) {
    bool is_taken[TILED_AXES] = {way->moves_lines};
    way->columns.count = way->rows.count = way->layers.count = 0;
    group columns = {&way->columns, way->tiles.read_order, allowed != NO_GAPS, 0, 1};
    group rows = {&way->rows, NULL, allowed == GAPS_IN_BOTH, way->moves_lines ? way->copy->rank : 0, 1};
    for (bool has_grown = true; has_grown;) {
        const bool columns_lag =
            columns.points < rows.points && (allowed == NO_GAPS || rows.points >= LEAST_LINE);
        has_grown = extend(way, columns_lag ? &columns : &rows, is_taken) ||
                    extend(way, columns_lag ? &rows : &columns, is_taken);
    }
    for (size_t axis = 0; axis < way->copy->rank; axis++)
        if (!is_taken[axis] && way->tiles.extent[axis] > 1)
            append(&way->layers, axis);
}

/* Whether a group's points are `step` bytes apart on the side where they are not neighbours. */
static bool is_even(const route *way, const axis_list *list, size_t step, bool is_read) {
    for (size_t i = 0; i < list->count; i++) {
        const size_t axis = list->axes[i];
        if ((is_read ? way->copy->axes[axis].from : way->mover_strides[axis]) != (ptrdiff_t)step)
            return false;
        step *= way->tiles.extent[axis];
    }
    return true;
}

static bool is_whole(const route *way, const axis_list *list) {
    return list->count && way->tiles.count[list->axes[list->count - 1]] == 1;
}

static mover *find_vector_mover(route *way, const mover_set *movers, const size_t *least) {
    const size_t size = way->copy->element_bytes;
    const size_t columns = points_in(&way->columns, least), rows = points_in(&way->rows, least);
    mover *move = NULL;
    if (is_whole(way, &way->columns) && rows >= LEAST_LINE && is_even(way, &way->rows, columns * size, true))
        move = movers->splitter(size, columns);
    if (!move && is_whole(way, &way->rows) && columns >= LEAST_LINE &&
        is_even(way, &way->columns, rows * size, false))
        move = movers->weaver(size, rows);
    const size_t sheet_bytes =
        size * points_in(&way->columns, way->tiles.extent) * points_in(&way->rows, way->tiles.extent);
    return move || sheet_bytes < LINE_BYTES ? move : movers->transposer(size, columns, rows);
}

/* A patch's sides are multiples of a block's, and its rows fill whole lines. */
static void choose_patches(route *way) {
    const size_t size = way->copy->element_bytes, lane = size == 3 ? 4 : size,
                 unit = greatest(1, LINE_BYTES / lane);
    const size_t block = divide_up(LEAST_LINE, lane), elements = greatest(1, PATCH_BYTES / size);
    const size_t columns = points_in(&way->columns, way->tiles.extent);
    const size_t rows = way->moves_lines ? way->tiles.extent[0] : points_in(&way->rows, way->tiles.extent);
    const size_t wanted = way->moves_lines ? elements : greatest(elements / columns, 4);
    way->patch_rows = smaller(rows, round_up(wanted, unit));
    way->patch_columns = way->moves_lines ? divide_up(elements, way->patch_rows)
                                          : divide_up(divide_up(elements, way->patch_rows), block) * block;
}

static void choose_mover(route *way, const mover_set *movers) {
    const box *const copy = way->copy;
    way->move = NULL;
    size_t least[TILED_AXES];
    for (size_t i = 0; i < copy->rank; i++)
        least[i] = copy->axes[i].extent - (way->tiles.count[i] - 1) * way->tiles.extent[i];
    if (!way->moves_lines) {
        group_axes(way, NO_GAPS);
        way->move = find_vector_mover(way, movers, least);
    }
    if (!way->moves_lines && !way->move) {
        group_axes(way, GAPS_IN_COLUMNS);
        way->move = movers->gatherer(copy->element_bytes, points_in(&way->rows, least));
    }
    if (!way->move) {
        group_axes(way, GAPS_IN_BOTH);
        way->move = (way->moves_lines ? movers->of_lines : movers->of_elements)(copy->element_bytes);
    }
    choose_patches(way);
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
    if (way->moves_lines || run != points_in(&way->columns, way->tiles.extent))
        return;
    way->reads = way->rows;
    for (size_t i = 0; i < way->layers.count; i++)
        append(&way->reads, way->layers.axes[i]);
    way->lead = way->patch_rows * run * way->copy->element_bytes + LEAD_BYTES;
}

static void lay_out_stage(route *way, bool is_large) {
    const box *const copy = way->copy;
    way->written.count = way->writes.count = 0;
    size_t bytes = copy->element_bytes, axis = 0;
    for (bool is_open = true; is_open && axis < copy->rank && copy->axes[axis].to == (ptrdiff_t)bytes;
         axis++) {
        append(&way->written, axis);
        way->mover_strides[axis] = (ptrdiff_t)bytes;
        bytes *= way->tiles.extent[axis];
        is_open = way->tiles.count[axis] == 1;
    }
    const bool is_staged = is_large && bytes >= LEAST_STAGED_RUN;
    /* An odd number of lines spreads the runs over the cache's sets. */
    bytes = ((divide_up(bytes, LINE_BYTES) + 1) | 1) * LINE_BYTES;
    for (; axis < copy->rank; axis++) {
        if (is_staged && way->tiles.extent[axis] > 1)
            append(&way->writes, axis);
        way->mover_strides[axis] = is_staged ? (ptrdiff_t)bytes : copy->axes[axis].to;
        bytes *= way->tiles.extent[axis];
    }
    way->stage_bytes = is_staged ? bytes : 0;
}

void ceria__choose_route(const box *copy, const mover_set *movers, bool is_large, route *way) {
    way->copy = copy;
    choose_tiles(way, is_large);
    lay_out_stage(way, is_large);
    choose_mover(way, movers);
    find_reads(way);
    choose_lead(way);
    if (!is_large)
        way->reads.count = 0;
}

size_t ceria__table_room(const route *way) {
    const size_t *const extent = way->tiles.extent;
    return points_in(&way->columns, extent) + points_in(&way->rows, extent) +
           points_in(&way->layers, extent) + points_in(&way->reads, extent) + points_in(&way->writes, extent);
}

static shifts tabulate(const route *way, const axis_list *list, const size_t *extent, shift first,
                       shift **room) {
    shifts table = {1, *room};
    table.at[0] = first;
    for (size_t i = 0; i < list->count; i++) {
        const size_t axis = list->axes[i], before = table.count;
        const shift step = list == &way->writes
                               ? (shift){way->mover_strides[axis], way->copy->axes[axis].to}
                               : (shift){way->copy->axes[axis].from, way->mover_strides[axis]};
        shift *next = table.at + before, moved = step;
        for (size_t k = 1; k < extent[axis]; k++, moved = (shift){moved.from + step.from, moved.to + step.to})
            for (size_t j = 0; j < before; j++)
                *next++ = (shift){table.at[j].from + moved.from, table.at[j].to + moved.to};
        table.count *= extent[axis];
    }
    *room += table.count;
    return table;
}

void ceria__fill_tables(const route *way, const size_t *extent, shift *room, tile_tables *tables) {
    const box *const copy = way->copy;
    const shift none = {0, 0};
    shift lowest = none;
    tables->read_bytes = copy->element_bytes;
    for (size_t i = 0; i < way->read.count; i++) {
        const ptrdiff_t reach =
            (ptrdiff_t)(extent[way->read.axes[i]] - 1) * copy->axes[way->read.axes[i]].from;
        tables->read_bytes += magnitude(reach);
        lowest.from += reach < 0 ? reach : 0;
    }
    tables->written_bytes = copy->element_bytes * points_in(&way->written, extent);
    tables->reads = tabulate(way, &way->reads, extent, lowest, &room);
    tables->writes = tabulate(way, &way->writes, extent, none, &room);
    tables->layers = tabulate(way, &way->layers, extent, none, &room);

    sheet *const all = &tables->sheet;
    all->columns = tabulate(way, &way->columns, extent, none, &room);
    all->rows = way->moves_lines ? (shifts){extent[0], NULL} : tabulate(way, &way->rows, extent, none, &room);
    all->line = (box_axis){extent[0], copy->axes[0].from, way->mover_strides[0]};
    all->element_bytes = copy->element_bytes;
    tables->patches = tables->layers.count * divide_up(all->columns.count, way->patch_columns) *
                      divide_up(all->rows.count, way->patch_rows);
}
