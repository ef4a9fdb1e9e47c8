/* Cerium's high-pass filter, as jobs of the six tasks in ceria/classic.h. The jobs give their tasks by name,
 * so open the scheduler with `.tasks = ceria_task_init`. */
#ifndef EXAMPLES_FFT_CLASSIC_H
#define EXAMPLES_FFT_CLASSIC_H

#include <ceria.h>

typedef struct classic_filter {
    ceria_scheduler *scheduler;
    size_t n; /* a power of two */
    unsigned radius_squared;
    ceria_view values; /* n by n complex values: the input, and then the result */
    ceria_view spare, spin;
} classic_filter;

/* Makes the buffers. `cutoff` is in cycles a pixel. */
classic_filter make_classic_filter(ceria_scheduler *scheduler, size_t n, double cutoff);
void free_classic_filter(const classic_filter *filter);

/* Spawns the 4 log2(n) + 10 jobs that filter `values`. */
void spawn_classic_filter(const classic_filter *filter);

#endif
