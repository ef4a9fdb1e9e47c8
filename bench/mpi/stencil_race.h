/* A row of cells, dealt to the ranks in blocks. At each step, one job for each cell reads that cell and its
 * two neighbours of the step before. The jobs do next to nothing, so the time is the runtime's. */
#ifndef BENCH_MPI_STENCIL_RACE_H
#define BENCH_MPI_STENCIL_RACE_H

#include <stddef.h>
#include <stdint.h>

typedef struct stencil {
    size_t width, steps; /* the steps are even */
    size_t first, count; /* this rank's cells */
    uint64_t *cells;     /* those, which the runtime starts from and leaves its result in */
} stencil;

static inline uint64_t next_cell(uint64_t left, uint64_t own, uint64_t right) {
    return left * 3 + own * 5 + right * 7 + 1;
}

/* At the ends, a cell stands in for the neighbour that it lacks. */
static inline size_t left_of(size_t cell) {
    return cell ? cell - 1 : cell;
}

static inline size_t right_of(size_t cell, size_t width) {
    return cell + 1 < width ? cell + 1 : cell;
}

/* Each runtime has these. Only `run_steps` is timed: it spawns all jobs, and waits. */
void start_runtime(void);
void set_up_cells(const stencil *problem);
void run_steps(void *problem);
void take_down_cells(const stencil *problem);
void stop_runtime(void);

#endif
