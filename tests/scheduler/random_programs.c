/* Seeded random programs must give what a sequential run gives. To run more or others, set
 * CERIA_TEST_PROGRAMS to the number for each loop test, and CERIA_TEST_SEED to the first seed. */
#include "helpers.h"
#include "mock_device.h"
#include "program.h"
#include "support/random.h"

#include <stdlib.h>

static const unsigned WORKERS[] = {1, 2, 3, 4, 8, 16};

static uint64_t setting(const char *name, uint64_t usual) {
    const char *const text = getenv(name);
    return text ? strtoull(text, NULL, 10) : usual;
}

typedef struct trial {
    ceria_scheduler *scheduler;
    uint64_t seed;
    program program;
    uint8_t *memory, *expected[BUFFERS], *spoiled[BUFFERS];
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
        t->spoiled[i] = t->memory + (1 + BUFFERS + i) * bytes;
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
            if (real[buffer][i] != t->expected[buffer][i] && !t->spoiled[buffer][i])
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
    if (run_steps(t->expected, t->spoiled, t->program.bytes, steps, count, expected) != is_good)
        ck_abort_msg("seed %llu: the wait is wrong", (unsigned long long)t->seed);
    for (size_t i = 0; i < count; i++)
        if (steps[i].outcome != expected[i])
            ck_abort_msg("seed %llu: step %zu gave %d, not %d", (unsigned long long)t->seed, i,
                         steps[i].outcome, expected[i]);
}

static void try_programs(int round, uint64_t usual_count, program_style style, void (*attempt)(trial *)) {
    static trial t;
    const uint64_t count = setting("CERIA_TEST_PROGRAMS", usual_count);
    const uint64_t first = setting("CERIA_TEST_SEED", 0) + (uint64_t)round * count;
    for (uint64_t i = 0; i < count; i++) {
        if (i % 32 == 0) {
            static const size_t limits[] = {0, 0, 1, 7, 40};
            ceria_close(t.scheduler);
            t.scheduler = open_with((ceria_options){.workers = WORKERS[round],
                                                    .max_pending = limits[(i / 32 + round) % COUNT(limits)],
                                                    .backends = mock_backends});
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
    try_programs(_i, 250, (program_style){.has_cancels = true}, try_spawning);
}
END_TEST

START_TEST(jobs_on_several_devices_equal_a_sequential_run) {
    try_programs(_i, 60, (program_style){.has_cancels = true, .has_devices = true}, try_spawning);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, spawned_jobs_equal_a_sequential_run, 0, COUNT(WORKERS));
    tcase_add_loop_test(tests, jobs_on_several_devices_equal_a_sequential_run, 0, COUNT(WORKERS));
}
