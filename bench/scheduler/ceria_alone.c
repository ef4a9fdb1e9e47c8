#include "ceria_alone.h"

#include "ceria_graphs.h"
#include "fft/classic.h"

#include <ceria/task_init.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

enum { CLASSIC_SIDE = 2048, CELLS = 1024, PENDING_JOBS = 1 << 19, FLOOD_JOBS = 100000000 };

/* ---- The classic filter, which UNFUSED keeps from being fused ---- */

static classic_filter classic;

static void reset_classic(void) {
    float *const values = ceria_acquire(scheduler, classic.values, NULL);
    for (size_t i = 0; values && i < (size_t)2 * CLASSIC_SIDE * CLASSIC_SIDE; i++)
        values[i] = (float)(i * 7919 % 251);
}

static void run_classic(void) {
    spawn_classic_filter(&classic);
    wait_for_all();
}

static double classic_ms(unsigned workers) {
    open_scheduler(&(ceria_options){
        .tasks = ceria_task_init, .workers = workers, .no_fusion = getenv("UNFUSED") != NULL});
    classic = make_classic_filter(scheduler, CLASSIC_SIDE, 0.125);
    return 1e3 * median_seconds(run_classic, reset_classic);
}

/* ---- Memory ---- */

CERIA_KERNEL(add, (IN(unsigned, a), IN(unsigned, b), OUT(unsigned, sum)), { sum[x] = a[x] + b[x]; });

static ceria_job addition(ceria_view cells, size_t index) {
    ceria_view three[3];
    for (size_t i = 0; i < 3; i++)
        three[i] = ceria_slice(cells, (index + i) % CELLS * sizeof(unsigned), sizeof(unsigned));
    return (ceria_job){.task = &add, .in = {three[0], three[1]}, .out = {three[2]}, .range = {1}};
}

static sem_t release;

static ceria_status hold(const ceria_call *call) {
    (void)call;
    sem_wait(&release);
    return CERIA_OK;
}

static void queue(ceria_job job) {
    ceria_error error;
    if (ceria_try_spawn(scheduler, &job, NULL, &error) != CERIA_OK)
        give_up(error.message);
}

static double bytes_per_pending_job(unsigned workers) {
    static const ceria_arg everything = {.role = CERIA_OUTPUT, .name = "cells", .type = "char", .size = 1};
    static const ceria_task gate = {.name = "gate", .args = &everything, .arg_count = 1, .run = hold};
    open_scheduler(&(ceria_options){.workers = workers, .max_pending = 2 * (size_t)PENDING_JOBS});
    const ceria_view cells = ceria_alloc(scheduler, CELLS * sizeof(unsigned));
    sem_init(&release, 0, 0);
    const double before = resident_bytes();
    queue((ceria_job){.task = &gate, .out = {cells}});
    for (size_t i = 0; i < PENDING_JOBS; i++)
        queue(addition(cells, i));
    const double after = resident_bytes();
    sem_post(&release);
    wait_for_all();
    return (after - before) / PENDING_JOBS;
}

/* From the first hundredth of the jobs to the last, with no wait between. */
static double kib_of_growth(unsigned workers) {
    open_scheduler(&(ceria_options){.workers = workers});
    const ceria_view cells = ceria_alloc(scheduler, CELLS * sizeof(unsigned));
    double before = resident_bytes();
    for (size_t i = 0; i < FLOOD_JOBS; i++) {
        if (i == FLOOD_JOBS / 100)
            before = resident_bytes();
        const ceria_job job = addition(cells, i);
        ceria_spawn(scheduler, &job);
    }
    const double after = resident_bytes();
    wait_for_all();
    return (after - before) / 1024;
}

double run_own_case(const char *name, const char *way, int threads) {
    if (strcmp(name, "mix") == 0)
        return mixed_lengths(way, threads);
    if (strcmp(name, "quiet") == 0)
        return idle_percent(way, threads);
    if (strcmp(name, "classic") == 0)
        return classic_ms((unsigned)threads);
    if (strcmp(name, "pending") == 0)
        return bytes_per_pending_job((unsigned)threads);
    if (strcmp(name, "growth") == 0)
        return kib_of_growth((unsigned)threads);
    give_up("no such case");
}
