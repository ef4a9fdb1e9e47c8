/* Turns a decoder's rows into what the library takes: upright, in grey, RGB or bands, as pixels or floats. */
#include "files/reader.h"

#include "files/bytes.h"
#include "files/codec.h"
#include "files/colors.h"
#include "files/orientation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Rows pass through the stages in pieces that stay in the cache. */
enum { PIECE_BYTES = 1 << 18, TURNED_ROWS = 32, OFFSET_ROWS = 8 };

typedef struct current_page {
    stored_page stored;
    picture form; /* as the caller gets it */
    bool makes_gray;
    double no_data; /* the value that marks a missing pixel, or NaN */
    size_t next_row;
    size_t stored_row_bytes, row_bytes, piece_rows; /* all before turning */
    ink_transform *inks;
    void *piece;    /* stored rows; NULL if they need no conversion */
    double *values; /* one row */
    void *upright;  /* the whole page, if it is turned and is read in parts */
} current_page;

struct picture_reader {
    const char *name;
    FILE *own_stream;
    picture_source source;
    metadata_store store;
    const picture_decoder *decoder;
    void *state;
    size_t pages, pages_begun;
    current_page page;
};

/* ---- Opening ---- */

/* Decoders count the pages first, so they need a file in which they can seek. */
static ceria_status make_seekable(picture_reader *reader, const uint8_t *start, size_t length,
                                  ceria_error *error) {
    picture_source *const source = &reader->source;
    struct stat facts;
    if (fstat(fileno(source->stream), &facts) == 0 && S_ISREG(facts.st_mode) &&
        ftello(source->stream) == (off_t)length) {
        source->bytes = (uint64_t)facts.st_size;
    } else {
        FILE *const copy = open_scratch_file(error);
        if (!copy)
            return error->status;
        const bool is_copied = write_bytes(copy, start, length, error) == CERIA_OK &&
                               copy_stream(source->stream, copy, error) == CERIA_OK;
        if (reader->own_stream)
            fclose(reader->own_stream);
        source->stream = reader->own_stream = copy;
        source->bytes = (uint64_t)ftello(copy);
        if (!is_copied)
            return name_the_file(error->status, "copying it to a temporary file", error);
    }
    return CERIA_OK;
}

static ceria_status open_decoder(picture_reader *reader, ceria_error *error) {
    reader->pages = reader->pages_begun = 0;
    memset(reader->state, 0, reader->decoder->state_bytes);
    if (fseeko(reader->source.stream, 0, SEEK_SET) != 0)
        return report_errno(error);
    return reader->decoder->open(reader->state, &reader->source, &reader->pages, error);
}

static ceria_status start_decoder(picture_reader *reader, FILE *stream, ceria_error *error) {
    uint8_t start[SIGNATURE_BYTES] = {0};
    const size_t length = fread(start, 1, sizeof start, stream);
    if (ferror(stream))
        return report_errno(error);
    if (length == 0)
        return ceria_set_error(error, CERIA_INVALID, "the file is empty");
    reader->source = (picture_source){stream, .store = &reader->store};
    if (!(reader->decoder = find_decoder(start, error)) ||
        make_seekable(reader, start, length, error) != CERIA_OK ||
        !(reader->state = allocate_zeros(reader->decoder->state_bytes, error)))
        return error->status;
    return open_decoder(reader, error);
}

static picture_reader *start_reader(FILE *stream, bool owns_stream, const char *name, ceria_error *error) {
    picture_reader *const reader = allocate_zeros(sizeof *reader + strlen(name) + 1, error);
    if (reader) {
        reader->name = memcpy(reader + 1, name, strlen(name) + 1);
        reader->own_stream = owns_stream ? stream : NULL;
        if (start_decoder(reader, stream, error) == CERIA_OK)
            return reader;
    } else if (owns_stream) {
        fclose(stream);
    }
    close_reader(reader);
    name_the_file(error->status, name, error);
    return NULL;
}

picture_reader *open_stream_reader(FILE *stream, const char *name, ceria_error *error) {
    return start_reader(stream, false, name, error);
}

picture_reader *open_reader(const char *path, ceria_error *error) {
    if (strcmp(path, "-") == 0)
        return open_stream_reader(stdin, input_name(path), error);
    FILE *const stream = fopen(path, "rbe");
    if (stream)
        return start_reader(stream, true, path, error);
    name_the_file(report_errno(error), path, error);
    return NULL;
}

static void clear_page(current_page *page) {
    close_ink_transform(page->inks);
    free(page->piece);
    free(page->values);
    free(page->upright);
    *page = (current_page){0};
}

static void close_decoder(picture_reader *reader) {
    clear_page(&reader->page);
    if (reader->state && reader->decoder->close)
        reader->decoder->close(reader->state);
}

ceria_status rewind_reader(picture_reader *reader, ceria_error *error) {
    close_decoder(reader);
    return name_the_file(open_decoder(reader, error), reader->name, error);
}

void close_reader(picture_reader *reader) {
    if (!reader)
        return;
    close_decoder(reader);
    if (reader->own_stream)
        fclose(reader->own_stream);
    free_metadata_store(&reader->store);
    free(reader->state);
    free(reader);
}

size_t page_count(const picture_reader *reader) {
    return reader->pages;
}

ceria_status refuse_pages(const picture_reader *reader, ceria_error *error) {
    return name_the_file(ceria_set_error(error, CERIA_INVALID,
                                         "it has %zu pages, but must be a single picture", reader->pages),
                         reader->name, error);
}

static ceria_status name_the_source(const picture_reader *reader, ceria_status status, ceria_error *error) {
    if (reader->pages > 1)
        name_the_page(status, reader->pages_begun - 1, error);
    return name_the_file(status, reader->name, error);
}

/* ---- Converting rows ---- */

/* Leaves the row's values in `page->values`, with their offsets. */
static color_row load_row(const current_page *page, const void *stored_row) {
    const stored_page *const stored = &page->stored;
    color_row row = {page->values, stored->form.shape.width, color_count(&stored->form),
                     stored->form.shape.alpha, full_scale(&stored->form)};
    stored->type->load(stored_row, row.values, row.width * row_channels(&row));
    if (stored->is_premultiplied)
        divide_by_alpha(&row);
    if (stored->model == MODEL_INVERTED)
        invert_colors(&row);
    else if (stored->model == MODEL_CMYK)
        cmyk_to_rgb(&row, page->inks);
    else if (stored->model >= MODEL_CIELAB)
        lab_to_rgb(&row, stored->model == MODEL_SIGNED_LAB ? INT16_MAX : row.scale,
                   stored->model != MODEL_ICCLAB);
    if (page->makes_gray)
        rgb_to_gray(&row);
    return row;
}

static void convert_row(const current_page *page, const void *stored_row, void *samples) {
    const picture *const form = &page->form;
    const size_t width = page->stored.form.shape.width, channels = form->shape.channels;
    if (page->makes_gray && channels == 1 && form->shape.sample == CERIA_U8 &&
        page->stored.model <= MODEL_GRAY_AS_RGB) {
        const uint8_t *const rgb = stored_row; /* the usual case, without doubles */
        for (size_t x = 0; x < width; x++)
            ((uint8_t *)samples)[x] =
                (uint8_t)((299U * rgb[3 * x] + 587U * rgb[3 * x + 1] + 114U * rgb[3 * x + 2] + 500) / 1000);
        return;
    }
    double *const values = load_row(page, stored_row).values;
    for (size_t channel = 0; form->offsets && channel < channels; channel++)
        for (size_t x = 0; x < width; x++)
            values[x * channels + channel] -= form->offsets[channel];
    const number_type *const type = sample_number_type(form->shape.sample);
    if (form->stored == STORED_PIXELS && form->maxval < type->most)
        for (size_t i = 0; i < width * channels; i++)
            values[i] = values[i] < form->maxval ? values[i] : form->maxval;
    type->store(values, samples, width * channels);
}

/* A filter would mix such a marker into the real values around it. */
static ceria_status refuse_missing_pixels(const current_page *page, const char *stored_row,
                                          ceria_error *error) {
    const picture *const form = &page->stored.form;
    const size_t channels = form->shape.channels, colors = color_count(form);
    page->stored.type->load(stored_row, page->values, form->shape.width * channels);
    for (size_t x = 0; x < form->shape.width; x++) {
        size_t color = 0;
        while (color < colors && page->values[x * channels + color] == page->no_data)
            color++;
        if (color == colors)
            return ceria_set_error(error, CERIA_INVALID,
                                   "some pixels have its no-data value of %.10g, which would be mixed into "
                                   "the others; fill them first, or remove that tag",
                                   page->no_data);
    }
    return CERIA_OK;
}

/* Gives rows as they lie in the file, before turning. */
static ceria_status read_converted(picture_reader *reader, size_t first, size_t count, char *samples,
                                   ceria_error *error) {
    const current_page *const page = &reader->page;
    const bool has_floats = page->form.shape.sample == CERIA_F32;
    const size_t step = page->piece || has_floats ? page->piece_rows : count;
    ceria_status status = CERIA_OK;
    for (size_t done = 0; status == CERIA_OK && done < count; done += step) {
        const size_t rows = smaller_size(step, count - done);
        char *const to = samples + done * page->row_bytes;
        status =
            reader->decoder->read(reader->state, first + done, rows, page->piece ? page->piece : to, error);
        for (size_t y = 0; status == CERIA_OK && page->piece && y < rows; y++) {
            const char *const row = (char *)page->piece + y * page->stored_row_bytes;
            status = isnan(page->no_data) ? CERIA_OK : refuse_missing_pixels(page, row, error);
            convert_row(page, row, to + y * page->row_bytes);
        }
        if (status == CERIA_OK && has_floats)
            status = check_finite((const float *)to, rows * page->row_bytes / sizeof(float), error);
    }
    return status;
}

static ceria_status read_upright(picture_reader *reader, void *samples, ceria_error *error) {
    const current_page *const page = &reader->page;
    const size_t height = page->stored.form.shape.height;
    picture upright = page->form;
    upright.samples = samples;
    char *const rows = allocate_bytes(smaller_size(TURNED_ROWS, height) * page->row_bytes, error);
    ceria_status status = rows ? CERIA_OK : CERIA_NO_MEMORY;
    for (size_t first = 0; status == CERIA_OK && first < height; first += TURNED_ROWS) {
        const size_t count = smaller_size(TURNED_ROWS, height - first);
        status = read_converted(reader, first, count, rows, error);
        if (status == CERIA_OK)
            place_upright(page->stored.orientation, rows, first, count, &upright);
    }
    free(rows);
    return status;
}

/* ---- Starting a page ---- */

/* An offset need not be exact, so a few rows spread over the page decide it. */
static ceria_status find_offsets(picture_reader *reader, ceria_error *error) {
    current_page *const page = &reader->page;
    const size_t height = page->stored.form.shape.height, rows = smaller_size(OFFSET_ROWS, height);
    const size_t channels = page->form.shape.channels, colors = color_count(&page->form);
    value_range *const ranges = allocate_zeros(colors * sizeof *ranges, error);
    ceria_status status = ranges ? CERIA_OK : CERIA_NO_MEMORY;
    for (size_t i = 0; i < rows && status == CERIA_OK; i++) {
        status =
            reader->decoder->read(reader->state, (2 * i + 1) * height / (2 * rows), 1, page->piece, error);
        if (status != CERIA_OK)
            break;
        const color_row row = load_row(page, page->piece);
        for (size_t color = 0; color < colors; color++)
            ranges[color] =
                widen_range(i ? ranges[color] : EMPTY_RANGE, row.values + color, row.width, channels);
    }
    double *offsets = NULL;
    for (size_t color = 0; status == CERIA_OK && color < colors; color++) {
        const double offset = choose_offset(ranges[color]);
        if (offset != 0 &&
            (offsets || (offsets = keep_bytes(&reader->store, NULL, channels * sizeof *offsets))))
            offsets[color] = offset;
    }
    page->form.offsets = offsets;
    free(ranges);
    return status;
}

static ceria_status choose_colors(current_page *page, bool as_gray, ceria_error *error) {
    stored_page *const stored = &page->stored;
    picture *const form = &page->form;
    const size_t colors = stored->model == MODEL_CMYK ? 3 : color_count(form);
    if (as_gray && colors != 1 && colors != 3)
        return ceria_set_error(
            error, CERIA_INVALID,
            "it has %zu bands, and only RGB can be made grey; write a .tif or .npy file in full", colors);
    page->makes_gray = colors == 3 && (as_gray || stored->model == MODEL_GRAY_AS_RGB);
    form->shape.channels = (page->makes_gray ? 1 : colors) + form->shape.alpha;
    form->axes -= page->makes_gray && form->axes;
    if (page->makes_gray || stored->model >= MODEL_CMYK)
        forget_layout(&stored->metadata);

    const byte_string profile = profile_for(&stored->metadata, 4);
    if (stored->model == MODEL_CMYK && profile.data && !(page->inks = open_ink_transform(profile, error)))
        return error->status;
    return CERIA_OK;
}

/* The text may have more digits than the samples. */
static double find_no_data(const stored_page *stored) {
    const char *const text = stored->metadata.parts[PART_NO_DATA].data;
    char *end = NULL;
    const double value = text ? strtod(text, &end) : 0;
    if (end == text)
        return NAN;
    return stored->type->stored == STORED_F32 ? (double)strtof(text, NULL) : value;
}

static ceria_status prepare_conversion(current_page *page, ceria_error *error) {
    const stored_page *const stored = &page->stored;
    const size_t width = stored->form.shape.width, row_samples = width * stored->form.shape.channels;
    page->row_bytes = picture_row_bytes(&page->form);
    page->stored_row_bytes = row_samples * stored->type->bytes;
    page->piece_rows = smaller_size(1 + PIECE_BYTES / page->stored_row_bytes, stored->form.shape.height);
    page->no_data = find_no_data(stored);
    if (isnan(page->no_data) && stored->type == sample_number_type(page->form.shape.sample) &&
        stored->model == MODEL_PLAIN && !stored->is_premultiplied && !page->makes_gray)
        return CERIA_OK;
    page->piece = allocate_bytes(page->piece_rows * page->stored_row_bytes, error);
    page->values = page->piece ? allocate_bytes(row_samples * sizeof(double), error) : NULL;
    return page->values ? CERIA_OK : CERIA_NO_MEMORY;
}

static void swap_axes(current_page *page) {
    picture_metadata *const metadata = &page->stored.metadata;
    const double x_resolution = metadata->x_resolution;
    metadata->x_resolution = metadata->y_resolution;
    metadata->y_resolution = x_resolution;
    page->form.shape.width = page->stored.form.shape.height;
    page->form.shape.height = page->stored.form.shape.width;
    forget_layout(metadata);
}

static ceria_status start_page(picture_reader *reader, bool as_gray, ceria_error *error) {
    current_page *const page = &reader->page;
    stored_page *const stored = &page->stored;
    ceria_status status = reader->decoder->describe(reader->state, reader->pages_begun++, stored, error);
    if (status != CERIA_OK)
        return status;
    if (!stored->type)
        stored->type = stored_number_type(&stored->form);
    page->form = stored->form;
    status = choose_colors(page, as_gray, error);
    if (status == CERIA_OK)
        status = prepare_conversion(page, error);
    if (status == CERIA_OK && exceeds_float(stored->type))
        status = find_offsets(reader, error);
    if (swaps_axes(stored->orientation))
        swap_axes(page);
    page->form.metadata = keep_bytes(&reader->store, &stored->metadata, sizeof stored->metadata);
    if (status == CERIA_OK && reader->store.lacks_memory)
        status = ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory for its metadata");
    return status;
}

ceria_status next_page(picture_reader *reader, bool as_gray, picture *page, ceria_error *error) {
    clear_page(&reader->page);
    const ceria_status status = reader->pages_begun < reader->pages
                                    ? start_page(reader, as_gray, error)
                                    : ceria_set_error(error, CERIA_INVALID, "there is no further page");
    *page = reader->page.form;
    return name_the_source(reader, status, error);
}

/* ---- Rows ---- */

static ceria_status read_turned(picture_reader *reader, size_t first, size_t count, void *samples,
                                ceria_error *error) {
    current_page *const page = &reader->page;
    if (count == page->form.shape.height)
        return read_upright(reader, samples, error);
    if (!page->upright && (!(page->upright = allocate_bytes(picture_bytes(&page->form), error)) ||
                           read_upright(reader, page->upright, error) != CERIA_OK))
        return error->status;
    const size_t row_bytes = picture_row_bytes(&page->form);
    memcpy(samples, (char *)page->upright + first * row_bytes, count * row_bytes);
    return CERIA_OK;
}

ceria_status skip_rows(picture_reader *reader, size_t count, ceria_error *error) {
    current_page *const page = &reader->page;
    if (count > page->form.shape.height - page->next_row)
        return name_the_source(reader, ceria_set_error(error, CERIA_INVALID, "there are no further rows"),
                               error);
    page->next_row += count;
    return CERIA_OK;
}

bool can_seek_rows(const picture_reader *reader) {
    return reader->page.stored.can_seek && !is_turned(reader->page.stored.orientation);
}

ceria_status read_rows(picture_reader *reader, void *samples, size_t count, ceria_error *error) {
    const size_t first = reader->page.next_row;
    const ceria_status status = skip_rows(reader, count, error);
    if (status != CERIA_OK || count == 0)
        return status;
    return name_the_source(reader,
                           is_turned(reader->page.stored.orientation)
                               ? read_turned(reader, first, count, samples, error)
                               : read_converted(reader, first, count, samples, error),
                           error);
}

ceria_status read_page(picture_reader *reader, bool as_gray, picture *page, ceria_error *error) {
    ceria_status status = next_page(reader, as_gray, page, error);
    if (status == CERIA_OK)
        status = name_the_source(reader, allocate_samples(page, error), error);
    return status == CERIA_OK ? read_rows(reader, page->samples, page->shape.height, error) : status;
}
