/* Marks are the events of markers. They are polled, because NVIDIA's event callbacks come late. */
#include "opencl.h"

ceria_status ceria__opencl_mark(void *opened, unsigned queue, void **mark, ceria_error *error) {
    const opencl_device *const device = opened;
    cl_event event = NULL;
    const cl_int code = clEnqueueMarkerWithWaitList(device->queues[queue], 0, NULL, &event);
    *mark = event;
    return ceria__opencl_submit(device, queue, code, "mark a queue", error);
}

ceria_status ceria__opencl_poll(void *opened, void *mark, bool waits, uint64_t *timestamp,
                                ceria_error *error) {
    const opencl_device *const device = opened;
    cl_event event = mark;
    cl_int state = CL_COMPLETE;
    if (!waits &&
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) == CL_SUCCESS &&
        state > CL_COMPLETE)
        return CERIA_BUSY;
    /* Asking for the state is no synchronization point: only a wait makes the commands' writes visible. */
    const cl_int code = clWaitForEvents(1, &event);
    cl_ulong end = 0;
    if (device->has_timestamps)
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    *timestamp = end;
    clReleaseEvent(event);
    return ceria__opencl_check(code ? code : device->half_queued, "finish its queued jobs", error);
}

/* Profiling slows every command, and can be chosen only when a queue is made. */
ceria_status ceria__opencl_start_timestamps(void *opened, ceria_error *error) {
    opencl_device *const device = opened;
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < CERIA_QUEUES && code == CL_SUCCESS; i++) {
        cl_command_queue queue =
            clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
        if (code == CL_SUCCESS) {
            clReleaseCommandQueue(device->queues[i]);
            device->queues[i] = queue;
        }
    }
    device->has_timestamps = code == CL_SUCCESS;
    ceria_status status = ceria__opencl_check(code, "time its commands", error);
    /* Mesa 22's rusticl gives every command the same time. */
    uint64_t timestamps[2] = {0, 0};
    for (size_t i = 0; i < 2 && status == CERIA_OK; i++) {
        void *mark = NULL;
        if ((status = ceria__opencl_mark(device, 0, &mark, error)) == CERIA_OK)
            status = ceria__opencl_poll(device, mark, true, &timestamps[i], error);
    }
    if (status == CERIA_OK && timestamps[1] <= timestamps[0])
        return CERIA_FAIL(error, CERIA_NOT_FOUND, "the OpenCL driver gives no timestamps");
    return status;
}
