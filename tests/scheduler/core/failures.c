/* Failure and cancellation. */
#include "scheduler/helpers.h"

static ceria_handle spawn_add(ceria_scheduler *s, ceria_view in, ceria_view out) {
    return ceria_spawn(
        s, &(ceria_job){.task = &add, .in = {in}, .out = {out}, .params = &(add_params){1}, .range = {1}});
}

static ceria_view cell_of(ceria_view cells, size_t index) {
    return ceria_slice(cells, index * sizeof(uint32_t), sizeof(uint32_t));
}

START_TEST(a_failure_stops_its_own_branch) {
    uint32_t cells[5] = {0};
    ceria_scheduler *const s = open_workers(1 + (unsigned)_i % 2);
    const ceria_view all = ceria_wrap(s, cells, sizeof cells);
    atomic_int count = 0;
    const ceria_handle a = ceria_spawn(s, &(ceria_job){.task = &poison, .out = {cell_of(all, 0)}});
    sleep_ms(_i < 2 ? 0 : 10); /* it makes no difference whether it has failed already */
    const ceria_handle b = spawn_add(s, cell_of(all, 0), cell_of(all, 1));
    const ceria_handle after_b =
        ceria_spawn(s, &(ceria_job){ACT(count_up, &count), .wait_for = &b, .wait_count = 1});
    spawn_add(s, cell_of(all, 2), cell_of(all, 3));
    const ceria_handle d = spawn_add(s, cell_of(all, 3), cell_of(all, 4));
    ceria_error error;
    assert_ok(ceria_wait(s, d, &error), error);
    assert_fails(ceria_wait(s, b, &error), error, CERIA_SKIPPED,
                 "task \"add\" was skipped because of task \"poison\": on purpose");
    assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, "task \"poison\": on purpose");
    assert_fails(ceria_wait(s, after_b, &error), error, CERIA_SKIPPED, "poison");
    assert_fails(ceria_wait(s, a, &error), error, CERIA_FAILED, "on purpose");
    static const uint32_t expected[5] = {0, 0, 0, 1, 2};
    ck_assert_mem_eq(cells, expected, sizeof cells);
    ck_assert_int_eq(count, 0);

    spawn_add(s, cell_of(all, 0), cell_of(all, 1));
    finish(s);
    ck_assert_uint_eq(cells[1], 1);
    ceria_close(s);
}
END_TEST

START_TEST(a_wait_lifts_the_marks_only_for_later_spawns) {
    ceria_scheduler *const s = open_workers(2);
    const ceria_view a = ceria_alloc(s, 4), b = ceria_alloc(s, 4), c = ceria_alloc(s, 4);
    barrier line = {0};
    const ceria_handle stuck = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    const ceria_handle failed = ceria_spawn(s, &(ceria_job){.task = &poison, .out = {a}});
    const ceria_handle earlier = ceria_spawn(s, &(ceria_job){.task = &add,
                                                             .in = {a},
                                                             .out = {b},
                                                             .params = &(add_params){1},
                                                             .range = {1},
                                                             .wait_for = &stuck,
                                                             .wait_count = 1});
    ceria_error error;
    assert_fails(watch(s, failed, &error), error, CERIA_FAILED, "on purpose");
    assert_ok(watch(s, spawn_add(s, a, c), &error), error);
    line.is_open = 1;
    assert_fails(ceria_wait(s, earlier, &error), error, CERIA_SKIPPED, "poison");
    finish(s);
    ceria_close(s);
}
END_TEST

START_TEST(poisoned_bytes_cannot_be_acquired_or_added_to_but_can_be_overwritten) {
    ceria_scheduler *const s = open_workers(2);
    const ceria_view all = ceria_alloc(s, 8), bad = cell_of(all, 0);
    ceria_spawn(s, &(ceria_job){.task = &poison, .out = {bad}});
    ceria_job job = {.task = &increase, .out = {bad}, .params = &(uint32_t){1}, .range = {1}};
    const ceria_handle added = ceria_spawn(s, &job);
    job.task = &fill;
    ceria_error error;
    assert_ok(ceria_wait(s, ceria_spawn(s, &job), &error), error);
    ck_assert_ptr_nonnull(ceria_acquire(s, cell_of(all, 1), &error));
    assert_fails(ceria_acquire(s, all, &error) ? CERIA_OK : error.status, error, CERIA_FAILED, "poison");
    assert_fails(ceria_wait(s, added, &error), error, CERIA_SKIPPED, "poison");
    finish(s);
    ceria_close(s);
}
END_TEST

START_TEST(a_new_buffer_does_not_inherit_a_failure) {
    uint32_t cell = 0;
    ceria_scheduler *const s = open_workers(2);
    ceria_view view = ceria_wrap(s, &cell, sizeof cell);
    ceria_spawn(s, &(ceria_job){.task = &poison, .out = {view}});
    ceria_free(s, view);
    view = ceria_wrap(s, &cell, sizeof cell);
    ceria_error error;
    assert_ok(ceria_wait(s, spawn_add(s, view, view), &error), error);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, "poison");
    ceria_close(s);
}
END_TEST

static ceria_status fail_silently_at_50(const ceria_call *call, void *data) {
    (void)data;
    return call->begin[0] == 50 ? CERIA_NO_MEMORY : CERIA_OK;
}

START_TEST(the_first_failure_in_spawn_order_is_reported) {
    ceria_scheduler *const s = open_workers(3);
    barrier line = {0};
    const ceria_handle stuck = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    ceria_spawn(
        s, &(ceria_job){ACT(fail_silently_at_50, NULL), .range = {100}, .wait_for = &stuck, .wait_count = 1});
    ceria_spawn(s, &(ceria_job){ACT(fail_on_purpose, NULL)});
    sleep_ms(5);
    line.is_open = 1;
    ceria_error error;
    assert_fails(ceria_wait_all(s, &error), error, CERIA_NO_MEMORY, "task \"act\": out of memory");
    finish(s);
    ceria_close(s);
}
END_TEST

START_TEST(failures_that_are_reported_do_not_pile_up_behind_a_long_job) {
    ceria_scheduler *const s = open_workers(2);
    const ceria_view a = ceria_alloc(s, 4), b = ceria_alloc(s, 4), kept = ceria_alloc(s, 4);
    barrier line = {0};
    ceria_spawn(s, &(ceria_job){.task = &poison, .out = {kept}});
    ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    await_count(&line.arrivals, 1);
    const ceria_handle first = ceria_spawn(s, &(ceria_job){.task = &poison, .out = {a}});
    bool is_right = watch(s, first, NULL) == CERIA_FAILED;
    for (int i = 0; i < 6500; i++) {
        ceria_spawn(s, &(ceria_job){.task = &poison, .out = {a}});
        is_right &= ceria_wait(s, spawn_add(s, a, b), NULL) == CERIA_SKIPPED;
        is_right &= ceria_wait(s, spawn_add(s, a, b), NULL) == CERIA_OK;
    }
    ck_assert(is_right);
    ceria_error error;
    assert_fails(ceria_wait(s, first, &error), error, CERIA_NOT_FOUND, "no longer known");
    ck_assert_int_eq(ceria_wait(s, spawn_add(s, kept, b), NULL), CERIA_SKIPPED);
    line.is_open = 1;
    ceria_close(s);
}
END_TEST

START_TEST(a_cancelled_job_does_not_start_and_its_dependants_are_skipped) {
    ceria_scheduler *const s = open_workers((unsigned)_i);
    barrier line = {0};
    atomic_int count = 0;
    ceria_handle jobs[4] = {ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)})};
    for (size_t i = 1; i < 4; i++)
        jobs[i] =
            ceria_spawn(s, &(ceria_job){ACT(count_up, &count), .wait_for = &jobs[i == 2], .wait_count = 1});
    ck_assert(ceria_cancel(s, jobs[1]));
    line.is_open = 1;
    ceria_error error;
    assert_fails(ceria_wait_all(s, &error), error, CERIA_CANCELLED, "task \"act\": cancelled");
    assert_fails(ceria_wait(s, jobs[2], &error), error, CERIA_SKIPPED, "cancelled");
    ck_assert(!ceria_cancel(s, jobs[3]));
    ck_assert_int_eq(count, 1);
    ceria_close(s);
}
END_TEST

static ceria_status poll_for_cancel(const ceria_call *call, void *data) {
    ++*(atomic_int *)data;
    while (!ceria_is_cancelled(call))
        sleep_ms(0.1);
    return CERIA_OK;
}

static ceria_status spawn_pollers(const ceria_call *call, void *data) {
    ceria_spawn(call->scheduler, &(ceria_job){ACT(poll_for_cancel, data), .range = {1000}});
    return CERIA_OK;
}

START_TEST(cancelling_reaches_running_children_and_the_rest_of_their_range) {
    ceria_scheduler *const s = open_workers(2);
    atomic_int started = 0;
    const ceria_handle parent = ceria_spawn(s, &(ceria_job){ACT(spawn_pollers, &started)});
    await_count(&started, 2);
    if (_i)
        ceria_cancel_all(s);
    else
        ck_assert(ceria_cancel(s, parent));
    const ceria_handle later = ceria_spawn(s, &(ceria_job){ACT(count_up, &started)});
    ck_assert_int_eq(ceria_wait(s, parent, NULL), CERIA_CANCELLED);
    ck_assert_int_eq(ceria_wait(s, later, NULL), CERIA_OK);
    ck_assert_int_eq(started, 3);
    ceria_close(s);
}
END_TEST

START_TEST(no_skipped_job_is_ever_said_to_have_run) {
    enum { MOST = 12000 };
    static ceria_handle jobs[MOST];
    const size_t count = _i ? MOST : 4000;
    ceria_scheduler *const s = open_workers(1);
    const ceria_handle failed = ceria_spawn(s, &(ceria_job){ACT(fail_on_purpose, NULL)});
    for (size_t i = 0; i < count; i++)
        jobs[i] = ceria_spawn(s, &(ceria_job){ACT(count_up, NULL), .wait_for = &failed, .wait_count = 1});
    ck_assert_int_eq(ceria_wait_all(s, NULL), CERIA_FAILED);
    size_t skipped = 0, unknown = 0;
    for (size_t i = 0; i < count; i++) {
        const ceria_status status = ceria_wait(s, jobs[i], NULL);
        skipped += status == CERIA_SKIPPED;
        unknown += status == CERIA_NOT_FOUND;
    }
    ck_assert(skipped >= 4000 && skipped + unknown == count);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, no_skipped_job_is_ever_said_to_have_run, 0, 2);
    tcase_add_loop_test(tests, a_failure_stops_its_own_branch, 0, 4);
    tcase_add_test(tests, a_wait_lifts_the_marks_only_for_later_spawns);
    tcase_add_test(tests, poisoned_bytes_cannot_be_acquired_or_added_to_but_can_be_overwritten);
    tcase_add_test(tests, a_new_buffer_does_not_inherit_a_failure);
    tcase_add_test(tests, the_first_failure_in_spawn_order_is_reported);
    tcase_add_test(tests, failures_that_are_reported_do_not_pile_up_behind_a_long_job);
    tcase_add_loop_test(tests, a_cancelled_job_does_not_start_and_its_dependants_are_skipped, 1, 3);
    tcase_add_loop_test(tests, cancelling_reaches_running_children_and_the_rest_of_their_range, 0, 2);
}
