#include "problem.h"

#include "peers/contest.h"

#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define LONG_FFTW(name) fftwl_##name

/* Reads sizes such as 64x32, and returns how many. */
static size_t take_shape(char **text, size_t *shape, size_t *product) {
    size_t rank = 0;
    *product = 1;
    do {
        shape[rank] = strtoul(*text + 1, text, 10);
        if (shape[rank] == 0 || shape[rank] > INT_MAX / 4 / *product)
            return 0;
        *product *= shape[rank++];
    } while (**text == 'x' && rank < CERIA_MAX_RANK);
    return rank;
}

static bool parse(problem *work) {
    static const char *const kinds[] = {[CERIA_FORWARD] = "c2c:",
                                        [CERIA_INVERSE] = "inverse:",
                                        [CERIA_REAL_FORWARD] = "r2c:",
                                        [CERIA_REAL_INVERSE] = "c2r:"};
    enum { KINDS = sizeof kinds / sizeof *kinds };
    size_t kind = 0, points = 0, second[CERIA_MAX_RANK] = {0}, second_product = 1, second_rank = 1;
    while (kind < KINDS && strncmp(work->name, kinds[kind], strlen(kinds[kind])) != 0)
        kind++;
    char *text = strchr(work->name, ':');
    if (kind == KINDS || !(work->rank = take_shape(&text, work->shape, &points)))
        return false;
    if (*text == ',')
        second_rank = take_shape(&text, second, &second_product);
    if (strcmp(text, PRECISION == CERIA_DOUBLE ? ":double" : "") != 0)
        return false;

    work->kind = (ceria_fft_kind)kind;
    work->batch = second_product;
    const size_t last = work->shape[work->rank - 1], all = points * work->batch;
    const size_t half_spectrum = all / last * (last / 2 + 1) * 2;
    work->in_count = kind == CERIA_REAL_FORWARD ? all : kind == CERIA_REAL_INVERSE ? half_spectrum : 2 * all;
    work->out_count = kind == CERIA_REAL_FORWARD ? half_spectrum : kind == CERIA_REAL_INVERSE ? all : 2 * all;
    return second_rank == 1;
}

static real *make_noise(size_t count) {
    real *const noise = allocate_huge(count * sizeof *noise);
    unsigned short state[3] = {1, 2, 3};
    for (size_t i = 0; i < count; i++)
        noise[i] = (real)(erand48(state) - 0.5);
    return noise;
}

/* Only the spectrum of a real signal has an inverse on which all libraries agree. */
static void make_half_spectrum(const problem *work) {
    problem forward = *work;
    forward.kind = CERIA_REAL_FORWARD;
    forward.in_count = work->out_count;
    forward.out_count = work->in_count;
    forward.in = make_noise(forward.in_count);
    FFTW(plan) plan = PLAN_TRANSFORM(FFTW, &forward, forward.in, work->in, FFTW_ESTIMATE);
    if (!plan)
        errx(1, "the peer cannot plan %s", work->name);
    FFTW(execute)(plan);
    FFTW(destroy_plan)(plan);
    free(forward.in);
}

problem make_problem(const char *name) {
    problem work = {.name = name};
    if (!parse(&work))
        errx(2, "'%s' is not a case", name);
    for (size_t axis = 0; axis < work.rank; axis++)
        work.sizes[axis] = (int)work.shape[axis];
    work.in = make_noise(work.in_count);
    if (work.kind == CERIA_REAL_INVERSE)
        make_half_spectrum(&work);
    return work;
}

void free_problem(const problem *work) {
    free(work->in);
}

long double *exact_transform(const problem *work) {
    long double *const in = allocate_huge(work->in_count * sizeof *in);
    long double *const out = allocate_huge(work->out_count * sizeof *out);
    for (size_t i = 0; i < work->in_count; i++)
        in[i] = work->in[i];
    fftwl_plan plan = PLAN_TRANSFORM(LONG_FFTW, work, in, out, FFTW_ESTIMATE);
    if (!plan)
        errx(1, "no plan in long double for %s", work->name);
    fftwl_execute(plan);
    fftwl_destroy_plan(plan);
    free(in);
    return out;
}
