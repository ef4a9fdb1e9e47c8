/* The scheduler's random programs, on buffers that are placed at random, must give what a sequential run
 * gives. CERIA_TEST_SCALE multiplies their number. */
#include "scenarios.h"
#include "scheduler/mock_device.h"
#include "scheduler/program.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

typedef struct trial {
    ceria_scheduler *scheduler;
    uint64_t seed;
    program program;
    uint8_t *memory, *expected[BUFFERS], *poisoned[BUFFERS];
    ceria_view views[BUFFERS]; /* with rows of one byte, so that a block may end anywhere */
} trial;

static ceria_view place_at_random(trial *t, uint64_t *state) {
    const size_t bytes = t->program.bytes, pitch = t->program.steps->out.pitch;
    switch (random_below(state, 8)) {
    case 0:
        return ceria_matrix(ceria_alloc(t->scheduler, bytes), 1);
    case 1:
        return ceria_matrix(ceria_alloc_on(t->scheduler, random_below(state, 9), bytes), 1);
    case 2:
    case 3:
        return ceria_alloc_spread(t->scheduler, bytes, 1, 0);
    case 4:
        return ceria_alloc_spread(t->scheduler, bytes, 1, bytes / 11 + random_below(state, bytes / 3));
    default:
        return ceria_alloc_spread(t->scheduler, bytes, 1,
                                  pitch * (1 + bytes / pitch / (2 + random_below(state, 7))));
    }
}

static void set_up(trial *t, program_style style) {
    make_program(&t->program, t->seed, style);
    const size_t bytes = t->program.bytes;
    t->memory = calloc(1 + 2 * BUFFERS, bytes);
    expect(t->memory);
    uint64_t state = t->seed;
    for (size_t i = 0; i < BUFFERS; i++) {
        t->expected[i] = t->memory + (1 + i) * bytes;
        t->poisoned[i] = t->memory + (1 + BUFFERS + i) * bytes;
        t->views[i] = place_at_random(t, &state);
    }
    for (size_t i = 0; i < bytes; i++)
        t->expected[0][i] = (uint8_t)random_bits(&state);
    fill_share(t->scheduler, t->views[0], t->expected[0]);
}

static void compare_and_clean_up(trial *t) {
    for (size_t buffer = 0; buffer < BUFFERS; buffer++) {
        memcpy(t->memory, t->expected[buffer], t->program.bytes);
        fetch_share(t->scheduler, t->views[buffer], t->memory);
        for (size_t i = 0; i < t->program.bytes; i++)
            expect_that(t->memory[i] == t->expected[buffer][i] || t->poisoned[buffer][i],
                        "seed %llu: byte %zu of buffer %zu differs", (unsigned long long)t->seed, i, buffer);
        ceria_free(t->scheduler, t->views[buffer]);
    }
    free(t->memory);
}

/* A job that one process would skip may run here, where the strips that it needs did not fail. */
static void try_spawning(trial *t) {
    step *const steps = t->program.steps;
    const size_t count = t->program.top_count;
    spawn_steps(t->scheduler, t->views, steps, count);
    const bool is_good = ceria_wait_all(t->scheduler, &error) == CERIA_OK;
    expect_that(is_good || error.status == CERIA_CANCELLED || strstr(error.message, "on purpose"),
                "seed %llu: %s", (unsigned long long)t->seed, error.message);
    for (size_t i = 0; i < count && !is_good; i++)
        steps[i].outcome = ceria_wait(t->scheduler, steps[i].handle, NULL);
    ceria_status expected[MAX_STEPS];
    expect_that(run_steps(t->expected, t->poisoned, t->program.bytes, steps, count, expected) == is_good,
                "seed %llu: the wait is wrong", (unsigned long long)t->seed);
    for (size_t i = 0; i < count; i++)
        expect_that(steps[i].outcome == expected[i] || expected[i] == CERIA_SKIPPED,
                    "seed %llu: step %zu gave %d, not %d", (unsigned long long)t->seed, i, steps[i].outcome,
                    expected[i]);
}

static bool is_third(size_t rounds, void *data) {
    (void)data;
    return rounds == 3;
}

static void try_replaying(trial *t) {
    ceria_scheduler *const s = t->scheduler;
    expect_ok(ceria_record(s, &error));
    spawn_steps(s, t->views, t->program.steps, t->program.top_count);
    ceria_graph *const graph = ceria_end_recording(s, &error);
    expect_that(graph, "%s", error.message);
    ceria_replay(s, graph,
                 t->seed % 2 ? &(ceria_replay_options){.rounds = 3}
                             : &(ceria_replay_options){.until = is_third});
    ceria_free_graph(s, graph);
    bool is_good = true;
    for (size_t round = 0; round < 3; round++)
        is_good &= run_steps(t->expected, t->poisoned, t->program.bytes, t->program.steps,
                             t->program.top_count, NULL);
    for (size_t i = 0; i < BUFFERS && !is_good; i++)
        memset(t->poisoned[i], 1, t->program.bytes);
    expect_that((ceria_wait_all(s, NULL) == CERIA_OK) == is_good, "seed %llu: the wait is wrong",
                (unsigned long long)t->seed);
}

static void try_programs(uint64_t usual_count, program_style style, void (*attempt)(trial *)) {
    static trial t;
    static uint64_t openings;
    static const size_t limits[] = {0, 1, 0, 40};
    const char *const scale = getenv("CERIA_TEST_SCALE");
    const uint64_t count = usual_count * (scale ? strtoull(scale, NULL, 10) : 1);
    for (uint64_t i = 0; i < count; i++) {
        if (i % 9 == 0) {
            ceria_close(t.scheduler);
            MPI_Bcast(&openings, 1, MPI_UINT64_T, 0, team);
            tag_count = (int)(openings % 3); /* so that they run out within a job */
            t.scheduler = open_team((ceria_options){.workers = 1 + (unsigned)(openings + rank) % 3,
                                                    .max_pending = limits[openings % COUNT(limits)],
                                                    .backends = mock_backends});
            openings++;
        }
        t.seed = rank_count * count + i;
        program_style chosen = style;
        chosen.has_no_lists = true;
        chosen.has_failures = t.seed % 3 == 0;
        chosen.has_cancels &= t.seed % 4 == 0;
        set_up(&t, chosen);
        attempt(&t);
        compare_and_clean_up(&t);
    }
    ceria_close(t.scheduler);
    t.scheduler = NULL;
    tag_count = 0;
}

static void spawned_jobs_equal_a_sequential_run(void) {
    try_programs(18, (program_style){.has_cancels = true}, try_spawning);
    try_programs(2, (program_style){.is_wide = true}, try_spawning);
}

static void jobs_on_devices_equal_a_sequential_run(void) {
    try_programs(6, (program_style){.has_devices = true}, try_spawning);
    try_programs(2, (program_style){.has_devices = true, .is_wide = true}, try_spawning);
}

static void replays_equal_a_sequential_run(void) {
    try_programs(4, (program_style){0}, try_replaying);
    try_programs(4, (program_style){.is_tall = true}, try_replaying);
}

const scenario program_scenarios[] = {SCENARIO(spawned_jobs_equal_a_sequential_run, 1),
                                      SCENARIO(jobs_on_devices_equal_a_sequential_run, 1),
                                      SCENARIO(replays_equal_a_sequential_run, 1),
                                      {0}};
