#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { FEW_RUNS = 7, MAX_RUNS = 1001 };
static const double ENOUGH_SECONDS = 0.03, MANY_SECONDS = 0.4, MEAN_SECONDS = 0.5;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double time_once(void (*run)(void), void (*reset)(void)) {
    if (reset)
        reset();
    const double start = seconds_now();
    run();
    return seconds_now() - start;
}

static int compare(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double median_seconds(void (*run)(void), void (*reset)(void)) {
    double times[MAX_RUNS], total = 0;
    size_t count = 0;
    time_once(run, reset);
    while (count < MAX_RUNS && total < (count < FEW_RUNS ? MANY_SECONDS : ENOUGH_SECONDS)) {
        times[count] = time_once(run, reset);
        total += times[count++];
    }
    qsort(times, count, sizeof *times, compare);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

double mean_seconds(void (*run)(void)) {
    double total = 0;
    long count = 0;
    for (run(); total < MEAN_SECONDS; count++)
        total += time_once(run, NULL);
    return total / (double)count;
}

double resident_bytes(void) {
    char line[200], *resident = NULL;
    FILE *const file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file))
        give_up("cannot read /proc/self/statm");
    fclose(file);
    strtod(line, &resident);
    return strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE);
}

void *allocate(size_t bytes) {
    void *const memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        give_up("out of memory");
    return memory;
}

void give_up(const char *reason) {
    fprintf(stderr, "benchmark: %s\n", reason);
    _Exit(EXIT_FAILURE); /* workers may still be running */
}
