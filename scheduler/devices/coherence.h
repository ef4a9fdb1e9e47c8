/* Keeps the host's memory coherent with the copies on devices.
 *
 * A device job ends as soon as it is queued on the device. Whoever needs its results copies them, and that
 * copy waits for the queue. So dependent jobs on one device follow each other without involving the host. */
#ifndef CERIA_COHERENCE_H
#define CERIA_COHERENCE_H

#include "../core/footprint.h"

/* Call this before a job with CERIA__HAS_BUFFERS runs on the CPU. */
ceria_status ceria__bring_to_host(const ceria__job *job, ceria_error *error);

/* Brings to the host what a part needs from other devices. If `target` is NULL, meaning the host, also marks
 * its outputs as written there. The caller holds no lock. */
ceria_status ceria__prepare_part(const ceria__part *part, struct ceria__device *target, ceria_error *error);

/* Starts to track where a buffer's bytes are valid, unless that has been done. */
ceria_status ceria__make_copies(ceria_buffer *buffer, ceria_error *error);

/* For a buffer that wraps device memory, and that no job is using. Makes that memory its only valid copy. */
ceria_status ceria__bring_home(ceria_buffer *buffer, ceria_error *error);

/* Waits for the devices and updates wrapped memory. With `hands_back`, the devices' copies become invalid, so
 * that the program may change the memory. */
ceria_status ceria__write_back(ceria_scheduler *scheduler, bool hands_back, ceria_error *error);

/* A device job has ended once it is queued. This waits until the devices have run those that use the buffer.
 */
void ceria__await_users(ceria_buffer *buffer);

/* No job may be using the buffer. The first awaits its users and makes the host its only valid copy. The
 * second frees its device copies, after writing wrapped memory back. */
ceria_status ceria__hand_back(ceria_buffer *buffer, ceria_error *error);
ceria_status ceria__drop_copies(ceria_buffer *buffer, ceria_error *error);

/* A program may release freed, wrapped memory as soon as it can know that the buffer's jobs have finished. So
 * the results of finished kernels are written back at two times: when the program frees the buffer, and
 * after each wait for the users of any buffer. Neither call waits for a kernel. */
void ceria__write_back_on_free(ceria_scheduler *scheduler, ceria_buffer *buffer);
void ceria__write_back_freed(ceria_scheduler *scheduler);

#endif
