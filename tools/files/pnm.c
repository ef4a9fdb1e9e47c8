#include "files/pnm.h"

#include "files/bytes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct pnm_reader {
    FILE *stream;
    ceria_error *error;
    bool is_plain, is_bitmap;
    int separator; /* what ended the last number */
} pnm_reader;

/* A comment reads as the line end that closes it. */
static int next_character(pnm_reader *reader) {
    int character = getc_unlocked(reader->stream);
    if (character == '#')
        do
            character = getc_unlocked(reader->stream);
        while (character != '\n' && character != '\r' && character != EOF);
    return character;
}

static int next_after_spaces(pnm_reader *reader) {
    int character;
    do
        character = next_character(reader);
    while (isspace(character));
    return character;
}

static ceria_status report_stray(pnm_reader *reader, int character, const char *what) {
    if (character == EOF)
        return report_short_read(reader->stream, reader->error);
    return ceria_set_error(reader->error, CERIA_INVALID,
                           isprint(character) ? "found '%c' where a digit of %s should be"
                                              : "found byte %d where a digit of %s should be",
                           character, what);
}

/* Also takes the one space after the number. */
static ceria_status read_number(pnm_reader *reader, const char *what, size_t *number) {
    int character = next_after_spaces(reader);
    if (!isdigit(character))
        return report_stray(reader, character, what);
    for (*number = 0; isdigit(character); character = next_character(reader)) {
        if (*number >= SIZE_MAX / 10)
            return ceria_set_error(reader->error, CERIA_INVALID, "%s is too large", what);
        *number = 10 * *number + (size_t)(character - '0');
    }
    reader->separator = character;
    return isspace(character) || character == EOF ? CERIA_OK : report_stray(reader, character, what);
}

static ceria_status read_header(pnm_reader *reader, size_t channels, bool is_bitmap, picture *image) {
    size_t width = 0, height = 0, maxval = UINT8_MAX;
    ceria_status status = read_number(reader, "the width", &width);
    if (status == CERIA_OK)
        status = read_number(reader, "the height", &height);
    if (status == CERIA_OK && !is_bitmap)
        status = read_number(reader, "the maxval", &maxval);
    if (status != CERIA_OK)
        return status;
    if (maxval == 0 || maxval > UINT16_MAX)
        return ceria_set_error(reader->error, CERIA_INVALID, "the maxval is %zu, not from 1 to 65535",
                               maxval);
    status = describe_picture(image, width, height, channels, maxval > UINT8_MAX ? CERIA_U16 : CERIA_U8,
                              reader->error);
    image->maxval = (unsigned)maxval;
    return status;
}

static ceria_status check_sample(size_t value, const picture *image, ceria_error *error) {
    if (value > image->maxval)
        return ceria_set_error(error, CERIA_INVALID, "a sample is %zu, above the maxval of %u", value,
                               image->maxval);
    return CERIA_OK;
}

/* ---- Plain: P1, P2 and P3 ---- */

static ceria_status read_plain_bit(pnm_reader *reader, size_t *value) {
    const int character = next_after_spaces(reader);
    *value = character == '1' ? 0 : UINT8_MAX;
    return character == '0' || character == '1' ? CERIA_OK : report_stray(reader, character, "a sample");
}

static ceria_status read_plain(pnm_reader *reader, bool is_bitmap, picture *image) {
    for (size_t i = 0, count = sample_count(image); i < count; i++) {
        size_t value = 0;
        ceria_status status =
            is_bitmap ? read_plain_bit(reader, &value) : read_number(reader, "a sample", &value);
        if (status == CERIA_OK)
            status = check_sample(value, image, reader->error);
        if (status != CERIA_OK)
            return status;
        if (image->shape.sample == CERIA_U16)
            ((uint16_t *)image->samples)[i] = (uint16_t)value;
        else
            ((uint8_t *)image->samples)[i] = (uint8_t)value;
    }
    if (isdigit(next_after_spaces(reader)))
        return ceria_set_error(reader->error, CERIA_INVALID, "there are more samples than %zux%zu holds",
                               image->shape.width, image->shape.height);
    return CERIA_OK;
}

/* ---- Raw: P4, P5 and P6 ---- */

enum { MAX_LINE_END = 16 };

/* How many bytes of a raster could be the rest of the header's last line. */
static size_t measure_line_end(int separator, const uint8_t *raster, size_t bytes) {
    for (size_t i = 0; separator != '\n' && i < bytes && i < MAX_LINE_END && isspace(raster[i]); i++)
        if (raster[i] == '\n')
            return i + 1;
    return 0;
}

/* For a raster that seemed to begin after more of the header's last line. */
static ceria_status expect_end(pnm_reader *reader) {
    const int next = next_after_spaces(reader);
    if (next != EOF && next != 'P')
        return ceria_set_error(reader->error, CERIA_INVALID,
                               "there are more bytes than the header calls for; was it copied as text?");
    return CERIA_OK;
}

/* The format ends a header with one character, but some writers use CRLF or leave spaces. Since samples can
 * look the same, only as many bytes to spare show that they did. */
static ceria_status read_raster(pnm_reader *reader, uint8_t *raster, size_t bytes) {
    const ceria_status status = read_bytes(reader->stream, raster, bytes, reader->error);
    const size_t shift = status == CERIA_OK ? measure_line_end(reader->separator, raster, bytes) : 0;
    uint8_t spare[MAX_LINE_END];
    if (shift == 0 || fread(spare, 1, shift, reader->stream) < shift)
        return status;
    memmove(raster, raster + shift, bytes - shift);
    memcpy(raster + bytes - shift, spare, shift);
    return expect_end(reader);
}

static size_t bitmap_row_bytes(const picture *image) {
    return (image->shape.width + 7) / 8;
}

static ceria_status read_raw_bits(pnm_reader *reader, picture *image) {
    const size_t width = image->shape.width, height = image->shape.height,
                 row_bytes = bitmap_row_bytes(image);
    uint8_t *const pixels = image->samples;
    const ceria_status status = read_raster(reader, pixels, row_bytes * height);
    /* From the end, each pixel lands on a byte whose bits have been used. */
    for (size_t y = height; status == CERIA_OK && y-- > 0;)
        for (size_t x = width; x-- > 0;)
            pixels[y * width + x] = pixels[y * row_bytes + x / 8] << x % 8 & 0x80 ? 0 : UINT8_MAX;
    return status;
}

static size_t largest_sample(const picture *image) {
    const size_t count = sample_count(image);
    const uint8_t *const narrow = image->samples;
    const uint16_t *const wide = image->samples;
    uint16_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        const uint16_t value = image->shape.sample == CERIA_U16 ? wide[i] : narrow[i];
        largest = value > largest ? value : largest;
    }
    return largest;
}

static ceria_status take_raw_samples(const picture *image, ceria_error *error) {
    if (HOST_IS_LITTLE_ENDIAN)
        swap_bytes(image->samples, sample_count(image), ceria_sample_bytes(image->shape.sample));
    if (image->maxval == UINT8_MAX || image->maxval == UINT16_MAX)
        return CERIA_OK;
    return check_sample(largest_sample(image), image, error);
}

/* Reads up to the raster, and makes sure that there is one. */
static ceria_status read_start(pnm_reader *reader, picture *image) {
    *image = (picture){0};
    const int letter = getc_unlocked(reader->stream), kind = getc_unlocked(reader->stream) - '0';
    if (letter != 'P' || kind < 1 || kind > 6)
        return ceria_set_error(reader->error, CERIA_INVALID,
                               "not a PBM, PGM or PPM file, which begin with P1 to P6");
    reader->is_plain = kind <= 3;
    reader->is_bitmap = kind % 3 == 1;
    const ceria_status status = read_header(reader, kind % 3 == 0 ? 3 : 1, reader->is_bitmap, image);
    if (status != CERIA_OK)
        return status;
    const size_t raw_bytes =
        reader->is_bitmap ? bitmap_row_bytes(image) * image->shape.height : picture_bytes(image);
    return expect_bytes(reader->stream, reader->is_plain ? sample_count(image) : raw_bytes, reader->error);
}

ceria_status read_pnm(FILE *stream, picture *image, ceria_error *error) {
    pnm_reader reader = {.stream = stream, .error = error};
    ceria_status status = read_start(&reader, image);
    if (status == CERIA_OK)
        status = allocate_samples(image, error);
    if (status != CERIA_OK)
        return status;
    if (reader.is_plain)
        return read_plain(&reader, reader.is_bitmap, image);
    if (reader.is_bitmap)
        return read_raw_bits(&reader, image);
    status = read_raster(&reader, image->samples, picture_bytes(image));
    return status == CERIA_OK ? take_raw_samples(image, error) : status;
}

ceria_status find_pnm_rows(FILE *stream, picture *image, size_t *row_bytes, ceria_error *error) {
    pnm_reader reader = {.stream = stream, .error = error};
    ceria_status status = read_start(&reader, image);
    *row_bytes = 0;
    if (status != CERIA_OK || reader.is_plain || reader.is_bitmap)
        return status;
    const size_t bytes = picture_bytes(image);
    *row_bytes = bytes / image->shape.height;

    /* As read_raster() does, but by seeking. */
    off_t start = ftello(stream);
    uint8_t head[MAX_LINE_END];
    const size_t shift = measure_line_end(reader.separator, head,
                                          fread(head, 1, bytes < sizeof head ? bytes : sizeof head, stream));
    if (shift && fseeko(stream, start + (off_t)(bytes + shift - 1), SEEK_SET) == 0 &&
        getc_unlocked(stream) != EOF) {
        status = expect_end(&reader);
        start += (off_t)shift;
    }
    return status != CERIA_OK || fseeko(stream, start, SEEK_SET) == 0 ? status : report_errno(error);
}

ceria_status read_pnm_rows(FILE *stream, const picture *rows, ceria_error *error) {
    const ceria_status status = read_bytes(stream, rows->samples, picture_bytes(rows), error);
    return status == CERIA_OK ? take_raw_samples(rows, error) : status;
}

/* ---- Writing ---- */

static ceria_status write_swapped(FILE *stream, const uint16_t *samples, size_t count, ceria_error *error) {
    enum { PIECE = 1 << 17 }; /* stays in the cache between the swap and the write */
    uint16_t *const piece = allocate_bytes(PIECE * sizeof *piece, error);
    ceria_status status = piece ? CERIA_OK : CERIA_NO_MEMORY;
    for (size_t done = 0; status == CERIA_OK && done < count; done += PIECE) {
        const size_t length = count - done < PIECE ? count - done : PIECE;
        memcpy(piece, samples + done, length * sizeof *piece);
        swap_bytes(piece, length, sizeof *piece);
        status = write_bytes(stream, piece, length * sizeof *piece, error);
    }
    free(piece);
    return status;
}

ceria_status write_pnm_start(FILE *stream, const picture *image, ceria_error *error) {
    const ceria_picture *const shape = &image->shape;
    if (fprintf(stream, "P%d\n%zu %zu\n%u\n", shape->channels == 1 ? 5 : 6, shape->width, shape->height,
                image->maxval) < 0)
        return report_errno(error);
    return CERIA_OK;
}

ceria_status write_pnm_rows(FILE *stream, const picture *rows, ceria_error *error) {
    if (rows->shape.sample == CERIA_U16 && HOST_IS_LITTLE_ENDIAN)
        return write_swapped(stream, rows->samples, sample_count(rows), error);
    return write_bytes(stream, rows->samples, picture_bytes(rows), error);
}

ceria_status write_pnm(FILE *stream, const picture *image, ceria_error *error) {
    const ceria_status status = write_pnm_start(stream, image, error);
    return status == CERIA_OK ? write_pnm_rows(stream, image, error) : status;
}

ceria_status write_pbm(FILE *stream, const picture *image, ceria_error *error) {
    const size_t width = image->shape.width;
    if (fprintf(stream, "P4\n%zu %zu\n", width, image->shape.height) < 0)
        return report_errno(error);
    for (size_t y = 0; y < image->shape.height; y++) {
        const uint8_t *const row = (const uint8_t *)image->samples + y * width;
        for (size_t first = 0; first < width; first += 8) {
            int bits = 0;
            for (size_t x = first; x < first + 8; x++)
                bits = bits << 1 | (x < width && row[x] <= image->maxval / 2);
            if (putc_unlocked(bits, stream) == EOF)
                return report_errno(error);
        }
    }
    return CERIA_OK;
}
