/* Checks a job's description against its task, and turns its views into what a body sees. */
#include "buffer.h"
#include "device.h"
#include "fusion.h"
#include "spawn.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_PARAMS_BYTES = 1 << 20 };

static __attribute__((cold, format(printf, 3, 4))) ceria_status
refuse(const ceria_task *task, ceria_error *error, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
        ceria__name_failure(task, CERIA_INVALID, error);
    }
    return CERIA_INVALID;
}

static bool has_device_body(const ceria_task *task) {
    return task->body || task->entry;
}

ceria_status ceria__check_task(const ceria_task *task, ceria_error *error) {
    if (CERIA__RARELY(!task->name))
        return ceria_set_error(error, CERIA_INVALID, "a task has no name");
    if (CERIA__RARELY(!task->run) && !has_device_body(task))
        return refuse(task, error, "it has no body");
    if (CERIA__RARELY(task->params_size > MAX_PARAMS_BYTES))
        return refuse(task, error, "params may have only %d bytes", MAX_PARAMS_BYTES);
    if (CERIA__RARELY(task->arg_count && !task->args))
        return refuse(task, error, "it has an arg_count but no args");
    return CERIA_OK;
}

static ceria_status draft_range(const ceria_job *job, ceria__draft *draft, ceria_error *error) {
    const size_t x = job->range[0], y = job->range[1], z = job->range[2], grain = draft->task->grain;
    draft->range[0] = x;
    draft->range[1] = y || z ? y : 1;
    draft->range[2] = z ? z : 1;
    size_t total = 0;
    if (!(x | y | z))
        draft->traits = grain ? CERIA__IS_EMPTY : 0;
    else if (__builtin_mul_overflow(x, draft->range[1], &total) ||
             __builtin_mul_overflow(total, draft->range[2], &total) || total > PTRDIFF_MAX)
        return refuse(draft->task, error, "a range of %zu x %zu x %zu has too many indices", x, y, z);
    else
        draft->traits = !total ? CERIA__IS_EMPTY : total > 1 && total > grain ? CERIA__HAS_CHUNKS : 0;
    return CERIA_OK;
}

static ceria_status draft_device(ceria_scheduler *scheduler, const ceria_job *job, ceria__draft *draft,
                                 ceria_error *error) {
    draft->device = scheduler->default_device;
    if (job->device) {
        const ceria_status status = ceria__open_device(scheduler, job->device, &draft->device, error);
        if (status != CERIA_OK)
            return status;
    }
    if (draft->device && (!has_device_body(draft->task) || !draft->range[0]))
        draft->device = NULL;
    if (CERIA__RARELY(!draft->task->run) && !draft->device && !(draft->traits & CERIA__IS_EMPTY))
        return refuse(draft->task, error, "it has no body for the CPU");
    return CERIA_OK;
}

static ceria_status check_footprint(const ceria__draft *draft, const ceria_arg *arg, const ceria_view *view,
                                    ceria_error *error) {
    const size_t width = draft->range[0], height = draft->range[1];
    size_t row_bytes = 0, bytes = 0;
    const bool is_huge = __builtin_mul_overflow(width, arg->size, &row_bytes);
    const bool is_plain = !view->pitch && view->rows;
    bool fits;
    if (is_plain)
        fits = !is_huge && !__builtin_mul_overflow(row_bytes, height, &bytes) && bytes <= view->row_bytes;
    else
        fits = height <= view->rows &&
               (!(arg->flags & CERIA_OWN_ELEMENT) || (!is_huge && row_bytes <= view->row_bytes));
    if (fits || draft->traits & CERIA__IS_EMPTY || !width)
        return CERIA_OK;
    return refuse(draft->task, error, "\"%s\" has %zu rows of %zu bytes, too small for a range of %zu x %zu",
                  arg->name, view->rows, view->row_bytes, width, height);
}

static ceria_status draft_view(const ceria_scheduler *scheduler, ceria__draft *draft, const ceria_arg *arg,
                               const ceria_view *view, size_t slot, ceria_error *error) {
    const ceria_task *const task = draft->task;
    ceria_buffer *const buffer = view->buffer;
    if (CERIA__RARELY(!buffer))
        return refuse(task, error, "\"%s\" has no buffer", arg->name);
    if (CERIA__RARELY(buffer->scheduler != scheduler))
        return refuse(task, error, "\"%s\" is a buffer of another scheduler", arg->name);
    if (CERIA__RARELY(!ceria__view_fits(view)))
        return refuse(task, error, "\"%s\" lies outside its buffer of %zu bytes", arg->name, buffer->bytes);
    if (CERIA__RARELY(buffer->is_const && arg->role == CERIA_OUTPUT))
        return refuse(task, error, "the output \"%s\" is read-only memory", arg->name);
    const uintptr_t address = (uintptr_t)buffer->data + view->offset;
    if (CERIA__RARELY(address & (ceria__alignment_of(arg) - 1) ||
                      (view->pitch && arg->size > 1 && view->pitch % arg->size)) &&
        arg->size && view->row_bytes && view->rows)
        return refuse(task, error, "\"%s\" is not aligned to its elements of %zu bytes", arg->name,
                      arg->size);
    draft->buffers[slot] = buffer;
    draft->spans[slot] = (ceria_span){buffer->data ? buffer->data + view->offset : NULL, view->row_bytes,
                                      view->rows, view->pitch ? view->pitch : draft->range[0] * arg->size};
    return arg->flags & (CERIA_OWN_ROWS | CERIA_OWN_ELEMENT) ? check_footprint(draft, arg, view, error)
                                                             : CERIA_OK;
}

static ceria_status check_overlaps(const ceria__draft *draft, const ceria_arg *const *args,
                                   ceria_error *error) {
    for (size_t out = draft->in_count; out < draft->in_count + draft->out_count; out++) {
        const ceria__area written = ceria__span_area(&draft->spans[out]);
        for (size_t other = 0; other < out; other++) {
            if (draft->buffers[other] != draft->buffers[out])
                continue;
            const ceria__area area = ceria__span_area(&draft->spans[other]);
            if (!ceria__areas_overlap(&area, &written))
                continue;
            if (other >= draft->in_count || !(args[out]->flags & CERIA_IN_PLACE))
                return refuse(draft->task, error, "the output \"%s\" overlaps \"%s\"", args[out]->name,
                              args[other]->name);
            if (!ceria__same_area(&area, &written))
                return refuse(draft->task, error, "to work in place, \"%s\" must be the same view as \"%s\"",
                              args[out]->name, args[other]->name);
        }
    }
    return CERIA_OK;
}

static ceria_status check_inheritance(const ceria__scope *scope, const ceria__draft *draft,
                                      const ceria_arg *const *args, ceria_error *error) {
    const ceria__job *const parent = scope->parent;
    for (size_t i = 0; i < draft->in_count + draft->out_count; i++) {
        const ceria__area area = ceria__span_area(&draft->spans[i]);
        bool is_allowed =
            draft->buffers[i]->maker == scope->owner || draft->buffers[i]->is_const || !area.width;
        for (size_t j = i < draft->in_count ? 0 : parent->in_count;
             j < (size_t)parent->in_count + parent->out_count && !is_allowed; j++) {
            const ceria__area inherited = ceria__span_area(&parent->spans[j]);
            is_allowed = ceria__area_covers(&inherited, &area);
        }
        if (!is_allowed)
            return refuse(draft->task, error, "\"%s\" is not within one of the %s of its parent \"%s\"",
                          args[i]->name, i < draft->in_count ? "views" : "outputs", parent->task->name);
    }
    return CERIA_OK;
}

static ceria_status draft_views(const ceria__scope *scope, const ceria_job *job, ceria__draft *draft,
                                ceria_error *error) {
    const ceria_task *const task = draft->task;
    const ceria_arg *const end = task->args + task->arg_count, *args[CERIA__MAX_VIEWS];
    size_t inputs = 0, outputs = 0;
    for (const ceria_arg *arg = task->args; arg < end; arg++)
        inputs += arg->role == CERIA_INPUT, outputs += arg->role == CERIA_OUTPUT;
    if (CERIA__RARELY(inputs > CERIA_MAX_INPUTS || outputs > CERIA_MAX_OUTPUTS))
        return refuse(task, error, "a task may have only %d inputs and %d outputs", CERIA_MAX_INPUTS,
                      CERIA_MAX_OUTPUTS);
    draft->in_count = (unsigned)inputs;
    draft->out_count = (unsigned)outputs;

    size_t in = 0, out = 0;
    for (const ceria_arg *arg = task->args; arg < end; arg++) {
        if (arg->role != CERIA_INPUT && arg->role != CERIA_OUTPUT)
            continue;
        const size_t slot = arg->role == CERIA_INPUT ? in : inputs + out;
        const ceria_view *const view = arg->role == CERIA_INPUT ? &job->in[in++] : &job->out[out++];
        const ceria_status status = draft_view(scope->scheduler, draft, args[slot] = arg, view, slot, error);
        if (status != CERIA_OK)
            return status;
    }
    const ceria_status status = check_overlaps(draft, args, error);
    return status == CERIA_OK && scope->depth ? check_inheritance(scope, draft, args, error) : status;
}

ceria_status ceria__check_waits(const ceria__scope *scope, const ceria__draft *draft, ceria_error *error) {
    if (draft->wait_count > CERIA_MAX_PENDING)
        return refuse(draft->task, error, "a job may wait for only %d others", CERIA_MAX_PENDING);
    if (draft->wait_count && !draft->wait_for)
        return refuse(draft->task, error, "it has a wait_count but no wait_for");
    for (size_t i = 0; i < draft->wait_count; i++)
        if (draft->wait_for[i].id && CERIA__RARELY(!ceria__is_handle_of(scope, draft->wait_for[i])))
            return refuse(draft->task, error,
                          "wait_for[%zu] was not spawned by the same program, body or recording", i);
    return CERIA_OK;
}

static ceria_status draft_task(const ceria_scheduler *scheduler, const ceria_job *job, ceria__draft *draft,
                               ceria_error *error) {
    if (CERIA__RARELY(!job || !job->task == !job->name))
        return ceria_set_error(error, CERIA_INVALID, "a job needs either a task or a task's name");
    draft->task = job->task ? job->task : ceria__find_task(scheduler, job->name);
    if (CERIA__RARELY(!draft->task))
        return ceria_set_error(error, CERIA_NOT_FOUND, "no task \"%s\" is in the task_init table", job->name);
    return ceria__check_task(draft->task, error);
}

ceria_status ceria__draft_job(const ceria__scope *scope, const ceria_job *job, ceria__draft *draft,
                              ceria_error *error) {
    ceria_status status = draft_task(scope->scheduler, job, draft, error);
    if (status != CERIA_OK)
        return status;
    const ceria_task *const task = draft->task;
    draft->params = job->params;
    draft->wait_for = job->wait_for;
    draft->wait_count = job->wait_count;
    draft->priority = job->priority;
    draft->done = job->done;
    draft->done_data = job->done_data;
    draft->in_count = draft->out_count = 0;
    draft->payload = NULL;
    if (CERIA__RARELY(task->params_size && !job->params))
        return refuse(task, error, "its params are missing");
    if (CERIA__RARELY(job->priority < -CERIA_MAX_PRIORITY || job->priority > CERIA_MAX_PRIORITY))
        return refuse(task, error, "a priority of %d is not within %d of 0", job->priority,
                      CERIA_MAX_PRIORITY);

    status = draft_range(job, draft, error);
    if (status == CERIA_OK && task->arg_count)
        status = draft_views(scope, job, draft, error);
    if (status == CERIA_OK &&
        CERIA__RARELY((draft->in_count < CERIA_MAX_INPUTS && job->in[draft->in_count].buffer) ||
                      (draft->out_count < CERIA_MAX_OUTPUTS && job->out[draft->out_count].buffer)))
        return refuse(task, error, "it takes only %u inputs and %u outputs", draft->in_count,
                      draft->out_count);
    if (status == CERIA_OK && job->wait_count)
        status = ceria__check_waits(scope, draft, error);
    if (status == CERIA_OK)
        status = draft_device(scope->scheduler, job, draft, error);
    if (status == CERIA_OK && draft->traits & CERIA__HAS_CHUNKS && ceria__may_fuse(scope, draft))
        draft->traits |= CERIA__MAY_FUSE;
    return status;
}
