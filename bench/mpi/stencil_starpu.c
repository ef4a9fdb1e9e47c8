/* A rank inserts only the tasks that touch its own cells, which spares it the others.
 *
 * StarPU's worker and its thread for MPI both poll. On one core they would take turns by whole time slices,
 * so the main thread drives the worker, and yields whenever that has nothing to do. */
#include "stencil_race.h"

#include <err.h>
#include <sched.h>
#include <starpu_mpi.h>
#include <stdlib.h>

static starpu_data_handle_t *handles;
static uint64_t *spare;
static struct starpu_driver worker = {.type = STARPU_CPU_WORKER, .id.cpu_id = 0};

static void update(void *buffers[], void *unused) {
    (void)unused;
    uint64_t *cells[4];
    for (size_t i = 0; i < 4; i++)
        cells[i] = (uint64_t *)STARPU_VARIABLE_GET_PTR(buffers[i]); /* NOLINT(performance-no-int-to-ptr) */
    *cells[3] = next_cell(*cells[0], *cells[1], *cells[2]);
}

static struct starpu_codelet codelet = {
    .cpu_funcs = {update}, .nbuffers = 4, .modes = {STARPU_R, STARPU_R, STARPU_R, STARPU_W}};

void start_runtime(void) {
    struct starpu_conf settings;
    starpu_conf_init(&settings);
    settings.ncpus = 1;
    settings.ncuda = settings.nopencl = 0;
    settings.not_launched_drivers = &worker;
    settings.n_not_launched_drivers = 1;
    if (starpu_init(&settings) != 0 || starpu_driver_init(&worker) != 0 ||
        starpu_mpi_init(NULL, NULL, 0) != 0)
        errx(1, "StarPU does not start");
}

void set_up_cells(const stencil *problem) {
    handles = calloc(2 * problem->width, sizeof *handles);
    spare = calloc(problem->count, sizeof *spare);
    if (!handles || !spare)
        errx(1, "no memory for the cells");
    for (size_t i = 0; i < 2 * problem->width; i++) {
        const size_t x = i % problem->width, own = x - problem->first;
        const uint64_t *const row = i < problem->width ? problem->cells : spare;
        starpu_variable_data_register(&handles[i], own < problem->count ? STARPU_MAIN_RAM : -1,
                                      own < problem->count ? (uintptr_t)&row[own] : 0, sizeof(uint64_t));
        starpu_mpi_data_register(handles[i], (starpu_mpi_tag_t)i, (int)(x / problem->count));
    }
}

void run_steps(void *problem) {
    const stencil *const all = problem;
    const size_t width = all->width, first = left_of(all->first),
                 last = right_of(all->first + all->count - 1, width);
    for (size_t step = 0; step < all->steps; step++) {
        starpu_data_handle_t *const old = handles + step % 2 * width, *const next =
                                                                          handles + (1 - step % 2) * width;
        for (size_t x = first; x <= last; x++)
            starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, STARPU_R, old[left_of(x)], STARPU_R, old[x],
                                   STARPU_R, old[right_of(x, width)], STARPU_W, next[x], 0);
    }
    while (starpu_task_nsubmitted() > 0)
        if (starpu_task_nready() > 0)
            starpu_driver_run_once(&worker);
        else
            sched_yield();
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
}

void take_down_cells(const stencil *problem) {
    for (size_t i = 0; i < 2 * problem->width; i++)
        starpu_data_unregister(handles[i]);
    free(handles);
    free(spare);
}

void stop_runtime(void) {
    starpu_mpi_shutdown();
    starpu_driver_deinit(&worker);
    starpu_shutdown();
}
