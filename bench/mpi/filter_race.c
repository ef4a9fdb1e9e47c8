/* Times the picture filter against FFTW's MPI interface, with one thread a rank: each rank's 8-bit rows in
 * memory to the same. Usage: filter_race WxH...   Prints the shape, the size, and ms for Ceria and FFTW. */
#include "peers/contest.h"
#include "rank_timing.h"

#include <ceria/filter.h>
#include <ceria/mpi.h>
#include <err.h>
#include <fftw3-mpi.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { TURNS = 5, MOST_RUNS = 40 };
static const double CUTOFF = 0.125, SECONDS_PER_TURN = 0.04;

typedef struct race {
    size_t width, height;
    ceria_shape shape;
    const uint8_t *in; /* both take this rank's rows, as both give each rank the same */

    ceria_scheduler *scheduler;
    ceria_view in_view, out_view;
    ceria_filter *filter;

    ptrdiff_t rows, first_row, columns, first_column; /* the spectrum stays transposed */
    float *values;
    uint8_t *out;
    fftwf_plan forward, inverse;
} race;

static void run_ceria(void *context) {
    const race *const job = context;
    ceria_error error;
    if (ceria_filter_spawn(job->filter, job->in_view, job->out_view, &error) != CERIA_OK ||
        ceria_wait_all(job->scheduler, &error) != CERIA_OK)
        errx(1, "%s", error.message);
}

/* The ideal filter touches only the bins that go. */
static void apply_gain(const race *job, fftwf_complex *column, double dx) {
    const double width = (double)job->width, height = (double)job->height, radius = CUTOFF * width * height;
    const int count = (int)job->height;
    if (job->shape == CERIA_IDEAL) {
        const double room = radius * radius - dx * height * dx * height;
        const size_t reach = room > 0 ? (size_t)ceil(sqrt(room) / width) : 0;
        memset(column, 0, reach * sizeof *column);
        memset(column + count - (reach ? reach - 1 : 0), 0, (reach ? reach - 1 : 0) * sizeof *column);
        return;
    }
    const float across = (float)(dx / (CUTOFF * width)), step = (float)(1 / (CUTOFF * height));
    for (int y = 0; y < count; y++) {
        const float down = (float)(y < count - y ? y : count - y) * step,
                    square = across * across + down * down;
        const float gain = square * square / (1 + square * square);
        column[y][0] *= gain;
        column[y][1] *= gain;
    }
}

static void run_fftw(void *context) {
    const race *const job = context;
    const size_t width = job->width, rows = (size_t)job->rows, pitch = 2 * (width / 2 + 1);
    const float scale = (float)(1 / ((double)width * (double)job->height));
    const uint8_t *restrict const in = job->in;
    uint8_t *restrict const out = job->out;
    float *const values = job->values;
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < width; x++)
            values[y * pitch + x] = in[y * width + x];
    fftwf_execute(job->forward);
    for (ptrdiff_t x = 0; x < job->columns; x++)
        apply_gain(job, (fftwf_complex *)values + (size_t)x * job->height, (double)(job->first_column + x));
    fftwf_execute(job->inverse);
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < width; x++) {
            const int pixel = (int)(fabsf(values[y * pitch + x] * scale) + 0.5F);
            out[y * width + x] = (uint8_t)(pixel < UINT8_MAX ? pixel : UINT8_MAX);
        }
}

static void plan_fftw(race *job) {
    const ptrdiff_t width = (ptrdiff_t)job->width, height = (ptrdiff_t)job->height;
    const ptrdiff_t count =
        fftwf_mpi_local_size_2d_transposed(height, width / 2 + 1, MPI_COMM_WORLD, &job->rows, &job->first_row,
                                           &job->columns, &job->first_column);
    void *const values = job->values = allocate_huge((size_t)count * sizeof(fftwf_complex));
    job->out = allocate_huge((size_t)(job->rows * width));
    job->forward = fftwf_mpi_plan_dft_r2c_2d(height, width, values, values, MPI_COMM_WORLD,
                                             FFTW_MEASURE | FFTW_MPI_TRANSPOSED_OUT);
    job->inverse = fftwf_mpi_plan_dft_c2r_2d(height, width, values, values, MPI_COMM_WORLD,
                                             FFTW_MEASURE | FFTW_MPI_TRANSPOSED_IN);
    if (!job->forward || !job->inverse)
        errx(1, "FFTW cannot plan %zux%zu", job->width, job->height);
}

static void compare_shape(race *job, ceria_shape shape, const char *name) {
    void (*const sides[])(void *) = {run_ceria, run_fftw};
    ceria_error error;
    job->shape = shape;
    const ceria_filter_options options = {.picture = {.width = job->width, .height = job->height},
                                          .shape = shape,
                                          .cutoff = CUTOFF,
                                          .edges = CERIA_EDGES_WRAP};
    if (!(job->filter = ceria_filter_plan(job->scheduler, &options, &error)))
        errx(1, "%s", error.message);
    double times[2][TURNS * MOST_RUNS];
    size_t counts[2] = {0, 0};
    for (size_t turn = 0; turn < (size_t)2 * TURNS; turn++) {
        const size_t side = turn % 2;
        double spent = 0;
        sides[side](job); /* a warm-up */
        for (size_t run = 0; run < MOST_RUNS && spent < SECONDS_PER_TURN; run++)
            spent += times[side][counts[side]++] = time_on_all(sides[side], job);
    }
    const uint8_t *const ours = ceria_acquire(job->scheduler, job->out_view, &error);
    for (size_t i = 0; i < (size_t)job->rows * job->width; i++)
        if (!ours || abs(ours[i] - job->out[i]) > 1)
            errx(1, "at %zux%zu, pixel %zu differs from FFTW's", job->width, job->height, i);
    ceria_filter_free(job->filter);
    if (ceria_rank(job->scheduler) == 0)
        printf("%s %zux%zu %.4f %.4f\n", name, job->width, job->height, 1e3 * median_of(times[0], counts[0]),
               1e3 * median_of(times[1], counts[1]));
}

static void compare_size(ceria_scheduler *scheduler, const char *size) {
    char *rest;
    race job = {.scheduler = scheduler, .width = strtoul(size, &rest, 10)};
    job.height = *rest == 'x' ? strtoul(rest + 1, &rest, 10) : 0;
    job.in_view = ceria_alloc_spread(scheduler, job.height, job.width, 0);
    job.out_view = ceria_alloc_spread(scheduler, job.height, job.width, 0);
    uint8_t *const in =
        *rest || !job.width || !job.height ? NULL : ceria_acquire(scheduler, job.in_view, NULL);
    if (!in)
        errx(2, "cannot make a picture of size %s", size);
    plan_fftw(&job);
    srandom((unsigned)job.first_row + 1);
    for (size_t i = 0; i < (size_t)job.rows * job.width; i++)
        in[i] = (uint8_t)random();
    job.in = in;
    compare_shape(&job, CERIA_IDEAL, "ideal");
    compare_shape(&job, CERIA_BUTTERWORTH, "butterworth");
    ceria_free(scheduler, job.in_view);
    ceria_free(scheduler, job.out_view);
    fftwf_destroy_plan(job.forward);
    fftwf_destroy_plan(job.inverse);
    free(job.values);
    free(job.out);
}

int main(int argc, char **argv) {
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_mpi_open(MPI_COMM_WORLD, &(ceria_options){.workers = 1}, &error);
    if (!scheduler)
        errx(1, "%s", error.message);
    fftwf_mpi_init(); /* with no time limit for planning, which the ranks might not reach together */
    for (int size = 1; size < argc; size++)
        compare_size(scheduler, argv[size]);
    fftwf_mpi_cleanup();
    ceria_close(scheduler);
    return 0;
}
