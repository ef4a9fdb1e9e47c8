/* An axis along which the kernel has one sample holds separate signals, its channels. One transform of them
 * all would give each the rounding errors and NaNs of the others, so they are convolved as a batch. */
#ifndef CERIA_CONVOLUTION_CHANNELS_H
#define CERIA_CONVOLUTION_CHANNELS_H

#include "cyclic.h"

static inline bool is_channel_axis(const ceria_convolution_options *options, size_t axis) {
    return options->kernel_shape[axis] == 1 && options->shape[axis] > 1;
}

/* Fills in the plan's `outer` call and path. Its list stays empty. */
ceria_status ceria__plan_by_channel(ceria_convolution *plan, const ceria_convolution_options *options,
                                    const cyclic_shapes *shapes, ceria_view kernel, ceria_error *error);

void ceria__free_channels(ceria_convolution *plan);

#endif
