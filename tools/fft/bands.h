/* Cuts a page into bands of rows that can be filtered one after the other.
 *
 * A band is filtered as a picture of its own. Its result is wrong within `margin` rows of a cut, so
 * neighbouring bands overlap and those rows are dropped. Bands never reach outside the page, so the page's
 * own edges keep their rule. All bands have the same height, so that one plan serves them. */
#ifndef TOOLS_FFT_BANDS_H
#define TOOLS_FFT_BANDS_H

#include <stddef.h>

typedef struct band_layout {
    size_t count, rows; /* of bands, and in each */
    size_t page_rows, margin;
} band_layout;

static inline band_layout single_band(size_t page_rows) {
    return (band_layout){.count = 1, .rows = page_rows, .page_rows = page_rows};
}

/* Returns a single band if the page is too small to be worth cutting. */
band_layout cut_into_bands(size_t width, size_t height, size_t margin);

typedef struct band {
    size_t shared_above, shared_below; /* rows that the previous and the next band have too */
    size_t first_kept, kept;           /* rows of the result to write, counted from the band's top */
} band;

band band_at(const band_layout *layout, size_t index);

#endif
