/* The steps that follow the three passes, on any device: stretching and alpha. */
#ifndef CERIA_FILTER_FINISH_H
#define CERIA_FILTER_FINISH_H

#include <ceria/filter.h>

/* A stretch needs the largest result before it can make a pixel, so the passes first write floats into a
 * working buffer. It starts as zeros, and its alpha samples stay so. Options here are checked and complete.
 */
size_t ceria__stretch_bytes(const ceria_picture *picture);
ceria_view ceria__stretch_results(const ceria_picture *picture, ceria_view work);

/* Makes the pixels of `out` from the results in `work`, which came from `in`. */
void ceria__spawn_stretch(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view work,
                          ceria_view in, ceria_view out);

void ceria__spawn_alpha_copy(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view in,
                             ceria_view out);

#endif
