/* Jobs that spawn and wait. */
#include "scheduler/helpers.h"

#include <pthread.h>

static ceria_status descend(const ceria_call *call, void *data) {
    int *const levels_left = data;
    if (--*levels_left == 0)
        return CERIA_OK;
    return ceria_wait(call->scheduler, ceria_spawn(call->scheduler, &(ceria_job){ACT(descend, data)}),
                      call->error);
}

static void *descend_20000(void *scheduler) {
    int levels = 20000;
    ceria_spawn(scheduler, &(ceria_job){ACT(descend, &levels)});
    return ceria_wait_all(scheduler, NULL) == CERIA_OK && levels == 0 ? scheduler : NULL;
}

START_TEST(a_thread_with_a_small_stack_gets_through_a_deep_chain) {
    ceria_scheduler *const s = open_workers((unsigned)_i);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
    pthread_t thread;
    void *result = NULL;
    ck_assert_int_eq(pthread_create(&thread, &attributes, descend_20000, s), 0);
    pthread_join(thread, &result);
    pthread_attr_destroy(&attributes);
    ck_assert_ptr_eq(result, s);
    ceria_close(s);
}
END_TEST

START_TEST(nesting_past_the_limit_is_an_error) {
    ceria_scheduler *const s = open_workers(1);
    int levels = 2 * CERIA_MAX_DEPTH;
    ceria_error error;
    ceria_spawn(s, &(ceria_job){ACT(descend, &levels)});
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID,
                 "task \"act\": jobs can be nested at most 100000 deep");
    ck_assert_int_eq(levels, CERIA_MAX_DEPTH - 1);
    ceria_close(s);
}
END_TEST

typedef struct fibonacci {
    int n;
    long result;
} fibonacci;

static ceria_status run_fibonacci(const ceria_call *call, void *data) {
    fibonacci *const self = data, halves[] = {{self->n - 1, 0}, {self->n - 2, 0}};
    for (size_t i = 0; self->n > 1 && i < 2; i++)
        ceria_spawn(call->scheduler, &(ceria_job){ACT(run_fibonacci, &halves[i])});
    const ceria_status status = ceria_wait_all(call->scheduler, call->error);
    self->result = self->n > 1 ? halves[0].result + halves[1].result : self->n;
    return status;
}

START_TEST(recursion_gives_the_right_number) {
    ceria_scheduler *const s = open_workers(1U << _i);
    fibonacci top = {22, 0};
    ceria_spawn(s, &(ceria_job){ACT(run_fibonacci, &top)});
    finish(s);
    ck_assert_int_eq(top.result, 17711);
    ceria_close(s);
}
END_TEST

typedef struct family {
    atomic_int clock, child_started, is_ready;
    int child_end, parent_end, successor_end;
    ceria_handle successor;
    ceria_error on_successor, on_itself;
    ceria_handle parent;
} family;

static ceria_status be_slow_child(const ceria_call *call, void *data) {
    (void)call;
    family *const all = data;
    all->child_started = 1;
    sleep_ms(20);
    all->child_end = ++all->clock;
    return CERIA_OK;
}

static ceria_status be_parent(const ceria_call *call, void *data) {
    family *const all = data;
    const ceria_handle child = ceria_spawn(call->scheduler, &(ceria_job){ACT(be_slow_child, all)});
    await_count(&all->child_started, 1); /* so the other worker has it */
    await_count(&all->is_ready, 1);
    ceria_wait(call->scheduler, all->successor, &all->on_successor);
    ceria_wait(call->scheduler, all->parent, &all->on_itself);
    const ceria_status status = ceria_wait(call->scheduler, child, call->error);
    all->parent_end = ++all->clock;
    return status;
}

static ceria_status be_successor(const ceria_call *call, void *data) {
    (void)call;
    family *const all = data;
    all->successor_end = ++all->clock;
    return CERIA_OK;
}

START_TEST(a_body_may_wait_for_its_child_but_not_for_its_successor) {
    ceria_scheduler *const s = open_workers(2);
    family all = {0};
    all.parent = ceria_spawn(s, &(ceria_job){ACT(be_parent, &all)});
    all.successor =
        ceria_spawn(s, &(ceria_job){ACT(be_successor, &all), .wait_for = &all.parent, .wait_count = 1});
    all.is_ready = 1;
    finish(s);
    ck_assert(all.child_end == 1 && all.parent_end == 2 && all.successor_end == 3);
    assert_fails(all.on_successor.status, all.on_successor, CERIA_INVALID, "only for its own children");
    assert_fails(all.on_itself.status, all.on_itself, CERIA_INVALID, "only for its own children");
    ceria_close(s);
}
END_TEST

static ceria_status spawn_given(const ceria_call *call) {
    ceria_spawn(call->scheduler, *(const ceria_job *const *)call->params);
    return CERIA_OK;
}

START_TEST(a_child_may_use_only_what_its_parent_has) {
    static const ceria_arg args[] = {{.role = CERIA_INPUT, .name = "in"},
                                     {.role = CERIA_OUTPUT, .name = "out"}};
    static const ceria_task parent = {"parent", args, 2, sizeof(void *), .run = spawn_given};
    uint32_t cells[4] = {5};
    ceria_scheduler *const s = open_workers(2);
    const ceria_view all = ceria_wrap(s, cells, sizeof cells), in = ceria_slice(all, 0, 4),
                     out = ceria_slice(all, 4, 8);
    const ceria_view inside = ceria_slice(all, 8, 4), across = ceria_slice(all, 8, 8);
    ceria_job child = {.task = &add, .params = &(add_params){1}, .range = {1}}, *const address = &child;
    const ceria_job job = {.task = &parent, .in = {in}, .out = {out}, .params = &address};
    const ceria_view views[][2] = {
        {in, inside}, {inside, in}, {in, across}, {across, ceria_slice(out, 0, 4)}};
    for (size_t i = 0; i < COUNT(views); i++) {
        child.in[0] = views[i][0];
        child.out[0] = views[i][1];
        ceria_error error;
        if (i == 0)
            assert_ok(ceria_wait(s, ceria_spawn(s, &job), &error), error);
        else
            assert_fails(ceria_wait(s, ceria_spawn(s, &job), &error), error, CERIA_INVALID,
                         "of its parent \"parent\"");
    }
    ck_assert_mem_eq(cells, ((uint32_t[]){5, 0, 6, 0}), sizeof cells);
    ceria_close(s);
}
END_TEST

static ceria_status use_own_buffers(const ceria_call *call, void *data) {
    ceria_scheduler *const s = call->scheduler;
    uint32_t result = 0;
    const ceria_view sum = ceria_alloc(s, sizeof result), out = ceria_wrap(s, &result, sizeof result);
    for (int i = 0; i < 300; i++) /* more than may be pending */
        ceria_spawn(
            s, &(ceria_job){.task = &increase, .out = {sum}, .params = &(increase_params){2}, .range = {1}});
    ceria_spawn(
        s, &(ceria_job){.task = &add, .in = {sum}, .out = {out}, .params = &(add_params){1}, .range = {1}});
    ceria_free(s, sum);
    const uint32_t *const acquired = ceria_acquire(s, out, call->error);
    *(atomic_int *)data += acquired ? (int)*acquired : 0;
    ceria_free(s, out);
    return ceria_wait_all(s, call->error);
}

START_TEST(each_call_of_a_range_may_make_buffers_for_its_children) {
    ceria_scheduler *const s = open_with((ceria_options){.workers = (unsigned)_i, .max_pending = 20});
    atomic_int total = 0;
    ceria_spawn(s, &(ceria_job){ACT(use_own_buffers, &total), .range = {10}});
    finish(s);
    ck_assert_int_eq(total, 6010);
    ceria_close(s);
}
END_TEST

static ceria_status have_failing_child(const ceria_call *call, void *waits) {
    const ceria_handle child = ceria_spawn(call->scheduler, &(ceria_job){ACT(fail_on_purpose, NULL)});
    return !waits || ceria_wait(call->scheduler, child, NULL) == CERIA_FAILED ? CERIA_OK : CERIA_INVALID;
}

static ceria_status overstep(const ceria_call *call, void *view) {
    if (view)
        ceria_free(call->scheduler, *(ceria_view *)view);
    else
        ceria_close(call->scheduler);
    return CERIA_OK;
}

START_TEST(a_parent_fails_for_a_child_that_it_did_not_wait_for) {
    ceria_scheduler *const s = open_workers(2);
    ceria_error error;
    ceria_spawn(s, &(ceria_job){ACT(have_failing_child, s)});
    finish(s);
    ceria_spawn(s, &(ceria_job){ACT(have_failing_child, NULL)});
    assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, "on purpose");
    ceria_view view = ceria_alloc(s, 8);
    ceria_spawn(s, &(ceria_job){ACT(overstep, &view)});
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "only the buffers that it made");
    ceria_spawn(s, &(ceria_job){ACT(overstep, NULL)});
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "may not close");
    ceria_close(s);
}
END_TEST

static ceria_status use_other_scheduler(const ceria_call *call, void *other) {
    fibonacci top = {8, 0};
    const ceria_status status =
        ceria_wait(other, ceria_spawn(other, &(ceria_job){ACT(run_fibonacci, &top)}), call->error);
    return status || top.result == 21 ? status : CERIA_FAILED;
}

START_TEST(a_body_is_a_program_to_another_scheduler) {
    ceria_scheduler *const s = open_workers(3), *const other = open_workers(2);
    ceria_spawn(s, &(ceria_job){ACT(use_other_scheduler, other), .range = {20}});
    finish(s);
    ceria_close(s);
    ceria_close(other);
}
END_TEST

typedef struct rivals {
    barrier own_child, strangers;
    ceria_status timed_wait;
} rivals;

static ceria_status have_two_stuck_children(const ceria_call *call, void *line) {
    for (int i = 0; i < 2; i++)
        ceria_spawn(call->scheduler, &(ceria_job){ACT(stand_at_barrier, line)});
    return CERIA_OK;
}

static ceria_status wait_briefly(const ceria_call *call, void *data) {
    rivals *const all = data;
    const ceria_handle child =
        ceria_spawn(call->scheduler, &(ceria_job){ACT(stand_at_barrier, &all->own_child)});
    await_count(&all->own_child.arrivals, 1);
    await_count(&all->strangers.arrivals, 1);
    all->timed_wait = ceria_wait_timeout(call->scheduler, child, 0.01, NULL);
    all->own_child.is_open = all->strangers.is_open = 1;
    return CERIA_OK;
}

START_TEST(a_timed_wait_in_a_body_leaves_other_bodies_children_alone) {
    ceria_scheduler *const s = open_workers(3);
    rivals all = {0};
    ceria_spawn(s, &(ceria_job){ACT(wait_briefly, &all)});
    await_count(&all.own_child.arrivals, 1);
    ceria_spawn(s, &(ceria_job){ACT(have_two_stuck_children, &all.strangers)});
    finish(s);
    ck_assert_int_eq(all.timed_wait, CERIA_TIMEOUT);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_timed_wait_in_a_body_leaves_other_bodies_children_alone);
    tcase_add_loop_test(tests, a_thread_with_a_small_stack_gets_through_a_deep_chain, 1, 4);
    tcase_add_test(tests, nesting_past_the_limit_is_an_error);
    tcase_add_loop_test(tests, recursion_gives_the_right_number, 0, 5);
    tcase_add_test(tests, a_body_may_wait_for_its_child_but_not_for_its_successor);
    tcase_add_test(tests, a_child_may_use_only_what_its_parent_has);
    tcase_add_loop_test(tests, each_call_of_a_range_may_make_buffers_for_its_children, 1, 4);
    tcase_add_test(tests, a_parent_fails_for_a_child_that_it_did_not_wait_for);
    tcase_add_test(tests, a_body_is_a_program_to_another_scheduler);
}
