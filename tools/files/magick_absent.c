/* Takes the place of magick.c in a build without GraphicsMagick. */
#include "files/magick.h"

ceria_status start_magick(const char *format, ceria_error *error) {
    return ceria_set_error(error, CERIA_NOT_FOUND,
                           "%s needs GraphicsMagick, which this build lacks; PGM, PPM and .npy work", format);
}

ceria_status decode_with_magick(const char *format, const void *file, size_t bytes, picture *image,
                                ceria_error *error) {
    (void)file, (void)bytes;
    *image = (picture){0};
    return start_magick(format, error);
}

ceria_status write_with_magick(const char *format, FILE *stream, const picture *image, ceria_error *error) {
    (void)stream, (void)image;
    return start_magick(format, error);
}
