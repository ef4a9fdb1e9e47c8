#include "wavelet/page_records.h"

#include "files/bytes.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

bool has_page_record(const picture *page) {
    const picture_metadata *const metadata = page->metadata;
    bool has_any = page->offsets ||
                   (metadata && (metadata->x_resolution > 0 || metadata->is_stack || metadata->tiff.colors));
    for (size_t part = 0; metadata && part < PART_COUNT; part++)
        has_any |= metadata->parts[part].data != NULL;
    return has_any;
}

static void write_metadata(FILE *stream, const picture_metadata *metadata, const picture_metadata *previous) {
    fprintf(stream, "resolution %.17g %.17g %d\n", metadata->x_resolution, metadata->y_resolution,
            (int)metadata->unit);
    fprintf(stream, "layout %d %d %u %u %u %d %d %d\n", metadata->is_stack, metadata->zero_is_white,
            metadata->tiff.bits, metadata->tiff.colors, metadata->tiff.bands_after_alpha,
            metadata->tiff.is_planar, metadata->tiff.is_big_endian, metadata->tiff.is_imagej_stack);
    for (size_t part = 0; part < PART_COUNT; part++) {
        const byte_string own = metadata->parts[part];
        if (!own.data)
            continue;
        const bool is_repeated = previous && previous->parts[part].data == own.data;
        fprintf(stream, "part %zu %s", part, is_repeated ? "same" : "");
        for (size_t i = 0; !is_repeated && i < own.bytes; i++)
            fprintf(stream, "%02x", (unsigned char)own.data[i]);
        putc('\n', stream);
    }
}

ceria_status write_page_record(FILE *stream, const picture *page, const picture_metadata *previous,
                               ceria_error *error) {
    if (page->offsets) {
        fputs("offsets", stream);
        for (size_t channel = 0; channel < page->shape.channels; channel++)
            fprintf(stream, " %.17g", channel_offset(page, channel));
        putc('\n', stream);
    }
    if (page->metadata)
        write_metadata(stream, page->metadata, previous);
    fputs("end\n", stream);
    return ferror(stream) ? report_errno(error) : CERIA_OK;
}

/* ---- Reading ---- */

static bool take_numbers(char **rest, double *numbers, size_t count, double least, double most) {
    for (size_t i = 0; i < count; i++) {
        char *const word = strtok_r(NULL, SPACES, rest), *end;
        if (!word || !((numbers[i] = strtod(word, &end)) >= least && numbers[i] <= most) || *end)
            return false;
    }
    return true;
}

static bool take_layout(char **rest, picture_metadata *metadata) {
    double numbers[8];
    if (!take_numbers(rest, numbers, 8, 0, MAX_BANDS))
        return false;
    metadata->is_stack = numbers[0] != 0;
    metadata->zero_is_white = numbers[1] != 0;
    metadata->tiff.bits = (unsigned)numbers[2];
    metadata->tiff.colors = (unsigned)numbers[3];
    metadata->tiff.bands_after_alpha = (unsigned)numbers[4];
    metadata->tiff.is_planar = numbers[5] != 0;
    metadata->tiff.is_big_endian = numbers[6] != 0;
    metadata->tiff.is_imagej_stack = numbers[7] != 0;
    return true;
}

static bool take_resolution(char **rest, picture_metadata *metadata) {
    double numbers[2], unit;
    if (!take_numbers(rest, numbers, 2, 0, 1e38) || !take_numbers(rest, &unit, 1, UNIT_NONE, UNIT_CENTIMETER))
        return false;
    metadata->x_resolution = numbers[0];
    metadata->y_resolution = numbers[1];
    metadata->unit = (length_unit)unit;
    return true;
}

static bool take_part(char **rest, metadata_store *store, picture_metadata *metadata) {
    double number;
    char *const word =
        take_numbers(rest, &number, 1, 0, PART_COUNT - 1) ? strtok_r(NULL, SPACES, rest) : NULL;
    if (!word)
        return false;
    const metadata_part part = (metadata_part)number;
    if (strcmp(word, "same") == 0)
        return (metadata->parts[part] = store->latest[part]).data;
    const size_t digits = strlen(word);
    if (digits % 2 || strspn(word, "0123456789abcdef") != digits)
        return false;
    for (size_t i = 0; i < digits / 2; i++)
        word[i] = (char)strtoul((char[]){word[2 * i], word[2 * i + 1], '\0'}, NULL, 16);
    keep_part(store, metadata, part, word, digits / 2);
    return true;
}

static bool take_line(const char *key, char **rest, metadata_store *store, picture *page,
                      picture_metadata *metadata) {
    if (strcmp(key, "offsets") == 0) {
        double *const offsets = keep_bytes(store, NULL, page->shape.channels * sizeof *offsets);
        page->offsets = offsets;
        return offsets && take_numbers(rest, offsets, page->shape.channels, -4e38, 4e38);
    }
    if (strcmp(key, "resolution") == 0)
        return take_resolution(rest, metadata);
    if (strcmp(key, "layout") == 0)
        return take_layout(rest, metadata);
    return strcmp(key, "part") == 0 && take_part(rest, store, metadata);
}

ceria_status read_page_record(FILE *stream, metadata_store *store, picture *page, ceria_error *error) {
    picture_metadata metadata = {0};
    page->offsets = NULL;
    char *line = NULL, *rest;
    size_t room = 0;
    ceria_status status = CERIA_OK;
    for (bool has_ended = false; status == CERIA_OK && !has_ended;) {
        if (getline(&line, &room, stream) < 0) {
            status = report_short_read(stream, error);
            break;
        }
        const char *const key = strtok_r(line, SPACES, &rest);
        has_ended = key && strcmp(key, "end") == 0;
        if (key && !has_ended && !take_line(key, &rest, store, page, &metadata))
            status = ceria_set_error(error, CERIA_INVALID,
                                     "the line that starts with '%.20s' is unknown or damaged", key);
    }
    free(line);
    page->metadata = keep_bytes(store, &metadata, sizeof metadata);
    return store->lacks_memory ? ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory") : status;
}
