#include "request.h"

#include <string.h>

/* The array as the caller has it. */
typedef struct given_array {
    array_shape shape;
    side in, out;
    bool is_chosen[ALL_AXES];
    size_t halved; /* ALL_AXES if no axis is */
} given_array;

static bool has_any(const size_t *values, size_t count) {
    size_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= values[i];
    return any;
}

static bool has_layout(const ceria_layout *layout) {
    return layout->distance || has_any(layout->stride, CERIA_MAX_RANK);
}

static bool uses_array(const ceria_fft_options *options) {
    const ceria_fft_array *const given = &options->array;
    return has_any(given->shape, CERIA_MAX_ARRAY_RANK) || has_any(given->in_stride, CERIA_MAX_ARRAY_RANK) ||
           has_any(given->out_stride, CERIA_MAX_ARRAY_RANK);
}

static ceria_status read_shape(const ceria_fft_options *options, array_shape *shape, ceria_error *error) {
    if (!uses_array(options))
        return ceria__read_shape("shape", options->shape, options->batch, shape, error);
    if (has_any(options->shape, CERIA_MAX_RANK) || options->batch > 1 || has_layout(&options->in) ||
        has_layout(&options->out)) {
        ceria_set_error(error, CERIA_INVALID, "give either `array`, or `shape`, `batch`, `in` and `out`");
        return CERIA_INVALID;
    }
    return ceria__read_axes("shape", options->array.shape, CERIA_MAX_ARRAY_RANK, 1, shape, error);
}

static ceria_status check_kind(const ceria_fft_options *options, ceria_error *error) {
    if ((unsigned)options->kind > CERIA_INVERSE_DST)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a kind of transform", (int)options->kind);
    if ((unsigned)options->scaling > CERIA_SCALE_NEITHER)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a scaling", (int)options->scaling);
    if (options->type && !is_cosine_or_sine(options->kind))
        return ceria_set_error(error, CERIA_INVALID, "only cosine and sine transforms have a type");
    if (options->type < 0 || options->type > 4)
        return ceria_set_error(error, CERIA_INVALID, "the type is %d, but must be from 1 to 4",
                               options->type);
    return CERIA_OK;
}

static ceria_status choose_axes(const ceria_fft_options *options, given_array *given, ceria_error *error) {
    const int rank = (int)given->shape.rank;
    if (options->axis_count > given->shape.rank)
        return ceria_set_error(error, CERIA_INVALID, "%zu axes are chosen, but the array has %d",
                               options->axis_count, rank);
    if (!options->axis_count &&
        memcmp(options->axes, (int[CERIA_MAX_ARRAY_RANK]){0}, sizeof options->axes) != 0)
        return ceria_set_error(error, CERIA_INVALID, "`axes` is given, but `axis_count` is 0");
    const bool is_real = options->kind == CERIA_REAL_FORWARD || options->kind == CERIA_REAL_INVERSE,
               needs_two = options->type == 1 && options->kind <= CERIA_INVERSE_DCT;
    for (size_t i = 0; i < (options->axis_count ? options->axis_count : given->shape.rank); i++) {
        const int number = options->axis_count ? options->axes[i] : (int)i;
        if (number < -rank || number >= rank)
            return ceria_set_error(error, CERIA_INVALID, "there is no axis %d in an array of %d axes", number,
                                   rank);
        const size_t axis = (size_t)(number < 0 ? number + rank : number);
        if (given->is_chosen[axis])
            return ceria_set_error(error, CERIA_INVALID, "axis %zu is chosen twice", axis);
        if (needs_two && given->shape.extent[axis] < 2)
            return ceria_set_error(error, CERIA_INVALID,
                                   "a DCT of type 1 needs at least 2 points, but axis %zu has 1", axis);
        given->is_chosen[axis] = true;
        given->halved = is_real ? axis : ALL_AXES;
    }
    return CERIA_OK;
}

static side side_of(const ceria_fft_options *options, const given_array *given, array_role role) {
    const bool is_real = options->kind == (role == ARRAY_IN ? CERIA_REAL_FORWARD : CERIA_REAL_INVERSE);
    side result = {given->shape, .width = is_real || is_cosine_or_sine(options->kind) ? 1 : 2};
    array_shape room = given->shape;
    if (given->halved < ALL_AXES && (!is_real || options->in_place)) {
        const size_t bins = room.extent[given->halved] / 2 + 1;
        room.extent[given->halved] = is_real ? 2 * bins : bins;
        result.shape = is_real ? given->shape : room;
    }
    const ceria_layout *const layout = role == ARRAY_IN ? &options->in : &options->out;
    const size_t *const of_array = role == ARRAY_IN ? options->array.in_stride : options->array.out_stride;
    result.strides =
        ceria__lay_out_axes(role, &room, options->shape[0] ? layout->stride : of_array, layout->distance);
    return result;
}

/* A line's output must lie over its own input, and over no other's. */
static bool fits_in_place(const given_array *given) {
    const side *const in = &given->in, *const out = &given->out;
    for (size_t axis = 0; axis < ALL_AXES; axis++) {
        const size_t from = in->strides.stride[axis], to = out->strides.stride[axis];
        const bool fits = axis == given->halved ? from == 1 && to == 1 : from * in->width == to * out->width;
        if (!fits && in->shape.extent[axis] > 1)
            return false;
    }
    return ceria__is_nested(&in->shape, &in->strides);
}

static ceria_status check_strides(const given_array *given, bool in_place, ceria_error *error) {
    const bool has_input = ceria__span_of(&given->in.shape, &given->in.strides);
    if (!has_input || !ceria__span_of(&given->out.shape, &given->out.strides))
        return ceria_set_error(error, CERIA_INVALID, "the strides of the %s span more than 2^42 values",
                               has_input ? "output" : "input");
    if (!ceria__is_nested(&given->out.shape, &given->out.strides))
        return ceria_set_error(error, CERIA_INVALID,
                               "the output's strides overlap: each must be larger than the span of the axes "
                               "with smaller strides");
    if (in_place && !fits_in_place(given))
        return ceria_set_error(
            error, CERIA_INVALID,
            "in place, both sides need the same distances in bytes, and the halved axis of "
            "a real transform a stride of 1");
    return CERIA_OK;
}

/* Lists the axes that matter, slowest first. A transform of one point needs no pass, but there must be one.
 */
static size_t sort_axes(const given_array *given, size_t order[ALL_AXES]) {
    const size_t *const stride = given->out.strides.stride, *const extent = given->shape.extent;
    bool has_pass = given->halved < ALL_AXES;
    for (size_t axis = 0; axis < ALL_AXES; axis++)
        has_pass |= given->is_chosen[axis] && extent[axis] > 1;
    size_t count = 0;
    for (size_t axis = 0; axis < ALL_AXES; axis++) {
        const bool is_needed = given->is_chosen[axis] && !has_pass;
        if (extent[axis] == 1 && axis != given->halved && !is_needed)
            continue;
        has_pass |= is_needed;
        size_t at = count++;
        for (; at > 0 && stride[order[at - 1]] < stride[axis]; at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
    return count;
}

static bool continues(const side *data, size_t outer, size_t inner) {
    return data->strides.stride[outer] == data->strides.stride[inner] * data->shape.extent[inner];
}

static void join_axis(side *to, size_t axis, const side *from, size_t given) {
    to->shape.rank = axis + 1;
    to->shape.extent[axis] *= from->shape.extent[given];
    to->strides.stride[axis] = from->strides.stride[given];
}

static void arrange(const given_array *given, ceria_fft_kind kind, transform_request *request) {
    const array_shape point = ceria__one_point();
    *request = (transform_request){point,
                                   {point, {ARRAY_IN, {0}}, given->in.width},
                                   {point, {ARRAY_OUT, {0}}, given->out.width},
                                   .points = 1};
    size_t order[ALL_AXES], slowest_first[ALL_AXES], halved = ALL_AXES;
    const size_t count = sort_axes(given, order);
    for (size_t i = 0; i < count; i++) {
        const size_t axis = order[i];
        const bool joins = i > 0 && !given->is_chosen[axis] && !given->is_chosen[order[i - 1]] &&
                           continues(&given->in, order[i - 1], axis) &&
                           continues(&given->out, order[i - 1], axis);
        request->shape.rank += !joins;
        const size_t place = request->shape.rank - 1;
        request->shape.extent[place] *= given->shape.extent[axis];
        join_axis(&request->in, place, &given->in, axis);
        join_axis(&request->out, place, &given->out, axis);
        request->points *= given->is_chosen[axis] ? given->shape.extent[axis] : 1;
        if (axis == given->halved)
            halved = place;
        else if (given->is_chosen[axis])
            slowest_first[request->count++] = place;
    }
    if (halved < ALL_AXES)
        slowest_first[request->count++] = halved;
    for (size_t axis = 0; axis < ALL_AXES; axis++)
        request->left_out += given->is_chosen[axis];
    request->left_out -= request->count;
    for (size_t turn = 0; turn < request->count; turn++)
        request->axes[turn] = slowest_first[kind == CERIA_REAL_INVERSE ? turn : request->count - 1 - turn];
}

ceria_status ceria__read_transform(const ceria_fft_options *options, transform_request *request,
                                   ceria_error *error) {
    given_array given = {.halved = ALL_AXES};
    if (ceria__check_precision(options->precision, error) != CERIA_OK ||
        read_shape(options, &given.shape, error) != CERIA_OK || check_kind(options, error) != CERIA_OK ||
        choose_axes(options, &given, error) != CERIA_OK)
        return CERIA_INVALID;
    given.in = side_of(options, &given, ARRAY_IN);
    given.out = side_of(options, &given, ARRAY_OUT);
    if (check_strides(&given, options->in_place, error) != CERIA_OK)
        return CERIA_INVALID;
    arrange(&given, options->kind, request);
    return CERIA_OK;
}
