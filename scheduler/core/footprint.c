#include "footprint.h"
#include "../base/counts.h"
#include "accumulators.h"

bool ceria__has_own_planes(const ceria_task *task) {
    for (size_t i = 0; i < task->arg_count; i++)
        if (task->args[i].role == CERIA_OUTPUT &&
            (task->args[i].flags & (CERIA_OWN_ROWS | CERIA_VOLUME)) == CERIA_OWN_ROWS)
            return false;
    return true;
}

/* The lowest axis that narrows the footprint, or 3 if there is none. Of two flags, the wider counts. */
static size_t finest_axis(unsigned flags) {
    return flags & CERIA_OWN_ROWS ? 1 : flags & CERIA_OWN_PLANES ? 2 : flags & CERIA_OWN_ELEMENT ? 0 : 3;
}

ceria__stride ceria__stride_along(const ceria__job *job, size_t view, size_t axis) {
    const ceria_arg *const arg = ceria__span_arg(job, view);
    const size_t finest = finest_axis(arg->flags);
    const bool is_volume = arg->flags & CERIA_VOLUME;
    const ceria_dimensions shape = ceria_span_dimensions(&job->spans[view]);
    if (axis < finest || (axis == 2 && finest && !is_volume) || !arg->size || !shape.row_bytes)
        return (ceria__stride){0};
    const size_t halo = finest || !axis ? arg->halo : 0;
    if (halo >= job->range[axis])
        return (ceria__stride){0};
    ceria__stride stride = {arg->size, arg->size, halo, arg->flags & CERIA_GHOSTS ? halo : 0};
    const size_t row_bytes = ceria__smaller(shape.row_bytes, shape.pitch);
    if (axis == 1) {
        stride.bytes = finest || arg->halo ? row_bytes : job->range[0] * arg->size;
        stride.pitch = shape.pitch;
    } else if (axis == 2) {
        stride.bytes = ((is_volume ? shape.rows : job->range[1]) - 1) * shape.pitch + row_bytes;
        stride.pitch = is_volume ? shape.plane_pitch : job->range[1] * shape.pitch;
    }
    return stride;
}

ceria__stride ceria__stride_of(const ceria__job *job, size_t view) {
    const ceria_arg *const arg = ceria__span_arg(job, view);
    const size_t axis = ceria__line_axis(job), finest = finest_axis(arg->flags);
    const bool is_volume = arg->flags & CERIA_VOLUME;
    const bool is_in_many_planes =
        (job->range[2] > 1 && (is_volume || !finest)) ||
        (is_volume && finest && arg->halo && ceria_span_dimensions(&job->spans[view]).planes > 1);
    return axis < 2 && is_in_many_planes ? (ceria__stride){0} : ceria__stride_along(job, view, axis);
}

ceria_span ceria__narrow_span(ceria_span span, ceria__stride stride, size_t begin, size_t end) {
    if (!stride.pitch)
        return span;
    const size_t first = begin + stride.inset - ceria__smaller(begin + stride.inset, stride.halo);
    const size_t pitch = ceria_row_pitch_(span.pitch);
    end += stride.inset + stride.halo;
    char *const data = (char *)span.data + first * stride.pitch;
    if (span.rows == 1 || stride.pitch < pitch) /* the lines lie in the view's first row */
        return (ceria_span){data, ceria__smaller(end * stride.pitch, span.row_bytes) - first * stride.pitch,
                            1, 0};
    if (stride.pitch == pitch)
        return (ceria_span){data, stride.bytes, ceria__smaller(end, span.rows) - first, pitch};
    const size_t step = stride.pitch / pitch, last_rows = (stride.bytes - 1) / pitch + 1;
    return (ceria_span){data, span.row_bytes,
                        ceria__smaller((end - 1) * step + last_rows, span.rows) - first * step, span.pitch};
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
    use.is_read |= part->is_cut && ceria__is_accumulator(job, view); /* it goes on from the part before */
    use.area.begin -= (uintptr_t)use.buffer->data;
    return use;
}

size_t ceria__alias_of(const ceria__job *job, size_t view) {
    const ceria_area area = ceria_span_area(&job->spans[view]);
    for (size_t out = job->in_count; out < ceria__view_count(job); out++) {
        const ceria_area written = ceria_span_area(&job->spans[out]);
        if (!(ceria__span_arg(job, out)->flags & (CERIA_IN_PLACE | CERIA_WITHIN_INPUT)) ||
            !ceria__areas_overlap(&area, &written))
            continue;
        for (size_t in = 0; in < job->in_count; in++) {
            const ceria_area read = ceria_span_area(&job->spans[in]);
            if (ceria__areas_overlap(&read, &written))
                return in;
        }
    }
    return view;
}

/* True if what a line touches through `outer` includes what it touches through `inner`. */
static bool holds_line(const ceria__job *job, size_t outer, size_t inner, size_t line) {
    const ceria__part part = {job, line, line + 1, true};
    const ceria_span spans[] = {narrow(&part, outer), narrow(&part, inner)};
    const ceria_area areas[] = {ceria_span_area(&spans[0]), ceria_span_area(&spans[1])};
    return ceria__area_covers(&areas[0], &areas[1]);
}

bool ceria__can_cut(const ceria__job *job) {
    const size_t lines = job->range[ceria__line_axis(job)];
    for (size_t view = 0; view < ceria__view_count(job); view++) {
        const size_t alias = ceria__alias_of(job, view);
        const bool is_output = view >= job->in_count;
        const ceria__stride own = ceria__stride_of(job, view);
        if (is_output && (!own.pitch || own.halo) && !(ceria__span_arg(job, view)->flags & CERIA_ACCUMULATES))
            return false;
        if (alias == view)
            continue;
        const ceria__stride outer = ceria__stride_of(job, alias);
        if (own.pitch != outer.pitch || own.halo > outer.halo || (!is_output && own.inset != outer.inset) ||
            !lines || !holds_line(job, alias, view, 0) || !holds_line(job, alias, view, lines - 1) ||
            (is_output && outer.halo && !(ceria__span_arg(job, view)->flags & CERIA_WITHIN_INPUT)))
            return false;
    }
    return job->out_count > 0;
}

bool ceria__has_halo_in_place(const ceria__job *job) {
    for (size_t out = job->in_count; out < ceria__view_count(job); out++)
        if (ceria__stride_of(job, ceria__alias_of(job, out)).halo)
            return true;
    return false;
}
