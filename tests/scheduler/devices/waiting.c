/* Waiting is per job. The mock holds a launch until the test lets it go, so a needless wait would never end.
 * Most tests run twice: without marks, and with them. */
#include "kernels.h"

#include <ceria/stream.h>
#include <pthread.h>
#include <stdlib.h>

enum { WORDS = 64, WORKERS = 2 };

static ceria_error error;
static ceria_scheduler *s;
static uint32_t words[4][WORDS];
static ceria_view views[4];

static void open_holding(int held_from, bool has_marks) {
    static ceria_backend backend;
    backend = has_marks ? mock_with_marks() : mock_backend;
    mock.traits[0] = (mock_traits){.is_lazy = true};
    mock.held_from = held_from;
    s = open_with((ceria_options){.workers = WORKERS, .backends = (const ceria_backend *[]){&backend, NULL}});
    for (size_t i = 0; i < COUNT(views); i++)
        views[i] = ceria_wrap(s, words[i], sizeof words[i]);
}

static void release_and_close(void) {
    mock.held_from = 0;
    finish(s);
    ceria_close(s);
    ck_assert_int_eq(mock.live_marks + mock.live_buffers, 0);
}

static ceria_job adding(size_t from, size_t to, const char *device) {
    static const add_params one = {1};
    return (ceria_job){.task = &add,
                       .in = {views[from]},
                       .out = {views[to]},
                       .params = &one,
                       .range = {WORDS},
                       .device = device};
}

static ceria_handle spawn_add(size_t from, size_t to, const char *device) {
    const ceria_job job = adding(from, to, device);
    return ceria_spawn(s, &job);
}

/* Each of these jobs ends only once all have started, so they need every worker. */
static ceria_status meet(const ceria_call *call, void *arrivals) {
    count_up(call, arrivals);
    await_count(arrivals, WORKERS);
    return CERIA_OK;
}

static void assert_all_workers_free(void) {
    atomic_int arrivals = 0;
    ceria_handle jobs[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        jobs[i] = ceria_spawn(s, &(ceria_job){ACT(meet, &arrivals)});
    for (size_t i = 0; i < WORKERS; i++)
        assert_ok(ceria_wait(s, jobs[i], &error), error);
}

START_TEST(a_wait_for_an_unrelated_job_leaves_the_device_alone) {
    open_holding(1, _i);
    spawn_add(0, 0, "mock");
    await_count(&mock.calls[MOCK_LAUNCH], 1);
    assert_ok(ceria_wait(s, spawn_add(1, 1, "cpu"), &error), error);
    ck_assert(words[0][0] == 0 && words[1][0] == 1);
    release_and_close();
    ck_assert_uint_eq(words[0][0], 1);
}

START_TEST(a_timeout_returns_while_the_device_still_works) {
    open_holding(1, _i);
    const ceria_handle job = spawn_add(0, 0, "mock");
    await_count(&mock.calls[MOCK_LAUNCH], 1);
    for (int i = 0; i < 3; i++)
        assert_fails(ceria_wait_timeout(s, job, 0.001, &error), error, CERIA_TIMEOUT, "pending");
    mock.held_from = 0;
    assert_ok(watch(s, job, &error), error);
    ck_assert_uint_eq(words[0][WORDS - 1], 1);
    release_and_close();
}

START_TEST(readers_of_a_result_hold_no_worker) {
    open_holding(1, _i);
    spawn_add(0, 0, "mock");
    spawn_add(0, 1, "cpu");
    spawn_add(0, 2, "cpu");
    spawn_add(3, 3, "mock");
    ceria_free(s, views[3]);
    await_count(&mock.calls[MOCK_LAUNCH], 1);
    sleep_ms(5);
    assert_all_workers_free();
    ck_assert_uint_eq(words[1][0] + words[2][0], 0);
    release_and_close();
    ck_assert(words[1][0] == 2 && words[2][0] == 2 && words[3][0] == 1);
}

static void note_result(ceria_handle job, const ceria_error *outcome, void *seen) {
    (void)job;
    *(atomic_int *)seen = outcome->status ? -1 : (int)words[0][WORDS - 1];
}

START_TEST(a_job_with_a_callback_holds_no_worker) {
    atomic_int seen = 0;
    open_holding(1, _i);
    ceria_job job = adding(0, 0, "mock");
    job.done = note_result;
    job.done_data = &seen;
    ceria_spawn(s, &job);
    await_count(&mock.calls[MOCK_LAUNCH], 1);
    assert_all_workers_free();
    ck_assert_int_eq(seen, 0);
    release_and_close();
    ck_assert_int_eq(seen, 1);
}

/* The second job reads the first one's output too. */
START_TEST(a_result_comes_back_while_a_later_job_runs) {
    open_holding(2, true);
    const ceria_handle first = spawn_add(0, 1, "mock");
    spawn_add(1, 2, "mock");
    await_count(&mock.calls[MOCK_LAUNCH], 2);
    assert_ok(ceria_wait(s, _i ? spawn_add(1, 3, "cpu") : first, &error), error);
    ck_assert(words[1][0] == 1 && words[2][0] == 0 && words[3][0] == (_i ? 2 : 0));
    release_and_close();
    ck_assert_uint_eq(words[2][0], 2);
}

/* Through views, and then through `wait_for`. */
START_TEST(a_wait_for_the_end_of_a_chain_gives_all_its_results) {
    atomic_int count = 0;
    open_holding(0, _i % 2);
    spawn_add(0, 1, "mock");
    const ceria_handle second = spawn_add(1, 2, "mock");
    const ceria_job join = {ACT(count_up, &count), .wait_for = &second, .wait_count = 1};
    assert_ok(ceria_wait(s, _i < 2 ? spawn_add(2, 3, "cpu") : ceria_spawn(s, &join), &error), error);
    ck_assert(words[1][0] == 1 && words[2][0] == 2);
    release_and_close();
}

START_TEST(a_job_is_found_behind_thousands_of_others) {
    open_holding(0, _i);
    const ceria_handle first = spawn_add(0, 0, "mock");
    for (int i = 0; i < 3000; i++)
        spawn_add(1 + i % 2, 2 - i % 2, "mock");
    await_count(&mock.calls[MOCK_LAUNCH], 3001);
    assert_ok(ceria_wait(s, first, &error), error);
    ck_assert_uint_eq(words[0][0], 1);
    release_and_close();
    ck_assert_uint_eq(words[1][0], 3000);
}

START_TEST(a_wait_for_a_replay_gives_its_results) {
    open_holding(0, _i);
    assert_ok(ceria_record(s, &error), error);
    spawn_add(0, 0, "mock");
    spawn_add(0, 1, "cpu");
    spawn_add(1, 2, "mock");
    ceria_graph *const graph = ceria_end_recording(s, &error);
    assert_ok(ceria_wait(s, ceria_replay(s, graph, &(ceria_replay_options){.rounds = 3}), &error), error);
    ck_assert(words[0][0] == 3 && words[2][0] == 5);
    release_and_close();
}

START_TEST(a_reader_can_be_cancelled_while_it_waits) {
    open_holding(1, _i);
    spawn_add(0, 0, "mock");
    const ceria_handle reader = spawn_add(0, 1, "cpu");
    ck_assert_int_eq(ceria_wait_timeout(s, reader, 0.01, NULL), CERIA_TIMEOUT);
    ck_assert(ceria_cancel(s, reader));
    mock.held_from = 0;
    ck_assert_int_eq(ceria_wait(s, reader, NULL), CERIA_CANCELLED);
    release_and_close();
    ck_assert_uint_eq(words[1][0], 0);
}

/* The program learns from another buffer, or from a bank, that the job has finished. It frees the buffer
 * before or after that. */
START_TEST(freed_memory_is_not_written_after_its_jobs_have_finished) {
    const bool frees_first = _i & 2, uses_bank = _i / 4 % 3, only_reads = _i >= 12;
    open_holding(0, _i % 2);
    const ceria_stream_options options = {
        .banks = 1, .bytes = {sizeof *words}, .is_for_jobs = {_i / 4 % 3 == 2}};
    ceria_stream *const stream = ceria_open_stream(s, &options, &error);
    ceria_bank bank;
    assert_ok(ceria_take_bank(stream, 0, &bank, &error), error);
    views[1] = uses_bank ? bank.views[0] : views[1];
    spawn_add(only_reads ? 1 : 0, 0, "mock");
    if (!only_reads)
        spawn_add(0, 1, "mock");
    if (frees_first)
        ceria_free(s, views[0]);
    assert_ok(ceria_release_bank(stream, 0, &error), error);
    ck_assert(uses_bank ? ceria_take_bank(stream, 1, &bank, &error) == CERIA_OK
                        : ceria_acquire(s, views[1], &error) != NULL);
    if (!frees_first)
        ceria_free(s, views[0]);
    ck_assert_uint_eq(words[0][0], 1);
    words[0][0] = 7;
    ceria_free_stream(stream);
    release_and_close();
    ck_assert_uint_eq(words[0][0], 7);
}

START_TEST(a_banks_fence_holds_no_worker) {
    open_holding(1, _i);
    ceria_stream *const stream =
        ceria_open_stream(s, &(ceria_stream_options){.banks = 1, .bytes = {sizeof *words}}, &error);
    ceria_bank bank;
    assert_ok(ceria_take_bank(stream, 0, &bank, &error), error);
    views[1] = bank.views[0];
    spawn_add(0, 1, "mock");
    assert_ok(ceria_release_bank(stream, 0, &error), error);
    await_count(&mock.calls[MOCK_LAUNCH], 1);
    sleep_ms(5);
    assert_all_workers_free();
    mock.held_from = 0;
    assert_ok(ceria_take_bank(stream, 1, &bank, &error), error);
    ck_assert_uint_eq(*(const uint32_t *)bank.data[0], 1);
    ceria_free_stream(stream);
    release_and_close();
}

/* The job on the first device ends while the follower waits, and that on the second is held. */
START_TEST(wait_for_waits_for_every_device_also_in_a_graph) {
    const bool records = _i / 2;
    atomic_int count = 0;
    mock.traits[1] = (mock_traits){.is_lazy = true};
    open_holding(1, _i % 2);
    ck_assert(!records || ceria_record(s, &error) == CERIA_OK);
    ceria_handle jobs[2] = {spawn_add(0, 0, "mock:0")};
    if (!records)
        await_count(&mock.calls[MOCK_LAUNCH], 1);
    jobs[1] = spawn_add(1, 1, "mock:1");
    ceria_spawn(s, &(ceria_job){ACT(count_up, &count), .wait_for = jobs, .wait_count = 2});
    if (records)
        ceria_replay(s, ceria_end_recording(s, &error), NULL);
    await_count(&mock.calls[MOCK_LAUNCH], 2);
    sleep_ms(10);
    mock.held_from = 2;
    sleep_ms(20);
    ck_assert_int_eq(count, 0);
    release_and_close();
    ck_assert_int_eq(count, 1);
}

START_TEST(a_replay_follows_the_device_jobs_in_its_wait_for) {
    atomic_int count = 0;
    open_holding(1, _i);
    assert_ok(ceria_record(s, &error), error);
    ceria_spawn(s, &(ceria_job){ACT(count_up, &count)});
    ceria_graph *const graph = ceria_end_recording(s, &error);
    const ceria_handle job = spawn_add(0, 0, "mock");
    const ceria_handle replay =
        ceria_replay(s, graph, &(ceria_replay_options){.wait_for = &job, .wait_count = 1});
    await_count(&mock.calls[MOCK_LAUNCH], 1);
    ck_assert_int_eq(ceria_wait_timeout(s, replay, 0.02, NULL), CERIA_TIMEOUT);
    assert_all_workers_free();
    ck_assert_int_eq(count, 0);
    release_and_close();
    ck_assert_int_eq(count, 1);
}

static void *wait_for_all(void *unused) {
    finish(s);
    return unused;
}

START_TEST(an_unrelated_acquire_passes_another_threads_wait) {
    open_holding(1, _i);
    spawn_add(0, 0, "mock");
    await_count(&mock.calls[MOCK_LAUNCH], 1);
    pthread_t waiter;
    ck_assert_int_eq(pthread_create(&waiter, NULL, wait_for_all, NULL), 0);
    sleep_ms(10);
    ck_assert_ptr_nonnull(ceria_acquire(s, views[1], &error));
    mock.held_from = 0;
    pthread_join(waiter, NULL);
    release_and_close();
}

CERIA_TASK(special, (OUT(uint32_t, v)), {
    v[0] = 2;
    return CERIA_OK;
});

static ceria_status write_ten(const ceria_call *call) {
    *(uint32_t *)call->out[0].data = 10;
    return CERIA_OK;
}

START_TEST(a_backends_own_body_needs_no_range) {
    mock.own_body = write_ten;
    open_holding(0, _i);
    ceria_spawn(s, &(ceria_job){.task = &special, .out = {views[0]}, .device = "mock"});
    release_and_close();
    ck_assert_uint_eq(words[0][0], 10);
}

START_TEST(a_job_that_detaches_is_refused_a_backends_own_body) {
    static const ceria_arg args[] = {{.role = CERIA_DETACHES}};
    static const ceria_task detaching = {.name = "special", .args = args, .arg_count = 1, .run = write_ten};
    ceria_scheduler *const scheduler = open_with((ceria_options){.backends = mock_backends});
    ceria_error reason;
    const ceria_job job = {.task = &detaching, .device = "mock"};
    assert_fails(ceria_try_spawn(scheduler, &job, NULL, &reason), reason, CERIA_INVALID, "on the CPU alone");
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_wait_for_an_unrelated_job_leaves_the_device_alone, 0, 2);
    tcase_add_loop_test(tests, a_timeout_returns_while_the_device_still_works, 0, 2);
    tcase_add_loop_test(tests, readers_of_a_result_hold_no_worker, 0, 2);
    tcase_add_loop_test(tests, a_job_with_a_callback_holds_no_worker, 0, 2);
    tcase_add_loop_test(tests, a_result_comes_back_while_a_later_job_runs, 0, 2);
    tcase_add_loop_test(tests, a_wait_for_the_end_of_a_chain_gives_all_its_results, 0, 4);
    tcase_add_loop_test(tests, a_job_is_found_behind_thousands_of_others, 0, 2);
    tcase_add_loop_test(tests, a_wait_for_a_replay_gives_its_results, 0, 2);
    tcase_add_loop_test(tests, a_reader_can_be_cancelled_while_it_waits, 0, 2);
    tcase_add_loop_test(tests, freed_memory_is_not_written_after_its_jobs_have_finished, 0, 24);
    tcase_add_loop_test(tests, a_banks_fence_holds_no_worker, 0, 2);
    tcase_add_loop_test(tests, wait_for_waits_for_every_device_also_in_a_graph, 0, 4);
    tcase_add_loop_test(tests, a_replay_follows_the_device_jobs_in_its_wait_for, 0, 2);
    tcase_add_loop_test(tests, an_unrelated_acquire_passes_another_threads_wait, 0, 2);
    tcase_add_loop_test(tests, a_backends_own_body_needs_no_range, 0, 1);
    tcase_add_test(tests, a_job_that_detaches_is_refused_a_backends_own_body);
}
