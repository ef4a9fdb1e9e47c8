/* A backend that runs nothing. Its devices have the limits of GPUs, and it writes the OpenCL source of each
 * kernel that they are given to the current folder, as NAME.GROUP_SIZE.HASH.cl. */
#include "opencl/opencl.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BODY_GROUP_SIZE = 256 };

static ceria_status describe(size_t index, ceria_device_info *info, ceria_error *error) {
    static const ceria_device_info gpus[] = {
        {.description = "like NVIDIA's H100", .local_bytes = 48 << 10, .max_group_size = 1024},
        {.description = "like AMD's gfx906", .local_bytes = 64 << 10, .max_group_size = 256},
        {.description = "like Intel's Xe",
         .local_bytes = 64 << 10,
         .max_group_size = 512,
         .lacks_double = true}};
    if (index >= sizeof gpus / sizeof *gpus)
        return CERIA_FAIL(error, CERIA_NOT_FOUND, "there is no such GPU");
    *info = gpus[index];
    info->is_gpu = true;
    info->compute_units = 64;
    info->memory_bytes = info->max_buffer_bytes = SIZE_MAX / 4;
    return CERIA_OK;
}

static ceria_status open_device(size_t index, const ceria_services *services, void **device,
                                ceria_error *error) {
    (void)index, (void)services, (void)error;
    *device = NULL;
    return CERIA_OK;
}

static void close_device(void *device) {
    (void)device;
}

static ceria_status allocate(void *device, size_t bytes, void **memory, ceria_error *error) {
    (void)device, (void)bytes;
    return (*memory = malloc(1)) ? CERIA_OK : CERIA_FAIL(error, CERIA_NO_MEMORY, "no memory");
}

static void release(void *device, void *memory) {
    (void)device;
    free(memory);
}

static ceria_status skip_copy(void *device, unsigned queue, const ceria_copy *copy, ceria_error *error) {
    (void)device, (void)queue, (void)copy, (void)error;
    return CERIA_OK;
}

static ceria_status finish(void *device, unsigned queue, ceria_error *error) {
    (void)device, (void)queue, (void)error;
    return CERIA_OK;
}

static ceria_status write_source(void *device, unsigned queue, const ceria_launch *launch,
                                 ceria_error *error) {
    (void)device, (void)queue;
    const ceria_task *const task = launch->task;
    ceria_launch_shape shape = {.global = {launch->range[0], launch->range[1], launch->range[2]}};
    if (!task->body && task->shape)
        task->shape(launch->params, &shape);
    char *const source = ceria__opencl_source(task, &shape);
    if (!source)
        return CERIA_FAIL(error, CERIA_NO_MEMORY, "no memory for the source");
    uint32_t hash = 0;
    for (const char *at = source; *at; at++)
        hash = 31 * hash + (unsigned char)*at;
    const size_t group =
        shape.local[0] ? shape.local[0] * (shape.local[1] + !shape.local[1]) : BODY_GROUP_SIZE;
    char name[FILENAME_MAX];
    snprintf(name, sizeof name, "%s.%zu.%08" PRIx32 ".cl", task->body ? BODY_ENTRY : task->entry, group,
             hash);
    FILE *const file = fopen(name, "w");
    bool is_written = file && fputs(source, file) >= 0;
    if (file && fclose(file) != 0)
        is_written = false;
    free(source);
    return is_written ? CERIA_OK : CERIA_FAIL(error, CERIA_DEVICE_ERROR, "cannot write %.200s", name);
}

const ceria_backend *ceria_plugin(unsigned version) {
    static const ceria_backend backend = {.version = CERIA_BACKEND_VERSION,
                                          .name = "sources",
                                          .describe = describe,
                                          .open = open_device,
                                          .close = close_device,
                                          .allocate = allocate,
                                          .release = release,
                                          .upload = skip_copy,
                                          .download = skip_copy,
                                          .launch = write_source,
                                          .finish = finish};
    (void)version;
    return &backend;
}
