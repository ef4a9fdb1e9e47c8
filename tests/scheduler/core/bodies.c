/* What a body can learn about itself: its views and its worker. */
#include "scheduler/helpers.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>

CERIA_TASK(halves, (IN(uint32_t, from), OUT(uint32_t, to), PARAM(const ceria_task *, self)), {
    const ceria_view in = ceria_input_view(call, 0), out = ceria_output_view(call, 0);
    const size_t count = in.row_bytes / 4, cuts[] = {0, count / 2 * 4, in.row_bytes};
    if (count == 1)
        *to = *from + 1;
    for (size_t i = 0; i < 2 && count > 1; i++)
        ceria_spawn(call->scheduler,
                    &(ceria_job){self, .in = {ceria_slice(in, cuts[i], cuts[i + 1] - cuts[i])},
                                 .out = {ceria_slice(out, cuts[i], cuts[i + 1] - cuts[i])},
                                 .params = call->params});
    return CERIA_OK;
});

/* In the replay, views that were passed as parameters would still name the recorded buffer. */
START_TEST(a_body_slices_its_own_views_for_its_children) {
    enum { LENGTH = 1000 };
    ceria_scheduler *const s = open_workers(3);
    uint32_t from[LENGTH], to[LENGTH] = {0};
    for (uint32_t i = 0; i < LENGTH; i++)
        from[i] = 3 * i;
    const ceria_view in = ceria_wrap(s, from, sizeof from), out = ceria_wrap(s, to, sizeof to);
    const ceria_view recorded = ceria_alloc(s, sizeof to);
    ck_assert(!_i || ceria_record(s, NULL) == CERIA_OK);
    ceria_spawn(s, &(ceria_job){&halves, .in = {in}, .out = {_i ? recorded : out},
                                .params = &(halves_params){&halves}});
    if (_i)
        ceria_replay(s, ceria_end_recording(s, NULL),
                     &(ceria_replay_options){.swaps = &(ceria_swap){recorded, out}, .swap_count = 1});
    ceria_free(s, in);
    ceria_free(s, out);
    finish(s);
    for (uint32_t i = 0; i < LENGTH; i++)
        ck_assert_uint_eq(to[i], 3 * i + 1);
    ceria_close(s);
}
END_TEST

enum { KEEP, WRITE, FREE, OVERREACH };

CERIA_TASK(misuse, (IN(uint32_t, value), PARAM(ceria_view *, kept), PARAM(int, way)), {
    *kept = ceria_input_view(call, way == OVERREACH);
    if (way == WRITE)
        ceria_spawn(call->scheduler,
                    &(ceria_job){&fill, .out = {*kept}, .params = &(fill_params){1}, .range = {1}});
    if (way == FREE)
        ceria_free(call->scheduler, *kept);
    return CERIA_OK;
});

static const char *const complaints[] = {"freed buffer", "not within one of the outputs",
                                         "only the buffers that it made", "in[1]"};

START_TEST(a_misuse_of_a_bodys_view_is_refused) {
    ceria_scheduler *const s = open_workers(2);
    ceria_view kept = {0};
    ceria_spawn(s, &(ceria_job){&misuse, .in = {ceria_alloc(s, 4)}, .params = &(misuse_params){&kept, _i}});
    if (_i == KEEP) {
        finish(s);
        ceria_slice(kept, 0, 4);
    }
    ceria_error error;
    ck_assert_int_ne(ceria_wait_all(s, &error), CERIA_OK);
    ck_assert_msg(strstr(error.message, complaints[_i]), "%s", error.message);
    ceria_close(s);
}
END_TEST

enum { WORKERS = 4 };

typedef struct census {
    atomic_int arrivals, bodies[WORKERS];
    cpu_set_t cores[WORKERS];
} census;

static ceria_status answer_census(const ceria_call *call, void *data) {
    census *const all = data;
    const unsigned index = ceria_worker_index(call);
    if (index < WORKERS && atomic_fetch_add(&all->bodies[index], 1) == 0)
        sched_getaffinity(0, sizeof(cpu_set_t), &all->cores[index]);
    atomic_fetch_add(&all->arrivals, 1);
    await_count(&all->arrivals, WORKERS);
    return CERIA_OK;
}

START_TEST(bodies_that_overlap_have_different_workers_on_the_given_cores) {
    cpu_set_t allowed, after;
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    unsigned cores[WORKERS];
    for (unsigned core = 0, count = 0; count < WORKERS; core = (core + 1) % CPU_SETSIZE)
        if (CPU_ISSET(core, &allowed))
            cores[count++] = core;
    ceria_scheduler *const s = open_with(
        (ceria_options){.workers = _i ? WORKERS : 0, .cores = cores, .core_count = _i ? 2 : WORKERS});
    ck_assert_uint_eq(ceria_worker_count(s), WORKERS);
    sleep_ms(20); /* waking a worker changes its affinity for a moment */
    census all = {0};
    ceria_handle jobs[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        jobs[i] = ceria_spawn(s, &(ceria_job){ACT(answer_census, &all)});
    for (size_t i = 0; i < WORKERS; i++)
        ck_assert_int_eq(watch(s, jobs[i], NULL), CERIA_OK);
    for (size_t i = 0; i < WORKERS; i++) {
        ck_assert_int_eq(all.bodies[i], 1);
        ck_assert(CPU_COUNT(&all.cores[i]) == 1 && CPU_ISSET(cores[_i ? i % 2 : i], &all.cores[i]));
    }
    ck_assert(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&allowed, &after));
    ceria_close(s);
}
END_TEST

static unsigned count_pinned_threads(void) {
    DIR *const threads = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(threads);
    unsigned count = 0;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        cpu_set_t cores;
        count += thread && sched_getaffinity(thread, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1;
    }
    closedir(threads);
    return count;
}

/* A new worker often starts on its opener's core, and would leave it just while it is being pinned. */
START_TEST(a_worker_that_shares_a_core_stays_pinned) {
    const unsigned core = (unsigned)sched_getcpu();
    for (unsigned round = 0; round < 200; round++) {
        const unsigned workers = 2 + round % 3;
        ceria_scheduler *const s =
            open_with((ceria_options){.workers = workers, .cores = &core, .core_count = 1});
        sleep_ms(0.4);
        ck_assert_uint_ge(count_pinned_threads(), workers);
        ceria_close(s);
    }
}
END_TEST

START_TEST(a_core_that_does_not_exist_is_refused) {
    ceria_error error;
    ck_assert_ptr_null(ceria_open(&(ceria_options){.cores = (unsigned[]){99999}, .core_count = 1}, &error));
    assert_fails(error.status, error, CERIA_INVALID, "core 99999");
    ck_assert_ptr_null(ceria_open(&(ceria_options){.core_count = 1}, &error));
    assert_fails(error.status, error, CERIA_INVALID, "NULL");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_body_slices_its_own_views_for_its_children, 0, 2);
    add_table_test(tests, a_misuse_of_a_bodys_view_is_refused, complaints);
    tcase_add_loop_test(tests, bodies_that_overlap_have_different_workers_on_the_given_cores, 0, 2);
    tcase_add_test(tests, a_worker_that_shares_a_core_stays_pinned);
    tcase_add_test(tests, a_core_that_does_not_exist_is_refused);
}
