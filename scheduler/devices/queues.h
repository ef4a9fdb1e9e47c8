/* A device's queues, and how far they have come. Unless a comment says otherwise, the caller holds the
 * device's mutex.
 *
 * Jobs go to the first queue, whose commands are numbered from 1. A copy uses another queue, and so overlaps
 * them, unless it must follow one of them. If the backend has marks, some commands are followed by one, so
 * that a wait for a command need not wait for those behind it. */
#ifndef CERIA_QUEUES_H
#define CERIA_QUEUES_H

#include "device.h"

enum { CERIA__COPY_QUEUE = 1 }; /* staging uses the next one too */

ceria_status ceria__check_health(const ceria__device *device, ceria_error *error);

/* Returns a failure of the device that no wait has reported yet. With an `error`, that counts as its report.
 */
ceria_status ceria__report_device_failure(ceria__device *device, ceria_error *error);

ceria_status ceria__finish_queue(ceria__device *device, unsigned queue, ceria_error *error);

/* Calls the backend's `poll`, and keeps a failure in the device. Returns false if the mark is still ahead. */
bool ceria__poll_mark(ceria__device *device, void *mark, bool waits, uint64_t *timestamp);

/* Call this before a job is queued. Marks cost time, so they thin out as the queue grows. */
void ceria__mark_if_due(ceria__device *device);

/* Notes that the newest command is this job's. A graph's job counts as its replay. */
void ceria__note_command(ceria__device *device, const ceria__job *job);

/* Returns the last command of job `id`, or 0 if it has none after command `since`. For a job that may be too
 * old to be remembered, returns the last forgotten command. Needs no mutex. */
uint64_t ceria__command_of(const ceria__device *device, uint64_t id, uint64_t since);

/* True if there is a mark at that command of the first queue, or behind it. */
bool ceria__is_marked(const ceria__device *device, uint64_t command);

/* Waits until the first queue has passed that command. */
ceria_status ceria__await_command(ceria__device *device, uint64_t command, ceria_error *error);

static inline ceria_status ceria__finish_jobs(ceria__device *device, ceria_error *error) {
    return ceria__await_command(device, device->queued, error);
}

/* True if the first queue has passed that command, or has failed. A backend without marks cannot be asked, so
 * then this waits. */
bool ceria__poll_command(ceria__device *device, uint64_t command);

/* The same, for a caller that holds no lock. */
bool ceria__lock_and_poll(ceria__device *device, uint64_t command);

/* Pauses between the polls of a wait that began at `start`, or until the event is notified. Needs no mutex.
 */
void ceria__pause_polling(uint64_t start, ceria__event_count *event, uint64_t key);

#endif
