/* Convolves a large picture strip by strip, so that only a strip is ever held as floats. Each strip comes
 * from a window with a margin of rows on either side, which is filtered as a picture of its own. */
#ifndef EXAMPLES_FFT_STRIPS_H
#define EXAMPLES_FFT_STRIPS_H

#include "fft/by_channel.h"

typedef struct strips {
    size_t rows, margin;   /* `rows` is 0 if the picture is taken whole */
    ceria_view windows[2]; /* results, in turn */
    ceria_view floats;     /* to stretch: the whole result */
} strips;

/* Returns what the channel filter must be planned for: a window, or else `work` itself. */
filtering plan_strips(strips *self, const filtering *work);

ceria_status spawn_strips(const strips *self, const filtering *work, const channel_filter *filter,
                          ceria_error *error);

/* Accepts all zeros. */
void free_strips(const strips *self, ceria_scheduler *scheduler);

#endif
