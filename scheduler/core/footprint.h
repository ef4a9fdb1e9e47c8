/* Footprints: which bytes a part of a job touches. A part is a run of lines. A line is a plane of the
 * range, a row if it has one plane, or an element if it has one row. */
#ifndef CERIA_FOOTPRINT_H
#define CERIA_FOOTPRINT_H

#include "buffer.h"

typedef struct ceria__part {
    const ceria__job *job;
    size_t begin, end;
    bool is_cut; /* it uses only its footprints, and not the whole views */
} ceria__part;

/* What a part does with one view. The area counts from the start of the buffer. */
typedef struct ceria__use {
    ceria_buffer *buffer;
    ceria_area area;
    bool is_output, is_read;
} ceria__use;

/* Line i touches the view from `halo` lines before line i + `inset` to as many after it. Each of those has
 * `bytes` from its first byte to its last, and they are `pitch` apart. A pitch of 0 means that any line may
 * touch the whole view. */
typedef struct ceria__stride {
    size_t bytes, pitch, halo, inset;
} ceria__stride;

/* True unless an output's footprint is the same for every z. Such a job can be cut only between rows. */
bool ceria__has_own_planes(const ceria_task *task);

static inline size_t ceria__axis_of(const ceria_task *task, const size_t range[3]) {
    return CERIA__RARELY(range[2] > 1) && ceria__has_own_planes(task) ? 2 : range[1] > 1;
}

static inline size_t ceria__line_axis(const ceria__job *job) {
    return ceria__axis_of(job->task, job->range);
}

/* The lines of the job that run on this rank. */
static inline ceria__part ceria__whole_part(const ceria__job *job) {
    if (CERIA__RARELY(job->flags & CERIA__IS_PARTITION))
        return (ceria__part){job, ceria__job_extras(job)->first_line, ceria__job_extras(job)->end_line, true};
    return (ceria__part){job, 0, job->range[ceria__line_axis(job)], false};
}

static inline size_t ceria__view_offset(const ceria__job *job, size_t view) {
    return (uintptr_t)job->spans[view].data - (uintptr_t)ceria__job_extras(job)->buffers[view]->data;
}

/* The stride of the lines along any axis, within one line of the axes above it. */
ceria__stride ceria__stride_along(const ceria__job *job, size_t view, size_t axis);

/* The stride of the job's own lines. */
ceria__stride ceria__stride_of(const ceria__job *job, size_t view);

/* What lines `begin` to `end` touch of a view. A halo may reach beyond the range, but not beyond the view. */
ceria_span ceria__narrow_span(ceria_span span, ceria__stride stride, size_t begin, size_t end);

ceria__use ceria__use_of(const ceria__part *part, size_t view);

/* If the view is an output that lies within an input, or is such an input, returns the first of those inputs.
 * Otherwise returns `view` itself. */
size_t ceria__alias_of(const ceria__job *job, size_t view);

/* True if the footprints let parts run one after another, or each on a copy of what it touches. */
bool ceria__can_cut(const ceria__job *job);

/* True if the job works in place and has a halo there. Copies for one part would then race with the results
 * of its neighbour. */
bool ceria__has_halo_in_place(const ceria__job *job);

ceria_span ceria__partition_span(const ceria__job *job, size_t index);

/* The bytes of a view that order the job, and that are poisoned if it fails. */
static inline ceria_span ceria__used_span(const ceria__job *job, size_t index) {
    return CERIA__RARELY(job->flags & CERIA__IS_PARTITION) ? ceria__partition_span(job, index)
                                                           : job->spans[index];
}

#endif
