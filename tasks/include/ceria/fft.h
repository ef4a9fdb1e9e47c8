/* Discrete Fourier, cosine and sine transforms of any length, laid out and scaled as NumPy's and SciPy's.
 * docs/fft.md has the details. A member that you leave at 0 has its default. */
#ifndef CERIA_FFT_H
#define CERIA_FFT_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CERIA_MAX_RANK = 3, CERIA_MAX_ARRAY_RANK = 32 };
#define CERIA_MAX_FFT_LENGTH ((size_t)1 << 32)
#define CERIA_MAX_FFT_ELEMENTS ((size_t)1 << 40)

/* A complex value is a real part followed by an imaginary part. */
typedef enum ceria_precision { CERIA_FLOAT, CERIA_DOUBLE } ceria_precision;

/* A real transform halves the last of its axes: a length of n has n / 2 + 1 bins. Cosine and sine transforms
 * have real values on both sides, and the same shape. They are SciPy's dctn, idctn, dstn and idstn. */
typedef enum ceria_fft_kind {
    CERIA_FORWARD,
    CERIA_INVERSE,
    CERIA_REAL_FORWARD,
    CERIA_REAL_INVERSE,
    CERIA_DCT,
    CERIA_INVERSE_DCT,
    CERIA_DST,
    CERIA_INVERSE_DST
} ceria_fft_kind;

/* Which direction's result is divided by the number of points. The first three are SciPy's "backward",
 * "forward" and "ortho". For a cosine or sine transform, an axis of length n counts as 2 n points, or as
 * 2 (n - 1) for a DCT of type 1 and 2 (n + 1) for a DST of type 1. CERIA_SCALE_BOTH makes it orthonormal. */
typedef enum ceria_scaling {
    CERIA_SCALE_INVERSE,
    CERIA_SCALE_FORWARD,
    CERIA_SCALE_BOTH, /* both, by the square root of that number */
    CERIA_SCALE_NEITHER
} ceria_scaling;

/* Where the values of an input or an output lie. Distances count that array's own real or complex values.
 * Leave a member at 0 for packed data: a stride is then the span of the axis after it, or 1 for the last
 * axis, and the distance is the span of the first axis. */
typedef struct ceria_layout {
    size_t stride[CERIA_MAX_RANK];
    size_t distance; /* from one array of the batch to the next */
} ceria_layout;

/* An array of any rank, slowest axis first. Leave out the axes that you don't use. Strides are as in
 * ceria_layout. */
typedef struct ceria_fft_array {
    size_t shape[CERIA_MAX_ARRAY_RANK];
    size_t in_stride[CERIA_MAX_ARRAY_RANK], out_stride[CERIA_MAX_ARRAY_RANK];
} ceria_fft_array;

typedef struct ceria_fft_options {
    /* The lengths of the axes, slowest first. Leave out those that you don't use. For a real transform, this
     * is the shape of the real array. */
    size_t shape[CERIA_MAX_RANK];
    size_t batch; /* how many arrays to transform; 0 means 1 */
    ceria_fft_kind kind;
    ceria_precision precision;
    ceria_scaling scaling;
    ceria_layout in, out;
    bool in_place;      /* the output replaces the input; real rows then have 2 * (n / 2 + 1) values */
    const char *device; /* NULL means the scheduler's default */
    int type;           /* of a cosine or sine transform, from 1 to 4; 0 means 2 */

    /* For more than CERIA_MAX_RANK axes: give this instead of `shape`, `batch`, `in` and `out`. */
    ceria_fft_array array;

    /* The axes to transform, as NumPy's `axes`: -1 is the last one. A count of 0 means all, in order. */
    size_t axis_count;
    int axes[CERIA_MAX_ARRAY_RANK];
} ceria_fft_options;

/* A plan. Any number of threads may use it at once, also in bodies, callbacks and recordings. docs/plans.md
 * gives the rules that all plans share. */
typedef struct ceria_fft ceria_fft;

/* Makes a plan. Returns NULL on failure, and fills `error`, which may be NULL. */
CERIA_API ceria_fft *ceria_fft_plan(ceria_scheduler *scheduler, const ceria_fft_options *options,
                                    ceria_error *error);

/* Spawns the jobs that transform `in` into `out`, and returns without waiting. Both must be byte ranges. If
 * the plan is in place they must be the same range. Otherwise they may not overlap, and `in` is left as it
 * was. A view that is too small or misaligned gives CERIA_INVALID, and fails your next wait too. */
CERIA_API ceria_status ceria_fft_spawn(const ceria_fft *plan, ceria_view in, ceria_view out,
                                       ceria_error *error);

/* The same on plain memory. It returns when `out` holds the result. It is not ordered with jobs, and waits
 * for none. */
CERIA_API ceria_status ceria_fft_run(const ceria_fft *plan, const void *in, void *out, ceria_error *error);

/* Frees a plan. Call it before you close the scheduler. Jobs that were already spawned still run. Accepts
 * NULL. */
CERIA_API void ceria_fft_free(ceria_fft *plan);

/* Makes a plan, runs it once and frees it. The transform is in place if `in` equals `out`. */
CERIA_API ceria_status ceria_transform(ceria_scheduler *scheduler, const ceria_fft_options *options,
                                       const void *in, void *out, ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
