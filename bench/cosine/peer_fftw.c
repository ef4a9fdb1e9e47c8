/* FFTW's r2r transforms. MKL has the same calls, but only for single lines, so there a picture goes through
 * them row by row, with two transpositions. */
#ifndef WITH_IPP
#include "peer.h"
#include "peers/contest.h"

#include <fftw3.h>
#include <stdlib.h>
#include <string.h>

struct peer {
    bool is_double;
    void *whole, *rows, *columns;
    size_t height, width, batch;
    char *in, *out, *turned[2];
};

static void *plan_r2r(const peer *self, fftw_r2r_kind kind, int rank, const int *sizes, size_t batch) {
    const fftw_r2r_kind kinds[] = {kind, kind, kind};
    const int distance = (int)(self->height * self->width);
    const unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
    if (self->is_double)
        return fftw_plan_many_r2r(rank, sizes, (int)batch, (double *)self->in, NULL, 1, distance,
                                  (double *)self->out, NULL, 1, distance, kinds, flags);
    return fftwf_plan_many_r2r(rank, sizes, (int)batch, (float *)self->in, NULL, 1, distance,
                               (float *)self->out, NULL, 1, distance, kinds, flags);
}

peer *plan_peer(ceria_fft_options *options, int threads, void *in, void *out) {
    static const fftw_r2r_kind kinds[][4] = {{FFTW_REDFT00, FFTW_REDFT10, FFTW_REDFT01, FFTW_REDFT11},
                                             {FFTW_RODFT00, FFTW_RODFT10, FFTW_RODFT01, FFTW_RODFT11}};
    const fftw_r2r_kind kind = kinds[options->kind == CERIA_DST][options->type - 1];
    const int rank = options->shape[1] ? 2 : 1, sizes[] = {(int)options->shape[0], (int)options->shape[1]};
    peer *const self = allocate_huge(sizeof *self);
    *self = (peer){options->precision == CERIA_DOUBLE,
                   .height = rank == 2 ? options->shape[0] : 1,
                   .width = options->shape[rank - 1],
                   .batch = options->batch,
                   .in = in,
                   .out = out};
    options->scaling = CERIA_SCALE_NEITHER;
    fftw_init_threads();
    fftwf_init_threads();
    fftw_plan_with_nthreads(threads);
    fftwf_plan_with_nthreads(threads);
    fftw_set_timelimit(planning_seconds());
    fftwf_set_timelimit(planning_seconds());
    if ((self->whole = plan_r2r(self, kind, rank, sizes, self->batch)))
        return self;

    self->rows = plan_r2r(self, kind, 1, &sizes[rank - 1], 1);
    self->columns = rank == 2 ? plan_r2r(self, kind, 1, sizes, 1) : NULL;
    for (size_t i = 0; self->columns && i < 2; i++)
        self->turned[i] = allocate_huge(self->height * self->width * sizeof(double));
    if (self->rows && (rank == 1 || self->columns))
        return self;
    free_peer(self);
    return NULL;
}

static void run_lines(const peer *self, void *plan, size_t count, size_t length, char *in, char *out) {
    for (size_t at = 0; at < count * length; at += length) {
        if (self->is_double)
            fftw_execute_r2r(plan, (double *)in + at, (double *)out + at);
        else
            fftwf_execute_r2r(plan, (float *)in + at, (float *)out + at);
    }
}

static inline void transpose_values(size_t bytes, size_t height, size_t width, const char *in, char *out) {
    enum { BAND = 16 };
    for (size_t top = 0; top < height; top += BAND)
        for (size_t x = 0; x < width; x++)
            for (size_t y = top; y < height && y < top + BAND; y++)
                memcpy(out + (x * height + y) * bytes, in + (y * width + x) * bytes, bytes);
}

static void transpose(const peer *self, size_t height, size_t width, const char *in, char *out) {
    if (self->is_double)
        transpose_values(sizeof(double), height, width, in, out);
    else
        transpose_values(sizeof(float), height, width, in, out);
}

void run_peer(const void *plan) {
    const peer *const self = plan;
    if (self->whole && self->is_double)
        fftw_execute(self->whole);
    else if (self->whole)
        fftwf_execute(self->whole);
    const size_t bytes = self->height * self->width * (self->is_double ? sizeof(double) : sizeof(float));
    for (size_t at = 0; !self->whole && at < self->batch * bytes; at += bytes) {
        run_lines(self, self->rows, self->height, self->width, self->in + at, self->out + at);
        if (!self->columns)
            continue;
        transpose(self, self->height, self->width, self->out + at, self->turned[0]);
        run_lines(self, self->columns, self->width, self->height, self->turned[0], self->turned[1]);
        transpose(self, self->width, self->height, self->turned[1], self->out + at);
    }
}

void free_peer(peer *plan) {
    void *const plans[] = {plan->whole, plan->rows, plan->columns};
    for (size_t i = 0; i < sizeof plans / sizeof *plans; i++) {
        if (plans[i] && plan->is_double)
            fftw_destroy_plan(plans[i]);
        else if (plans[i])
            fftwf_destroy_plan(plans[i]);
    }
    free(plan->turned[0]);
    free(plan->turned[1]);
    free(plan);
}
#else
typedef int not_empty;
#endif
