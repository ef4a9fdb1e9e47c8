/* Workers should be busy while there are jobs, and asleep while there are none. */
#include "ceria_alone.h"
#include "ceria_graphs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { JOBS = 4000, SEEDS = 3, WARM_UPS = 20, SMALL_CALLS = 200 };
static const double SHORTEST = 50e-9, LONGEST = 50e-3, SHORTEST_SLEEP = 100e-6, CALL_PERIOD = 2.5e-3;

static double lengths[JOBS]; /* seconds */
static int count;
static ceria_graph *recording;

static void sleep_for(double seconds) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
}

/* Long jobs sleep, so that there may be more workers than cores. */
static void run_part(size_t begin, size_t end, void *data) {
    (void)data;
    for (size_t i = begin; i < end; i++) {
        if (lengths[i] >= SHORTEST_SLEEP)
            sleep_for(lengths[i]);
        else
            for (const double until = seconds_now() + lengths[i]; seconds_now() < until;)
                ;
    }
}

static ceria_status run_job(const ceria_call *call) {
    const size_t index = *(const size_t *)call->params;
    run_part(index, index + 1, NULL);
    return CERIA_OK;
}

static ceria_status spawn_jobs(const ceria_call *call) {
    (void)call;
    static const ceria_task task = {.name = "job", .params_size = sizeof(size_t), .run = run_job};
    for (size_t i = 0; i < (size_t)count; i++)
        ceria_spawn(scheduler, &(ceria_job){.task = &task, .params = &i});
    return CERIA_OK;
}

static void run_all(const char *way) {
    static const ceria_task parent = {.name = "parent", .run = spawn_jobs};
    if (strcmp(way, "spawn") == 0) {
        spawn_jobs(NULL);
    } else if (strcmp(way, "children") == 0) {
        ceria_spawn(scheduler, &(ceria_job){.task = &parent});
    } else if (strcmp(way, "replay") == 0) {
        if (!recording && ceria_record(scheduler, NULL) == CERIA_OK && spawn_jobs(NULL) == CERIA_OK)
            recording = ceria_end_recording(scheduler, NULL);
        ceria_replay(scheduler, recording, NULL);
    } else if (strcmp(way, "loop") != 0 || ceria_for(scheduler, (size_t)count, run_part, NULL, NULL)) {
        give_up("the ways are spawn, children, replay and loop");
    }
    wait_for_all();
}

/* After runs of short jobs only, a random stretch gets lengths that are spread evenly over their logarithms.
 * Returns the time divided by the work for each worker plus the longest job. */
static double run_mix(const char *way, int threads) {
    for (int i = 0; i < count; i++)
        lengths[i] = SHORTEST;
    for (int i = 0; i < WARM_UPS; i++)
        run_all(way);
    const int stretch = (int)fmin(16 * threads + 32, count), first = (int)(drand48() * (count - stretch));
    double work = SHORTEST * (count - stretch), longest = 0;
    for (int i = first; i < first + stretch; i++) {
        work += lengths[i] = SHORTEST * pow(LONGEST / SHORTEST, drand48());
        longest = fmax(longest, lengths[i]);
    }
    const double start = seconds_now();
    run_all(way);
    return (seconds_now() - start) / (work / threads + longest);
}

double mixed_lengths(const char *way, int threads) {
    start_ceria(threads);
    count = strcmp(way, "loop") == 0 ? 256 : JOBS; /* so that each index is a part */
    double worst = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        srand48(seed);
        worst = fmax(worst, run_mix(way, threads));
    }
    return worst;
}

static double seconds_of_other_threads(void) {
    struct timespec all, own;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    return (double)(all.tv_sec - own.tv_sec) + 1e-9 * (double)(all.tv_nsec - own.tv_nsec);
}

double idle_percent(const char *way, int threads) {
    start_ceria(threads);
    count = 8;
    double start = 0, used = 0;
    for (int call = -WARM_UPS; call < SMALL_CALLS; call++) {
        if (call == 0) {
            start = seconds_now();
            used = seconds_of_other_threads();
        }
        run_all(way);
        sleep_for(CALL_PERIOD);
    }
    return 100 * (seconds_of_other_threads() - used) / (seconds_now() - start);
}
