/* Transforms on the machine's OpenCL device, at sizes that the simulator would be too slow for. */
#include "axes_reference.h"
#include "support/suite.h"
#include "transform_reference.h"
#include "trial.h"

#include <math.h>
#include <string.h>

static const ceria_fft_options transforms[] = {
    {.shape = {1024, 9}, .precision = CERIA_DOUBLE, .in_place = true},
    {.shape = {1009}, .batch = 3, .kind = CERIA_INVERSE},
    {.shape = {1920}, .batch = 5, .kind = CERIA_REAL_FORWARD, .in_place = true},
    {.shape = {3001}, .kind = CERIA_REAL_INVERSE, .precision = CERIA_DOUBLE},
    {.shape = {20000}, .batch = 2, .kind = CERIA_INVERSE},
    {.shape = {16384}, .batch = 2, .in_place = true},
};

START_TEST(each_kind_of_transform_matches_its_definition) {
    ceria_scheduler *const scheduler = open_opencl();
    check_transform(scheduler, &transforms[_i], (uint64_t)_i);
    ceria_close(scheduler);
}

/* Rows and columns, a line that no work-group holds, and more loops than a kernel has. */
static const ceria_fft_options over_axes[] = {
    {.kind = CERIA_DCT, .scaling = CERIA_SCALE_BOTH, .in_place = true, .array.shape = {45, 256}},
    {.kind = CERIA_INVERSE_DST, .precision = CERIA_DOUBLE, .array.shape = {40000}},
    {.kind = CERIA_DCT,
     .type = 4,
     .array = {.shape = {2, 3, 12, 2, 5},
               .in_stride = {500, 160, 13, 6, 1},
               .out_stride = {900, 290, 24, 11, 2}},
     .axis_count = 1,
     .axes = {2}}};

START_TEST(cosine_transforms_over_axes_match_their_definitions) {
    ceria_scheduler *const scheduler = open_opencl();
    check_over_axes(scheduler, &over_axes[_i], (uint64_t)_i);
    ceria_close(scheduler);
}

START_TEST(a_convolution_and_a_mask_match_their_definitions) {
    ceria_scheduler *const scheduler = open_opencl();
    check_convolution(scheduler, &(ceria_convolution_options){.shape = {20000}, .kernel_shape = {31}}, 1);
    check_mask(scheduler, &(ceria_mask_options){.shape = {27, 40}, .batch = 2, .is_complex = true}, 1);
    ceria_close(scheduler);
}

START_TEST(a_line_of_nans_spoils_no_other) {
    enum { LENGTH = 1920, LINES = 5, ROOM = LENGTH + 2 };
    static float lines[LINES][ROOM] = {{1}, {NAN}, {1}, {1}, {1}};
    ceria_scheduler *const scheduler = open_opencl();
    ceria_error error;
    assert_ok(ceria_transform(scheduler, &transforms[2], lines, lines, &error), error);
    size_t wrong = 0;
    for (size_t line = 0; line < LINES; line++)
        for (size_t i = 0; i < ROOM; i += 2)
            wrong += line == 1 ? !isnan(lines[line][i])
                               : !(hypotf(lines[line][i] - 1, lines[line][i + 1]) < 1e-6F);
    ck_assert_uint_eq(wrong, 0);
    ceria_close(scheduler);
}

START_TEST(what_is_too_large_for_a_device_is_refused_with_the_cause) {
    static const struct {
        size_t length, batch;
        const char *cause;
    } refusals[] = {{(size_t)1 << 31, 1, "at most 1073741824 points"},
                    {2, (size_t)1 << 31, "too many"},
                    {1 << 24, 1 << 12, "need a buffer"}};
    ceria_scheduler *const scheduler = open_opencl();
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        const ceria_fft_options options = {.shape = {refusals[i].length}, .batch = refusals[i].batch};
        ceria_error error;
        ck_assert_ptr_null(ceria_fft_plan(scheduler, &options, &error));
        ck_assert_msg(strstr(error.message, refusals[i].cause), "%s", error.message);
    }
    ceria_close(scheduler);
}

START_TEST(convolutions_with_mirrored_and_wrapped_edges_are_right) {
    ceria_scheduler *const scheduler = open_opencl();
    static const ceria_convolution_options cases[] = {
        {.shape = {700}, .kernel_shape = {8}, .batch = 2, .edges = CERIA_EDGES_MIRROR},
        {.shape = {3, 4}, .kernel_shape = {7, 5}, .extent = CERIA_FULL, .edges = CERIA_EDGES_WRAP},
        {.shape = {12, 13, 2}, .kernel_shape = {5, 4, 1}, .batch = 2, .edges = CERIA_EDGES_MIRROR},
        {.shape = {6, 5, 7},
         .kernel_shape = {3, 4, 2},
         .precision = CERIA_DOUBLE,
         .edges = CERIA_EDGES_MIRROR}};
    check_convolution(scheduler, &cases[_i], (uint64_t)_i);
    ceria_close(scheduler);
}

START_TEST(the_channels_of_a_convolution_do_not_affect_each_other) {
    ceria_scheduler *const scheduler = open_opencl();
    const ceria_convolution_options options = {.shape = {60, 3}, .kernel_shape = {5, 1}, .batch = 2};
    check_channels(scheduler, &options, 1, 1);
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_channels_of_a_convolution_do_not_affect_each_other);
    tcase_add_loop_test(tests, convolutions_with_mirrored_and_wrapped_edges_are_right, 0, 4);
    add_table_test(tests, each_kind_of_transform_matches_its_definition, transforms);
    add_table_test(tests, cosine_transforms_over_axes_match_their_definitions, over_axes);
    tcase_add_test(tests, a_convolution_and_a_mask_match_their_definitions);
    tcase_add_test(tests, a_line_of_nans_spoils_no_other);
    tcase_add_test(tests, what_is_too_large_for_a_device_is_refused_with_the_cause);
}
