#include "files/output.h"

#include "files/bytes.h"
#include "files/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_DESCRIPTOR_PATH = 64 };

void guard_outputs(void) {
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

/* The name under which a process of this machine can open or link one of our open files. */
static const char *path_of_descriptor(int descriptor, char path[MAX_DESCRIPTOR_PATH]) {
    snprintf(path, MAX_DESCRIPTOR_PATH, "/proc/%ld/fd/%d", (long)getpid(), descriptor);
    return path;
}

static int link_descriptor(int descriptor, const char *path) {
    char source[MAX_DESCRIPTOR_PATH];
    return linkat(AT_FDCWD, path_of_descriptor(descriptor, source), AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* From here on, an `int` result is a descriptor, or -1 with errno set. */

/* Gives an unused hidden name beside the target to the `unnamed` file, or if that is -1 to a new file. */
static int name_temporary(output_file *output, int unnamed, mode_t mode) {
    for (;;) {
        static atomic_uint serial;
        char name[64];
        snprintf(name, sizeof name, ".ceria-%ld-%u", (long)getpid(), serial++);
        char *const path = beside(output->target, name);
        if (!path || !remove_on_signal(path)) {
            free(path);
            errno = path ? EMFILE : ENOMEM;
            return -1;
        }
        const int descriptor = unnamed < 0 ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)
                               : link_descriptor(unnamed, path) == 0 ? unnamed
                                                                     : -1;
        if (descriptor >= 0) {
            output->temporary = path;
            return descriptor;
        }
        const int cause = errno;
        release_signal_path(path);
        if ((errno = cause) != EEXIST)
            return -1;
    }
}

/* Fails on a file system without O_TMPFILE, and without /proc, through which the file gets its name. */
static int open_unnamed(const output_file *output, mode_t mode) {
    char *const folder = beside(output->target, ".");
    const int descriptor = folder ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode) : -1;
    free(folder);
    char path[MAX_DESCRIPTOR_PATH];
    struct stat opened, found;
    if (descriptor >= 0 &&
        (fstat(descriptor, &opened) != 0 || stat(path_of_descriptor(descriptor, path), &found) != 0 ||
         opened.st_ino != found.st_ino || opened.st_dev != found.st_dev)) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

/* Does as much as the user and the file system are allowed to. */
static void copy_permissions(int descriptor, const char *path, const struct stat *existing) {
    static const char access_list[] = "system.posix_acl_access";
    const bool has_group = fchown(descriptor, existing->st_uid, existing->st_gid) == 0 ||
                           fchown(descriptor, (uid_t)-1, existing->st_gid) == 0;
    /* Another group gets no more rights than everybody had. */
    const mode_t mode = existing->st_mode & 0777;
    fchmod(descriptor, has_group ? mode : mode & (0707 | mode << 3));
    char entries[4096];
    const ssize_t bytes = has_group ? getxattr(path, access_list, entries, sizeof entries) : 0;
    if (bytes > 0)
        fsetxattr(descriptor, access_list, entries, (size_t)bytes, 0);
}

static int open_temporary(output_file *output, const char *path, const struct stat *existing) {
    if ((existing && access(path, W_OK) != 0) || !(output->target = follow_links(path)))
        return -1;
    const mode_t mode = existing ? 0600 : 0666;
    int descriptor = open_unnamed(output, mode);
    if (descriptor < 0)
        descriptor = name_temporary(output, -1, mode);
    if (descriptor >= 0 && existing)
        copy_permissions(descriptor, path, existing);
    return descriptor;
}

static int open_descriptor(output_file *output, const char *path) {
    if (is_standard_output(path)) {
        output->name = "standard output";
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    }
    struct stat existing;
    if (stat(path, &existing) != 0)
        return errno == ENOENT && path[0] ? open_temporary(output, path, NULL) : -1;
    return S_ISREG(existing.st_mode) ? open_temporary(output, path, &existing)
                                     : open(path, O_WRONLY | O_CLOEXEC);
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

ceria_status share_output(output_file *output, bool on_one_machine, char name[PATH_MAX], ceria_error *error) {
    name[0] = '\0';
    if (!output->target)
        return CERIA_OK;
    if (!output->temporary && on_one_machine) {
        path_of_descriptor(fileno(output->stream), name);
        return CERIA_OK;
    }
    if (!output->temporary && name_temporary(output, fileno(output->stream), 0) < 0)
        return name_the_file(report_errno(error), output->name, error);
    snprintf(name, PATH_MAX, "%s", output->temporary);
    return CERIA_OK;
}

ceria_status join_output(output_file *output, const char *path, const char *shared_name, ceria_error *error) {
    *output = (output_file){.name = path, .target = strdup(path), .temporary = strdup(shared_name)};
    if (!output->target || !output->temporary || !remove_on_signal(output->temporary)) {
        free(output->temporary);
        output->temporary = NULL;
        errno = ENOMEM;
    } else if ((output->stream = fopen(shared_name, "r+be"))) {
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

/* Some file systems report a full disk only at a close. Closing a copy of the descriptor finds that out, and
 * keeps an unnamed file alive. */
static bool is_written(FILE *stream) {
    const int copy = fflush(stream) == 0 ? fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0) : -1;
    return copy >= 0 && close(copy) == 0;
}

/* A link cannot replace a file, so for that an unnamed file has a hidden name for a moment. */
static bool put_in_place(output_file *output) {
    if (!output->temporary) {
        if (link_descriptor(fileno(output->stream), output->target) == 0)
            return true;
        if (errno != EEXIST || name_temporary(output, fileno(output->stream), 0) < 0)
            return false;
    }
    return rename(output->temporary, output->target) == 0;
}

ceria_status close_outputs(output_file *outputs, size_t count, ceria_status status, ceria_error *error) {
    for (output_file *output = outputs; output < outputs + count; output++)
        for (const output_file *earlier = outputs; earlier < output; earlier++)
            if (status == CERIA_OK && are_one_target(output->target, earlier->target))
                status =
                    ceria_set_error(error, CERIA_INVALID, "%s: two outputs lead to this file", output->name);

    for (output_file *output = outputs; output < outputs + count; output++)
        if (status == CERIA_OK && output->stream && !is_written(output->stream))
            status = name_the_file(report_errno(error), output->name, error);

    for (output_file *output = outputs; output < outputs + count; output++) {
        if (status == CERIA_OK && output->stream && output->target && !put_in_place(output))
            status = name_the_file(report_errno(error), output->name, error);
        if (output->stream)
            fclose(output->stream);
        if (output->temporary && status != CERIA_OK)
            unlink(output->temporary);
        if (output->temporary)
            release_signal_path(output->temporary);
        free(output->target);
        *output = (output_file){0};
    }
    return status;
}
