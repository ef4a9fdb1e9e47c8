/* The formulas of docs/mpi.md, against the library's counts, and those against what MPI is really given. */
#include "scenarios.h"

#include <ceria/filter.h>
#include <ceria/machine.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { HEADER_BYTES = 24 };

/* Through MPI's profiling interface. */
int tag_count;
bool sends_fail;
static _Atomic uint64_t bytes_sent, bytes_exchanged, exchanges;

static uint64_t bytes_in(int count, MPI_Datatype type) {
    MPI_Count size = 0;
    MPI_Type_size_x(type, &size);
    return (uint64_t)count * (uint64_t)size;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    expect(!tag_count || tag < tag_count);
    bytes_sent += bytes_in(count, datatype);
    return sends_fail ? MPI_ERR_INTERN : PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Comm_get_attr(MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag) {
    static int bound;
    const int code = PMPI_Comm_get_attr(comm, comm_keyval, attribute_val, flag);
    bound = tag_count - 1;
    if (tag_count && comm_keyval == MPI_TAG_UB)
        *(int **)attribute_val = &bound;
    return code;
}

int MPI_Ialltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype,
                   void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
                   MPI_Comm comm, MPI_Request *request) {
    exchanges++;
    for (size_t i = 0; i < rank_count; i++)
        bytes_exchanged += bytes_in(sendcounts[i], sendtype);
    return PMPI_Ialltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls, recvtype,
                           comm, request);
}

static ceria_scheduler *open_counting(void) {
    bytes_sent = bytes_exchanged = exchanges = 0;
    return open_team((ceria_options){0});
}

static ceria_mpi_traffic close_counting(ceria_scheduler *s) {
    expect_ok(ceria_wait_all(s, &error));
    const ceria_mpi_traffic traffic = ceria_mpi_count_traffic(s);
    ceria_close(s);
    expect_count(bytes_sent, traffic.message_bytes + HEADER_BYTES * traffic.messages);
    return traffic;
}

static uint64_t over_all_ranks(uint64_t count) {
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_UINT64_T, MPI_SUM, team);
    return count;
}

static size_t divided_up(size_t a, size_t b) {
    return (a + b - 1) / b;
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

CERIA_TASK(stencil, (IN(char, from, HALO(2)), OUT(char, to, OWN_ROWS)), { return CERIA_OK; });
CERIA_TASK(use, (IN(char, left), IN(char, right), OUT(char, to)), { return CERIA_OK; });
CERIA_TASK(change, (OUT(char, to)), { return CERIA_OK; });

static void a_stencil_sends_its_halos(void) {
    enum { ROWS = 60, ROW_BYTES = 3000, HALO_ROWS = 2, STEPS = 2100 };
    ceria_scheduler *const s = open_counting();
    const ceria_view plates[] = {ceria_alloc_spread(s, ROWS, ROW_BYTES, 0),
                                 ceria_alloc_spread(s, ROWS, ROW_BYTES, 0)};
    for (size_t step = 0; step < STEPS; step++) /* seven in a row read the same plate */
        ceria_spawn(s, &(ceria_job){.task = &stencil,
                                    .in = {plates[step / 7 % 2]},
                                    .out = {plates[1 - step / 7 % 2]},
                                    .range = {1, ROWS}});
    const ceria_mpi_traffic traffic = close_counting(s);
    const size_t neighbours = (rank > 0) + (rank + 1 < rank_count);
    expect_count(traffic.messages, neighbours * STEPS / 7);
    expect_count(traffic.message_bytes, traffic.messages * HALO_ROWS * ROW_BYTES);
    expect_count(traffic.collectives, 0);
    expect_count(traffic.checks, STEPS / 1024 + 2);
}

static void only_what_a_rank_lacks_is_sent(void) {
    ceria_scheduler *const s = open_counting();
    const ceria_view matrix = ceria_matrix(ceria_alloc_on(s, 0, 10000), 100), out = ceria_alloc_on(s, 1, 1);
    const ceria_view left = ceria_tile(matrix, 0, 0, 60, 50), right = ceria_tile(matrix, 40, 10, 60, 50);
    ceria_spawn(s, &(ceria_job){.task = &use, .in = {left, right}, .out = {out}});
    ceria_spawn(s,
                &(ceria_job){.task = &use, .in = {ceria_tile(matrix, 10, 20, 80, 20), left}, .out = {out}});
    ceria_spawn(s, &(ceria_job){.task = &change, .out = {ceria_tile(matrix, 50, 48, 5, 3)}});
    ceria_spawn(s, &(ceria_job){.task = &use, .in = {matrix, matrix}, .out = {out}});
    const ceria_mpi_traffic traffic = close_counting(s);
    expect_count(traffic.messages, rank == 0 ? 3 : 0);
    expect_count(traffic.message_bytes, rank == 0 ? 10000 + 5 * 3 : 0);
}

enum { TILES = 7, TILE = 16 };

static ceria_view tile_at(ceria_view matrix, size_t row, size_t column) {
    return ceria_tile(matrix, row * TILE * sizeof(double), column * TILE, TILE * sizeof(double), TILE);
}

/* The views of examples/scheduler/cholesky.c. */
static void cholesky_sends_each_tile_once_to_a_rank(void) {
    ceria_scheduler *const s = open_counting();
    const ceria_view a = ceria_alloc_spread(s, (size_t)TILES * TILE, sizeof(double) * TILES * TILE, TILE);
    size_t messages = 0;
    for (size_t k = 0; k < TILES; k++) {
        ceria_spawn(s, &(ceria_job){.task = &change, .out = {tile_at(a, k, k)}});
        for (size_t i = k + 1; i < TILES; i++)
            ceria_spawn(s, &(ceria_job){.task = &use,
                                        .in = {tile_at(a, k, k), tile_at(a, k, k)},
                                        .out = {tile_at(a, i, k)}});
        for (size_t j = k + 1; j < TILES; j++)
            for (size_t i = j; i < TILES; i++)
                ceria_spawn(s, &(ceria_job){.task = &use,
                                            .in = {tile_at(a, i, k), tile_at(a, j, k)},
                                            .out = {tile_at(a, i, j)}});
    }
    for (size_t d = 1; d < TILES; d++)
        messages += (TILES - d) * (d < rank_count - 1 ? d : rank_count - 1);
    const ceria_mpi_traffic traffic = close_counting(s);
    expect_count(over_all_ranks(traffic.messages), messages);
    expect_count(traffic.message_bytes, traffic.messages * TILE * TILE * sizeof(double));
}

static void the_filter_exchanges_its_spectrum_twice(void) {
    enum { WIDTH = 1000, HEIGHT = 1203, LANES = 4 };
    ceria_limit_isa("baseline", NULL);
    ceria_scheduler *const s = open_counting();
    const ceria_filter_options options = {
        .picture = {.width = WIDTH, .height = HEIGHT}, .shape = CERIA_BUTTERWORTH, .cutoff = 0.1};
    ceria_filter *const filter = ceria_filter_plan(s, &options, &error);
    ceria_limit_isa(NULL, NULL);
    const ceria_view picture = ceria_alloc_spread(s, HEIGHT, WIDTH, 0);
    expect_ok(ceria_filter_spawn(filter, picture, picture, &error));
    ceria_filter_free(filter);
    const ceria_mpi_traffic traffic = close_counting(s);

    const size_t rows = divided_up(divided_up(HEIGHT, rank_count), (size_t)2 * LANES) * 2 * LANES + 1;
    const size_t blocks = divided_up(divided_up(WIDTH / 2 + 1, LANES), rank_count),
                 block_bytes = rows * 8 * LANES;
    const size_t least =
        larger(larger(8, ((size_t)1 << 20) / (rank_count * block_bytes)), divided_up(blocks, 16));
    const size_t rounds = divided_up(blocks, divided_up(blocks, larger(blocks / least, 1)));
    expect_count(traffic.collective_bytes, 2 * (rank_count - 1) * blocks * block_bytes);
    expect_count(traffic.collectives, 2 * rounds);
    expect_count(bytes_exchanged, traffic.collective_bytes);
    expect_count(exchanges, traffic.collectives);
    expect_count(over_all_ranks(traffic.messages), 4 * (rank_count - 1));
    expect_count(traffic.message_bytes, traffic.messages * WIDTH);
}

const scenario traffic_scenarios[] = {SCENARIO(a_stencil_sends_its_halos, 1),
                                      SCENARIO(only_what_a_rank_lacks_is_sent, 2),
                                      SCENARIO(cholesky_sends_each_tile_once_to_a_rank, 1),
                                      SCENARIO(the_filter_exchanges_its_spectrum_twice, 2),
                                      {0}};
