/* Checks a ceria_job against its task, and turns it into a descriptor. ceria__build_descriptor in spawn.h
 * combines these steps. */
#ifndef CERIA_DESCRIPTOR_H
#define CERIA_DESCRIPTOR_H

#include "scheduler.h"

#include <stdlib.h>

enum { CERIA__MAX_VIEWS = CERIA_MAX_INPUTS + CERIA_MAX_OUTPUTS, CERIA__MAX_PARAMS_BYTES = 1 << 20 };

/* A job that has passed its checks, and can be spawned. */
typedef struct ceria__descriptor {
    const ceria_job *source; /* for its params, waits, priority and callback */
    const ceria_task *task;
    unsigned in_count, out_count;
    unsigned kind, flags; /* as in the job; a kind with `kind_data` must ask for CERIA__HAS_EXTRAS */
    size_t range[3];
    size_t first_line, end_line; /* set only for a partition */
    void *kind_data;
    ceria__extras *payload; /* NULL, or memory that the job borrows, with its spans already in place */
    ceria_span spans[CERIA__MAX_VIEWS];
    struct ceria_buffer *buffers[CERIA__MAX_VIEWS];

    /* NULL, unless the task has a list. Then this block has all spans and then all buffers, and of the two
     * arrays above only `buffers[0]` is set. */
    ceria_span *listed;
} ceria__descriptor;

static inline const ceria_span *ceria__spans_of(const ceria__descriptor *descriptor) {
    return CERIA__RARELY(descriptor->listed) ? descriptor->listed : descriptor->spans;
}

static inline struct ceria_buffer *const *ceria__buffers_of(const ceria__descriptor *descriptor) {
    return CERIA__RARELY(descriptor->listed)
               ? (struct ceria_buffer **)(descriptor->listed + descriptor->in_count + descriptor->out_count)
               : descriptor->buffers;
}

static inline void ceria__end_descriptor(const ceria__descriptor *descriptor) {
    if (CERIA__RARELY(descriptor->listed))
        free(descriptor->listed);
}

/* The flags of all of a task's arguments together. */
unsigned ceria__flags_of_task(const ceria_task *task);

/* The alignment that a view's address must have. An element's alignment divides its size, and is seldom
 * above 8. */
static inline size_t ceria__alignment_of(const ceria_arg *arg) {
    const size_t sizes = arg->size ? arg->size | 8 : 1;
    return sizes & -sizes;
}

/* Checks the task_init table, and keeps a sorted copy. */
ceria_status ceria__list_tasks(ceria_scheduler *scheduler, const ceria_task *const *table,
                               ceria_error *error);

/* Finds the task and the device, and makes the checks that a typical job does not need. */
ceria_status ceria__resolve_task_and_device(ceria_scheduler *scheduler, ceria__descriptor *descriptor,
                                            ceria_error *error);

ceria_status ceria__resolve_range(ceria__descriptor *descriptor, ceria_error *error);

/* These call the task's own `check`: for a new job, and for new parameters of a recorded one. */
ceria_status ceria__run_task_check(const ceria__descriptor *descriptor, ceria_error *error);
ceria_status ceria__check_change(const ceria__job *node, const void *params, ceria_error *error);

ceria_status ceria__resolve_views(const ceria__scope *scope, ceria__descriptor *descriptor,
                                  ceria_error *error);

static inline ceria_status ceria__check_waits(const ceria__scope *scope, const ceria__descriptor *descriptor,
                                              ceria_error *error) {
    const ceria_handle *const handles = descriptor->source->wait_for;
    const size_t count = descriptor->source->wait_count;
    if (CERIA__RARELY(count > CERIA_MAX_PENDING || (count && !handles)))
        return ceria__reject(descriptor->task, error,
                             "wait_for must point to wait_count handles, and wait_count can be at most %d",
                             CERIA_MAX_PENDING);
    for (size_t i = 0; i < count; i++)
        if (CERIA__RARELY(!ceria__is_handle_of(scope, handles[i])) && handles[i].id)
            return ceria__reject(descriptor->task, error,
                                 "wait_for[%zu] was not spawned by the same program, body or recording", i);
    return CERIA_OK;
}

#endif
