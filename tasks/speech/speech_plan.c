/* Plans, and their jobs for whole clips. */
#include "speech_plan.h"

#include "deltas.h"

static ceria_status build_speech(void *opaque, const void *options, ceria_error *error) {
    ceria_speech *const plan = opaque;
    plan->target =
        (step_target){plan->base.scheduler, plan->base.device, choose_instruction_set(FRAME_GRAIN)};
    return ceria__configure_speech(options, &plan->config, error) == CERIA_OK ? ceria__plan_front(plan, error)
                                                                              : error->status;
}

ceria_speech *ceria_speech_plan(ceria_scheduler *scheduler, const ceria_speech_options *options,
                                ceria_error *error) {
    static const plan_family family = {"a speech plan", build_speech, ceria__free_front};
    return ceria__make_plan(scheduler, &family, sizeof(ceria_speech), options,
                            options ? options->device : NULL, error);
}

void ceria_speech_free(ceria_speech *plan) {
    ceria__free_plan(plan);
}

size_t ceria_speech_width(const ceria_speech *plan) {
    return plan ? plain_width(plan) * (plan->config.options.deltas.order + 1) : 0;
}

size_t ceria_speech_hop(const ceria_speech *plan) {
    return plan ? plan->config.front.hop : 0;
}

size_t ceria_speech_frames(const ceria_speech *plan, size_t samples) {
    return plan && ceria__check_clip(&plan->config, samples, NULL) == CERIA_OK
               ? ceria__count_frames(&plan->config, samples)
               : 0;
}

typedef struct batch {
    const size_t *lengths;
    size_t count, samples, frames;
} batch;

static ceria_status measure_batch(const ceria_speech *plan, batch *clips, ceria_error *error) {
    if (!plan)
        return ceria__no_plan(error);
    if (clips->count && !clips->lengths)
        return ceria_set_error(error, CERIA_INVALID, "a batch needs the lengths of its clips");
    for (size_t i = 0; i < clips->count; i++) {
        ceria_error cause;
        if (ceria__check_clip(&plan->config, clips->lengths[i], &cause) != CERIA_OK)
            return clips->count > 1 ? ceria_set_error(error, cause.status, "clip %zu: %s", i, cause.message)
                                    : ceria_set_error(error, cause.status, "%s", cause.message);
        clips->samples += smaller(clips->lengths[i], MOST_SAMPLES + 1);
        clips->frames += ceria__count_frames(&plan->config, clips->lengths[i]);
        if (clips->samples > MOST_SAMPLES || clips->frames > MOST_FRAMES)
            return ceria_set_error(error, CERIA_INVALID,
                                   "one call takes at most 2^40 samples and 2^31 frames");
    }
    return CERIA_OK;
}

static ceria_status list_clips(const ceria_speech *plan, const batch *clips, clip_list *list,
                               ceria_error *error) {
    *list = (clip_list){{.clips = clips->count, .frames = clips->frames}, plan->tables};
    speech_clip *table = &list->rows.only;
    if (clips->count > 1) {
        const plan_work made =
            ceria__alloc_anywhere(plan->target.scheduler, clips->count * sizeof *table, true);
        list->table = made.view;
        table = (speech_clip *)made.data;
    }
    if (!table)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a list of %zu clips", clips->count);
    for (size_t i = 0, sample = 0, row = 0; i < clips->count;
         sample += table[i].length, row += table[i++].frames)
        table[i] = (speech_clip){sample, clips->lengths[i], row,
                                 ceria__count_frames(&plan->config, clips->lengths[i]), plan->config.start};
    return CERIA_OK;
}

static void spawn_last_steps(const ceria_speech *plan, const batch *clips, ceria_view out) {
    const ceria_speech_options *const options = &plan->config.options;
    for (size_t i = 0, row = 0; i < clips->count && (is_normalized(plan) || options->deltas.order); i++) {
        const ceria_view rows = some_rows(out, row, ceria__count_frames(&plan->config, clips->lengths[i]));
        row += rows.rows;
        if (rows.rows && is_normalized(plan))
            ceria__spawn_normalize(&plan->target, options->norm_vars, plain_width(plan), rows, rows);
        if (rows.rows)
            ceria__spawn_deltas(&plan->target, &options->deltas, plain_width(plan), rows, 0, rows.rows);
    }
}

/* The working memory has the front step's rows if they are apart, and then the extremes. */
static size_t rows_bytes_of(const ceria_speech *plan, size_t frames) {
    return has_rows_apart(plan) ? frames * front_width(&plan->config.front) * sizeof(float) : 0;
}

size_t ceria__plain_work_bytes(const ceria_speech *plan, size_t frames) {
    return round_up(rows_bytes_of(plan, frames), WORK_ALIGNMENT) +
           (plan->config.back.has_floor ? frames : 1) * sizeof(speech_extremes);
}

void ceria__spawn_plain(const ceria_speech *plan, const clip_list *clips, ceria_view samples, ceria_view work,
                        ceria_view out) {
    const size_t rows_bytes = rows_bytes_of(plan, clips->rows.frames),
                 rows_end = round_up(rows_bytes, WORK_ALIGNMENT);
    const ceria_view rows =
        rows_bytes ? ceria_matrix(ceria_slice(work, 0, rows_bytes), rows_bytes_of(plan, 1)) : out;
    const ceria_view extremes = ceria_slice(work, rows_end, work.row_bytes - rows_end);
    ceria__spawn_front(plan, clips, samples, rows, extremes);
    if (has_back_job(plan))
        ceria__spawn_back(&plan->target, &plan->config.back, plan->tables, clips, extremes, rows, out);
}

static ceria_status spawn_clips(const plan_call *call, const ceria_view *views, ceria_view work,
                                ceria_error *error) {
    const ceria_speech *const plan = (const ceria_speech *)call->plan;
    const batch *const clips = call->arguments;
    clip_list list;
    if (!clips->frames || list_clips(plan, clips, &list, error) != CERIA_OK)
        return clips->frames ? CERIA_NO_MEMORY : CERIA_OK;
    const ceria_view out = ceria_matrix(views[1], ceria_speech_width(plan) * sizeof(float));
    ceria__spawn_plain(plan, &list, views[0], work, out);
    spawn_last_steps(plan, clips, out);
    if (clips->count > 1)
        ceria_free(plan->target.scheduler, list.table);
    return CERIA_OK;
}

static plan_call call_for(const ceria_speech *plan, const batch *clips, plan_port ports[2]) {
    enum { SMALL_POINTS = 1 << 13 };
    ports[0] = samples_port(plan, clips->samples);
    ports[1] = features_port(plan, clips->frames);
    return (plan_call){&plan->base,
                       ports,
                       PORTS_APART,
                       spawn_clips,
                       clips,
                       ceria__plain_work_bytes(plan, clips->frames),
                       .is_work_temporary = true,
                       .is_small = clips->frames * plan->config.front.size <= SMALL_POINTS};
}

ceria_status ceria_speech_spawn_batch(const ceria_speech *plan, ceria_view in, const size_t *lengths,
                                      size_t count, ceria_view out, ceria_error *error) {
    ceria_error reason;
    batch clips = {.lengths = lengths, .count = count};
    if (measure_batch(plan, &clips, &reason) != CERIA_OK)
        return ceria__report_spawn(reason.status, &reason, plan ? plan->target.scheduler : NULL, out, error);
    plan_port ports[2];
    const plan_call call = call_for(plan, &clips, ports);
    return ceria__spawn_plan(&call, (ceria_view[]){in, out}, 2, error);
}

ceria_status ceria_speech_spawn(const ceria_speech *plan, ceria_view in, ceria_view out, ceria_error *error) {
    const size_t samples = plan ? samples_in(plan, in) : 0;
    return ceria_speech_spawn_batch(plan, in, &samples, 1, out, error);
}

ceria_status ceria_speech_run_batch(const ceria_speech *plan, const void *in, const size_t *lengths,
                                    size_t count, float *out, ceria_error *error) {
    batch clips = {.lengths = lengths, .count = count};
    const ceria_status status = measure_batch(plan, &clips, error);
    if (status != CERIA_OK || !clips.frames)
        return status;
    plan_port ports[2];
    const plan_call call = call_for(plan, &clips, ports);
    return ceria__run_plan(&call, NULL, (const void *[]){in, out}, 2, error);
}

ceria_status ceria_speech_run(const ceria_speech *plan, const void *in, size_t samples, float *out,
                              ceria_error *error) {
    return ceria_speech_run_batch(plan, in, &samples, 1, out, error);
}
