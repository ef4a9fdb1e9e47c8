/* What the filter does about alpha, on any device. Options here are checked and complete. */
#ifndef CERIA_FILTER_ALPHA_H
#define CERIA_FILTER_ALPHA_H

#include <ceria/filter.h>

/* True if the filter blurs premultiplied floats, and makes its result from those. */
static inline bool weights_by_alpha(const ceria_filter_options *options) {
    return options->picture.alpha && (options->band == CERIA_LOW_PASS || options->band == CERIA_SHARPEN);
}

/* The options of that blur, which treats alpha as one more colour. */
ceria_filter_options ceria__premultiplied_blur(const ceria_filter_options *options);

/* Makes `weighted`, a picture of floats, from `in`: its colours times alpha, and alpha. */
void ceria__spawn_premultiply(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view in,
                              ceria_view weighted);

/* Makes the result from `in` and the blur of `weighted`. For a stretch, `out` takes floats and no alpha. */
void ceria__spawn_unpremultiply(ceria_scheduler *scheduler, const ceria_filter_options *options,
                                ceria_view weighted, ceria_view in, ceria_view out);

/* `from` has the picture's shape, and samples of type `sample`. */
void ceria__spawn_alpha_copy(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view from,
                             ceria_sample sample, ceria_view out);

#endif
