/* Makes progress on MPI requests, without a thread that spins.
 *
 * Idle workers poll. A progress thread polls too, between sleeps that grow while nothing happens. It
 * sleeps until woken once nothing has been in flight for a while.
 *
 * Invariant: MPI is called only under the mutex, and never again once it has reported an error. */
#ifndef CERIA_MPI_PROGRESS_H
#define CERIA_MPI_PROGRESS_H

#include <ceria/layer.h>
#include <ceria/layer_support.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>

enum { CERIA__REQUESTS = 2 };

/* Requests that are waited for together. When they have ended, `async_job` is resumed. If there is none, a
 * detached operation is freed, and any other wakes ceria__await_operation. */
typedef struct ceria__operation {
    struct ceria__operation *next;
    MPI_Request requests[CERIA__REQUESTS];
    /* Optional, and called under the mutex whenever there are no requests, until it clears itself. It may
     * start more, which then need no free worker. */
    void (*continuation)(struct ceria__operation *operation);
    ceria_async_job *async_job;
    bool is_detached;
    bool may_cancel; /* a receive that is cancelled if the ranks diverge */
    bool has_ended;
    void *staging; /* freed with a detached one */
} ceria__operation;

typedef struct ceria__progress {
    pthread_mutex_t mutex;
    pthread_cond_t wake_up, has_ended;
    pthread_t thread;
    MPI_Comm messages;
    ceria__operation *first, **end;
    uint64_t last_activity, starved_since;
    bool shares_cores; /* with other ranks */
    bool is_asleep, is_stopping;
    atomic_bool has_operations;
    atomic_bool is_unattended;       /* the workers have gone to sleep, so the thread must be prompt */
    atomic_bool has_diverged;        /* the ranks' programs differ: whatever arrives is thrown away */
    atomic_bool is_lost;             /* MPI has failed, or the group has left it */
    char loss[MPI_MAX_ERROR_STRING]; /* MPI's error message */
} ceria__progress;

bool ceria__start_progress(ceria__progress *progress, MPI_Comm messages, bool shares_cores);
void ceria__stop_progress(ceria__progress *progress);

/* Takes the mutex and clears the requests, for the caller to start some. False, and unlocked, if MPI is lost.
 */
bool ceria__begin_operation(ceria__progress *progress, ceria__operation *operation);

/* Checks the code that an MPI call returned. The caller holds the mutex. Returns false once MPI has failed.
 */
bool ceria__mpi_succeeded(ceria__progress *progress, int code);

/* Checks the allocation for an arriving message. The caller holds the mutex, and must try again at the next
 * poll if this returns false. The sender cannot be told, so after two seconds without memory MPI counts as
 * failed. */
bool ceria__has_room(ceria__progress *progress, const void *room);

/* Adds an operation whose requests have been started. The caller holds the mutex. Except in a continuation,
 * it must call ceria__launch_operation afterwards. */
void ceria__add_operation(ceria__progress *progress, ceria__operation *operation);

/* Adds the operation, unless it is NULL, and gives up the mutex. The operation ends even if MPI is lost,
 * perhaps before this returns. */
void ceria__launch_operation(ceria__progress *progress, ceria__operation *operation);

/* Blocks until the operation has ended, or all have if it is NULL. False if MPI is lost. */
bool ceria__await_operation(ceria__progress *progress, const ceria__operation *operation);

void ceria__poll_when_idle(ceria__progress *progress);

/* For a worker that is about to sleep. Returns false while a message is likely to arrive soon. */
bool ceria__stop_polling(ceria__progress *progress);

/* Cancels the receives that allow it. Later messages are received and discarded, so that their senders can
 * finish. The caller holds the mutex. */
void ceria__mark_diverged(ceria__progress *progress);

/* After this, MPI is not called again. */
void ceria__leave_mpi(ceria__progress *progress);

/* A count and a type for any number of bytes, as MPI's counts end at 2^31. */
typedef struct ceria__run {
    int count;
    MPI_Datatype type;
} ceria__run;

/* Under the mutex. With `is_one_item` the count is 1. A run may be freed as soon as its request has begun. */
bool ceria__describe_run(ceria__progress *progress, size_t bytes, bool is_one_item, ceria__run *run);
void ceria__free_run(ceria__run *run);

/* Under the mutex: starts a send or a receive of any size on `messages`. */
void ceria__start_transfer(ceria__progress *progress, bool is_send, void *data, size_t bytes, int peer,
                           int tag, MPI_Request *request);

#endif
