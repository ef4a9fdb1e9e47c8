/* How the formats of the optional libraries begin. A build without a library still recognizes its formats. */
#ifndef TOOLS_FILES_SIGNATURES_H
#define TOOLS_FILES_SIGNATURES_H

#include "files/codec.h"

#include <string.h>

static inline bool is_tiff(const uint8_t start[SIGNATURE_BYTES]) {
    return memcmp(start, "II*\0", 4) == 0 || memcmp(start, "MM\0*", 4) == 0 ||
           memcmp(start, "II+\0", 4) == 0 || memcmp(start, "MM\0+", 4) == 0;
}

/* The format's name, or NULL. HEIF includes AVIF. */
static inline const char *libvips_format_of(const uint8_t start[SIGNATURE_BYTES]) {
    if (memcmp(start, "\xff\xd8\xff", 3) == 0)
        return "JPEG";
    if (memcmp(start, "\x89PNG", 4) == 0)
        return "PNG";
    if (memcmp(start, "RIFF", 4) == 0 && memcmp(start + 8, "WEBP", 4) == 0)
        return "WebP";
    return memcmp(start + 4, "ftyp", 4) == 0 ? "HEIF" : NULL;
}

static inline bool is_for_libvips(const uint8_t start[SIGNATURE_BYTES]) {
    return libvips_format_of(start);
}

#endif
