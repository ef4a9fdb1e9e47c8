/* Passes along one axis on a device. A pass is one kernel if a work-group holds enough of its lines.
 * Otherwise it is cut into steps that are such passes. Where neither works, a few kernels surround a long
 * transform in the working buffer. A cosine pass is its Fourier pass, with `cosine` and the scale kept. */
#include "axis_kernels.h"

#include "axis_steps.h"
#include "fft/cosine/form.h"
#include "fft_plan.h"

#include <stdlib.h>

enum { MAX_LINES = 1 << 30 };

typedef struct device_axis {
    ceria_scheduler *scheduler;
    const char *device;
    axis_params params;
    device_fft fft;
    ceria_view extras, factors;
    size_t dense_bytes; /* of the output, if it has no gaps */
    size_t step_count;
    struct device_axis *steps[MAX_AXIS_STEPS];
} device_axis;

static void free_axis(void *plan) {
    device_axis *const axis = plan;
    ceria_free(axis->scheduler, axis->fft.tables);
    ceria_free(axis->scheduler, axis->extras);
    ceria_free(axis->scheduler, axis->factors);
    for (size_t i = 0; i < axis->step_count; i++)
        free_axis(axis->steps[i]);
    free(axis);
}

static bool has_factors(axis_kind kind) {
    return kind == AXIS_FILTER || kind == AXIS_SEGMENTS;
}

/* ---- Planning ---- */

static size_t dense_bytes(const axis_pass *pass) {
    size_t stored = pass->cosine.type ? pass->cosine.samples : pass->out_count,
           last = (stored - 1) * pass->out_stride;
    for (const axis_loop *loop = pass->loops; loop < pass->loops + AXIS_LOOPS; loop++) {
        stored *= loop->count;
        last += (loop->count - 1) * loop->out;
    }
    const size_t parts = pass->kind == AXIS_REAL_INVERSE || pass->cosine.type ? 1 : 2;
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
                      .out_count = (uint32_t)pass->out_count,
                      .samples = (uint32_t)pass->cosine.samples};
    for (size_t i = 0; i < AXIS_LOOPS; i++) {
        args.in_steps[i] = pass->loops[i].in;
        args.out_steps[i] = pass->loops[i].out;
        args.factor_steps[i] = pass->kind != AXIS_SEGMENTS ? pass->loops[i].factors : 0;
    }
    return args;
}

static ceria_status plan_line(device_axis *axis, const axis_pass *pass, const ceria_device_info *device,
                              ceria_error *error) {
    const size_t real = real_bytes(pass->precision);
    const device_constraints constraints = ceria__axis_constraints(pass, device);
    device_fft *const fft = &axis->fft;
    const ceria_status status =
        ceria__plan_device_fft(fft, pass->length >> is_halved(pass), constraints, device, error);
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
        constraints.across && fft->length < DEVICE_MAX_LENGTH / 8; /* its items are counted in 32 bits */
    axis->params = (axis_params){.args = arguments_of(pass, fft, nearest_lines, lines),
                                 .line = fft->line,
                                 .kind = pass->kind,
                                 .is_halved = is_halved(pass),
                                 .is_whole = is_whole(pass),
                                 .is_aligned = has_aligned_lines(pass) && !pass->cosine.type,
                                 .is_sine = pass->cosine.is_sine,
                                 .cosine_type = pass->cosine.type,
                                 .bundle = is_bundled ? SECTOR_BYTES / real : 1};
    axis->dense_bytes = dense_bytes(pass);
    return CERIA_OK;
}

static bool tabulate_extras(device_axis *axis, const axis_pass *pass) {
    const size_t real = real_bytes(pass->precision), roots = axis->params.is_halved ? axis->fft.length : 0;
    const cosine_twiddles before = ceria__cosine_twiddles(pass, COSINE_BEFORE),
                          after = ceria__cosine_twiddles(pass, COSINE_AFTER);
    const size_t twiddles = pass->cosine.type ? twiddle_count(&before) + twiddle_count(&after) : 0;
    axis->extras = ceria_alloc(axis->scheduler, (1 + roots + twiddles) * 2 * real);
    const complex_table table = {
        axis->extras.buffer ? ceria_acquire(axis->scheduler, axis->extras, NULL) : NULL, real, 1};
    if (!table.values)
        return false;
    ceria__put_value(table, 0, twiddles ? 1 : pass->scale);
    ceria__put_roots(table, 1, 1, (root_series){pass->length, 0, 1, roots});
    if (twiddles) {
        axis->params.args.twiddles_before = (uint32_t)twiddle_count(&before);
        ceria__put_cosine_twiddles(table, 1 + roots, &before);
        ceria__put_cosine_twiddles(table, 1 + roots + twiddle_count(&before), &after);
    }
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

static device_axis *new_axis(ceria_scheduler *scheduler, const ceria_device_info *device,
                             ceria_error *error) {
    device_axis *const axis = malloc(sizeof *axis);
    if (axis)
        *axis = (device_axis){.scheduler = scheduler, .device = device->name};
    else
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a transform's plan");
    return axis;
}

static device_axis *plan_pass(ceria_scheduler *scheduler, const axis_pass *pass, ceria_view factors,
                              const ceria_device_info *device, ceria_error *error) {
    device_axis *const axis = new_axis(scheduler, device, error);
    if (!axis)
        return NULL;
    if (plan_line(axis, pass, device, error) == CERIA_OK &&
        ceria__device_fft_tabulate(&axis->fft, scheduler, error) == CERIA_OK) {
        if (tabulate_extras(axis, pass) && (!has_factors(pass->kind) || keep_factors(axis, factors)))
            return axis;
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a transform's tables");
    }
    free_axis(axis);
    return NULL;
}

/* ---- Steps ---- */

/* See apply_twiddles() of axis_line.cl. */
static bool tabulate_twiddles(device_axis *axis, const axis_pass *step, ceria_error *error) {
    const device_line *const line = &axis->fft.line;
    const bool ends_in_first_stage = step->kind == AXIS_INVERSE || line->size > line->length;
    const size_t radix = line->radix[ends_in_first_stage ? 0 : line->stages - 1],
                 butterflies = line->size / radix;
    const size_t real = real_bytes(step->precision), count = step->factor_stride,
                 period = step->length * count;
    axis->params.is_twiddled = true;
    axis->factors = ceria_alloc(axis->scheduler, (butterflies + radix) * count * 2 * real);
    const complex_table table = {ceria_acquire(axis->scheduler, axis->factors, error), real, 1};
    for (size_t row = 0; table.values && row < butterflies + radix; row++) {
        const size_t bin = (row < butterflies ? row : (row - butterflies) * butterflies) % period;
        ceria__put_roots(table, row * count, 1,
                         (root_series){period, 0, step->kind == AXIS_FORWARD ? bin : period - bin, count});
    }
    return table.values;
}

static bool plan_steps(device_axis *axis, const axis_pass *pass, const axis_steps *steps,
                       const ceria_device_info *device, ceria_error *error) {
    if (is_halved(pass)) {
        if (plan_line(axis, pass, device, error) != CERIA_OK)
            return false;
        axis->params.args.order = 0; /* the steps leave the bins in their order */
        if (!tabulate_extras(axis, pass)) {
            ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a transform's tables");
            return false;
        }
    }
    for (size_t i = 0; i < steps->count; i++) {
        if (!(axis->steps[i] = plan_pass(axis->scheduler, &steps->passes[i], (ceria_view){0}, device, error)))
            return false;
        axis->step_count++;
        if (i + 1 < steps->count && !tabulate_twiddles(axis->steps[i], &steps->passes[i], error))
            return false;
    }
    return true;
}

/* The working arrays, each with room to align it: one between the steps, and one for a real pass's bins. */
static size_t step_work_bytes(size_t array_bytes, bool is_real) {
    return (array_bytes + RUN_BYTES) * (is_real ? 2 : 1);
}

static void *plan_axis(ceria_scheduler *scheduler, const axis_pass *pass, ceria_view factors,
                       const ceria_device_info *device, ceria_error *error) {
    if (pass->kind == AXIS_COSINE) {
        axis_pass fourier = ceria__fourier_pass_of(pass);
        fourier.scale = pass->scale;
        return plan_pass(scheduler, &fourier, factors, device, error);
    }
    const axis_steps steps =
        pass->length <= DEVICE_MAX_LENGTH ? ceria__cut_into_steps(pass, device) : (axis_steps){0};
    if (!steps.count ||
        step_work_bytes(dense_bytes(&steps.passes[0]), is_halved(pass)) > device->max_buffer_bytes)
        return plan_pass(scheduler, pass, factors, device, error);
    device_axis *const axis = new_axis(scheduler, device, error);
    if (!axis || plan_steps(axis, pass, &steps, device, error))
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
    if (axis->step_count)
        return step_work_bytes(axis->steps[0]->dense_bytes, axis->params.is_halved);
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

static void spawn_pass(const device_axis *plan, ceria_view in, ceria_view out, ceria_view work);

static void spawn_steps(const device_axis *axis, ceria_view in, ceria_view out, ceria_view work) {
    const ceria_view between = aligned_part(work, axis->steps[0]->dense_bytes);
    for (size_t i = 0; i < axis->step_count; i++)
        spawn_pass(axis->steps[i], i == 0 ? in : between, i + 1 == axis->step_count ? out : between, work);
}

static void spawn_real_steps(const device_axis *axis, ceria_view in, ceria_view out, ceria_view work,
                             bool fills_out) {
    const size_t bytes = axis->steps[0]->dense_bytes, half = work_bytes(axis) / 2;
    const ceria_view bins = aligned_part(ceria_slice(work, half, half), bytes);
    const ceria_view lines = ceria_matrix(bins, bytes / axis->params.args.lines);
    if (axis->params.kind == AXIS_REAL_FORWARD) {
        spawn_steps(axis, in, bins, work);
        spawn_points(axis, &ceria__axis_kernels.scatter[fills_out], lines, out);
    } else {
        spawn_points(axis, &ceria__axis_kernels.gather, in, lines);
        spawn_steps(axis, bins, out, work);
    }
}

static void spawn_pass(const device_axis *plan, ceria_view in, ceria_view out, ceria_view work) {
    device_axis for_views = *plan;
    const device_axis *const axis = &for_views;
    for_views.params.is_aligned &=
        (in.offset | out.offset) % (2 * (size_t)axis->fft.line.constraints.real_bytes) == 0;
    const bool fills_out = axis->dense_bytes > 0 && (in.buffer != out.buffer || in.offset != out.offset);
    if (fills_out)
        out = ceria_slice(out, 0, axis->dense_bytes);
    if (axis->step_count) {
        spawn_real_steps(axis, in, out, work, fills_out);
        return;
    }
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
    if (axis->step_count && !axis->params.is_halved)
        spawn_steps(axis, in, out, work);
    else
        spawn_pass(axis, in, out, work);
}

const axis_engine ceria__axis_on_device = {plan_axis, work_bytes, spawn_axis, .free = free_axis};
