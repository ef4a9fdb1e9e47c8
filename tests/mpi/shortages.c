/* Fails one rank's allocations in turn. The linker sends the library's calls of them here, but not MPI's. */
#include "scenarios.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_long calls, first_failure, last_failure;
static atomic_size_t too_many_bytes = SIZE_MAX;

static bool fails(size_t bytes) {
    const long call = ++calls;
    return (call >= first_failure && call <= last_failure) || bytes >= too_many_bytes;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker gives the names */
void *__real_malloc(size_t bytes), *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *block, size_t bytes);
void *__wrap_malloc(size_t bytes), *__wrap_calloc(size_t count, size_t bytes);
void *__wrap_realloc(void *block, size_t bytes);

void *__wrap_malloc(size_t bytes) {
    return fails(bytes) ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t bytes) {
    return fails(count * bytes) ? NULL : __real_calloc(count, bytes);
}

void *__wrap_realloc(void *block, size_t bytes) {
    return fails(bytes) ? NULL : __real_realloc(block, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier) */

enum { ROWS = 8, WIDTH = 1024, TILE_BYTES = WIDTH * sizeof(int) };

CERIA_KERNEL(number, (OUT(int, to, OWN_ROWS)), { to[y * to_pitch + x] = (int)y; });
CERIA_KERNEL(add_above, (IN(int, from, HALO(2)), OUT(int, to, OWN_ROWS)), {
    to[y * to_pitch + x] = from[y * from_pitch + x] + (y >= 2 ? from[(y - 2) * from_pitch + x] : 0);
});
CERIA_KERNEL(take_ends, (IN(int, from, OWN_ROWS), OUT(int, first, OWN_ELEMENT), OUT(int, last, OWN_ELEMENT)),
             {
                 first[y] = from[y * from_pitch];
                 last[y] = from[y * from_pitch + WIDTH - 1];
             });

/* Its rows have gaps, so halos need memory at both ends. */
static ceria_view alloc_tile(ceria_scheduler *s) {
    return ceria_tile(ceria_alloc_spread(s, ROWS, TILE_BYTES + sizeof(int), 0), 0, 0, TILE_BYTES, ROWS);
}

static void spawn_stencil(ceria_scheduler *s, ceria_view from, ceria_view to) {
    const ceria_handle first =
        ceria_spawn(s, &(ceria_job){.task = &number, .out = {from}, .range = {WIDTH, ROWS}});
    ceria_spawn(s, &(ceria_job){.task = &add_above,
                                .in = {from},
                                .out = {to},
                                .range = {WIDTH, ROWS},
                                .wait_for = &first,
                                .wait_count = 1});
}

/* Has messages, a replay, and one job with two gathers. Returns the wait's status, having checked the
 * results. */
static ceria_status run_program(ceria_scheduler *s) {
    static int ends[2][ROWS];
    memset(ends, 0, sizeof ends);
    const ceria_view a = alloc_tile(s), b = alloc_tile(s), all = ceria_wrap(s, ends, sizeof ends);
    ceria_graph *graph = NULL;
    if (ceria_record(s, &error) == CERIA_OK) {
        spawn_stencil(s, a, b);
        graph = ceria_end_recording(s, &error);
    }
    if (graph)
        ceria_replay(s, graph, NULL);
    else
        ceria_refuse(s, &error);
    ceria_spawn(s, &(ceria_job){.task = &take_ends,
                                .in = {b},
                                .out = {ceria_slice(all, 0, sizeof *ends),
                                        ceria_slice(all, sizeof *ends, sizeof *ends)},
                                .range = {1, ROWS}});
    const ceria_status status = ceria_wait_all(s, &error);
    for (size_t y = 0; status == CERIA_OK && y < ROWS; y++)
        expect(ends[0][y] == (int)(y >= 2 ? 2 * y - 2 : y) && ends[1][y] == ends[0][y]);
    return status;
}

static size_t told; /* of shortages, by name */

/* Returns whether any allocation failed. */
static bool try_shortage(size_t victim, long first, long count) {
    calls = 0;
    first_failure = first;
    last_failure = rank == victim ? first + count - 1 : 0;
    ceria_scheduler *const s = ceria_mpi_open(team, &(ceria_options){.workers = 1}, &error);
    const ceria_status status = s ? run_program(s) : error.status;
    ceria_close(s);
    last_failure = 0;
    int most[] = {rank == victim && calls >= first, (int)status, -(int)status};
    MPI_Allreduce(MPI_IN_PLACE, most, COUNT(most), MPI_INT, MPI_MAX, team);
    expect_that(most[1] == -most[2] && (status == CERIA_OK || most[0]),
                "with allocation %ld failing: status %d, %s", first, status, status ? error.message : "");
    told += status == CERIA_NO_MEMORY;
    return most[0];
}

static void a_rank_without_memory_fails_all_or_none(void) {
    if (rank_count != 2 && !getenv("CERIA_TEST_SCALE"))
        return;
    for (size_t victim = 0; victim < 2; victim++)
        for (long first = 1; try_shortage(victim, first, victim ? 3 : 1);)
            first++;
    expect(told > 30);
}

void lose_a_rank(bool by_sending) {
    ceria_scheduler *const s = ceria_mpi_open(MPI_COMM_WORLD, NULL, &error);
    const ceria_view a = ceria_alloc_on(s, by_sending, ROWS << 20),
                     b = ceria_alloc_on(s, !by_sending, ROWS << 20);
    sends_fail = by_sending && ceria_rank(s) == 1;
    too_many_bytes = !by_sending && ceria_rank(s) == 1 ? 1 << 20 : SIZE_MAX;
    spawn_stencil(s, ceria_tile(ceria_matrix(a, 1 << 20), 0, 0, 1 << 18, ROWS), ceria_matrix(b, 1 << 20));
    const ceria_status status = ceria_wait_all(s, &error);
    expect(ceria_rank(s) == 1 && status == CERIA_SYSTEM_ERROR && ceria_wait_all(s, NULL) == status);
    ceria_close(s);
    fprintf(stderr, "%s\n", error.message);
    exit(3);
}

const scenario shortage_scenarios[] = {SCENARIO(a_rank_without_memory_fails_all_or_none, 2), {0}};
