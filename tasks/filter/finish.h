/* The steps that follow the three passes, on any device: stretching and alpha. */
#ifndef CERIA_FILTER_FINISH_H
#define CERIA_FILTER_FINISH_H

#include <ceria/filter.h>

/* A stretch needs the largest result before it can make a pixel, so the passes first write floats into
 * `results`. It starts as zeros, and its alpha samples stay so. Options here are checked and complete. */
typedef struct stretching {
    ceria_view results;
    ceria_view work;   /* the values to fold, each round of their peaks, the last peak and the factor */
    size_t count;      /* of those values: the results themselves, or on several ranks each row's peak */
    ceria_view probes; /* on several ranks: one pixel of each row, as floats */
} stretching;

/* Even after a failure, the caller frees it. */
ceria_status ceria__plan_stretch(ceria_scheduler *scheduler, const ceria_picture *picture,
                                 stretching *stretch, ceria_error *error);
void ceria__free_stretch(ceria_scheduler *scheduler, const stretching *stretch);

/* Makes the pixels of `out` from the results, which came from `in`. */
void ceria__spawn_stretch(ceria_scheduler *scheduler, const ceria_filter_options *options,
                          const stretching *stretch, ceria_view in, ceria_view out);

void ceria__spawn_alpha_copy(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view in,
                             ceria_view out);

#endif
