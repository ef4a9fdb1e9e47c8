#include "report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_BUFFER_BYTES = 1 << 16 };

static ceria_status report_errno(const char *path, ceria_error *error) {
    return ceria_set_error(error, errno == ENOMEM ? CERIA_NO_MEMORY : CERIA_SYSTEM_ERROR, "%.500s: %s", path,
                           strerror(errno));
}

/* Refuses to replace a file that is not a report, so that a mistyped name destroys nothing. */
static ceria_status check_overwrite(const char *path, const ceria__report_kind *kind, ceria_error *error) {
    struct stat file;
    if (ceria__descriptor_named(path) >= 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        file.st_size == 0)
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

ceria_status ceria__resolve_report_path(const char *given, const ceria__report_kind *kind, char **path,
                                        ceria_error *error) {
    if (!given)
        return CERIA_OK;
    const bool is_file = ceria__is_replaceable(given), is_descriptor = ceria__descriptor_named(given) >= 0;
    /* The link to an unnamed pipe leads to no path. */
    *path = is_descriptor || (!is_file && given[0] == '/') ? strdup(given) : ceria__resolve_path(given);
    if (!*path)
        return report_errno(given, error);
    if (!is_file && !is_descriptor) /* opening a named pipe would wait for its reader */
        return CERIA_OK;
    ceria__output_file trial;
    const ceria_status status = ceria__open_output(&trial, *path, NULL) ? check_overwrite(given, kind, error)
                                                                        : report_errno(given, error);
    ceria__close_output(&trial);
    return status;
}

ceria_status ceria__write_report(const ceria__history *history, const char *path, unsigned number,
                                 const ceria__report_kind *kind, ceria_error *error) {
    if (!ceria__has_run_jobs(history) && ceria__descriptor_named(path) >= 0)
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
    ceria__output_file file;
    char buffer[FILE_BUFFER_BYTES];
    const bool is_written =
        ceria__open_output(&file, path, NULL) && setvbuf(file.stream, buffer, _IOFBF, sizeof buffer) == 0 &&
        kind->write(history, file.stream) && ceria__flush_output(&file) && ceria__commit_output(&file);
    const ceria_status status = is_written ? CERIA_OK : report_errno(path, error);
    ceria__close_output(&file);
    return status;
}
