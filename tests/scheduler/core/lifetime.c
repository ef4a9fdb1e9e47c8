/* What a scheduler costs the process while it lives, and leaves behind. */
#include "scheduler/helpers.h"

#include <dirent.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static size_t count_entries(const char *path) {
    DIR *const folder = opendir(path);
    ck_assert_ptr_nonnull(folder);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

START_TEST(opening_and_closing_leaks_no_thread_or_descriptor) {
    ceria_scheduler *const lasting =
        open_workers(1); /* a sanitizer starts a thread of its own with the first */
    const size_t threads = count_entries("/proc/self/task"), descriptors = count_entries("/proc/self/fd");
    for (int i = 0; i < 1000; i++)
        ceria_close(open_workers(4));
    ceria_close(open_workers(0));
    for (int i = 0; i < 5000 && count_entries("/proc/self/task") > threads; i++)
        sleep_ms(1); /* a joined thread is listed a little longer */
    ck_assert_uint_eq(count_entries("/proc/self/task"), threads);
    ck_assert_uint_eq(count_entries("/proc/self/fd"), descriptors);
    ceria_close(lasting);
}
END_TEST

static double cpu_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

static ceria_status sleep_a_second(const ceria_call *call, void *data) {
    (void)call, (void)data;
    sleep_ms(1000);
    return CERIA_OK;
}

/* Both schedulers count towards the one limit: one is idle, and the other has jobs stuck behind a sleeper. */
START_TEST(idling_and_waiting_take_no_processor_time) {
    ceria_scheduler *const idle = open_workers(2), *const s = open_with((ceria_options){.workers = _i ? 3 : 1,
                                                                                        .max_pending = 8});
    atomic_int count = 0;
    ceria_spawn(idle, &(ceria_job){ACT(count_up, &count)});
    finish(idle);
    const double before = cpu_ms();
    const ceria_handle sleeper = ceria_spawn(s, &(ceria_job){ACT(sleep_a_second, NULL)});
    for (int i = 0; i < 12; i++)
        ceria_spawn(s, &(ceria_job){ACT(count_up, &count), .wait_for = &sleeper, .wait_count = 1});
    finish(s);
    ck_assert_double_lt(cpu_ms() - before, 20);
    ceria_close(s);
    ceria_close(idle);
}
END_TEST

static size_t usual_workers(void) {
    ceria_scheduler *const s = open_workers(0);
    ceria_device_info info;
    ceria_error error;
    assert_ok(ceria_find_device(s, "cpu", &info, &error), error);
    ceria_close(s);
    return info.compute_units;
}

START_TEST(the_default_worker_count_follows_affinity) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_uint_eq(usual_workers(), 1);
}
END_TEST

static bool all_threads_may_use(const cpu_set_t *cores) {
    DIR *const folder = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(folder);
    bool all = true;
    cpu_set_t own;
    for (const struct dirent *entry; (entry = readdir(folder));)
        all &= sched_getaffinity((pid_t)strtol(entry->d_name, NULL, 10), sizeof own, &own) == 0 &&
               CPU_EQUAL(&own, cores);
    closedir(folder);
    return all;
}

static atomic_bool was_narrowed;

static void nap(size_t begin, size_t end, void *cores) {
    (void)begin, (void)end;
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) != 0 || !CPU_EQUAL(&own, (cpu_set_t *)cores))
        was_narrowed = true;
    sleep_ms(1);
}

START_TEST(waking_a_worker_leaves_its_affinity_whole) {
    cpu_set_t cores;
    ck_assert_int_eq(sched_getaffinity(0, sizeof cores, &cores), 0);
    ceria_scheduler *const scheduler = open_workers(4);
    for (int round = 0; round < 20; round++) {
        sleep_ms(2);
        ck_assert_int_eq(ceria_for(scheduler, 4, nap, &cores, NULL), CERIA_OK);
    }
    ck_assert(!was_narrowed);
    for (int i = 0; i < 5000 && !all_threads_may_use(&cores); i++)
        sleep_ms(1); /* a waker may not have finished */
    ck_assert(all_threads_may_use(&cores));
    ceria_close(scheduler);
}

/* ThreadSanitizer cannot start threads in the child of a process that has some, nor can QEMU 7. */
#if defined(__SANITIZE_THREAD__)
#define CAN_START_THREADS_AFTER_FORK false
#elif defined(__has_feature)
#define CAN_START_THREADS_AFTER_FORK !__has_feature(thread_sanitizer)
#else
#define CAN_START_THREADS_AFTER_FORK true
#endif

static bool behaves_after_fork(ceria_scheduler *inherited, ceria_handle pending) {
    ceria_error error;
    atomic_int count = 0;
    const ceria_job job = {ACT(count_up, &count)};
    const bool refuses = !ceria_spawn(inherited, &job).id && !ceria_alloc(inherited, 8).buffer &&
                         ceria_wait(inherited, pending, NULL) == CERIA_INVALID &&
                         ceria_wait_all(inherited, &error) == CERIA_INVALID && strstr(error.message, "fork");
    ceria_close(inherited);
    if (!CAN_START_THREADS_AFTER_FORK || getenv("EMULATOR"))
        return refuses;
    ceria_scheduler *const fresh = ceria_open(NULL, NULL);
    return refuses && watch(fresh, ceria_spawn(fresh, &job), NULL) == CERIA_OK && count == 1;
}

START_TEST(a_forked_child_gets_errors_and_may_open_its_own) {
    ceria_scheduler *const s = open_workers(2);
    barrier line = {0};
    const ceria_handle pending = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    await_count(&line.arrivals, 1);
    sleep_ms(20); /* a sanitizer's allocator may be left locked by a thread that is still starting */
    const pid_t child = fork();
    if (child == 0)
        _exit(!behaves_after_fork(s, pending));
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    line.is_open = 1;
    finish(s);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, opening_and_closing_leaks_no_thread_or_descriptor);
    tcase_add_loop_test(tests, idling_and_waiting_take_no_processor_time, 0, 2);
    tcase_add_test(tests, the_default_worker_count_follows_affinity);
    tcase_add_test(tests, waking_a_worker_leaves_its_affinity_whole);
    tcase_add_test(tests, a_forked_child_gets_errors_and_may_open_its_own);
}
