/* Mixes Ceria's jobs with code that calls a device's own API, such as CLBlast on OpenCL. docs/opencl.md has
 * an example.
 *
 * Handles are passed as `void *`. For OpenCL, a context is a cl_context, a queue is a cl_command_queue, and
 * memory is a cl_mem. `device` is a name such as "opencl:0", or NULL for the scheduler's default device. A
 * call opens the device if it is not open yet. */
#ifndef CERIA_NATIVE_H
#define CERIA_NATIVE_H

#include <ceria/backend.h>

#ifdef __cplusplus
extern "C" {
#endif

/* From now on, jobs of `task` that go to this device call `body`. The task needs no other body, and its jobs
 * need no range.
 *
 * The body gets the device's in-order queue, and the job's views as memory and an offset in bytes. It queues
 * commands for the indices from `begin` to `end`, which are the whole range unless the job is spread over MPI
 * ranks. It need not wait for them. It may run on any thread, but never beside another body on the same
 * device, and must not call Ceria except for ceria_set_error. If it returns CERIA_NO_MEMORY, it must have
 * changed no output: Ceria then evicts a buffer and calls it again. */
CERIA_API ceria_status ceria_set_native_body(ceria_scheduler *scheduler, const char *device,
                                             const ceria_task *task, ceria_native_body *body,
                                             ceria_error *error);

/* Opens `device` on a context of your own: "opencl:1" then means that context's second device. Call it before
 * anything else uses that name. The device keeps a reference to the context until the scheduler closes. */
CERIA_API ceria_status ceria_open_on_context(ceria_scheduler *scheduler, const char *device, void *context,
                                             ceria_error *error);

/* Makes a buffer of the first `bytes` of device memory that you allocated in the device's context. Your own
 * commands on it must have ended. Any job may use the buffer, also on the CPU, and it is never evicted. Fails
 * as ceria_wrap does. Do not call it from a task or a callback on a worker.
 *
 * The memory holds the jobs' results after ceria_acquire_device_memory, or after ceria_free and then
 * ceria_wait_all. */
CERIA_API ceria_view ceria_wrap_device_memory(ceria_scheduler *scheduler, const char *device, void *memory,
                                              size_t bytes);

/* Like ceria_acquire, for such a buffer. Afterwards your own commands may read and change the memory. They
 * must have ended before you next spawn a job that uses the buffer. */
CERIA_API ceria_status ceria_acquire_device_memory(ceria_scheduler *scheduler, ceria_view view,
                                                   ceria_error *error);

/* Tries whether the device can allocate `bytes` now, and frees them again. Returns CERIA_NO_MEMORY if it
 * cannot, for example because other programs fill it. */
CERIA_API ceria_status ceria_check_device_memory(ceria_scheduler *scheduler, const char *device, size_t bytes,
                                                 ceria_error *error);

/* For a library that must choose one device before it spawns. If `device` means "any", opens the devices that
 * "any" may use, describes the first GPU among them, and returns true. Returns false for all other names, and
 * if there is no GPU. */
CERIA_API bool ceria_find_any_gpu(ceria_scheduler *scheduler, const char *device, ceria_device_info *info);

#ifdef __cplusplus
}
#endif
#endif
