/* Spawning, ordering, waiting, priorities and back-pressure. */
#include "helpers.h"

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

START_TEST(bad_options_are_refused) {
    const ceria_task twin = {.name = "add", .run = add.run}, nameless = {.run = add.run},
                     idle = {.name = "idle"};
    const struct {
        ceria_options options;
        const char *words;
    } cases[] = {
        {{.tasks = (const ceria_task *const[]){&add, &fill, &twin, NULL}}, "two tasks named \"add\""},
        {{.tasks = (const ceria_task *const[]){&nameless, NULL}}, "no name"},
        {{.tasks = (const ceria_task *const[]){&idle, NULL}}, "no body"},
        {{.workers = CERIA_MAX_WORKERS + 1}, "at most"},
        {{.max_pending = SIZE_MAX}, "at most"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        ceria_error error;
        assert_fails(ceria_open(&cases[i].options, &error) ? CERIA_OK : error.status, error, CERIA_INVALID,
                     cases[i].words);
    }
}
END_TEST

START_TEST(a_refused_spawn_fails_the_next_wait) {
    static const uint32_t constants[8];
    ceria_scheduler *const s = open_workers(2), *const other = open_workers(1);
    const ceria_view a = ceria_alloc(s, 32), b = ceria_alloc(s, 32), foreign = ceria_alloc(other, 32);
    const ceria_view fixed = ceria_wrap_const(s, constants, sizeof constants), rows = ceria_matrix(b, 16);
    const ceria_view front = ceria_slice(a, 0, 16), middle = ceria_slice(a, 8, 16),
                     odd = ceria_slice(a, 1, 16);
    const ceria_task on_device = {.name = "on device", .entry = "f"};
    atomic_int count = 0;
    const ceria_handle own = ceria_spawn(s, &(ceria_job){ACT(count_up, &count)});
    const ceria_handle stranger = ceria_spawn(other, &(ceria_job){ACT(count_up, &count)});
    const void *const one = &(add_params){1};
    const struct {
        ceria_job job;
        const char *words;
    } cases[] = {
        {{.range = {1}}, "either a task"},
        {{.task = &add, .name = "add"}, "either a task"},
        {{.task = &add, .in = {a}, .out = {b}, .range = {8}}, "params are missing"},
        {{.task = &add, .in = {a}, .params = one, .range = {8}}, "\"out\" has no buffer"},
        {{.task = &add, .in = {a, a}, .out = {b}, .params = one, .range = {8}}, "takes only 1 inputs"},
        {{ACT(count_up, NULL), .out = {b}}, "takes only 0 inputs and 0 outputs"},
        {{.task = &add, .in = {a}, .out = {b}, .params = one, .range = {9}}, "too small"},
        {{.task = &add, .in = {a}, .out = {b}, .params = one, .range = {3, 3}}, "too small"},
        {{.task = &add, .in = {a}, .out = {rows}, .params = one, .range = {2, 3}}, "too small"},
        {{.task = &add, .in = {a}, .out = {rows}, .params = one, .range = {5, 1}}, "too small"},
        {{.task = &add, .in = {a}, .out = {b}, .params = one, .range = {SIZE_MAX / 4 + 2}}, "too small"},
        {{.task = &add, .in = {a}, .out = {b}, .params = one, .range = {SIZE_MAX / 2, 2, 2}},
         "too many indices"},
        {{.task = &add, .in = {foreign}, .out = {b}, .params = one, .range = {8}}, "another scheduler"},
        {{.task = &add, .in = {a}, .out = {fixed}, .params = one, .range = {8}}, "read-only"},
        {{.task = &add, .in = {odd}, .out = {b}, .params = one, .range = {4}}, "not aligned"},
        {{.task = &add, .in = {front}, .out = {middle}, .params = one, .range = {4}}, "the same view"},
        {{.task = &scale, .in = {a}, .out = {a}, .params = one, .range = {4}}, "overlaps \"src\""},
        {{.task = &spoil, .out = {{a.buffer, 8, 32, 1, 0}}}, "outside its buffer"},
        {{.task = &spoil, .out = {{a.buffer, 0, 8, SIZE_MAX / 8 + 2, 8}}}, "outside its buffer"},
        {{.task = &spoil, .out = {a}, .priority = CERIA_MAX_PRIORITY + 1}, "priority"},
        {{.task = &spoil, .out = {a}, .wait_count = 1}, "wait_for"},
        {{.task = &spoil,
          .out = {a},
          .wait_for = &(ceria_handle){UINT64_MAX << 4, own.owner},
          .wait_count = 1},
         "wait_for[0]"},
        {{.task = &spoil, .out = {a}, .wait_for = &stranger, .wait_count = 1}, "wait_for[0]"},
        {{.task = &on_device, .range = {1}}, "no body for the CPU"},
    };
    ceria_error error;
    for (size_t i = 0; i < COUNT(cases); i++) {
        ck_assert_uint_eq(ceria_spawn(s, &cases[i].job).id, 0);
        assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, cases[i].words);
        assert_fails(ceria_try_spawn(s, &cases[i].job, NULL, &error), error, CERIA_INVALID, cases[i].words);
        finish(s);
    }
    const ceria_handle refused = ceria_spawn(s, &(ceria_job){.name = "nobody"});
    assert_fails(ceria_wait(s, refused, &error), error, CERIA_NOT_FOUND, "\"nobody\"");
    assert_fails(ceria_wait(s, refused, &error), error, CERIA_INVALID, "refused");
    ceria_spawn(s, NULL);
    assert_fails(ceria_wait(s, ceria_spawn(s, &(ceria_job){ACT(count_up, &count)}), &error), error,
                 CERIA_INVALID, "no job");
    ceria_close(other);
    ceria_close(s);
}
END_TEST

START_TEST(no_scheduler_is_an_error_and_no_crash) {
    ceria_error error;
    ck_assert_ptr_null(ceria_alloc(NULL, 8).buffer);
    ck_assert_uint_eq(ceria_spawn(NULL, &(ceria_job){.task = &spoil}).id, 0);
    assert_fails(ceria_wait_all(NULL, &error), error, CERIA_INVALID, "no scheduler");
    ck_assert(!ceria_cancel(NULL, (ceria_handle){0}));
    ceria_close(NULL);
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
    if (_i) /* with nobody waiting, the standby makes the third */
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

typedef struct crowd {
    atomic_int now, most, ended;
} crowd;

static ceria_status join_crowd(const ceria_call *call, void *data) {
    (void)call;
    crowd *const all = data;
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
    crowd all = {0};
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

void add_tests(TCase *tests) {
    tcase_add_test(tests, jobs_follow_their_buffers_by_address_or_by_name);
    tcase_add_test(tests, bad_options_are_refused);
    tcase_add_test(tests, a_refused_spawn_fails_the_next_wait);
    tcase_add_test(tests, no_scheduler_is_an_error_and_no_crash);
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
