#include "shapes.h"

#include "common/sizes.h"

static const size_t NO_STRIDES[CERIA_MAX_ARRAY_RANK];

array_shape ceria__one_point(void) {
    array_shape shape = {0};
    for (size_t axis = 0; axis < ALL_AXES; axis++)
        shape.extent[axis] = 1;
    return shape;
}

ceria_status ceria__read_axes(const char *role, const size_t *given, size_t count, size_t batch,
                              array_shape *shape, ceria_error *error) {
    *shape = ceria__one_point();
    shape->extent[BATCH_AXIS] = greatest(batch, 1);
    double elements = (double)shape->extent[BATCH_AXIS];
    for (size_t axis = 0; axis < count; axis++) {
        if (!given[axis])
            continue;
        if (shape->rank < axis)
            return ceria_set_error(error, CERIA_INVALID, "axis %zu of the %s is empty", shape->rank, role);
        if (given[axis] > CERIA_MAX_FFT_LENGTH)
            return ceria_set_error(error, CERIA_INVALID,
                                   "axis %zu of the %s has %zu points, but the limit is 2^32", axis, role,
                                   given[axis]);
        shape->extent[shape->rank++] = given[axis];
        elements *= (double)given[axis];
    }
    if (!shape->rank)
        return ceria_set_error(error, CERIA_INVALID, "the %s is empty", role);
    if (elements > (double)CERIA_MAX_FFT_ELEMENTS)
        return ceria_set_error(error, CERIA_INVALID, "the %s has %.3g values in all, but the limit is 2^40",
                               role, elements);
    return CERIA_OK;
}

size_t ceria__points_in(const array_shape *shape) {
    size_t points = 1;
    for (size_t axis = 0; axis < BATCH_AXIS; axis++)
        points *= shape->extent[axis];
    return points;
}

array_shape ceria__half_spectrum(array_shape shape) {
    shape.extent[shape.rank - 1] = shape.extent[shape.rank - 1] / 2 + 1;
    return shape;
}

array ceria__lay_out_axes(array_role role, const array_shape *shape, const size_t *given, size_t distance) {
    array strides = {.role = role};
    size_t span = 1;
    for (size_t axis = shape->rank; axis-- > 0;) {
        strides.stride[axis] = given[axis] ? given[axis] : span;
        if (__builtin_mul_overflow(strides.stride[axis], shape->extent[axis], &span))
            span = SIZE_MAX;
    }
    strides.stride[BATCH_AXIS] = distance ? distance : span;
    return strides;
}

static array_shape with_rows_of(array_shape shape, size_t values) {
    shape.extent[shape.rank - 1] = values;
    return shape;
}

array ceria__lay_out(array_role role, const array_shape *shape, const ceria_layout *layout,
                     size_t row_values) {
    const array_shape room = with_rows_of(*shape, row_values);
    return ceria__lay_out_axes(role, &room, layout->stride, layout->distance);
}

array ceria__packed(array_role role, const array_shape *shape) {
    return ceria__lay_out_axes(role, shape, NO_STRIDES, 0);
}

array ceria__work_array(const array_shape *shape) {
    enum { VALUES_IN_LINE = 8, LONG_ROW = 64 };
    const size_t row = shape->extent[shape->rank - 1];
    const array_shape room =
        with_rows_of(*shape, row < LONG_ROW ? row : (divide_up(row, VALUES_IN_LINE) | 1) * VALUES_IN_LINE);
    return ceria__packed(ARRAY_WORK, &room);
}

size_t ceria__span_of(const array_shape *shape, const array *strides) {
    double span = 1;
    for (size_t axis = 0; axis < ALL_AXES; axis++)
        span += (double)(shape->extent[axis] - 1) * (double)strides->stride[axis];
    return span <= 4 * (double)CERIA_MAX_FFT_ELEMENTS ? (size_t)span : 0;
}

bool ceria__is_nested(const array_shape *shape, const array *strides) {
    for (size_t axis = 0; axis < ALL_AXES; axis++) {
        if (shape->extent[axis] == 1)
            continue;
        size_t finer_span = 0;
        for (size_t other = 0; other < ALL_AXES; other++)
            if (other != axis && strides->stride[other] <= strides->stride[axis])
                finer_span += (shape->extent[other] - 1) * strides->stride[other];
        if (strides->stride[axis] <= finer_span)
            return false;
    }
    return true;
}
