/* The filter's OpenCL kernels as tasks. Each takes the buffers that its .cl file shows, and `pass_params`. */
#ifndef CERIA_FILTER_DEVICE_KERNELS_H
#define CERIA_FILTER_DEVICE_KERNELS_H

#include "fft/device/line_plan.h"

/* What the kernels learn when they run. They multiply each bin by `base + weight * core` (see filter/gain.h),
 * and the bin at frequency zero by `zero_gain`. These three also undo the growth of the transforms.
 *
 * The spectrum has only its first `columns`, since the core is 0 in the others. Where the gain is not 0
 * there, the last pass adds the picture itself, times `picture_gain`. rows.cl explains `is_narrow`. */
CERIA_HELPERS(
    filter_pass_source, typedef struct filter_pass {
        uint64_t row_order, column_order;
        uint32_t width, height, columns, channels, channel, is_narrow;
        uint32_t is_ideal, is_gaussian, has_two_cutoffs, keeps_mean, adds_picture;
        float base, weight, zero_gain, picture_gain, maxval;
    } filter_pass;);

typedef struct pass_params {
    filter_pass pass;
    device_line line;
    size_t sample_bytes;
    size_t staged_lines; /* see STAGED in rows.cl */
    bool is_mirrored;
    bool is_specialized; /* the kernels are built for the kind of filter and the number of channels */
} pass_params;

typedef struct filter_kernels {
    /* The range counts lines. */
    ceria_task rows_forward, columns;
    ceria_task rows_back[2]; /* [true] for a picture of one channel, whose old bytes need no copying */

    /* The range is places by lines. */
    ceria_task pack_rows, separate_rows, gain, merge_rows, unpack_rows[2];
} filter_kernels;

extern const filter_kernels ceria__filter_kernels;

#endif
