#include "transfer.h"

#include "timestamps.h"

enum {
    STAGED_FROM = 1 << 20, /* drivers stage smaller copies well themselves */
    RATE_FROM = 64 << 10,  /* bytes; a smaller copy shows only the latency */
};

static void learn(ceria__device *device, size_t bytes, uint64_t nanoseconds) {
    _Atomic double *const estimate = bytes < RATE_FROM ? &device->copy_latency : &device->copy_per_byte;
    const double sample = (double)nanoseconds / (bytes < RATE_FROM ? 1 : (double)bytes);
    ceria__store_relaxed(estimate, ceria__blend(ceria__load_relaxed(estimate), sample));
}

double ceria__copy_time(const ceria__device *device, size_t bytes) {
    return bytes ? ceria__load_relaxed(&device->copy_latency) +
                       (double)bytes * ceria__load_relaxed(&device->copy_per_byte)
                 : 0;
}

ceria_status ceria__transfer(ceria__device *device, const ceria__block *block, char *host,
                             const ceria_area *area, ceria__direction direction, ceria_error *error) {
    const ceria_copy copy = {block->memory, area->begin, host + area->begin,
                             area->width,   area->rows,  area->pitch};
    /* OpenCL lets shared memory be read back only after the commands that read it have ended too. */
    const bool awaits_readers = direction == CERIA__UP || device->info.shares_memory;
    const uint64_t awaited = awaits_readers ? block->last_use : block->last_write;
    const bool is_staged = area->rows == 1 && area->width >= STAGED_FROM && ceria__has_staging(device);
    /* A small copy joins the first queue, so that one wait serves it and the commands before it. */
    ceria_status status = ceria__check_health(device, error);
    if (status == CERIA_OK && (area->width * area->rows >= RATE_FROM || ceria__is_marked(device, awaited)))
        status = ceria__await_command(device, awaited, error);
    if (status != CERIA_OK)
        return status;
    const unsigned queue = awaited > device->finished ? 0 : CERIA__COPY_QUEUE;
    const uint64_t start = ceria__now();
    if (is_staged)
        status = ceria__copy_staged(device, &copy, direction, error);
    else if ((status = ceria__start_copy(device, queue, &copy, direction, error)) == CERIA_OK)
        status = ceria__finish_queue(device, queue, error);
    if (status == CERIA_OK && queue == CERIA__COPY_QUEUE)
        learn(device, area->width * area->rows, ceria__now() - start);
    return status;
}

ceria_status ceria__transfer_between(ceria__device *device, const ceria__block *block, ceria__device *source,
                                     const ceria__block *source_block, const ceria_area *area,
                                     ceria_error *error) {
    ceria__await_command(source, source_block->last_write, NULL);
    ceria__await_command(device, block->last_use, NULL);
    ceria_status status = ceria__check_health(source, error);
    if (status != CERIA_OK || (status = ceria__check_health(device, error)) != CERIA_OK)
        return status;
    const ceria_copy copy = {block->memory, area->begin, NULL, area->width, area->rows, area->pitch};
    ceria__timed_command command;
    ceria__begin_copy(device, CERIA__COPY_QUEUE, true, area->width * area->rows, &command);
    status = device->backend->copy_from_device(device->handle, CERIA__COPY_QUEUE, &copy, source->handle,
                                               source_block->memory, error);
    ceria__end_command(device, CERIA__COPY_QUEUE, &command);
    return status ? status : ceria__finish_queue(device, CERIA__COPY_QUEUE, error);
}
