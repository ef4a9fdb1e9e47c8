#include "footprint.h"
#include "../base/counts.h"

ceria__stride ceria__stride_of(const ceria__job *job, size_t view) {
    const ceria_arg *const arg = ceria__span_arg(job, view);
    const ceria_span *const span = &job->spans[view];
    const bool owns_rows = arg->flags & CERIA_OWN_ROWS;
    if (!(arg->flags & (CERIA_OWN_ROWS | CERIA_OWN_ELEMENT)) || !arg->size || !span->row_bytes)
        return (ceria__stride){0};
    if (!owns_rows && job->range[2] > 1)
        return (ceria__stride){0}; /* a line has a row in every plane */
    if (ceria__line_axis(job) == 0)
        return owns_rows ? (ceria__stride){0} : (ceria__stride){arg->size, arg->size, 0};
    if (!owns_rows)
        return (ceria__stride){job->range[0] * arg->size, span->pitch, 0};
    return arg->halo < job->range[1]
               ? (ceria__stride){ceria__smaller(span->row_bytes, span->pitch), span->pitch, arg->halo}
               : (ceria__stride){0};
}

ceria_span ceria__narrow_span(ceria_span span, ceria__stride stride, size_t begin, size_t end) {
    if (!stride.pitch)
        return span;
    const size_t first = begin - ceria__smaller(begin, stride.halo);
    end += stride.halo;
    char *const data = (char *)span.data + first * stride.pitch;
    if (span.rows == 1 || span.pitch != stride.pitch) /* the lines lie in the view's first row */
        return (ceria_span){data, ceria__smaller(end * stride.pitch, span.row_bytes) - first * stride.pitch,
                            1, 0};
    return (ceria_span){data, stride.bytes, ceria__smaller(end, span.rows) - first, stride.pitch};
}

static ceria_span narrow(const ceria__part *part, size_t view) {
    return ceria__narrow_span(part->job->spans[view], ceria__stride_of(part->job, view), part->begin,
                              part->end);
}

ceria_span ceria__partition_span(const ceria__job *job, size_t index) {
    const ceria__part partition = ceria__whole_part(job);
    return narrow(&partition, index);
}

ceria__use ceria__use_of(const ceria__part *part, size_t view) {
    const ceria__job *const job = part->job;
    const ceria_span span = part->is_cut ? narrow(part, view) : job->spans[view];
    ceria__use use = {ceria__job_extras(job)->buffers[view], ceria_span_area(&span), view >= job->in_count,
                      ceria__reads_span(job, view)};
    use.area.begin -= (uintptr_t)use.buffer->data;
    return use;
}

size_t ceria__alias_of(const ceria__job *job, size_t view) {
    const ceria_area area = ceria_span_area(&job->spans[view]);
    for (size_t out = job->in_count; view < job->in_count && out < ceria__view_count(job); out++) {
        const ceria_area written = ceria_span_area(&job->spans[out]);
        if (area.width && ceria__same_area(&area, &written))
            return out;
    }
    return view;
}

bool ceria__can_cut(const ceria__job *job) {
    for (size_t view = 0; view < ceria__view_count(job); view++) {
        const size_t alias = ceria__alias_of(job, view);
        if (alias < job->in_count)
            continue;
        const ceria__stride own = ceria__stride_of(job, view), written = ceria__stride_of(job, alias);
        if (!own.pitch || own.halo || own.pitch != written.pitch || own.bytes != written.bytes)
            return false;
    }
    return job->out_count > 0;
}
