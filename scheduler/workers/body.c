/* One call of a body: its scratch memory, and the scope of its children. */
#include "../base/memory.h"
#include "../scheduler.h"

ceria__scope *ceria__doom(ceria__frame *frame, ceria_status status, ceria_error *error) {
    frame->doom = status;
    if (status == CERIA_NO_MEMORY)
        ceria_set_error(error, status, "no memory for a job's children");
    else
        ceria_set_error(error, status, "jobs may nest only %d deep", CERIA_MAX_DEPTH);
    return NULL;
}

ceria__scope *ceria__open_scope(ceria__frame *frame, ceria_error *error) {
    ceria__seat *const seat = frame->seat;
    const unsigned depth = frame->job->scope->depth;
    if (CERIA__RARELY(depth >= CERIA_MAX_DEPTH))
        return ceria__doom(frame, CERIA_INVALID, error);
    ceria__scope *scope = ceria__peek(&seat->levels[depth].children);
    if (CERIA__RARELY(!scope)) {
        scope = ceria__zeros(sizeof *scope);
        if (!scope)
            return ceria__doom(frame, CERIA_NO_MEMORY, error);
        scope->depth = depth + 1;
        scope->scheduler = seat->scheduler;
        scope->seat = seat;
        scope->pool = &seat->scheduler->pool;
        atomic_init(&scope->spawned, CERIA__CHILD_SEQUENCE);
        atomic_store(&seat->levels[depth].children, scope);
    }
    scope->parent = frame->job;
    scope->owner = seat->last_owner += CERIA__OWNER_STEP;
    ceria__poke(&scope->is_brief, true); /* until another seat sees it stall */
    frame->outer_levels = ceria__peek(&seat->open_levels);
    atomic_store_explicit(&seat->open_levels, depth + 1, memory_order_release);
    return frame->scope = scope;
}

void ceria__destroy_scope(ceria__scope *scope) {
    ceria__forget_failures(scope);
    ceria__clear_regions(&scope->regions);
}

void ceria_refuse(ceria_scheduler *scheduler, const ceria_error *reason) {
    ceria__scope *const scope = ceria__is_usable(scheduler) && reason && reason->status
                                    ? ceria__scope_for_spawn(scheduler, ceria__frame_in(scheduler), NULL)
                                    : NULL;
    if (scope)
        ceria__note_refusal(scope, reason);
}

static const ceria__frame *body_frame(const ceria_call *call) {
    const ceria__frame *const frame = call ? ceria__frame_in(call->scheduler) : NULL;
    return frame && !frame->is_callback ? frame : NULL;
}

void *ceria_scratch(const ceria_call *call, size_t bytes) {
    const ceria__frame *const frame = body_frame(call);
    if (!frame)
        return NULL;
    ceria__level *const level = &frame->seat->levels[frame->job->scope->depth];
    if (!level->scratch || level->scratch_bytes < bytes) {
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
