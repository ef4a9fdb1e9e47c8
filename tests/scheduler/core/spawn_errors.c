/* Bad options and bad jobs. */
#include "scheduler/helpers.h"

#include <pthread.h>

CERIA_KERNEL(copy, (IN(int, src), OUT(int, dst)), { dst[x] = src[x]; });

START_TEST(bad_options_are_refused) {
    const ceria_task alias = {.name = "add", .run = add.run}, nameless = {.run = add.run},
                     idle = {.name = "idle"};
    const struct {
        ceria_options options;
        const char *words;
    } cases[] = {
        {{.tasks = (const ceria_task *const[]){&add, &fill, &alias, NULL}}, "two tasks named \"add\""},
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
        {{.task = &copy, .in = {a}, .out = {a}, .params = one, .range = {4}}, "overlaps \"src\""},
        {{.task = &poison, .out = {{a.buffer, 8, 32, 1, 0}}}, "outside its buffer"},
        {{.task = &poison, .out = {{a.buffer, 0, 8, SIZE_MAX / 8 + 2, 8}}}, "outside its buffer"},
        {{.task = &poison, .out = {a}, .priority = CERIA_MAX_PRIORITY + 1}, "priority"},
        {{.task = &poison, .out = {a}, .wait_count = 1}, "wait_for"},
        {{.task = &poison,
          .out = {a},
          .wait_for = &(ceria_handle){UINT64_MAX << 4, own.owner},
          .wait_count = 1},
         "wait_for[0]"},
        {{.task = &poison, .out = {a}, .wait_for = &stranger, .wait_count = 1}, "wait_for[0]"},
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
    ck_assert_uint_eq(ceria_spawn(NULL, &(ceria_job){.task = &poison}).id, 0);
    assert_fails(ceria_wait_all(NULL, &error), error, CERIA_INVALID, "no scheduler");
    ck_assert(!ceria_cancel(NULL, (ceria_handle){0}));
    ceria_close(NULL);
}
END_TEST

typedef struct neighbour {
    ceria_scheduler *scheduler;
    ceria_status own_job, all, again;
} neighbour;

static void *be_neighbour(void *argument) {
    neighbour *const self = argument;
    ceria_scheduler *const s = self->scheduler;
    atomic_int count = 0;
    self->own_job = ceria_wait(s, ceria_spawn(s, &(ceria_job){ACT(count_up, &count)}), NULL);
    self->all = ceria_wait_all(s, NULL);
    self->again = ceria_wait_all(s, NULL);
    ceria_spawn(s, NULL);
    return NULL;
}

START_TEST(a_spawn_error_reaches_the_thread_that_was_refused) {
    neighbour other = {.scheduler = open_workers(2)};
    ceria_spawn(other.scheduler, &(ceria_job){.name = "nobody"});
    pthread_t thread;
    ck_assert(pthread_create(&thread, NULL, be_neighbour, &other) == 0 && pthread_join(thread, NULL) == 0);
    ck_assert(other.own_job == CERIA_OK && other.all == CERIA_NOT_FOUND && other.again == CERIA_OK);
    ceria_error error;
    assert_fails(ceria_wait(other.scheduler, (ceria_handle){0}, &error), error, CERIA_NOT_FOUND, "nobody");
    assert_fails(ceria_wait_all(other.scheduler, &error), error, CERIA_INVALID, "no job");
    finish(other.scheduler);
    ceria_close(other.scheduler);
}
END_TEST

CERIA_KERNEL(set_one, (OUT(int, value)), { value[x] = 1; });

START_TEST(an_acquire_that_reports_a_spawn_error_has_waited) {
    ceria_scheduler *const s = open_workers(1);
    int value = 0;
    const ceria_view view = ceria_wrap(s, &value, sizeof value);
    ceria_spawn(s, &(ceria_job){.name = "missing"});
    ceria_spawn(s, &(ceria_job){.task = &set_one, .out = {view}, .range = {1}});
    ceria_error error;
    ck_assert_ptr_null(ceria_acquire(s, view, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "missing"));
    ck_assert_int_eq(value, 1);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_acquire_that_reports_a_spawn_error_has_waited);
    tcase_add_test(tests, bad_options_are_refused);
    tcase_add_test(tests, a_refused_spawn_fails_the_next_wait);
    tcase_add_test(tests, no_scheduler_is_an_error_and_no_crash);
    tcase_add_test(tests, a_spawn_error_reaches_the_thread_that_was_refused);
}
