/* Transform-reduce on the CPU. */
#include "reduce_trials.h"
#include "reshape_trials.h"
#include "support/random.h"
#include "support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const instruction_sets[] = {"baseline", "avx2", "avx512"};
static const unsigned worker_counts[] = {1, 2, 4, 7};

START_TEST(the_small_examples_come_out_on_any_workers) {
    ceria_scheduler *const scheduler = open_for_arrays("cpu", worker_counts[_i]);
    check_small_examples(scheduler);
    check_joined_letters(scheduler);
    check_sum_feeds_a_job(scheduler);
    ceria_close(scheduler);
}

START_TEST(a_range_may_have_more_than_2_to_the_32_indices) {
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 4);
    ck_assert_uint_eq(count_indices(scheduler, ((size_t)1 << 32) + 5), 4294967301);
    ceria_close(scheduler);
}

START_TEST(each_index_comes_once_and_in_its_turn) {
    ceria_scheduler *const scheduler = open_for_arrays("cpu", worker_counts[_i]);
    uint64_t state = (uint64_t)_i;
    for (size_t i = 0; i < 68; i++)
        check_order(scheduler, random_range(&state, (size_t)1 << i % 17), i % 2);
    ceria_close(scheduler);
}

START_TEST(the_ready_made_reductions_match_their_definitions) {
    static const size_t counts[] = {1, 9, 70, 300, 5000, 70000};
    setenv("CERIA_ISA", instruction_sets[_i], 1);
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 3);
    uint64_t state = (uint64_t)_i;
    for (size_t type = 0; type < NUMBER_TYPES; type++)
        for (size_t kind = 0; kind < READY_KINDS; kind++)
            for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
                const ceria_reduce_options range = random_range(&state, counts[i]);
                check_ready_made(scheduler, type, kind, range, state);
            }
    check_nans(scheduler, 7);
    check_nans(scheduler, 20000);
    ceria_close(scheduler);
}

/* Whole rows and planes, which are one run, and their neighbours that are not. */
START_TEST(narrow_rows_give_the_same_values_and_indices) {
    static const ceria_reduce_options ranges[] = {
        {.extent = {3, 9001, 1}, .origin = {0, 5, 2}, .width = 3, .height = 9010},
        {.extent = {2, 7, 300}, .origin = {0, 0, 4}, .width = 2, .height = 7},
        {.extent = {2, 6, 300}, .origin = {0, 1, 4}, .width = 2, .height = 7},
        {.extent = {2, 900, 1}, .origin = {1, 0, 0}, .width = 3, .height = 900}};
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 3);
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        for (size_t type = 0; type < NUMBER_TYPES; type++)
            for (size_t kind = 0; kind < READY_KINDS; kind++)
                check_ready_made(scheduler, type, kind, ranges[i], type + kind);

    const int32_t rows[3][3] = {{1, 2, 1000}, {3, 4, 1000}, {5, 6, 1000}};
    const ceria_view all = ceria_matrix(ceria_wrap_const(scheduler, rows, sizeof rows), sizeof *rows);
    const ceria_view tile = ceria_tile(all, 0, 0, 2 * sizeof **rows, 3), sum = ceria_alloc(scheduler, 8);
    ceria_error error;
    const ceria_reduce_options options = {.reduction = &ceria_sum_i32, .extent = {2, 3}};
    assert_ok(ceria_reduce_spawn(scheduler, &options, &tile, sum, &error), error);
    ck_assert_int_eq(*(int64_t *)ceria_acquire(scheduler, sum, &error), 21);
    ceria_close(scheduler);
}

START_TEST(the_largest_integers_do_not_overflow_on_the_way) {
    enum { COUNT = 1 << 21 };
    static int16_t shorts[COUNT];
    static uint8_t bytes[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        shorts[i] = INT16_MIN, bytes[i] = UINT8_MAX;
    setenv("CERIA_ISA", instruction_sets[_i], 1);
    ceria_scheduler *const s = open_for_arrays("cpu", 2);
    int64_t got;
    reduce_or_fail(s, &(ceria_reduce_options){.reduction = &ceria_sum_i16, .extent = {COUNT}}, shorts, NULL,
                   &got);
    ck_assert_int_eq(got, -32768LL * COUNT);
    reduce_or_fail(s, &(ceria_reduce_options){.reduction = &ceria_dot_i16, .extent = {COUNT}}, shorts, shorts,
                   &got);
    ck_assert_int_eq(got, 32768LL * 32768 * COUNT);
    reduce_or_fail(s, &(ceria_reduce_options){.reduction = &ceria_sum_u8, .extent = {COUNT}}, bytes, NULL,
                   &got);
    ck_assert_int_eq(got, 255LL * COUNT);
    reduce_or_fail(s, &(ceria_reduce_options){.reduction = &ceria_dot_u8, .extent = {COUNT}}, bytes, bytes,
                   &got);
    ck_assert_int_eq(got, 255LL * 255 * COUNT);
    reduce_or_fail(s, &(ceria_reduce_options){.reduction = &ceria_sum_i64, .extent = {2}},
                   (int64_t[]){INT64_MAX, 1}, NULL, &got);
    ck_assert_int_eq(got, INT64_MIN);
    ceria_close(s);
}

static float *random_floats(size_t count, long double *sum) {
    float *const values = malloc(count * sizeof *values);
    ck_assert_ptr_nonnull(values);
    uint64_t state = count;
    *sum = 0;
    for (size_t i = 0; i < count; i++)
        *sum += values[i] = (float)random_fraction(&state);
    return values;
}

START_TEST(the_bits_do_not_depend_on_the_workers_or_the_call) {
    enum { COUNT = 1000003 };
    long double sum;
    float *const values = random_floats(COUNT, &sum);
    const ceria_reduce_options options = {.reduction = _i ? &ceria_moments_f32 : &ceria_sum_f32,
                                          .extent = {COUNT}};
    ceria_moments first = {0};
    for (size_t i = 0; i < sizeof worker_counts / sizeof *worker_counts; i++) {
        ceria_scheduler *const scheduler = open_for_arrays("cpu", worker_counts[i]);
        ceria_moments run = {0};
        ceria_error error;
        reduce_or_fail(scheduler, &options, values, NULL, &run);
        first = i ? first : run;
        const ceria_view in = ceria_wrap_const(scheduler, values, COUNT * sizeof *values),
                         out = ceria_alloc(scheduler, sizeof run);
        assert_ok(ceria_reduce_spawn(scheduler, &options, &in, out, &error), error);
        ck_assert_mem_eq(&run, &first, sizeof run);
        ck_assert_mem_eq(ceria_acquire(scheduler, out, &error), &first, sizeof run);
        ceria_close(scheduler);
    }
    free(values);
}

/* Two values in turn, whose squares overflow, vanish or cancel in float. */
static const float pairs[][2] = {
    {-3e30F, 1e30F}, {1e-30F, 3e-30F}, {16777215, 16777216}, {0.1F, 0.1F}, {0.1F, 0.7F}};

START_TEST(a_variance_of_floats_is_right_at_any_scale) {
    enum { COUNT = 100000 };
    static float values[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        values[i] = pairs[_i][i % 2];
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 2);
    ceria_moments got;
    reduce_or_fail(scheduler, &(ceria_reduce_options){.reduction = &ceria_moments_f32, .extent = {COUNT}},
                   values, NULL, &got);
    const double half = ((double)pairs[_i][1] - pairs[_i][0]) / 2;
    ck_assert_double_le(fabs(got.mean - (pairs[_i][0] + half)), 2e-6 * half);
    ck_assert_double_le(fabs(got.variance - half * half), 4e-6 * half * half);
    ceria_close(scheduler);
}

CERIA_HELPERS(
    adding_floats, static inline float add_floats(float a, float b) { return a + b; });
CERIA_REDUCTION(rows_again, float, add_floats, CERIA_COMMUTES, (USES(adding_floats), IN(float, row)),
                { return row[x]; });

/* Equal values are the hard case: their rounding errors do not cancel. */
START_TEST(a_float_sum_of_100_million_values_is_right_to_a_millionth) {
    enum { WIDTH = 1000000, ROWS = 100 };
    long double want;
    float *const row = random_floats(WIDTH, &want), got;
    if (_i) {
        for (size_t i = 0; i < WIDTH; i++)
            row[i] = 0.1F;
        want = (long double)WIDTH * row[0];
    }
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 2);
    reduce_or_fail(scheduler, &(ceria_reduce_options){.reduction = &rows_again, .extent = {WIDTH, ROWS}}, row,
                   NULL, &got);
    ck_assert_double_eq_tol((double)(got / (want * ROWS)), 1, 1e-6);
    reduce_or_fail(scheduler, &(ceria_reduce_options){.reduction = &ceria_sum_f32, .extent = {WIDTH}}, row,
                   NULL, &got);
    ck_assert_double_eq_tol((double)(got / want), 1, 1e-6);
    ceria_close(scheduler);
    free(row);
}

CERIA_HELPERS(
    tallying, typedef struct { uint32_t bins[2000]; } tally;
    static inline tally add_tallies(tally a, tally b) {
        for (int i = 0; i < 2000; i++)
            a.bins[i] += b.bins[i];
        return a;
    });
CERIA_SECTION_REDUCTION(remainders, tally, add_tallies, CERIA_COMMUTES, (USES(tallying)), {
    tally all = {{0}};
    for (; x < x_end; x++)
        all.bins[x % 2000]++;
    return all;
});

START_TEST(a_value_may_be_large_and_a_reduction_may_be_recorded) {
    static tally got, initial = {{5}};
    ceria_scheduler *const s = open_for_arrays("cpu", 3);
    ceria_error error;
    const ceria_view result = ceria_wrap(s, &got, sizeof got);
    assert_ok(ceria_record(s, &error), error);
    assert_ok(ceria_reduce_spawn(
                  s,
                  &(ceria_reduce_options){.reduction = &remainders, .extent = {200000}, .initial = &initial},
                  NULL, result, &error),
              error);
    ceria_replay(s, ceria_end_recording(s, &error), &(ceria_replay_options){.rounds = 2});
    assert_ok(ceria_wait_all(s, &error), error);
    for (size_t i = 0; i < 2000; i++)
        ck_assert_uint_eq(got.bins[i], i ? 100 : 105);
    ceria_close(s);
}

static const struct {
    ceria_reduce_options options;
    const char *cause;
} refusals[] = {
    {{.extent = {4}}, "needs options that name it"},
    {{.reduction = &ceria_minimum_f32}, "empty, and there is no initial value"},
    {{.reduction = &ceria_sum_f32, .extent = {13}}, "\"a\" has 1 rows of 48 bytes, too small"},
    {{.reduction = &ceria_sum_f32, .extent = {2, 2, 2}, .origin = {0, 0, 2}}, "too small"},
    {{.reduction = &ceria_sum_f32, .extent = {2, 2}, .origin = {2}, .width = 3}, "outside an array of 3 x 2"},
    {{.reduction = &ceria_sum_f32, .extent = {1ULL << 40, 1ULL << 40}}, "below 2^63"},
    {{.reduction = &ceria_sum_f32, .extent = {2}, .origin = {SIZE_MAX}}, "below 2^63"},
    {{.reduction = &ceria_sum_f32, .extent = {1, 2}, .width = 1ULL << 62}, "too small"},
    {{.reduction = &ceria_dot_f32, .extent = {4}}, "\"b\" has no buffer"},
    {{.reduction = &ceria_moments_f32, .extent = {4}}, "the result needs a view of 24 bytes"},
    {{.reduction = &ceria_sum_f32, .extent = {4}, .device = "none"}, "none"},
};

START_TEST(a_wrong_call_is_refused_with_the_cause) {
    ceria_scheduler *const s = open_for_arrays("cpu", 1);
    ceria_error error;
    ck_assert_int_ne(ceria_reduce_spawn(s, &refusals[_i].options, (ceria_view[2]){ceria_alloc(s, 48)},
                                        ceria_alloc(s, 8), &error),
                     CERIA_OK);
    ck_assert_msg(strstr(error.message, refusals[_i].cause), "%s", error.message);
    ck_assert_int_ne(ceria_wait_all(s, NULL), CERIA_OK);
    assert_ok(ceria_wait_all(s, &error), error);
    ceria_close(s);
}

START_TEST(a_job_by_name_checks_its_views_too) {
    ceria_scheduler *const s = open_for_arrays("cpu", 1);
    ceria_error error;
    ceria_spawn(s, &(ceria_job){.name = "MAXIMUM_I16",
                                .in = {ceria_alloc(s, 8)},
                                .out = {ceria_alloc(s, 2)},
                                .params = &(ceria_reduce_params){.range = {.extent = {5}}},
                                .range = {5}});
    ck_assert_int_eq(ceria_wait_all(s, &error), CERIA_INVALID);
    ck_assert_msg(strstr(error.message, "too small"), "%s", error.message);
    ceria_close(s);
}

void add_tests(TCase *tests) {
    add_table_test(tests, the_small_examples_come_out_on_any_workers, worker_counts);
    tcase_add_test(tests, a_range_may_have_more_than_2_to_the_32_indices);
    add_table_test(tests, each_index_comes_once_and_in_its_turn, worker_counts);
    add_table_test(tests, the_ready_made_reductions_match_their_definitions, instruction_sets);
    tcase_add_test(tests, narrow_rows_give_the_same_values_and_indices);
    add_table_test(tests, the_largest_integers_do_not_overflow_on_the_way, instruction_sets);
    tcase_add_loop_test(tests, the_bits_do_not_depend_on_the_workers_or_the_call, 0, 2);
    tcase_add_loop_test(tests, a_float_sum_of_100_million_values_is_right_to_a_millionth, 0, 2);
    add_table_test(tests, a_variance_of_floats_is_right_at_any_scale, pairs);
    tcase_add_test(tests, a_value_may_be_large_and_a_reduction_may_be_recorded);
    add_table_test(tests, a_wrong_call_is_refused_with_the_cause, refusals);
    tcase_add_test(tests, a_job_by_name_checks_its_views_too);
}
