/* Usage: PROGRAM JOBS WIDTH...   Prints each width, and the nanoseconds for one job of the stencil. */
#include "stencil_race.h"

#include "rank_timing.h"

#include <err.h>
#include <stdio.h>

enum { RUNS = 5, MAX_WIDTH = 4096 };

static void check(const stencil *problem, size_t steps) {
    static uint64_t rows[2][MAX_WIDTH];
    for (size_t x = 0; x < problem->width; x++)
        rows[0][x] = x;
    for (size_t step = 0; step < steps; step++)
        for (size_t x = 0; x < problem->width; x++) {
            const uint64_t *const old = rows[step % 2];
            rows[1 - step % 2][x] = next_cell(old[left_of(x)], old[x], old[right_of(x, problem->width)]);
        }
    for (size_t i = 0; i < problem->count; i++)
        if (problem->cells[i] != rows[0][problem->first + i])
            errx(1, "cell %zu of %zu is wrong", problem->first + i, problem->width);
}

int main(int argc, char **argv) {
    int level, rank, rank_count;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    start_runtime();
    for (int i = 2; i < argc; i++) {
        static uint64_t cells[MAX_WIDTH];
        const size_t width = strtoul(argv[i], NULL, 10), count = width / (size_t)rank_count;
        if (!count || width % (size_t)rank_count || width > MAX_WIDTH)
            errx(2, "a width is a multiple of the ranks, up to %d", MAX_WIDTH);
        stencil problem = {width, strtoul(argv[1], NULL, 10) / width / 2 * 2 + 2, (size_t)rank * count, count,
                           cells};
        for (size_t x = 0; x < count; x++)
            cells[x] = problem.first + x;
        set_up_cells(&problem);
        double times[1 + RUNS];
        for (size_t run = 0; run <= RUNS; run++)
            times[run] = time_on_all(run_steps, &problem);
        take_down_cells(&problem);
        check(&problem, (1 + RUNS) * problem.steps);
        if (rank == 0)
            printf("%zu %.0f\n", width, 1e9 * median_of(times + 1, RUNS) / (double)(width * problem.steps));
    }
    stop_runtime();
    MPI_Finalize();
    return 0;
}
