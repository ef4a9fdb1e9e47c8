/* Times Ceria's cosine and sine transforms against the peer that it is linked with.
 * Usage: compare quick|thorough THREADS GROUP/CASE...
 * For each case that the peer has, it prints a line for bench/peers/report.awk. */
#include "peer.h"
#include "peers/contest.h"

#include <err.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct problem {
    const char *name;
    ceria_fft_options options;
    size_t count, bytes;
} problem;

/* One contender's plan, and arrays of its own. */
typedef struct entry {
    void *in, *out;
    ceria_fft *plan;
} entry;

static problem parse(const char *name) {
    problem work = {name, {.batch = 1, .kind = strncmp(name, "dst", 3) == 0 ? CERIA_DST : CERIA_DCT}};
    ceria_fft_options *const options = &work.options;
    char *text = "";
    if (options->kind == CERIA_DST || strncmp(name, "dct", 3) == 0)
        options->type = (int)strtol(name + 3, &text, 10);
    for (size_t axis = 0; axis < 2 && *text == ":x"[axis]; axis++)
        options->shape[axis] = strtoul(text + 1, &text, 10);
    if (*text == ',')
        options->batch = strtoul(text + 1, &text, 10);
    options->precision = *text ? CERIA_DOUBLE : CERIA_FLOAT;
    const double count =
        (double)options->shape[0] * fmax((double)options->shape[1], 1) * (double)options->batch;
    if (options->type < 1 || options->type > 4 || count < 1 || count > INT_MAX ||
        (*text && strcmp(text, ":double") != 0))
        errx(2, "'%s' is not KIND:SHAPE[,BATCH][:double]", name);
    work.count = (size_t)count;
    work.bytes = work.count * (*text ? sizeof(double) : sizeof(float));
    return work;
}

/* Half a page apart, loads and stores at one index do not seem to the processor to overlap. */
static entry make_entry(const problem *work) {
    const size_t gap = (work->bytes / 4096 + 1) * 4096 + 2048;
    char *const memory = allocate_huge(gap + work->bytes);
    return (entry){memory, .out = memory + gap};
}

static void fill(const problem *work, void *values) {
    uint32_t state = 1;
    for (size_t i = 0; i < work->count; i++) {
        state = state * 1664525 + 1013904223;
        const float value = (float)(state >> 8) / (1 << 24) - 0.5F;
        if (work->options.precision == CERIA_DOUBLE)
            ((double *)values)[i] = value;
        else
            ((float *)values)[i] = value;
    }
}

static bool agree(const problem *work, const void *ours, const void *theirs) {
    const bool is_double = work->options.precision == CERIA_DOUBLE;
    double differences = 0, squares = 0;
    for (size_t i = 0; i < work->count; i++) {
        const double a = is_double ? ((const double *)ours)[i] : ((const float *)ours)[i],
                     b = is_double ? ((const double *)theirs)[i] : ((const float *)theirs)[i];
        differences += (a - b) * (a - b);
        squares += a * a;
    }
    return sqrt(differences / squares) < sqrt(is_double ? DBL_EPSILON : FLT_EPSILON);
}

static void run_ceria(const void *context) {
    const entry *const self = context;
    ceria_error error;
    if (ceria_fft_run(self->plan, self->in, self->out, &error) != CERIA_OK)
        errx(1, "%s", error.message);
}

/* The peer is tried on one thread too, which it may prefer. */
static void compare(ceria_scheduler *scheduler, int threads, pace how, const char *label) {
    const char *const slash = strchr(label, '/');
    if (!slash)
        errx(2, "'%s' is not GROUP/CASE", label);
    problem work = parse(slash + 1);
    entry ours = make_entry(&work), theirs = make_entry(&work);
    contender sides[] = {{run_ceria, .context = &ours},
                         {run_peer, .openmp_threads = 1},
                         {run_peer, .openmp_threads = threads}};
    const size_t count = threads > 1 ? 3 : 2;
    for (size_t i = 1; i < count; i++)
        sides[i].context = plan_peer(&work.options, sides[i].openmp_threads, theirs.in, theirs.out);

    ceria_error error;
    const double start = omp_get_wtime();
    if (!(ours.plan = ceria_fft_plan(scheduler, &work.options, &error)))
        errx(1, "%s: %s", work.name, error.message);
    const double plan_ms = 1e3 * (omp_get_wtime() - start);
    fill(&work, ours.in);
    run_ceria(&ours);
    bool is_right = sides[1].context;
    for (size_t i = 1; is_right && i < count; i++) {
        fill(&work, theirs.in);
        run_peer(sides[i].context);
        if (!(is_right = agree(&work, ours.out, theirs.out)))
            warnx("%s: the results differ, so this peer is left out", work.name);
    }
    if (is_right) {
        time_contenders(sides, count, how);
        printf("%.*s,%dt %s %g %g %g\n", (int)(slash - label), label, threads, work.name,
               sides[0].milliseconds, fmin(sides[1].milliseconds, sides[count - 1].milliseconds), plan_ms);
        fflush(stdout);
    }
    for (size_t i = 1; i < count && sides[i].context; i++)
        free_peer((peer *)sides[i].context);
    ceria_fft_free(ours.plan);
    free(ours.in);
    free(theirs.in);
}

int main(int argc, char **argv) {
    const int threads = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (threads < 1)
        errx(2, "usage: compare quick|thorough THREADS GROUP/CASE...");
    ceria_scheduler *const scheduler = open_workers(threads);
    for (int i = 3; i < argc; i++)
        compare(scheduler, threads, strcmp(argv[1], "quick") == 0 ? QUICK : THOROUGH, argv[i]);
    ceria_close(scheduler);
    return 0;
}
