#include "files/formats.h"

#include "files/bytes.h"
#include "files/magick.h"
#include "files/npy.h"
#include "files/pnm.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Reading ---- */

enum { SIGNATURE_BYTES = 4 };

static const char *find_magick_name(const char start[SIGNATURE_BYTES]) {
    static const struct {
        const char *name, *start;
        size_t bytes;
    } signatures[] = {
        {"PNG", "\x89PNG", 4}, {"JPEG", "\xff\xd8\xff", 3}, {"TIFF", "II*\0", 4},
        {"TIFF", "MM\0*", 4},  {"TIFF", "II+\0", 4},        {"TIFF", "MM\0+", 4},
    };
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        if (memcmp(start, signatures[i].start, signatures[i].bytes) == 0)
            return signatures[i].name;
    return NULL;
}

static ceria_status read_other_format(FILE *stream, picture *image, ceria_error *error) {
    char piece[1 << 16] = "";
    size_t length = fread(piece, 1, SIGNATURE_BYTES, stream);
    const char *const name = find_magick_name(piece);
    if (!name)
        return ceria_set_error(error, CERIA_INVALID, "not a PNM, .npy, PNG, JPEG or TIFF file");

    char *file = NULL;
    size_t bytes = 0;
    FILE *const memory = open_memstream(&file, &bytes);
    if (!memory)
        return report_errno(error);
    ceria_status status = CERIA_OK;
    for (; status == CERIA_OK && length > 0; length = fread(piece, 1, sizeof piece, stream))
        status = write_bytes(memory, piece, length, error);
    if (fclose(memory) != 0 || ferror(stream))
        status = report_errno(error);
    if (status == CERIA_OK)
        status = decode_with_magick(name, file, bytes, image, error);
    free(file);
    return status;
}

ceria_status read_any_picture(FILE *stream, void *image, ceria_error *error) {
    const int first = ungetc(getc(stream), stream);
    if (first == EOF)
        return ferror(stream) ? report_errno(error)
                              : ceria_set_error(error, CERIA_INVALID, "the file is empty");
    if (first == 'P')
        return read_pnm(stream, image, error);
    return first == NPY_FIRST_BYTE ? read_npy(stream, image, error) : read_other_format(stream, image, error);
}

ceria_status read_path(const char *path, stream_reader *read, void *result, ceria_error *error) {
    if (strcmp(path, "-") == 0)
        return name_the_file(read(stdin, result, error), "standard input", error);
    FILE *const stream = fopen(path, "rbe");
    if (!stream)
        return name_the_file(report_errno(error), path, error);
    const ceria_status status = read(stream, result, error);
    fclose(stream);
    return name_the_file(status, path, error);
}

ceria_status read_picture(const char *path, picture *image, ceria_error *error) {
    *image = (picture){0};
    return read_path(path, read_any_picture, image, error);
}

/* ---- Writing ---- */

static const picture_format formats[] = {
    {{".pnm", ""}, 1, 3, 16, .has_maxval = true, .write = write_pnm},
    {{".pgm"}, 1, 1, 16, .has_maxval = true, .write = write_pnm},
    {{".ppm"}, 3, 3, 16, .has_maxval = true, .write = write_pnm},
    {{".pbm"}, 1, 1, 8, .write = write_pbm},
    {{".npy"}, 1, 3, 32, .has_alpha = true, .has_maxval = true, .write = write_npy},
    {{".png"}, 1, 3, 16, .has_alpha = true, .magick_name = "PNG"},
    {{".jpg", ".jpeg"}, 1, 3, 8, .magick_name = "JPEG"},
    {{".tif", ".tiff"}, 1, 3, 16, .has_alpha = true, .magick_name = "TIFF"},
};

const picture_format *find_output_format(const char *path) {
    const char *const dot = strrchr(path, '.'), *const extension = dot && !strchr(dot, '/') ? dot : "";
    for (const picture_format *format = formats; format < formats + sizeof formats / sizeof *formats;
         format++)
        for (size_t i = 0; i < 2 && format->extensions[i]; i++)
            if (strcasecmp(extension, format->extensions[i]) == 0)
                return format;
    return NULL;
}

ceria_status open_picture_output(output_file *output, const char *path, const picture_format *format,
                                 ceria_error *error) {
    ceria_status status = open_output(output, path, error);
    if (status != CERIA_OK)
        return status;
    if (isatty(fileno(output->stream)))
        status =
            ceria_set_error(error, CERIA_INVALID, "this is a terminal; send the picture to a file or a pipe");
    else if (format->magick_name)
        status = start_magick(format->magick_name, error);
    return name_the_file(status, output->name, error);
}

size_t channels_in_format(const picture_format *format, const picture *image) {
    const size_t colors = color_count(image) == 1 ? format->min_colors : format->max_colors;
    return colors + (image->shape.alpha && format->has_alpha);
}

static unsigned maxval_in(const picture_format *format, const picture *image) {
    if (format->has_maxval)
        return image->maxval;
    return image->shape.sample == CERIA_U16 && format->max_bits > 8 ? UINT16_MAX : UINT8_MAX;
}

ceria_status write_picture(const output_file *output, const picture_format *format, const picture *image,
                           ceria_error *error) {
    picture recolored = {0}, rescaled = {0};
    ceria_status status = CERIA_OK;
    if (channels_in_format(format, image) != image->shape.channels) {
        status = convert_channels(image, channels_in_format(format, image), &recolored, error);
        image = &recolored;
    }
    if (status == CERIA_OK && maxval_in(format, image) != image->maxval) {
        status = convert_maxval(image, maxval_in(format, image), &rescaled, error);
        image = &rescaled;
    }
    if (status == CERIA_OK)
        status = format->write ? format->write(output->stream, image, error)
                               : write_with_magick(format->magick_name, output->stream, image, error);
    free(recolored.samples);
    free(rescaled.samples);
    return name_the_file(status, output->name, error);
}

ceria_status save_picture(const char *path, const picture *image, ceria_error *error) {
    const picture_format *const format = find_output_format(path);
    output_file output;
    ceria_status status = open_picture_output(&output, path, format, error);
    if (status == CERIA_OK)
        status = write_picture(&output, format, image, error);
    return close_outputs(&output, 1, status, error);
}
