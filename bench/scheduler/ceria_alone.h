/* The cases that compare Ceria with itself or with a fixed limit. */
#ifndef BENCH_SCHEDULER_CERIA_ALONE_H
#define BENCH_SCHEDULER_CERIA_ALONE_H

double run_own_case(const char *name, const char *way, int threads);

/* idle_workers.c */
double mixed_lengths(const char *way, int threads);
double idle_percent(const char *way, int threads);

#endif
