/* The bytes that a view covers, as addresses. No two live buffers share one, so areas need no buffer. */
#ifndef CERIA_AREA_H
#define CERIA_AREA_H

#include <ceria/task.h>

/* Bytes without a gap are always one row with a pitch of 0, and no bytes are a width of 0. */
typedef struct ceria__area {
    size_t begin, width, rows, pitch;
} ceria__area;

static inline ceria__area ceria__run_area(size_t begin, size_t bytes) {
    return (ceria__area){begin, bytes, 1, 0};
}

static inline ceria__area ceria__span_area(const ceria_span *span) {
    if (span->rows <= 1 || span->row_bytes == 0 || span->pitch == span->row_bytes)
        return ceria__run_area((uintptr_t)span->data, span->row_bytes * span->rows);
    return (ceria__area){(uintptr_t)span->data, span->row_bytes, span->rows, span->pitch};
}

static inline size_t ceria__area_end(const ceria__area *area) {
    return area->begin + (area->rows - 1) * area->pitch + area->width;
}

static inline bool ceria__same_area(const ceria__area *a, const ceria__area *b) {
    return a->begin == b->begin && a->width == b->width && a->rows == b->rows && a->pitch == b->pitch;
}

/* The first row that ends after `address`; it may be past the last. */
size_t ceria__first_row_after(const ceria__area *area, size_t address);

/* Exact: true only if some byte is in both. */
bool ceria__areas_overlap(const ceria__area *a, const ceria__area *b);

/* True if every byte of `inner` is in `outer`. */
bool ceria__area_covers(const ceria__area *outer, const ceria__area *inner);

#endif
