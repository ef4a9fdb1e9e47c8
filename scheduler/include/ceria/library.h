/* For the authors of libraries that are built on Ceria, as libceria-tasks is. Programs need none of this.
 *
 * A library call that returns with its result cannot simply spawn jobs and wait for them. Its caller may be
 * recording a graph, may be a callback, which cannot wait, or may be a task body whose memory is wrapped
 * already. And a wait would run other people's jobs. Immediate mode avoids all of that. */
#ifndef CERIA_LIBRARY_H
#define CERIA_LIBRARY_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ceria_context {
    CERIA_IN_PROGRAM, /* also while recording, and in a callback on a libuv loop */
    CERIA_IN_BODY,
    CERIA_IN_CALLBACK, /* on a worker */
    CERIA_IN_IMMEDIATE_MODE
} ceria_context;

/* Says where the calling thread is, as far as this scheduler is concerned. */
CERIA_API ceria_context ceria_get_context(const ceria_scheduler *scheduler);

enum { CERIA_MAX_IMMEDIATE_WRAPS = 16, CERIA_SMALL_JOB_BYTES = 16 << 10 };

typedef enum ceria_job_size {
    CERIA_LARGE_JOBS, /* idle workers help with each job's range */

    /* Jobs stay on the calling thread. The first CERIA_SMALL_JOB_BYTES that ceria_alloc gives come from the
     * stack, and count as wraps: so do not keep any buffer. */
    CERIA_SMALL_JOBS
} ceria_job_size;

/* Calls `function` in immediate mode. Any thread may do this, in any context. Until `function` returns, the
 * thread's calls on this scheduler change as follows:
 *
 * - ceria_spawn and ceria_for run their job at once, and return when it has ended. The thread runs no other
 *   job and waits for none. Nothing is recorded, and on several ranks the job runs on this one. A job may
 * have no `done` and no `wait_for`, and its handle's id is 0.
 * - These jobs are not ordered with pending ones. You must know that no pending job writes their views, or
 *   reads their outputs.
 * - ceria_wrap and ceria_wrap_const accept memory that is wrapped already, and allocate nothing. Such a
 * buffer is written back and freed when `function` returns. There may be CERIA_MAX_IMMEDIATE_WRAPS of them.
 * - ceria_alloc gives a buffer that lasts until it is freed. Any body or callback may later use or free it.
 * - ceria_free frees at once, so no pending job may use the buffer.
 * - After a job or a call has failed, later jobs are skipped until ceria_acquire or a wait reports the
 * failure.
 *
 * Returns the status of `function`, or if that is CERIA_OK, the failure that has not been reported.
 * `function` always gets an `error` to fill, even if the one given here is NULL. */
CERIA_API ceria_status ceria_run_immediately(ceria_scheduler *scheduler, ceria_job_size size,
                                             ceria_status (*function)(void *data, ceria_error *error),
                                             void *data, ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
