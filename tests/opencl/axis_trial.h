/* Runs one pass of the device's transform engine against its definition, summed in long double. */
#ifndef TESTS_OPENCL_AXIS_TRIAL_H
#define TESTS_OPENCL_AXIS_TRIAL_H

#include "transform/axis.h"

enum {
    COLUMNS = 1,  /* the nearest lines are interleaved */
    RAGGED = 2,   /* short input, cropped output, gaps, three loops, and views aligned to one real value */
    IN_PLACE = 4, /* not for segments */
    DOUBLE = 8,
};

typedef struct axis_trial {
    axis_kind kind;
    size_t length, lines;
    unsigned flags;
    size_t local_bytes, max_group_size; /* 0 keeps the device's own */
} axis_trial;

/* Fails the test unless the relative L2 error is within 3 epsilon, the output's gaps are
 * kept, and a line of NaNs spoils no other. */
void check_axis(ceria_scheduler *scheduler, axis_trial trial);

#endif
