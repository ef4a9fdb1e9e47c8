/* The backend's table, and a device's context, queue and memory. One in-order queue keeps calls in order. */
#include "opencl.h"

#include <stdlib.h>

enum { MAX_DIMENSIONS = 16, WIDEST_FILL = 16 };

#define CODE(name, status)                                                                                   \
    { #name, name, status }

ceria_status ceria__opencl_check(cl_int code, const char *action, ceria_error *error) {
    static const struct {
        const char *name;
        cl_int code;
        ceria_status status;
    } known[] = {
        CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE, CERIA_NO_MEMORY),
        CODE(CL_OUT_OF_HOST_MEMORY, CERIA_NO_MEMORY),
        CODE(CL_OUT_OF_RESOURCES, CERIA_DEVICE_ERROR),
        CODE(CL_DEVICE_NOT_AVAILABLE, CERIA_DEVICE_ERROR),
        CODE(CL_INVALID_ARG_SIZE, CERIA_INVALID),
        CODE(CL_INVALID_ARG_VALUE, CERIA_INVALID),
        CODE(CL_INVALID_MEM_OBJECT, CERIA_INVALID),
        CODE(CL_INVALID_GLOBAL_WORK_SIZE, CERIA_INVALID),
        CODE(CL_INVALID_WORK_GROUP_SIZE, CERIA_INVALID),
        CODE(CL_INVALID_WORK_ITEM_SIZE, CERIA_INVALID),
    };
    if (code == CL_SUCCESS)
        return CERIA_OK;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].code == code)
            return ceria_set_error(error, known[i].status, "OpenCL could not %s (%s)", action, known[i].name);
    return ceria_set_error(error, CERIA_DEVICE_ERROR, "OpenCL could not %s (error %d)", action, code);
}

static void close_device(void *opened) {
    opencl_device *const device = opened;
    if (device->queue) {
        clFinish(device->queue);
        clReleaseCommandQueue(device->queue);
    }
    ceria__opencl_free_programs(device->programs);
    if (device->context)
        clReleaseContext(device->context);
    free(device);
}

static cl_int read_limits(opencl_device *device) {
    cl_ulong max_buffer = 0;
    cl_device_fp_config floats = 0;
    size_t extents[MAX_DIMENSIONS] = {0};
    cl_int code =
        clGetDeviceInfo(device->id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof max_buffer, &max_buffer, NULL);
    if (code == CL_SUCCESS)
        code = clGetDeviceInfo(device->id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
    if (code == CL_SUCCESS)
        code = clGetDeviceInfo(device->id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents, NULL);
    device->max_buffer_bytes = max_buffer < SIZE_MAX ? (size_t)max_buffer : SIZE_MAX;
    device->rounds_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    for (size_t axis = 0; axis < 3; axis++)
        device->max_group_extent[axis] = extents[axis];
    return code;
}

static cl_int start(opencl_device *device) {
    cl_platform_id platform = NULL;
    cl_int code = clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    if (code == CL_SUCCESS)
        device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    if (code == CL_SUCCESS)
        device->queue = clCreateCommandQueue(device->context, device->id, 0, &code);
    return code == CL_SUCCESS ? read_limits(device) : code;
}

static ceria_status open_device(size_t index, void **opened, ceria_error *error) {
    opencl_device *const device = calloc(1, sizeof *device);
    if (!device)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to open an OpenCL device");
    ceria_status status = ceria__opencl_find(index, &device->id, error);
    if (status == CERIA_OK)
        status = ceria__opencl_check(start(device), "start the device", error);
    if (status == CERIA_OK)
        *opened = device;
    else
        close_device(device);
    return status;
}

static ceria_status allocate(void *opened, size_t bytes, void **memory, ceria_error *error) {
    const opencl_device *const device = opened;
    if (bytes > device->max_buffer_bytes)
        return ceria_set_error(error, CERIA_NO_MEMORY,
                               "a buffer of %zu bytes is beyond the OpenCL device's limit of %zu", bytes,
                               device->max_buffer_bytes);
    cl_int code = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    if (code == CL_SUCCESS) {
        static const char zeros[WIDEST_FILL];
        size_t pattern = WIDEST_FILL;
        while (bytes % pattern)
            pattern /= 2;
        code = clEnqueueFillBuffer(device->queue, buffer, zeros, pattern, 0, bytes, 0, NULL, NULL);
        if (code == CL_SUCCESS)
            *memory = buffer;
        else
            clReleaseMemObject(buffer);
    }
    return ceria__opencl_check(code, "allocate a buffer", error);
}

static void release(void *opened, void *memory) {
    (void)opened;
    clReleaseMemObject(memory);
}

/* Copies to the device from `source`, or else from the device to `target`. */
static cl_int copy(cl_command_queue queue, const ceria_device_view *view, const void *source, void *target) {
    if (view->rows == 0 || view->row_bytes == 0)
        return CL_SUCCESS;
    if (view->rows == 1 || view->pitch == view->row_bytes) {
        const size_t at = view->offset, bytes = view->rows * view->row_bytes;
        return source ? clEnqueueWriteBuffer(queue, view->memory, CL_TRUE, at, bytes, source, 0, NULL, NULL)
                      : clEnqueueReadBuffer(queue, view->memory, CL_TRUE, at, bytes, target, 0, NULL, NULL);
    }
    const size_t pitch = view->pitch, origin[3] = {view->offset % pitch, view->offset / pitch, 0};
    const size_t host_origin[3] = {0}, region[3] = {view->row_bytes, view->rows, 1};
    return source ? clEnqueueWriteBufferRect(queue, view->memory, CL_TRUE, origin, host_origin, region, pitch,
                                             0, pitch, 0, source, 0, NULL, NULL)
                  : clEnqueueReadBufferRect(queue, view->memory, CL_TRUE, origin, host_origin, region, pitch,
                                            0, pitch, 0, target, 0, NULL, NULL);
}

static ceria_status upload(void *opened, const ceria_device_view *to, const void *host, ceria_error *error) {
    const opencl_device *const device = opened;
    return ceria__opencl_check(copy(device->queue, to, host, NULL), "copy to the device", error);
}

static ceria_status download(void *opened, const ceria_device_view *from, void *host, ceria_error *error) {
    const opencl_device *const device = opened;
    return ceria__opencl_check(copy(device->queue, from, NULL, host), "copy from the device", error);
}

static ceria_status finish(void *opened, ceria_error *error) {
    const opencl_device *const device = opened;
    return ceria__opencl_check(clFinish(device->queue), "finish its queued jobs", error);
}

const ceria_backend ceria__opencl_backend = {
    .version = CERIA_BACKEND_VERSION,
    .name = "opencl",
    .describe = ceria__opencl_describe,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .launch = ceria__opencl_launch,
    .finish = finish,
};
