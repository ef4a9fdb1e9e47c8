/* The plan layer: what every family's _plan, _spawn, _run and _free have in common. docs/plans.md gives the
 * rules that users rely on.
 *
 * A family supplies its ports, one function that spawns its jobs, and optionally an inline path. Plans are
 * made and run in the scheduler's immediate mode (ceria/library.h), where a spawn runs its job at once. So
 * the function that spawns the jobs serves both _spawn and _run. */
#ifndef CERIA_TASKS_PLAN_H
#define CERIA_TASKS_PLAN_H

#include <ceria/library.h>
#include <stdatomic.h>

/* ---- Making and freeing ---- */

/* Working memory, with unspecified contents. `data` is its address if the plan is for the CPU. */
typedef struct plan_work {
    ceria_view view;
    char *data;
} plan_work;

typedef struct plan_base plan_base;

typedef struct plan_family {
    const char *name; /* for messages: "a transform" */

    /* Fills a plan that is all zeros but for its base. Runs in immediate mode, and always gets an `error`. */
    ceria_status (*build)(void *plan, const void *options, ceria_error *error);

    /* Optional: frees what `build` made, even if it failed. Jobs may be pending, so whatever they read must
     * be in a buffer or in their parameters. */
    void (*destroy)(void *plan);
} plan_family;

/* The first member of every plan. */
struct plan_base {
    ceria_scheduler *scheduler;
    ceria_device_info device;
    const plan_family *family;

    /* Working memory between uses. A use takes it, or makes its own if another has it. */
    _Atomic(plan_work *) spawn_work, run_work;
};

/* Returns a plan of `bytes`, or NULL on failure, which includes `options` being NULL. */
void *ceria__make_plan(ceria_scheduler *scheduler, const plan_family *family, size_t bytes,
                       const void *options, const char *device, ceria_error *error);

/* Accepts NULL. */
void ceria__free_plan(void *plan);

/* The part of that which a plan on the stack needs. */
void ceria__free_kept_work(plan_base *plan);

/* A new buffer that any context may use and free. With `wants_data` the caller may fill it at once. Its view
 * has no buffer on failure. */
plan_work ceria__alloc_anywhere(ceria_scheduler *scheduler, size_t bytes, bool wants_data);

/* For a plan that takes values from a view, before it is made: copies the view once the jobs that write it
 * have ended. The caller frees `copy`, even on failure. */
ceria_status ceria__copy_for_plan(ceria_scheduler *scheduler, ceria_view view, ceria_view *copy,
                                  ceria_error *error);

/* ---- Spawning and running ---- */

/* An array that a call reads or writes. */
typedef struct plan_port {
    const char *name; /* for messages: "input" */
    size_t bytes;     /* 0 if it is not used: its view or pointer may then be missing */
    size_t alignment; /* a power of two */
    ptrdiff_t offset; /* of its first byte, from the start of the caller's view or from the pointer */
    bool takes_tiles; /* a spawn's view goes to the family unchecked, as it may have gaps between its rows */
} plan_port;

typedef enum port_overlap {
    PORTS_APART,
    PORTS_IN_PLACE, /* the output must be the first input */
    PORTS_APART_OR_IN_PLACE,
    PORTS_OVERLAP_FREELY /* if they do, the working memory has room at its end for copies of the inputs */
} port_overlap;

enum {
    MAX_PORTS = CERIA_MAX_INPUTS + 1,
    WORK_ALIGNMENT = 64,
    STACK_WORK_BYTES = 32 << 10,
    HUGE_PAGE_BYTES = 2 << 20
};

/* One use of a plan. A family keeps it in the plan, or fills one for each call. */
typedef struct plan_call plan_call;
struct plan_call {
    const plan_base *plan;
    const plan_port *ports; /* the inputs, and then one output */
    port_overlap overlap;

    /* Spawns the jobs. Each view is exactly its port's bytes. `error` is not NULL. */
    ceria_status (*spawn)(const plan_call *call, const ceria_view *views, ceria_view work,
                          ceria_error *error);
    const void *arguments; /* the family's own */

    size_t work_bytes;
    bool is_work_temporary;     /* the plan does not keep it, so that spawns need not take turns at it */
    bool avoids_last_huge_page; /* whose unused part would waste too much memory */
    bool is_small;              /* a run stays on the caller's thread */

    /* For the inline path, which a run takes instead of `spawn` if the plan is for the CPU. */
    bool runs_inline;
    size_t inline_work_bytes;
};

/* Does a run's work directly on memory. Unless the call is small, it may use ceria_for. `error` may be NULL.
 */
typedef ceria_status inline_path(const plan_call *call, char *const *arrays, char *work, ceria_error *error);

/* Checks the shape of a view for a port, as a task's `check` sees it. */
ceria_status ceria__check_shape(const plan_port *port, const ceria_span *shape, ceria_error *error);

/* Checks a view for a port, and narrows it to the port's bytes. */
ceria_status ceria__check_view(const plan_port *port, ceria_view *view, ceria_error *error);

/* Checks the views, one for each port, and spawns the call's jobs. A failure also fails the caller's next
 * wait. `call` is NULL if the plan is. */
ceria_status ceria__spawn_plan(const plan_call *call, const ceria_view *views, size_t count,
                               ceria_error *error);

/* For a public call that spawns nothing because of `reason`: reports that to the caller and to its next wait.
 * Without a scheduler, `out` tells which it is. Returns `status`, and does nothing else if it is CERIA_OK. */
ceria_status ceria__report_spawn(ceria_status status, const ceria_error *reason, ceria_scheduler *scheduler,
                                 ceria_view out, ceria_error *error);

static inline ceria_status ceria__no_plan(ceria_error *error) {
    ceria_set_error(error, CERIA_INVALID, "there is no plan: making it failed");
    return CERIA_INVALID;
}

static inline bool bytes_overlap(uintptr_t a, size_t a_bytes, uintptr_t b, size_t b_bytes) {
    return a < b + b_bytes && b < a + a_bytes && a_bytes && b_bytes;
}

/* The checks of ceria__run_plan as a few instructions, for a call that may take only nanoseconds. The call
 * has one input, both ports are used and have no offset, and `ceria__run_plan` takes whatever fails them. */
typedef struct quick_check {
    uintptr_t misalignment, lead, least;
} quick_check;

/* The distance from input to output, plus `lead`, wraps round to below `least` exactly when it is wrong. */
static inline quick_check quick_check_of(const plan_call *call) {
    const plan_port *const in = &call->ports[0], *const out = &call->ports[1];
    const uintptr_t misalignment = (in->alignment - 1) | (out->alignment - 1);
    return call->overlap == PORTS_IN_PLACE
               ? (quick_check){misalignment, UINTPTR_MAX, UINTPTR_MAX}
               : (quick_check){misalignment, out->bytes - 1, in->bytes + out->bytes - 1};
}

static inline bool passes_quick_check(const quick_check *check, const void *in, const void *out) {
    return in && out && !(((uintptr_t)in | (uintptr_t)out) & check->misalignment) &&
           (uintptr_t)out - (uintptr_t)in + check->lead >= check->least;
}

/* All of ceria__run_plan, for the calls that are not small or need a closer look. */
ceria_status ceria__check_and_run(const plan_call *call, inline_path *path, const void *const *pointers,
                                  size_t count, ceria_error *error);

/* Checks the pointers, one for each port, runs the call, and returns when the output is complete. `path` may
 * be NULL. The usual small call is handled here, so that `count` and `path` are constants. */
static inline __attribute__((always_inline)) ceria_status ceria__run_plan(const plan_call *call,
                                                                          inline_path *path,
                                                                          const void *const *pointers,
                                                                          size_t count, ceria_error *error) {
    bool is_usual =
        path && call && call->runs_inline && call->is_small && call->inline_work_bytes <= STACK_WORK_BYTES;
    char *arrays[MAX_PORTS];
    const size_t out = count - 1;
    for (size_t i = count; is_usual && i-- > 0;) {
        const plan_port *const port = &call->ports[i];
        const uintptr_t start = (uintptr_t)pointers[i] + (uintptr_t)port->offset;
        arrays[i] = (char *)start; /* NOLINT(performance-no-int-to-ptr): an unused port's may be NULL */
        is_usual = (pointers[i] || !port->bytes) && !(start & (port->alignment - 1)) &&
                   (i == out || (call->overlap == PORTS_IN_PLACE
                                     ? arrays[i] == arrays[out]
                                     : !bytes_overlap(start, port->bytes, (uintptr_t)arrays[out],
                                                      call->ports[out].bytes)));
    }
    if (__builtin_expect(!is_usual, 0))
        return ceria__check_and_run(call, path, pointers, count, error);
    _Alignas(WORK_ALIGNMENT) char work[STACK_WORK_BYTES];
    return path(call, arrays, work, error);
}

#endif
