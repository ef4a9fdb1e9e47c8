/* Copies between the host and a device, and between the devices of one context. */
#include "opencl.h"

typedef struct transfer {
    cl_command_queue queue;
    bool is_upload;
    cl_mem source;       /* NULL unless the bytes come from a device */
    size_t memory_bytes; /* of the smaller buffer */
    char *shared;        /* the host memory that the buffer works on in place, or NULL */
    size_t queued;       /* commands so far */
} transfer;

static cl_int queue_command(transfer *it, const ceria_copy *copy) {
    cl_mem memory = copy->memory;
    cl_int code = CL_SUCCESS;
    if (it->source && copy->rows == 1) {
        code = clEnqueueCopyBuffer(it->queue, it->source, memory, copy->offset, copy->offset, copy->row_bytes,
                                   0, NULL, NULL);
    } else if (it->source) {
        const size_t pitch = copy->pitch, origin[3] = {copy->offset % pitch, copy->offset / pitch, 0};
        const size_t region[3] = {copy->row_bytes, copy->rows, 1};
        code = clEnqueueCopyBufferRect(it->queue, it->source, memory, origin, origin, region, pitch, 0, pitch,
                                       0, 0, NULL, NULL);
    } else if (copy->rows == 1) {
        const size_t at = copy->offset, bytes = copy->row_bytes;
        code = it->is_upload
                   ? clEnqueueWriteBuffer(it->queue, memory, CL_FALSE, at, bytes, copy->host, 0, NULL, NULL)
                   : clEnqueueReadBuffer(it->queue, memory, CL_FALSE, at, bytes, copy->host, 0, NULL, NULL);
    } else {
        const size_t pitch = copy->pitch, origin[3] = {copy->offset % pitch, copy->offset / pitch, 0};
        const size_t start[3] = {0}, region[3] = {copy->row_bytes, copy->rows, 1};
        /* OpenCL defines a copy of shared memory to itself only for its start and two equal origins. */
        const bool is_to_itself = it->shared && it->shared + copy->offset == copy->host;
        const size_t *const host_origin = is_to_itself ? origin : start;
        void *const host = is_to_itself ? it->shared : copy->host;
        code = it->is_upload ? clEnqueueWriteBufferRect(it->queue, memory, CL_FALSE, origin, host_origin,
                                                        region, pitch, 0, pitch, 0, host, 0, NULL, NULL)
                             : clEnqueueReadBufferRect(it->queue, memory, CL_FALSE, origin, host_origin,
                                                       region, pitch, 0, pitch, 0, host, 0, NULL, NULL);
    }
    it->queued += code == CL_SUCCESS;
    return code;
}

static ceria_copy part_of(const ceria_copy *copy, size_t skipped_bytes, size_t row_bytes, size_t rows) {
    char *const host = copy->host ? (char *)copy->host + skipped_bytes : NULL;
    return (ceria_copy){copy->memory, copy->offset + skipped_bytes, host, row_bytes, rows, copy->pitch};
}

/* NVIDIA's driver sees a buffer as whole rows of one pitch from its start. It refuses a rectangle that runs
 * over the end of such a row, or into a last row that is short, so these are cut in two. */
static cl_int queue_rows(transfer *it, const ceria_copy *copy) {
    if (copy->rows == 1)
        return queue_command(it, copy);
    const size_t pitch = copy->pitch, room = pitch - copy->offset % pitch, above = copy->rows - 1;
    ceria_copy first, second;
    if (copy->row_bytes > room) {
        first = part_of(copy, 0, room, copy->rows);
        second = part_of(copy, room, copy->row_bytes - room, copy->rows);
    } else if (copy->offset / pitch + copy->rows > it->memory_bytes / pitch) {
        first = part_of(copy, 0, copy->row_bytes, above);
        second = part_of(copy, above * pitch, copy->row_bytes, 1);
    } else {
        return queue_command(it, copy);
    }
    const cl_int code = queue_rows(it, &first);
    return code == CL_SUCCESS ? queue_rows(it, &second) : code;
}

static cl_int queue_copy(opencl_device *device, unsigned queue, const ceria_copy *copy, bool is_upload,
                         cl_mem source) {
    transfer it = {.queue = device->queues[queue], .is_upload = is_upload, .source = source};
    size_t source_bytes = SIZE_MAX;
    cl_int code = CL_SUCCESS;
    if (copy->rows > 1)
        code = clGetMemObjectInfo(copy->memory, CL_MEM_SIZE, sizeof it.memory_bytes, &it.memory_bytes, NULL);
    if (code == CL_SUCCESS && copy->rows > 1)
        code = source ? clGetMemObjectInfo(source, CL_MEM_SIZE, sizeof source_bytes, &source_bytes, NULL)
                      : clGetMemObjectInfo(copy->memory, CL_MEM_HOST_PTR, sizeof it.shared, &it.shared, NULL);
    it.memory_bytes = smaller(it.memory_bytes, source_bytes);
    if (code == CL_SUCCESS)
        code = queue_rows(&it, copy);
    return defer_if_begun(device, it.queued, code);
}

ceria_status ceria__opencl_upload(void *opened, unsigned queue, const ceria_copy *copy, ceria_error *error) {
    return ceria__opencl_submit(opened, queue, queue_copy(opened, queue, copy, true, NULL),
                                "copy to the device", error);
}

ceria_status ceria__opencl_download(void *opened, unsigned queue, const ceria_copy *copy,
                                    ceria_error *error) {
    return ceria__opencl_submit(opened, queue, queue_copy(opened, queue, copy, false, NULL),
                                "copy from the device", error);
}

ceria_status ceria__opencl_copy_from(void *opened, unsigned queue, const ceria_copy *copy, void *source,
                                     void *source_memory, ceria_error *error) {
    opencl_device *const device = opened;
    if (device->context != ((const opencl_device *)source)->context)
        return CERIA_FAIL(error, CERIA_NOT_FOUND, "OpenCL copies only between the devices of one context");
    return ceria__opencl_submit(device, queue, queue_copy(device, queue, copy, true, source_memory),
                                "copy between devices", error);
}
