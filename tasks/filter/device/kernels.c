#include "kernels.h"

#include "fft/device/launch.h"

extern const char ceria__cl_pixels[], ceria__cl_rows[], ceria__cl_long_rows[], ceria__cl_columns[];

static void define_layout(const pass_params *params, ceria_launch_shape *shape) {
    ceria__device_define(shape, "MIRRORED", params->is_mirrored);
    ceria__device_define(shape, "STAGED", (int64_t)params->staged_lines);
}

static void shape_columns(const void *opaque, ceria_launch_shape *shape) {
    const pass_params *const params = opaque;
    define_layout(params, shape);
    if (params->is_specialized) {
        ceria__device_define(shape, "IS_IDEAL", params->pass.is_ideal);
        ceria__device_define(shape, "IS_GAUSSIAN", params->pass.is_gaussian);
        ceria__device_define(shape, "HAS_TWO_CUTOFFS", params->pass.has_two_cutoffs);
    }
    ceria__device_shape_lines(&params->line, shape);
}

static void shape_rows(const pass_params *params, bool is_back, ceria_launch_shape *shape) {
    define_layout(params, shape);
    ceria__device_define(shape, "BACK", is_back);
    ceria__device_define(shape, "SAMPLE_BYTES", (int64_t)params->sample_bytes);
    if (params->is_specialized) {
        ceria__device_define(shape, "CHANNELS", params->pass.channels);
        ceria__device_define(shape, "IS_NARROW", params->pass.is_narrow);
        ceria__device_define(shape, "ADDS_PICTURE", is_back && params->pass.adds_picture);
    }
    ceria__device_shape_lines(&params->line, shape);
}

static void shape_rows_forward(const void *params, ceria_launch_shape *shape) {
    shape_rows(params, false, shape);
}

static void shape_rows_back(const void *params, ceria_launch_shape *shape) {
    shape_rows(params, true, shape);
}

static void shape_gain(const void *opaque, ceria_launch_shape *shape) {
    const pass_params *const params = opaque;
    define_layout(params, shape);
    ceria__device_shape_places(&params->line, shape);
}

static void shape_long_rows(const void *params, ceria_launch_shape *shape) {
    ceria__device_define(shape, "SAMPLE_BYTES", (int64_t)((const pass_params *)params)->sample_bytes);
    shape_gain(params, shape);
}

static const char *const rows_source[] = {filter_pass_source, LINE_SOURCE, ceria__cl_pixels, ceria__cl_rows,
                                          NULL};
static const char *const long_rows_source[] = {filter_pass_source, PLACES_SOURCE, ceria__cl_pixels,
                                               ceria__cl_long_rows, NULL};
static const char *const columns_source[] = {filter_pass_source, LINE_SOURCE, ceria__cl_columns, NULL};
static const char *const gain_source[] = {filter_pass_source, PLACES_SOURCE, ceria__cl_columns, NULL};

#define ARGS(...) ((const ceria_arg[]){__VA_ARGS__, DEVICE_PARAM(pass_params, filter_pass, pass)})
#define REPLACES(name) DEVICE_BUFFER(CERIA_OUTPUT, name, CERIA_IN_PLACE | CERIA_OVERWRITES)
#define KERNEL(entry, source, shape, ...) DEVICE_TASK(entry, ARGS(__VA_ARGS__), pass_params, source, shape)

/* The padding of working buffers is never read, so they count as filled. */
const filter_kernels ceria__filter_kernels = {
    .rows_forward = KERNEL(filter_rows_forward, rows_source, shape_rows_forward, READS(tables), READS(turns),
                           READS(in), FILLS(spectrum), FILLS(levels)),
    .columns = KERNEL(filter_columns, columns_source, shape_columns, READS(tables), READS(terms),
                      READS(source), REPLACES(spectrum)),
    .rows_back[false] = KERNEL(filter_rows_back, rows_source, shape_rows_back, READS(tables), READS(turns),
                               READS(spectrum), READS(levels), READS(in), CHANGES(out)),
    .rows_back[true] = KERNEL(filter_rows_back, rows_source, shape_rows_back, READS(tables), READS(turns),
                              READS(spectrum), READS(levels), READS(in), REPLACES(out)),
    .pack_rows =
        KERNEL(filter_pack_rows, long_rows_source, shape_long_rows, READS(in), FILLS(lines), FILLS(levels)),
    .separate_rows = KERNEL(filter_separate_rows, long_rows_source, shape_long_rows, READS(turns),
                            READS(lines), FILLS(spectrum)),
    .gain = KERNEL(filter_gain, gain_source, shape_gain, READS(terms), CHANGES(spectrum)),
    .merge_rows = KERNEL(filter_merge_rows, long_rows_source, shape_long_rows, READS(turns), READS(spectrum),
                         FILLS(lines)),
    .unpack_rows[false] = KERNEL(filter_unpack_rows, long_rows_source, shape_long_rows, READS(lines),
                                 READS(levels), READS(in), CHANGES(out)),
    .unpack_rows[true] = KERNEL(filter_unpack_rows, long_rows_source, shape_long_rows, READS(lines),
                                READS(levels), READS(in), REPLACES(out)),
};
