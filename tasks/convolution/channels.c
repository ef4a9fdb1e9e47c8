#include "channels.h"

#include "conversion.h"

static bool is_identity(const int32_t *axes, size_t count) {
    size_t i = 0;
    while (i < count && axes[i] == (int32_t)i)
        i++;
    return i == count;
}

/* Plans the copy that moves the channel axes to the front of the input (0), or back in the output. There is
 * none if they are at the front already. */
static ceria_status plan_permutation(ceria_convolution *plan, const ceria_convolution_options *options,
                                     const array_shape *shape, size_t port, ceria_error *error) {
    /* The batch is axis 0. Axes of one sample are left out. */
    int64_t extents[CERIA_MAX_RANK + 1] = {(int64_t)shape->extent[BATCH_AXIS]};
    bool goes_first[CERIA_MAX_RANK + 1] = {true};
    size_t rank = 1;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        goes_first[rank] = is_channel_axis(options, axis);
        extents[rank] = (int64_t)shape->extent[axis];
        rank += shape->extent[axis] > 1;
    }
    ceria_permute_options copy = {.source = {.rank = rank, .element_bytes = plan->value_bytes[port]},
                                  .row_major = true,
                                  .device = plan->list.base.device.name};
    for (size_t i = 0, place = 0; i < 2 * rank; i++) {
        const size_t axis = i % rank;
        if (goes_first[axis] != (i < rank))
            continue;
        copy.source.extent[port ? place : axis] = extents[axis];
        copy.axes[port ? axis : place] = (int32_t)(port ? place : axis);
        place++;
    }
    if (is_identity(copy.axes, rank))
        return CERIA_OK;
    plan->permutations[port] = ceria_permute_plan(plan->list.base.scheduler, &copy, error);
    return plan->permutations[port] ? CERIA_OK : error->status;
}

/* The working memory has a permuted copy of the input (0), and then one of the output. */
static size_t copy_bytes(const ceria_convolution *plan, size_t port) {
    return plan->permutations[port] ? round_up(plan->outer_ports[port].bytes, WORK_ALIGNMENT) : 0;
}

static ceria_status spawn_by_channel(const plan_call *call, const ceria_view *views, ceria_view work,
                                     ceria_error *error) {
    const ceria_convolution *const plan = (const ceria_convolution *)call->plan;
    const ceria_reshaper *const split = plan->permutations[0], *const join = plan->permutations[1];
    const ceria_view in = split ? ceria_slice(work, 0, views[0].row_bytes) : views[0];
    const ceria_view out = join ? ceria_slice(work, copy_bytes(plan, 0), views[1].row_bytes) : views[1];
    ceria_status status = split ? ceria_reshape_spawn(split, views[0], (ceria_view){0}, in, error) : CERIA_OK;
    if (status == CERIA_OK)
        status = ceria_convolution_spawn(plan->of_channels, in, out, error);
    if (status == CERIA_OK && join)
        status = ceria_reshape_spawn(join, out, (ceria_view){0}, views[1], error);
    return status;
}

static ceria_status run_by_channel(const plan_call *call, char *const *arrays, char *work,
                                   ceria_error *error) {
    const ceria_convolution *const plan = (const ceria_convolution *)call->plan;
    const ceria_reshaper *const split = plan->permutations[0], *const join = plan->permutations[1];
    char *const in = split ? work : arrays[0], *const out = join ? work + copy_bytes(plan, 0) : arrays[1];
    ceria_status status = split ? ceria_reshape_run(split, arrays[0], NULL, in, error) : CERIA_OK;
    if (status == CERIA_OK)
        status = ceria_convolution_run(plan->of_channels, in, out, error);
    if (status == CERIA_OK && join)
        status = ceria_reshape_run(join, out, NULL, arrays[1], error);
    return status;
}

/* The same convolution for a batch of single channels. */
static ceria_convolution_options as_batch(const ceria_convolution_options *options, const array_shape *in) {
    ceria_convolution_options batch = *options;
    batch.batch = in->extent[BATCH_AXIS];
    size_t rank = 0;
    for (size_t axis = 0; axis < in->rank; axis++) {
        batch.shape[axis] = batch.kernel_shape[axis] = !axis;
        if (options->kernel_shape[axis] == 1) {
            batch.batch *= options->shape[axis];
        } else {
            batch.shape[rank] = options->shape[axis];
            batch.kernel_shape[rank++] = options->kernel_shape[axis];
        }
    }
    return batch;
}

ceria_status ceria__plan_by_channel(ceria_convolution *plan, const ceria_convolution_options *options,
                                    const cyclic_shapes *shapes, ceria_view kernel, ceria_error *error) {
    pass_list *const list = &plan->list;
    ceria_convolution_options batch = as_batch(options, &shapes->in);
    batch.device = list->base.device.name;
    plan->of_channels = ceria_convolution_plan(list->base.scheduler, &batch, kernel, error);
    if (!plan->of_channels || plan_permutation(plan, options, &shapes->in, 0, error) != CERIA_OK ||
        plan_permutation(plan, options, &shapes->out, 1, error) != CERIA_OK)
        return error->status;

    ceria__finish_passes(list, PORTS_APART);
    for (size_t i = 0; i < 2; i++)
        plan->outer_ports[i] = port_of_values(list, i, plan->value_bytes[i]);
    const size_t work_bytes = copy_bytes(plan, 0) + copy_bytes(plan, 1);
    /* Each of the three runs decides for itself whether to share its work. */
    plan->outer = (plan_call){&list->base,
                              plan->outer_ports,
                              PORTS_APART,
                              spawn_by_channel,
                              .work_bytes = work_bytes,
                              .is_small = list->base.device.is_host,
                              .runs_inline = list->base.device.is_host,
                              .inline_work_bytes = work_bytes};
    plan->outer_path = run_by_channel;
    return CERIA_OK;
}

void ceria__free_channels(ceria_convolution *plan) {
    ceria_convolution_free(plan->of_channels);
    for (size_t i = 0; i < 2; i++)
        ceria_reshape_free(plan->permutations[i]);
}
