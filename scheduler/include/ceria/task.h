/* Task definitions: a name, the arguments, and a body for the CPU, for devices, or both. */
#ifndef CERIA_TASK_H
#define CERIA_TASK_H

#include <ceria/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CERIA_MAX_INPUTS = 6, CERIA_MAX_OUTPUTS = 4, CERIA_MAX_CONSTANTS = 32 };

typedef enum ceria_role { CERIA_INPUT = 1, CERIA_OUTPUT, CERIA_PARAM } ceria_role;

enum {
    CERIA_OVERWRITES = 1, /* the body writes every byte of this output, so old contents are not copied */
    CERIA_IN_PLACE = 2,   /* this output may be the same view as an input */

    /* Footprints, which let jobs be fused. Without one, any index may touch all of the view. */
    CERIA_OWN_ROWS = 4,    /* index (x, y) touches only row y, and `halo` rows on either side of it */
    CERIA_OWN_ELEMENT = 8, /* index (x, y) touches only element x of row y */

    /* On several ranks, each runs the job with a range and params of its own, and sees only its even share of
     * this view's rows, with `halo` more on either side. Its other outputs must be buffers that every rank
     * has, and may then differ. */
    CERIA_OWN_SHARE = 16
};

/* A buffer or a parameter. The n-th input of a task takes a job's in[n]; outputs likewise. */
typedef struct ceria_arg {
    ceria_role role;
    const char *name;
    const char *type; /* as device source spells it */
    size_t size;      /* of one element, or of the parameter */
    size_t offset;    /* of a parameter within the job's params */
    unsigned flags;
    unsigned halo; /* for an input with CERIA_OWN_ROWS or CERIA_OWN_SHARE */
} ceria_arg;

/* A view as a body sees it. */
typedef struct ceria_span {
    void *data;
    size_t row_bytes, rows, pitch; /* pitch: bytes from one row to the next */
} ceria_span;

/* One call of a range function, which handles the indices from `begin` up to, but without, `end`. */
typedef struct ceria_call {
    size_t begin[3], end[3];
    const size_t *range; /* the whole job's x, y and z */
    const ceria_span *in, *out;
    const void *params;
    ceria_error *error;                /* a body fails by `return ceria_set_error(call->error, ...)` */
    struct ceria_scheduler *scheduler; /* for spawning children */
} ceria_call;

/* Memory for this call alone, aligned to 64 bytes, with unspecified contents; NULL when there is none.
 * The worker keeps it for later calls. Asking again within a call gives up the earlier block. */
CERIA_API void *ceria_scratch(const ceria_call *call, size_t bytes);

/* True once this call's job, or one that it descends from, is cancelled. Return CERIA_CANCELLED to stop. */
CERIA_API bool ceria_is_cancelled(const ceria_call *call);

/* How device source is built and launched for one job. */
typedef struct ceria_launch_shape {
    size_t global[3]; /* preset to the job's range */
    size_t local[3];  /* preset to 0: the device chooses */
    struct {
        const char *name; /* the list ends at the first NULL */
        int64_t value;
    } constants[CERIA_MAX_CONSTANTS]; /* defined as macros; each distinct set is built once */
} ceria_launch_shape;

typedef struct ceria_task {
    const char *name;
    const ceria_arg *args;
    size_t arg_count;
    size_t params_size;

    /* The CPU body. Calls for parts of one range may run at the same time. */
    ceria_status (*run)(const ceria_call *call);
    size_t grain; /* the fewest indices worth a call of their own; 0 means 1 */

    /* The device body: OpenCL C in pieces that end with NULL, and either `body` or `entry`. */
    const char *const *source;
    const char *body;  /* statements run once for each index, as CERIA_KERNEL makes them */
    const char *entry; /* or the name of a __kernel function in `source` */
    void (*shape)(const void *params, ceria_launch_shape *shape); /* optional, for `entry` */

    /* Optional: refuses a job at its spawn, or a replay's change, by failing as a body does. It sees the
     * whole range, the params and the shapes of the views, but no data and no scheduler. Empty jobs are not
     * asked. */
    ceria_status (*check)(const ceria_call *call);
} ceria_task;

#ifdef __cplusplus
}
#endif
#endif
