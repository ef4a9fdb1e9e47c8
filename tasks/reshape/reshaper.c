/* The public calls. */
#include "reshaper.h"

#include "common/isa.h"
#include "common/sizes.h"
#include "cpu/box_copy.h"

#include <stdlib.h>

plan_port ceria__port_of(const step_list *list, array_part part) {
    static const char *const names[] = {"source", "pad", "result"};
    return (plan_port){.name = names[part], list->spans[part].bytes, 1, list->spans[part].lowest};
}

/* An input that the result overlaps is first copied to the working memory. */
static ceria_status spawn_steps(const plan_call *call, const ceria_view *views, ceria_view work,
                                ceria_error *error) {
    const ceria_reshaper *const plan = (const ceria_reshaper *)call->plan;
    const step_list *const list = &plan->list;
    const ceria_view result = views[PART_RESULT];
    if (ceria__is_distributed_transposition(plan, views[PART_SOURCE], result))
        return ceria__spawn_distributed_transposition(plan, views[PART_SOURCE], result, error);
    ceria_view arrays[PART_COUNT] = {views[0], views[1], result, {work.buffer, 0, call->work_bytes, 1, 0}};
    for (size_t part = 0, used = call->work_bytes; part < PART_RESULT; part++) {
        const size_t bytes = views[part].row_bytes;
        if (views[part].buffer != result.buffer ||
            !bytes_overlap(views[part].offset, bytes, result.offset, result.row_bytes))
            continue;
        arrays[part] = ceria_slice(work, round_up(used, WORK_ALIGNMENT), bytes);
        used = arrays[part].offset + bytes;
        ceria__spawn_box(&plan->place, &(box){.element_bytes = bytes}, views[part], arrays[part], true);
    }
    bool is_unwritten[PART_COUNT] = {[PART_RESULT] = list->fills_result, [PART_WORK] = true};
    for (size_t i = 0; i < list->count; i++) {
        const copy_step *const step = &list->steps[i];
        ceria__spawn_box(&plan->place, &step->copy, arrays[step->from], arrays[step->to],
                         is_unwritten[step->to]);
        is_unwritten[step->to] = false;
    }
    return CERIA_OK;
}

static ceria_status copy_tiny_boxes(const plan_call *call, char *const *ports, char *work,
                                    ceria_error *error) {
    (void)error;
    const step_list *const list = &((const ceria_reshaper *)call->plan)->list;
    char *const arrays[PART_COUNT] = {ports[0], ports[1], ports[2], work};
    for (size_t i = 0; i < list->count; i++)
        ceria__copy_tiny_box(&list->steps[i].copy, arrays[list->steps[i].to], arrays[list->steps[i].from]);
    return CERIA_OK;
}

void ceria__finish_reshaper(ceria_reshaper *plan) {
    const step_list *const list = &plan->list;
    plan->place =
        (box_place){plan->base.scheduler, plan->base.device, choose_instruction_set(SIZE_MAX).index};
    for (array_part part = 0; part < PART_WORK; part++)
        plan->ports[part] = ceria__port_of(list, part);
    plan->call = (plan_call){&plan->base,
                             plan->ports,
                             PORTS_OVERLAP_FREELY,
                             spawn_steps,
                             .work_bytes = list->spans[PART_WORK].bytes,
                             .is_work_temporary = true,
                             .is_small = true,
                             .runs_inline = plan->base.device.is_host,
                             .inline_work_bytes = list->spans[PART_WORK].bytes};
    for (size_t i = 0; i < list->count; i++) {
        plan->call.is_small &= ceria__box_parts(&list->steps[i].copy, 2) == 1;
        plan->call.runs_inline &= ceria__is_tiny_box(&list->steps[i].copy);
    }
}

static void destroy_reshaper(void *plan) {
    free(((ceria_reshaper *)plan)->list.steps);
}

#define DEFINE_PLAN(kind, options_type, NAME)                                                                \
    static ceria_status build_##kind(void *plan, const void *options, ceria_error *error) {                  \
        const ceria_status status = ceria__##kind##_steps(options, &((ceria_reshaper *)plan)->list, error);  \
        if (status == CERIA_OK)                                                                              \
            ceria__finish_reshaper(plan);                                                                    \
        return status;                                                                                       \
    }                                                                                                        \
    ceria_reshaper *ceria_##kind##_plan(ceria_scheduler *scheduler, const options_type *options,             \
                                        ceria_error *error) {                                                \
        static const plan_family family = {NAME, build_##kind, destroy_reshaper};                            \
        return ceria__make_plan(scheduler, &family, sizeof(ceria_reshaper), options,                         \
                                options ? options->device : NULL, error);                                    \
    }

DEFINE_PLAN(reshape, ceria_reshape_options, "a reshape")
DEFINE_PLAN(permute, ceria_permute_options, "a permutation")
DEFINE_PLAN(strided_copy, ceria_copy_options, "a strided copy")

void ceria_reshape_free(ceria_reshaper *plan) {
    ceria__free_plan(plan);
}

ceria_status ceria_reshape_spawn(const ceria_reshaper *plan, ceria_view source, ceria_view pad,
                                 ceria_view result, ceria_error *error) {
    return ceria__spawn_plan(plan ? &plan->call : NULL, (ceria_view[]){source, pad, result}, PART_WORK,
                             error);
}

ceria_status ceria_reshape_run(const ceria_reshaper *plan, const void *source, const void *pad, void *result,
                               ceria_error *error) {
    return ceria__run_plan(plan ? &plan->call : NULL, copy_tiny_boxes, (const void *[]){source, pad, result},
                           PART_WORK, error);
}

static ceria_status run_once(ceria_reshaper *plan, const void *source, const void *pad, void *result,
                             ceria_error *error) {
    const ceria_status status = plan ? ceria_reshape_run(plan, source, pad, result, error) : error->status;
    ceria_reshape_free(plan);
    return status;
}

ceria_status ceria_reshape(ceria_scheduler *scheduler, const ceria_reshape_options *options,
                           const void *source, const void *pad, void *result, ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    return run_once(ceria_reshape_plan(scheduler, options, error), source, pad, result, error);
}

ceria_status ceria_permute(ceria_scheduler *scheduler, const ceria_permute_options *options,
                           const void *source, void *result, ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    return run_once(ceria_permute_plan(scheduler, options, error), source, NULL, result, error);
}

ceria_status ceria_strided_copy(ceria_scheduler *scheduler, const ceria_copy_options *options,
                                const void *source, void *destination, ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    return run_once(ceria_strided_copy_plan(scheduler, options, error), source, NULL, destination, error);
}
