/* Convolution, correlation and spectrum masks for packed arrays. docs/convolution.md has the details.
 * A member that you leave at 0 has its default. */
#ifndef CERIA_CONVOLUTION_H
#define CERIA_CONVOLUTION_H

#include <ceria/edges.h>
#include <ceria/fft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How much of a linear convolution is kept, as in SciPy. Along an axis of n
 * samples with a kernel of k, the output has n, n + k - 1 or n - k + 1. */
typedef enum ceria_extent { CERIA_SAME, CERIA_FULL, CERIA_VALID } ceria_extent;

typedef struct ceria_convolution_options {
    size_t shape[CERIA_MAX_RANK];        /* of the input, slowest axis first; leave out unused axes */
    size_t kernel_shape[CERIA_MAX_RANK]; /* with as many axes as the input */
    size_t batch;                        /* how many inputs, one after the other; 0 means 1 */
    ceria_extent extent;
    bool correlate; /* reverse the kernel along every axis */
    ceria_precision precision;
    const char *device; /* NULL means the scheduler's default */
    ceria_edges edges;  /* what lies outside the input: zeros by default. The kernel may be larger than it. */

    /* 8 or 16 makes the array unsigned integers, such as a picture's samples; 0 means real values. Integers
     * need CERIA_FLOAT. Integer output is rounded to the nearest, and clamped to 0..maxval. */
    unsigned input_bits, output_bits;
    unsigned maxval; /* 0 means the largest that `output_bits` hold */
} ceria_convolution_options;

typedef struct ceria_mask_options {
    size_t shape[CERIA_MAX_RANK];
    size_t batch;
    bool is_complex; /* the mask has complex values, not real ones */
    ceria_precision precision;
    const char *device;
} ceria_mask_options;

/* A plan. Any number of threads may use it at once, also in bodies, callbacks and recordings. docs/plans.md
 * gives the rules that all plans share. */
typedef struct ceria_convolution ceria_convolution;

/* Makes a plan. It waits for the jobs that write `kernel`, and copies it, so you may then change or free the
 * kernel. A callback cannot wait: there those jobs must have finished. Returns NULL on failure, and fills
 * `error`, which may be NULL. */
CERIA_API ceria_convolution *ceria_convolution_plan(ceria_scheduler *scheduler,
                                                    const ceria_convolution_options *options,
                                                    ceria_view kernel, ceria_error *error);

/* The same for NumPy's irfftn(rfftn(in) * mask, shape): the mask has one value for each bin of the half
 * spectrum, and the output has the input's shape. */
CERIA_API ceria_convolution *ceria_mask_plan(ceria_scheduler *scheduler, const ceria_mask_options *options,
                                             ceria_view mask, ceria_error *error);

/* Spawns the jobs, and returns without waiting. `in` and `out` must be byte ranges that do not overlap. A
 * wrong view gives CERIA_INVALID, and fails your next wait too. */
CERIA_API ceria_status ceria_convolution_spawn(const ceria_convolution *plan, ceria_view in, ceria_view out,
                                               ceria_error *error);

/* The same on plain memory. It returns when `out` holds the result. It is not ordered with jobs, and waits
 * for none. */
CERIA_API ceria_status ceria_convolution_run(const ceria_convolution *plan, const void *in, void *out,
                                             ceria_error *error);

/* Frees a plan. Call it before you close the scheduler. Jobs that were already spawned still run. Accepts
 * NULL. */
CERIA_API void ceria_convolution_free(ceria_convolution *plan);

#ifdef __cplusplus
}
#endif
#endif
