/* Jobs that end after their body has returned. */
#include "scheduler/helpers.h"

#include <ceria/library.h>
#include <pthread.h>
#include <stdlib.h>

enum { REQUESTS = 200 };

typedef struct inbox {
    atomic_int next, count;
    ceria_token *tokens[REQUESTS];
    uint32_t *places[REQUESTS];
} inbox;

CERIA_TASK(ask, (OUT(uint32_t, reply), DETACHES, PARAM(inbox *, box), PARAM(ceria_status, status)), {
    const int number = atomic_fetch_add(&box->next, 1);
    box->tokens[number] = ceria_detach(call);
    box->places[number] = reply;
    atomic_fetch_add(&box->count, 1);
    return status ? ceria_set_error(call->error, status, "in the body") : CERIA_OK;
});

static ceria_handle spawn_request(ceria_scheduler *s, ceria_view reply, inbox *box, ceria_status status) {
    return ceria_spawn(s, &(ceria_job){&ask, .out = {reply}, .params = &(ask_params){box, status}});
}

static ceria_handle spawn_increase(ceria_scheduler *s, ceria_view value) {
    return ceria_spawn(
        s, &(ceria_job){&increase, .out = {value}, .params = &(increase_params){1}, .range = {1}});
}

/* Answers none until all are open at once, which no number of blocked workers could achieve. */
static void *answer_all(void *data) {
    inbox *const box = data;
    await_count(&box->count, REQUESTS);
    for (size_t i = REQUESTS; i-- > 0;) {
        *box->places[i] = 41;
        ceria_complete(box->tokens[i], CERIA_OK, NULL);
    }
    return NULL;
}

static void spawn_requests(ceria_scheduler *s, ceria_view all, inbox *box) {
    for (size_t i = 0; i < REQUESTS; i++) {
        spawn_request(s, ceria_slice(all, 4 * i, 4), box, CERIA_OK);
        spawn_increase(s, ceria_slice(all, 4 * i, 4));
    }
}

CERIA_TASK(ask_in_children, (OUT(uint32_t, replies), PARAM(inbox *, box)), {
    spawn_requests(call->scheduler, ceria_output_view(call, 0), box);
    return CERIA_OK;
});

enum { SPAWNED, REPLAYED, NESTED, CHECKED, TRACED, WAYS };

START_TEST(detached_jobs_hold_no_worker_and_keep_their_order) {
    const int way = _i / 2;
    if (way == CHECKED)
        setenv("CERIA_CHECK", "1", 1);
    const char *const report = way == TRACED ? "/dev/null" : NULL;
    ceria_scheduler *const s =
        open_with((ceria_options){.workers = 1 + _i % 2 * 2, .trace = report, .dot = report});
    static uint32_t replies[REQUESTS];
    static inbox box;
    const ceria_view all = ceria_wrap(s, replies, sizeof replies);
    ceria_graph *graph = NULL;
    if (way == REPLAYED) {
        ck_assert_int_eq(ceria_record(s, NULL), CERIA_OK);
        spawn_requests(s, all, &box);
        graph = ceria_end_recording(s, NULL);
    }
    for (size_t round = 0; round < 8; round++) {
        memset(replies, 0, sizeof replies);
        box.next = box.count = 0;
        pthread_t thread;
        ck_assert_int_eq(pthread_create(&thread, NULL, answer_all, &box), 0);
        if (way == REPLAYED)
            ceria_replay(s, graph, NULL);
        else if (way == NESTED)
            ceria_spawn(s, &(ceria_job){&ask_in_children, .out = {all}, .params = &(inbox *){&box}});
        else
            spawn_requests(s, all, &box);
        finish(s);
        for (size_t i = 0; i < REQUESTS; i++)
            if (replies[i] != 42)
                ck_abort_msg("reply %zu is %u", i, replies[i]);
        pthread_join(thread, NULL);
    }
    ceria_close(s);
}
END_TEST

static const struct {
    ceria_status of_body, of_completion, expected;
    const char *words;
} failures[] = {
    {CERIA_OK, CERIA_SYSTEM_ERROR, CERIA_SYSTEM_ERROR, "task \"ask\": 100% late"},
    {CERIA_FAILED, CERIA_OK, CERIA_FAILED, "in the body"},
    {CERIA_FAILED, CERIA_SYSTEM_ERROR, CERIA_FAILED, "in the body"},
    {CERIA_OK, CERIA_CANCELLED, CERIA_CANCELLED, "100% late"},
};

START_TEST(a_detached_job_fails_only_when_it_is_completed) {
    ceria_scheduler *const s = open_workers(2);
    inbox box = {0};
    const ceria_view value = ceria_alloc(s, 4);
    const ceria_handle request = spawn_request(s, value, &box, failures[_i].of_body);
    const ceria_handle reader = spawn_increase(s, value);
    await_count(&box.count, 1);
    ceria_error error;
    ck_assert_int_eq(ceria_wait_timeout(s, request, 0.005, &error), CERIA_TIMEOUT);
    ck_assert(!ceria_token_is_cancelled(box.tokens[0]));
    if (failures[_i].expected == CERIA_CANCELLED)
        ck_assert(ceria_cancel(s, request) && ceria_token_is_cancelled(box.tokens[0]));
    ceria_complete(box.tokens[0], failures[_i].of_completion, "100% late");
    ck_assert_int_eq(ceria_wait(s, reader, NULL), CERIA_SKIPPED);
    assert_fails(ceria_wait(s, request, &error), error, failures[_i].expected, failures[_i].words);
    ceria_close(s);
}
END_TEST

static void *answer_one(void *data) {
    inbox *const box = data;
    await_count(&box->count, 1);
    *box->places[0] = 5;
    ceria_complete(box->tokens[0], CERIA_OK, NULL);
    return NULL;
}

START_TEST(closing_waits_for_the_completion) {
    for (size_t i = 0; i < 50; i++) {
        ceria_scheduler *const s = open_workers(2);
        inbox box = {0};
        uint32_t value = 0;
        pthread_t thread;
        ck_assert_int_eq(pthread_create(&thread, NULL, answer_one, &box), 0);
        spawn_request(s, ceria_wrap(s, &value, sizeof value), &box, CERIA_OK);
        ceria_close(s);
        ck_assert_uint_eq(value, 5);
        pthread_join(thread, NULL);
    }
}
END_TEST

static ceria_status detach_and_complete(const ceria_call *call, int times) {
    ceria_token *token = NULL;
    for (int i = 0; i < times; i++) {
        ceria_token *const next = ceria_detach(call);
        ceria_complete(next, CERIA_OK, NULL);
        token = next;
    }
    return token || !times ? CERIA_OK : call->error->status;
}

CERIA_TASK(declared, (DETACHES, PARAM(int, times)), { return detach_and_complete(call, times); });
CERIA_TASK(undeclared, (PARAM(int, times)), { return detach_and_complete(call, times); });
CERIA_KERNEL(portable, (DETACHES, PARAM(int, times)), {});

static ceria_status spawn_declared(void *scheduler, ceria_error *error) {
    return ceria_try_spawn(scheduler, &(ceria_job){&declared, .params = &(int){1}}, NULL, error);
}

START_TEST(a_wrong_use_says_why) {
    static const struct {
        const ceria_task *task;
        int times;
        size_t range;
        const char *words;
    } uses[] = {{&declared, 0, 0, NULL},        {&declared, 1, 0, NULL},
                {&declared, 2, 0, "only once"}, {&undeclared, 1, 0, "declares DETACHES"},
                {&declared, 1, 9, "no range"},  {&portable, 1, 1, "on the CPU alone"}};
    ceria_scheduler *const s = open_workers(2);
    ceria_error error;
    for (size_t i = 0; i < COUNT(uses); i++) {
        ceria_spawn(s, &(ceria_job){uses[i].task, .params = &uses[i].times, .range = {uses[i].range}});
        if (uses[i].words)
            assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, uses[i].words);
        finish(s);
    }
    assert_fails(ceria_run_immediately(s, CERIA_SMALL_JOBS, spawn_declared, s, &error), error, CERIA_INVALID,
                 "cannot detach");
    ceria_close(s);
}
END_TEST

CERIA_TASK(add_first, (IN(uint32_t, value), ACCUMULATE(uint32_t, total, add)),
           { return *total += *value, CERIA_OK; });

CERIA_KERNEL(add_both,
             (IN(uint32_t, a, OWN_ELEMENT), IN(uint32_t, b, OWN_ELEMENT), OUT(uint32_t, sum, OWN_ELEMENT)),
             { sum[x] = a[x] + b[x]; });

enum { LENGTH = 1 << 16, SUMS = 100 };

static void make_ones(ceria_scheduler *s, ceria_view *views, size_t count) {
    for (size_t i = 0; i < count; i++) {
        views[i] = ceria_alloc(s, LENGTH * sizeof(uint32_t));
        ceria_spawn(s,
                    &(ceria_job){&fill, .out = {views[i]}, .params = &(fill_params){1}, .range = {LENGTH}});
    }
}

static ceria_handle spawn_sum(ceria_scheduler *s, ceria_view a, ceria_view b, ceria_view sum) {
    return ceria_spawn(s, &(ceria_job){&add_both, .in = {a, b}, .out = {sum}, .range = {LENGTH}});
}

/* Short sums could be bundled, and long ones fused, with a later job or an earlier one that needs the reply.
 */
START_TEST(a_job_does_not_wait_for_the_reply_that_its_neighbour_needs) {
    ceria_scheduler *const s = open_workers(2);
    ceria_view views[4];
    make_ones(s, views, COUNT(views));
    const ceria_view reply = views[0], known = views[1], total = ceria_slice(views[2], 0, sizeof(uint32_t));
    const ceria_job short_sum = {&add_first, .in = {known}, .out = {total}};
    for (size_t i = 0; i < 2000; i++)
        ceria_spawn(s, &short_sum);
    finish(s);

    inbox box = {0};
    ceria_handle independent = spawn_request(s, reply, &box, CERIA_OK);
    if (_i == 0) {
        for (size_t i = 0; i < SUMS; i++)
            independent = ceria_spawn(s, &short_sum);
        ceria_spawn(s, &(ceria_job){&add_first, .in = {reply}, .out = {total}});
    } else if (_i == 1) {
        independent = spawn_sum(s, known, known, views[2]);
        spawn_sum(s, views[2], reply, views[3]);
    } else {
        spawn_sum(s, known, reply, views[2]);
        independent = spawn_sum(s, known, known, views[3]);
    }
    ceria_error error;
    assert_ok(ceria_wait_timeout(s, independent, 20, &error), error);
    await_count(&box.count, 1);
    ceria_complete(box.tokens[0], CERIA_OK, NULL);
    finish(s);
    ceria_close(s);
}
END_TEST

static atomic_int counted;

CERIA_TASK(count_indices, (OUT(uint32_t, values, OWN_ELEMENT)), {
    atomic_fetch_add(&counted, (int)(call->end[0] - call->begin[0]));
    return CERIA_OK;
});

START_TEST(a_recorded_job_does_not_wait_for_its_neighbours_reply) {
    ceria_scheduler *const s = open_workers(2);
    ceria_view views[3];
    make_ones(s, views, COUNT(views));
    finish(s);
    ceria_error error;
    inbox box = {0};
    assert_ok(ceria_record(s, &error), error);
    spawn_request(s, views[0], &box, CERIA_OK);
    ceria_spawn(s, &(ceria_job){&count_indices, .out = {views[1]}, .range = {LENGTH}});
    spawn_sum(s, views[0], views[1], views[2]);
    ceria_replay(s, ceria_end_recording(s, &error), NULL);
    await_count(&counted, LENGTH);
    await_count(&box.count, 1);
    ceria_complete(box.tokens[0], CERIA_OK, NULL);
    finish(s);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_recorded_job_does_not_wait_for_its_neighbours_reply);
    tcase_add_loop_test(tests, detached_jobs_hold_no_worker_and_keep_their_order, 0, 2 * WAYS);
    add_table_test(tests, a_detached_job_fails_only_when_it_is_completed, failures);
    tcase_add_loop_test(tests, a_job_does_not_wait_for_the_reply_that_its_neighbour_needs, 0, 3);
    tcase_add_test(tests, closing_waits_for_the_completion);
    tcase_add_test(tests, a_wrong_use_says_why);
}
