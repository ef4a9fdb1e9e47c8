#include "windows.h"

#include "convolution/edge_index.h"

typedef struct span {
    size_t outside, first, count;
} span;

/* Counts from `skip` before the array, where nothing is negative. */
static span window_span(tile_axis axis, tile_cut cut, size_t index) {
    const size_t start = index * cut.hop + axis.first;
    const size_t first = greatest(start, cut.skip), end = smaller(start + cut.window, cut.skip + axis.in);
    return first < end ? (span){first - start, first - cut.skip, end - first} : (span){0};
}

static span output_span(tile_axis axis, tile_cut cut, size_t index) {
    return (span){cut.skip, index * cut.hop, smaller(cut.hop, axis.out - index * cut.hop)};
}

static patch patch_of(const real *values, size_t pitch, span y, span x) {
    return (patch){(real *)values + y.first * pitch + x.first, pitch, y.outside, x.outside, y.count, x.count};
}

tile find_tile(const tile_plan *plan, const tile_memory *memory, size_t number) {
    const tile_axis y = plan->problem.axis[TILE_Y], x = plan->problem.axis[TILE_X];
    const tile_cut down = plan->cut[TILE_Y], across = plan->cut[TILE_X];
    const size_t column = number % across.tiles, row = number / across.tiles % down.tiles,
                 item = number / across.tiles / down.tiles;
    return (tile){patch_of((const real *)memory->in + item * y.in * x.in, x.in, window_span(y, down, row),
                           window_span(x, across, column)),
                  patch_of((real *)memory->out + item * y.out * x.out, x.out, output_span(y, down, row),
                           output_span(x, across, column))};
}

/* Takes groups of `channels` values from last to first, starting with value `channel` of a group. */
static void copy_backwards(const real *from, size_t channel, size_t channels, size_t count, real *to) {
    ptrdiff_t at = 0;
    for (size_t i = 0; i < count; i++) {
        to[i] = from[at++];
        if (++channel == channels) {
            at -= 2 * (ptrdiff_t)channels;
            channel = 0;
        }
    }
}

void extend_window(const tile_plan *plan, const tile_memory *memory, size_t number, patch *window) {
    const tile_cut down = plan->cut[TILE_Y], across = plan->cut[TILE_X];
    if (plan->problem.edges == CERIA_EDGES_ZERO ||
        (window->rows == down.window && window->columns == across.window))
        return;
    const tile_axis y = plan->problem.axis[TILE_Y], x = plan->problem.axis[TILE_X];
    const extended_axis rows = {y.in, down.skip, 1}, columns = {x.in, across.skip, plan->problem.channels};
    const bool mirrors = plan->problem.edges == CERIA_EDGES_MIRROR;
    const size_t top = number / across.tiles % down.tiles * down.hop + y.first;
    const size_t left = number % across.tiles * across.hop + x.first;
    const real *const item = (const real *)memory->in + number / across.tiles / down.tiles * y.in * x.in;
    real *const copy = (real *)((char *)memory->scratch + plan->scratch_bytes);

    /* The columns are runs that go forwards or backwards through the input. */
    for (size_t begin = 0, count; begin < across.window; begin += count) {
        const size_t from = edge_index(columns, mirrors, left + begin);
        const bool is_backwards = mirrors && (left + begin + 2 * x.in - across.skip % (2 * x.in)) / x.in % 2;
        const size_t channels = columns.channels;
        count = smaller(across.window - begin,
                        is_backwards ? from + channels - 2 * (from % channels) : x.in - from);
        for (size_t row = 0; row < down.window; row++) {
            const real *const source = item + edge_index(rows, mirrors, top + row) * x.in + from;
            real *const to = copy + row * across.window + begin;
            if (is_backwards)
                copy_backwards(source, from % channels, channels, count, to);
            else
                memcpy(to, source, count * sizeof *to);
        }
    }
    *window = (patch){copy, across.window, 0, 0, down.window, across.window};
}

void copy_row(const patch *window, size_t row, size_t count, real *to) {
    if (row - window->top >= window->rows) {
        memset(to, 0, count * sizeof *to);
        return;
    }
    const size_t end = window->left + window->columns;
    if (window->left)
        memset(to, 0, window->left * sizeof *to);
    memcpy(to + window->left, window->values + (row - window->top) * window->pitch,
           window->columns * sizeof *to);
    if (end < count)
        memset(to + end, 0, (count - end) * sizeof *to);
}
