/* A body's own views. A job keeps only the addresses of its views, so a body that asks for one gets a buffer
 * of just those bytes. It is in no list or map, and lasts until the call's children have ended. Jobs are
 * ordered by address, so it does not matter that another buffer has the same bytes. */
#include "accumulators.h"
#include "body.h"
#include "buffer.h"
#include "features.h"

static ceria_buffer *find_or_make(ceria__scope *scope, char *data, size_t bytes, bool is_private_copy) {
    ceria_buffer *buffer = scope->body_views;
    while (buffer && (buffer->data != data || buffer->bytes != bytes))
        buffer = buffer->next_record;
    if (buffer)
        return buffer;
    buffer = ceria__take_buffer_record(&(ceria_buffer){.scheduler = scope->scheduler,
                                                       .next_record = scope->body_views,
                                                       .data = data,
                                                       .bytes = bytes,
                                                       .is_wrapped = true,
                                                       .is_private_copy = is_private_copy,
                                                       .references = 1});
    return buffer ? scope->body_views = buffer : NULL;
}

static ceria_view refuse(ceria_scheduler *scheduler, const ceria_error *reason) {
    ceria_refuse(scheduler, reason);
    return (ceria_view){0};
}

static ceria_view own_view(const ceria_call *call, bool is_output, size_t index) {
    ceria__frame *const frame = call ? ceria__frame_in(call->scheduler) : NULL;
    if (!frame || frame->is_callback)
        return refuse(call ? call->scheduler : NULL,
                      &(ceria_error){CERIA_INVALID, "only a running body can ask for its views"});
    const ceria__job *const job = frame->job;
    ceria_error error;
    if (index >= (is_output ? job->out_count : job->in_count)) {
        ceria_set_error(&error, CERIA_INVALID, "the body asked for the view %s[%zu], which it does not have",
                        is_output ? "out" : "in", index);
        return refuse(call->scheduler, &error);
    }
    ceria__scope *const scope = ceria__scope_of(call->scheduler, frame, &error);
    if (!scope)
        return (ceria_view){0}; /* the body will fail for that reason */
    const size_t own = index + (is_output ? job->in_count : 0);
    const bool is_private_copy = ceria__is_accumulator(job, own);
    const ceria_span *const span = is_private_copy ? &call->out[index] : &job->spans[own];
    ceria_view view = {NULL, 0, span->row_bytes, span->rows, ceria__view_pitch(job, own) ? span->pitch : 0};
    const ceria_buffer *const buffer =
        find_or_make(scope, span->data, ceria__view_end(&view), is_private_copy);
    if (!buffer)
        return refuse(call->scheduler, &(ceria_error){CERIA_NO_MEMORY, "no memory for a body's view"});
    view.buffer = ceria__load_relaxed(&buffer->handle);
    return view;
}

ceria_view ceria_input_view(const ceria_call *call, size_t index) {
    return own_view(call, false, index);
}

ceria_view ceria_output_view(const ceria_call *call, size_t index) {
    return own_view(call, true, index);
}

ceria_status ceria__drop_body_views(ceria__scope *scope, ceria_status status, ceria_error *error) {
    for (ceria_buffer *buffer; (buffer = scope->body_views);) {
        scope->body_views = buffer->next_record;
        const ceria_status dropped = scope->scheduler->features->drop_copies(buffer, status ? NULL : error);
        status = status ? status : dropped;
        ceria__retire_buffer_record(buffer);
    }
    return status;
}
