#include "descriptor.h"

#include "work.h"

#include <stdlib.h>
#include <string.h>

static bool has_device_body(const ceria_task *task) {
    return task->body || task->entry;
}

unsigned ceria__flags_of_task(const ceria_task *task) {
    unsigned flags = 0;
    for (size_t i = 0; i < task->arg_count; i++)
        flags |= task->args[i].flags;
    return flags;
}

/* A task for a device may have only a native body, or a backend's own. */
static ceria_status check_task(const ceria_task *task, bool is_for_device, ceria_error *error) {
    if (!task->name)
        return ceria_set_error(error, CERIA_INVALID, "a task has no name");
    if (!task->run && !has_device_body(task) && !is_for_device)
        return ceria__reject(task, error, "it has no body");
    if (task->params_size > CERIA__MAX_PARAMS_BYTES)
        return ceria__reject(task, error, "params_size can be at most %d bytes", CERIA__MAX_PARAMS_BYTES);
    if (task->arg_count && !task->args)
        return ceria__reject(task, error, "it has an arg_count but no args");
    return CERIA_OK;
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const ceria_task *const *)a)->name, (*(const ceria_task *const *)b)->name);
}

static const ceria_task *find_task(const ceria_scheduler *scheduler, const char *name) {
    const ceria_task wanted = {.name = name}, *const key = &wanted;
    const ceria_task *const *const found =
        bsearch(&key, scheduler->tasks, scheduler->task_count, sizeof key, compare_names);
    return found ? *found : NULL;
}

ceria_status ceria__list_tasks(ceria_scheduler *scheduler, const ceria_task *const *table,
                               ceria_error *error) {
    size_t count = 0;
    for (; table && table[count]; count++)
        if (check_task(table[count], false, error) != CERIA_OK)
            return CERIA_INVALID;
    const ceria_task **const tasks = scheduler->tasks = malloc((count + 1) * sizeof *tasks);
    if (!tasks)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a scheduler");
    for (size_t i = 0; i < count; i++)
        tasks[i] = table[i];
    qsort(tasks, count, sizeof *tasks, compare_names);
    for (size_t i = 1; i < count; i++)
        if (compare_names(&tasks[i - 1], &tasks[i]) == 0)
            return ceria_set_error(error, CERIA_INVALID, "the task_init table has two tasks named \"%s\"",
                                   tasks[i]->name);
    scheduler->task_count = count;
    return CERIA_OK;
}

ceria_status ceria__resolve_task_and_device(ceria_scheduler *scheduler, ceria__descriptor *descriptor,
                                            ceria_error *error) {
    const ceria_job *const job = descriptor->source;
    if (!job->task == !job->name)
        return ceria_set_error(error, CERIA_INVALID, "a job needs either a task or a task's name");
    descriptor->task = job->task ? job->task : find_task(scheduler, job->name);
    if (!descriptor->task)
        return ceria_set_error(error, CERIA_NOT_FOUND, "no task \"%s\" is in the task_init table", job->name);
    if (check_task(descriptor->task, job->device || scheduler->default_device, error) != CERIA_OK)
        return CERIA_INVALID;
    if (job->priority < -CERIA_MAX_PRIORITY || job->priority > CERIA_MAX_PRIORITY)
        return ceria__reject(descriptor->task, error,
                             "the priority is %d, but can be at most %d above or below 0", job->priority,
                             CERIA_MAX_PRIORITY);
    const ceria_status status = job->device || scheduler->default_device
                                    ? scheduler->features->choose_device(scheduler, descriptor, error)
                                    : CERIA_OK;
    if (status == CERIA_OK && !descriptor->task->run && descriptor->kind == CERIA__PLAIN_JOB)
        return ceria__reject(descriptor->task, error, "it has no body for the CPU");
    return status;
}

ceria_status ceria__resolve_range(ceria__descriptor *descriptor, ceria_error *error) {
    const size_t *const given = descriptor->source->range, x = given[0], y = given[1], z = given[2];
    descriptor->range[0] = x;
    descriptor->range[1] = y || z ? y : 1;
    descriptor->range[2] = z ? z : 1;
    size_t total = 0;
    if (__builtin_mul_overflow(x, descriptor->range[1], &total) ||
        __builtin_mul_overflow(total, descriptor->range[2], &total) || total > PTRDIFF_MAX)
        return ceria__reject(descriptor->task, error, "a range of %zu x %zu x %zu has too many indices", x, y,
                             z);
    descriptor->flags |= !total                                         ? CERIA__IS_EMPTY
                         : total > 1 && total > descriptor->task->grain ? CERIA__HAS_CHUNKS
                                                                        : 0;
    return CERIA_OK;
}

/* The task's `check` gets only the shapes of the views, because other jobs may be using their bytes. */
static ceria_status call_task_check(const ceria_task *task, ceria_call call, const ceria_span *spans,
                                    size_t in_count, size_t view_count, ceria_error *error) {
    ceria_span few[CERIA__MAX_VIEWS];
    ceria_span *const shapes = view_count <= CERIA__MAX_VIEWS ? few : malloc(view_count * sizeof *shapes);
    if (!shapes)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a list of views");
    for (size_t i = 0; i < view_count; i++)
        shapes[i] = (ceria_span){NULL, spans[i].row_bytes, spans[i].rows, spans[i].pitch};
    for (size_t axis = 0; axis < 3; axis++)
        call.end[axis] = call.range[axis];
    ceria_error reason;
    reason.message[0] = '\0';
    call.in = shapes;
    call.out = shapes + in_count;
    call.error = &reason;
    call.in_count = (uint16_t)in_count;
    call.out_count = (uint16_t)(view_count - in_count);
    const ceria_status status = task->check(&call);
    if (shapes != few)
        free(shapes);
    return status == CERIA_OK ? CERIA_OK : ceria__reject(task, error, "%s", reason.message);
}

ceria_status ceria__run_task_check(const ceria__descriptor *descriptor, ceria_error *error) {
    const ceria_call call = {.range = descriptor->range, .params = descriptor->source->params};
    return descriptor->flags & CERIA__IS_EMPTY
               ? CERIA_OK
               : call_task_check(descriptor->task, call, ceria__spans_of(descriptor), descriptor->in_count,
                                 descriptor->in_count + descriptor->out_count, error);
}

ceria_status ceria__check_change(const ceria__job *node, const void *params, ceria_error *error) {
    const ceria_call call = {.range = node->range, .params = params};
    return node->flags & CERIA__IS_EMPTY ? CERIA_OK
                                         : call_task_check(node->task, call, node->spans, node->in_count,
                                                           ceria__view_count(node), error);
}
