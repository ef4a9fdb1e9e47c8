/* From floats to pixels, where the library's filter does not do it. */
#ifndef EXAMPLES_FFT_TO_PIXELS_H
#define EXAMPLES_FFT_TO_PIXELS_H

#include "files/picture.h"

typedef struct pixel_rule {
    bool magnitudes; /* without it, values below zero are black */
    bool stretch;    /* the largest becomes white */
} pixel_rule;

/* Spawns jobs that round the matrix of floats `values` into the packed `pixels`, which are as `form` says.
 * Alpha is only rounded. */
void spawn_to_pixels(ceria_scheduler *scheduler, ceria_view values, pixel_rule rule, const picture *form,
                     ceria_view pixels);

#endif
