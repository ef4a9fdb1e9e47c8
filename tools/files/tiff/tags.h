/* The tags that carry a page's metadata. */
#ifndef TOOLS_FILES_TIFF_TAGS_H
#define TOOLS_FILES_TIFF_TAGS_H

#include "files/metadata.h"
#include "files/tiff/library.h"

void read_tiff_tags(TIFF *tiff, metadata_store *store, picture_metadata *metadata);

/* `colors` is 1 or 3. Returns false on failure. */
bool write_tiff_tags(TIFF *tiff, const picture_metadata *metadata, size_t colors);

/* What the first directory says about pages that have no directory. Such pages follow the first one's data.
 */
typedef struct stack_claim {
    size_t pages; /* 0 if it says nothing */
    bool is_imagej;
    bool is_unknown; /* there are such pages, but their number is not given */
} stack_claim;

stack_claim read_stack_claim(TIFF *tiff);

#endif
