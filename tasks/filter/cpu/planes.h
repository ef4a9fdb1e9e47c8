/* Converts between rows of pixels, whose channels lie side by side, and planes with one channel each. */
#ifndef CERIA_FILTER_CPU_PLANES_H
#define CERIA_FILTER_CPU_PLANES_H

#include "pixels.h"

/* A batch of rows as one plane for each channel. A grey picture is its own plane. */
typedef struct planes {
    pixel_rows first;
    size_t count, apart; /* the planes, and the bytes from one to the next */
    size_t width;
} planes;

static inline pixel_rows plane_of(const planes *all, size_t channel) {
    pixel_rows plane = all->first;
    plane.top += channel * all->apart;
    return plane;
}

/* Both take the rows of `pixels`, which has 2 to 4 channels, and the planes' type of sample. */
#define split_channels FOR_ISA(ceria__split_channels)
void split_channels(const pixel_rows *pixels, const planes *to);

#define merge_channels FOR_ISA(ceria__merge_channels)
void merge_channels(const planes *from, const pixel_rows *pixels);

#endif
