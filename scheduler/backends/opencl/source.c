/* Writes a task's program. Only code and integers go into it: never a task's name, nor a float, whose
 * spelling would follow the locale. */
#include "opencl.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

extern const char ceria__cl_prelude[];

static void write_constants(FILE *text, const ceria_launch_shape *shape) {
    for (size_t i = 0, count = constant_count(shape); i < count; i++) {
        const int64_t value = shape->constants[i].value;
        fprintf(text, "#define %s ", shape->constants[i].name);
        if (value >= 0)
            fprintf(text, "%" PRId64 "\n", value);
        else /* the most negative value has no literal */
            fprintf(text, "(%" PRId64 " - 1)\n", value + 1);
    }
}

/* OpenCL forbids size_t and bool among a kernel's arguments, even within structs, so every parameter of
 * a body travels as plain words. */
static void write_carrier(FILE *text, const ceria_arg *arg, size_t index) {
    static const char *const words[] = {"uchar", "ushort", "uint", "ulong"};
    size_t shift = 3;
    while (arg->size % ((size_t)1 << shift))
        shift--;
    fprintf(text, "typedef struct { %s words[%zu]; } ceria_carrier%zu;\n", words[shift], arg->size >> shift,
            index);
}

static void write_declaration(FILE *text, const ceria_arg *arg, size_t index) {
    fprintf(text, "typedef char %s_has_another_size_on_the_host[sizeof(%s) == %zu ? 1 : -1];\n", arg->name,
            arg->type, arg->size);
    if (arg->role == CERIA_PARAM) {
        fprintf(text, "union { ceria_carrier%zu carrier; %s value; } ceria_param%zu = {ceria_arg%zu};\n",
                index, arg->type, index, index);
        fprintf(text, "%s %s = ceria_param%zu.value;\n", arg->type, arg->name, index);
    } else {
        fprintf(text, "__global %s %s *%s = CERIA_ROW(%s, ceria_arg%zu, 0);\n", arg->type,
                arg->role == CERIA_INPUT ? "const" : "", arg->name, arg->type, index);
        fprintf(text, "const size_t %s_pitch = ceria_arg%zu_pitch_bytes / %zu;\n", arg->name, index,
                arg->size);
    }
}

/* The kernel takes what any `entry` takes, then the range and its end: the launch is padded to whole groups.
 */
static void write_body_kernel(FILE *text, const ceria_task *task) {
    fputs("#line 1 \"arguments\"\n", text);
    for (size_t i = 0; i < task->arg_count; i++)
        if (task->args[i].role == CERIA_PARAM)
            write_carrier(text, &task->args[i], i);
    fputs("__kernel void " BODY_ENTRY "(", text);
    for (size_t i = 0; i < task->arg_count; i++)
        if (task->args[i].role == CERIA_PARAM)
            fprintf(text, "ceria_carrier%zu ceria_arg%zu, ", i, i);
        else
            fprintf(text, "CERIA_BUFFER(ceria_arg%zu), ", i);
    fputs("ulong8 ceria_bounds) {\n"
          "const size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n"
          "const size_t width = ceria_bounds.s0, height = ceria_bounds.s1, depth = ceria_bounds.s2;\n"
          "if (x >= ceria_bounds.s3 || y >= ceria_bounds.s4 || z >= ceria_bounds.s5) return;\n",
          text);
    for (size_t i = 0; i < task->arg_count; i++)
        write_declaration(text, &task->args[i], i);
    fprintf(text, "#line 1 \"body\"\n{ %s\n}\n}\n", task->body);
}

char *ceria__opencl_source(const ceria_task *task, const ceria_launch_shape *shape) {
    char *source = NULL;
    size_t length = 0;
    FILE *const text = open_memstream(&source, &length);
    if (!text)
        return NULL;
    if (task->body)
        fputs("#define CERIA_SHARED_BODY\n", text);
    fputs(ceria__cl_prelude, text);
    write_constants(text, shape);
    for (size_t i = 0; task->source && task->source[i]; i++)
        fprintf(text, "#line 1 \"source[%zu]\"\n%s\n", i, task->source[i]);
    if (task->body)
        write_body_kernel(text, task);

    const bool failed = ferror(text);
    if (fclose(text) != 0 || failed) {
        free(source);
        return NULL;
    }
    return source;
}
