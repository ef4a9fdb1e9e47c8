/* The checking mode's search for a forgotten `.range`: a kernel none of whose jobs had any index. */
#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ceria__kernel_use {
    struct ceria__kernel_use *next;
    bool had_indices;
    char name[]; /* a copy, since the task may be gone when the scheduler closes */
} kernel_use;

static kernel_use *find_or_add(ceria__checker *checker, const char *name) {
    kernel_use **place = &checker->kernels;
    while (*place && strcmp((*place)->name, name) != 0)
        place = &(*place)->next;
    const size_t bytes = strlen(name) + 1;
    if (!*place && (*place = calloc(1, sizeof **place + bytes)))
        memcpy((*place)->name, name, bytes);
    return *place;
}

void ceria__note_kernel_range(ceria__checker *checker, const ceria_task *task, bool is_empty) {
    ceria__take_lock(&checker->lock);
    kernel_use *const use = find_or_add(checker, task->name);
    if (use)
        use->had_indices |= !is_empty;
    ceria__unlock(&checker->lock);
}

void ceria__report_kernel_ranges(ceria__checker *checker) {
    for (kernel_use *use = checker->kernels, *next; use; use = next) {
        next = use->next;
        if (!use->had_indices)
            fprintf(stderr,
                    "CERIA_CHECK: every job of task \"%s\" had an empty range, so its body never ran. Is "
                    ".range missing?\n",
                    use->name);
        free(use);
    }
}
