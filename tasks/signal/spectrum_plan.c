/* Plans the STFT, its inverse and Welch's method, and counts their frames. */
#include "common/window_shapes.h"
#include "device/device_blocks.h"
#include "fft/cpu/engine.h"

#include <math.h>

enum {
    DEFAULT_LENGTH = 256,
    BATCH_BYTES = 4 << 10,       /* the most that the CPU transforms at once, unless one line is longer */
    PART_BYTES = 128 << 10,      /* of lines */
    DEVICE_UNIT_POINTS = 8 << 10 /* of a batch, for each compute unit */
};

typedef enum spectrum_task { FORWARD, INVERSE, WELCH } spectrum_task;

/* ---- Counting ---- */

/* Sets the block's frames, and returns the samples that are left for the next frame. */
static int64_t count_frames(const frame_tables *frames, signal_block *block) {
    const size_t held = (size_t)block->from.at + block->count;
    const size_t samples =
        held + (block->is_last ? frames->boundary + (frames->pads ? frames->hop - 1 : 0) : 0);
    block->frames = samples < frames->length                 ? 0
                    : samples < frames->length + frames->hop ? 1
                                                             : (samples - frames->length) / frames->hop + 1;
    block->held = (size_t)block->from.at;
    block->kept = block->is_last ? 0 : held - block->frames * frames->hop;
    return (int64_t)block->kept;
}

static signal_position measure_forward(const signal_tables *tables, signal_block *block) {
    if (!block->from.has_begun && !block->count && block->is_last)
        return block->from;
    const int64_t left = count_frames(&tables->frames, block);
    block->outputs = block->frames;
    block->parts = block->frames <= 1 ? block->frames : divide_up(block->frames, tables->frames.part_frames);
    return (signal_position){left, .has_begun = block->from.has_begun || block->count};
}

static size_t room_of_forward(const signal_tables *tables, size_t count) {
    const frame_tables *const frames = &tables->frames;
    signal_block fullest = {{.at = (int64_t)frames->length - 1}, .count = count, .is_last = true};
    count_frames(frames, &fullest);
    return fullest.frames;
}

/* Few frames are summed by the serial step itself. */
static signal_position measure_welch(const signal_tables *tables, signal_block *block) {
    const int64_t left = count_frames(&tables->frames, block);
    const bool has_begun = block->from.has_begun || block->frames;
    const size_t size =
        4 * tables->frames.part_frames; /* so that clearing and adding a part's sums costs little */
    block->outputs = block->is_last && has_begun;
    block->parts = block->frames < 2 * size ? 0 : smaller(block->frames / size, MOST_POWER_PARTS);
    return (signal_position){left, .has_begun = has_begun};
}

static size_t room_of_welch(const signal_tables *tables, size_t count) {
    (void)tables, (void)count;
    return 1;
}

static signal_position measure_inverse(const signal_tables *tables, signal_block *block) {
    const frame_tables *const frames = &tables->frames;
    if (!block->from.has_begun && !block->count)
        return block->from;
    const size_t before = (size_t)block->from.at,
                 start = greatest(frames->boundary + frames->lag, frames->carried);
    const sample_range finished = finished_samples(frames, before, block->count, block->is_last);
    block->frames = block->count;
    block->outputs = finished.end - finished.first;
    const size_t after = before * frames->hop >= start
                             ? before
                             : smaller(before + block->count, divide_up(start, frames->hop));
    return (signal_position){(int64_t)after, .has_begun = true};
}

static size_t room_of_inverse(const signal_tables *tables, size_t count) {
    return finished_samples(&tables->frames, 0, count, true).end;
}

static const signal_kind kinds[] = {
    [FORWARD] = {measure_forward, room_of_forward, ceria__forward_work_bytes, ceria__spawn_forward, false},
    [INVERSE] = {measure_inverse, room_of_inverse, ceria__inverse_work_bytes, ceria__spawn_inverse, false},
    [WELCH] = {measure_welch, room_of_welch, ceria__forward_work_bytes, ceria__spawn_welch, true}};

/* ---- Tables ---- */

typedef struct request {
    signal_tables tables;
    spectrum_task task;
    const ceria_spectrum_options *options; /* only while the plan is made */
    double scale;                          /* of the window */
} request;

static double window_at(const request *wanted, size_t index) {
    const double *const given = wanted->options->window;
    return given ? given[index] : ceria__window_value(CERIA_HANN, wanted->tables.frames.length, true, index);
}

static bool fill_tables(void *opaque, arena *memory) {
    request *const wanted = opaque;
    const signal_tables *const tables = &wanted->tables;
    frame_tables *const frames = &wanted->tables.frames;
    const bool is_inverse = wanted->task == INVERSE;
    const size_t copies = is_inverse ? tables->parts : 1;
    void *const window = arena_take(memory, frames->length * copies, tables->real_bytes);
    double *const squares = arena_take(memory, is_inverse ? frames->length : 0, sizeof *squares);
    double *const weights = arena_take(memory, is_inverse ? frames->hop : 0, sizeof *weights);
    frames->window = window;
    frames->squares = squares;
    frames->full_weights = weights;
    for (size_t i = 0; window && is_inverse && i < frames->length; i++) {
        const double value = window_at(wanted, i);
        weights[i % frames->hop] += squares[i] = value * value;
    }
    for (size_t i = 0; window && i < frames->length; i++) {
        const double value =
            window_at(wanted, i) * wanted->scale / (is_inverse ? weights[i % frames->hop] : 1);
        for (size_t part = 0; part < copies; part++)
            put_real(tables, window, i * copies + part, value);
    }
    return true;
}

static ceria_status check_weights(const frame_tables *frames, ceria_error *error) {
    for (size_t i = 0; i < frames->hop; i++)
        if (!(frames->full_weights[i] > LEAST_WEIGHT))
            return ceria_set_error(
                error, CERIA_INVALID,
                "frames with this window and a hop of %zu cannot be inverted: their sample "
                "%zu has no weight in any of them",
                frames->hop, i);
    return CERIA_OK;
}

/* The window, and for the inverse then its squares. A device divides each sample by its own weight. */
static ceria_status fill_device_window(ceria_signal *plan, const request *wanted, ceria_error *error) {
    const signal_tables *const tables = &wanted->tables;
    const size_t length = tables->frames.length;
    void *const values = ceria__make_device_values(plan, 2 * length * tables->real_bytes, error);
    for (size_t i = 0; values && i < length; i++) {
        const double value = window_at(wanted, i);
        put_real(tables, values, i, value * wanted->scale);
        put_real(tables, values, length + i, value * value);
    }
    return values ? CERIA_OK : error->status;
}

/* ---- Transforms ---- */

static ceria_status plan_lines(ceria_signal *plan, const request *wanted, size_t lines, ceria_error *error) {
    static const axis_kind axis_kinds[2][2] = {{AXIS_REAL_FORWARD, AXIS_FORWARD},
                                               {AXIS_REAL_INVERSE, AXIS_INVERSE}};
    const frame_tables *const frames = &wanted->tables.frames;
    const bool is_inverse = wanted->task == INVERSE;
    const size_t in = is_inverse ? frames->bins : frames->fft_length;
    const size_t out = is_inverse ? frames->fft_length : frames->bins;
    const axis_loop once = {.count = 1};
    const axis_pass pass = {.kind = axis_kinds[is_inverse][wanted->tables.parts - 1],
                            .precision = wanted->options->format.precision,
                            .length = frames->fft_length,
                            .scale = 1,
                            .in_count = in,
                            .out_count = out,
                            .in_stride = 1,
                            .out_stride = 1,
                            .loops = {lines > 1 ? (axis_loop){lines, in, out, 0} : once, once, once},
                            .is_only_axis = true};
    plan->transform_device = plan->base.device;
    if (plan->base.device.is_host)
        plan->transform_device.compute_units = 1; /* the workers share frames, and not a transform */
    plan->transform =
        plan->engine->plan(plan->base.scheduler, &pass, (ceria_view){0}, &plan->transform_device, error);
    return plan->transform ? CERIA_OK : error->status;
}

static void transform_one_line(const void *axis, const char *in, char *out, size_t count, char *memory) {
    (void)count;
    ceria__axis_run_alone(axis, in, out, memory, NULL);
}

/* Only a transform with a shortcut can take fewer lines than it was planned for. */
static ceria_status plan_batch(ceria_signal *plan, request *wanted, size_t lines, ceria_error *error) {
    frame_tables *const frames = &wanted->tables.frames;
    if (plan_lines(plan, wanted, lines, error) != CERIA_OK)
        return error->status;
    frames->batch = lines;
    frames->transform = ceria__axis_shortcut(plan->transform);
    if (frames->transform.run)
        return CERIA_OK;
    frames->transform = (axis_shortcut){transform_one_line, ((const cpu_pass *)plan->transform)->plan, 1};
    if (lines == 1)
        return CERIA_OK;
    plan->engine->free(plan->transform);
    return plan_batch(plan, wanted, 1, error);
}

static ceria_status plan_on_cpu(ceria_signal *plan, request *wanted, ceria_error *error) {
    signal_tables *const tables = &wanted->tables;
    frame_tables *const frames = &tables->frames;
    const size_t line_bytes = frames->fft_length * tables->parts * tables->real_bytes;
    const size_t bin_bytes = frames->bins * 2 * tables->real_bytes;
    plan->engine = &ceria__axis_on_cpu;
    if (plan_batch(plan, wanted, smaller(divide_up(BATCH_BYTES, line_bytes), MOST_LANES), error) != CERIA_OK)
        return error->status;
    frames->part_frames = round_up(divide_up(PART_BYTES, line_bytes * tables->channels), frames->batch);
    const cpu_axis *const axis = ((const cpu_pass *)plan->transform)->plan;
    /* A batch on both sides, and a part's samples, interleaved and as planes. */
    const size_t sample_bytes = tables->channels * tables->parts * tables->real_bytes;
    const size_t copies = tables->channels > 1 && wanted->task != INVERSE ? 2 : 1;
    tables->scratch_bytes = axis->scratch_bytes + axis->work_bytes + 2 * frames->batch * bin_bytes +
                            5 * (size_t)SCRATCH_ALIGNMENT +
                            copies * (frames->length + frames->hop) * sample_bytes;
    tables->scratch_per_unit = copies * frames->hop * sample_bytes;
    tables->scratch_units = frames->part_frames;
    if (wanted->task == WELCH)
        tables->own_bytes =
            SCRATCH_ALIGNMENT + (tables->partial_bytes = round_up(
                                     tables->channels * frames->bins * sizeof(double), SCRATCH_ALIGNMENT));
    return CERIA_OK;
}

static ceria_status plan_on_device(ceria_signal *plan, request *wanted, ceria_error *error) {
    signal_tables *const tables = &wanted->tables;
    frame_tables *const frames = &tables->frames;
    plan->engine = &ceria__axis_on_device;
    frames->part_frames = divide_up(DEVICE_UNIT_POINTS * greatest(plan->base.device.compute_units, 1),
                                    frames->fft_length * tables->channels);
    frames->batch = frames->part_frames * tables->channels;
    if (wanted->task == WELCH)
        tables->own_bytes = ceria__device_sums_bytes(tables);
    return plan_lines(plan, wanted, frames->batch, error) || fill_device_window(plan, wanted, error)
               ? error->status
               : CERIA_OK;
}

/* ---- Options ---- */

static ceria_status read_frames(request *wanted, ceria_error *error) {
    const ceria_spectrum_options *const options = wanted->options;
    const bool is_welch = wanted->task == WELCH;
    const size_t length = options->length ? options->length : DEFAULT_LENGTH;
    const size_t fft_length = options->fft_length ? options->fft_length : length;
    frame_tables *const frames = &wanted->tables.frames;
    *frames =
        (frame_tables){.length = length,
                       .hop = options->hop ? options->hop : length - length / 2,
                       .fft_length = fft_length,
                       .bins = options->format.is_complex ? fft_length : fft_length / 2 + 1,
                       .boundary = is_welch || options->no_boundary ? 0 : length / 2,
                       .pads = !is_welch && !options->no_padding,
                       .removes_mean = options->detrend ? options->detrend == CERIA_DETREND_MEAN : is_welch};
    if (ceria__check_option("length", length, 1, CERIA_MAX_SEGMENT, error) ||
        ceria__check_option("hop", frames->hop, 1, length, error) ||
        ceria__check_option("fft_length", fft_length, length, CERIA_MAX_SEGMENT, error) ||
        ceria__check_option("scaling", options->scaling, 0, CERIA_SPECTRUM_UNSCALED, error) ||
        ceria__check_option("detrend", options->detrend, 0, CERIA_DETREND_MEAN, error) ||
        (options->window && ceria__check_values("window", options->window, length, error)))
        return CERIA_INVALID;
    if (!(options->rate >= 0 && isfinite(options->rate)))
        return ceria_set_error(error, CERIA_INVALID, "the rate is %g, but must be positive", options->rate);
    return CERIA_OK;
}

static ceria_status find_scale(request *wanted, ceria_error *error) {
    const ceria_spectrum_options *const options = wanted->options;
    const bool is_density =
        options->scaling ? options->scaling == CERIA_SPECTRUM_DENSITY : wanted->task == WELCH;
    long double sum = 0;
    for (size_t i = 0; i < wanted->tables.frames.length; i++) {
        const double value = window_at(wanted, i);
        sum += is_density ? value * value : value;
    }
    const double divisor = options->scaling == CERIA_SPECTRUM_UNSCALED ? 1
                           : is_density ? sqrt((double)sum * (options->rate > 0 ? options->rate : 1))
                                        : fabs((double)sum);
    if (!isnormal(divisor))
        return ceria_set_error(error, CERIA_INVALID, "the bins cannot be scaled by a window whose sum is %Lg",
                               sum);
    wanted->scale =
        wanted->task == INVERSE ? divisor / (double)wanted->tables.frames.fft_length : 1 / divisor;
    return CERIA_OK;
}

typedef struct given_options {
    const ceria_spectrum_options *options;
    spectrum_task task;
} given_options;

static ceria_status build(void *opaque, const void *any_options, ceria_error *error) {
    ceria_signal *const plan = opaque;
    const given_options *const given = any_options;
    request wanted = {.task = given->task, .options = given->options};
    signal_tables *const tables = &wanted.tables;
    frame_tables *const frames = &tables->frames;
    const signal_steps *steps;
    if (ceria__start_tables(&given->options->format, MOST_LANES, tables, &steps, error) != CERIA_OK ||
        read_frames(&wanted, error) != CERIA_OK || find_scale(&wanted, error) != CERIA_OK)
        return CERIA_INVALID;

    const size_t frame_bytes = tables->channels * frames->bins * 2 * tables->real_bytes;
    plan->kind = &kinds[given->task];
    if (given->task == INVERSE) {
        /* Samples wait as long as they could be among those that are cut from the end. */
        frames->carried = greatest(frames->length - frames->hop, frames->boundary);
        frames->lag = frames->carried - (frames->length - frames->hop);
        /* On the CPU, zeros follow the sums. */
        tables->own_bytes =
            (frames->carried + (plan->base.device.is_host ? frames->hop : 0)) * tables->out_bytes;
        tables->in_bytes = frame_bytes;
        tables->run_serial = steps->overlap_frames;
    } else {
        plan->start.at = (int64_t)frames->boundary;
        tables->history = frames->length - 1;
        tables->out_bytes = given->task == WELCH ? frame_bytes / 2 : frame_bytes;
        tables->run_parts = given->task == WELCH ? steps->sum_powers : steps->transform_frames;
        tables->run_serial = given->task == WELCH ? steps->average_powers : NULL;
    }
    if ((plan->base.device.is_host ? plan_on_cpu : plan_on_device)(plan, &wanted, error) != CERIA_OK ||
        ceria__keep_tables(plan, tables, sizeof wanted, fill_tables, error) != CERIA_OK)
        return error->status;
    return given->task == INVERSE ? check_weights(&plan->tables->frames, error) : CERIA_OK;
}

static ceria_signal *make_plan(ceria_scheduler *scheduler, const ceria_spectrum_options *options,
                               spectrum_task task, ceria_error *error) {
    static const plan_family family = {"a spectrum", build, ceria__destroy_signal_plan};
    return ceria__make_plan(scheduler, &family, sizeof(ceria_signal),
                            options ? &(given_options){options, task} : NULL,
                            options ? options->device : NULL, error);
}

ceria_signal *ceria_stft_plan(ceria_scheduler *scheduler, const ceria_spectrum_options *options,
                              ceria_error *error) {
    return make_plan(scheduler, options, FORWARD, error);
}

ceria_signal *ceria_istft_plan(ceria_scheduler *scheduler, const ceria_spectrum_options *options,
                               ceria_error *error) {
    return make_plan(scheduler, options, INVERSE, error);
}

ceria_signal *ceria_welch_plan(ceria_scheduler *scheduler, const ceria_spectrum_options *options,
                               ceria_error *error) {
    return make_plan(scheduler, options, WELCH, error);
}
