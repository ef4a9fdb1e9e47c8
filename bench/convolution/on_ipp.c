/* Intel IPP's filters and convolutions, by each of their algorithms. They use one thread. */
#include "peers/contest.h"
#include "problem.h"

#ifdef WITH_IPP
#include <err.h>
#include <ipp.h>
#include <string.h>

#ifdef IN_DOUBLE
#define IPP(name) name##_64f
#define IPP_GREY(name) name##_64f_C1R
#define IPP_REAL ipp64f
#else
#define IPP(name) name##_32f
#define IPP_GREY(name) name##_32f_C1R
#define IPP_REAL ipp32f
#endif

typedef struct ipp_way {
    const problem *work;
    IppiSize size, taps;
    int row_bytes;
    IppEnum algorithm;
    void *out, *spec, *buffer, *history;
} ipp_way;

static void check(IppStatus status) {
    if (status < ippStsNoErr)
        errx(1, "IPP: %s", ippGetStatusString(status));
}

static ipp_way *start_way(const problem *work, IppEnum algorithm, size_t out_bytes) {
    ipp_way *const self = allocate_huge(sizeof *self);
    *self = (ipp_way){.work = work,
                      .size = {(int)work->shape[X], (int)work->shape[Y]},
                      .taps = {(int)work->taps[X], (int)work->taps[Y]},
                      .row_bytes = (int)(work->bytes / work->shape[Y]),
                      .algorithm = algorithm,
                      .out = allocate_output(out_bytes)};
    return self;
}

static void give_memory(ipp_way *self, int spec_bytes, int buffer_bytes) {
    self->spec = ippsMalloc_8u(spec_bytes + 1);
    self->buffer = ippsMalloc_8u(buffer_bytes + 1);
    if (!self->spec || !self->buffer)
        errx(1, "no memory for IPP");
}

/* ---- Signals ---- */

static size_t delay_of(const problem *work) {
    return (work->taps[X] - 1) / 2;
}

/* The filter starts late by its delay, with the samples before that in its history. */
static void run_fir(const void *context) {
    const ipp_way *const self = context;
    IPP(ippsFIRSR)
    ((const real *)self->work->in + delay_of(self->work), self->out, self->size.width, self->spec,
     self->history, NULL, self->buffer);
}

static way plan_fir(const problem *work, IppAlgType algorithm) {
    ipp_way *const self = start_way(work, algorithm, work->bytes);
    int spec_bytes, buffer_bytes;
    check(ippsFIRSRGetSize(self->taps.width, IPP_REAL, &spec_bytes, &buffer_bytes));
    give_memory(self, spec_bytes, buffer_bytes);
    if (IPP(ippsFIRSRInit)(work->kernel, self->taps.width, algorithm, self->spec) < ippStsNoErr)
        return (way){0};
    self->history = allocate_huge(work->taps[X] * sizeof(real));
    memcpy((real *)self->history + work->taps[X] - 1 - delay_of(work), work->in,
           delay_of(work) * sizeof(real));
    return (way){run_fir, self, .out = self->out};
}

static void run_convolve(const void *context) {
    const ipp_way *const self = context;
    IPP(ippsConvolve)
    (self->work->in, self->size.width, self->work->kernel, self->taps.width, self->out, self->algorithm,
     self->buffer);
}

static way plan_convolve(const problem *work, IppAlgType algorithm) {
    ipp_way *const self = start_way(work, algorithm, work->bytes + work->taps[X] * sizeof(real));
    int buffer_bytes;
    check(ippsConvolveGetBufferSize(self->size.width, self->taps.width, IPP_REAL, algorithm, &buffer_bytes));
    give_memory(self, 0, buffer_bytes);
    return (way){run_convolve, self, .out = (real *)self->out + delay_of(work)};
}

/* ---- Pictures ---- */

#define BORDER_ARGUMENTS(zero)                                                                               \
    self->work->in, self->row_bytes, self->out, self->row_bytes, self->size, ippBorderConst, zero,           \
        self->spec, self->buffer

static void run_filter(const void *context) {
    const ipp_way *const self = context;
    const bool is_grey = self->work->channels == 1;
    if (self->work->is_8_bit)
        check((is_grey ? ippiFilterBorder_8u_C1R : ippiFilterBorder_8u_C3R)(BORDER_ARGUMENTS((Ipp8u[3]){0})));
    else if (is_grey)
        check(IPP_GREY(ippiFilterBorder)(BORDER_ARGUMENTS((real[1]){0})));
    else
        check(ippiFilterBorder_32f_C3R(BORDER_ARGUMENTS((Ipp32f[3]){0})));
}

static real *reversed(const real *values, size_t count) {
    real *const copy = allocate_huge(count * sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = values[count - 1 - i];
    return copy;
}

static way plan_filter(const problem *work) {
    ipp_way *const self = start_way(work, 0, work->bytes);
    const IppDataType type = work->is_8_bit ? ipp8u : IPP_REAL;
    const int channels = (int)work->channels;
    int spec_bytes, buffer_bytes;
    check(ippiFilterBorderGetSize(self->taps, self->size, type, IPP_REAL, channels, &spec_bytes,
                                  &buffer_bytes));
    give_memory(self, spec_bytes, buffer_bytes);
    check(IPP(ippiFilterBorderInit)(reversed(work->kernel, work->taps[Y] * work->taps[X]), self->taps, type,
                                    channels, ippRndNear, self->spec));
    return (way){run_filter, self, .out = self->out};
}

/* IPP has these two for floats only. */
#ifndef IN_DOUBLE
static void run_separable(const void *context) {
    const ipp_way *const self = context;
    check(self->work->channels == 1 ? ippiFilterSeparable_32f_C1R(BORDER_ARGUMENTS(0))
                                    : ippiFilterSeparable_32f_C3R(BORDER_ARGUMENTS((Ipp32f[3]){0})));
}

static way plan_separable(const problem *work) {
    ipp_way *const self = start_way(work, 0, work->bytes);
    const int channels = (int)work->channels;
    int spec_bytes, buffer_bytes;
    check(ippiFilterSeparableGetSpecSize(self->taps, ipp32f, channels, &spec_bytes));
    check(ippiFilterSeparableGetBufferSize(self->size, self->taps, ipp32f, ipp32f, channels, &buffer_bytes));
    give_memory(self, spec_bytes, buffer_bytes);
    check(ippiFilterSeparableInit_32f(reversed(work->factors[X], work->taps[X]),
                                      reversed(work->factors[Y], work->taps[Y]), self->taps, ipp32f, channels,
                                      self->spec));
    return (way){run_separable, self, .out = self->out};
}

static void run_by_transforms(const void *context) {
    const ipp_way *const self = context;
    const int kernel_row_bytes = self->taps.width * (int)sizeof(real);
    check(ippiConv_32f_C1R(self->work->in, self->row_bytes, self->size, self->work->kernel, kernel_row_bytes,
                           self->taps, self->out, self->row_bytes + kernel_row_bytes, self->algorithm,
                           self->buffer));
}

static way plan_by_transforms(const problem *work) {
    const size_t pitch = work->shape[X] + work->taps[X];
    ipp_way *const self =
        start_way(work, ippAlgFFT | ippiROIFull, (work->shape[Y] + work->taps[Y]) * pitch * sizeof(real));
    int buffer_bytes;
    check(ippiConvGetBufferSize(self->size, self->taps, ipp32f, 1, self->algorithm, &buffer_bytes));
    give_memory(self, 0, buffer_bytes);
    return (way){run_by_transforms, self,
                 (real *)self->out + (work->taps[Y] - 1) / 2 * pitch + delay_of(work), pitch};
}
#endif

size_t plan_ways(const problem *work, int threads, way ways[MAX_WAYS]) {
    (void)threads;
    /* Beyond these the direct sums stand no chance, and take long. */
    const size_t taps = work->taps[Y] * work->taps[X];
    const bool is_grey_reals = work->channels == 1 && !work->is_8_bit;
    const bool tries_sums = taps <= 512 || (double)taps * (double)work->count < 1e8 || !is_grey_reals;
    size_t count = 0;
    if (work->shape[Y] == 1 && is_grey_reals) {
        for (IppAlgType algorithm = tries_sums ? ippAlgDirect : ippAlgFFT; algorithm <= ippAlgFFT;
             algorithm++) {
            ways[count] = plan_fir(work, algorithm);
            count += ways[count].run != NULL;
            ways[count++] = plan_convolve(work, algorithm);
        }
        return count;
    }
    if (tries_sums && (is_grey_reals || IPP_REAL == ipp32f))
        ways[count++] = plan_filter(work);
#ifndef IN_DOUBLE
    if (work->factors[X] && !work->is_8_bit)
        ways[count++] = plan_separable(work);
    if (is_grey_reals && taps > 64)
        ways[count++] = plan_by_transforms(work);
#endif
    return count;
}
#endif
