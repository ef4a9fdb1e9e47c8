#include "fft/kernel_file.h"

#include "fft/channels.h"
#include "files/bytes.h"
#include "files/formats.h"

#include <stdlib.h>

static double weight_at(const picture *file, size_t index) {
    if (file->shape.sample == CERIA_F32)
        return ((const float *)file->samples)[index];
    return file->shape.sample == CERIA_U8 ? ((const uint8_t *)file->samples)[index]
                                          : ((const uint16_t *)file->samples)[index];
}

static ceria_status take_weights(const picture *file, bool normalize, picture *kernel, ceria_error *error) {
    double sum = normalize ? 0 : 1;
    for (size_t i = 0; normalize && i < sample_count(file); i++)
        sum += weight_at(file, i);
    if (sum == 0)
        return ceria_set_error(error, CERIA_INVALID,
                               "the kernel is all black, so it cannot be scaled to sum to 1");

    kernel->shape = file->shape;
    kernel->shape.sample = CERIA_F32;
    const ceria_status status = allocate_samples(kernel, error);
    for (size_t i = 0; status == CERIA_OK && i < sample_count(file); i++)
        ((float *)kernel->samples)[i] = (float)(weight_at(file, i) / sum);
    return status;
}

static ceria_status make_kernel(const picture *file, picture *kernel, ceria_error *error) {
    const bool is_array = file->axes > 0;
    if (is_array && file->shape.channels > 1)
        return ceria_set_error(error, CERIA_INVALID,
                               "a kernel has one or two axes, and this array has a third of %zu",
                               file->shape.channels);
    picture gray;
    ceria_status status = convert_channels(file, 1, &gray, error);
    if (status == CERIA_OK)
        status = take_weights(&gray, !is_array, kernel, error);
    free(gray.samples);
    return status;
}

ceria_status read_kernel(const char *path, picture *kernel, ceria_error *error) {
    *kernel = (picture){0};
    picture file;
    ceria_status status = read_picture(path, &file, error);
    if (status == CERIA_OK)
        status = name_the_file(make_kernel(&file, kernel, error), path, error);
    free(file.samples);
    return status;
}
