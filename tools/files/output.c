#include "files/output.h"

#include "files/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DRAFTS = 64, MAX_LINKS = 40 };

/* Whoever takes a name out of here owns it, so a handler on another thread never reads a freed one. */
static char *_Atomic drafts[MAX_DRAFTS];

static bool exchange_draft(char *old, char *new) {
    for (size_t i = 0; i < MAX_DRAFTS; i++) {
        char *expected = old;
        if (atomic_compare_exchange_strong(&drafts[i], &expected, new))
            return true;
    }
    return false;
}

static void remove_drafts_and_die(int number) {
    for (size_t i = 0; i < MAX_DRAFTS; i++) {
        const char *const draft = atomic_exchange(&drafts[i], NULL);
        if (draft)
            unlink(draft);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void guard_outputs(void) {
    static const int interruptions[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < sizeof interruptions / sizeof *interruptions; i++) {
        struct sigaction action;
        if (sigaction(interruptions[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) /* as by nohup */
            sigaction(interruptions[i], &(struct sigaction){.sa_handler = remove_drafts_and_die}, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* The path of `name` in the folder of `path`, for free(). */
static char *beside(const char *path, const char *name) {
    const char *const slash = strrchr(path, '/');
    const int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    char *joined;
    return asprintf(&joined, "%.*s%s", folder_length, path, name) < 0 ? NULL : joined;
}

/* Where a write to `path` would land. Unlike realpath(), it needs no file there yet. */
static char *follow_links(const char *path) {
    char *current = strdup(path);
    for (int depth = 0; current && depth < MAX_LINKS; depth++) {
        char link[PATH_MAX] = "";
        if (readlink(current, link, sizeof link - 1) < 0)
            break;
        char *const next = beside(current, link);
        free(current);
        current = next;
    }
    return current;
}

static bool is_standard_output(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/fd/1") == 0 ||
           strcmp(path, "/proc/self/fd/1") == 0;
}

/* These two return a descriptor, or -1 with errno set. */

static int open_draft(output_file *output, const char *path, const struct stat *existing) {
    if (existing && access(path, W_OK) != 0)
        return -1;
    output->target = follow_links(path);
    while (output->target) {
        static atomic_uint serial;
        char name[64];
        snprintf(name, sizeof name, ".ceria-%ld-%u", (long)getpid(), serial++);
        char *const draft = beside(output->target, name);
        if (!draft || !exchange_draft(NULL, draft)) {
            free(draft);
            errno = draft ? EMFILE : ENOMEM;
            break;
        }
        const int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, existing ? 0600 : 0666);
        if (descriptor >= 0) {
            output->draft = draft;
            if (existing)
                fchmod(descriptor, existing->st_mode & 0777); /* some file systems have no modes */
            return descriptor;
        }
        if (exchange_draft(draft, NULL))
            free(draft);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

static int open_descriptor(output_file *output, const char *path) {
    if (is_standard_output(path)) {
        output->name = "standard output";
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    }
    struct stat existing;
    if (stat(path, &existing) != 0)
        return errno == ENOENT && path[0] ? open_draft(output, path, NULL) : -1;
    return S_ISREG(existing.st_mode) ? open_draft(output, path, &existing) : open(path, O_WRONLY | O_CLOEXEC);
}

ceria_status open_output(output_file *output, const char *path, ceria_error *error) {
    *output = (output_file){.name = path};
    const int descriptor = open_descriptor(output, path);
    if (descriptor >= 0 && (output->stream = fdopen(descriptor, "wb")))
        return CERIA_OK;
    if (descriptor >= 0) {
        close(descriptor);
        errno = EBADF; /* not open for writing */
    }
    return name_the_file(report_errno(error), output->name, error);
}

ceria_status join_output(output_file *output, const char *path, const char *draft, ceria_error *error) {
    *output = (output_file){.name = path, .target = strdup(path), .draft = strdup(draft)};
    if (!output->target || !output->draft || !exchange_draft(NULL, output->draft)) {
        free(output->draft);
        output->draft = NULL;
        errno = ENOMEM;
    } else if ((output->stream = fopen(draft, "r+be"))) {
        return CERIA_OK;
    }
    return name_the_file(report_errno(error), path, error);
}

static const char *last_part(const char *path) {
    const char *const slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool find_folder(const char *path, struct stat *folder) {
    char *const name = beside(path, ".");
    const bool exists = name && stat(name, folder) == 0;
    free(name);
    return exists;
}

static bool are_one_target(const char *a, const char *b) {
    struct stat folders[2];
    return a && b &&
           (strcmp(a, b) == 0 || (strcmp(last_part(a), last_part(b)) == 0 && find_folder(a, &folders[0]) &&
                                  find_folder(b, &folders[1]) && folders[0].st_dev == folders[1].st_dev &&
                                  folders[0].st_ino == folders[1].st_ino));
}

bool lead_to_one_file(const char *path, const char *other) {
    if (is_standard_output(path) || is_standard_output(other))
        return is_standard_output(path) && is_standard_output(other);
    char *const a = follow_links(path), *const b = follow_links(other);
    const bool are_one = are_one_target(a, b) && strcmp(a, "/dev/null") != 0;
    free(a);
    free(b);
    return are_one;
}

ceria_status close_outputs(output_file *outputs, size_t count, ceria_status status, ceria_error *error) {
    for (output_file *output = outputs; output < outputs + count; output++)
        for (const output_file *earlier = outputs; earlier < output; earlier++)
            if (status == CERIA_OK && are_one_target(output->target, earlier->target))
                status =
                    ceria_set_error(error, CERIA_INVALID, "%s: two outputs lead to this file", output->name);

    for (output_file *output = outputs; output < outputs + count; output++)
        if (output->stream && fclose(output->stream) != 0 && status == CERIA_OK)
            status = name_the_file(report_errno(error), output->name, error);

    for (output_file *output = outputs; output < outputs + count; output++) {
        if (output->draft) {
            if (status == CERIA_OK && rename(output->draft, output->target) != 0)
                status = name_the_file(report_errno(error), output->name, error);
            if (status != CERIA_OK)
                unlink(output->draft);
            if (exchange_draft(output->draft, NULL))
                free(output->draft);
        }
        free(output->target);
        *output = (output_file){0};
    }
    return status;
}
