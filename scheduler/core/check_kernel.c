/* The checking mode's trial runs of a kernel. A kernel changes nothing but its outputs, so it can be run any
 * number of times on copies of its views before it runs on the real ones.
 *
 * A copy can be flush with a guard page at only one end, so there is a run for each end. The bytes that guard
 * pages cannot cover, between the rows of a tile, hold a different filler in each run. */
#include "../base/counts.h"
#include "check.h"
#include "descriptor.h"
#include "footprint.h"
#include "guarded.h"

#include <stdlib.h>
#include <string.h>

enum {
    HIGH_FILLER = 0x7f, /* very large and very negative as floats, and of opposite signs as integers */
    LOW_FILLER = 0xfe,
    MOST_THOROUGH_WORK = 1 << 16, /* indices, or 16-byte pieces of output, up to which all pairs are tried */
};

typedef struct trial {
    const ceria__job *job;
    ceria_span *spans;
    ceria__guarded *blocks; /* none for a view that lies within an input */
    size_t output_bytes;
    char *initial, *results[2]; /* each holds all the outputs, row after row */
    ceria_error *error;
    ceria_status status;
} trial;

static size_t extent_of(const ceria_span *span) {
    const ceria_area area = ceria_span_area(span);
    return ceria_area_end(&area) - area.begin;
}

static char *row_of(const ceria_span *span, size_t row) {
    const ceria_dimensions shape = ceria_span_dimensions(span);
    return (char *)span->data + ceria__row_offset(&shape, row);
}

static size_t rows_of(const ceria_span *span) {
    const ceria_dimensions shape = ceria_span_dimensions(span);
    return span->row_bytes ? shape.rows * shape.planes : 0;
}

static void copy_rows(const ceria_span *to, const ceria_span *from) {
    for (size_t row = 0; row < rows_of(from); row++)
        memcpy(row_of(to, row), row_of(from, row), from->row_bytes);
}

/* Copies the outputs to `packed`, or from it. */
static void move_outputs(const trial *self, char *packed, bool is_saving) {
    for (size_t view = self->job->in_count; view < ceria__view_count(self->job); view++) {
        const ceria_span *const span = &self->spans[view];
        for (size_t row = 0; row < rows_of(span); row++, packed += span->row_bytes)
            memcpy(is_saving ? packed : row_of(span, row), is_saving ? row_of(span, row) : packed,
                   span->row_bytes);
    }
}

static void make_copies(trial *self, bool is_at_end, int filler) {
    for (size_t view = 0; view < ceria__view_count(self->job); view++) {
        const ceria_span *const real = &self->job->spans[view];
        const ceria__guarded *const block = &self->blocks[view];
        ceria_span *const copy = &self->spans[view];
        *copy = *real;
        if (!block->begin) {
            const size_t alias = ceria__alias_of(self->job, view);
            copy->data =
                (char *)self->spans[alias].data + ((char *)real->data - (char *)self->job->spans[alias].data);
            continue;
        }
        const size_t room = (size_t)(block->end - block->begin);
        const size_t sizes = ceria__span_arg(self->job, view)->size | CERIA__LINE, alignment = sizes & -sizes;
        copy->data = block->begin + (is_at_end ? (room - extent_of(real)) & -alignment : 0);
        memset(block->begin, filler, room);
        copy_rows(copy, real);
    }
}

/* Runs the indices whose coordinate along `axis` is in every other run of `length`, starting at `first`. */
static void run_stripes(const trial *self, size_t axis, size_t first, size_t length) {
    const ceria__job *const job = self->job;
    ceria_call call = {.end = {job->range[0], job->range[1], job->range[2]},
                       .range = job->range,
                       .in = self->spans,
                       .out = self->spans + job->in_count,
                       .params = ceria__job_params(job),
                       .error = self->error,
                       .in_count = job->in_count,
                       .out_count = job->out_count};
    if (!job->range[0])
        job->task->run(&call);
    for (size_t begin = first; begin < job->range[axis]; begin += 2 * length) {
        call.begin[axis] = begin;
        call.end[axis] = ceria__smaller(begin + length, job->range[axis]);
        job->task->run(&call);
    }
}

static ceria_status report_access(const trial *self, size_t view, const char *verb, const void *address) {
    const size_t *const range = self->job->range;
    const ceria_span *const span = &self->spans[view];
    return ceria_set_error(self->error, CERIA_FAILED,
                           "with a range of %zu x %zu x %zu it %s outside what it declared, at byte %td of "
                           "\"%s\", which has %zu rows of %zu bytes",
                           range[0], range[1], range[2], verb,
                           (const char *)address - (const char *)span->data,
                           ceria__span_arg(self->job, view)->name, rows_of(span), span->row_bytes);
}

/* Returns the first byte of the copy, outside an output, that has changed, or NULL. It spoils the copy. */
static const char *find_stray_write(const trial *self, size_t view, int filler) {
    const ceria_span *const copy = &self->spans[view], *const real = &self->job->spans[view];
    const ceria__guarded *const block = &self->blocks[view];
    if (block->begin == block->end)
        return NULL;
    for (size_t row = 0; row < rows_of(copy); row++) {
        const bool is_changed =
            view < self->job->in_count && memcmp(row_of(copy, row), row_of(real, row), copy->row_bytes) != 0;
        for (size_t i = 0; is_changed; i++)
            if (row_of(copy, row)[i] != row_of(real, row)[i])
                return row_of(copy, row) + i;
        memset(row_of(copy, row), filler, copy->row_bytes);
    }
    const char *at = block->begin;
    if (*at == (char)filler && memcmp(at, at + 1, (size_t)(block->end - at - 1)) == 0)
        return NULL;
    while (*at == (char)filler)
        at++;
    return at;
}

static ceria_status check_bounds(trial *self) {
    bool has_gaps = false;
    for (size_t pass = 0; pass < 2; pass++) {
        const int filler = pass ? LOW_FILLER : HIGH_FILLER;
        make_copies(self, pass == 0, filler);
        run_stripes(self, 0, 0, self->job->range[0]);
        move_outputs(self, self->results[pass], true);
        for (size_t out = self->job->in_count; out < ceria__view_count(self->job); out++)
            if (!self->blocks[out].begin) /* the input around it may have changed here */
                copy_rows(&self->spans[out], &self->job->spans[out]);
        for (size_t view = 0; view < ceria__view_count(self->job); view++) {
            const ceria_span *const span = &self->spans[view];
            const char *const stray = find_stray_write(self, view, filler);
            if (stray)
                return report_access(self, view, "wrote", stray);
            has_gaps |= extent_of(span) > rows_of(span) * span->row_bytes;
        }
    }
    if (has_gaps && memcmp(self->results[0], self->results[1], self->output_bytes) != 0)
        return ceria_set_error(
            self->error, CERIA_FAILED,
            "it read outside what it declared: its result depends on the bytes beside a tile");
    return CERIA_OK;
}

/* Within a plane, check.c tests OWN_ELEMENT more cheaply. */
static bool may_collide(const ceria__job *job, size_t view) {
    const unsigned flags = ceria__span_arg(job, view)->flags;
    return !(flags & (CERIA_ATOMIC | CERIA_ACCUMULATES)) &&
           (!(flags & CERIA_OWN_ELEMENT) || job->range[2] > 1);
}

/* Runs each of two halves of the indices on fresh outputs, and looks for a byte that both have changed. */
static ceria_status check_halves(const trial *self, size_t axis, size_t length) {
    for (size_t half = 0; half < 2; half++) {
        move_outputs(self, self->initial, false);
        run_stripes(self, axis, half * length, length);
        move_outputs(self, self->results[half], true);
    }
    for (size_t view = self->job->in_count, first = 0; view < ceria__view_count(self->job); view++) {
        const ceria_span *const span = &self->spans[view];
        const ceria_arg *const arg = ceria__span_arg(self->job, view);
        const size_t bytes = rows_of(span) * span->row_bytes,
                     checked = may_collide(self->job, view) ? bytes : 0;
        for (size_t i = first; i < first + checked; i++)
            if (self->results[0][i] != self->initial[i] && self->results[1][i] != self->initial[i])
                return ceria_set_error(
                    self->error, CERIA_FAILED,
                    "two indices with different %c both wrote element %zu of row %zu of \"%s\"", "xyz"[axis],
                    (i - first) % span->row_bytes / arg->size, (i - first) / span->row_bytes, arg->name);
        first += bytes;
    }
    return CERIA_OK;
}

/* In place, an index that reads what another writes makes the result depend on which half runs first. */
static ceria_status check_order(const trial *self, size_t axis, size_t length) {
    for (size_t half = 0; half < 2; half++) {
        move_outputs(self, self->initial, false);
        run_stripes(self, axis, half * length, length);
        run_stripes(self, axis, !half * length, length);
        move_outputs(self, self->results[half], true);
    }
    return memcmp(self->results[0], self->results[1], self->output_bytes) == 0
               ? CERIA_OK
               : ceria_set_error(self->error, CERIA_FAILED,
                                 "it works in place, and an index read what one with a different %c wrote",
                                 "xyz"[axis]);
}

/* Atomic updates and sums of floats may depend on their order. */
static bool needs_order_check(const ceria__job *job) {
    bool is_in_place = false;
    for (size_t view = job->in_count; view < ceria__view_count(job); view++) {
        if (ceria__span_arg(job, view)->flags & (CERIA_ATOMIC | CERIA_ACCUMULATES))
            return false;
        is_in_place |= ceria__alias_of(job, view) != view;
    }
    return is_in_place;
}

/* A write shows only if it changes a byte, so an output that is not read starts with unusual values. */
static void fill_overwritten_outputs(const trial *self) {
    const ceria__job *const job = self->job;
    for (size_t view = job->in_count; view < ceria__view_count(job); view++) {
        const unsigned flags =
            ceria__span_arg(job, view)->flags & (CERIA_OVERWRITES | CERIA_IN_PLACE | CERIA_WITHIN_INPUT);
        for (size_t row = 0; flags == CERIA_OVERWRITES && row < rows_of(&self->spans[view]); row++)
            memset(row_of(&self->spans[view], row), LOW_FILLER, self->spans[view].row_bytes);
    }
}

/* Any two indices differ in some bit of some coordinate, so halving by each bit in turn separates them. A
 * large job is halved only by the lowest and the highest bit. */
static ceria_status check_collisions(trial *self) {
    const ceria__job *const job = self->job;
    bool is_needed = false;
    for (size_t view = job->in_count; view < ceria__view_count(job); view++)
        is_needed |= may_collide(job, view);
    const bool checks_order = needs_order_check(job);
    if (!is_needed && !checks_order)
        return CERIA_OK;
    make_copies(self, false, HIGH_FILLER);
    fill_overwritten_outputs(self);
    move_outputs(self, self->initial, true);
    const size_t work = ceria__larger(job->range[0] * job->range[1] * job->range[2], self->output_bytes / 16);
    for (size_t axis = 0; axis < 3; axis++)
        for (size_t length = 1; length < job->range[axis]; length *= 2)
            if ((work <= MOST_THOROUGH_WORK || length == 1 || 2 * length >= job->range[axis]) &&
                ((is_needed && check_halves(self, axis, length) != CERIA_OK) ||
                 (checks_order && check_order(self, axis, length) != CERIA_OK)))
                return CERIA_FAILED;
    return CERIA_OK;
}

static void run_checks(void *data) {
    trial *const self = data;
    self->status = check_bounds(self);
    if (self->status == CERIA_OK)
        self->status = check_collisions(self);
}

static ceria_status report_fault(const trial *self, const void *address) {
    for (size_t view = 0; view < ceria__view_count(self->job); view++)
        if (ceria__is_near_guarded(&self->blocks[view], address))
            return report_access(self, view, "read or wrote", address);
    return ceria_set_error(self->error, CERIA_FAILED, "it read or wrote far outside its views, at address %p",
                           address);
}

/* Through a pointer among its parameters, a body could change memory that has no copy. */
static bool can_be_repeated(const ceria_task *task) {
    for (size_t i = 0; i < task->arg_count; i++)
        if (task->args[i].role == CERIA_PURE)
            return true;
    for (size_t i = 0; i < task->arg_count; i++)
        if (!task->args[i].type || !task->args[i].size || strchr(task->args[i].type, '*'))
            return false;
    return task->body && task->source;
}

ceria_status ceria__try_kernel(const ceria__job *job, ceria_error *error) {
    const size_t count = ceria__view_count(job);
    if (!can_be_repeated(job->task) || count > CERIA__MOST_CHECKED_VIEWS)
        return CERIA_OK;
    trial self = {.job = job,
                  .spans = calloc(count + 1, sizeof *self.spans),
                  .blocks = calloc(count + 1, sizeof *self.blocks),
                  .error = error};
    bool has_memory = self.spans && self.blocks;
    for (size_t view = 0; has_memory && view < count; view++) {
        const ceria_span *const span = &job->spans[view];
        if (ceria__alias_of(job, view) == view)
            has_memory &= ceria__make_guarded(&self.blocks[view], extent_of(span));
        self.output_bytes += view < job->in_count ? 0 : rows_of(span) * span->row_bytes;
    }
    self.initial = malloc(3 * self.output_bytes + 1);
    const void *address = NULL;
    if (!has_memory || !self.initial) {
        self.status =
            ceria_set_error(error, CERIA_NO_MEMORY, "no memory for CERIA_CHECK's copy of its views");
    } else {
        self.results[0] = self.initial + self.output_bytes;
        self.results[1] = self.results[0] + self.output_bytes;
        if (!ceria__call_catching_faults(run_checks, &self, &address))
            self.status = report_fault(&self, address);
    }
    free(self.initial);
    for (size_t view = 0; self.blocks && view < count; view++)
        ceria__free_guarded(&self.blocks[view]);
    free(self.blocks);
    free(self.spans);
    return self.status;
}
