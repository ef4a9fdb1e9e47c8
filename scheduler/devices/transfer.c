#include "transfer.h"

#include <string.h>

enum {
    COPY_QUEUE = 1,        /* staging uses the next one too */
    STAGE_BYTES = 2 << 20, /* there are two stages, so that the host fills one while the other is copied */
    STAGED_FROM = 1 << 20, /* drivers stage smaller copies well themselves */
    RATE_FROM = 64 << 10,  /* bytes; a smaller copy shows only the latency */
};

ceria_status ceria__check_health(const ceria__device *device, ceria_error *error) {
    const ceria_status status = device->failure.status;
    return status ? ceria_set_error(error, status, "%s has failed, and its data is lost: %s",
                                    device->info.name, device->failure.message)
                  : CERIA_OK;
}

ceria_status ceria__finish_queue(ceria__device *device, unsigned queue, ceria_error *error) {
    ceria_error cause;
    cause.message[0] = '\0';
    cause.status = device->backend->finish(device->handle, queue, &cause);
    if (cause.status && !device->failure.status)
        device->failure = cause;
    if (queue == 0) {
        device->finished = device->queued;
        ceria__store_relaxed(&device->busy_until, 0);
    }
    return ceria__check_health(device, error);
}

void ceria__end_command(ceria__device *device, unsigned queue, const ceria__slice *slice) {
    if (!device->log)
        return;
    ceria__finish_queue(device, queue, NULL); /* the device keeps a failure for the next wait */
    ceria__close_slice(device->log, slice);
}

ceria_status ceria__start_copy(ceria__device *device, unsigned queue, const ceria_copy *copy,
                               ceria__direction direction, ceria_error *error) {
    const ceria_backend *const backend = device->backend;
    ceria__slice slice;
    if (device->log)
        ceria__open_copy(device->log, &slice, direction == CERIA__UP, copy->rows * copy->row_bytes);
    const ceria_status status =
        (direction == CERIA__UP ? backend->upload : backend->download)(device->handle, queue, copy, error);
    ceria__end_command(device, queue, &slice);
    return status;
}

static bool has_staging(ceria__device *device) {
    if (!device->has_tried_pinning && device->backend->pin && !device->info.shares_memory) {
        void *host = NULL;
        ceria_error ignored;
        if (device->backend->pin(device->handle, (size_t)2 * STAGE_BYTES, &host, &ignored) == CERIA_OK)
            device->staging = host;
    }
    device->has_tried_pinning = true;
    return device->staging;
}

/* Piece n goes through stage n % 2. Each turn starts one piece, and then ends the one before. */
static ceria_status copy_staged(ceria__device *device, const ceria_copy *whole, ceria__direction direction,
                                ceria_error *error) {
    ceria_status status = CERIA_OK;
    ceria_copy last = {0};
    for (size_t done = 0, stage = 0; done < whole->row_bytes || last.rows; done += STAGE_BYTES, stage ^= 1) {
        ceria_copy next = {0};
        if (status == CERIA_OK && done < whole->row_bytes) {
            const size_t left = whole->row_bytes - done, bytes = left < STAGE_BYTES ? left : STAGE_BYTES;
            next = (ceria_copy){
                whole->memory, whole->offset + done, device->staging + stage * STAGE_BYTES, bytes, 1, 0};
            if (direction == CERIA__UP)
                memcpy(next.host, (char *)whole->host + done, bytes);
            status = ceria__start_copy(device, COPY_QUEUE + (unsigned)stage, &next, direction, error);
        }
        if (last.rows) {
            const ceria_status ended =
                ceria__finish_queue(device, COPY_QUEUE + (unsigned)(stage ^ 1), status ? NULL : error);
            status = status ? status : ended;
            if (status == CERIA_OK && direction == CERIA__DOWN)
                memcpy((char *)whole->host + done - STAGE_BYTES, last.host, last.row_bytes);
        }
        last = next;
    }
    return status;
}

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
    const bool is_staged = area->rows == 1 && area->width >= STAGED_FROM && has_staging(device);
    ceria_status status = ceria__check_health(device, error);
    if (status == CERIA_OK && area->width * area->rows >= RATE_FROM)
        status = ceria__await_command(device, awaited, error); /* a second wait costs little beside it */
    if (status != CERIA_OK)
        return status;
    const unsigned queue = awaited > device->finished ? 0 : COPY_QUEUE;
    const uint64_t start = ceria__now();
    if (is_staged)
        status = copy_staged(device, &copy, direction, error);
    else if ((status = ceria__start_copy(device, queue, &copy, direction, error)) == CERIA_OK)
        status = ceria__finish_queue(device, queue, error);
    if (status == CERIA_OK && queue == COPY_QUEUE)
        learn(device, area->width * area->rows, ceria__now() - start);
    return status;
}
