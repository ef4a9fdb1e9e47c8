#include "cyclic.h"

#include "fft/elements.h"

/* The array that the passes so far have made. */
typedef struct progress {
    pass_list *list;
    array strides;
    array_shape shape;
} progress;

static ceria_status advance(progress *now, axis_pass pass, size_t axis, const array *to,
                            const array *factor_strides, ceria_view factors, ceria_error *error) {
    pass.precision = now->list->precision;
    pass.in_count = now->shape.extent[axis];
    ceria__aim_pass(&pass, axis, now->shape.extent, &now->strides, to, factor_strides);
    const array_role from = now->strides.role;
    now->strides = *to;
    now->shape.extent[axis] = pass.out_count;
    return ceria__add_pass(now->list, &pass, from, to->role, factors, error);
}

/* Takes the axes from the last down to `first`. Lines that are all padding are left out. */
static ceria_status go_forward(progress *now, const array_shape *period, size_t first, const array *to,
                               ceria_error *error) {
    const array_shape spectrum = ceria__half_spectrum(*period);
    ceria_status status = CERIA_OK;
    for (size_t axis = period->rank; axis-- > first && status == CERIA_OK;) {
        const axis_pass pass = {axis + 1 == period->rank ? AXIS_REAL_FORWARD : AXIS_FORWARD,
                                .length = period->extent[axis], .scale = 1,
                                .out_count = spectrum.extent[axis]};
        status = advance(now, pass, axis, to, NULL, (ceria_view){0}, error);
    }
    return status;
}

ceria_status ceria__spawn_kernel_spectrum(const pass_list *like, const array_shape *shape,
                                          const array_shape *period, ceria_view kernel, ceria_view spectrum,
                                          ceria_error *error) {
    array_shape bins = ceria__half_spectrum(*period);
    bins.extent[BATCH_AXIS] = 1;
    const array to = ceria__packed(ARRAY_OUT, &bins);
    pass_list list = list_like(like);
    list.in_bytes = kernel.row_bytes;
    list.out_bytes = spectrum.row_bytes;
    ceria_status status =
        go_forward(&(progress){&list, ceria__packed(ARRAY_IN, shape), *shape}, period, 0, &to, error);
    ceria__finish_passes(&list, PORTS_APART);
    if (status == CERIA_OK)
        status = ceria__spawn_plan(&list.call, (ceria_view[]){kernel, spectrum}, 2, error);
    ceria__free_passes(&list);
    return status;
}

static void spawn_product(const pass_list *list, ceria_view work) {
    const ceria_convolution *const plan = (const ceria_convolution *)list;
    ceria__spawn_product(list, plan->factors, work, plan->bins, plan->batch, plan->batch_distance);
}

ceria_status ceria__add_cyclic_passes(ceria_convolution *plan, const cyclic_shapes *shapes,
                                      ceria_view factors, ceria_error *error) {
    const array_shape *const period = &shapes->period, spectrum = ceria__half_spectrum(*period);
    const size_t rank = period->rank, first_plain_axis = rank > 1;
    array_shape held = spectrum;
    if (rank > 1)
        held.extent[0] =
            shapes->in.extent[0] > shapes->out.extent[0] ? shapes->in.extent[0] : shapes->out.extent[0];
    const array work = ceria__work_array(&held), out = ceria__packed(ARRAY_OUT, &shapes->out);
    plan->list.work_array_bytes = ceria__span_of(&held, &work) * 2 * real_bytes(plan->list.precision);
    progress now = {&plan->list, ceria__packed(ARRAY_IN, &shapes->in), shapes->in};
    ceria_status status = go_forward(&now, period, first_plain_axis, &work, error);

    array factor_strides = ceria__packed(ARRAY_WORK, &spectrum);
    factor_strides.stride[BATCH_AXIS] = 0;
    for (size_t axis = 0; axis < rank && status == CERIA_OK; axis++) {
        const bool is_last = axis + 1 == rank, filters = axis < first_plain_axis;
        const axis_pass pass = {is_last   ? AXIS_REAL_INVERSE
                                : filters ? AXIS_FILTER
                                          : AXIS_INVERSE,
                                .length = period->extent[axis],
                                .scale = is_last ? 1 / (double)ceria__points_in(period) : 1,
                                .out_first = shapes->out_first[axis], .out_count = shapes->out.extent[axis]};
        status = advance(&now, pass, axis, is_last ? &out : &work, filters ? &factor_strides : NULL,
                         filters ? factors : (ceria_view){0}, error);
    }
    if (rank > 1) {
        ceria_free(plan->list.base.scheduler, factors);
        return status;
    }
    plan->list.between = spawn_product;
    plan->factors = factors;
    plan->bins = spectrum.extent[0];
    plan->batch = spectrum.extent[BATCH_AXIS];
    plan->batch_distance = work.stride[BATCH_AXIS];
    return status;
}
