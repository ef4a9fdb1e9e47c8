/* Jobs between a signal's samples and a plane of floats for each channel. */
#ifndef TOOLS_WAVELET_CHANNELS_H
#define TOOLS_WAVELET_CHANNELS_H

#include "wavelet/signal_file.h"

/* clang-format off */
CERIA_HELPERS(sample_access,
    static inline float sample_at(CERIA_GLOBAL const uint8_t *samples, size_t index, unsigned bytes) {
        if (bytes == 1)
            return samples[index];
        return bytes == 2 ? (float)((CERIA_GLOBAL const uint16_t *)samples)[index] : ((CERIA_GLOBAL const float *)samples)[index];
    }
);
/* clang-format on */

typedef struct channel_planes {
    ceria_scheduler *scheduler;
    const picture *form;
    ceria_view samples; /* the form's */

    /* Three colours become brightness and two differences, by a rotation that leaves white noise as it is. */
    bool is_rotated;
    ceria_view planes; /* one after the other */
} channel_planes;

/* Wraps the samples, and makes planes unless `shared` has some. One channel of floats is its own plane. */
channel_planes make_planes(ceria_scheduler *scheduler, const picture *form, bool is_rotated,
                           const channel_planes *shared);

/* Leaves the samples wrapped. */
void free_planes(const channel_planes *channels, const channel_planes *shared);

/* Waits for the jobs on the samples, brings them to memory and unwraps them. Returns the first failure. */
ceria_status release_samples(const channel_planes *channels, ceria_status status, ceria_error *error);

ceria_view plane_of(const channel_planes *channels, size_t channel);

void spawn_to_planes(const channel_planes *channels);

/* Whole numbers are rounded, and kept between black and white. */
void spawn_from_planes(const channel_planes *channels);

#endif
