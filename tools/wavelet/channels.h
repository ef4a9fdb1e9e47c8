/* Jobs between a signal's samples and a plane of floats for each channel. */
#ifndef EXAMPLES_WAVELET_CHANNELS_H
#define EXAMPLES_WAVELET_CHANNELS_H

#include "wavelet/signal_file.h"

typedef struct channel_planes {
    ceria_scheduler *scheduler;
    const picture *form;
    ceria_view samples; /* the form's */

    /* Colour is turned to brightness and two differences, which leaves white noise as it is. */
    bool is_turned;
    ceria_view planes[CERIA_MAX_CHANNELS];
} channel_planes;

/* Wraps the samples, and makes planes unless `shared` has some. One channel of floats is its own plane. */
channel_planes make_planes(ceria_scheduler *scheduler, const picture *form, bool is_turned,
                           const channel_planes *shared);

/* Leaves the samples wrapped. */
void free_planes(const channel_planes *channels, const channel_planes *shared);

void spawn_to_planes(const channel_planes *channels);

/* Whole numbers are rounded, and kept between black and white. */
void spawn_from_planes(const channel_planes *channels);

#endif
