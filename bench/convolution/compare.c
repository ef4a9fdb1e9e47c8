/* Times Ceria's convolutions against the fastest way of the peer that it is linked with.
 * Usage: compare quick|thorough THREADS GROUP/CASE...
 * It prints a line for bench/peers/report.awk for each case that the peer has a way to do. */
#include "peers/contest.h"
#include "problem.h"

#include <ceria/convolution.h>
#include <err.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct ceria_side {
    ceria_convolution *plan;
    const void *in;
    void *out;
} ceria_side;

static void run_ceria(const void *context) {
    const ceria_side *const self = context;
    ceria_error error;
    if (ceria_convolution_run(self->plan, self->in, self->out, &error) != CERIA_OK)
        errx(1, "%s", error.message);
}

static ceria_convolution *plan_ceria(const problem *work, ceria_scheduler *scheduler) {
    const ceria_convolution_options options = {.shape = {work->shape[Y], work->shape[X], work->channels},
                                               .kernel_shape = {work->taps[Y], work->taps[X], 1},
                                               .precision = sizeof(real) == sizeof(double) ? CERIA_DOUBLE
                                                                                           : CERIA_FLOAT,
                                               .input_bits = work->is_8_bit ? 8 : 0,
                                               .output_bits = work->is_8_bit ? 8 : 0};
    const ceria_view kernel =
        ceria_wrap_const(scheduler, work->kernel, work->taps[Y] * work->taps[X] * sizeof(real));
    ceria_error error;
    ceria_convolution *const plan = ceria_convolution_plan(scheduler, &options, kernel, &error);
    if (!plan)
        errx(1, "%s: %s", work->name, error.message);
    ceria_free(scheduler, kernel);
    return plan;
}

static double value_at(const problem *work, const void *values, size_t index) {
    return work->is_8_bit ? (double)((const unsigned char *)values)[index] : ((const real *)values)[index];
}

/* 8-bit peers may round their weights, so they get one level. */
static bool agrees(const problem *work, const way *theirs, const void *ours) {
    const size_t columns = work->shape[X] * work->channels;
    const size_t pitch = theirs->out_pitch ? theirs->out_pitch : columns;
    double differences = 0, squares = 0;
    for (size_t i = 0; i < work->count; i++) {
        const double wanted = value_at(work, ours, i);
        differences += pow(value_at(work, theirs->out, i / columns * pitch + i % columns) - wanted, 2);
        squares += wanted * wanted;
    }
    return work->is_8_bit ? differences <= (double)work->count : sqrt(differences / squares) < 100 * EPSILON;
}

static double shortest_run(const way *candidate) {
    double shortest = INFINITY;
    const double start = omp_get_wtime();
    for (size_t runs = 1; omp_get_wtime() - start < 0.01;) {
        const double before = omp_get_wtime();
        for (size_t run = 0; run < runs; run++)
            candidate->run(candidate->context);
        const double seconds = omp_get_wtime() - before;
        shortest = fmin(shortest, seconds / (double)runs);
        runs *= seconds < 50e-6 ? 2 : 1;
    }
    return shortest;
}

static void compare(pace how, int threads, const char *label) {
    const char *const slash = strchr(label, '/');
    if (!slash)
        errx(2, "'%s' is not GROUP/CASE", label);
    const problem work = make_problem(slash + 1);
    way ways[MAX_WAYS];
    const size_t way_count = plan_ways(&work, threads, ways);
    if (!way_count)
        return;

    ceria_scheduler *const scheduler = open_workers(threads);
    ceria_side ours = {.in = work.in, .out = allocate_output(work.bytes)};
    const double start = omp_get_wtime();
    ours.plan = plan_ceria(&work, scheduler);
    const double plan_ms = 1e3 * (omp_get_wtime() - start);
    run_ceria(&ours);

    contender sides[] = {{run_ceria, .context = &ours}, {.openmp_threads = threads}};
    double best = INFINITY;
    for (size_t i = 0; i < way_count; i++) {
        ways[i].run(ways[i].context);
        if (!agrees(&work, &ways[i], ours.out))
            errx(1, "%s: Ceria differs from the peer's way %zu", work.name, i);
        const double seconds = way_count > 1 ? shortest_run(&ways[i]) : 0;
        if (seconds < best) {
            best = seconds;
            sides[1].run = ways[i].run;
            sides[1].context = ways[i].context;
        }
    }
    time_contenders(sides, 2, how);
    printf("%.*s,%dt %s %g %g %g\n", (int)(slash - label), label, threads, work.name, sides[0].milliseconds,
           sides[1].milliseconds, plan_ms);
    ceria_convolution_free(ours.plan);
    ceria_close(scheduler);
}

/* Each case has a process of its own, which gives back the peer's memory. */
int main(int argc, char **argv) {
    if (argc < 4)
        errx(2, "usage: compare quick|thorough THREADS GROUP/CASE...");
    for (int i = 3; i < argc; i++) {
        const pid_t child = fork();
        if (child == 0) {
            compare(strcmp(argv[1], "quick") == 0 ? QUICK : THOROUGH, (int)strtol(argv[2], NULL, 10),
                    argv[i]);
            return 0;
        }
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
            errx(1, "%s failed", argv[i]);
    }
    return 0;
}
