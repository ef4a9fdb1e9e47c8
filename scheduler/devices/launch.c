/* Hands one part of a job to a backend. */
#include "dispatch.h"
#include "timestamps.h"

bool ceria__takes_parts(const ceria__device *device, const ceria__job *job) {
    return job->range[0] && !ceria__native_body(device, job->task) &&
           (job->task->body || ceria__own_body(device->backend, job->task));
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
                           .range = {job->range[0] ? job->range[0] : 1, job->range[1], job->range[2]},
                           .end = {job->range[0], job->range[1], job->range[2]},
                           .is_first = !part->begin && !(job->flags & CERIA__IS_PARTITION)};
    launch.begin[ceria__line_axis(job)] = part->begin;
    launch.end[ceria__line_axis(job)] = part->end;
    ceria_native_body *const native = ceria__native_body(device, job->task);
    ceria__timed_command command;
    ceria__begin_launch(device, queue, job, &command);
    attempt->error->message[0] = '\0';
    const ceria_status status =
        native ? device->backend->call_native(device->handle, queue, native, &launch, attempt->error)
               : device->backend->launch(device->handle, queue, &launch, attempt->error);
    ceria__end_command(device, queue, &command);
    attempt->has_begun |= status == CERIA_OK || (native && status != CERIA_NO_MEMORY);
    return status;
}
