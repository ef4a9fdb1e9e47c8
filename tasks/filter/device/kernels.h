/* The filter's OpenCL kernels as tasks. Each takes the buffers that its .cl file shows, and `pass_params`. */
#ifndef CERIA_FILTER_DEVICE_KERNELS_H
#define CERIA_FILTER_DEVICE_KERNELS_H

#include "fft/device/line_plan.h"

/* What the kernels learn when they run. `scale` undoes the growth of the transforms.
 *
 * The spectrum has only its first `columns`, since a low-pass leaves zeros in the others. A high-pass that
 * `subtracts` gains as much: it is the picture less its low-pass. */
CERIA_HELPERS(
    filter_pass_source, typedef struct filter_pass {
        uint64_t row_order;
        uint32_t width, height, columns, channels, channel, subtracts;
        uint32_t is_ideal, is_gaussian, stops_low, stops_high;
        float scale, maxval;
    } filter_pass;);

typedef struct pass_params {
    filter_pass pass;
    device_line line;
    size_t sample_bytes;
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
