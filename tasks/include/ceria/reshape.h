/* Fortran's RESHAPE, permutations of axes and copies of strided arrays. Elements are bytes of any size and
 * alignment. docs/reshape.md has the details. A member that you leave at 0 has its default. */
#ifndef CERIA_RESHAPE_H
#define CERIA_RESHAPE_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CERIA_MAX_AXES = 15 };

/* Element (i, j, ...) lies at byte `offset + i * stride[0] + j * stride[1] + ...` of its view or pointer. */
typedef struct ceria_strided {
    uint64_t rank; /* 1 to CERIA_MAX_AXES */
    int64_t extent[CERIA_MAX_AXES];
    int64_t stride[CERIA_MAX_AXES]; /* in bytes, positive or negative; all 0 means packed */
    bool has_strides;               /* take strides that are all 0 literally */
    int64_t offset;
    uint64_t element_bytes; /* for a pad or a destination, 0 means the source's */
} ceria_strided;

/* In all three, `row_major` makes the last axis the fastest, as in C, where by default it is the first, as in
 * Fortran. That decides what packed means, and the order of the elements. A NULL device is the scheduler's.
 */

typedef struct ceria_reshape_options {
    ceria_strided source, pad; /* there is no pad if its rank is 0 */
    uint64_t rank;
    int64_t shape[CERIA_MAX_AXES];
    /* The result's axes, counted from 1, starting with the one that is filled fastest. All 0 means no ORDER,
     * unless you set `has_order`: then it has exactly `order_length` values. */
    int32_t order[CERIA_MAX_AXES];
    uint32_t order_length;
    bool has_order, row_major;
    const char *device;
} ceria_reshape_options;

typedef struct ceria_permute_options {
    ceria_strided source;
    int32_t axes[CERIA_MAX_AXES]; /* the result's axis i is the source's axes[i], counted from 0; all 0
                                     reverses */
    bool row_major;
    const char *device;
} ceria_permute_options;

typedef struct ceria_copy_options {
    ceria_strided source, destination; /* a destination of rank 0 has the source's rank and extents */
    bool row_major;
    const char *device;
} ceria_copy_options;

/* What can be wrong with options. The message for CERIA_FAULT_RANK begins with "rank", and so on. */
typedef enum ceria_reshape_fault {
    CERIA_NO_FAULT,
    CERIA_FAULT_RANK,
    CERIA_FAULT_EXTENT,
    CERIA_FAULT_ORDER, /* `order` or `axes` is not a permutation */
    CERIA_FAULT_SHORT, /* too few elements, and no pad */
    CERIA_FAULT_TYPE,  /* elements of no bytes, or of two sizes */
    CERIA_FAULT_OVERFLOW,
    CERIA_FAULT_OVERLAP /* of a destination's own elements */
} ceria_reshape_fault;

/* Every call below makes this check too. On a fault, `error` gets CERIA_INVALID and the cause. */
CERIA_API ceria_reshape_fault ceria_check_reshape(const ceria_reshape_options *options, ceria_error *error);

/* A plan for any of the three operations. Any number of threads may use it at once, also in bodies, callbacks
 * and recordings. docs/plans.md gives the rules that all plans share. */
typedef struct ceria_reshaper ceria_reshaper;

/* These make a plan. They return NULL on failure, and fill `error`, which may be NULL. The results of the
 * first two are packed. */
CERIA_API ceria_reshaper *ceria_reshape_plan(ceria_scheduler *scheduler, const ceria_reshape_options *options,
                                             ceria_error *error);
CERIA_API ceria_reshaper *ceria_permute_plan(ceria_scheduler *scheduler, const ceria_permute_options *options,
                                             ceria_error *error);
CERIA_API ceria_reshaper *ceria_strided_copy_plan(ceria_scheduler *scheduler,
                                                  const ceria_copy_options *options, ceria_error *error);

/* Spawns the jobs, and returns without waiting. The views are byte ranges, and one that is not needed may
 * have no buffer. The result may overlap the others: they are then copied first. */
CERIA_API ceria_status ceria_reshape_spawn(const ceria_reshaper *plan, ceria_view source, ceria_view pad,
                                           ceria_view result, ceria_error *error);

/* The same on plain memory. It returns when `result` is complete. It is not ordered with jobs, and waits for
 * none. */
CERIA_API ceria_status ceria_reshape_run(const ceria_reshaper *plan, const void *source, const void *pad,
                                         void *result, ceria_error *error);

/* Frees a plan. Call it before you close the scheduler. Jobs that were already spawned still run. Accepts
 * NULL. */
CERIA_API void ceria_reshape_free(ceria_reshaper *plan);

/* These make a plan, run it once and free it. */
CERIA_API ceria_status ceria_reshape(ceria_scheduler *scheduler, const ceria_reshape_options *options,
                                     const void *source, const void *pad, void *result, ceria_error *error);
CERIA_API ceria_status ceria_permute(ceria_scheduler *scheduler, const ceria_permute_options *options,
                                     const void *source, void *result, ceria_error *error);
CERIA_API ceria_status ceria_strided_copy(ceria_scheduler *scheduler, const ceria_copy_options *options,
                                          const void *source, void *destination, ceria_error *error);

/* The tasks "RESHAPE", "PERMUTE" and "STRIDED_COPY" of ceria_task_init. A job's params are the options, its
 * range is {1}, and its own device counts. RESHAPE always takes two inputs: without a pad, the source twice.
 */
CERIA_API extern const ceria_task ceria_reshape_task, ceria_permute_task, ceria_strided_copy_task;

#ifdef __cplusplus
}
#endif
#endif
