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

static void write_declaration(FILE *text, const ceria_arg *arg, size_t index, size_t word) {
    fprintf(text, "typedef char %s_has_another_size_on_the_host[sizeof(%s) == %zu ? 1 : -1];\n", arg->name,
            arg->type, arg->size);
    if (arg->role == CERIA_PARAM) {
        /* OpenCL forbids size_t and bool among a kernel's arguments, even within structs. */
        fprintf(text, "union { ulong words[%zu]; %s value; } ceria_param%zu = {{", words_of(arg), arg->type,
                index);
        for (size_t i = 0; i < words_of(arg); i++)
            fprintf(text, "ceria_job.words[%zu], ", word + i);
        fprintf(text, "}};\n%s %s = ceria_param%zu.value;\n", arg->type, arg->name, index);
    } else {
        fprintf(text, "__global %s %s *%s = (__global %s *)(ceria_memory%zu + ceria_job.words[%zu]);\n",
                arg->type, arg->role == CERIA_INPUT ? "const" : "", arg->name, arg->type, index, word);
        fprintf(text, "const size_t %s_pitch = ceria_job.words[%zu] / %zu;\n", arg->name, word + 1,
                arg->size);
        if (arg->flags & CERIA_VOLUME)
            fprintf(text, "const size_t %s_plane_pitch = ceria_job.words[%zu] / %zu;\n", arg->name, word + 2,
                    arg->size);
    }
}

/* A launch is padded to whole groups, so the kernel looks for the end. */
static void write_body_kernel(FILE *text, const ceria_task *task) {
    fputs("#line 1 \"arguments\"\n", text);
    fprintf(text, "typedef struct { ulong words[%zu]; } ceria_words;\n", body_words(task));
    fputs("__kernel void " BODY_ENTRY "(", text);
    for (size_t i = 0; i < task->arg_count; i++)
        if (task->args[i].role != CERIA_PARAM)
            fprintf(text, "__global uchar *ceria_memory%zu, ", i);
    fputs("const ceria_words ceria_job) {\n", text);
    static const char *const extents[] = {"width", "height", "depth"};
    for (int axis = 0; axis < 3; axis++)
        fprintf(text,
                "const size_t %c = ceria_job.words[%d] + get_global_id(%d), %s = ceria_job.words[%d];\n",
                "xyz"[axis], FIRST_WORD + axis, axis, extents[axis], RANGE_WORD + axis);
    fprintf(text,
            "if (x >= ceria_job.words[%d] || y >= ceria_job.words[%d] || z >= ceria_job.words[%d]) return;\n",
            END_WORD, END_WORD + 1, END_WORD + 2);
    for (size_t i = 0, word = BOUNDS_WORDS; i < task->arg_count; word += words_of(&task->args[i++]))
        write_declaration(text, &task->args[i], i, word);
    fprintf(text, "#line 1 \"body\"\n" BODY_OPENING "%s\n}\n}\n", task->body);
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
    ceria__opencl_narrow_long_longs(source);
    return source;
}
