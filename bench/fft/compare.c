/* Times Ceria's transforms and convolutions against the peer that it is linked with.
 * Usage: compare MODE WISDOM_FILE THREADS[,THREADS]... GROUP/CASE...
 * MODE is quick, thorough, or accuracy, which is thorough and also measures errors. For each case and number
 * of threads it prints a line for bench/peers/report.awk. */
#include "peer_convolution.h"
#include "peers/contest.h"

#include <err.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TEAMS = MAX_CONTENDERS / 2 };

/* A number of threads. The peer is always tried on one thread too, which it may prefer. */
typedef struct team {
    int threads;
    ceria_scheduler *scheduler; /* NULL if only the peer has this team */
} team;

/* One contender's plan, and arrays of its own. */
typedef struct entry {
    real *in, *out;
    ceria_fft *transform;
    ceria_convolution *convolution;
    FFTW(plan) peer_transform;
    peer_convolution *peer_convolution;
    double plan_ms;
} entry;

static void run_ceria(const void *context) {
    const entry *const self = context;
    ceria_error error;
    if ((self->transform ? ceria_fft_run(self->transform, self->in, self->out, &error)
                         : ceria_convolution_run(self->convolution, self->in, self->out, &error)) != CERIA_OK)
        errx(1, "%s", error.message);
}

static void run_peer(const void *context) {
    const entry *const self = context;
    if (self->peer_transform)
        FFTW(execute)(self->peer_transform);
    else
        run_peer_convolution(self->peer_convolution);
}

static entry make_entry(const problem *work) {
    const size_t in_bytes = work->in_count * sizeof(real), gap = (in_bytes / 4096 + 1) * 4096 + 2048;
    char *const memory = allocate_huge(gap + work->out_count * sizeof(real));
    /* Half a page apart, loads and stores at one index do not seem to the processor to overlap. */
    return (entry){.in = memcpy(memory, work->in, in_bytes), .out = (real *)(memory + gap)};
}

static entry plan_ceria(const problem *work, ceria_scheduler *scheduler) {
    entry self = make_entry(work);
    ceria_error error;
    const double start = omp_get_wtime();
    if (work->is_convolution) {
        ceria_convolution_options options = {.precision = PRECISION};
        memcpy(options.shape, work->shape, sizeof options.shape);
        memcpy(options.kernel_shape, work->kernel_shape, sizeof options.kernel_shape);
        const ceria_view kernel =
            ceria_wrap_const(scheduler, work->kernel, work->kernel_count * sizeof(real));
        self.convolution = ceria_convolution_plan(scheduler, &options, kernel, &error);
        ceria_free(scheduler, kernel);
    } else {
        ceria_fft_options options = {
            .batch = work->batch, .kind = work->kind, .precision = PRECISION, .scaling = CERIA_SCALE_NEITHER};
        memcpy(options.shape, work->shape, sizeof options.shape);
        self.transform = ceria_fft_plan(scheduler, &options, &error);
    }
    if ((!self.transform && !self.convolution) || ceria_wait_all(scheduler, &error) != CERIA_OK)
        errx(1, "%s: %s", work->name, error.message);
    self.plan_ms = 1e3 * (omp_get_wtime() - start);
    run_ceria(&self);
    return self;
}

/* Unlike Ceria, the peer may destroy its input. */
static entry plan_peer(const problem *work, int threads) {
    entry self = make_entry(work);
    omp_set_num_threads(threads);
    FFTW(plan_with_nthreads)(threads);
    if (work->is_convolution)
        self.peer_convolution = plan_peer_convolution(work, threads, self.in, self.out);
    else if (!(self.peer_transform =
                   PLAN_TRANSFORM(FFTW, work, self.in, self.out, FFTW_MEASURE | FFTW_DESTROY_INPUT)))
        errx(1, "the peer cannot plan %s", work->name);
    memcpy(self.in, work->in, work->in_count * sizeof(real));
    memset(self.out, 0, work->out_count * sizeof(real));
    run_peer(&self);
    return self;
}

static void free_entry(const entry *self) {
    ceria_fft_free(self->transform);
    ceria_convolution_free(self->convolution);
    if (self->peer_transform)
        FFTW(destroy_plan)(self->peer_transform);
    free_peer_convolution(self->peer_convolution);
    free(self->in);
}

/* The relative L2 distance, in units of epsilon, from `exact` or else from `other`. */
static double distance(const real *values, const long double *exact, const real *other, size_t count) {
    long double differences = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        const long double wanted = exact ? exact[i] : other[i];
        differences += (values[i] - wanted) * (values[i] - wanted);
        squares += wanted * wanted;
    }
    return (double)sqrtl(differences / squares) / EPSILON;
}

static void require_agreement(const problem *work, const entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const double epsilons = distance(entries[i].out, NULL, entries[0].out, work->out_count);
        if (!(epsilons < 100))
            errx(1, "%s: contender %zu differs from the peer by %g epsilon", work->name, i, epsilons);
    }
}

static void compare(const char *mode, const char *label, const team *teams, size_t team_count) {
    const char *const slash = strchr(label, '/');
    if (!slash)
        errx(2, "'%s' is not GROUP/CASE", label);
    const problem work = make_problem(slash + 1);

    /* First the peer on each team, and then Ceria. */
    entry entries[MAX_CONTENDERS];
    contender sides[MAX_CONTENDERS];
    size_t count = 0, ceria_of[MAX_TEAMS] = {0};
    for (; count < team_count; count++) {
        entries[count] = plan_peer(&work, teams[count].threads);
        sides[count] = (contender){run_peer, &entries[count], .openmp_threads = teams[count].threads};
    }
    for (size_t i = 0; i < team_count; i++)
        if (teams[i].scheduler) {
            entries[count] = plan_ceria(&work, teams[i].scheduler);
            sides[count] = (contender){run_ceria, .context = &entries[count]};
            ceria_of[i] = count++;
        }
    require_agreement(&work, entries, count);

    double errors[MAX_CONTENDERS] = {0};
    long double *const exact =
        strcmp(mode, "accuracy") == 0 && !work.is_convolution ? exact_transform(&work) : NULL;
    for (size_t i = 0; exact && i < count; i++)
        errors[i] = distance(entries[i].out, exact, NULL, work.out_count);
    time_contenders(sides, count, strcmp(mode, "quick") == 0 ? QUICK : THOROUGH);

    double peer_ms = INFINITY;
    for (size_t i = 0; i < team_count; i++) {
        peer_ms = fmin(peer_ms, sides[i].milliseconds);
        if (!teams[i].scheduler)
            continue;
        printf("%.*s,%dt %s %g %g %g", (int)(slash - label), label, teams[i].threads, work.name,
               sides[ceria_of[i]].milliseconds, peer_ms, entries[ceria_of[i]].plan_ms);
        printf(exact ? " %g %g\n" : "\n", errors[ceria_of[i]], errors[i]);
    }
    fflush(stdout);
    for (size_t i = 0; i < count; i++)
        free_entry(&entries[i]);
    free(exact);
    free_problem(&work);
}

static size_t make_teams(char *list, team *teams) {
    teams[0] = (team){.threads = 1};
    size_t count = 1;
    for (const char *word = strtok(list, ","); word; word = strtok(NULL, ",")) {
        const int threads = (int)strtol(word, NULL, 10);
        if (threads == 1 && count == 1 && !teams[0].scheduler)
            teams[0].scheduler = open_workers(1);
        else if (threads > teams[count - 1].threads && count < MAX_TEAMS)
            teams[count++] = (team){threads, open_workers(threads)};
        else
            errx(2, "THREADS must be up to %d rising numbers", MAX_TEAMS);
    }
    return count;
}

int main(int argc, char **argv) {
    if (argc < 5)
        errx(2, "usage: compare MODE WISDOM_FILE THREADS[,THREADS]... GROUP/CASE...");
    const char *const mode = argv[1], *const wisdom = argv[2];
    team teams[MAX_TEAMS];
    const size_t team_count = make_teams(argv[3], teams);
    FFTW(init_threads)();
    FFTW(set_timelimit)(planning_seconds());
    FFTW(import_wisdom_from_filename)(wisdom);
    for (int i = 4; i < argc; i++) {
        compare(mode, argv[i], teams, team_count);
        FFTW(export_wisdom_to_filename)(wisdom);
    }
    for (size_t i = 0; i < team_count; i++)
        ceria_close(teams[i].scheduler);
    return 0;
}
