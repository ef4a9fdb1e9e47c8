/* How the wavelet's calls behave: known values, refusals, jobs, graphs and threads. */
#include "support/random.h"
#include "wavelet/wavelet_plan.h"
#include "wavelet_trials.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *task;
    size_t taps;
    float ha[3], hb[2], result[8];
} examples[] = {
    {"COLFILTER", 3, {1, 10, 100}, .result = {112, 123, 234, 344}},
    {"COLFILTER", 2, {1, 10}, .result = {11, 12, 23, 34, 44}},
    {"COLDFILT", 2, {1, 10}, {10, 1}, .result = {13, 42}},
    {"COLIFILT", 2, {1, 10}, {10, 1}, .result = {1, 20, 10, 2, 3, 40, 30, 4}},
};

START_TEST(a_named_task_with_no_range_gives_the_known_values) {
    ceria_scheduler *const s = open_for_trials("cpu", 1);
    float x[] = {1, 2, 3, 4}, y[8] = {0};
    ceria_job job = {
        .name = examples[_i].task,
        .in = {ceria_wrap(s, x, sizeof x), ceria_wrap_const(s, examples[_i].ha, sizeof examples->ha)},
        .out = {ceria_wrap(s, y, sizeof y)},
        .params = &(ceria_lines){.shape = {4}, .taps = examples[_i].taps}};
    if (examples[_i].hb[0] != 0)
        job.in[2] = ceria_wrap_const(s, examples[_i].hb, sizeof examples->hb);
    ceria_error error;
    ceria_spawn(s, &job);
    assert_ok(ceria_wait_all(s, &error), error);
    for (size_t i = 0; i < 8; i++)
        ck_assert_float_eq(y[i], examples[_i].result[i]);
    ceria_close(s);
}

static void assert_refusal(ceria_status status, const ceria_error *error, const char *cause) {
    ck_assert_msg(status == CERIA_INVALID && strstr(error->message, cause), "expected \"%s\", got \"%s\"",
                  cause, status ? error->message : "success");
}

static const struct {
    const ceria_task *task;
    ceria_lines lines;
    const char *cause;
} bad_lines[] = {
    {&ceria_coldfilt, {{6}, .taps = 2}, "multiple of 4"},
    {&ceria_colifilt, {{2, 3}, .axis = 1, .taps = 2}, "multiple of 2"},
    {&ceria_colifilt, {{4}, .taps = 3}, "an even number"},
    {&ceria_coldfilt, {{4}, .taps = 0}, "0 taps"},
    {&ceria_coldfilt, {{4}, .axis = 1, .taps = 2}, "no axis 1"},
    {&ceria_coldfilt, {{0, 4}, .taps = 2}, "empty"},
    {&ceria_coldfilt, {{4}, .taps = 18}, "the filter has 64 bytes"},
    {&ceria_coldfilt, {{20}, .taps = 2}, "the input has 64 bytes"},
    {&ceria_colifilt, {{10}, .taps = 2}, "the output has 64 bytes"},
    {&ceria_colifilt, {{2, 2}, .taps = 2, .out_stride = {1, 1}}, "strides overlap"},
    {&ceria_coldfilt, {{4}, .taps = 2, .in_stride = {UINT64_MAX}}, "span more"},
};

START_TEST(bad_lines_are_refused_by_the_call_and_by_the_task) {
    ceria_scheduler *const s = open_for_trials("cpu", 1);
    const ceria_view in = ceria_alloc(s, 64), out = ceria_alloc(s, 64);
    ceria_error error;
    assert_refusal(ceria_filter_lines(s, bad_lines[_i].task, &bad_lines[_i].lines, in, in, in, out, &error),
                   &error, bad_lines[_i].cause);
    assert_refusal(ceria_wait_all(s, &error), &error, bad_lines[_i].cause);
    ceria_spawn(s, &(ceria_job){bad_lines[_i].task, .in = {in, in, in}, .out = {out},
                                .params = &bad_lines[_i].lines, .range = {(size_t)_i % 2}});
    assert_refusal(ceria_wait_all(s, &error), &error, bad_lines[_i].cause);
    ceria_close(s);
}

static const ceria_biort even_biort = {.h0o = {.count = 4}}, endless_biort = {.h0o = {1, {INFINITY}}};
static const ceria_qshift unequal_qshift = {.h0a = {.count = 2}, .h0b = {.count = 4}},
                          long_qshift = {.h0a = {.count = 66}};

static const struct {
    ceria_wavelet_options options;
    const char *cause;
} bad_plans[] = {
    {{.shape = {0}}, "empty"},
    {{.shape = {7}}, "an even number"},
    {{.shape = {4, 5, 4}}, "axis 1 has 5"},
    {{.shape = {4, 4, 6}, .ext_mode = 8}, "multiple of 4"},
    {{.shape = {4, 4}, .ext_mode = 8}, "in 3-D"},
    {{.shape = {(size_t)1 << 31}}, "2^30"},
    {{.shape = {1 << 20, 1 << 20, 2}}, "2^40"},
    {{.shape = {4}, .levels = 1001}, "1001 levels"},
    {{.shape = {4}, .biort = "haar"}, "near_sym_b"},
    {{.shape = {4}, .qshift = "near_sym_a"}, "qshift_06"},
    {{.shape = {4}, .biort = "legall", .own_biort = &even_biort}, "not both"},
    {{.shape = {4}, .own_biort = &even_biort}, "h0o has 4 taps"},
    {{.shape = {4}, .own_biort = &endless_biort}, "not finite"},
    {{.shape = {4}, .own_qshift = &unequal_qshift}, "differ in length"},
    {{.shape = {4}, .own_qshift = &long_qshift}, "h0a has 66 taps"},
};

START_TEST(a_bad_plan_is_refused_with_the_cause) {
    ceria_scheduler *const s = open_for_trials("cpu", 1);
    ceria_error error;
    ck_assert_ptr_null(ceria_wavelet_plan(s, &bad_plans[_i].options, &error));
    assert_refusal(error.status, &error, bad_plans[_i].cause);
    ceria_close(s);
}

typedef struct rig {
    ceria_scheduler *scheduler;
    ceria_wavelet *plan;
    size_t count, bytes;
    float *signal, *back;
    void *pyramid;
} rig;

static rig make_rig(ceria_wavelet_options options, unsigned workers) {
    const size_t *const shape = options.shape;
    rig r = {open_for_trials("cpu", workers),
             .count = shape[0] * (shape[1] ? shape[1] : 1) * (shape[2] ? shape[2] : 1)};
    ceria_error error;
    ck_assert_msg((r.plan = ceria_wavelet_plan(r.scheduler, &options, &error)), "%s", error.message);
    r.bytes = ceria_pyramid_bytes(r.plan);
    r.signal = calloc(r.count, sizeof(float));
    r.back = calloc(r.count, sizeof(float));
    r.pyramid = calloc(r.bytes, 1);
    ck_assert(r.signal && r.back && r.pyramid);
    uint64_t seed = 1;
    for (size_t i = 0; i < r.count; i++)
        r.signal[i] = (float)random_fraction(&seed);
    return r;
}

static void free_rig(const rig *r) {
    ceria_wavelet_free(r->plan);
    ceria_close(r->scheduler);
    free(r->signal);
    free(r->back);
    free(r->pyramid);
}

static void assert_came_back(const rig *r) {
    for (size_t i = 0; i < r->count; i++)
        if (!(fabsf(r->back[i] - r->signal[i]) < 4e-6F))
            ck_abort_msg("sample %zu is %g, not %g", i, r->back[i], r->signal[i]);
}

static void run_both_ways(const rig *r) {
    ceria_error error;
    assert_ok(ceria_wavelet_forward(r->plan, r->signal, r->pyramid, &error), error);
    assert_ok(ceria_wavelet_inverse(r->plan, r->pyramid, NULL, r->back, &error), error);
}

/* The last two are large enough to write past the caches. */
static const ceria_wavelet_options round_trips[] = {
    {.shape = {5, 7}},
    {.shape = {25, 31}, .levels = 5},
    {.shape = {2, 2}, .biort = "near_sym_b", .qshift = "qshift_d"},
    {.shape = {50002}, .levels = 9},
    {.shape = {7, 9, 5}, .extend = true},
    {.shape = {20001, 3}, .levels = 4},
    {.shape = {701, 1030}},
    {.shape = {66, 70, 68}},
};

START_TEST(a_round_trip_gives_the_input_in_the_same_bits_on_any_workers) {
    const rig one = make_rig(round_trips[_i], 1), many = make_rig(round_trips[_i], 5);
    run_both_ways(&one);
    run_both_ways(&many);
    assert_came_back(&one);
    ck_assert(memcmp(one.pyramid, many.pyramid, one.bytes) == 0);
    ck_assert(memcmp((void *)one.back, (void *)many.back, one.count * sizeof(float)) == 0);
    free_rig(&one);
    free_rig(&many);
}

/* With one worker, these would need a little more than 1.5 signals of working memory. */
static const ceria_wavelet_options tight_fits[] = {
    {.shape = {200002}, .levels = 5}, {.shape = {250, 254}, .levels = 4}, {.shape = {250, 50, 58}}};

START_TEST(lowpasses_that_overlap_change_no_bit) {
    const rig tight = make_rig(tight_fits[_i], 1), roomy = make_rig(tight_fits[_i], 8);
    const size_t bytes = tight.count * sizeof(float);
    ck_assert(tight.plan->levels[1].split > 0 && roomy.plan->levels[1].split == 0);
    ck_assert_uint_lt(tight.plan->work_bytes, bytes * 3 / 2);
    run_both_ways(&roomy);
    for (int spawns = 0; spawns < 2; spawns++) {
        memset(tight.pyramid, 0, tight.bytes);
        memset(tight.back, 0, bytes);
        ceria_scheduler *const s = tight.scheduler;
        if (spawns) {
            const ceria_view pyramid = ceria_wrap(s, tight.pyramid, tight.bytes);
            ceria_wavelet_spawn_forward(tight.plan, ceria_wrap(s, tight.signal, bytes), pyramid, NULL);
            ceria_wavelet_spawn_inverse(tight.plan, pyramid, NULL, ceria_wrap(s, tight.back, bytes), NULL);
            ck_assert_int_eq(ceria_wait_all(s, NULL), CERIA_OK);
        } else {
            run_both_ways(&tight);
        }
        ck_assert(memcmp(tight.pyramid, roomy.pyramid, tight.bytes) == 0);
        ck_assert(memcmp((void *)tight.back, (void *)roomy.back, bytes) == 0);
    }
    free_rig(&tight);
    free_rig(&roomy);
}
END_TEST

START_TEST(spawned_transforms_are_ordered_replayed_and_outlive_their_plan) {
    rig r = make_rig((ceria_wavelet_options){.shape = {130, 75}, .levels = 4}, 3);
    ceria_scheduler *const s = r.scheduler;
    const ceria_view signal = ceria_wrap(s, r.signal, r.count * sizeof(float)),
                     back = ceria_wrap(s, r.back, r.count * sizeof(float));
    const ceria_view pyramid = ceria_alloc(s, r.bytes);
    ceria_error error;
    assert_ok(ceria_record(s, &error), error);
    assert_ok(ceria_wavelet_spawn_forward(r.plan, signal, pyramid, &error), error);
    assert_ok(ceria_wavelet_spawn_inverse(r.plan, pyramid, NULL, back, &error), error);
    ceria_graph *const graph = ceria_end_recording(s, &error);
    ck_assert_msg(graph, "%s", error.message);
    ceria_wavelet_free(r.plan);
    r.plan = NULL;
    for (int round = 0; round < 2; round++) {
        r.signal[7] = (float)round;
        ceria_replay(s, graph, NULL);
        assert_ok(ceria_wait_all(s, &error), error);
        assert_came_back(&r);
    }
    free_rig(&r);
}

START_TEST(arrays_that_are_short_or_overlap_are_refused) {
    const rig r = make_rig((ceria_wavelet_options){.shape = {8, 8}}, 1);
    const ceria_view big = ceria_alloc(r.scheduler, r.bytes), small = ceria_alloc(r.scheduler, 255);
    ceria_error error;
    assert_refusal(ceria_wavelet_spawn_forward(r.plan, small, big, &error), &error, "signal has 255 bytes");
    assert_refusal(ceria_wavelet_spawn_inverse(r.plan, small, NULL, big, &error), &error,
                   "pyramid has 255 bytes");
    assert_refusal(ceria_wavelet_spawn_forward(r.plan, big, big, &error), &error, "overlap");
    assert_refusal(ceria_wavelet_forward(r.plan, r.pyramid, r.pyramid, &error), &error, "overlap");
    assert_refusal(ceria_wavelet_inverse(r.plan, NULL, NULL, r.back, &error), &error, "NULL");
    ck_assert_uint_eq(ceria_pyramid_level(r.plan, 4).bytes, 0);
    free_rig(&r);
}

static void *run_often(void *context) {
    const rig *const r = context;
    for (int i = 0; i < 20; i++)
        if (ceria_wavelet_forward(r->plan, r->signal, r->pyramid, NULL) ||
            ceria_wavelet_inverse(r->plan, r->pyramid, NULL, r->back, NULL))
            return context;
    return NULL;
}

START_TEST(threads_share_a_plan_and_an_input) {
    const ceria_wavelet_options options = {.shape = {90, 200}};
    rig first = make_rig(options, 2);
    const rig other = make_rig(options, 1);
    rig second = first;
    second.pyramid = other.pyramid;
    second.back = other.back;
    pthread_t thread;
    void *failure;
    ck_assert_int_eq(pthread_create(&thread, NULL, run_often, &second), 0);
    ck_assert_ptr_null(run_often(&first));
    ck_assert_int_eq(pthread_join(thread, &failure), 0);
    ck_assert_ptr_null(failure);
    assert_came_back(&first);
    assert_came_back(&second);
    free_rig(&first);
    free_rig(&other);
}

void add_tests(TCase *tests) {
    add_table_test(tests, a_named_task_with_no_range_gives_the_known_values, examples);
    add_table_test(tests, bad_lines_are_refused_by_the_call_and_by_the_task, bad_lines);
    add_table_test(tests, a_bad_plan_is_refused_with_the_cause, bad_plans);
    add_table_test(tests, a_round_trip_gives_the_input_in_the_same_bits_on_any_workers, round_trips);
    add_table_test(tests, lowpasses_that_overlap_change_no_bit, tight_fits);
    tcase_add_test(tests, spawned_transforms_are_ordered_replayed_and_outlive_their_plan);
    tcase_add_test(tests, arrays_that_are_short_or_overlap_are_refused);
    tcase_add_test(tests, threads_share_a_plan_and_an_input);
}
