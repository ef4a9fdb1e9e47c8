/* Timing on all ranks of the world. */
#ifndef BENCH_MPI_RANK_TIMING_H
#define BENCH_MPI_RANK_TIMING_H

#include <mpi.h>
#include <stdlib.h>

/* From a barrier until the last rank is done. */
static inline double time_on_all(void (*run)(void *context), void *context) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    run(context);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static inline int by_time(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median_of(double *times, size_t count) {
    qsort(times, count, sizeof *times, by_time);
    return times[count / 2];
}

#endif
