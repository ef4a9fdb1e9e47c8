/* What tasks need to define kernels on top of the transforms' OpenCL source. */
#ifndef CERIA_FFT_DEVICE_LAUNCH_H
#define CERIA_FFT_DEVICE_LAUNCH_H

#include "line_plan.h"

/* The text of the .cl files here, as the start of a task's source: for a LINE_KERNEL, and for a kernel with
 * an item for each place. */
extern const char ceria__cl_numbers[], ceria__cl_butterfly[], ceria__cl_line[], ceria__cl_real[],
    ceria__cl_places[];
#define LINE_SOURCE ceria__cl_numbers, ceria__cl_butterfly, ceria__cl_line, ceria__cl_real
#define PLACES_SOURCE ceria__cl_numbers, ceria__cl_real, ceria__cl_places

/* Entries of a task's arguments. The kernels find their own way through the bytes of a buffer. */
#define DEVICE_BUFFER(role_, name_, flags_)                                                                  \
    { .role = (role_), .name = #name_, .type = "uchar", .size = 1, .flags = (flags_) }
#define READS(name) DEVICE_BUFFER(CERIA_INPUT, name, 0)
#define CHANGES(name) DEVICE_BUFFER(CERIA_OUTPUT, name, CERIA_IN_PLACE)
#define FILLS(name) DEVICE_BUFFER(CERIA_OUTPUT, name, CERIA_OVERWRITES)
#define DEVICE_PARAM(params, type_, name_)                                                                   \
    {                                                                                                        \
        .role = CERIA_PARAM, .name = #name_, .type = #type_, .size = sizeof(type_),                          \
        .offset = offsetof(params, name_)                                                                    \
    }

/* A task that is the kernel `entry_` of `source_`, for devices only. */
#define DEVICE_TASK(entry_, args_, params, source_, shape_)                                                  \
    {                                                                                                        \
        .name = #entry_, .args = (args_), .arg_count = sizeof(args_) / sizeof(ceria_arg),                    \
        .params_size = sizeof(params), .source = (source_), .entry = #entry_, .shape = (shape_)              \
    }

/* Adds a compile-time constant. */
void ceria__device_define(ceria_launch_shape *shape, const char *name, int64_t value);

/* Shapes a LINE_KERNEL for a job whose range counts lines. */
void ceria__device_shape_lines(const device_line *line, ceria_launch_shape *shape);

/* Shapes a kernel that uses place_and_line(), for a job whose range is places by lines. `line` gives
 * the precision and the device's limit. */
void ceria__device_shape_places(const device_line *line, ceria_launch_shape *shape);

#endif
