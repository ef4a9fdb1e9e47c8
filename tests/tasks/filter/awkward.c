/* Pictures that a plain transform gets wrong: unlike edges, hidden colour, one bright pixel, and NaN. Each
 * test runs on the three passes, on the engine for thin pictures, and on an OpenCL device if there is one. */
#include "pictures.h"
#include "reference.h"
#include "support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ON_CPU, WHEN_THIN, ON_DEVICE, ENGINES };

/* Sets the size and the device. */
static ceria_scheduler *open_engine(int engine, ceria_filter_options *options) {
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 2);
    ceria_device_info device;
    options->picture.width = engine == WHEN_THIN ? 2100 : 96;
    options->picture.height = engine == WHEN_THIN ? 3 : 64;
    if (engine == ON_DEVICE && ceria_find_device(scheduler, "opencl", &device, NULL) == CERIA_OK)
        options->device = "opencl";
    return scheduler;
}

START_TEST(by_default_a_blur_keeps_opposite_edges_apart) {
    ceria_filter_options options = {.band = CERIA_LOW_PASS, .sigma = 3};
    ceria_scheduler *const scheduler = open_engine(_i, &options);
    const size_t width = options.picture.width, count = width * options.picture.height;
    uint8_t *const in = reference_allocate(count, 1);
    for (size_t i = 0; i < count; i++)
        in[i] = i % width < width / 2 ? 0 : 200;
    uint8_t *const mirrored = run_filter(scheduler, &options, in);
    assert_matches_reference(&options, in, mirrored);
    ck_assert(mirrored[0] == 0 && mirrored[count - 1] == 200);
    options.edges = CERIA_EDGES_WRAP;
    uint8_t *const wrapped = run_filter(scheduler, &options, in);
    ck_assert(wrapped[0] > 80 && wrapped[count - 1] < 120);
    ceria_close(scheduler);
    free(in);
    free(mirrored);
    free(wrapped);
}

START_TEST(hidden_colour_does_not_reach_visible_pixels) {
    ceria_filter_options options = {.picture = {.channels = 4, .alpha = true}, .sigma = 2};
    ceria_scheduler *const scheduler = open_engine(_i, &options);
    const size_t width = options.picture.width, count = width * options.picture.height;
    static const uint8_t visible[4] = {40, 120, 200, 255}, hidden[4] = {255, 0, 0, 0};
    uint8_t(*const in)[4] = reference_allocate(count, 4);
    for (size_t i = 0; i < count; i++)
        memcpy(in[i], i % width < width / 2 ? visible : hidden, 4);
    for (int sharpens = 0; sharpens < 2; sharpens++) {
        options.band = sharpens ? CERIA_SHARPEN : CERIA_LOW_PASS;
        uint8_t(*const out)[4] = run_filter(scheduler, &options, in);
        size_t wrong = 0;
        for (size_t i = 0; i < count; i++)
            wrong += out[i][3] && memcmp(out[i], visible, 3) != 0;
        ck_assert_uint_eq(wrong, 0);
        /* Half a pixel beyond the outline, the sampled Gaussian of sigma 2 has 40% of its weight inside. */
        ck_assert_int_eq(out[width / 2][3], sharpens ? 0 : 102);
        ck_assert_mem_eq(out[width - 1], sharpens ? hidden : (uint8_t[4]){0}, 4);
        free(out);
    }
    ceria_close(scheduler);
    free(in);
}

/* The places are those that the engines take their level from. */
START_TEST(one_bright_pixel_does_not_spoil_the_accuracy) {
    ceria_filter_options options = {
        .picture.sample = CERIA_F32, .output = CERIA_F32, .band = CERIA_LOW_PASS, .sigma = 40};
    ceria_scheduler *const scheduler = open_engine(_i, &options);
    const size_t width = options.picture.width, height = options.picture.height;
    for (size_t part = 2; part <= 8; part += 2) {
        float *const in = reference_allocate(width * height, sizeof *in);
        in[height / part * width + width / part] = 65535;
        options.edges = part % 4 ? CERIA_EDGES_WRAP : CERIA_EDGES_MIRROR;
        void *const out = run_filter(scheduler, &options, in);
        assert_matches_reference(&options, in, out);
        free(in);
        free(out);
    }
    ceria_close(scheduler);
}

START_TEST(a_sample_that_is_not_finite_fails_a_filter_that_gives_pixels) {
    ceria_filter_options options = {.picture = {.channels = 2, .sample = CERIA_F32}, .sigma = 2};
    ceria_scheduler *const scheduler = open_engine(_i, &options);
    const size_t row = 2 * options.picture.width, count = row * options.picture.height;
    const float flaws[] = {NAN, INFINITY, -INFINITY, NAN};
    for (size_t kind = 0; kind < 4; kind++) {
        options.band = kind % 2 ? CERIA_LOW_PASS : CERIA_HIGH_PASS;
        options.stretch = kind == 2;
        options.picture.alpha = kind == 3;
        ceria_error error;
        ceria_filter *const filter = ceria_filter_plan(scheduler, &options, &error);
        ck_assert_msg(filter, "%s", error.message);
        const ceria_view in = ceria_alloc(scheduler, count * sizeof(float)),
                         out = ceria_alloc(scheduler, count);
        ((float *)ceria_acquire(scheduler, in, NULL))[3 * row - 1] = flaws[kind];
        assert_ok(ceria_filter_spawn(filter, in, out, &error), error);
        ck_assert_ptr_null(ceria_acquire(scheduler, out, &error));
        ck_assert_msg(strstr(error.message, "row 2 of the picture has a NaN"), "%s", error.message);
        ceria_wait_all(scheduler, NULL);

        /* The plan is none the worse for it. */
        ((float *)ceria_acquire(scheduler, in, NULL))[3 * row - 1] = 100;
        assert_ok(ceria_filter_spawn(filter, in, out, &error), error);
        assert_ok(ceria_wait_all(scheduler, &error), error);
        assert_matches_reference(&options, ceria_acquire(scheduler, in, NULL),
                                 ceria_acquire(scheduler, out, NULL));
        ceria_filter_free(filter);
    }
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, by_default_a_blur_keeps_opposite_edges_apart, 0, ENGINES);
    tcase_add_loop_test(tests, hidden_colour_does_not_reach_visible_pixels, 0, ENGINES);
    tcase_add_loop_test(tests, one_bright_pixel_does_not_spoil_the_accuracy, 0, ENGINES);
    tcase_add_loop_test(tests, a_sample_that_is_not_finite_fails_a_filter_that_gives_pixels, 0, ENGINES);
}
