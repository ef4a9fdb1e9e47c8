/* Intel IPP's DCTs of types 2 and 3: lines in both precisions, and pictures in float, with its special code
 * for 8x8. It has no threads of its own, so OpenMP shares out a batch. */
#ifdef WITH_IPP
#include "peer.h"
#include "peers/contest.h"

#include <ipp.h>
#include <omp.h>
#include <stdlib.h>

typedef enum method { LINE, DOUBLE_LINE, PICTURE, BLOCK } method;

struct peer {
    method how;
    bool is_inverse;
    int threads, width;
    size_t batch, points, buffer_bytes;
    void *spec, *in, *out;
    Ipp8u *memory, *buffers;
};

static void prepare(peer *self, IppiSize size) {
    const IppHintAlgorithm hint = ippAlgHintFast;
    const bool back = self->is_inverse;
    int spec = 0, init = 0, buffer = 0;
    if (self->how == PICTURE)
        (back ? ippiDCTInvGetSize_32f : ippiDCTFwdGetSize_32f)(size, &spec, &init, &buffer);
    else if (self->how == LINE)
        (back ? ippsDCTInvGetSize_32f : ippsDCTFwdGetSize_32f)(size.width, hint, &spec, &init, &buffer);
    else if (self->how == DOUBLE_LINE)
        (back ? ippsDCTInvGetSize_64f : ippsDCTFwdGetSize_64f)(size.width, hint, &spec, &init, &buffer);
    self->buffer_bytes = ((size_t)buffer / 64 + 1) * 64;
    self->buffers = allocate_huge(self->buffer_bytes * (size_t)self->threads + (size_t)init);
    self->spec = self->memory = allocate_huge((size_t)spec);
    void *const found = &self->spec;
    if (self->how == PICTURE)
        back ? ippiDCTInvInit_32f(self->spec, size, self->buffers)
             : ippiDCTFwdInit_32f(self->spec, size, self->buffers);
    else if (self->how == LINE)
        back ? ippsDCTInvInit_32f(found, size.width, hint, self->memory, self->buffers)
             : ippsDCTFwdInit_32f(found, size.width, hint, self->memory, self->buffers);
    else if (self->how == DOUBLE_LINE)
        back ? ippsDCTInvInit_64f(found, size.width, hint, self->memory, self->buffers)
             : ippsDCTFwdInit_64f(found, size.width, hint, self->memory, self->buffers);
}

peer *plan_peer(ceria_fft_options *options, int threads, void *in, void *out) {
    const bool is_picture = options->shape[1], is_double = options->precision == CERIA_DOUBLE;
    if (options->kind != CERIA_DCT || options->type == 1 || options->type == 4 || (is_picture && is_double))
        return NULL;
    const IppiSize size = {(int)options->shape[is_picture], is_picture ? (int)options->shape[0] : 1};
    const method for_picture = size.width == 8 && size.height == 8 ? BLOCK : PICTURE;
    peer *const self = allocate_huge(sizeof *self);
    *self = (peer){is_picture  ? for_picture
                   : is_double ? DOUBLE_LINE
                               : LINE,
                   options->type == 3,
                   threads,
                   size.width,
                   options->batch,
                   (size_t)size.width * (size_t)size.height,
                   .in = in,
                   .out = out};
    options->scaling = CERIA_SCALE_BOTH;
    prepare(self, size);
    return self;
}

static void run_items(const peer *self, size_t begin, size_t end, Ipp8u *buffer) {
    const int pitch = self->width * (int)sizeof(float);
    const float *const in = self->in;
    float *const out = self->out;
    const bool back = self->is_inverse;
    for (size_t at = begin * self->points; at < end * self->points; at += self->points) {
        if (self->how == BLOCK)
            back ? ippiDCT8x8Inv_32f_C1(in + at, out + at) : ippiDCT8x8Fwd_32f_C1(in + at, out + at);
        else if (self->how == PICTURE)
            back ? ippiDCTInv_32f_C1R(in + at, pitch, out + at, pitch, self->spec, buffer)
                 : ippiDCTFwd_32f_C1R(in + at, pitch, out + at, pitch, self->spec, buffer);
        else if (self->how == LINE)
            back ? ippsDCTInv_32f(in + at, out + at, self->spec, buffer)
                 : ippsDCTFwd_32f(in + at, out + at, self->spec, buffer);
        else
            back ? ippsDCTInv_64f((double *)self->in + at, (double *)self->out + at, self->spec, buffer)
                 : ippsDCTFwd_64f((double *)self->in + at, (double *)self->out + at, self->spec, buffer);
    }
}

void run_peer(const void *plan) {
    const peer *const self = plan;
    const size_t parts = (size_t)self->threads;
    if (parts == 1) {
        run_items(self, 0, self->batch, self->buffers);
        return;
    }
#pragma omp parallel for
    for (size_t part = 0; part < parts; part++)
        run_items(self, self->batch * part / parts, self->batch * (part + 1) / parts,
                  self->buffers + part * self->buffer_bytes);
}

void free_peer(peer *plan) {
    free(plan->memory);
    free(plan->buffers);
    free(plan);
}
#else
typedef int not_empty;
#endif
