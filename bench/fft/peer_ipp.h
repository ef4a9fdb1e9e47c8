/* Intel IPP's transforms, which stand in for FFTW's in a program that is compiled with WITH_IPP. */
#ifndef BENCH_FFT_PEER_IPP_H
#define BENCH_FFT_PEER_IPP_H

#include "problem.h"

#ifdef WITH_IPP
enum { PEER_IS_IPP = true };
#else
enum { PEER_IS_IPP = false };
#endif

typedef struct ipp_transform ipp_transform;

/* IPP has lines of every kind, and complex planes of floats. Its real planes have a layout of their own. */
static inline bool ipp_can_transform(const problem *work) {
    return work->rank == 1 || (work->rank == 2 && work->kind <= CERIA_INVERSE && sizeof(real) == 4);
}

/* The threads share the arrays of a batch. Exits on failure. */
ipp_transform *plan_ipp_transform(const problem *work, int threads, const real *in, real *out);
void run_ipp_transform(const ipp_transform *plan);

/* Accepts NULL. */
void free_ipp_transform(ipp_transform *plan);

#endif
