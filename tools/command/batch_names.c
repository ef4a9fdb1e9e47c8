#include "command/batch_names.h"

#include "files/bytes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As snprintf does. */
static size_t print_name(char *name, size_t room, const batch *work, size_t index) {
    const char *const folder = work->run->output_dir, *const input = work->inputs[index];
    const char *const slash = strrchr(input, '/');
    const char *const base = work->names ? work->names[index] : slash ? slash + 1 : input;
    const char *const dot = work->names ? NULL : strrchr(base, '.');
    const char *extension = work->run->format ? work->run->format : work->extension;
    const size_t stem = extension && dot && dot > base ? (size_t)(dot - base) : strlen(base);
    extension = extension ? extension : "";
    return (size_t)snprintf(name, room, "%s%s%.*s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                            (int)stem, base, *extension && *extension != '.' ? "." : "", extension);
}

/* An input or an output. One that does not exist has no inode, and is told apart by its path. */
typedef struct place {
    dev_t device;
    ino_t inode;
    const char *path, *input;
} place;

static place place_of(const char *path, const char *input) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) ? (place){file.st_dev, file.st_ino, path, input}
                                                           : (place){0, 0, path, input};
}

static int compare_places(const void *left, const void *right) {
    const place *const a = left, *const b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return a->inode ? 0 : strcmp(a->path, b->path);
}

bool refuse_clashes(const batch *work, char *const *outputs) {
    place *const places = calloc(work->count + 1, sizeof *places);
    if (!places)
        return false;
    for (size_t i = 0; i < work->count; i++) {
        refuse_report_at(work->program, work->run, outputs[i]);
        refuse_replacing(work->program, work->shared_input, outputs[i]);
        places[i] = place_of(outputs[i], work->inputs[i]);
    }
    qsort(places, work->count, sizeof *places, compare_places);
    for (size_t i = 0; i < work->count; i++) {
        if (i > 0 && compare_places(&places[i - 1], &places[i]) == 0)
            exit_with_usage(work->program, "%s and %s would both be written to %s", places[i - 1].input,
                            places[i].input, places[i].path);
        const place input = place_of(work->inputs[i], NULL);
        const place *const same = bsearch(&input, places, work->count, sizeof *places, compare_places);
        if (same && input.inode)
            exit_with_usage(work->program, "the output %s would replace the input %s", same->path,
                            input.path);
    }
    free(places);
    return true;
}

char **name_outputs(const batch *work) {
    if (work->count == 0)
        exit_with_usage(work->program, "--output-dir needs one INPUT or more");
    size_t bytes = work->count * sizeof(char *);
    for (size_t i = 0; i < work->count; i++) {
        if (strcmp(work->inputs[i], "-") == 0)
            exit_with_usage(work->program, "standard input has no name to give a file in --output-dir");
        if (work->names && (strncmp(work->names[i], "../", 3) == 0 || strstr(work->names[i], "/../")))
            exit_with_usage(work->program, "the name %s would lead out of --output-dir", work->names[i]);
        bytes += print_name(NULL, 0, work, i) + 1;
    }
    char **const outputs = malloc(bytes);
    if (!outputs)
        return NULL;
    char *next = (char *)(outputs + work->count);
    for (size_t i = 0; i < work->count; i++) {
        outputs[i] = next;
        next += print_name(next, bytes - (size_t)(next - (char *)outputs), work, i) + 1;
        if (work->run->format && work->can_write && !work->can_write(outputs[i]))
            exit_with_usage(work->program, "--format: cannot write '%s'", work->run->format);
    }
    if (refuse_clashes(work, outputs))
        return outputs;
    free(outputs);
    return NULL;
}

ceria_status make_folders(const char *path, ceria_error *error) {
    char *const part = strdup(path);
    for (char *slash = part; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(part, 0777); /* what matters of a failure shows below */
        *slash = '/';
    }
    free(part);
    struct stat folder;
    if ((mkdir(path, 0777) == 0 || errno == EEXIST) && stat(path, &folder) == 0) {
        errno = ENOTDIR;
        if (S_ISDIR(folder.st_mode) && access(path, W_OK | X_OK) == 0)
            return CERIA_OK;
    }
    return name_the_file(report_errno(error), path, error);
}

ceria_status make_folders_above(const char *file, ceria_error *error) {
    char *const folder = strndup(file, (size_t)(strrchr(file, '/') - file));
    const ceria_status status =
        folder ? make_folders(folder, error) : name_the_file(report_errno(error), file, error);
    free(folder);
    return status;
}
