/* Times a traced device's commands. The caller holds the device's mutex.
 *
 * If the backend has timestamps, each command gets a mark before and after it, and its slice is closed some
 * time later. Otherwise the scheduler waits for each command. */
#ifndef CERIA_TIMESTAMPS_H
#define CERIA_TIMESTAMPS_H

#include "../trace/log.h"
#include "device.h"

typedef struct ceria__timed_command {
    ceria__slice slice;
    void *before, *after; /* marks */
    bool has_mark, is_copy;
} ceria__timed_command;

/* For a device that has just been opened, and for one whose queues are finished. */
void ceria__start_timestamps(ceria__device *device);
void ceria__stop_timestamps(ceria__device *device);

/* These enclose the backend's call. They do nothing unless the device is traced. */
void ceria__begin_launch(ceria__device *device, unsigned queue, const ceria__job *job,
                         ceria__timed_command *command);
void ceria__begin_copy(ceria__device *device, unsigned queue, bool is_upload, size_t bytes,
                       ceria__timed_command *command);
void ceria__end_command(ceria__device *device, unsigned queue, ceria__timed_command *command);

#endif
