#include "windows.h"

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
