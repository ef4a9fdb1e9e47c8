/* PNG, JPEG and TIFF through GraphicsMagick, which is loaded at the first call that needs it. It is given
 * bytes and never a file name, since it finds a syntax of its own in those. */
#ifndef EXAMPLES_FILES_MAGICK_H
#define EXAMPLES_FILES_MAGICK_H

#include "files/picture.h"

#include <stdio.h>

/* `format` is "PNG", "JPEG" or "TIFF". */

/* Fails if this build or this machine lacks GraphicsMagick. */
ceria_status start_magick(const char *format, ceria_error *error);

/* Decodes the first picture, upright and in grey or RGB. The caller always frees the samples. */
ceria_status decode_with_magick(const char *format, const void *file, size_t bytes, picture *image,
                                ceria_error *error);

/* The picture's maxval must be the largest that its samples hold. */
ceria_status write_with_magick(const char *format, FILE *stream, const picture *image, ceria_error *error);

#endif
