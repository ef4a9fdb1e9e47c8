#include "peer_ipp.h"

#ifdef WITH_IPP
#include "peers/contest.h"

#include <err.h>
#include <ipp.h>
#include <omp.h>
#include <stdlib.h>

#ifdef IN_DOUBLE
#define ON_REALS(name) name##_64f
#define ON_COMPLEX(name) name##_64fc
#else
#define ON_REALS(name) name##_32f
#define ON_COMPLEX(name) name##_32fc
#endif

enum { UNSCALED = IPP_FFT_NODIV_BY_ANY };

struct ipp_transform {
    const problem *work;
    int threads;
    const real *in;
    real *out;
    size_t in_distance, out_distance;
    bool is_power_of_two; /* for which IPP has quicker calls */
    void *spec, *spec_memory;
    Ipp8u *buffers;
    size_t buffer_bytes; /* for each thread */
};

static void check(IppStatus status) {
    if (status < ippStsNoErr)
        errx(1, "IPP: %s", ippGetStatusString(status));
}

typedef struct spec_sizes {
    int spec, setup, buffer;
} spec_sizes;

static IppStatus measure_spec(const ipp_transform *plan, spec_sizes *bytes) {
    const problem *const work = plan->work;
    const bool is_real = work->kind >= CERIA_REAL_FORWARD;
    const int length = work->sizes[0];
#define REST UNSCALED, ippAlgHintNone, &bytes->spec, &bytes->setup, &bytes->buffer
    if (work->rank == 2)
        return ippiDFTGetSize_C_32fc((IppiSize){work->sizes[1], length}, REST);
    if (plan->is_power_of_two)
        return (is_real ? ON_REALS(ippsFFTGetSize_R) : ON_COMPLEX(ippsFFTGetSize_C))(__builtin_ctz(length),
                                                                                     REST);
    return (is_real ? ON_REALS(ippsDFTGetSize_R) : ON_COMPLEX(ippsDFTGetSize_C))(length, REST);
#undef REST
}

static IppStatus fill_spec(ipp_transform *plan, Ipp8u *setup) {
    const problem *const work = plan->work;
    const bool is_real = work->kind >= CERIA_REAL_FORWARD;
    const int length = work->sizes[0];
#define REST UNSCALED, ippAlgHintNone, plan->spec_memory, setup
    if (work->rank == 2)
        return ippiDFTInit_C_32fc((IppiSize){work->sizes[1], length}, REST);
    if (plan->is_power_of_two)
        return is_real ? ON_REALS(ippsFFTInit_R)((void *)&plan->spec, __builtin_ctz(length), REST)
                       : ON_COMPLEX(ippsFFTInit_C)((void *)&plan->spec, __builtin_ctz(length), REST);
    return is_real ? ON_REALS(ippsDFTInit_R)(length, REST) : ON_COMPLEX(ippsDFTInit_C)(length, REST);
#undef REST
}

ipp_transform *plan_ipp_transform(const problem *work, int threads, const real *in, real *out) {
    ipp_transform *const plan = malloc(sizeof *plan);
    if (!plan)
        errx(1, "no memory for a plan");
    *plan = (ipp_transform){work,
                            work->batch > 1 ? threads : 1,
                            in,
                            out,
                            work->in_count / work->batch,
                            work->out_count / work->batch,
                            .is_power_of_two = !(work->shape[0] & (work->shape[0] - 1))};
    spec_sizes bytes = {0};
    check(measure_spec(plan, &bytes));
    plan->spec = plan->spec_memory = allocate_huge((size_t)bytes.spec);
    plan->buffer_bytes = ((size_t)bytes.buffer / 64 + 1) * 64;
    plan->buffers = allocate_huge(plan->buffer_bytes * (size_t)threads);
    Ipp8u *const setup = allocate_huge((size_t)bytes.setup);
    check(fill_spec(plan, setup));
    free(setup);
    return plan;
}

static inline void transform_one(const ipp_transform *plan, const void *in, void *out, Ipp8u *buffer) {
    const ceria_fft_kind kind = plan->work->kind;
#define LINE(TYPE, name)                                                                                     \
    (plan->is_power_of_two ? TYPE(ippsFFT##name)(in, out, plan->spec, buffer)                                \
                           : TYPE(ippsDFT##name)(in, out, plan->spec, buffer))
    if (plan->work->rank == 2) {
        const int pitch = plan->work->sizes[1] * (int)sizeof(Ipp32fc);
        (kind == CERIA_FORWARD ? ippiDFTFwd_CToC_32fc_C1R : ippiDFTInv_CToC_32fc_C1R)(in, pitch, out, pitch,
                                                                                      plan->spec, buffer);
    } else if (kind == CERIA_FORWARD) {
        LINE(ON_COMPLEX, Fwd_CToC);
    } else if (kind == CERIA_INVERSE) {
        LINE(ON_COMPLEX, Inv_CToC);
    } else if (kind == CERIA_REAL_FORWARD) {
        LINE(ON_REALS, Fwd_RToCCS);
    } else {
        LINE(ON_REALS, Inv_CCSToR);
    }
}

void run_ipp_transform(const ipp_transform *plan) {
    const size_t batch = plan->work->batch;
    if (plan->threads == 1) {
        for (size_t i = 0; i < batch; i++)
            transform_one(plan, plan->in + i * plan->in_distance, plan->out + i * plan->out_distance,
                          plan->buffers);
        return;
    }
#pragma omp parallel for num_threads(plan->threads)
    for (size_t i = 0; i < batch; i++)
        transform_one(plan, plan->in + i * plan->in_distance, plan->out + i * plan->out_distance,
                      plan->buffers + (size_t)omp_get_thread_num() * plan->buffer_bytes);
}

void free_ipp_transform(ipp_transform *plan) {
    if (!plan)
        return;
    free(plan->spec_memory);
    free(plan->buffers);
    free(plan);
}
#endif
