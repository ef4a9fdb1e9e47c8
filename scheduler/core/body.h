/* The scope of a body's children, which is opened when the body first needs it. */
#ifndef CERIA_BODY_H
#define CERIA_BODY_H

#include "scheduler.h"

/* The slow half of ceria__open_scope, for a depth that the worker has not reached before. */
ceria__scope *ceria__make_scope(ceria__frame *frame, ceria_error *error);

/* Opens the scope for a body's children. If that fails, the body will fail with the same error. */
static inline ceria__scope *ceria__open_scope(ceria__frame *frame, ceria_error *error) {
    ceria__worker *const worker = frame->worker;
    ceria__scope *scope = ceria__load_relaxed(&worker->levels[frame->job->scope->depth].children);
    if (CERIA__RARELY(!scope || worker->is_stack_full) && !(scope = ceria__make_scope(frame, error)))
        return NULL;
    scope->parent = frame->job;
    scope->owner = worker->last_owner += CERIA__OWNER_STEP;
    /* Until another worker sees it stall. */
    ceria__store_relaxed(&scope->is_fine_grained, worker->scheduler->forced_way != CERIA__BY_EDGES);
    return frame->scope = scope;
}

/* Records why the frame cannot have a scope, and returns NULL. */
ceria__scope *ceria__fail_to_open_scope(ceria__frame *frame, ceria_status status, ceria_error *error);

/* Ends the views that the body asked for, once its children have ended. Returns the call's final status. */
ceria_status ceria__drop_body_views(ceria__scope *scope, ceria_status status, ceria_error *error);

void ceria__destroy_scope(ceria__scope *scope);

/* The scope that the thread's spawns and waits refer to. */
static inline ceria__scope *ceria__scope_of(ceria_scheduler *scheduler, ceria__frame *frame,
                                            ceria_error *error) {
    if (!frame)
        return &scheduler->root;
    return frame->scope ? frame->scope : ceria__open_scope(frame, error);
}

/* The same, unless the thread is recording. */
static inline ceria__scope *ceria__scope_for_spawn(ceria_scheduler *scheduler, ceria__frame *frame,
                                                   ceria_error *error) {
    ceria__scope *const recording = ceria__recording;
    return CERIA__RARELY(recording) && !frame && recording->scheduler == scheduler
               ? recording
               : ceria__scope_of(scheduler, frame, error);
}

/* The status of the error that left the thread without a scope. */
ceria_status ceria__why_no_scope(const ceria_scheduler *scheduler);

#endif
