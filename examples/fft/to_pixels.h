/* From floats to pixels, for the classic filter and the spectrum. */
#ifndef EXAMPLES_FFT_TO_PIXELS_H
#define EXAMPLES_FFT_TO_PIXELS_H

#include "files/picture.h"

/* Spawns jobs that fill `pixels`, laid out as `form` says, with the rounded magnitudes of the packed floats
 * `values`. With `stretch` the largest becomes white. Alpha is copied. */
void spawn_to_pixels(ceria_scheduler *scheduler, ceria_view values, bool stretch, const picture *form,
                     ceria_view pixels);

#endif
