/* Passes along one axis on a device: one kernel if a line fits a work-group, and otherwise a few around long
 * transforms in the working buffer. Columns so long that a group would hold only one take two shorter passes
 * instead, through that buffer. */
#include "axis_kernels.h"

#include "fft/roots.h"
#include "fft_plan.h"

#include <stdlib.h>

enum { MAX_LINES = 1 << 30 };

typedef struct device_axis {
    ceria_scheduler *scheduler;
    const char *device;
    axis_params params;
    device_fft fft;
    ceria_view extras, factors;
    size_t dense_bytes;              /* of the output, if it has no gaps */
    struct device_axis *second_step; /* of two shorter passes */
} device_axis;

static void free_axis(void *plan) {
    device_axis *const axis = plan;
    ceria_free(axis->scheduler, axis->fft.tables);
    ceria_free(axis->scheduler, axis->extras);
    ceria_free(axis->scheduler, axis->factors);
    if (axis->second_step)
        free_axis(axis->second_step);
    free(axis);
}

static bool has_factors(axis_kind kind) {
    return kind == AXIS_FILTER || kind == AXIS_SEGMENTS;
}

/* ---- Planning ---- */

/* Whether neighbouring lines are nearer in memory than neighbouring points. */
static bool has_columns(const axis_pass *pass) {
    const axis_loop *const nearest = &pass->loops[0];
    return nearest->count > 1 && (nearest->in < pass->in_stride || nearest->out < pass->out_stride);
}

static bool is_whole(const axis_pass *pass) {
    const size_t bins = pass->length / 2 + 1;
    return pass->in_count >= (pass->kind == AXIS_REAL_INVERSE ? bins : pass->length) &&
           pass->out_count == (pass->kind == AXIS_REAL_FORWARD ? bins : pass->length);
}

/* Given arrays that start at whole complex values. */
static bool has_aligned_lines(const axis_pass *pass) {
    size_t steps = 0;
    for (const axis_loop *loop = pass->loops; loop < pass->loops + AXIS_LOOPS; loop++)
        if (loop->count > 1)
            steps |= pass->kind == AXIS_REAL_FORWARD   ? loop->in
                     : pass->kind == AXIS_REAL_INVERSE ? loop->out
                                                       : 0;
    return steps % 2 == 0;
}

static size_t dense_bytes(const axis_pass *pass) {
    size_t stored = pass->out_count, last = (pass->out_count - 1) * pass->out_stride;
    for (const axis_loop *loop = pass->loops; loop < pass->loops + AXIS_LOOPS; loop++) {
        stored *= loop->count;
        last += (loop->count - 1) * loop->out;
    }
    const size_t parts = pass->kind == AXIS_REAL_INVERSE ? 1 : 2;
    return pass->kind != AXIS_SEGMENTS && last + 1 == stored ? stored * parts * real_bytes(pass->precision)
                                                             : 0;
}

static axis_args arguments_of(const axis_pass *pass, const device_fft *fft, size_t nearest_lines,
                              size_t lines) {
    axis_args args = {.in_stride = pass->in_stride,
                      .out_stride = pass->out_stride,
                      .factor_stride = pass->factor_stride,
                      .lead = pass->lead,
                      .in_total = pass->in_total,
                      .out_total = pass->out_total,
                      .order = fft->order,
                      .lines = (uint32_t)lines,
                      .counts = {(uint32_t)nearest_lines, (uint32_t)pass->loops[1].count},
                      .segments = (uint32_t)pass->loops[0].count,
                      .points = (uint32_t)fft->length,
                      .in_count = (uint32_t)smaller(pass->in_count, pass->length),
                      .out_first = (uint32_t)pass->out_first,
                      .out_count = (uint32_t)pass->out_count};
    for (size_t i = 0; i < AXIS_LOOPS; i++) {
        args.in_steps[i] = pass->loops[i].in;
        args.out_steps[i] = pass->loops[i].out;
        args.factor_steps[i] = pass->kind != AXIS_SEGMENTS ? pass->loops[i].factors : 0;
    }
    return args;
}

static ceria_status design(device_axis *axis, const axis_pass *pass, const ceria_device_info *device,
                           ceria_error *error) {
    const size_t real = real_bytes(pass->precision);
    const bool is_halved =
        (pass->kind == AXIS_REAL_FORWARD || pass->kind == AXIS_REAL_INVERSE) && pass->length % 2 == 0;
    const bool across = has_columns(pass);
    const device_wishes wishes = {(uint16_t)real, (uint16_t)(across ? RUN_BYTES / 2 / real : 1), across};
    device_fft *const fft = &axis->fft;
    const ceria_status status =
        ceria__device_fft_design(fft, pass->length >> is_halved, wishes, device, error);
    if (status != CERIA_OK)
        return status;

    const size_t nearest_lines = divide_up(pass->loops[0].count, pass->kind == AXIS_SEGMENTS ? 2 : 1);
    const size_t lines = nearest_lines * pass->loops[1].count * pass->loops[2].count;
    if (lines > MAX_LINES / (fft->size / fft->line.length))
        return ceria_set_error(error, CERIA_INVALID,
                               "%zu lines of %zu points are too many for one pass on a device", lines,
                               pass->length);
    if (device_fft_is_long(fft) &&
        lines > (device->max_buffer_bytes - RUN_BYTES) / ceria__device_fft_pitch(fft))
        return ceria_set_error(error, CERIA_NO_MEMORY,
                               "%zu lines of %zu points need a buffer of %zu MiB, and %s allows %zu MiB",
                               lines, pass->length, lines * ceria__device_fft_pitch(fft) >> 20, device->name,
                               device->max_buffer_bytes >> 20);

    const bool is_bundled =
        across && fft->length < DEVICE_MAX_LENGTH / 8; /* its items are counted in 32 bits */
    axis->params = (axis_params){.args = arguments_of(pass, fft, nearest_lines, lines),
                                 .line = fft->line,
                                 .kind = pass->kind,
                                 .is_halved = is_halved,
                                 .is_whole = is_whole(pass),
                                 .is_aligned = has_aligned_lines(pass),
                                 .bundle = is_bundled ? SECTOR_BYTES / real : 1};
    axis->dense_bytes = dense_bytes(pass);
    return CERIA_OK;
}

static bool tabulate_extras(device_axis *axis, const axis_pass *pass) {
    const size_t real = real_bytes(pass->precision), roots = axis->params.is_halved ? axis->fft.length : 0;
    axis->extras = ceria_alloc(axis->scheduler, (1 + roots) * 2 * real);
    const complex_table table = {
        axis->extras.buffer ? ceria_acquire(axis->scheduler, axis->extras, NULL) : NULL, real, 1};
    if (!table.values)
        return false;
    ceria__put_value(table, 0, pass->scale);
    ceria__put_roots(table, 1, 1, (root_series){pass->length, 0, 1, roots});
    return true;
}

CERIA_KERNEL(copy_factors, (IN(uint32_t, from), OUT(uint32_t, to, OVERWRITES)), { to[x] = from[x]; });

static bool keep_factors(device_axis *axis, ceria_view factors) {
    const size_t words = factors.row_bytes / sizeof(uint32_t);
    axis->factors = ceria_alloc(axis->scheduler, words * sizeof(uint32_t));
    if (axis->factors.buffer)
        ceria_spawn(axis->scheduler, &(ceria_job){.task = &copy_factors,
                                                  .in = {factors},
                                                  .out = {axis->factors},
                                                  .range = {words},
                                                  .device = axis->device});
    return axis->factors.buffer;
}

static device_axis *plan_pass(ceria_scheduler *scheduler, const axis_pass *pass, ceria_view factors,
                              const ceria_device_info *device, ceria_error *error) {
    device_axis *const axis = malloc(sizeof *axis);
    if (!axis) {
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a transform's plan");
        return NULL;
    }
    *axis = (device_axis){.scheduler = scheduler, .device = device->name};
    if (design(axis, pass, device, error) == CERIA_OK &&
        ceria__device_fft_tabulate(&axis->fft, scheduler, error) == CERIA_OK) {
        if (tabulate_extras(axis, pass) && (!has_factors(pass->kind) || keep_factors(axis, factors)))
            return axis;
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a transform's tables");
    }
    free_axis(axis);
    return NULL;
}

/* ---- Long columns in two steps ---- */

/* The lines that one group would take in such a pass, or 0 if it could not hold any. */
static size_t lines_in_group(const axis_pass *pass, const ceria_device_info *device) {
    device_axis trial;
    return design(&trial, pass, device, NULL) == CERIA_OK && !device_fft_is_long(&trial.fft)
               ? trial.fft.line.lines
               : 0;
}

/* Point n1 * second + n2 gives to bin k1 + first * k2. One step goes from n1 to k1, and the other from n2 to
 * k2. */
static bool take_in_steps(const axis_pass *pass, const ceria_device_info *device, axis_pass steps[2]) {
    const axis_loop across = pass->loops[0], outer = pass->loops[1];
    if ((pass->kind != AXIS_FORWARD && pass->kind != AXIS_INVERSE) || !has_columns(pass) || !is_whole(pass) ||
        pass->loops[2].count > 1 || lines_in_group(pass, device) > 1)
        return false;
    size_t first = (size_t)sqrt((double)pass->length);
    while (pass->length % first)
        first--;
    const size_t second = pass->length / first, row = across.count, plane = row * pass->length;
    steps[0] = steps[1] = (axis_pass){.kind = pass->kind, .precision = pass->precision, .scale = 1};
    steps[0].length = steps[0].in_count = steps[0].out_count = first;
    steps[0].in_stride = second * pass->in_stride;
    steps[0].out_stride = second * row;
    steps[0].factor_stride = 1;
    steps[0].loops[0] = (axis_loop){row, across.in, 1, 0};
    steps[0].loops[1] = (axis_loop){second, pass->in_stride, row, first};
    steps[0].loops[2] = (axis_loop){outer.count, outer.in, plane, 0};
    steps[1].length = steps[1].in_count = steps[1].out_count = second;
    steps[1].scale = pass->scale;
    steps[1].in_stride = row;
    steps[1].out_stride = first * pass->out_stride;
    steps[1].loops[0] = (axis_loop){row, 1, across.out, 0};
    steps[1].loops[1] = (axis_loop){first, second * row, pass->out_stride, 0};
    steps[1].loops[2] = (axis_loop){outer.count, plane, outer.out, 0};
    return first > 1 && lines_in_group(&steps[0], device) > 1 && lines_in_group(&steps[1], device) > 1 &&
           dense_bytes(&steps[0]) <= device->max_buffer_bytes - RUN_BYTES;
}

/* The first step multiplies bin k1 of line n2 by the root n2 k1 of the whole length. */
static bool tabulate_twiddles(device_axis *axis, const axis_pass *step, ceria_error *error) {
    const size_t real = real_bytes(step->precision), length = step->length * step->loops[1].count;
    axis->params.is_twiddled = true;
    axis->factors = ceria_alloc(axis->scheduler, length * 2 * real);
    const complex_table table = {ceria_acquire(axis->scheduler, axis->factors, error), real, 1};
    for (size_t line = 0; table.values && line < step->loops[1].count; line++)
        ceria__put_roots(
            table, line * step->length, 1,
            (root_series){length, 0, step->kind == AXIS_FORWARD ? line : length - line, step->length});
    return table.values;
}

static void *plan_axis(ceria_scheduler *scheduler, const axis_pass *pass, ceria_view factors,
                       const ceria_device_info *device, ceria_error *error) {
    axis_pass steps[2];
    if (!take_in_steps(pass, device, steps))
        return plan_pass(scheduler, pass, factors, device, error);
    device_axis *const axis = plan_pass(scheduler, &steps[0], factors, device, error);
    if (!axis)
        return NULL;
    axis->second_step = plan_pass(scheduler, &steps[1], factors, device, error);
    if (axis->second_step && tabulate_twiddles(axis, &steps[0], error))
        return axis;
    free_axis(axis);
    return NULL;
}

/* ---- Spawning ---- */

static size_t long_line_bytes(const device_axis *axis) {
    return axis->params.args.lines * ceria__device_fft_pitch(&axis->fft);
}

/* With room to align the lines. */
static size_t work_bytes(const void *plan) {
    const device_axis *const axis = plan;
    if (axis->second_step)
        return axis->dense_bytes + RUN_BYTES;
    return device_fft_is_long(&axis->fft) ? long_line_bytes(axis) + RUN_BYTES : 0;
}

static ceria_view aligned_part(ceria_view work, size_t bytes) {
    return ceria_slice(work, -work.offset % RUN_BYTES, bytes);
}

static void spawn_points(const device_axis *axis, const ceria_task *step, ceria_view in, ceria_view out) {
    const axis_params *const params = &axis->params;
    ceria_spawn(axis->scheduler, &(ceria_job){.task = step,
                                              .in = {axis->extras, in},
                                              .out = {out},
                                              .params = params,
                                              .range = {params->args.points * params->bundle,
                                                        divide_up(params->args.lines, params->bundle)},
                                              .device = axis->device});
}

static void spawn_long(const device_axis *axis, ceria_view in, ceria_view out, ceria_view work,
                       bool fills_out) {
    const axis_kernels *const kernels = &ceria__axis_kernels;
    const axis_kind kind = axis->params.kind;
    const ceria_view lines =
        ceria_matrix(aligned_part(work, long_line_bytes(axis)), ceria__device_fft_pitch(&axis->fft));
    spawn_points(axis, &kernels->gather, in, lines);
    ceria__device_fft_spawn(&axis->fft, axis->scheduler, axis->device, lines,
                            kind == AXIS_INVERSE || kind == AXIS_REAL_INVERSE);
    if (has_factors(kind)) {
        spawn_points(axis, &kernels->multiply, axis->factors, lines);
        ceria__device_fft_spawn(&axis->fft, axis->scheduler, axis->device, lines, true);
    }
    spawn_points(axis, &kernels->scatter[fills_out], lines, out);
}

static void spawn_pass(const device_axis *plan, ceria_view in, ceria_view out, ceria_view work) {
    device_axis for_views = *plan;
    const device_axis *const axis = &for_views;
    for_views.params.is_aligned &=
        (in.offset | out.offset) % (2 * (size_t)axis->fft.line.wishes.real_bytes) == 0;
    const bool fills_out = axis->dense_bytes > 0 && (in.buffer != out.buffer || in.offset != out.offset);
    if (fills_out)
        out = ceria_slice(out, 0, axis->dense_bytes);
    if (device_fft_is_long(&axis->fft)) {
        spawn_long(axis, in, out, work, fills_out);
        return;
    }
    const ceria_view factors = axis->factors.buffer ? axis->factors : axis->extras;
    ceria_spawn(axis->scheduler, &(ceria_job){.task = &ceria__axis_kernels.lines[fills_out],
                                              .in = {axis->fft.line_tables, axis->extras, factors, in},
                                              .out = {out},
                                              .params = &axis->params,
                                              .range = {axis->params.args.lines},
                                              .device = axis->device});
}

static void spawn_axis(const void *plan, ceria_view in, ceria_view out, ceria_view work) {
    const device_axis *const axis = plan;
    if (!axis->second_step) {
        spawn_pass(axis, in, out, work);
        return;
    }
    const ceria_view between = aligned_part(work, axis->dense_bytes);
    spawn_pass(axis, in, between, work);
    spawn_pass(axis->second_step, between, out, work);
}

const axis_engine ceria__axis_on_device = {plan_axis, work_bytes, spawn_axis, .free = free_axis};
