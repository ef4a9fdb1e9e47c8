#include "fft_mpi/rank_steps.h"

typedef struct step_params {
    rank_step *step;
    void *context;
} step_params;

static ceria_status run_step(const ceria_call *call) {
    const step_params *const params = call->params;
    return params->step(params->context, call->error);
}

/* A job runs where its first placed output lives, and what it writes to a wrapped one goes to all. */
static const ceria_arg outputs[] = {{.role = CERIA_OUTPUT, .name = "place", .size = 1},
                                    {.role = CERIA_OUTPUT, .name = "news", .size = 1}};

static ceria_status run_with(ceria_scheduler *scheduler, const char *name, step_params params,
                             ceria_view place, ceria_view news, ceria_error *error) {
    const ceria_task task = {.name = name,
                             .args = outputs,
                             .arg_count = place.buffer ? 2 : 0,
                             .params_size = sizeof params,
                             .run = run_step};
    ceria_spawn(scheduler, &(ceria_job){.task = &task, .out = {place, news}, .params = &params});
    ceria_free(scheduler, place);
    ceria_free(scheduler, news);
    return ceria_wait_all(scheduler, error);
}

ceria_status on_each_rank(ceria_scheduler *scheduler, const char *name, rank_step *step, void *context,
                          ceria_error *error) {
    return run_with(scheduler, name, (step_params){step, context}, (ceria_view){0}, (ceria_view){0}, error);
}

ceria_status on_first_rank(ceria_scheduler *scheduler, const char *name, rank_step *step, void *context,
                           void *news, size_t bytes, ceria_error *error) {
    return run_with(scheduler, name, (step_params){step, context}, ceria_alloc_on(scheduler, 0, 1),
                    ceria_wrap(scheduler, news, bytes), error);
}
