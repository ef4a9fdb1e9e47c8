/* One case of the benchmark, in the precision that the program is compiled for, and a peer's ways to do it.
 */
#ifndef BENCH_CONVOLUTION_PROBLEM_H
#define BENCH_CONVOLUTION_PROBLEM_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef IN_DOUBLE
typedef double real;
#define EPSILON DBL_EPSILON
#else
typedef float real;
#define EPSILON FLT_EPSILON
#endif

enum { Y, X, AXES };

/* The output has the input's size, and there are zeros beyond the edges. A signal is one row. */
typedef struct problem {
    const char *name;
    size_t shape[AXES], taps[AXES], channels;
    bool is_8_bit;
    size_t count, bytes; /* of the input's values */

    /* Noise. As many zeros as there are taps follow the input. */
    void *in;
    real *kernel;
    real *factors[AXES]; /* NULL unless the kernel is their outer product */
} problem;

/* From SHAPE,KERNEL[:separable][:symmetric][:rgb][:u8][:double]. Exits on failure. */
problem make_problem(const char *name);

/* Zeros that start half a page from the input, so that loads and stores do not seem to overlap. */
void *allocate_output(size_t bytes);

typedef struct way {
    void (*run)(const void *context);
    const void *context;
    const void *out;
    size_t out_pitch; /* in values; 0 if the rows are packed */
} way;

enum { MAX_WAYS = 8 };

/* Each peer has this. It plans all its ways for the case, and returns how many there are. Their memory lasts
 * until the program ends. Exits on failure. */
size_t plan_ways(const problem *work, int threads, way ways[MAX_WAYS]);

#ifdef __cplusplus
}
#endif
#endif
