/* Puts jobs in a backlog, and holds back a spawner that outruns the workers. */
#include "spawn.h"

#include "../graphs/graph.h"
#include "../layer/layered.h"
#include "callback.h"

#include <stdlib.h>
#include <string.h>

enum { BRIEF_BACKLOG = 64 }; /* of short jobs, at which their spawner runs them while they are in its cache */

/* Parameters are mostly a few words, for which a call of memcpy is slow. Wider moves would have to wait for
 * the caller's stores to reach the cache. */
static CERIA__INLINE void copy_params(char *to, const char *from, size_t bytes) {
    if (bytes > 32 || bytes % 4) {
        memcpy(to, from, bytes);
        return;
    }
    for (size_t i = 0; i < bytes; i += 4) {
        memcpy(to + i, from + i, 4);
        __asm__("" ::: "memory"); /* or the compiler would make the loop a memcpy again */
    }
}

/* Under the scope's lock, so that it is true for every job after the first on a device. */
static bool needs_buffers(const ceria__scope *scope, const ceria__draft *draft) {
    const ceria_scheduler *const scheduler = scope->scheduler;
    return draft->in_count + draft->out_count && !(draft->traits & (CERIA__IS_CHORE | CERIA__IS_REPLAY)) &&
           (scheduler->checks || draft->traits & CERIA__IS_NODE ||
            (ceria__peek(&scheduler->has_devices) && !scope->depth));
}

static size_t payload_bytes(const ceria__draft *draft) {
    return ceria__bytes_before_params(draft->in_count + draft->out_count, draft->source->wait_count) +
           draft->task->params_size;
}

static __attribute__((noinline)) bool place_extras(ceria__job *job, const ceria__scope *scope,
                                                   const ceria__draft *draft) {
    const bool is_replay = draft->traits & CERIA__IS_REPLAY;
    ceria__extras *const extras = is_replay ? draft->payload : malloc(sizeof *extras + payload_bytes(draft));
    if (!extras)
        return false;
    *extras = (ceria__extras){.done = draft->source->done,
                              .done_data = draft->source->done_data,
                              .device = draft->device,
                              .has_buffers = draft->device || needs_buffers(scope, draft)};
    if (draft->traits & CERIA__IS_STRIP) {
        extras->first_line = draft->first_line;
        extras->end_line = draft->end_line;
    }
    if (!is_replay)
        memcpy(extras->buffers, draft->buffers,
               (draft->in_count + draft->out_count) * sizeof *extras->buffers);
    for (size_t i = 0;
         extras->has_buffers && !(draft->traits & CERIA__IS_NODE) && i < draft->in_count + draft->out_count;
         i++)
        if (!ceria__span_area(&draft->spans[i]).width) {
            extras->held_buffers |= 1U << i;
            atomic_fetch_add(&draft->buffers[i]->holders, 1);
        }
    job->spans = ceria__payload_spans(extras);
    job->traits |= CERIA__HAS_EXTRAS | (is_replay ? 0 : CERIA__OWNS_PAYLOAD);
    return true;
}

/* Everything but the job's state and sequence. */
static CERIA__INLINE bool fill(ceria__job *job, ceria__scope *scope, const ceria__draft *draft) {
    const ceria_job *const source = draft->source;
    const size_t wait_count = source->wait_count;
    size_t view_count = draft->in_count + draft->out_count;
    job->traits = (uint16_t)draft->traits;
    job->spans = (ceria_span *)job->payload;
    if (CERIA__RARELY(source->done || draft->device ||
                      draft->traits &
                          (CERIA__MAY_FUSE | CERIA__IS_REPLAY | CERIA__IS_STRIP | CERIA__IS_ERRAND) ||
                      needs_buffers(scope, draft))) {
        if (!place_extras(job, scope, draft))
            return false;
    } else if (CERIA__RARELY(payload_bytes(draft) > sizeof job->payload)) {
        job->traits |= CERIA__OWNS_PAYLOAD;
        if (!(job->spans = malloc(payload_bytes(draft))))
            return false;
    }
    ceria_span *const spans = job->spans;
    uint64_t *const waits = (uint64_t *)(spans + view_count);
    job->task = draft->task;
    job->scope = scope;
    job->near_count = 0;
    job->wait_count = (uint32_t)wait_count;
    job->in_count = (uint16_t)draft->in_count;
    job->out_count = (uint16_t)draft->out_count;
    job->priority = (int8_t)source->priority;
    for (size_t axis = 0; axis < 3; axis++)
        job->range[axis] = draft->range[axis];
    view_count = draft->traits & CERIA__IS_REPLAY ? 0 : view_count;
    for (size_t i = 0; i < view_count; i++)
        spans[i] = draft->spans[i];
    for (size_t i = 0; i < wait_count; i++)
        waits[i] = source->wait_for[i].id;
    copy_params((char *)(waits + wait_count + wait_count % 2), source->params, draft->task->params_size);
    return true;
}

static CERIA__INLINE ceria__job *make_record(ceria__scope *scope, ceria__job_cache *cache,
                                             const ceria__draft *draft, uint64_t sequence,
                                             unsigned blockers) {
    ceria__job *const job = ceria__take_record(scope->pool, cache);
    if (CERIA__RARELY(!job))
        return NULL;
    if (CERIA__RARELY(!fill(job, scope, draft))) {
        ceria__give_record(scope->pool, cache, job);
        return NULL;
    }
    ceria__poke(&job->blockers, blockers);
    ceria__poke(&job->sequence, sequence);
    atomic_store_explicit(&job->state, ceria__job_id(job) + CERIA__GENERATION, memory_order_release);
    return job;
}

ceria__job *ceria__make_loose_job(ceria__scope *scope, ceria__seat *seat, const ceria__draft *draft) {
    ceria__job *const job = make_record(scope, &seat->cache, draft, CERIA__CHILD_SEQUENCE, 0);
    if (job)
        atomic_fetch_add(&scope->in_flight, 1);
    return job;
}

/* A job can overtake others only once it and they are ordered. */
static void order_all(ceria__scope *scope) {
    ceria__job_list ready = {0};
    ceria__take_lock(&scope->order_lock);
    ceria__order_backlog(scope, SIZE_MAX, &ready);
    ceria__unlock(&scope->order_lock);
    ceria__offer_jobs(scope, NULL, &ready);
}

static CERIA__INLINE ceria_status submit(ceria__scope *scope, ceria__frame *frame, const ceria__draft *draft,
                                         ceria_handle *handle, ceria_error *error) {
    ceria__notice *notice = NULL;
    if (CERIA__RARELY(draft->source->done) && scope->scheduler->loop &&
        !(notice = ceria__make_notice(scope->scheduler->loop)))
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a job's callback");

    ceria__job_cache *const cache = scope->depth ? &frame->seat->cache : &scope->pool->cache;
    ceria__take_lock(&scope->lock);
    const uint64_t sequence = ceria__peek(&scope->spawned) + 1;
    ceria__job *const job = make_record(scope, cache, draft, sequence, CERIA__UNORDERED);
    if (CERIA__RARELY(!job)) {
        ceria__unlock(&scope->lock);
        ceria__drop_notice(scope->scheduler->loop, notice);
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for another job");
    }
    if (CERIA__RARELY(notice))
        ceria__job_extras(job)->notice = notice;
    *handle = (ceria_handle){ceria__job_id(job), scope->owner};
    ceria__append_job(&scope->backlog, job);
    const size_t backlog_count = scope->backlog.count;
    ceria__poke(&scope->backlog_count, backlog_count);
    ceria__poke(&scope->spawned, sequence);
    ceria__poke(&scope->may_fuse_more, (draft->traits & CERIA__MAY_FUSE) != 0);
    ceria__unlock(&scope->lock);

    if (CERIA__RARELY(draft->source->priority) && !(draft->traits & CERIA__IS_NODE))
        order_all(scope);
    if (backlog_count == 1 && !(draft->traits & CERIA__IS_NODE))
        ceria__announce_work(scope, 1, CERIA__ASLEEP);
    return CERIA_OK;
}

static bool is_full(const ceria__scope *scope) {
    return ceria__pending_count(scope) >= scope->scheduler->max_pending;
}

static __attribute__((noinline)) void help(ceria__scope *scope, ceria__frame *frame) {
    if (frame && frame->is_callback)
        return; /* its own job, and all that follow it, are pending until it returns */
    if (is_full(scope))
        ceria__pursue(frame, &(ceria__goal){.kind = CERIA__UNTIL_FEWER,
                                            .scope = scope,
                                            .count = scope->scheduler->max_pending / 2});
    else if (ceria__peek(&scope->is_brief) &&
             (!ceria__wants_batch(scope) || ceria__peek(&scope->backlog_count) >= CERIA__MAX_BATCH - 1))
        ceria__pursue(frame, &(ceria__goal){.kind = CERIA__WHILE_BRIEF, .scope = scope});
}

static CERIA__INLINE void hold_back(ceria__scope *scope, ceria__frame *frame) {
    if (CERIA__RARELY(is_full(scope) || (ceria__peek(&scope->backlog_count) + 1) % BRIEF_BACKLOG == 0))
        help(scope, frame);
}

ceria_status ceria__submit_here(ceria_scheduler *scheduler, const ceria__draft *draft, ceria_handle *handle,
                                ceria_error *error) {
    ceria__frame *const frame = ceria__frame_in(scheduler);
    ceria__scope *const scope = ceria__scope_of(scheduler, frame, error);
    if (!scope)
        return ceria__why_no_scope(scheduler);
    if (is_full(scope) && (scope->depth || !scheduler->layer)) /* a layer knows when it may block */
        help(scope, frame);
    return submit(scope, frame, draft, handle, error);
}

ceria_status ceria__submit_at_once(ceria_scheduler *scheduler, const ceria__draft *draft,
                                   ceria_handle *handle, ceria_error *error) {
    return submit(&scheduler->root, NULL, draft, handle, error);
}

static CERIA__INLINE ceria_status spawn(ceria_scheduler *scheduler, const ceria_job *job, bool may_block,
                                        ceria_handle *handle, ceria_error *error) {
    if (CERIA__RARELY(!ceria__is_usable(scheduler)))
        return ceria__explain_unusable(scheduler, error);
    ceria__frame *const frame = ceria__frame_in(scheduler);
    ceria__scope *const scope = ceria__scope_for_spawn(scheduler, frame, error);
    if (CERIA__RARELY(!scope))
        return ceria__why_no_scope(scheduler);
    if (CERIA__RARELY(ceria__peek(&scheduler->is_closing)) && !scope->depth)
        return ceria_set_error(error, CERIA_CANCELLED, "the scheduler is closing");
    if (CERIA__RARELY(scheduler->layer) && scope == &scheduler->root)
        return ceria__spawn_in_layer(scheduler, job, may_block, handle, error);
    ceria__draft draft;
    ceria_status status = ceria__draft_job(scope, job, &draft, error);
    if (CERIA__RARELY(status != CERIA_OK))
        return status;
    if (CERIA__RARELY(ceria__is_graph_scope(scope)))
        status = ceria__admit_node(scope, &draft, error);
    else if (may_block)
        hold_back(scope, frame);
    else if (is_full(scope) || ceria__notices_due(scheduler->loop) >= scheduler->max_pending)
        status = ceria_set_error(error, CERIA_BUSY, "%zu jobs are pending", scheduler->max_pending);
    return CERIA__RARELY(status != CERIA_OK) ? status : submit(scope, frame, &draft, handle, error);
}

ceria_handle ceria_spawn(ceria_scheduler *scheduler, const ceria_job *job) {
    ceria_handle handle = {0, 0};
    ceria_error error;
    if (CERIA__RARELY(spawn(scheduler, job, true, &handle, &error) != CERIA_OK))
        ceria_refuse(scheduler, &error);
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
