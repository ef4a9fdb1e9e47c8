/* Picture files of every format: input by content, and output by extension. Errors name the file. */
#ifndef EXAMPLES_FILES_FORMATS_H
#define EXAMPLES_FILES_FORMATS_H

#include "files/output.h"
#include "files/picture.h"

typedef struct picture_format {
    const char *extensions[2];
    size_t min_colors, max_colors;
    unsigned max_bits; /* of a sample; 32 for floats */
    bool has_alpha;
    bool has_maxval;     /* white may be below the largest that a sample holds */
    bool has_plain_rows; /* see skip_output_rows() */
    ceria_status (*write)(FILE *stream, const picture *image, ceria_error *error);
    const char *magick_name; /* where there is no `write` */
} picture_format;

static inline bool holds_floats(const picture_format *format) {
    return format->max_bits == 32;
}

#define PICTURE_EXTENSIONS ".pgm, .ppm, .pnm, .pbm, .npy, .png, .jpg or .tif"

/* Opens a file, or standard input for "-", for `read`, and adds the name to its errors. */
typedef ceria_status stream_reader(FILE *stream, void *result, ceria_error *error);
ceria_status read_path(const char *path, stream_reader *read, void *result, ceria_error *error);

/* Fills a zeroed `picture`. */
stream_reader read_any_picture;

/* "-" is standard input. Even after a failure, the caller frees the samples. */
ceria_status read_picture(const char *path, picture *image, ceria_error *error);

/* Returns NULL for an unknown extension. With none, as for "-" and devices, the format is PNM. */
const picture_format *find_output_format(const char *path);

static inline bool has_picture_extension(const char *path) {
    return find_output_format(path);
}

/* Like open_output(), and also finds out now whether a picture of that format can be written there. */
ceria_status open_picture_output(output_file *output, const char *path, const picture_format *format,
                                 ceria_error *error);

size_t channels_in_format(const picture_format *format, const picture *image);

/* Converts the channels and depth to the nearest that the format has. Floats need a format for floats. */
ceria_status write_picture(const output_file *output, const picture_format *format, const picture *image,
                           ceria_error *error);

/* Opens, writes and closes a file whose extension is known. */
ceria_status save_picture(const char *path, const picture *image, ceria_error *error);

#endif
