/* Checks a job's views against its task's arguments, and turns them into what a body sees. */
#include "accumulators.h"
#include "buffer.h"
#include "bundles.h"
#include "descriptor.h"
#include "features.h"

#include <stdio.h>
#include <string.h>

enum {
    DETACHES = 1 << 30, /* among the flags of a task's arguments */
    UNUSUAL = DETACHES | CERIA_ANY_ORDER | CERIA_ACCUMULATES | CERIA_LIST,
};

/* What the checks of one job share, for each of its views. */
typedef struct checked {
    const ceria_arg *arg;
    size_t begin, end; /* the addresses that it lies between */
} checked;

static __attribute__((cold, noinline)) ceria_status reject_size(const ceria__descriptor *descriptor,
                                                                const ceria_arg *arg, const ceria_view *view,
                                                                ceria_error *error) {
    const size_t *const range = descriptor->range;
    if (descriptor->flags & CERIA__IS_EMPTY || !range[0])
        return CERIA_OK;
    const ceria_dimensions shape = ceria_view_dimensions(*view);
    char planes[32] = "";
    if (arg->flags & CERIA_VOLUME)
        snprintf(planes, sizeof planes, "%zu planes of ", shape.planes);
    return ceria__reject(descriptor->task, error,
                         "\"%s\" has %s%zu rows of %zu bytes, too small for a range of %zu x %zu x %zu%s",
                         arg->name, planes, *planes ? shape.rows : view->rows, view->row_bytes, range[0],
                         range[1], range[2], arg->flags & CERIA_GHOSTS ? " and its ghosts" : "");
}

static CERIA__INLINE bool holds_footprint(const size_t range[3], const ceria_arg *arg, unsigned flags,
                                          const ceria_view *view) {
    const size_t ghosts = flags & CERIA_GHOSTS ? 2 * (size_t)arg->halo : 0;
    const bool owns_rows = flags & CERIA_OWN_ROWS, owns_element = flags & CERIA_OWN_ELEMENT;
    const bool has_x_halo = (flags & CERIA_FOOTPRINTS) == CERIA_OWN_ELEMENT;
    const size_t width = range[0] + (has_x_halo ? ghosts : 0);
    const size_t height =
        range[1] * (owns_element && !(flags & CERIA_VOLUME) ? range[2] : 1) + (owns_rows ? ghosts : 0);
    size_t row_bytes = 0, bytes = 0;
    const bool is_huge = __builtin_mul_overflow(width, arg->size, &row_bytes);
    if (!view->pitch &&
        view->rows) /* its rows are as wide as the range, so there are no ghosts between them */
        return !is_huge && !__builtin_mul_overflow(row_bytes, height, &bytes) && bytes <= view->row_bytes &&
               (width == range[0] || height == 1);
    if (owns_element && (is_huge || row_bytes > view->row_bytes))
        return false;
    if (!(flags & CERIA_VOLUME))
        return height <= view->rows;
    const ceria_dimensions shape = ceria_view_dimensions(*view);
    return (height <= shape.rows || !(owns_rows || owns_element)) &&
           range[2] + (has_x_halo ? 0 : ghosts) <= shape.planes;
}

/* The first call is for the usual flags, so that the compiler drops the other cases from it. */
static ceria_status check_footprint(const ceria__descriptor *descriptor, const ceria_arg *arg,
                                    const ceria_view *view, ceria_error *error) {
    const bool fits = !(arg->flags & (CERIA_VOLUME | CERIA_GHOSTS))
                          ? holds_footprint(descriptor->range, arg, arg->flags & CERIA_FOOTPRINTS, view)
                          : holds_footprint(descriptor->range, arg, arg->flags, view);
    return fits ? CERIA_OK : reject_size(descriptor, arg, view, error);
}

/* For a volume, or an argument that wants one. An argument that does not gets the same bytes as a tile. */
static __attribute__((noinline)) ceria_status match_volume(const ceria__descriptor *descriptor,
                                                           const ceria_arg *arg, const ceria_view *view,
                                                           ceria_span *span, ceria_error *error) {
    const ceria_task *const task = descriptor->task;
    if (!(arg->flags & CERIA_VOLUME)) {
        span->pitch = ceria_row_pitch_(view->pitch);
        return ceria__has_plane_gaps(view)
                   ? ceria__reject(
                         task, error,
                         "\"%s\" is a box with gaps between its planes, which only an argument with "
                         "the flag VOLUME takes",
                         arg->name)
                   : CERIA_OK;
    }
    if (arg->flags & CERIA_OWN_SHARE)
        return ceria__reject(task, error, "\"%s\" cannot have both VOLUME and OWN_SHARE", arg->name);
    return ceria_plane_rows_(view->pitch)
               ? CERIA_OK
               : ceria__reject(task, error, "\"%s\" must be a view from ceria_volume or ceria_box",
                               arg->name);
}

static CERIA__INLINE ceria_status resolve_view(const ceria_scheduler *scheduler,
                                               const ceria__descriptor *descriptor, const ceria_view *view,
                                               ceria_span *span, ceria_buffer **kept, checked *check,
                                               ceria_error *error) {
    const ceria_arg *const arg = check->arg;
    ceria_buffer *const buffer = ceria__buffer_of(view);
    if (CERIA__RARELY(!buffer))
        return ceria__reject(descriptor->task, error, "\"%s\" has no buffer", arg->name);
    if (CERIA__RARELY(buffer->scheduler != scheduler))
        return ceria__reject(descriptor->task, error, "\"%s\" %s", arg->name,
                             ceria__is_list(view) ? "takes one view, and not a list"
                                                  : "is a buffer of another scheduler");
    if (ceria__is_gone(view))
        return ceria__reject(descriptor->task, error, "\"%s\" is a view of a freed buffer", arg->name);
    const ceria_view rebased = ceria__rebased(view);
    const size_t end = ceria__view_end(&rebased);
    if (CERIA__RARELY(end > buffer->bytes))
        return ceria__is_stale(view)
                   ? ceria__reject(descriptor->task, error, "\"%s\" is stale: its bank has been released",
                                   arg->name)
                   : ceria__reject(descriptor->task, error, "\"%s\" lies outside its buffer of %zu bytes",
                                   arg->name, buffer->bytes);
    if (CERIA__RARELY(buffer->is_const) && arg->role == CERIA_OUTPUT)
        return ceria__reject(descriptor->task, error, "the output \"%s\" is read-only memory", arg->name);
    check->begin = (uintptr_t)buffer->data + rebased.offset;
    check->end = (uintptr_t)buffer->data + end;
    if (arg->size > 1 &&
        CERIA__RARELY(check->begin & (ceria__alignment_of(arg) - 1) ||
                      (view->pitch && ceria_row_pitch_(view->pitch) % arg->size)) &&
        view->row_bytes && view->rows)
        return ceria__reject(descriptor->task, error, "\"%s\" is not aligned to its elements of %zu bytes",
                             arg->name, arg->size);
    *kept = buffer;
    *span = (ceria_span){buffer->data + rebased.offset, view->row_bytes, view->rows,
                         view->pitch ? view->pitch : descriptor->range[0] * arg->size};
    if (CERIA__RARELY(ceria_is_volume_(view->pitch) || arg->flags & CERIA_VOLUME) &&
        match_volume(descriptor, arg, view, span, error) != CERIA_OK)
        return CERIA_INVALID;
    return arg->flags & CERIA_FOOTPRINTS ? check_footprint(descriptor, arg, view, error) : CERIA_OK;
}

/* A device keeps an output within the copy of one input, so no different input may overlap it. */
static ceria_status check_containment(const ceria__descriptor *descriptor, const checked *checks, size_t in,
                                      size_t out, ceria_error *error) {
    const ceria_area area = ceria_span_area(&ceria__spans_of(descriptor)[in]),
                     written = ceria_span_area(&ceria__spans_of(descriptor)[out]);
    if (!ceria__area_covers(&area, &written))
        return ceria__reject(descriptor->task, error,
                             "the output \"%s\" overlaps \"%s\", but is not within it", checks[out].arg->name,
                             checks[in].arg->name);
    for (size_t other = 0; other < in; other++) {
        const ceria_area second = ceria_span_area(&ceria__spans_of(descriptor)[other]);
        if (ceria__areas_overlap(&second, &written) && !ceria__same_area(&second, &area))
            return ceria__reject(
                descriptor->task, error,
                "the output \"%s\" lies within both \"%s\" and \"%s\", which must then be the "
                "same view",
                checks[out].arg->name, checks[other].arg->name, checks[in].arg->name);
    }
    return CERIA_OK;
}

static __attribute__((noinline)) ceria_status check_overlap(const ceria__descriptor *descriptor,
                                                            const checked *checks, size_t other, size_t out,
                                                            ceria_error *error) {
    const ceria_area area = ceria_span_area(&ceria__spans_of(descriptor)[other]),
                     written = ceria_span_area(&ceria__spans_of(descriptor)[out]);
    const ceria_arg *const arg = checks[out].arg;
    if (!ceria__areas_overlap(&area, &written))
        return CERIA_OK;
    if (other >= descriptor->in_count || !(arg->flags & (CERIA_IN_PLACE | CERIA_WITHIN_INPUT)))
        return ceria__reject(descriptor->task, error, "the output \"%s\" overlaps \"%s\"", arg->name,
                             checks[other].arg->name);
    if (arg->flags & CERIA_WITHIN_INPUT)
        return check_containment(descriptor, checks, other, out, error);
    if (!ceria__same_area(&area, &written))
        return ceria__reject(descriptor->task, error,
                             "to work in place, \"%s\" must be the same view as \"%s\"", arg->name,
                             checks[other].arg->name);
    return CERIA_OK;
}

static bool is_own_copy(const ceria__scope *scope, const ceria_buffer *buffer) {
    const ceria_buffer *own = buffer->is_private_copy ? scope->body_views : NULL;
    while (own && own != buffer)
        own = own->next_record;
    return own != NULL;
}

static __attribute__((noinline)) ceria_status check_within_parent(const ceria__scope *scope,
                                                                  const ceria__descriptor *descriptor,
                                                                  const checked *checks, size_t count,
                                                                  ceria_error *error) {
    const ceria__job *const parent = scope->parent;
    for (size_t i = 0; i < count; i++) {
        const ceria_area area = ceria_span_area(&ceria__spans_of(descriptor)[i]);
        const ceria_buffer *const buffer = ceria__buffers_of(descriptor)[i];
        bool is_allowed = !ceria__load_relaxed(&buffer->is_freed) &&
                          (buffer->maker == scope->owner || buffer->is_const || buffer->is_of_library);
        is_allowed |= !area.width || is_own_copy(scope, buffer);
        for (size_t j = i < descriptor->in_count ? 0 : parent->in_count;
             j < ceria__view_count(parent) && !is_allowed; j++) {
            const ceria_area inherited = ceria_span_area(&parent->spans[j]);
            is_allowed = ceria__area_covers(&inherited, &area);
            if (is_allowed && ceria__is_accumulator(parent, j))
                return ceria__reject(
                    descriptor->task, error,
                    "\"%s\" is an accumulator of its parent \"%s\": give it the parent's own copy, "
                    "from ceria_output_view",
                    checks[i].arg->name, parent->task->name);
        }
        if (!is_allowed && ceria__load_relaxed(&buffer->is_freed))
            return ceria__reject(descriptor->task, error, "\"%s\" is a view of a freed buffer",
                                 checks[i].arg->name);
        if (!is_allowed)
            return ceria__reject(
                descriptor->task, error, "\"%s\" is not within one of the %s of its parent \"%s\"",
                checks[i].arg->name, i < descriptor->in_count ? "views" : "outputs", parent->task->name);
    }
    return CERIA_OK;
}

/* Puts the inputs' arguments first and the outputs' after them, and collects their flags. Returns false if
 * there are too many. */
static bool sort_args(ceria__descriptor *descriptor, checked *checks, unsigned *flags) {
    const ceria_arg *outputs[CERIA_MAX_OUTPUTS];
    unsigned in_count = 0, out_count = 0;
    for (size_t i = 0; i < descriptor->task->arg_count; i++) {
        const ceria_arg *const arg = &descriptor->task->args[i];
        *flags |= arg->flags;
        if (arg->role == CERIA_INPUT && in_count < CERIA_MAX_INPUTS)
            checks[in_count++].arg = arg;
        else if (arg->role == CERIA_OUTPUT && out_count < CERIA_MAX_OUTPUTS)
            outputs[out_count++] = arg;
        else if (CERIA__RARELY(arg->role == CERIA_DETACHES))
            *flags |= DETACHES;
        else if (CERIA__RARELY(arg->role != CERIA_PARAM) && arg->role != CERIA_PURE)
            return false;
    }
    for (unsigned i = 0; i < out_count; i++)
        checks[in_count + i].arg = outputs[i];
    descriptor->in_count = in_count;
    descriptor->out_count = out_count;
    return true;
}

/* A computed height of 0 cannot be told from an axis that was left out, but the outputs show it. */
static bool has_only_empty_outputs(const ceria_job *job, size_t outputs) {
    for (size_t i = 0; i < outputs; i++)
        if (job->out[i].row_bytes && job->out[i].rows)
            return false;
    return outputs > 0;
}

static __attribute__((noinline)) ceria_status make_detachable(ceria__descriptor *descriptor,
                                                              ceria_error *error) {
    const ceria_task *const task = descriptor->task;
    if (task->body || task->entry || descriptor->kind == CERIA__DEVICE_JOB)
        return ceria__reject(task, error,
                             "DETACHES is only for a task that runs on the CPU alone, such as a CERIA_TASK");
    if (task->grain || descriptor->range[0] || descriptor->flags & CERIA__IS_EMPTY)
        return ceria__reject(task, error,
                             "with DETACHES the body is called once, so there can be no range and no grain");
    descriptor->kind = CERIA__DETACHABLE_JOB;
    descriptor->flags |= CERIA__HAS_EXTRAS;
    return CERIA_OK;
}

/* ---- Updates that commute ---- */

static ceria_status check_unusual_arg(const ceria__descriptor *descriptor, const checked *checks,
                                      size_t index, unsigned all_flags, ceria_error *error) {
    const ceria_task *const task = descriptor->task;
    const ceria_arg *const arg = checks[index].arg;
    const bool is_output = index >= descriptor->in_count;
    const char *fault = NULL;
    if (arg->flags & CERIA_LIST &&
        index + 1 != descriptor->in_count + (is_output ? descriptor->out_count : 0))
        fault = is_output ? "is a list, so it must be its last output"
                          : "is a list, so it must be its last input";
    else if (arg->flags & CERIA_ANY_ORDER &&
             (!is_output || arg->flags & (CERIA_OVERWRITES | CERIA_IN_PLACE | CERIA_WITHIN_INPUT)))
        fault = "has ANY_ORDER, which is only for an output without OVERWRITES, IN_PLACE or WITHIN_INPUT";
    else if (!(arg->flags & CERIA_ACCUMULATES))
        return CERIA_OK;
    else if (!is_output || arg->flags & ~(CERIA_ACCUMULATES | CERIA_OVERWRITES))
        fault = "accumulates, so it must be an output with no flag but OVERWRITES";
    else if (!task->operations || !task->run || task->entry || all_flags & DETACHES)
        fault =
            "accumulates, so the task needs `operations` and `run`, and can have no `entry` and no DETACHES";
    else if (!arg->size || descriptor->source->out[index - descriptor->in_count].row_bytes % arg->size)
        fault = "accumulates, so its rows must hold a whole number of elements";
    return fault ? ceria__reject(task, error, "\"%s\" %s", arg->name, fault) : CERIA_OK;
}

static bool may_bundle(const ceria__scope *scope, const ceria__descriptor *descriptor, const checked *checks,
                       unsigned flags) {
    const ceria_job *const job = descriptor->source;
    bool may = flags & CERIA_ACCUMULATES && !(flags & CERIA_LIST) && scope == &scope->scheduler->root &&
               !scope->scheduler->layer && descriptor->kind == CERIA__PLAIN_JOB &&
               !(descriptor->flags & (CERIA__HAS_CHUNKS | CERIA__IS_EMPTY)) && !job->wait_count &&
               !job->priority && !job->done;
    for (size_t i = 0; may && i < descriptor->out_count; i++) {
        const size_t bytes = job->out[i].rows * job->out[i].row_bytes;
        may = checks[descriptor->in_count + i].arg->flags == CERIA_ACCUMULATES && bytes &&
              bytes <= CERIA__MOST_BUNDLED_BYTES;
    }
    return may;
}

static __attribute__((noinline)) ceria_status check_unusual_args(const ceria__scope *scope,
                                                                 ceria__descriptor *descriptor,
                                                                 const checked *checks, unsigned flags,
                                                                 ceria_error *error) {
    for (size_t i = 0; i < descriptor->in_count + descriptor->out_count; i++)
        if (check_unusual_arg(descriptor, checks, i, flags, error) != CERIA_OK)
            return CERIA_INVALID;
    descriptor->flags |= (flags & CERIA_ACCUMULATES ? CERIA__ACCUMULATES | CERIA__HAS_EXTRAS : 0) |
                         (flags & CERIA_ANY_ORDER ? CERIA__ANY_ORDER | CERIA__HAS_EXTRAS : 0);
    if (flags & CERIA_ACCUMULATES && descriptor->flags & CERIA__IS_EMPTY) {
        descriptor->kind = CERIA__PLAIN_JOB; /* which still overwrites accumulators */
        descriptor->kind_data = NULL;
    }
    if (may_bundle(scope, descriptor, checks, flags))
        descriptor->kind = CERIA__BUNDLING_JOB;
    return flags & DETACHES ? make_detachable(descriptor, error) : CERIA_OK;
}

/* Ranks that each have a buffer must update it in the same order, or their floats would drift apart. */
static __attribute__((noinline)) void keep_order_on_ranks(const ceria_layer *layer,
                                                          ceria__descriptor *descriptor,
                                                          const checked *checks, size_t count) {
    for (size_t i = 0; layer->rank_count > 1 && i < count; i++)
        if (checks[i].arg->flags & CERIA_ANY_ORDER && !ceria__buffers_of(descriptor)[i]->block_bytes)
            descriptor->flags &= ~CERIA__ANY_ORDER;
}

static CERIA__INLINE ceria_status check_context(const ceria__scope *scope, ceria__descriptor *descriptor,
                                                const checked *checks, size_t count, ceria_error *error) {
    if (CERIA__RARELY(descriptor->flags & CERIA__ANY_ORDER) && scope->scheduler->layer)
        keep_order_on_ranks(scope->scheduler->layer, descriptor, checks, count);
    return scope->depth ? check_within_parent(scope, descriptor, checks, count, error) : CERIA_OK;
}

/* ---- Lists ---- */

/* The views of one side of a job: some single ones, and then those of its list. */
typedef struct side {
    const checked *checks;
    const ceria_view *singles, *list;
    size_t single_count, count;
} side;

static ceria_status read_side(const ceria_task *task, const checked *checks, const ceria_view *views,
                              size_t count, side *found, ceria_error *error) {
    *found = (side){checks, views, NULL, count, count};
    const ceria_arg *const last = count ? checks[count - 1].arg : NULL;
    if (!last || !(last->flags & CERIA_LIST))
        return CERIA_OK;
    const ceria_view *const list = &views[--found->single_count];
    if (!ceria__is_list(list))
        return ceria__reject(task, error, "\"%s\" must be a ceria_list", last->name);
    found->list = ceria__listed_views(list);
    found->count = found->single_count + list->rows;
    if (list->rows > CERIA_MAX_LIST)
        return ceria__reject(task, error, "\"%s\" has %zu views, but a list can have at most %d", last->name,
                             list->rows, CERIA_MAX_LIST);
    return list->rows && !found->list ? ceria__reject(task, error, "the list \"%s\" is NULL", last->name)
                                      : CERIA_OK;
}

static ceria_status resolve_side(const ceria_scheduler *scheduler, const ceria__descriptor *descriptor,
                                 const side *given, size_t first, checked *checks, ceria_error *error) {
    ceria_buffer **const buffers = (ceria_buffer **)ceria__buffers_of(descriptor);
    for (size_t i = 0, slot = first; i < given->count; i++, slot++) {
        const bool is_listed = i >= given->single_count;
        checks[slot].arg = given->checks[is_listed ? given->single_count : i].arg;
        if (resolve_view(scheduler, descriptor,
                         is_listed ? &given->list[i - given->single_count] : &given->singles[i],
                         &descriptor->listed[slot], &buffers[slot], &checks[slot], error) == CERIA_OK)
            continue;
        const size_t length = error && is_listed ? strlen(error->message) : 0;
        if (length)
            snprintf(error->message + length, sizeof error->message - length, ", in view %zu of the list",
                     i - given->single_count);
        return CERIA_INVALID;
    }
    return CERIA_OK;
}

typedef struct overlap_search {
    const ceria__descriptor *descriptor;
    const checked *checks;
    size_t view;
    ceria_error *error;
} overlap_search;

static bool may_overlap(ceria__region *output, void *context) {
    const overlap_search *const search = context;
    return check_overlap(search->descriptor, search->checks, search->view, output->value, search->error) ==
           CERIA_OK;
}

/* Comparing all pairs would take quadratic time, so the outputs go into a map. */
static ceria_status check_many_overlaps(const ceria__descriptor *descriptor, const checked *checks,
                                        ceria_error *error) {
    const size_t count = descriptor->in_count + descriptor->out_count;
    ceria__regions outputs = {0};
    ceria_status status = CERIA_OK;
    for (size_t view = count; view-- > 0 && status == CERIA_OK;) {
        const ceria_area area = ceria_span_area(&descriptor->listed[view]);
        ceria__region *region = NULL;
        if (!area.width)
            continue;
        if (!ceria__visit_overlaps(&outputs, &area, may_overlap,
                                   &(overlap_search){descriptor, checks, view, error}))
            status = CERIA_INVALID;
        else if (view >= descriptor->in_count && !(region = ceria__make_region(&outputs, &area)))
            status = ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a list of views");
        if (region)
            region->value = view;
    }
    ceria__clear_regions(&outputs);
    return status;
}

static __attribute__((noinline)) ceria_status resolve_lists(const ceria__scope *scope,
                                                            ceria__descriptor *descriptor,
                                                            const checked *declared, ceria_error *error) {
    const ceria_job *const job = descriptor->source;
    side in, out;
    if (read_side(descriptor->task, declared, job->in, descriptor->in_count, &in, error) != CERIA_OK ||
        read_side(descriptor->task, declared + descriptor->in_count, job->out, descriptor->out_count, &out,
                  error) != CERIA_OK)
        return CERIA_INVALID;
    const size_t count = in.count + out.count;
    descriptor->in_count = (unsigned)in.count;
    descriptor->out_count = (unsigned)out.count;
    descriptor->listed = malloc(count * (sizeof(ceria_span) + sizeof(void *) + sizeof(checked)) + 1);
    if (!descriptor->listed)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a list of views");
    checked *const checks = (checked *)(ceria__buffers_of(descriptor) + count);
    if (resolve_side(scope->scheduler, descriptor, &in, 0, checks, error) != CERIA_OK ||
        resolve_side(scope->scheduler, descriptor, &out, in.count, checks, error) != CERIA_OK)
        return CERIA_INVALID;
    descriptor->buffers[0] = count ? ceria__buffers_of(descriptor)[0] : NULL;
    const ceria_status status = check_many_overlaps(descriptor, checks, error);
    return status ? status : check_context(scope, descriptor, checks, count, error);
}

/* ---- All views ---- */

ceria_status ceria__resolve_views(const ceria__scope *scope, ceria__descriptor *descriptor,
                                  ceria_error *error) {
    const ceria_job *const job = descriptor->source;
    checked checks[CERIA__MAX_VIEWS];
    unsigned flags = 0;
    if (CERIA__RARELY(!sort_args(descriptor, checks, &flags)))
        return ceria__reject(
            descriptor->task, error,
            "each of its args must be a param, an input or an output, with at most %d inputs and %d outputs",
            CERIA_MAX_INPUTS, CERIA_MAX_OUTPUTS);
    const size_t inputs = descriptor->in_count, outputs = descriptor->out_count;
    if (CERIA__RARELY((inputs < CERIA_MAX_INPUTS && job->in[inputs].buffer) ||
                      (outputs < CERIA_MAX_OUTPUTS && job->out[outputs].buffer)))
        return ceria__reject(descriptor->task, error,
                             "the job has too many views: the task takes only %zu inputs and %zu outputs",
                             inputs, outputs);
    if (CERIA__RARELY(flags & UNUSUAL) &&
        check_unusual_args(scope, descriptor, checks, flags, error) != CERIA_OK)
        return CERIA_INVALID;
    if (descriptor->task->grain && CERIA__RARELY(scope->scheduler->checks) &&
        !has_only_empty_outputs(job, outputs))
        ceria__note_kernel_range(&scope->scheduler->checker, descriptor->task,
                                 descriptor->flags & CERIA__IS_EMPTY);
    if (CERIA__RARELY(flags & CERIA_LIST))
        return resolve_lists(scope, descriptor, checks, error);
    if (descriptor->task->body && CERIA__RARELY(has_only_empty_outputs(job, outputs)))
        descriptor->flags = (descriptor->flags & ~CERIA__HAS_CHUNKS) | CERIA__IS_EMPTY;
    for (size_t i = 0; i < inputs + outputs; i++) {
        const ceria_view *const view = i < inputs ? &job->in[i] : &job->out[i - inputs];
        if (CERIA__RARELY(resolve_view(scope->scheduler, descriptor, view, &descriptor->spans[i],
                                       &descriptor->buffers[i], &checks[i], error) != CERIA_OK))
            return CERIA_INVALID;
        for (size_t other = 0; i >= inputs && other < i; other++)
            if (checks[other].begin < checks[i].end && checks[i].begin < checks[other].end &&
                check_overlap(descriptor, checks, other, i, error) != CERIA_OK)
                return CERIA_INVALID;
    }
    if ((descriptor->flags & (CERIA__HAS_CHUNKS | CERIA__ANY_ORDER)) == CERIA__HAS_CHUNKS)
        scope->scheduler->features->mark_fusible(scope, descriptor);
    return check_context(scope, descriptor, checks, inputs + outputs, error);
}
