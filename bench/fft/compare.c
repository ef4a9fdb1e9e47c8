/* Times Ceria's transforms against the peer that it is linked with.
 * Usage: compare MODE WISDOM_FILE THREADS[,THREADS]... GROUP/CASE...
 * MODE is quick, thorough, or accuracy, which is thorough and also measures errors. For each case and number
 * of threads it prints a line for bench/peers/report.awk. */
#include "peer_ipp.h"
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
    FFTW(plan) peer_transform;
    ipp_transform *ipp_transform;
    double plan_ms;
} entry;

static void run_ceria(const void *context) {
    const entry *const self = context;
    ceria_error error;
    if (ceria_fft_run(self->transform, self->in, self->out, &error) != CERIA_OK)
        errx(1, "%s", error.message);
}

static void run_peer(const void *context) {
    const entry *const self = context;
    if (PEER_IS_IPP && self->ipp_transform)
        run_ipp_transform(self->ipp_transform);
    else
        FFTW(execute)(self->peer_transform);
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
    ceria_fft_options options = {
        .batch = work->batch, .kind = work->kind, .precision = PRECISION, .scaling = CERIA_SCALE_NEITHER};
    memcpy(options.shape, work->shape, sizeof options.shape);
    self.transform = ceria_fft_plan(scheduler, &options, &error);
    if (!self.transform || ceria_wait_all(scheduler, &error) != CERIA_OK)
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
    if (PEER_IS_IPP)
        self.ipp_transform = plan_ipp_transform(work, threads, self.in, self.out);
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
    if (self->peer_transform)
        FFTW(destroy_plan)(self->peer_transform);
    if (PEER_IS_IPP)
        free_ipp_transform(self->ipp_transform);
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

/* Ceria's entries come after the peer's. Exits unless the results agree or the peer is shown to be wrong. */
static bool peer_is_right(const problem *work, const entry *entries, size_t count) {
    enum { MOST_EPSILONS = 100 };
    const real *const ours = entries[count - 1].out;
    for (size_t i = count - 1; i-- > 0;) {
        const double epsilons = distance(entries[i].out, NULL, ours, work->out_count);
        if (epsilons < MOST_EPSILONS)
            continue;
        long double *const exact = entries[i].peer_transform ? exact_transform(work) : NULL;
        if (!exact || !(distance(ours, exact, NULL, work->out_count) < MOST_EPSILONS))
            errx(1, "%s: Ceria differs from contender %zu by %g epsilon", work->name, i, epsilons);
        warnx("%s: this peer's result is wrong, so it is left out", work->name);
        free(exact);
        return false;
    }
    return true;
}

/* First the peer on each team, and then Ceria. */
typedef struct lineup {
    const team *teams;
    size_t team_count, count, ceria_of[MAX_TEAMS];
    entry entries[MAX_CONTENDERS];
    contender sides[MAX_CONTENDERS];
} lineup;

static void measure(const char *mode, const char *label, const problem *work, lineup *field) {
    double errors[MAX_CONTENDERS] = {0};
    long double *const exact = strcmp(mode, "accuracy") == 0 ? exact_transform(work) : NULL;
    for (size_t i = 0; exact && i < field->count; i++)
        errors[i] = distance(field->entries[i].out, exact, NULL, work->out_count);
    time_contenders(field->sides, field->count, strcmp(mode, "quick") == 0 ? QUICK : THOROUGH);

    double peer_ms = INFINITY;
    for (size_t i = 0; i < field->team_count; i++) {
        peer_ms = fmin(peer_ms, field->sides[i].milliseconds);
        if (!field->teams[i].scheduler)
            continue;
        printf("%.*s,%dt %s %g %g %g", (int)strcspn(label, "/"), label, field->teams[i].threads, work->name,
               field->sides[field->ceria_of[i]].milliseconds, peer_ms,
               field->entries[field->ceria_of[i]].plan_ms);
        printf(exact ? " %g %g\n" : "\n", errors[field->ceria_of[i]], errors[i]);
    }
    fflush(stdout);
    free(exact);
}

static void compare(const char *mode, const char *label, const team *teams, size_t team_count) {
    const char *const slash = strchr(label, '/');
    if (!slash)
        errx(2, "'%s' is not GROUP/CASE", label);
    const problem work = make_problem(slash + 1);
    if (PEER_IS_IPP && !ipp_can_transform(&work)) {
        free_problem(&work);
        return;
    }

    lineup field = {teams, .team_count = team_count};
    for (; field.count < team_count; field.count++) {
        field.entries[field.count] = plan_peer(&work, teams[field.count].threads);
        field.sides[field.count] =
            (contender){run_peer, &field.entries[field.count], .openmp_threads = teams[field.count].threads};
    }
    for (size_t i = 0; i < team_count; i++)
        if (teams[i].scheduler) {
            field.entries[field.count] = plan_ceria(&work, teams[i].scheduler);
            field.sides[field.count] = (contender){run_ceria, .context = &field.entries[field.count]};
            field.ceria_of[i] = field.count++;
        }
    if (peer_is_right(&work, field.entries, field.count))
        measure(mode, label, &work, &field);
    for (size_t i = 0; i < field.count; i++)
        free_entry(&field.entries[i]);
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
