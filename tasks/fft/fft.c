/* The public transforms: a pass for each axis. */
#include "common/any_device.h"
#include "fft/cosine/routes.h"
#include "fft/cpu/slabs.h"
#include "repeats.h"
#include "request.h"

#include <math.h>

struct ceria_fft {
    pass_list list;
};

static double scale_of(const ceria_fft_options *options, size_t points) {
    const ceria_fft_kind kind = options->kind;
    const bool is_inverse = kind == CERIA_INVERSE || kind == CERIA_REAL_INVERSE ||
                            kind == CERIA_INVERSE_DCT || kind == CERIA_INVERSE_DST;
    if (options->scaling == CERIA_SCALE_BOTH)
        return 1 / sqrt((double)points);
    return options->scaling == (is_inverse ? CERIA_SCALE_INVERSE : CERIA_SCALE_FORWARD) ? 1 / (double)points
                                                                                        : 1;
}

/* What cosine or sine transforms along `count` axes of one point multiply by. Its square is exact. */
static double gain_of_points(const ceria_fft_options *options, size_t count) {
    static const double squares[] = {[1] = 4, 4, 1, 2};
    if (!count || options->scaling == CERIA_SCALE_BOTH)
        return 1;
    const cosine_form form = ceria__cosine_form(options, 1);
    const double scale = scale_of(options, period_of(&form));
    return sqrt(pow(squares[form.type] * scale * scale, (double)count));
}

/* The turns of a request from `first` up to `end`. */
typedef struct axis_run {
    const ceria_fft_options *options;
    const transform_request *request;
    side in, out;
    size_t first, end;
    bool is_slab;
} axis_run;

static bool ends_real(const axis_run *run) {
    return run->options->kind == CERIA_REAL_INVERSE && run->end == run->request->count;
}

/* Where the spectrum lies between passes. A real inverse has no room for it in its output. */
static side side_between(pass_list *list, const axis_run *run) {
    if (!ends_real(run))
        return run->out;
    side between = run->in;
    if (!run->options->in_place && run->end - run->first > 1) {
        between.strides = ceria__work_array(&between.shape);
        list->work_array_bytes = bytes_of_side(&between, list->precision);
    }
    return between;
}

/* All of a turn's pass but its strides and loops. A Fourier transform is scaled once, in its last turn. */
static axis_pass pass_of_turn(const axis_run *run, size_t turn) {
    const ceria_fft_options *const options = run->options;
    const transform_request *const request = run->request;
    const ceria_fft_kind kind = options->kind;
    const size_t axis = request->axes[turn];
    const bool is_last = turn + 1 == request->count;
    axis_pass pass = {.kind =
                          kind == CERIA_FORWARD || kind == CERIA_REAL_FORWARD ? AXIS_FORWARD : AXIS_INVERSE,
                      .precision = options->precision,
                      .length = request->shape.extent[axis],
                      .scale = is_last ? scale_of(options, request->points) : 1,
                      .in_count = run->in.shape.extent[axis],
                      .out_count = run->out.shape.extent[axis],
                      .is_only_axis = request->count == 1,
                      .is_of_slab = run->is_slab};
    if (kind == CERIA_REAL_FORWARD && turn == 0) {
        pass.kind = AXIS_REAL_FORWARD;
    } else if (kind == CERIA_REAL_INVERSE && is_last) {
        pass.kind = AXIS_REAL_INVERSE;
    } else if (is_cosine_or_sine(kind)) {
        pass.kind = AXIS_COSINE;
        pass.cosine = ceria__cosine_form(options, pass.length);
        pass.scale = scale_of(options, period_of(&pass.cosine)) *
                     (turn == 0 ? gain_of_points(options, request->left_out) : 1);
    }
    return pass;
}

static ceria_status add_plain_pass(pass_list *list, const axis_pass *pass, array_role from, array_role to,
                                   ceria_error *error) {
    return ceria__add_pass(list, pass, from, to, (ceria_view){0}, error);
}

/* Lets a pass take the axis of the next turn too, if the two make small squares. */
static bool takes_squares(const pass_list *list, const axis_run *run, size_t turn, const array *from,
                          axis_pass *pass) {
    const size_t *const axes = run->request->axes, *const to = run->out.strides.stride;
    if (pass->kind != AXIS_COSINE || turn + 1 == run->end ||
        run->request->shape.extent[axes[turn + 1]] != pass->length || from->stride[axes[turn]] != 1 ||
        to[axes[turn]] != 1 || !ceria__has_cosine_squares(list, pass))
        return false;
    pass->cosine.square = (axis_loop){pass->length, from->stride[axes[turn + 1]], to[axes[turn + 1]], 0};
    pass->scale = sqrt(pass->scale * pass_of_turn(run, turn + 1).scale); /* both axes use it */
    return true;
}

static ceria_status add_each_axis(pass_list *list, const axis_run *run, ceria_error *error) {
    const side between = side_between(list, run);
    const side *from = &run->in;
    for (size_t turn = run->first; turn < run->end; turn++) {
        const size_t axis = run->request->axes[turn];
        axis_pass pass = pass_of_turn(run, turn);
        array_shape lines = between.shape;
        if (takes_squares(list, run, turn, &from->strides, &pass))
            lines.extent[run->request->axes[++turn]] = 1;
        const side *const to = turn + 1 == run->end ? &run->out : &between;
        if (ceria__add_along(list, pass.kind == AXIS_COSINE ? ceria__add_cosine_passes : add_plain_pass,
                             &pass, axis, &lines, from, to, error) != CERIA_OK)
            return error->status;
        from = to;
    }
    return CERIA_OK;
}

/* ---- Slabs ---- */

/* The turns whose axes are faster than axis `cut`. They are the first ones, or for a real inverse the last.
 */
static axis_run turns_within(const axis_run *whole, size_t cut) {
    const size_t *const axes = whole->request->axes;
    axis_run within = *whole;
    if (ends_real(whole)) {
        for (within.first = whole->end; within.first > 0 && axes[within.first - 1] > cut;)
            within.first--;
    } else {
        for (within.end = 0; within.end < whole->end && axes[within.end] > cut;)
            within.end++;
    }
    return within;
}

/* How many indices of axis `cut` make a slab, or 0. */
static size_t slab_depth(const pass_list *list, const axis_run *run, size_t cut) {
    const side *const spectrum = ends_real(run) ? &run->in : &run->out;
    const size_t *const extent = spectrum->shape.extent, last = spectrum->shape.rank - 1;
    size_t bytes = spectrum->width * real_bytes(list->precision), runs = 1;
    for (size_t axis = 0; axis <= last; axis++) {
        runs *= axis < cut ? extent[axis] : 1;
        bytes *= axis > cut ? extent[axis] : 1;
    }
    const bool has_passes =
        run->end - run->first > 1 || (run->end > run->first && is_cosine_or_sine(run->options->kind) &&
                                      ceria__is_long_row(extent[last] * real_bytes(list->precision)));
    /* A slab that is cut across the finest axis would share its cache lines with others. */
    return has_passes && run->in.strides.stride[cut] >= run->in.strides.stride[last]
               ? ceria__items_in_slab(bytes, extent[cut], runs)
               : 0;
}

/* The passes for one slab. They are left empty if they cannot make one. */
static ceria_status plan_slab(pass_list *inner, axis_run slab, size_t cut, size_t depth, ceria_error *error) {
    slab.is_slab = true;
    slab.in.strides.role = ARRAY_IN;
    slab.out.strides.role = ARRAY_OUT;
    for (size_t axis = 0; axis <= cut; axis++)
        slab.in.shape.extent[axis] = slab.out.shape.extent[axis] = axis == cut ? depth : 1;
    inner->base.device.compute_units = 1;
    inner->in_bytes = bytes_of_side(&slab.in, inner->precision);
    inner->out_bytes = bytes_of_side(&slab.out, inner->precision);
    const ceria_status status = add_each_axis(inner, &slab, error);
    if (status != CERIA_OK || !ceria__makes_slab(inner)) {
        ceria__free_passes(inner);
        inner->count = 0;
    }
    return status;
}

static ceria_status add_slabs(pass_list *list, pass_list *inner, const axis_run *run, size_t cut,
                              size_t depth, ceria_error *error) {
    axis_loop loops[AXIS_LOOPS];
    for (size_t i = 0; i < AXIS_LOOPS; i++) {
        const size_t axis = cut - smaller(i, cut), step = i ? 1 : depth,
                     unit = step * real_bytes(list->precision);
        loops[i] = (axis_loop){i <= cut ? run->in.shape.extent[axis] / step : 1,
                               run->in.strides.stride[axis] * run->in.width * unit,
                               run->out.strides.stride[axis] * run->out.width * unit, 0};
    }
    return ceria__add_slabs(list, inner, loops, run->in.strides.role, run->out.strides.role, error);
}

/* Adds nothing if the array has no good slabs along axis `cut`. */
static ceria_status try_slabs(pass_list *list, const axis_run *whole, size_t cut, ceria_error *error) {
    axis_run within = turns_within(whole, cut), rest = *whole;
    const size_t depth = slab_depth(list, &within, cut);
    if (!depth)
        return CERIA_OK;
    if (within.first > 0) {
        rest.end = within.first;
        within.in = rest.out = side_between(list, whole);
    } else {
        rest.first = within.end;
        rest.in = whole->out;
    }
    pass_list inner = list_like(list);
    const ceria_status status = plan_slab(&inner, within, cut, depth, error);
    if (!inner.count)
        return status;
    if (within.first > 0 && add_each_axis(list, &rest, error) != CERIA_OK) {
        ceria__free_passes(&inner);
        return error->status;
    }
    if (add_slabs(list, &inner, &within, cut, depth, error) != CERIA_OK)
        return error->status;
    return within.end < whole->end ? add_each_axis(list, &rest, error) : CERIA_OK;
}

/* The CPU takes whole items of a batch, or else a volume's planes, through all their axes at once. */
static ceria_status add_passes(pass_list *list, const axis_run *whole, ceria_error *error) {
    const size_t cuts = list->base.device.is_host ? smaller(whole->request->shape.rank - 1, AXIS_LOOPS) : 0;
    for (size_t cut = 0; cut < cuts && !list->count; cut++)
        if (try_slabs(list, whole, cut, error) != CERIA_OK)
            return error->status;
    return list->count ? CERIA_OK : add_each_axis(list, whole, error);
}

/* ---- The public calls ---- */

static ceria_status build_transform(void *plan, const void *given, ceria_error *error) {
    pass_list *const list = plan;
    const ceria_fft_options *const options = given;
    transform_request request;
    if (ceria__read_transform(options, &request, error) != CERIA_OK)
        return error->status;
    list->precision = options->precision;
    list->in_place = options->in_place;
    list->in_bytes = bytes_of_side(&request.in, list->precision);
    list->out_bytes = bytes_of_side(&request.out, list->precision);
    if (options->in_place)
        list->in_bytes = list->out_bytes = greatest(list->in_bytes, list->out_bytes);
    if (add_passes(list, &(axis_run){options, &request, request.in, request.out, .end = request.count},
                   error) != CERIA_OK)
        return error->status;
    ceria__finish_passes(list, options->in_place ? PORTS_IN_PLACE : PORTS_APART);
    return CERIA_OK;
}

ceria_fft *ceria_fft_plan(ceria_scheduler *scheduler, const ceria_fft_options *options, ceria_error *error) {
    static const plan_family family = {"a transform", build_transform, ceria__free_passes};
    const double points = options ? ceria__count_points(options->shape, CERIA_MAX_RANK, options->batch) *
                                        ceria__count_points(options->array.shape, CERIA_MAX_ARRAY_RANK, 1)
                                  : 0;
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
