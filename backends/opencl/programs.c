/* Builds programs on first use, and keeps the most recently used. */
#include "opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the memory of a scheduler that meets ever new constants. */
enum { MAX_PROGRAMS = 256 };

enum { QUOTED_CHARACTERS = 40 };

void ceria__opencl_free_programs(opencl_program *list) {
    while (list) {
        opencl_program *const next = list->next;
        if (list->kernel)
            clReleaseKernel(list->kernel);
        for (size_t i = 0; i < CERIA_MAX_CONSTANTS; i++)
            free(list->constant_names[i]);
        free(list);
        list = next;
    }
}

static bool matches(const opencl_program *program, const ceria_task *task, const ceria_launch_shape *shape) {
    if (program->task != task)
        return false;
    const size_t count = constant_count(shape);
    for (size_t i = 0; i < count; i++)
        if (!program->constant_names[i] || program->constant_values[i] != shape->constants[i].value ||
            strcmp(program->constant_names[i], shape->constants[i].name) != 0)
            return false;
    return count == CERIA_MAX_CONSTANTS || !program->constant_names[count];
}

static ceria_status record_constants(opencl_program *program, const ceria_launch_shape *shape) {
    for (size_t i = 0, count = constant_count(shape); i < count; i++) {
        const char *const name = shape->constants[i].name;
        if (!ceria__opencl_is_identifier(name))
            return CERIA_FAIL(&program->failure, CERIA_INVALID,
                              "the name of the constant \"%s\" is not an identifier", name);
        program->constant_values[i] = shape->constants[i].value;
        program->constant_names[i] = strdup(name);
        if (!program->constant_names[i])
            return CERIA_FAIL(&program->failure, CERIA_NO_MEMORY, "no memory for the constants");
    }
    return CERIA_OK;
}

/* The text at the first place that the log names in `file`, or NULL. A macro's text is one long line, so the
 * numbers alone are of no help. `indent` is what the program has before it on that line. */
static const char *text_at_fault(const char *log, const char *file, const char *text, size_t indent) {
    char mark[64];
    const int length = snprintf(mark, sizeof mark, "%s:1:", file);
    const char *const place = log ? strstr(log, mark) : NULL;
    const size_t column = place ? strtoul(place + length, NULL, 10) - 1 - indent : SIZE_MAX;
    return column < strcspn(text, "\n") ? text + column : NULL;
}

/* NVIDIA's compiler ignores #line, and counts the lines of the whole `source`. */
static const char *text_in_whole_source(const char *log, const char *source) {
    static const char mark[] = "<kernel>:";
    const char *const place = log ? strstr(log, mark) : NULL;
    if (!place)
        return NULL;
    char *end = NULL;
    for (size_t line = strtoul(place + strlen(mark), &end, 10); line > 1 && strchr(source, '\n'); line--)
        source = strchr(source, '\n') + 1;
    const size_t column = *end == ':' ? strtoul(end + 1, NULL, 10) - 1 : SIZE_MAX;
    return column < strcspn(source, "\n") ? source + column : NULL;
}

static const char *find_fault(const ceria_task *task, const char *source, const char *log) {
    const char *text = text_in_whole_source(log, source);
    for (size_t i = 0; !text && task->source && task->source[i]; i++) {
        char file[32];
        snprintf(file, sizeof file, "source[%zu]", i);
        text = text_at_fault(log, file, task->source[i], 0);
    }
    return text ? text : text_at_fault(log, "body", task->body, strlen(BODY_OPENING));
}

static ceria_status report_log(const ceria_task *task, const char *source, cl_program built, cl_device_id id,
                               ceria_error *error) {
    size_t size = 0;
    clGetProgramBuildInfo(built, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *const log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(built, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *const fault = task->body ? find_fault(task, source, log) : NULL;
    if (fault)
        CERIA_FAIL(error, CERIA_DEVICE_ERROR,
                   "its OpenCL source does not build at `%.*s`. On a device, a kernel sees only its words, "
                   "the helpers that it USES and OpenCL's own functions, and a pointer into a buffer needs "
                   "CERIA_GLOBAL:\n%s",
                   (int)smaller(strcspn(fault, "\n"), QUOTED_CHARACTERS), fault, log);
    else
        CERIA_FAIL(error, CERIA_DEVICE_ERROR, "its OpenCL source does not build:\n%s", log ? log : "");
    free(log);
    return CERIA_DEVICE_ERROR;
}

/* A kernel that took other arguments than the task declares would run on stale or misplaced ones. */
static ceria_status check_arguments(const ceria_task *task, cl_kernel kernel, ceria_error *error) {
    cl_uint taken = 0, given = 0;
    for (size_t i = 0; i < task->arg_count; i++)
        given += task->args[i].role == CERIA_PARAM ? 1 : 1 + (cl_uint)words_of(&task->args[i]);
    const cl_int code = clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof taken, &taken, NULL);
    if (code != CL_SUCCESS || taken == given)
        return ceria__opencl_check(code, "inspect the kernel", error);
    return CERIA_FAIL(error, CERIA_INVALID,
                      "its kernel takes %u arguments, but the task gives %u: one for each parameter, and "
                      "the three of CERIA_BUFFER, or the four of CERIA_VOLUME_BUFFER, for each buffer",
                      taken, given);
}

static ceria_status make_kernel(const opencl_device *device, opencl_program *program, const char *source,
                                cl_program *built) {
    const ceria_task *const task = program->task;
    ceria_error *const error = &program->failure;
    /* Without -w, some compilers count their warnings on stderr. */
    const char *const options = task->body && device->rounds_division
                                    ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                    : "-cl-std=CL1.2 -w";
    const char *const name = task->body ? BODY_ENTRY : task->entry;
    cl_int code = ceria__opencl_build(device, source, options, built);
    if (code == CL_BUILD_PROGRAM_FAILURE)
        return report_log(task, source, *built, device->id, error);
    if (code == CL_SUCCESS)
        program->kernel = clCreateKernel(*built, name, &code);
    if (code == CL_INVALID_KERNEL_NAME)
        return CERIA_FAIL(error, CERIA_INVALID, "its source has no kernel \"%s\"", name);
    if (code == CL_SUCCESS)
        code = clGetKernelWorkGroupInfo(program->kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                        sizeof program->max_group_size, &program->max_group_size, NULL);
    if (code != CL_SUCCESS)
        return ceria__opencl_check(code, "build the kernel", error);
    return task->body ? CERIA_OK : check_arguments(task, program->kernel, error);
}

static ceria_status check_parameter_bytes(const opencl_device *device, const ceria_task *task,
                                          ceria_error *error) {
    size_t bytes = task->body ? (body_words(task) + accumulates(task)) * sizeof(cl_ulong) : 0;
    for (size_t i = 0; i < task->arg_count; i++)
        if (task->args[i].role != CERIA_PARAM)
            bytes += (task->body ? 1 : 1 + words_of(&task->args[i])) * sizeof(cl_ulong);
        else if (!task->body)
            bytes += task->args[i].size;
    const size_t limit =
        smaller(device->max_parameter_bytes, task->body ? MAX_BODY_WORDS * sizeof(cl_ulong) : SIZE_MAX);
    if (bytes <= limit)
        return CERIA_OK;
    return CERIA_FAIL(
        error, CERIA_INVALID,
        "its parameters and views take %zu bytes, but a kernel on this device may take only %zu: "
        "pass large parameters in a buffer",
        bytes, limit);
}

/* Source that is also compiled as C for the CPU: a body, or an entry that says so, as a reduction's does. */
static bool is_c(const ceria_task *task) {
    return task->body ||
           (task->source && task->source[0] && strstr(task->source[0], "#define CERIA_SHARED_TEXT"));
}

/* On a device without doubles, OpenCL would silently make their literals floats. */
static ceria_status check_doubles(const opencl_device *device, const ceria_task *task, ceria_error *error) {
    if (device->has_double || !is_c(task))
        return CERIA_OK;
    size_t length = 0;
    const char *found = task->body ? ceria__opencl_find_double(task->body, &length) : NULL;
    for (size_t i = 0; !found && task->source && task->source[i]; i++)
        found = ceria__opencl_find_double(task->source[i], &length);
    for (size_t i = 0; !found && task->body && i < task->arg_count; i++)
        found = ceria__opencl_find_double(task->args[i].type, &length);
    if (!found)
        return CERIA_OK;
    return CERIA_FAIL(error, CERIA_INVALID,
                      "it uses double precision at `%.*s`, which this device does not have: use float, and "
                      "write constants as in 0.5F",
                      (int)length, found);
}

static ceria_status build(const opencl_device *device, opencl_program *program,
                          const ceria_launch_shape *shape) {
    if (check_parameter_bytes(device, program->task, &program->failure) != CERIA_OK ||
        check_doubles(device, program->task, &program->failure) != CERIA_OK)
        return CERIA_INVALID;
    char *const source = ceria__opencl_source(program->task, shape);
    if (!source)
        return CERIA_FAIL(&program->failure, CERIA_NO_MEMORY, "no memory for the OpenCL source");
    cl_program built = NULL;
    const ceria_status status = make_kernel(device, program, source, &built);
    free(source);
    if (built)
        clReleaseProgram(built); /* the kernel keeps it alive */
    return status;
}

/* Takes a program out of the list. On a miss, makes room for one. */
static opencl_program *take(opencl_device *device, const ceria_task *task, const ceria_launch_shape *shape) {
    opencl_program **link = &device->programs;
    for (size_t count = 1; *link; link = &(*link)->next, count++) {
        opencl_program *const program = *link;
        if (matches(program, task, shape)) {
            *link = program->next;
            return program;
        }
        if (count == MAX_PROGRAMS)
            break;
    }
    ceria__opencl_free_programs(*link);
    *link = NULL;
    return NULL;
}

const opencl_program *ceria__opencl_program(opencl_device *device, const ceria_task *task,
                                            const ceria_launch_shape *shape, ceria_error *error) {
    opencl_program *program = take(device, task, shape);
    if (!program) {
        program = calloc(1, sizeof *program);
        if (!program) {
            CERIA_FAIL(error, CERIA_NO_MEMORY, "no memory for an OpenCL program");
            return NULL;
        }
        program->task = task;
        /* A faulty source is kept, to fail at once from now on. A shortage may pass. */
        if (record_constants(program, shape) != CERIA_OK ||
            build(device, program, shape) == CERIA_NO_MEMORY) {
            *error = program->failure;
            ceria__opencl_free_programs(program);
            return NULL;
        }
    }
    program->next = device->programs;
    device->programs = program;
    if (program->failure.status == CERIA_OK)
        return program;
    *error = program->failure;
    return NULL;
}
