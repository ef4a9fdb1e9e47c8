/* An engine runs the filter's transforms and gains: on the CPU, on several ranks or on a device. */
#ifndef CERIA_FILTER_ENGINE_H
#define CERIA_FILTER_ENGINE_H

#include "work.h"

#include <ceria/filter.h>

typedef struct filter_engine {
    /* `options` is checked and complete: `channels`, `maxval`, `edges` and `amount` are set, `sigma` has
     * become a shape and a cutoff, and `device` is a full name that outlives the plan. `stretch` is set only
     * if there is `find_peaks`. The caller sees to alpha, and to samples that are not finite. Reserves its
     * working memory in `work_bytes`. Returns NULL on failure. */
    void *(*plan)(ceria_scheduler *scheduler, const ceria_filter_options *options,
                  const ceria_device_info *device, size_t *work_bytes, ceria_error *error);

    /* Spawns the jobs for all channels but alpha, which is unspecified in `out` unless that is `in`. `in` and
     * `out` are matrices with exactly the picture's rows, aligned to their samples, and may be the same.
     * Several threads may do this at once, each with its own `work`. */
    void (*spawn)(const void *plan, ceria_view in, ceria_view out, ceria_view work);

    /* Jobs may still be pending, so whatever they read lives in buffers or in their parameters. */
    void (*free)(void *plan);

    /* Optional, so that a stretch needs no picture of floats. The first keeps the colours' spectra in `work`,
     * and leaves each row's largest result, or magnitude, in the colour's column of `peaks`. The second runs
     * the last pass again, and multiplies by the float in `factor`. */
    void (*find_peaks)(const void *plan, ceria_view in, ceria_view peaks, ceria_view work);
    void (*stretch)(const void *plan, ceria_view in, ceria_view factor, ceria_view out, ceria_view work);
} filter_engine;

extern const filter_engine ceria__filter_on_cpu, ceria__filter_on_ranks, ceria__filter_on_device;

static inline size_t sample_count(const ceria_picture *picture) {
    return picture->width * picture->height * picture->channels;
}

/* With fewer samples, passing the spectrum between cores costs more than a second worker saves. */
enum { SHARED_FROM_SAMPLES = 8192 };

static inline bool is_small_picture(const ceria_picture *picture) {
    return sample_count(picture) < SHARED_FROM_SAMPLES;
}

/* For the CPU, and the pictures that it is quicker for. */
extern const filter_engine ceria__filter_when_thin;
bool ceria__is_thin(const ceria_picture *picture);

/* ceria_spectrum_spawn for arguments that are checked and complete. `error` is not NULL. */
ceria_status ceria__spawn_magnitudes(ceria_scheduler *scheduler, const ceria_picture *picture, size_t channel,
                                     ceria_view in, ceria_view magnitudes, ceria_error *error);

#endif
