/* A list of planned axis passes, and the arrays between them. */
#ifndef CERIA_TRANSFORM_PASSES_H
#define CERIA_TRANSFORM_PASSES_H

#include "axis.h"
#include "common/sizes.h"
#include "common/spare.h"

typedef enum array_role { ARRAY_IN, ARRAY_OUT, ARRAY_WORK } array_role;

/* The batch is one more axis, after the others. Strides count the array's own values. */
enum { BATCH_AXIS = CERIA_MAX_RANK, ALL_AXES };
typedef struct array {
    array_role role;
    size_t stride[ALL_AXES];
} array;

typedef struct planned_pass {
    const axis_engine *engine;
    void *plan;
    array_role from, to;
} planned_pass;

enum { WORK_ALIGNMENT = 64 };

typedef struct pass_list {
    ceria_scheduler *scheduler;
    ceria_device_info device;
    const axis_engine *engine; /* the device's own */
    ceria_precision precision;
    size_t count;
    planned_pass passes[2 * CERIA_MAX_RANK - 1];

    size_t in_bytes, out_bytes, work_array_bytes;
    bool in_place;
    size_t engine_bytes, run_bytes; /* the most that a pass needs besides */

    /* Optional: spawns a larger copy of the input, which the passes then read in its place. */
    void (*extend)(const struct pass_list *list, ceria_view in, ceria_view extended);
    size_t extended_bytes;

    /* Optional: spawned after the first pass, on the work array. */
    void (*between)(const struct pass_list *list, ceria_view work);
    spare_memory *spare;
} pass_list;

static inline size_t after_work_array(const pass_list *list) {
    return round_up(list->work_array_bytes, WORK_ALIGNMENT);
}

/* All of these need an `error`. On failure the list must still be freed. */
ceria_status ceria__start_passes(pass_list *list, ceria_scheduler *scheduler, const char *device,
                                 ceria_precision precision, ceria_error *error);

/* Fills in the strides and loops of `pass`, which runs along `axis`. `extent` counts the lines on the others.
 */
void ceria__aim_pass(axis_pass *pass, size_t axis, const size_t extent[ALL_AXES], const array *from,
                     const array *to, const array *factors);

ceria_status ceria__add_pass(pass_list *list, const axis_pass *pass, array_role from, array_role to,
                             ceria_view factors, ceria_error *error);

/* These two check their arguments, and accept NULL for `error`. */
ceria_status ceria__spawn_passes(const pass_list *list, ceria_view in, ceria_view out, ceria_error *error);

/* The same as a public call, whose refusal also fails the next wait. `list` is NULL if planning failed. */
ceria_status ceria__spawn_for_caller(const pass_list *list, ceria_view in, ceria_view out,
                                     ceria_error *error);

ceria_status ceria__run_passes(const pass_list *list, const void *in, void *out, bool has_factors,
                               ceria_error *error);

void ceria__free_passes(pass_list *list);

static inline ceria_status ceria__no_plan(ceria_error *error) {
    return ceria_set_error(error, CERIA_INVALID, "there is no plan: making it failed");
}

/* Turns a view of at least `bytes`, without gaps, into a byte range of just those. */
ceria_status ceria__as_array(const char *role, size_t bytes, ceria_precision precision, ceria_view *view,
                             ceria_error *error);

#endif
