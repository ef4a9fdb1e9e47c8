/* One core's memcpy is slower than the bus, so several threads take the pieces of a copy in turn. Each has
 * two stages: it fills or empties one while the device copies the other. */
#include "staging.h"

#include "../base/counts.h"
#include "queues.h"
#include "timestamps.h"

#include <ceria/library.h>
#include <string.h>

enum { STAGE_BYTES = 2 << 20, MAX_THREADS = 8 };

ceria_status ceria__start_copy(ceria__device *device, unsigned queue, const ceria_copy *copy,
                               ceria__direction direction, ceria_error *error) {
    const ceria_backend *const backend = device->backend;
    ceria__timed_command command;
    ceria__begin_copy(device, queue, direction == CERIA__UP, copy->rows * copy->row_bytes, &command);
    const ceria_status status =
        (direction == CERIA__UP ? backend->upload : backend->download)(device->handle, queue, copy, error);
    ceria__end_command(device, queue, &command);
    return status;
}

static size_t most_threads(const ceria__device *device) {
    return ceria__smaller(device->scheduler->worker_count, MAX_THREADS);
}

bool ceria__has_staging(ceria__device *device) {
    if (!device->has_tried_pinning && device->backend->pin && !device->info.shares_memory) {
        void *host = NULL;
        ceria_error ignored;
        if (device->backend->pin(device->handle, most_threads(device) * 2 * STAGE_BYTES, &host, &ignored) ==
            CERIA_OK)
            device->staging = host;
    }
    device->has_tried_pinning = true;
    return device->staging;
}

typedef struct staged_copy {
    ceria__device *device;
    const ceria_copy *whole;
    ceria__direction direction;
    size_t thread_count;
    bool has_one_queue;  /* OpenCL does not let two queues write one buffer, even at different places */
    atomic_size_t taken; /* bytes */

    pthread_mutex_t mutex; /* stands for the device's among the threads, and guards the rest */
    ceria_status status;
    ceria_error *error;
} staged_copy;

typedef struct piece {
    ceria_copy copy; /* between a stage and the device; it has no rows if nothing is under way */
    char *home;      /* in the caller's memory */
    unsigned queue;
    bool has_mark;
    void *mark;
} piece;

static piece start_piece(staged_copy *all, char *stage, unsigned queue) {
    const ceria_copy *const whole = all->whole;
    const size_t at = atomic_fetch_add(&all->taken, STAGE_BYTES);
    if (at >= whole->row_bytes)
        return (piece){0};
    const size_t bytes = ceria__smaller(whole->row_bytes - at, STAGE_BYTES);
    piece next = {.copy = {whole->memory, whole->offset + at, stage, bytes, 1, 0},
                  .home = (char *)whole->host + at,
                  .queue = queue};
    if (all->direction == CERIA__UP)
        memcpy(stage, next.home, bytes);
    ceria__device *const device = all->device;
    ceria_error ignored;
    pthread_mutex_lock(&all->mutex);
    if (all->status == CERIA_OK)
        all->status = ceria__start_copy(device, queue, &next.copy, all->direction, all->error);
    if (all->status != CERIA_OK)
        next.copy.rows = 0;
    else if (device->backend->mark && (all->thread_count > 1 || all->has_one_queue))
        next.has_mark = device->backend->mark(device->handle, queue, &next.mark, &ignored) == CERIA_OK;
    pthread_mutex_unlock(&all->mutex);
    return next;
}

/* A mark is polled, so that the other threads can queue their pieces meanwhile. */
static void end_piece(staged_copy *all, const piece *last) {
    pthread_mutex_lock(&all->mutex);
    if (!last->has_mark)
        ceria__finish_queue(all->device, last->queue, NULL);
    while (last->has_mark &&
           !ceria__poll_mark(all->device, last->mark, all->thread_count < 2, &(uint64_t){0})) {
        enum { NANOSECONDS_BETWEEN_POLLS = 5000 };
        pthread_mutex_unlock(&all->mutex);
        for (const uint64_t end = ceria__now() + NANOSECONDS_BETWEEN_POLLS; ceria__now() < end;)
            sched_yield();
        pthread_mutex_lock(&all->mutex);
    }
    if (all->status == CERIA_OK)
        all->status = ceria__check_health(all->device, all->error);
    const bool has_arrived = all->status == CERIA_OK;
    pthread_mutex_unlock(&all->mutex);
    if (has_arrived && all->direction == CERIA__DOWN)
        memcpy(last->home, last->copy.host, last->copy.row_bytes);
}

/* Each turn starts one piece, and then ends the one before. */
static void copy_pieces(size_t thread, size_t end, void *data) {
    (void)end;
    staged_copy *const all = data;
    char *const stages = all->device->staging + thread * 2 * STAGE_BYTES;
    piece last = {0};
    for (unsigned stage = 0;; stage ^= 1) {
        const unsigned queue = CERIA__COPY_QUEUE + (all->has_one_queue ? 0 : stage);
        const piece next = start_piece(all, stages + (size_t)stage * STAGE_BYTES, queue);
        if (last.copy.rows)
            end_piece(all, &last);
        if (!next.copy.rows)
            return;
        last = next;
    }
}

static ceria_status share_pieces(void *data, ceria_error *error) {
    const staged_copy *const all = data;
    return ceria_for(all->device->scheduler, all->thread_count, copy_pieces, data, error);
}

/* In immediate mode this thread takes no other job, which might want the device's mutex. */
ceria_status ceria__copy_staged(ceria__device *device, const ceria_copy *whole, ceria__direction direction,
                                ceria_error *error) {
    staged_copy all = {.device = device,
                       .whole = whole,
                       .direction = direction,
                       .thread_count = ceria__smaller(most_threads(device), whole->row_bytes / STAGE_BYTES),
                       .has_one_queue = direction == CERIA__UP && device->backend->mark,
                       .mutex = PTHREAD_MUTEX_INITIALIZER,
                       .error = error};
    if (all.thread_count < 2 ||
        ceria_run_immediately(device->scheduler, CERIA_LARGE_JOBS, share_pieces, &all, NULL) != CERIA_OK)
        copy_pieces(0, 1, &all);
    pthread_mutex_destroy(&all.mutex);
    return all.status;
}
