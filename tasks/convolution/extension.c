#include "extension.h"

#include "fft/cpu/line/plan.h"

/* The range is that of the copy, with the arrays of a batch one after the other along z. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type */
#define EXTENSION_KERNEL(real)                                                                               \
    CERIA_KERNEL(extend_##real##s,                                                                           \
                 (IN(real, from), OUT(real, to, OVERWRITES), PARAM(extended_axis, along_x),                  \
                  PARAM(extended_axis, along_y), PARAM(extended_axis, along_z), PARAM(uint64_t, planes),     \
                  PARAM(int32_t, mirrors), USES(edge_helpers)),                                              \
                 {                                                                                           \
                     const size_t plane =                                                                    \
                         z / planes * along_z.length + edge_index(along_z, mirrors, z % planes);             \
                     const size_t row = plane * along_y.length + edge_index(along_y, mirrors, y);            \
                     to[(z * height + y) * width + x] =                                                      \
                         from[row * along_x.length + edge_index(along_x, mirrors, x)];                       \
                 })
/* NOLINTEND(bugprone-macro-parentheses) */
EXTENSION_KERNEL(float);
EXTENSION_KERNEL(double);

static void spawn_extension(const pass_list *list, ceria_view in, ceria_view extended) {
    const ceria_convolution *const plan = (const ceria_convolution *)list;
    const size_t *const size = plan->extended_size;
    const extend_floats_params params = {plan->extended[0], plan->extended[1], plan->extended[2], size[2],
                                         plan->edges == CERIA_EDGES_MIRROR};
    ceria_spawn(list->base.scheduler,
                &(ceria_job){.task = list->precision == CERIA_DOUBLE ? &extend_doubles : &extend_floats,
                             .in = {in},
                             .out = {extended},
                             .params = &params,
                             .range = {size[0], size[1], size[2] * plan->batch},
                             .device = list->base.device.name});
}

ceria_status ceria__plan_extension(ceria_convolution *plan, cyclic_shapes *shapes, const array_shape *kernel,
                                   ceria_error *error) {
    for (size_t i = 0; i < CERIA_MAX_RANK; i++) {
        plan->extended[i] = (extended_axis){1, 0, 1};
        plan->extended_size[i] = 1;
    }
    size_t lengths[CERIA_MAX_RANK] = {0}, used = 0, channels = 1;
    for (size_t axis = kernel->rank; axis-- > 0;) {
        const size_t n = shapes->in.extent[axis], reach = kernel->extent[axis] - 1;
        lengths[axis] = shapes->out.extent[axis] + reach;
        /* Last axes that the kernel does not extend along join the next one, to make long rows. */
        if (!used && !reach && axis > 0) {
            channels *= n;
        } else {
            plan->extended[used] =
                (extended_axis){n * channels, (reach - shapes->out_first[axis]) * channels, channels};
            plan->extended_size[used++] = lengths[axis] * channels;
            channels = 1;
        }
        shapes->out_first[axis] = reach;
        shapes->period.extent[axis] = ceria__fft_good_length(lengths[axis], axis + 1 == kernel->rank ? 2 : 1);
    }
    plan->batch = shapes->in.extent[BATCH_AXIS];
    if (ceria__read_shape("extended input", lengths, plan->batch, &shapes->in, error) != CERIA_OK)
        return CERIA_INVALID;
    plan->list.extend = spawn_extension;
    plan->list.extended_bytes =
        ceria__points_in(&shapes->in) * plan->batch * real_bytes(plan->list.precision);
    return CERIA_OK;
}
