#include "folds.h"

#include "common/isa.h"
#include "common/plan.h"
#include "common/sizes.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    LANES_BLOCK = 65536,  /* indices */
    BLOCK = 4096,         /* where one sum takes them all, or they must stay in order */
    FEWEST_CHEAP = 16384, /* indices of a ready-made reduction that may be worth sharing */
    LANES = 32,
    LEAST_PART = 256,
    WORTH_SHARING = 2000, /* nanoseconds: bringing in another core costs about half of that */
    TIMED_EVERY = 31,     /* calls, of those too short to be shared */
    BLOCK_ROWS = 32,
    MAX_PARTS = 256,
    ALIGNMENT = 64,
    NEAR_BYTES = 4096 /* of values on the stack */
};

static size_t log2_of(size_t count) {
    return 63 - (size_t)__builtin_clzll(count);
}

/* Without a grain, the parts double for every eight times the indices, until each is a whole block. So a few
 * heavy indices are shared, and many light ones are not cut up finely. */
static size_t count_parts(const ceria_folding *folding, size_t count) {
    const bool is_cheap = folding->flags & CERIA_READY_MADE_;
    if (folding->grain && !is_cheap)
        return greatest(1, smaller(count / folding->grain, MAX_PARTS));
    if (count < (is_cheap ? smaller(folding->grain, FEWEST_CHEAP) : (size_t)2 * LEAST_PART))
        return 1;
    const size_t doublings =
        greatest(greatest(1, log2_of(count / LEAST_PART) / 3), log2_of(count / LANES_BLOCK | 1));
    return smaller((size_t)1 << doublings, MAX_PARTS);
}

/* Such that every part gets as many blocks. */
static size_t block_size(const ceria_folding *folding, size_t count, size_t parts) {
    const bool has_lanes = (folding->flags & (CERIA_COMMUTES | CERIA_IN_SECTIONS_)) == CERIA_COMMUTES;
    const size_t most = folding->flags & CERIA_READY_MADE_ ? folding->grain : has_lanes ? LANES_BLOCK : BLOCK;
    if (parts == 1)
        return most;
    const size_t size =
        divide_up(count, count <= most * parts ? parts : divide_up(count, most * parts) * parts);
    return size < LEAST_PART ? size : round_up(size, LANES);
}

static void cut_blocks(reducing *job) {
    const uint64_t *const extent = job->range.extent;
    const size_t parts = count_parts(job->folding, job->count),
                 size = block_size(job->folding, job->count, parts);
    job->block_width = smaller(extent[0], size);
    job->block_rows = extent[1] == 1 ? 1 : smaller(size / job->block_width, BLOCK_ROWS);
    job->across = extent[0] <= size ? 1 : divide_up(extent[0], size);
    job->down = job->block_rows == 1 ? extent[1] : divide_up(extent[1], job->block_rows);
    job->blocks = job->across * job->down * extent[2];
    job->parts = smaller(parts, job->blocks);
}

ceria_status ceria__read_reduce_range(reducing *job, ceria_error *error) {
    ceria_reduce_range *const range = &job->range;
    uint64_t *const extent = range->extent;
    extent[1] += !extent[1] && !extent[2];
    extent[2] += !extent[2];
    size_t end[3];
    bool overflows = false;
    job->count = extent[0] && extent[1];
    for (size_t axis = 0; axis < 3; axis++) {
        overflows |= __builtin_mul_overflow(job->count, extent[axis], &job->count);
        overflows |=
            __builtin_add_overflow(range->origin[axis], extent[axis], &end[axis]) || end[axis] > PTRDIFF_MAX;
    }
    if (overflows || job->count > PTRDIFF_MAX || range->width > PTRDIFF_MAX)
        return ceria_set_error(error, CERIA_INVALID,
                               "a reduction's indices, and their number, must be below 2^63");
    range->width = range->width ? range->width : end[0];
    range->height = range->height ? range->height : end[1];
    if (end[0] > range->width || end[1] > range->height)
        return ceria_set_error(error, CERIA_INVALID,
                               "the range ends at %zu x %zu, outside an array of %zu x %zu", end[0], end[1],
                               (size_t)range->width, (size_t)range->height);
    if (!job->count && !range->has_initial && !(job->folding->flags & CERIA_ZERO_IF_EMPTY_))
        return ceria_set_error(error, CERIA_INVALID, "the range is empty, and there is no initial value");
    job->parts = 0;
    if (job->count)
        cut_blocks(job);
    return CERIA_OK;
}

static size_t end_of(const reducing *job, size_t axis) {
    return job->range.origin[axis] + job->range.extent[axis];
}

size_t ceria__reach_of(const reducing *job, size_t element_bytes, size_t pitch) {
    size_t row, before, within;
    if (!job->count)
        return 0;
    const bool overflows = __builtin_mul_overflow(end_of(job, 2) - 1, job->range.height, &row) ||
                           __builtin_add_overflow(row, end_of(job, 1) - 1, &row) ||
                           __builtin_mul_overflow(row, pitch, &before) ||
                           __builtin_mul_overflow(end_of(job, 0), element_bytes, &within) ||
                           __builtin_add_overflow(before, within, &before);
    return overflows ? SIZE_MAX : before;
}

ceria_status ceria__check_reduce_inputs(const reducing *job, ceria_error *error) {
    const ceria_span *view = job->in;
    for (const ceria_arg *input = job->folding->inputs; input->role && job->count; input++, view++) {
        const size_t bytes = view->rows ? (view->rows - 1) * view->pitch + view->row_bytes : 0;
        if (input->flags & CERIA_OWN_ELEMENT &&
            (ceria__reach_of(job, input->size, view->pitch) > bytes ||
             end_of(job, 0) * input->size > smaller(view->row_bytes, view->pitch)))
            return ceria_set_error(
                error, CERIA_INVALID,
                "\"%s\" has %zu rows of %zu bytes, too small for a range that ends at %zu x %zu x %zu",
                input->name, view->rows, view->row_bytes, end_of(job, 0), end_of(job, 1), end_of(job, 2));
    }
    return CERIA_OK;
}

/* Room for values, which is on the stack unless they are large. */
typedef struct values {
    char *first;
    _Alignas(ALIGNMENT) char near[NEAR_BYTES];
} values;

static bool make_room(values *room, size_t bytes) {
    room->first = bytes <= NEAR_BYTES ? room->near : aligned_alloc(ALIGNMENT, round_up(bytes, ALIGNMENT));
    return room->first != NULL;
}

static void free_room(const values *room) {
    if (room->first != room->near)
        free(room->first);
}

/* The first of `total` things that part number `part` takes. */
static size_t first_of(size_t part, size_t parts, size_t total) {
    return total / parts * part + smaller(total % parts, part);
}

static inline void start_block(const reducing *job, size_t number, ceria_reduce_block *block) {
    const uint64_t *const origin = job->range.origin;
    *block = (ceria_reduce_block){origin[0],         0,       origin[1],  0, origin[2], job->range.width,
                                  job->range.height, job->in, job->params};
    if (number < job->across) {
        block->x += number * job->block_width;
    } else {
        block->x += number % job->across * job->block_width;
        block->y += number / job->across % job->down * job->block_rows;
        block->z += number / job->across / job->down;
    }
}

static inline void fold_and_advance(const reducing *job, ceria_reduce_block *block, void *value) {
    block->x_end = smaller(block->x + job->block_width, end_of(job, 0));
    block->y_end = smaller(block->y + job->block_rows, end_of(job, 1));
    (ceria_get_machine()->isa && ISA_COUNT > 1 ? job->folding->wide_fold : job->folding->fold)(block, value);
    if ((block->x = block->x_end) < end_of(job, 0))
        return;
    block->x = job->range.origin[0];
    if ((block->y = block->y_end) < end_of(job, 1))
        return;
    block->y = job->range.origin[1];
    block->z++;
}

static inline void fold_block(const reducing *job, size_t number, void *value) {
    ceria_reduce_block block;
    start_block(job, number, &block);
    fold_and_advance(job, &block, value);
}

/* Values wait on a stack like the bits of a counter, each for another of as many blocks. */
static bool fold_part(const reducing *job, size_t part, size_t parts, void *value) {
    const size_t first = first_of(part, parts, job->blocks),
                 count = first_of(part + 1, parts, job->blocks) - first;
    const size_t size = job->folding->value_bytes;
    values stack;
    if (!make_room(&stack, (log2_of(count) + 1) * size))
        return false;
    ceria_reduce_block block;
    start_block(job, first, &block);
    char *top = stack.first;
    for (size_t done = 1; done <= count; done++, top += size) {
        fold_and_advance(job, &block, top);
        for (size_t carry = done; top > stack.first && (carry % 2 == 0 || done == count);
             carry /= 2, top -= size)
            job->folding->combine(top - size, top);
    }
    memcpy(value, stack.first, size);
    free_room(&stack);
    return true;
}

typedef struct sharing {
    ceria_scheduler *scheduler;
    const reducing *job;
    size_t parts;
    char *values;
    bool is_timed;
    atomic_bool lacks_memory;
} sharing;

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Only a real change is written, since every call reads it. */
static void note_cost(const reducing *job, size_t parts, uint64_t elapsed) {
    unsigned *const cost = job->folding->cost;
    const size_t known = __atomic_load_n(cost, __ATOMIC_RELAXED);
    const size_t seen = smaller(elapsed * 1000 / greatest(1, job->count / parts) + 1, UINT_MAX);
    if (4 * seen > 5 * known || 5 * seen < 4 * known)
        __atomic_store_n(cost, (unsigned)seen, __ATOMIC_RELAXED);
}

static bool is_worth_sharing(const reducing *job) {
    const unsigned cost = __atomic_load_n(job->folding->cost, __ATOMIC_RELAXED);
    return !cost || (double)cost * (double)job->count > 1000.0 * WORTH_SHARING;
}

static void fold_share(size_t begin, size_t end, void *data) {
    sharing *const all = data;
    for (size_t part = begin; part < end; part++) {
        const uint64_t start = part == 0 && all->is_timed ? nanoseconds() : 0;
        char *const value = all->values + part * all->job->folding->value_bytes;
        if (all->parts == all->job->blocks)
            fold_block(all->job, part, value);
        else if (!fold_part(all->job, part, all->parts, value))
            atomic_store(&all->lacks_memory, true);
        if (start)
            note_cost(all->job, all->parts, nanoseconds() - start);
    }
}

static ceria_status no_memory(ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a reduction's partial values");
}

static ceria_status share_parts(void *data, ceria_error *error) {
    const sharing *const all = data;
    return ceria_for(all->scheduler, all->parts, fold_share, data, error);
}

static ceria_status fold_parts(ceria_scheduler *scheduler, const reducing *job, size_t parts, char *partials,
                               ceria_error *error) {
    static _Thread_local unsigned calls;
    const bool is_shared = parts > 1 && is_worth_sharing(job);
    sharing all = {scheduler, job, parts, partials, parts > 1 && (is_shared || ++calls % TIMED_EVERY == 0),
                   false};
    ceria_status status = CERIA_OK;
    if (is_shared)
        status = ceria_run_immediately(scheduler, CERIA_LARGE_JOBS, share_parts, &all, error);
    else
        fold_share(0, parts, &all);
    return status == CERIA_OK && atomic_load(&all.lacks_memory) ? no_memory(error) : status;
}

/* `slots` has room for the initial value, and then the parts' values. */
static void conclude(const reducing *job, char *slots, size_t parts, void *result) {
    const ceria_folding *const folding = job->folding;
    const size_t size = folding->value_bytes;
    char *const partials = slots + size;
    for (size_t apart = 1; apart < parts; apart *= 2)
        for (size_t i = 0; i + apart < parts; i += 2 * apart)
            folding->combine(partials + i * size, partials + (i + apart) * size);
    if (job->initial)
        memcpy(slots, job->initial, size);
    else if (!parts)
        memset(slots, 0, size);
    if (job->initial && parts)
        folding->combine(slots, partials);
    memcpy(result, job->initial || !parts ? slots : partials, size);
}

/* True if the range is one run of every input, and the value does not depend on where its rows end. */
static bool is_one_run(const reducing *job) {
    const ceria_reduce_range *const range = &job->range;
    if (!(job->folding->flags & CERIA_READY_MADE_) || job->count <= range->extent[0] ||
        range->extent[0] < range->width || (range->extent[2] > 1 && range->extent[1] < range->height))
        return false;
    const ceria_span *view = job->in;
    for (const ceria_arg *input = job->folding->inputs; input->role; input++, view++)
        if (view->pitch != range->width * input->size)
            return false;
    return true;
}

/* A row costs as much to start as a hundred elements, so packed rows are taken as one. */
static reducing as_one_row(reducing job) {
    const uint64_t *const origin = job.range.origin;
    const size_t first = (origin[2] * job.range.height + origin[1]) * job.range.width;
    job.range = (ceria_reduce_range){
        .extent = {job.count, 1, 1}, .origin = {first}, .width = first + job.count, .height = 1};
    cut_blocks(&job);
    return job;
}

ceria_status ceria__reduce_on_cpu(ceria_scheduler *scheduler, const reducing *job, void *result,
                                  ceria_error *error) {
    reducing joined;
    if (is_one_run(job)) {
        joined = as_one_row(*job);
        job = &joined;
    }
    const size_t parts = job->parts, size = job->folding->value_bytes;
    values slots;
    if (!make_room(&slots, (parts + 1) * size))
        return no_memory(error);
    const ceria_status status = fold_parts(scheduler, job, parts, slots.first + size, error);
    if (status == CERIA_OK)
        conclude(job, slots.first, parts, result);
    free_room(&slots);
    return status;
}

static ceria_status finish_parts(const reducing *job, const ceria_call *call) {
    const size_t parts = job->range.parts_, size = job->folding->value_bytes;
    values slots;
    if (!make_room(&slots, (parts + 1) * size))
        return no_memory(call->error);
    memcpy(slots.first + size, call->in[0].data, parts * size);
    conclude(job, slots.first, parts, call->out[0].data);
    free_room(&slots);
    return CERIA_OK;
}

static reducing job_of(const ceria_folding *folding, const ceria_call *call) {
    const char *const params = call->params;
    const ceria_reduce_range *const range = call->params;
    return (reducing){.folding = folding,
                      .range = *range,
                      .in = call->in,
                      .params = params + folding->params_offset,
                      .initial = range->has_initial ? params + folding->value_offset : NULL};
}

ceria_status ceria_reduce_check(const ceria_folding *folding, const ceria_call *call) {
    reducing job = job_of(folding, call);
    if (ceria__read_reduce_range(&job, call->error) != CERIA_OK ||
        ceria__check_reduce_inputs(&job, call->error) != CERIA_OK)
        return CERIA_INVALID;
    if (call->range[0] != job.range.width && job.count > job.range.extent[0])
        return ceria_set_error(call->error, CERIA_INVALID, "the job's range must be the array's width of %zu",
                               (size_t)job.range.width);
    const size_t bytes = greatest(1, job.range.parts_) * folding->value_bytes;
    if (!call->out[0].rows || call->out[0].row_bytes < bytes)
        return ceria_set_error(call->error, CERIA_INVALID, "the result needs %zu bytes", bytes);
    return CERIA_OK;
}

/* A device's two jobs come here too, when their buffers do not fit it. */
ceria_status ceria_reduce_body(const ceria_folding *folding, bool finishes, const ceria_call *call) {
    reducing job = job_of(folding, call);
    if (finishes)
        return finish_parts(&job, call);
    if (ceria__read_reduce_range(&job, call->error) != CERIA_OK)
        return CERIA_INVALID;
    return job.range.parts_ > 1
               ? fold_parts(call->scheduler, &job, job.range.parts_, call->out[0].data, call->error)
               : ceria__reduce_on_cpu(call->scheduler, &job, call->out[0].data, call->error);
}
