/* Puts jobs in a backlog, and holds back a spawner that outruns the workers. */
#include "spawn.h"

#include "../base/counts.h"
#include "buffer.h"
#include "callback.h"
#include "granularity.h"
#include "immediate.h"
#include "levels.h"
#include "schedule.h"

#include <stdlib.h>
#include <string.h>

enum {
    FINE_GRAINED_BACKLOG = 64
}; /* a spawner runs this many fine-grained jobs at a time, while they are in its cache */

/* What is known about a job at compile time. A bare call has only parameters, and perhaps a wait_for. */
typedef enum job_form { ANY_JOB, BARE_CALL, BARE_CHILD_WITHOUT_WAITS } job_form;

/* For a loop of a few turns, which the compiler would make a slower vector loop or a call of memcpy. */
static CERIA__INLINE void keep_loop_plain(void) {
    __asm__("" ::: "memory");
}

/* Parameters are mostly a few words, for which a call of memcpy is slow. Wider moves would have to wait for
 * the caller's stores to reach the cache. */
static CERIA__INLINE void copy_params(char *to, const char *from, size_t bytes) {
    if (bytes > 32 || bytes % 4) {
        memcpy(to, from, bytes);
        return;
    }
    for (size_t i = 0; i < bytes; i += 4) {
        memcpy(to + i, from + i, 4);
        keep_loop_plain();
    }
}

/* True if the job uses a buffer that devices use, or may wait for a device job. */
static __attribute__((noinline)) bool involves_devices(ceria_scheduler *scheduler,
                                                       const ceria__descriptor *descriptor) {
    const size_t view_count = descriptor->in_count + descriptor->out_count;
    const bool is_device_job = descriptor->kind == CERIA__DEVICE_JOB;
    if (is_device_job && !ceria__load_relaxed(&scheduler->has_device_jobs))
        ceria__store_relaxed(&scheduler->has_device_jobs, true);
    if (view_count && !descriptor->buffers[0])
        return false;
    bool involves = descriptor->source->wait_count && ceria__load_relaxed(&scheduler->has_device_jobs);
    for (size_t i = 0; i < view_count; i++) {
        if (is_device_job)
            ceria__offer_to_devices(ceria__buffers_of(descriptor)[i]);
        involves |= ceria__needs_coherence(ceria__buffers_of(descriptor)[i], i >= descriptor->in_count);
    }
    return involves;
}

/* True if the job must remember the buffer of each view. Call it under the scope's lock, so that it is true
 * for every job after the first device job on one of its buffers. */
static CERIA__INLINE bool needs_buffers(const ceria__scope *scope, const ceria__descriptor *descriptor) {
    ceria_scheduler *const scheduler = scope->scheduler;
    if (CERIA__RARELY(ceria__load_relaxed(&scheduler->has_devices)) && !scope->depth &&
        involves_devices(scheduler, descriptor))
        return true;
    return descriptor->in_count + descriptor->out_count && descriptor->buffers[0] &&
           (scheduler->checks || ceria__is_graph_scope(scope));
}

static CERIA__INLINE size_t payload_bytes(const ceria__descriptor *descriptor, size_t wait_count) {
    return ceria__bytes_before_params(descriptor->in_count + descriptor->out_count, wait_count) +
           descriptor->task->params_size;
}

static __attribute__((noinline)) bool place_extras(ceria__job *job, const ceria__scope *scope,
                                                   const ceria__descriptor *descriptor) {
    const size_t view_count = descriptor->in_count + descriptor->out_count;
    const size_t before_buffers =
        sizeof(ceria__extras) +
        ceria__round_up(payload_bytes(descriptor, descriptor->source->wait_count), sizeof(void *));
    ceria__extras *extras =
        ceria__resize_payload(job, descriptor->payload ? 0 : before_buffers + view_count * sizeof(void *));
    extras = descriptor->payload ? descriptor->payload : extras;
    if (!extras)
        return false;
    *extras = (ceria__extras){.done = descriptor->source->done,
                              .done_data = descriptor->source->done_data,
                              .kind_data = descriptor->kind_data};
    job->spans = ceria__payload_spans(extras);
    job->flags |=
        descriptor->flags | CERIA__HAS_EXTRAS | (needs_buffers(scope, descriptor) ? CERIA__HAS_BUFFERS : 0);
    if (job->flags & CERIA__IS_PARTITION) {
        extras->first_line = descriptor->first_line;
        extras->end_line = descriptor->end_line;
    }
    if (job->flags & CERIA__HAS_BUFFERS)
        extras->buffers = (ceria_buffer **)((char *)extras + before_buffers);
    for (size_t i = 0; job->flags & CERIA__HAS_BUFFERS && i < view_count; i++) {
        extras->buffers[i] = ceria__buffers_of(descriptor)[i];
        if (!ceria_span_area(&ceria__spans_of(descriptor)[i]).width && !ceria__is_graph_scope(scope)) {
            extras->holds_buffers = true;
            atomic_fetch_add(&extras->buffers[i]->references, 1);
        }
    }
    return true;
}

/* Everything but the job's state and sequence. */
static CERIA__INLINE bool fill(ceria__job *job, ceria__scope *scope, const ceria__descriptor *descriptor,
                               job_form form) {
    const ceria_job *const source = descriptor->source;
    const size_t wait_count = form == BARE_CHILD_WITHOUT_WAITS ? 0 : source->wait_count,
                 bytes = payload_bytes(descriptor, wait_count);
    const unsigned fp_mode = ceria__get_fp_mode();
    const size_t view_count = descriptor->in_count + descriptor->out_count;
    if (form == ANY_JOB && CERIA__RARELY(source->done || descriptor->flags & CERIA__HAS_EXTRAS ||
                                         needs_buffers(scope, descriptor))) {
        if (!place_extras(job, scope, descriptor))
            return false;
    } else if (CERIA__RARELY(bytes > sizeof job->payload)) {
        if (!(job->spans = ceria__resize_payload(job, bytes)))
            return false;
        job->flags |= descriptor->flags;
    } else {
        if (CERIA__RARELY(job->flags & CERIA__OWNS_PAYLOAD))
            ceria__resize_payload(job, 0);
        job->flags = (uint8_t)descriptor->flags;
        job->spans = (ceria_span *)job->payload;
    }
    job->kind = (uint8_t)descriptor->kind;
    ceria_span *const spans = job->spans;
    uint64_t *const waits = (uint64_t *)(spans + view_count);
    job->task = descriptor->task;
    job->scope = scope;
    job->near_count = 0;
    job->wait_count = (uint32_t)wait_count;
    job->fp_mode = fp_mode;
    job->in_count = (uint16_t)descriptor->in_count;
    job->out_count = (uint16_t)descriptor->out_count;
    job->priority = (int8_t)(form == ANY_JOB ? source->priority : 0);
    for (size_t axis = 0; axis < 3; axis++)
        job->range[axis] = descriptor->range[axis];
    const ceria_span *const given =
        form == ANY_JOB && !descriptor->payload ? ceria__spans_of(descriptor) : NULL;
    for (size_t i = 0; given && i < view_count; i++) {
        spans[i] = given[i];
        keep_loop_plain();
    }
    const ceria_handle *const handles = source->wait_for;
    for (size_t i = 0; i < wait_count; i++) {
        waits[i] = handles[i].id;
        keep_loop_plain();
    }
    copy_params((char *)(waits + wait_count + wait_count % 2), source->params, descriptor->task->params_size);
    return true;
}

static CERIA__INLINE ceria__job *make_record(ceria__scope *scope, ceria__job_cache *cache,
                                             const ceria__descriptor *descriptor, job_form form,
                                             uint64_t sequence, unsigned blockers) {
    ceria__job *const job = ceria__take_record(scope->pool, cache);
    if (CERIA__RARELY(!job))
        return NULL;
    if (CERIA__RARELY(!fill(job, scope, descriptor, form))) {
        ceria__give_record(scope->pool, cache, job);
        return NULL;
    }
    ceria__store_relaxed(&job->blockers, blockers);
    atomic_store_explicit(&job->sequence, sequence, memory_order_release);
    atomic_store_explicit(&job->state, ceria__job_id(job) + CERIA__GENERATION, memory_order_release);
    return job;
}

ceria__job *ceria__make_unordered_job(ceria__scope *scope, ceria__worker *worker,
                                      const ceria__descriptor *descriptor) {
    ceria__job *const job = make_record(scope, &worker->cache, descriptor, ANY_JOB, CERIA__CHILD_SEQUENCE, 0);
    if (job)
        atomic_fetch_add(&scope->in_flight, 1);
    return job;
}

/* A job with a priority can overtake others only once all of them are ordered. */
static void order_all(ceria__scope *scope) {
    ceria__job_list ready = {0};
    ceria__take_lock(&scope->order_lock);
    ceria__schedule *const batch = atomic_load(&scope->batch);
    if (batch)
        ceria__revoke_schedule(batch);
    ceria__order_backlog(scope, SIZE_MAX, &ready);
    ceria__unlock(&scope->order_lock);
    ceria__offer_jobs(scope, NULL, &ready);
}

static CERIA__INLINE ceria_status submit(ceria__scope *scope, ceria__frame *frame,
                                         const ceria__descriptor *descriptor, job_form form,
                                         ceria_handle *handle, ceria_error *error) {
    ceria__completion *completion = NULL;
    if (form == ANY_JOB && CERIA__RARELY(descriptor->source->done) && scope->scheduler->loop &&
        !(completion = ceria__make_completion(scope->scheduler->loop)))
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a job's callback");

    ceria__job_cache *const cache =
        form == BARE_CHILD_WITHOUT_WAITS || scope->depth ? &frame->worker->cache : &scope->pool->cache;
    ceria__take_lock(&scope->lock);
    const uint64_t sequence = ceria__load_relaxed(&scope->spawned) + 1;
    ceria__job *const job = make_record(scope, cache, descriptor, form, sequence, CERIA__UNORDERED);
    if (CERIA__RARELY(!job)) {
        ceria__unlock(&scope->lock);
        ceria__drop_completion(scope->scheduler->loop, completion);
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for another job");
    }
    if (CERIA__RARELY(completion))
        ceria__job_extras(job)->completion = completion;
    *handle = (ceria_handle){ceria__job_id(job), scope->owner};
    if (form != BARE_CHILD_WITHOUT_WAITS)
        job->successors.ahead = ceria__record_ahead(cache);
    ceria__append_job(&scope->backlog, job);
    const size_t backlog_count = scope->backlog.count;
    ceria__store_relaxed(&scope->backlog_count, backlog_count);
    ceria__store_relaxed(&scope->spawned, sequence);
    ceria__store_relaxed(&scope->may_fuse_more, descriptor->kind == CERIA__FUSIBLE_JOB);
    ceria__list_scope(scope);
    ceria__unlock(&scope->lock);

    if (form == ANY_JOB && CERIA__RARELY(descriptor->source->priority) && !ceria__is_graph_scope(scope))
        order_all(scope);
    if (backlog_count == 1 && (form != ANY_JOB || !ceria__is_graph_scope(scope)))
        ceria__announce_backlog(scope);
    if (CERIA__RARELY(ceria__is_dozing(scope->scheduler)) &&
        !ceria__is_short_task(scope->scheduler, descriptor->task))
        ceria__stop_dozing(scope->scheduler);
    return CERIA_OK;
}

static bool is_full(const ceria__scope *scope) {
    return ceria__pending_count(scope) >= scope->scheduler->max_pending;
}

static __attribute__((noinline)) void help(ceria__scope *scope, ceria__frame *frame) {
    if (frame && frame->is_callback)
        return; /* waiting could deadlock: its job, and all that follow it, are pending until it returns */
    if (is_full(scope))
        ceria__work_or_wait(frame, &(ceria__goal){.kind = CERIA__UNTIL_FEWER,
                                                  .scope = scope,
                                                  .count = scope->scheduler->max_pending / 2});
    else if (!ceria__should_abstain(scope) && ceria__load_relaxed(&scope->is_fine_grained) &&
             (!ceria__wants_batch(scope) ||
              ceria__load_relaxed(&scope->backlog_count) >= CERIA__MAX_BATCH - 1))
        ceria__work_or_wait(frame, &(ceria__goal){.kind = CERIA__WHILE_FINE_GRAINED, .scope = scope});
}

static CERIA__INLINE void throttle(ceria__scope *scope, ceria__frame *frame) {
    if (CERIA__RARELY(is_full(scope) ||
                      (ceria__load_relaxed(&scope->backlog_count) + 1) % FINE_GRAINED_BACKLOG == 0))
        help(scope, frame);
}

ceria_status ceria__submit_here(ceria_scheduler *scheduler, const ceria__descriptor *descriptor,
                                ceria_handle *handle, ceria_error *error) {
    ceria__frame *const frame = ceria__frame_in(scheduler);
    ceria__scope *const scope = ceria__scope_of(scheduler, frame, error);
    if (!scope)
        return ceria__why_no_scope(scheduler);
    if (is_full(scope) && (scope->depth || !scheduler->layer)) /* a layer decides itself when to block */
        help(scope, frame);
    return submit(scope, frame, descriptor, ANY_JOB, handle, error);
}

ceria_status ceria__submit_at_once(ceria_scheduler *scheduler, const ceria__descriptor *descriptor,
                                   ceria_handle *handle, ceria_error *error) {
    return submit(&scheduler->root, NULL, descriptor, ANY_JOB, handle, error);
}

static __attribute__((noinline)) ceria_status spawn_in_layer(ceria_scheduler *scheduler, const ceria_job *job,
                                                             bool may_block, ceria_handle *handle,
                                                             ceria_error *error) {
    ceria_layer *const layer = ceria_enter_layer(scheduler);
    if (!layer)
        return ceria_set_error(error, CERIA_INVALID, "on several ranks, a callback may not spawn");
    const ceria_status status = layer->spawn(layer, job, may_block, handle, error);
    ceria_leave_layer();
    return status;
}

static CERIA__INLINE ceria_status spawn(ceria_scheduler *scheduler, const ceria_job *job, bool may_block,
                                        ceria_handle *handle, ceria_error *error) {
    if (CERIA__RARELY(!ceria__is_usable(scheduler)))
        return ceria__explain_unusable(scheduler, error);
    ceria__frame *const frame = ceria__frame_in(scheduler);
    if (ceria__immediate_of(frame))
        return ceria__spawn_now(ceria__immediate_of(frame), job, error);
    ceria__scope *const scope = ceria__scope_for_spawn(scheduler, frame, error);
    if (CERIA__RARELY(!scope))
        return ceria__why_no_scope(scheduler);
    if (CERIA__RARELY(ceria__load_relaxed(&scheduler->is_closing)) && !scope->depth)
        return ceria_set_error(error, CERIA_CANCELLED, "the scheduler is closing");
    if (CERIA__RARELY(scheduler->layer) && scope == &scheduler->root)
        return spawn_in_layer(scheduler, job, may_block, handle, error);
    ceria__descriptor descriptor;
    ceria_status status = ceria__build_descriptor(scope, job, &descriptor, error);
    if (CERIA__RARELY(status != CERIA_OK))
        return status;
    if (CERIA__RARELY(ceria__is_graph_scope(scope)))
        status = scheduler->features->admit_node(scope, &descriptor, error);
    else if (may_block)
        throttle(scope, frame);
    else if (is_full(scope) || ceria__completions_due(scheduler->loop) >= scheduler->max_pending)
        status = ceria_set_error(error, CERIA_BUSY, "%zu jobs are pending", scheduler->max_pending);
    if (!CERIA__RARELY(status != CERIA_OK))
        status = submit(scope, frame, &descriptor, ANY_JOB, handle, error);
    ceria__end_descriptor(&descriptor);
    return status;
}

static __attribute__((noinline)) ceria_handle spawn_any(ceria_scheduler *scheduler, const ceria_job *job) {
    ceria_handle handle = {0, 0};
    ceria_error error;
    if (CERIA__RARELY(spawn(scheduler, job, true, &handle, &error) != CERIA_OK))
        ceria_refuse(scheduler, &error);
    return handle;
}

static CERIA__INLINE bool is_bare_call(const ceria_job *job) {
    if (!job || job->in[0].buffer || job->out[0].buffer)
        return false;
    const ceria_task *const task = job->task;
    if (!task || !ceria__is_usual_task(task) || (!job->params && task->params_size) ||
        ((uintptr_t)job->name | (uintptr_t)job->device | (uintptr_t)job->done | job->range[0] |
         job->range[1] | job->range[2] | (unsigned)job->priority | task->grain | (uintptr_t)task->check |
         (uintptr_t)task->body))
        return false;
    for (size_t i = 0; i < task->arg_count; i++)
        if (task->args[i].role != CERIA_PARAM)
            return false;
    return true;
}

/* The descriptor of a bare call is a constant, so most of `submit` folds away. spawn_any reports any error.
 */
static CERIA__INLINE ceria_handle spawn_bare_call(ceria__scope *scope, ceria__frame *frame,
                                                  const ceria_job *job, job_form form) {
    ceria__descriptor descriptor;
    ceria__begin_descriptor(&descriptor, job, job->task);
    if (form == BARE_CALL && job->wait_count && ceria__check_waits(scope, &descriptor, NULL) != CERIA_OK)
        return spawn_any(scope->scheduler, job);
    throttle(scope, frame);
    ceria_handle handle = {0, 0};
    return CERIA__RARELY(submit(scope, frame, &descriptor, form, &handle, NULL) != CERIA_OK)
               ? spawn_any(scope->scheduler, job)
               : handle;
}

static __attribute__((noinline)) ceria_handle
spawn_bare_call_anywhere(ceria_scheduler *scheduler, ceria__frame *frame, const ceria_job *job) {
    const bool is_usual = frame ? !frame->is_callback
                                : !ceria__recording && !scheduler->layer &&
                                      !ceria__load_relaxed(&scheduler->is_closing) &&
                                      !ceria__load_relaxed(&scheduler->has_devices);
    ceria__scope *const scope = is_usual ? ceria__scope_of(scheduler, frame, NULL) : NULL;
    return scope ? spawn_bare_call(scope, frame, job, BARE_CALL) : spawn_any(scheduler, job);
}

static __attribute__((noinline)) ceria_handle spawn_bare_child(ceria_scheduler *scheduler,
                                                               ceria__frame *frame, const ceria_job *job) {
    ceria__scope *const scope = ceria__scope_of(scheduler, frame, NULL);
    return CERIA__RARELY(!scope) ? spawn_any(scheduler, job)
                                 : spawn_bare_call(scope, frame, job, BARE_CHILD_WITHOUT_WAITS);
}

ceria_handle ceria_spawn(ceria_scheduler *scheduler, const ceria_job *job) {
    if (!is_bare_call(job) || !ceria__is_usable(scheduler) || scheduler->default_device)
        return spawn_any(scheduler, job);
    ceria__frame *const frame = ceria__frame_in(scheduler);
    return frame && !frame->is_callback && !job->wait_count ? spawn_bare_child(scheduler, frame, job)
                                                            : spawn_bare_call_anywhere(scheduler, frame, job);
}

ceria_status ceria_try_spawn(ceria_scheduler *scheduler, const ceria_job *job, ceria_handle *handle,
                             ceria_error *error) {
    ceria_handle spawned = {0, 0};
    const ceria_status status = spawn(scheduler, job, false, &spawned, error);
    if (handle)
        *handle = spawned;
    return status;
}
