/* How far a filter's response reaches in the picture. */
#include "check.h"
#include "gain.h"

#include <math.h>

/* At this many standard deviations a Gaussian is under 5e-7 of its peak, and under 4e-8 of its weight lies
 * beyond. */
static const double REACH_IN_SIGMAS = 5.4;

/* A narrower Gaussian still has gain at 0.5 cycles per pixel. Its spectrum has a corner there, so its
 * response falls only with the square of the distance. */
static const double LEAST_SIGMA = 1.7;

static double sigma_of(double cutoff) {
    return 0.5 / M_PI / cutoff;
}

size_t ceria_filter_reach(const ceria_filter_options *options) {
    if (!options)
        return 0;
    ceria_filter_options complete = *options;
    if (ceria__complete_filter_options(&complete, NULL) != CERIA_OK || complete.shape != CERIA_GAUSSIAN ||
        complete.edges != CERIA_EDGES_MIRROR || complete.band == CERIA_FLATTEN || complete.stretch)
        return 0;
    const bool has_two = gain_form_of(&complete).has_two_cutoffs;
    const double wide = sigma_of(complete.cutoff), narrow = has_two ? sigma_of(complete.upper_cutoff) : wide;
    const double reach = ceil(REACH_IN_SIGMAS * (has_two ? hypot(wide, narrow) : wide));
    return narrow >= LEAST_SIGMA && reach <= CERIA_MAX_PICTURE_SIDE ? (size_t)reach : 0;
}
