/* Frequency filters for pictures of any size. docs/filter.md defines the results. */
#ifndef CERIA_FILTER_H
#define CERIA_FILTER_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CERIA_MAX_PICTURE_SIDE = 1 << 22, CERIA_MAX_CHANNELS = 4 };

/* Samples are in the machine's byte order. */
typedef enum ceria_sample { CERIA_U8, CERIA_U16, CERIA_F32 } ceria_sample;

static inline size_t ceria_sample_bytes(ceria_sample sample) {
    return (size_t)1 << sample;
}

/* A picture in memory: rows from the top, with the channels of a pixel side by side. Its view is either
 * a byte range of packed rows, or a matrix or tile with one row for each row of the picture. */
typedef struct ceria_picture {
    size_t width, height;
    size_t channels; /* 0 means 1 */
    bool alpha;      /* the last channel is alpha: it is copied, not filtered */
    ceria_sample sample;
} ceria_picture;

typedef enum ceria_band { CERIA_HIGH_PASS, CERIA_LOW_PASS, CERIA_BAND_PASS } ceria_band;
typedef enum ceria_shape { CERIA_IDEAL, CERIA_GAUSSIAN, CERIA_BUTTERWORTH } ceria_shape;

typedef struct ceria_filter_options {
    ceria_picture picture; /* the input */
    ceria_sample output;   /* CERIA_F32 gives the signed result; the others give pixels */
    unsigned maxval;       /* the largest pixel; 0 means the largest that `output` holds */
    ceria_band band;
    ceria_shape shape;
    double cutoff;       /* cycles a pixel, above 0; the lower one for a band-pass */
    double upper_cutoff; /* band-pass only */
    bool stretch;        /* scale pixels so that the largest is maxval; no effect on CERIA_F32 output */
    const char *device;  /* NULL means the scheduler's default */
} ceria_filter_options;

typedef struct ceria_filter ceria_filter;

/* Makes the tables and working buffers for one size and filter. Returns NULL on failure. */
CERIA_API ceria_filter *ceria_filter_plan(ceria_scheduler *scheduler, const ceria_filter_options *options,
                                          ceria_error *error);

/* Spawns the jobs that filter `in` into `out`, and returns without waiting. The two may be the same view
 * when their samples are the same size. Uses of one plan run in turn; spawn them from one thread at a time.
 */
CERIA_API ceria_status ceria_filter_spawn(const ceria_filter *filter, ceria_view in, ceria_view out,
                                          ceria_error *error);

/* Frees a plan, before its scheduler is closed. Jobs already spawned still run. Accepts NULL. */
CERIA_API void ceria_filter_free(ceria_filter *filter);

/* Spawns CPU jobs that write the magnitude of every bin of one channel's transform to `magnitudes`:
 * `height` rows of `width` floats, with frequency zero at (width / 2, height / 2). */
CERIA_API ceria_status ceria_spectrum_spawn(ceria_scheduler *scheduler, const ceria_picture *picture,
                                            size_t channel, ceria_view in, ceria_view magnitudes,
                                            ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
