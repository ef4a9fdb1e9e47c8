/* A list of planned axis passes, and the arrays between them. */
#ifndef CERIA_TRANSFORM_PASSES_H
#define CERIA_TRANSFORM_PASSES_H

#include "axis.h"
#include "common/plan.h"
#include "common/sizes.h"

typedef enum array_role { ARRAY_IN, ARRAY_OUT, ARRAY_WORK } array_role;

/* The batch is one more axis, after the others. Strides count the array's own values. */
enum { BATCH_AXIS = CERIA_MAX_ARRAY_RANK, ALL_AXES };
typedef struct array {
    array_role role;
    size_t stride[ALL_AXES];
} array;

typedef struct planned_pass {
    const axis_engine *engine;
    void *plan;
    array_role from, to;
} planned_pass;

/* The plan of a transform or a convolution. */
typedef struct pass_list {
    plan_base base;
    ceria_precision precision;
    bool in_place;
    size_t count;
    planned_pass passes[3 * CERIA_MAX_ARRAY_RANK]; /* a cosine transform may take three for an axis */

    size_t in_bytes, out_bytes, work_array_bytes;
    size_t engine_bytes, run_bytes; /* the most that a pass needs besides */

    /* Optional: spawns a larger copy of the input, which the passes then read in its place. */
    void (*extend)(const struct pass_list *list, ceria_view in, ceria_view extended);
    size_t extended_bytes;

    /* Optional: spawned after the first pass, on the work array. */
    void (*between)(const struct pass_list *list, ceria_view work);

    plan_port ports[2];
    plan_call call;
    axis_shortcut shortcut; /* of a list's only pass, if its memory fits the stack */
    quick_check check;
} pass_list;

static inline size_t after_work_array(const pass_list *list) {
    return round_up(list->work_array_bytes, WORK_ALIGNMENT);
}

ceria_status ceria__check_precision(ceria_precision precision, ceria_error *error);

/* An empty list for the same device and precision. */
static inline pass_list list_like(const pass_list *other) {
    return (pass_list){.base = {.scheduler = other->base.scheduler, .device = other->base.device},
                       .precision = other->precision,
                       .in_place = other->in_place};
}

/* Lists the fewest loops that reach all lines along `axis`, the nearest first, and returns how many they are.
 * `extent` counts the lines on the other axes. The loops after those have a count of 1. */
size_t ceria__list_loops(size_t axis, const size_t extent[ALL_AXES], const array *from, const array *to,
                         const array *factors, axis_loop loops[ALL_AXES]);

/* Fills in the strides and loops of `pass`, for arrays of up to CERIA_MAX_RANK axes and a batch. */
void ceria__aim_pass(axis_pass *pass, size_t axis, const size_t extent[ALL_AXES], const array *from,
                     const array *to, const array *factors);

/* Takes a pass that is planned already. */
void ceria__append_pass(pass_list *list, planned_pass pass);

ceria_status ceria__add_pass(pass_list *list, const axis_pass *pass, array_role from, array_role to,
                             ceria_view factors, ceria_error *error);

/* Fills in the ports and the call, once the list has all its passes and its sizes. */
void ceria__finish_passes(pass_list *list, port_overlap overlap);

/* The inline path of a finished list. */
inline_path ceria__run_passes_inline;

/* `list` is NULL if planning failed. */
ceria_status ceria__run_passes(const pass_list *list, const void *in, void *out, ceria_error *error);

/* Takes a pass_list, but does not free the list itself. */
void ceria__free_passes(void *list);

#endif
