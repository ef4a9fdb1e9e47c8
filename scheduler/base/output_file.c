#include "output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* ---- Paths ---- */

int ceria__descriptor_named(const char *path) {
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        char *end = NULL;
        const size_t length = strlen(folders[i]);
        const long number = strncmp(path, folders[i], length) == 0 ? strtol(path + length, &end, 10) : -1;
        if (number >= 0 && number <= INT_MAX && end > path + length && !*end)
            return (int)number;
    }
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

const char *ceria__path_of_descriptor(int descriptor, char path[CERIA__DESCRIPTOR_PATH_BYTES]) {
    snprintf(path, CERIA__DESCRIPTOR_PATH_BYTES, "/proc/%ld/fd/%d", (long)getpid(), descriptor);
    return path;
}

bool ceria__is_replaceable(const char *path) {
    struct stat file;
    return ceria__descriptor_named(path) < 0 &&
           (stat(path, &file) != 0 || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode));
}

/* The path of `name` in the folder of `path`, for free(). */
static char *beside(const char *path, const char *name) {
    const char *const slash = strrchr(path, '/');
    const int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    char *joined;
    return asprintf(&joined, "%.*s%s", folder_length, path, name) < 0 ? NULL : joined;
}

/* Unlike realpath(), it needs no file at the end. */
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

char *ceria__resolve_path(const char *path) {
    char *const followed = follow_links(path), *const folder = followed ? beside(followed, ".") : NULL;
    char real[PATH_MAX], *target = NULL;
    if (folder && realpath(folder, real)) {
        const char *const slash = strrchr(followed, '/');
        if (asprintf(&target, "%s/%s", real[1] ? real : "", slash ? slash + 1 : followed) < 0)
            target = NULL;
    }
    free(folder);
    free(followed);
    return target;
}

/* ---- The temporary file. An `int` result is a descriptor, or -1. ---- */

static int link_descriptor(int descriptor, const char *path) {
    char source[CERIA__DESCRIPTOR_PATH_BYTES];
    return linkat(AT_FDCWD, ceria__path_of_descriptor(descriptor, source), AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

static void forget_name(ceria__output_file *output) {
    if (output->registry)
        output->registry->release(output->temporary);
    else
        free(output->temporary);
    output->temporary = NULL;
}

/* Gives an unused hidden name beside the target to the `unnamed` file, or if that is -1 to a new file. */
static int take_hidden_name(ceria__output_file *output, int unnamed, mode_t mode) {
    for (;;) {
        static atomic_uint serial;
        char name[64];
        snprintf(name, sizeof name, ".ceria-%ld-%u", (long)getpid(), serial++);
        char *const path = beside(output->target, name);
        if (!path || (output->registry && !output->registry->take(path))) {
            errno = path ? EMFILE : ENOMEM;
            free(path);
            return -1;
        }
        output->temporary = path;
        const int descriptor = unnamed < 0 ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)
                               : link_descriptor(unnamed, path) == 0 ? unnamed
                                                                     : -1;
        if (descriptor >= 0)
            return descriptor;
        const int cause = errno;
        forget_name(output);
        if ((errno = cause) != EEXIST)
            return -1;
    }
}

/* Fails on a file system without O_TMPFILE, and without /proc, through which the file gets its name. */
static int open_unnamed(const ceria__output_file *output, mode_t mode) {
    char *const folder = beside(output->target, ".");
    const int descriptor = folder ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode) : -1;
    free(folder);
    char path[CERIA__DESCRIPTOR_PATH_BYTES];
    struct stat opened, found;
    if (descriptor >= 0 &&
        (fstat(descriptor, &opened) != 0 || stat(ceria__path_of_descriptor(descriptor, path), &found) != 0 ||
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

static int open_temporary(ceria__output_file *output, const char *path, const struct stat *existing) {
    if ((existing && access(path, W_OK) != 0) || !(output->target = follow_links(path)))
        return -1;
    const mode_t mode = existing ? 0600 : 0666;
    int descriptor = open_unnamed(output, mode);
    if (descriptor < 0)
        descriptor = take_hidden_name(output, -1, mode);
    if (descriptor >= 0 && existing)
        copy_permissions(descriptor, path, existing);
    return descriptor;
}

static int open_descriptor(ceria__output_file *output, const char *path) {
    const int named = ceria__descriptor_named(path);
    if (named >= 0) /* its file may hold other output, which must stay */
        return fcntl(named, F_DUPFD_CLOEXEC, 0);
    struct stat existing;
    if (stat(path, &existing) != 0)
        return errno == ENOENT && path[0] ? open_temporary(output, path, NULL) : -1;
    return S_ISREG(existing.st_mode) ? open_temporary(output, path, &existing)
                                     : open(path, O_WRONLY | O_CLOEXEC);
}

/* ---- The output ---- */

bool ceria__open_output(ceria__output_file *output, const char *path, const ceria__path_registry *registry) {
    const bool is_standard = ceria__descriptor_named(path) == STDOUT_FILENO;
    *output = (ceria__output_file){.name = is_standard ? "standard output" : path, .registry = registry};
    const int descriptor = open_descriptor(output, path);
    if (descriptor >= 0 && !(output->stream = fdopen(descriptor, "wb"))) {
        const int cause = errno == EINVAL ? EBADF : errno; /* not open for writing */
        close(descriptor);
        errno = cause;
    }
    return output->stream;
}

bool ceria__name_temporary(ceria__output_file *output) {
    return output->temporary || take_hidden_name(output, fileno(output->stream), 0) >= 0;
}

/* Some file systems report a full disk only at a close. Closing a copy of the descriptor finds that out, and
 * keeps an unnamed file alive. */
bool ceria__flush_output(const ceria__output_file *output) {
    FILE *const stream = output->stream;
    const int copy = fflush(stream) == 0 && !ferror(stream) ? fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0) : -1;
    return copy >= 0 && close(copy) == 0;
}

/* A link cannot replace a file, so for that an unnamed file has a hidden name for a moment. */
bool ceria__commit_output(ceria__output_file *output) {
    if (!output->target ||
        (!output->temporary && link_descriptor(fileno(output->stream), output->target) == 0))
        return true;
    if ((!output->temporary && errno != EEXIST) || !ceria__name_temporary(output) ||
        rename(output->temporary, output->target) != 0)
        return false;
    forget_name(output);
    return true;
}

void ceria__close_output(ceria__output_file *output) {
    if (output->stream)
        fclose(output->stream);
    if (output->temporary) {
        unlink(output->temporary);
        forget_name(output);
    }
    free(output->target);
    *output = (ceria__output_file){0};
}
