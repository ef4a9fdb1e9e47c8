/* The rules of docs/plans.md, which every family must follow. Each test runs for each family, small and
 * large. Results must have the bits of a plain run, which the families' own tests compare with references. */
#include "families.h"
#include "support/allocations.h"
#include "support/suite.h"

#include <ceria/fft.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#ifndef HAS_OPENCL
#define HAS_OPENCL 0
#endif

enum { THREADS = 3, FLOATS = FAMILY_BYTES / sizeof(float) };

static const plan_family *family;
static plan_request request;
static ceria_scheduler *scheduler;
static void *plan;
static float input[FLOATS];
static _Alignas(float) char expected[FAMILY_BYTES], outputs[THREADS][FAMILY_BYTES];
static ceria_error error;

static void open_for(int number, const char *device, unsigned workers) {
    family = &plan_families[number / 2];
    scheduler = ceria_open(&(ceria_options){.workers = workers}, &error);
    request = (plan_request){scheduler, number % 2, device};
    for (size_t i = 0; i < FLOATS; i++)
        input[i] = (float)(i * 2654435761U % 1000) / 1000;
    plan = family->plan(request, &error);
    ck_assert_msg(plan, "%s: %s", family->name, error.message);
    assert_ok(family->run(plan, request.is_large, input, expected, &error), error);
    ck_assert_msg(memcmp(expected, outputs[0], FAMILY_BYTES) != 0, "%s gave only zeros", family->name);
}

static void assert_right(size_t output) {
    ck_assert_msg(memcmp(outputs[output], expected, FAMILY_BYTES) == 0, "%s gave other bits", family->name);
    memset(outputs[output], 0, FAMILY_BYTES);
}

static void close_all(void) {
    family->free(plan);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ceria_close(scheduler);
}

static ceria_status run_into(void *out, ceria_error *outcome) {
    return family->run(plan, request.is_large, input, out, outcome);
}

/* ---- Anywhere ---- */

typedef enum use { RUN, SPAWN, PLAN_AND_RUN, PLAN_AND_SPAWN, SPAWN_AND_FREE, USES } use;

static ceria_view in_view, out_view;
static use current_use;

/* `in` and `out` are the memory of the two views. */
static ceria_status use_plan(const void *in, void *out, ceria_error *outcome) {
    const bool has_own_plan = current_use == PLAN_AND_RUN || current_use == PLAN_AND_SPAWN;
    void *const used = has_own_plan ? family->plan(request, outcome) : plan;
    if (!used)
        return outcome->status;
    const ceria_status status = current_use == RUN || current_use == PLAN_AND_RUN
                                    ? family->run(used, request.is_large, in, out, outcome)
                                    : family->spawn(used, request.is_large, in_view, out_view, outcome);
    if (has_own_plan || current_use == SPAWN_AND_FREE)
        family->free(used);
    if (current_use == SPAWN_AND_FREE)
        plan = NULL;
    return status;
}

CERIA_TASK(use_in_body, (IN(char, in), OUT(char, out)), { return use_plan(in, out, call->error); });

static void try_in_body(void) {
    ceria_spawn(scheduler, &(ceria_job){.task = &use_in_body, .in = {in_view}, .out = {out_view}});
}

static ceria_status do_nothing(const ceria_call *call) {
    (void)call;
    return CERIA_OK;
}

static const ceria_task nothing = {.name = "nothing", .run = do_nothing};

static void use_in_callback(ceria_handle job, const ceria_error *outcome, void *data) {
    (void)job, (void)outcome;
    ceria_error *const result = data;
    result->status = use_plan(input, outputs[0], result);
}

static void try_in_callback(void) {
    ceria_error result = {CERIA_FAILED, "the callback was not called"};
    ceria_spawn(scheduler, &(ceria_job){.task = &nothing, .done = use_in_callback, .done_data = &result});
    assert_ok(ceria_wait_all(scheduler, &error), error);
    assert_ok(result.status, result);
}

/* A run gives its result at once and is not recorded. A spawn is recorded, and its graph outlives the plan.
 */
static void try_in_recording(void) {
    static const char zeros[FAMILY_BYTES];
    const bool runs = current_use == RUN || current_use == PLAN_AND_RUN;
    assert_ok(ceria_record(scheduler, &error), error);
    assert_ok(use_plan(input, outputs[0], &error), error);
    ceria_graph *const graph = ceria_end_recording(scheduler, &error);
    ck_assert_msg(graph, "%s", error.message);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    if (runs)
        assert_right(0);
    ck_assert(memcmp(outputs[0], zeros, FAMILY_BYTES) == 0);
    ceria_replay(scheduler, graph, NULL);
    ceria_free_graph(scheduler, graph);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    if (runs) {
        ck_assert(memcmp(outputs[0], zeros, FAMILY_BYTES) == 0);
        assert_ok(run_into(outputs[0], &error), error);
    }
}

static void try_in_program(void) {
    assert_ok(use_plan(input, outputs[0], &error), error);
}

static void try_everywhere(int number, const char *device) {
    static void (*const places[])(void) = {try_in_program, try_in_body, try_in_callback, try_in_recording};
    open_for(number, device, 3);
    in_view = ceria_wrap(scheduler, input, sizeof input);
    out_view = ceria_wrap(scheduler, outputs[0], FAMILY_BYTES);
    for (size_t place = 0; place < sizeof places / sizeof *places; place++) {
        for (current_use = RUN; current_use < USES; current_use++) {
            places[place]();
            assert_ok(ceria_wait_all(scheduler, &error), error);
            assert_right(0);
        }
        plan = family->plan(request, &error);
    }
    close_all();
}

START_TEST(a_plan_is_made_used_and_freed_in_the_program_a_body_a_callback_and_a_recording) {
    try_everywhere(_i, "cpu");
}

/* ---- Several threads ---- */

static void *use_repeatedly(void *out) {
    ceria_error outcome;
    for (size_t round = 0; round < 4; round++) {
        memset(out, 0, FAMILY_BYTES);
        if (round % 2) {
            assert_ok(run_into(out, &outcome), outcome);
        } else {
            const ceria_view from = ceria_wrap_const(scheduler, input, sizeof input),
                             to = ceria_wrap(scheduler, out, FAMILY_BYTES);
            assert_ok(family->spawn(plan, request.is_large, from, to, &outcome), outcome);
            ck_assert_msg(ceria_acquire(scheduler, to, &outcome), "%s", outcome.message);
            ceria_free(scheduler, from);
            ceria_free(scheduler, to);
        }
        ck_assert_msg(memcmp(out, expected, FAMILY_BYTES) == 0, "%s gave other bits", family->name);
    }
    return NULL;
}

static void try_from_threads(int number, const char *device) {
    open_for(number, device, 2);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, use_repeatedly, outputs[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    close_all();
}

START_TEST(several_threads_use_one_plan_on_one_input) {
    try_from_threads(_i, "cpu");
}

enum { POINTS = 16384, TRANSFORMS = 300 };

CERIA_TASK(transform, (PARAM(ceria_fft *, fft)), {
    static const float zeros[2 * POINTS];
    float *const spectrum = ceria_scratch(call, sizeof zeros);
    return spectrum ? ceria_fft_run(fft, zeros, spectrum, call->error) : CERIA_NO_MEMORY;
});

START_TEST(runs_that_overlap_each_keep_their_working_memory) {
    scheduler = ceria_open(&(ceria_options){.workers = 2}, &error);
    ceria_fft *const fft = ceria_fft_plan(scheduler, &(ceria_fft_options){.shape = {POINTS}}, &error);
    ck_assert_msg(fft, "%s", error.message);
    const size_t before = atomic_load(&allocations);
    for (size_t i = 0; i < TRANSFORMS; i++)
        ceria_spawn(scheduler, &(ceria_job){.task = &transform, .params = &(transform_params){fft}});
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ck_assert_uint_lt(atomic_load(&allocations) - before, TRANSFORMS / 6);
    ceria_fft_free(fft);
    ceria_close(scheduler);
}

START_TEST(the_number_of_workers_changes_no_bit) {
    open_for(_i, "cpu", 5);
    request.scheduler = ceria_open(&(ceria_options){.workers = 1}, &error);
    void *const alone = family->plan(request, &error);
    assert_ok(family->run(alone, request.is_large, input, outputs[0], &error), error);
    assert_right(0);
    family->free(alone);
    ceria_close(request.scheduler);
    close_all();
}

START_TEST(the_same_holds_on_an_opencl_device) {
    try_everywhere(2 * _i, "opencl");
    try_from_threads(2 * _i, "opencl");
}

/* ---- Other people's jobs ---- */

static atomic_int blockers_started;
static atomic_bool may_end;
static _Thread_local bool is_the_test;

static ceria_status block(const ceria_call *call) {
    if (is_the_test && !atomic_load(&may_end))
        return ceria_set_error(call->error, CERIA_FAILED, "a run picked up another job");
    atomic_fetch_add(&blockers_started, 1);
    while (!atomic_load(&may_end))
        usleep(200);
    return CERIA_OK;
}

/* First while the blockers are still queued, and then while they hold every worker. */
START_TEST(a_run_neither_takes_nor_waits_for_other_jobs) {
    static const ceria_task blocker = {.name = "blocker", .run = block};
    open_for(_i, "cpu", 2);
    is_the_test = true;
    for (size_t i = 0; i < 8; i++)
        ceria_spawn(scheduler, &(ceria_job){.task = &blocker});
    ceria_spawn(scheduler, &(ceria_job){.name = "missing"}); /* nor does it report their failures */
    for (size_t turn = 0; turn < 2; turn++) {
        assert_ok(run_into(outputs[0], &error), error);
        assert_right(0);
        while (atomic_load(&blockers_started) < 2)
            usleep(200);
    }
    atomic_store(&may_end, true);
    ck_assert_int_eq(ceria_wait_all(scheduler, &error), CERIA_NOT_FOUND);
    close_all();
}

/* ---- Small runs ---- */

/* How often the other threads have gone to sleep. */
static long sleeps_of_others(void) {
    struct rusage all, own;
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &own);
    return all.ru_nvcsw - own.ru_nvcsw;
}

/* A woken worker would sleep again during each pause. A few sleeps are left over from planning, or a
 * sanitizer's.
 */
START_TEST(a_small_run_allocates_nothing_and_wakes_no_thread) {
    enum { RUNS = 40 };
    open_for(2 * _i, "cpu", 3);
    family->free(plan);
    const size_t before_planning = atomic_load(&allocations);
    plan = family->plan(request, &error);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    usleep(30000);
    const size_t allocated = atomic_load(&allocations);
    const long sleeps = sleeps_of_others();
    size_t failures = 0;
    for (size_t i = 0; i < RUNS; i++) {
        failures += run_into(outputs[0], &error) != CERIA_OK;
        usleep(500);
    }
    const size_t allocated_since = atomic_load(&allocations) - allocated;
    ck_assert_uint_gt(allocated, before_planning); /* so the counting works */
    ck_assert_msg(!allocated_since, "%s allocated %zu times", family->name, allocated_since);
    ck_assert_int_lt(sleeps_of_others() - sleeps, RUNS / 4);
    ck_assert_uint_eq(failures, 0);
    assert_right(0);
    close_all();
}

/* ---- Mistakes ---- */

START_TEST(mistakes_are_reported_alike) {
    open_for(2 * _i, "cpu", 2);
    const ceria_view from = ceria_wrap_const(scheduler, input, sizeof input),
                     to = ceria_alloc(scheduler, FAMILY_BYTES);
    ck_assert_int_eq(family->run(NULL, false, input, outputs[0], &error), CERIA_INVALID);
    ck_assert_int_eq(family->run(plan, false, NULL, outputs[0], &error), CERIA_INVALID);
    ck_assert_int_eq(family->run(plan, false, input, NULL, NULL), CERIA_INVALID);
    const struct {
        const void *plan;
        ceria_view in, out;
    } spawns[] = {{NULL, from, to},
                  {plan, {0}, to},
                  {plan, ceria_slice(from, 0, 8), to},
                  {plan, from, ceria_slice(to, 0, 2)}};
    for (size_t i = 0; i < sizeof spawns / sizeof *spawns; i++) {
        ceria_error later;
        ck_assert_int_eq(family->spawn(spawns[i].plan, false, spawns[i].in, spawns[i].out, &error),
                         CERIA_INVALID);
        ck_assert_int_eq(ceria_wait_all(scheduler, &later), CERIA_INVALID);
        ck_assert_str_eq(later.message, error.message);
    }
    request.device = "abacus";
    ck_assert_ptr_null(family->plan(request, &error));
    ck_assert_int_eq(error.status, CERIA_NOT_FOUND);
    family->free(NULL);
    close_all();
}

void add_tests(TCase *tests) {
    const int count = plan_family_count;
    tcase_add_loop_test(tests, a_plan_is_made_used_and_freed_in_the_program_a_body_a_callback_and_a_recording,
                        0, 2 * count);
    tcase_add_loop_test(tests, several_threads_use_one_plan_on_one_input, 0, 2 * count);
    tcase_add_test(tests, runs_that_overlap_each_keep_their_working_memory);
    tcase_add_loop_test(tests, the_number_of_workers_changes_no_bit, 0, 2 * count);
    tcase_add_loop_test(tests, a_run_neither_takes_nor_waits_for_other_jobs, 0, 2 * count);
    tcase_add_loop_test(tests, a_small_run_allocates_nothing_and_wakes_no_thread, 0, count);
    tcase_add_loop_test(tests, mistakes_are_reported_alike, 0, count);
    if (HAS_OPENCL)
        tcase_add_loop_test(tests, the_same_holds_on_an_opencl_device, 0, count);
}
