/* Spawning, ordering, waiting, priorities and back-pressure. */
#include "scheduler/helpers.h"

#include <pthread.h>

CERIA_KERNEL(scale, (IN(float, src, OWN_ELEMENT), OUT(float, dst, OWN_ELEMENT), PARAM(float, gain)),
             { dst[y * dst_pitch + x] = gain * src[y * src_pitch + x]; });

START_TEST(jobs_follow_their_buffers_by_address_or_by_name) {
    float pixels[] = {1, 2, 3, 4, 5, 6};
    ceria_scheduler *const s =
        open_with((ceria_options){.tasks = (const ceria_task *const[]){&add, &scale, NULL}});
    const ceria_view a = ceria_wrap(s, pixels, sizeof pixels), b = ceria_alloc(s, sizeof pixels);
    scale_params params = {2};
    ceria_spawn(s, &(ceria_job){.task = &scale, .in = {a}, .out = {b}, .params = &params, .range = {3, 2}});
    params.gain = 3;
    ceria_spawn(s, &(ceria_job){.name = "scale", .in = {b}, .out = {a}, .params = &params, .range = {3, 2}});
    params.gain = 0;
    finish(s);
    for (int i = 0; i < 6; i++)
        ck_assert_float_eq(pixels[i], 6.0F * (float)(i + 1));
    ceria_close(s);
}
END_TEST

static ceria_status run_meeting(const ceria_call *call) {
    atomic_int *const arrivals = *(atomic_int *const *)call->params;
    ++*arrivals;
    await_count(arrivals, 3);
    return CERIA_OK;
}

START_TEST(disjoint_tiles_and_shared_inputs_run_at_the_same_time) {
    static const ceria_arg args[] = {{.role = CERIA_INPUT, .name = "in"},
                                     {.role = CERIA_OUTPUT, .name = "out"}};
    static const ceria_task meeting = {"meeting", args, 2, sizeof(void *), .run = run_meeting};
    ceria_scheduler *const s = open_workers(3);
    const ceria_view grid = ceria_matrix(ceria_alloc(s, 64), 8);
    atomic_int arrivals = 0, *const place = &arrivals;
    for (size_t i = 0; i < 3; i++)
        ceria_spawn(s, &(ceria_job){.task = &meeting,
                                    .in = {ceria_tile(grid, 6, 0, 2, 8)},
                                    .out = {ceria_tile(grid, 2 * i, 0, 2, 8)},
                                    .params = &place});
    if (_i) /* with nobody waiting, the backup worker makes the third */
        await_count(&arrivals, 3);
    finish(s);
    ck_assert_int_eq(arrivals, 3);
    ceria_close(s);
}
END_TEST

START_TEST(a_long_job_among_short_ones_holds_nobody_up) {
    ceria_scheduler *const s = open_workers(2);
    atomic_int count = 0;
    for (int i = 0; i < 5000; i++)
        ceria_spawn(s, &(ceria_job){ACT(count_up, &count)});
    finish(s);
    barrier line = {0};
    const ceria_task other = {.name = "other", .params_size = act.params_size, .run = act.run};
    ceria_spawn(s, &(ceria_job){.task = &other, .params = &(act_params){stand_at_barrier, &line}});
    for (int i = 0; i < 1000; i++)
        ceria_spawn(s, &(ceria_job){ACT(count_up, &count)});
    await_count(&count, 6000);
    line.is_open = 1;
    ceria_close(s);
    ck_assert_int_eq(line.arrivals, 1);
}
END_TEST

START_TEST(a_job_runs_though_nobody_waits) {
    ceria_scheduler *const s = open_workers((unsigned)_i);
    atomic_int count = 0;
    for (int round = 1; round <= 4; round++) {
        ceria_spawn(s, &(ceria_job){ACT(count_up, &count)});
        await_count(&count, round);
        sleep_ms(round % 2 * 20);
    }
    ceria_close(s);
    ck_assert_int_eq(count, 4);
}
END_TEST

START_TEST(a_handle_is_good_however_long_ago_its_job_ended) {
    ceria_scheduler *const s = open_workers(2);
    atomic_int count = 0, later = 0;
    ceria_error error;
    const ceria_handle first = ceria_spawn(s, &(ceria_job){ACT(count_up, &count)});
    assert_ok(ceria_wait(s, first, &error), error);
    ceria_spawn(s, &(ceria_job){ACT(count_up, &later), .wait_for = &first, .wait_count = 1});
    for (int i = 0; i < 1000000; i++)
        ceria_spawn(s, &(ceria_job){ACT(count_up, &count)});
    finish(s);
    barrier line = {0}; /* whichever record the old job had is in use again */
    ceria_handle edges[] = {ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)}), first};
    for (int i = 0; i < 4000; i++)
        ceria_try_spawn(s, &(ceria_job){ACT(count_up, &count), .wait_for = edges, .wait_count = 2}, NULL,
                        NULL);
    edges[0] = (ceria_handle){0};
    ceria_handle last;
    assert_ok(ceria_try_spawn(s, &(ceria_job){ACT(count_up, &later), .wait_for = edges, .wait_count = 2},
                              &last, &error),
              error);
    assert_ok(watch(s, last, &error), error);
    assert_ok(ceria_wait(s, first, &error), error);
    ck_assert(!ceria_cancel(s, first));
    ck_assert_int_eq(count, 1000001);
    line.is_open = 1;
    finish(s);
    ck_assert_int_eq(count, 1004001);
    ck_assert_int_eq(later, 2);
    ceria_close(s);
}
END_TEST

START_TEST(a_wait_can_time_out) {
    ceria_scheduler *const s = open_workers((unsigned)_i);
    barrier line = {0};
    const ceria_handle job = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    ceria_error error;
    assert_fails(ceria_wait_timeout(s, job, 0, &error), error, CERIA_TIMEOUT, "pending");
    assert_fails(ceria_wait_timeout(s, job, 0.01, &error), error, CERIA_TIMEOUT, "pending");
    assert_fails(ceria_wait_timeout(s, job, -1, &error), error, CERIA_INVALID, "timeout");
    line.is_open = 1;
    assert_ok(ceria_wait_timeout(s, job, 1e300, &error), error);
    ceria_close(s);
}
END_TEST

typedef struct entry {
    int **end, value;
} entry;

static ceria_status write_entry(const ceria_call *call, void *data) {
    (void)call;
    const entry *const next = data;
    *(*next->end)++ = next->value;
    return CERIA_OK;
}

START_TEST(higher_priorities_start_first_but_keep_their_edges) {
    static const int priorities[] = {0, -7, 3, 0, 7, -1, 3, 7}, expected[] = {4, 2, 6, 0, 3, 5, 7, 1};
    ceria_scheduler *const s = open_workers(1);
    barrier line = {0};
    ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    await_count(&line.arrivals, 1);
    int order[8], *end = order;
    entry entries[8];
    ceria_handle handles[8];
    for (int i = 0; i < 8; i++) {
        entries[i] = (entry){.end = &end, .value = i};
        handles[i] = ceria_spawn(s, &(ceria_job){ACT(write_entry, &entries[i]), .priority = priorities[i],
                                                 .wait_for = &handles[5], .wait_count = i == 7});
    }
    line.is_open = 1;
    finish(s);
    ck_assert_mem_eq(order, expected, sizeof order);
    ceria_close(s);
}
END_TEST

START_TEST(a_full_scheduler_says_try_again) {
    ceria_scheduler *const s = open_with((ceria_options){.workers = 1, .max_pending = 10});
    barrier line = {0};
    ceria_error error;
    const ceria_job job = {ACT(stand_at_barrier, &line)};
    for (int i = 0; i < 10; i++)
        assert_ok(ceria_try_spawn(s, &job, NULL, &error), error);
    await_count(&line.arrivals, 1);
    assert_fails(ceria_try_spawn(s, &job, NULL, &error), error, CERIA_BUSY, "10 jobs");
    line.is_open = 1;
    finish(s);
    assert_ok(ceria_try_spawn(s, &job, NULL, &error), error);
    ceria_close(s);
    ck_assert_int_eq(line.arrivals, 11);
}
END_TEST

typedef struct thread_group {
    atomic_int now, most, ended;
} thread_group;

static ceria_status join_crowd(const ceria_call *call, void *data) {
    (void)call;
    thread_group *const all = data;
    const int now = ++all->now;
    if (now > all->most)
        all->most = now;
    sleep_ms(0.05);
    all->now--;
    all->ended++;
    return CERIA_OK;
}

START_TEST(a_fast_spawner_is_held_back_and_is_one_of_the_workers) {
    enum { LIMIT = 16 };
    ceria_scheduler *const s = open_with((ceria_options){.workers = (unsigned)_i, .max_pending = LIMIT});
    thread_group all = {0};
    int lead = 0;
    for (int spawned = 1; spawned <= 500; spawned++) {
        ceria_spawn(s, &(ceria_job){ACT(join_crowd, &all)});
        lead = spawned - all.ended > lead ? spawned - all.ended : lead;
    }
    finish(s);
    ck_assert_int_le(lead, LIMIT + 1);
    ck_assert_int_le(all.most, _i);
    ceria_close(s);
}
END_TEST

typedef struct spawner {
    ceria_scheduler *scheduler;
    ceria_view shared;
    uint32_t own;
    bool is_right;
} spawner;

static void *spawn_and_wait(void *argument) {
    spawner *const self = argument;
    ceria_scheduler *const s = self->scheduler;
    ceria_job job = {.task = &increase, .params = &(increase_params){1}, .range = {1}};
    const ceria_view own = ceria_wrap(s, &self->own, sizeof self->own);
    for (uint32_t i = 1; i <= 3000; i++) {
        job.out[0] = self->shared;
        ceria_spawn(s, &job);
        job.out[0] = own;
        const ceria_handle handle = ceria_spawn(s, &job);
        if (i % 50 == 0) {
            const ceria_status status = i % 200 == 0 ? ceria_wait_all(s, NULL)
                                        : i % 100    ? ceria_wait(s, handle, NULL)
                                                     : watch(s, handle, NULL);
            self->is_right &= status == CERIA_OK && self->own == i;
        }
    }
    return NULL;
}

START_TEST(threads_may_spawn_and_wait_together) {
    ceria_scheduler *const s = open_with((ceria_options){.workers = (unsigned)_i, .max_pending = 100});
    uint32_t total = 0;
    const ceria_view shared = ceria_wrap(s, &total, sizeof total);
    spawner spawners[4];
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) {
        spawners[i] = (spawner){s, shared, 0, true};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, spawn_and_wait, &spawners[i]), 0);
    }
    for (size_t i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        ck_assert(spawners[i].is_right);
    }
    finish(s);
    ck_assert_uint_eq(total, 12000);
    ceria_close(s);
}
END_TEST

typedef struct bulky {
    long double numbers[40];
    long double *sum;
} bulky;

static ceria_status run_bulky(const ceria_call *call) {
    const bulky *const params = call->params;
    for (size_t i = 0; i < COUNT(params->numbers); i++)
        *params->sum += params->numbers[i];
    return (uintptr_t)params % _Alignof(bulky) ? CERIA_FAILED : CERIA_OK;
}

START_TEST(a_job_may_have_many_edges_and_big_params) {
    static const ceria_task task = {.name = "bulky", .params_size = sizeof(bulky), .run = run_bulky};
    enum { JOBS = 20001 }; /* more than are ever ordered at once */
    ceria_scheduler *const s = open_with((ceria_options){.workers = 3, .max_pending = 2 * (size_t)JOBS});
    static ceria_handle handles[JOBS];
    barrier line = {0};
    atomic_int count = 0;
    const ceria_handle first = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    for (size_t i = 0; i < JOBS; i++)
        handles[i] = ceria_spawn(s, &(ceria_job){ACT(count_up, &count), .wait_for = &first, .wait_count = 1});
    long double sum = 0;
    const ceria_handle last = ceria_spawn(s, &(ceria_job){.task = &task,
                                                          .params = &(bulky){{1, [39] = 2}, &sum},
                                                          .wait_for = handles,
                                                          .wait_count = JOBS});
    sleep_ms(20);
    ck_assert_int_eq(count, 0);
    line.is_open = 1;
    ceria_error error;
    assert_ok(watch(s, last, &error), error);
    ck_assert_int_eq(count, JOBS);
    ck_assert(sum == 3);
    ceria_close(s);
}
END_TEST

static ceria_status await_one(const ceria_call *call, void *count) {
    (void)call;
    await_count(count, 1);
    return CERIA_OK;
}

START_TEST(a_job_far_behind_starts_once_there_is_room_to_order_it) {
    ceria_scheduler *const s = open_with((ceria_options){.workers = 3, .max_pending = 20000});
    barrier line = {0};
    atomic_int chain = 0, straggler = 0;
    ceria_handle last = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    for (int i = 0; i < 17000; i++)
        last =
            ceria_spawn(s, &(ceria_job){ACT(i == 900 ? await_one : count_up, i == 900 ? &straggler : &chain),
                                        .wait_for = &last, .wait_count = 1});
    ceria_spawn(s, &(ceria_job){ACT(count_up, &straggler)});
    sleep_ms(50);
    line.is_open = 1;
    await_count(&chain, 16999);
    ceria_close(s);
    ck_assert_int_eq(straggler, 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_job_far_behind_starts_once_there_is_room_to_order_it);
    tcase_add_test(tests, jobs_follow_their_buffers_by_address_or_by_name);
    tcase_add_loop_test(tests, disjoint_tiles_and_shared_inputs_run_at_the_same_time, 0, 2);
    tcase_add_test(tests, a_long_job_among_short_ones_holds_nobody_up);
    tcase_add_loop_test(tests, a_job_runs_though_nobody_waits, 1, 3);
    tcase_add_test(tests, a_handle_is_good_however_long_ago_its_job_ended);
    tcase_add_loop_test(tests, a_wait_can_time_out, 1, 3);
    tcase_add_test(tests, higher_priorities_start_first_but_keep_their_edges);
    tcase_add_test(tests, a_full_scheduler_says_try_again);
    tcase_add_loop_test(tests, a_fast_spawner_is_held_back_and_is_one_of_the_workers, 1, 4);
    tcase_add_loop_test(tests, threads_may_spawn_and_wait_together, 1, 4);
    tcase_add_test(tests, a_job_may_have_many_edges_and_big_params);
}
