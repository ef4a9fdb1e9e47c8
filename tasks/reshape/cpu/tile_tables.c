#include "tile_tables.h"

#include "common/sizes.h"
#include "shuffle_plan.h"

enum { LEAD_LINES = 64 };

static void place_along(const route *way, const axis_list *list, size_t number, tile_place *place) {
    for (size_t i = 0; i < list->count; i++) {
        const size_t axis = list->axes[i], count = way->tiles.count[axis], usual = way->tiles.extent[axis];
        const box_axis *const whole = &way->copy->axes[axis];
        place->extent[axis] = usual;
        if (count == 1)
            continue;
        const size_t start = number % count * usual;
        number /= count;
        place->at.from += (ptrdiff_t)start * whole->from;
        place->at.to += (ptrdiff_t)start * whole->to;
        place->extent[axis] = smaller(usual, whole->extent - start);
        if (usual > 1)
            place->size = 2 * place->size + (place->extent[axis] < usual);
    }
}

void ceria__find_tile(const route *way, size_t number, tile_place *place) {
    const size_t across = points_in(&way->swept, way->tiles.count),
                 down = points_in(&way->stepped, way->tiles.count);
    const size_t first = number / (way->sweep * down) * way->sweep, within = number - first * down;
    place->at = (shift){way->copy->from, way->copy->to};
    place->size = 0;
    place->sweep = smaller(way->sweep, across - first);
    place->slot = within % place->sweep;
    place_along(way, &way->swept, first + place->slot, place);
    place_along(way, &way->stepped, within / place->sweep, place);
}

/* The span of a run that is read, and where its lowest byte lies. */
static size_t span_of_read(const route *way, const size_t *extent, ptrdiff_t *lowest) {
    size_t bytes = way->copy->element_bytes;
    *lowest = 0;
    for (size_t i = 0; i < way->read.count; i++) {
        const size_t axis = way->read.axes[i];
        const ptrdiff_t reach = (ptrdiff_t)(extent[axis] - 1) * way->copy->axes[axis].from;
        bytes += magnitude(reach);
        *lowest += reach < 0 ? reach : 0;
    }
    return bytes;
}

static size_t words_in_run(const route *way, const size_t *extent) {
    return way->method == BY_WORDS ? points_in(&way->rows, extent) * way->copy->element_bytes / WORD_BYTES
                                   : 0;
}

/* How many places the axis number `i` of a list has, where the rows' last and the columns' first are bunched.
 */
static size_t places_along(const route *way, const axis_list *list, size_t i, const size_t *extent) {
    const size_t whole = extent[list->axes[i]];
    if (way->method == BY_SHUFFLES && list == &way->rows && i + 1 == list->count)
        return smaller(whole, way->bunch);
    return way->method == BY_SHUFFLES && list == &way->columns && i == 0 ? divide_up(whole, way->bunch)
                                                                         : whole;
}

static size_t table_length(const route *way, const axis_list *list) {
    size_t length = 1;
    for (size_t i = 0; i < list->count; i++)
        length *= places_along(way, list, i, way->tiles.extent);
    return length;
}

size_t ceria__table_bytes(const route *way) {
    ptrdiff_t lowest;
    const size_t lines = divide_up(span_of_read(way, way->tiles.extent, &lowest), LINE_BYTES) + 1;
    const size_t reads = way->is_large ? table_length(way, &way->reads) : 0;
    const size_t offsets = 2 * (reads * lines + PROBES_A_TURN) + words_in_run(way, way->tiles.extent);
    const size_t places = reads + table_length(way, &way->columns) + table_length(way, &way->rows) +
                          table_length(way, &way->layers) + table_length(way, &way->writes);
    return round_up(offsets * sizeof(ptrdiff_t) + places * sizeof(shift) +
                        (way->method == BY_SHUFFLES ? MAX_SHUFFLES * sizeof(shuffle) : 0),
                    LINE_BYTES);
}

static shifts tabulate(const route *way, const axis_list *list, const size_t *extent, char **room) {
    shifts table = {1, (shift *)*room};
    table.at[0] = (shift){0, 0};
    for (size_t i = 0; i < list->count; i++) {
        const size_t axis = list->axes[i], before = table.count, count = places_along(way, list, i, extent);
        const shift step = list == &way->writes
                               ? (shift){way->kernel_strides[axis], way->copy->axes[axis].to}
                               : (shift){way->copy->axes[axis].from, way->kernel_strides[axis]};
        /* The last bunch is moved back until it fits. */
        const size_t apart = list == &way->columns && count < extent[axis] ? way->bunch : 1;
        shift *next = table.at + before;
        for (size_t k = 1; k < count; k++) {
            const ptrdiff_t steps = (ptrdiff_t)smaller(k * apart, extent[axis] - apart);
            for (size_t j = 0; j < before; j++)
                *next++ = (shift){table.at[j].from + steps * step.from, table.at[j].to + steps * step.to};
        }
        table.count *= count;
    }
    *room += table.count * sizeof(shift);
    return table;
}

/* Whether a group's points are `step` bytes apart on the side where they are not neighbours. */
static bool is_even(const route *way, const axis_list *list, size_t step, bool is_read) {
    for (size_t i = 0; i < list->count; i++) {
        const size_t axis = list->axes[i];
        if ((is_read ? way->copy->axes[axis].from : way->kernel_strides[axis]) != (ptrdiff_t)step)
            return false;
        step *= way->tiles.extent[axis];
    }
    return true;
}

static bool is_whole(const route *way, const axis_list *list) {
    return list->count && way->tiles.count[list->axes[list->count - 1]] == 1;
}

static kernel *block_kernel(const route *way, const size_t *extent) {
    const copy_kernel_set *const kernels = way->kernels;
    const size_t size = way->copy->element_bytes;
    const size_t columns = points_in(&way->columns, extent), rows = points_in(&way->rows, extent);
    kernel *move = NULL;
    if (is_whole(way, &way->columns) && rows >= BLOCK && is_even(way, &way->rows, columns * size, true))
        move = kernels->splitter(size, columns);
    if (!move && is_whole(way, &way->rows) && columns >= BLOCK &&
        is_even(way, &way->columns, rows * size, false))
        move = kernels->weaver(size, rows);
    return move || size * columns * rows < LINE_BYTES ? move : kernels->transposer(size, columns, rows);
}

/* Only BY_SHUFFLES needs the sheet, with its rows, and the room. */
static kernel *vector_kernel(const route *way, const size_t *extent, sheet *all, shuffle *room) {
    switch (way->method) {
    case BY_BLOCKS:
        return block_kernel(way, extent);
    case BY_SHUFFLES:
        return way->kernels->shuffler(ceria__plan_shuffles(all, room));
    case BY_GATHERS:
        return way->kernels->gatherer(way->copy->element_bytes, points_in(&way->rows, extent));
    default:
        return NULL;
    }
}

kernel *ceria__usual_kernel(const route *way) {
    shift rows[MAX_SHUFFLES * BLOCK];
    shuffle shuffles[MAX_SHUFFLES];
    sheet all = {.element_bytes = way->copy->element_bytes};
    if (way->method == BY_SHUFFLES)
        all.rows = tabulate(way, &way->rows, way->tiles.extent, &(char *){(char *)rows});
    return vector_kernel(way, way->tiles.extent, &all, shuffles);
}

/* Each run's last byte and others a line apart. Its first byte may need one more, unless the last tile read
 * that line. */
static probes probe_runs(shifts runs, ptrdiff_t lowest, size_t bytes, bool continues, char **room) {
    ptrdiff_t *const first = (ptrdiff_t *)*room, *end = first;
    for (const shift *run = runs.at; run < runs.at + runs.count; run++) {
        if (!continues && bytes % LINE_BYTES != 1)
            *end++ = run->from + lowest;
        for (size_t i = (bytes - 1) % LINE_BYTES; i < bytes; i += LINE_BYTES)
            *end++ = run->from + lowest + (ptrdiff_t)i;
    }
    for (; (end - first) % PROBES_A_TURN; end++)
        *end = end[-1];
    *room = (char *)end;
    return (probes){first, end};
}

static void fill_probes(const route *way, const size_t *extent, char **room, tile_tables *tables) {
    ptrdiff_t lowest;
    const size_t bytes = tables->read_bytes = span_of_read(way, extent, &lowest);
    const shifts runs =
        way->is_large ? tabulate(way, &way->reads, extent, room) : (shifts){0, (shift *)*room};
    tables->all_lines = probe_runs(runs, lowest, bytes, false, room);
    tables->new_lines = probe_runs(runs, lowest, bytes, true, room);
    tables->lead = way->lead == SIZE_MAX ? SIZE_MAX : way->lead * (bytes / LINE_BYTES + 1) + LEAD_LINES;
}

static void fill_words(ptrdiff_t *words, tile_tables *tables) {
    const shifts rows = tables->sheet.rows;
    tables->words = words;
    for (const shift *row = rows.at; row < rows.at + rows.count; row++)
        for (size_t i = 0; i < tables->sheet.element_bytes; i += WORD_BYTES)
            *words++ = row->from + (ptrdiff_t)i;
    tables->word_count = (size_t)(words - tables->words);
}

void ceria__fill_tables(const route *way, const size_t *extent, char *room, tile_tables *tables) {
    const size_t size = way->copy->element_bytes;
    const bool moves_lines = way->method == BY_LINES;
    fill_probes(way, extent, &room, tables);
    tables->written_bytes = size * points_in(&way->written, extent);
    tables->writes = tabulate(way, &way->writes, extent, &room);
    tables->layers = tabulate(way, &way->layers, extent, &room);

    sheet *const all = &tables->sheet;
    all->columns = tabulate(way, &way->columns, extent, &room);
    all->rows = moves_lines ? (shifts){extent[0], NULL} : tabulate(way, &way->rows, extent, &room);
    all->line = (box_axis){extent[0], way->copy->axes[0].from, way->kernel_strides[0]};
    all->element_bytes = size;
    if (way->method == BY_WORDS) {
        fill_words((ptrdiff_t *)room, tables);
        return;
    }
    /* A tile at the box's end may be too small for vectors. */
    kernel *const move = vector_kernel(way, extent, all, (shuffle *)room);
    tables->move = move ? move : (moves_lines ? way->kernels->of_lines : way->kernels->of_elements)(size);
    tables->patch_columns = way->patch_columns;
    tables->patch_rows = way->patch_rows;
    tables->patches = tables->layers.count * divide_up(all->columns.count, way->patch_columns) *
                      divide_up(all->rows.count, way->patch_rows);
}
