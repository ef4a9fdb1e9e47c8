#include "conversion.h"

/* clang-format off */
CERIA_KERNEL(widen_samples, (IN(uint8_t, from), OUT(float, to, OVERWRITES), PARAM(uint32_t, bytes)), {
    to[x] = bytes == 1 ? (float)from[x] : (float)((CERIA_GLOBAL const uint16_t *)from)[x];
});

/* From 2^23 up to twice as much, floats are the whole numbers. */
CERIA_KERNEL(narrow_samples,
    (IN(float, from), OUT(uint8_t, to, OVERWRITES), PARAM(uint32_t, bytes), PARAM(float, maxval)), {
    const float positive = from[x] > 0 ? from[x] : 0;
    const int whole = (int)((positive < maxval ? positive : maxval) + 8388608.0F) - 8388608;
    if (bytes == 1)
        to[x] = (uint8_t)whole;
    else
        ((CERIA_GLOBAL uint16_t *)to)[x] = (uint16_t)whole;
});
/* clang-format on */

/* The room for a copy of the input (0) or of the output. */
static size_t copy_bytes(const ceria_convolution *plan, size_t port) {
    const bool is_integers = plan->value_bytes[port] != sizeof(float);
    return is_integers ? round_up(plan->list.ports[port].bytes, WORK_ALIGNMENT) : 0;
}

static size_t list_bytes(const ceria_convolution *plan) {
    return round_up(plan->list.call.work_bytes, WORK_ALIGNMENT);
}

/* The working memory has the list's own, and then the two copies. */
static ceria_status spawn_converting(const plan_call *call, const ceria_view *views, ceria_view work,
                                     ceria_error *error) {
    const ceria_convolution *const plan = (const ceria_convolution *)call->plan;
    const pass_list *const list = &plan->list;
    const size_t in_copy = copy_bytes(plan, 0), out_copy = copy_bytes(plan, 1);
    const ceria_view floats[] = {in_copy ? ceria_slice(work, list_bytes(plan), list->in_bytes) : views[0],
                                 out_copy ? ceria_slice(work, list_bytes(plan) + in_copy, list->out_bytes)
                                          : views[1]};
    if (in_copy)
        ceria_spawn(list->base.scheduler,
                    &(ceria_job){.task = &widen_samples,
                                 .in = {views[0]},
                                 .out = {floats[0]},
                                 .params = &(widen_samples_params){(uint32_t)plan->value_bytes[0]},
                                 .range = {list->in_bytes / sizeof(float)},
                                 .device = list->base.device.name});
    const ceria_status status = list->call.spawn(&list->call, floats, work, error);
    if (out_copy)
        ceria_spawn(
            list->base.scheduler,
            &(ceria_job){.task = &narrow_samples,
                         .in = {floats[1]},
                         .out = {views[1]},
                         .params = &(narrow_samples_params){(uint32_t)plan->value_bytes[1], plan->maxval},
                         .range = {list->out_bytes / sizeof(float)},
                         .device = list->base.device.name});
    return status;
}

void ceria__plan_conversion(ceria_convolution *plan) {
    for (size_t i = 0; i < 2; i++)
        plan->outer_ports[i] = port_of_values(&plan->list, i, plan->value_bytes[i]);
    plan->outer = (plan_call){&plan->list.base, plan->outer_ports, PORTS_APART, spawn_converting,
                              .work_bytes = list_bytes(plan) + copy_bytes(plan, 0) + copy_bytes(plan, 1)};
}
