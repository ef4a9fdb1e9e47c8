/* Runs the filter on an OpenCL device against the reference. */
#ifndef TESTS_OPENCL_TRIAL_H
#define TESTS_OPENCL_TRIAL_H

#include <ceria/filter.h>

typedef struct filter_trial {
    ceria_filter_options options; /* the cutoffs default to 0.125 and 0.3 */
    const void *picture;          /* packed samples; by default seeded noise */
    size_t margin;                /* samples on each side of the tiles, which must keep their values */
    bool in_place;
    bool after_nans; /* first uses the plan on a picture of NaNs, which must leave no trace */
} filter_trial;

/* Opens a scheduler whose default device is OpenCL's first. */
ceria_scheduler *open_opencl(void);

/* Returns the packed result, which the caller frees. */
void *run_trial(ceria_scheduler *scheduler, const filter_trial *trial);

/* Fails the test unless the result is as accurate as the manual promises. */
void check_trial(ceria_scheduler *scheduler, const filter_trial *given);

#endif
