/* The filter on the machine's OpenCL device. Each new length and sample type costs seconds of compiling, so
 * tests share theirs, and simulated.c covers the many ways to plan a length. */
#include "tasks/fft/trial.h"

#include "support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 40, HEIGHT = 27 };

static ceria_filter_options floats(size_t width, size_t height, ceria_band band) {
    return (ceria_filter_options){
        .picture = {width, height, .sample = CERIA_F32}, .output = CERIA_F32, .band = band};
}

START_TEST(every_band_and_shape_matches_for_every_sample_type) {
    ceria_scheduler *const scheduler = open_opencl();
    for (int kind = 0; kind < 162; kind++) {
        const ceria_filter_options options = {.picture = {WIDTH, HEIGHT, .channels = 3, .sample = kind % 3},
                                              .output = kind / 3 % 3,
                                              .band = kind / 9 % 6,
                                              .shape = kind / 54,
                                              .edges = _i ? CERIA_EDGES_WRAP : CERIA_EDGES_MIRROR};
        check_trial(scheduler, &(filter_trial){options, .margin = 0});
    }
    ceria_close(scheduler);
}

START_TEST(tiles_are_filtered_apart_or_in_place_and_limited_to_maxval) {
    ceria_scheduler *const scheduler = open_opencl();
    for (int kind = 0; kind < 12; kind++) {
        const ceria_filter_options options = {
            .picture = {WIDTH, HEIGHT, .channels = kind % 2 ? 4 : 1, .sample = kind / 2 % 3},
            .output = kind / 2 % 3,
            .maxval = 100,
            .band = CERIA_LOW_PASS,
            .cutoff = 0.45};
        check_trial(scheduler, &(filter_trial){options, .margin = 3, .in_place = kind / 6});
    }
    ceria_close(scheduler);
}

START_TEST(alpha_is_kept_and_colours_are_stretched) {
    const ceria_filter_options options = {
        .picture = {WIDTH, HEIGHT, .channels = 4, .alpha = true}, .shape = CERIA_GAUSSIAN, .stretch = true};
    ceria_scheduler *const scheduler = open_opencl();
    check_trial(scheduler, &(filter_trial){options, .margin = 1, .in_place = true});
    ceria_close(scheduler);
}

START_TEST(a_constant_picture_gives_exact_results) {
    float picture[WIDTH * HEIGHT];
    for (size_t i = 0; i < sizeof picture / sizeof *picture; i++)
        picture[i] = 0.1F;
    ceria_scheduler *const scheduler = open_opencl();
    for (ceria_band band = CERIA_HIGH_PASS; band <= CERIA_BAND_PASS; band++) {
        float *const result =
            run_trial(scheduler, &(filter_trial){floats(WIDTH, HEIGHT, band), .picture = picture});
        for (size_t i = 0; i < sizeof picture / sizeof *picture; i++)
            ck_assert_float_eq(result[i], band == CERIA_LOW_PASS ? 0.1F : 0);
        free(result);
    }
    ceria_close(scheduler);
}

START_TEST(a_lone_bright_point_is_blurred_accurately_where_the_level_is_sampled) {
    float picture[HEIGHT][WIDTH] = {[HEIGHT / 2][WIDTH / 2] = 1e6F};
    filter_trial blur = {floats(WIDTH, HEIGHT, CERIA_LOW_PASS), .picture = picture};
    blur.options.cutoff = 0.03;
    ceria_scheduler *const scheduler = open_opencl();
    check_trial(scheduler, &blur);
    ceria_close(scheduler);
}

START_TEST(one_cosine_period_in_five_pixels_is_kept_or_removed_whole) {
    float picture[25];
    for (size_t i = 0; i < 25; i++)
        picture[i] = (float)cos(2 * M_PI * (double)i / 5);
    ceria_scheduler *const scheduler = open_opencl();
    for (int is_kept = 0; is_kept < 2; is_kept++) {
        filter_trial cosine = {floats(5, 5, CERIA_HIGH_PASS), .picture = picture};
        cosine.options.edges = CERIA_EDGES_WRAP;
        cosine.options.cutoff = is_kept ? 0.19 : 0.21;
        float *const result = run_trial(scheduler, &cosine);
        for (size_t i = 0; i < 25; i++)
            ck_assert_float_eq_tol(result[i], is_kept ? picture[i] : 0, 2e-6F);
        free(result);
    }
    ceria_close(scheduler);
}

START_TEST(a_photograph_matches_as_pixels_and_as_floats) {
    /* A corner whose rows are of a prime length. */
    enum { SIDE = 512, CROP = 251 };
    static uint8_t picture[SIDE][CROP];
    FILE *const file = fopen(SOURCE_DIR "/examples/fft/pictures/camera.pgm", "rb");
    ck_assert_ptr_nonnull(file);
    for (long y = 0; y < SIDE; y++)
        ck_assert(fseek(file, (y - SIDE) * SIDE, SEEK_END) == 0 && fread(picture[y], CROP, 1, file) == 1);
    fclose(file);

    ceria_scheduler *const scheduler = open_opencl();
    for (int kind = 0; kind < 6; kind++) {
        const ceria_filter_options options = {.picture = {.width = CROP, .height = SIDE},
                                              .output = kind / 3 ? CERIA_F32 : CERIA_U8,
                                              .band = kind % 3};
        check_trial(scheduler, &(filter_trial){options, .picture = picture});
    }
    ceria_close(scheduler);
}

START_TEST(a_prime_line_beyond_local_memory_matches_along_either_axis) {
    ceria_scheduler *const scheduler = open_opencl();
    check_trial(scheduler, &(filter_trial){floats(8009, 1, CERIA_HIGH_PASS), .after_nans = true});
    check_trial(scheduler, &(filter_trial){floats(5, 3 << 12, CERIA_BAND_PASS), .after_nans = true});
    ceria_close(scheduler);
}

START_TEST(a_picture_beyond_the_device_is_refused_with_the_cause) {
    ceria_scheduler *const scheduler = open_opencl();
    ceria_error error;
    ceria_filter_options options = floats(CERIA_MAX_PICTURE_SIDE, CERIA_MAX_PICTURE_SIDE, CERIA_LOW_PASS);
    options.cutoff = 0.125;
    ck_assert_ptr_null(ceria_filter_plan(scheduler, &options, &error));
    ck_assert_int_eq(error.status, CERIA_NO_MEMORY);
    ck_assert_msg(strstr(error.message, "4194304x4194304 needs a buffer"), "%s", error.message);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_band_and_shape_matches_for_every_sample_type, 0, 2);
    tcase_add_test(tests, tiles_are_filtered_apart_or_in_place_and_limited_to_maxval);
    tcase_add_test(tests, alpha_is_kept_and_colours_are_stretched);
    tcase_add_test(tests, a_constant_picture_gives_exact_results);
    tcase_add_test(tests, a_lone_bright_point_is_blurred_accurately_where_the_level_is_sampled);
    tcase_add_test(tests, one_cosine_period_in_five_pixels_is_kept_or_removed_whole);
    tcase_add_test(tests, a_photograph_matches_as_pixels_and_as_floats);
    tcase_add_test(tests, a_prime_line_beyond_local_memory_matches_along_either_axis);
    tcase_add_test(tests, a_picture_beyond_the_device_is_refused_with_the_cause);
}
