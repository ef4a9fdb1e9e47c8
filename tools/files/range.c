#include "files/range.h"

#include "files/bytes.h"
#include "files/numbers.h"

/* 16-bit data that stays below this share of white would get at most 16 of 256 shades. */
#define DARK_SHARE (1.0 / 16)

stored_type output_type(const picture_format *format, const picture *input) {
    if (holds_floats(format))
        return input->offsets && input->offset_gain != 0 ? STORED_F64 : STORED_F32;
    return format->samples == SAMPLES_OF_ANY_TYPE ? input->stored : STORED_PIXELS;
}

static const number_type *output_number_type(const picture_format *format, const picture *input) {
    return stored_number_type(&(picture){.stored = output_type(format, input), .maxval = input->maxval});
}

bool output_is_signed(const picture_format *format, const picture *input) {
    return output_number_type(format, input)->least < 0;
}

ceria_sample result_sample(const picture_format *format, const picture *input) {
    return output_type(format, input) == STORED_PIXELS ? input->shape.sample : CERIA_F32;
}

value_range find_range(const picture *image) {
    enum { PIECE = 2048 };
    const number_type *const type = sample_number_type(image->shape.sample);
    const size_t channels = image->shape.channels, count = sample_count(image);
    value_range range = EMPTY_RANGE;
    double values[PIECE];
    for (size_t done = 0; done < count; done += PIECE) {
        const size_t length = smaller_size(PIECE, count - done);
        type->load((const char *)image->samples + done * type->bytes, values, length);
        for (size_t first = 0; first < channels && first < length; first++) {
            const size_t channel = (done + first) % channels;
            if (channel == color_count(image))
                continue;
            const value_range own = widen_range(EMPTY_RANGE, values + first,
                                                (length - first + channels - 1) / channels, channels);
            range.least = fmin(range.least, own.least + channel_offset(image, channel));
            range.most = fmax(range.most, own.most + channel_offset(image, channel));
        }
    }
    return range;
}

bool needs_range_check(const picture_format *format, const picture *input) {
    if (input->stored == STORED_PIXELS)
        return input->maxval > UINT8_MAX && format->samples == SAMPLES_8_BITS;
    return output_type(format, input) == STORED_PIXELS;
}

ceria_status check_range(const picture_format *format, const picture *input, value_range values,
                         ceria_error *error) {
    if (!needs_range_check(format, input) || (values.least == 0 && values.most == 0))
        return CERIA_OK;
    const bool is_pixels = input->stored == STORED_PIXELS;
    const bool is_clipped = !is_pixels && (values.least < -0.5 || values.most > UINT8_MAX + 0.5);
    const bool is_dark = values.most < (is_pixels ? DARK_SHARE * input->maxval : 1.5);
    if (!is_clipped && !is_dark)
        return CERIA_OK;
    return ceria_set_error(error, CERIA_INVALID,
                           "its values run from %.10g to %.10g, and would %s in 8-bit %s; add --stretch, or "
                           "write a .tif or .npy file",
                           values.least, values.most, is_clipped ? "be clipped" : "come out black",
                           format->name);
}

bool stretches_from_least(const picture *input, value_range values) {
    return input->stored != STORED_PIXELS && (values.least < 0 || values.least > values.most / 2);
}

void stretch_result(const picture_format *format, picture *result, value_range values, bool from_least) {
    const number_type *const type = output_number_type(format, result);
    if (is_floating(type))
        return;
    const double white = type->stored == STORED_PIXELS ? result->maxval : type->most;
    /* A signed output keeps the sign, so its negative values must fit too. */
    const double black = from_least && values.least < values.most ? values.least : 0;
    const double peak =
        type->least < 0 ? fmax(values.most - black, black - values.least) : values.most - black;
    const double factor = peak > 0 ? white / peak : 0;
    const size_t channels = result->shape.channels, colors = color_count(result),
                 count = sample_count(result);
    float *const samples = result->samples;
    for (size_t pixel = 0; pixel < count; pixel += channels)
        for (size_t color = 0; color < colors; color++)
            samples[pixel + color] =
                (float)((samples[pixel + color] + (channel_offset(result, color) - black)) * factor);
    result->offsets = NULL;
}
