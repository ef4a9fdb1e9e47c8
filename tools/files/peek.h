/* The few facts in a file's header that GraphicsMagick does not pass on. Each is 0 if the file lacks it. */
#ifndef EXAMPLES_FILES_PEEK_H
#define EXAMPLES_FILES_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct png_facts {
    size_t width, height;
    bool has_color;
} png_facts;

png_facts peek_png(const uint8_t *file, size_t bytes);

/* Whether the first page has signed, floating-point or complex samples. */
bool tiff_has_signed_samples(const uint8_t *file, size_t bytes);

#endif
