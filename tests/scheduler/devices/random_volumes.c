/* Seeded random programs of stencils on boxes must give what a sequential run gives: fused, checked, traced,
 * and on devices that are short of memory. CERIA_TEST_PROGRAMS and CERIA_TEST_SEED choose more, or others. */
#include "kernels.h"
#include "scheduler/volume_program.h"

#include <config.h>
#include <stdlib.h>

static void try_program(ceria_scheduler *s, volume_program program, uint64_t seed, bool records) {
    uint32_t *found[VOLUMES], *expected[VOLUMES];
    ceria_view buffers[VOLUMES];
    for (size_t i = 0; i < VOLUMES; i++) {
        found[i] = random_words(program.cells, seed + i);
        expected[i] = random_words(program.cells, seed + i);
        buffers[i] = ceria_wrap(s, found[i], program.cells * sizeof(uint32_t));
    }
    ck_assert(!records || ceria_record(s, NULL) == CERIA_OK);
    spawn_volume_steps(s, &program, buffers);
    ceria_error error;
    ceria_graph *const graph = records ? ceria_end_recording(s, &error) : NULL;
    ck_assert_msg(graph || !records, "seed %llu: %s", (unsigned long long)seed, error.message);
    if (graph)
        ceria_replay(s, graph, NULL);
    ceria_free_graph(s, graph);
    run_volume_steps(&program, buffers, expected);
    for (size_t i = 0; i < VOLUMES; i++)
        ceria_free(s, buffers[i]);
    if (ceria_wait_all(s, &error) != CERIA_OK)
        ck_abort_msg("seed %llu: %s", (unsigned long long)seed, error.message);
    for (size_t i = 0; i < VOLUMES; i++) {
        if (memcmp(found[i], expected[i], program.cells * sizeof(uint32_t)) != 0)
            ck_abort_msg("seed %llu: volume %zu differs", (unsigned long long)seed, i);
        free(found[i]);
        free(expected[i]);
    }
}

/* Recorded jobs are fused whatever their size. */
static void try_programs(int round, uint64_t usual_count, ceria_options options, volume_style style) {
    ceria_scheduler *const s = open_with(options);
    const uint64_t count = setting("CERIA_TEST_PROGRAMS", usual_count);
    const uint64_t first = setting("CERIA_TEST_SEED", 0) + (uint64_t)round * count;
    for (uint64_t seed = first; seed < first + count; seed++) {
        volume_program program;
        make_volume_program(&program, seed, style);
        try_program(s, program, seed, style.device_count ? seed % 4 == 0 : seed % 4 != 0);
    }
    ceria_close(s);
}

/* With so small a cache, even small planes are cut into bands of rows. */
START_TEST(fused_programs_equal_a_sequential_run) {
    ceria_machine caches = *ceria_get_machine();
    caches.l2_bytes = (size_t)2048 << _i;
    ceria_set_caches(&caches);
    try_programs(_i, 60,
                 (ceria_options){.workers = 1 + (unsigned)_i,
                                 .trace = _i == 1 ? "/dev/null" : NULL,
                                 .dot = _i == 1 ? "/dev/null" : NULL},
                 (volume_style){0});
}
END_TEST

START_TEST(the_checking_mode_accepts_the_programs) {
    setenv("CERIA_CHECK", "1", 1);
    try_programs(0, 6, (ceria_options){0}, (volume_style){0});
}
END_TEST

START_TEST(programs_on_small_devices_equal_a_sequential_run) {
    static const char *const devices[] = {"cpu", "cell", "mock:0", "mock:1", "any"};
    setenv("CERIA_BACKEND_PATH", CELL_FOLDER, 1);
    const ceria_backend backend = _i % 2 ? mock_with_marks() : mock_backend;
    mock.traits[0] = (mock_traits){.is_lazy = true, .shares = _i == 0, .is_connected = true};
    mock.traits[1] =
        (mock_traits){.is_lazy = _i != 1, .real_bytes = (size_t)6000 << _i, .is_connected = true};
    try_programs(_i, 30,
                 (ceria_options){.workers = 1 + (unsigned)_i,
                                 .backends = (const ceria_backend *[]){&backend, NULL},
                                 .device_memory = 120 << 10},
                 (volume_style){.devices = devices, .device_count = COUNT(devices)});
    ck_assert(mock.indices[0] && mock.indices[1] && !mock.live_buffers);
}
END_TEST

enum { SIDE = 32, INNER = SIDE - 2 };

/* Steps from the whole of one cube to the inside of the other. */
static volume_program jacobi_steps(const ceria_task *task, const char *device) {
    volume_program program = {{SIDE, SIDE, SIDE}, (size_t)SIDE * SIDE * SIDE, .count = MOST_VOLUME_STEPS};
    for (size_t i = 0; i < program.count; i++)
        program.steps[i] = (volume_step){.task = task,
                                         .in = {i % 2, {0, 0, 0}, {SIDE, SIDE, SIDE}, SIDE},
                                         .out = {1 - i % 2, {1, 1, 1}, {INNER, INNER, INNER}, SIDE},
                                         .range = {INNER, INNER, INNER},
                                         .device = device};
    return program;
}

START_TEST(a_cube_is_streamed_through_a_device_that_holds_a_few_planes) {
    mock.traits[0] = (mock_traits){.is_lazy = true, .memory_bytes = 14 * sizeof(uint32_t) * SIDE * SIDE};
    ceria_scheduler *const s = open_with((ceria_options){.workers = 2, .backends = mock_backends});
    try_program(s, jacobi_steps(ghost_stencil, "mock:0"), 1, false);
    ceria_close(s);
    ck_assert_uint_eq(mock.indices[0], (size_t)MOST_VOLUME_STEPS * INNER * INNER * INNER);
    ck_assert_uint_eq(mock.bytes_down, mock.indices[0] * sizeof(uint32_t));
    ck_assert_int_gt(mock.overlaps, 0);
}
END_TEST

static atomic_int parts;

static ceria_status run_slowly(const ceria_call *call) {
    sleep_ms(2e-4 * INNER * (double)((call->end[1] - call->begin[1]) * (call->end[2] - call->begin[2])));
    return ghost_stencil->run(call);
}

static ceria_status run_and_count_parts(const ceria_call *call) {
    parts += call->end[2] - call->begin[2] < INNER;
    return ghost_stencil->run(call);
}

START_TEST(a_cube_is_split_among_devices) {
    mock.traits[0] = (mock_traits){.is_lazy = true, .per_index = 60};
    mock.traits[1] = (mock_traits){.is_lazy = true, .per_index = 150};
    mock.own_body = run_and_count_parts;
    ceria_task special = *ghost_stencil;
    special.name = "special";
    special.run = run_slowly;
    special.grain = (size_t)INNER * INNER;
    ceria_scheduler *const s = open_with((ceria_options){.workers = 2, .backends = mock_backends});
    for (uint64_t round = 0; round < 2 || (round < 50 && !parts); round++)
        try_program(s, jacobi_steps(&special, "any"), round, false);
    ceria_close(s);
    ck_assert(parts > 0 && mock.indices[0] && mock.indices[1]);
}
END_TEST

#ifdef HAVE_OPENCL
static const char *const mark_source[] = {
    "__kernel void mark(CERIA_VOLUME_BUFFER(cells)) {"
    "    CERIA_VOLUME_ROW(uint, cells, get_global_id(1), get_global_id(2))[get_global_id(0)] = 1;"
    "}",
    NULL};

START_TEST(device_source_finds_the_rows_of_a_box) {
    const ceria_arg cells = {.role = CERIA_OUTPUT, .name = "cells", .size = 4, .flags = CERIA_VOLUME};
    const ceria_task mark = {"mark", &cells, 1, .source = mark_source, .entry = "mark"};
    uint32_t found[3][3][2] = {{{0}}};
    const uint32_t expected[3][3][2] = {[1] = {{0, 0}, {0, 1}, {0, 1}}, [2] = {{0, 0}, {0, 1}, {0, 1}}};
    ceria_scheduler *const s = open_with((ceria_options){.device = "opencl"});
    const ceria_view volume = ceria_volume(ceria_wrap(s, found, sizeof found), 8, 3);
    ceria_spawn(
        s, &(ceria_job){.task = &mark, .out = {ceria_box(volume, 4, 1, 1, 4, 2, 2)}, .range = {1, 2, 2}});
    finish(s);
    ceria_close(s);
    ck_assert_mem_eq(found, expected, sizeof found);
}
END_TEST

START_TEST(programs_on_a_small_opencl_device_equal_a_sequential_run) {
    static const char *const devices[] = {"cpu", "opencl", "opencl"};
    try_programs(0, 12, (ceria_options){.workers = 2, .device_memory = 60 << 10},
                 (volume_style){.devices = devices, .device_count = COUNT(devices), .has_one_kernel = true});
}
END_TEST
#endif

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, fused_programs_equal_a_sequential_run, 0, 4);
    tcase_add_test(tests, the_checking_mode_accepts_the_programs);
    tcase_add_loop_test(tests, programs_on_small_devices_equal_a_sequential_run, 0, 3);
    tcase_add_test(tests, a_cube_is_streamed_through_a_device_that_holds_a_few_planes);
    tcase_add_test(tests, a_cube_is_split_among_devices);
#ifdef HAVE_OPENCL
    tcase_add_test(tests, device_source_finds_the_rows_of_a_box);
    tcase_add_test(tests, programs_on_a_small_opencl_device_equal_a_sequential_run);
#endif
}
