/* The benchmark's reductions in OpenMP and oneTBB. */
#ifndef BENCH_ARRAYS_REDUCE_PEERS_H
#define BENCH_ARRAYS_REDUCE_PEERS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The elements are floats, but for the last two. */
typedef enum peer_work {
    SUM,
    SQUARES,
    DOT,
    MINIMUM,
    MINIMUM_INDEX,
    VARIANCE,
    SUM_DOUBLES,
    SUM_INTS
} peer_work;

double reduce_in_openmp(peer_work work, const void *a, const void *b, size_t count, int threads);

/* With one thread it makes one task. */
double reduce_in_tbb(peer_work work, const void *a, const void *b, size_t count, int threads);

/* Only reads the bytes, in each thread in so many streams. */
double read_in_openmp(const void *bytes, size_t count, int threads, int streams);

#ifdef __cplusplus
}
#endif
#endif
