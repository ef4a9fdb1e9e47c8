/* Checks the shapes and layouts that callers give, and lays arrays out. */
#ifndef CERIA_TRANSFORM_SHAPES_H
#define CERIA_TRANSFORM_SHAPES_H

#include "passes.h"

/* Axes past the rank have an extent of 1. */
typedef struct array_shape {
    size_t rank, extent[ALL_AXES];
} array_shape;

/* An array of rank 0. */
array_shape ceria__one_point(void);

/* `given` has `count` lengths, of which the unused ones are 0. */
ceria_status ceria__read_axes(const char *role, const size_t *given, size_t count, size_t batch,
                              array_shape *shape, ceria_error *error);

static inline ceria_status ceria__read_shape(const char *role, const size_t given[CERIA_MAX_RANK],
                                             size_t batch, array_shape *shape, ceria_error *error) {
    return ceria__read_axes(role, given, CERIA_MAX_RANK, batch, shape, error);
}

/* The product of the extents without the batch. */
size_t ceria__points_in(const array_shape *shape);

/* The shape of a real array's spectrum. */
array_shape ceria__half_spectrum(array_shape shape);

/* Fills in the strides that are given as 0, and likewise the batch's distance. */
array ceria__lay_out_axes(array_role role, const array_shape *shape, const size_t *given, size_t distance);

/* The same for up to CERIA_MAX_RANK axes. A row spans `row_values`. */
array ceria__lay_out(array_role role, const array_shape *shape, const ceria_layout *layout,
                     size_t row_values);

array ceria__packed(array_role role, const array_shape *shape);

/* Packed, but with rows that start on cache lines, and in different cache sets. */
array ceria__work_array(const array_shape *shape);

/* Values from the first to the last, or 0 if they are over 4 times CERIA_MAX_FFT_ELEMENTS. */
size_t ceria__span_of(const array_shape *shape, const array *strides);

/* Whether each axis steps over all that the finer ones span, so that no two values share a place. */
bool ceria__is_nested(const array_shape *shape, const array *strides);

#endif
