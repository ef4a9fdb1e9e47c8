#include "peers/contest.h"

#include <err.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MAX_ROUNDS = 5, MAX_SAMPLES = 64, SETTLE_US = 10000, HUGE_PAGE = 2 << 20 };
static const double MIN_SAMPLE_SECONDS = 50e-6; /* shorter runs are timed several together */

static const struct {
    size_t rounds;
    double seconds_per_turn;
} paces[] = {[THOROUGH] = {MAX_ROUNDS, 0.05}, [QUICK] = {2, 0.01}};

static double time_runs(const contender *who, size_t runs) {
    const double start = omp_get_wtime();
    for (size_t run = 0; run < runs; run++)
        who->run(who->context);
    return (omp_get_wtime() - start) / (double)runs;
}

/* An OpenMP thread spins for milliseconds after its last loop, and would take a core from the next turn. */
static void wait_for_idle_threads(void) {
    for (clock_t before = 0, after = CLOCKS_PER_SEC; (after - before) * 1000 > CLOCKS_PER_SEC;
         after = clock()) {
        before = clock();
        usleep(SETTLE_US);
    }
}

/* Starts with runs that warm up, and returns the number of samples taken. */
static size_t take_turn(const contender *who, double seconds, double *samples) {
    if (who->openmp_threads)
        omp_set_num_threads(who->openmp_threads);
    wait_for_idle_threads();
    size_t runs = 1;
    double each = time_runs(who, runs);
    /* A thread that wakes on its waker's core may stay there for many milliseconds. */
    for (const double start = omp_get_wtime(); each < seconds / 10 && omp_get_wtime() < start + seconds / 2;)
        each = time_runs(who, runs);
    for (; each * (double)runs < MIN_SAMPLE_SECONDS; each = time_runs(who, runs))
        runs *= 2;

    const size_t count = (size_t)fmin(ceil(seconds / (each * (double)runs)), MAX_SAMPLES);
    for (size_t i = 0; i < count; i++)
        samples[i] = time_runs(who, runs);
    return count;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void time_contenders(contender *contenders, size_t count, pace how) {
    double samples[MAX_CONTENDERS][MAX_ROUNDS * MAX_SAMPLES];
    size_t taken[MAX_CONTENDERS] = {0};
    if (count > MAX_CONTENDERS)
        errx(2, "more than %d contenders", MAX_CONTENDERS);
    for (size_t round = 0; round < paces[how].rounds; round++)
        for (size_t i = 0; i < count; i++)
            taken[i] += take_turn(&contenders[i], paces[how].seconds_per_turn, samples[i] + taken[i]);
    for (size_t i = 0; i < count; i++) {
        qsort(samples[i], taken[i], sizeof(double), by_value);
        contenders[i].milliseconds = 1e3 * samples[i][taken[i] / 2];
    }
}

void *allocate_huge(size_t bytes) {
    const size_t whole_pages = (bytes / HUGE_PAGE + 1) * HUGE_PAGE;
    void *const memory = aligned_alloc(HUGE_PAGE, whole_pages);
    if (!memory)
        errx(1, "no memory for %zu bytes", bytes);
    madvise(memory, whole_pages, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

ceria_scheduler *open_workers(int threads) {
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(&(ceria_options){.workers = (unsigned)threads}, &error);
    if (!scheduler)
        errx(1, "%s", error.message);
    return scheduler;
}

double planning_seconds(void) {
    const char *const seconds = getenv("PLAN_SECONDS");
    return seconds ? strtod(seconds, NULL) : 3;
}
