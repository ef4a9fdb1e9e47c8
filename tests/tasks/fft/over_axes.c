/* The CPU's cosine and sine transforms, and transforms over chosen axes, on every instruction set. */
#include "axes_reference.h"
#include "support/random.h"
#include "support/suite.h"
#include "tasks/filter/pictures.h"

#include <math.h>
#include <string.h>

/* Of an array of three axes. A DCT of type 1 has no length of 1. */
static void check_variant(ceria_scheduler *scheduler, size_t variant, uint64_t *seed, size_t before,
                          size_t length, size_t after) {
    ceria_fft_options options = cosine_variant(variant, seed);
    options.array = (ceria_fft_array){.shape = {before, length + (length == 1 && variant % 8 == 0), after}};
    options.axis_count = 1;
    options.axes[0] = 1;
    check_over_axes(scheduler, &options, random_bits(seed));
}

START_TEST(short_lines_are_right_alone_and_as_rows_and_columns) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    uint64_t seed = (uint64_t)_i;
    for (size_t length = 1; length <= 200; length++) {
        const size_t first = random_below(&seed, 8);
        for (size_t variant = first; variant < first + (length <= 18 ? 8 : 1); variant++) {
            const size_t lines = 4 + random_below(&seed, length <= 64 ? 20 : 10),
                         is_column = random_below(&seed, 2);
            check_variant(scheduler, variant, &seed, 1, length, 1);
            if (length <= 64 || length % 7 == 0)
                check_variant(scheduler, variant, &seed, is_column ? 1 : lines, length,
                              is_column ? lines : 1);
        }
    }
    ceria_close(scheduler);
}

START_TEST(long_lines_are_right_packed_and_strided) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    uint64_t seed = (uint64_t)_i;
    for (size_t variant = 0; variant < 8; variant++) {
        /* Type 1 gets the lengths whose periods are quick for the reference. */
        const size_t extra = variant == 0 ? 1 : variant == 4 ? (size_t)-1 : 0;
        check_variant(scheduler, variant, &seed, 1, 105 + extra, 2);
        check_variant(scheduler, variant, &seed, 2, 96 + extra, 1);
        if (variant % ISA_COUNT == (size_t)_i) /* in several parts */
            check_variant(scheduler, variant, &seed, 1, (variant < 4 ? 16384 : 16875) + extra, 1);
    }
    ceria_close(scheduler);
}

START_TEST(blocks_and_channels_are_right) {
    static const ceria_fft_options cases[] = {{.array.shape = {5, 4, 4}, .axis_count = 2, .axes = {1, 2}},
                                              {.array.shape = {3, 8, 5, 8}, .axis_count = 2, .axes = {1, 3}},
                                              {.array.shape = {8, 8, 8}},
                                              {.array.shape = {19, 8, 8}, .axis_count = 2, .axes = {1, 2}},
                                              {.array.shape = {17, 128}, .axis_count = 1, .axes = {1}},
                                              {.array.shape = {3, 16, 16}, .axis_count = 2, .axes = {-1, -2}},
                                              {.array.shape = {8, 1, 8}},
                                              {.array.shape = {1, 4, 1, 4}},
                                              {.array.shape = {32, 32}},
                                              {.array.shape = {32, 8}},
                                              {.array.shape = {19, 10, 3}, .axis_count = 2, .axes = {0, 1}},
                                              {.array.shape = {17, 12, 12}, .axis_count = 2, .axes = {1, 2}}};
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    uint64_t seed = (uint64_t)_i;
    for (size_t i = 0; i < 4 * sizeof cases / sizeof *cases; i++) {
        ceria_fft_options options = cases[i / 4];
        options.kind = i % 2 ? CERIA_DCT : CERIA_INVERSE_DCT;
        options.precision = (ceria_precision)(i / 2 % 2);
        options.scaling = (ceria_scaling)random_below(&seed, 4);
        options.in_place = random_below(&seed, 2);
        check_over_axes(scheduler, &options, random_bits(&seed));
    }
    ceria_close(scheduler);
}

START_TEST(random_axes_and_strides_are_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 4);
    for (uint64_t seed = 100 * (uint64_t)_i, left = 150; left > 0; left--) {
        const ceria_fft_options options = random_over_axes(&seed, left % 30 ? 200 : 4000);
        check_over_axes(scheduler, &options, random_bits(&seed));
    }
    ceria_close(scheduler);
}

static const ceria_fft_options large_arrays[] = {
    {.kind = CERIA_DCT, .precision = CERIA_DOUBLE, .array.shape = {32, 32, 32}},
    {.kind = CERIA_REAL_INVERSE,
     .precision = CERIA_DOUBLE,
     .array.shape = {2, 8, 64, 32},
     .axis_count = 3,
     .axes = {0, 3, 2}},
    {.kind = CERIA_REAL_FORWARD, .array.shape = {2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1,
                                                 1, 2, 1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3}}};

START_TEST(slabs_and_the_highest_rank_are_right) {
    ceria_scheduler *const scheduler = open_with_isa(ISA_COUNT - 1, 3);
    check_over_axes(scheduler, &large_arrays[_i], (uint64_t)_i);
    ceria_close(scheduler);
}

START_TEST(results_are_those_of_scipy) {
    /* scipy.fft.dct and dst of [1, 2, 4], for each type: with norm="backward", and then with "ortho". */
    static const double wanted[8][2][3] = {
        {{9, -3, 1}, {3.914214, -2.121320, 1.085786}},
        {{14, -5.196152, 1}, {4.041452, -2.121320, 0.408248}},
        {{8.464102, -7, 1.535898}, {3.624557, -2.688636, 0.796130}},
        {{6.830831, -7.071068, 5.416618}, {2.788675, -2.886751, 2.211325}},
        {{11.071068, -6, 3.071068}, {3.914214, -2.121320, 1.085786}},
        {{9, -5.196152, 6}, {3.674235, -2.121320, 1.732051}},
        {{8.464102, -2, 1.535898}, {4.131863, -1.492904, 1.303436}},
        {{11.073472, -1.414214, 1.173977}, {4.520726, -0.577350, 0.479274}}};
    ceria_scheduler *const scheduler = open_with_isa(0, 1);
    for (size_t i = 0; i < 16; i++) {
        const ceria_fft_options options = {.shape = {3},
                                           .kind = i < 8 ? CERIA_DCT : CERIA_DST,
                                           .type = (int)(1 + i / 2 % 4),
                                           .precision = CERIA_DOUBLE,
                                           .scaling = i % 2 ? CERIA_SCALE_BOTH : CERIA_SCALE_INVERSE};
        double values[] = {1, 2, 4};
        ceria_error error;
        assert_ok(ceria_transform(scheduler, &options, values, values, &error), error);
        for (size_t k = 0; k < 3; k++)
            ck_assert_double_eq_tol(values[k], wanted[i / 2][i % 2][k], 1e-6);
    }
    ceria_close(scheduler);
}

START_TEST(a_line_of_nans_spoils_no_other) {
    enum { LINES = 19, MOST = 40 };
    static const size_t lengths[] = {7, 8, 18, 39, MOST};
    ceria_scheduler *const scheduler = open_with_isa(_i, 1);
    for (uint64_t seed = 0, i = 0; i < 8 * sizeof lengths / sizeof *lengths; i++) {
        ceria_fft_options options = cosine_variant(i, &seed);
        const size_t length = options.shape[0] = lengths[i / 8];
        options.batch = LINES;
        options.precision = CERIA_FLOAT;
        float values[LINES * MOST] = {0};
        values[5 * length + 1] = NAN;
        ceria_error error;
        assert_ok(ceria_transform(scheduler, &options, values, values, &error), error);
        size_t wrong = 0;
        for (size_t j = 0; j < LINES * length; j++)
            wrong += j / length != 5 && values[j] != 0;
        ck_assert_uint_eq(wrong, 0);
    }
    ceria_close(scheduler);
}

START_TEST(wrong_options_are_refused_with_the_cause) {
    static const struct {
        ceria_fft_options options;
        const char *cause;
    } cases[] = {
        {{.shape = {4}, .kind = CERIA_DCT, .type = 5}, "from 1 to 4"},
        {{.shape = {4}, .kind = CERIA_DST, .type = -1}, "from 1 to 4"},
        {{.shape = {4}, .type = 2}, "only cosine and sine"},
        {{.shape = {4, 1}, .kind = CERIA_INVERSE_DCT, .type = 1}, "axis 1 has 1"},
        {{.shape = {4}, .array.shape = {4}}, "either"},
        {{.batch = 2, .array.shape = {4}}, "either"},
        {{.shape = {4}, .array.in_stride = {2}}, "either"},
        {{.array.shape = {4, 0, 4}}, "axis 1 of the shape is empty"},
        {{.array.shape = {1 << 11, 1 << 10, 1 << 10, 1 << 10}}, "limit is 2^40"},
        {{.shape = {4, 4}, .axis_count = 3}, "3 axes are chosen"},
        {{.shape = {4, 4}, .axes = {1}}, "`axis_count` is 0"},
        {{.shape = {4, 4}, .batch = 2, .axis_count = 1, .axes = {2}}, "no axis 2"},
        {{.shape = {4, 4}, .axis_count = 1, .axes = {-3}}, "no axis -3"},
        {{.shape = {4, 4}, .axis_count = 2, .axes = {1, -1}}, "axis 1 is chosen twice"},
        {{.array = {.shape = {2, 2, 2, 2}, .out_stride = {4, 4, 2, 1}}}, "strides overlap"},
        {{.shape = {4, 4}, .kind = CERIA_REAL_FORWARD, .in_place = true, .axis_count = 1}, "a stride of 1"}};
    ceria_scheduler *const scheduler = open_with_isa(0, 1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ceria_error error;
        ck_assert_ptr_null(ceria_fft_plan(scheduler, &cases[i].options, &error));
        ck_assert_int_eq(error.status, CERIA_INVALID);
        ck_assert_msg(strstr(error.message, cases[i].cause), "%s", error.message);
    }
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, short_lines_are_right_alone_and_as_rows_and_columns, 0, ISA_COUNT);
    tcase_add_loop_test(tests, long_lines_are_right_packed_and_strided, 0, ISA_COUNT);
    tcase_add_loop_test(tests, blocks_and_channels_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, random_axes_and_strides_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, a_line_of_nans_spoils_no_other, 0, ISA_COUNT);
    add_table_test(tests, slabs_and_the_highest_rank_are_right, large_arrays);
    tcase_add_test(tests, results_are_those_of_scipy);
    tcase_add_test(tests, wrong_options_are_refused_with_the_cause);
}
