#include "wavelet/signal_file.h"

#include "files/bytes.h"
#include "files/range.h"

#include <string.h>

signal_data describe_signal(size_t axes, const size_t *shape) {
    signal_data signal = {
        .axes = axes,
        .image = {{.width = shape[axes - 1], .height = 1, .channels = 1, .sample = CERIA_F32},
                  .maxval = UINT8_MAX,
                  .stored = STORED_F32,
                  .offset_gain = 1}};
    memcpy(signal.shape, shape, axes * sizeof *shape);
    for (size_t axis = 0; axis + 1 < axes; axis++)
        signal.image.shape.height *= shape[axis];
    return signal;
}

/* ---- Input ---- */

static bool is_picture(const npy_header *header) {
    if (header->axes == 2)
        return describe_picture(&(picture){0}, header->shape[1], header->shape[0], 1, CERIA_U8, NULL) ==
               CERIA_OK;
    return header->axes == 4 || (header->axes == 3 && header->shape[2] <= MAX_NPY_CHANNELS);
}

/* Its header decides whether a .npy file is read again as a picture, so a pipe is copied first. */
static ceria_status open_array(signal_input *input, FILE **stream, ceria_error *error) {
    if (ftello(*stream) != 0) {
        FILE *const copy = open_scratch_file(error);
        const bool is_copied = copy && copy_stream(*stream, copy, error) == CERIA_OK;
        if (input->own_stream)
            fclose(input->own_stream);
        *stream = input->own_stream = copy;
        if (!is_copied)
            return error->status;
        if (fseeko(copy, 0, SEEK_SET) != 0)
            return report_errno(error);
    }
    const npy_array *const array = &input->array.array;
    if (open_npy_array(*stream, true, &input->array, error) != CERIA_OK)
        return error->status;
    if (array->axes < 1 || array->axes > 4)
        return ceria_set_error(error, CERIA_INVALID,
                               "the array has %zu axes, but must have 1 to 3, or 4 for a stack with channels",
                               array->axes);
    if (array->is_complex || float_count(array) == 0)
        return ceria_set_error(error, CERIA_INVALID, "the array is %s",
                               array->is_complex ? "complex, but must be real" : "empty");
    return !is_picture(&input->array.header) || fseeko(*stream, 0, SEEK_SET) == 0 ? CERIA_OK
                                                                                  : report_errno(error);
}

ceria_status open_signal_input(signal_input *input, const char *path, bool as_gray, ceria_error *error) {
    *input = (signal_input){input_name(path), as_gray, .pages = 1};
    FILE *stream = strcmp(path, "-") == 0 ? stdin : (input->own_stream = fopen(path, "rbe"));
    if (!stream)
        return name_the_file(report_errno(error), path, error);
    if (ungetc(getc(stream), stream) == NPY_FIRST_BYTE) {
        const ceria_status status = open_array(input, &stream, error);
        if (status != CERIA_OK || !is_picture(&input->array.header))
            return name_the_file(status, input->name, error);
    }
    if (!(input->reader = open_stream_reader(stream, input->name, error)))
        return error->status;
    input->pages = page_count(input->reader);
    return CERIA_OK;
}

ceria_status read_signal(signal_input *input, signal_data *signal, ceria_error *error) {
    if (input->reader) {
        picture page;
        const ceria_status status = read_page(input->reader, input->as_gray, &page, error);
        *signal = (signal_data){2, {page.shape.height, page.shape.width}, page};
        return status;
    }
    npy_input *const array = &input->array;
    const ceria_status status = load_npy_array(array, error);
    *signal = describe_signal(array->array.axes, array->array.shape);
    signal->image.samples = array->array.values;
    signal->image.stored = array->type->stored == STORED_PIXELS ? STORED_F32 : array->type->stored;
    signal->image.offsets = array->offset != 0 ? &array->offset : NULL;
    return name_the_file(status, input->name, error);
}

void close_signal_input(signal_input *input) {
    close_reader(input->reader);
    if (input->own_stream)
        fclose(input->own_stream);
    *input = (signal_input){0};
}

/* ---- Output ---- */

const picture_format *find_signal_format(const char *path, size_t axes, ceria_error *error) {
    const picture_format *const format = find_output_format(path);
    const char *const dot = strrchr(path, '.');
    if (axes == 2 || holds_floats(format))
        return format;
    if (!dot || strchr(dot, '/'))
        return find_output_format(".npy");
    name_the_file(
        ceria_set_error(error, CERIA_INVALID, "a %zu-D result is not a picture; write a .npy file", axes),
        path, error);
    return NULL;
}

ceria_status open_signal_output(signal_output *output, const char *path, const picture_format *format,
                                size_t pages, ceria_error *error) {
    output->format = format;
    const ceria_status status = open_picture_output(&output->file, path, format, error);
    if (status != CERIA_OK)
        return status;
    output->writer = open_writer(&output->file, format, pages, error);
    return output->writer ? CERIA_OK : error->status;
}

ceria_status write_signal(signal_output *output, signal_data *signal, ceria_error *error) {
    if (signal->axes == 2)
        return write_page(output->writer, &signal->image, error);
    close_writer(output->writer, CERIA_CANCELLED, error); /* it has written nothing */
    output->writer = NULL;
    npy_array array = {.axes = signal->axes, .values = signal->image.samples};
    memcpy(array.shape, signal->shape, sizeof signal->shape);
    const double offset = channel_offset(&signal->image, 0);
    ceria_status status = check_overflow(array.values, float_count(&array), error);
    if (status == CERIA_OK)
        status = offset == 0 ? write_npy_array(output->file.stream, &array, error)
                             : write_npy_with_offset(output->file.stream, &array, offset, error);
    return name_the_file(status, output->file.name, error);
}

ceria_status close_signal_output(signal_output *output, ceria_status status, ceria_error *error) {
    status = close_writer(output->writer, status, error);
    output->writer = NULL;
    return close_outputs(&output->file, 1, status, error);
}

/* All pages of a stack get the same scale, for which the input's range has to do. */
void stretch_signal(const picture_format *format, picture *result, value_range input, size_t pages) {
    stretch_result(format, result, pages > 1 ? input : find_range(result),
                   stretches_from_least(result, input));
}
