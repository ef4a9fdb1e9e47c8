/* What the parts of the OpenCL backend share. Of Ceria they see the backend header alone. */
#ifndef CERIA_OPENCL_H
#define CERIA_OPENCL_H

#include <ceria/backend.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* The name of the kernel that is generated around a task's `body`. */
#define BODY_ENTRY "ceria_body"
#define BODY_OPENING "{ "

/* That kernel takes the buffers' memory, and all else as one struct of words, since drivers charge for each
 * argument: the range, the end, the launch's first index, and then for each of the task's args an offset and
 * one or two pitches, or its bytes. The first index is no global work offset, because GPUs keep only 32 bits
 * of that. */
enum { RANGE_WORD = 0, END_WORD = 3, FIRST_WORD = 6, BOUNDS_WORDS = 9, MAX_BODY_WORDS = 512 };

/* An accumulator has more words: where its private copies start, their shape in elements, and the identity.
 */
enum { COPIES_WORD = 2, COLUMNS_WORD, ROWS_WORD, IDENTITY_WORD };

/* The last words of a task with accumulators; accumulators.c explains the launches. Work-item i runs indices
 * i * SPACING, then on by STEP, for TURNS turns. If GROUPS is not 0, the launch combines copies instead. */
enum { COUNT_WORD, GROUPS_WORD, SPACING_WORD, STEP_WORD, TURNS_WORD, OVERWRITES_WORD, PASS_WORDS };

enum { MAX_DEVICES = 256 };

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t words_of(const ceria_arg *arg) {
    const size_t value_words = (arg->size + sizeof(cl_ulong) - 1) / sizeof(cl_ulong);
    if (arg->role == CERIA_PARAM)
        return value_words;
    if (arg->flags & CERIA_ACCUMULATES)
        return IDENTITY_WORD + value_words;
    return arg->flags & CERIA_VOLUME ? 3 : 2;
}

static inline bool accumulates(const ceria_task *task) {
    for (size_t i = 0; i < task->arg_count; i++)
        if (task->args[i].flags & CERIA_ACCUMULATES)
            return true;
    return false;
}

static inline size_t body_words(const ceria_task *task) {
    size_t count = BOUNDS_WORDS + (accumulates(task) ? PASS_WORDS : 0);
    for (size_t i = 0; i < task->arg_count; i++)
        count += words_of(&task->args[i]);
    return count;
}

/* One task, built for one set of constants. */
typedef struct opencl_program {
    struct opencl_program *next;
    const ceria_task *task;
    char *constant_names[CERIA_MAX_CONSTANTS];
    int64_t constant_values[CERIA_MAX_CONSTANTS];
    cl_kernel kernel;
    size_t max_group_size;
    ceria_error failure; /* CERIA_OK, or why it cannot run */
} opencl_program;

/* Calls for a device never overlap, so its kernels' arguments need no lock. */
typedef struct opencl_device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queues[CERIA_QUEUES];
    cl_int half_queued; /* why a job or a copy could be queued only in part, for `finish` to tell */
    struct {
        cl_mem memory;
        size_t bytes;
    } copies[CERIA_QUEUES]; /* of accumulators */
    cl_mem pinned;
    void *pinned_host;
    void *shared; /* a tsearch tree of the host memory that its buffers work on in place */
    const ceria_services *services;
    size_t alignment, shared_unit; /* of the address and of the size of memory that it can share */
    size_t max_buffer_bytes, max_parameter_bytes, max_group_extent[3];
    bool is_cpu, has_double, needs_marker, limits_loops, has_timestamps;
    bool rounds_division;     /* it can divide and take square roots as the host does */
    opencl_program *programs; /* the most recently used first */
} opencl_device;

/* Turns an OpenCL result into a status. `action` completes "OpenCL could not ...". */
ceria_status ceria__opencl_check(cl_int code, const char *action, ceria_error *error);

/* The same for a command, which it then starts: nothing need start before a flush. */
ceria_status ceria__opencl_submit(const opencl_device *device, unsigned queue, cl_int code,
                                  const char *action, ceria_error *error);

/* A call that returns an error must have changed nothing. So once it has queued a command, `finish` reports
 * its failure instead. */
static inline cl_int defer_if_begun(opencl_device *device, size_t queued, cl_int code) {
    if (queued && code != CL_SUCCESS)
        device->half_queued = code;
    return queued ? CL_SUCCESS : code;
}

ceria_status ceria__opencl_upload(void *opened, unsigned queue, const ceria_copy *copy, ceria_error *error);
ceria_status ceria__opencl_download(void *opened, unsigned queue, const ceria_copy *copy, ceria_error *error);

ceria_status ceria__opencl_copy_from(void *opened, unsigned queue, const ceria_copy *copy, void *source,
                                     void *source_memory, ceria_error *error);

ceria_status ceria__opencl_mark(void *opened, unsigned queue, void **mark, ceria_error *error);
ceria_status ceria__opencl_poll(void *opened, void *mark, bool waits, uint64_t *timestamp,
                                ceria_error *error);
ceria_status ceria__opencl_start_timestamps(void *opened, ceria_error *error);

/* Finds usable device number `index`, counting GPUs first. */
ceria_status ceria__opencl_find(size_t index, cl_device_id *id, ceria_error *error);
ceria_status ceria__opencl_describe(size_t index, ceria_device_info *info, ceria_error *error);

/* Finds and describes device number `index` of a program's context. */
ceria_status ceria__opencl_find_in(cl_context context, size_t index, cl_device_id *id,
                                   ceria_device_info *info, ceria_error *error);

/* The whole text of a task's program, for the caller to free. NULL when memory ran out. */
char *ceria__opencl_source(const ceria_task *task, const ceria_launch_shape *shape);

bool ceria__opencl_is_identifier(const char *name);

/* OpenCL's `long` has 64 bits and its `long long` 128, so this turns the second into the first, in types and
 * in the suffixes of numbers. Everything stays in its line and column. */
void ceria__opencl_narrow_long_longs(char *text);

/* Returns the first `double` or literal of that type in C source, and gives its length, or returns NULL. */
const char *ceria__opencl_find_double(const char *text, size_t *length);

/* Builds source, or takes what an earlier build left in the disk cache. The caller releases `*program` unless
 * it is NULL, even after a failure. */
cl_int ceria__opencl_build(const opencl_device *device, const char *source, const char *options,
                           cl_program *program);

/* Finds or builds a task's program, which stays valid until the next call. Returns NULL on failure,
 * and fills `error`, which is required. */
const opencl_program *ceria__opencl_program(opencl_device *device, const ceria_task *task,
                                            const ceria_launch_shape *shape, ceria_error *error);
void ceria__opencl_free_programs(opencl_program *list);

ceria_status ceria__opencl_launch(void *opened, unsigned queue, const ceria_launch *launch,
                                  ceria_error *error);

/* Queues a body with accumulators. The kernel has its views' memory, `words` has what all bodies get, and
 * `slot` is the next argument. */
cl_int ceria__opencl_accumulate(opencl_device *device, unsigned queue, const opencl_program *program,
                                const ceria_launch *launch, cl_ulong *words, cl_uint slot);

static inline size_t constant_count(const ceria_launch_shape *shape) {
    size_t count = 0;
    while (count < CERIA_MAX_CONSTANTS && shape->constants[count].name)
        count++;
    return count;
}

#endif
