#include "device_job.h"

#include "deferral.h"
#include "gather.h"
#include "placement.h"
#include "queues.h"

ceria_status ceria__choose_device(ceria_scheduler *scheduler, ceria__descriptor *descriptor,
                                  ceria_error *error) {
    const ceria_job *const job = descriptor->source;
    ceria__device *device = scheduler->default_device;
    const ceria_status status =
        job->device ? ceria__open_device(scheduler, job->device, &device, error) : CERIA_OK;
    const bool has_range = job->range[0] | job->range[1] | job->range[2] || descriptor->task->grain;
    if (status == CERIA_OK && device)
        descriptor->kind_data = ceria__device_for(scheduler->devices, device, descriptor->task, has_range);
    if (descriptor->kind_data) {
        descriptor->kind = CERIA__DEVICE_JOB;
        descriptor->flags |= CERIA__HAS_EXTRAS | CERIA__HAS_BUFFERS;
    }
    return status;
}

/* When a callback runs, the job's wrapped outputs must be on the host. */
static ceria_status copy_outputs_to_host(const ceria__job *job, ceria_error *error) {
    const ceria__part whole = ceria__whole_part(job);
    ceria_status status = CERIA_OK;
    for (size_t i = job->in_count; i < ceria__view_count(job) && status == CERIA_OK; i++) {
        ceria__use use = ceria__use_of(&whole, i);
        use.is_read = true;
        if (use.area.width && use.buffer->is_wrapped && atomic_load(&use.buffer->copies))
            status = ceria__gather(&use, NULL, error);
    }
    return status;
}

/* A device takes a job without a range as one index. */
static ceria__attempt attempt_at(const ceria__job *job, ceria_error *error) {
    ceria__attempt attempt = {
        .part = ceria__whole_part(job), .device = ceria__extras_of(job)->kind_data, .error = error};
    attempt.part.end += job->range[0] == 0;
    return attempt;
}

static bool falls_back_to_cpu(const ceria__attempt *attempt, ceria_status status) {
    return status == CERIA_NO_MEMORY && !attempt->has_begun && attempt->part.job->task->run;
}

/* Returns false if the job should run on the CPU after all. */
static bool run_on_device(ceria__worker *worker, const ceria__job *job, ceria_status *status,
                          ceria_error *error) {
    const bool has_callback = ceria__job_extras(job)->done;
    ceria__attempt attempt = attempt_at(job, error);
    attempt.waits = has_callback;
    if (attempt.device->backend) {
        *status = ceria__try_device(&attempt);
        if (falls_back_to_cpu(&attempt, *status))
            return false;
    } else if (!ceria__run_anywhere(worker, &attempt, status)) {
        return false;
    }
    if (*status == CERIA_OK && has_callback)
        *status = copy_outputs_to_host(job, error);
    return true;
}

static bool run_timed(ceria__worker *worker, const ceria__job *job, ceria_status *status,
                      ceria_error *error) {
    ceria__slice slice;
    ceria__begin_slice(worker, &slice, job);
    const bool has_run = run_on_device(worker, job, status, error);
    ceria__end_slice(worker, &slice);
    if (!has_run)
        error->message[0] = '\0';
    return has_run;
}

bool ceria__try_named_device(ceria__worker *worker, const ceria__job *job, ceria_status *status,
                             ceria_error *error) {
    return ceria__job_device(job)->backend && run_timed(worker, job, status, error);
}

static ceria__job *finish_deferred(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                   ceria_error *error) {
    return ceria__finish_job(worker, job, error->status, error, goal);
}

static bool copy_back_for_callback(ceria__deferral *deferral) {
    ceria__device *const device = deferral->target;
    pthread_mutex_lock(&device->mutex);
    ceria__await_command(device, deferral->command, NULL);
    const ceria_status status = ceria__check_health(device, &deferral->error);
    pthread_mutex_unlock(&device->mutex);
    deferral->error.status = status ? status : copy_outputs_to_host(deferral->job, &deferral->error);
    return true;
}

static bool launch_deferred(ceria__deferral *deferral) {
    const ceria__job *const job = deferral->job;
    ceria__attempt attempt = attempt_at(job, &deferral->error);
    const ceria_status status = ceria__is_job_cancelled(job) ? CERIA_CANCELLED : ceria__try_device(&attempt);
    deferral->error.status = status;
    if (falls_back_to_cpu(&attempt, status)) {
        deferral->error = (ceria_error){CERIA_OK, ""};
        deferral->resume = ceria__run_on_cpu;
    }
    if (status != CERIA_OK || !ceria__extras_of(job)->done)
        return true;
    deferral->step = copy_back_for_callback;
    deferral->command = attempt.command;
    deferral->awaited = deferral->device == deferral->target ? attempt.command : 0;
    return false;
}

/* A job with a callback, and one that is streamed, ends only when the device has run it. */
static bool defer_launch(ceria__job *job) {
    ceria__device *const target = ceria__extras_of(job)->kind_data;
    if (!target->backend || job->scope->depth)
        return false;
    ceria__device *device = ceria__find_obstacle(job, target);
    if (!device && (ceria__extras_of(job)->done || !ceria__can_reside(job, target)))
        device = target;
    return device && ceria__defer(&(ceria__deferral){.device = device,
                                                     .job = job,
                                                     .target = target,
                                                     .step = launch_deferred,
                                                     .resume = finish_deferred});
}

static ceria__job *run_started(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                               ceria_error *error) {
    if (job->flags & CERIA__IS_EMPTY)
        return ceria__finish_job(worker, job, CERIA_OK, error, goal);
    if (defer_launch(job))
        return NULL;
    ceria_status status = CERIA_OK;
    return run_timed(worker, job, &status, error) ? ceria__finish_job(worker, job, status, error, goal)
                                                  : ceria__run_on_cpu(worker, job, goal, error);
}

ceria__job *ceria__run_device_job(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                  ceria_error *error) {
    return ceria__start_job(worker, job, goal, error, run_started);
}
