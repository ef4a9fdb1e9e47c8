/* Netpbm's PBM, PGM and PPM. A file may hold several pictures, one after the other. */
#include "files/bytes.h"
#include "files/codec.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct pnm_reader {
    FILE *stream;
    ceria_error *error;
    off_t file_end;
    bool is_alone; /* the file has only one picture */

    /* The current picture. */
    picture form;
    bool is_plain, is_bitmap;
    int separator; /* what ended the last number */
    off_t raster, next_header;
    size_t next_row; /* of a plain one */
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

/* With no `samples`, only checks the rows. */
static ceria_status read_plain_rows(pnm_reader *reader, size_t rows, void *samples) {
    const picture *const form = &reader->form;
    for (size_t i = 0, count = rows * form->shape.width * form->shape.channels; i < count; i++) {
        size_t value = 0;
        ceria_status status =
            reader->is_bitmap ? read_plain_bit(reader, &value) : read_number(reader, "a sample", &value);
        if (status == CERIA_OK)
            status = check_sample(value, form, reader->error);
        if (status != CERIA_OK)
            return status;
        if (samples && form->shape.sample == CERIA_U16)
            ((uint16_t *)samples)[i] = (uint16_t)value;
        else if (samples)
            ((uint8_t *)samples)[i] = (uint8_t)value;
    }
    reader->next_row += rows;
    return CERIA_OK;
}

/* ---- Raw: P4, P5 and P6 ---- */

enum { MAX_LINE_END = 16 };

static size_t raw_row_bytes(const pnm_reader *reader) {
    return reader->is_bitmap ? (reader->form.shape.width + 7) / 8 : picture_row_bytes(&reader->form);
}

/* The format ends a header with one character, but some writers use CRLF or leave spaces. Samples can look
 * the same, so such bytes are skipped only if the file has as many to spare. */
static size_t measure_line_end(pnm_reader *reader, size_t raster_bytes) {
    const size_t spare = (size_t)(reader->file_end - reader->raster) - raster_bytes;
    for (size_t length = 1;
         reader->separator != '\n' && length <= MAX_LINE_END && length <= spare && length <= raster_bytes;
         length++) {
        const int character = getc_unlocked(reader->stream);
        if (character == '\n')
            return length;
        if (!isspace(character))
            break;
    }
    return 0;
}

/* From the end, each pixel lands on a byte whose bits have been used. */
static void expand_bits(uint8_t *pixels, size_t width, size_t rows) {
    for (size_t y = rows; y-- > 0;)
        for (size_t x = width; x-- > 0;)
            pixels[y * width + x] = pixels[y * ((width + 7) / 8) + x / 8] << x % 8 & 0x80 ? 0 : UINT8_MAX;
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

/* ---- Finding the pictures ---- */

static ceria_status seek_to(pnm_reader *reader, off_t place) {
    return fseeko(reader->stream, place, SEEK_SET) == 0 ? CERIA_OK : report_errno(reader->error);
}

/* Looks at what follows a raster. A few stray bytes are harmless, but more might be another picture. */
static ceria_status find_next_header(pnm_reader *reader, size_t raster_bytes, bool was_shifted) {
    const int next = next_after_spaces(reader);
    reader->next_header = next == 'P' ? ftello(reader->stream) - 1 : 0;
    if (next == 'P' || next == EOF)
        return CERIA_OK;
    if (reader->is_plain && isdigit(next))
        return ceria_set_error(reader->error, CERIA_INVALID, "there are more samples than %zux%zu holds",
                               reader->form.shape.width, reader->form.shape.height);
    if (was_shifted || (size_t)(reader->file_end - ftello(reader->stream)) > raster_bytes)
        return ceria_set_error(reader->error, CERIA_INVALID,
                               "there are more bytes than the header calls for; was it copied as text?");
    return CERIA_OK;
}

/* Reads the next header, and finds where its raster starts and ends. */
static ceria_status find_picture(pnm_reader *reader) {
    ceria_status status = seek_to(reader, reader->next_header);
    if (status != CERIA_OK)
        return status;
    const int letter = getc_unlocked(reader->stream), kind = getc_unlocked(reader->stream) - '0';
    if (letter != 'P' || kind < 1 || kind > 6)
        return ceria_set_error(reader->error, CERIA_INVALID,
                               "not a PBM, PGM or PPM file, which begin with P1 to P6");
    reader->is_plain = kind <= 3;
    reader->is_bitmap = kind % 3 == 1;
    status = read_header(reader, kind % 3 == 0 ? 3 : 1, reader->is_bitmap, &reader->form);
    if (status != CERIA_OK)
        return status;
    const size_t height = reader->form.shape.height;
    const size_t bytes = reader->is_plain ? sample_count(&reader->form) : raw_row_bytes(reader) * height;
    reader->raster = ftello(reader->stream);
    status = expect_bytes(reader->stream, bytes, reader->error);
    if (status != CERIA_OK)
        return status;
    const size_t shift = reader->is_plain ? 0 : measure_line_end(reader, bytes);
    reader->raster += (off_t)shift;
    status = reader->is_plain ? read_plain_rows(reader, height, NULL)
                              : seek_to(reader, reader->raster + (off_t)bytes);
    return status == CERIA_OK ? find_next_header(reader, bytes, shift > 0) : status;
}

/* ---- The decoder ---- */

static bool is_pnm(const uint8_t start[SIGNATURE_BYTES]) {
    return start[0] == 'P' && isdigit(start[1]);
}

static ceria_status open_pnm(void *state, const picture_source *source, size_t *pages, ceria_error *error) {
    pnm_reader *const reader = state;
    *reader = (pnm_reader){source->stream, error, .file_end = (off_t)source->bytes};
    do {
        const ceria_status status = find_picture(reader);
        if (status != CERIA_OK)
            return *pages ? name_the_page(status, *pages, error) : status;
        ++*pages;
    } while (reader->next_header);
    reader->is_alone = *pages == 1;
    return CERIA_OK;
}

static ceria_status describe_pnm(void *state, size_t index, stored_page *page, ceria_error *error) {
    pnm_reader *const reader = state;
    reader->error = error;
    (void)index;
    const ceria_status status = reader->is_alone ? CERIA_OK : find_picture(reader);
    reader->next_row = 0;
    page->form = reader->form;
    page->can_seek = !reader->is_plain;
    return status == CERIA_OK ? seek_to(reader, reader->raster) : status;
}

static ceria_status read_pnm(void *state, size_t first, size_t count, void *samples, ceria_error *error) {
    pnm_reader *const reader = state;
    reader->error = error;
    if (reader->is_plain) {
        const ceria_status status = read_plain_rows(reader, first - reader->next_row, NULL);
        return status == CERIA_OK ? read_plain_rows(reader, count, samples) : status;
    }
    const size_t row_bytes = raw_row_bytes(reader);
    const ceria_status status = read_bytes_at(reader->stream, (uint64_t)reader->raster + first * row_bytes,
                                              samples, count * row_bytes, error);
    if (status != CERIA_OK)
        return status;
    picture rows = reader->form;
    rows.shape.height = count;
    rows.samples = samples;
    if (reader->is_bitmap)
        expand_bits(samples, rows.shape.width, count);
    return take_raw_samples(&rows, error);
}

const picture_decoder pnm_decoder = {is_pnm, sizeof(pnm_reader), open_pnm, describe_pnm, read_pnm, NULL};

/* ---- The encoders ---- */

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

static ceria_status begin_pnm(picture_sink *sink, ceria_error *error) {
    const ceria_picture *const shape = &sink->page.shape;
    if (fprintf(sink->stream, "P%d\n%zu %zu\n%u\n", shape->channels == 1 ? 5 : 6, shape->width, shape->height,
                sink->page.maxval) < 0)
        return report_errno(error);
    return CERIA_OK;
}

static ceria_status write_pnm(picture_sink *sink, const void *samples, size_t count, ceria_error *error) {
    const size_t bytes = count * picture_row_bytes(&sink->page);
    if (sink->page.shape.sample == CERIA_U16 && HOST_IS_LITTLE_ENDIAN)
        return write_swapped(sink->stream, samples, bytes / sizeof(uint16_t), error);
    return write_bytes(sink->stream, samples, bytes, error);
}

const picture_encoder pnm_encoder = {.begin_page = begin_pnm, .write = write_pnm};

static ceria_status begin_pbm(picture_sink *sink, ceria_error *error) {
    if (fprintf(sink->stream, "P4\n%zu %zu\n", sink->page.shape.width, sink->page.shape.height) < 0)
        return report_errno(error);
    return CERIA_OK;
}

/* The darker half of the range is black. */
static ceria_status write_pbm(picture_sink *sink, const void *samples, size_t count, ceria_error *error) {
    const size_t width = sink->page.shape.width;
    for (size_t y = 0; y < count; y++) {
        const uint8_t *const row = (const uint8_t *)samples + y * width;
        for (size_t first = 0; first < width; first += 8) {
            int bits = 0;
            for (size_t x = first; x < first + 8; x++)
                bits = bits << 1 | (x < width && row[x] <= UINT8_MAX / 2);
            if (putc_unlocked(bits, sink->stream) == EOF)
                return report_errno(error);
        }
    }
    return CERIA_OK;
}

const picture_encoder pbm_encoder = {.begin_page = begin_pbm, .write = write_pbm};
