/* Overlap-save for the tiles whose input must be rearranged in the working memory: separated channels,
 * complex signals, and input that is not all finite. */
#ifndef CERIA_CONVOLUTION_COPIED_WINDOWS_H
#define CERIA_CONVOLUTION_COPIED_WINDOWS_H

#include "window_transform.h"

/* The outputs of a tile. Columns count the values of all channels. */
typedef struct tile_place {
    size_t y, x, rows, columns;
} tile_place;

/* Gives each channel a transform of its own. Returns false if a NaN or an infinity has spoilt the tile. */
#define filter_channels FOR_ISA(ceria__filter_channels)
bool filter_channels(const tile_plan *plan, const tile_area *area, const window_work *work, tile_place tile);

/* Makes a spoilt tile again. The outputs whose sums include such a value become NaNs, and the others are
 * right. */
#define filter_around_non_finite FOR_ISA(ceria__filter_around_non_finite)
void filter_around_non_finite(const tile_plan *plan, const tile_area *area, const window_work *work,
                              tile_place tile);

#define filter_complex FOR_ISA(ceria__filter_complex)
void filter_complex(const tile_plan *plan, const tile_area *area);

#endif
