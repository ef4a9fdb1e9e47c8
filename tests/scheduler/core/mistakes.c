/* Mistakes that every scheduler catches, with or without the checking mode. */
#include "scheduler/helpers.h"

static ceria_job filling(ceria_view view) {
    static const fill_params seven = {7};
    return (ceria_job){.task = &fill, .out = {view}, .params = &seven, .range = {1}};
}

static void assert_refused(ceria_scheduler *s, const char *words) {
    ceria_error error;
    assert_fails(ceria_wait(s, (ceria_handle){0}, &error), error, CERIA_INVALID, words);
}

/* The buffer is still waiting for a job, or destroyed, or its record has been reused. */
START_TEST(every_call_refuses_a_freed_view) {
    ceria_scheduler *const s = open_workers(2);
    ceria_error error;
    const ceria_view kept = ceria_alloc(s, 4), view = ceria_alloc(s, 4);
    const ceria_job on_kept = filling(kept), on_view = filling(view);
    assert_ok(ceria_record(s, &error), error);
    ceria_spawn(s, &on_kept);
    ceria_graph *const graph = ceria_end_recording(s, NULL);
    barrier gate = {.is_open = _i > 0};
    const ceria_handle held = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &gate)});
    ceria_job late = on_view;
    late.wait_for = &held;
    late.wait_count = 1;
    ceria_spawn(s, &late);
    ceria_free(s, view);
    if (_i > 0)
        finish(s);
    const ceria_view other = _i == 2 ? ceria_alloc(s, 4) : kept;

    ceria_spawn(s, &on_view);
    assert_refused(s, "is a view of a freed buffer");
    ck_assert_ptr_null(ceria_slice(view, 0, 4).buffer);
    assert_refused(s, "ceria_slice was given a view of a freed buffer");
    ck_assert_ptr_null(ceria_matrix(view, 4).buffer);
    assert_refused(s, "ceria_matrix was given");
    ck_assert_ptr_null(ceria_tile(view, 0, 0, 4, 1).buffer);
    assert_refused(s, "ceria_tile was given");
    ceria_name_buffer(view, "name");
    assert_refused(s, "ceria_name_buffer was given");
    ceria_free(s, view);
    assert_refused(s, "freed twice");
    ceria_replay(s, graph, &(ceria_replay_options){.swaps = &(ceria_swap){kept, view}, .swap_count = 1});
    assert_refused(s, "`instead` is a view of a freed buffer");
    ck_assert_ptr_null(ceria_acquire(s, view, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "freed buffer"));

    atomic_store(&gate.is_open, 1);
    finish(s);
    ck_assert_uint_eq(*(const uint32_t *)ceria_acquire(s, other, NULL), 0);
    ceria_close(s);
}
END_TEST

START_TEST(a_freed_view_stays_refused_however_many_buffers_follow) {
    ceria_scheduler *const s = open_workers(1);
    uint32_t value = 0;
    const ceria_view first = ceria_wrap(s, &value, sizeof value);
    ceria_view view = first;
    const ceria_job job = filling(first);
    for (size_t i = 0; i < 70000; i++) {
        ceria_free(s, view);
        ceria_wait_all(s, NULL);
        view = ceria_wrap(s, &value, sizeof value);
        if (!view.buffer || ceria_try_spawn(s, &job, NULL, NULL) != CERIA_INVALID)
            ck_abort_msg("wrong after %zu buffers", i);
    }
    ceria_close(s);
}
END_TEST

CERIA_TASK(delegate, (OUT(uint32_t, value), PARAM(ceria_view, view), PARAM(bool, frees)), {
    const ceria_view used = frees ? ceria_alloc(call->scheduler, 4) : ceria_slice(view, 0, 4);
    if (frees)
        ceria_free(call->scheduler, used);
    const ceria_job job = filling(used);
    ceria_spawn(call->scheduler, &job);
    return CERIA_OK;
});

START_TEST(a_pending_job_may_pass_a_freed_view_to_its_children) {
    ceria_scheduler *const s = open_workers(2);
    uint32_t value = 0;
    const ceria_view view = ceria_wrap(s, &value, sizeof value);
    barrier gate = {0};
    const ceria_handle held = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &gate)});
    const delegate_params params = {view, .frees = _i};
    ceria_spawn(
        s, &(ceria_job){&delegate, .out = {view}, .params = &params, .wait_for = &held, .wait_count = 1});
    ceria_free(s, view);
    atomic_store(&gate.is_open, 1);
    ceria_error error;
    if (params.frees)
        ck_assert(ceria_wait_all(s, &error) != CERIA_OK && strstr(error.message, "freed buffer"));
    finish(s);
    ck_assert_uint_eq(value, params.frees ? 0 : 7);
    ceria_close(s);
}
END_TEST

CERIA_KERNEL(mark, (OUT(int, a)), { a[y * a_pitch + x] = 7; });
CERIA_KERNEL(number, (OUT(int, a, OWN_ELEMENT)), { a[(z * height + y) * a_pitch + x] = (int)z; });

START_TEST(a_kernel_whose_outputs_are_empty_runs_no_index) {
    ceria_scheduler *const s = open_workers(2);
    static int beyond[5000];
    const ceria_view all = ceria_matrix(ceria_wrap(s, beyond, sizeof beyond), sizeof beyond);
    const ceria_view empty[] = {ceria_slice(all, 0, 0), ceria_tile(all, 0, 0, sizeof beyond, 0)};
    for (size_t i = 0; i < 2; i++) {
        ceria_spawn(s, &(ceria_job){&mark, .out = {empty[i]}, .range = {i ? 5000 : 4, 0}});
        ceria_spawn(s, &(ceria_job){&number, .out = {empty[i]}, .range = {4, 0}});
    }
    finish(s);
    ck_assert_int_eq(beyond[0], 0);
    ceria_close(s);
}
END_TEST

START_TEST(own_element_needs_a_row_for_each_y_and_z) {
    ceria_scheduler *const s = open_workers(2);
    int values[3][2][4];
    const ceria_view all = ceria_wrap(s, values, sizeof values), rows = ceria_matrix(all, sizeof **values);
    const ceria_view small[] = {ceria_slice(all, 0, sizeof values - 4), ceria_tile(rows, 0, 0, 16, 5)};
    for (size_t i = 0; i < 2; i++) {
        ceria_spawn(s, &(ceria_job){&number, .out = {small[i]}, .range = {4, 2, 3}});
        assert_refused(s, "too small for a range of 4 x 2 x 3");
    }
    ceria_spawn(s, &(ceria_job){&number, .out = {rows}, .range = {4, 2, 3}});
    finish(s);
    ck_assert_int_eq(values[2][1][3], 2);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_call_refuses_a_freed_view, 0, 3);
    tcase_add_test(tests, a_freed_view_stays_refused_however_many_buffers_follow);
    tcase_add_loop_test(tests, a_pending_job_may_pass_a_freed_view_to_its_children, 0, 2);
    tcase_add_test(tests, a_kernel_whose_outputs_are_empty_runs_no_index);
    tcase_add_test(tests, own_element_needs_a_row_for_each_y_and_z);
}
