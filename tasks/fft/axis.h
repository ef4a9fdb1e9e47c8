/* Every transform and convolution is a few passes, each along one axis. This is all that they ask of the code
 * for the CPU or for a device. */
#ifndef CERIA_TRANSFORM_AXIS_H
#define CERIA_TRANSFORM_AXIS_H

#include <ceria/fft.h>

typedef enum axis_kind {
    AXIS_FORWARD,
    AXIS_INVERSE,
    AXIS_REAL_FORWARD,
    AXIS_REAL_INVERSE, /* ignores the imaginary parts of bin 0 and, for an even length, of the last bin */
    AXIS_FILTER,       /* forward, each bin of each line times a complex factor, inverse */
    AXIS_SEGMENTS,     /* on devices: the same for real lines that all have the same length / 2 + 1 factors */
    AXIS_COSINE        /* a cosine or sine transform of whole real lines */
} axis_kind;

enum { AXIS_LOOPS = CERIA_MAX_RANK, AXIS_MAX_FILTER_LENGTH = 1 << 22, AXIS_MAX_SEGMENT_LENGTH = 1 << 15 };

/* Distances count the real or complex values of the array that they are in. */
typedef struct axis_loop {
    size_t count; /* at least 1 */
    size_t in, out, factors;
} axis_loop;

/* The CPU can do a cosine transform as a Fourier pass with a pass on each side of it. */
typedef enum cosine_part { COSINE_WHOLE, COSINE_BEFORE, COSINE_AFTER } cosine_part;

/* One of SciPy's eight transforms, as its forward direction has it. cosine/form.h has the method. */
typedef struct cosine_form {
    size_t type, samples;
    bool is_sine;
    bool is_orthogonal; /* the samples at the ends are weighted to make it so */
    cosine_part part;
    axis_loop square; /* unless its count is 0, a second axis of the same length, which is transformed too */
} cosine_form;

/* One line for each index of the loops. No line's rounding errors or NaNs may reach another line, except
 * among AXIS_SEGMENTS that differ in loops[0] alone. */
typedef struct axis_pass {
    axis_kind kind;
    ceria_precision precision;
    size_t length;
    double scale;                /* multiplies the output, and nothing else does */
    size_t in_count;             /* a line's input is this many values, and then zeros */
    size_t out_first, out_count; /* of a line's output, these are stored, from its start on */
    size_t in_stride, out_stride, factor_stride;
    axis_loop loops[AXIS_LOOPS]; /* those with the nearest lines first */
    bool is_only_axis;           /* of its transform */
    bool is_of_slab; /* the lines are a part of a larger array, and so less likely to be in a cache */

    /* For AXIS_SEGMENTS, whose strides are 1 and whose loops[0] moves along one signal. Segment i starts at
     * sample i * loops[0].in - lead. Samples outside 0..in_total are 0; output from out_total on is dropped.
     */
    size_t lead, in_total, out_total;

    cosine_form cosine; /* for AXIS_COSINE */
} axis_pass;

/* A shorter way into a small pass than the engine's `run`: one call, which cannot fail. */
typedef void axis_routine(const void *context, const char *in, char *out, size_t count, char *memory);
typedef struct axis_shortcut {
    axis_routine *run; /* NULL if the pass has none */
    const void *context;
    size_t count;
} axis_shortcut;

typedef struct axis_run_needs {
    bool is_small;    /* not worth sharing among workers */
    bool runs_inline; /* the engine's `run` can do it */
    size_t bytes;
} axis_run_needs;

typedef struct axis_engine {
    /* For the two kinds with factors, spawns what copies them: the caller frees its view at once. `device`
     * outlives the plan. Returns NULL on failure; `error` is not NULL. */
    void *(*plan)(ceria_scheduler *scheduler, const axis_pass *pass, ceria_view factors,
                  const ceria_device_info *device, ceria_error *error);

    /* Bytes of working buffer that a spawn needs, with unspecified contents. */
    size_t (*work_bytes)(const void *plan);

    /* Does not change the plan. The views are byte ranges, aligned to one real value and long enough. They
     * are apart, or the same; then a line's output overlaps no other line's input. Bytes of `out` between the
     * stored values are kept. */
    void (*spawn)(const void *plan, ceria_view in, ceria_view out, ceria_view work);

    /* Jobs may still be pending, so whatever they read lives in buffers or in their parameters. */
    void (*free)(void *plan);

    /* Optional: the inline path. `run` does the pass on plain memory, and returns when it has ended. `memory`
     * has the bytes that `describe_run` asks for, aligned to 64. */
    axis_run_needs (*describe_run)(const void *plan);
    ceria_status (*run)(const void *plan, const void *in, void *out, void *memory, ceria_error *error);
} axis_engine;

extern const axis_engine ceria__axis_on_cpu, ceria__axis_on_device;

/* For a plan of ceria__axis_on_cpu. */
axis_shortcut ceria__axis_shortcut(const void *plan);

static inline size_t real_bytes(ceria_precision precision) {
    return precision == CERIA_DOUBLE ? sizeof(double) : sizeof(float);
}

#endif
