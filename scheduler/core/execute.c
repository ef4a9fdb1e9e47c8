/* Takes one job from ready to ended. */
#include "../base/stack.h"
#include "backlog.h"
#include "callback.h"
#include "work.h"

static __attribute__((noinline)) ceria_status call_timed(ceria__worker *worker, ceria__job *job,
                                                         ceria_call *call, bool is_logged) {
    if (worker->log)
        return worker->scheduler->features->call_traced(worker, job, call, is_logged);
    worker->until_sample = UINT8_MAX; /* so that its children are not timed too */
    const uint64_t start = ceria__now();
    const ceria_status status = ceria__call_body(worker, job, call);
    ceria__note_sample(worker, job, ceria__now() - start);
    return status;
}

static CERIA__INLINE ceria_status call_once(ceria__worker *worker, ceria__job *job, bool is_logged,
                                            ceria_error *error) {
    ceria_call call;
    ceria__make_call(&call, worker, job, error);
    return CERIA__RARELY(worker->until_sample-- == 0) ? call_timed(worker, job, &call, is_logged)
                                                      : ceria__call_body(worker, job, &call);
}

/* True if the worker should not take another job when this one ends. */
static bool is_goal_near(const ceria__goal *goal, const ceria__job *ending) {
    return goal->record == ending || ceria__should_leave(goal);
}

static CERIA__INLINE ceria__job *end(ceria__worker *worker, ceria__job *job, const ceria__goal *goal) {
    return ceria__end_job(worker, job, !is_goal_near(goal, job),
                          goal->kind == CERIA__WHILE_FINE_GRAINED && goal->scope->depth == 0);
}

ceria__job *ceria__notify_and_end(ceria__worker *worker, ceria__job *job, const ceria_error *outcome,
                                  const ceria__goal *goal) {
    const ceria__extras *const extras = ceria__job_extras(job);
    ceria__completion *const completion = extras ? extras->completion : NULL;
    if (completion)
        ceria__fill_completion(completion, job, outcome);
    else if (extras && extras->done)
        ceria__call_back(worker, job, outcome);
    ceria__job *const next = end(worker, job, goal);
    if (completion)
        ceria__post_completion(worker->scheduler->loop, completion);
    return next;
}

void ceria__fail_job(const ceria__job *job, ceria_status status, ceria_error *error) {
    ceria__name_failure(job->task, status, error);
    ceria__note_failure(job, error);
}

ceria__job *ceria__finish_job(ceria__worker *worker, ceria__job *job, ceria_status status, ceria_error *error,
                              const ceria__goal *goal) {
    static const ceria_error success = {CERIA_OK, ""};
    if (CERIA__RARELY(job->flags & CERIA__UPDATES))
        return worker->scheduler->features->finish_update(worker, job, status, error, goal);
    if (status == CERIA_OK)
        return ceria__notify_and_end(worker, job, &success, goal);
    ceria__fail_job(job, status, error);
    return ceria__notify_and_end(worker, job, error, goal);
}

bool ceria__skip_or_cancel(const ceria__job *job, ceria_error *error) {
    if (ceria__check_inputs(job, error) != CERIA_OK)
        return true;
    if (!ceria__is_job_cancelled(job))
        return false;
    error->message[0] = '\0';
    ceria__fail_job(job, CERIA_CANCELLED, error);
    return true;
}

ceria__job *ceria__start_job(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                             ceria_error *error, ceria__job_runner *run) {
    if (!ceria__may_start(job, error))
        return ceria__notify_and_end(worker, job, error, goal);
    ceria__trace_job(worker, job);
    return run(worker, job, goal, error);
}

static ceria__job *run_body(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                            ceria_error *error) {
    const ceria_scheduler *const scheduler = worker->scheduler;
    const unsigned flags = job->flags;
    if (flags & CERIA__IS_EMPTY && !(flags & CERIA__ACCUMULATES))
        return ceria__finish_job(worker, job, CERIA_OK, error, goal);
    if (flags & CERIA__HAS_BUFFERS && scheduler->features->bring_to_host(job, error) != CERIA_OK)
        return ceria__finish_job(worker, job, error->status, error, goal);
    if (flags & CERIA__ACCUMULATES) { /* even an empty range may overwrite an accumulator */
        const ceria_status status = scheduler->features->open_copies(job, error);
        if (status != CERIA_OK || flags & CERIA__IS_EMPTY)
            return ceria__finish_job(worker, job, status, error, goal);
    }
    if (scheduler->checks && flags & CERIA__HAS_BUFFERS && !(flags & CERIA__IS_PARTITION))
        return ceria__finish_job(worker, job, ceria__call_checked(worker, job, error), error, goal);
    if (flags & CERIA__HAS_CHUNKS)
        return ceria__run_range(worker, job, goal);
    return ceria__finish_job(worker, job, call_once(worker, job, true, error), error, goal);
}

/* The job may have been cancelled while it waited for a device. */
static ceria__job *resume_on_cpu(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                 ceria_error *error) {
    return job->kind != CERIA__INTERNAL_JOB && ceria__is_job_cancelled(job)
               ? ceria__finish_job(worker, job, CERIA_CANCELLED, error, goal)
               : run_body(worker, job, goal, error);
}

ceria__job *ceria__run_on_cpu(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                              ceria_error *error) {
    if (job->flags & CERIA__HAS_BUFFERS && worker->scheduler->features->defer_for_host(job, resume_on_cpu))
        return NULL;
    return run_body(worker, job, goal, error);
}

ceria__job *ceria__run_internal_job(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                    ceria_error *error) {
    ceria__trace_job(worker, job);
    return ceria__run_on_cpu(worker, job, goal, error);
}

static __attribute__((noinline)) ceria__job *run_special(ceria__worker *worker, ceria__job *job,
                                                         const ceria__goal *goal, ceria_error *error) {
    error->message[0] = '\0';
    if (job->flags & CERIA__HAS_EXTRAS && ceria__extras_of(job)->deferral)
        return worker->scheduler->features->resume_deferred(worker, job, goal, error);
    if (job->kind == CERIA__PLAIN_JOB)
        return ceria__start_job(worker, job, goal, error, ceria__run_on_cpu);
    return worker->scheduler->features->kinds[job->kind].run(worker, job, goal, error);
}

static ceria__job *run_job(ceria__worker *worker, ceria__job *job, const ceria__goal *goal) {
    ceria_error error;
    if (!ceria__is_single_call(job))
        return run_special(worker, job, goal, &error);
    if (CERIA__RARELY(!ceria__may_start(job, &error)))
        return ceria__notify_and_end(worker, job, &error, goal);
    const ceria_status status = call_once(worker, job, false, &error);
    return CERIA__RARELY(status) ? ceria__finish_job(worker, job, status, &error, goal)
                                 : end(worker, job, goal);
}

static void run_here(ceria__worker *worker, ceria__job *job, const ceria__goal *goal) {
    while (job)
        job = run_job(worker, job, goal);
}

typedef struct moved_run {
    ceria__frame *frame;
    ceria__worker *worker;
    ceria__job *job;
    const ceria__goal *goal;
} moved_run;

static void *run_moved(void *argument) {
    const moved_run *const run = argument;
    ceria__innermost = run->frame;
    run_here(run->worker, run->job, run->goal);
    return NULL;
}

static __attribute__((noinline)) void run_on_new_stack(ceria__worker *worker, ceria__job *job,
                                                       const ceria__goal *goal) {
    if (!job || ceria__call_on_new_stack(run_moved, &(moved_run){ceria__innermost, worker, job, goal}))
        return;
    worker->is_stack_full = true;
    run_here(worker, job, goal);
    worker->is_stack_full = false;
}

void ceria__run_jobs(ceria__worker *worker, ceria__job *job, const ceria__goal *goal) {
    if (ceria__innermost && ceria__is_stack_low())
        run_on_new_stack(worker, job, goal);
    else
        run_here(worker, job, goal);
}

void ceria__run_children(ceria__worker *worker, ceria__scope *scope, uint64_t last) {
    const unsigned fp_mode = ceria__get_fp_mode();
    if (CERIA__RARELY(worker->log || ceria__is_stack_low()))
        return;
    ceria__job *job = ceria__take_serial(scope, false);
    ceria_status status = CERIA_OK;
    ceria_error error;
    ceria_call call;
    ceria__frame frame;
    ceria__enter_frame(&frame, worker);
    /* A job without blockers has been ordered, so another worker is running its siblings. */
    while (job && ceria__is_single_call(job) && job->fp_mode == fp_mode &&
           ceria__load_relaxed(&job->blockers) &&
           !CERIA__RARELY(atomic_load(&scope->has_poison) || ceria__is_job_cancelled(job))) {
        ceria__make_call(&call, worker, job, &error);
        if (CERIA__RARELY((status = ceria__call_in(&frame, job, job->task->run, &call)) != CERIA_OK))
            break;
        job = ceria__end_serial(worker, scope, job, ceria__job_id(job) != last, false, true);
    }
    ceria__innermost = frame.outer;
    if (CERIA__RARELY(job)) {
        const ceria__goal goal = last ? ceria__goal_of_job(scope, last)
                                      : (ceria__goal){.kind = CERIA__UNTIL_FEWER, .scope = scope};
        ceria__run_jobs(worker, status ? ceria__finish_job(worker, job, status, &error, &goal) : job, &goal);
    }
}

bool ceria__run_unended(ceria__worker *worker, ceria__job *job) {
    ceria_error error;
    if (!ceria__may_start(job, &error))
        return false;
    const ceria_status status = call_once(worker, job, false, &error);
    if (CERIA__RARELY(status != CERIA_OK))
        ceria__fail_job(job, status, &error);
    return status == CERIA_OK;
}
