#include "speech/feature_file.h"

#include "files/bytes.h"
#include "files/npy_header.h"
#include "speech/decimal.h"
#include "speech/utterances.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16 };

feature_format format_named(const char *extension) {
    static const char *const names[] = {
        [AS_CSV] = "csv", [AS_NPY] = "npy", [AS_ARK] = "ark", [AS_FLOATS] = "f32"};
    for (size_t format = 0; format < sizeof names / sizeof *names; format++)
        if (strcasecmp(extension + (*extension == '.'), names[format]) == 0)
            return (feature_format)format;
    return UNKNOWN_FORMAT;
}

feature_format format_of_path(const char *path) {
    const char *const dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? format_named(dot) : AS_CSV;
}

static bool has_header(const feature_file *file) {
    return file->format != AS_CSV && file->format != AS_FLOATS;
}

static void put_key(const feature_file *file, FILE *stream) {
    for (size_t i = 0; i < file->key_length; i++)
        fputc(key_character(file->key[i]), stream);
}

/* Kaldi's empty matrix has no columns either. */
static ceria_status write_ark_header(const feature_file *file, size_t frames, ceria_error *error) {
    if (frames > INT32_MAX)
        return ceria_set_error(error, CERIA_INVALID, "an archive holds at most %d frames", INT32_MAX);
    put_key(file, file->output->stream);
    if (file->format == AS_TEXT_ARK)
        return write_bytes(file->output->stream, "  [", 3, error);
    const int32_t sizes[2] = {(int32_t)frames, frames ? (int32_t)file->width : 0};
    char header[] = " \0BFM \4rows\4cols";
    memcpy(header + 7, &sizes[0], sizeof *sizes);
    memcpy(header + 12, &sizes[1], sizeof *sizes);
    return write_bytes(file->output->stream, header, sizeof header - 1, error);
}

/* A header is as long for any count. */
static ceria_status write_header(const feature_file *file, size_t frames, ceria_error *error) {
    if (file->format != AS_NPY)
        return write_ark_header(file, frames, error);
    npy_header header = {.axes = 2, .shape = {frames, file->width / (1 + file->is_complex)}};
    memcpy(header.type, file->is_complex ? "c8" : "f4", sizeof "f4");
    return write_npy_header(file->output->stream, &header, error);
}

/* A line of CSV ends with its row. One of Kaldi's text begins with it, and has a space after every number. */
static ceria_status write_text(const feature_file *file, FILE *stream, const float *values, size_t count,
                               ceria_error *error) {
    static const char indent[] = "\n  ";
    const bool is_csv = file->format == AS_CSV;
    char block[BLOCK_BYTES + sizeof indent + MOST_DECIMAL_BYTES], *end = block;
    for (size_t i = 0, column = 0; i < count; i++) {
        if (!is_csv && column == 0)
            end = stpcpy(end, indent);
        end = put_decimal(end, values[i]);
        column = column + 1 < file->width ? column + 1 : 0;
        *end++ = (char)(!is_csv ? ' ' : column ? ',' : '\n');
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
    if (count && (file->format == AS_CSV || file->format == AS_TEXT_ARK
                      ? write_text(file, stream, rows.rows, count, error)
                      : write_bytes(stream, rows.rows, count * sizeof(float), error)))
        return error->status;
    return fflush(stream) == 0 ? CERIA_OK : report_errno(error);
}

static ceria_status start_rows(feature_file *file, ceria_error *error) {
    if (file->output->target)
        return write_header(file, 0, error);
    file->spool = open_scratch_file(error);
    return file->spool ? CERIA_OK : name_the_file(error->status, "a temporary file", error);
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

static ceria_status settle_header(const feature_file *file, size_t frames, ceria_error *error) {
    FILE *const stream = file->output->stream;
    const bool goes_back = file->frames && !file->spool;
    if (goes_back && fseeko(stream, file->start, SEEK_SET) != 0)
        return report_errno(error);
    if (write_header(file, frames, error) != CERIA_OK)
        return error->status;
    if (goes_back && fseeko(stream, 0, SEEK_END) != 0)
        return report_errno(error);
    if (!file->spool)
        return CERIA_OK;
    rewind(file->spool);
    return copy_stream(file->spool, stream, error);
}

static ceria_status write_ending(feature_file *file, ceria_frames rows, ceria_error *error) {
    FILE *const stream = file->output->stream;
    if ((has_header(file) && settle_header(file, file->frames + rows.count, error)) ||
        write_rows(file, stream, rows, error))
        return name_the_file(error->status, file->output->name, error);
    if (file->format == AS_TEXT_ARK &&
        (fputs(file->frames ? "]\n" : " ]\n", stream) < 0 || fflush(stream) != 0))
        return name_the_file(report_errno(error), file->output->name, error);
    if (!file->index)
        return CERIA_OK;
    put_key(file, file->index->stream);
    /* The matrix begins after the key and its space. */
    fprintf(file->index->stream, " %s:%jd\n", file->output->name,
            (intmax_t)file->start + (intmax_t)file->key_length + 1);
    return ferror(file->index->stream) ? name_the_file(report_errno(error), file->index->name, error)
                                       : CERIA_OK;
}

static bool take_back(const feature_file *file) {
    FILE *const stream = file->output->stream;
    return fseeko(stream, file->start, SEEK_SET) == 0 && ftruncate(fileno(stream), file->start) == 0;
}

ceria_status end_features(feature_file *file, ceria_frames rows, ceria_status status, ceria_error *error) {
    if (status == CERIA_OK)
        status = write_ending(file, rows, error);
    if (status != CERIA_OK && file->frames && file->output->target && !take_back(file))
        status = name_the_file(report_errno(error), file->output->name, error);
    if (file->spool)
        fclose(file->spool);
    file->spool = NULL;
    return status;
}
