/* Blurs, sharpens or filters pictures of any size in the frequency domain. docs/filter.md defines the
 * results. In every struct, zero means the default. */
#ifndef CERIA_FILTER_H
#define CERIA_FILTER_H

#include <ceria.h>
#include <ceria/edges.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CERIA_MAX_PICTURE_SIDE = 1 << 22, CERIA_MAX_CHANNELS = 4 };

/* Samples are in the machine's byte order. */
typedef enum ceria_sample { CERIA_U8, CERIA_U16, CERIA_F32 } ceria_sample;

static inline size_t ceria_sample_bytes(ceria_sample sample) {
    return (size_t)1 << sample;
}

/* A picture in memory. Rows run from the top, and the channels of a pixel lie side by side. The picture's
 * view is either a byte range with no gaps between rows, or a matrix or tile with the picture's rows. */
typedef struct ceria_picture {
    size_t width, height;
    size_t channels; /* alpha included; 0 means 1 */

    /* The last channel is alpha, and the colours are not premultiplied. A low-pass weights the colours by
     * alpha and blurs alpha too. Sharpening weights its blur by alpha. All but the low-pass copy alpha. */
    bool alpha;
    ceria_sample sample;
} ceria_picture;

/* What the filter does to a picture p. L is the low-pass at `cutoff`, and U the one at `upper_cutoff`. */
typedef enum ceria_band {
    CERIA_HIGH_PASS, /* p - L p; as pixels, the magnitude of that */
    CERIA_LOW_PASS,  /* L p: a blur */
    CERIA_BAND_PASS, /* U (p - L p); as pixels, the magnitude of that */
    CERIA_BAND_STOP, /* p minus the band-pass */
    CERIA_SHARPEN,   /* p + amount (p - L p): an unsharp mask */
    CERIA_FLATTEN    /* p - L p + mean(p): removes uneven lighting and keeps the brightness */
} ceria_band;

/* How the low-pass falls from 1 to 0. The ideal shape falls at once, which makes ripples beside edges. */
typedef enum ceria_shape { CERIA_IDEAL, CERIA_GAUSSIAN, CERIA_BUTTERWORTH } ceria_shape;

typedef struct ceria_filter_options {
    ceria_picture picture; /* the input */
    ceria_sample output;   /* CERIA_F32 gives the signed result; the others give rounded, clamped pixels */
    unsigned maxval;       /* the largest output pixel; 0 means the largest that `output` holds */
    ceria_band band;
    ceria_shape shape;
    double cutoff;       /* in cycles per pixel, above 0; stripes one pixel wide have 0.5 */
    double upper_cutoff; /* for a band-pass or a band-stop; above `cutoff` */
    bool stretch;        /* scale the pixels so that the largest is maxval; no effect on CERIA_F32 output */
    const char *device;  /* NULL means the scheduler's default */
    ceria_edges edges;   /* mirror (the default) or wrap */

    /* Give this instead of `shape` and `cutoff` to make L a Gaussian blur with this standard deviation in
     * pixels. It stands for CERIA_GAUSSIAN with a cutoff of 1 / (2 pi sigma). */
    double sigma;
    double amount; /* the strength of CERIA_SHARPEN; 0 means 1 */
} ceria_filter_options;

/* Returns a distance in pixels beyond which the input does not affect a pixel of the result, within the
 * filter's accuracy. A large picture can then be filtered in pieces that overlap by twice that distance.
 * Returns 0 if there is no such distance. Only a Gaussian with a sigma of 1.7 or more and mirrored edges has
 * one, and not with CERIA_FLATTEN or `stretch`. */
CERIA_API size_t ceria_filter_reach(const ceria_filter_options *options);

/* A plan for one size and filter. Any number of threads may use it at once: docs/plans.md has the rules. */
typedef struct ceria_filter ceria_filter;

/* Makes a plan, which keeps nothing of `options`. Returns NULL on failure. */
CERIA_API ceria_filter *ceria_filter_plan(ceria_scheduler *scheduler, const ceria_filter_options *options,
                                          ceria_error *error);

/* Spawns the jobs that filter `in` into `out`, and returns without waiting. To filter in place, give the same
 * view twice; the input's and the output's samples must then have the same size.
 *
 * If the input is floats and the output is pixels, a NaN or an infinity in the input fails the jobs. */
CERIA_API ceria_status ceria_filter_spawn(const ceria_filter *filter, ceria_view in, ceria_view out,
                                          ceria_error *error);

/* The same on plain memory, with no gaps between the rows. Returns when `out` holds the result. */
CERIA_API ceria_status ceria_filter_run(const ceria_filter *filter, const void *in, void *out,
                                        ceria_error *error);

/* Frees a plan. Call this before closing its scheduler. Jobs already spawned still run. Accepts NULL. */
CERIA_API void ceria_filter_free(ceria_filter *filter);

/* Spawns CPU jobs that take the Fourier transform of one channel, and write the magnitude of each bin to
 * `magnitudes`. That is `height` rows of `width` floats, with frequency zero at (width / 2, height / 2). */
CERIA_API ceria_status ceria_spectrum_spawn(ceria_scheduler *scheduler, const ceria_picture *picture,
                                            size_t channel, ceria_view in, ceria_view magnitudes,
                                            ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
