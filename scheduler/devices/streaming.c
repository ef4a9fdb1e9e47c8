/* Passes a part through windows on a device that cannot hold its buffers.
 *
 * Each queue has its own windows, and loads, runs and stores one band. The queues take turns, so the load of
 * the next band and the store of the last overlap the work. */
#include "../base/counts.h"
#include "../core/spawn.h"
#include "coherence.h"
#include "device_memory.h"
#include "dispatch.h"
#include "transfer.h"

enum { MAX_BAND_BYTES = 8 << 20 }; /* per queue: enough to hide a launch, and short enough to start quickly */

/* The device memory through which one view passes. A view that lies within an input uses that input's window.
 */
typedef struct window {
    size_t alias;
    ceria__stride stride; /* with a pitch of 0, the view is loaded once, into the first block */
    size_t whole_bytes;
    ceria__block blocks[CERIA_QUEUES];
} window;

typedef struct stream {
    ceria__attempt *attempt;
    ceria__device *device;
    ceria__part part;
    size_t count, band_lines;
    size_t room;      /* bytes for all windows */
    bool is_mid_band; /* a band has been launched, and its outputs have not all been asked for */
    unsigned queues;
    window windows[CERIA__MAX_VIEWS];
} stream;

static size_t window_bytes(const window *view, size_t lines) {
    const ceria__stride *const stride = &view->stride;
    return stride->pitch ? ceria__smaller((lines + 2 * stride->halo - 1) * stride->pitch + stride->bytes,
                                          view->whole_bytes)
                         : view->whole_bytes;
}

static bool fits(const stream *flow, size_t lines, size_t room) {
    size_t band = 0, fixed = 0;
    for (size_t i = 0; i < flow->count; i++) {
        const size_t bytes = window_bytes(&flow->windows[i], lines);
        if (bytes > flow->device->max_block)
            return false;
        *(flow->windows[i].stride.pitch ? &band : &fixed) += bytes;
    }
    return fixed + flow->queues * band <= room && (band <= MAX_BAND_BYTES || lines == 1);
}

/* The most queues that fit, and then the longest bands. */
static bool plan(stream *flow, size_t room) {
    const size_t lines = flow->part.end - flow->part.begin;
    flow->queues = 1;
    flow->band_lines = lines;
    if (fits(flow, lines, room))
        return true;
    flow->queues = ceria__has_halo_in_place(flow->part.job) || flow->part.job->flags & CERIA__ACCUMULATES
                       ? 1
                       : CERIA_QUEUES;
    while (flow->queues && !fits(flow, 1, room))
        flow->queues--;
    flow->band_lines = 1;
    for (size_t too_many = lines; flow->queues && flow->band_lines + 1 < too_many;) {
        const size_t middle = flow->band_lines + (too_many - flow->band_lines) / 2;
        *(fits(flow, middle, room) ? &flow->band_lines : &too_many) = middle;
    }
    return flow->queues;
}

static void give_windows(stream *flow) {
    for (window *view = flow->windows; view < flow->windows + flow->count; view++)
        for (ceria__block *block = view->blocks; block < view->blocks + CERIA_QUEUES; block++) {
            if (block->bytes)
                ceria__give_block(flow->device, *block);
            block->bytes = 0;
        }
}

static ceria_status take_windows(stream *flow) {
    for (window *view = flow->windows; view < flow->windows + flow->count; view++)
        for (unsigned queue = 0; view->whole_bytes && queue < (view->stride.pitch ? flow->queues : 1);
             queue++) {
            ceria__block block;
            const ceria_status status = ceria__take_block(flow->device, window_bytes(view, flow->band_lines),
                                                          &block, flow->attempt->error);
            if (status != CERIA_OK)
                return status;
            view->blocks[queue] = block;
        }
    return CERIA_OK;
}

static void halve_room(stream *flow) {
    while (flow->room && fits(flow, flow->band_lines, flow->room))
        flow->room /= 2;
}

/* A device may have less memory than it says, so each failed allocation halves the room. */
static ceria_status make_room(stream *flow) {
    ceria__begin_turn(flow->device);
    while (plan(flow, flow->room)) {
        const ceria_status status = take_windows(flow);
        if (status != CERIA_NO_MEMORY)
            return status;
        give_windows(flow);
        halve_room(flow);
        if (!flow->room)
            break;
    }
    size_t least = 0;
    for (size_t i = 0; i < flow->count; i++)
        least += window_bytes(&flow->windows[i], 1);
    return ceria_set_error(flow->attempt->error, CERIA_NO_MEMORY,
                           "it needs %zu bytes at once, which %s cannot provide: the device has %zu bytes, "
                           "and at most %zu in one allocation",
                           least, flow->device->info.name, flow->device->capacity, flow->device->max_block);
}

static void *memory_of(const stream *flow, size_t view, unsigned queue) {
    const window *const own = &flow->windows[flow->windows[view].alias];
    return own->blocks[own->stride.pitch ? queue : 0].memory;
}

/* The window begins at byte `origin` of the buffer. */
static ceria_status copy_window(const stream *flow, const ceria__use *use, size_t view, size_t origin,
                                unsigned queue, ceria__direction direction) {
    ceria_status status = CERIA_OK;
    for (size_t z = 0; use->area.width && z < ceria_area_planes(&use->area) && status == CERIA_OK; z++) {
        const ceria_area plane = ceria_area_plane(&use->area, z);
        const ceria_copy copy = {.memory = memory_of(flow, view, queue),
                                 .offset = plane.begin - origin,
                                 .host = use->buffer->data + plane.begin,
                                 .row_bytes = plane.width,
                                 .rows = plane.rows,
                                 .pitch = plane.pitch};
        status = ceria__start_copy(flow->device, queue, &copy, direction, flow->attempt->error);
    }
    return status;
}

/* Loads the windows that move with the bands, or else the others. */
static ceria_status load(const stream *flow, const ceria__part *band, unsigned queue, bool moving) {
    ceria_status status = CERIA_OK;
    for (size_t i = 0; i < flow->count && status == CERIA_OK; i++) {
        const ceria__use use = ceria__use_of(band, i);
        if (use.is_read && flow->windows[i].alias == i && (flow->windows[i].stride.pitch != 0) == moving)
            status = copy_window(flow, &use, i, use.area.begin, queue, CERIA__UP);
    }
    return status;
}

/* A body's own views are buffers of their own, so a view and its alias may count from different places. */
static size_t window_origin(const stream *flow, const ceria__part *band, size_t view) {
    const ceria__use holder = ceria__use_of(band, flow->windows[view].alias);
    return (uintptr_t)holder.buffer->data + holder.area.begin -
           (uintptr_t)ceria__extras_of(band->job)->buffers[view]->data;
}

static ceria_status queue_band(stream *flow, const ceria__part *band, unsigned queue) {
    const ceria__job *const job = band->job;
    ceria__use uses[CERIA__MAX_VIEWS];
    size_t origins[CERIA__MAX_VIEWS];
    ceria_device_view views[CERIA__MAX_VIEWS];
    for (size_t i = 0; i < flow->count; i++) {
        const ceria_span *const span = &job->spans[i];
        uses[i] = ceria__use_of(band, i);
        origins[i] = window_origin(flow, band, i);
        views[i] = (ceria_device_view){memory_of(flow, i, queue),
                                       (ptrdiff_t)(ceria__view_offset(job, i) - origins[i]), span->row_bytes,
                                       span->rows, span->pitch};
    }
    ceria_status status = load(flow, band, queue, true);
    if (status == CERIA_OK)
        status = ceria__launch_part(flow->attempt, queue, band, views);
    const bool has_launched = status == CERIA_OK;
    for (size_t i = job->in_count; i < flow->count && status == CERIA_OK; i++)
        status = copy_window(flow, &uses[i], i, origins[i], queue, CERIA__DOWN);
    flow->is_mid_band = has_launched && status != CERIA_OK;
    return status;
}

/* Moves the part's beginning past the bands that have been run. */
static ceria_status pass_bands(stream *flow) {
    enum { BANDS_AHEAD = 16 }; /* in each queue, so that a device is not woken for every one */
    ceria__device *const device = flow->device;
    ceria_error *const error = flow->attempt->error;
    ceria_status status = load(flow, &flow->part, 0, false);
    if (status == CERIA_OK && flow->queues > 1)
        status = ceria__finish_queue(device, 0, error);
    ceria__part band = flow->part;
    for (unsigned round = 1, queue = 0; band.begin < flow->part.end && status == CERIA_OK;
         round += queue == 0) {
        band.end = ceria__smaller(band.begin + flow->band_lines, flow->part.end);
        if (round % BANDS_AHEAD == 0)
            status = ceria__finish_queue(device, queue, error);
        if (status == CERIA_OK)
            status = ceria__is_job_cancelled(band.job) ? CERIA_CANCELLED : queue_band(flow, &band, queue);
        if (status == CERIA_OK)
            flow->part.begin = band.begin = band.end;
        queue = queue + 1 < flow->queues ? queue + 1 : 0;
    }
    for (unsigned queue = 0; queue < flow->queues; queue++) {
        const ceria_status ended = ceria__finish_queue(device, queue, status ? NULL : error);
        status = status ? status : ended;
    }
    return status;
}

/* One queue's windows, which the device has provided if a band has run. */
static size_t bytes_of_one_queue(const stream *flow) {
    size_t bytes = 0;
    for (size_t i = 0; i < flow->count; i++)
        bytes += window_bytes(&flow->windows[i], flow->band_lines);
    return bytes;
}

/* A driver that allocates at first use refuses a band instead of a window. Then all else is evicted, and if
 * that is not enough, the windows shrink. */
static ceria_status pass_all(stream *flow) {
    for (bool has_evicted = false;; has_evicted = true) {
        ceria_status status = make_room(flow);
        const bool has_windows = status == CERIA_OK;
        const uint64_t start = ceria__now();
        if (has_windows)
            status = pass_bands(flow);
        flow->attempt->work += ceria__now() - start;
        give_windows(flow);
        if (status != CERIA_NO_MEMORY || !has_windows || flow->is_mid_band || flow->device->failure.status)
            return status;
        while ((status = ceria__evict(flow->device, flow->attempt->error)) == CERIA_OK)
            continue;
        if (has_evicted && flow->attempt->has_begun && flow->queues > 1)
            flow->room = bytes_of_one_queue(flow);
        else if (has_evicted)
            halve_room(flow);
        if (status != CERIA_NO_MEMORY || !flow->room)
            return status;
    }
}

static void lay_out(stream *flow) {
    const ceria__job *const job = flow->part.job;
    for (size_t i = 0; i < flow->count; i++) {
        window *const view = &flow->windows[i];
        const ceria_area area = ceria__use_of(&flow->part, i).area;
        view->alias = ceria__alias_of(job, i);
        if (view->alias != i || !area.width)
            continue;
        view->whole_bytes = ceria_area_end(&area) - area.begin;
        if (flow->part.is_cut)
            view->stride = ceria__stride_of(job, i);
    }
}

ceria_status ceria__run_streamed(ceria__attempt *attempt) {
    ceria__device *const device = attempt->device;
    const ceria__job *const job = attempt->part.job;
    stream flow = {.attempt = attempt,
                   .device = device,
                   .part = attempt->part,
                   .count = ceria__view_count(job),
                   .room = device->capacity};
    flow.part.is_cut = ceria__takes_parts(device, job) && ceria__can_cut(job);
    lay_out(&flow);
    ceria_status status = ceria__prepare_part(&flow.part, NULL, attempt->error);
    if (status != CERIA_OK)
        return status;
    pthread_mutex_lock(&device->mutex);
    ceria__finish_jobs(device, NULL); /* they may be using blocks that are now in the pool */
    status = ceria__check_health(device, attempt->error);
    attempt->work = 0;
    if (status == CERIA_OK)
        status = pass_all(&flow);
    pthread_mutex_unlock(&device->mutex);
    return status;
}
