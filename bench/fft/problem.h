/* One case of the benchmark, in the precision that the program is compiled for. */
#ifndef BENCH_FFT_PROBLEM_H
#define BENCH_FFT_PROBLEM_H

#include <ceria/fft.h>
#include <fftw3.h>
#include <float.h>

#ifdef IN_DOUBLE
typedef double real;
#define FFTW(name) fftw_##name
#define PRECISION CERIA_DOUBLE
#define EPSILON DBL_EPSILON
#else
typedef float real;
#define FFTW(name) fftwf_##name
#define PRECISION CERIA_FLOAT
#define EPSILON FLT_EPSILON
#endif

/* Transforms are unscaled and out of place. */
typedef struct problem {
    const char *name;
    ceria_fft_kind kind;
    size_t rank, shape[CERIA_MAX_RANK], batch;
    int sizes[CERIA_MAX_RANK];  /* the shape, as FFTW takes it */
    size_t in_count, out_count; /* of reals */
    real *in;                   /* noise, which no contender is given to change */
} problem;

/* From KIND:SHAPE[,BATCH][:double]. Exits on failure. */
problem make_problem(const char *name);
void free_problem(const problem *work);

/* The transform in long double, for free(). */
long double *exact_transform(const problem *work);

/* FFTW's plan for packed arrays, with the functions of one precision. */
#define PLAN_TRANSFORM(LIBRARY, work, in, out, flags)                                                        \
    ((work)->kind == CERIA_REAL_FORWARD ? LIBRARY(plan_many_dft_r2c)(ARRAYS_(work, in, 1, out, 2), flags)    \
     : (work)->kind == CERIA_REAL_INVERSE                                                                    \
         ? LIBRARY(plan_many_dft_c2r)(ARRAYS_(work, in, 2, out, 1), flags)                                   \
         : LIBRARY(plan_many_dft)(ARRAYS_(work, in, 2, out, 2),                                              \
                                  (work)->kind == CERIA_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD, flags))
#define ARRAYS_(work, in, in_parts, out, out_parts)                                                          \
    (int)(work)->rank, (work)->sizes, (int)(work)->batch, (void *)(in), NULL, 1,                             \
        (int)((work)->in_count / (work)->batch / (in_parts)), (void *)(out), NULL, 1,                        \
        (int)((work)->out_count / (work)->batch / (out_parts))

#endif
