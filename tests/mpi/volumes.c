/* Stencils on boxes, on several ranks. */
#include "scenarios.h"
#include "scheduler/volume_program.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

static const size_t CELL = sizeof(uint32_t);

/* Blocks are the ranks' shares of planes, a few planes, or any number of rows. Or else every rank has all. */
static ceria_view make_matrix(ceria_scheduler *s, const volume_program *program, uint64_t *state) {
    const size_t *const extent = program->extent, rows = extent[1] * extent[2];
    const size_t blocks[] = {ceria_even_share(extent[2], 0, rank_count).count * extent[1],
                             (1 + extent[2] / 7) * extent[1], 1 + rows / 9 + random_below(state, rows)};
    const size_t choice = random_below(state, COUNT(blocks) + 1);
    return choice < COUNT(blocks) ? ceria_alloc_spread(s, rows, extent[0] * CELL, blocks[choice])
                                  : ceria_matrix(ceria_alloc(s, program->cells * CELL), extent[0] * CELL);
}

static void try_program(ceria_scheduler *s, uint64_t seed) {
    volume_program program;
    make_volume_program(&program, seed, (volume_style){0});
    const size_t bytes = program.cells * CELL;
    uint64_t state = seed;
    uint32_t *expected[VOLUMES], *const found = malloc(bytes);
    ceria_view buffers[VOLUMES];
    for (size_t i = 0; i < VOLUMES; i++) {
        expected[i] = malloc(bytes);
        expect(found && expected[i]);
        for (size_t cell = 0; cell < program.cells; cell++)
            expected[i][cell] = (uint32_t)random_bits(&state);
        buffers[i] = make_matrix(s, &program, &state);
        fill_share(s, buffers[i], expected[i]);
    }
    spawn_volume_steps(s, &program, buffers);
    run_volume_steps(&program, buffers, expected);
    expect_ok(ceria_wait_all(s, &error));
    for (size_t i = 0; i < VOLUMES; i++) {
        memcpy(found, expected[i], bytes);
        fetch_share(s, buffers[i], found);
        expect_that(memcmp(found, expected[i], bytes) == 0, "seed %zu: volume %zu differs", (size_t)seed, i);
        ceria_free(s, buffers[i]);
        free(expected[i]);
    }
    free(found);
}

static void random_stencils_equal_a_sequential_run(void) {
    const char *const wanted = getenv("CERIA_TEST_PROGRAMS");
    const uint64_t count = wanted ? strtoull(wanted, NULL, 10) : 6;
    ceria_scheduler *const s = open_team((ceria_options){.workers = 2});
    for (uint64_t i = 0; i < count; i++)
        try_program(s, rank_count * count + i);
    ceria_close(s);
}

static void a_volume_sends_one_plane_to_each_neighbour(void) {
    enum { SIDE = 24, INNER = SIDE - 2, STEPS = 5 };
    ceria_scheduler *const s = open_team((ceria_options){0});
    ceria_view cubes[2];
    for (size_t i = 0; i < 2; i++)
        cubes[i] = ceria_volume(ceria_alloc_spread(s, SIDE, CELL * SIDE * SIDE, 0), CELL * SIDE, SIDE);
    for (size_t step = 0; step < STEPS; step++)
        ceria_spawn(
            s, &(ceria_job){.task = ghost_stencil,
                            .in = {cubes[step % 2]},
                            .out = {ceria_box(cubes[1 - step % 2], CELL, 1, 1, CELL * INNER, INNER, INNER)},
                            .params = &(uint32_t){0},
                            .range = {INNER, INNER, INNER}});
    expect_ok(ceria_wait_all(s, &error));
    const ceria_mpi_traffic traffic = ceria_mpi_count_traffic(s);
    expect_count(traffic.messages, STEPS * ((rank > 0) + (rank + 1 < rank_count)));
    /* The walls at the ends of the rows never change, so each cube sends them once. */
    expect_count(traffic.message_bytes, traffic.messages / STEPS * CELL * SIDE * (STEPS * INNER + 2 * 2));
    ceria_close(s);
}

const scenario volume_scenarios[] = {SCENARIO(random_stencils_equal_a_sequential_run, 2),
                                     SCENARIO(a_volume_sends_one_plane_to_each_neighbour, 2),
                                     {0}};
