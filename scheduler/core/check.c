/* The checking mode: compares memory before and after a body, while nothing else runs. Kernels first have
 * trial runs: see check_kernel.c. */
#include "buffer.h"
#include "spawn.h"

#include <stdlib.h>
#include <string.h>

enum { MARGIN = 64 << 10 }; /* on either side of a view, within its buffer; less for a long list */

typedef struct snapshot {
    const char *start;
    char *copy;
    size_t bytes;
} snapshot;

static snapshot frame_view(const ceria__job *job, size_t index) {
    const ceria_buffer *const buffer = ceria__job_extras(job)->buffers[index];
    const ceria_area area = ceria_span_area(&job->spans[index]);
    if (!buffer->bytes || ceria__view_count(job) > CERIA__MOST_CHECKED_VIEWS ||
        atomic_load(&job->scope->scheduler->checker.detached_jobs))
        return (snapshot){0};
    const size_t margin = MARGIN / ((ceria__view_count(job) - 1) / CERIA__MAX_VIEWS + 1);
    const size_t begin = area.begin - (uintptr_t)buffer->data,
                 end = ceria_area_end(&area) - (uintptr_t)buffer->data;
    const size_t from = begin > margin ? begin - margin : 0;
    const size_t bytes = (buffer->bytes - end > margin ? end + margin : buffer->bytes) - from;
    return (snapshot){buffer->data + from, malloc(bytes), bytes};
}

/* What the indices of a call may write in one plane of an output, or in all of it if it has no footprint. */
static ceria_span writable_span(const ceria__job *job, size_t index, const ceria_call *call, size_t z) {
    const ceria_arg *const arg = ceria__span_arg(job, index);
    ceria_span span = job->spans[index];
    if (!(arg->flags & CERIA_FOOTPRINTS) || !job->range[0])
        return span;
    const ceria_dimensions shape = ceria_span_dimensions(&span);
    const size_t plane_pitch = arg->flags & CERIA_VOLUME        ? shape.plane_pitch
                               : arg->flags & CERIA_OWN_ELEMENT ? job->range[1] * shape.pitch
                                                                : 0;
    span = (ceria_span){(char *)span.data + z * plane_pitch, span.row_bytes, shape.rows, shape.pitch};
    if (!(arg->flags & (CERIA_OWN_ROWS | CERIA_OWN_ELEMENT)))
        return span;
    span.data = (char *)span.data + call->begin[1] * span.pitch;
    span.rows = call->end[1] - call->begin[1];
    span.row_bytes = span.row_bytes < span.pitch || !span.pitch ? span.row_bytes : span.pitch;
    if (arg->flags & CERIA_OWN_ELEMENT) {
        span.data = (char *)span.data + call->begin[0] * arg->size;
        span.row_bytes = (call->end[0] - call->begin[0]) * arg->size;
    }
    return span;
}

static void accept(const snapshot *before, const ceria_span *allowed) {
    const uintptr_t start = (uintptr_t)before->start, end = start + before->bytes;
    const ceria_dimensions shape = ceria_span_dimensions(allowed);
    for (size_t row = 0; row < shape.rows * shape.planes; row++) {
        const uintptr_t begin = (uintptr_t)allowed->data + ceria__row_offset(&shape, row);
        const uintptr_t from = begin > start ? begin : start;
        const uintptr_t to = begin + allowed->row_bytes < end ? begin + allowed->row_bytes : end;
        if (from < to)
            memcpy(before->copy + (from - start), before->start + (from - start), to - from);
    }
}

static ceria_status compare(const ceria__job *job, const snapshot *before, const ceria_call *call) {
    for (size_t i = ceria__view_count(job); i-- > 0;) {
        for (size_t output = job->in_count; before[i].bytes && output < ceria__view_count(job); output++)
            for (size_t z = call->begin[2]; z < call->end[2]; z++) {
                const ceria_span allowed = writable_span(job, output, call, z);
                accept(&before[i], &allowed);
            }
        if (!before[i].bytes || memcmp(before[i].copy, before[i].start, before[i].bytes) == 0)
            continue;
        size_t at = 0;
        while (before[i].copy[at] == before[i].start[at])
            at++;
        return ceria_set_error(
            call->error, CERIA_FAILED,
            "x %zu to %zu, y %zu to %zu, z %zu to %zu wrote outside what it declared, at byte %td of \"%s\"",
            call->begin[0], call->end[0], call->begin[1], call->end[1], call->begin[2], call->end[2],
            before[i].start + at - (const char *)job->spans[i].data, ceria__span_arg(job, i)->name);
    }
    return CERIA_OK;
}

static ceria_status check_call(ceria__worker *worker, ceria__job *job, const snapshot *before,
                               ceria_call *call, bool is_whole) {
    for (size_t i = 0; i < ceria__view_count(job); i++)
        if (before[i].bytes)
            memcpy(before[i].copy, before[i].start, before[i].bytes);
    const ceria_status status = is_whole && job->flags & CERIA__HAS_CHUNKS
                                    ? ceria__run_alone(worker, job, call->error)
                                    : ceria__call_body(worker, job, call);
    return status == CERIA_OK ? compare(job, before, call) : status;
}

/* Runs the first, the middle and the last index of an axis one at a time, and the rest in two calls. The
 * middle plane and its middle row are cut in the same way. More cuts would each cost another comparison. */
static ceria_status check_pieces(ceria__worker *worker, ceria__job *job, const snapshot *before,
                                 ceria_call call, size_t axis) {
    const size_t extent = job->range[axis];
    const size_t ends[] = {1, extent / 2, extent / 2 + 1, extent - 1, extent};
    ceria_status status = CERIA_OK;
    for (size_t i = 0; i < sizeof ends / sizeof *ends && status == CERIA_OK; i++) {
        if (ends[i] <= call.begin[axis])
            continue;
        call.end[axis] = ends[i];
        status = axis && call.begin[axis] == extent / 2 ? check_pieces(worker, job, before, call, axis - 1)
                                                        : check_call(worker, job, before, &call, false);
        call.begin[axis] = ends[i];
    }
    return status;
}

ceria_status ceria__call_checked(ceria__worker *worker, ceria__job *job, ceria_error *error) {
    if (ceria__try_kernel(job, error) != CERIA_OK)
        return error->status;
    snapshot *const before = calloc(ceria__view_count(job) + 1, sizeof *before);
    bool has_memory = before != NULL, has_footprint = false;
    for (size_t i = 0; before && i < ceria__view_count(job); i++) {
        before[i] = frame_view(job, i);
        has_memory &= before[i].copy || !before[i].bytes;
        has_footprint |= i >= job->in_count && ceria__span_arg(job, i)->flags & CERIA_FOOTPRINTS;
    }
    ceria__slice slice;
    ceria__begin_slice(worker, &slice, job);
    ceria_call call;
    ceria__make_call(&call, worker, job, error);
    ceria_status status;
    if (!has_memory)
        status = ceria_set_error(error, CERIA_NO_MEMORY, "no memory for CERIA_CHECK's copy of its views");
    else if (has_footprint && job->range[0])
        status = check_pieces(worker, job, before, call, 2);
    else
        status = check_call(worker, job, before, &call, true);
    for (size_t i = 0; before && i < ceria__view_count(job); i++)
        free(before[i].copy);
    free(before);
    ceria__end_slice(worker, &slice);
    return status;
}
