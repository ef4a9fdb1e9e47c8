#include "axis_kernels.h"

#include "launch.h"

extern const char ceria__cl_axis_cosines[], ceria__cl_axis_values[], ceria__cl_axis_line[],
    ceria__cl_axis_long[];

_Static_assert(AXIS_FORWARD == 0 && AXIS_INVERSE == 1 && AXIS_REAL_FORWARD == 2 && AXIS_REAL_INVERSE == 3 &&
                   AXIS_FILTER == 4 && AXIS_SEGMENTS == 5,
               "axis_values.cl has these kinds");
_Static_assert(AXIS_LOOPS == 3, "axis_args has three loops");

static void define_kind(const axis_params *pass, ceria_launch_shape *shape) {
    ceria__device_define(shape, "KIND", pass->kind);
    ceria__device_define(shape, "HALVED", pass->is_halved);
    ceria__device_define(shape, "WHOLE", pass->is_whole);
    ceria__device_define(shape, "TWIDDLED", pass->is_twiddled);
    ceria__device_define(shape, "ALIGNED", pass->is_aligned);
    ceria__device_define(shape, "COSINE", (int64_t)pass->cosine_type);
    ceria__device_define(shape, "SINE", pass->is_sine);
    ceria__device_define(shape, "PACKED", pass->args.in_stride == 1 && pass->args.out_stride == 1);
}

static void shape_lines(const void *params, ceria_launch_shape *shape) {
    const axis_params *const pass = params;
    define_kind(pass, shape);
    ceria__device_shape_lines(&pass->line, shape);
}

static void shape_long(const void *params, ceria_launch_shape *shape) {
    const axis_params *const pass = params;
    define_kind(pass, shape);
    ceria__device_define(shape, "BUNDLE", (int64_t)pass->bundle);
    ceria__device_shape_places(&pass->line, shape);
}

static const char *const line_source[] = {axis_args_source,      LINE_SOURCE,         ceria__cl_axis_cosines,
                                          ceria__cl_axis_values, ceria__cl_axis_line, NULL};
static const char *const long_source[] = {axis_args_source,      PLACES_SOURCE,       ceria__cl_axis_cosines,
                                          ceria__cl_axis_values, ceria__cl_axis_long, NULL};

#define ARGS(...) ((const ceria_arg[]){__VA_ARGS__, DEVICE_PARAM(axis_params, axis_args, args)})
#define LINES(out)                                                                                           \
    DEVICE_TASK(axis_lines, ARGS(READS(line_tables), READS(extras), READS(factors), READS(in), out),         \
                axis_params, line_source, shape_lines)
#define STEP(entry, ...)                                                                                     \
    DEVICE_TASK(entry, ARGS(READS(extras), __VA_ARGS__), axis_params, long_source, shape_long)

const axis_kernels ceria__axis_kernels = {
    .lines = {LINES(CHANGES(out)), LINES(FILLS(out))},
    .gather = STEP(axis_gather, READS(in), FILLS(work)),
    .multiply = STEP(axis_multiply, READS(factors), CHANGES(work)),
    .scatter = {STEP(axis_scatter, READS(work), CHANGES(out)), STEP(axis_scatter, READS(work), FILLS(out))},
};
