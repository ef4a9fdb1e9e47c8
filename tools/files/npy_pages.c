/* NumPy's .npy files as pictures. The axes are [width], [height][width], [height][width][up to 4 channels],
 * [page][height][width] or [page][height][width][channel]. */
#include "files/bytes.h"
#include "files/codec.h"
#include "files/npy.h"

#include <stdlib.h>
#include <string.h>

typedef struct npy_reader {
    FILE *stream;
    npy_header header;
    const number_type *type;
    picture form;
    bool is_stack;
    size_t row_bytes;
    uint64_t start, page_start; /* of the file's items, and of the page among those */
    void *items;                /* all of them, if the file is in Fortran order */
} npy_reader;

static bool is_npy(const uint8_t start[SIGNATURE_BYTES]) {
    return start[0] == NPY_FIRST_BYTE;
}

static ceria_status describe_array(npy_reader *reader, size_t *pages, ceria_error *error) {
    const npy_header *const header = &reader->header;
    if (!(reader->type = find_npy_type(header->type)))
        return ceria_set_error(error, CERIA_INVALID,
                               "the array's type is '%s', but a picture needs real numbers of up to 64 bits",
                               header->type);
    if (header->axes < 1 || header->axes > 4)
        return ceria_set_error(error, CERIA_INVALID,
                               "the array has %zu axes, but a picture or a stack has 1 to 4", header->axes);
    reader->is_stack = header->axes == 4 || (header->axes == 3 && header->shape[2] > MAX_NPY_CHANNELS);
    const size_t *const shape = header->shape + reader->is_stack, axes = header->axes - reader->is_stack;
    *pages = reader->is_stack ? header->shape[0] : 1;
    if (*pages == 0)
        return ceria_set_error(error, CERIA_INVALID, "the stack is empty");
    const ceria_status status = describe_stored(&reader->form, shape[axes > 1], axes > 1 ? shape[0] : 1,
                                                axes == 3 ? shape[2] : 1, reader->type, error);
    reader->form.axes = header->axes;
    return status;
}

static ceria_status open_npy(void *state, const picture_source *source, size_t *pages, ceria_error *error) {
    npy_reader *const reader = state;
    reader->stream = source->stream;
    ceria_status status = read_npy_header(reader->stream, &reader->header, error);
    if (status == CERIA_OK)
        status = describe_array(reader, pages, error);
    if (status != CERIA_OK)
        return status;
    const size_t item_bytes = reader->type->bytes;
    size_t bytes;
    if (__builtin_mul_overflow(*pages, sample_count(&reader->form) * item_bytes, &bytes))
        return ceria_set_error(error, CERIA_INVALID, "the stack is too large");
    reader->row_bytes = reader->form.shape.width * reader->form.shape.channels * item_bytes;
    reader->start = (uint64_t)ftello(reader->stream);
    status = expect_bytes(reader->stream, bytes, error);
    if (status != CERIA_OK || !reader->header.is_fortran)
        return status;
    if (!(reader->items = allocate_bytes(bytes, error)))
        return CERIA_NO_MEMORY;
    status = read_bytes(reader->stream, reader->items, bytes, error);
    return status == CERIA_OK
               ? undo_fortran_order(&reader->header, &reader->items, bytes / item_bytes, item_bytes, error)
               : status;
}

static ceria_status describe_npy(void *state, size_t index, stored_page *page, ceria_error *error) {
    (void)error;
    npy_reader *const reader = state;
    reader->page_start = (uint64_t)index * reader->form.shape.height * reader->row_bytes;
    *page = (stored_page){reader->form, reader->type, .can_seek = !reader->items,
                          .metadata.is_stack = reader->is_stack};
    return CERIA_OK;
}

static ceria_status read_npy(void *state, size_t first, size_t count, void *samples, ceria_error *error) {
    const npy_reader *const reader = state;
    const uint64_t offset = reader->page_start + first * reader->row_bytes;
    const size_t bytes = count * reader->row_bytes;
    if (reader->items)
        memcpy(samples, (const char *)reader->items + offset, bytes);
    else if (read_bytes_at(reader->stream, reader->start + offset, samples, bytes, error) != CERIA_OK)
        return error->status;
    if (reader->header.is_swapped)
        swap_bytes(samples, bytes / reader->type->bytes, reader->type->bytes);
    return CERIA_OK;
}

static void close_npy(void *state) {
    free(((npy_reader *)state)->items);
}

const picture_decoder npy_decoder = {is_npy, sizeof(npy_reader), open_npy, describe_npy, read_npy, close_npy};

/* An array that came from an array has the same axes, even those of length 1. */
static npy_header header_for(const picture_sink *sink) {
    const picture *const page = &sink->page;
    const bool is_stack = sink->pages > 1 || page->metadata->is_stack;
    npy_header header = {0};
    snprintf(header.type, sizeof header.type, "%s", stored_number_type(page)->code);
    if (is_stack)
        header.shape[header.axes++] = sink->pages;
    if (page->axes != 1 || page->shape.height > 1)
        header.shape[header.axes++] = page->shape.height;
    header.shape[header.axes++] = page->shape.width;
    if (page->shape.channels > 1 || page->axes == 3U + is_stack)
        header.shape[header.axes++] = page->shape.channels;
    return header;
}

static ceria_status begin_npy(picture_sink *sink, ceria_error *error) {
    if (sink->page_index == 0) {
        const npy_header header = header_for(sink);
        return write_npy_header(sink->stream, &header, error);
    }
    const ceria_picture *const now = &sink->page.shape, *const before = &sink->previous_page.shape;
    if (now->width != before->width || now->height != before->height || now->channels != before->channels ||
        now->sample != before->sample)
        return ceria_set_error(error, CERIA_INVALID,
                               "it is %zux%zux%zu and the page before is %zux%zux%zu, but all pages of a "
                               ".npy file must be alike; write a .tif file",
                               now->width, now->height, now->channels, before->width, before->height,
                               before->channels);
    return CERIA_OK;
}

static ceria_status write_npy(picture_sink *sink, const void *samples, size_t count, ceria_error *error) {
    return write_bytes(sink->stream, samples, count * stored_row_bytes(&sink->page), error);
}

const picture_encoder npy_encoder = {.begin_page = begin_npy, .write = write_npy};
