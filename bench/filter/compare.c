/* Times the picture filter against the peer that it is linked with: 8-bit pixels in memory to the same.
 * Usage: compare THREADS WxH...   Prints the size, the shape, and ms for Ceria, the peer and Ceria's plan. */
#include "peer.h"

#include <err.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { PEER, CERIA, CONTENDERS };
enum { SHAPES = 2, ROUNDS = 5, MAX_RUNS = 64, SETTLE_US = 10000 };
static const double CUTOFF = 0.125, SECONDS_PER_TURN = 0.05;
static const ceria_shape shapes[SHAPES] = {CERIA_IDEAL, CERIA_BUTTERWORTH};
static const char *const shape_names[SHAPES] = {"ideal", "butterworth"};

typedef struct contest {
    size_t width, height;
    uint8_t *in, *out[CONTENDERS];
    peer_filter *peer;
    ceria_scheduler *scheduler;
    ceria_view in_view, out_view;
    ceria_filter *filter;
    ceria_shape shape;
} contest;

static double run_once(const contest *job, size_t contender) {
    ceria_error error;
    const double start = omp_get_wtime();
    if (contender != CERIA)
        peer_run(job->peer, job->shape, CUTOFF, job->in, job->out[contender]);
    else if (ceria_filter_spawn(job->filter, job->in_view, job->out_view, &error) != CERIA_OK ||
             ceria_wait_all(job->scheduler, &error) != CERIA_OK)
        errx(1, "%s", error.message);
    return omp_get_wtime() - start;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* An OpenMP thread spins for milliseconds after its last loop, and would take a core from the next contender.
 */
static void wait_for_idle_threads(void) {
    for (clock_t before = 0, after = CLOCKS_PER_SEC; (after - before) * 1000 > CLOCKS_PER_SEC;
         after = clock()) {
        before = clock();
        usleep(SETTLE_US);
    }
}

/* Contenders take turns, and each turn starts with a run that warms up. */
static void take_medians(const contest *job, double *milliseconds) {
    double times[CONTENDERS][ROUNDS * MAX_RUNS];
    size_t counts[CONTENDERS] = {0};
    for (size_t turn = 0; turn < (size_t)ROUNDS * CONTENDERS; turn++) {
        const size_t contender = turn % CONTENDERS;
        wait_for_idle_threads();
        const size_t runs = (size_t)fmin(ceil(SECONDS_PER_TURN / run_once(job, contender)), MAX_RUNS);
        for (size_t run = 0; run < runs; run++)
            times[contender][counts[contender]++] = run_once(job, contender);
    }
    for (size_t contender = 0; contender < CONTENDERS; contender++) {
        qsort(times[contender], counts[contender], sizeof(double), by_value);
        milliseconds[contender] = 1e3 * times[contender][counts[contender] / 2];
    }
}

static void require_agreement(const contest *job) {
    for (size_t i = 0; i < job->width * job->height; i++)
        if (abs(job->out[PEER][i] - job->out[CERIA][i]) > 1)
            errx(1, "at %zux%zu, pixel %zu differs from the peer's", job->width, job->height, i);
}

static void compare_shape(contest *job, size_t shape) {
    ceria_error error;
    job->shape = shapes[shape];
    const ceria_filter_options options = {
        .picture = {.width = job->width, .height = job->height}, .shape = job->shape, .cutoff = CUTOFF};
    const double start = omp_get_wtime();
    job->filter = ceria_filter_plan(job->scheduler, &options, &error);
    const double planning = omp_get_wtime() - start;
    if (!job->filter)
        errx(1, "%s", error.message);
    double ms[CONTENDERS];
    take_medians(job, ms);
    require_agreement(job);
    ceria_filter_free(job->filter);

    printf("%zux%zu %s %.4f %.4f %.4f\n", job->width, job->height, shape_names[shape], ms[CERIA], ms[PEER],
           1e3 * planning);
    fflush(stdout);
}

static void compare_size(ceria_scheduler *scheduler, const char *size) {
    char *rest;
    contest job = {.scheduler = scheduler, .width = strtoul(size, &rest, 10)};
    job.height = *rest == 'x' ? strtoul(rest + 1, &rest, 10) : 0;
    const size_t pixels = job.width * job.height;
    if (*rest || !pixels || !(job.in = malloc((1 + CONTENDERS) * pixels)))
        errx(2, "cannot make a picture of size %s", size);
    for (size_t i = 0; i < pixels; i++)
        job.in[i] = (uint8_t)random();
    for (size_t contender = 0; contender < CONTENDERS; contender++)
        job.out[contender] = job.in + (1 + contender) * pixels;
    job.peer = peer_plan(job.width, job.height);
    job.in_view = ceria_wrap(scheduler, job.in, pixels);
    job.out_view = ceria_wrap(scheduler, job.out[CERIA], pixels);

    for (size_t shape = 0; shape < SHAPES; shape++)
        compare_shape(&job, shape);

    ceria_free(scheduler, job.in_view);
    ceria_free(scheduler, job.out_view);
    peer_free(job.peer);
    free(job.in);
}

int main(int argc, char **argv) {
    const int threads = argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (threads < 1)
        errx(2, "usage: compare THREADS WxH...");
    peer_start(threads);
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(&(ceria_options){.workers = (unsigned)threads}, &error);
    if (!scheduler)
        errx(1, "%s", error.message);
    for (int size = 2; size < argc; size++)
        compare_size(scheduler, argv[size]);
    ceria_close(scheduler);
    return 0;
}
