/* Helpers for the asynchronous jobs that this library spawns. */
#include "group.h"

bool ceria__append_handle(ceria__handles *handles, ceria_handle handle) {
    return CERIA_APPEND(handles->list, handles->count, handles->capacity, handle);
}

/* Another rank may be waiting for it, so it goes before the program's jobs. */
bool ceria__spawn_async_job(ceria__group *group, const ceria_task *task, ceria_job *job, void *state,
                            ceria_handle *handle) {
    job->task = task;
    job->params = &state;
    job->priority = CERIA_MAX_PRIORITY;
    ceria_handle unused;
    const ceria_status status = ceria_spawn_here(group->scheduler, job, (ceria_spawn_mode){.is_async = true},
                                                 handle ? handle : &unused, NULL);
    job->params = NULL;
    return status == CERIA_OK;
}

static ceria_status run_join(const ceria_call *call) {
    ceria_status *const copy = ceria__state_of(call);
    const ceria_status status = ceria_awaited_outcome(call, call->error);
    if (copy)
        *copy = status;
    return status ? ceria_poison(call, NULL, 0) : CERIA_OK;
}

bool ceria__spawn_async_join(ceria__group *group, const ceria__handles *parts, const ceria_job *like,
                             ceria_status *status, ceria_handle *handle) {
    static const ceria_task join = {.name = "join", .params_size = sizeof(void *), .run = run_join};
    ceria_job job = {.wait_for = parts->list,
                     .wait_count = (unsigned)parts->count,
                     .done = like ? like->done : NULL,
                     .done_data = like ? like->done_data : NULL};
    return ceria__spawn_async_job(group, &join, &job, status, handle);
}

ceria_status ceria__abandon(const ceria_call *call, size_t out_count) {
    ceria_set_error(call->error, CERIA_SKIPPED, "a mismatch between the ranks' programs");
    return ceria_poison(call, call->out, out_count);
}
