/* Each case is written twice, for Ceria and for OpenMP, between comments by which ./run counts the lines. */
#ifndef BENCH_ACCUMULATE_RACE_H
#define BENCH_ACCUMULATE_RACE_H

#include <ceria.h>

typedef struct race {
    const char *name;
    void (*reset)(void); /* before each run, and not timed */
    void (*with_ceria)(void), (*with_openmp)(void);
    bool (*is_right)(void);
} race;

/* Prints the name and the median milliseconds of the side that the command line chose. */
void run_race(const race *entry);

/* Open during a race. */
extern ceria_scheduler *s;

/* ceria_wrap, except that a repeated run gets the buffer of the first. */
ceria_view wrap(const void *memory, size_t bytes);

/* ceria_wait_all, which gives up on an error. */
void wait_all(void);

/* From 0 to 1. */
double fraction_of(uint64_t seed);

void race_totals(void), race_histograms(void), race_gradients(void), race_gather(void), race_forces(void);

#endif
