/* A planned transform. */
#ifndef CERIA_WAVELET_PLAN_H
#define CERIA_WAVELET_PLAN_H

#include "transform/passes.h"
#include "wavelet_level.h"

typedef struct planned_level {
    level_shape shape;
    ceria_pyramid_part part;
    size_t low_offset, low_bytes; /* in the working memory, for all but the last */
} planned_level;

struct ceria_wavelet {
    ceria_scheduler *scheduler;
    ceria_device_info device;
    size_t rank, extent[AXES], signal_bytes, pyramid_bytes, work_bytes;
    wavelet_step steps[DIRECTIONS][2];
    ceria_view tables;   /* the steps, for a device */
    spare_memory *spare; /* the working memory between uses */
    ceria_pyramid_part lowpass;
    size_t level_count;
    planned_level levels[];
};

static inline ceria_view table_of(const ceria_wavelet *plan, size_t direction, size_t kind) {
    return ceria_slice(plan->tables, (2 * direction + kind) * STEP_TABLE_BYTES, STEP_TABLE_BYTES);
}

static inline ceria_view whole_work(const ceria_wavelet *plan, struct ceria_buffer *buffer) {
    return (ceria_view){buffer, 0, plan->work_bytes, 1, 0};
}

#endif
