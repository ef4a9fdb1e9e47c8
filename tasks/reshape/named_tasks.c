/* The tasks of the task_init table, whose params are the options as a user wrote them. */
#include "array_checks.h"
#include "common/arguments.h"
#include "reshaper.h"

#include <stdlib.h>

static ceria_status check_views(const ceria_call *call, ceria_status status, const step_list *list,
                                bool has_pad) {
    const ceria_span *const views[] = {&call->in[0], &call->in[has_pad], &call->out[0]};
    for (array_part part = 0; part < PART_WORK && status == CERIA_OK; part++) {
        const plan_port port = ceria__port_of(list, part);
        status = ceria__check_shape(&port, views[part], call->error);
    }
    free(list->steps);
    return status;
}

/* One call does all, and idle workers help with it. */
static ceria_status run_steps(const ceria_call *call, ceria_status status, const step_list *list,
                              bool has_pad) {
    ceria_reshaper plan = {.base.scheduler = call->scheduler, .list = *list};
    if (status == CERIA_OK)
        status = ceria_find_device(call->scheduler, "cpu", &plan.base.device, call->error);
    if (status == CERIA_OK && !(call->begin[0] | call->begin[1] | call->begin[2])) {
        ceria__finish_reshaper(&plan);
        status = ceria_reshape_run(&plan, call->in[0].data, call->in[has_pad].data, call->out[0].data,
                                   call->error);
        ceria__free_kept_work(&plan.base);
    }
    free(list->steps);
    return status;
}

static void shape_launch(ceria_reshape_fault fault, const rearrangement *all, ceria_launch_shape *shape) {
    /* Enough to fill a GPU. Each item first spells out the options, so more would only repeat that. */
    enum { GROUP_MULTIPLE = 256, MOST_ITEMS = 1 << 18 };
    const size_t count = fault ? 0 : all->result.count;
    *shape = (ceria_launch_shape){
        .global = {count < MOST_ITEMS ? (count / GROUP_MULTIPLE + 1) * GROUP_MULTIPLE : MOST_ITEMS, 1, 1},
        .constants = {{"MAX_AXES", CERIA_MAX_AXES}}};
}

extern const char ceria__cl_named_copies[];
static const char *const source[] = {ceria__cl_named_copies, NULL};

#define NAMED_TASK(id, NAME, options, has_pad, ...)                                                          \
    static ceria_status run_##id(const ceria_call *call) {                                                   \
        step_list list;                                                                                      \
        return run_steps(call, ceria__##id##_steps(call->params, &list, call->error), &list, has_pad);       \
    }                                                                                                        \
    static ceria_status check_##id(const ceria_call *call) {                                                 \
        step_list list;                                                                                      \
        return check_views(call, ceria__##id##_steps(call->params, &list, call->error), &list, has_pad);     \
    }                                                                                                        \
    static void shape_##id(const void *params, ceria_launch_shape *shape) {                                  \
        rearrangement all;                                                                                   \
        shape_launch(ceria__read_##id(params, &all, NULL), &all, shape);                                     \
    }                                                                                                        \
    static const ceria_arg id##_args[] = {                                                                   \
        __VA_ARGS__,                                                                                         \
        {.role = CERIA_PARAM, .name = "options", .type = #options, .size = offsetof(options, device)}};      \
    const ceria_task ceria_##id##_task = {.name = (NAME),                                                    \
                                          .args = id##_args,                                                 \
                                          .arg_count = sizeof id##_args / sizeof *id##_args,                 \
                                          .params_size = sizeof(options),                                    \
                                          .run = run_##id,                                                   \
                                          .source = source,                                                  \
                                          .entry = #id,                                                      \
                                          .shape = shape_##id,                                               \
                                          .check = check_##id}

NAMED_TASK(reshape, "RESHAPE", ceria_reshape_options, true, BYTES(CERIA_INPUT, "source", 0),
           BYTES(CERIA_INPUT, "pad", 0), BYTES(CERIA_OUTPUT, "result", 0));
NAMED_TASK(permute, "PERMUTE", ceria_permute_options, false, BYTES(CERIA_INPUT, "source", 0),
           BYTES(CERIA_OUTPUT, "result", 0));
NAMED_TASK(strided_copy, "STRIDED_COPY", ceria_copy_options, false, BYTES(CERIA_INPUT, "source", 0),
           BYTES(CERIA_OUTPUT, "destination", 0));
