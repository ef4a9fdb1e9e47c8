/* Turns a picture upright by its orientation, which is a number from 1 to 8 in EXIF and TIFF. */
#ifndef TOOLS_FILES_ORIENTATION_H
#define TOOLS_FILES_ORIENTATION_H

#include "files/picture.h"

static inline bool is_turned(unsigned orientation) {
    return orientation >= 2 && orientation <= 8;
}

static inline bool swaps_axes(unsigned orientation) {
    return orientation >= 5 && orientation <= 8;
}

/* Copies `count` stored rows, from row `first` on, to their places in the whole upright picture. */
void place_upright(unsigned orientation, const void *rows, size_t first, size_t count,
                   const picture *upright);

#endif
