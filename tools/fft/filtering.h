/* Filtering a whole picture, with the library's plan, with the classic tasks, or by convolution. */
#ifndef EXAMPLES_FFT_FILTERING_H
#define EXAMPLES_FFT_FILTERING_H

#include "command/options.h"
#include "files/picture.h"

#include <ceria.h>

typedef struct filtering {
    ceria_scheduler *scheduler;
    const run_options *run;
    ceria_filter_options options;
    bool is_classic;
    const picture *kernel; /* to convolve with instead, or NULL */
    const picture *result;
    ceria_view in, out; /* packed samples; they may be one view */
} filtering;

/* Serves any filtering that differs only in its views. Returns NULL on failure. */
typedef struct filtering_plan filtering_plan;
filtering_plan *plan_filtering(const filtering *work, ceria_error *error);

ceria_status spawn_filtering(filtering_plan *plan, const filtering *work, ceria_error *error);

/* Jobs already spawned still run. Accepts NULL. */
void free_filtering(filtering_plan *plan);

/* Plans, runs as often as `run` asks, and gives the median time. */
ceria_status filter_picture(const filtering *work, double *milliseconds, ceria_error *error);

#endif
