/* One call of a body: its scratch memory, and the scope of its children. */
#include "body.h"
#include "../base/memory.h"
#include "immediate.h"
#include "updates.h"

ceria__scope *ceria__fail_to_open_scope(ceria__frame *frame, ceria_status status, ceria_error *error) {
    frame->scope_error = status;
    if (status == CERIA_NO_MEMORY)
        ceria_set_error(error, status, "no memory for a job's children");
    else
        ceria_set_error(error, status, "jobs can be nested at most %d deep", CERIA_MAX_DEPTH);
    return NULL;
}

ceria__scope *ceria__make_scope(ceria__frame *frame, ceria_error *error) {
    ceria__worker *const worker = frame->worker;
    const unsigned depth = frame->job->scope->depth;
    if (depth >= CERIA_MAX_DEPTH)
        return ceria__fail_to_open_scope(frame, CERIA_INVALID, error);
    ceria__scope *const scope = worker->is_stack_full ? NULL : ceria__zeros(sizeof *scope);
    if (!scope)
        return ceria__fail_to_open_scope(frame, CERIA_NO_MEMORY, error);
    scope->depth = depth + 1;
    scope->scheduler = worker->scheduler;
    scope->worker = worker;
    scope->pool = &worker->scheduler->pool;
    scope->is_unlisted = true;
    atomic_init(&scope->spawned, CERIA__CHILD_SEQUENCE);
    atomic_store(&worker->levels[depth].children, scope);
    if (scope->depth > ceria__load_relaxed(&worker->deepest_level))
        atomic_store(&worker->deepest_level, scope->depth);
    return scope;
}

void ceria__destroy_scope(ceria__scope *scope) {
    ceria__forget_failures(scope);
    ceria__forget_updates(scope);
    ceria__clear_conflicts(&scope->conflicts);
}

void ceria_refuse(ceria_scheduler *scheduler, const ceria_error *reason) {
    if (!ceria__is_usable(scheduler) || !reason || !reason->status)
        return;
    ceria__frame *const frame = ceria__frame_in(scheduler);
    ceria__immediate *const mode = ceria__immediate_of(frame);
    if (mode && mode->failure.status == CERIA_OK)
        mode->failure = *reason;
    ceria__scope *const scope = mode ? NULL : ceria__scope_for_spawn(scheduler, frame, NULL);
    if (scope)
        ceria__note_spawn_error(scope, reason);
}

static const ceria__frame *body_frame(const ceria_call *call) {
    const ceria__frame *const frame = call ? ceria__frame_in(call->scheduler) : NULL;
    return frame && !frame->is_callback ? frame : NULL;
}

void *ceria_scratch(const ceria_call *call, size_t bytes) {
    const ceria__frame *const frame = body_frame(call);
    if (!frame)
        return NULL;
    ceria__level *const level = &frame->worker->levels[frame->job->scope->depth];
    if (!level->scratch || level->scratch_bytes < bytes) {
        if (frame->job->scope->depth >= frame->worker->used_levels)
            frame->worker->used_levels = frame->job->scope->depth + 1;
        ceria__free_zeros(level->scratch, level->scratch_bytes);
        level->scratch = ceria__zeros(bytes);
        level->scratch_bytes = bytes;
    }
    return level->scratch;
}

bool ceria_is_cancelled(const ceria_call *call) {
    const ceria__frame *const frame = body_frame(call);
    return frame && ceria__is_job_cancelled(frame->job);
}

ceria_status ceria__why_no_scope(const ceria_scheduler *scheduler) {
    const ceria__frame *const frame = ceria__frame_in(scheduler);
    return frame && frame->scope_error ? frame->scope_error : CERIA_INVALID;
}
