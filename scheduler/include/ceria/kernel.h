/* Kernels: one body, run once for each index of a range, on the CPU and on devices.
 *
 *     CERIA_KERNEL(scale, (IN(float, src), OUT(float, dst), PARAM(float, gain)), {
 *         dst[y * dst_pitch + x] = gain * src[y * src_pitch + x];
 *     });
 *
 * defines the task `scale` and the struct `scale_params`. The list takes up to 24 of these words:
 *
 *     IN(type, name, FLAG...)    the job's next input, as `const type *name`
 *     OUT(type, name, FLAG...)   the job's next output, as `type *name`; the body may read it too
 *     INOUT(type, name, FLAG...) the same
 *     PARAM(type, name)          the next member of the params
 *     USES(helpers)              source from CERIA_HELPERS
 *     GRAIN(indices)             the fewest indices worth sharing out; default 2048
 *     CHECK(function)            the task's `check`, which may refuse a job at its spawn
 *
 * A buffer takes up to four flags, which ceria/task.h explains: OVERWRITES, IN_PLACE, OWN_ELEMENT, OWN_ROWS,
 * HALO(rows) and OWN_SHARE.
 *
 * The body is in the subset common to C and OpenCL C, and macros in it are expanded first. It sees its index
 * as `x`, `y` and `z`, the range as `width`, `height` and `depth`, and each buffer's `name_pitch` in
 * elements, which for a plain byte range is `width`. `return` ends one index. Indices run in any order or at
 * once, so none may touch what another writes. */
#ifndef CERIA_KERNEL_H
#define CERIA_KERNEL_H

#include <ceria/kernel_macros.h>

/* A task private to this file, named as its identifier. */
#define CERIA_KERNEL(id, words, ...)                                                                         \
    CERIA_PARAMS_(id, words)                                                                                 \
    CERIA_DEFINE_(static, id, #id, words, CERIA_TEXT_(__VA_ARGS__), __VA_ARGS__)

/* A task for other files, found in a task_init table as the string `name`. A header must have declared
 * `extern const ceria_task id` and, if there are parameters, a struct `id_params` with the same members. */
#define CERIA_EXPORT_KERNEL(id, name, words, ...)                                                            \
    CERIA_DEFINE_(, id, name, words, CERIA_TEXT_(__VA_ARGS__), __VA_ARGS__)

/* A task for the CPU alone, private to this file, whose body handles a whole part of the range. It sees the
 * words' names as a kernel does, and its ceria_call as `call`, and returns a status. The grain defaults to 0.
 */
#define CERIA_TASK(id, words, ...)                                                                           \
    CERIA_PARAMS_(id, words)                                                                                 \
    CERIA_DEFINE_TASK_(id, words, __VA_ARGS__)

/* Typedefs, enums and `static inline` functions for this file and for the kernels that say USES(id). */
#define CERIA_HELPERS(id, ...)                                                                               \
    __VA_ARGS__ __extension__ static const char id[] CERIA_UNUSED_ = CERIA_TEXT_(__VA_ARGS__) "\n"

/* Marks a pointer into a buffer, in a body or a helper: `CERIA_GLOBAL const float *row = src + src_pitch`. */
#define CERIA_GLOBAL CERIA_GLOBAL_ CERIA_NOTHING_()()

#endif
