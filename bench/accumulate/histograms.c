/* Counts 2^24 random values. */
#include "race.h"

#include <stdio.h>
#include <string.h>

enum { VALUES = 1 << 24, MOST_BINS = 1 << 16 };

static uint16_t values[VALUES];
static uint32_t counts[MOST_BINS];
static size_t bins;

/* Ceria { */
CERIA_KERNEL(count, (IN(uint16_t, value), ACCUMULATE(uint32_t, table, add)), { table[value[x]]++; });

static void with_ceria(void) {
    const ceria_view in = wrap(values, sizeof values), out = wrap(counts, bins * sizeof *counts);
    ceria_spawn(s, &(ceria_job){&count, .in = {in}, .out = {out}, .range = {VALUES}});
    wait_all();
}
/* } */

/* OpenMP { */
static void with_openmp(void) {
    uint32_t *table = counts; /* LLVM 14 makes no private copies of a static array */
#pragma omp parallel for reduction(+ : table[:bins])
    for (size_t i = 0; i < VALUES; i++)
        table[values[i]]++;
}
/* } */

static void reset(void) {
    static size_t drawn_for;
    for (size_t i = 0; drawn_for != bins && i < VALUES; i++)
        values[i] = (uint16_t)(fraction_of(i) * (double)bins);
    drawn_for = bins;
    memset(counts, 0, sizeof counts);
}

static bool is_right(void) {
    for (size_t i = 0; i < VALUES; i++)
        counts[values[i]]--;
    return !counts[0] && memcmp(counts, counts + 1, sizeof counts - sizeof *counts) == 0;
}

void race_histograms(void) {
    for (bins = 256; bins <= MOST_BINS; bins *= 16) {
        char name[40];
        snprintf(name, sizeof name, "histograms/%zu-bins", bins);
        run_race(&(race){name, reset, with_ceria, with_openmp, is_right});
    }
}
