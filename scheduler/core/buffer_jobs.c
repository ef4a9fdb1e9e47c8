/* ceria_acquire and ceria_free. Each is an internal job that writes the whole buffer, so it follows all
 * earlier users. */
#include "buffer.h"
#include "immediate.h"
#include "spawn.h"

static ceria__descriptor describe_internal_job(const ceria_job *source, const ceria_task *task,
                                               ceria_span bytes) {
    return (ceria__descriptor){
        .source = source, .task = task, .out_count = 1, .kind = CERIA__INTERNAL_JOB, .spans = {bytes}};
}

static ceria_status run_free(const ceria_call *call) {
    ceria_buffer *const buffer = *(ceria_buffer *const *)call->params;
    const ceria__job *const job = ceria__innermost->job;
    if (job->scope->depth && job->scope->owner != buffer->maker) {
        /* A body frees a library's buffer that it did not make, which the program's jobs may still use. */
        const ceria_job source = {.params = call->params};
        const ceria__descriptor again = describe_internal_job(&source, job->task, call->out[0]);
        return ceria__submit_at_once(call->scheduler, &again, &(ceria_handle){0, 0}, call->error);
    }
    const ceria_area area = ceria__buffer_area(buffer);
    /* The next buffer at this address must not inherit its failures. */
    ceria__clear_poison(job->scope, &area);
    const ceria_status status = buffer->is_wrapped || buffer->wraps_device_memory
                                    ? call->scheduler->features->drop_copies(buffer, call->error)
                                    : CERIA_OK;
    ceria__release_buffer(buffer);
    return status;
}

static ceria_status run_acquire(const ceria_call *call) {
    /* Children leave no copies on devices, and may not touch what the rest of the buffer is doing. */
    if (ceria__innermost->job->scope->depth > 0)
        return CERIA_OK;
    const ceria__features *const features = call->scheduler->features;
    const ceria_status status = features->hand_back(*(ceria_buffer *const *)call->params, call->error);
    features->write_back_freed(call->scheduler);
    return status;
}

ceria_status ceria__spawn_internal_job(ceria_scheduler *scheduler, const ceria_task *task, void *owner,
                                       ceria_span bytes, ceria_handle *handle, ceria_error *error) {
    const ceria_job source = {.params = &owner};
    const ceria__descriptor descriptor = describe_internal_job(&source, task, bytes);
    ceria_handle unused;
    return ceria__submit_here(scheduler, &descriptor, handle ? handle : &unused, error);
}

/* A job that names its buffer waits for the buffer's bytes on devices without holding a worker. */
static ceria_status spawn_internal_job(const ceria_task *task, ceria_buffer *buffer, ceria_handle *handle,
                                       ceria_error *error) {
    const ceria_job source = {.params = &buffer};
    ceria__descriptor descriptor =
        describe_internal_job(&source, task, (ceria_span){buffer->data, buffer->bytes, 1, 0});
    const bool downloads = task->run == run_acquire || buffer->is_wrapped;
    if (downloads && buffer->bytes && !buffer->scheduler->checks && atomic_load(&buffer->is_for_devices))
        descriptor.buffers[0] = buffer;
    return ceria__submit_here(buffer->scheduler, &descriptor, handle ? handle : &(ceria_handle){0, 0}, error);
}

static ceria_status check_view(const ceria_scheduler *scheduler, const ceria_view *view, ceria_error *error) {
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    if (ceria__is_gone(view))
        return ceria_set_error(error, CERIA_INVALID, "ceria_acquire was given a view of a freed buffer");
    if (ceria__is_stale(view))
        return ceria_set_error(error, CERIA_INVALID, "the view is stale: its bank has been released");
    if (!ceria__is_view_of(scheduler, view))
        return ceria_set_error(error, CERIA_INVALID, "the view is not part of a buffer of this scheduler");
    return CERIA_OK;
}

void *ceria_acquire(ceria_scheduler *scheduler, ceria_view view, ceria_error *error) {
    static const ceria_task task = {.name = "acquire", .params_size = sizeof(void *), .run = run_acquire};
    ceria_buffer *const buffer = ceria__buffer_of(&view);
    ceria_layer *const layer = ceria__is_gone(&view) ? NULL : ceria__enter_layer(scheduler);
    if (layer) {
        void *const share = layer->acquire(layer, view, error);
        ceria_leave_layer();
        return share;
    }
    ceria__immediate *const mode = ceria__immediate_of(ceria__frame_in(scheduler));
    if (mode)
        return ceria__report_immediate(mode, error) || check_view(scheduler, &view, error) ||
                       scheduler->features->hand_back(buffer, error)
                   ? NULL
                   : buffer->data + ceria__rebased(&view).offset;
    ceria__scope *const scope = ceria__scope_for_wait(scheduler, error);
    if (!scope)
        return NULL;
    /* An earlier spawn error is reported only after the wait, because the caller may then free the memory. */
    const bool was_refused = ceria__report_job(scope, 0, error) != CERIA_OK;
    error = was_refused ? NULL : error;
    if (check_view(scheduler, &view, error) != CERIA_OK)
        return NULL;
    ceria_handle handle;
    const ceria_span span = {buffer->data + ceria__rebased(&view).offset, view.row_bytes, view.rows,
                             view.pitch};
    const ceria_area area = ceria_span_area(&span);
    if (spawn_internal_job(&task, buffer, &handle, error) != CERIA_OK ||
        ceria__await_job(scope, handle.id, 0, error) != CERIA_OK || was_refused ||
        ceria__report_area(scope, &area, error) != CERIA_OK)
        return NULL;
    return span.data;
}

void ceria_free(ceria_scheduler *scheduler, ceria_view view) {
    static const ceria_task task = {.name = "free", .params_size = sizeof(void *), .run = run_free};
    ceria_buffer *const buffer = ceria__buffer_of(&view);
    if (!buffer || buffer->is_temporary)
        return;
    ceria_error error;
    ceria_status status = ceria__is_gone(&view)
                              ? ceria_set_error(&error, CERIA_INVALID, "a buffer was freed twice")
                              : check_view(scheduler, &view, &error);
    const ceria__frame *const frame = ceria__frame_in(scheduler);
    const ceria__scope *const scope = frame ? frame->scope : NULL;
    if (status == CERIA_OK && frame && !buffer->is_of_library &&
        (!scope || (scope->depth && scope->owner != buffer->maker)))
        status = ceria_set_error(&error, CERIA_INVALID, "a body may free only the buffers that it made");
    if (status == CERIA_OK && frame && buffer->block_bytes)
        status = ceria_set_error(&error, CERIA_INVALID,
                                 "on several ranks, a callback may not free a placed buffer");
    if (status == CERIA_OK && buffer->is_of_bank)
        status = ceria_set_error(&error, CERIA_INVALID,
                                 "a bank's buffer cannot be freed by itself: it is freed with its stream");
    if (status == CERIA_OK && atomic_exchange(&buffer->is_freed, true))
        status = ceria_set_error(&error, CERIA_INVALID, "a buffer was freed twice");
    if (status == CERIA_OK && buffer->is_wrapped) {
        scheduler->features->write_back_on_free(scheduler, buffer);
        ceria__give_up_claim(buffer); /* it may be wrapped again at once: jobs are ordered by address */
    }
    ceria_layer *const layer =
        status == CERIA_OK && buffer->block_bytes ? ceria__enter_layer(scheduler) : NULL;
    if (layer) {
        layer->track_buffer(layer, ceria__whole_view(buffer), false);
        ceria_leave_layer();
    }
    if (status == CERIA_OK && frame && frame->is_immediate)
        ceria__release_buffer(buffer);
    else if (status == CERIA_OK)
        status = spawn_internal_job(&task, buffer, NULL, &error);
    if (status != CERIA_OK)
        ceria_refuse(scheduler, &error);
}
