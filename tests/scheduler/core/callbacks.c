/* Completion callbacks, on workers and on a libuv loop. */
#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"

#include <pthread.h>
#include <unistd.h>
#include <uv.h>

typedef struct diary {
    ceria_scheduler *scheduler;
    atomic_int by_status[CERIA_TIMEOUT + 1], ran, respawns_left, strangers;
    pthread_t thread;
} diary;

static void note_outcome(ceria_handle job, const ceria_error *outcome, void *data) {
    diary *const seen = data;
    seen->strangers += !pthread_equal(pthread_self(), seen->thread);
    if (job.id && (outcome->status == CERIA_OK || strstr(outcome->message, "task \"act\"")))
        seen->by_status[outcome->status]++;
    if (seen->respawns_left-- > 0)
        ceria_spawn(seen->scheduler,
                    &(ceria_job){ACT(count_up, &seen->ran), .done = note_outcome, .done_data = seen});
}

static ceria_scheduler *open_logged(diary *seen, uv_loop_t *loop, unsigned workers) {
    if (loop)
        ck_assert_int_eq(uv_loop_init(loop), 0);
    *seen = (diary){.scheduler = open_with((ceria_options){
                        .workers = workers, .loop = loop, .max_pending = 128, .backends = mock_backends}),
                    .thread = pthread_self()};
    return seen->scheduler;
}

static void close_with_loop(ceria_scheduler *s, uv_loop_t *loop) {
    ceria_close(s);
    if (loop) {
        uv_run(loop, UV_RUN_DEFAULT);
        ck_assert_int_eq(uv_loop_close(loop), 0);
    }
}

START_TEST(callbacks_report_each_outcome_and_may_spawn) {
    diary seen;
    uv_loop_t own, *const loop = _i % 2 ? &own : NULL;
    ceria_scheduler *const s = open_logged(&seen, loop, 1 + (unsigned)_i / 2);
    seen.respawns_left = 500;
    const ceria_handle failed =
        ceria_spawn(s, &(ceria_job){ACT(fail_on_purpose, NULL), .done = note_outcome, .done_data = &seen});
    ceria_spawn(s, &(ceria_job){ACT(count_up, &seen.ran), .wait_for = &failed, .wait_count = 1,
                                .done = note_outcome, .done_data = &seen});
    if (loop) {
        uv_run(loop, UV_RUN_DEFAULT); /* it is alive for as long as callbacks are due */
        ck_assert_int_eq(seen.strangers, 0);
        ck_assert_int_eq(seen.ran, 500);
    }
    ck_assert_int_eq(ceria_wait_all(s, NULL), CERIA_FAILED);
    ck_assert_int_eq(seen.by_status[CERIA_OK], 500);
    ck_assert_int_eq(seen.by_status[CERIA_FAILED], 1);
    ck_assert_int_eq(seen.by_status[CERIA_SKIPPED], 1);
    close_with_loop(s, loop);
}
END_TEST

typedef struct reading {
    ceria_scheduler *scheduler;
    uint32_t cell, seen;
    ceria_handle later;
    atomic_int is_ready;
    ceria_status own, other, all;
} reading;

static void read_and_wait(ceria_handle job, const ceria_error *outcome, void *data) {
    (void)outcome;
    reading *const state = data;
    await_count(&state->is_ready, 1);
    state->seen = state->cell;
    state->own = ceria_wait(state->scheduler, job, NULL);
    state->other = ceria_wait(state->scheduler, state->later, NULL);
    state->all = ceria_wait_all(state->scheduler, NULL);
}

START_TEST(a_callback_on_a_worker_sees_its_outputs_and_cannot_hang) {
    diary unused;
    reading state = {.scheduler = open_logged(&unused, NULL, 2)};
    ceria_job job = {.task = &increase,
                     .out = {ceria_wrap(state.scheduler, &state.cell, sizeof state.cell)},
                     .params = &(increase_params){1},
                     .range = {1},
                     .device = _i ? "mock" : NULL,
                     .done = read_and_wait,
                     .done_data = &state};
    ceria_spawn(state.scheduler, &job);
    job.done = NULL;
    state.later = ceria_spawn(state.scheduler, &job);
    state.is_ready = 1;
    finish(state.scheduler);
    ck_assert(state.seen == 1 && state.cell == 2);
    ck_assert(state.own == CERIA_OK && state.other == CERIA_INVALID && state.all == CERIA_INVALID);
    ceria_close(state.scheduler);
}
END_TEST

START_TEST(callbacks_that_the_loop_has_not_run_count_as_pending) {
    diary seen;
    uv_loop_t loop;
    ceria_scheduler *const s = open_logged(&seen, &loop, 2);
    const ceria_job job = {ACT(count_up, &seen.ran), .done = note_outcome, .done_data = &seen};
    ceria_error error;
    for (int i = 0; i < 128; i++)
        assert_ok(ceria_try_spawn(s, &job, NULL, &error), error);
    finish(s);
    ck_assert_int_eq(ceria_try_spawn(s, &job, NULL, NULL), CERIA_BUSY);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_ok(ceria_try_spawn(s, &job, NULL, &error), error);
    close_with_loop(s, &loop);
    ck_assert_int_eq(seen.by_status[CERIA_OK], 129);
}
END_TEST

static void give_no_room(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer) {
    (void)handle, (void)wanted;
    *buffer = uv_buf_init(NULL, 0);
}

static void count_read(uv_stream_t *stream, ssize_t bytes, const uv_buf_t *buffer) {
    (void)bytes, (void)buffer;
    ++*(int *)stream->data;
}

START_TEST(closing_ends_each_queued_job_once_while_a_read_is_pending) {
    diary seen;
    uv_loop_t loop;
    ceria_scheduler *const s = open_logged(&seen, &loop, 2);
    int ends[2], reads = 0;
    uv_pipe_t reader = {.data = &reads};
    ck_assert(pipe(ends) == 0 && uv_pipe_init(&loop, &reader, 0) == 0 && uv_pipe_open(&reader, ends[0]) == 0);
    ck_assert_int_eq(uv_read_start((uv_stream_t *)&reader, give_no_room, count_read), 0);
    barrier line = {0};
    ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line), .range = {2}});
    await_count(&line.arrivals, 2);
    for (int i = 0; i < 100; i++)
        ceria_spawn(s, &(ceria_job){ACT(count_up, &seen.ran), .done = note_outcome, .done_data = &seen});
    uv_run(&loop, UV_RUN_NOWAIT);
    if (_i)
        ceria_cancel_all(s);
    seen.respawns_left = 1000;
    line.is_open = 1;
    ceria_close(s);
    ck_assert_int_eq(seen.by_status[_i ? CERIA_CANCELLED : CERIA_OK], 100);
    ck_assert_int_eq(seen.ran, _i ? 0 : 100);
    ck_assert_int_eq(reads, 0);
    uv_close((uv_handle_t *)&reader, NULL);
    close_with_loop(NULL, &loop);
    close(ends[1]);
}
END_TEST

START_TEST(the_last_callback_may_race_with_closing) {
    for (int round = 0; round < 100; round++) {
        diary seen;
        uv_loop_t own, *const loop = round % 2 ? &own : NULL;
        ceria_scheduler *const s = open_logged(&seen, loop, 2);
        seen.respawns_left = 1 << 30; /* until closing refuses */
        ceria_spawn(s, &(ceria_job){ACT(count_up, &seen.ran), .done = note_outcome, .done_data = &seen});
        sleep_ms(round % 5 * 0.05);
        close_with_loop(s, loop);
        ck_assert(seen.ran > 0 && seen.ran == seen.by_status[CERIA_OK]);
    }
}
END_TEST

static void close_scheduler(ceria_handle job, const ceria_error *outcome, void *data) {
    diary *const seen = data;
    note_outcome(job, outcome, seen);
    ceria_close(seen->scheduler);
}

START_TEST(a_callback_on_the_loop_may_close) {
    diary seen;
    uv_loop_t loop;
    ceria_scheduler *const s = open_logged(&seen, &loop, 2);
    for (int i = 0; i < 50; i++)
        ceria_spawn(s, &(ceria_job){ACT(count_up, &seen.ran), .done = close_scheduler, .done_data = &seen});
    close_with_loop(NULL, &loop);
    ck_assert_int_eq(seen.by_status[CERIA_OK], 50);
}
END_TEST

static void *spawn_elsewhere(void *data) {
    diary *const seen = data;
    ceria_spawn(seen->scheduler,
                &(ceria_job){ACT(count_up, &seen->ran), .done = note_outcome, .done_data = seen});
    return NULL;
}

START_TEST(a_spawn_on_the_loop_keeps_it_alive_after_one_elsewhere) {
    diary seen;
    uv_loop_t loop;
    ceria_scheduler *const s = open_logged(&seen, &loop, 2);
    pthread_t thread;
    ck_assert(pthread_create(&thread, NULL, spawn_elsewhere, &seen) == 0 && pthread_join(thread, NULL) == 0);
    spawn_elsewhere(&seen);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(seen.by_status[CERIA_OK], 2);
    close_with_loop(s, &loop);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_spawn_on_the_loop_keeps_it_alive_after_one_elsewhere);
    tcase_add_loop_test(tests, callbacks_report_each_outcome_and_may_spawn, 0, 4);
    tcase_add_loop_test(tests, a_callback_on_a_worker_sees_its_outputs_and_cannot_hang, 0, 2);
    tcase_add_test(tests, callbacks_that_the_loop_has_not_run_count_as_pending);
    tcase_add_loop_test(tests, closing_ends_each_queued_job_once_while_a_read_is_pending, 0, 2);
    tcase_add_test(tests, the_last_callback_may_race_with_closing);
    tcase_add_test(tests, a_callback_on_the_loop_may_close);
}
