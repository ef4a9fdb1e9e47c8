/* Runs the filter's device engine against the reference. */
#ifndef TESTS_OPENCL_TRIAL_H
#define TESTS_OPENCL_TRIAL_H

#include <ceria/filter.h>

typedef struct filter_trial {
    ceria_filter_options options; /* the cutoffs default to 0.125 and 0.3 */
    const void *picture;          /* packed samples; by default seeded noise */
    /* Lower the device's limits, so that a small picture takes the paths of a large one. */
    size_t local_bytes, max_group_size;
    size_t margin; /* samples on each side of the tiles, which must keep their values */
    bool in_place;
    bool after_nans; /* first uses the plan on a picture of NaNs, which must leave no trace */
} filter_trial;

/* Opens a scheduler whose default device is OpenCL's first. */
ceria_scheduler *open_opencl(void);

/* The default device, with the limits that are not 0 in the place of its own. */
ceria_device_info limited_device(ceria_scheduler *scheduler, size_t local_bytes, size_t max_group_size);

/* Never fails. */
void *allocate(size_t bytes);

/* Returns the packed result, which the caller frees. */
void *run_trial(ceria_scheduler *scheduler, const filter_trial *trial);

/* Fails the test unless the result is as accurate as the manual promises. */
void check_trial(ceria_scheduler *scheduler, const filter_trial *given);

#endif
