#include "speech/feature_file.h"

#include "files/bytes.h"
#include "files/npy_header.h"
#include "speech/decimal.h"

#include <string.h>
#include <strings.h>

enum { BLOCK_BYTES = 1 << 16 };

feature_format format_named(const char *extension) {
    static const char *const names[] = {
        [AS_CSV] = "csv", [AS_NPY] = "npy", [AS_ARK] = "ark", [AS_FLOATS] = "f32"};
    feature_format format = AS_CSV;
    while (format < UNKNOWN_FORMAT && strcasecmp(extension + (*extension == '.'), names[format]) != 0)
        format++;
    return format;
}

feature_format format_of_path(const char *path) {
    const char *const dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? format_named(dot) : AS_CSV;
}

static bool has_header(const feature_file *file) {
    return file->format == AS_NPY || file->format == AS_ARK;
}

/* Kaldi's empty matrix has no columns either. */
static ceria_status write_ark_header(const feature_file *file, size_t frames, ceria_error *error) {
    if (frames > INT32_MAX)
        return ceria_set_error(error, CERIA_INVALID, "an archive holds at most %d frames", INT32_MAX);
    for (size_t i = 0; i < file->key_length; i++)
        fputc((unsigned char)file->key[i] <= ' ' || file->key[i] == 0x7f ? '_' : file->key[i],
              file->output->stream);
    const int32_t sizes[2] = {(int32_t)frames, frames ? (int32_t)file->width : 0};
    char header[] = " \0BFM \4rows\4cols";
    memcpy(header + 7, &sizes[0], sizeof *sizes);
    memcpy(header + 12, &sizes[1], sizeof *sizes);
    return write_bytes(file->output->stream, header, sizeof header - 1, error);
}

/* A header is as long for any count. */
static ceria_status write_header(const feature_file *file, size_t frames, ceria_error *error) {
    if (file->format == AS_ARK)
        return write_ark_header(file, frames, error);
    npy_header header = {.axes = 2, .shape = {frames, file->width / (1 + file->is_complex)}};
    memcpy(header.type, file->is_complex ? "c8" : "f4", sizeof "f4");
    return write_npy_header(file->output->stream, &header, error);
}

static ceria_status write_csv(FILE *stream, const float *values, size_t count, size_t width,
                              ceria_error *error) {
    char block[BLOCK_BYTES + MOST_DECIMAL_BYTES], *end = block;
    for (size_t i = 0, column = 0; i < count; i++) {
        end = put_decimal(end, values[i]);
        column = column + 1 < width ? column + 1 : 0;
        *end++ = column ? ',' : '\n';
        if (end - block < BLOCK_BYTES && i + 1 < count)
            continue;
        if (write_bytes(stream, block, (size_t)(end - block), error) != CERIA_OK)
            return error->status;
        end = block;
    }
    return CERIA_OK;
}

static ceria_status write_rows(feature_file *file, FILE *stream, ceria_frames rows, ceria_error *error) {
    const size_t count = rows.count * file->width;
    file->frames += rows.count;
    if (count && (file->format == AS_CSV ? write_csv(stream, rows.rows, count, file->width, error)
                                         : write_bytes(stream, rows.rows, count * sizeof(float), error)))
        return error->status;
    return fflush(stream) == 0 ? CERIA_OK : report_errno(error);
}

static ceria_status start_rows(feature_file *file, ceria_error *error) {
    if (file->output->target)
        return write_header(file, 0, error);
    file->spool = tmpfile();
    return file->spool ? CERIA_OK : name_the_file(report_errno(error), "a temporary file", error);
}

ceria_status write_features(feature_file *file, ceria_frames rows, ceria_error *error) {
    ceria_status status =
        has_header(file) && rows.count && !file->frames ? start_rows(file, error) : CERIA_OK;
    if (status == CERIA_OK)
        status = file->spool
                     ? name_the_file(write_rows(file, file->spool, rows, error), "a temporary file", error)
                     : write_rows(file, file->output->stream, rows, error);
    return name_the_file(status, file->output->name, error);
}

static ceria_status empty_spool(const feature_file *file, ceria_error *error) {
    char block[BLOCK_BYTES];
    rewind(file->spool);
    for (size_t count; (count = fread(block, 1, sizeof block, file->spool));)
        if (write_bytes(file->output->stream, block, count, error) != CERIA_OK)
            return error->status;
    return ferror(file->spool) ? report_errno(error) : CERIA_OK;
}

static ceria_status settle_header(const feature_file *file, size_t frames, ceria_error *error) {
    FILE *const stream = file->output->stream;
    const bool goes_back = file->frames && !file->spool;
    if (goes_back && fseeko(stream, 0, SEEK_SET) != 0)
        return report_errno(error);
    if (write_header(file, frames, error) != CERIA_OK)
        return error->status;
    if (goes_back && fseeko(stream, 0, SEEK_END) != 0)
        return report_errno(error);
    return file->spool ? empty_spool(file, error) : CERIA_OK;
}

ceria_status end_features(feature_file *file, ceria_frames rows, ceria_status status, ceria_error *error) {
    if (status == CERIA_OK && ((has_header(file) && settle_header(file, file->frames + rows.count, error)) ||
                               write_rows(file, file->output->stream, rows, error)))
        status = name_the_file(error->status, file->output->name, error);
    if (file->spool)
        fclose(file->spool);
    file->spool = NULL;
    return status;
}
