/* Transform-reduce: a value for each index of a range, combined by an operator, on the CPU and on devices.
 * docs/reduce.md has the details. A member that you leave at 0 has its default.
 *
 *     CERIA_HELPERS(adding, static inline int64_t add(int64_t a, int64_t b) { return a + b; });
 *     CERIA_REDUCTION(squares, int64_t, add, CERIA_COMMUTES, (USES(adding), IN(int, v)), {
 *         return (int64_t)v[x] * v[x];
 *     });
 *
 * defines the reduction `squares`, and for any PARAM the struct `squares_params`. The words are those of
 * ceria/kernel.h, without OUT and CHECK. The body sees `x`, `y` and `z`, the array's `width` and `height`,
 * and each input's `name_pitch`. OWN_ELEMENT on an input promises that an index reads only element x of row
 * `z * height + y`, and has its size checked. GRAIN is the fewest indices worth sharing out; give it if there
 * are few and they are heavy. */
#ifndef CERIA_REDUCE_H
#define CERIA_REDUCE_H

#include <ceria.h>
#include <ceria/reduce_macros.h>

/* The operator must be associative. It gets its operands in the order of their indices, x fastest, unless it
 * declares that it commutes, which is faster. */
#define CERIA_IN_ORDER 0
#define CERIA_COMMUTES 1

/* `type` is any type that both devices know, and `combine` takes two of them and returns one. */
#define CERIA_REDUCTION(id, type, combine, order, words, ...)                                                \
    CERIA_PARAMS_(id, words)                                                                                 \
    CERIA_REDUCTION_(static, id, #id, type, combine, order, 0, 0, words, CERIA_TEXT_(__VA_ARGS__),           \
                     __VA_ARGS__)

/* The body returns the value of a whole section: from `x` up to `x_end`, in one row. It is never empty. */
#define CERIA_SECTION_REDUCTION(id, type, combine, order, words, ...)                                        \
    CERIA_PARAMS_(id, words)                                                                                 \
    CERIA_REDUCTION_(static, id, #id, type, combine, order, 1, 1, words, CERIA_TEXT_(__VA_ARGS__),           \
                     __VA_ARGS__)

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ceria_reduce_options {
    const ceria_reduction *reduction;
    size_t extent[3];     /* along x, y and z. Without a `rank`, {4} and {4, 0} mean {4, 1, 1} */
    size_t origin[3];     /* the first index */
    size_t width, height; /* of the whole array; default: origin + extent */
    const void *initial;  /* combined once, before all indices; an empty range needs it */
    const void *params;
    const char *device; /* NULL means the scheduler's default */
    size_t rank;        /* how many extents count, so that a 0 in any of them makes the range empty */
} ceria_reduce_options;

/* Spawns the jobs, and returns without waiting. `in` has a view for each input, and the value goes to the
 * start of `result`, where later jobs can read it. The options, and what they point to, are copied. */
CERIA_API ceria_status ceria_reduce_spawn(ceria_scheduler *scheduler, const ceria_reduce_options *options,
                                          const ceria_view *in, ceria_view result, ceria_error *error);

/* The same on plain memory, with the same bits. It is not ordered with jobs, and waits for none. Returns when
 * `result` holds the value. For a device, every input must be OWN_ELEMENT, since nothing else tells its size.
 */
CERIA_API ceria_status ceria_reduce(ceria_scheduler *scheduler, const ceria_reduce_options *options,
                                    const void *const *in, void *result, ceria_error *error);

/* The same two calls with a plan, which checks and copies the options once. docs/plans.md gives the rules
 * that all plans share. ceria_reducer_plan returns NULL on failure, and ceria_reducer_free accepts NULL. */
typedef struct ceria_reducer ceria_reducer;

CERIA_API ceria_reducer *ceria_reducer_plan(ceria_scheduler *scheduler, const ceria_reduce_options *options,
                                            ceria_error *error);
CERIA_API ceria_status ceria_reducer_spawn(const ceria_reducer *plan, const ceria_view *in, ceria_view result,
                                           ceria_error *error);
CERIA_API ceria_status ceria_reducer_run(const ceria_reducer *plan, const void *const *in, void *result,
                                         ceria_error *error);
CERIA_API void ceria_reducer_free(ceria_reducer *plan);

/* ---- Ready-made reductions ---- */

/* X(suffix, SUFFIX, element, sum). Sums of integers wrap around in 64 bits. */
#define CERIA_NUMBER_TYPES(X)                                                                                \
    X(u8, U8, uint8_t, uint64_t)                                                                             \
    X(i16, I16, int16_t, int64_t)                                                                            \
    X(i32, I32, int32_t, int64_t)                                                                            \
    X(i64, I64, int64_t, int64_t)                                                                            \
    X(f32, F32, float, float)                                                                                \
    X(f64, F64, double, double)

/* The variance is that of the population: the mean square of the distances from the mean. An infinite element
 * makes the mean infinite and the variance NaN. */
typedef struct ceria_moments {
    uint64_t count;
    double mean, variance;
} ceria_moments;

/* For floats, and likewise for the other suffixes:
 *
 *     ceria_sum_f32, ceria_dot_f32                        give the sum's type; 0 for an empty range
 *     ceria_minimum_f32, ceria_maximum_f32                an element; NaN only if all are NaN
 *     ceria_minimum_index_f32, ceria_maximum_index_f32    a ceria_found_f32: the first such element, and its
 *                                                         index (z * height + y) * width + x
 *     ceria_moments_f32                                   a ceria_moments; zeros for an empty range */
#define CERIA_DECLARE_READY_(suffix, SUFFIX, element, sum)                                                   \
    CERIA_FOUND_TYPE_(suffix, element);                                                                      \
    CERIA_API extern const ceria_reduction ceria_sum_##suffix, ceria_dot_##suffix, ceria_minimum_##suffix,   \
        ceria_maximum_##suffix, ceria_minimum_index_##suffix, ceria_maximum_index_##suffix,                  \
        ceria_moments_##suffix;
#define CERIA_FOUND_TYPE_(suffix, element)                                                                   \
    typedef struct ceria_found_##suffix {                                                                    \
        element value;                                                                                       \
        uint64_t index;                                                                                      \
    } ceria_found_##suffix
CERIA_NUMBER_TYPES(CERIA_DECLARE_READY_)

/* The params of their tasks in ceria_task_init, "SUM_F32" and so on. Such a job's range is {width}. */
typedef struct ceria_reduce_params {
    ceria_reduce_range range;
    union {
        uint8_t u8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        uint64_t u64;
        float f32;
        double f64;
        ceria_moments moments; /* the largest; a ceria_found goes in with memcpy */
    } initial;
} ceria_reduce_params;

#ifdef __cplusplus
}
#endif
#endif
