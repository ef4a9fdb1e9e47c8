/* Lets a convolution run on several ranks: each has a band of its own, with its share of a spread matrix's
 * rows and a margin from its neighbours. Past the picture's edges the margins stay zero. */
#ifndef EXAMPLES_FFT_BANDS_H
#define EXAMPLES_FFT_BANDS_H

#include <ceria/ranks.h>

typedef struct bands {
    ceria_scheduler *scheduler;
    size_t rows;        /* of a band */
    ceria_view in, out; /* byte ranges */

    /* The margin is a halo, which is part of a task. */
    ceria_arg args[2];
    ceria_task take;
} bands;

/* For matrices like this one. The bands must stay where they are until they are freed. */
void make_bands(bands *self, ceria_scheduler *scheduler, ceria_view matrix, size_t margin);

void spawn_to_band(const bands *self, ceria_view matrix);
void spawn_from_band(const bands *self, ceria_view matrix);

/* Waits for the jobs. Accepts all zeros. */
void free_bands(const bands *self);

#endif
