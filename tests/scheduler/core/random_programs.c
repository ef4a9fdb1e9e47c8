/* Seeded random programs must give what a sequential run gives. CERIA_TEST_SCALE multiplies their number, and
 * CERIA_TEST_SEED is added to their seeds. */
#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"
#include "scheduler/program.h"
#include "support/random.h"

#include <stdlib.h>

static const unsigned WORKERS[] = {1, 2, 3, 4, 8, 16};

typedef struct trial {
    ceria_scheduler *scheduler;
    uint64_t seed;
    program program;
    uint8_t *memory, *expected[BUFFERS], *poisoned[BUFFERS];
    ceria_view views[BUFFERS];
} trial;

/* One buffer is wrapped, and one allocated. */
static void set_up(trial *t, program_style style) {
    make_program(&t->program, t->seed, style);
    const size_t bytes = t->program.bytes;
    t->memory = calloc(1 + 2 * BUFFERS, bytes);
    ck_assert_ptr_nonnull(t->memory);
    for (size_t i = 0; i < BUFFERS; i++) {
        t->expected[i] = t->memory + (1 + i) * bytes;
        t->poisoned[i] = t->memory + (1 + BUFFERS + i) * bytes;
    }
    uint64_t state = t->seed;
    for (size_t i = 0; i < bytes; i++)
        t->memory[i] = t->expected[0][i] = (uint8_t)random_bits(&state);
    t->views[0] = ceria_wrap(t->scheduler, t->memory, bytes);
    t->views[1] = ceria_alloc(t->scheduler, bytes);
}

static void compare_and_clean_up(trial *t) {
    const uint8_t *const real[BUFFERS] = {t->memory, ceria_acquire(t->scheduler, t->views[1], NULL)};
    ck_assert_ptr_nonnull(real[1]);
    for (size_t buffer = 0; buffer < BUFFERS; buffer++) {
        for (size_t i = 0; i < t->program.bytes; i++)
            if (real[buffer][i] != t->expected[buffer][i] && !t->poisoned[buffer][i])
                ck_abort_msg("seed %llu: byte %zu of buffer %zu differs", (unsigned long long)t->seed, i,
                             buffer);
        ceria_free(t->scheduler, t->views[buffer]);
    }
    finish(t->scheduler);
    free(t->memory);
}

static void try_spawning(trial *t) {
    step *const steps = t->program.steps;
    const size_t count = t->program.top_count;
    spawn_steps(t->scheduler, t->views, steps, count);
    const bool is_good = ceria_wait_all(t->scheduler, NULL) == CERIA_OK;
    for (size_t i = 0; i < count; i++)
        steps[i].outcome = ceria_wait(t->scheduler, steps[i].handle, NULL);
    ceria_status expected[MAX_STEPS];
    if (run_steps(t->expected, t->poisoned, t->program.bytes, steps, count, expected) != is_good)
        ck_abort_msg("seed %llu: the wait is wrong", (unsigned long long)t->seed);
    for (size_t i = 0; i < count; i++)
        if (steps[i].outcome != expected[i])
            ck_abort_msg("seed %llu: step %zu gave %d, not %d", (unsigned long long)t->seed, i,
                         steps[i].outcome, expected[i]);
}

static ceria_status run_look(const ceria_call *call) {
    (void)call;
    return CERIA_OK;
}

/* A graph must use a buffer for it to be swapped. */
static const ceria_arg look_args[] = {{.role = CERIA_INPUT, .name = "a"}, {.role = CERIA_INPUT, .name = "b"}};
static const ceria_task look = {.name = "look", .args = look_args, .arg_count = 2, .run = run_look};

static bool is_third(size_t rounds, void *data) {
    (void)data;
    return rounds == 3;
}

/* Records on stand-ins. Enough rounds are run for a graph of short jobs to try each way. */
static void try_replaying(trial *t) {
    ceria_scheduler *const s = t->scheduler;
    const ceria_view stand_ins[BUFFERS] = {ceria_alloc(s, t->program.bytes),
                                           ceria_alloc(s, t->program.bytes)};
    const ceria_swap swaps[] = {{stand_ins[0], t->views[0]}, {stand_ins[1], t->views[1]}};
    ceria_error error;
    assert_ok(ceria_record(s, &error), error);
    ceria_spawn(s, &(ceria_job){.task = &look,
                                .in = {ceria_slice(stand_ins[0], 0, 0), ceria_slice(stand_ins[1], 0, 0)}});
    spawn_steps(s, stand_ins, t->program.steps, t->program.top_count);
    ceria_graph *const graph = ceria_end_recording(s, &error);
    ck_assert_msg(graph, "%s", error.message);
    const bool warms_up = t->seed % 2; /* so that failures meet the other ways too */
    for (size_t i = 0; warms_up && i < 1 + t->seed / 2 % 2; i++)
        ceria_wait(s, ceria_replay(s, graph, NULL), NULL);
    step_params params[MAX_STEPS];
    ceria_change changes[MAX_STEPS];
    ceria_replay_options options = {.swaps = swaps, .swap_count = BUFFERS, .changes = changes};
    for (const step *job = t->program.steps; options.change_count < t->program.top_count; job++) {
        params[options.change_count] = (step_params){job, {t->views[0], t->views[1]}};
        changes[options.change_count] = (ceria_change){job->handle, &params[options.change_count]};
        options.change_count++;
    }
    ceria_replay(s, graph, &options);
    options.until = is_third;
    ceria_replay(s, graph, &options);
    for (size_t i = 0; i < BUFFERS; i++)
        ceria_free(s, stand_ins[i]);
    ceria_free_graph(s, graph);
    bool is_good = true;
    for (size_t round = 0; round < 4 && is_good; round++)
        is_good = run_steps(t->expected, t->poisoned, t->program.bytes, t->program.steps,
                            t->program.top_count, NULL);
    if ((ceria_wait_all(s, NULL) == CERIA_OK) != is_good)
        ck_abort_msg("seed %llu: the wait is wrong", (unsigned long long)t->seed);
}

static bool is_observed;

static void try_programs(int round, uint64_t usual_count, program_style style, void (*attempt)(trial *)) {
    static trial t;
    const uint64_t count = usual_count * setting("CERIA_TEST_SCALE", 1);
    const uint64_t first = setting("CERIA_TEST_SEED", 0) + (uint64_t)round * count;
    for (uint64_t i = 0; i < count; i++) {
        if (i % 32 == 0) {
            static const size_t limits[] = {0, 0, 1, 7, 40};
            ceria_close(t.scheduler);
            t.scheduler = open_with((ceria_options){.workers = WORKERS[round],
                                                    .max_pending = limits[(i / 32 + round) % COUNT(limits)],
                                                    .backends = mock_backends,
                                                    .trace = is_observed ? "/dev/null" : NULL,
                                                    .dot = is_observed ? "/dev/null" : NULL,
                                                    .log_bytes = 1 << 20});
        }
        t.seed = first + i;
        program_style chosen = style;
        chosen.has_failures = t.seed % 3 == 0;
        chosen.has_cancels &= t.seed % 4 == 0;
        set_up(&t, chosen);
        attempt(&t);
        compare_and_clean_up(&t);
    }
    ceria_close(t.scheduler);
    t.scheduler = NULL;
}

START_TEST(spawned_jobs_equal_a_sequential_run) {
    try_programs(_i, 180, (program_style){.has_cancels = true}, try_spawning);
    try_programs(_i, 100, (program_style){.has_cancels = true, .is_plain = true}, try_spawning);
}
END_TEST

START_TEST(each_way_of_dispatching_equals_a_sequential_run) {
    static const char *const ways[] = {"edges", "order", "schedule"};
    const int round = 1 + _i % 4;
    setenv("CERIA_DISPATCH", ways[_i / 4], 1);
    try_programs(round, 20, (program_style){.has_cancels = true}, try_spawning);
    try_programs(round, 60, (program_style){.has_cancels = true, .is_plain = true}, try_spawning);
    try_programs(round, 30, (program_style){.is_plain = true}, try_replaying);
    unsetenv("CERIA_DISPATCH");
}
END_TEST

START_TEST(jobs_on_several_devices_equal_a_sequential_run) {
    try_programs(_i, 60, (program_style){.has_cancels = true, .has_devices = true}, try_spawning);
}
END_TEST

START_TEST(replays_equal_a_sequential_run) {
    try_programs(_i, 50, (program_style){0}, try_replaying);
    try_programs(_i, 50, (program_style){.is_plain = true}, try_replaying);
    try_programs(_i, 15, (program_style){.has_devices = true}, try_replaying);
}
END_TEST

START_TEST(fused_jobs_equal_a_sequential_run) {
    try_programs(_i, 6, (program_style){.is_wide = true, .has_cancels = true}, try_spawning);
    try_programs(_i, 2, (program_style){.is_wide = true, .has_devices = true}, try_spawning);
    try_programs(_i, 30, (program_style){.is_tall = true}, try_replaying);
}
END_TEST

START_TEST(observed_jobs_equal_a_sequential_run) {
    is_observed = true;
    try_programs(_i, 20, (program_style){.has_cancels = true, .has_devices = true}, try_spawning);
    try_programs(_i, 10, (program_style){.is_plain = true}, try_replaying);
    try_programs(_i, 4, (program_style){.is_tall = true}, try_replaying);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, each_way_of_dispatching_equals_a_sequential_run, 0, 3 * 4);
    tcase_add_loop_test(tests, observed_jobs_equal_a_sequential_run, 0, 4);
    tcase_add_loop_test(tests, spawned_jobs_equal_a_sequential_run, 0, COUNT(WORKERS));
    tcase_add_loop_test(tests, jobs_on_several_devices_equal_a_sequential_run, 0, COUNT(WORKERS));
    tcase_add_loop_test(tests, replays_equal_a_sequential_run, 0, COUNT(WORKERS));
    tcase_add_loop_test(tests, fused_jobs_equal_a_sequential_run, 0, COUNT(WORKERS));
}
