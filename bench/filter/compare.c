/* Times the picture filter against the peer that it is linked with: 8-bit pixels in memory to the same.
 * Usage: compare quick|thorough THREADS WxH...
 * Prints the shape, the size, and ms for Ceria, the peer and Ceria's plan. */
#include "peer.h"
#include "peers/contest.h"

#include <err.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The peer is tried on one thread too, which it may prefer. */
enum { CERIA, PEER, PEER_ALONE, CONTENDERS };
enum { SHAPES = 2 };
static const double CUTOFF = 0.125;
static const ceria_shape shapes[SHAPES] = {CERIA_IDEAL, CERIA_BUTTERWORTH};
static const char *const shape_names[SHAPES] = {"ideal", "butterworth"};

typedef struct contest {
    size_t width, height, contenders;
    int threads;
    pace how;
    uint8_t *in, *out[CONTENDERS];
    peer_filter *peer, *peer_alone;
    ceria_scheduler *scheduler;
    ceria_view in_view, out_view;
    ceria_filter *filter;
} contest;

static void run_peer(const void *context) {
    const contest *const job = context;
    peer_run(job->peer, job->in, job->out[PEER]);
}

static void run_peer_alone(const void *context) {
    const contest *const job = context;
    peer_run(job->peer_alone, job->in, job->out[PEER_ALONE]);
}

static void run_ceria(const void *context) {
    const contest *const job = context;
    ceria_error error;
    if (ceria_filter_spawn(job->filter, job->in_view, job->out_view, &error) != CERIA_OK ||
        ceria_wait_all(job->scheduler, &error) != CERIA_OK)
        errx(1, "%s", error.message);
}

static void require_agreement(const contest *job) {
    for (size_t side = PEER; side < job->contenders; side++)
        for (size_t i = 0; i < job->width * job->height; i++)
            if (abs(job->out[side][i] - job->out[CERIA][i]) > 1)
                errx(1, "at %zux%zu, pixel %zu differs from the peer's", job->width, job->height, i);
}

static void compare_shape(contest *job, size_t shape) {
    ceria_error error;
    peer_set_gain(job->peer, shapes[shape], CUTOFF);
    if (job->peer_alone)
        peer_set_gain(job->peer_alone, shapes[shape], CUTOFF);
    const ceria_filter_options options = {.picture = {.width = job->width, .height = job->height},
                                          .shape = shapes[shape],
                                          .cutoff = CUTOFF,
                                          .edges = CERIA_EDGES_WRAP};
    const double start = omp_get_wtime();
    job->filter = ceria_filter_plan(job->scheduler, &options, &error);
    const double planning = omp_get_wtime() - start;
    if (!job->filter)
        errx(1, "%s", error.message);
    contender sides[CONTENDERS] = {[CERIA] = {.run = run_ceria, job},
                                   [PEER] = {.run = run_peer, job, job->threads},
                                   [PEER_ALONE] = {.run = run_peer_alone, job, 1}};
    time_contenders(sides, job->contenders, job->how);
    require_agreement(job);
    ceria_filter_free(job->filter);

    printf("%s %zux%zu %g %g %g\n", shape_names[shape], job->width, job->height, sides[CERIA].milliseconds,
           fmin(sides[PEER].milliseconds, sides[job->contenders - 1].milliseconds), 1e3 * planning);
    fflush(stdout);
}

static void compare_size(contest job, const char *size) {
    ceria_scheduler *const scheduler = job.scheduler;
    char *rest;
    job.width = strtoul(size, &rest, 10);
    job.height = *rest == 'x' ? strtoul(rest + 1, &rest, 10) : 0;
    const size_t pixels = job.width * job.height;
    if (*rest || !pixels || !(job.in = malloc((1 + CONTENDERS) * pixels)))
        errx(2, "cannot make a picture of size %s", size);
    for (size_t i = 0; i < pixels; i++)
        job.in[i] = (uint8_t)random();
    for (size_t side = 0; side < CONTENDERS; side++)
        job.out[side] = job.in + (1 + side) * pixels;
    job.peer = peer_plan(job.width, job.height, job.threads);
    job.peer_alone = job.threads > 1 ? peer_plan(job.width, job.height, 1) : NULL;
    job.in_view = ceria_wrap(scheduler, job.in, pixels);
    job.out_view = ceria_wrap(scheduler, job.out[CERIA], pixels);

    for (size_t shape = 0; shape < SHAPES; shape++)
        compare_shape(&job, shape);

    ceria_free(scheduler, job.in_view);
    ceria_free(scheduler, job.out_view);
    peer_free(job.peer);
    if (job.peer_alone)
        peer_free(job.peer_alone);
    free(job.in);
}

int main(int argc, char **argv) {
    const int threads = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (threads < 1)
        errx(2, "usage: compare quick|thorough THREADS WxH...");
    ceria_scheduler *const scheduler = open_workers(threads);
    const contest job = {.contenders = threads > 1 ? CONTENDERS : PEER_ALONE,
                         .threads = threads,
                         .how = strcmp(argv[1], "quick") == 0 ? QUICK : THOROUGH,
                         .scheduler = scheduler};
    for (int size = 3; size < argc; size++)
        compare_size(job, argv[size]);
    ceria_close(scheduler);
    return 0;
}
