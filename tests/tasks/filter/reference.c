#include "reference.h"

#define PLAIN_REAL double
#include "tasks/fft/plain_transform.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>

void *reference_allocate(size_t count, size_t size) {
    void *const memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

void reference_transform(double complex *values, size_t width, size_t height) {
    reference_transform_axis(values, width * height, width, 1);
    reference_transform_axis(values, width * height, height, width);
}

double reference_sample(const void *samples, ceria_sample sample, size_t index) {
    if (sample == CERIA_F32)
        return ((const float *)samples)[index];
    return sample == CERIA_U16 ? ((const uint16_t *)samples)[index] : ((const uint8_t *)samples)[index];
}

static bool is_mirrored(const ceria_filter_options *options) {
    return options->edges != CERIA_EDGES_WRAP;
}

/* Mirrored edges are the wrapped edges of a picture that has its mirror images beside and below it. */
static size_t period(const ceria_filter_options *options, size_t side) {
    return is_mirrored(options) ? 2 * side : side;
}

static size_t reflect(size_t index, size_t side) {
    return index < side ? index : 2 * side - 1 - index;
}

static double low_pass(const ceria_filter_options *options, double cutoff, size_t kx, size_t ky) {
    const double w = (double)period(options, options->picture.width);
    const double h = (double)period(options, options->picture.height);
    const double dx = fmin((double)kx, w - (double)kx), dy = fmin((double)ky, h - (double)ky);
    const double f = hypot(dx / w, dy / h);
    if (options->sigma)
        return exp(-2 * pow(M_PI * options->sigma * f, 2));
    if (options->shape == CERIA_GAUSSIAN)
        return exp(-f * f / (2 * cutoff * cutoff));
    if (options->shape == CERIA_BUTTERWORTH)
        return 1 / (1 + pow(f / cutoff, 4));
    return pow(dx * h, 2) + pow(dy * w, 2) < pow(cutoff * w * h, 2);
}

static double gain(const ceria_filter_options *options, size_t kx, size_t ky) {
    const double low = low_pass(options, options->cutoff, kx, ky);
    switch (options->band) {
    case CERIA_LOW_PASS:
        return low;
    case CERIA_BAND_PASS:
        return (1 - low) * low_pass(options, options->upper_cutoff, kx, ky);
    case CERIA_BAND_STOP:
        return 1 - (1 - low) * low_pass(options, options->upper_cutoff, kx, ky);
    case CERIA_SHARPEN:
        return 1 + (options->amount ? options->amount : 1) * (1 - low);
    case CERIA_FLATTEN:
        return kx || ky ? 1 - low : 1;
    default:
        return 1 - low;
    }
}

static size_t channels_of(const ceria_picture *picture) {
    return picture->channels ? picture->channels : 1;
}

static double maxval_of(const ceria_filter_options *options) {
    if (options->maxval)
        return options->maxval;
    return options->output == CERIA_U16 ? UINT16_MAX : UINT8_MAX;
}

static void filter_channel(const ceria_filter_options *options, double *samples) {
    const ceria_picture *const picture = &options->picture;
    const size_t width = period(options, picture->width), height = period(options, picture->height);
    const size_t pixels = width * height, channels = channels_of(picture);
    double complex *const bins = reference_allocate(pixels, sizeof *bins);
    for (size_t i = 0; i < pixels; i++) {
        const size_t x = reflect(i % width, picture->width), y = reflect(i / width, picture->height);
        bins[i] = samples[(y * picture->width + x) * channels];
    }
    reference_transform(bins, width, height);
    for (size_t i = 0; i < pixels; i++)
        bins[i] = conj(bins[i]) * gain(options, i % width, i / width);
    reference_transform(bins, width, height);
    for (size_t i = 0; i < picture->width * picture->height; i++) {
        const double value = creal(bins[i / picture->width * width + i % picture->width]) / (double)pixels;
        const bool keeps_sign = options->output == CERIA_F32 ||
                                (options->band != CERIA_HIGH_PASS && options->band != CERIA_BAND_PASS);
        /* What is left below this is the reference's own rounding. */
        samples[i * channels] = fabs(value) < 1e-9 ? 0 : keeps_sign ? value : fabs(value);
    }
    free(bins);
}

/* A low-pass or a sharpening of a picture with alpha. */
static void filter_weighted(const ceria_filter_options *options, double *samples, size_t count) {
    const size_t channels = options->picture.channels;
    ceria_filter_options blur = *options;
    blur.band = CERIA_LOW_PASS;
    double *const weighted = reference_allocate(count, sizeof *weighted);
    for (size_t i = 0; i < count; i++)
        weighted[i] = samples[i] * ((i + 1) % channels ? samples[i - i % channels + channels - 1] : 1);
    for (size_t channel = 0; channel < channels; channel++)
        filter_channel(&blur, weighted + channel);
    for (size_t i = 0; i < count; i++) {
        const double alpha = weighted[i - i % channels + channels - 1];
        const bool is_visible = alpha >= (options->picture.sample == CERIA_F32 ? 1e-4 : 0.25);
        const bool is_alpha = (i + 1) % channels == 0;
        if (options->band == CERIA_LOW_PASS)
            samples[i] = is_alpha ? alpha : is_visible ? weighted[i] / alpha : 0;
        else if (is_visible && !is_alpha)
            samples[i] += (options->amount ? options->amount : 1) * (samples[i] - weighted[i] / alpha);
    }
    free(weighted);
}

double *reference_filter(const ceria_filter_options *options, const void *in) {
    const ceria_picture *const picture = &options->picture;
    const size_t channels = channels_of(picture), filtered = channels - picture->alpha;
    const size_t count = picture->width * picture->height * channels;
    double *const result = reference_allocate(count, sizeof *result);
    for (size_t i = 0; i < count; i++)
        result[i] = reference_sample(in, picture->sample, i);
    if (picture->alpha && (options->band == CERIA_LOW_PASS || options->band == CERIA_SHARPEN))
        filter_weighted(options, result, count);
    else
        for (size_t channel = 0; channel < filtered; channel++)
            filter_channel(options, result + channel);
    if (options->output == CERIA_F32)
        return result;

    double largest = 0;
    for (size_t i = 0; i < count; i++)
        if (i % channels < filtered)
            largest = fmax(largest, result[i]);
    const double maxval = maxval_of(options), scale = options->stretch && largest > 0 ? maxval / largest : 1;
    for (size_t i = 0; i < count; i++)
        result[i] = fmin(fmax(round(result[i] * (i % channels < filtered ? scale : 1)), 0), maxval);
    return result;
}

void assert_matches_reference(const ceria_filter_options *options, const void *in, const void *out) {
    const ceria_picture *const picture = &options->picture;
    const size_t count = picture->width * picture->height * channels_of(picture);
    double *const want = reference_filter(options, in);
    double peak = 0, worst = 0;
    size_t unequal = 0;
    for (size_t i = 0; i < count; i++) {
        const double difference = fabs(reference_sample(out, options->output, i) - want[i]);
        peak = fmax(peak, fabs(want[i]));
        worst = isnan(difference) ? INFINITY : fmax(worst, difference);
        unequal += difference != 0;
    }
    free(want);

    const bool is_float = options->output == CERIA_F32;
    const bool is_accurate = is_float
                                 ? worst <= 2e-6 * peak
                                 : worst <= 1 && (maxval_of(options) > UINT8_MAX || unequal * 1000 <= count);
    ck_assert_msg(is_accurate,
                  "%zux%zux%zu, samples %d to %d, band %d, shape %d, edges %d, on %s: off by up to %g with a "
                  "peak of %g; "
                  "%zu samples differ",
                  picture->width, picture->height, channels_of(picture), picture->sample, options->output,
                  options->band, options->shape, options->edges,
                  options->device ? options->device : "the default device", worst, peak, unequal);
}
