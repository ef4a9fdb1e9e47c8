/* The picture formats, and reading or writing one whole picture. reader.h and writer.h do so by pages and
 * rows. An input's content decides its format, and an output's extension does. Errors name the file. */
#ifndef TOOLS_FILES_FORMATS_H
#define TOOLS_FILES_FORMATS_H

#include "files/output.h"
#include "files/picture.h"

typedef struct picture_encoder picture_encoder;

typedef enum format_samples {
    SAMPLES_8_BITS,
    SAMPLES_8_OR_16_BITS,
    SAMPLES_WITH_MAXVAL, /* up to 16 bits, and white may be any value */
    SAMPLES_OF_ANY_TYPE,
    SAMPLES_AS_IN_MEMORY /* results are written as floats */
} format_samples;

typedef struct picture_format {
    const char *name;
    const char *extensions[2];
    const picture_encoder *encoder;
    format_samples samples;
    size_t min_colors, max_colors;
    size_t max_side; /* 0 if the format has no limit of its own */
    bool has_alpha, has_pages;
    bool has_plain_rows; /* see skip_output_rows() */
} picture_format;

/* True for .npy, which gets a result's signed values as they are. */
static inline bool holds_floats(const picture_format *format) {
    return format->samples == SAMPLES_AS_IN_MEMORY;
}

#define PICTURE_EXTENSIONS ".pgm, .ppm, .pnm, .pbm, .npy, .tif, .png, .jpg, .webp, .heic or .avif"

/* "standard input" for "-", and otherwise the path. */
const char *input_name(const char *path);

/* Opens a file, or standard input for "-", for `read`, and adds the name to its errors. */
typedef ceria_status stream_reader(FILE *stream, void *result, ceria_error *error);
ceria_status read_path(const char *path, stream_reader *read, void *result, ceria_error *error);

/* Reads a file that must have one page, without offsets and metadata. "-" is standard input. Even after a
 * failure, the caller frees the samples. */
ceria_status read_picture(const char *path, picture *image, ceria_error *error);

/* Returns NULL for an unknown extension. With none, as for "-" and devices, the format is PNM. */
const picture_format *find_output_format(const char *path);

static inline bool has_picture_extension(const char *path) {
    return find_output_format(path);
}

/* Like open_output(), and also finds out now whether a picture of that format can be written there. */
ceria_status open_picture_output(output_file *output, const char *path, const picture_format *format,
                                 ceria_error *error);

/* Writes a file of one page, converted as begin_page() says. */
ceria_status write_picture(const output_file *output, const picture_format *format, const picture *image,
                           ceria_error *error);

/* Opens, writes and closes a file whose extension is known. */
ceria_status save_picture(const char *path, const picture *image, ceria_error *error);

#endif
