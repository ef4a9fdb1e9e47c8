/* With this library in LD_PRELOAD, the machine's OpenCL device behaves like a modest discrete GPU. It has
 * memory of its own, which it allocates at first use, work offsets of 32 bits, groups of at most 256, and no
 * doubles.
 *
 * DISCRETE_GPU_BYTES says how much of its memory is free. The default is 1 GiB. */
#include "interpose.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MAX_GROUP = 256, MAX_BUFFERS = 1 << 14 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct buffer {
    cl_mem memory;
    size_t bytes;
    unsigned references;
    bool is_allocated;
} buffers[MAX_BUFFERS];
static size_t buffer_count, allocated;
static _Thread_local bool has_unallocated_argument;

/* Takes the mutex. */
static struct buffer *lock_buffer(cl_mem memory) {
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < buffer_count; i++)
        if (buffers[i].memory == memory)
            return &buffers[i];
    return NULL;
}

static bool allocate(cl_mem memory) {
    const char *const text = getenv("DISCRETE_GPU_BYTES");
    const size_t limit = text ? strtoul(text, NULL, 10) : (size_t)1 << 30;
    struct buffer *const buffer = lock_buffer(memory);
    if (buffer && !buffer->is_allocated && allocated + buffer->bytes <= limit) {
        buffer->is_allocated = true;
        allocated += buffer->bytes;
    }
    const bool is_there = !buffer || buffer->is_allocated;
    pthread_mutex_unlock(&mutex);
    return is_there;
}

static void limit_groups(size_t *sizes, size_t count) {
    for (size_t i = 0; i < count; i++)
        sizes[i] = sizes[i] < MAX_GROUP ? sizes[i] : MAX_GROUP;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names in cl.h are long */
INTERPOSED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                                  size_t *size_given) {
    const cl_int code = DRIVERS(clGetDeviceInfo)(device, name, size, value, size_given);
    if (code != CL_SUCCESS || !value)
        return code;
    if (name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = CL_FALSE;
    if (name == CL_DEVICE_DOUBLE_FP_CONFIG)
        *(cl_device_fp_config *)value = 0;
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE || name == CL_DEVICE_MAX_WORK_ITEM_SIZES)
        limit_groups(value, name == CL_DEVICE_MAX_WORK_GROUP_SIZE ? 1 : 3);
    return code;
}

INTERPOSED cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                           cl_kernel_work_group_info name, size_t size, void *value,
                                           size_t *size_given) {
    const cl_int code = DRIVERS(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, size_given);
    if (code == CL_SUCCESS && value && name == CL_KERNEL_WORK_GROUP_SIZE)
        limit_groups(value, 1);
    return code;
}

INTERPOSED cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                                 cl_int *code) {
    cl_mem memory = DRIVERS(clCreateBuffer)(context, flags, bytes, host, code);
    pthread_mutex_lock(&mutex);
    if (memory && !(flags & CL_MEM_ALLOC_HOST_PTR) && buffer_count < MAX_BUFFERS)
        buffers[buffer_count++] = (struct buffer){memory, bytes, 1, false};
    pthread_mutex_unlock(&mutex);
    return memory;
}

INTERPOSED cl_int clRetainMemObject(cl_mem memory) {
    struct buffer *const buffer = lock_buffer(memory);
    if (buffer)
        buffer->references++;
    pthread_mutex_unlock(&mutex);
    return DRIVERS(clRetainMemObject)(memory);
}

INTERPOSED cl_int clReleaseMemObject(cl_mem memory) {
    struct buffer *const buffer = lock_buffer(memory);
    if (buffer && --buffer->references == 0) {
        allocated -= buffer->is_allocated ? buffer->bytes : 0;
        *buffer = buffers[--buffer_count];
    }
    pthread_mutex_unlock(&mutex);
    return DRIVERS(clReleaseMemObject)(memory);
}

INTERPOSED cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                                       size_t bytes, const void *host, cl_uint count, const cl_event *events,
                                       cl_event *event) {
    if (!allocate(memory))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return DRIVERS(clEnqueueWriteBuffer)(queue, memory, blocks, offset, bytes, host, count, events, event);
}

INTERPOSED cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem memory, const void *pattern,
                                      size_t pattern_bytes, size_t offset, size_t bytes, cl_uint count,
                                      const cl_event *events, cl_event *event) {
    if (!allocate(memory))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return DRIVERS(clEnqueueFillBuffer)(queue, memory, pattern, pattern_bytes, offset, bytes, count, events,
                                        event);
}

INTERPOSED cl_int clSetKernelArg(cl_kernel kernel, cl_uint slot, size_t bytes, const void *value) {
    if (value && bytes == sizeof(cl_mem) && !((uintptr_t)value % sizeof(cl_mem)))
        has_unallocated_argument |= !allocate(*(const cl_mem *)value);
    return DRIVERS(clSetKernelArg)(kernel, slot, bytes, value);
}

INTERPOSED cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                         const size_t *offset, const size_t *global, const size_t *local,
                                         cl_uint count, const cl_event *events, cl_event *event) {
    const bool lacks_memory = has_unallocated_argument;
    has_unallocated_argument = false;
    if (lacks_memory)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    size_t low_bits[3] = {0}, group = 1;
    for (cl_uint axis = 0; axis < axes; axis++) {
        low_bits[axis] = offset ? (uint32_t)offset[axis] : 0;
        group *= local ? local[axis] : 1;
    }
    if (group > MAX_GROUP)
        return CL_INVALID_WORK_GROUP_SIZE;
    return DRIVERS(clEnqueueNDRangeKernel)(queue, kernel, axes, low_bits, global, local, count, events,
                                           event);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
