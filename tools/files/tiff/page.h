/* What the tags of a TIFF directory say about its samples. */
#ifndef TOOLS_FILES_TIFF_PAGE_H
#define TOOLS_FILES_TIFF_PAGE_H

#include "files/codec.h"
#include "files/tiff/layout.h"
#include "files/tiff/library.h"

typedef struct tiff_page {
    size_t width, height;
    tiff_layout layout;
    unsigned compression;
    bool needs_rgba_reader; /* libtiff converts these colours, but only for a whole page */
    bool is_bilevel;

    /* Red, green and blue for each index, or NULL. libtiff owns them. */
    const uint16_t *palette[3];
    unsigned palette_shift; /* from their values to 8 bits */
} tiff_page;

/* Describes the current directory, or refuses it. Leaves the metadata that other formats share alone.
 * `is_imagej` is for the whole file. */
ceria_status describe_tiff_page(TIFF *tiff, bool is_imagej, metadata_store *store, tiff_page *page,
                                stored_page *stored, ceria_error *error);

#endif
