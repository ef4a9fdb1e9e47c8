#include "rows.h"

/* Takes groups of `channels` values from last to first, starting with value number `at`. */
static void load_backwards(const char *row, size_t bytes, size_t at, size_t channels, size_t count,
                           real *to) {
    for (size_t i = 0, channel = at % channels; i < count; i++, at++) {
        to[i] = bytes == 1   ? (real)((const uint8_t *)row)[at]
                : bytes == 2 ? (real)((const uint16_t *)row)[at]
                             : ((const real *)row)[at];
        if (++channel == channels) {
            at -= 2 * channels;
            channel = 0;
        }
    }
}

/* Mirrored or wrapped values are runs that go forwards or backwards through the row. */
static void load_beyond_edges(const tile_problem *problem, const char *row, size_t x, size_t count,
                              real *to) {
    const tile_axis axis = problem->axis[TILE_X];
    const bool mirrors = problem->edges == CERIA_EDGES_MIRROR;
    for (size_t done = 0, run; done < count; done += run) {
        const size_t from = edge_index((extended_axis){axis.in, axis.lead, axis.spacing}, mirrors, x + done);
        const bool is_backwards =
            mirrors && (x + done + 2 * axis.in - axis.lead % (2 * axis.in)) / axis.in % 2;
        run = smaller(count - done,
                      is_backwards ? from + axis.spacing - 2 * (from % axis.spacing) : axis.in - from);
        if (is_backwards)
            load_backwards(row, problem->in_bytes, from, axis.spacing, run, to + done);
        else
            load_values(row + from * problem->in_bytes, problem->in_bytes, run, to + done);
    }
}

void load_outside(const row_part *part, const char *row, real *to) {
    if (part->history) {
        if (part->first)
            copy_reals(part->history + part->x, part->first, to);
        return;
    }
    load_beyond_edges(part->problem, row, part->x, part->first, to);
    load_beyond_edges(part->problem, row, part->x + part->end, part->count - part->end, to + part->end);
}

region input_region(const tile_problem *problem, const tile_area *area, size_t top, size_t rows, size_t left,
                    size_t columns) {
    const tile_axis y = problem->axis[TILE_Y];
    const size_t first_row = greatest(top, y.lead), end_row = smaller(top + rows, y.lead + y.in);
    const size_t first = greatest(left, area->lead),
                 end = smaller(left + columns, area->lead + area->in_columns);
    if (first_row >= end_row || first >= end)
        return (region){0};
    const size_t bytes = problem->in_bytes, pitch = area->in_columns * bytes;
    return (region){area->in + (first_row - y.lead) * pitch + (first - area->lead) * bytes,
                    (end - first) * bytes, pitch, end_row - first_row};
}
