/* The one-call parallel loop: a job without views, and a wait for it. */
#include "spawn.h"

enum { MOST_PARTS = 256 };

typedef struct loop {
    void (*body)(size_t begin, size_t end, void *data);
    void *data;
    size_t count, step;
} loop;

static ceria_status run_parts(const ceria_call *call) {
    const loop *const all = call->params;
    for (size_t part = call->begin[0]; part < call->end[0]; part++) {
        const size_t begin = part * all->step, left = all->count - begin;
        all->body(begin, begin + (left < all->step ? left : all->step), all->data);
    }
    return CERIA_OK;
}

ceria_status ceria_for(ceria_scheduler *scheduler, size_t count, void (*body)(size_t, size_t, void *),
                       void *data, ceria_error *error) {
    static const ceria_task task = {.name = "ceria_for", .params_size = sizeof(loop), .run = run_parts};
    ceria__scope *const scope = ceria__scope_for_wait(scheduler, error);
    if (!scope || !body)
        return scope ? ceria_set_error(error, CERIA_INVALID, "a loop needs a body") : CERIA_INVALID;
    if (!count)
        return CERIA_OK;
    const loop all = {body, data, count, (count - 1) / MOST_PARTS + 1};
    const ceria__draft draft = {.task = &task,
                                .params = &all,
                                .traits = CERIA__HAS_CHUNKS,
                                .range = {(count - 1) / all.step + 1, 1, 1}};
    ceria_handle handle;
    const ceria_status status = ceria__submit_here(scheduler, &draft, &handle, error);
    return status == CERIA_OK ? ceria__await_job(scope, handle.id, 0, error) : status;
}
