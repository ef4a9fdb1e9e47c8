#include "fft/kernel_file.h"

#include "files/bytes.h"
#include "files/formats.h"
#include "files/reader.h"

#include <math.h>
#include <stdlib.h>

static double value_at(const picture *file, size_t pixel, size_t channel) {
    const size_t index = pixel * file->shape.channels + channel;
    if (file->shape.sample == CERIA_F32)
        return ((const float *)file->samples)[index] + channel_offset(file, channel);
    return file->shape.sample == CERIA_U8 ? ((const uint8_t *)file->samples)[index]
                                          : ((const uint16_t *)file->samples)[index];
}

static double weight_at(const picture *file, size_t pixel) {
    if (color_count(file) == 1)
        return value_at(file, pixel, 0);
    const double gray =
        (299 * value_at(file, pixel, 0) + 587 * value_at(file, pixel, 1) + 114 * value_at(file, pixel, 2)) /
        1000;
    return file->stored == STORED_PIXELS ? round(gray) : gray;
}

static ceria_status take_weights(const picture *file, convolution_kernel *kernel, ceria_error *error) {
    const size_t count = file->shape.width * file->shape.height;
    const bool is_array = file->axes > 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weight_at(file, i);
    if (!is_array && sum == 0)
        return ceria_set_error(error, CERIA_INVALID,
                               "the kernel is all black, so it cannot be scaled to sum to 1");
    *kernel = (convolution_kernel){.width = file->shape.width,
                                   .height = file->shape.height,
                                   .weights = allocate_bytes(count * sizeof(float), error),
                                   .sum = is_array ? sum : 1};
    if (!kernel->weights)
        return CERIA_NO_MEMORY;
    kernel->is_blur = kernel->sum > 0;
    for (size_t i = 0; i < count; i++) {
        kernel->weights[i] = (float)(weight_at(file, i) / (is_array ? 1 : sum));
        kernel->is_blur &= kernel->weights[i] >= 0;
    }
    return CERIA_OK;
}

static ceria_status check_and_take(const picture *file, convolution_kernel *kernel, ceria_error *error) {
    if (file->axes > 0 && file->shape.channels > 1)
        return ceria_set_error(error, CERIA_INVALID,
                               "a kernel has one or two axes, and this array has a third of %zu",
                               file->shape.channels);
    if (color_count(file) != 1 && color_count(file) != 3)
        return ceria_set_error(error, CERIA_INVALID, "a kernel is grey or RGB, but this has %zu bands",
                               color_count(file));
    return take_weights(file, kernel, error);
}

ceria_status read_kernel(const char *path, convolution_kernel *kernel, ceria_error *error) {
    *kernel = (convolution_kernel){0};
    picture_reader *const reader = open_reader(path, error);
    if (!reader)
        return error->status;
    picture file = {0};
    ceria_status status =
        page_count(reader) > 1 ? refuse_pages(reader, error) : read_page(reader, false, &file, error);
    if (status == CERIA_OK)
        status = name_the_file(check_and_take(&file, kernel, error), input_name(path), error);
    free(file.samples);
    close_reader(reader);
    return status;
}
