#include "timestamps.h"

#include "queues.h"

#include <stdlib.h>

enum { MAX_OPEN = 256, CLOCK_READINGS = 4 };

typedef struct ceria__timestamps {
    int64_t offset;         /* of the host's clock from the device's; too large rather than too small */
    uint64_t track_ends[2]; /* of the jobs and of the copies, since the slices of a track must not overlap */
    size_t oldest, count;
    ceria__timed_command open[MAX_OPEN]; /* a ring */
} ceria__timestamps;

static bool add_mark(ceria__device *device, unsigned queue, void **mark) {
    ceria_error ignored;
    return device->backend->mark(device->handle, queue, mark, &ignored) == CERIA_OK;
}

/* A mark that has been reached lies in the past. */
static void correct_offset(ceria__timestamps *all, uint64_t timestamp) {
    const int64_t offset = (int64_t)(ceria__now() - timestamp);
    all->offset = offset < all->offset ? offset : all->offset;
}

static bool read_clock(ceria__device *device, ceria__timestamps *all) {
    uint64_t timestamp = 0;
    for (int i = 0; i < CLOCK_READINGS; i++) {
        void *mark = NULL;
        if (!add_mark(device, 0, &mark))
            return false;
        ceria__poll_mark(device, mark, true, &timestamp);
        correct_offset(all, timestamp);
    }
    return timestamp != 0;
}

void ceria__start_timestamps(ceria__device *device) {
    ceria__timestamps *const all =
        device->log && device->backend->start_timestamps ? malloc(sizeof *all) : NULL;
    if (!all)
        return;
    const uint64_t now = ceria__now();
    *all = (ceria__timestamps){.offset = INT64_MAX, .track_ends = {now, now}};
    ceria_error ignored;
    if (device->backend->start_timestamps(device->handle, &ignored) == CERIA_OK && read_clock(device, all))
        device->timestamps = all;
    else
        free(all);
}

static uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static bool close_oldest(ceria__device *device, bool waits) {
    ceria__timestamps *const all = device->timestamps;
    const ceria__timed_command *const command = &all->open[all->oldest];
    uint64_t start = 0, end = 0;
    if (!ceria__poll_mark(device, command->after, waits, &end))
        return false;
    ceria__poll_mark(device, command->before, true, &start);
    uint64_t *const track_end = &all->track_ends[command->is_copy];
    if (start && end) { /* or else the command has failed */
        correct_offset(all, end);
        start += (uint64_t)all->offset;
        end += (uint64_t)all->offset;
    }
    start = later(start, *track_end);
    end = later(end, start);
    ceria__close_past_slice(device->log, &command->slice, start, end);
    *track_end = end + 2; /* room for rounding */
    all->oldest = (all->oldest + 1) % MAX_OPEN;
    all->count--;
    return true;
}

void ceria__stop_timestamps(ceria__device *device) {
    while (device->timestamps && device->timestamps->count)
        close_oldest(device, true);
    free(device->timestamps);
}

static void begin(ceria__device *device, unsigned queue, ceria__timed_command *command, bool is_copy) {
    ceria__timestamps *const all = device->timestamps;
    for (bool is_closed = true; all && all->count && is_closed;)
        is_closed = close_oldest(device, all->count == MAX_OPEN);
    command->is_copy = is_copy;
    command->has_mark = all && add_mark(device, queue, &command->before);
}

void ceria__begin_launch(ceria__device *device, unsigned queue, const ceria__job *job,
                         ceria__timed_command *command) {
    if (!device->log)
        return;
    begin(device, queue, command, false);
    ceria__open_slice(device->log, &command->slice, job);
}

void ceria__begin_copy(ceria__device *device, unsigned queue, bool is_upload, size_t bytes,
                       ceria__timed_command *command) {
    if (!device->log)
        return;
    begin(device, queue, command, true);
    ceria__open_copy(device->log, &command->slice, is_upload, bytes);
}

void ceria__end_command(ceria__device *device, unsigned queue, ceria__timed_command *command) {
    if (!device->log)
        return;
    ceria__timestamps *const all = device->timestamps;
    if (command->has_mark && add_mark(device, queue, &command->after)) {
        all->open[(all->oldest + all->count++) % MAX_OPEN] = *command;
        return;
    }
    if (command->has_mark)
        ceria__poll_mark(device, command->before, true, &(uint64_t){0});
    ceria__finish_queue(device, queue, NULL); /* the device keeps a failure for the next wait */
    ceria__close_slice(device->log, &command->slice);
}
