/* Puts jobs in a backlog, and holds back a spawner that outruns the workers. */
#include "spawn.h"

#include "callback.h"
#include "graph.h"

#include <stdlib.h>
#include <string.h>

enum { BRIEF_BACKLOG = 64 }; /* of short jobs, at which their spawner runs them while they are in its cache */

static bool place_payload(ceria__job *job, const ceria__draft *draft, unsigned *traits) {
    const size_t front = *traits & CERIA__HAS_EXTRAS ? sizeof(ceria__extras) : 0;
    const size_t bytes = front +
                         ceria__bytes_before_params(draft->in_count + draft->out_count, draft->wait_count) +
                         draft->task->params_size;
    unsigned char *payload = job->payload;
    if (CERIA__RARELY(draft->payload)) {
        payload = draft->payload;
    } else if (CERIA__RARELY(bytes > sizeof job->payload)) {
        payload = malloc(bytes);
        *traits |= CERIA__OWNS_PAYLOAD;
    }
    job->spans = payload ? (ceria_span *)(payload + front) : NULL;
    return payload != NULL;
}

/* Parameters are mostly a few words, for which a call of memcpy is slow. */
static void copy_params(void *to, const void *from, size_t bytes) {
    if (bytes >= 8 && bytes <= 16) {
        memcpy(to, from, 8);
        memcpy((char *)to + bytes - 8, (const char *)from + bytes - 8, 8);
    } else if (bytes == 4) {
        memcpy(to, from, 4);
    } else if (bytes) {
        memcpy(to, from, bytes);
    }
}

/* Under the scope's lock, so that it is true for every job after the first on a device. */
static bool needs_buffers(const ceria__scope *scope, const ceria__draft *draft) {
    const ceria_scheduler *const scheduler = scope->scheduler;
    if (draft->in_count + draft->out_count == 0 || draft->traits & (CERIA__IS_CHORE | CERIA__IS_REPLAY))
        return draft->device != NULL;
    return draft->device || scheduler->checks || draft->traits & CERIA__IS_NODE ||
           (ceria__peek(&scheduler->has_devices) && !scope->depth);
}

static bool fill(ceria__job *job, ceria__scope *scope, const ceria__draft *draft,
                 struct ceria__notice *notice) {
    const bool has_buffers = needs_buffers(scope, draft);
    unsigned traits = draft->traits;
    if (CERIA__RARELY(has_buffers || draft->done || traits & (CERIA__MAY_FUSE | CERIA__IS_REPLAY)))
        traits |= CERIA__HAS_EXTRAS;
    if (!place_payload(job, draft, &traits))
        return false;
    job->task = draft->task;
    job->scope = scope;
    job->near_count = 0;
    ceria__poke(&job->blockers, CERIA__UNORDERED);
    job->wait_count = draft->wait_count;
    job->in_count = (uint16_t)draft->in_count;
    job->out_count = (uint16_t)draft->out_count;
    job->traits = (uint16_t)traits;
    job->priority = (int8_t)draft->priority;
    for (size_t axis = 0; axis < 3; axis++)
        job->range[axis] = draft->range[axis];
    const size_t view_count = draft->payload ? 0 : draft->in_count + draft->out_count;
    for (size_t i = 0; i < view_count; i++)
        job->spans[i] = draft->spans[i];
    uint64_t *const waits = ceria__job_waits(job);
    for (size_t i = 0; i < draft->wait_count; i++)
        waits[i] = draft->wait_for[i].id;
    copy_params(ceria__job_params(job), draft->params, draft->task->params_size);
    if (CERIA__RARELY(traits & CERIA__HAS_EXTRAS)) {
        ceria__extras *const extras = ceria__job_extras(job);
        *extras =
            (ceria__extras){draft->done, draft->done_data, notice, draft->device, NULL, has_buffers, {NULL}};
        memcpy(extras->buffers, draft->buffers, view_count * sizeof *extras->buffers);
    }
    return true;
}

/* A job can overtake others only once it and they are ordered. */
static void order_all(ceria__scope *scope) {
    ceria__job_list ready = {0};
    ceria__take_lock(&scope->order_lock);
    ceria__order_backlog(scope, SIZE_MAX, &ready);
    ceria__unlock(&scope->order_lock);
    ceria__offer_jobs(scope, NULL, &ready);
}

static inline __attribute__((always_inline)) ceria_status submit(ceria__scope *scope, ceria__frame *frame,
                                                                 const ceria__draft *draft,
                                                                 ceria_handle *handle, ceria_error *error) {
    ceria_scheduler *const scheduler = scope->scheduler;
    struct ceria__notice *notice = NULL;
    if (CERIA__RARELY(draft->done && scheduler->loop) && !(notice = ceria__make_notice(scheduler->loop)))
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a job's callback");

    ceria__job_cache *const cache = scope->depth ? &frame->seat->cache : &scope->cache;
    ceria__take_lock(&scope->lock);
    ceria__job *const job = ceria__take_record(scope->pool, cache);
    if (CERIA__RARELY(!job || !fill(job, scope, draft, notice))) {
        if (job)
            ceria__give_record(scope->pool, cache, job);
        ceria__unlock(&scope->lock);
        ceria__drop_notice(scheduler->loop, notice);
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for another job");
    }
    const uint64_t id = ceria__job_id(job) + CERIA__GENERATION, sequence = ceria__peek(&scope->spawned) + 1;
    ceria__poke(&scope->spawned, sequence);
    ceria__poke(&job->sequence, sequence);
    atomic_store_explicit(&job->state, id, memory_order_release);
    ceria__append_job(&scope->backlog, job);
    const size_t backlog_count = scope->backlog.count;
    ceria__poke(&scope->backlog_count, backlog_count);
    ceria__poke(&scope->may_fuse_more, (draft->traits & CERIA__MAY_FUSE) != 0);
    ceria__unlock(&scope->lock);

    *handle = (ceria_handle){id, scope->owner};
    if (CERIA__RARELY(draft->traits & CERIA__IS_NODE))
        return CERIA_OK;
    if (frame)
        frame->is_drained = false;
    if (CERIA__RARELY(draft->priority))
        order_all(scope);
    if (backlog_count == 1)
        ceria__announce_work(scope, 1, CERIA__ASLEEP);
    return CERIA_OK;
}

ceria_status ceria__submit_here(ceria_scheduler *scheduler, const ceria__draft *draft, ceria_handle *handle,
                                ceria_error *error) {
    ceria__frame *const frame = ceria__frame_in(scheduler);
    ceria__scope *const scope = ceria__scope_of(scheduler, frame, error);
    ceria_handle unused;
    return scope ? submit(scope, frame, draft, handle ? handle : &unused, error) : frame->doom;
}

static bool is_full(const ceria__scope *scope) {
    return ceria__pending_count(scope) >= scope->scheduler->max_pending;
}

/* A callback is never held back: its own job, and all that follow it, are pending until it returns. */
void ceria__hold_back(ceria__scope *scope, ceria__frame *frame) {
    if (frame && frame->is_callback)
        return;
    if (CERIA__RARELY(is_full(scope)))
        ceria__pursue(frame, &(ceria__goal){.kind = CERIA__UNTIL_FEWER,
                                            .scope = scope,
                                            .count = scope->scheduler->max_pending / 2});
    else if (CERIA__RARELY((ceria__peek(&scope->backlog_count) + 1) % BRIEF_BACKLOG == 0) &&
             ceria__peek(&scope->is_brief))
        ceria__pursue(frame, &(ceria__goal){.kind = CERIA__WHILE_BRIEF, .scope = scope});
}

static inline __attribute__((always_inline)) ceria_status spawn(ceria_scheduler *scheduler,
                                                                const ceria_job *job, bool may_block,
                                                                ceria_handle *handle, ceria_error *error) {
    if (CERIA__RARELY(!ceria__is_usable(scheduler)))
        return ceria__explain_unusable(scheduler, error);
    ceria__frame *const frame = ceria__frame_in(scheduler);
    ceria__scope *const scope = ceria__scope_for_spawn(scheduler, frame, error);
    if (CERIA__RARELY(!scope))
        return frame->doom;
    if (CERIA__RARELY(ceria__peek(&scheduler->is_closing)) && !scope->depth)
        return ceria_set_error(error, CERIA_CANCELLED, "the scheduler is closing");
    ceria__draft draft;
    const ceria_status status = ceria__draft_job(scope, job, &draft, error);
    if (CERIA__RARELY(status != CERIA_OK))
        return status;
    if (CERIA__RARELY(ceria__is_graph_scope(scope))) {
        draft.traits |= CERIA__IS_NODE;
        const ceria_status admitted = ceria__admit_node(scope, &draft, error);
        if (admitted != CERIA_OK)
            return admitted;
    } else if (may_block)
        ceria__hold_back(scope, frame);
    else if (is_full(scope) || ceria__notices_due(scheduler->loop) >= scheduler->max_pending)
        return ceria_set_error(error, CERIA_BUSY, "%zu jobs are pending", scheduler->max_pending);
    return submit(scope, frame, &draft, handle, error);
}

ceria_handle ceria_spawn(ceria_scheduler *scheduler, const ceria_job *job) {
    ceria_handle handle = {0, 0};
    ceria_error error;
    if (CERIA__RARELY(spawn(scheduler, job, true, &handle, &error) != CERIA_OK))
        ceria__refuse(scheduler, &error);
    return handle;
}

ceria_status ceria_try_spawn(ceria_scheduler *scheduler, const ceria_job *job, ceria_handle *handle,
                             ceria_error *error) {
    ceria_handle spawned = {0, 0};
    const ceria_status status = spawn(scheduler, job, false, &spawned, error);
    if (handle)
        *handle = spawned;
    return status;
}
