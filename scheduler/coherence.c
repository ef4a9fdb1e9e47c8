#include "coherence.h"

#include "device.h"
#include "spawn.h"
#include "validity.h"

#include <stdlib.h>

enum { HOST = 1, MAX_QUEUED = 1024 };
static const uint32_t EVERYWHERE = UINT32_MAX;

typedef struct ceria__copies {
    ceria_buffer *buffer;
    ceria__validity validity;
    void *memory[CERIA__MAX_DEVICES];
    struct ceria__copies *next, **link; /* among those of wrapped buffers that may change */
} copies;

static uint32_t place_of(const ceria__device *device) {
    return device ? (uint32_t)HOST << (device->number + 1) : HOST;
}

static ceria_status no_memory(ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to track a buffer's copies on devices");
}

static ceria_status check_health(const ceria__device *device, ceria_error *error) {
    const ceria_status status = device->damage.status;
    return status ? ceria_set_error(error, status, "%s", device->damage.message) : CERIA_OK;
}

static ceria_status finish(ceria__device *device, ceria_error *error) {
    if (!device->queued)
        return CERIA_OK;
    device->queued = 0;
    device->damage.status = device->backend->finish(device->handle, &device->damage);
    return check_health(device, error);
}

static ceria_device_view view_on(const copies *all, const ceria__device *device, const ceria__area *area) {
    return (ceria_device_view){all->memory[device->number], area->begin, area->width, area->rows,
                               area->pitch};
}

typedef struct transfer {
    copies *all;
    ceria__device *target; /* NULL for the host */
    ceria_status status;
    ceria_error *error;
    bool has_copied;
} transfer;

static ceria_status download(copies *all, const ceria__area *stale, uint32_t places, ceria_error *error) {
    ceria__device *const source = all->buffer->scheduler->devices->open[__builtin_ctz(places) - 1];
    const ceria_device_view view = view_on(all, source, stale);
    ceria_status status = finish(source, error); /* a copy need not tell of a kernel that failed */
    if (status == CERIA_OK)
        status = check_health(source, error);
    return status ? status
                  : source->backend->download(source->handle, &view, all->buffer->data + stale->begin, error);
}

static bool copy(const ceria__area *stale, uint32_t places, void *context) {
    transfer *const move = context;
    const ceria__device *const target = move->target;
    move->has_copied = true;
    if (!(places & HOST))
        move->status = download(move->all, stale, places, move->error);
    if (move->status == CERIA_OK && target) {
        const ceria_device_view view = view_on(move->all, target, stale);
        move->status = target->backend->upload(target->handle, &view, move->all->buffer->data + stale->begin,
                                               move->error);
    }
    return move->status == CERIA_OK;
}

static ceria_status change(copies *all, const ceria__area *area, uint32_t kept, uint32_t added,
                           ceria_error *error) {
    return ceria__change_validity(&all->validity, area, kept, added) ? CERIA_OK : no_memory(error);
}

static ceria_status fetch(copies *all, const ceria__area *area, ceria__device *target, ceria_error *error) {
    transfer move = {all, target, CERIA_OK, error, false};
    ceria__visit_stale(&all->validity, area, place_of(target), copy, &move);
    return move.status || !move.has_copied ? move.status
                                           : change(all, area, EVERYWHERE, place_of(target), error);
}

static ceria_status make_copies(ceria_buffer *buffer, ceria_error *error) {
    copies *const all = calloc(1, sizeof *all);
    if (!all || !ceria__init_validity(&all->validity, buffer->bytes,
                                      buffer->starts_zero_on_devices ? EVERYWHERE : HOST)) {
        free(all);
        return no_memory(error);
    }
    all->buffer = buffer;
    if (buffer->is_wrapped && !buffer->is_const) {
        all->link = &buffer->scheduler->devices->wrapped;
        all->next = *all->link;
        if (all->next)
            all->next->link = &all->next;
        *all->link = all;
    }
    atomic_store(&buffer->copies, all);
    return CERIA_OK;
}

/* One view of a job. Its area counts from the start of the buffer. */
typedef struct use {
    ceria_buffer *buffer;
    ceria__area area;
    bool is_output, is_read;
} use;

static use use_of(const ceria__job *job, size_t index) {
    use view = {ceria__job_extras(job)->buffers[index], ceria__span_area(&job->spans[index]),
                index >= job->in_count, ceria__reads_span(job, index)};
    view.area.begin -= (uintptr_t)view.buffer->data;
    return view;
}

/* Whether anything has to be done for a view on the host. */
static bool is_shared(const use *view) {
    return view->area.width &&
           (atomic_load(&view->buffer->copies) || (view->is_output && view->buffer->starts_zero_on_devices));
}

static ceria_status prepare(const use *view, ceria__device *device, ceria_error *error) {
    ceria_status status = atomic_load(&view->buffer->copies) ? CERIA_OK : make_copies(view->buffer, error);
    copies *const all = atomic_load(&view->buffer->copies);
    if (status == CERIA_OK && device && !all->memory[device->number])
        status = device->backend->allocate(device->handle, view->buffer->bytes, &all->memory[device->number],
                                           error);
    if (status == CERIA_OK && view->is_read && view->area.width)
        status = fetch(all, &view->area, device, error);
    return status;
}

static ceria_status mark_written(const ceria__job *job, const ceria__device *device, ceria_error *error) {
    ceria_status status = CERIA_OK;
    for (size_t i = job->in_count; i < ceria__view_count(job) && status == CERIA_OK; i++) {
        const use view = use_of(job, i);
        if (is_shared(&view))
            status = change(atomic_load(&view.buffer->copies), &view.area, 0, place_of(device), error);
    }
    return status;
}

ceria_status ceria__bring_to_host(const ceria__job *job, ceria_error *error) {
    bool has_shared = false;
    for (size_t i = 0; i < ceria__view_count(job); i++) {
        const use view = use_of(job, i);
        has_shared |= is_shared(&view);
    }
    if (!has_shared)
        return CERIA_OK;
    ceria__devices *const devices = job->scope->scheduler->devices;
    ceria_status status = CERIA_OK;
    pthread_mutex_lock(&devices->mutex);
    for (size_t i = 0; i < ceria__view_count(job) && status == CERIA_OK; i++) {
        const use view = use_of(job, i);
        status = is_shared(&view) ? prepare(&view, NULL, error) : CERIA_OK;
    }
    if (status == CERIA_OK)
        status = mark_written(job, NULL, error);
    pthread_mutex_unlock(&devices->mutex);
    return status;
}

static ceria_status launch(const ceria__job *job, ceria__device *device, ceria_error *error) {
    ceria_device_view views[CERIA__MAX_VIEWS];
    for (size_t i = 0; i < ceria__view_count(job); i++) {
        const use view = use_of(job, i);
        const ceria_status status = view.buffer->bytes ? prepare(&view, device, error) : CERIA_OK;
        if (status != CERIA_OK)
            return status;
        const copies *const all = atomic_load(&view.buffer->copies);
        const ceria_span *const span = &job->spans[i];
        views[i] = (ceria_device_view){all ? all->memory[device->number] : NULL, view.area.begin,
                                       span->row_bytes, span->rows, span->pitch};
    }
    const ceria_launch what = {job->task,
                               views,
                               views + job->in_count,
                               ceria__job_params(job),
                               {job->range[0], job->range[1], job->range[2]}};
    ceria_status status = mark_written(job, device, error);
    if (status == CERIA_OK)
        status = device->backend->launch(device->handle, &what, error);
    return status == CERIA_OK && ++device->queued >= MAX_QUEUED ? finish(device, error) : status;
}

/* A body reads and writes its views unannounced, so its children leave their bytes on the host alone.
 * A callback is promised the job's wrapped outputs. */
static ceria_status bring_home(const ceria__job *job, ceria__device *device, bool is_child,
                               ceria_error *error) {
    ceria_status status = finish(device, error);
    for (size_t i = ceria__view_count(job); i-- > 0;) { /* outputs first: an input may be the same bytes */
        const use view = use_of(job, i);
        copies *const all = atomic_load(&view.buffer->copies);
        if (!all || !view.area.width || view.buffer->is_const)
            continue;
        if (status == CERIA_OK && view.is_output && (is_child || view.buffer->is_wrapped))
            status = fetch(all, &view.area, NULL, error);
        if (is_child && change(all, &view.area, 0, HOST, status ? NULL : error) != CERIA_OK && !status)
            status = CERIA_NO_MEMORY;
    }
    return status;
}

ceria_status ceria__run_on_device(const ceria__job *job, ceria_error *error) {
    ceria__devices *const devices = job->scope->scheduler->devices;
    const ceria__extras *const extras = ceria__job_extras(job);
    const bool is_child = job->scope->depth > 0;
    pthread_mutex_lock(&devices->mutex);
    ceria_status status = check_health(extras->device, error);
    if (status == CERIA_OK)
        status = launch(job, extras->device, error);
    if (is_child || extras->done) {
        const ceria_status brought = bring_home(job, extras->device, is_child, status ? NULL : error);
        status = status ? status : brought;
    }
    pthread_mutex_unlock(&devices->mutex);
    return status;
}

static ceria_status fetch_all(copies *all, bool hands_back, ceria_error *error) {
    const ceria__area whole = ceria__run_area(0, all->buffer->bytes);
    transfer move = {all, NULL, CERIA_OK, error, false};
    if (ceria__visit_stale(&all->validity, &whole, HOST, copy, &move))
        ceria__change_all_validity(&all->validity, hands_back ? 0 : EVERYWHERE, HOST);
    return move.status;
}

ceria_status ceria__write_back(ceria_scheduler *scheduler, bool hands_back, ceria_error *error) {
    ceria__devices *const devices = scheduler->devices;
    ceria_status first = CERIA_OK;
    pthread_mutex_lock(&devices->mutex);
    for (unsigned i = 0; i < devices->count; i++) {
        const ceria_status status = finish(devices->open[i], first ? NULL : error);
        first = first ? first : status;
    }
    for (copies *all = devices->wrapped; all; all = all->next) {
        const ceria_status status = fetch_all(all, hands_back, first ? NULL : error);
        first = first ? first : status;
    }
    pthread_mutex_unlock(&devices->mutex);
    return first;
}

ceria_status ceria__hand_back(ceria_buffer *buffer, ceria_error *error) {
    const use whole = {buffer, ceria__run_area(0, buffer->bytes), true, false};
    if (buffer->is_const || !is_shared(&whole))
        return CERIA_OK;
    pthread_mutex_lock(&buffer->scheduler->devices->mutex);
    ceria_status status = prepare(&whole, NULL, error);
    if (status == CERIA_OK)
        status = fetch_all(atomic_load(&buffer->copies), true, error);
    pthread_mutex_unlock(&buffer->scheduler->devices->mutex);
    return status;
}

ceria_status ceria__drop_copies(ceria_buffer *buffer, ceria_error *error) {
    copies *const all = atomic_load(&buffer->copies);
    if (!all)
        return CERIA_OK;
    ceria__devices *const devices = buffer->scheduler->devices;
    pthread_mutex_lock(&devices->mutex);
    const ceria_status status = all->link ? fetch_all(all, true, error) : CERIA_OK;
    if (all->link) {
        *all->link = all->next;
        if (all->next)
            all->next->link = all->link;
    }
    for (unsigned i = 0; i < devices->count; i++)
        if (all->memory[i])
            devices->open[i]->backend->release(devices->open[i]->handle, all->memory[i]);
    pthread_mutex_unlock(&devices->mutex);
    atomic_store(&buffer->copies, NULL);
    free(all->validity.stretches);
    free(all);
    return status;
}
