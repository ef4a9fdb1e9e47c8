#include "report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_BUFFER_BYTES = 1 << 16, MAX_LINKS = 40 };

typedef struct report_file {
    FILE *stream;
    char *temporary; /* NULL for a pipe or a device, which cannot be replaced */
    bool is_unnamed; /* it gets its temporary name only when it is complete */
} report_file;

/* The descriptor that a path stands for, or -1. Its file may hold the program's other output. */
static int descriptor_named(const char *path) {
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

bool ceria__is_replaceable(const char *path) {
    struct stat file;
    return descriptor_named(path) < 0 &&
           (stat(path, &file) != 0 || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode));
}

static ceria_status report_errno(const char *path, ceria_error *error) {
    return ceria_set_error(error, errno == ENOMEM ? CERIA_NO_MEMORY : CERIA_SYSTEM_ERROR, "%.500s: %s", path,
                           strerror(errno));
}

/* Refuses to replace a file that is not a report, so that a mistyped name destroys nothing. */
static ceria_status check_overwrite(const char *path, const ceria__report_kind *kind, ceria_error *error) {
    struct stat file;
    if (descriptor_named(path) >= 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return CERIA_OK;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return report_errno(path, error);
    char found[32] = "";
    const bool is_report =
        read(descriptor, found, strlen(kind->beginning)) > 0 && strcmp(found, kind->beginning) == 0;
    close(descriptor);
    return is_report
               ? CERIA_OK
               : ceria_set_error(
                     error, CERIA_INVALID,
                     "%.500s: the file exists, and a %s replaces only an earlier report of the same kind",
                     path, kind->name);
}

/* An unnamed file leaves nothing behind if the program is killed. It needs the file system's support, and
 * /proc to be given a name. */
static int open_temporary(report_file *file, const char *path, mode_t mode) {
    static atomic_uint serial;
    const size_t bytes = strlen(path) + 64;
    if (!(file->temporary = malloc(bytes)))
        return errno = ENOMEM, -1;
    const size_t folder = (size_t)(strrchr(path, '/') + 1 - path);
    snprintf(file->temporary, folder + 1, "%s", path);
    const int descriptor = access("/proc/self/fd", X_OK) == 0
                               ? open(file->temporary, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
                               : -1;
    snprintf(file->temporary + folder, bytes - folder, ".ceria-report-%ld-%u", (long)getpid(), serial++);
    file->is_unnamed = descriptor >= 0;
    return file->is_unnamed ? descriptor
                            : open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static bool name_temporary(const report_file *file) {
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", fileno(file->stream));
    return fflush(file->stream) == 0 &&
           linkat(AT_FDCWD, source, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0;
}

/* Returns false with errno set. */
static bool open_report(report_file *file, const char *path) {
    *file = (report_file){0};
    const int named = descriptor_named(path);
    int descriptor = named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
    if (ceria__is_replaceable(path) && (descriptor >= 0 || errno == ENOENT)) {
        struct stat earlier;
        const bool replaces = descriptor >= 0 && fstat(descriptor, &earlier) == 0;
        if (descriptor >= 0)
            close(descriptor);
        descriptor = open_temporary(file, path, replaces ? 0600 : 0666);
        /* Either may fail: only root can give a file away, and some file systems have no modes. */
        if (descriptor >= 0 && replaces) {
            const bool has_group = fchown(descriptor, earlier.st_uid, earlier.st_gid) == 0 ||
                                   fchown(descriptor, (uid_t)-1, earlier.st_gid) == 0;
            fchmod(descriptor, earlier.st_mode & (has_group ? 0777 : 0707 | (earlier.st_mode & 07) << 3));
        }
    }
    if (descriptor >= 0 && !(file->stream = fdopen(descriptor, "w")))
        close(descriptor);
    return file->stream;
}

/* Returns true if the file was to be kept and now is. Otherwise errno says why not. */
static bool close_report(report_file *file, const char *path, bool keeps) {
    keeps = keeps && !ferror(file->stream) && (!file->is_unnamed || name_temporary(file));
    int cause = errno;
    const bool is_closed = !file->stream || fclose(file->stream) == 0;
    if (keeps && !(keeps = is_closed && (!file->temporary || rename(file->temporary, path) == 0)))
        cause = errno;
    if (file->temporary && !keeps)
        unlink(file->temporary);
    free(file->temporary);
    errno = cause;
    return keeps;
}

/* Replaces the path of a symbolic link with its target, repeatedly. */
static bool follow_links(char path[PATH_MAX]) {
    char link[PATH_MAX];
    for (int depth = 0; depth < MAX_LINKS; depth++) {
        const ssize_t length = readlink(path, link, sizeof link);
        if (length < 0)
            return true;
        const char *const slash = strrchr(path, '/');
        const size_t kept = slash && link[0] != '/' ? (size_t)(slash + 1 - path) : 0;
        if (kept + (size_t)length >= PATH_MAX)
            return false;
        memcpy(path + kept, link, (size_t)length);
        path[kept + (size_t)length] = '\0';
    }
    return false;
}

/* As realpath, but only the folder need exist. */
static bool find_target(const char *given, char target[PATH_MAX]) {
    char path[PATH_MAX], folder[PATH_MAX];
    if (realpath(given, target))
        return true;
    if (snprintf(path, sizeof path, "%s", given) >= PATH_MAX || !follow_links(path))
        return false;
    const char *const slash = strrchr(path, '/'), *const name = slash ? slash + 1 : path;
    if (snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path) >= PATH_MAX ||
        !realpath(folder, target))
        return false;
    const size_t length = target[1] ? strlen(target) : 0;
    return (size_t)snprintf(target + length, PATH_MAX - length, "/%s", name) < PATH_MAX - length;
}

ceria_status ceria__resolve_report_path(const char *given, const ceria__report_kind *kind, char **path,
                                        ceria_error *error) {
    if (!given)
        return CERIA_OK;
    char folder[PATH_MAX] = "", target[PATH_MAX];
    const bool is_file = ceria__is_replaceable(given), is_descriptor = descriptor_named(given) >= 0;
    const char *const rest = is_file && find_target(given, target) ? target : given;
    if (!is_descriptor && rest[0] != '/' && !getcwd(folder, sizeof folder))
        return report_errno(given, error);
    const size_t bytes = strlen(folder) + strlen(rest) + 2;
    if (!(*path = malloc(bytes)))
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the scheduler's trace");
    snprintf(*path, bytes, "%s%s%s", folder, folder[0] && folder[1] ? "/" : "", rest);
    if (!is_file && !is_descriptor) /* opening a named pipe would wait for its reader */
        return CERIA_OK;
    report_file trial;
    const bool is_writable = open_report(&trial, *path);
    close_report(&trial, *path, false);
    return is_writable ? check_overwrite(given, kind, error) : report_errno(given, error);
}

ceria_status ceria__write_report(const ceria__history *history, const char *path, unsigned number,
                                 const ceria__report_kind *kind, ceria_error *error) {
    if (!ceria__has_run_jobs(history) && descriptor_named(path) >= 0)
        return CERIA_OK; /* a later report could not replace this one */
    char numbered[2 * PATH_MAX], marks[64] = "";
    if (history->tracer->rank > 0)
        snprintf(marks, sizeof marks, ".rank%zu", history->tracer->rank);
    if (number > 1)
        snprintf(marks + strlen(marks), sizeof marks / 2, ".%u", number);
    if (marks[0] && ceria__is_replaceable(path)) {
        const char *const base = strrchr(path, '/') + 1, *const dot = strrchr(base, '.');
        const int stem = dot && dot > base ? (int)(dot - path) : (int)strlen(path);
        snprintf(numbered, sizeof numbered, "%.*s%s%s", stem, path, marks, path + stem);
        path = numbered;
    }
    const ceria_status loss = check_overwrite(path, kind, error);
    if (loss != CERIA_OK)
        return loss;
    report_file file;
    char buffer[FILE_BUFFER_BYTES];
    const bool is_written = open_report(&file, path) &&
                            setvbuf(file.stream, buffer, _IOFBF, sizeof buffer) == 0 &&
                            kind->write(history, file.stream);
    return close_report(&file, path, is_written) ? CERIA_OK : report_errno(path, error);
}
