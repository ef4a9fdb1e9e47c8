/* Kernels: one body, run once for each index of a range, on the CPU and on devices.
 *
 *     CERIA_KERNEL(scale, (IN(float, src), OUT(float, dst), PARAM(float, gain)), {
 *         dst[y * dst_pitch + x] = gain * src[y * src_pitch + x];
 *     });
 *
 * defines the task `scale` and the struct `scale_params`. The list of arguments takes up to 24 entries:
 *
 *     IN(type, name, FLAG...)    the job's next input, as `const type *name`
 *     OUT(type, name, FLAG...)   the job's next output, as `type *name`; the body may read it too
 *     INOUT(type, name, FLAG...) the same as OUT
 *     ACCUMULATE(type, name, op) the job's next output, as a private copy that the body updates with `op`
 *     IN_LIST(type, name, ...)   the job's last input, a ceria_list: `name[i].data` for i below `name_count`
 *     OUT_LIST(type, name, ...)  the same for its last output
 *     PARAM(type, name)          the next member of the parameters' struct
 *     USES(helpers)              lets devices see the code of a CERIA_HELPERS block
 *     GRAIN(indices)             the fewest indices that are worth giving to a worker; default 2048
 *     CHECK(function)            the task's `check`, which may refuse a job at its spawn
 *     DETACHES                   for CERIA_TASK only: the body may call ceria_detach
 *     PURE                       for CERIA_TASK only: the checking mode may repeat the body
 *
 * `op` is add, multiply, min, max, bit_and, bit_or or bit_xor. It may also be your own `type op(type, type)`,
 * with a `type op_identity(void)` beside it. OVERWRITES may follow it, to leave out the view's old contents.
 *
 * A buffer takes up to four flags, which ceria/task.h explains: OVERWRITES, IN_PLACE, OWN_ELEMENT, OWN_ROWS,
 * HALO(rows), OWN_SHARE, ANY_ORDER, ATOMIC, VOLUME, OWN_PLANES, GHOSTS and WITHIN_INPUT. HALO_X(elements) is
 * OWN_ELEMENT with a halo, and HALO_Z(planes) is OWN_PLANES with one. OWN_PLANES and HALO_Z imply VOLUME.
 *
 * The body must be valid both as C and as OpenCL C, once its macros are expanded. It sees its index as `x`,
 * `y` and `z`, and the size of the range as `width`, `height` and `depth`. For each buffer, `name_pitch` is
 * the number of elements from one row to the next, or `width` if the view is a plain range of bytes. A
 * VOLUME also has `name_plane_pitch`, the number of elements from one plane to the next.
 *
 * `return` ends the current index. Indices run in any order and at the same time, so one index must not read
 * or write what another writes, except with <ceria/atomics.h>.
 *
 * In C++, an exception that leaves a body fails its job. */
#ifndef CERIA_KERNEL_H
#define CERIA_KERNEL_H

#include <ceria/atomics.h>
#include <ceria/kernel_macros.h>

/* Defines a kernel that is private to this file. Its name is its identifier. */
#define CERIA_KERNEL(id, words, ...)                                                                         \
    CERIA_PARAMS_(id, words)                                                                                 \
    CERIA_DEFINE_(static, id, #id, words, CERIA_TEXT_(__VA_ARGS__), __VA_ARGS__)

/* Defines a kernel that other files can use. `name` is the string by which jobs find it in a task_init
 * table. First include a header that declares `extern const ceria_task id` and, if the kernel has
 * parameters, a struct `id_params` with the same members. */
#define CERIA_EXPORT_KERNEL(id, name, words, ...)                                                            \
    CERIA_DEFINE_(, id, name, words, CERIA_TEXT_(__VA_ARGS__), __VA_ARGS__)

/* Defines a range function: a task for the CPU alone, private to this file. The body is any C code. It
 * handles the indices from `call->begin` to `call->end`, sees its arguments by name as a kernel does, and
 * returns a status. A job without a range calls it once, unless it has a GRAIN. */
#define CERIA_TASK(id, words, ...)                                                                           \
    CERIA_PARAMS_(id, words)                                                                                 \
    CERIA_DEFINE_TASK_(id, words, __VA_ARGS__)

/* Defines typedefs, enums and `static inline` functions for this file, and also for the devices that run a
 * kernel with USES(id). */
#define CERIA_HELPERS(id, ...)                                                                               \
    __VA_ARGS__ __extension__ static const char id[] CERIA_UNUSED_ = CERIA_TEXT_(__VA_ARGS__) "\n"

/* Put this before the type of any pointer into a buffer, in a body or a helper, as devices require:
 * `CERIA_GLOBAL const float *row = src + src_pitch`. */
#define CERIA_GLOBAL CERIA_GLOBAL_ CERIA_NOTHING_()()

/* Begins a constant table in a CERIA_HELPERS block: `CERIA_CONSTANT float weights[3] = {1, 2, 1};`. */
#define CERIA_CONSTANT CERIA_CONSTANT_ CERIA_NOTHING_()()

#endif
