/* Scales a result so that its largest pixel is maxval, on any device. */
#ifndef CERIA_FILTER_STRETCH_H
#define CERIA_FILTER_STRETCH_H

#include "work.h"

#include <ceria/filter.h>

/* A stretch needs the largest result before it can make a pixel. These are its parts of the working memory.
 */
typedef struct stretching {
    /* A matrix of floats for the passes to fill: with the results, or with just one peak for each row and
     * channel. Its alpha samples are not used. */
    ceria_view values;
    ceria_view peaks;  /* each round of the values' peaks, and then the factor */
    ceria_view probes; /* on several ranks: one pixel of each row, as floats */
} stretching;

stretching ceria__plan_stretch(const ceria_picture *picture, bool keeps_results, bool is_on_ranks,
                               size_t *work_bytes);

/* Returns the view that will hold the factor for the values, which came from `in`. Options here are checked
 * and complete. */
ceria_view ceria__spawn_factor(ceria_scheduler *scheduler, const ceria_filter_options *options,
                               const stretching *stretch, ceria_view in, ceria_view work);

/* Makes the pixels of `out` from results that were kept. */
void ceria__spawn_scaling(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view results,
                          ceria_view factor, ceria_view out);

#endif
