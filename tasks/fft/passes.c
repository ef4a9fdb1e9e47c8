#include "passes.h"

#include "common/refusal.h"
#include "common/wraps.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, STACK_BYTES = 5 << 10 };

ceria_status ceria__start_passes(pass_list *list, ceria_scheduler *scheduler, const char *device,
                                 ceria_precision precision, ceria_error *error) {
    *list =
        (pass_list){.scheduler = scheduler, .precision = precision, .spare = calloc(1, sizeof *list->spare)};
    if (!list->spare)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a plan");
    if ((unsigned)precision > CERIA_DOUBLE)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a precision", (int)precision);
    const ceria_status status = ceria_find_device(scheduler, device, &list->device, error);
    list->engine = list->device.is_host ? &ceria__axis_on_cpu : &ceria__axis_on_device;
    return status;
}

static bool continues(const axis_loop *inner, const axis_loop *outer) {
    return outer->in == inner->count * inner->in && outer->out == inner->count * inner->out &&
           outer->factors == inner->count * inner->factors;
}

void ceria__aim_pass(axis_pass *pass, size_t axis, const size_t extent[ALL_AXES], const array *from,
                     const array *to, const array *factors) {
    pass->in_stride = from->stride[axis];
    pass->out_stride = to->stride[axis];
    pass->factor_stride = factors ? factors->stride[axis] : 0;
    axis_loop *const loops = pass->loops;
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
    for (; kept < AXIS_LOOPS; kept++)
        loops[kept] = (axis_loop){.count = 1};
}

ceria_status ceria__add_pass(pass_list *list, const axis_pass *pass, array_role from, array_role to,
                             ceria_view factors, ceria_error *error) {
    void *const plan = list->engine->plan(list->scheduler, pass, factors, &list->device, error);
    if (!plan)
        return error->status;
    list->passes[list->count++] = (planned_pass){list->engine, plan, from, to};
    list->engine_bytes = greatest(list->engine_bytes, list->engine->work_bytes(plan));
    if (list->engine->run_bytes)
        list->run_bytes = greatest(list->run_bytes, list->engine->run_bytes(plan));
    return CERIA_OK;
}

ceria_status ceria__as_array(const char *role, size_t bytes, ceria_precision precision, ceria_view *view,
                             ceria_error *error) {
    if (!view->buffer)
        return ceria_set_error(error, CERIA_INVALID, "the %s has no buffer", role);
    if (view->rows > 1 && view->pitch != view->row_bytes)
        return ceria_set_error(error, CERIA_INVALID, "the %s is a tile with gaps: give a byte range", role);
    if (view->offset % real_bytes(precision))
        return ceria_set_error(error, CERIA_INVALID, "the %s is not aligned to its values", role);
    if (view->rows * view->row_bytes < bytes)
        return ceria_set_error(error, CERIA_INVALID, "the %s has %zu bytes, but needs %zu", role,
                               view->rows * view->row_bytes, bytes);
    *view = (ceria_view){view->buffer, view->offset, bytes, 1, 0};
    return CERIA_OK;
}

static ceria_status check_overlap(const pass_list *list, bool share_memory, uintptr_t in, uintptr_t out,
                                  ceria_error *error) {
    if (list->in_place && !(share_memory && in == out))
        return ceria_set_error(error, CERIA_INVALID, "the plan is in place, but the output is not the input");
    if (!list->in_place && share_memory && bytes_overlap(in, list->in_bytes, out, list->out_bytes))
        return ceria_set_error(error, CERIA_INVALID,
                               "the output overlaps the input, but the plan is not in place");
    return CERIA_OK;
}

ceria_status ceria__spawn_passes(const pass_list *list, ceria_view in, ceria_view out, ceria_error *error) {
    if (ceria__as_array("input", list->in_bytes, list->precision, &in, error) != CERIA_OK ||
        ceria__as_array("output", list->out_bytes, list->precision, &out, error) != CERIA_OK ||
        check_overlap(list, in.buffer == out.buffer, in.offset, out.offset, error) != CERIA_OK)
        return CERIA_INVALID;
    ceria_view arrays[] = {in, out, {0}}, for_engine = {0};
    ceria_view work;
    const size_t after_engine = after_work_array(list) + round_up(list->engine_bytes, WORK_ALIGNMENT);
    if (borrow_buffer(list->spare, list->scheduler, after_engine + list->extended_bytes, &work, error))
        return CERIA_NO_MEMORY;
    if (work.buffer) {
        arrays[ARRAY_WORK] = ceria_slice(work, 0, list->work_array_bytes);
        for_engine = ceria_slice(work, after_work_array(list), list->engine_bytes);
    }
    if (list->extend) {
        arrays[ARRAY_IN] = ceria_slice(work, after_engine, list->extended_bytes);
        list->extend(list, in, arrays[ARRAY_IN]);
    }
    for (size_t i = 0; i < list->count; i++) {
        list->passes[i].engine->spawn(list->passes[i].plan, arrays[list->passes[i].from],
                                      arrays[list->passes[i].to], for_engine);
        if (i == 0 && list->between)
            list->between(list, arrays[ARRAY_WORK]);
    }
    return_buffer(list->spare, list->scheduler, work);
    return CERIA_OK;
}

ceria_status ceria__spawn_for_caller(const pass_list *list, ceria_view in, ceria_view out,
                                     ceria_error *error) {
    ceria_error reason;
    const ceria_status status = list ? ceria__spawn_passes(list, in, out, &reason) : ceria__no_plan(&reason);
    return tell_of_refusal(status, &reason, list ? list->scheduler : NULL, out, error);
}

static ceria_status run_wrapped(const pass_list *list, const void *in, void *out, ceria_error *error) {
    wrapped_array arrays[] = {{.start = in, .bytes = list->in_bytes},
                              {.start = out, .bytes = list->out_bytes, .is_written = true}};
    ceria_error own;
    error = error ? error : &own;
    ceria_status status = CERIA_OK;
    ceria_graph *const paused = ceria_pause_recording(list->scheduler);
    if (ceria__wrap_arrays(list->scheduler, arrays, 2))
        status = ceria__spawn_passes(list, arrays[0].view, arrays[1].view, error);
    ceria_resume_recording(paused);
    return ceria__finish_wrapped(list->scheduler, arrays, 2, status, error);
}

static void *make_block(size_t bytes) {
    const size_t unit = bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : WORK_ALIGNMENT,
                 rounded = (bytes / unit + 1) * unit;
    void *const block = aligned_alloc(unit, rounded);
    if (block && unit == HUGE_PAGE)
        madvise(block, rounded, MADV_HUGEPAGE);
    return block;
}

static ceria_status run_in_block(const pass_list *list, const void *in, void *out, char *block,
                                 ceria_error *error) {
    void *const arrays[] = {(void *)in, out, block};
    ceria_status status = CERIA_OK;
    for (const planned_pass *pass = list->passes; pass < list->passes + list->count && status == CERIA_OK;
         pass++)
        status = pass->engine->run(pass->plan, arrays[pass->from], arrays[pass->to],
                                   block + after_work_array(list), error);
    return status;
}

ceria_status ceria__run_passes(const pass_list *list, const void *in, void *out, bool has_factors,
                               ceria_error *error) {
    if (!in || !out || ((uintptr_t)in | (uintptr_t)out) & (real_bytes(list->precision) - 1))
        return ceria_set_error(error, CERIA_INVALID,
                               "the input or the output is NULL, or not aligned to its values");
    if (check_overlap(list, true, (uintptr_t)in, (uintptr_t)out, error) != CERIA_OK)
        return CERIA_INVALID;
    if (has_factors || !list->device.is_host)
        return run_wrapped(list, in, out, error);

    const size_t bytes = after_work_array(list) + list->run_bytes;
    if (bytes <= STACK_BYTES) {
        _Alignas(WORK_ALIGNMENT) char local[STACK_BYTES];
        return run_in_block(list, in, out, local, error);
    }
    char *block = atomic_exchange(&list->spare->block, NULL);
    if (!block && !(block = make_block(bytes)))
        return no_working_memory(bytes, error);
    const ceria_status status = run_in_block(list, in, out, block, error);
    free(atomic_exchange(&list->spare->block, block));
    return status;
}

void ceria__free_passes(pass_list *list) {
    for (size_t i = 0; i < list->count; i++)
        list->passes[i].engine->free(list->passes[i].plan);
    if (list->spare) {
        return_buffer(list->spare, list->scheduler, (ceria_view){0});
        free(atomic_load(&list->spare->block));
    }
    free(list->spare);
}
