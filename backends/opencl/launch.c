/* Passes a job's arguments to its kernel, shapes the work-groups, and queues it. */
#include "opencl.h"

#include <string.h>

enum {
    BODY_GROUP_SIZE = 256,
    /* One launch stays within what GPUs count in 32 bits along x, and in 16 bits along y and z. */
    MAX_GROUPS_X = 1 << 22,
    MAX_GROUPS_YZ = 1 << 15,
};

static cl_int pass_number(cl_kernel kernel, cl_uint *slot, cl_ulong number) {
    return clSetKernelArg(kernel, (*slot)++, sizeof number, &number);
}

static ceria_dimensions shape_of(const ceria_device_view *view) {
    return ceria_span_dimensions(&(ceria_span){NULL, view->row_bytes, view->rows, view->pitch});
}

/* Views go as offsets, since a sub-buffer may start only at the device's alignment. */
static cl_int pass_view(cl_kernel kernel, cl_uint *slot, const ceria_arg *arg,
                        const ceria_device_view *view) {
    cl_mem memory = view->memory;
    cl_int code = clSetKernelArg(kernel, (*slot)++, sizeof memory, &memory);
    if (code == CL_SUCCESS)
        code = pass_number(kernel, slot, (cl_ulong)view->offset);
    if (code == CL_SUCCESS)
        code = pass_number(kernel, slot, shape_of(view).pitch);
    if (code == CL_SUCCESS && arg->flags & CERIA_VOLUME)
        code = pass_number(kernel, slot, shape_of(view).plane_pitch);
    return code;
}

static cl_int pass_arguments(cl_kernel kernel, const ceria_launch *launch) {
    const ceria_task *const task = launch->task;
    const ceria_device_view *in = launch->in, *out = launch->out;
    cl_uint slot = 0;
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < task->arg_count && code == CL_SUCCESS; i++) {
        const ceria_arg *const arg = &task->args[i];
        if (arg->role == CERIA_PARAM)
            code = clSetKernelArg(kernel, slot++, arg->size, (const char *)launch->params + arg->offset);
        else
            code = pass_view(kernel, &slot, arg, arg->role == CERIA_INPUT ? in++ : out++);
    }
    return code;
}

/* Passes the memory, and fills in the words but for the first index. Gives the slot that is left for them. */
static cl_int pass_memory(cl_kernel kernel, const ceria_launch *launch, cl_ulong *words, cl_uint *slot) {
    const ceria_task *const task = launch->task;
    const ceria_device_view *in = launch->in, *out = launch->out;
    cl_ulong *word = words + BOUNDS_WORDS;
    for (size_t axis = 0; axis < 3; axis++) {
        words[RANGE_WORD + axis] = launch->range[axis];
        words[END_WORD + axis] = launch->end[axis];
    }
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < task->arg_count && code == CL_SUCCESS; word += words_of(&task->args[i++])) {
        const ceria_arg *const arg = &task->args[i];
        if (arg->role == CERIA_PARAM) {
            memset(word, 0, words_of(arg) * sizeof *word);
            memcpy(word, (const char *)launch->params + arg->offset, arg->size);
            continue;
        }
        const ceria_device_view *const view = arg->role == CERIA_INPUT ? in++ : out++;
        word[0] = (cl_ulong)view->offset;
        word[1] = shape_of(view).pitch;
        if (arg->flags & CERIA_VOLUME)
            word[2] = shape_of(view).plane_pitch;
        code = clSetKernelArg(kernel, (*slot)++, sizeof(cl_mem), &view->memory);
    }
    return code;
}

/* Gives x as much of the group as it can use, and the rest to y and z. Extents are powers of four, since
 * PoCL compiles a kernel again for each new shape. */
static void choose_group(const opencl_device *device, size_t limit, const size_t range[3], size_t local[3]) {
    size_t room = smaller(limit, BODY_GROUP_SIZE);
    for (size_t axis = 0; axis < 3; axis++) {
        const bool is_last = (axis > 0 || range[1] == 1) && (axis > 1 || range[2] == 1);
        const size_t most = smaller(room, device->max_group_extent[axis]);
        local[axis] = 1;
        while (local[axis] * 4 <= most && (is_last || local[axis] < range[axis]))
            local[axis] *= 4;
        room = is_last ? 1 : room / local[axis];
    }
}

static cl_int queue_body(opencl_device *device, unsigned queue, const opencl_program *program,
                         const ceria_launch *launch) {
    const size_t *const begin = launch->begin, *const end = launch->end;
    size_t local[3], step[3], at[3], global[3], queued = 0;
    choose_group(device, program->max_group_size, launch->range, local);
    for (size_t axis = 0; axis < 3; axis++)
        step[axis] = local[axis] * (axis == 0 ? MAX_GROUPS_X : MAX_GROUPS_YZ);

    cl_ulong words[MAX_BODY_WORDS];
    const size_t bytes = body_words(launch->task) * sizeof *words;
    cl_uint slot = 0;
    cl_int code = pass_memory(program->kernel, launch, words, &slot);
    if (code == CL_SUCCESS && accumulates(launch->task))
        return ceria__opencl_accumulate(device, queue, program, launch, words, slot);
    for (at[2] = begin[2]; at[2] < end[2]; at[2] += step[2])
        for (at[1] = begin[1]; at[1] < end[1]; at[1] += step[1])
            for (at[0] = begin[0]; at[0] < end[0] && code == CL_SUCCESS; at[0] += step[0]) {
                for (size_t axis = 0; axis < 3; axis++) {
                    const size_t count = smaller(end[axis] - at[axis], step[axis]);
                    global[axis] = (count + local[axis] - 1) / local[axis] * local[axis];
                    words[FIRST_WORD + axis] = at[axis];
                }
                code = clSetKernelArg(program->kernel, slot, bytes, words);
                if (code == CL_SUCCESS)
                    code = clEnqueueNDRangeKernel(device->queues[queue], program->kernel, 3, NULL, global,
                                                  local, 0, NULL, NULL);
                queued += code == CL_SUCCESS;
            }
    return defer_if_begun(device, queued, code);
}

static cl_int queue_entry(cl_command_queue queue, cl_kernel kernel, const ceria_launch_shape *shape) {
    size_t local[3];
    bool device_chooses = true;
    for (size_t axis = 0; axis < 3; axis++) {
        if (shape->global[axis] == 0)
            return CL_SUCCESS;
        local[axis] = shape->local[axis] ? shape->local[axis] : 1;
        device_chooses &= shape->local[axis] == 0;
    }
    return clEnqueueNDRangeKernel(queue, kernel, 3, NULL, shape->global, device_chooses ? NULL : local, 0,
                                  NULL, NULL);
}

ceria_status ceria__opencl_launch(void *opened, unsigned queue, const ceria_launch *launch,
                                  ceria_error *error) {
    opencl_device *const device = opened;
    const ceria_task *const task = launch->task;
    if (!task->body && !task->entry)
        return CERIA_FAIL(error, CERIA_INVALID, "it has no body for an OpenCL device");
    ceria_launch_shape shape = {.global = {launch->range[0], launch->range[1], launch->range[2]}};
    if (!task->body && task->shape)
        task->shape(launch->params, &shape);

    const opencl_program *const program = ceria__opencl_program(device, task, &shape, error);
    if (!program)
        return error->status;
    cl_int code = task->body ? CL_SUCCESS : pass_arguments(program->kernel, launch);
    if (code != CL_SUCCESS)
        return ceria__opencl_check(code, "pass the task's arguments to its kernel", error);
    code = task->body ? queue_body(device, queue, program, launch)
                      : queue_entry(device->queues[queue], program->kernel, &shape);
    return ceria__opencl_submit(device, queue, code, "launch the kernel", error);
}
