#include "device_job.h"

#include "copies.h"
#include "placement.h"

ceria_status ceria__choose_device(ceria_scheduler *scheduler, ceria__descriptor *descriptor,
                                  ceria_error *error) {
    const ceria_job *const job = descriptor->source;
    ceria__device *device = scheduler->default_device;
    const ceria_status status =
        job->device ? ceria__open_device(scheduler, job->device, &device, error) : CERIA_OK;
    const bool is_one_cpu_call = !(job->range[0] | job->range[1] | job->range[2]) && !descriptor->task->grain;
    if (status == CERIA_OK && device && !is_one_cpu_call)
        descriptor->kind_data = ceria__device_for(scheduler->devices, device, descriptor->task);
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

/* Returns false if the job should run on the CPU after all. */
static bool run_on_device(ceria__worker *worker, const ceria__job *job, ceria_status *status,
                          ceria_error *error) {
    const bool has_callback = ceria__job_extras(job)->done;
    ceria__attempt attempt = {.part = ceria__whole_part(job),
                              .device = ceria__job_extras(job)->kind_data,
                              .waits = has_callback,
                              .error = error};
    if (attempt.device->backend) {
        *status = ceria__try_device(&attempt);
        if (*status == CERIA_NO_MEMORY && !attempt.has_begun && job->task->run)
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

static ceria__job *run_started(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                               ceria_error *error) {
    if (job->flags & CERIA__IS_EMPTY)
        return ceria__finish_job(worker, job, CERIA_OK, error, goal);
    ceria_status status = CERIA_OK;
    return run_timed(worker, job, &status, error) ? ceria__finish_job(worker, job, status, error, goal)
                                                  : ceria__run_on_cpu(worker, job, goal, error);
}

ceria__job *ceria__run_device_job(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                  ceria_error *error) {
    return ceria__start_job(worker, job, goal, error, run_started);
}
