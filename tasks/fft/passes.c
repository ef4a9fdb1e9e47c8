#include "passes.h"

#include <string.h>

ceria_status ceria__check_precision(ceria_precision precision, ceria_error *error) {
    return (unsigned)precision > CERIA_DOUBLE
               ? ceria_set_error(error, CERIA_INVALID, "%d is not a precision", (int)precision)
               : CERIA_OK;
}

static bool continues(const axis_loop *inner, const axis_loop *outer) {
    return outer->in == inner->count * inner->in && outer->out == inner->count * inner->out &&
           outer->factors == inner->count * inner->factors;
}

size_t ceria__list_loops(size_t axis, const size_t extent[ALL_AXES], const array *from, const array *to,
                         const array *factors, axis_loop loops[ALL_AXES]) {
    size_t count = 0;
    for (size_t other = 0; other < ALL_AXES; other++) {
        if (other == axis || extent[other] == 1)
            continue;
        const axis_loop loop = {extent[other], from->stride[other], to->stride[other],
                                factors ? factors->stride[other] : 0};
        size_t at = count++;
        for (; at > 0 && loops[at - 1].out > loop.out; at--)
            loops[at] = loops[at - 1];
        loops[at] = loop;
    }
    size_t kept = count > 0;
    for (size_t i = 1; i < count; i++) {
        if (continues(&loops[kept - 1], &loops[i]))
            loops[kept - 1].count *= loops[i].count;
        else
            loops[kept++] = loops[i];
    }
    for (size_t i = kept; i < ALL_AXES; i++)
        loops[i] = (axis_loop){.count = 1};
    return kept;
}

void ceria__aim_pass(axis_pass *pass, size_t axis, const size_t extent[ALL_AXES], const array *from,
                     const array *to, const array *factors) {
    pass->in_stride = from->stride[axis];
    pass->out_stride = to->stride[axis];
    pass->factor_stride = factors ? factors->stride[axis] : 0;
    axis_loop loops[ALL_AXES];
    ceria__list_loops(axis, extent, from, to, factors, loops);
    memcpy(pass->loops, loops, sizeof pass->loops);
}

void ceria__append_pass(pass_list *list, planned_pass pass) {
    list->passes[list->count++] = pass;
    list->engine_bytes = greatest(list->engine_bytes, pass.engine->work_bytes(pass.plan));
    if (pass.engine->describe_run)
        list->run_bytes = greatest(list->run_bytes, pass.engine->describe_run(pass.plan).bytes);
}

ceria_status ceria__add_pass(pass_list *list, const axis_pass *pass, array_role from, array_role to,
                             ceria_view factors, ceria_error *error) {
    const axis_engine *const engine =
        list->base.device.is_host ? &ceria__axis_on_cpu : &ceria__axis_on_device;
    void *const plan = engine->plan(list->base.scheduler, pass, factors, &list->base.device, error);
    if (!plan)
        return error->status;
    ceria__append_pass(list, (planned_pass){engine, plan, from, to});
    return CERIA_OK;
}

/* A spawn's working memory has the work array, then the engines' part, and then the extended input. */
static size_t after_engine(const pass_list *list) {
    return after_work_array(list) + round_up(list->engine_bytes, WORK_ALIGNMENT);
}

static ceria_status spawn_passes(const plan_call *call, const ceria_view *views, ceria_view work,
                                 ceria_error *error) {
    (void)error;
    const pass_list *const list = (const pass_list *)call->plan;
    const ceria_view extended = {work.buffer, work.offset + after_engine(list), list->extended_bytes, 1, 0},
                     for_engine = {work.buffer, work.offset + after_work_array(list), list->engine_bytes, 1,
                                   0},
                     arrays[] = {list->extend ? extended : views[0],
                                 views[1],
                                 {work.buffer, work.offset, list->work_array_bytes, 1, 0}};
    if (list->extend)
        list->extend(list, views[0], extended);
    for (const planned_pass *pass = list->passes; pass < list->passes + list->count; pass++) {
        pass->engine->spawn(pass->plan, arrays[pass->from], arrays[pass->to], for_engine);
        if (pass == list->passes && list->between)
            list->between(list, arrays[ARRAY_WORK]);
    }
    return CERIA_OK;
}

void ceria__finish_passes(pass_list *list, port_overlap overlap) {
    list->ports[0] = (plan_port){.name = "input", list->in_bytes, real_bytes(list->precision)};
    list->ports[1] = (plan_port){.name = "output", list->out_bytes, real_bytes(list->precision)};
    list->call = (plan_call){&list->base,
                             list->ports,
                             overlap,
                             spawn_passes,
                             .work_bytes = after_engine(list) + list->extended_bytes,
                             .is_small = true,
                             .runs_inline = !list->between && !list->extend,
                             .inline_work_bytes = after_work_array(list) + list->run_bytes};
    for (const planned_pass *pass = list->passes; pass < list->passes + list->count; pass++) {
        const axis_run_needs needs =
            pass->engine->describe_run ? pass->engine->describe_run(pass->plan) : (axis_run_needs){0};
        list->call.is_small &= needs.is_small;
        list->call.runs_inline &= needs.runs_inline;
    }
    list->check = quick_check_of(&list->call);
    if (list->count == 1 && list->passes->engine == &ceria__axis_on_cpu && list->call.runs_inline &&
        list->call.inline_work_bytes <= STACK_WORK_BYTES)
        list->shortcut = ceria__axis_shortcut(list->passes->plan);
}

static inline ceria_status run_inline(const plan_call *call, char *const *ports, char *work,
                                      ceria_error *error) {
    const pass_list *const list = (const pass_list *)call->plan;
    char *const arrays[] = {ports[0], ports[1], work};
    char *const memory = list->work_array_bytes ? work + after_work_array(list) : work;
    ceria_status status = CERIA_OK;
    for (const planned_pass *pass = list->passes; pass < list->passes + list->count && status == CERIA_OK;
         pass++)
        status = pass->engine->run(pass->plan, arrays[pass->from], arrays[pass->to], memory, error);
    return status;
}

ceria_status ceria__run_passes_inline(const plan_call *call, char *const *arrays, char *work,
                                      ceria_error *error) {
    return run_inline(call, arrays, work, error);
}

static __attribute__((noinline)) ceria_status run_any(const pass_list *list, const void *in, void *out,
                                                      ceria_error *error) {
    return ceria__run_plan(list ? &list->call : NULL, run_inline, (const void *[]){in, out}, 2, error);
}

static __attribute__((noinline)) ceria_status run_shortcut(const axis_shortcut *shortcut, const void *in,
                                                           void *out) {
    _Alignas(WORK_ALIGNMENT) char work[STACK_WORK_BYTES];
    shortcut->run(shortcut->context, in, out, shortcut->count, work);
    return CERIA_OK;
}

ceria_status ceria__run_passes(const pass_list *list, const void *in, void *out, ceria_error *error) {
    if (__builtin_expect(list && list->shortcut.run && passes_quick_check(&list->check, in, out), 1))
        return run_shortcut(&list->shortcut, in, out);
    return run_any(list, in, out, error);
}

void ceria__free_passes(void *any_list) {
    const pass_list *const list = any_list;
    for (size_t i = 0; i < list->count; i++)
        list->passes[i].engine->free(list->passes[i].plan);
}
