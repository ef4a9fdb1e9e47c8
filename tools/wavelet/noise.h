/* Estimates a signal's white noise from the finest levels of its pyramid. Flat and clipped areas have less
 * noise than the rest, or none, so they are left out. */
#ifndef TOOLS_WAVELET_NOISE_H
#define TOOLS_WAVELET_NOISE_H

#include "wavelet/channels.h"

#include <ceria/wavelet.h>

/* The finest subband is looked at in up to 16,384 places. */
typedef struct noise_estimator {
    ceria_scheduler *scheduler;
    const ceria_wavelet *plan;
    size_t axes, shape[CERIA_MAX_RANK]; /* the plan's */
    ceria_view grades, sizes;
} noise_estimator;

noise_estimator make_noise_estimator(ceria_scheduler *scheduler, const ceria_wavelet *plan, size_t axes,
                                     const size_t *shape);
void free_noise_estimator(const noise_estimator *estimator);

/* Finds which places are flat or clipped in `count` channels from `first` on, for the estimates that follow.
 * `extremes` is the range of the samples, without offsets. */
void spawn_grading(const noise_estimator *estimator, const channel_planes *signal, size_t first, size_t count,
                   value_range extremes);

/* Writes one float to `noise`: the mean energy that the noise gives a coefficient. */
void spawn_noise_estimate(const noise_estimator *estimator, ceria_view pyramid, ceria_view noise);

#endif
