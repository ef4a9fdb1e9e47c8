/* How the samples of a TIFF page are arranged, and moving a row between that and packed pixels. */
#ifndef TOOLS_FILES_TIFF_LAYOUT_H
#define TOOLS_FILES_TIFF_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tiff_layout {
    size_t bands;
    size_t bands_after_alpha; /* in the file. In memory, alpha is last. */
    bool is_planar;           /* each band has its own strips or tiles */
    unsigned bits;            /* of a sample in the file */
    size_t bytes;             /* of a sample in memory */
} tiff_layout;

static inline size_t plane_count(const tiff_layout *layout) {
    return layout->is_planar ? layout->bands : 1;
}

/* The bytes of `width` pixels in a strip or tile. */
static inline size_t block_row_bytes(const tiff_layout *layout, size_t width) {
    return (width * (layout->is_planar ? 1 : layout->bands) * layout->bits + 7) / 8;
}

/* True if a row in the file is the same as in memory. */
static inline bool is_as_in_memory(const tiff_layout *layout) {
    return plane_count(layout) == 1 && layout->bits == 8 * layout->bytes && layout->bands_after_alpha == 0;
}

/* Copy one plane's part of `width` pixels. */
void unpack_row(const tiff_layout *layout, size_t plane, const void *block_row, void *pixels, size_t width);
void pack_row(const tiff_layout *layout, size_t plane, const void *pixels, void *block_row, size_t width);

#endif
