/* The cases that compare Ceria with itself or with a fixed limit. */
#ifndef BENCH_SCHEDULER_CERIA_ALONE_H
#define BENCH_SCHEDULER_CERIA_ALONE_H

double run_own_case(const char *name, int threads);

#endif
