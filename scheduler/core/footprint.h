/* Footprints: which bytes a part of a job touches. A part is a run of lines. A line is a row of the range, or
 * an element if the range has one row. */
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

/* The bytes that line 0 touches in a view, and the distance to the next line. A pitch of 0 means that any
 * line may touch the whole view. */
typedef struct ceria__stride {
    size_t bytes, pitch, halo;
} ceria__stride;

static inline size_t ceria__line_axis(const ceria__job *job) {
    return job->range[1] > 1;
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

ceria__stride ceria__stride_of(const ceria__job *job, size_t view);

/* What lines `begin` to `end` touch of a view. A halo may reach beyond the range, but not beyond the view. */
ceria_span ceria__narrow_span(ceria_span span, ceria__stride stride, size_t begin, size_t end);

ceria__use ceria__use_of(const ceria__part *part, size_t view);

/* Returns the output that covers the same bytes as this input, or else `view` itself. */
size_t ceria__alias_of(const ceria__job *job, size_t view);

/* True if the footprints keep parts from writing what others touch. */
bool ceria__can_cut(const ceria__job *job);

ceria_span ceria__partition_span(const ceria__job *job, size_t index);

/* The bytes of a view that order the job, and that are poisoned if it fails. */
static inline ceria_span ceria__used_span(const ceria__job *job, size_t index) {
    return CERIA__RARELY(job->flags & CERIA__IS_PARTITION) ? ceria__partition_span(job, index)
                                                           : job->spans[index];
}

#endif
