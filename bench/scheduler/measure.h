/* Clocks, memory and giving up. */
#ifndef BENCH_SCHEDULER_MEASURE_H
#define BENCH_SCHEDULER_MEASURE_H

#include <stddef.h>

double seconds_now(void);

/* The median time of `run` after a warm-up. `reset` may be NULL, and is not timed. */
double median_seconds(void (*run)(void), void (*reset)(void));

/* The mean over half a second, which counts the rare long stalls that a median would hide. */
double mean_seconds(void (*run)(void));

double resident_bytes(void);

/* Zeros, aligned to a page. */
void *allocate(size_t bytes);

__attribute__((noreturn)) void give_up(const char *reason);

#endif
