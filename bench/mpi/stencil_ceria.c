/* Every rank spawns every job. */
#include "stencil_race.h"

#include <ceria/mpi.h>
#include <err.h>
#include <string.h>

static ceria_scheduler *scheduler;
static ceria_view rows[2];
static ceria_error error;

CERIA_TASK(update,
           (IN(uint64_t, left), IN(uint64_t, own), IN(uint64_t, right), OUT(uint64_t, next, OVERWRITES)), {
               *next = next_cell(*left, *own, *right);
               return CERIA_OK;
           });

void start_runtime(void) {
    if (!(scheduler = ceria_mpi_open(MPI_COMM_WORLD, &(ceria_options){.workers = 1}, &error)))
        errx(1, "%s", error.message);
}

static void *own_cells(void) {
    void *const cells = ceria_acquire(scheduler, rows[0], &error);
    if (!cells)
        errx(1, "%s", error.message);
    return cells;
}

void set_up_cells(const stencil *problem) {
    for (size_t i = 0; i < 2; i++)
        rows[i] = ceria_alloc_spread(scheduler, problem->width, sizeof(uint64_t), 0);
    memcpy(own_cells(), problem->cells, problem->count * sizeof(uint64_t));
}

static ceria_view cell(size_t step, size_t x) {
    return ceria_tile(rows[step % 2], 0, x, sizeof(uint64_t), 1);
}

void run_steps(void *problem) {
    const size_t width = ((const stencil *)problem)->width, steps = ((const stencil *)problem)->steps;
    for (size_t step = 0; step < steps; step++)
        for (size_t x = 0; x < width; x++)
            ceria_spawn(scheduler, &(ceria_job){.task = &update,
                                                .in = {cell(step, left_of(x)), cell(step, x),
                                                       cell(step, right_of(x, width))},
                                                .out = {cell(step + 1, x)}});
    if (ceria_wait_all(scheduler, &error) != CERIA_OK)
        errx(1, "%s", error.message);
}

void take_down_cells(const stencil *problem) {
    memcpy(problem->cells, own_cells(), problem->count * sizeof(uint64_t));
    for (size_t i = 0; i < 2; i++)
        ceria_free(scheduler, rows[i]);
}

void stop_runtime(void) {
    ceria_close(scheduler);
}
