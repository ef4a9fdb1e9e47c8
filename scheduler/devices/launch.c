/* Hands one part of a job to a backend. */
#include "dispatch.h"
#include "transfer.h"

bool ceria__takes_parts(const ceria__device *device, const ceria_task *task) {
    return task->body || ceria__own_body(device->backend, task);
}

ceria_status ceria__launch_part(ceria__attempt *attempt, unsigned queue, const ceria__part *part,
                                const ceria_device_view *views) {
    const ceria__job *const job = part->job;
    ceria__device *const device = attempt->device;
    ceria_launch launch = {.task = job->task,
                           .own_body = ceria__own_body(device->backend, job->task),
                           .in = views,
                           .out = views + job->in_count,
                           .in_count = job->in_count,
                           .out_count = job->out_count,
                           .params = ceria__job_params(job),
                           .range = {job->range[0], job->range[1], job->range[2]},
                           .end = {job->range[0], job->range[1], job->range[2]}};
    launch.begin[ceria__line_axis(job)] = part->begin;
    launch.end[ceria__line_axis(job)] = part->end;
    ceria__slice slice;
    if (device->log)
        ceria__open_slice(device->log, &slice, job);
    const ceria_status status = device->backend->launch(device->handle, queue, &launch, attempt->error);
    ceria__end_command(device, queue, &slice);
    attempt->has_begun |= status == CERIA_OK;
    return status;
}
