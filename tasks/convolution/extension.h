/* Mirrored and wrapped edges for the convolutions that transform whole arrays: a job copies the input with as
 * much beyond its edges as the kernel reaches, and the valid part of that copy's convolution is the result.
 */
#ifndef CERIA_CONVOLUTION_EXTENSION_H
#define CERIA_CONVOLUTION_EXTENSION_H

#include "cyclic.h"

/* Makes the plan extend its input first, and changes `shapes` to those of the copy's convolution. */
ceria_status ceria__plan_extension(ceria_convolution *plan, cyclic_shapes *shapes, const array_shape *kernel,
                                   ceria_error *error);

#endif
