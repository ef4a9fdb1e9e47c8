/* The dual-tree complex wavelet transform of floats in one to three dimensions, laid out as python-dtcwt's,
 * and the three line filters that define it. docs/wavelets.md has the details. A member that you leave at 0
 * has its default. */
#ifndef CERIA_WAVELET_H
#define CERIA_WAVELET_H

#include <ceria/fft.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CERIA_MAX_WAVELET_LENGTH = 1 << 30, /* of an axis */
    CERIA_MAX_WAVELET_TAPS = 64,        /* in a transform; a line filter may have CERIA_MAX_LINE_TAPS */
    CERIA_MAX_LINE_TAPS = 1 << 20,
    CERIA_MAX_LEVELS = 1000,
    CERIA_NO_LEVELS = -1
};

/* ---- Line filters ---- */

/* Each filters every line along one axis of in[0] into out[0], and mirrors the lines about their ends. */
CERIA_API extern const ceria_task
    ceria_colfilter; /* "COLFILTER": taps in[1]; n samples give n, or n + 1 for even taps */
CERIA_API extern const ceria_task
    ceria_coldfilt; /* "COLDFILT": ha in[1], hb in[2]; a multiple of 4 gives n / 2 */
CERIA_API extern const ceria_task ceria_colifilt; /* "COLIFILT": ha in[1], hb in[2]; an even n gives 2n */

/* The parameters of all three. A job's range says only into how many shares its work may be cut: the number
 * of values is a good one. */
typedef struct ceria_lines {
    uint64_t shape[CERIA_MAX_RANK]; /* of the input, slowest axis first; leave out unused axes */
    uint64_t axis;
    uint64_t taps; /* of each filter; even for COLDFILT and COLIFILT */
    uint64_t in_stride[CERIA_MAX_RANK], out_stride[CERIA_MAX_RANK]; /* in floats; 0 as in ceria_layout */
} ceria_lines;

/* Spawns a job of one of the three, on the scheduler's default device, with a suitable range. COLFILTER
 * ignores `hb`. */
CERIA_API ceria_status ceria_filter_lines(ceria_scheduler *scheduler, const ceria_task *task,
                                          const ceria_lines *lines, ceria_view in, ceria_view ha,
                                          ceria_view hb, ceria_view out, ceria_error *error);

/* ---- Filter sets ---- */

typedef struct ceria_taps {
    size_t count;
    float values[CERIA_MAX_WAVELET_TAPS];
} ceria_taps;

/* For level 1: analysis (h) and synthesis (g), low (0) and high (1), of odd lengths. */
typedef struct ceria_biort {
    ceria_taps h0o, h1o, g0o, g1o;
} ceria_biort;

/* For the other levels. The filters of trees a and b have the same even length. */
typedef struct ceria_qshift {
    ceria_taps h0a, h0b, h1a, h1b, g0a, g0b, g1a, g1b;
} ceria_qshift;

/* Copies the set named "antonini", "legall", "near_sym_a" or "near_sym_b" to `set`. NULL means "near_sym_a".
 * Any other name is an error. */
CERIA_API ceria_status ceria_find_biort(const char *name, ceria_biort *set, ceria_error *error);

/* The same for "qshift_06", "qshift_a", "qshift_b", "qshift_c" or "qshift_d". NULL means "qshift_a". */
CERIA_API ceria_status ceria_find_qshift(const char *name, ceria_qshift *set, ceria_error *error);

/* Fills in the seven filters that follow from an orthonormal `set->h0a`. */
CERIA_API void ceria_complete_qshift(ceria_qshift *set);

/* ---- Transforms ---- */

typedef struct ceria_wavelet_options {
    size_t shape[CERIA_MAX_RANK]; /* slowest axis first; leave out unused axes */
    int levels;                   /* default 3; CERIA_NO_LEVELS for none */
    const char *biort, *qshift;   /* the names of the filter sets */
    const ceria_biort *own_biort; /* your own sets instead, which the plan copies */
    const ceria_qshift *own_qshift;
    unsigned ext_mode; /* in 3-D: 4 (default) or 8 */

    /* In 1-D and 3-D, lengths must be even, or multiples of 4 with an ext_mode of 8. This repeats the last
     * sample until they are, as 2-D always does. */
    bool extend;
    const char *device; /* NULL means the scheduler's default */
} ceria_wavelet_options;

/* A plan for both directions. Any number of threads may use it at once, also in bodies, callbacks and
 * recordings. docs/plans.md gives the rules that all plans share. */
typedef struct ceria_wavelet ceria_wavelet;

/* Makes a plan. Returns NULL on failure, and fills `error`, which may be NULL. */
CERIA_API ceria_wavelet *ceria_wavelet_plan(ceria_scheduler *scheduler, const ceria_wavelet_options *options,
                                            ceria_error *error);

/* Frees a plan. Call it before you close the scheduler. Jobs that were already spawned still run. Accepts
 * NULL. */
CERIA_API void ceria_wavelet_free(ceria_wavelet *plan);

/* Returns the size of the result, the pyramid. That is one block with a packed array for each level, and one
 * for the lowpass. */
CERIA_API size_t ceria_pyramid_bytes(const ceria_wavelet *plan);

typedef struct ceria_pyramid_part {
    size_t offset, bytes; /* the offset is a multiple of 64 */
    size_t shape[CERIA_MAX_RANK];
    size_t subbands; /* complex values at each place: 1, 6 or 28; 0 for the lowpass, which has one float */
} ceria_pyramid_part;

/* Says where a level lies in the pyramid. Level 1 has the finest subbands, and level 0 is the lowpass. For a
 * level that does not exist, all members are 0. */
CERIA_API ceria_pyramid_part ceria_pyramid_level(const ceria_wavelet *plan, size_t level);

/* These two spawn a job for each level, and return without waiting. The views are byte ranges that do not
 * overlap, and `signal` is packed, of the plan's shape. `gains` is [subband][level - 1], and is copied; NULL
 * means all 1. */
CERIA_API ceria_status ceria_wavelet_spawn_forward(const ceria_wavelet *plan, ceria_view signal,
                                                   ceria_view pyramid, ceria_error *error);
CERIA_API ceria_status ceria_wavelet_spawn_inverse(const ceria_wavelet *plan, ceria_view pyramid,
                                                   const float *gains, ceria_view signal, ceria_error *error);

/* The same on plain memory. They return when the result is complete. They are not ordered with jobs, and wait
 * for none. */
CERIA_API ceria_status ceria_wavelet_forward(const ceria_wavelet *plan, const float *signal, void *pyramid,
                                             ceria_error *error);
CERIA_API ceria_status ceria_wavelet_inverse(const ceria_wavelet *plan, const void *pyramid,
                                             const float *gains, float *signal, ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
