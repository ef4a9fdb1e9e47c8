/* The public transforms: a pass for each axis. */
#include "shapes.h"
#include "sizes.h"

#include <math.h>
#include <stdlib.h>

struct ceria_fft {
    pass_list list;
};

typedef struct side {
    array_shape shape;
    array strides;
    size_t width; /* reals in a value */
} side;

static side side_of(const ceria_fft_options *options, const array_shape *shape, array_role role) {
    const ceria_fft_kind real_here = role == ARRAY_IN ? CERIA_REAL_FORWARD : CERIA_REAL_INVERSE;
    const bool has_real_side = options->kind == CERIA_REAL_FORWARD || options->kind == CERIA_REAL_INVERSE;
    side result = {has_real_side && options->kind != real_here ? ceria__half_spectrum(*shape) : *shape,
                   .width = options->kind == real_here ? 1 : 2};
    const size_t row = result.shape.extent[shape->rank - 1];
    result.strides = ceria__lay_out(role, &result.shape, role == ARRAY_IN ? &options->in : &options->out,
                                    result.width == 1 && options->in_place ? 2 * (row / 2 + 1) : row);
    return result;
}

/* A line's output must lie over its own input, and over no other's. */
static bool fits_in_place(const side *in, const side *out) {
    const size_t last = in->shape.rank - 1;
    for (size_t axis = 0; axis < ALL_AXES; axis++) {
        const size_t from = in->strides.stride[axis], to = out->strides.stride[axis];
        const bool fits = axis == last && in->width != out->width ? from == 1 && to == 1
                                                                  : from * in->width == to * out->width;
        if (!fits && in->shape.extent[axis] > 1)
            return false;
    }
    return ceria__is_nested(&in->shape, &in->strides);
}

static ceria_status measure_sides(pass_list *list, const side *in, const side *out, ceria_error *error) {
    list->in_bytes = ceria__span_of(&in->shape, &in->strides) * in->width * real_bytes(list->precision);
    list->out_bytes = ceria__span_of(&out->shape, &out->strides) * out->width * real_bytes(list->precision);
    if (!list->in_bytes || !list->out_bytes)
        return ceria_set_error(error, CERIA_INVALID, "the strides of the %s span more than 2^42 values",
                               list->in_bytes ? "output" : "input");
    if (!ceria__is_nested(&out->shape, &out->strides))
        return ceria_set_error(
            error, CERIA_INVALID,
            "the output's strides overlap: each must step over all that the smaller ones span");
    if (!list->in_place)
        return CERIA_OK;
    if (!fits_in_place(in, out))
        return ceria_set_error(
            error, CERIA_INVALID,
            "in place, both sides need the same distances in bytes, and real rows a stride of 1");
    list->in_bytes = list->out_bytes = greatest(list->in_bytes, list->out_bytes);
    return CERIA_OK;
}

static double scale_of(const ceria_fft_options *options, size_t points) {
    const bool is_inverse = options->kind == CERIA_INVERSE || options->kind == CERIA_REAL_INVERSE;
    if (options->scaling == CERIA_SCALE_BOTH)
        return 1 / sqrt((double)points);
    return options->scaling == (is_inverse ? CERIA_SCALE_INVERSE : CERIA_SCALE_FORWARD) ? 1 / (double)points
                                                                                        : 1;
}

/* The last axis goes first, but for a real inverse last; until then that needs room for a spectrum. */
static ceria_status add_passes(pass_list *list, const ceria_fft_options *options, const array_shape *shape,
                               const side *in, const side *out, ceria_error *error) {
    static const axis_kind kinds[][2] = {{AXIS_FORWARD, AXIS_FORWARD},
                                         {AXIS_INVERSE, AXIS_INVERSE},
                                         {AXIS_FORWARD, AXIS_REAL_FORWARD},
                                         {AXIS_INVERSE, AXIS_REAL_INVERSE}};
    const size_t last = shape->rank - 1;
    const bool ends_real = options->kind == CERIA_REAL_INVERSE;
    const array_shape *const spectrum = ends_real ? &in->shape : &out->shape;
    array from = in->strides, middle = ends_real ? in->strides : out->strides;
    if (ends_real && !options->in_place && last > 0) {
        middle = ceria__work_array(spectrum);
        list->work_array_bytes = ceria__span_of(spectrum, &middle) * 2 * real_bytes(list->precision);
    }
    for (size_t turn = 0; turn <= last; turn++) {
        const size_t axis = ends_real ? turn : last - turn;
        const array to = turn == last ? out->strides : middle;
        axis_pass pass = {.kind = kinds[options->kind][axis == last],
                          .precision = list->precision,
                          .length = shape->extent[axis],
                          .scale = turn == last ? scale_of(options, ceria__points_in(shape)) : 1,
                          .in_count = in->shape.extent[axis],
                          .out_count = out->shape.extent[axis]};
        ceria__aim_pass(&pass, axis, spectrum->extent, &from, &to, NULL);
        if (ceria__add_pass(list, &pass, from.role, to.role, (ceria_view){0}, error) != CERIA_OK)
            return error->status;
        from = to;
    }
    return CERIA_OK;
}

static ceria_status plan_passes(pass_list *list, ceria_scheduler *scheduler, const ceria_fft_options *options,
                                ceria_error *error) {
    array_shape shape;
    if (ceria__start_passes(list, scheduler, options->device, options->precision, error) != CERIA_OK ||
        ceria__read_shape("shape", options->shape, options->batch, &shape, error) != CERIA_OK)
        return error->status;
    if ((unsigned)options->kind > CERIA_REAL_INVERSE)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a kind of transform", (int)options->kind);
    if ((unsigned)options->scaling > CERIA_SCALE_NEITHER)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a scaling", (int)options->scaling);
    const side in = side_of(options, &shape, ARRAY_IN), out = side_of(options, &shape, ARRAY_OUT);
    list->in_place = options->in_place;
    if (measure_sides(list, &in, &out, error) != CERIA_OK)
        return error->status;
    return add_passes(list, options, &shape, &in, &out, error);
}

ceria_fft *ceria_fft_plan(ceria_scheduler *scheduler, const ceria_fft_options *options, ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    if (!scheduler || !options) {
        ceria_set_error(error, CERIA_INVALID, "a transform needs a scheduler and options");
        return NULL;
    }
    ceria_fft *const plan = malloc(sizeof *plan);
    if (!plan)
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a plan");
    else if (plan_passes(&plan->list, scheduler, options, error) == CERIA_OK)
        return plan;
    ceria_fft_free(plan);
    return NULL;
}

ceria_status ceria_fft_spawn(const ceria_fft *plan, ceria_view in, ceria_view out, ceria_error *error) {
    return ceria__spawn_for_caller(plan ? &plan->list : NULL, in, out, error);
}

ceria_status ceria_fft_run(const ceria_fft *plan, const void *in, void *out, ceria_error *error) {
    return plan ? ceria__run_passes(&plan->list, in, out, false, error) : ceria__no_plan(error);
}

void ceria_fft_free(ceria_fft *plan) {
    if (plan)
        ceria__free_passes(&plan->list);
    free(plan);
}

ceria_status ceria_transform(ceria_scheduler *scheduler, const ceria_fft_options *options, const void *in,
                             void *out, ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    ceria_fft_options placed = options ? *options : (ceria_fft_options){.batch = 0};
    placed.in_place = in == out;
    ceria_fft *const plan = ceria_fft_plan(scheduler, options ? &placed : NULL, error);
    const ceria_status status = plan ? ceria_fft_run(plan, in, out, error) : error->status;
    ceria_fft_free(plan);
    return status;
}
