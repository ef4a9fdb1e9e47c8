#include "fft/channels.h"

#define INLINE static inline __attribute__((always_inline))

INLINE uint32_t get_whole(const void *samples, ceria_sample sample, size_t index) {
    return sample == CERIA_U8 ? ((const uint8_t *)samples)[index] : ((const uint16_t *)samples)[index];
}

INLINE void set_whole(void *samples, ceria_sample sample, size_t index, uint32_t value) {
    if (sample == CERIA_U8)
        ((uint8_t *)samples)[index] = (uint8_t)value;
    else
        ((uint16_t *)samples)[index] = (uint16_t)value;
}

/* Fills one channel from the channel at `from`, or with the grey of three. Steps are in samples. */
INLINE void fill_channel(ceria_sample sample, bool mix, const void *restrict from, size_t from_step,
                         void *restrict to, size_t to_step, size_t pixels) {
    for (size_t i = 0, at = 0; i < pixels; i++, at += from_step) {
        if (sample == CERIA_F32) {
            const float *const in = (const float *)from + at;
            ((float *)to)[i * to_step] = mix ? (float)(0.299 * in[0] + 0.587 * in[1] + 0.114 * in[2]) : in[0];
            continue;
        }
        uint32_t value = get_whole(from, sample, at);
        if (mix)
            value = (299 * value + 587 * get_whole(from, sample, at + 1) +
                     114 * get_whole(from, sample, at + 2) + 500) /
                    1000;
        set_whole(to, sample, i * to_step, value);
    }
}

picture with_channels(const picture *image, size_t channels) {
    picture form = {.shape = image->shape, .maxval = image->maxval, .stored = image->stored};
    form.shape.channels = channels;
    form.shape.alpha = image->shape.alpha && channels % 2 == 0;
    return form;
}

ceria_status convert_channels(const picture *from, size_t channels, picture *to, ceria_error *error) {
    *to = with_channels(from, channels);
    if (allocate_samples(to, error) != CERIA_OK)
        return CERIA_NO_MEMORY;

    const ceria_sample sample = from->shape.sample;
    const size_t pixels = from->shape.width * from->shape.height, step = from->shape.channels;
    for (size_t channel = 0; channel < channels; channel++) {
        const bool is_alpha = channel == color_count(to);
        const bool mix = !is_alpha && color_count(to) < color_count(from);
        const size_t source = is_alpha ? color_count(from) : channel % color_count(from);
        const char *const in = (const char *)from->samples + source * ceria_sample_bytes(sample);
        char *const out = (char *)to->samples + channel * ceria_sample_bytes(sample);
        if (sample == CERIA_U8)
            fill_channel(CERIA_U8, mix, in, step, out, channels, pixels);
        else if (sample == CERIA_U16)
            fill_channel(CERIA_U16, mix, in, step, out, channels, pixels);
        else
            fill_channel(CERIA_F32, mix, in, step, out, channels, pixels);
    }
    return CERIA_OK;
}
