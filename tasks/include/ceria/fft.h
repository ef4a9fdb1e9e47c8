/* Discrete Fourier transforms of any length, laid out and scaled as NumPy's. docs/fft.md has the details.
 * In every struct, zero means the default. */
#ifndef CERIA_FFT_H
#define CERIA_FFT_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CERIA_MAX_RANK = 3 };
#define CERIA_MAX_FFT_LENGTH ((size_t)1 << 32)
#define CERIA_MAX_FFT_ELEMENTS ((size_t)1 << 40)

/* A complex value is a real part followed by an imaginary part. */
typedef enum ceria_precision { CERIA_FLOAT, CERIA_DOUBLE } ceria_precision;

/* A real transform of length n along the last axis has n / 2 + 1 bins there. */
typedef enum ceria_fft_kind {
    CERIA_FORWARD,
    CERIA_INVERSE,
    CERIA_REAL_FORWARD,
    CERIA_REAL_INVERSE
} ceria_fft_kind;

/* Which direction is divided by the number of points. */
typedef enum ceria_scaling {
    CERIA_SCALE_INVERSE,
    CERIA_SCALE_FORWARD,
    CERIA_SCALE_BOTH, /* each by its square root */
    CERIA_SCALE_NEITHER
} ceria_scaling;

/* Distances between values, counted in that side's own real or complex values. A stride of 0 is what the axis
 * after it spans, or 1 for the last; a distance of 0 is what the first axis spans. */
typedef struct ceria_layout {
    size_t stride[CERIA_MAX_RANK];
    size_t distance; /* from one array of the batch to the next */
} ceria_layout;

typedef struct ceria_fft_options {
    size_t
        shape[CERIA_MAX_RANK]; /* slowest axis first, up to the first 0; of the real side, if there is one */
    size_t batch;              /* how many arrays; 0 means 1 */
    ceria_fft_kind kind;
    ceria_precision precision;
    ceria_scaling scaling;
    ceria_layout in, out;
    bool in_place;      /* output over input; real rows then default to 2 * (n / 2 + 1) values */
    const char *device; /* NULL means the scheduler's default */
} ceria_fft_options;

/* Any number of threads may use one plan at once. */
typedef struct ceria_fft ceria_fft;

/* Returns NULL on failure. */
CERIA_API ceria_fft *ceria_fft_plan(ceria_scheduler *scheduler, const ceria_fft_options *options,
                                    ceria_error *error);

/* Spawns the jobs that transform `in` into `out`, and returns without waiting. Both are byte ranges: the same
 * one if the plan is in place, and otherwise apart. An input that is apart is left as it was. */
CERIA_API ceria_status ceria_fft_spawn(const ceria_fft *plan, ceria_view in, ceria_view out,
                                       ceria_error *error);

/* The same on memory that is not wrapped. Returns when `out` holds the result. */
CERIA_API ceria_status ceria_fft_run(const ceria_fft *plan, const void *in, void *out, ceria_error *error);

/* Frees a plan, before its scheduler is closed. Jobs already spawned still run. Accepts NULL. */
CERIA_API void ceria_fft_free(ceria_fft *plan);

/* Plans, runs and frees. It is in place if `in` is `out`. */
CERIA_API ceria_status ceria_transform(ceria_scheduler *scheduler, const ceria_fft_options *options,
                                       const void *in, void *out, ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
