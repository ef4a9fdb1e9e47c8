/* A pass's OpenCL kernels as tasks. Each takes the buffers that its .cl file shows, and `axis_params`. */
#ifndef CERIA_TRANSFORM_DEVICE_AXIS_KERNELS_H
#define CERIA_TRANSFORM_DEVICE_AXIS_KERNELS_H

#include "fft/axis.h"
#include "line_plan.h"

/* An axis_pass as the kernels see it. `lines` complex transforms of `points` are spread over the `counts` of
 * the two nearest loops, and the third. */
CERIA_HELPERS(
    axis_args_source, typedef struct axis_args {
        uint64_t in_stride, out_stride, factor_stride, in_steps[3], out_steps[3], factor_steps[3];
        uint64_t lead, in_total, out_total, order;
        uint32_t lines, counts[2], segments, points, in_count, out_first, out_count, samples, twiddles_before;
    } axis_args;);

typedef struct axis_params {
    axis_args args;
    device_line line;
    axis_kind kind;
    bool is_halved, is_whole, is_aligned, is_twiddled, is_sine;
    size_t bundle, cosine_type;
} axis_params;

/* Of two tasks, [true] is for an output that is written all over, whose old bytes need no copying. */
typedef struct axis_kernels {
    ceria_task lines[2];                     /* the range counts lines */
    ceria_task gather, multiply, scatter[2]; /* the range is the points of a bundle of lines, by bundles */
} axis_kernels;

extern const axis_kernels ceria__axis_kernels;

#endif
