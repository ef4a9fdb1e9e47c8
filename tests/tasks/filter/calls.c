/* What the filter's calls promise besides accuracy: views, repeatability, edges and errors. */
#include "pictures.h"
#include "reference.h"
#include "support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static ceria_filter *plan(ceria_scheduler *scheduler, const ceria_filter_options *options) {
    ceria_error error;
    ceria_filter *const filter = ceria_filter_plan(scheduler, options, &error);
    ck_assert_msg(filter, "%s", error.message);
    return filter;
}

START_TEST(a_tile_is_filtered_in_place_and_its_surroundings_are_kept) {
    enum { WIDTH = 77, HEIGHT = 45, LEFT = 8, TOP = 3, PITCH = 1300, ROWS = 50, GUARD = 0xA5 };
    static _Alignas(float) uint8_t canvas[ROWS][PITCH];
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    const ceria_view whole = ceria_matrix(ceria_wrap(scheduler, canvas, sizeof canvas), PITCH);
    for (size_t kind = 0; kind < 24; kind++) {
        const ceria_sample sample = (ceria_sample)(kind % 3);
        const size_t channels = 1 + kind / 3 % 4;
        const ceria_filter_options options = {.picture = {WIDTH, HEIGHT, channels, channels % 2 == 0, sample},
                                              .output = sample,
                                              .shape = kind % 2 ? CERIA_GAUSSIAN : CERIA_IDEAL,
                                              .cutoff = 0.1,
                                              .stretch = kind >= 12};
        const size_t row_bytes = picture_bytes(&options.picture, sample) / HEIGHT;
        uint8_t *const in = noise_picture(&options.picture, kind), *const want =
                                                                       run_filter(scheduler, &options, in);
        memset(canvas, GUARD, sizeof canvas);
        for (size_t y = 0; y < HEIGHT; y++)
            memcpy(&canvas[TOP + y][LEFT], in + y * row_bytes, row_bytes);

        ceria_error error;
        ceria_filter *const filter = plan(scheduler, &options);
        const ceria_view tile = ceria_tile(whole, LEFT, TOP, row_bytes, HEIGHT);
        assert_ok(ceria_filter_spawn(filter, tile, tile, &error), error);
        assert_ok(ceria_wait_all(scheduler, &error), error);
        size_t wrong = 0;
        for (size_t y = 0; y < ROWS; y++)
            for (size_t x = 0; x < PITCH; x++)
                wrong += canvas[y][x] != (y - TOP < HEIGHT && x - LEFT < row_bytes
                                              ? want[(y - TOP) * row_bytes + x - LEFT]
                                              : GUARD);
        ck_assert_msg(!wrong, "%zu bytes are wrong in case %zu", wrong, kind);
        ceria_filter_free(filter);
        free(in);
        free(want);
    }
    ceria_close(scheduler);
}

START_TEST(any_number_of_workers_gives_the_same_bits) {
    const ceria_filter_options options = {.picture = {301, 211, .sample = CERIA_F32},
                                          .output = CERIA_F32,
                                          .shape = CERIA_GAUSSIAN,
                                          .cutoff = 0.1};
    void *const in = noise_picture(&options.picture, 1), *first = NULL;
    for (unsigned workers = 1; workers <= 7; workers += 2) {
        ceria_scheduler *const scheduler = open_with_isa(_i, workers);
        void *const out = run_filter(scheduler, &options, in);
        ceria_close(scheduler);
        ck_assert(!first || memcmp(first, out, picture_bytes(&options.picture, CERIA_F32)) == 0);
        free(first);
        first = out;
    }
    free(first);
    free(in);
}

START_TEST(one_plan_serves_many_pictures_without_a_wait_between) {
    enum { PICTURES = 4 };
    const ceria_filter_options options = {
        .picture = {.width = 90, .height = 70, .channels = 3}, .cutoff = 0.2, .stretch = true};
    const size_t bytes = picture_bytes(&options.picture, CERIA_U8);
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 4);
    ceria_filter *const filter = plan(scheduler, &options);
    ceria_error error;
    uint8_t *in[PICTURES];
    ceria_view out[PICTURES];
    for (size_t i = 0; i < PICTURES; i++) {
        in[i] = noise_picture(&options.picture, i);
        /* Each is fainter than the last, which a peak left over would spoil. */
        for (size_t at = 0; at < bytes; at++)
            in[i][at] >>= i;
        out[i] = ceria_alloc(scheduler, bytes);
        assert_ok(ceria_filter_spawn(filter, ceria_wrap_const(scheduler, in[i], bytes), out[i], &error),
                  error);
    }
    ceria_filter_free(filter);
    for (size_t i = 0; i < PICTURES; i++)
        assert_matches_reference(&options, in[i], ceria_acquire(scheduler, out[i], &error));
    ceria_close(scheduler);
    for (size_t i = 0; i < PICTURES; i++)
        free(in[i]);
}

START_TEST(a_stretched_high_pass_that_leaves_nothing_is_black) {
    enum { WIDTH = 60, HEIGHT = 35 };
    static float constant[HEIGHT][WIDTH], wave[HEIGHT][WIDTH];
    static const uint8_t black[HEIGHT][WIDTH];
    for (size_t y = 0; y < HEIGHT; y++) {
        for (size_t x = 0; x < WIDTH; x++) {
            constant[y][x] = 200.3F;
            wave[y][x] = (float)(100 * cos(2 * M_PI * ((double)x / WIDTH + (double)y / HEIGHT)));
        }
    }
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (int kind = 0; kind < 4; kind++) {
        const ceria_filter_options options = {.picture = {WIDTH, HEIGHT, .sample = CERIA_F32},
                                              .shape = (ceria_shape)(kind % 3),
                                              .cutoff = 0.125,
                                              .stretch = true,
                                              .edges = kind < 3 ? CERIA_EDGES_MIRROR : CERIA_EDGES_WRAP};
        void *const out = run_filter(scheduler, &options, kind < 3 ? constant : wave);
        ck_assert_mem_eq(out, black, sizeof black);
        free(out);
    }
    ceria_close(scheduler);
}

START_TEST(the_cutoff_decides_a_whole_cosine) {
    float wave[25];
    for (size_t i = 0; i < 25; i++)
        wave[i] = (float)cos(2 * M_PI * (double)i / 5);
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 2);
    for (int kept = 0; kept < 2; kept++) {
        const ceria_filter_options options = {.picture = {5, 5, .sample = CERIA_F32},
                                              .output = CERIA_F32,
                                              .cutoff = kept ? 0.19 : 0.21,
                                              .edges = CERIA_EDGES_WRAP};
        float *const out = run_filter(scheduler, &options, wave);
        for (size_t i = 0; i < 25; i++)
            ck_assert_float_eq_tol(out[i], kept ? wave[i] : 0, 2e-6F);
        free(out);
    }
    ceria_close(scheduler);
}

START_TEST(bad_options_are_refused_with_their_cause) {
    static const struct {
        ceria_filter_options options;
        const char *cause;
    } cases[] = {
        {{.picture = {.width = 0, .height = 4}, .cutoff = 0.1}, "0x4"},
        {{.picture = {.width = 4, .height = CERIA_MAX_PICTURE_SIDE + 1}, .cutoff = 0.1}, "each side"},
        {{.picture = {.width = 4, .height = 4, .channels = 5}, .cutoff = 0.1}, "5 channels"},
        {{.picture = {.width = 4, .height = 4, .channels = 1, .alpha = true}, .cutoff = 0.1}, "alpha"},
        {{.picture = {4, 4, .sample = (ceria_sample)3}, .cutoff = 0.1}, "type of sample"},
        {{.picture = {.width = 4, .height = 4}, .output = (ceria_sample)3, .cutoff = 0.1}, "output sample"},
        {{.picture = {.width = 4, .height = 4}, .band = (ceria_band)6, .cutoff = 0.1}, "band"},
        {{.picture = {.width = 4, .height = 4}, .shape = (ceria_shape)3, .cutoff = 0.1}, "shape"},
        {{.picture = {.width = 4, .height = 4}, .maxval = 256, .cutoff = 0.1}, "maxval"},
        {{.picture = {.width = 4, .height = 4}}, "cutoff"},
        {{.picture = {.width = 4, .height = 4}, .cutoff = NAN}, "cutoff"},
        {{.picture = {.width = 4, .height = 4}, .band = CERIA_BAND_PASS, .cutoff = 0.2, .upper_cutoff = 0.1},
         "upper cutoff"},
        {{.picture = {.width = 4, .height = 4}, .band = CERIA_BAND_STOP, .cutoff = 0.2}, "upper cutoff"},
        {{.picture = {.width = 4, .height = 4}, .sigma = -1}, "sigma is -1"},
        {{.picture = {.width = 4, .height = 4}, .cutoff = 0.1, .sigma = 2}, "not both"},
        {{.picture = {.width = 4, .height = 4}, .band = CERIA_SHARPEN, .sigma = 2, .amount = NAN}, "amount"},
        {{.picture = {.width = 4, .height = 4}, .cutoff = 0.1, .edges = CERIA_EDGES_ZERO}, "edges"},
    };
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 1);
    ceria_error error;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ck_assert_ptr_null(ceria_filter_plan(scheduler, &cases[i].options, &error));
        assert_names(&error, CERIA_INVALID, cases[i].cause);
    }
    ceria_filter_options options = {.picture = {.width = 4, .height = 4}, .cutoff = 0.1, .device = "abacus"};
    ck_assert_ptr_null(ceria_filter_plan(scheduler, &options, &error));
    assert_names(&error, CERIA_NOT_FOUND, "abacus");
    ceria_close(scheduler);
}

START_TEST(planning_leaves_an_earlier_spawn_error_to_the_next_wait) {
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 1);
    ceria_error error;
    ceria_device_info device;
    const char *const name =
        _i && ceria_find_device(scheduler, "opencl", &device, NULL) == CERIA_OK ? "opencl" : "cpu";
    ceria_spawn(scheduler, &(ceria_job){.name = "UNHEARD_OF"});
    ceria_filter_free(
        plan(scheduler,
             &(ceria_filter_options){.picture = {.width = 4, .height = 4}, .cutoff = 0.1, .device = name}));
    ck_assert_int_eq(ceria_wait_all(scheduler, &error), CERIA_NOT_FOUND);
    assert_names(&error, CERIA_NOT_FOUND, "UNHEARD_OF");
    ceria_close(scheduler);
}

START_TEST(bad_views_are_refused_with_their_cause) {
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 1);
    const ceria_filter_options options = {
        .picture = {.width = 4, .height = 4}, .output = CERIA_U16, .cutoff = 0.1};
    ceria_filter *const filter = plan(scheduler, &options);
    const ceria_view a = ceria_alloc(scheduler, 64), b = ceria_alloc(scheduler, 64);
    const struct {
        ceria_view in, out;
        const char *cause;
    } cases[] = {
        {{0}, b, "input has no buffer"},
        {ceria_slice(a, 0, 15), b, "input has 15 bytes"},
        {a, ceria_slice(b, 1, 32), "not aligned"},
        {a, ceria_matrix(b, 16), "4 rows of 16 bytes"},
        {a, a, "in place"},
    };
    ceria_error error;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ck_assert_int_eq(ceria_filter_spawn(filter, cases[i].in, cases[i].out, &error), CERIA_INVALID);
        assert_names(&error, CERIA_INVALID, cases[i].cause);
        ck_assert_int_eq(ceria_wait_all(scheduler, &error), CERIA_INVALID);
        assert_names(&error, CERIA_INVALID, cases[i].cause);
    }
    ck_assert_int_eq(ceria_spectrum_spawn(scheduler, &options.picture, 1, a, b, &error), CERIA_INVALID);
    assert_names(&error, CERIA_INVALID, "no channel 1");
    ceria_filter_free(filter);
    ceria_close(scheduler);
}

/* One bright pixel in the middle of a row shows the response. */
START_TEST(the_response_ends_at_the_reach) {
    enum { WIDTH = 1024, MIDDLE = WIDTH / 2 };
    static const ceria_filter_options filters[] = {
        {.band = CERIA_LOW_PASS, .sigma = 1.7},
        {.band = CERIA_LOW_PASS, .sigma = 20},
        {.band = CERIA_SHARPEN, .sigma = 3, .amount = 5},
        {.band = CERIA_BAND_PASS, .shape = CERIA_GAUSSIAN, .cutoff = 0.02, .upper_cutoff = 0.03}};
    static const float row[WIDTH] = {[MIDDLE] = 1};
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++) {
        ceria_filter_options options = filters[i];
        options.picture = (ceria_picture){.width = WIDTH, .height = 1, .sample = CERIA_F32};
        options.output = CERIA_F32;
        const size_t reach = ceria_filter_reach(&options);
        double *const response = reference_filter(&options, row);
        ck_assert_double_gt(fabs(response[MIDDLE + reach / 2]), 1e-4 * response[MIDDLE]);
        for (size_t x = MIDDLE + reach + 1; x < WIDTH; x++)
            ck_assert_double_lt(fabs(response[x]), 1e-6 * response[MIDDLE]);
        free(response);
    }
}

START_TEST(other_filters_have_no_reach) {
    static const ceria_filter_options filters[] = {{.band = CERIA_LOW_PASS, .sigma = 1.5},
                                                   {.band = CERIA_FLATTEN, .sigma = 3},
                                                   {.sigma = 3, .stretch = true},
                                                   {.sigma = 3, .edges = CERIA_EDGES_WRAP},
                                                   {.shape = CERIA_BUTTERWORTH, .cutoff = 0.01},
                                                   {.sigma = -3}};
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++) {
        ceria_filter_options options = filters[i];
        options.picture = (ceria_picture){.width = 100, .height = 100};
        ck_assert_uint_eq(ceria_filter_reach(&options), 0);
    }
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_response_ends_at_the_reach);
    tcase_add_test(tests, other_filters_have_no_reach);
    tcase_add_loop_test(tests, a_tile_is_filtered_in_place_and_its_surroundings_are_kept, 0, ISA_COUNT);
    tcase_add_loop_test(tests, any_number_of_workers_gives_the_same_bits, 0, ISA_COUNT);
    tcase_add_test(tests, one_plan_serves_many_pictures_without_a_wait_between);
    tcase_add_loop_test(tests, a_stretched_high_pass_that_leaves_nothing_is_black, 0, ISA_COUNT);
    tcase_add_test(tests, the_cutoff_decides_a_whole_cosine);
    tcase_add_test(tests, bad_options_are_refused_with_their_cause);
    tcase_add_loop_test(tests, planning_leaves_an_earlier_spawn_error_to_the_next_wait, 0, 2);
    tcase_add_test(tests, bad_views_are_refused_with_their_cause);
}
