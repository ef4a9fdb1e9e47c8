#include "deltas.h"
#include "common/plan.h"

#include <string.h>

enum { MOST_TAPS = 2 * CERIA_MAX_DELTA_REACH + 1 };

ceria_status ceria__check_deltas(const ceria_delta_options *options, ceria_error *error) {
    if (!options || (unsigned)options->mode > CERIA_DELTA_KALDI)
        return ceria_set_error(error, CERIA_INVALID, "deltas need options with one of the three modes");
    if (options->order > CERIA_MAX_DELTA_ORDER)
        return ceria_set_error(error, CERIA_INVALID, "deltas go up to order %d, not %zu",
                               CERIA_MAX_DELTA_ORDER, options->order);
    const size_t widest = CERIA_MAX_DELTA_REACH / greatest(options->order, 1);
    if (options->mode == CERIA_DELTA_KALDI && (options->window < 1 || options->window > widest))
        return ceria_set_error(error, CERIA_INVALID,
                               "for order %zu the delta window must be from 1 to %zu, not %zu",
                               options->order, widest, options->window);
    const size_t least = greatest(options->order + 1, 3) | 1;
    if (options->mode != CERIA_DELTA_KALDI &&
        (options->width % 2 == 0 || options->width < least || options->width > MOST_TAPS))
        return ceria_set_error(error, CERIA_INVALID,
                               "for order %zu the delta width must be odd and from %zu to %d, not %zu",
                               options->order, least, MOST_TAPS, options->width);
    return CERIA_OK;
}

ceria_status ceria__check_delta_frames(const ceria_delta_options *options, size_t frames,
                                       ceria_error *error) {
    if (options->order && options->mode == CERIA_DELTA_INTERP && frames < options->width)
        return ceria_set_error(error, CERIA_INVALID,
                               "%zu frames are too few for deltas of width %zu, unless their mode is nearest",
                               frames, options->width);
    return CERIA_OK;
}

size_t ceria__delta_reach(const ceria_delta_options *options) {
    return options->mode == CERIA_DELTA_KALDI ? options->order * options->window
           : options->order                   ? options->width / 2
                                              : 0;
}

/* The fit's highest coefficient is the projection on the monic polynomial of that degree which is orthogonal
 * to all lower ones over the frames. */
static void fit_taps(size_t order, size_t count, double *taps) {
    double norm = 0, factorial = 1;
    for (size_t i = 0; i < count; i++) {
        const double at = (double)i - (double)(count - 1) / 2;
        double before = 0, value = 1;
        for (size_t k = 0; k < order; k++) {
            const double square = (double)(k * k);
            const double next =
                at * value - square * ((double)(count * count) - square) / (16 * square - 4) * before;
            before = value;
            value = next;
        }
        taps[i] = value;
        norm += value * value;
    }
    for (size_t k = 2; k <= order; k++)
        factorial *= (double)k;
    for (size_t i = 0; i < count; i++)
        taps[i] *= factorial / norm;
}

static void repeat_taps(size_t order, size_t window, double *taps) {
    double first[MOST_TAPS], before[MOST_TAPS];
    fit_taps(1, 2 * window + 1, first);
    taps[0] = 1;
    for (size_t count = 1; order-- > 0; count += 2 * window) {
        memcpy(before, taps, count * sizeof *taps);
        memset(taps, 0, (count + 2 * window) * sizeof *taps);
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j <= 2 * window; j++)
                taps[i + j] += before[i] * first[j];
    }
}

typedef struct delta_params {
    row_launch launch;
    speech_delta delta;
} delta_params;

static ceria_status filter_rows(const ceria_call *call) {
    const delta_params *const params = call->params;
    ceria__cpu_steps(params->launch.isa)
        ->delta(&params->delta, call->in[0].data, call->out[0].data, call->begin[0], call->end[0]);
    return CERIA_OK;
}

static const ceria_arg delta_args[] = {READS(in), CHANGES(out),
                                       DEVICE_PARAM(delta_params, speech_delta, delta)};
static const ceria_task delta_task =
    ROW_TASK("DELTAS", delta_args, delta_params, filter_rows, 8 * (size_t)FRAME_GRAIN, "speech_delta_step");

/* `where` has the rows and the width. Order 0 copies. */
static void spawn_order(const step_target *target, ceria_delta_options options, size_t order,
                        speech_delta where, ceria_view in, ceria_view out, size_t column) {
    double taps[MOST_TAPS];
    delta_params params = {ceria__row_launch(target, where.width), where};
    speech_delta *const delta = &params.delta;
    options.order = order;
    delta->frames = in.rows;
    delta->in_pitch = pitch_of(in);
    delta->out_pitch = pitch_of(out);
    delta->out_column = (uint32_t)column;
    delta->reach = (uint32_t)ceria__delta_reach(&options);
    delta->keeps_within = options.mode == CERIA_DELTA_INTERP;
    if (options.mode == CERIA_DELTA_KALDI)
        repeat_taps(order, options.window, taps);
    else
        fit_taps(order, 2 * (size_t)delta->reach + 1, taps);
    for (size_t i = 0; i <= 2 * (size_t)delta->reach; i++)
        delta->taps[i] = (float)taps[i];
    ceria_spawn(target->scheduler, &(ceria_job){&delta_task, .in = {in}, .out = {out}, .params = &params,
                                                .range = {delta->count}, .device = target->device.name});
}

void ceria__spawn_deltas(const step_target *target, const ceria_delta_options *options, size_t width,
                         ceria_view rows, size_t first, size_t count) {
    const speech_delta where = {.first = first, .count = count, .width = (uint32_t)width};
    for (size_t order = 1; order <= options->order; order++)
        spawn_order(target, *options, order, where, rows, rows, order * width);
}

static ceria_status check_and_spawn(ceria_scheduler *scheduler, const ceria_delta_options *options,
                                    ceria_view in, ceria_view out, const char *device, ceria_error *error) {
    step_target target;
    ceria_status status = ceria__check_deltas(options, error);
    if (status == CERIA_OK)
        status = ceria__start_row_step(scheduler, device, in, out, options->order + 1, &target, error);
    if (status == CERIA_OK)
        status = ceria__check_delta_frames(options, in.rows, error);
    if (status != CERIA_OK || !in.rows || !in.row_bytes)
        return status;
    if (in.buffer == out.buffer && in.offset == out.offset)
        return ceria_set_error(error, CERIA_INVALID, "deltas cannot overwrite their input");
    const speech_delta where = {.count = in.rows, .width = (uint32_t)width_of(in)};
    const size_t lowest = out.row_bytes == in.row_bytes ? options->order : 0;
    for (size_t order = lowest; order <= options->order; order++)
        spawn_order(&target, *options, order, where, in, out, (order - lowest) * width_of(in));
    return CERIA_OK;
}

ceria_status ceria_deltas_spawn(ceria_scheduler *scheduler, const ceria_delta_options *options, ceria_view in,
                                ceria_view out, const char *device, ceria_error *error) {
    ceria_error reason;
    const ceria_status status = check_and_spawn(scheduler, options, in, out, device, &reason);
    return ceria__report_spawn(status, &reason, scheduler, out, error);
}
