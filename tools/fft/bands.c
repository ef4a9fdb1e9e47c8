#include "fft/bands.h"

/* A band should stay in the cache, but not spend much of its work on the margins. */
enum { BAND_PIXELS = 1 << 19, LEAST_ROWS = 64, ROWS_PER_MARGIN_ROW = 6 };

/* The next height of the form 4, 5, 6 or 7 times a power of two, which is quick to transform. */
static size_t round_up_to_smooth(size_t rows) {
    size_t unit = 1;
    while (rows > 8 * unit)
        unit *= 2;
    return (rows + unit - 1) / unit * unit;
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

band_layout cut_into_bands(size_t width, size_t height, size_t margin) {
    if (margin > height)
        return single_band(height);
    const size_t rows =
        round_up_to_smooth(larger(larger(BAND_PIXELS / width, LEAST_ROWS), ROWS_PER_MARGIN_ROW * margin));
    if (height < 3 * rows)
        return single_band(height);
    const size_t step = rows - 2 * margin;
    return (band_layout){
        .count = 1 + (height - rows + step - 1) / step, .rows = rows, .page_rows = height, .margin = margin};
}

/* The first band starts at the page's top, the last ends at its bottom, and the rest are evenly spaced. */
static size_t top_of(const band_layout *layout, size_t index) {
    return index ? (size_t)((unsigned long long)index * (layout->page_rows - layout->rows) /
                            (layout->count - 1))
                 : 0;
}

static size_t overlap_above(const band_layout *layout, size_t index) {
    if (index == 0 || index == layout->count)
        return 0;
    return top_of(layout, index - 1) + layout->rows - top_of(layout, index);
}

band band_at(const band_layout *layout, size_t index) {
    const size_t above = overlap_above(layout, index), below = overlap_above(layout, index + 1);
    return (band){.shared_above = above,
                  .shared_below = below,
                  .first_kept = above / 2,
                  .kept = layout->rows - above / 2 - (below - below / 2)};
}
