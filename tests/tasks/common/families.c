#include "families.h"

#include <ceria/convolution.h>
#include <ceria/filter.h>
#include <ceria/reduce.h>
#include <ceria/reshape.h>
#include <ceria/signal.h>
#include <ceria/speech.h>
#include <ceria/wavelet.h>
#include <stdlib.h>
#include <string.h>

/* Defines the last three functions of a family from one expression each. */
#define CALLS(name, SPAWN, RUN, FREE)                                                                        \
    static ceria_status spawn_##name(const void *plan, bool is_large, ceria_view in, ceria_view out,         \
                                     ceria_error *error) {                                                   \
        (void)is_large;                                                                                      \
        return SPAWN;                                                                                        \
    }                                                                                                        \
    static ceria_status run_##name(const void *plan, bool is_large, const void *in, void *out,               \
                                   ceria_error *error) {                                                     \
        (void)is_large;                                                                                      \
        return RUN;                                                                                          \
    }                                                                                                        \
    static void free_##name(void *plan) {                                                                    \
        FREE(plan);                                                                                          \
    }

/* Unlike a memset, the compiler may not leave this out. */
static void *after_wiping(void *given, size_t bytes, void *plan) {
    explicit_bzero(given, bytes);
    return plan;
}

static size_t side_of(bool is_large) {
    return is_large ? 256 : 16;
}

static void *plan_fft(plan_request request, ceria_error *error) {
    ceria_fft_options options = {.shape = {side_of(request.is_large), side_of(request.is_large)},
                                 .kind = CERIA_REAL_INVERSE,
                                 .device = request.device};
    return after_wiping(&options, sizeof options, ceria_fft_plan(request.scheduler, &options, error));
}

static void *plan_long_fft(plan_request request, ceria_error *error) {
    ceria_fft_options options = {.shape = {request.is_large ? 1 << 17 : 256}, .device = request.device};
    return after_wiping(&options, sizeof options, ceria_fft_plan(request.scheduler, &options, error));
}

/* The rows are few, so that they take the route through a work array. */
static void *plan_dct(plan_request request, ceria_error *error) {
    ceria_fft_options options = {.kind = CERIA_DCT,
                                 .device = request.device,
                                 .array.shape = {2, 1, 2, request.is_large ? 32768 : 40},
                                 .axis_count = 2,
                                 .axes = {0, -1}};
    return after_wiping(&options, sizeof options, ceria_fft_plan(request.scheduler, &options, error));
}

CALLS(fft, ceria_fft_spawn(plan, in, out, error), ceria_fft_run(plan, in, out, error), ceria_fft_free)

/* The values are in memory that is freed as soon as the plan is made. */
static void *plan_with_values(plan_request request, bool is_mask, ceria_error *error) {
    const size_t side = side_of(request.is_large), count = is_mask ? side * (side / 2 + 1) : 9;
    float *const values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(i % 5 + 1);
    const ceria_view view = ceria_wrap_const(request.scheduler, values, count * sizeof *values);
    void *const plan =
        is_mask ? ceria_mask_plan(request.scheduler,
                                  &(ceria_mask_options){.shape = {side, side}, .device = request.device},
                                  view, error)
                : ceria_convolution_plan(request.scheduler,
                                         &(ceria_convolution_options){.shape = {side, side},
                                                                      .kernel_shape = {3, 3},
                                                                      .device = request.device},
                                         view, error);
    ceria_free(request.scheduler, view);
    explicit_bzero(values, count * sizeof *values);
    free(values);
    return plan;
}

static void *plan_convolution(plan_request request, ceria_error *error) {
    return plan_with_values(request, false, error);
}

static void *plan_mask(plan_request request, ceria_error *error) {
    return plan_with_values(request, true, error);
}

/* The kernel extends along two axes, with channels between them. */
static void *plan_channels(plan_request request, ceria_error *error) {
    static const float values[] = {1, 2, 3, 4, 5, 6};
    const size_t side = side_of(request.is_large);
    const ceria_convolution_options options = {
        .shape = {side / 2, 2, side}, .kernel_shape = {2, 1, 3}, .device = request.device};
    const ceria_view view = ceria_wrap_const(request.scheduler, values, sizeof values);
    void *const plan = ceria_convolution_plan(request.scheduler, &options, view, error);
    ceria_free(request.scheduler, view);
    return plan;
}

CALLS(convolution, ceria_convolution_spawn(plan, in, out, error), ceria_convolution_run(plan, in, out, error),
      ceria_convolution_free)

static void *plan_wavelet(plan_request request, ceria_error *error) {
    ceria_biort biort;
    ceria_find_biort("legall", &biort, error);
    const ceria_wavelet_options options = {.shape = {side_of(request.is_large), side_of(request.is_large)},
                                           .levels = 2,
                                           .own_biort = &biort,
                                           .device = request.device};
    return after_wiping(&biort, sizeof biort, ceria_wavelet_plan(request.scheduler, &options, error));
}

CALLS(wavelet, ceria_wavelet_spawn_forward(plan, in, out, error), ceria_wavelet_forward(plan, in, out, error),
      ceria_wavelet_free)
CALLS(inverse_wavelet, ceria_wavelet_spawn_inverse(plan, in, NULL, out, error),
      ceria_wavelet_inverse(plan, in, NULL, out, error), ceria_wavelet_free)

static void *plan_speech(plan_request request, ceria_error *error) {
    ceria_speech_options options = ceria_speech_preset(CERIA_WHISPER_LOGMEL);
    options.norm_vars = true;
    options.device = request.device;
    return after_wiping(&options, sizeof options, ceria_speech_plan(request.scheduler, &options, error));
}

/* A large call has two clips. */
static const size_t clips[][2] = {{1600}, {40000, 9000}};

CALLS(speech, ceria_speech_spawn_batch(plan, in, clips[is_large], 1 + is_large, out, error),
      ceria_speech_run_batch(plan, in, clips[is_large], 1 + is_large, out, error), ceria_speech_free)

static void *plan_resampler(plan_request request, ceria_error *error) {
    double taps[] = {1, 2, 3, 4, 5, 4, 3, 2, 1};
    const ceria_fir_options options = {
        .taps = taps, .tap_count = 9, .up = 3, .down = 2, .device = request.device};
    return after_wiping(taps, sizeof taps, ceria_resample_plan(request.scheduler, &options, error));
}

static void *plan_biquad(plan_request request, ceria_error *error) {
    double section[] = {0.2, 0.4, 0.2, 1, -0.5, 0.3};
    const ceria_biquad_options options = {.sections = section, .section_count = 1, .device = request.device};
    return after_wiping(section, sizeof section, ceria_biquad_plan(request.scheduler, &options, error));
}

static void *plan_welch(plan_request request, ceria_error *error) {
    ceria_spectrum_options options = {.length = 32, .hop = 32, .device = request.device};
    return after_wiping(&options, sizeof options, ceria_welch_plan(request.scheduler, &options, error));
}

static const size_t signal_lengths[] = {256, 140000};

CALLS(signal, ceria_signal_spawn(plan, in, signal_lengths[is_large], out, error),
      ceria_signal_run(plan, in, signal_lengths[is_large], out, error), ceria_signal_free)

static void *plan_permutation(plan_request request, ceria_error *error) {
    const int64_t side = (int64_t)side_of(request.is_large);
    ceria_permute_options options = {.source = {.rank = 2, .extent = {side, side}, .element_bytes = 4},
                                     .device = request.device};
    return after_wiping(&options, sizeof options, ceria_permute_plan(request.scheduler, &options, error));
}

CALLS(reshape, ceria_reshape_spawn(plan, in, (ceria_view){0}, out, error),
      ceria_reshape_run(plan, in, NULL, out, error), ceria_reshape_free)

static void *plan_sum(plan_request request, ceria_error *error) {
    float initial = 1000;
    const ceria_reduce_options options = {.reduction = &ceria_sum_f32,
                                          .extent = {request.is_large ? 500000 : 256},
                                          .initial = &initial,
                                          .device = request.device};
    return after_wiping(&initial, sizeof initial, ceria_reducer_plan(request.scheduler, &options, error));
}

CALLS(reduction, ceria_reducer_spawn(plan, &in, out, error), ceria_reducer_run(plan, &in, out, error),
      ceria_reducer_free)

static void *plan_filter_with(ceria_filter_options options, plan_request request, ceria_error *error) {
    options.picture.sample = CERIA_F32;
    options.device = request.device;
    options.sigma = 2;
    return after_wiping(&options, sizeof options, ceria_filter_plan(request.scheduler, &options, error));
}

static void *plan_filter(plan_request request, ceria_error *error) {
    const size_t side = side_of(request.is_large);
    return plan_filter_with(
        (ceria_filter_options){.picture = {.width = side, .height = side}, .output = CERIA_F32}, request,
        error);
}

/* With every step around the transforms. The large picture is thin. */
static void *plan_stretched_filter(plan_request request, ceria_error *error) {
    const ceria_picture picture = {request.is_large ? 16384 : 16, request.is_large ? 2 : 8, 2, .alpha = true};
    return plan_filter_with((ceria_filter_options){picture, .band = CERIA_SHARPEN, .stretch = true}, request,
                            error);
}

CALLS(filter, ceria_filter_spawn(plan, in, out, error), ceria_filter_run(plan, in, out, error),
      ceria_filter_free)

#define FAMILY(plan, calls)                                                                                  \
    { #plan, plan_##plan, spawn_##calls, run_##calls, free_##calls }

const plan_family plan_families[] = {FAMILY(fft, fft),
                                     FAMILY(long_fft, fft),
                                     FAMILY(dct, fft),
                                     FAMILY(convolution, convolution),
                                     FAMILY(channels, convolution),
                                     FAMILY(mask, convolution),
                                     FAMILY(filter, filter),
                                     FAMILY(stretched_filter, filter),
                                     FAMILY(wavelet, wavelet),
                                     FAMILY(wavelet, inverse_wavelet),
                                     FAMILY(speech, speech),
                                     FAMILY(resampler, signal),
                                     FAMILY(biquad, signal),
                                     FAMILY(welch, signal),
                                     FAMILY(permutation, reshape),
                                     FAMILY(sum, reduction)};
const int plan_family_count = sizeof plan_families / sizeof *plan_families;
