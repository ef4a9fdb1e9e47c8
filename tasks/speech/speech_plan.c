/* Plans, and their jobs for whole clips. */
#include "speech_plan.h"

#include "common/refusal.h"
#include "common/wraps.h"
#include "deltas.h"

#include <stdlib.h>

ceria_speech *ceria_speech_plan(ceria_scheduler *scheduler, const ceria_speech_options *options,
                                ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    ceria_speech *const plan = calloc(1, sizeof *plan);
    if (!plan)
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a plan");
    else if (ceria__speech_recipe(options, &plan->recipe, error) == CERIA_OK &&
             ceria__find_site(scheduler, options->device, &plan->site, error) == CERIA_OK &&
             ceria__plan_front(plan, error) == CERIA_OK)
        return plan;
    ceria_speech_free(plan);
    return NULL;
}

void ceria_speech_free(ceria_speech *plan) {
    if (plan)
        ceria__free_front(plan);
    free(plan);
}

size_t ceria_speech_width(const ceria_speech *plan) {
    return plan ? plain_width(plan) * (plan->recipe.options.deltas.order + 1) : 0;
}

size_t ceria_speech_hop(const ceria_speech *plan) {
    return plan ? plan->recipe.front.hop : 0;
}

size_t ceria_speech_frames(const ceria_speech *plan, size_t samples) {
    return plan && ceria__check_clip(&plan->recipe, samples, NULL) == CERIA_OK
               ? ceria__recipe_frames(&plan->recipe, samples)
               : 0;
}

typedef struct batch {
    const size_t *lengths;
    size_t count, samples, frames;
} batch;

static ceria_status measure_batch(const ceria_speech *plan, batch *clips, ceria_error *error) {
    if (!plan)
        return ceria__no_speech_plan(error);
    if (clips->count && !clips->lengths)
        return ceria_set_error(error, CERIA_INVALID, "a batch needs the lengths of its clips");
    for (size_t i = 0; i < clips->count; i++) {
        ceria_error cause;
        if (ceria__check_clip(&plan->recipe, clips->lengths[i], &cause) != CERIA_OK)
            return clips->count > 1 ? ceria_set_error(error, cause.status, "clip %zu: %s", i, cause.message)
                                    : ceria_set_error(error, cause.status, "%s", cause.message);
        clips->samples += smaller(clips->lengths[i], MOST_SAMPLES + 1);
        clips->frames += ceria__recipe_frames(&plan->recipe, clips->lengths[i]);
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
        list->table = ceria_alloc(plan->site.scheduler, clips->count * sizeof *table);
        table = ceria_acquire(plan->site.scheduler, list->table, error);
        if (!table) {
            ceria_free(plan->site.scheduler, list->table);
            return error->status;
        }
    }
    for (size_t i = 0, sample = 0, row = 0; i < clips->count;
         sample += table[i].length, row += table[i++].frames)
        table[i] = (speech_clip){sample, clips->lengths[i], row,
                                 ceria__recipe_frames(&plan->recipe, clips->lengths[i]), plan->recipe.start};
    return CERIA_OK;
}

static void spawn_last_steps(const ceria_speech *plan, const batch *clips, ceria_view out) {
    const ceria_speech_options *const options = &plan->recipe.options;
    for (size_t i = 0, row = 0; i < clips->count && (is_normalized(plan) || options->deltas.order); i++) {
        const ceria_view rows = some_rows(out, row, ceria__recipe_frames(&plan->recipe, clips->lengths[i]));
        row += rows.rows;
        if (rows.rows && is_normalized(plan))
            ceria__spawn_normalize(&plan->site, options->norm_vars, plain_width(plan), rows, rows);
        if (rows.rows)
            ceria__spawn_deltas(&plan->site, &options->deltas, plain_width(plan), rows, 0, rows.rows);
    }
}

static size_t result_bytes(const ceria_speech *plan, const batch *clips) {
    return clips->frames * ceria_speech_width(plan) * sizeof(float);
}

void ceria__spawn_plain(const ceria_speech *plan, const clip_list *clips, sample_source samples,
                        ceria_view out) {
    ceria_scheduler *const scheduler = plan->site.scheduler;
    const speech_recipe *const recipe = &plan->recipe;
    const size_t frames = clips->rows.frames, front_bytes = front_width(&recipe->front) * sizeof(float);
    const size_t rows_bytes = has_rows_apart(plan) ? frames * front_bytes : 0,
                 rows_end = divide_up(rows_bytes, 64) * 64;
    const size_t extremes_bytes = (recipe->back.has_floor ? frames : 1) * sizeof(speech_extremes);
    const ceria_view work = ceria_alloc(scheduler, rows_end + extremes_bytes);
    const ceria_view rows = rows_bytes ? ceria_matrix(ceria_slice(work, 0, rows_bytes), front_bytes) : out;
    const ceria_view extremes = ceria_slice(work, rows_end, extremes_bytes);
    ceria__spawn_front(plan, clips, samples, rows, extremes);
    if (has_back_job(plan))
        ceria__spawn_back(&plan->site, &recipe->back, plan->tables, clips, extremes, rows, out);
    ceria_free(scheduler, work);
}

static ceria_status spawn_clips(const ceria_speech *plan, const batch *clips, sample_source samples,
                                ceria_view bytes_out, ceria_error *error) {
    clip_list list;
    if (list_clips(plan, clips, &list, error) != CERIA_OK)
        return error->status;
    const ceria_view out = ceria_matrix(bytes_out, ceria_speech_width(plan) * sizeof(float));
    ceria__spawn_plain(plan, &list, samples, out);
    spawn_last_steps(plan, clips, out);
    if (clips->count > 1)
        ceria_free(plan->site.scheduler, list.table);
    return CERIA_OK;
}

ceria_status ceria__take_bytes(const char *role, size_t bytes, size_t alignment, ceria_view *view,
                               ceria_error *error) {
    if (!view->buffer || (view->rows > 1 && view->pitch != view->row_bytes) || view->offset % alignment)
        return ceria_set_error(error, CERIA_INVALID,
                               "the %s must be a byte range that is aligned to %zu bytes", role, alignment);
    if (view->rows * view->row_bytes < bytes)
        return ceria_set_error(error, CERIA_INVALID, "the %s need %zu bytes, but their view has %zu", role,
                               bytes, view->rows * view->row_bytes);
    *view = ceria_slice(*view, 0, bytes);
    return CERIA_OK;
}

static ceria_status spawn_batch(const ceria_speech *plan, ceria_view in, const size_t *lengths, size_t count,
                                ceria_view out, ceria_error *error) {
    batch clips = {.lengths = lengths, .count = count};
    if (measure_batch(plan, &clips, error) != CERIA_OK ||
        ceria__take_bytes("samples", clips.samples * sample_bytes_of(plan), sample_bytes_of(plan), &in,
                          error) ||
        ceria__take_bytes("features", result_bytes(plan, &clips), sizeof(float), &out, error))
        return error->status;
    return clips.frames ? spawn_clips(plan, &clips, (sample_source){in, NULL, clips.samples}, out, error)
                        : CERIA_OK;
}

ceria_status ceria_speech_spawn_batch(const ceria_speech *plan, ceria_view in, const size_t *lengths,
                                      size_t count, ceria_view out, ceria_error *error) {
    ceria_error reason;
    const ceria_status status = spawn_batch(plan, in, lengths, count, out, &reason);
    return tell_of_refusal(status, &reason, plan ? plan->site.scheduler : NULL, out, error);
}

ceria_status ceria_speech_spawn(const ceria_speech *plan, ceria_view in, ceria_view out, ceria_error *error) {
    const size_t samples = plan ? samples_in(plan, in) : 0;
    return ceria_speech_spawn_batch(plan, in, &samples, 1, out, error);
}

ceria_status ceria_speech_run_batch(const ceria_speech *plan, const void *in, const size_t *lengths,
                                    size_t count, float *out, ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    batch clips = {.lengths = lengths, .count = count};
    if (measure_batch(plan, &clips, error) != CERIA_OK)
        return error->status;
    if (!clips.frames)
        return CERIA_OK;
    if (!out || (!in && clips.samples) ||
        bytes_overlap((uintptr_t)in, clips.samples * sample_bytes_of(plan), (uintptr_t)out,
                      result_bytes(plan, &clips)))
        return ceria_set_error(error, CERIA_INVALID,
                               "the samples and the features each need their own memory");
    ceria_scheduler *const scheduler = plan->site.scheduler;
    ceria_graph *const paused = ceria_pause_recording(scheduler);
    const ceria_view result = ceria_wrap(scheduler, out, result_bytes(plan, &clips));
    ceria_status status =
        spawn_clips(plan, &clips, (sample_source){.memory = in, .count = clips.samples}, result, error);
    if (status == CERIA_OK && !ceria_acquire(scheduler, result, error))
        status = error->status;
    ceria_free(scheduler, result);
    ceria_resume_recording(paused);
    return status;
}

ceria_status ceria_speech_run(const ceria_speech *plan, const void *in, size_t samples, float *out,
                              ceria_error *error) {
    return ceria_speech_run_batch(plan, in, &samples, 1, out, error);
}
