#include "files/picture.h"

#include "files/bytes.h"

ceria_status describe_picture(picture *image, size_t width, size_t height, size_t channels,
                              ceria_sample sample, ceria_error *error) {
    *image = (picture){.shape = {.width = width, .height = height, .channels = channels, .sample = sample},
                       .maxval = sample == CERIA_U16 ? UINT16_MAX : UINT8_MAX,
                       .stored = sample == CERIA_F32 ? STORED_F32 : STORED_PIXELS,
                       .offset_gain = 1};
    if (width == 0 || height == 0 || channels == 0)
        return ceria_set_error(error, CERIA_INVALID, "the picture is empty: %zux%zu with %zu channels", width,
                               height, channels);
    if (channels > MAX_BANDS)
        return ceria_set_error(error, CERIA_INVALID, "%zu channels are too many: the limit is %d", channels,
                               MAX_BANDS);
    if (width > CERIA_MAX_PICTURE_SIDE || height > CERIA_MAX_PICTURE_SIDE ||
        (uint64_t)width * height > MAX_PIXELS || width > SIZE_MAX / height / channels / sizeof(double))
        return ceria_set_error(error, CERIA_INVALID,
                               "%zux%zu is too large: the limits are %d pixels a side and %ju in all", width,
                               height, CERIA_MAX_PICTURE_SIDE, (uintmax_t)MAX_PIXELS);
    return CERIA_OK;
}

ceria_status allocate_samples(picture *image, ceria_error *error) {
    image->samples = allocate_bytes(picture_bytes(image), error);
    return image->samples ? CERIA_OK : CERIA_NO_MEMORY;
}

void restore_offsets(picture *image) {
    const size_t channels = image->shape.channels, count = image->offsets ? sample_count(image) : 0;
    float *const samples = image->samples;
    for (size_t pixel = 0; pixel < count; pixel += channels)
        for (size_t channel = 0; channel < channels; channel++)
            samples[pixel + channel] = (float)(samples[pixel + channel] + channel_offset(image, channel));
    image->offsets = NULL;
}
