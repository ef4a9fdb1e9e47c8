#include "progress.h"

#include <limits.h>
#include <stdlib.h>

/* Times are in nanoseconds. */
enum {
    SHORT_SPIN = 150000, /* as long as any idle worker's */
    LONG_SPIN =
        2000000, /* on cores of its own: a rank that wakes late would put the others to sleep in turn */
    PROMPT_SLEEP = 50000,      /* the shortest sleep while the workers sleep */
    BACKGROUND_SLEEP = 500000, /* the shortest sleep while they work or poll */
    LONGEST_SLEEP = 4000000,
    SLEEP_DIVISOR = 8,       /* a sleep lasts this fraction of the time since the last activity */
    IDLE_TIMEOUT = 30000000, /* the thread polls this long with nothing in flight, so that steady traffic need
                                not wake it */
    MOVED_BYTES = 100000,    /* a poll that took so long has copied some, and there may be more */
    MEMORY_TIMEOUT = 2000000000, /* how long a receive waits for other messages to free memory */
    BATCH = 32,
};

bool ceria__mpi_succeeded(ceria__progress *progress, int code) {
    if (code != MPI_SUCCESS && !atomic_load(&progress->is_lost)) {
        MPI_Error_string(code, progress->loss, &(int){0});
        atomic_store(&progress->is_lost, true);
    }
    return !atomic_load(&progress->is_lost);
}

bool ceria__has_room(ceria__progress *progress, const void *room) {
    if (room)
        progress->starved_since = 0;
    else if (!progress->starved_since)
        progress->starved_since = ceria_nanoseconds();
    else if (ceria_nanoseconds() - progress->starved_since >= MEMORY_TIMEOUT)
        ceria__mpi_succeeded(progress, MPI_ERR_NO_MEM);
    return room != NULL;
}

static void end_operation(ceria__progress *progress, ceria__operation *operation) {
    if (operation->async_job) {
        ceria_resume(operation->async_job);
    } else if (operation->is_detached) {
        free(operation->staging);
        free(operation);
    } else {
        operation->has_ended = true;
    }
    pthread_cond_broadcast(&progress->has_ended);
}

void ceria__add_operation(ceria__progress *progress, ceria__operation *operation) {
    operation->next = NULL;
    *progress->end = operation;
    progress->end = &operation->next;
    atomic_store_explicit(&progress->has_operations, true, memory_order_relaxed);
}

static bool is_pending(const ceria__progress *progress, const ceria__operation *operation) {
    bool has_requests = false;
    for (size_t i = 0; i < CERIA__REQUESTS; i++)
        has_requests |= operation->requests[i] != MPI_REQUEST_NULL;
    return has_requests && !atomic_load(&progress->is_lost);
}

/* Tests a batch of operations from `link` on, and returns the link after those that are left. */
static ceria__operation **test_batch(ceria__progress *progress, ceria__operation **link) {
    MPI_Request requests[BATCH][CERIA__REQUESTS];
    MPI_Status
        statuses[BATCH * CERIA__REQUESTS]; /* GCC takes MPICH's MPI_STATUSES_IGNORE for an empty array */
    int count = 0, ended = 0, indices[BATCH * CERIA__REQUESTS];
    for (const ceria__operation *at = *link; at && count < BATCH; at = at->next, count++)
        for (size_t i = 0; i < CERIA__REQUESTS; i++)
            requests[count][i] = at->requests[i];
    if (!atomic_load(&progress->is_lost))
        ceria__mpi_succeeded(progress,
                             MPI_Testsome(count * CERIA__REQUESTS, *requests, &ended, indices, statuses));
    ceria__operation *at = *link;
    for (int number = 0; ended > 0 && number < count; number++, at = at->next)
        for (size_t i = 0; i < CERIA__REQUESTS; i++)
            at->requests[i] = requests[number][i];
    if (ended > 0)
        progress->last_activity = ceria_nanoseconds();
    for (; count > 0; count--) {
        ceria__operation *const operation = *link;
        if (!is_pending(progress, operation) && operation->continuation)
            operation->continuation(operation);
        if (is_pending(progress, operation) || operation->continuation) {
            link = &operation->next;
            continue;
        }
        if (!(*link = operation->next))
            progress->end = link;
        end_operation(progress, operation);
    }
    return link;
}

static void discard_arrivals(ceria__progress *progress) {
    int has_one = 0;
    MPI_Status status;
    MPI_Count bytes = 0;
    while (!atomic_load(&progress->is_lost) &&
           ceria__mpi_succeeded(
               progress, MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, progress->messages, &has_one, &status)) &&
           has_one && ceria__mpi_succeeded(progress, MPI_Get_elements_x(&status, MPI_BYTE, &bytes))) {
        ceria__operation *const sink = malloc(sizeof *sink + (size_t)bytes);
        if (!ceria__has_room(progress, sink))
            return;
        *sink = (ceria__operation){.requests = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}, .is_detached = true};
        ceria__start_transfer(progress, false, sink + 1, (size_t)bytes, status.MPI_SOURCE, status.MPI_TAG,
                              sink->requests);
        ceria__add_operation(progress, sink);
    }
}

static void poll_from(ceria__progress *progress, ceria__operation **link) {
    while (*link)
        link = test_batch(progress, link);
    atomic_store_explicit(&progress->has_operations, progress->first != NULL, memory_order_relaxed);
}

static void poll_all(ceria__progress *progress) {
    if (atomic_load(&progress->has_diverged))
        discard_arrivals(progress);
    poll_from(progress, &progress->first);
}

static void sleep_a_while(ceria__progress *progress, uint64_t now) {
    const uint64_t least = atomic_load_explicit(&progress->is_unattended, memory_order_relaxed)
                               ? PROMPT_SLEEP
                               : BACKGROUND_SLEEP;
    const uint64_t wanted = (now - progress->last_activity) / SLEEP_DIVISOR;
    const uint64_t until = now + (wanted < least ? least : wanted < LONGEST_SLEEP ? wanted : LONGEST_SLEEP);
    pthread_cond_timedwait(&progress->wake_up, &progress->mutex,
                           &(struct timespec){(time_t)(until / 1000000000), (long)(until % 1000000000)});
}

static void *keep_polling(void *argument) {
    ceria__progress *const progress = argument;
    pthread_mutex_lock(&progress->mutex);
    while (!progress->is_stopping) {
        const uint64_t start = ceria_nanoseconds();
        poll_all(progress);
        const uint64_t now = ceria_nanoseconds();
        if (now - start >= MOVED_BYTES)
            progress->last_activity = now;
        progress->is_asleep = !progress->first && !atomic_load(&progress->has_diverged) &&
                              now - progress->last_activity >= IDLE_TIMEOUT;
        if (progress->is_asleep)
            pthread_cond_wait(&progress->wake_up, &progress->mutex);
        else
            sleep_a_while(progress, now);
    }
    pthread_mutex_unlock(&progress->mutex);
    return NULL;
}

bool ceria__start_progress(ceria__progress *progress, MPI_Comm messages, bool shares_cores) {
    *progress = (ceria__progress){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .has_ended = PTHREAD_COND_INITIALIZER,
                                  .messages = messages,
                                  .shares_cores = shares_cores,
                                  .end = &progress->first};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&progress->wake_up, &attributes);
    pthread_condattr_destroy(&attributes);
    return ceria_start_thread(&progress->thread, keep_polling, progress);
}

void ceria__stop_progress(ceria__progress *progress) {
    pthread_mutex_lock(&progress->mutex);
    progress->is_stopping = true;
    pthread_cond_signal(&progress->wake_up);
    pthread_mutex_unlock(&progress->mutex);
    pthread_join(progress->thread, NULL);
    pthread_cond_destroy(&progress->wake_up);
    pthread_cond_destroy(&progress->has_ended);
    pthread_mutex_destroy(&progress->mutex);
}

bool ceria__begin_operation(ceria__progress *progress, ceria__operation *operation) {
    for (size_t i = 0; i < CERIA__REQUESTS; i++)
        operation->requests[i] = MPI_REQUEST_NULL;
    operation->has_ended = false;
    pthread_mutex_lock(&progress->mutex);
    if (!atomic_load(&progress->is_lost))
        return true;
    pthread_mutex_unlock(&progress->mutex);
    return false;
}

static void cancel_if_allowed(ceria__progress *progress, ceria__operation *operation) {
    if (operation->may_cancel && operation->requests[0] != MPI_REQUEST_NULL &&
        !atomic_load(&progress->is_lost))
        ceria__mpi_succeeded(progress, MPI_Cancel(operation->requests));
}

void ceria__launch_operation(ceria__progress *progress, ceria__operation *operation) {
    ceria__operation **const link = operation ? progress->end : &progress->first;
    if (operation && atomic_load(&progress->has_diverged))
        cancel_if_allowed(progress, operation);
    if (operation)
        ceria__add_operation(progress, operation);
    progress->last_activity = ceria_nanoseconds();
    poll_from(progress, link); /* a short message has mostly left, or arrived, already */
    if (progress->is_asleep && progress->first) {
        progress->is_asleep = false;
        pthread_cond_signal(&progress->wake_up);
    }
    pthread_mutex_unlock(&progress->mutex);
}

/* These two under the mutex. */
static bool is_worth_polling(const ceria__progress *progress) {
    return ceria_nanoseconds() - progress->last_activity < (progress->shares_cores ? SHORT_SPIN : LONG_SPIN);
}

static void leave_to_thread(ceria__progress *progress) {
    if (!atomic_exchange(&progress->is_unattended, true))
        pthread_cond_signal(&progress->wake_up);
}

bool ceria__await_operation(ceria__progress *progress, const ceria__operation *operation) {
    pthread_mutex_lock(&progress->mutex);
    while (operation ? !operation->has_ended : progress->first != NULL) {
        if (is_worth_polling(progress)) {
            poll_all(progress);
        } else {
            leave_to_thread(progress);
            pthread_cond_wait(&progress->has_ended, &progress->mutex);
        }
    }
    atomic_store_explicit(&progress->is_unattended, false, memory_order_relaxed);
    pthread_mutex_unlock(&progress->mutex);
    return !atomic_load(&progress->is_lost);
}

void ceria__poll_when_idle(ceria__progress *progress) {
    if (atomic_load_explicit(&progress->is_unattended, memory_order_relaxed))
        atomic_store_explicit(&progress->is_unattended, false, memory_order_relaxed);
    if (!atomic_load_explicit(&progress->has_operations, memory_order_relaxed) ||
        pthread_mutex_trylock(&progress->mutex) != 0)
        return;
    poll_all(progress);
    pthread_mutex_unlock(&progress->mutex);
}

bool ceria__stop_polling(ceria__progress *progress) {
    if (!atomic_load_explicit(&progress->has_operations, memory_order_relaxed))
        return true;
    pthread_mutex_lock(&progress->mutex);
    const bool stops = !is_worth_polling(progress);
    if (stops)
        leave_to_thread(progress);
    pthread_mutex_unlock(&progress->mutex);
    return stops;
}

void ceria__mark_diverged(ceria__progress *progress) {
    atomic_store(&progress->has_diverged, true);
    for (ceria__operation *operation = progress->first; operation; operation = operation->next)
        cancel_if_allowed(progress, operation);
    pthread_cond_signal(&progress->wake_up);
}

void ceria__leave_mpi(ceria__progress *progress) {
    pthread_mutex_lock(&progress->mutex);
    atomic_store(&progress->is_lost, true);
    pthread_mutex_unlock(&progress->mutex);
}

bool ceria__describe_run(ceria__progress *progress, size_t bytes, bool is_one_item, ceria__run *run) {
    enum { BLOCK = 1 << 30 };
    *run = (ceria__run){(int)bytes, MPI_BYTE};
    if (bytes <= INT_MAX && !is_one_item)
        return true;
    MPI_Datatype block;
    if (!ceria__mpi_succeeded(progress, MPI_Type_contiguous(BLOCK, MPI_BYTE, &block)))
        return false;
    run->count = 1;
    const bool is_made = ceria__mpi_succeeded(
        progress, MPI_Type_create_struct(2, (int[]){(int)(bytes / BLOCK), (int)(bytes % BLOCK)},
                                         (MPI_Aint[]){0, (MPI_Aint)(bytes - bytes % BLOCK)},
                                         (MPI_Datatype[]){block, MPI_BYTE}, &run->type));
    MPI_Type_free(&block);
    return is_made && ceria__mpi_succeeded(progress, MPI_Type_commit(&run->type));
}

void ceria__free_run(ceria__run *run) {
    if (run->type != MPI_BYTE)
        MPI_Type_free(&run->type);
}

void ceria__start_transfer(ceria__progress *progress, bool is_send, void *data, size_t bytes, int peer,
                           int tag, MPI_Request *request) {
    ceria__run run;
    if (atomic_load(&progress->is_lost) || !ceria__describe_run(progress, bytes, false, &run))
        return;
    ceria__mpi_succeeded(
        progress, is_send ? MPI_Isend(data, run.count, run.type, peer, tag, progress->messages, request)
                          : MPI_Irecv(data, run.count, run.type, peer, tag, progress->messages, request));
    ceria__free_run(&run);
}
