/* What the benchmarks against FFTW, MKL and IPP share. Every call exits on failure. */
#ifndef BENCH_PEERS_CONTEST_H
#define BENCH_PEERS_CONTEST_H

#include <ceria.h>

enum { MAX_CONTENDERS = 16 };

typedef struct contender {
    void (*run)(const void *context);
    const void *context;
    int openmp_threads;  /* 0: it uses none */
    double milliseconds; /* the result: the median time of a run */
} contender;

typedef enum pace { THOROUGH, QUICK } pace;

/* The contenders take turns, so that a slow spell of the machine falls on all of them. */
void time_contenders(contender *contenders, size_t count, pace how);

/* Zeros on huge pages, for free(). */
void *allocate_huge(size_t bytes);

ceria_scheduler *open_workers(int threads);

/* How long FFTW may measure for one plan: $PLAN_SECONDS, or 3. */
double planning_seconds(void);

#endif
