/* Checks the arrays of one use of a plan, and spawns or runs it. */
#include "plan_work.h"
#include "sizes.h"

/* ---- Checks ---- */

static ceria_status misaligned(const plan_port *port, ceria_error *error) {
    return ceria_set_error(error, CERIA_INVALID, "the %s is not aligned to its values of %zu bytes",
                           port->name, port->alignment);
}

ceria_status ceria__check_shape(const plan_port *port, const ceria_span *shape, ceria_error *error) {
    const size_t bytes = shape->rows * shape->row_bytes, needed = (size_t)port->offset + port->bytes;
    if (!port->bytes)
        return CERIA_OK;
    if (shape->rows > 1 && shape->pitch != shape->row_bytes)
        return ceria_set_error(error, CERIA_INVALID,
                               "the %s is a tile with gaps between its rows, but must be a byte range",
                               port->name);
    if (port->offset < 0)
        return ceria_set_error(error, CERIA_INVALID,
                               "the %s begins %td bytes before its view: raise its offset", port->name,
                               -port->offset);
    if (bytes < needed)
        return ceria_set_error(error, CERIA_INVALID, "the %s has %zu bytes, but needs %zu", port->name, bytes,
                               needed);
    return CERIA_OK;
}

ceria_status ceria__check_view(const plan_port *port, ceria_view *view, ceria_error *error) {
    const ceria_dimensions shape = ceria_view_dimensions(*view);
    if (shape.rows * shape.planes != view->rows)
        return ceria_set_error(error, CERIA_INVALID, "the %s is a box with gaps between its planes",
                               port->name);
    view->pitch = shape.pitch;
    if (port->takes_tiles)
        return CERIA_OK;
    if (port->bytes && !view->buffer)
        return ceria_set_error(error, CERIA_INVALID, "the %s has no buffer", port->name);
    if (ceria__check_shape(port, &(ceria_span){NULL, view->row_bytes, view->rows, view->pitch}, error))
        return CERIA_INVALID;
    *view = (ceria_view){view->buffer, view->offset + (size_t)port->offset, port->bytes, 1, 0};
    return port->bytes && view->offset % port->alignment ? misaligned(port, error) : CERIA_OK;
}

/* Adds the room that copies of overlapped inputs need to `copy_bytes`. Memory without a buffer has its
 * address as its offset. */
static ceria_status check_overlap(const plan_call *call, const ceria_view *views, size_t count,
                                  size_t *copy_bytes, ceria_error *error) {
    const ceria_view out = views[count - 1];
    const char *const name = call->ports[count - 1].name;
    for (size_t i = 0; i + 1 < count; i++) {
        const bool is_same = views[i].buffer == out.buffer && views[i].offset == out.offset;
        if (call->overlap == PORTS_IN_PLACE && !is_same)
            return ceria_set_error(error, CERIA_INVALID, "the plan is in place, but the %s is not the %s",
                                   name, call->ports[i].name);
        if (views[i].buffer != out.buffer || (out.buffer && call->ports[i].takes_tiles) ||
            !bytes_overlap(views[i].offset, views[i].row_bytes, out.offset, out.row_bytes))
            continue;
        if (call->overlap == PORTS_OVERLAP_FREELY)
            *copy_bytes += round_up(views[i].row_bytes, WORK_ALIGNMENT) + WORK_ALIGNMENT;
        else if (call->overlap == PORTS_APART || !is_same)
            return ceria_set_error(error, CERIA_INVALID,
                                   "the %s overlaps the %s, but the plan is not in place", name,
                                   call->ports[i].name);
    }
    return CERIA_OK;
}

/* ---- Spawning ---- */

static ceria_status check_and_spawn(const plan_call *call, const ceria_view *given, size_t count,
                                    ceria_error *error) {
    ceria_view views[MAX_PORTS];
    size_t bytes = call->work_bytes;
    for (size_t i = 0; i < count; i++) {
        views[i] = given[i];
        if (ceria__check_view(&call->ports[i], &views[i], error) != CERIA_OK)
            return CERIA_INVALID;
    }
    if (check_overlap(call, views, count, &bytes, error) != CERIA_OK)
        return CERIA_INVALID;
    if (!bytes)
        return call->spawn(call, views, (ceria_view){0}, error);

    /* Only the program's own jobs are ordered with each other, and so can take turns at one buffer. */
    ceria_scheduler *const scheduler = call->plan->scheduler;
    _Atomic(plan_work *) *const cache =
        call->is_work_temporary || ceria_get_context(scheduler) != CERIA_IN_PROGRAM
            ? NULL
            : &((plan_base *)call->plan)->spawn_work;
    plan_work *const work = ceria__take_work(call, cache, bytes);
    const ceria_status status = work ? call->spawn(call, views, ceria_slice(work->view, 0, bytes), error)
                                     : ceria__no_work(bytes, error);
    ceria__return_work(scheduler, cache, work);
    return status;
}

ceria_status ceria__report_spawn(ceria_status status, const ceria_error *reason, ceria_scheduler *scheduler,
                                 ceria_view out, ceria_error *error) {
    if (status != CERIA_OK)
        ceria_refuse(scheduler ? scheduler : ceria_scheduler_of(out), reason);
    if (status != CERIA_OK && error)
        *error = *reason;
    return status;
}

ceria_status ceria__spawn_plan(const plan_call *call, const ceria_view *views, size_t count,
                               ceria_error *error) {
    ceria_error reason;
    const ceria_status status = call ? check_and_spawn(call, views, count, &reason) : ceria__no_plan(&reason);
    return ceria__report_spawn(status, &reason, call ? call->plan->scheduler : NULL, views[count - 1], error);
}

/* ---- Running ---- */

typedef struct run {
    const plan_call *call;
    inline_path *path; /* NULL if the run spawns jobs */
    size_t count, work_bytes;
    char *arrays[MAX_PORTS];
    plan_work work; /* has no buffer if it is on the stack */
} run;

/* Arrays that overlap share one buffer, so that a device has one copy of their bytes. */
static void wrap_arrays(const run *now, ceria_view *views) {
    const plan_port *const ports = now->call->ports;
    const size_t out = now->count - 1;
    char *first = now->arrays[out], *end = first + ports[out].bytes;
    bool is_shared[MAX_PORTS];
    for (size_t i = 0; i <= out; i++) {
        is_shared[i] = i == out || bytes_overlap((uintptr_t)now->arrays[i], ports[i].bytes,
                                                 (uintptr_t)now->arrays[out], ports[out].bytes);
        if (is_shared[i] && now->arrays[i] < first)
            first = now->arrays[i];
        if (is_shared[i] && now->arrays[i] + ports[i].bytes > end)
            end = now->arrays[i] + ports[i].bytes;
    }
    ceria_scheduler *const scheduler = now->call->plan->scheduler;
    const ceria_view written = ceria_wrap(scheduler, first, (size_t)(end - first));
    for (size_t i = 0; i <= out; i++) {
        if (is_shared[i])
            views[i] = (ceria_view){written.buffer, (size_t)(now->arrays[i] - first), ports[i].bytes, 1, 0};
        else if (i && now->arrays[i] == now->arrays[i - 1] && ports[i].bytes == ports[i - 1].bytes)
            views[i] = views[i - 1];
        else
            views[i] = ceria_wrap_const(scheduler, now->arrays[i], ports[i].bytes);
    }
}

static ceria_status run_jobs(void *data, ceria_error *error) {
    const run *const now = data;
    if (now->path)
        return now->path(now->call, now->arrays, now->work.data, error);
    ceria_view views[MAX_PORTS], work = {now->work.view.buffer, 0, now->work_bytes, 1, 0};
    wrap_arrays(now, views);
    if (!work.buffer && now->work_bytes)
        work = ceria_wrap(now->call->plan->scheduler, now->work.data, now->work_bytes);
    return now->call->spawn(now->call, views, work, error);
}

static ceria_status run_with_work(run *now, ceria_error *error) {
    const plan_call *const call = now->call;
    if (call->is_small && now->path)
        return now->path(call, now->arrays, now->work.data, error);
    return ceria_run_immediately(call->plan->scheduler, call->is_small ? CERIA_SMALL_JOBS : CERIA_LARGE_JOBS,
                                 run_jobs, now, error);
}

static __attribute__((noinline)) ceria_status run_on_stack(run *now, ceria_error *error) {
    _Alignas(WORK_ALIGNMENT) char work[STACK_WORK_BYTES];
    now->work.data = work;
    const ceria_status status = run_with_work(now, error);
    now->work.data = NULL;
    return status;
}

ceria_status ceria__check_and_run(const plan_call *call, inline_path *path, const void *const *pointers,
                                  size_t count, ceria_error *error) {
    if (!call)
        return ceria__no_plan(error);
    run now = {.call = call, .count = count};
    ceria_view places[MAX_PORTS];
    for (size_t i = 0; i < count; i++) {
        const plan_port *const port = &call->ports[i];
        if (port->bytes && !pointers[i])
            return ceria_set_error(error, CERIA_INVALID, "the %s is NULL", port->name);
        now.arrays[i] = port->bytes ? (char *)pointers[i] + port->offset : NULL;
        places[i] = (ceria_view){NULL, (uintptr_t)now.arrays[i], port->bytes, 1, 0};
        if (places[i].offset & (port->alignment - 1))
            return misaligned(port, error);
    }
    if (check_overlap(call, places, count, &now.work_bytes, error) != CERIA_OK)
        return CERIA_INVALID;
    if (!call->ports[count - 1].bytes)
        return CERIA_OK;
    now.path = call->runs_inline && !now.work_bytes ? path : NULL;
    now.work_bytes += now.path ? call->inline_work_bytes : call->work_bytes;
    if (!now.work_bytes || (call->plan->device.is_host && now.work_bytes <= STACK_WORK_BYTES))
        return now.work_bytes ? run_on_stack(&now, error) : run_with_work(&now, error);

    _Atomic(plan_work *) *const cache =
        call->is_work_temporary && !call->is_small ? NULL : &((plan_base *)call->plan)->run_work;
    plan_work *const work = ceria__take_work(call, cache, now.work_bytes);
    if (!work)
        return ceria__no_work(now.work_bytes, error);
    now.work = *work;
    const ceria_status status = run_with_work(&now, error);
    ceria__return_work(call->plan->scheduler, cache, work);
    return status;
}
