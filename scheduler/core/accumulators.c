#include "accumulators.h"

#include "../base/counts.h"
#include "../base/memory.h"
#include "work.h"

#include <stdlib.h>
#include <string.h>

enum {
    BYTES_PER_GRAIN = 1024,     /* of a copy; filling and combining them then costs little beside the body */
    FEWEST_COPIES = 8,          /* however large they are, if the range has that many grains */
    MOST_BYTES = 16 << 20,      /* of all copies, unless they are that few */
    MOST_KEPT_BYTES = 16 << 10, /* by a graph's node */
    PAGE = 4096,

    /* Random updates of a copy this large are quicker on huge pages, which fill the cache evenly. Clearing
     * one pays if there is an index for each of its bytes. */
    HUGE_FROM = 128 << 10,
    HUGE_PAGE = 2 << 20,
};

/* Each worker's copy ends with one of these. */
enum { UNUSED, IN_USE, USED };

static atomic_uchar *state_of(const ceria__private_copies *copies, size_t copy) {
    return (atomic_uchar *)(copies->first + (copy + 1) * copies->stride - 1);
}

/* Returns false if any operation rounds. */
static bool list_accumulators(const ceria__job *job, ceria__private_copies *copies) {
    const ceria_task *const task = job->task;
    bool is_exact = true;
    size_t output = 0;
    for (const ceria_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (arg->role == CERIA_OUTPUT && arg->flags & CERIA_ACCUMULATES) {
            const ceria_span *const span = &job->spans[job->in_count + output];
            const ceria_operation *const operation = &task->operations[copies->accumulator_count];
            const size_t bytes = span->rows * span->row_bytes;
            copies->accumulators[copies->accumulator_count++] =
                (struct ceria__accumulator){operation,         output,
                                            copies->stride,    span->row_bytes / arg->size,
                                            bytes / arg->size, arg->flags & CERIA_OVERWRITES};
            copies->stride += ceria__round_up(bytes, CERIA__LINE);
            is_exact &= operation->is_exact;
        }
        output += arg->role == CERIA_OUTPUT;
    }
    return is_exact;
}

void ceria__plan_copies(const ceria__job *job, ceria__private_copies *copies) {
    copies->stride = copies->accumulator_count = 0;
    const bool is_exact = list_accumulators(job, copies);
    copies->is_per_worker = false;
    copies->count = !(job->flags & CERIA__IS_EMPTY);
    if (!(job->flags & CERIA__HAS_CHUNKS))
        return;
    const size_t indices = job->range[0] * job->range[1] * job->range[2];
    const size_t worthwhile =
        indices / ceria__larger(job->task->grain, 1) / (copies->stride / BYTES_PER_GRAIN + 1);
    const size_t wanted =
        ceria__larger(ceria__smaller(worthwhile, MOST_BYTES / (copies->stride + 1)), FEWEST_COPIES);
    copies->layout = ceria__cut_range(job, copies->stride < BYTES_PER_GRAIN ? 0 : indices / wanted);
    copies->count = copies->layout.count;
    const unsigned workers = job->scope->scheduler->worker_count;
    if (is_exact && copies->count > workers) {
        copies->layout = ceria__cut_range(job, 0);
        copies->count = workers;
        copies->stride = ceria__round_up(copies->stride + 1, PAGE); /* or prefetches would steal lines */
        copies->is_per_worker = true;
    }
}

size_t ceria__cut_multiple(const ceria__job *job, size_t axis) {
    ceria__private_copies copies;
    ceria__plan_copies(job, &copies);
    if (!(job->flags & CERIA__HAS_CHUNKS))
        return job->range[axis];
    if (copies.is_per_worker || axis > copies.layout.axis)
        return 1;
    return axis == copies.layout.axis ? copies.layout.step : job->range[axis];
}

/* Returns NULL without memory. */
static ceria__private_copies *make_copies(const ceria__job *job) {
    ceria__private_copies planned;
    ceria__plan_copies(job, &planned);
    const size_t alignment = planned.is_per_worker ? PAGE : CERIA__LINE;
    size_t bytes = 0;
    if (__builtin_mul_overflow(planned.count, planned.stride, &bytes) || bytes > PTRDIFF_MAX)
        return NULL;
    bytes += sizeof planned + alignment;
    const bool is_huge =
        planned.stride >= HUGE_FROM && job->range[0] * job->range[1] * job->range[2] >= HUGE_PAGE;
    planned.huge_bytes = is_huge ? ceria__larger(bytes, HUGE_PAGE) : 0;
    ceria__private_copies *const copies = is_huge ? ceria__zeros(planned.huge_bytes) : malloc(bytes);
    if (copies) {
        *copies = planned;
        copies->first = (char *)(copies + 1) + -(uintptr_t)(copies + 1) % alignment;
    }
    return copies;
}

void ceria__free_copies(ceria__private_copies *copies) {
    if (copies && copies->huge_bytes)
        ceria__free_zeros(copies, copies->huge_bytes);
    else
        free(copies);
}

ceria_status ceria__open_copies(ceria__job *job, ceria_error *error) {
    ceria__extras *const extras = ceria__extras_of(job);
    if (!extras->private_copies && !(extras->private_copies = make_copies(job)))
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the copies of its accumulators");
    ceria__private_copies *const copies = extras->private_copies;
    copies->stage = CERIA__COPIES_OPEN;
    for (size_t i = 0; copies->is_per_worker && i < copies->count; i++)
        ceria__store_relaxed(state_of(copies, i), UNUSED);
    return CERIA_OK;
}

static char *place_of(const ceria__private_copies *copies, size_t copy, size_t accumulator) {
    return copies->first + copy * copies->stride + copies->accumulators[accumulator].offset;
}

/* ---- Calling the body ---- */

/* `out` is the call's list of outputs. A copy has no gaps between its rows. */
static ceria_status call_on_copy(ceria__worker *worker, ceria__job *job, ceria_call *call, ceria_span *out,
                                 size_t copy, bool is_fresh) {
    const ceria__private_copies *const copies = ceria__extras_of(job)->private_copies;
    for (size_t i = 0; i < copies->accumulator_count; i++) {
        const struct ceria__accumulator *const accumulator = &copies->accumulators[i];
        ceria_span *const span = &out[accumulator->output];
        span->data = place_of(copies, copy, i);
        span->pitch = span->rows > 1 ? span->row_bytes : span->pitch;
        if (is_fresh)
            accumulator->operation->fill(span->data, accumulator->elements);
    }
    return ceria__call_run(worker, job, call);
}

/* A thread in immediate mode shares its index with a worker, so a copy must be claimed. */
static ceria_status call_on_own_copy(ceria__worker *worker, ceria__job *job, ceria_call *call,
                                     ceria_span *out) {
    const ceria__private_copies *const copies = ceria__extras_of(job)->private_copies;
    size_t copy = worker->index % copies->count;
    unsigned char state;
    for (unsigned turn = 0; (state = atomic_exchange(state_of(copies, copy), IN_USE)) == IN_USE; turn++) {
        copy = (copy + 1) % copies->count;
        ceria__back_off(turn);
    }
    const ceria_status status = call_on_copy(worker, job, call, out, copy, state == UNUSED);
    atomic_store_explicit(state_of(copies, copy), USED, memory_order_release);
    return status;
}

/* Ends `piece` where its first chunk or the box does, and returns that chunk. */
static size_t clip_to_chunk(const ceria__chunking *layout, const size_t box_end[3], ceria_call *piece,
                            bool *is_first) {
    size_t chunk = 0;
    *is_first = true;
    for (size_t axis = 3; axis-- > 0;) {
        const size_t at = piece->begin[axis] - layout->first[axis];
        if (axis > layout->axis) {
            piece->end[axis] = piece->begin[axis] + 1;
            chunk = chunk * layout->extent[axis] + at;
        } else if (axis == layout->axis) {
            piece->end[axis] =
                ceria__smaller(piece->begin[axis] + layout->step - at % layout->step, box_end[axis]);
            chunk = chunk * layout->per_line + at / layout->step;
            *is_first &= at % layout->step == 0;
        } else {
            piece->end[axis] = box_end[axis];
            *is_first &= at == 0;
        }
    }
    return chunk;
}

static ceria_status call_by_chunks(ceria__worker *worker, ceria__job *job, const ceria_call *box,
                                   ceria_span *out) {
    const ceria__chunking *const layout = &ceria__extras_of(job)->private_copies->layout;
    ceria_call piece = *box;
    ceria_status status = CERIA_OK;
    for (size_t axis = 0; axis < 3 && status == CERIA_OK;) {
        bool is_first;
        const size_t chunk = clip_to_chunk(layout, box->end, &piece, &is_first);
        status = call_on_copy(worker, job, &piece, out, chunk, is_first);
        for (axis = 0; axis < 3 && (piece.begin[axis] = piece.end[axis]) == box->end[axis]; axis++)
            piece.begin[axis] = box->begin[axis];
    }
    return status;
}

ceria_status ceria__call_accumulating(ceria__worker *worker, ceria__job *job, const ceria_call *call) {
    ceria_span few[CERIA_MAX_OUTPUTS];
    ceria_span *const out = job->out_count <= CERIA_MAX_OUTPUTS ? few : malloc(job->out_count * sizeof *out);
    if (!out)
        return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory for a list of outputs");
    for (size_t i = 0; i < job->out_count; i++)
        out[i] = call->out[i];
    ceria_call own = *call;
    own.out = out;
    ceria_status status;
    if (ceria__extras_of(job)->private_copies->is_per_worker)
        status = call_on_own_copy(worker, job, &own, out);
    else if (job->flags & CERIA__HAS_CHUNKS)
        status = call_by_chunks(worker, job, &own, out);
    else
        status = call_on_copy(worker, job, &own, out, 0, !(call->begin[0] | call->begin[1] | call->begin[2]));
    if (out != few)
        free(out);
    return status;
}

/* ---- Combining ---- */

static void merge(ceria__private_copies *copies) {
    copies->merged = NULL;
    for (size_t from = 0; from < copies->count; from++) {
        if (copies->is_per_worker && atomic_load(state_of(copies, from)) == UNUSED)
            continue;
        for (size_t i = 0; copies->merged && i < copies->accumulator_count; i++) {
            const struct ceria__accumulator *const accumulator = &copies->accumulators[i];
            accumulator->operation->combine(copies->merged + accumulator->offset, place_of(copies, from, i),
                                            accumulator->elements);
        }
        copies->merged = copies->merged ? copies->merged : place_of(copies, from, 0);
    }
    copies->stage = CERIA__COPIES_MERGED;
}

/* `copy` is NULL if no index has run. */
static void add_to_view(const ceria__job *job, const struct ceria__accumulator *accumulator,
                        const char *copy) {
    const ceria_span *const span = &job->spans[job->in_count + accumulator->output];
    const size_t row_elements = accumulator->row_elements;
    const bool overwrites = accumulator->overwrites && !(job->flags & CERIA__IS_PARTITION);
    for (size_t row = 0; row_elements && row < span->rows; row++) {
        char *const into = (char *)span->data + row * span->pitch;
        if (overwrites)
            accumulator->operation->fill(into, row_elements);
        if (copy)
            accumulator->operation->combine(into, copy + accumulator->offset + row * span->row_bytes,
                                            row_elements);
    }
}

/* Returns the mode that the thread had. */
static unsigned enter_fp_mode(unsigned mode) {
    const unsigned before = ceria__get_fp_mode();
    if (CERIA__RARELY(mode != before))
        ceria__set_fp_mode(mode);
    return before;
}

void ceria__add_copies(const ceria__job *job, const ceria__private_copies *copies, size_t first, size_t end) {
    const unsigned own_mode = enter_fp_mode(job->fp_mode);
    for (size_t i = 0; i < copies->accumulator_count; i++)
        for (size_t copy = first; copy < end; copy++)
            add_to_view(job, &copies->accumulators[i], place_of(copies, copy, 0));
    enter_fp_mode(own_mode);
}

static void combine(const ceria__job *job, bool updates_views) {
    ceria__private_copies *const copies = ceria__extras_of(job)->private_copies;
    const unsigned own_mode = enter_fp_mode(job->fp_mode);
    if (copies->stage == CERIA__COPIES_OPEN)
        merge(copies);
    for (size_t i = 0; updates_views && i < copies->accumulator_count; i++)
        add_to_view(job, &copies->accumulators[i], copies->merged);
    enter_fp_mode(own_mode);
}

void ceria__merge_copies(const ceria__job *job) {
    combine(job, false);
}

void ceria__close_copies(const ceria__job *job, bool has_succeeded) {
    ceria__private_copies *const copies = ceria__extras_of(job)->private_copies;
    if (!copies || copies->stage == CERIA__COPIES_CLOSED)
        return;
    if (has_succeeded)
        combine(job, true);
    copies->stage = CERIA__COPIES_CLOSED;
    if (ceria__is_graph_scope(job->scope) && copies->count * copies->stride <= MOST_KEPT_BYTES)
        return;
    ceria__free_copies(copies);
    ceria__extras_of(job)->private_copies = NULL;
}
