/* What the rest of the scheduler asks of devices: running jobs there, and keeping the host's bytes right.
 *
 * A job on a device ends once it is queued there: whoever needs its results copies them, which waits for the
 * queue. So dependent jobs follow each other with no trip through the host. */
#ifndef CERIA_COHERENCE_H
#define CERIA_COHERENCE_H

#include "../core/footprint.h"

/* For a job whose extras have buffers, before it runs on the CPU. */
ceria_status ceria__bring_to_host(const ceria__job *job, ceria_error *error);

/* With no lock held. Gathers all that a part needs; for the host, which is NULL, also marks its outputs. */
ceria_status ceria__prepare_part(const ceria__part *part, const struct ceria__device *target,
                                 ceria_error *error);

/* Waits for the devices and brings wrapped memory up to date. Handing it back lets the program change it. */
ceria_status ceria__write_back(ceria_scheduler *scheduler, bool hands_back, ceria_error *error);

/* These two are for a buffer that no job is using. Dropping writes wrapped memory back first. */
ceria_status ceria__hand_back(ceria_buffer *buffer, ceria_error *error);
ceria_status ceria__drop_copies(ceria_buffer *buffer, ceria_error *error);

#endif
