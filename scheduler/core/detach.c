/* A job's `kind_data` is its token, from ceria_detach until the job is finished.
 *
 * Invariant: the body's return and the call of ceria_complete come in either order, and each adds 1 to
 * `arrivals`. The thread that comes first no longer touches the token. If the body's comes second, it
 * finishes the job. Otherwise ceria_complete queues the job again, so that a worker does. */
#include "detach.h"

#include "work.h"

#include <stdlib.h>

struct ceria_token {
    ceria__job *job;
    atomic_uint arrivals;
    atomic_bool is_queued; /* ceria_complete has stopped using the scheduler, which may now be closed */
    ceria_error of_body, of_completion;
};

static ceria_token *refuse(const ceria_call *call, ceria_status status, const char *message) {
    if (call)
        ceria_set_error(call->error, status, "%s", message);
    return NULL;
}

ceria_token *ceria_detach(const ceria_call *call) {
    const ceria__frame *const frame = call ? ceria__frame_in(call->scheduler) : NULL;
    if (!frame || frame->is_callback || frame->job->kind != CERIA__DETACHABLE_JOB)
        return refuse(call, CERIA_INVALID,
                      "ceria_detach is only for the body of a task that declares DETACHES");
    ceria__extras *const extras = ceria__extras_of(frame->job);
    if (extras->kind_data)
        return refuse(call, CERIA_INVALID, "a body may call ceria_detach only once");
    ceria_token *const token = calloc(1, sizeof *token);
    if (!token)
        return refuse(call, CERIA_NO_MEMORY, "no memory to detach the job");
    token->job = frame->job;
    if (call->scheduler->checks)
        atomic_fetch_add(&call->scheduler->checker.detached_jobs, 1);
    return extras->kind_data = token;
}

static bool arrives_second(ceria_token *token) {
    return atomic_fetch_add(&token->arrivals, 1) == 1;
}

void ceria_complete(ceria_token *token, ceria_status status, const char *message) {
    if (!token)
        return;
    if (status != CERIA_OK)
        ceria_set_error(&token->of_completion, status, "%s", message ? message : "");
    if (!arrives_second(token))
        return;
    ceria__offer_jobs(token->job->scope, NULL, &(ceria__job_list){token->job, token->job, 1});
    atomic_store(&token->is_queued, true);
}

bool ceria_token_is_cancelled(const ceria_token *token) {
    return token && ceria__is_job_cancelled(token->job);
}

static ceria__job *finish(ceria__worker *worker, ceria_token *token, const ceria__goal *goal,
                          ceria_error *error) {
    ceria__job *const job = token->job;
    *error = token->of_body.status != CERIA_OK ? token->of_body : token->of_completion;
    ceria__extras_of(job)->kind_data = NULL; /* a graph's node runs again */
    free(token);
    if (worker->scheduler->checks)
        atomic_fetch_sub(&worker->scheduler->checker.detached_jobs, 1);
    return ceria__finish_job(worker, job, error->status, error, goal);
}

static ceria__job *run_body(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                            ceria_error *error) {
    if (job->flags & CERIA__HAS_BUFFERS && worker->scheduler->features->bring_to_host(job, error) != CERIA_OK)
        return ceria__finish_job(worker, job, error->status, error, goal);
    ceria_call call;
    ceria__make_call(&call, worker, job, error);
    ceria__slice slice;
    ceria__begin_slice(worker, &slice, job);
    const ceria_status status = ceria__call_body(worker, job, &call);
    ceria__end_slice(worker, &slice);
    ceria_token *const token = ceria__extras_of(job)->kind_data;
    if (!token)
        return ceria__finish_job(worker, job, status, error, goal);
    if (status != CERIA_OK)
        ceria_set_error(&token->of_body, status, "%s", error->message);
    return arrives_second(token) ? finish(worker, token, goal, error) : NULL;
}

ceria__job *ceria__run_detachable_job(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                      ceria_error *error) {
    ceria_token *const token = ceria__extras_of(job)->kind_data;
    if (!token)
        return ceria__start_job(worker, job, goal, error, run_body);
    for (unsigned turn = 0; !atomic_load(&token->is_queued); turn++)
        ceria__back_off(turn);
    return finish(worker, token, goal, error);
}
