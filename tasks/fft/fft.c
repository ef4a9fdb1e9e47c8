/* The public transforms: a pass for each axis. */
#include "common/any_device.h"
#include "common/sizes.h"
#include "fft/cpu/slabs.h"
#include "shapes.h"

#include <math.h>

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

static size_t bytes_of(const pass_list *list, const side *data) {
    return ceria__span_of(&data->shape, &data->strides) * data->width * real_bytes(list->precision);
}

static ceria_status measure_sides(pass_list *list, const side *in, const side *out, bool in_place,
                                  ceria_error *error) {
    list->in_bytes = bytes_of(list, in);
    list->out_bytes = bytes_of(list, out);
    if (!list->in_bytes || !list->out_bytes)
        return ceria_set_error(error, CERIA_INVALID, "the strides of the %s span more than 2^42 values",
                               list->in_bytes ? "output" : "input");
    if (!ceria__is_nested(&out->shape, &out->strides))
        return ceria_set_error(error, CERIA_INVALID,
                               "the output's strides overlap: each must be larger than the span of the axes "
                               "with smaller strides");
    if (!in_place)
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

/* The transforms along the axes from `first` up to `end`. */
typedef struct axis_run {
    const ceria_fft_options *options;
    array_shape shape;
    side in, out;
    size_t first, end;
    double scale;
    bool is_slab;
} axis_run;

static bool ends_real(const axis_run *run) {
    return run->options->kind == CERIA_REAL_INVERSE && run->end == run->shape.rank;
}

/* Where the spectrum lies between passes. A real inverse has no room for it in its output. */
static side side_between(pass_list *list, const axis_run *run) {
    if (!ends_real(run))
        return run->out;
    side between = run->in;
    if (!run->options->in_place && run->end - run->first > 1) {
        between.strides = ceria__work_array(&between.shape);
        list->work_array_bytes =
            ceria__span_of(&between.shape, &between.strides) * 2 * real_bytes(list->precision);
    }
    return between;
}

/* The last axis goes first, but for a real inverse last. */
static ceria_status add_each_axis(pass_list *list, const axis_run *run, ceria_error *error) {
    static const axis_kind kinds[][2] = {{AXIS_FORWARD, AXIS_FORWARD},
                                         {AXIS_INVERSE, AXIS_INVERSE},
                                         {AXIS_FORWARD, AXIS_REAL_FORWARD},
                                         {AXIS_INVERSE, AXIS_REAL_INVERSE}};
    const side between = side_between(list, run);
    const size_t last_turn = run->end - run->first - 1;
    array from = run->in.strides;
    for (size_t turn = 0; turn <= last_turn; turn++) {
        const size_t axis = ends_real(run) ? run->first + turn : run->end - 1 - turn;
        const array to = turn == last_turn ? run->out.strides : between.strides;
        axis_pass pass = {.kind = kinds[run->options->kind][axis + 1 == run->shape.rank],
                          .precision = list->precision,
                          .length = run->shape.extent[axis],
                          .scale = turn == last_turn ? run->scale : 1,
                          .in_count = run->in.shape.extent[axis],
                          .out_count = run->out.shape.extent[axis],
                          .is_only_axis = run->shape.rank == 1,
                          .is_of_slab = run->is_slab};
        ceria__aim_pass(&pass, axis, between.shape.extent, &from, &to, NULL);
        if (ceria__add_pass(list, &pass, from.role, to.role, (ceria_view){0}, error) != CERIA_OK)
            return error->status;
        from = to;
    }
    return CERIA_OK;
}

/* How many indices of axis `cut` make a slab, or 0. The axis is the batch or, in a volume, the first. */
static size_t slab_depth(const pass_list *list, const axis_run *run, size_t cut) {
    const array_shape *const spectrum = ends_real(run) ? &run->in.shape : &run->out.shape;
    const size_t bytes = ceria__points_in(spectrum) * 2 * real_bytes(list->precision),
                 batch = spectrum->extent[BATCH_AXIS];
    /* A slab that is cut across the finest axis would share its cache lines with others. */
    const size_t last = run->shape.rank - 1;
    if (!list->base.device.is_host || last < (cut == BATCH_AXIS ? 1 : 2) ||
        run->in.strides.stride[cut] < run->in.strides.stride[last] ||
        run->out.strides.stride[cut] < run->out.strides.stride[last])
        return 0;
    return cut == BATCH_AXIS ? ceria__items_in_slab(bytes, batch, 1)
                             : ceria__items_in_slab(bytes / spectrum->extent[0], spectrum->extent[0], batch);
}

static axis_loop slab_loop(const pass_list *list, const axis_run *run, size_t axis, size_t depth) {
    const size_t unit = depth * real_bytes(list->precision);
    return (axis_loop){run->shape.extent[axis] / depth, run->in.strides.stride[axis] * run->in.width * unit,
                       run->out.strides.stride[axis] * run->out.width * unit, 0};
}

static ceria_status add_slabs(pass_list *list, const axis_run *run, size_t cut, size_t depth,
                              ceria_error *error) {
    const axis_loop once = {.count = 1};
    const axis_loop loops[AXIS_LOOPS] = {slab_loop(list, run, cut, depth),
                                         cut == BATCH_AXIS ? once : slab_loop(list, run, BATCH_AXIS, 1),
                                         once};
    axis_run slab = *run;
    slab.is_slab = true;
    slab.in.strides.role = ARRAY_IN;
    slab.out.strides.role = ARRAY_OUT;
    slab.in.shape.extent[BATCH_AXIS] = slab.out.shape.extent[BATCH_AXIS] = 1;
    slab.in.shape.extent[cut] = slab.out.shape.extent[cut] = depth;
    pass_list inner = list_like(list);
    inner.base.device.compute_units = 1;
    inner.in_bytes = bytes_of(list, &slab.in);
    inner.out_bytes = bytes_of(list, &slab.out);
    if (add_each_axis(&inner, &slab, error) == CERIA_OK)
        return ceria__add_slabs(list, &inner, loops, run->in.strides.role, run->out.strides.role, error);
    ceria__free_passes(&inner);
    return error->status;
}

/* The CPU takes whole items of a batch, or else a volume's planes, through all their axes at once. */
static ceria_status add_passes(pass_list *list, const axis_run *whole, ceria_error *error) {
    const size_t items = slab_depth(list, whole, BATCH_AXIS), depth = slab_depth(list, whole, 0);
    if (items)
        return add_slabs(list, whole, BATCH_AXIS, items, error);
    if (!depth)
        return add_each_axis(list, whole, error);
    axis_run planes = *whole, columns = *whole;
    planes.first = columns.end = 1;
    if (ends_real(whole)) {
        planes.in = columns.out = side_between(list, whole);
        columns.scale = 1;
        return add_each_axis(list, &columns, error) == CERIA_OK ? add_slabs(list, &planes, 0, depth, error)
                                                                : error->status;
    }
    columns.in = whole->out;
    planes.scale = 1;
    return add_slabs(list, &planes, 0, depth, error) == CERIA_OK ? add_each_axis(list, &columns, error)
                                                                 : error->status;
}

static ceria_status build_transform(void *plan, const void *given, ceria_error *error) {
    pass_list *const list = plan;
    const ceria_fft_options *const options = given;
    array_shape shape;
    list->precision = options->precision;
    if (ceria__check_precision(options->precision, error) != CERIA_OK ||
        ceria__read_shape("shape", options->shape, options->batch, &shape, error) != CERIA_OK)
        return error->status;
    if ((unsigned)options->kind > CERIA_REAL_INVERSE)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a kind of transform", (int)options->kind);
    if ((unsigned)options->scaling > CERIA_SCALE_NEITHER)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a scaling", (int)options->scaling);
    const side in = side_of(options, &shape, ARRAY_IN), out = side_of(options, &shape, ARRAY_OUT);
    const axis_run whole = {
        options, shape, in, out, 0, shape.rank, .scale = scale_of(options, ceria__points_in(&shape))};
    if (measure_sides(list, &in, &out, options->in_place, error) != CERIA_OK ||
        add_passes(list, &whole, error) != CERIA_OK)
        return error->status;
    ceria__finish_passes(list, options->in_place ? PORTS_IN_PLACE : PORTS_APART);
    return CERIA_OK;
}

ceria_fft *ceria_fft_plan(ceria_scheduler *scheduler, const ceria_fft_options *options, ceria_error *error) {
    static const plan_family family = {"a transform", build_transform, ceria__free_passes};
    const double points = options ? ceria__count_points(options->shape, CERIA_MAX_RANK, options->batch) : 0;
    return ceria__make_plan_by_size(scheduler, &family, sizeof(ceria_fft), options,
                                    options ? options->device : NULL, points, error);
}

ceria_status ceria_fft_spawn(const ceria_fft *plan, ceria_view in, ceria_view out, ceria_error *error) {
    return ceria__spawn_plan(plan ? &plan->list.call : NULL, (ceria_view[]){in, out}, 2, error);
}

ceria_status ceria_fft_run(const ceria_fft *plan, const void *in, void *out, ceria_error *error) {
    return ceria__run_passes((const pass_list *)plan, in, out, error);
}

void ceria_fft_free(ceria_fft *plan) {
    ceria__free_plan(plan);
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
