/* The array tasks on the first OpenCL device. A real device is slow to build a kernel and the simulator is
 * slow to run one, so the first gets a few kernels on large arrays, and the second many on small ones.
 * EVERY_KERNEL=1 gives any device all of them. */
#include "support/suite.h"
#include "tasks/reduce/reduce_trials.h"
#include "tasks/reshape/reshape_trials.h"

#include <stdlib.h>
#include <string.h>

static bool is_simulated(void) {
    return getenv("IS_SIMULATED") != NULL;
}

static bool tries_many(void) {
    return is_simulated() || getenv("EVERY_KERNEL");
}

static ceria_scheduler *open_device(void) {
    return open_for_arrays("opencl", 2);
}

static const uint64_t word_sizes[] = {4, 2, 8, 16};

/* The last tile is short along two axes. */
START_TEST(tiles_are_moved_in_words_of_each_size) {
    ceria_scheduler *const scheduler = open_device();
    const uint64_t size = word_sizes[_i];
    const int64_t length = (is_simulated() ? 150 : 9000) / (int64_t)size | 1;
    check_permutation(scheduler, (ceria_permute_options){
                                     .source = {.rank = 3, .extent = {length, 3, 41}, .element_bytes = size},
                                     .axes = {2, 1, 0}});
    for (uint64_t i = 0; i < 30 && getenv("EVERY_KERNEL"); i++)
        check_random_call(scheduler, &(reshape_trial){.call = (trial_call)(i % TRIAL_CALLS),
                                                      .way = ON_VIEWS,
                                                      .seed = 100 * i + size,
                                                      .bytes = 200000,
                                                      .element_bytes = size,
                                                      .is_aligned = true});
    ceria_close(scheduler);
}

START_TEST(random_small_calls_match_the_definitions) {
    ceria_scheduler *const scheduler = open_device();
    for (uint64_t i = 0; i < (is_simulated() ? 3 : 120); i++)
        check_random_call(scheduler, &(reshape_trial){.call = (trial_call)(i % TRIAL_CALLS),
                                                      .way = i % 2 ? ON_VIEWS : ON_MEMORY,
                                                      .seed = i,
                                                      .bytes = is_simulated() ? 700 : 3000,
                                                      .element_bytes = 1 + i % 7});
    ceria_close(scheduler);
}

START_TEST(a_result_may_lie_over_its_source_and_pad) {
    ceria_scheduler *const scheduler = open_device();
    check_overlapping_arrays(scheduler, ON_MEMORY);
    check_overlapping_arrays(scheduler, ON_VIEWS);
    ceria_close(scheduler);
}

START_TEST(the_named_copies_match_the_definitions) {
    ceria_scheduler *const scheduler = open_device();
    for (uint64_t i = 0; i < (is_simulated() ? 9 : 150); i++)
        check_random_call(scheduler, &(reshape_trial){.call = (trial_call)(i % TRIAL_CALLS),
                                                      .way = BY_NAME,
                                                      .seed = i,
                                                      .bytes = is_simulated() ? 200 : 5000});
    const ceria_reshape_options wrong = {
        .source = {.rank = 1, .extent = {1}, .element_bytes = 1}, .rank = 1, .shape = {2}};
    const ceria_view in = ceria_alloc(scheduler, 1);
    ceria_error error;
    ceria_spawn(scheduler, &(ceria_job){.name = "RESHAPE",
                                        .in = {in, in},
                                        .out = {ceria_alloc(scheduler, 2)},
                                        .params = &wrong,
                                        .range = {1}});
    ck_assert_int_eq(ceria_wait_all(scheduler, &error), CERIA_INVALID);
    ck_assert_msg(strstr(error.message, "short: "), "%s", error.message);
    ceria_close(scheduler);
}

START_TEST(each_index_comes_once_and_in_its_turn) {
    ceria_scheduler *const scheduler = open_device();
    uint64_t state = 1;
    for (size_t count = 1; count < (is_simulated() ? 3000 : 500000); count *= 3)
        check_order(scheduler, random_range(&state, count), _i);
    ceria_close(scheduler);
}

START_TEST(a_float_sum_is_right_and_feeds_a_job) {
    ceria_scheduler *const scheduler = open_device();
    uint64_t state = 2;
    for (size_t count = 1; count < (is_simulated() ? 1000 : 2000000); count *= 5)
        check_ready_made(scheduler, FLOAT_TYPE, 0, random_range(&state, count), count);
    check_ready_made(scheduler, FLOAT_TYPE, 0,
                     (ceria_reduce_options){.extent = {33001, 1, 1}, .width = 33001, .height = 1}, 1);
    check_sum_feeds_a_job(scheduler);
    ceria_close(scheduler);
}

START_TEST(the_ready_made_reductions_match_their_definitions) {
    ceria_scheduler *const scheduler = open_device();
    uint64_t state = (uint64_t)_i;
    for (size_t type = 0; type < NUMBER_TYPES; type++)
        check_ready_made(scheduler, type, (size_t)_i, random_range(&state, is_simulated() ? 400 : 300000),
                         type);
    ceria_close(scheduler);
}

START_TEST(the_small_examples_come_out) {
    ceria_scheduler *const scheduler = open_device();
    check_small_examples(scheduler);
    check_joined_letters(scheduler);
    check_nans(scheduler, 40);
    ceria_close(scheduler);
}

START_TEST(a_range_may_have_more_than_2_to_the_32_indices) {
    ceria_scheduler *const scheduler = open_device();
    ck_assert_uint_eq(count_indices(scheduler, ((size_t)1 << 32) + 5), 4294967301);
    ceria_close(scheduler);
}

START_TEST(arrays_beyond_the_devices_memory_go_to_the_cpu) {
    ceria_scheduler *const scheduler =
        ceria_open(&(ceria_options){.device = "opencl", .device_memory = 1}, NULL);
    uint64_t state = 3;
    check_ready_made(scheduler, FLOAT_TYPE, 0, random_range(&state, 300000), 1);
    check_random_call(scheduler, &(reshape_trial){.call = TRY_PERMUTE, .seed = 1, .bytes = 300000});
    ceria_close(scheduler);
}

START_TEST(a_mean_over_an_infinity_is_infinite) {
    ceria_scheduler *const scheduler = open_device();
    check_infinite_moments(scheduler, 3);
    check_infinite_moments(scheduler, 70001);
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, random_small_calls_match_the_definitions);
    tcase_add_test(tests, a_float_sum_is_right_and_feeds_a_job);
    if (tries_many()) {
        add_table_test(tests, tiles_are_moved_in_words_of_each_size, word_sizes);
        tcase_add_loop_test(tests, each_index_comes_once_and_in_its_turn, 0, 2);
        tcase_add_test(tests, a_result_may_lie_over_its_source_and_pad);
        tcase_add_test(tests, the_named_copies_match_the_definitions);
        tcase_add_loop_test(tests, the_ready_made_reductions_match_their_definitions, 0, READY_KINDS);
        tcase_add_test(tests, the_small_examples_come_out);
    }
    if (!is_simulated()) {
        tcase_add_test(tests, a_mean_over_an_infinity_is_infinite);
        tcase_add_test(tests, a_range_may_have_more_than_2_to_the_32_indices);
        tcase_add_test(tests, arrays_beyond_the_devices_memory_go_to_the_cpu);
    }
}
