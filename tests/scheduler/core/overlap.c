/* A ready job does not wait behind a running one while a worker is idle, whatever the scheduler has guessed.
 *
 * Each long body stays until every worker is in one, or until all long jobs that were spawned have started.
 * So a scheduler that hides a job makes the test fail, and a slow machine only makes it take longer. */
#include "scheduler/helpers.h"
#include "support/random.h"

#include <ceria/layer_support.h>
#include <ceria/library.h>
#include <pthread.h>
#include <stdlib.h>

enum { JOBS = 256, WARM_UPS = 8, CHAIN = 8 };
static const uint64_t PATIENCE_NANOSECONDS = 15000000000U;
static const unsigned WORKERS[] = {2, 3, 8, 64};
static const char *const WAYS[] = {"", "edges", "order", "schedule"};

static struct {
    ceria_scheduler *scheduler;
    int workers;
    double milliseconds[JOBS]; /* 0 for a short job */
    bool is_chained;           /* each job waits for the last short one before it, in its group of CHAIN */
    ceria_graph *graph;
    atomic_int spawned, started, inside; /* of the long jobs */
    atomic_int runs[JOBS];
    atomic_bool was_hidden;
} mix;

static void run_index(size_t index) {
    mix.runs[index]++;
    if (mix.milliseconds[index] == 0)
        return;
    mix.inside++;
    mix.started++;
    const uint64_t deadline = ceria_nanoseconds() + PATIENCE_NANOSECONDS;
    while (mix.inside < mix.workers && mix.started < mix.spawned && !mix.was_hidden) {
        sleep_ms(0.5);
        if (ceria_nanoseconds() > deadline)
            mix.was_hidden = true;
    }
    sleep_ms(mix.milliseconds[index]);
    mix.inside--;
}

static ceria_status run_job(const ceria_call *call) {
    run_index(*(const size_t *)call->params);
    return CERIA_OK;
}

static const ceria_task job_task = {.name = "job", .params_size = sizeof(size_t), .run = run_job};

static void spawn_jobs(void) {
    ceria_handle last_short = {0};
    for (size_t i = 0; i < JOBS; i++) {
        const ceria_job job = {.task = &job_task,
                               .params = &i,
                               .wait_for = &last_short,
                               .wait_count = mix.is_chained && i % CHAIN};
        const ceria_handle handle = ceria_spawn(mix.scheduler, &job);
        if (mix.milliseconds[i] > 0)
            mix.spawned++;
        else
            last_short = handle;
    }
}

static void count_long_jobs(void) {
    for (size_t i = 0; i < JOBS; i++)
        mix.spawned += mix.milliseconds[i] > 0;
}

static ceria_status be_parent(const ceria_call *call, void *data) {
    (void)call, (void)data;
    spawn_jobs();
    return CERIA_OK;
}

static void spawn_children(void) {
    ceria_spawn(mix.scheduler, &(ceria_job){ACT(be_parent, NULL)});
}

static void replay(void) {
    if (!mix.graph) {
        ceria_record(mix.scheduler, NULL);
        spawn_jobs();
        mix.graph = ceria_end_recording(mix.scheduler, NULL);
    }
    count_long_jobs();
    ceria_replay(mix.scheduler, mix.graph, NULL);
}

static void run_part(size_t begin, size_t end, void *data) {
    (void)data;
    for (size_t i = begin; i < end; i++)
        run_index(i);
}

static void loop(void) {
    count_long_jobs();
    ck_assert_int_eq(ceria_for(mix.scheduler, JOBS, run_part, NULL, NULL), CERIA_OK);
}

static ceria_status run_chunk(const ceria_call *call, void *data) {
    run_part(call->begin[0], call->end[0], data);
    return CERIA_OK;
}

static void spawn_range(void) {
    count_long_jobs();
    ceria_spawn(mix.scheduler, &(ceria_job){ACT(run_chunk, NULL), .range = {JOBS}});
}

static ceria_status spawn_range_now(void *data, ceria_error *error) {
    (void)data, (void)error;
    spawn_range();
    return CERIA_OK;
}

static void run_immediately(void) {
    ck_assert_int_eq(ceria_run_immediately(mix.scheduler, CERIA_LARGE_JOBS, spawn_range_now, NULL, NULL),
                     CERIA_OK);
}

/* A run of long jobs at a random place, and a few more here and there. Their lengths are from 1 us to 4 ms,
 * and one takes 50 ms. A graph's edges are recorded once, so long jobs are only in the places that end them.
 */
static void draw_lengths(uint64_t *state, bool has_longest) {
    const size_t length = 2 * (size_t)mix.workers, first = random_bits(state) % (JOBS - length);
    for (size_t i = 0; i < JOBS; i++)
        if ((i - first < length || random_bits(state) % 32 == 0) &&
            !(mix.graph && mix.is_chained && i % CHAIN != CHAIN - 1))
            mix.milliseconds[i] = 0.001 * (1 << random_bits(state) % 13);
    if (has_longest)
        mix.milliseconds[first | (CHAIN - 1)] = 50;
}

static void run_mix(void (*path)(void)) {
    mix.spawned = mix.started = 0;
    path();
    finish(mix.scheduler);
    int wrong_counts = 0;
    for (size_t i = 0; i < JOBS; i++) {
        wrong_counts += atomic_exchange(&mix.runs[i], 0) != 1;
        mix.milliseconds[i] = 0;
    }
    ck_assert_msg(!mix.was_hidden, "a job waited while one of %d workers was idle", mix.workers);
    ck_assert_int_eq(wrong_counts, 0);
}

/* Short jobs first teach the scheduler the wrong thing. With pauses between them, its workers sleep. */
static void try_path(int round, void (*path)(void)) {
    uint64_t state = setting("CERIA_TEST_SEED", 0) + (uint64_t)round;
    mix.workers = (int)WORKERS[round % COUNT(WORKERS)];
    setenv("CERIA_DISPATCH", WAYS[round / COUNT(WORKERS)], 1);
    mix.scheduler = open_workers((unsigned)mix.workers);
    unsetenv("CERIA_DISPATCH");
    for (uint64_t trial = 0; trial < 2 * setting("CERIA_TEST_SCALE", 1); trial++) {
        mix.is_chained = random_bits(&state) % 2;
        for (int i = 0; i < WARM_UPS; i++) {
            run_mix(path);
            sleep_ms((double)(trial % 2));
        }
        draw_lengths(&state, trial == 0 && round < (int)COUNT(WORKERS));
        run_mix(path);
        ceria_free_graph(mix.scheduler, mix.graph);
        mix.graph = NULL;
    }
    ceria_close(mix.scheduler);
}

START_TEST(long_jobs_after_short_ones_overlap) {
    try_path(_i, spawn_jobs);
}
END_TEST

START_TEST(long_children_after_short_ones_overlap) {
    try_path(_i, spawn_children);
}
END_TEST

START_TEST(long_nodes_of_a_graph_that_was_short_overlap) {
    try_path(_i, replay);
}
END_TEST

START_TEST(long_indices_of_a_loop_that_was_short_overlap) {
    try_path(_i, loop);
}
END_TEST

START_TEST(long_chunks_of_a_range_overlap) {
    try_path(_i, spawn_range);
}
END_TEST

START_TEST(long_chunks_overlap_in_immediate_mode) {
    try_path(_i, run_immediately);
}
END_TEST

static ceria_status stay(const ceria_call *call, void *data) {
    (void)call, (void)data;
    run_index(0);
    return CERIA_OK;
}

static void stay_in_loop(size_t begin, size_t end, void *data) {
    (void)begin, (void)end, (void)data;
    run_index(0);
}

/* As many indices as workers, after calls so small that the workers are left asleep. */
START_TEST(long_calls_after_small_ones_use_all_workers) {
    mix.workers = (int)WORKERS[_i / 2];
    ceria_scheduler *const s = open_workers((unsigned)mix.workers);
    for (int call = 0; call <= 12; call++) {
        mix.milliseconds[0] = call == 12 ? 1 : 0;
        mix.started = 0;
        mix.spawned = mix.workers;
        if (_i % 2)
            ck_assert_int_eq(ceria_for(s, (size_t)mix.workers, stay_in_loop, NULL, NULL), CERIA_OK);
        for (int i = 0; _i % 2 == 0 && i < (call == 12 ? mix.workers : 1); i++)
            ck_assert_int_eq(ceria_try_spawn(s, &(ceria_job){ACT(stay, NULL)}, NULL, NULL), CERIA_OK);
        finish(s);
        sleep_ms(2.5);
    }
    ck_assert(!mix.was_hidden);
    ceria_close(s);
}
END_TEST

static void descend(size_t begin, size_t end, void *data) {
    (void)end;
    int depth = *(const int *)data - 1;
    if (begin == 0)
        ck_assert_int_eq(
            ceria_for(mix.scheduler, (size_t)mix.workers, depth ? descend : stay_in_loop, &depth, NULL),
            CERIA_OK);
}

START_TEST(long_indices_overlap_in_deeply_nested_loops) {
    mix.spawned = mix.workers = 3;
    mix.started = 0;
    mix.milliseconds[0] = 1;
    mix.scheduler = open_workers(3);
    descend(0, 1, &(int){_i});
    ck_assert_msg(!mix.was_hidden, "the innermost of %d loops ran alone", _i);
    ceria_close(mix.scheduler);
}
END_TEST

static bool reaches(const atomic_int *count, int wanted) {
    const uint64_t deadline = ceria_nanoseconds() + PATIENCE_NANOSECONDS;
    while (*count < wanted && ceria_nanoseconds() < deadline)
        sleep_ms(0.5);
    return *count >= wanted;
}

/* No thread waits, so the backup worker gets one of the first jobs. Each of them in turn is the long one. */
START_TEST(small_calls_do_not_wait_for_a_long_job_on_the_backup_worker) {
    ceria_scheduler *const s = open_workers(3);
    barrier holds[3] = {0};
    atomic_int runs = 0;
    for (int i = 0; i < 3; i++) {
        ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &holds[i])});
        await_count(&holds[i].arrivals, 1);
    }
    for (int i = 0; i < 3; i++)
        holds[i].is_open = i != _i;
    for (int call = 1; call <= 40; call++) {
        sleep_ms(2.5);
        ceria_spawn(s, &(ceria_job){ACT(count_up, &runs)});
        ck_assert_msg(reaches(&runs, call), "call %d waited while two workers were idle", call);
    }
    holds[_i].is_open = true;
    ceria_close(s);
}
END_TEST

static ceria_status pass_time(const ceria_call *call, void *data) {
    (void)call, (void)data;
    mix.started++;
    sleep_ms(60);
    return CERIA_OK;
}

static ceria_status spawn_two_children(const ceria_call *call, void *runs) {
    const ceria_handle first = ceria_spawn(call->scheduler, &(ceria_job){ACT(pass_time, NULL)});
    await_count(&mix.started, 1);
    ceria_spawn(call->scheduler, &(ceria_job){ACT(count_up, runs), .wait_for = &first, .wait_count = 1});
    return CERIA_OK;
}

static ceria_status spawn_parent_now(void *runs, ceria_error *error) {
    (void)error;
    ceria_spawn(mix.scheduler, &(ceria_job){ACT(spawn_two_children, runs)});
    return CERIA_OK;
}

static void *run_parent_immediately(void *runs) {
    ceria_run_immediately(mix.scheduler, CERIA_SMALL_JOBS, spawn_parent_now, runs, NULL);
    return NULL;
}

/* The backup worker takes the first child, and then leaves the only worker to a thread that needs no more
 * than its own job. By then the parent's thread is asleep. */
START_TEST(a_parent_in_immediate_mode_is_woken_for_its_children) {
    mix.scheduler = open_workers(1);
    mix.started = 0;
    atomic_int runs = 0;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, run_parent_immediately, &runs), 0);
    await_count(&mix.started, 1);
    const ceria_handle job = ceria_spawn(mix.scheduler, &(ceria_job){ACT(pass_time, NULL)});
    ck_assert_int_eq(ceria_wait(mix.scheduler, job, NULL), CERIA_OK);
    ck_assert_msg(reaches(&runs, 1), "the second child never ran");
    pthread_join(thread, NULL);
    ceria_close(mix.scheduler);
}
END_TEST

enum { WIDTH = 48, STEPS = 12 };

/* Sums the row before, and now and then stalls. */
CERIA_TASK(sum_row, (IN(uint32_t, row), OUT(uint32_t, cell), PARAM(uint32_t, salt)), {
    uint32_t sum = salt + 3 * *cell;
    for (size_t i = 0; i < WIDTH; i++)
        sum += row[i];
    if (sum % 101 == 0)
        sleep_ms(0.3);
    *cell = sum;
    return CERIA_OK;
});

static void spawn_all_to_all(ceria_scheduler *s, ceria_view rows) {
    const size_t row_bytes = WIDTH * sizeof(uint32_t);
    for (uint32_t i = 0; i < STEPS * WIDTH; i++) {
        const ceria_view before = ceria_slice(rows, (i / WIDTH + 1) % 2 * row_bytes, row_bytes);
        const ceria_view cell = ceria_slice(rows, i % (2 * WIDTH) * sizeof(uint32_t), sizeof(uint32_t));
        ceria_spawn(
            s, &(ceria_job){.task = &sum_row, .in = {before}, .out = {cell}, .params = &(sum_row_params){i}});
    }
}

START_TEST(jobs_keep_their_order_when_a_batch_or_a_round_is_taken_over) {
    setenv("CERIA_DISPATCH", WAYS[2 + _i % 2], 1);
    ceria_scheduler *const s = open_workers(WORKERS[_i / 2]);
    unsetenv("CERIA_DISPATCH");
    uint32_t cells[2 * WIDTH] = {0}, expected[2 * WIDTH] = {0};
    const ceria_view rows = ceria_wrap(s, cells, sizeof cells);
    ceria_record(s, NULL);
    spawn_all_to_all(s, rows);
    ceria_graph *const graph = ceria_end_recording(s, NULL);
    for (uint64_t round = 0; round < 30 * setting("CERIA_TEST_SCALE", 1); round++) {
        if (round % 2)
            spawn_all_to_all(s, rows);
        else
            ceria_replay(s, graph, NULL);
        for (uint32_t i = 0; i < STEPS * WIDTH; i++) {
            uint32_t *const cell = &expected[i % (2 * WIDTH)];
            *cell = i + 3 * *cell;
            for (size_t x = 0; x < WIDTH; x++)
                *cell += expected[(size_t)(i / WIDTH + 1) % 2 * WIDTH + x];
        }
        finish(s);
        ck_assert_mem_eq(cells, expected, sizeof cells);
    }
    ceria_close(s);
}
END_TEST

START_TEST(an_unknown_way_of_dispatching_is_refused) {
    ceria_error error;
    setenv("CERIA_DISPATCH", "fastest", 1);
    ck_assert_ptr_null(ceria_open(NULL, &error));
    unsetenv("CERIA_DISPATCH");
    assert_fails(error.status, error, CERIA_INVALID, "CERIA_DISPATCH is \"fastest\"");
}
END_TEST

void add_tests(TCase *tests) {
    const int rounds = COUNT(WORKERS) * COUNT(WAYS);
    tcase_add_loop_test(tests, long_jobs_after_short_ones_overlap, 0, rounds);
    tcase_add_loop_test(tests, long_children_after_short_ones_overlap, 0, 2 * COUNT(WORKERS));
    tcase_add_loop_test(tests, long_nodes_of_a_graph_that_was_short_overlap, 0, rounds);
    tcase_add_loop_test(tests, long_indices_of_a_loop_that_was_short_overlap, 0, rounds);
    tcase_add_loop_test(tests, long_chunks_of_a_range_overlap, 0, COUNT(WORKERS));
    tcase_add_loop_test(tests, long_chunks_overlap_in_immediate_mode, 0, COUNT(WORKERS));
    tcase_add_loop_test(tests, long_calls_after_small_ones_use_all_workers, 0, 2 * COUNT(WORKERS));
    tcase_add_loop_test(tests, long_indices_overlap_in_deeply_nested_loops, 1, 33);
    tcase_add_loop_test(tests, small_calls_do_not_wait_for_a_long_job_on_the_backup_worker, 0, 3);
    tcase_add_test(tests, a_parent_in_immediate_mode_is_woken_for_its_children);
    tcase_add_loop_test(tests, jobs_keep_their_order_when_a_batch_or_a_round_is_taken_over, 0, 2 * 3);
    tcase_add_test(tests, an_unknown_way_of_dispatching_is_refused);
}
