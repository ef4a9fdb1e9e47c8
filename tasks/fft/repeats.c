#include "repeats.h"

#include "fft/cpu/plan.h"

#include <stdlib.h>
#include <string.h>

typedef struct repeats {
    pass_list inner;
    size_t count;
    axis_loop loops[ALL_AXES]; /* with distances in bytes */
} repeats;

static size_t work_bytes(const void *plan) {
    const repeats *const self = plan;
    return self->inner.call.work_bytes;
}

static void spawn_repeats(const void *plan, ceria_view in, ceria_view out, ceria_view work) {
    const repeats *const self = plan;
    const pass_list *const inner = &self->inner;
    for (size_t i = 0; i < self->count; i++) {
        const axis_loop place = place_of_line(self->loops, 0, i);
        const ceria_view views[] = {ceria_slice(in, place.in, inner->in_bytes),
                                    ceria_slice(out, place.out, inner->out_bytes)};
        inner->call.spawn(&inner->call, views, work, NULL);
    }
}

static void free_repeats(void *plan) {
    ceria__free_passes(&((repeats *)plan)->inner);
    free(plan);
}

static axis_run_needs describe_run(const void *plan) {
    enum { FEW = 16 };
    const repeats *const self = plan;
    const plan_call *const call = &self->inner.call;
    return (axis_run_needs){call->is_small && self->count <= FEW, call->runs_inline, call->inline_work_bytes};
}

static ceria_status run_repeats(const void *plan, const void *in, void *out, void *memory,
                                ceria_error *error) {
    const repeats *const self = plan;
    ceria_status status = CERIA_OK;
    for (size_t i = 0; i < self->count && status == CERIA_OK; i++) {
        const axis_loop place = place_of_line(self->loops, 0, i);
        char *const arrays[] = {(char *)in + place.in, (char *)out + place.out};
        status = ceria__run_passes_inline(&self->inner.call, arrays, memory, error);
    }
    return status;
}

static const axis_engine repeat_engine = {NULL,         work_bytes,   spawn_repeats,
                                          free_repeats, describe_run, run_repeats};

/* Takes out the loop with the fewest indices. The nearest stays, since its lines fill the lanes. */
static axis_loop take_shortest(axis_loop *loops, size_t count) {
    size_t shortest = count - 1;
    for (size_t i = count - 1; i > 0; i--)
        shortest = loops[i].count < loops[shortest].count ? i : shortest;
    const axis_loop taken = loops[shortest];
    memmove(loops + shortest, loops + shortest + 1, (count - 1 - shortest) * sizeof *loops);
    return taken;
}

ceria_status ceria__add_along(pass_list *list, pass_adder *add, axis_pass *pass, size_t axis,
                              const array_shape *lines, const side *from, const side *to,
                              ceria_error *error) {
    axis_loop loops[ALL_AXES];
    size_t count = ceria__list_loops(axis, lines->extent, &from->strides, &to->strides, NULL, loops);
    pass->in_stride = from->strides.stride[axis];
    pass->out_stride = to->strides.stride[axis];
    memcpy(pass->loops, loops, sizeof pass->loops);
    if (count <= AXIS_LOOPS)
        return add(list, pass, from->strides.role, to->strides.role, error);

    repeats *const self = malloc(sizeof *self);
    if (!self)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a plan");
    *self = (repeats){list_like(list), .count = 1};
    pass_list *const inner = &self->inner;
    const size_t real = real_bytes(list->precision);
    inner->in_bytes = bytes_of_side(from, list->precision);
    inner->out_bytes = bytes_of_side(to, list->precision);
    for (axis_loop *outer = self->loops; count > AXIS_LOOPS; count--, outer++) {
        const axis_loop taken = take_shortest(loops, count);
        *outer = (axis_loop){taken.count, taken.in * from->width * real, taken.out * to->width * real, 0};
        self->count *= outer->count;
        inner->in_bytes -= (outer->count - 1) * outer->in;
        inner->out_bytes -= (outer->count - 1) * outer->out;
    }
    if (list->in_place)
        inner->in_bytes = inner->out_bytes = greatest(inner->in_bytes, inner->out_bytes);
    memcpy(pass->loops, loops, sizeof pass->loops);
    if (add(inner, pass, ARRAY_IN, ARRAY_OUT, error) != CERIA_OK) {
        free_repeats(self);
        return error->status;
    }
    ceria__finish_passes(inner, PORTS_APART_OR_IN_PLACE);
    ceria__append_pass(list, (planned_pass){&repeat_engine, self, from->strides.role, to->strides.role});
    return CERIA_OK;
}
