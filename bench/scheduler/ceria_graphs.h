/* Ceria's side of the graph cases, as the members of `runtime` describe them. */
#ifndef BENCH_SCHEDULER_CERIA_GRAPHS_H
#define BENCH_SCHEDULER_CERIA_GRAPHS_H

#include "runtime.h"

#include <ceria.h>

extern ceria_scheduler *scheduler;

/* Both end the program on failure. */
void open_scheduler(const ceria_options *options);
void wait_for_all(void);

void start_ceria(int threads);
void prepare_graph(const graph *tasks);
void run_with_edges(const graph *tasks);
void run_inferred(const graph *tasks);
void record_graph(const graph *tasks);
void replay_graph(void);

#endif
