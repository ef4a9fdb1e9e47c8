#include "shapes.h"

#include "common/sizes.h"

ceria_status ceria__read_shape(const char *role, const size_t given[CERIA_MAX_RANK], size_t batch,
                               array_shape *shape, ceria_error *error) {
    *shape = (array_shape){.extent = {1, 1, 1, greatest(batch, 1)}};
    double elements = (double)shape->extent[BATCH_AXIS];
    for (size_t axis = 0; axis < CERIA_MAX_RANK; axis++) {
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
    return shape->extent[0] * shape->extent[1] * shape->extent[2];
}

array_shape ceria__half_spectrum(array_shape shape) {
    shape.extent[shape.rank - 1] = shape.extent[shape.rank - 1] / 2 + 1;
    return shape;
}

array ceria__lay_out(array_role role, const array_shape *shape, const ceria_layout *layout,
                     size_t row_values) {
    array strides = {.role = role};
    size_t span = 1;
    for (size_t axis = shape->rank; axis-- > 0;) {
        strides.stride[axis] = layout->stride[axis] ? layout->stride[axis] : span;
        if (__builtin_mul_overflow(strides.stride[axis],
                                   axis + 1 == shape->rank ? row_values : shape->extent[axis], &span))
            span = SIZE_MAX;
    }
    strides.stride[BATCH_AXIS] = layout->distance ? layout->distance : span;
    return strides;
}

array ceria__packed(array_role role, const array_shape *shape) {
    return ceria__lay_out(role, shape, &(ceria_layout){.distance = 0}, shape->extent[shape->rank - 1]);
}

array ceria__work_array(const array_shape *shape) {
    enum { VALUES_IN_LINE = 8, LONG_ROW = 64 };
    const size_t row = shape->extent[shape->rank - 1];
    return ceria__lay_out(ARRAY_WORK, shape, &(ceria_layout){.distance = 0},
                          row < LONG_ROW ? row : (divide_up(row, VALUES_IN_LINE) | 1) * VALUES_IN_LINE);
}

size_t ceria__span_of(const array_shape *shape, const array *strides) {
    double span = 1;
    for (size_t axis = 0; axis < ALL_AXES; axis++)
        span += (double)(shape->extent[axis] - 1) * (double)strides->stride[axis];
    return span <= 4 * (double)CERIA_MAX_FFT_ELEMENTS ? (size_t)span : 0;
}

bool ceria__is_nested(const array_shape *shape, const array *strides) {
    for (size_t axis = 0; axis < ALL_AXES; axis++) {
        size_t finer_span = 0;
        for (size_t other = 0; other < ALL_AXES; other++)
            if (other != axis && strides->stride[other] <= strides->stride[axis])
                finer_span += (shape->extent[other] - 1) * strides->stride[other];
        if (shape->extent[axis] > 1 && strides->stride[axis] <= finer_span)
            return false;
    }
    return true;
}
