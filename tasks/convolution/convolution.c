/* The public convolutions and masks: chooses tiles, segments or periods, and takes the kernel's spectrum. */
#include "channels.h"
#include "common/any_device.h"
#include "conversion.h"
#include "convolution/cpu/tiles.h"
#include "cyclic.h"
#include "extension.h"
#include "fft/cpu/line/plan.h"
#include "fft/elements.h"

#include <ceria/convolution.h>

/* Exactly one of the two options is given. `values` is the plan's own copy of the kernel or the mask. */
typedef struct request {
    const ceria_convolution_options *linear;
    const ceria_mask_options *masking;
    cyclic_shapes shapes;
    array_shape kernel_shape;
    ceria_view values;
} request;

static size_t bytes_of(ceria_precision precision, const array_shape *shape) {
    return ceria__points_in(shape) * shape->extent[BATCH_AXIS] * real_bytes(precision);
}

static ceria_status allocate(const pass_list *list, size_t bytes, ceria_view *view, ceria_error *error) {
    *view = ceria_alloc(list->base.scheduler, bytes);
    return view->buffer ? CERIA_OK
                        : ceria_set_error(error, CERIA_NO_MEMORY,
                                          "no memory for a kernel or a mask (%zu MiB)", bytes >> 20);
}

static size_t spectrum_bytes(ceria_precision precision, const array_shape *period) {
    const array_shape spectrum = ceria__half_spectrum(*period);
    return ceria__points_in(&spectrum) * 2 * real_bytes(precision);
}

static ceria_status check_period(const array_shape *period, ceria_error *error) {
    if (period->rank > 1 && period->extent[0] > AXIS_MAX_FILTER_LENGTH)
        return ceria_set_error(error, CERIA_INVALID,
                               "the first of several axes needs %zu points, but the limit is %d",
                               period->extent[0], AXIS_MAX_FILTER_LENGTH);
    array_shape checked;
    const size_t lengths[] = {period->extent[0], period->extent[1], period->extent[2]};
    return ceria__read_shape("padded input", lengths, period->extent[BATCH_AXIS], &checked, error);
}

static ceria_status check_integers(const ceria_convolution_options *options, ceria_error *error) {
    const unsigned bits[] = {options->input_bits, options->output_bits};
    for (size_t i = 0; i < 2; i++) {
        const char *const name = i ? "output_bits" : "input_bits";
        if (bits[i] && bits[i] != 8 && bits[i] != 16)
            return ceria_set_error(error, CERIA_INVALID, "%s is %u, but must be 0, 8 or 16", name, bits[i]);
        if (bits[i] && options->precision != CERIA_FLOAT)
            return ceria_set_error(error, CERIA_INVALID, "%s needs the precision CERIA_FLOAT", name);
    }
    if (options->maxval >> options->output_bits)
        return ceria_set_error(error, CERIA_INVALID, "maxval is %u, which output_bits of %u cannot hold",
                               options->maxval, options->output_bits);
    return CERIA_OK;
}

static ceria_status find_shapes(const ceria_convolution_options *options, cyclic_shapes *shapes,
                                array_shape *kernel, ceria_error *error) {
    if (ceria__read_shape("input", options->shape, options->batch, &shapes->in, error) != CERIA_OK ||
        ceria__read_shape("kernel", options->kernel_shape, 1, kernel, error) != CERIA_OK)
        return CERIA_INVALID;
    if (kernel->rank != shapes->in.rank)
        return ceria_set_error(error, CERIA_INVALID, "the kernel has %zu axes, but the input has %zu",
                               kernel->rank, shapes->in.rank);
    if ((unsigned)options->extent > CERIA_VALID)
        return ceria_set_error(error, CERIA_INVALID, "%d is not an extent", (int)options->extent);
    if ((unsigned)options->edges > CERIA_EDGES_ZERO)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a kind of edges", (int)options->edges);
    shapes->period = shapes->out = shapes->in;
    for (size_t axis = 0; axis < kernel->rank; axis++) {
        const size_t n = shapes->in.extent[axis], k = kernel->extent[axis];
        if (options->extent == CERIA_VALID && k > n)
            return ceria_set_error(
                error, CERIA_INVALID,
                "no output is valid: along axis %zu the kernel has %zu samples and the input %zu", axis, k,
                n);
        const size_t first = options->extent == CERIA_FULL   ? 0
                             : options->extent == CERIA_SAME ? (k - 1) / 2
                                                             : k - 1;
        shapes->out_first[axis] = first;
        shapes->out.extent[axis] = options->extent == CERIA_SAME ? n : n + k - 1 - 2 * first;
        /* What wraps round may land before the first sample that is kept. */
        shapes->period.extent[axis] =
            ceria__fft_good_length(greatest(n + k - 1 - first, k), axis + 1 == kernel->rank ? 2 : 1);
    }
    return CERIA_OK;
}

/* For a device. A line that fits its local memory is much the quickest, so past that length a segment only
 * grows as far as it must. Returns 0 if one period for the whole signal is better. */
static size_t choose_segment(size_t period, size_t taps) {
    enum { SHORTEST = 256, LOCAL_LENGTH = 4096 };
    size_t length = SHORTEST;
    while (length < 2 * taps || (length < 8 * taps && length < LOCAL_LENGTH))
        length *= 2;
    return length <= AXIS_MAX_SEGMENT_LENGTH && length < period ? length : 0;
}

static ceria_status add_segments(pass_list *list, const cyclic_shapes *shapes, size_t taps,
                                 ceria_view factors, ceria_error *error) {
    const size_t length = shapes->period.extent[0], hop = length - taps + 1, in = shapes->in.extent[0],
                 out = shapes->out.extent[0];
    const axis_pass pass = {.kind = AXIS_SEGMENTS,
                            .precision = list->precision,
                            .length = length,
                            .scale = 1 / (double)length,
                            .in_count = length,
                            .out_first = taps - 1,
                            .out_count = hop,
                            .in_stride = 1,
                            .out_stride = 1,
                            .factor_stride = 1,
                            .loops = {{divide_up(out, hop), hop, hop, 0},
                                      {shapes->in.extent[BATCH_AXIS], in, out, 0},
                                      {.count = 1}},
                            .lead = taps - 1 - shapes->out_first[0],
                            .in_total = in,
                            .out_total = out};
    const ceria_status status = ceria__add_pass(list, &pass, ARRAY_IN, ARRAY_OUT, factors, error);
    ceria_free(list->base.scheduler, factors);
    return status;
}

/* Describes the work as tiles. Returns false if the kernel extends along three axes. */
static bool describe_tiles(const cyclic_shapes *shapes, const array_shape *kernel, tile_problem *problem) {
    /* A short last axis that the kernel does not extend along, such as a picture's colours, would leave lanes
     * empty. It joins the axis before it. */
    enum { MOST_CHANNELS = 7 };
    const size_t last = kernel->rank - 1;
    const bool has_channels = last && kernel->extent[last] == 1 && shapes->in.extent[last] <= MOST_CHANNELS;
    size_t spacing = has_channels ? shapes->in.extent[last] : 1, used = 0;
    problem->axis[TILE_Y] = problem->axis[TILE_X] = (tile_axis){.in = 1, .out = 1, .taps = 1, .spacing = 1};
    problem->batch = shapes->in.extent[BATCH_AXIS];
    for (size_t axis = kernel->rank - has_channels; axis-- > 0; spacing = 1) {
        const size_t taps = kernel->extent[axis];
        const tile_axis along = {shapes->in.extent[axis] * spacing, shapes->out.extent[axis] * spacing, taps,
                                 spacing, (taps - 1 - shapes->out_first[axis]) * spacing};
        if (along.in == 1 && taps == 1)
            continue;
        tile_axis *const x = &problem->axis[TILE_X];
        if (used == 1 && taps == 1 && x->taps == 1) /* channels along two axes, as in a film's frames */
            x->in = x->out = x->in * along.in;
        else if (used < TILE_AXES)
            problem->axis[TILE_X - used++] = along;
        else if (taps == 1)
            problem->batch *= along.in;
        else
            return false;
    }
    return true;
}

static ceria_status try_tiles(ceria_convolution *plan, const request *wanted, ceria_error *error) {
    pass_list *const list = &plan->list;
    tile_problem problem = {.precision = list->precision,
                            .edges = plan->edges,
                            .in_bytes = plan->value_bytes[0],
                            .out_bytes = plan->value_bytes[1],
                            .maxval = plan->maxval,
                            .correlates = wanted->linear->correlate,
                            .separates_channels = true};
    if (!list->base.device.is_host || !describe_tiles(&wanted->shapes, &wanted->kernel_shape, &problem))
        return CERIA_OK;
    if (!(problem.kernel = ceria_acquire(list->base.scheduler, wanted->values, error)))
        return error->status;
    /* With channels, the whole array's transforms, which tiles must beat, are slower than is usual. */
    const size_t slowdown = problem.axis[TILE_X].spacing > 1 ? 3 : 1;
    const size_t points = ceria__points_in(&wanted->shapes.period) * wanted->shapes.in.extent[BATCH_AXIS];
    return ceria__try_tiles(list, &problem, slowdown * points / problem.batch, error);
}

static ceria_status add_convolution(ceria_convolution *plan, cyclic_shapes shapes,
                                    const array_shape *kernel_shape, ceria_view kernel, ceria_error *error) {
    pass_list *const list = &plan->list;
    if (plan->edges != CERIA_EDGES_ZERO &&
        ceria__plan_extension(plan, &shapes, kernel_shape, error) != CERIA_OK)
        return error->status;
    const size_t taps = kernel_shape->extent[0];
    const size_t segment = kernel_shape->rank == 1 && !list->base.device.is_host
                               ? choose_segment(shapes.period.extent[0], taps)
                               : 0;
    if (segment)
        shapes.period.extent[0] = segment;

    ceria_view factors;
    if (check_period(&shapes.period, error) != CERIA_OK ||
        allocate(list, spectrum_bytes(list->precision, &shapes.period), &factors, error) != CERIA_OK)
        return error->status;
    if (ceria__spawn_kernel_spectrum(list, kernel_shape, &shapes.period, kernel, factors, error) !=
        CERIA_OK) {
        ceria_free(list->base.scheduler, factors);
        return error->status;
    }
    return segment ? add_segments(list, &shapes, taps, factors, error)
                   : ceria__add_cyclic_passes(plan, &shapes, factors, error);
}

static ceria_status add_whole(ceria_convolution *plan, const request *wanted, ceria_error *error) {
    pass_list *const list = &plan->list;
    if (!wanted->linear->correlate)
        return add_convolution(plan, wanted->shapes, &wanted->kernel_shape, wanted->values, error);
    ceria_view reversed;
    if (allocate(list, wanted->values.row_bytes, &reversed, error) != CERIA_OK)
        return error->status;
    ceria__spawn_copy(list, COPY_BACKWARDS, wanted->values, reversed, 1);
    const ceria_status status = add_convolution(plan, wanted->shapes, &wanted->kernel_shape, reversed, error);
    ceria_free(list->base.scheduler, reversed);
    return status;
}

static ceria_status add_linear(ceria_convolution *plan, const request *wanted, ceria_error *error) {
    pass_list *const list = &plan->list;
    const ceria_convolution_options *const options = wanted->linear;
    /* The valid outputs read nothing beyond the edges. */
    plan->edges = options->edges == CERIA_EDGES_DEFAULT || options->extent == CERIA_VALID ? CERIA_EDGES_ZERO
                                                                                          : options->edges;
    const size_t bytes = real_bytes(list->precision);
    plan->value_bytes[0] = options->input_bits ? options->input_bits / 8 : bytes;
    plan->value_bytes[1] = options->output_bits ? options->output_bits / 8 : bytes;
    plan->maxval = (float)(options->maxval ? options->maxval : (1U << options->output_bits) - 1);
    if (try_tiles(plan, wanted, error) != CERIA_OK)
        return error->status;
    if (list->count) {
        ceria__finish_tiles(list);
        return CERIA_OK;
    }
    for (size_t axis = 0; axis < wanted->kernel_shape.rank; axis++)
        if (is_channel_axis(options, axis))
            return ceria__plan_by_channel(plan, options, &wanted->shapes, wanted->values, error);
    if (add_whole(plan, wanted, error) != CERIA_OK)
        return error->status;
    ceria__finish_passes(list, PORTS_APART);
    if (options->input_bits || options->output_bits)
        ceria__plan_conversion(plan);
    return CERIA_OK;
}

static ceria_status add_mask(ceria_convolution *plan, const request *wanted, ceria_error *error) {
    ceria_view factors;
    if (allocate(&plan->list, spectrum_bytes(plan->list.precision, &wanted->shapes.period), &factors,
                 error) != CERIA_OK)
        return error->status;
    ceria__spawn_copy(&plan->list, COPY_FORWARDS, wanted->values, factors,
                      wanted->masking->is_complex ? 1 : 2);
    if (ceria__add_cyclic_passes(plan, &wanted->shapes, factors, error) != CERIA_OK)
        return error->status;
    ceria__finish_passes(&plan->list, PORTS_APART);
    return CERIA_OK;
}

static ceria_status build_convolution(void *opaque, const void *given, ceria_error *error) {
    ceria_convolution *const plan = opaque;
    const request *const wanted = given;
    pass_list *const list = &plan->list;
    list->precision = wanted->linear ? wanted->linear->precision : wanted->masking->precision;
    list->in_bytes = bytes_of(list->precision, &wanted->shapes.in);
    list->out_bytes = bytes_of(list->precision, &wanted->shapes.out);
    return (wanted->linear ? add_linear : add_mask)(plan, wanted, error);
}

static void destroy_convolution(void *opaque) {
    ceria_convolution *const plan = opaque;
    ceria_free(plan->list.base.scheduler, plan->factors);
    ceria__free_channels(plan);
    ceria__free_passes(&plan->list);
}

static const plan_family family = {"a convolution or a mask", build_convolution, destroy_convolution};

static ceria_convolution *plan_with_values(ceria_scheduler *scheduler, request *wanted, const char *device,
                                           const plan_port *port, ceria_view values, ceria_error *error) {
    const double points =
        wanted->linear ? ceria__count_points(wanted->linear->shape, CERIA_MAX_RANK, wanted->linear->batch)
                       : ceria__count_points(wanted->masking->shape, CERIA_MAX_RANK, wanted->masking->batch);
    ceria_convolution *plan = NULL;
    if (ceria__check_view(port, &values, error) == CERIA_OK &&
        ceria__copy_for_plan(scheduler, values, &wanted->values, error) == CERIA_OK)
        plan = ceria__make_plan_by_size(scheduler, &family, sizeof *plan, wanted, device, points, error);
    ceria_free(scheduler, wanted->values);
    return plan;
}

ceria_convolution *ceria_convolution_plan(ceria_scheduler *scheduler,
                                          const ceria_convolution_options *options, ceria_view kernel,
                                          ceria_error *error) {
    request wanted = {.linear = options};
    if (!scheduler || !options)
        return ceria__make_plan(scheduler, &family, 0, NULL, NULL, error);
    if (ceria__check_precision(options->precision, error) != CERIA_OK ||
        check_integers(options, error) != CERIA_OK ||
        find_shapes(options, &wanted.shapes, &wanted.kernel_shape, error) != CERIA_OK)
        return NULL;
    const plan_port port = {
        .name = "kernel", bytes_of(options->precision, &wanted.kernel_shape), real_bytes(options->precision)};
    return plan_with_values(scheduler, &wanted, options->device, &port, kernel, error);
}

ceria_convolution *ceria_mask_plan(ceria_scheduler *scheduler, const ceria_mask_options *options,
                                   ceria_view mask, ceria_error *error) {
    array_shape shape;
    if (!scheduler || !options)
        return ceria__make_plan(scheduler, &family, 0, NULL, NULL, error);
    if (ceria__check_precision(options->precision, error) != CERIA_OK ||
        ceria__read_shape("input", options->shape, options->batch, &shape, error) != CERIA_OK ||
        check_period(&shape, error) != CERIA_OK)
        return NULL;
    request wanted = {.masking = options, .shapes = {shape, shape, shape, {0}}};
    const plan_port port = {.name = "mask",
                            spectrum_bytes(options->precision, &shape) / (options->is_complex ? 1 : 2),
                            real_bytes(options->precision)};
    return plan_with_values(scheduler, &wanted, options->device, &port, mask, error);
}

ceria_status ceria_convolution_spawn(const ceria_convolution *plan, ceria_view in, ceria_view out,
                                     ceria_error *error) {
    const plan_call *const call = !plan ? NULL : plan->outer.plan ? &plan->outer : &plan->list.call;
    return ceria__spawn_plan(call, (ceria_view[]){in, out}, 2, error);
}

ceria_status ceria_convolution_run(const ceria_convolution *plan, const void *in, void *out,
                                   ceria_error *error) {
    if (plan && plan->outer.plan)
        return ceria__check_and_run(&plan->outer, plan->outer_path, (const void *[]){in, out}, 2, error);
    return ceria__run_passes((const pass_list *)plan, in, out, error);
}

void ceria_convolution_free(ceria_convolution *plan) {
    ceria__free_plan(plan);
}
