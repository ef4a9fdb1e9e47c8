/* Turns a program's rows into the channels and the sample type that an encoder stores. */
#include "files/writer.h"

#include "files/bytes.h"
#include "files/codec.h"
#include "files/colors.h"
#include "files/range.h"

#include <stdlib.h>

enum { PIECE_BYTES = 1 << 18 };

struct picture_writer {
    const char *name;
    picture_sink sink;
    size_t pages_begun;
    picture given; /* the caller's description of the page */

    size_t piece_rows;
    void *piece;    /* stored rows; NULL if they need no conversion */
    double *values; /* one row */
};

static ceria_status name_the_output(const picture_writer *writer, ceria_status status, ceria_error *error) {
    if (writer->sink.pages > 1 && status == CERIA_INVALID)
        name_the_page(status, writer->sink.page_index, error);
    return name_the_file(status, writer->name, error);
}

picture_writer *open_writer(const output_file *output, const picture_format *format, size_t pages,
                            ceria_error *error) {
    picture_writer *writer = NULL;
    if (pages > 1 && !format->has_pages)
        ceria_set_error(
            error, CERIA_INVALID,
            "the input has %zu pages, but %s is written with only one; write a .tif, .npy or .pnm file",
            pages, format->name);
    else if (!format->encoder->load || format->encoder->load(format, error) == CERIA_OK)
        writer = allocate_zeros(sizeof *writer + format->encoder->state_bytes, error);
    if (!writer) {
        name_the_file(error->status, output->name, error);
        return NULL;
    }
    writer->name = output->name;
    writer->sink = (picture_sink){output->stream, output->target != NULL, format, pages, .state = writer + 1};
    return writer;
}

/* ---- How a page is stored ---- */

static unsigned stored_maxval(const picture_format *format, const picture *page) {
    const unsigned packed_bits = page->metadata->tiff.bits;
    if (format->samples == SAMPLES_8_BITS)
        return UINT8_MAX;
    if (format->samples == SAMPLES_WITH_MAXVAL || holds_floats(format) ||
        (format->samples == SAMPLES_OF_ANY_TYPE && packed_bits <= 16 &&
         page->maxval == (1U << packed_bits) - 1))
        return page->maxval;
    return page->maxval > UINT8_MAX ? UINT16_MAX : UINT8_MAX;
}

static ceria_status choose_stored_form(const picture_format *format, const picture *page, picture *stored,
                                       ceria_error *error) {
    size_t colors = color_count(page);
    if (format->max_colors <= 3 && colors != 1 && colors != 3)
        return ceria_set_error(
            error, CERIA_INVALID,
            "the picture has %zu bands that are not alpha, which %s cannot hold; write a .tif or .npy file",
            colors, format->name);
    if (format->max_side && (page->shape.width > format->max_side || page->shape.height > format->max_side))
        return ceria_set_error(error, CERIA_INVALID,
                               "%zux%zu is too large for %s, whose limit is %zu pixels a side",
                               page->shape.width, page->shape.height, format->name, format->max_side);
    colors = colors < format->min_colors ? format->min_colors : smaller_size(colors, format->max_colors);
    *stored = *page;
    stored->shape.alpha = page->shape.alpha && format->has_alpha;
    stored->shape.channels = colors + stored->shape.alpha;
    stored->maxval = stored_maxval(format, page);
    stored->stored =
        holds_floats(format) && page->shape.sample != CERIA_F32 ? STORED_PIXELS : output_type(format, page);
    stored->shape.sample = stored->stored != STORED_PIXELS ? CERIA_F32
                           : stored->maxval > UINT8_MAX    ? CERIA_U16
                                                           : CERIA_U8;
    stored->offsets = NULL;
    stored->samples = NULL;
    return CERIA_OK;
}

static bool becomes_pixels(const picture_writer *writer) {
    return writer->given.stored != STORED_PIXELS && writer->sink.page.stored == STORED_PIXELS;
}

static ceria_status prepare_conversion(picture_writer *writer, ceria_error *error) {
    const picture *const given = &writer->given, *const stored = &writer->sink.page;
    free(writer->piece);
    free(writer->values);
    writer->piece = writer->values = NULL;
    const bool changes_meaning =
        becomes_pixels(writer) && (given->shape.alpha || given->metadata->zero_is_white);
    if (sample_number_type(given->shape.sample) == stored_number_type(stored) &&
        given->shape.channels == stored->shape.channels && given->maxval == stored->maxval &&
        !given->offsets && !changes_meaning)
        return CERIA_OK;
    const size_t row_bytes = stored_row_bytes(stored),
                 room = given->shape.channels > 4 ? given->shape.channels : 4;
    writer->piece_rows = smaller_size(1 + PIECE_BYTES / row_bytes, stored->shape.height);
    writer->piece = allocate_bytes(writer->piece_rows * row_bytes, error);
    writer->values = writer->piece ? allocate_bytes(given->shape.width * room * sizeof(double), error) : NULL;
    return writer->values ? CERIA_OK : CERIA_NO_MEMORY;
}

static ceria_status check_page_is_whole(const picture_writer *writer, ceria_error *error) {
    if (writer->sink.next_row != writer->sink.page.shape.height)
        return ceria_set_error(error, CERIA_INVALID, "only %zu of %zu rows were written",
                               writer->sink.next_row, writer->sink.page.shape.height);
    return CERIA_OK;
}

ceria_status begin_page(picture_writer *writer, const picture *page, ceria_error *error) {
    static const picture_metadata no_metadata;
    picture_sink *const sink = &writer->sink;
    ceria_status status = check_page_is_whole(writer, error);
    if (status == CERIA_OK && writer->pages_begun == sink->pages)
        status = ceria_set_error(error, CERIA_INVALID, "there are more pages than were announced");
    if (status != CERIA_OK)
        return name_the_output(writer, status, error);
    writer->given = *page;
    if (!page->metadata)
        writer->given.metadata = &no_metadata;
    sink->previous_page = sink->page;
    sink->page_index = writer->pages_begun++;
    sink->next_row = 0;
    status = choose_stored_form(sink->format, &writer->given, &sink->page, error);
    if (holds_floats(sink->format) && sink->page_index > 0 &&
        sink->page.shape.sample == sink->previous_page.shape.sample)
        sink->page.stored = sink->previous_page.stored; /* an array has one type */
    if (status == CERIA_OK)
        status = prepare_conversion(writer, error);
    if (status == CERIA_OK)
        status = sink->format->encoder->begin_page(sink, error);
    return name_the_output(writer, status, error);
}

/* ---- Rows ---- */

/* Scales the values that are `step` apart, and keeps them from 0 to `white`. */
static void scale_values(double *values, size_t count, size_t step, double factor, double white) {
    for (size_t i = 0; i < count; i++) {
        const double scaled = values[i * step] * factor, raised = scaled > 0 ? scaled : 0;
        values[i * step] = raised < white ? raised : white;
    }
}

static void convert_row(const picture_writer *writer, const void *samples, void *stored_row) {
    const picture *const given = &writer->given, *const stored = &writer->sink.page;
    const size_t channels = given->shape.channels;
    color_row row = {writer->values, given->shape.width, color_count(given), given->shape.alpha,
                     stored->maxval};
    sample_number_type(given->shape.sample)->load(samples, row.values, row.width * channels);
    for (size_t channel = 0; given->offsets && channel < channels; channel++)
        for (size_t x = 0; x < row.width; x++)
            row.values[x * channels + channel] += channel_offset(given, channel);

    if (stored->stored == STORED_PIXELS) {
        if (row.alpha && becomes_pixels(writer))
            scale_values(row.values + row.colors, row.width, channels, given->maxval / full_scale(given),
                         given->maxval);
        scale_values(row.values, row.width * channels, 1, row.scale / given->maxval, row.scale);
        if (becomes_pixels(writer) && given->metadata->zero_is_white)
            invert_colors(&row);
    }
    if (row.alpha && !stored->shape.alpha)
        put_on_white(&row);
    if (row.colors > color_count(stored))
        rgb_to_gray(&row);
    else if (row.colors < color_count(stored))
        gray_to_rgb(&row);
    stored_number_type(stored)->store(row.values, stored_row, row.width * row_channels(&row));
}

static ceria_status check_room(const picture_sink *sink, size_t count, ceria_error *error) {
    if (count > sink->page.shape.height - sink->next_row)
        return ceria_set_error(error, CERIA_INVALID, "there are more rows than the page has");
    return CERIA_OK;
}

ceria_status write_rows(picture_writer *writer, const void *samples, size_t count, ceria_error *error) {
    picture_sink *const sink = &writer->sink;
    const size_t step = writer->piece ? writer->piece_rows : count,
                 row_bytes = picture_row_bytes(&writer->given);
    ceria_status status = check_room(sink, count, error);
    if (status == CERIA_OK && writer->given.shape.sample == CERIA_F32)
        status = check_overflow(samples, count * row_bytes / sizeof(float), error);
    for (size_t done = 0; status == CERIA_OK && done < count; done += step) {
        const size_t rows = smaller_size(step, count - done);
        const char *const from = (const char *)samples + done * row_bytes;
        for (size_t y = 0; writer->piece && y < rows; y++)
            convert_row(writer, from + y * row_bytes,
                        (char *)writer->piece + y * stored_row_bytes(&sink->page));
        status = sink->format->encoder->write(sink, writer->piece ? writer->piece : from, rows, error);
        sink->next_row += rows;
    }
    return name_the_output(writer, status, error);
}

ceria_status skip_output_rows(picture_writer *writer, size_t count, ceria_error *error) {
    picture_sink *const sink = &writer->sink;
    ceria_status status = check_room(sink, count, error);
    if (status != CERIA_OK || count == 0)
        return name_the_output(writer, status, error);
    if (!sink->format->has_plain_rows)
        status = ceria_set_error(error, CERIA_INVALID, "%s cannot be written in parts", sink->format->name);
    else if (fseeko(sink->stream, (off_t)(count * stored_row_bytes(&sink->page)), SEEK_CUR) != 0)
        status = report_errno(error);
    sink->next_row += count;
    return name_the_output(writer, status, error);
}

ceria_status write_page(picture_writer *writer, const picture *page, ceria_error *error) {
    const ceria_status status = begin_page(writer, page, error);
    return status == CERIA_OK ? write_rows(writer, page->samples, page->shape.height, error) : status;
}

ceria_status close_writer(picture_writer *writer, ceria_status status, ceria_error *error) {
    if (!writer)
        return status;
    picture_sink *const sink = &writer->sink;
    const ceria_status earlier = status;
    if (status == CERIA_OK)
        status = check_page_is_whole(writer, error);
    if (status == CERIA_OK && writer->pages_begun < sink->pages)
        status = ceria_set_error(error, CERIA_INVALID, "only %zu of %zu pages were written",
                                 writer->pages_begun, sink->pages);
    if (sink->format->encoder->close)
        status = sink->format->encoder->close(sink, status, error);
    if (earlier == CERIA_OK)
        name_the_file(status, writer->name, error);
    free(writer->piece);
    free(writer->values);
    free(writer);
    return status;
}
