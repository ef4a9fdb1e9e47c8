/* What a runtime under test provides. Each is linked with cases.c into a program of its own, and one process
 * runs one case. A member is NULL where the runtime has no such feature, or is not that case's peer. */
#ifndef BENCH_SCHEDULER_RUNTIME_H
#define BENCH_SCHEDULER_RUNTIME_H

#ifdef __cplusplus
extern "C" {
#endif

#include "graphs.h"
#include "measure.h"

enum { PIPELINE_STAGES = 8, PIPELINE_WIDTH = 4096, PIPELINE_ROWS = 16384 };

typedef struct runtime {
    void (*start)(int threads);

    /* Not timed: makes the data known to the runtime. */
    void (*prepare)(const graph *tasks);

    /* Each builds the graph, runs it and frees it. */
    void (*run_with_edges)(const graph *tasks);
    void (*run_inferred)(const graph *tasks);

    void (*record)(const graph *tasks);
    void (*replay)(void);

    /* Spawns the call for n - 1, makes the call for n - 2 and waits, with no cutoff. */
    long (*fibonacci)(int n);

    void (*parallel_loop)(size_t count, void (*body)(size_t begin, size_t end, void *data), void *data);

    /* Stage s, from 1 on, makes every value v into v / 2 + s. */
    void (*pipeline)(float *values);

    /* Cases that have no peers. Comes in the place of `start`. */
    double (*own_case)(const char *name, const char *way, int threads);
} runtime;

extern const runtime under_test;

#ifdef __cplusplus
}
#endif
#endif
