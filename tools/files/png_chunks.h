/* The facts in a PNG's chunks that libvips does not pass on, or misses when they follow the pixels. */
#ifndef TOOLS_FILES_PNG_CHUNKS_H
#define TOOLS_FILES_PNG_CHUNKS_H

#include "files/codec.h"

/* Fills in the orientation, the copyright and whether the palette is grey. Refuses an animation, and a size
 * that is too large. Leaves other damage for the decoder to find. */
ceria_status read_png_chunks(const picture_source *source, stored_page *page, ceria_error *error);

#endif
