/* A job for each pair of blocks of particles adds their energy into one total. */
#include "race.h"

#include <math.h>
#include <stdio.h>

enum { PARTICLES = 4096 };

static double places[PARTICLES], total;
static size_t length; /* of a block */

static __attribute__((noinline)) double energy(const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < length; i++)
        for (size_t j = 0; j < length; j++)
            sum += 1 / sqrt(0.01 + (a[i] - b[j]) * (a[i] - b[j]));
    return sum;
}

/* Ceria { */
CERIA_TASK(add_energy, (ACCUMULATE(double, sum, add), PARAM(size_t, i), PARAM(size_t, j)),
           { return *sum += energy(places + i, places + j), CERIA_OK; });

static void with_ceria(void) {
    const ceria_view sum = wrap(&total, sizeof total);
    for (size_t i = 0; i < PARTICLES; i += length)
        for (size_t j = i; j < PARTICLES; j += length)
            ceria_spawn(s, &(ceria_job){&add_energy, .out = {sum}, .params = &(add_energy_params){i, j}});
    wait_all();
}
/* } */

/* OpenMP { */
static void with_openmp(void) {
    double sum = 0; /* LLVM 14 makes no private copies of a static variable */
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup task_reduction(+ : sum)
    for (size_t i = 0; i < PARTICLES; i += length)
        for (size_t j = i; j < PARTICLES; j += length)
#pragma omp task in_reduction(+ : sum)
            sum += energy(places + i, places + j);
    total = sum;
}
/* } */

static void reset(void) {
    total = 0;
}

static bool is_right(void) {
    double expected = 0;
    for (size_t i = 0; i < PARTICLES; i += length)
        for (size_t j = i; j < PARTICLES; j += length)
            expected += energy(places + i, places + j);
    return fabs(total / expected - 1) < 1e-12;
}

void race_totals(void) {
    for (size_t i = 0; i < PARTICLES; i++)
        places[i] = fraction_of(i);
    for (length = 256; length >= 16; length /= 4) {
        char name[40];
        snprintf(name, sizeof name, "totals/%zu-jobs", PARTICLES / length * (PARTICLES / length + 1) / 2);
        run_race(&(race){name, reset, with_ceria, with_openmp, is_right});
    }
}
