/* The public calls. */
#include "reshaper.h"

#include "common/refusal.h"
#include "common/wraps.h"

#include <stdlib.h>

static const char *const part_names[] = {"source", "pad", "result"};

static ceria_reshaper *make_plan(ceria_scheduler *scheduler, const char *device, ceria_status status,
                                 const step_list *list, ceria_error *error) {
    ceria_reshaper *const plan = status == CERIA_OK ? malloc(sizeof *plan) : NULL;
    if (!plan && status == CERIA_OK)
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a plan");
    if (plan && ceria__find_box_place(scheduler, device, &plan->place, error) == CERIA_OK) {
        plan->list = *list;
        return plan;
    }
    free(list->steps);
    free(plan);
    return NULL;
}

static ceria_reshaper *no_options(ceria_error *error) {
    ceria_set_error(error, CERIA_INVALID, "there are no options");
    return NULL;
}

ceria_reshaper *ceria_reshape_plan(ceria_scheduler *scheduler, const ceria_reshape_options *options,
                                   ceria_error *error) {
    step_list list;
    return options ? make_plan(scheduler, options->device, ceria__reshape_steps(options, &list, error), &list,
                               error)
                   : no_options(error);
}

ceria_reshaper *ceria_permute_plan(ceria_scheduler *scheduler, const ceria_permute_options *options,
                                   ceria_error *error) {
    step_list list;
    return options ? make_plan(scheduler, options->device, ceria__permute_steps(options, &list, error), &list,
                               error)
                   : no_options(error);
}

ceria_reshaper *ceria_strided_copy_plan(ceria_scheduler *scheduler, const ceria_copy_options *options,
                                        ceria_error *error) {
    step_list list;
    return options ? make_plan(scheduler, options->device, ceria__strided_copy_steps(options, &list, error),
                               &list, error)
                   : no_options(error);
}

void ceria_reshape_free(ceria_reshaper *plan) {
    if (plan)
        free(plan->list.steps);
    free(plan);
}

ceria_status ceria__check_array_view(const step_list *list, array_part part, size_t row_bytes, size_t rows,
                                     size_t pitch, ceria_error *error) {
    const byte_span span = list->spans[part];
    const char *const name = part_names[part];
    if (!span.bytes)
        return CERIA_OK;
    if (rows > 1 && pitch != row_bytes)
        return ceria_set_error(error, CERIA_INVALID,
                               "the %s is a tile with gaps: give a byte range, and strides", name);
    if (span.lowest < 0)
        return ceria_set_error(error, CERIA_INVALID,
                               "the %s begins %zu bytes before its view: raise its offset", name,
                               magnitude(span.lowest));
    if ((size_t)span.lowest + span.bytes > rows * row_bytes)
        return ceria_set_error(error, CERIA_INVALID, "the %s needs %zu bytes, but its view has %zu", name,
                               (size_t)span.lowest + span.bytes, rows * row_bytes);
    return CERIA_OK;
}

/* Allocates what `bytes` asks for, or on a failure nothing. Each array's spare is for a copy of it. */
static ceria_status allocate_spares(ceria_scheduler *scheduler, const size_t bytes[PART_COUNT],
                                    ceria_view spares[PART_COUNT], ceria_error *error) {
    for (size_t part = 0; part < PART_COUNT; part++) {
        spares[part] = bytes[part] ? ceria_alloc(scheduler, bytes[part]) : (ceria_view){0};
        if (bytes[part] && !spares[part].buffer) {
            for (size_t made = 0; made < part; made++)
                ceria_free(scheduler, spares[made]);
            return ceria_set_error(error, CERIA_NO_MEMORY, "no working memory for %zu bytes", bytes[part]);
        }
    }
    return CERIA_OK;
}

static void free_views(ceria_scheduler *scheduler, const ceria_view views[PART_COUNT]) {
    for (size_t part = 0; part < PART_COUNT; part++)
        ceria_free(scheduler, views[part]);
}

/* Each view is just the bytes that its array spans. */
static ceria_status spawn_steps(const ceria_reshaper *plan, const ceria_view *spans, ceria_error *error) {
    const step_list *const list = &plan->list;
    const ceria_view result = spans[PART_RESULT];
    size_t spare_bytes[PART_COUNT] = {[PART_WORK] = list->spans[PART_WORK].bytes};
    for (size_t part = 0; part < PART_RESULT; part++)
        if (spans[part].buffer == result.buffer &&
            bytes_overlap(spans[part].offset, spans[part].row_bytes, result.offset, result.row_bytes))
            spare_bytes[part] = spans[part].row_bytes;
    ceria_view spares[PART_COUNT], arrays[PART_COUNT];
    if (allocate_spares(plan->place.scheduler, spare_bytes, spares, error) != CERIA_OK)
        return CERIA_NO_MEMORY;
    for (size_t part = 0; part < PART_COUNT; part++) {
        arrays[part] = spare_bytes[part] ? spares[part] : spans[part];
        if (spare_bytes[part] && part != PART_WORK)
            ceria__spawn_box(&plan->place, &(box){.element_bytes = spare_bytes[part]}, spans[part],
                             spares[part], true);
    }
    bool is_unwritten[PART_COUNT] = {[PART_RESULT] = list->fills_result, [PART_WORK] = true};
    for (const copy_step *step = list->steps; step < list->steps + list->count; step++) {
        ceria__spawn_box(&plan->place, &step->copy, arrays[step->from], arrays[step->to],
                         is_unwritten[step->to]);
        is_unwritten[step->to] = false;
    }
    free_views(plan->place.scheduler, spares);
    return CERIA_OK;
}

static ceria_status no_plan(ceria_error *error) {
    return ceria_set_error(error, CERIA_INVALID, "there is no plan");
}

static ceria_status check_and_spawn(const ceria_reshaper *plan, ceria_view source, ceria_view pad,
                                    ceria_view result, ceria_error *error) {
    if (!plan)
        return no_plan(error);
    ceria_view spans[PART_COUNT] = {source, pad, result};
    for (array_part part = 0; part < PART_WORK; part++) {
        const ceria_view view = spans[part];
        const byte_span span = plan->list.spans[part];
        if (span.bytes && !view.buffer)
            return ceria_set_error(error, CERIA_INVALID, "the %s has no buffer", part_names[part]);
        if (ceria__check_array_view(&plan->list, part, view.row_bytes, view.rows, view.pitch, error) !=
            CERIA_OK)
            return CERIA_INVALID;
        spans[part] = (ceria_view){view.buffer, view.offset + (size_t)span.lowest, span.bytes, 1, 0};
    }
    if (ceria__is_spread_transposition(plan, spans[PART_SOURCE], spans[PART_RESULT]))
        return ceria__spawn_spread_transposition(plan, spans[PART_SOURCE], spans[PART_RESULT], error);
    return plan->list.count ? spawn_steps(plan, spans, error) : CERIA_OK;
}

ceria_status ceria_reshape_spawn(const ceria_reshaper *plan, ceria_view source, ceria_view pad,
                                 ceria_view result, ceria_error *error) {
    ceria_error reason;
    const ceria_status status = check_and_spawn(plan, source, pad, result, &reason);
    return tell_of_refusal(status, &reason, plan ? plan->place.scheduler : NULL, result, error);
}

static ceria_status run_on_device(const ceria_reshaper *plan, char *const *arrays, ceria_error *error) {
    ceria_scheduler *const scheduler = plan->place.scheduler;
    wrapped_array wraps[PART_WORK];
    for (size_t part = 0; part < PART_WORK; part++)
        wraps[part] = (wrapped_array){
            .start = arrays[part], .bytes = plan->list.spans[part].bytes, .is_written = part == PART_RESULT};
    const bool is_wrapped = ceria__wrap_arrays(scheduler, wraps, PART_WORK);
    const ceria_view spans[PART_COUNT] = {wraps[PART_SOURCE].view, wraps[PART_PAD].view,
                                          wraps[PART_RESULT].view};
    return ceria__finish_wrapped(scheduler, wraps, PART_WORK,
                                 is_wrapped ? spawn_steps(plan, spans, error) : CERIA_OK, error);
}

static ceria_status run_on_cpu(const ceria_reshaper *plan, char **arrays, ceria_error *error) {
    const step_list *const list = &plan->list;
    size_t spare_bytes[PART_COUNT] = {[PART_WORK] = list->spans[PART_WORK].bytes};
    for (size_t part = 0; part < PART_RESULT; part++)
        if (bytes_overlap((uintptr_t)arrays[part], list->spans[part].bytes, (uintptr_t)arrays[PART_RESULT],
                          list->spans[PART_RESULT].bytes))
            spare_bytes[part] = list->spans[part].bytes;
    ceria_view spares[PART_COUNT];
    if (allocate_spares(plan->place.scheduler, spare_bytes, spares, error) != CERIA_OK)
        return CERIA_NO_MEMORY;
    ceria_status status = CERIA_OK;
    for (size_t part = 0; part < PART_COUNT && status == CERIA_OK; part++) {
        const char *const given = arrays[part];
        if (spare_bytes[part] && !(arrays[part] = ceria_acquire(plan->place.scheduler, spares[part], error)))
            status = error->status;
        else if (spare_bytes[part] && part != PART_WORK)
            status = ceria__run_box(&plan->place, &(box){.element_bytes = spare_bytes[part]}, given,
                                    arrays[part], error);
    }
    for (const copy_step *step = list->steps; step < list->steps + list->count && status == CERIA_OK; step++)
        status = ceria__run_box(&plan->place, &step->copy, arrays[step->from], arrays[step->to], error);
    free_views(plan->place.scheduler, spares);
    return status;
}

ceria_status ceria_reshape_run(const ceria_reshaper *plan, const void *source, const void *pad, void *result,
                               ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    if (!plan)
        return no_plan(error);
    char *arrays[PART_COUNT] = {(char *)source, (char *)pad, result};
    for (size_t part = 0; part < PART_WORK; part++) {
        const byte_span span = plan->list.spans[part];
        if (span.bytes && !arrays[part])
            return ceria_set_error(error, CERIA_INVALID, "the %s is NULL", part_names[part]);
        arrays[part] = span.bytes ? arrays[part] + span.lowest : NULL;
    }
    if (!plan->list.count)
        return CERIA_OK;
    ceria_graph *const paused = ceria_pause_recording(plan->place.scheduler);
    const ceria_status outcome =
        plan->place.device.is_host ? run_on_cpu(plan, arrays, error) : run_on_device(plan, arrays, error);
    ceria_resume_recording(paused);
    return outcome;
}

static ceria_status run_once(ceria_reshaper *plan, const void *source, const void *pad, void *result,
                             ceria_error *error) {
    const ceria_status status = plan ? ceria_reshape_run(plan, source, pad, result, error) : error->status;
    ceria_reshape_free(plan);
    return status;
}

ceria_status ceria_reshape(ceria_scheduler *scheduler, const ceria_reshape_options *options,
                           const void *source, const void *pad, void *result, ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    return run_once(ceria_reshape_plan(scheduler, options, error), source, pad, result, error);
}

ceria_status ceria_permute(ceria_scheduler *scheduler, const ceria_permute_options *options,
                           const void *source, void *result, ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    return run_once(ceria_permute_plan(scheduler, options, error), source, NULL, result, error);
}

ceria_status ceria_strided_copy(ceria_scheduler *scheduler, const ceria_copy_options *options,
                                const void *source, void *destination, ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    return run_once(ceria_strided_copy_plan(scheduler, options, error), source, NULL, destination, error);
}
