/* The backend's table, and a device's context, in-order queues and memory. */
#include "opencl.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIMENSIONS = 16, WIDEST_FILL = 16, MAX_TEXT = 1024, GPU_SHARED_UNIT = 64 };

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
        CODE(CL_INVALID_VALUE, CERIA_DEVICE_ERROR),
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
            return CERIA_FAIL(error, known[i].status, "OpenCL could not %s (%s)", action, known[i].name);
    return CERIA_FAIL(error, CERIA_DEVICE_ERROR, "OpenCL could not %s (error %d)", action, code);
}

/* In Mesa 22's rusticl, clFinish() waits only for the commands that have not been flushed yet. */
static cl_int finish_queue(const opencl_device *device, size_t queue) {
    const cl_int code =
        device->needs_marker ? clEnqueueMarkerWithWaitList(device->queues[queue], 0, NULL, NULL) : CL_SUCCESS;
    const cl_int finished = clFinish(device->queues[queue]);
    return code ? code : finished;
}

static void close_device(void *opened) {
    opencl_device *const device = opened;
    if (device->pinned_host)
        clEnqueueUnmapMemObject(device->queues[0], device->pinned, device->pinned_host, 0, NULL, NULL);
    for (size_t i = 0; i < CERIA_QUEUES && device->queues[i]; i++) {
        finish_queue(device, i);
        clReleaseCommandQueue(device->queues[i]);
        if (device->copies[i].memory)
            clReleaseMemObject(device->copies[i].memory);
    }
    if (device->pinned)
        clReleaseMemObject(device->pinned);
    ceria__opencl_free_programs(device->programs);
    tdestroy(device->shared, free);
    if (device->context)
        clReleaseContext(device->context);
    free(device);
}

static cl_int read_limits(opencl_device *device) {
    cl_ulong max_buffer = 0;
    cl_uint alignment_bits = 0;
    cl_device_type type = 0;
    cl_device_fp_config floats = 0, doubles = 0;
    size_t extents[MAX_DIMENSIONS] = {0};
    const struct {
        cl_device_info property;
        size_t bytes;
        void *value;
    } queries[] = {
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof max_buffer, &max_buffer},
        {CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits, &alignment_bits},
        {CL_DEVICE_TYPE, sizeof type, &type},
        {CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats},
        {CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents},
        {CL_DEVICE_MAX_PARAMETER_SIZE, sizeof device->max_parameter_bytes, &device->max_parameter_bytes},
    };
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < sizeof queries / sizeof *queries && code == CL_SUCCESS; i++)
        code = clGetDeviceInfo(device->id, queries[i].property, queries[i].bytes, queries[i].value, NULL);
    /* Some drivers without doubles fail this query. */
    clGetDeviceInfo(device->id, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    device->alignment = alignment_bits > 8 ? alignment_bits / 8 : 1;
    device->shared_unit = type & CL_DEVICE_TYPE_GPU ? GPU_SHARED_UNIT : 1;
    device->max_buffer_bytes = max_buffer < SIZE_MAX ? (size_t)max_buffer : SIZE_MAX;
    device->is_cpu = type & CL_DEVICE_TYPE_CPU;
    device->has_double = doubles != 0;
    device->rounds_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    memcpy(device->max_group_extent, extents, sizeof device->max_group_extent);
    return code;
}

static cl_int start(opencl_device *device) {
    cl_platform_id platform = NULL;
    cl_int code = clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    char name[MAX_TEXT] = "";
    if (code == CL_SUCCESS)
        code = clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    device->needs_marker = strstr(name, "rusticl");
    if (code == CL_SUCCESS)
        code = clGetDeviceInfo(device->id, CL_DEVICE_NAME, sizeof name, name, NULL);
    device->limits_loops = strstr(name, "llvmpipe");
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    if (code == CL_SUCCESS && !device->context)
        device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    for (size_t i = 0; i < CERIA_QUEUES && code == CL_SUCCESS; i++)
        device->queues[i] = clCreateCommandQueue(device->context, device->id, 0, &code);
    return code == CL_SUCCESS ? read_limits(device) : code;
}

/* Makes a context if it is given none. */
static ceria_status open_in(cl_context context, cl_device_id id, const ceria_services *services,
                            void **opened, ceria_error *error) {
    opencl_device *const device = calloc(1, sizeof *device);
    if (!device)
        return CERIA_FAIL(error, CERIA_NO_MEMORY, "no memory to open an OpenCL device");
    *device = (opencl_device){.id = id, .context = context, .services = services};
    if (context)
        clRetainContext(context);
    const ceria_status status = ceria__opencl_check(start(device), "start the device", error);
    if (status == CERIA_OK)
        *opened = device;
    else
        close_device(device);
    return status;
}

static ceria_status open_device(size_t index, const ceria_services *services, void **opened,
                                ceria_error *error) {
    cl_device_id id = NULL;
    const ceria_status status = ceria__opencl_find(index, &id, error);
    return status ? status : open_in(NULL, id, services, opened, error);
}

static ceria_status adopt_context(void *context, size_t index, const ceria_services *services,
                                  ceria_device_info *info, void **opened, ceria_error *error) {
    cl_device_id id = NULL;
    const ceria_status status = ceria__opencl_find_in(context, index, &id, info, error);
    return status ? status : open_in(context, id, services, opened, error);
}

/* Drivers may allocate at first use, and may then report a shortage only when the queue is finished, which
 * would lose all data on the device. So this writes one byte at once, in a queue that has no kernels. */
static cl_int commit(const opencl_device *device, cl_mem memory) {
    static const char zero;
    const size_t queue = CERIA_QUEUES - 1;
    cl_int code = clEnqueueWriteBuffer(device->queues[queue], memory, CL_FALSE, 0, 1, &zero, 0, NULL, NULL);
    if (code == CL_SUCCESS) /* even a blocking write may return before it has been made */
        code = finish_queue(device, queue);
    if (code != CL_SUCCESS)
        clReleaseMemObject(memory);
    return code;
}

static ceria_status allocate(void *opened, size_t bytes, void **memory, ceria_error *error) {
    const opencl_device *const device = opened;
    if (bytes > device->max_buffer_bytes)
        return CERIA_FAIL(error, CERIA_NO_MEMORY,
                          "a buffer of %zu bytes is beyond the OpenCL device's limit of %zu", bytes,
                          device->max_buffer_bytes);
    cl_int code = CL_SUCCESS;
    *memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    if (code == CL_SUCCESS)
        code = commit(device, *memory);
    const ceria_status status = ceria__opencl_check(code, "allocate a buffer", error);
    return code == CL_OUT_OF_RESOURCES ? (error->status = CERIA_NO_MEMORY) : status;
}

static ceria_status adopt_memory(void *opened, void *handle, size_t bytes, void **memory,
                                 ceria_error *error) {
    const opencl_device *const device = opened;
    cl_context context = NULL;
    size_t size = 0;
    cl_int code = clGetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    if (code == CL_SUCCESS)
        code = clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (code == CL_SUCCESS && context != device->context)
        return CERIA_FAIL(error, CERIA_INVALID,
                          "the cl_mem belongs to another context: call ceria_open_on_context first");
    if (code == CL_SUCCESS && size < bytes)
        return CERIA_FAIL(error, CERIA_INVALID, "the cl_mem has only %zu bytes, and not %zu", size, bytes);
    *memory = handle;
    return ceria__opencl_check(code ? code : clRetainMemObject(handle), "use the cl_mem", error);
}

typedef struct shared_range {
    uintptr_t begin, end;
    cl_mem memory;
} shared_range;

/* Ranges that overlap count as equal. */
static int compare_ranges(const void *left, const void *right) {
    const shared_range *const a = left, *const b = right;
    return (a->begin >= b->end) - (b->begin >= a->end);
}

static void forget_range(opencl_device *device, shared_range *range) {
    tdelete(range, &device->shared, compare_ranges);
    free(range);
}

/* Drivers keep a hidden copy of memory that is not aligned, which would be no gain. Intel's GPUs also need
 * whole cache lines. Read-only wraps may overlap, but OpenCL's buffers on host memory may not. */
static ceria_status share(void *opened, void *host, size_t bytes, bool is_read_only, void **memory,
                          ceria_error *error) {
    opencl_device *const device = opened;
    if ((uintptr_t)host % device->alignment || bytes % device->shared_unit)
        return CERIA_FAIL(error, CERIA_INVALID,
                          "shared memory must be aligned to %zu bytes, and its size a multiple of %zu",
                          device->alignment, device->shared_unit);
    shared_range *const range = malloc(sizeof *range);
    if (range)
        *range = (shared_range){.begin = (uintptr_t)host, .end = (uintptr_t)host + bytes};
    shared_range *const *const listed = range ? tsearch(range, &device->shared, compare_ranges) : NULL;
    if (!listed || *listed != range) {
        free(range);
        return listed ? CERIA_FAIL(error, CERIA_INVALID, "another buffer shares some of that memory already")
                      : CERIA_FAIL(error, CERIA_NO_MEMORY, "no memory to share a buffer");
    }
    cl_int code = CL_SUCCESS;
    const cl_mem_flags access = is_read_only ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    *memory = range->memory =
        clCreateBuffer(device->context, access | CL_MEM_USE_HOST_PTR, bytes, host, &code);
    if (code != CL_SUCCESS)
        forget_range(device, range);
    return ceria__opencl_check(code, "share a buffer", error);
}

static ceria_status pin(void *opened, size_t bytes, void **host, ceria_error *error) {
    opencl_device *const device = opened;
    cl_int code = CL_SUCCESS;
    device->pinned = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    if (code == CL_SUCCESS)
        *host = device->pinned_host =
            clEnqueueMapBuffer(device->queues[1], device->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               bytes, 0, NULL, NULL, &code);
    return ceria__opencl_check(code, "pin memory", error);
}

static void release(void *opened, void *memory) {
    opencl_device *const device = opened;
    void *host = NULL;
    clGetMemObjectInfo(memory, CL_MEM_HOST_PTR, sizeof host, &host, NULL);
    const shared_range first_byte = {.begin = (uintptr_t)host, .end = (uintptr_t)host + 1};
    shared_range *const *const listed = tfind(&first_byte, &device->shared, compare_ranges);
    if (listed && (*listed)->memory == memory)
        forget_range(device, *listed);
    clReleaseMemObject(memory);
}

ceria_status ceria__opencl_submit(const opencl_device *device, unsigned queue, cl_int code,
                                  const char *action, ceria_error *error) {
    if (code == CL_SUCCESS)
        clFlush(device->queues[queue]); /* finishing flushes too, and will tell of a failure */
    return ceria__opencl_check(code, action, error);
}

static ceria_status clear(void *opened, unsigned queue, void *memory, size_t offset, size_t bytes,
                          ceria_error *error) {
    static const char zeros[WIDEST_FILL];
    const opencl_device *const device = opened;
    size_t pattern = WIDEST_FILL;
    while ((offset | bytes) % pattern)
        pattern /= 2;
    const cl_int code =
        clEnqueueFillBuffer(device->queues[queue], memory, zeros, pattern, offset, bytes, 0, NULL, NULL);
    return ceria__opencl_submit(device, queue, code, "clear a buffer", error);
}

static ceria_status finish(void *opened, unsigned queue, ceria_error *error) {
    const opencl_device *const device = opened;
    const cl_int code = finish_queue(device, queue);
    return ceria__opencl_check(code ? code : device->half_queued, "finish its queued jobs", error);
}

static ceria_status call_native(void *opened, unsigned queue, ceria_native_body *body,
                                const ceria_launch *launch, ceria_error *error) {
    const opencl_device *const device = opened;
    const ceria_status status = body(device->queues[queue], launch, error);
    clFlush(device->queues[queue]);
    return status;
}

const ceria_backend *ceria_plugin(unsigned version) {
    static const ceria_backend backend = {
        .version = CERIA_BACKEND_VERSION,
        .name = "opencl",
        .describe = ceria__opencl_describe,
        .open = open_device,
        .close = close_device,
        .allocate = allocate,
        .release = release,
        .upload = ceria__opencl_upload,
        .download = ceria__opencl_download,
        .launch = ceria__opencl_launch,
        .finish = finish,
        .clear = clear,
        .share = share,
        .pin = pin,
        .mark = ceria__opencl_mark,
        .poll = ceria__opencl_poll,
        .start_timestamps = ceria__opencl_start_timestamps,
        .copy_from_device = ceria__opencl_copy_from,
        .call_native = call_native,
        .adopt_context = adopt_context,
        .adopt_memory = adopt_memory,
        .accumulates = true,
    };
    (void)version;
    return &backend;
}
