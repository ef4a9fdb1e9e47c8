/* Copies bytes between the host and devices, only when they are stale where they are needed.
 *
 * Ordering keeps jobs that write the same bytes apart, so a job only has to ask for its own views. A job on a
 * device ends once it is queued there: whoever needs its results copies them, which waits for the queue. */
#ifndef CERIA_COHERENCE_H
#define CERIA_COHERENCE_H

#include "buffer.h"

/* For jobs whose extras have buffers. */
ceria_status ceria__bring_to_host(const ceria__job *job, ceria_error *error);
ceria_status ceria__run_on_device(const ceria__job *job, ceria_error *error);

/* Waits for the devices and brings wrapped memory up to date. Handing it back lets the program change it. */
ceria_status ceria__write_back(ceria_scheduler *scheduler, bool hands_back, ceria_error *error);

/* These two are for a buffer that no job is using. Dropping writes wrapped memory back first. */
ceria_status ceria__hand_back(ceria_buffer *buffer, ceria_error *error);
ceria_status ceria__drop_copies(ceria_buffer *buffer, ceria_error *error);

#endif
