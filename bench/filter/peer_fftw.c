/* FFTW's interface, which MKL offers too: real transforms in place, measured plans, and threaded, vectorised
 * loops around them. */
#ifndef WITH_IPP
#include "peer.h"

#include "peers/contest.h"

#include <err.h>
#include <fftw3.h>
#include <math.h>
#include <stdlib.h>

struct peer_filter {
    size_t width, height, columns;
    float *values;
    fftwf_plan forward, inverse;
    ceria_shape shape;
    double cutoff;
};

peer_filter *peer_plan(size_t width, size_t height, int threads) {
    fftwf_init_threads();
    fftwf_plan_with_nthreads(threads);
    fftwf_set_timelimit(planning_seconds());
    const size_t columns = width / 2 + 1;
    peer_filter *const filter = malloc(sizeof *filter);
    void *const values = allocate_huge(height * columns * sizeof(fftwf_complex));
    if (!filter)
        errx(1, "no memory for a peer's plan");
    *filter = (peer_filter){
        width,
        height,
        columns,
        values,
        .forward = fftwf_plan_dft_r2c_2d((int)height, (int)width, values, values, FFTW_MEASURE),
        .inverse = fftwf_plan_dft_c2r_2d((int)height, (int)width, values, values, FFTW_MEASURE)};
    if (!filter->forward || !filter->inverse)
        errx(1, "a peer cannot plan %zux%zu", width, height);
    return filter;
}

void peer_set_gain(peer_filter *filter, ceria_shape shape, double cutoff) {
    filter->shape = shape;
    filter->cutoff = cutoff;
}

static double row_frequency(const peer_filter *filter, size_t y) {
    return (double)(y < filter->height - y ? y : filter->height - y);
}

/* Touches only the bins that go. */
static void remove_low_bins(const peer_filter *filter, double cutoff) {
    const double width = (double)filter->width, height = (double)filter->height,
                 radius = cutoff * width * height;
#pragma omp parallel for schedule(static, 8)
    for (size_t y = 0; y < filter->height; y++) {
        const double dy = row_frequency(filter, y) * width, room = radius * radius - dy * dy;
        const size_t count = room > 0 ? (size_t)fmin(ceil(sqrt(room) / height), (double)filter->columns) : 0;
        for (size_t i = 0; i < 2 * count; i++)
            filter->values[2 * y * filter->columns + i] = 0;
    }
}

static void apply_butterworth(const peer_filter *filter, double cutoff) {
    const float step = (float)(1 / (cutoff * (double)filter->width));
    const int columns = (int)filter->columns;
#pragma omp parallel for
    for (size_t y = 0; y < filter->height; y++) {
        const float dy = (float)(row_frequency(filter, y) / (cutoff * (double)filter->height));
        fftwf_complex *const row = (fftwf_complex *)filter->values + y * filter->columns;
        for (int x = 0; x < columns; x++) {
            const float dx = (float)x * step, square = dx * dx + dy * dy;
            const float gain = square * square / (1 + square * square);
            row[x][0] *= gain;
            row[x][1] *= gain;
        }
    }
}

void peer_run(const peer_filter *filter, const uint8_t *in, uint8_t *out) {
    const size_t width = filter->width, height = filter->height, pitch = 2 * filter->columns;
    const float scale = (float)(1 / ((double)width * (double)height));
    float *const values = filter->values;
#pragma omp parallel for firstprivate(width, pitch, values, in)
    for (size_t y = 0; y < height; y++) {
#pragma omp simd
        for (size_t x = 0; x < width; x++)
            values[y * pitch + x] = in[y * width + x];
    }
    fftwf_execute(filter->forward);
    (filter->shape == CERIA_IDEAL ? remove_low_bins : apply_butterworth)(filter, filter->cutoff);
    fftwf_execute(filter->inverse);
#pragma omp parallel for firstprivate(width, pitch, values, out, scale)
    for (size_t y = 0; y < height; y++) {
#pragma omp simd
        for (size_t x = 0; x < width; x++)
            out[y * width + x] = pixel_of_result(values[y * pitch + x] * scale);
    }
}

void peer_free(peer_filter *filter) {
    fftwf_destroy_plan(filter->forward);
    fftwf_destroy_plan(filter->inverse);
    free(filter->values);
    free(filter);
}
#else
typedef int not_empty;
#endif
