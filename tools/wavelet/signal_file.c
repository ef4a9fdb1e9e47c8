#include "wavelet/signal_file.h"

#include "files/bytes.h"
#include "files/npy.h"

#include <stdlib.h>
#include <string.h>

signal_data describe_signal(size_t axes, const size_t *shape, size_t channels, unsigned maxval) {
    signal_data signal = {
        .axes = axes,
        .image = {{shape[axes - 1], 1, channels, .alpha = channels % 2 == 0, CERIA_F32}, .maxval = maxval}};
    memcpy(signal.shape, shape, axes * sizeof *shape);
    for (size_t axis = 0; axis + 1 < axes; axis++)
        signal.image.shape.height *= shape[axis];
    return signal;
}

static ceria_status read_array(FILE *stream, signal_data *signal, ceria_error *error) {
    npy_array array;
    const ceria_status status = read_npy_array(stream, &array, error);
    if (status == CERIA_OK && array.axes >= 1 && array.axes <= CERIA_MAX_RANK)
        *signal = describe_signal(array.axes, array.shape, 1, UINT8_MAX);
    signal->image.samples = array.values;
    if (status != CERIA_OK)
        return status;
    if (!signal->axes)
        return ceria_set_error(error, CERIA_INVALID, "the array has %zu axes, but may have 1, 2 or 3",
                               array.axes);
    if (array.is_complex || float_count(&array) == 0)
        return ceria_set_error(error, CERIA_INVALID, "the array is %s",
                               array.is_complex ? "complex, but must be real" : "empty");
    return CERIA_OK;
}

static ceria_status read_either(FILE *stream, void *result, ceria_error *error) {
    signal_data *const signal = result;
    if (ungetc(getc(stream), stream) == NPY_FIRST_BYTE)
        return read_array(stream, signal, error);
    const ceria_status status = read_any_picture(stream, &signal->image, error);
    *signal = (signal_data){2, {signal->image.shape.height, signal->image.shape.width}, signal->image};
    return status;
}

ceria_status read_signal(const char *path, bool gray, bool prefers_picture, signal_data *signal,
                         ceria_error *error) {
    *signal = (signal_data){0};
    ceria_status status = read_path(path, read_either, signal, error);
    if (status == CERIA_OK && (prefers_picture || gray) && signal->axes == 3 &&
        signal->shape[2] <= CERIA_MAX_CHANNELS) {
        const signal_data volume = *signal;
        *signal = describe_signal(2, volume.shape, volume.shape[2], UINT8_MAX);
        signal->image.samples = volume.image.samples;
    }
    if (status == CERIA_OK && gray && color_count(&signal->image) > 1) {
        const picture color = signal->image;
        status = convert_channels(&color, 1 + color.shape.alpha, &signal->image, error);
        free(color.samples);
    }
    return status;
}

ceria_status make_output_signal(const signal_data *like, const char *path, signal_data *result,
                                ceria_error *error) {
    const picture_format *const format = find_output_format(path);
    const char *const dot = strrchr(path, '.');
    const bool has_extension = dot && !strchr(dot, '/');
    *result = describe_signal(like->axes, like->shape, like->image.shape.channels, like->image.maxval);
    if (!holds_floats(format) && like->axes == 2)
        result->image.shape.sample = like->image.maxval > UINT8_MAX ? CERIA_U16 : CERIA_U8;
    else if (!holds_floats(format) && has_extension)
        return name_the_file(ceria_set_error(error, CERIA_INVALID,
                                             "a %zu-D result is no picture: write a .npy file", like->axes),
                             path, error);
    return allocate_samples(&result->image, error);
}

ceria_status open_signal_output(output_file *output, const char *path, ceria_error *error) {
    return open_picture_output(output, path, find_output_format(path), error);
}

ceria_status write_signal(const output_file *output, const char *path, const signal_data *signal,
                          ceria_error *error) {
    if (signal->axes == 2)
        return write_picture(output, find_output_format(path), &signal->image, error);
    npy_array array = {.axes = signal->axes, .values = signal->image.samples};
    memcpy(array.shape, signal->shape, sizeof signal->shape);
    return name_the_file(write_npy_array(output->stream, &array, error), output->name, error);
}
