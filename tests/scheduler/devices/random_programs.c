/* Seeded random programs of kernels, placed at random on devices that are short of memory, must give what a
 * sequential run gives. CERIA_TEST_PROGRAMS and CERIA_TEST_SEED choose more, or others. */
#include "kernels.h"
#include "support/random.h"

#include <config.h>
#include <stdlib.h>

/* Ranges are all of one or two shapes of work-group, since PoCL compiles a kernel again for each. */
enum { BUFFERS = 6, STEPS = 40, PITCH = 96, MIN_WIDTH = 17, MAX_WIDTH = 64, DEVICE_MEMORY = 200 << 10 };
static const size_t ROWS[BUFFERS] = {40, 60, 180, 190, 200, 700}; /* the last fits no device */
static const size_t WORD = sizeof(uint32_t);

typedef struct trial {
    ceria_scheduler *scheduler;
    const char *const *devices;
    size_t device_count;
    uint64_t seed, state;
    uint32_t *memory[BUFFERS], *expected[BUFFERS]; /* odd buffers are allocated, and have no `memory` */
    ceria_view views[BUFFERS];
} trial;

static size_t below(trial *t, size_t limit) {
    return random_below(&t->state, limit);
}

static ceria_view pick_view(trial *t, size_t buffer, size_t width, size_t height) {
    if (below(t, 3) == 0)
        return ceria_slice(t->views[buffer], WORD * below(t, ROWS[buffer] * PITCH - width * height + 1),
                           WORD * width * height);
    return ceria_tile(ceria_matrix(t->views[buffer], WORD * PITCH), WORD * below(t, PITCH - width + 1),
                      below(t, ROWS[buffer] - height + 1), WORD * width, height);
}

static ceria_span expected_span(const trial *t, size_t buffer, ceria_view view, size_t width) {
    return (ceria_span){(char *)t->expected[buffer] + view.offset, view.row_bytes, view.rows,
                        view.pitch ? view.pitch : WORD * width};
}

static ceria_status run_parent(const ceria_call *call) {
    ceria_job child = *(const ceria_job *)call->params;
    child.params = (const ceria_job *)call->params + 1;
    ceria_spawn(call->scheduler, &child);
    return CERIA_OK;
}

static void spawn_as_child(ceria_scheduler *scheduler, ceria_job job) {
    static const ceria_arg args[] = {{.role = CERIA_INPUT, .name = "in"},
                                     {.role = CERIA_OUTPUT, .name = "out", .flags = CERIA_IN_PLACE}};
    struct params {
        ceria_job job;
        uint32_t salt;
    } params = {job, *(const uint32_t *)job.params};
    static const ceria_task parent = {
        .name = "parent", .args = args, .arg_count = 2, .params_size = sizeof params, .run = run_parent};
    ceria_spawn(scheduler,
                &(ceria_job){.task = &parent, .in = {job.in[0]}, .out = {job.out[0]}, .params = &params});
}

static void await_output(trial *t, ceria_handle job, size_t buffer, ceria_span expected) {
    ceria_error error;
    assert_ok(below(t, 2) ? ceria_wait(t->scheduler, job, &error) : watch(t->scheduler, job, &error), error);
    const char *const found =
        (char *)t->memory[buffer] + ((char *)expected.data - (char *)t->expected[buffer]);
    for (size_t at = 0, row = 0; row < expected.rows; row++, at += expected.pitch)
        if (memcmp(found + at, (char *)expected.data + at, expected.row_bytes) != 0)
            ck_abort_msg("seed %llu: a job's output differs after the wait", (unsigned long long)t->seed);
}

static void take_step(trial *t) {
    static const ceria_task *const tasks[] = {&stencil, &mix, &lookup, &scatter};
    const ceria_task *const task = tasks[below(t, COUNT(tasks))];
    const bool is_in_place = task == &mix && below(t, 2), is_line = task == &mix && below(t, 2);
    const size_t to = below(t, BUFFERS), from = is_in_place ? to : (to + 1 + below(t, BUFFERS - 1)) % BUFFERS;
    const size_t rows = ROWS[from] < ROWS[to] ? ROWS[from] : ROWS[to];
    const size_t height = is_line ? 1 : below(t, 2) ? rows : 2 + below(t, rows - 1);
    const size_t width = is_line ? 1 + below(t, PITCH) : MIN_WIDTH + below(t, MAX_WIDTH - MIN_WIDTH + 1);
    const uint32_t salt = (uint32_t)random_bits(&t->state);
    const ceria_view out = pick_view(t, to, width, height),
                     in = is_in_place ? out : pick_view(t, from, width, height);
    const ceria_job job = {.task = task,
                           .in = {in},
                           .out = {out},
                           .params = &salt,
                           .range = {width, height},
                           .device = t->devices[below(t, t->device_count)]};
    ceria_handle handle = {0, 0};
    if (below(t, 10) == 0)
        spawn_as_child(t->scheduler, job);
    else
        handle = ceria_spawn(t->scheduler, &job);
    const ceria_span spans[] = {expected_span(t, from, in, width), expected_span(t, to, out, width)};
    task->run(&(ceria_call){.end = {width, height, 1},
                            .range = (size_t[]){width, height, 1},
                            .in = spans,
                            .out = spans + 1,
                            .params = &salt});
    if (handle.id && t->memory[to] && below(t, 6) == 0)
        await_output(t, handle, to, spans[1]);
}

/* The program also changes a word, which no device may then miss. */
static void compare_and_change(trial *t, size_t buffer, uint32_t *words) {
    const size_t count = ROWS[buffer] * PITCH, changed = below(t, count);
    if (!words || memcmp(words, t->expected[buffer], count * WORD) != 0)
        ck_abort_msg("seed %llu: buffer %zu differs", (unsigned long long)t->seed, buffer);
    else
        words[changed] = ++t->expected[buffer][changed];
}

static void try_program(trial *t) {
    t->state = t->seed;
    for (size_t i = 0; i < BUFFERS; i++) {
        const size_t count = ROWS[i] * PITCH;
        t->memory[i] = i % 2 ? NULL : random_words(count, t->seed + i);
        t->expected[i] = i % 2 ? calloc(count, WORD) : random_words(count, t->seed + i);
        t->views[i] = i % 2 ? ceria_alloc(t->scheduler, count * WORD)
                            : ceria_wrap(t->scheduler, t->memory[i], count * WORD);
    }
    for (size_t step = 0; step < STEPS; step++) {
        take_step(t);
        const size_t buffer = below(t, (size_t)20 * BUFFERS);
        if (buffer < BUFFERS)
            compare_and_change(t, buffer, ceria_acquire(t->scheduler, t->views[buffer], NULL));
        if (buffer != BUFFERS)
            continue;
        finish(t->scheduler);
        compare_and_change(t, 2, t->memory[2]);
    }
    finish(t->scheduler);
    for (size_t i = 0; i < BUFFERS; i++) {
        compare_and_change(t, i, i % 2 ? ceria_acquire(t->scheduler, t->views[i], NULL) : t->memory[i]);
        ceria_free(t->scheduler, t->views[i]);
    }
    finish(t->scheduler);
    for (size_t i = 0; i < BUFFERS; i++) {
        free(t->memory[i]);
        free(t->expected[i]);
    }
}

static void try_programs(int round, uint64_t usual_count, const char *const *devices, size_t device_count) {
    static const unsigned workers[] = {4, 1, 2, 8};
    setenv("CERIA_BACKEND_PATH", CELL_FOLDER, 1);
    const ceria_backend backend = round < 4 ? mock_backend : mock_with_marks();
    mock.traits[0] = (mock_traits){.is_lazy = true, .shares = round < 6, .is_connected = true};
    mock.traits[1] = (mock_traits){.is_lazy = round != 1,
                                   .shares = round == 2,
                                   .real_bytes = round % 4 == 3 ? 20 << 10
                                                 : round == 4   ? 120 << 10
                                                                : 0,
                                   .allocates_late = round >= 4,
                                   .is_connected = round != 5};
    trial t = {.devices = devices, .device_count = device_count};
    t.scheduler = open_with((ceria_options){.workers = workers[round % 4],
                                            .backends = (const ceria_backend *[]){&backend, NULL},
                                            .device_memory = DEVICE_MEMORY});
    const uint64_t count = setting("CERIA_TEST_PROGRAMS", usual_count);
    const uint64_t first = setting("CERIA_TEST_SEED", 0) + (uint64_t)round * count;
    for (t.seed = first; t.seed < first + count; t.seed++)
        try_program(&t);
    ceria_close(t.scheduler);
    ck_assert_int_eq(mock.live_buffers + mock.live_marks, 0);
}

START_TEST(programs_on_the_cpu_the_cell_and_lazy_devices_equal_a_sequential_run) {
    static const char *const devices[] = {"cpu", "cell", "mock:0", "mock:1", "any"};
    try_programs(_i, 40, devices, COUNT(devices));
}
END_TEST

#ifdef HAVE_OPENCL
START_TEST(programs_on_the_cpu_the_cell_and_opencl_equal_a_sequential_run) {
    static const char *const devices[] = {"cpu", "cell", "opencl", "opencl", "mock:0"};
    try_programs(0, 60, devices, COUNT(devices));
}
END_TEST
#endif

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, programs_on_the_cpu_the_cell_and_lazy_devices_equal_a_sequential_run, 0, 8);
#ifdef HAVE_OPENCL
    tcase_add_test(tests, programs_on_the_cpu_the_cell_and_opencl_equal_a_sequential_run);
#endif
}
