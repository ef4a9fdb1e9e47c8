/* Asynchronous jobs: a body returns CERIA_BUSY to pause, and is called again after ceria_resume.
 *
 * Invariant: each pause has two events, the body's return and the call of ceria_resume, which come in either
 * order. Each adds 1 to `arrivals`. The thread that comes second continues the job, so exactly one does. */
#include "work.h"

static atomic_uint *arrivals_of(const ceria__job *job) {
    return &ceria__extras_of(job)->arrivals;
}

static bool arrives_second(const ceria__job *job) {
    return atomic_fetch_add(arrivals_of(job), 1) % 2;
}

void ceria_resume(ceria_async_job *async_job) {
    ceria__job *const job = (ceria__job *)async_job;
    if (arrives_second(job))
        ceria__offer_jobs(job->scope, NULL, &(ceria__job_list){job, job, 1});
}

static ceria__job *run_until_paused(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                    ceria_error *error) {
    ceria_call call;
    ceria__make_call(&call, worker, job, error);
    ceria__slice slice;
    ceria__begin_slice(worker, &slice, job);
    do
        error->status = ceria__call_body(worker, job, &call);
    while (error->status == CERIA_BUSY && arrives_second(job));
    ceria__end_slice(worker, &slice);
    return error->status == CERIA_BUSY ? NULL : ceria__notify_and_end(worker, job, error, goal);
}

/* The job must run even if a device cannot return its data, so that error goes to the next wait. A callback
 * may read what the jobs in `wait_for` wrote. */
static ceria__job *start(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                         ceria_error *error) {
    const ceria__features *const features = worker->scheduler->features;
    if (job->flags & CERIA__HAS_BUFFERS && features->bring_to_host(job, error) != CERIA_OK)
        ceria_refuse(worker->scheduler, error);
    if (job->flags & CERIA__HAS_BUFFERS && ceria__extras_of(job)->done)
        features->write_back(worker->scheduler, false, NULL);
    ceria__trace_job(worker, job);
    return run_until_paused(worker, job, goal, error);
}

ceria__job *ceria__run_async_job(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                 ceria_error *error) {
    if (ceria__load_relaxed(arrivals_of(job)))
        return run_until_paused(worker, job, goal, error);
    if (job->flags & CERIA__HAS_BUFFERS && worker->scheduler->features->defer_for_host(job, start))
        return NULL;
    return start(worker, job, goal, error);
}
