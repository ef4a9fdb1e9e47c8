/* Each use of a filter's plan gets one buffer of working memory, with unspecified contents. While the plan is
 * made, its steps reserve their parts of that. A part is a view without a buffer. */
#ifndef CERIA_FILTER_WORK_H
#define CERIA_FILTER_WORK_H

#include "common/sizes.h"

#include <ceria.h>

/* `work_bytes` counts what has been reserved so far. */
static inline ceria_view reserve_bytes(size_t *work_bytes, size_t bytes) {
    enum { ALIGNMENT = 256 }; /* a GPU's longest burst */
    const ceria_view part = {.offset = round_up(*work_bytes, ALIGNMENT), .row_bytes = bytes, .rows = 1};
    *work_bytes = part.offset + bytes;
    return part;
}

static inline ceria_view reserve_matrix(size_t *work_bytes, size_t rows, size_t row_bytes) {
    const size_t offset = reserve_bytes(work_bytes, rows * row_bytes).offset;
    return (ceria_view){.offset = offset, .row_bytes = row_bytes, .rows = rows, .pitch = row_bytes};
}

/* The part within one use's buffer. */
static inline ceria_view in_work(ceria_view part, ceria_view work) {
    part.buffer = work.buffer;
    part.offset += work.offset;
    return part;
}

#endif
