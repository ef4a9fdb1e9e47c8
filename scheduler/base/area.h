/* Overlap tests for areas. An area is a set of addresses, so these tests need no buffer. */
#ifndef CERIA_AREA_H
#define CERIA_AREA_H

#include <ceria/layer_support.h>

static inline ceria_area ceria__run_area(size_t begin, size_t bytes) {
    return (ceria_area){begin, bytes, 1, 0, 0};
}

static inline bool ceria__same_area(const ceria_area *a, const ceria_area *b) {
    return a->begin == b->begin && a->width == b->width && a->rows == b->rows && a->pitch == b->pitch &&
           a->plane_rows == b->plane_rows;
}

static inline size_t ceria__area_bytes(const ceria_area *area) {
    return area->width * ceria_area_plane(area, 0).rows * ceria_area_planes(area);
}

/* Where a row begins, with the rows of all planes counted in turn. */
static inline size_t ceria__row_offset(const ceria_dimensions *shape, size_t row) {
    return row / shape->rows * shape->plane_pitch + row % shape->rows * shape->pitch;
}

/* Returns the first row that ends after `address`, gaps included. The result may be `rows` or more. */
size_t ceria__first_row_after(const ceria_area *area, size_t address);

/* Exact: true only if some byte is in both. */
bool ceria__areas_overlap(const ceria_area *a, const ceria_area *b);

/* True if every byte of `inner` is in `outer`. */
bool ceria__area_covers(const ceria_area *outer, const ceria_area *inner);

#endif
