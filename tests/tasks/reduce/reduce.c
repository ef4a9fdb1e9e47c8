/* Transform-reduce on the CPU. */
#include "reduce_trials.h"
#include "support/random.h"
#include "support/suite.h"
#include "tasks/reshape/reshape_trials.h"

#include <ceria/machine.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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
    ceria_limit_isa(instruction_sets[_i], NULL);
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
    ceria_limit_isa(instruction_sets[_i], NULL);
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

CERIA_HELPERS(
    adding, typedef struct { uint64_t sum, squares; } sums; static inline float add_floats(float a, float b) {
        return a + b;
    } static inline uint64_t add_longs(uint64_t a, uint64_t b) {
        return a + b;
    } static inline sums add_sums(sums a, sums b) {
        return (sums){a.sum + b.sum, a.squares + b.squares};
    });
CERIA_REDUCTION(own_sum, float, add_floats, CERIA_COMMUTES, (USES(adding), IN(float, a)), { return a[x]; });
CERIA_REDUCTION(own_squares, float, add_floats, CERIA_COMMUTES, (USES(adding), IN(float, a)),
                { return a[x] * a[x]; });
CERIA_REDUCTION(index_sum, uint64_t, add_longs, CERIA_COMMUTES, (USES(adding)), { return x; });
CERIA_REDUCTION(index_sums, sums, add_sums, CERIA_COMMUTES, (USES(adding)), { return (sums){x, x * x}; });

/* Values of 4, 8 and 16 bytes have 32, 16 and 4 lanes, and every remainder has its own way into them. */
START_TEST(a_commuting_operator_takes_each_index_once) {
    enum { MOST = 700, FIRST = 3 };
    static float values[FIRST + MOST];
    for (size_t i = 0; i < FIRST + MOST; i++)
        values[i] = (float)i;
    ceria_limit_isa(instruction_sets[_i], NULL);
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 2);
    sums want = {0, 0};
    for (size_t count = 1; count <= MOST; count++) {
        const size_t last = FIRST + count - 1;
        want = (sums){want.sum + last, want.squares + last * last};
        float narrow;
        uint64_t middle;
        sums wide;
        reduce_or_fail(scheduler,
                       &(ceria_reduce_options){.reduction = &own_sum, .extent = {count}, .origin = {FIRST}},
                       values, NULL, &narrow);
        reduce_or_fail(scheduler,
                       &(ceria_reduce_options){.reduction = &index_sum, .extent = {count}, .origin = {FIRST}},
                       NULL, NULL, &middle);
        reduce_or_fail(
            scheduler,
            &(ceria_reduce_options){.reduction = &index_sums, .extent = {count}, .origin = {FIRST}}, NULL,
            NULL, &wide);
        ck_assert_msg(narrow == (float)want.sum && middle == want.sum && wide.sum == want.sum &&
                          wide.squares == want.squares,
                      "%zu indices are wrong", count);
    }
    ceria_close(scheduler);
}

START_TEST(the_bits_do_not_depend_on_the_workers_or_the_call) {
    enum { COUNT = 1000003 };
    const ceria_reduction *const reductions[] = {&ceria_sum_f32, &ceria_moments_f32, &own_squares};
    long double sum;
    float *const values = random_floats(COUNT, &sum);
    const ceria_reduce_options options = {.reduction = reductions[_i], .extent = {COUNT}};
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
        ck_assert_mem_eq(ceria_acquire(scheduler, out, &error), &first, _i == 1 ? sizeof run : sizeof(float));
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

START_TEST(a_mean_over_an_infinity_is_infinite) {
    ceria_limit_isa(instruction_sets[_i], NULL);
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 2);
    for (size_t count = 1; count < 300000; count = 8 * count + 1)
        check_infinite_moments(scheduler, count);
    ceria_moments huge;
    reduce_or_fail(scheduler, &(ceria_reduce_options){.reduction = &ceria_moments_f64, .extent = {4}},
                   (double[]){-1.5e308, 1.5e308, 1.5e308, 1.5e308}, NULL, &huge);
    ck_assert_double_eq_tol(huge.mean, 0.75e308, 1e293);
    ceria_close(scheduler);
}

/* The same pages, `copies` times in a row. */
static const float *repeated(const float *values, size_t bytes, size_t copies) {
    FILE *const file = tmpfile();
    ck_assert(file && fwrite(values, 1, bytes, file) == bytes && fflush(file) == 0);
    char *const all = mmap(NULL, copies * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(all != MAP_FAILED);
    for (size_t i = 0; i < copies; i++)
        ck_assert(mmap(all + i * bytes, bytes, PROT_READ, MAP_SHARED | MAP_FIXED, fileno(file), 0) !=
                  MAP_FAILED);
    fclose(file);
    return (const float *)all;
}

/* Equal values are the hard case: their rounding errors do not cancel. The user's sum takes rows. */
START_TEST(a_float_sum_of_100_million_values_is_right_to_a_millionth) {
    enum { WIDTH = 1 << 20, ROWS = 96 };
    const size_t bytes = WIDTH * sizeof(float);
    long double want;
    float *const row = random_floats(WIDTH, &want), got;
    if (_i) {
        for (size_t i = 0; i < WIDTH; i++)
            row[i] = 0.1F;
        want = (long double)WIDTH * row[0];
    }
    const float *const all = repeated(row, bytes, ROWS);
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 2);
    reduce_or_fail(
        scheduler,
        &(ceria_reduce_options){.reduction = _i == 2 ? &own_sum : &ceria_sum_f32, .extent = {WIDTH, ROWS}},
        all, NULL, &got);
    ck_assert_double_eq_tol((double)(got / (want * ROWS)), 1, 1e-6);
    ceria_close(scheduler);
    munmap((void *)all, ROWS * bytes);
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
    {{.reduction = &ceria_sum_f32, .extent = {4}, .rank = 4}, "at most 3"},
    {{.reduction = &ceria_sum_f32, .extent = {2, 2}, .rank = 1}, "rank 1 cannot have 2 indices along y"},
    {{.reduction = &ceria_minimum_f32, .extent = {4, 0}, .rank = 2}, "the range is empty"},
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
    add_table_test(tests, a_mean_over_an_infinity_is_infinite, instruction_sets);
    add_table_test(tests, the_small_examples_come_out_on_any_workers, worker_counts);
    tcase_add_test(tests, a_range_may_have_more_than_2_to_the_32_indices);
    add_table_test(tests, each_index_comes_once_and_in_its_turn, worker_counts);
    add_table_test(tests, the_ready_made_reductions_match_their_definitions, instruction_sets);
    tcase_add_test(tests, narrow_rows_give_the_same_values_and_indices);
    add_table_test(tests, the_largest_integers_do_not_overflow_on_the_way, instruction_sets);
    add_table_test(tests, a_commuting_operator_takes_each_index_once, instruction_sets);
    tcase_add_loop_test(tests, the_bits_do_not_depend_on_the_workers_or_the_call, 0, 3);
    tcase_add_loop_test(tests, a_float_sum_of_100_million_values_is_right_to_a_millionth, 0, 3);
    add_table_test(tests, a_variance_of_floats_is_right_at_any_scale, pairs);
    tcase_add_test(tests, a_value_may_be_large_and_a_reduction_may_be_recorded);
    add_table_test(tests, a_wrong_call_is_refused_with_the_cause, refusals);
    tcase_add_test(tests, a_job_by_name_checks_its_views_too);
}
