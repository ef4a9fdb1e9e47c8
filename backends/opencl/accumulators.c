/* Runs a body with accumulators. In the first launch each work-item fills a private copy, and runs a fixed
 * share of the indices on it. Further launches of the same kernel combine the copies by a fixed tree, and the
 * last combines the result with the views. So a device gives the same bits on every run. */
#include "opencl.h"

#include <string.h>

enum {
    GROUP_SIZE = 64,
    MOST_GPU_ITEMS = 1 << 18,
    MOST_CPU_ITEMS = 1 << 10,
    MOST_BYTES = 32 << 20, /* of all copies, unless there is only one */
    FAN_IN = 64,
    ALIGNMENT = 128,
    USUAL_GRAIN = 2048,           /* indices that each cost about as much as an element of a copy */
    FEWEST_TURNS = 8,             /* of such indices */
    MOST_LIMITED_TURNS = 1 << 15, /* llvmpipe silently ends a work-item's loops after twice as many */
};

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static size_t divide_up(size_t a, size_t b) {
    return (a + b - 1) / b;
}

typedef struct layout {
    size_t bytes, copy_bytes, elements, most_elements;
} layout;

/* Fills in the accumulators' words for `count` copies. */
static layout lay_out(const ceria_launch *launch, size_t count, cl_ulong *words) {
    const ceria_task *const task = launch->task;
    const ceria_operation *operation = task->operations;
    const ceria_device_view *view = launch->out;
    layout all = {0};
    cl_ulong *word = words + BOUNDS_WORDS;
    for (const ceria_arg *arg = task->args; arg < task->args + task->arg_count; word += words_of(arg++)) {
        if (arg->flags & CERIA_ACCUMULATES) {
            const size_t bytes = view->rows * view->row_bytes;
            _Alignas(ALIGNMENT) cl_ulong identity[MAX_BODY_WORDS];
            identity[words_of(arg) - IDENTITY_WORD - 1] = 0;
            operation++->fill(identity, 1);
            memcpy(word + IDENTITY_WORD, identity, (words_of(arg) - IDENTITY_WORD) * sizeof *word);
            word[COPIES_WORD] = all.bytes;
            word[COLUMNS_WORD] = view->row_bytes / arg->size;
            word[ROWS_WORD] = view->rows;
            all.bytes += divide_up(count * bytes, ALIGNMENT) * ALIGNMENT;
            all.copy_bytes += bytes;
            all.elements += bytes / arg->size;
            all.most_elements = larger(all.most_elements, bytes / arg->size);
        }
        view += arg->role == CERIA_OUTPUT;
    }
    return all;
}

static size_t count_copies(const opencl_device *device, const ceria_task *task, size_t indices, layout one) {
    const size_t turns = (one.elements + FEWEST_TURNS) * smaller(task->grain, USUAL_GRAIN) / USUAL_GRAIN;
    const size_t fitting = smaller(MOST_BYTES, device->max_buffer_bytes / 2) / larger(one.copy_bytes, 1);
    const size_t most = smaller(fitting, device->is_cpu ? MOST_CPU_ITEMS : MOST_GPU_ITEMS);
    return larger(smaller(indices / larger(turns, 1), most), 1);
}

/* OpenCL keeps released memory until the commands that use it have ended. */
static cl_int make_room(opencl_device *device, unsigned queue, size_t bytes) {
    if (device->copies[queue].bytes >= bytes)
        return CL_SUCCESS;
    if (device->copies[queue].memory)
        clReleaseMemObject(device->copies[queue].memory);
    cl_int code = CL_SUCCESS;
    device->copies[queue].memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    device->copies[queue].bytes = code == CL_SUCCESS ? bytes : 0;
    return code == CL_INVALID_BUFFER_SIZE ? CL_MEM_OBJECT_ALLOCATION_FAILURE : code;
}

static cl_int queue_pass(cl_command_queue queue, const opencl_program *program, const cl_ulong *words,
                         cl_uint slot, size_t items) {
    const size_t local = smaller(GROUP_SIZE, program->max_group_size);
    const size_t global = divide_up(larger(items, 1), local) * local;
    const cl_int code =
        clSetKernelArg(program->kernel, slot, body_words(program->task) * sizeof *words, words);
    return code ? code
                : clEnqueueNDRangeKernel(queue, program->kernel, 1, NULL, &global, &local, 0, NULL, NULL);
}

cl_int ceria__opencl_accumulate(opencl_device *device, unsigned queue, const opencl_program *program,
                                const ceria_launch *launch, cl_ulong *words, cl_uint slot) {
    size_t indices = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        words[FIRST_WORD + axis] = launch->begin[axis];
        indices *= launch->end[axis] - launch->begin[axis];
    }
    size_t count = count_copies(device, launch->task, indices, lay_out(launch, 1, words));
    const layout all = lay_out(launch, count, words);

    /* A GPU wants neighbouring work-items to read neighbouring bytes, and a CPU wants each to have a run. */
    cl_ulong *const pass = words + body_words(launch->task) - PASS_WORDS;
    pass[COUNT_WORD] = count;
    pass[GROUPS_WORD] = 0;
    pass[TURNS_WORD] = divide_up(indices, count);
    pass[SPACING_WORD] = device->is_cpu ? pass[TURNS_WORD] : 1;
    pass[STEP_WORD] = device->is_cpu ? 1 : count;
    pass[OVERWRITES_WORD] = launch->is_first;
    if (device->limits_loops && all.elements + pass[TURNS_WORD] > MOST_LIMITED_TURNS)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE; /* so that the job is cut up, or runs on the CPU */
    cl_int code = make_room(device, queue, larger(all.bytes, ALIGNMENT));
    if (code == CL_SUCCESS)
        code = clSetKernelArg(program->kernel, slot, sizeof(cl_mem), &device->copies[queue].memory);
    if (code == CL_SUCCESS)
        code = queue_pass(device->queues[queue], program, words, slot + 1, count);
    if (code != CL_SUCCESS)
        return code;
    do {
        pass[COUNT_WORD] = count;
        pass[GROUPS_WORD] = count = divide_up(count, FAN_IN);
        code = queue_pass(device->queues[queue], program, words, slot + 1, count * all.most_elements);
    } while (count > 1 && code == CL_SUCCESS);
    return defer_if_begun(device, 1, code);
}
