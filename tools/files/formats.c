#include "files/formats.h"

#include "files/bytes.h"
#include "files/codec.h"
#include "files/reader.h"
#include "files/writer.h"

#include <string.h>
#include <unistd.h>

/* ---- The formats ---- */

static const picture_decoder *const decoders[] = {&pnm_decoder, &npy_decoder, &tiff_decoder,
                                                  &libvips_decoder};

/* clang-format off */
static const picture_format formats[] = {
    {"PNM",  {".pnm", ""},       &pnm_encoder,     SAMPLES_WITH_MAXVAL,  1, 3, .has_pages = true, .has_plain_rows = true},
    {"PGM",  {".pgm"},           &pnm_encoder,     SAMPLES_WITH_MAXVAL,  1, 1, .has_pages = true, .has_plain_rows = true},
    {"PPM",  {".ppm"},           &pnm_encoder,     SAMPLES_WITH_MAXVAL,  3, 3, .has_pages = true, .has_plain_rows = true},
    {"PBM",  {".pbm"},           &pbm_encoder,     SAMPLES_8_BITS,       1, 1, .has_pages = true},
    {".npy", {".npy"},           &npy_encoder,     SAMPLES_AS_IN_MEMORY, 1, MAX_BANDS, .has_alpha = true, .has_pages = true, .has_plain_rows = true},
    {"TIFF", {".tif", ".tiff"},  &tiff_encoder,    SAMPLES_OF_ANY_TYPE,  1, MAX_BANDS, .has_alpha = true, .has_pages = true},
    {"PNG",  {".png"},           &libvips_encoder, SAMPLES_8_OR_16_BITS, 1, 3, .max_side = 1000000, .has_alpha = true},
    {"JPEG", {".jpg", ".jpeg"},  &libvips_encoder, SAMPLES_8_BITS,       1, 3, .max_side = 65500},
    {"WebP", {".webp"},          &libvips_encoder, SAMPLES_8_BITS,       3, 3, .max_side = 16383, .has_alpha = true},
    {"HEIF", {".heic", ".heif"}, &libvips_encoder, SAMPLES_8_BITS,       3, 3, .max_side = 16384, .has_alpha = true},
    {"AVIF", {".avif"},          &libvips_encoder, SAMPLES_8_BITS,       3, 3, .max_side = 16384, .has_alpha = true},
};
/* clang-format on */

const picture_decoder *find_decoder(const uint8_t start[SIGNATURE_BYTES], ceria_error *error) {
    for (size_t i = 0; i < sizeof decoders / sizeof *decoders; i++)
        if (decoders[i]->recognizes(start))
            return decoders[i];
    ceria_set_error(error, CERIA_INVALID, "not a PNM, .npy, TIFF, PNG, JPEG, WebP or HEIF file");
    return NULL;
}

const picture_format *find_output_format(const char *path) {
    const char *const dot = strrchr(path, '.'), *const extension = dot && !strchr(dot, '/') ? dot : "";
    for (const picture_format *format = formats; format < formats + sizeof formats / sizeof *formats;
         format++)
        for (size_t i = 0; i < 2 && format->extensions[i]; i++)
            if (strcasecmp(extension, format->extensions[i]) == 0)
                return format;
    return NULL;
}

ceria_status name_the_page(ceria_status status, size_t index, ceria_error *error) {
    if (status == CERIA_OK)
        return status;
    char name[32];
    snprintf(name, sizeof name, "page %zu", index + 1);
    return name_the_file(status, name, error);
}

/* ---- Whole files ---- */

const char *input_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

ceria_status read_path(const char *path, stream_reader *read, void *result, ceria_error *error) {
    FILE *const stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    const ceria_status status = stream ? read(stream, result, error) : report_errno(error);
    if (stream && stream != stdin)
        fclose(stream);
    return name_the_file(status, input_name(path), error);
}

ceria_status read_picture(const char *path, picture *image, ceria_error *error) {
    *image = (picture){0};
    picture_reader *const reader = open_reader(path, error);
    if (!reader)
        return error->status;
    const ceria_status status =
        page_count(reader) == 1 ? read_page(reader, false, image, error) : refuse_pages(reader, error);
    if (status == CERIA_OK)
        restore_offsets(image);
    image->offsets = NULL;
    image->metadata = NULL;
    close_reader(reader);
    return status;
}

ceria_status open_picture_output(output_file *output, const char *path, const picture_format *format,
                                 ceria_error *error) {
    ceria_status status = open_output(output, path, error);
    if (status != CERIA_OK)
        return status;
    if (isatty(fileno(output->stream)))
        status =
            ceria_set_error(error, CERIA_INVALID, "this is a terminal; send the picture to a file or a pipe");
    else if (format->encoder->load)
        status = format->encoder->load(format, error);
    return name_the_file(status, output->name, error);
}

ceria_status write_picture(const output_file *output, const picture_format *format, const picture *image,
                           ceria_error *error) {
    picture_writer *const writer = open_writer(output, format, 1, error);
    return writer ? close_writer(writer, write_page(writer, image, error), error) : error->status;
}

ceria_status save_picture(const char *path, const picture *image, ceria_error *error) {
    const picture_format *const format = find_output_format(path);
    output_file output;
    ceria_status status = open_picture_output(&output, path, format, error);
    if (status == CERIA_OK)
        status = write_picture(&output, format, image, error);
    return close_outputs(&output, 1, status, error);
}
