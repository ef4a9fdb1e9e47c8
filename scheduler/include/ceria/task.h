/* What a task consists of: a name, its arguments, and a body for the CPU, for devices, or for both. The
 * macros of <ceria/kernel.h> fill these structs in for you. */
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

enum { CERIA_MAX_LIST = 65000 }; /* views in one list */

typedef enum ceria_role {
    CERIA_INPUT = 1,
    CERIA_OUTPUT,
    CERIA_PARAM,
    CERIA_DETACHES, /* passes nothing, but allows the body to call ceria_detach */

    /* Passes nothing, but promises that the body uses only its views, parameters and scratch memory, and has
     * no other effect. The checking mode may then run it many times on copies of its views. */
    CERIA_PURE
} ceria_role;

enum {
    CERIA_OVERWRITES = 1, /* the body writes every byte of this output, and reads none first */
    CERIA_IN_PLACE = 2,   /* a job may pass the very same view as this output and as an input */

    /* Footprints say which part of the view each index touches, so that a job can be fused, split among
     * devices or streamed. Without a footprint, any index may touch the whole view. */
    CERIA_OWN_ROWS = 4,    /* index (x, y, z) touches only row y, and `halo` rows on either side of it */
    CERIA_OWN_ELEMENT = 8, /* index (x, y, z) touches only element x of row z * height + y */

    /* For MPI. Each rank runs the job with its own range and parameters. It sees only its equal share of
     * this view's rows, and `halo` more rows on either side. The job's other outputs must be buffers that
     * every rank has, and their contents may then differ between ranks. */
    CERIA_OWN_SHARE = 16,

    /* Jobs that update the very same view with this flag may run in any order, one at a time. */
    CERIA_ANY_ORDER = 64,

    /* The body gets a private copy of this output, filled with the identity of an operation, and updates it
     * with that operation. Ceria combines the copies with the view, in an order that does not depend on the
     * workers. With CERIA_OVERWRITES, the view's old contents are left out. It takes no other flag. */
    CERIA_ACCUMULATES = 128,

    /* The last input or the last output stands for any number of views. The job gives it a ceria_list. */
    CERIA_LIST = 256,

    CERIA_ATOMIC = 32 /* several indices may update one element of this output, with <ceria/atomics.h> */
};

/* Flags for stencils and volumes. */
enum {
    /* The view is a volume or a box. In its footprint, "row y" means row y of plane z, and a halo of rows
     * reaches as many planes too. */
    CERIA_VOLUME = 1 << 10,

    /* A footprint for a volume: index (x, y, z) touches only plane z, and `halo` planes on either side. */
    CERIA_OWN_PLANES = 1 << 11,

    /* The view includes its halo, so it is larger than the range. Along each axis that has a halo, index i
     * touches the places from i to i + 2 * halo. */
    CERIA_GHOSTS = 1 << 12,

    /* This output may lie within an input. Both are then the same memory, so a call sees its own writes. As
     * always, one index must not read what another writes. */
    CERIA_WITHIN_INPUT = 1 << 13,

    CERIA_FOOTPRINTS = CERIA_OWN_ELEMENT | CERIA_OWN_ROWS | CERIA_OWN_PLANES
};

/* One argument of a task: a buffer or a parameter. The task's n-th input gets the job's in[n], and its
 * n-th output gets out[n]. */
typedef struct ceria_arg {
    ceria_role role;
    const char *name;
    const char *type; /* the name of the type, for device source */
    size_t size;      /* of one element, or of the parameter */
    size_t offset;    /* of a parameter within the job's params */
    unsigned flags;
    unsigned halo; /* for an input with a footprint or CERIA_OWN_SHARE; with CERIA_OWN_ELEMENT, along x */
} ceria_arg;

/* A view as a body sees it. For an argument with CERIA_VOLUME, read the shape with ceria_span_dimensions. */
typedef struct ceria_span {
    void *data;
    size_t row_bytes, rows, pitch; /* pitch: bytes from one row to the next */
} ceria_span;

/* A volume or a box: `planes` planes, each of `rows` rows of `row_bytes`. The pitches are in bytes. */
typedef struct ceria_dimensions {
    size_t row_bytes, rows, planes, pitch, plane_pitch;
} ceria_dimensions;

/* A job holds its views by value, so a larger view would slow every spawn. A volume therefore has the same
 * members as a tile. Its `rows` count from its first row to its last, gaps included. Its `pitch` has the top
 * bit set, then the number of rows from one plane to the next, and in the low half the pitch itself. */
#define CERIA_VOLUME_BIT_ ((size_t)1 << 63)

static inline bool ceria_is_volume_(size_t pitch) {
    return pitch & CERIA_VOLUME_BIT_;
}

static inline size_t ceria_row_pitch_(size_t pitch) {
    return ceria_is_volume_(pitch) ? pitch & UINT32_MAX : pitch;
}

static inline size_t ceria_plane_rows_(size_t pitch) {
    return ceria_is_volume_(pitch) ? (pitch ^ CERIA_VOLUME_BIT_) >> 32 : 0;
}

/* Any span that is not a volume has one plane. */
static inline ceria_dimensions ceria_span_dimensions(const ceria_span *span) {
    const size_t pitch = ceria_row_pitch_(span->pitch), step = ceria_plane_rows_(span->pitch);
    ceria_dimensions shape = {span->row_bytes, span->rows, 1, pitch, (step ? step : span->rows) * pitch};
    if (step) {
        shape.planes = (span->rows + step - 1) / step;
        shape.rows = span->rows ? span->rows - (shape.planes - 1) * step : 0;
    }
    return shape;
}

/* One call of a CPU body. It must handle the indices from `begin` up to, but not including, `end`. */
typedef struct ceria_call {
    size_t begin[3], end[3];
    const size_t *range; /* the whole job's x, y and z */
    const ceria_span *in, *out;
    const void *params;
    ceria_error *error;                /* a body fails by `return ceria_set_error(call->error, ...)` */
    struct ceria_scheduler *scheduler; /* for spawning children */
    uint16_t in_count, out_count;      /* of spans, for a task with a list: each of its views has one */
} ceria_call;

/* Working memory for this call, aligned to 64 bytes and not cleared. Returns NULL if memory runs out. Do
 * not free it: the worker reuses it for later calls. If a call asks twice, the first block is no longer
 * valid. */
CERIA_API void *ceria_scratch(const ceria_call *call, size_t bytes);

/* True once this call's job, or one of its ancestors, has been cancelled. The body can then stop early by
 * returning CERIA_CANCELLED. */
CERIA_API bool ceria_is_cancelled(const ceria_call *call);

#define CERIA_NO_WORKER (~0U)

/* The worker that is running this call, from 0 to ceria_worker_count() - 1. Use it to index state of your own
 * that needs no lock. If the body spawns or waits, its worker may run other bodies meanwhile. In immediate
 * mode
 * (<ceria/library.h>), a thread that is not one of the workers gets CERIA_NO_WORKER. */
CERIA_API unsigned ceria_worker_index(const ceria_call *call);

/* Stands for a job whose work goes on after its body has returned. */
typedef struct ceria_token ceria_token;

/* Keeps this call's job pending until the token is completed, without holding a worker. Until then, any
 * thread may use the job's buffers and parameters through the pointers that the body was given. `call` itself
 * and scratch memory last only until the body returns.
 *
 * The task must declare DETACHES, and its job has no range. On failure this fills `call->error` and returns
 * NULL. Otherwise the token must be completed exactly once, even if the body fails or the job is cancelled.
 */
CERIA_API ceria_token *ceria_detach(const ceria_call *call);

/* Gives a detached job its status, and frees the token. The job finishes once its body has returned too. If
 * the body failed, its error is kept. `message` says why the job failed, is copied, and may be NULL. Any
 * thread may call this, and it runs no job or callback. Accepts a NULL token. */
CERIA_API void ceria_complete(ceria_token *token, ceria_status status, const char *message);

/* As ceria_is_cancelled, for any thread, until the token is completed. */
CERIA_API bool ceria_token_is_cancelled(const ceria_token *token);

/* How device source is built and launched for one job. */
typedef struct ceria_launch_shape {
    size_t global[3]; /* preset to the job's range */
    size_t local[3];  /* preset to 0: the device chooses */
    struct {
        const char *name; /* the list ends at the first NULL */
        int64_t value;
    } constants[CERIA_MAX_CONSTANTS]; /* defined as macros; each distinct set is built once */
} ceria_launch_shape;

/* How the copies of an output with CERIA_ACCUMULATES are made and combined. The operation must be associative
 * and commutative, apart from rounding. */
typedef struct ceria_operation {
    void (*fill)(void *elements, size_t count); /* with the identity */
    void (*combine)(void *into, const void *from, size_t count);
    bool is_exact;          /* it never rounds, so one copy for each worker is enough */
    const char *expression; /* for devices: OpenCL C that combines `ceria_a` and `ceria_b` */
} ceria_operation;

typedef struct ceria_task {
    const char *name;
    const ceria_arg *args;
    size_t arg_count;
    size_t params_size;

    /* The CPU body. Calls for parts of one range may run at the same time. */
    ceria_status (*run)(const ceria_call *call);
    size_t grain; /* the fewest indices that are worth a call of their own; 0 means 1 */

    /* The device body. `source` is a list of pieces of OpenCL C, ended by NULL. Set either `body` or
     * `entry`. */
    const char *const *source;
    const char *body;  /* statements to run once for each index, as CERIA_KERNEL makes them */
    const char *entry; /* or the name of a __kernel function in `source` */
    void (*shape)(const void *params, ceria_launch_shape *shape); /* optional, for `entry` */

    /* Optional. Called when a job is spawned, and when a replay changes its parameters, but not for an
     * empty range. To refuse the job, return an error as a body would. The call has the whole range, the
     * parameters and the shapes of the views, but no data and no scheduler. */
    ceria_status (*check)(const ceria_call *call);

    const ceria_operation *operations; /* one for each output with CERIA_ACCUMULATES, in their order */
} ceria_task;

#ifdef __cplusplus
}
#endif
#endif
