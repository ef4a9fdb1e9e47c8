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
    const picture *result;
    ceria_view in, out; /* packed samples; they may be one view */
} filtering;

/* Each runs as often as `run` asks, and gives the median time. */
ceria_status filter_with_plan(const filtering *work, double *milliseconds, ceria_error *error);
ceria_status filter_with_classic_tasks(const filtering *work, double *milliseconds, ceria_error *error);
ceria_status filter_with_kernel(const filtering *work, const picture *kernel, double *milliseconds,
                                ceria_error *error);

#endif
