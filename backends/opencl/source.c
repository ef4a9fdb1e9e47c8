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

/* OpenCL forbids size_t and bool among a kernel's arguments, even within structs. */
static void write_value(FILE *text, const ceria_arg *arg, size_t index, size_t word, size_t count) {
    fprintf(text, "union { ulong words[%zu]; %s value; } ceria_param%zu = {{", count, arg->type, index);
    for (size_t i = 0; i < count; i++)
        fprintf(text, "ceria_job.words[%zu], ", word + i);
    fputs("}};\n", text);
}

static void write_declaration(FILE *text, const ceria_arg *arg, size_t index, size_t word) {
    fprintf(text, "typedef char %s_has_another_size_on_the_host[sizeof(%s) == %zu ? 1 : -1];\n", arg->name,
            arg->type, arg->size);
    if (arg->role == CERIA_PARAM) {
        write_value(text, arg, index, word, words_of(arg));
        fprintf(text, "%s %s = ceria_param%zu.value;\n", arg->type, arg->name, index);
    } else if (arg->flags & CERIA_ACCUMULATES) {
        fprintf(text, "__global %s *%s = ceria_copies%zu + ceria_item * ceria_size%zu;\n", arg->type,
                arg->name, index, index);
        fprintf(text,
                "const size_t %s_pitch = ceria_job.words[%zu] > 1 ? ceria_job.words[%zu] : "
                "ceria_job.words[%zu] / %zu;\n",
                arg->name, word + ROWS_WORD, word + COLUMNS_WORD, word + 1, arg->size);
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

static const char *const extents[] = {"width", "height", "depth"};

/* A launch is padded to whole groups, so the kernel looks for the end. */
static void write_one_index(FILE *text) {
    for (int axis = 0; axis < 3; axis++)
        fprintf(text,
                "const size_t %c = ceria_job.words[%d] + get_global_id(%d), %s = ceria_job.words[%d];\n",
                "xyz"[axis], FIRST_WORD + axis, axis, extents[axis], RANGE_WORD + axis);
    fprintf(text,
            "if (x >= ceria_job.words[%d] || y >= ceria_job.words[%d] || z >= ceria_job.words[%d]) return;\n",
            END_WORD, END_WORD + 1, END_WORD + 2);
}

/* In a first launch a work-item fills its copy. In a later one it combines one element of a group of copies.
 */
static void write_accumulator(FILE *text, const ceria_arg *arg, const char *expression, size_t index,
                              size_t word) {
    const char *const type = arg->type;
    fprintf(text,
            "__global %s *ceria_copies%zu = (__global %s *)(ceria_copies + ceria_job.words[%zu]);\n"
            "const ulong ceria_size%zu = ceria_job.words[%zu] * ceria_job.words[%zu];\n"
            "{ __global %s *ceria_all = ceria_copies%zu; const ulong ceria_n = ceria_size%zu;\n",
            type, index, type, word + COPIES_WORD, index, word + COLUMNS_WORD, word + ROWS_WORD, type, index,
            index);
    write_value(text, arg, index, word + IDENTITY_WORD, words_of(arg) - IDENTITY_WORD);
    fprintf(
        text,
        "if (!ceria_groups && ceria_item < ceria_count)\n"
        "  for (ulong ceria_i = 0; ceria_i < ceria_n; ceria_i++)\n"
        "    ceria_all[ceria_item * ceria_n + ceria_i] = ceria_param%zu.value;\n"
        "if (ceria_item < ceria_groups * ceria_n) {\n"
        "  %s ceria_a = ceria_all[ceria_item], ceria_b;\n"
        "  for (ulong ceria_i = ceria_item; (ceria_i += ceria_groups * ceria_n) < ceria_count * ceria_n;) {\n"
        "    ceria_b = ceria_all[ceria_i]; ceria_a = %s; }\n"
        "  ceria_all[ceria_item] = ceria_b = ceria_a;\n",
        index, type, expression);
    fprintf(text,
            "  if (ceria_groups == 1) {\n"
            "    const ulong ceria_columns = ceria_job.words[%zu];\n"
            "    __global %s *ceria_to = (__global %s *)(ceria_memory%zu + ceria_job.words[%zu] +\n"
            "        ceria_item / ceria_columns * ceria_job.words[%zu]) + ceria_item %% ceria_columns;\n"
            "    if (!(%d && ceria_overwrites)) { ceria_a = *ceria_to; ceria_a = %s; }\n"
            "    *ceria_to = ceria_a; } } }\n",
            word + COLUMNS_WORD, type, type, index, word, word + 1, (arg->flags & CERIA_OVERWRITES) != 0,
            expression);
}

/* Opens a loop over a work-item's share of the indices. */
static void write_many_indices(FILE *text, const ceria_task *task) {
    const size_t pass = body_words(task) - PASS_WORDS;
    fprintf(text,
            "const ulong ceria_item = get_global_id(0), ceria_count = ceria_job.words[%zu],\n"
            "  ceria_groups = ceria_job.words[%zu], ceria_overwrites = ceria_job.words[%zu];\n",
            pass + COUNT_WORD, pass + GROUPS_WORD, pass + OVERWRITES_WORD);
    const ceria_operation *operation = task->operations;
    for (size_t i = 0, word = BOUNDS_WORDS; i < task->arg_count; word += words_of(&task->args[i++]))
        if (task->args[i].flags & CERIA_ACCUMULATES)
            write_accumulator(text, &task->args[i], operation++->expression, i, word);
    fputs("if (ceria_groups || ceria_item >= ceria_count) return;\n", text);
    for (int axis = 0; axis < 3; axis++)
        fprintf(
            text,
            "const size_t %s = ceria_job.words[%d], ceria_%s = ceria_job.words[%d] - ceria_job.words[%d];\n",
            extents[axis], RANGE_WORD + axis, extents[axis], END_WORD + axis, FIRST_WORD + axis);
    fprintf(
        text,
        "const ulong ceria_first = ceria_item * ceria_job.words[%zu], ceria_step = ceria_job.words[%zu],\n"
        "  ceria_end = min(ceria_first + ceria_job.words[%zu] * ceria_step, (ulong)(ceria_width * "
        "ceria_height * ceria_depth));\n"
        "for (ulong ceria_i = ceria_first; ceria_i < ceria_end; ceria_i += ceria_step) {\n"
        "const ulong ceria_row = ceria_height * ceria_depth > 1 ? ceria_i / ceria_width : 0,\n"
        "  ceria_plane = ceria_depth > 1 ? ceria_row / ceria_height : 0;\n"
        "const size_t x = ceria_job.words[%d] + ceria_i - ceria_row * ceria_width,\n"
        "  y = ceria_job.words[%d] + ceria_row - ceria_plane * ceria_height, z = ceria_job.words[%d] + "
        "ceria_plane;\n"
        "#define return goto ceria_next\n",
        pass + SPACING_WORD, pass + STEP_WORD, pass + TURNS_WORD, FIRST_WORD, FIRST_WORD + 1, FIRST_WORD + 2);
}

static void write_body_kernel(FILE *text, const ceria_task *task) {
    fputs("#line 1 \"arguments\"\n", text);
    fprintf(text, "typedef struct { ulong words[%zu]; } ceria_words;\n", body_words(task));
    fputs("__kernel void " BODY_ENTRY "(", text);
    for (size_t i = 0; i < task->arg_count; i++)
        if (task->args[i].role != CERIA_PARAM)
            fprintf(text, "__global uchar *ceria_memory%zu, ", i);
    const bool has_loop = accumulates(task);
    fprintf(text, "%sconst ceria_words ceria_job) {\n",
            has_loop ? "__global uchar *restrict ceria_copies, " : "");
    if (has_loop)
        write_many_indices(text, task);
    else
        write_one_index(text);
    for (size_t i = 0, word = BOUNDS_WORDS; i < task->arg_count; word += words_of(&task->args[i++]))
        write_declaration(text, &task->args[i], i, word);
    fprintf(text, "#line 1 \"body\"\n" BODY_OPENING "%s\n}\n%s}\n", task->body,
            has_loop ? "ceria_next:; }\n" : "");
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
