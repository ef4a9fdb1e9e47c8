/* A planned transform. */
#ifndef CERIA_WAVELET_PLAN_H
#define CERIA_WAVELET_PLAN_H

#include "common/plan.h"
#include "wavelet_level.h"

typedef struct planned_level {
    level_shape shape;
    ceria_pyramid_part part;
    size_t low_offset, low_bytes; /* in the working memory, for all but the last */
    size_t split;                 /* as in a wavelet_level */
} planned_level;

struct ceria_wavelet {
    plan_base base;
    size_t rank, extent[AXES], signal_bytes, pyramid_bytes, work_bytes;
    size_t planes_offset; /* in the working memory, after the lowpasses: see wavelet_level */
    wavelet_step steps[DIRECTIONS][2];
    ceria_view tables; /* the steps, for a device */
    bool avoids_last_huge_page;
    ceria_pyramid_part lowpass;
    size_t level_count;
    planned_level levels[];
};

static inline ceria_view table_of(const ceria_wavelet *plan, size_t direction, size_t kind) {
    return ceria_slice(plan->tables, (2 * direction + kind) * STEP_TABLE_BYTES, STEP_TABLE_BYTES);
}

#endif
