/* Scales a result so that its largest pixel is maxval, on any device. */
#ifndef CERIA_FILTER_STRETCH_H
#define CERIA_FILTER_STRETCH_H

#include <ceria/filter.h>

/* A stretch needs the largest result before it can make a pixel. Options here are checked and complete. */
typedef struct stretching {
    /* A matrix of floats for the passes to fill: with the results, or with just one peak for each row and
     * channel. It starts as zeros, and its alpha samples stay so. */
    ceria_view values;
    ceria_view work;   /* those values, each round of their peaks, the last peak and the factor */
    ceria_view probes; /* on several ranks: one pixel of each row, as floats */
} stretching;

/* Even after a failure, the caller frees it. */
ceria_status ceria__plan_stretch(ceria_scheduler *scheduler, const ceria_picture *picture, bool keeps_results,
                                 stretching *stretch, ceria_error *error);
void ceria__free_stretch(ceria_scheduler *scheduler, const stretching *stretch);

/* Returns the view that will hold the factor for the values, which came from `in`. */
ceria_view ceria__spawn_factor(ceria_scheduler *scheduler, const ceria_filter_options *options,
                               const stretching *stretch, ceria_view in);

/* Makes the pixels of `out` from results that were kept. */
void ceria__spawn_scaling(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view results,
                          ceria_view factor, ceria_view out);

#endif
