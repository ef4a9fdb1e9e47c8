#include "immediate.h"

#include "spawn.h"
#include "worker.h"

#include <stdlib.h>
#include <string.h>

enum { SLOT_NANOSECONDS = 20000, TURNS_PER_CLOCK = 16, STACK_PAYLOAD_BYTES = 4096 };

/* ---- Workers ---- */

/* The backup worker gives the slot up at once if it is idle. */
static ceria__worker *ask_for_caller_slot(ceria_scheduler *scheduler) {
    ceria__worker *worker = ceria__take_caller_slot(scheduler);
    if (worker)
        return worker;
    atomic_fetch_add(&scheduler->waiting_callers, 1);
    ceria__spin_timer wait = {SLOT_NANOSECONDS, .turns_per_clock = TURNS_PER_CLOCK};
    while (!worker && ceria__spin(&wait))
        worker =
            ceria__load_relaxed(&scheduler->is_caller_slot_taken) ? NULL : ceria__take_caller_slot(scheduler);
    atomic_fetch_sub(&scheduler->waiting_callers, 1);
    return worker;
}

/* Holding the caller slot keeps the backup worker from joining a range too, and gives the job a track in the
 * trace. Other jobs leave the slot alone, because returning it may wake a thread. */
ceria__worker *ceria__borrow_worker(ceria__immediate *mode, bool shares_range, ceria_error *error) {
    ceria_scheduler *const scheduler = mode->frame.scheduler;
    ceria__worker *worker = mode->frame.worker;
    if (!worker && ((shares_range && mode->size == CERIA_LARGE_JOBS) || scheduler->tracer))
        worker = ask_for_caller_slot(scheduler);
    if (!worker && !(worker = ceria__take_extra_worker(scheduler)))
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory to run a job on the calling thread");
    return worker;
}

void ceria__return_worker(ceria__immediate *mode, ceria__worker *worker) {
    if (worker == mode->frame.worker)
        return;
    if (worker == worker->scheduler->workers)
        ceria__return_caller_slot(worker);
    else
        atomic_store_explicit(&worker->is_lent, false, memory_order_release);
}

/* ---- Jobs ---- */

/* The job is logged without its views, which order nothing. It takes the next id of a free record. */
static void log_job(ceria__worker *worker, ceria__job *job) {
    ceria__pool *const pool = &worker->scheduler->pool;
    ceria__job *const record = ceria__take_record(pool, &worker->cache);
    if (record) {
        ceria__store_relaxed(&job->state, ceria__job_id(record) + CERIA__GENERATION);
        atomic_store_explicit(&record->state, ceria__job_id(job) | CERIA__ENDED, memory_order_release);
        ceria__give_record(pool, &worker->cache, record);
    }
    ceria__trace_job(worker, job);
}

static CERIA__INLINE ceria_status call_all(const ceria__immediate *mode, ceria__worker *worker,
                                           ceria__job *job, ceria_error *error) {
    if (job->flags & CERIA__HAS_CHUNKS)
        return ceria__run_whole_range(worker, job, mode->size == CERIA_LARGE_JOBS, error);
    ceria_call call;
    ceria__slice slice;
    ceria__make_call(&call, worker, job, error);
    ceria__begin_slice(worker, &slice, job);
    const ceria_status status = ceria__call_body(worker, job, &call);
    ceria__end_slice(worker, &slice);
    return status;
}

static ceria_status run_record(const ceria__immediate *mode, ceria__worker *worker, ceria__job *job,
                               ceria_error *error) {
    ceria_scheduler *const scheduler = worker->scheduler;
    ceria_status status = CERIA_OK;
    if (job->kind == CERIA__DEVICE_JOB) {
        job->scope = &scheduler->root; /* unlike a child, it may leave its data on the device */
        if (scheduler->features->try_device(worker, job, &status, error))
            return status;
        job->scope = mode->frame.scope;
    }
    if (job->flags & CERIA__HAS_BUFFERS && scheduler->features->bring_to_host(job, error) != CERIA_OK)
        return error->status;
    if (!CERIA__RARELY(job->flags & CERIA__ACCUMULATES))
        return call_all(mode, worker, job, error);
    if ((status = scheduler->features->open_copies(job, error)) == CERIA_OK &&
        !(job->flags & CERIA__IS_EMPTY))
        status = call_all(mode, worker, job, error);
    scheduler->features->close_copies(job, status == CERIA_OK);
    return status;
}

ceria_status ceria__run_now(ceria__immediate *mode, ceria__worker *worker,
                            const ceria__descriptor *descriptor, ceria_error *error) {
    const size_t views = descriptor->in_count + descriptor->out_count, params = descriptor->task->params_size;
    const size_t bytes = sizeof(ceria__extras) + ceria__bytes_before_params(views, 0) + params;
    _Alignas(ceria__extras) char local[STACK_PAYLOAD_BYTES];
    ceria__extras *const extras = bytes <= sizeof local ? (ceria__extras *)local : malloc(bytes);
    if (!extras)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a job's params");
    ceria__job job; /* only the members that a running job needs are set */
    job.flags = descriptor->flags & (CERIA__HAS_CHUNKS | CERIA__IS_EMPTY | CERIA__ACCUMULATES);
    job.kind = descriptor->kind == CERIA__DEVICE_JOB ? CERIA__DEVICE_JOB : CERIA__PLAIN_JOB;
    job.task = descriptor->task;
    job.scope = mode->frame.scope;
    job.spans = ceria__payload_spans(extras);
    job.wait_count = 0;
    job.fp_mode = ceria__get_fp_mode();
    job.in_count = job.out_count = 0;
    atomic_init(&job.state, 0);
    atomic_init(&job.sequence, CERIA__CHILD_SEQUENCE);
    memcpy(job.range, descriptor->range, sizeof job.range);
    if (CERIA__RARELY(worker->log))
        log_job(worker, &job);

    job.in_count = (uint16_t)descriptor->in_count;
    job.out_count = (uint16_t)descriptor->out_count;
    memcpy(job.spans, ceria__spans_of(descriptor), views * sizeof *job.spans);
    if (params)
        memcpy(ceria__job_params(&job), descriptor->source->params, params);
    if (job.kind == CERIA__DEVICE_JOB || job.flags & CERIA__ACCUMULATES ||
        ceria__load_relaxed(&worker->scheduler->has_devices)) {
        *extras = (ceria__extras){.kind_data = descriptor->kind_data,
                                  .buffers = (ceria_buffer **)ceria__buffers_of(descriptor)};
        job.flags |= CERIA__HAS_EXTRAS | CERIA__HAS_BUFFERS;
    }
    error->message[0] = '\0';
    const ceria_status status = run_record(mode, worker, &job, error);
    if (status != CERIA_OK)
        ceria__name_failure(job.task, status, error);
    if (bytes > sizeof local)
        free(extras);
    return status;
}

static ceria_status run_described(ceria__immediate *mode, const ceria__descriptor *descriptor,
                                  ceria_error *error) {
    if (descriptor->flags & CERIA__IS_EMPTY && !(descriptor->flags & CERIA__ACCUMULATES))
        return CERIA_OK;
    if (descriptor->kind == CERIA__DETACHABLE_JOB)
        return ceria__reject(descriptor->task, error, "in immediate mode, a job cannot detach");
    if (descriptor->source->done || descriptor->source->wait_count)
        return ceria__reject(descriptor->task, error,
                             "in immediate mode, a job may have no done or wait_for");
    ceria__worker *const worker = ceria__borrow_worker(mode, descriptor->flags & CERIA__HAS_CHUNKS, error);
    if (!worker)
        return CERIA_NO_MEMORY;
    const ceria_status status =
        ceria__run_now(mode, worker, descriptor, error ? error : &(ceria_error){.status = CERIA_OK});
    ceria__return_worker(mode, worker);
    return status;
}

ceria_status ceria__spawn_now(ceria__immediate *mode, const ceria_job *job, ceria_error *error) {
    if (mode->failure.status != CERIA_OK)
        return CERIA_OK; /* skipped */
    ceria__descriptor descriptor;
    ceria_status status = ceria__build_descriptor(&mode->frame.scheduler->root, job, &descriptor, error);
    if (status != CERIA_OK)
        return status;
    status = run_described(mode, &descriptor, error);
    ceria__end_descriptor(&descriptor);
    return status;
}

/* ---- Entering and leaving ---- */

ceria_context ceria_get_context(const ceria_scheduler *scheduler) {
    const ceria__frame *const frame = ceria__frame_in(scheduler);
    return !frame                ? CERIA_IN_PROGRAM
           : frame->is_immediate ? CERIA_IN_IMMEDIATE_MODE
           : frame->is_callback  ? CERIA_IN_CALLBACK
                                 : CERIA_IN_BODY;
}

/* Brings the results back from devices, even after a failure. Returns the first failure. */
static ceria_status drop_buffers(ceria__immediate *mode, ceria_status status, ceria_error *error) {
    const ceria__features *const features = mode->frame.scheduler->features;
    for (ceria_buffer *buffer = mode->buffers; buffer < mode->buffers + mode->buffer_count; buffer++) {
        if (!atomic_load(&buffer->copies))
            continue;
        if (buffer->is_wrapped && status == CERIA_OK)
            status = features->hand_back(buffer, error);
        const ceria_status dropped = features->drop_copies(buffer, status ? NULL : error);
        status = status ? status : dropped;
    }
    return status;
}

ceria_status ceria_run_immediately(ceria_scheduler *scheduler, ceria_job_size size,
                                   ceria_status (*function)(void *, ceria_error *), void *data,
                                   ceria_error *error) {
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    ceria_error unread;
    error = error ? error : &unread;
    ceria__frame *const around = ceria__frame_in(scheduler);
    ceria__immediate mode; /* large, so not zeroed */
    mode.frame = (ceria__frame){.scheduler = scheduler,
                                .worker = around ? around->worker : NULL,
                                .scope = ceria__scope_of(scheduler, around, error),
                                .is_callback = true, /* it is no body, and has no children to wait for */
                                .is_immediate = true,
                                .outer = ceria__innermost};
    if (!mode.frame.scope)
        return ceria__why_no_scope(scheduler);
    mode.size = size;
    mode.buffer_count = mode.memory_used = 0;
    mode.failure.status = CERIA_OK;
    ceria__innermost = &mode.frame;
    const ceria_status status = function(data, error);
    ceria__innermost = mode.frame.outer;
    return drop_buffers(&mode, status ? status : ceria__report_immediate(&mode, error), error);
}
