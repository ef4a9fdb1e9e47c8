/* Recording and replaying, and batches of short jobs, which share their worklists. */
#include "scheduler/helpers.h"
#include "support/random.h"

static void record(ceria_scheduler *s) {
    ceria_error error;
    assert_ok(ceria_record(s, &error), error);
}

static ceria_graph *end_recording(ceria_scheduler *s) {
    ceria_error error;
    ceria_graph *const graph = ceria_end_recording(s, &error);
    ck_assert_msg(graph, "%s", error.message);
    return graph;
}

static ceria_handle spawn_add(ceria_scheduler *s, ceria_view in, ceria_view out, uint32_t amount) {
    return ceria_spawn(s, &(ceria_job){.task = &add,
                                       .in = {in},
                                       .out = {out},
                                       .params = &(add_params){amount},
                                       .range = {in.row_bytes / sizeof amount}});
}

static ceria_view cell_of(ceria_view cells, size_t index) {
    return ceria_slice(cells, index * sizeof(uint32_t), sizeof(uint32_t));
}

START_TEST(swaps_and_changes_last_for_one_replay) {
    uint32_t in = 5, out = 0, others[2] = {70, 0};
    ceria_scheduler *const s = open_workers(2);
    const ceria_view a = ceria_wrap(s, &in, sizeof in), b = ceria_wrap(s, &out, sizeof out),
                     c = ceria_wrap(s, others, sizeof others);
    record(s);
    const ceria_view middle = ceria_alloc(s, sizeof in);
    const ceria_handle first = spawn_add(s, a, middle, 1);
    spawn_add(s, middle, b, 100);
    ceria_free(s, middle); /* the graph keeps it */
    ceria_graph *const graph = end_recording(s);
    finish(s);
    ck_assert_uint_eq(out, 0);
    ck_assert(!ceria_cancel(s, first));

    add_params params = {3};
    ceria_replay(s, graph,
                 &(ceria_replay_options){.swaps = (ceria_swap[]){{a, cell_of(c, 0)}, {b, cell_of(c, 1)}},
                                         .swap_count = 2,
                                         .changes = &(ceria_change){first, &params},
                                         .change_count = 1});
    params.amount = 0;
    ceria_replay(s, graph, NULL);
    spawn_add(s, b, a, 1000);
    ceria_free_graph(s, graph);
    finish(s);
    ck_assert_uint_eq(others[1], 173);
    ck_assert_uint_eq(out, 106);
    ck_assert_uint_eq(in, 1106);
    ceria_close(s);
}
END_TEST

static bool reaches_40(size_t rounds_run, void *cell) {
    (void)rounds_run;
    return *(uint32_t *)cell >= 40;
}

START_TEST(a_graph_repeats_until_a_condition_holds_or_it_is_cancelled) {
    uint32_t cell = 0;
    ceria_scheduler *const s = open_workers((unsigned)_i);
    const ceria_view view = ceria_wrap(s, &cell, sizeof cell);
    record(s);
    spawn_add(s, view, view, 3);
    ceria_graph *const graph = end_recording(s);
    static const struct {
        size_t rounds;
        bool has_condition;
        uint32_t result;
    } cases[] = {{2, false, 6}, {3, true, 15}, {0, true, 42}, {0, true, 45}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        ceria_replay(s, graph,
                     &(ceria_replay_options){.rounds = cases[i].rounds,
                                             .until = cases[i].has_condition ? reaches_40 : NULL,
                                             .until_data = &cell});
        finish(s);
        ck_assert_uint_eq(cell, cases[i].result);
    }
    record(s);
    ceria_graph *const graphs[] = {graph, end_recording(s)};
    for (size_t i = 0; i < COUNT(graphs); i++) {
        const ceria_handle endless = ceria_replay(s, graphs[i], &(ceria_replay_options){.rounds = SIZE_MAX});
        ck_assert_int_eq(ceria_wait_timeout(s, endless, 0.002, NULL), CERIA_TIMEOUT);
        ck_assert(ceria_cancel(s, endless));
        ck_assert_int_eq(ceria_wait(s, endless, NULL), CERIA_CANCELLED);
    }
    ceria_close(s);
}
END_TEST

static void count_success(ceria_handle job, const ceria_error *outcome, void *count) {
    *(atomic_int *)count += job.id && outcome->status == CERIA_OK;
}

START_TEST(a_graph_that_is_still_running_is_queued_behind_itself) {
    ceria_scheduler *const s = open_workers(3);
    barrier line = {0};
    atomic_int count = 0, called_back = 0;
    record(s);
    const ceria_handle stuck = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    ceria_spawn(s, &(ceria_job){ACT(count_up, &count), .wait_for = &stuck, .wait_count = 1});
    ceria_graph *const graph = end_recording(s);
    for (int i = 0; i < 5; i++)
        ceria_replay(s, graph, &(ceria_replay_options){.done = count_success, .done_data = &called_back});
    await_count(&line.arrivals, 1);
    sleep_ms(10);
    ck_assert(line.arrivals == 1 && count == 0);
    line.is_open = 1;
    finish(s);
    ck_assert(line.arrivals == 5 && count == 5 && called_back == 5);
    ceria_close(s);
}
END_TEST

START_TEST(a_failure_ends_a_replay_and_poisons_only_its_buffers) {
    ceria_scheduler *const s = open_workers(2);
    const ceria_view a = ceria_alloc(s, 4), b = ceria_alloc(s, 4);
    atomic_int count = 0;
    record(s);
    const ceria_handle failing = ceria_spawn(s, &(ceria_job){ACT(fail_on_purpose, NULL)});
    ceria_spawn(s, &(ceria_job){ACT(count_up, &count), .wait_for = &failing, .wait_count = 1});
    spawn_add(s, a, a, 1);
    ceria_graph *const graph = end_recording(s);
    ceria_replay(s, graph, &(ceria_replay_options){.rounds = 9});
    const ceria_handle reader = spawn_add(s, a, a, 1);
    const ceria_handle mended = ceria_replay(
        s, graph,
        &(ceria_replay_options){.swaps = &(ceria_swap){a, b},
                                .swap_count = 1,
                                .changes = &(ceria_change){failing, &(act_params){count_up, &count}},
                                .change_count = 1});
    ceria_error error;
    assert_ok(ceria_wait(s, mended, &error), error);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, "task \"act\": on purpose");
    ck_assert_int_eq(ceria_wait(s, reader, NULL), CERIA_SKIPPED);
    ck_assert_int_eq(count, 2);
    ck_assert_uint_eq(*(uint32_t *)ceria_acquire(s, b, NULL), 1);
    ceria_close(s);
}
END_TEST

static ceria_status replay_in_body(const ceria_call *call, void *graph) {
    ceria_replay(call->scheduler, graph, NULL);
    return ceria_record(call->scheduler, NULL) == CERIA_INVALID ? CERIA_OK : CERIA_FAILED;
}

static ceria_status status_of_ending(ceria_scheduler *s, ceria_error *error) {
    return ceria_end_recording(s, error) ? CERIA_OK : error->status;
}

START_TEST(mistakes_in_recording_and_replaying_are_refused) {
    static const uint32_t constants[2];
    uint32_t cells[2] = {0};
    ceria_scheduler *const s = open_workers(2);
    const ceria_view a = ceria_wrap(s, cells, 8), b = ceria_alloc(s, 8), big = ceria_alloc(s, 32),
                     fixed = ceria_wrap_const(s, constants, 8);
    const ceria_handle outside = spawn_add(s, b, b, 0);
    ceria_error error;
    assert_fails(status_of_ending(s, &error), error, CERIA_INVALID, "not recording");
    record(s);
    assert_fails(ceria_record(s, &error), error, CERIA_INVALID, "already");
    ceria_spawn(s, &(ceria_job){.task = &poison, .out = {a}, .wait_for = &outside, .wait_count = 1});
    assert_fails(status_of_ending(s, &error), error, CERIA_INVALID, "wait_for[0]");
    record(s);
    ceria_spawn(s, &(ceria_job){.task = &poison, .out = {a}, .done = count_success});
    assert_fails(status_of_ending(s, &error), error, CERIA_INVALID, "cannot have a callback");

    record(s);
    const ceria_handle inside = spawn_add(s, a, b, 1);
    ceria_graph *const graph = end_recording(s);
    assert_fails(ceria_wait(s, inside, &error), error, CERIA_INVALID, "handle");
    const struct {
        ceria_swap swap;
        const char *words;
    } cases[] = {{{big, b}, "does not use"},
                 {{cell_of(a, 0), cell_of(b, 0)}, "whole buffer"},
                 {{a, big}, "same size"},
                 {{a, ceria_tile(ceria_matrix(big, 16), 0, 0, 4, 2)}, "byte range"},
                 {{a, {0}}, "not part of a buffer"},
                 {{a, ceria_slice(big, 2, 8)}, "aligned"},
                 {{b, fixed}, "read-only"},
                 {{a, b}, "overlaps"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        ceria_replay(s, graph, &(ceria_replay_options){.swaps = &cases[i].swap, .swap_count = 1});
        assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, cases[i].words);
    }
    ceria_replay(s, graph,
                 &(ceria_replay_options){.changes = &(ceria_change){outside, cells}, .change_count = 1});
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "changes[0]");
    ceria_spawn(s, &(ceria_job){ACT(replay_in_body, graph)});
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "a body may not replay");
    record(s);
    ceria_replay(s, graph, NULL);
    assert_fails(status_of_ending(s, &error), error, CERIA_INVALID, "cannot be recorded");
    ceria_free(s, a);
    ceria_replay(s, graph, NULL);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "was freed");
    ceria_replay(s, graph, &(ceria_replay_options){.swaps = &(ceria_swap){a, fixed}, .swap_count = 1});
    finish(s);
    record(s); /* closing ends it */
    ceria_close(s);
}
END_TEST

/* A few hundred nanoseconds, on most machines and builds: the length for which worklists are chosen. */
static uint32_t churn(uint32_t value, uint32_t rounds) {
    for (uint32_t i = 0; i < rounds; i++)
        value = (value ^ value >> 7) * 2654435761U + 1;
    return value;
}

typedef struct mix_params {
    uint32_t rounds, is_slow;
} mix_params;

static ceria_status run_mix(const ceria_call *call) {
    const mix_params *const params = call->params;
    uint32_t *const out = call->out->data;
    *out = churn(*out + 3 * *(const uint32_t *)call->in[0].data + *(const uint32_t *)call->in[1].data,
                 params->rounds);
    if (params->is_slow)
        sleep_ms(0.3); /* so that other worklists park */
    return CERIA_OK;
}

START_TEST(many_short_jobs_equal_a_sequential_run) {
    enum { CELLS = 48, JOBS = 3000, ROUNDS = 12 };
    static const ceria_arg args[] = {{.role = CERIA_INPUT, .name = "a"},
                                     {.role = CERIA_INPUT, .name = "b"},
                                     {.role = CERIA_OUTPUT, .name = "out"}};
    static const ceria_task mix = {"mix", args, 3, sizeof(mix_params), .run = run_mix};
    uint32_t cells[CELLS] = {1}, expected[CELLS] = {1};
    const bool records = _i % 2;
    ceria_scheduler *const s = open_workers(2 + (unsigned)_i / 2 * 3);
    const ceria_view all = ceria_wrap(s, cells, sizeof cells);
    if (records)
        record(s);
    for (size_t round = 0; round < ROUNDS; round++) {
        uint64_t state = records ? 7 : round;
        for (size_t i = 0; i < JOBS; i++) {
            const size_t out = random_below(&state, CELLS), a = (out + 1 + random_below(&state, 3)) % CELLS,
                         b = (out + CELLS - 1) % CELLS;
            const mix_params params = {100, random_below(&state, 4000) == 0};
            expected[out] = churn(expected[out] + 3 * expected[a] + expected[b], params.rounds);
            if (!records || round == 0)
                ceria_spawn(s, &(ceria_job){.task = &mix,
                                            .in = {cell_of(all, a), cell_of(all, b)},
                                            .out = {cell_of(all, out)},
                                            .params = &params});
        }
    }
    if (records)
        ceria_replay(s, end_recording(s), &(ceria_replay_options){.rounds = ROUNDS});
    finish(s);
    ck_assert_mem_eq(cells, expected, sizeof cells);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, swaps_and_changes_last_for_one_replay);
    tcase_add_loop_test(tests, a_graph_repeats_until_a_condition_holds_or_it_is_cancelled, 1, 3);
    tcase_add_test(tests, a_graph_that_is_still_running_is_queued_behind_itself);
    tcase_add_test(tests, a_failure_ends_a_replay_and_poisons_only_its_buffers);
    tcase_add_test(tests, mistakes_in_recording_and_replaying_are_refused);
    tcase_add_loop_test(tests, many_short_jobs_equal_a_sequential_run, 0, 4);
}
