/* RESHAPE, permutations and strided copies on the CPU. */
#include "reshape_trials.h"
#include "support/suite.h"

#include <ceria/machine.h>
#include <stdlib.h>
#include <string.h>

#define INTS(...)                                                                                            \
    { .rank = sizeof((int[]){__VA_ARGS__}) / sizeof(int), .extent = {__VA_ARGS__}, .element_bytes = 4 }

static const char *const instruction_sets[] = {"baseline", "avx2", "avx512"};
static const int32_t counting[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12,
                                   13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24};

static const struct {
    ceria_reshape_options options;
    int32_t want[24];
} examples[] = {
    {{.source = INTS(6), .rank = 2, .shape = {2, 3}}, {1, 2, 3, 4, 5, 6}},
    {{.source = INTS(6), .rank = 2, .shape = {2, 3}, .order = {2, 1}}, {1, 4, 2, 5, 3, 6}},
    {{.source = INTS(5),
      .pad = {.rank = 1, .extent = {2}, .offset = 28},
      .rank = 2,
      .shape = {2, 4},
      .order = {2, 1}},
     {1, 5, 2, 8, 3, 9, 4, 8}},
    {{.source = INTS(24), .rank = 3, .shape = {2, 3, 4}, .order = {2, 3, 1}},
     {1, 13, 2, 14, 3, 15, 4, 16, 5, 17, 6, 18, 7, 19, 8, 20, 9, 21, 10, 22, 11, 23, 12, 24}},
    {{.source = INTS(6), .rank = 2, .shape = {2, 3}, .order = {1, 2}, .row_major = true}, {1, 3, 5, 2, 4, 6}},
    {{.source = INTS(3, 0), .pad = INTS(3), .rank = 1, .shape = {4}}, {1, 2, 3, 1}},
    {{.source = INTS(6), .rank = 3, .shape = {INT64_MAX, INT64_MAX, 0}}, {0}},
    {{.source = {.rank = 2, .extent = {INT64_MAX, INT64_MAX}, .has_strides = true, .element_bytes = 4},
      .rank = 1,
      .shape = {3}},
     {1, 1, 1}},
};

START_TEST(the_definitions_examples_come_out) {
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 2);
    ceria_error error;
    int32_t got[24] = {0};
    assert_ok(ceria_reshape(scheduler, &examples[_i].options, counting, counting, got, &error), error);
    ck_assert_mem_eq(got, examples[_i].want, sizeof got);
    ceria_close(scheduler);
}

START_TEST(a_permutation_without_axes_reverses_them) {
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 1);
    int32_t got[6] = {0};
    ck_assert(!ceria_permute(scheduler, &(ceria_permute_options){.source = INTS(2, 3), .row_major = true},
                             counting, got, NULL));
    ck_assert(memcmp(got, examples[1].want, sizeof got) == 0);
    ceria_close(scheduler);
}

static const struct {
    ceria_reshape_options options;
    ceria_reshape_fault fault;
    const char *cause;
} faults[] = {
    {{.source = INTS(6)}, CERIA_FAULT_RANK, "rank: the result has 0 axes"},
    {{.source = {.rank = 16, .element_bytes = 4}, .rank = 1}, CERIA_FAULT_RANK, "rank: the source has 16"},
    {{.source = INTS(6), .pad = {.extent = {2}}, .rank = 1}, CERIA_FAULT_RANK, "rank: the pad has 0"},
    {{.source = INTS(6), .rank = 2, .shape = {0, -3}},
     CERIA_FAULT_EXTENT,
     "extent: the result has an extent of -3"},
    {{.source = INTS(6), .rank = 2, .shape = {2, 3}, .order = {1, 1}},
     CERIA_FAULT_ORDER,
     "order: ORDER has 1 twice"},
    {{.source = INTS(6), .rank = 2, .shape = {0, 3}, .order = {0, 1}},
     CERIA_FAULT_ORDER,
     "order: ORDER has 0, but"},
    {{.source = INTS(6), .rank = 2, .shape = {2, 3}, .order = {1, 2, 3}},
     CERIA_FAULT_ORDER,
     "order: ORDER has 3 values"},
    {{.source = INTS(6), .rank = 1, .shape = {6}, .has_order = true},
     CERIA_FAULT_ORDER,
     "order: ORDER has 0 values"},
    {{.source = INTS(5), .pad = INTS(2, 0), .rank = 2, .shape = {2, 3}},
     CERIA_FAULT_SHORT,
     "short: the result has 6"},
    {{.source = INTS(5), .pad = {.rank = 1, .extent = {1}, .element_bytes = 8}, .rank = 1, .shape = {6}},
     CERIA_FAULT_TYPE,
     "type: the pad has elements of 8"},
    {{.source = {.rank = 1}, .rank = 1}, CERIA_FAULT_TYPE, "type: the source's element_bytes is 0"},
    {{.source = INTS(5), .pad = INTS(1), .rank = 2, .shape = {1LL << 31, 1LL << 31}},
     CERIA_FAULT_OVERFLOW,
     "overflow: the result"},
    {{.source = {.rank = 1, .extent = {3}, .stride = {INT64_MIN}, .element_bytes = 4}, .rank = 1},
     CERIA_FAULT_OVERFLOW,
     "overflow: the source"},
};

static void assert_refused(ceria_status status, const ceria_error *error, const char *cause) {
    ck_assert_int_eq(status, CERIA_INVALID);
    ck_assert_msg(strstr(error->message, cause), "%s", error->message);
}

START_TEST(each_fault_is_named_before_anything_is_written) {
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 1);
    ceria_error error;
    int32_t got[24] = {0};
    ck_assert_int_eq(ceria_check_reshape(&faults[_i].options, NULL), faults[_i].fault);
    assert_refused(ceria_reshape(scheduler, &faults[_i].options, counting, counting, got, &error), &error,
                   faults[_i].cause);
    const ceria_view in = ceria_wrap_const(scheduler, counting, sizeof counting);
    ceria_spawn(scheduler, &(ceria_job){.name = "RESHAPE",
                                        .in = {in, in},
                                        .out = {ceria_wrap(scheduler, got, sizeof got)},
                                        .params = &faults[_i].options,
                                        .range = {1}});
    assert_refused(ceria_wait_all(scheduler, &error), &error, faults[_i].cause);
    ck_assert_mem_eq(got, (int32_t[24]){0}, sizeof got);
    ceria_close(scheduler);
}

START_TEST(wrong_axes_destinations_and_memory_are_refused) {
    ceria_scheduler *const s = open_for_arrays("cpu", 1);
    ceria_error error;
    int32_t got[24];
    assert_refused(ceria_permute(s, &(ceria_permute_options){.source = INTS(2, 3), .axes = {1, 2}}, counting,
                                 got, &error),
                   &error, "order: `axes` has 2, but the axes are 0 to 1");
    assert_refused(ceria_permute(s, &(ceria_permute_options){.source = INTS(2, 3), .axes = {1, 0, 2}},
                                 counting, got, &error),
                   &error, "has 3 values");
    assert_refused(ceria_strided_copy(s,
                                      &(ceria_copy_options){.source = INTS(2, 3), .destination = INTS(3, 2)},
                                      counting, got, &error),
                   &error, "extent: axis 0");
    assert_refused(ceria_strided_copy(s, &(ceria_copy_options){.source = INTS(2, 3), .destination = INTS(6)},
                                      counting, got, &error),
                   &error, "rank: the destination");
    assert_refused(
        ceria_strided_copy(s, &(ceria_copy_options){.source = INTS(2, 3), .destination = {.stride = {4, 7}}},
                           counting, got, &error),
        &error, "overlap:");
    assert_refused(ceria_reshape(s, &examples[2].options, counting, NULL, got, &error), &error,
                   "the pad is NULL");
    assert_refused(ceria_reshape(s, NULL, counting, NULL, got, &error), &error,
                   "needs a scheduler and options");
    assert_refused(ceria_reshape_run(NULL, counting, NULL, got, &error), &error, "no plan");
    ck_assert_int_eq(
        ceria_permute(s, &(ceria_permute_options){.source = INTS(2), .device = "none"}, counting, got, NULL),
        CERIA_NOT_FOUND);
    ceria_close(s);
}

START_TEST(views_that_do_not_hold_their_arrays_are_refused) {
    ceria_scheduler *const s = open_for_arrays("cpu", 1);
    ceria_error error;
    const ceria_view a = ceria_alloc(s, 24), b = ceria_alloc(s, 48), none = {0};
    ceria_permute_options options = {.source = INTS(2, 3)};
    ceria_reshaper *const plan = ceria_permute_plan(s, &options, &error);
    assert_refused(ceria_reshape_spawn(plan, ceria_slice(a, 1, 23), none, b, &error), &error,
                   "the source has 23 bytes, but needs 24");
    assert_refused(ceria_reshape_spawn(plan, a, none, none, &error), &error, "the result has no buffer");
    assert_refused(ceria_reshape_spawn(plan, a, none, ceria_tile(ceria_matrix(b, 24), 0, 0, 12, 2), &error),
                   &error, "a tile with gaps");
    assert_refused(ceria_wait_all(s, &error), &error, "the source has 23 bytes");
    ceria_reshape_free(plan);
    options.source.stride[0] = -4;
    ceria_spawn(s, &(ceria_job){.name = "PERMUTE", .in = {a}, .out = {b}, .params = &options, .range = {1}});
    assert_refused(ceria_wait_all(s, &error), &error, "begins 4 bytes before its view");
    ceria_close(s);
}

START_TEST(a_result_may_lie_over_its_source_and_pad) {
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 2);
    check_overlapping_arrays(scheduler, ON_MEMORY);
    check_overlapping_arrays(scheduler, ON_VIEWS);
    ceria_close(scheduler);
}

START_TEST(a_recorded_reshape_keeps_its_working_memory) {
    ceria_scheduler *const s = open_for_arrays("cpu", 2);
    ceria_error error;
    int32_t in[9], got[8];
    ceria_reshaper *const plan = ceria_reshape_plan(s, &examples[2].options, &error);
    const ceria_view from = ceria_wrap(s, in, sizeof in), to = ceria_wrap(s, got, sizeof got);
    assert_ok(ceria_record(s, &error), error);
    assert_ok(ceria_reshape_spawn(plan, from, from, to, &error), error);
    ceria_graph *const graph = ceria_end_recording(s, &error);
    ceria_reshape_free(plan);
    for (int32_t round = 0; round < 2; round++) {
        memcpy(in, counting + round, sizeof in);
        ceria_replay(s, graph, NULL);
        assert_ok(ceria_wait_all(s, &error), error);
        for (size_t i = 0; i < 8; i++)
            ck_assert_int_eq(got[i], examples[2].want[i] + round);
    }
    ceria_close(s);
}

/* RANDOM_CASES asks for a longer search. */
static uint64_t case_count(uint64_t usual) {
    const char *const asked = getenv("RANDOM_CASES");
    return asked ? strtoull(asked, NULL, 10) : usual;
}

START_TEST(random_small_calls_match_the_definitions) {
    ceria_limit_isa(instruction_sets[_i], NULL);
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 1 + (unsigned)_i);
    for (uint64_t i = 0, count = case_count(450); i < count; i++)
        check_random_call(scheduler, &(reshape_trial){.call = (trial_call)(i % TRIAL_CALLS),
                                                      .way = (trial_way)(i / TRIAL_CALLS % TRIAL_WAYS),
                                                      .seed = 3 * i + (uint64_t)_i,
                                                      .bytes = (size_t)1 << i % 19});
    ceria_close(scheduler);
}

/* Large enough to be written past the cache. */
START_TEST(random_large_calls_match_the_definitions) {
    ceria_limit_isa(instruction_sets[_i], NULL);
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 1 + (unsigned)_i);
    for (uint64_t i = 0, count = case_count(450) / 50; i < count; i++)
        check_random_call(scheduler, &(reshape_trial){.call = (trial_call)(i % TRIAL_CALLS),
                                                      .seed = 3 * i + (uint64_t)_i,
                                                      .bytes = 5300000,
                                                      .is_aligned = i % 2});
    ceria_close(scheduler);
}

START_TEST(every_width_and_height_of_block_is_transposed) {
    static const int64_t sides[] = {2, 3, 4, 5, 8, 11, 16, 17, 70, 1100};
    enum { SIDES = sizeof sides / sizeof *sides };
    ceria_limit_isa(instruction_sets[_i], NULL);
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 2);
    for (uint64_t size = 1; size <= 16; size += size < 4 ? 1 : size)
        for (size_t i = 0; i < SIDES * SIDES - 1; i++)
            check_permutation(scheduler,
                              (ceria_permute_options){
                                  .source = {.rank = 3,
                                             .extent = {sides[i % SIDES], sides[i / SIDES], i % 2 ? 1 : 3},
                                             .element_bytes = size},
                                  .axes = {1, 0, 2}});
    ceria_close(scheduler);
}

/* Each count of windows has its own picker, and the source ends with its last element. */
START_TEST(short_axes_of_small_elements_are_picked) {
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 2);
    for (uint64_t size = 1; size <= 7; size++)
        for (int64_t first = 2; first <= 7; first++)
            for (int64_t second = 2; second <= 14; second += 3)
                for (int32_t turn = 0; turn < 2; turn++)
                    check_permutation(
                        scheduler,
                        (ceria_permute_options){
                            .source = {.rank = 3,
                                       .extent = {first, second, 9001 / (first * second * (int64_t)size)},
                                       .element_bytes = size},
                            .axes = {1, 2 * turn, 2 - 2 * turn}});
    for (int64_t rows = 8; rows <= 13; rows++)
        check_permutation(scheduler, (ceria_permute_options){
                                         .source = {.rank = 3, .extent = {17, rows, 70}, .element_bytes = 1},
                                         .axes = {1, 0, 2}});
    ceria_close(scheduler);
}

/* The strides of 4096 are for the shortest patches. */
START_TEST(a_transposed_plane_leaves_the_other_channels_alone) {
    enum { HEIGHT = 151, CHANNELS = 3 };
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 2);
    const int64_t size = 1 + _i / 2, width = _i % 2 ? 4096 / size : 203, bytes = width * HEIGHT * size;
    uint8_t *const plane = malloc((size_t)bytes), *const got = calloc(CHANNELS, (size_t)bytes),
                   *const want = calloc(CHANNELS, (size_t)bytes);
    for (int64_t i = 0; i < bytes; i++) {
        const int64_t x = i / size % width, y = i / size / width;
        want[(x * HEIGHT + y) * CHANNELS * size + i % size] = plane[i] = (uint8_t)(1 + i % 251);
    }
    const ceria_copy_options options = {
        .source = {.rank = 2, .extent = {width, HEIGHT}, .element_bytes = (uint64_t)size},
        .destination = {.stride = {size * CHANNELS * HEIGHT, size * CHANNELS}}};
    ceria_error error;
    assert_ok(ceria_strided_copy(scheduler, &options, plane, got, &error), error);
    ck_assert(memcmp(got, want, CHANNELS * (size_t)bytes) == 0);
    free(plane);
    free(got);
    free(want);
    ceria_close(scheduler);
}

static const ceria_permute_options large_permutations[] = {
    {.source = {.rank = 2, .extent = {1024, 2048}, .element_bytes = 4}, .axes = {1, 0}},
    {.source = {.rank = 3, .extent = {3, 1031, 923}, .element_bytes = 2}, .axes = {1, 2, 0}},
    {.source = {.rank = 3, .extent = {701, 43, 25}, .element_bytes = 8}, .axes = {0, 2, 1}},
    /* A rotation. */
    {.source =
         {.rank = 2, .extent = {2401, 2295}, .stride = {-1, 2401}, .has_strides = true, .element_bytes = 1},
     .axes = {1, 0}},
    /* The last tiles are one element wide and one high. */
    {.source = {.rank = 2, .extent = {2305, 2561}, .element_bytes = 1}, .axes = {1, 0}},
    /* Every seventh row's page shares a set of the TLB. */
    {.source = {.rank = 2, .extent = {18727, 130}, .element_bytes = 4}, .axes = {1, 0}},
    /* Several sweeps lie side by side. */
    {.source = {.rank = 2, .extent = {6500, 1100}, .element_bytes = 1}, .axes = {1, 0}},
    {.source = {.rank = 4, .extent = {37, 29, 23, 27}, .element_bytes = 8}, .axes = {2, 3, 0, 1}},
    {.source = {.rank = 3, .extent = {3, 3, 150001}, .element_bytes = 4}, .axes = {1, 0, 2}},
    {.source = {.rank = 1, .extent = {700001}, .element_bytes = 8}},
    {.source = {.rank = 1, .extent = {1400001}, .stride = {-4}, .has_strides = true, .element_bytes = 4}},
};

START_TEST(each_way_past_the_cache_is_right) {
    ceria_scheduler *const scheduler = open_for_arrays("cpu", 3);
    check_permutation(scheduler, large_permutations[_i]);
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    add_table_test(tests, the_definitions_examples_come_out, examples);
    tcase_add_test(tests, a_permutation_without_axes_reverses_them);
    add_table_test(tests, each_fault_is_named_before_anything_is_written, faults);
    tcase_add_test(tests, wrong_axes_destinations_and_memory_are_refused);
    tcase_add_test(tests, views_that_do_not_hold_their_arrays_are_refused);
    tcase_add_test(tests, a_result_may_lie_over_its_source_and_pad);
    tcase_add_test(tests, a_recorded_reshape_keeps_its_working_memory);
    add_table_test(tests, random_small_calls_match_the_definitions, instruction_sets);
    add_table_test(tests, random_large_calls_match_the_definitions, instruction_sets);
    add_table_test(tests, every_width_and_height_of_block_is_transposed, instruction_sets);
    tcase_add_test(tests, short_axes_of_small_elements_are_picked);
    tcase_add_loop_test(tests, a_transposed_plane_leaves_the_other_channels_alone, 0, 10);
    add_table_test(tests, each_way_past_the_cache_is_right, large_permutations);
}
