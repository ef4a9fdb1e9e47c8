/* The tasks COLFILTER, COLDFILT and COLIFILT, and the checks of their arguments. */
#include "common/plan.h"
#include "common/sizes.h"
#include "fft/device/launch.h"
#include "fft/shapes.h"
#include "line_terms.h"

enum { DEVICE_GROUP = 64, MOST_DEVICE_GROUPS = 1 << 20, SHARE_VALUES = 1 << 14 };

typedef struct line_sizes {
    size_t in_bytes, out_bytes, values;
} line_sizes;

static ceria_status check_lengths(const ceria_lines *lines, int64_t period, const array_shape *shape,
                                  ceria_error *error) {
    if (lines->axis >= shape->rank)
        return ceria_set_error(error, CERIA_INVALID, "there is no axis %ju in an array of %zu",
                               (uintmax_t)lines->axis, shape->rank);
    if (lines->taps == 0 || lines->taps > CERIA_MAX_LINE_TAPS || (period > 1 && lines->taps % 2))
        return ceria_set_error(error, CERIA_INVALID, "there are %ju taps, but there must be %s to 2^20",
                               (uintmax_t)lines->taps, period > 1 ? "an even number from 2" : "1");
    if (shape->extent[lines->axis] % (size_t)hop_of(period))
        return ceria_set_error(error, CERIA_INVALID,
                               "the lines have %zu samples, which is not a multiple of %d",
                               shape->extent[lines->axis], (int)hop_of(period));
    return CERIA_OK;
}

static ceria_status check_lines(const ceria_lines *lines, int64_t period, line_sizes *sizes,
                                ceria_error *error) {
    size_t given[CERIA_MAX_RANK];
    ceria_layout in_layout = {.distance = 0}, out_layout = {.distance = 0};
    for (size_t i = 0; i < CERIA_MAX_RANK; i++) {
        given[i] = lines->shape[i];
        in_layout.stride[i] = lines->in_stride[i];
        out_layout.stride[i] = lines->out_stride[i];
    }
    array_shape in;
    if (ceria__read_shape("shape", given, 1, &in, error) != CERIA_OK ||
        check_lengths(lines, period, &in, error) != CERIA_OK)
        return CERIA_INVALID;

    array_shape out = in;
    out.extent[lines->axis] =
        (size_t)filtered_length((int64_t)in.extent[lines->axis], period, (int64_t)lines->taps);
    const array from = ceria__lay_out(ARRAY_IN, &in, &in_layout, in.extent[in.rank - 1]);
    const array to = ceria__lay_out(ARRAY_OUT, &out, &out_layout, out.extent[out.rank - 1]);
    *sizes = (line_sizes){ceria__span_of(&in, &from) * sizeof(float),
                          ceria__span_of(&out, &to) * sizeof(float), ceria__points_in(&out)};
    if (!sizes->in_bytes || !sizes->out_bytes)
        return ceria_set_error(error, CERIA_INVALID, "the strides span more than 2^42 values");
    if (!ceria__is_nested(&out, &to))
        return ceria_set_error(error, CERIA_INVALID, "the output's strides overlap");
    return CERIA_OK;
}

static ceria_status check_span(const char *role, const ceria_span *span, size_t bytes, ceria_error *error) {
    const size_t held =
        span->rows > 1 && span->pitch != span->row_bytes ? span->row_bytes : span->rows * span->row_bytes;
    if (held < bytes)
        return ceria_set_error(error, CERIA_INVALID, "the %s has %zu bytes without gaps, but needs %zu", role,
                               held, bytes);
    return CERIA_OK;
}

static ceria_status check_job(const ceria_call *call, int64_t period) {
    const ceria_lines *const lines = call->params;
    line_sizes sizes;
    if (check_lines(lines, period, &sizes, call->error) != CERIA_OK ||
        check_span("input", &call->in[0], sizes.in_bytes, call->error) != CERIA_OK ||
        check_span("filter", &call->in[1], lines->taps * sizeof(float), call->error) != CERIA_OK ||
        check_span("filter", &call->in[period > 1 ? 2 : 1], lines->taps * sizeof(float), call->error) !=
            CERIA_OK ||
        check_span("output", &call->out[0], sizes.out_bytes, call->error) != CERIA_OK)
        return CERIA_INVALID;
    return CERIA_OK;
}

/* ---- On the CPU ---- */

static size_t place_in_range(const size_t index[3], const size_t range[3], size_t less) {
    return ((index[2] - less) * range[1] + index[1] - less) * range[0] + index[0];
}

static ceria_status run_lines(const ceria_call *call, int64_t period) {
    const size_t shares = call->range[0] * call->range[1] * call->range[2];
    const line_share share = {place_in_range(call->begin, call->range, 0),
                              place_in_range(call->end, call->range, 1), shares};
    return ceria__filter_lines_on_cpu(call, period, shares ? share : (line_share){0, 1, 1});
}

/* ---- On devices ---- */

static void shape_lines(const ceria_lines *lines, int64_t period, ceria_launch_shape *shape) {
    line_sizes sizes = {0};
    check_lines(lines, period, &sizes, NULL);
    ceria__device_define(shape, "PERIOD", period);
    shape->local[0] = DEVICE_GROUP;
    shape->global[0] = smaller(divide_up(sizes.values, DEVICE_GROUP), MOST_DEVICE_GROUPS) * DEVICE_GROUP;
    shape->global[1] = shape->global[2] = 1;
}

extern const char ceria__cl_wavelet_lines[];
static const char *const source[] = {
    "typedef struct { ulong shape[3], axis, taps, in_stride[3], out_stride[3]; } ceria_lines;\n",
    mirror_source, line_terms_source, ceria__cl_wavelet_lines, NULL};

/* ---- The tasks ---- */

#define FLOATS(ROLE, NAME)                                                                                   \
    { .role = (ROLE), .name = (NAME), .type = "float", .size = sizeof(float) }

#define LINE_TASK(id, NAME, period, ...)                                                                     \
    static ceria_status run_##id(const ceria_call *call) {                                                   \
        return run_lines(call, period);                                                                      \
    }                                                                                                        \
    static ceria_status check_##id(const ceria_call *call) {                                                 \
        return check_job(call, period);                                                                      \
    }                                                                                                        \
    static void shape_##id(const void *params, ceria_launch_shape *shape) {                                  \
        shape_lines(params, period, shape);                                                                  \
    }                                                                                                        \
    static const ceria_arg id##_args[] = {                                                                   \
        FLOATS(CERIA_INPUT, "in"),                                                                           \
        __VA_ARGS__,                                                                                         \
        FLOATS(CERIA_OUTPUT, "out"),                                                                         \
        {.role = CERIA_PARAM, .name = "lines", .type = "ceria_lines", .size = sizeof(ceria_lines)}};         \
    const ceria_task ceria_##id = {NAME,                                                                     \
                                   id##_args,                                                                \
                                   sizeof id##_args / sizeof *id##_args,                                     \
                                   sizeof(ceria_lines),                                                      \
                                   .run = run_##id,                                                          \
                                   .source = source,                                                         \
                                   .entry = "filter_lines",                                                  \
                                   .shape = shape_##id,                                                      \
                                   .check = check_##id}

LINE_TASK(colfilter, "COLFILTER", 1, FLOATS(CERIA_INPUT, "h"));
LINE_TASK(coldfilt, "COLDFILT", 2, FLOATS(CERIA_INPUT, "ha"), FLOATS(CERIA_INPUT, "hb"));
LINE_TASK(colifilt, "COLIFILT", 4, FLOATS(CERIA_INPUT, "ha"), FLOATS(CERIA_INPUT, "hb"));

static ceria_status spawn_line_filter(ceria_scheduler *scheduler, const ceria_task *task,
                                      const ceria_lines *lines, ceria_view in, ceria_view ha, ceria_view hb,
                                      ceria_view out, ceria_error *error) {
    const int64_t period = task == &ceria_colfilter  ? 1
                           : task == &ceria_coldfilt ? 2
                           : task == &ceria_colifilt ? 4
                                                     : 0;
    if (!scheduler || !period || !lines)
        return ceria_set_error(error, CERIA_INVALID,
                               "filtering lines needs a scheduler, one of the three tasks, and parameters");
    line_sizes sizes;
    if (check_lines(lines, period, &sizes, error) != CERIA_OK ||
        ceria__check_view(&(plan_port){.name = "input", sizes.in_bytes, sizeof(float)}, &in, error) !=
            CERIA_OK ||
        ceria__check_view(&(plan_port){.name = "filter", lines->taps * sizeof(float), sizeof(float)}, &ha,
                          error) != CERIA_OK ||
        (period > 1 &&
         ceria__check_view(&(plan_port){.name = "filter", lines->taps * sizeof(float), sizeof(float)}, &hb,
                           error) != CERIA_OK) ||
        ceria__check_view(&(plan_port){.name = "output", sizes.out_bytes, sizeof(float)}, &out, error) !=
            CERIA_OK)
        return CERIA_INVALID;
    if (in.buffer == out.buffer && in.offset < out.offset + out.row_bytes &&
        out.offset < in.offset + in.row_bytes)
        return ceria_set_error(error, CERIA_INVALID, "the output overlaps the input");
    ceria_spawn(scheduler, &(ceria_job){.task = task,
                                        .in = {in, ha, period > 1 ? hb : (ceria_view){0}},
                                        .out = {out},
                                        .params = lines,
                                        .range = {divide_up(sizes.values, SHARE_VALUES)}});
    return CERIA_OK;
}

ceria_status ceria_filter_lines(ceria_scheduler *scheduler, const ceria_task *task, const ceria_lines *lines,
                                ceria_view in, ceria_view ha, ceria_view hb, ceria_view out,
                                ceria_error *error) {
    ceria_error reason;
    const ceria_status status = spawn_line_filter(scheduler, task, lines, in, ha, hb, out, &reason);
    return ceria__report_spawn(status, &reason, scheduler, out, error);
}
