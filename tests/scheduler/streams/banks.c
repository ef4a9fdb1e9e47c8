/* Banks and their generations. */
#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"

#include <ceria/stream.h>
#include <pthread.h>

enum { BANKS = 3, WORDS = 16, ITEMS = 200 };

static ceria_error error;

static ceria_stream *open_banks(ceria_scheduler *s, ceria_stream_options options) {
    options.banks = options.banks ? options.banks : BANKS;
    options.bytes[0] = options.bytes[1] = options.bytes[2] = WORDS * sizeof(uint32_t);
    ceria_stream *const stream = ceria_open_stream(s, &options, &error);
    ck_assert_msg(stream, "%s", error.message);
    return stream;
}

static ceria_bank take(ceria_stream *stream, uint64_t item) {
    ceria_bank bank;
    assert_ok(ceria_take_bank(stream, item, &bank, &error), error);
    return bank;
}

static void release(ceria_stream *stream, uint64_t item) {
    assert_ok(ceria_release_bank(stream, item, &error), error);
}

static void spawn_add(ceria_scheduler *s, ceria_view in, ceria_view out, uint32_t amount) {
    ceria_spawn(
        s, &(ceria_job){&add, .in = {in}, .out = {out}, .params = &(add_params){amount}, .range = {WORDS}});
}

static const ceria_options places[] = {
    {.workers = 1}, {.workers = 4}, {.workers = 2, .device = "mock", .backends = mock_backends}};

START_TEST(an_item_finds_its_own_bank_with_the_last_results) {
    mock.traits[0].is_lazy = true;
    ceria_scheduler *const s = open_with(places[_i]);
    ceria_stream *const stream = open_banks(s, (ceria_stream_options){.is_for_jobs[1] = true});
    void *homes[BANKS];
    for (uint32_t item = 0; item < ITEMS; item++) {
        const ceria_bank bank = take(stream, item);
        ck_assert_uint_eq(bank.generation, item / BANKS);
        ck_assert_ptr_null(bank.data[1]);
        if (item < BANKS)
            homes[item] = bank.data[0];
        ck_assert_ptr_eq(bank.data[0], homes[item % BANKS]);
        ck_assert_uint_eq(((uint32_t *)bank.data[2])[WORDS - 1], item < BANKS ? 0 : item - BANKS + 1100);
        ((uint32_t *)bank.data[0])[WORDS - 1] = item;
        spawn_add(s, bank.views[0], bank.views[1], 1000);
        spawn_add(s, bank.views[1], bank.views[2], 100);
        release(stream, item);
    }
    ceria_free_stream(stream);
    finish(s);
    if (places[_i].device) /* the buffer between the jobs never came back */
        ck_assert_uint_eq(mock.bytes_down, sizeof(uint32_t) * WORDS * ITEMS);
    ceria_close(s);
}
END_TEST

static ceria_status run_slow_reader(const ceria_call *call) {
    return stand_at_barrier(call, *(barrier *const *)call->params);
}

START_TEST(a_bank_waits_even_for_a_job_that_only_reads_it) {
    static const ceria_arg arg = {.role = CERIA_INPUT, .name = "in"};
    static const ceria_task slow_reader = {"slow", &arg, 1, sizeof(barrier *), .run = run_slow_reader};
    ceria_scheduler *const s = open_workers(2);
    ceria_stream *const stream = open_banks(s, (ceria_stream_options){0});
    barrier line = {0}, *const params = &line;
    ceria_bank bank = take(stream, 0);
    assert_fails(ceria_try_take_bank(stream, BANKS, &bank, &error), error, CERIA_BUSY, "not been released");
    assert_fails(ceria_take_bank(stream, BANKS, &bank, &error), error, CERIA_INVALID, "release item 0 first");
    ceria_spawn(s, &(ceria_job){&slow_reader, .in = {ceria_slice(bank.views[2], 5, 1)}, .params = &params});
    release(stream, 0);
    await_count(&line.arrivals, 1);
    assert_fails(ceria_try_take_bank(stream, BANKS, &bank, &error), error, CERIA_BUSY, "jobs pending");
    assert_ok(ceria_try_take_bank(stream, 1, &bank, &error), error);
    line.is_open = 1;
    while (ceria_try_take_bank(stream, BANKS, &bank, &error) == CERIA_BUSY)
        sleep_ms(0.1);
    ck_assert_uint_eq(bank.generation, 1);
    ceria_close(s);
}
END_TEST

START_TEST(a_graph_takes_a_bank_only_by_a_swap_while_it_is_fresh) {
    ceria_scheduler *const s = open_workers(2);
    ceria_stream *const stream = open_banks(s, (ceria_stream_options){0});
    const ceria_bank bank = take(stream, 0);
    assert_ok(ceria_record(s, &error), error);
    spawn_add(s, bank.views[0], bank.views[0], 1);
    ck_assert_ptr_null(ceria_end_recording(s, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "swap the view in"));

    const ceria_view stand_in = ceria_alloc(s, WORDS * sizeof(uint32_t));
    assert_ok(ceria_record(s, &error), error);
    spawn_add(s, stand_in, stand_in, 7);
    ceria_graph *const graph = ceria_end_recording(s, &error);
    const ceria_replay_options on_bank = {.swaps = &(ceria_swap){stand_in, bank.views[0]}, .swap_count = 1};
    ceria_replay(s, graph, &on_bank);
    assert_ok(ceria_wait_all(s, &error), error);
    release(stream, 0);
    ceria_replay(s, graph, &on_bank);
    ck_assert_int_eq(ceria_wait_all(s, &error), CERIA_INVALID);
    ck_assert_uint_eq(*(const uint32_t *)bank.data[0], 7);
    ceria_close(s);
}
END_TEST

START_TEST(a_stale_item_is_refused) {
    ceria_scheduler *const s = open_workers(2);
    ceria_stream *const stream = open_banks(s, (ceria_stream_options){0});
    ceria_bank bank = take(stream, 1);
    assert_fails(ceria_take_bank(stream, 1, &bank, &error), error, CERIA_INVALID, "item 1 is stale");
    assert_fails(ceria_release_bank(stream, 2, &error), error, CERIA_INVALID, "has not been taken");
    release(stream, 1);
    assert_fails(ceria_release_bank(stream, 1, &error), error, CERIA_INVALID, "stale");
    const ceria_view old = bank.views[0];
    for (int is_reused = 0; is_reused < 2; is_reused++) {
        if (is_reused)
            take(stream, 1 + BANKS);
        spawn_add(s, old, old, 1);
        assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "\"in\" is stale");
        ck_assert_ptr_null(ceria_acquire(s, ceria_slice(old, 4, 4), &error));
        ck_assert_ptr_nonnull(strstr(error.message, "stale"));
    }
    assert_fails(ceria_try_take_bank(stream, 1, &bank, &error), error, CERIA_INVALID, "stale");
    assert_fails(ceria_release_bank(stream, 1, &error), error, CERIA_INVALID, "stale");
    assert_fails(ceria_try_take_bank(stream, UINT64_MAX, &bank, &error), error, CERIA_BUSY, "not yet");
    release(stream, 1 + BANKS);
    ceria_close(s);
}
END_TEST

START_TEST(a_failure_is_reported_once_and_leaves_the_bank_usable) {
    ceria_scheduler *const s = open_workers(2);
    ceria_stream *const stream = open_banks(s, (ceria_stream_options){.banks = 1});
    ceria_bank bank = take(stream, 0);
    ceria_spawn(s, &(ceria_job){&poison, .out = {bank.views[0]}});
    ceria_spawn(s, &(ceria_job){&poison, .out = {bank.views[1]}});
    release(stream, 0);
    assert_fails(ceria_take_bank(stream, 1, &bank, &error), error, CERIA_FAILED, "poison");
    bank = take(stream, 1);
    spawn_add(s, bank.views[0], bank.views[1], 7);
    release(stream, 1);
    ck_assert_uint_eq(*(uint32_t *)take(stream, 2).data[1], 7);
    finish(s);
    ceria_close(s);
}
END_TEST

static atomic_int handed_over;

static void *release_each(void *stream) {
    for (int item = 0; item < ITEMS; item++) {
        await_count(&handed_over, item + 1);
        ceria_release_bank(stream, item, NULL);
    }
    return NULL;
}

START_TEST(a_shared_stream_waits_for_another_threads_release) {
    ceria_scheduler *const s = open_workers(2);
    ceria_stream *const stream = open_banks(s, (ceria_stream_options){.is_shared = true});
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, release_each, stream), 0);
    for (uint32_t item = 0; item < ITEMS; item++, handed_over++) {
        const ceria_bank bank = take(stream, item);
        ck_assert_uint_eq(*(uint32_t *)bank.data[0], item / BANKS);
        spawn_add(s, bank.views[0], bank.views[0], 1);
    }
    pthread_join(thread, NULL);
    ceria_close(s);
}
END_TEST

static ceria_status take_in_body(const ceria_call *call, void *stream) {
    ceria_bank bank;
    return ceria_try_take_bank(stream, 0, &bank, call->error);
}

START_TEST(misuse_is_refused) {
    ceria_scheduler *const s = open_workers(1);
    ck_assert_ptr_null(ceria_open_stream(s, &(ceria_stream_options){.banks = CERIA_MAX_BANKS + 1}, &error));
    ck_assert_int_eq(error.status, CERIA_INVALID);
    ck_assert_ptr_null(ceria_open_stream(s, &(ceria_stream_options){.bytes = {8, SIZE_MAX / 2}}, &error));
    ck_assert_int_eq(error.status, CERIA_NO_MEMORY);
    finish(s);
    assert_fails(ceria_release_bank(NULL, 0, &error), error, CERIA_INVALID, "no stream");
    ceria_spawn(s, &(ceria_job){ACT(take_in_body, open_banks(s, (ceria_stream_options){0}))});
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "a body may not");
    ceria_close(s);
}
END_TEST

START_TEST(a_bank_is_freed_only_with_its_stream) {
    ceria_scheduler *const s = open_workers(1);
    ceria_stream *const stream = open_banks(s, (ceria_stream_options){.banks = 1});
    ceria_free(s, take(stream, 0).views[0]);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "with its stream");
    release(stream, 0);
    ck_assert_uint_eq(*(uint32_t *)take(stream, 1).data[0], 0);
    ceria_free_stream(stream);
    finish(s);
    ceria_close(s);
}
END_TEST

CERIA_TASK(hold, (DETACHES, OUT(uint32_t, word), PARAM(ceria_token *_Atomic *, token)), {
    (void)word;
    *token = ceria_detach(call);
    return CERIA_OK;
});

/* The second stream gets the records of the first one's empty buffers. */
START_TEST(a_freed_streams_last_fence_leaves_other_streams_alone) {
    ceria_scheduler *const s = open_workers(2);
    ceria_token *_Atomic token = NULL;
    ceria_stream *const first =
        ceria_open_stream(s, &(ceria_stream_options){.banks = 1, .bytes = {4}}, &error);
    ceria_spawn(s, &(ceria_job){&hold, .out = {take(first, 0).views[0]}, .params = &(hold_params){&token}});
    release(first, 0);
    ceria_free_stream(first);
    while (!token)
        sleep_ms(0.1);
    sleep_ms(20);

    ceria_stream *const second = open_banks(s, (ceria_stream_options){.banks = 1});
    const ceria_handle failed = ceria_spawn(s, &(ceria_job){&poison, .out = {take(second, 0).views[_i]}});
    ck_assert_int_ne(ceria_wait(s, failed, NULL), CERIA_OK);
    ceria_complete(token, CERIA_OK, NULL);
    finish(s);
    release(second, 0);
    ck_assert_int_eq(ceria_take_bank(second, 1, &(ceria_bank){0}, NULL), CERIA_SKIPPED);
    ceria_free_stream(second);
    ceria_close(s);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_freed_streams_last_fence_leaves_other_streams_alone, 0, CERIA_BANK_BUFFERS);
    add_table_test(tests, an_item_finds_its_own_bank_with_the_last_results, places);
    tcase_add_test(tests, a_bank_waits_even_for_a_job_that_only_reads_it);
    tcase_add_test(tests, a_stale_item_is_refused);
    tcase_add_test(tests, a_graph_takes_a_bank_only_by_a_swap_while_it_is_fresh);
    tcase_add_test(tests, a_failure_is_reported_once_and_leaves_the_bank_usable);
    tcase_add_test(tests, a_shared_stream_waits_for_another_threads_release);
    tcase_add_test(tests, misuse_is_refused);
    tcase_add_test(tests, a_bank_is_freed_only_with_its_stream);
}
