#include "kernels.h"

#include "fft/device/launch.h"

extern const char ceria__cl_pixels[], ceria__cl_rows[], ceria__cl_long_rows[], ceria__cl_columns[];

static void shape_columns(const void *params, ceria_launch_shape *shape) {
    ceria__device_shape_lines(&((const pass_params *)params)->line, shape);
}

static void shape_gain(const void *params, ceria_launch_shape *shape) {
    ceria__device_shape_places(((const pass_params *)params)->max_group_size, shape);
}

static void define_samples(const pass_params *params, ceria_launch_shape *shape) {
    ceria__device_define(shape, "SAMPLE_BYTES", (int64_t)params->sample_bytes);
}

static void shape_rows_forward(const void *params, ceria_launch_shape *shape) {
    ceria__device_define(shape, "BACK", false);
    define_samples(params, shape);
    shape_columns(params, shape);
}

static void shape_rows_back(const void *params, ceria_launch_shape *shape) {
    ceria__device_define(shape, "BACK", true);
    define_samples(params, shape);
    shape_columns(params, shape);
}

static void shape_long_rows(const void *params, ceria_launch_shape *shape) {
    define_samples(params, shape);
    shape_gain(params, shape);
}

static const char *const rows_source[] = {filter_pass_source,
                                          ceria__cl_butterfly,
                                          ceria__cl_line,
                                          ceria__cl_real,
                                          ceria__cl_pixels,
                                          ceria__cl_rows,
                                          NULL};
static const char *const long_rows_source[] = {filter_pass_source, ceria__cl_butterfly, ceria__cl_real,
                                               ceria__cl_pixels,   ceria__cl_long_rows, NULL};
static const char *const columns_source[] = {filter_pass_source, ceria__cl_butterfly, ceria__cl_line,
                                             ceria__cl_columns, NULL};
static const char *const gain_source[] = {filter_pass_source, ceria__cl_butterfly, ceria__cl_columns, NULL};

#define IN(name) DEVICE_BUFFER(CERIA_INPUT, name, 0)
#define CHANGES(name) DEVICE_BUFFER(CERIA_OUTPUT, name, 0)
#define FILLS(name) DEVICE_BUFFER(CERIA_OUTPUT, name, CERIA_OVERWRITES)
#define ARGS(...) ((const ceria_arg[]){__VA_ARGS__, DEVICE_PARAM(pass_params, filter_pass, pass)})
#define KERNEL(entry, source, shape, ...) DEVICE_TASK(entry, ARGS(__VA_ARGS__), pass_params, source, shape)

/* The padding of working buffers is never read, so they count as filled. */
const filter_kernels ceria__filter_kernels = {
    .rows_forward = KERNEL(filter_rows_forward, rows_source, shape_rows_forward, IN(tables), IN(in),
                           FILLS(spectrum), FILLS(levels)),
    .columns =
        KERNEL(filter_columns, columns_source, shape_columns, IN(tables), IN(terms), CHANGES(spectrum)),
    .rows_back[false] = KERNEL(filter_rows_back, rows_source, shape_rows_back, IN(tables), IN(spectrum),
                               IN(levels), CHANGES(out)),
    .rows_back[true] = KERNEL(filter_rows_back, rows_source, shape_rows_back, IN(tables), IN(spectrum),
                              IN(levels), FILLS(out)),
    .pack_rows =
        KERNEL(filter_pack_rows, long_rows_source, shape_long_rows, IN(in), FILLS(lines), FILLS(levels)),
    .separate_rows = KERNEL(filter_separate_rows, long_rows_source, shape_long_rows, IN(places), IN(lines),
                            FILLS(spectrum)),
    .gain = KERNEL(filter_gain, gain_source, shape_gain, IN(terms), CHANGES(spectrum)),
    .merge_rows =
        KERNEL(filter_merge_rows, long_rows_source, shape_long_rows, IN(places), IN(spectrum), FILLS(lines)),
    .unpack_rows[false] =
        KERNEL(filter_unpack_rows, long_rows_source, shape_long_rows, IN(lines), IN(levels), CHANGES(out)),
    .unpack_rows[true] =
        KERNEL(filter_unpack_rows, long_rows_source, shape_long_rows, IN(lines), IN(levels), FILLS(out)),
};
