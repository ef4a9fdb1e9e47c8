#include "check.h"

#include "gain.h"

#include <float.h>
#include <math.h>

static bool is_side(size_t pixels) {
    return pixels >= 1 && pixels <= CERIA_MAX_PICTURE_SIDE;
}

ceria_status ceria__complete_picture(ceria_picture *picture, ceria_error *error) {
    if (!picture->channels)
        picture->channels = 1;
    if (!is_side(picture->width) || !is_side(picture->height))
        return ceria_set_error(error, CERIA_INVALID,
                               "the picture is %zux%zu, but each side must be from 1 to %d", picture->width,
                               picture->height, CERIA_MAX_PICTURE_SIDE);
    if (picture->channels > CERIA_MAX_CHANNELS)
        return ceria_set_error(error, CERIA_INVALID, "the picture has %zu channels, but the limit is %d",
                               picture->channels, CERIA_MAX_CHANNELS);
    if (picture->alpha && picture->channels == 1)
        return ceria_set_error(error, CERIA_INVALID,
                               "the picture has alpha but only one channel; `channels` must count alpha too");
    if ((unsigned)picture->sample > CERIA_F32)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a type of sample", (int)picture->sample);
    return CERIA_OK;
}

static bool is_positive(double value) {
    return isfinite(value) && value > 0;
}

/* Replaces `sigma` by the shape and the cutoff that it stands for. */
static ceria_status complete_sigma(ceria_filter_options *options, ceria_error *error) {
    if (!is_positive(options->sigma))
        return ceria_set_error(error, CERIA_INVALID, "sigma is %g, but must be a number of pixels above 0",
                               options->sigma);
    if (options->cutoff != 0 || options->shape == CERIA_BUTTERWORTH)
        return ceria_set_error(error, CERIA_INVALID,
                               "sigma asks for a Gaussian of that size: give it or a shape and a cutoff, "
                               "but not both");
    options->shape = CERIA_GAUSSIAN;
    options->cutoff = fmin(0.5 / M_PI / options->sigma, DBL_MAX);
    options->sigma = 0;
    return CERIA_OK;
}

static ceria_status complete_gain(ceria_filter_options *options, ceria_error *error) {
    enum { MAX_AMOUNT = 1000000 };
    if (options->sigma != 0 && complete_sigma(options, error) != CERIA_OK)
        return CERIA_INVALID;
    if (!is_positive(options->cutoff))
        return ceria_set_error(error, CERIA_INVALID, "the cutoff is %g, but must be a number above 0",
                               options->cutoff);
    if (gain_form_of(options).has_two_cutoffs && !is_positive(options->upper_cutoff - options->cutoff))
        return ceria_set_error(error, CERIA_INVALID,
                               "the upper cutoff is %g, but must be a number above the lower cutoff, %g",
                               options->upper_cutoff, options->cutoff);
    if (options->amount == 0)
        options->amount = 1;
    if (options->band == CERIA_SHARPEN && !(options->amount > 0 && options->amount <= MAX_AMOUNT))
        return ceria_set_error(error, CERIA_INVALID,
                               "the amount of sharpening is %g, but must be above 0 and at most %d",
                               options->amount, MAX_AMOUNT);
    return CERIA_OK;
}

ceria_status ceria__complete_filter_options(ceria_filter_options *options, ceria_error *error) {
    if (ceria__complete_picture(&options->picture, error) != CERIA_OK)
        return CERIA_INVALID;
    if ((unsigned)options->output > CERIA_F32)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a type of output sample",
                               (int)options->output);
    if ((unsigned)options->band > CERIA_FLATTEN)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a ceria_band", (int)options->band);
    if ((unsigned)options->shape > CERIA_BUTTERWORTH)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a ceria_shape", (int)options->shape);
    if (options->edges == CERIA_EDGES_DEFAULT)
        options->edges = CERIA_EDGES_MIRROR;
    if (options->edges != CERIA_EDGES_MIRROR && options->edges != CERIA_EDGES_WRAP)
        return ceria_set_error(
            error, CERIA_INVALID,
            "a filter's edges must be mirrored or wrapped; only a convolution takes zeros");

    const unsigned largest = options->output == CERIA_U8 ? UINT8_MAX : UINT16_MAX;
    if (options->output == CERIA_F32) {
        options->stretch = false;
        options->maxval = largest;
    }
    if (!options->maxval)
        options->maxval = largest;
    if (options->maxval > largest)
        return ceria_set_error(error, CERIA_INVALID,
                               "maxval is %u, but the output's type of sample holds at most %u",
                               options->maxval, largest);
    return complete_gain(options, error);
}

ceria_status ceria__picture_matrix(const ceria_picture *picture, ceria_sample sample, const char *role,
                                   ceria_view *view, ceria_error *error) {
    const size_t size = ceria_sample_bytes(sample), row_bytes = picture->width * picture->channels * size;
    if (!view->buffer)
        return ceria_set_error(error, CERIA_INVALID, "the %s has no buffer", role);
    if (view->offset % size || view->pitch % size)
        return ceria_set_error(error, CERIA_INVALID, "the %s is not aligned to its samples of %zu bytes",
                               role, size);
    if (!view->pitch) {
        if (view->row_bytes / row_bytes < picture->height)
            return ceria_set_error(error, CERIA_INVALID, "the %s has %zu bytes, but needs %zu rows of %zu",
                                   role, view->row_bytes, picture->height, row_bytes);
        *view = ceria_matrix(ceria_slice(*view, 0, row_bytes * picture->height), row_bytes);
    } else if (view->row_bytes != row_bytes || view->rows != picture->height) {
        return ceria_set_error(error, CERIA_INVALID,
                               "the %s has %zu rows of %zu bytes, but needs %zu rows of %zu", role,
                               view->rows, view->row_bytes, picture->height, row_bytes);
    }
    return CERIA_OK;
}
