/* Convolution, correlation and spectrum masks for packed real arrays. docs/fft.md has the details.
 * In every struct, zero means the default. */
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
    size_t shape[CERIA_MAX_RANK];        /* of the input: slowest axis first, up to the first 0 */
    size_t kernel_shape[CERIA_MAX_RANK]; /* with as many axes */
    size_t batch;                        /* how many inputs, one after the other; 0 means 1 */
    ceria_extent extent;
    bool correlate; /* reverse the kernel along every axis */
    ceria_precision precision;
    const char *device; /* NULL means the scheduler's default */
    ceria_edges edges;  /* what lies outside the input: zeros by default. The kernel may be larger than it. */
} ceria_convolution_options;

typedef struct ceria_mask_options {
    size_t shape[CERIA_MAX_RANK];
    size_t batch;
    bool is_complex; /* the mask's values */
    ceria_precision precision;
    const char *device;
} ceria_mask_options;

/* Any number of threads may use one plan at once. */
typedef struct ceria_convolution ceria_convolution;

/* Spawns the jobs that take the kernel's spectrum. Later jobs may change or free `kernel`, which leaves the
 * plan as it is. Returns NULL on failure. */
CERIA_API ceria_convolution *ceria_convolution_plan(ceria_scheduler *scheduler,
                                                    const ceria_convolution_options *options,
                                                    ceria_view kernel, ceria_error *error);

/* The same for NumPy's irfftn(rfftn(in) * mask, shape): the mask has one value for each bin of the half
 * spectrum, and the output has the input's shape. */
CERIA_API ceria_convolution *ceria_mask_plan(ceria_scheduler *scheduler, const ceria_mask_options *options,
                                             ceria_view mask, ceria_error *error);

/* Spawns the jobs, and returns without waiting. `in` and `out` are byte ranges that do not overlap. */
CERIA_API ceria_status ceria_convolution_spawn(const ceria_convolution *plan, ceria_view in, ceria_view out,
                                               ceria_error *error);

/* The same on memory that is not wrapped. Returns when `out` holds the result. */
CERIA_API ceria_status ceria_convolution_run(const ceria_convolution *plan, const void *in, void *out,
                                             ceria_error *error);

/* Frees a plan, before its scheduler is closed. Jobs already spawned still run. Accepts NULL. */
CERIA_API void ceria_convolution_free(ceria_convolution *plan);

#ifdef __cplusplus
}
#endif
#endif
