/* Makes and frees plans. */
#include "plan.h"

#include "plan_work.h"

#include <stdlib.h>
#include <string.h>

typedef struct request {
    plan_base *plan;
    const void *options;
} request;

static ceria_status build(void *data, ceria_error *error) {
    const request *const wanted = data;
    return wanted->plan->family->build(wanted->plan, wanted->options, error);
}

void *ceria__make_plan(ceria_scheduler *scheduler, const plan_family *family, size_t bytes,
                       const void *options, const char *device, ceria_error *error) {
    plan_base *const plan = scheduler && options ? calloc(1, bytes) : NULL;
    if (!plan) {
        ceria_set_error(error, scheduler && options ? CERIA_NO_MEMORY : CERIA_INVALID, "%s needs %s",
                        family->name, scheduler && options ? "more memory" : "a scheduler and options");
        return NULL;
    }
    plan->scheduler = scheduler;
    plan->family = family;
    if (ceria_find_device(scheduler, device, &plan->device, error) == CERIA_OK &&
        ceria_run_immediately(scheduler, CERIA_LARGE_JOBS, build, &(request){plan, options}, error) ==
            CERIA_OK)
        return plan;
    ceria__free_plan(plan);
    return NULL;
}

void ceria__free_kept_work(plan_base *plan) {
    ceria__empty_work_cache(plan->scheduler, &plan->spawn_work);
    ceria__empty_work_cache(plan->scheduler, &plan->run_work);
}

void ceria__free_plan(void *any_plan) {
    plan_base *const plan = any_plan;
    if (!plan)
        return;
    if (plan->family->destroy)
        plan->family->destroy(plan);
    ceria__free_kept_work(plan);
    free(plan);
}

CERIA_TASK(copy_for_plan, (IN(char, from), OUT(char, to, OVERWRITES)), {
    memcpy(to, from, call->out->row_bytes);
    return CERIA_OK;
});

static ceria_status spawn_copy(void *data, ceria_error *error) {
    const ceria_view *const views = data;
    ceria_scheduler *const scheduler = ceria_scheduler_of(views[1]);
    ceria_graph *const paused = ceria_pause_recording(scheduler);
    ceria_spawn(scheduler,
                &(ceria_job){.task = &copy_for_plan, .in = {views[0]}, .out = {views[1]}, .device = "cpu"});
    ceria_resume_recording(paused);
    return ceria_acquire(scheduler, views[1], error) ? CERIA_OK : error->status;
}

ceria_status ceria__copy_for_plan(ceria_scheduler *scheduler, ceria_view view, ceria_view *copy,
                                  ceria_error *error) {
    *copy = ceria__alloc_anywhere(scheduler, view.row_bytes, false).view;
    if (!copy->buffer)
        return ceria__no_work(view.row_bytes, error);
    ceria_view views[] = {view, *copy};
    /* A callback cannot wait, so it takes the values as they are. */
    return ceria_get_context(scheduler) == CERIA_IN_CALLBACK
               ? ceria_run_immediately(scheduler, CERIA_LARGE_JOBS, spawn_copy, views, error)
               : spawn_copy(views, error ? error : &(ceria_error){.status = CERIA_OK});
}
