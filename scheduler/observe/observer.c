#include "observer.h"

#include "../base/memory.h"
#include "../devices/device.h"
#include "../layer/layered.h"
#include "history.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_LOG_MIB = 16, MAX_LOG_MIB = 2048, FILE_BUFFER_BYTES = 1 << 16 };

/* ---- Files that appear whole or not at all ---- */

typedef struct report_kind {
    const char *name, *beginning;
    ceria__report_writer *write;
} report_kind;

static const report_kind timeline = {"trace", CERIA__TIMELINE_BEGINNING, ceria__write_timeline},
                         graph = {"job graph", CERIA__DOT_BEGINNING, ceria__write_dot};

typedef struct report_file {
    FILE *stream;
    char *draft; /* NULL for a pipe or a device, which cannot be replaced */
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

static bool is_replaceable(const char *path) {
    struct stat file;
    return descriptor_named(path) < 0 &&
           (stat(path, &file) != 0 || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode));
}

static ceria_status report_errno(const char *path, ceria_error *error) {
    return ceria_set_error(error, errno == ENOMEM ? CERIA_NO_MEMORY : CERIA_SYSTEM_ERROR, "%.500s: %s", path,
                           strerror(errno));
}

/* A slip of the name must not cost a program its input or its result. */
static ceria_status check_loss(const char *path, const report_kind *kind, ceria_error *error) {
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
    return is_report ? CERIA_OK
                     : ceria_set_error(error, CERIA_INVALID,
                                       "%.500s: a %s replaces only an earlier report of its kind", path,
                                       kind->name);
}

/* Returns false with errno set. */
static bool open_report(report_file *file, const char *path) {
    static atomic_uint serial;
    *file = (report_file){0};
    const int named = descriptor_named(path);
    int descriptor = named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
    if (is_replaceable(path) && (descriptor >= 0 || errno == ENOENT)) {
        if (descriptor >= 0)
            close(descriptor);
        const size_t bytes = strlen(path) + 64;
        const int folder = (int)(strrchr(path, '/') - path);
        if (!(file->draft = malloc(bytes)))
            return errno = ENOMEM, false;
        snprintf(file->draft, bytes, "%.*s/.ceria-report-%ld-%u", folder, path, (long)getpid(), serial++);
        descriptor = open(file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (descriptor >= 0 && !(file->stream = fdopen(descriptor, "w")))
        close(descriptor);
    return file->stream;
}

/* Returns false, with errno set, unless it is to be kept and could be. */
static bool close_report(report_file *file, const char *path, bool keeps) {
    keeps = keeps && !ferror(file->stream);
    int cause = errno;
    const bool is_closed = !file->stream || fclose(file->stream) == 0;
    if (keeps && !(keeps = is_closed && (!file->draft || rename(file->draft, path) == 0)))
        cause = errno;
    if (file->draft && !keeps)
        unlink(file->draft);
    free(file->draft);
    errno = cause;
    return keeps;
}

/* As realpath, but only the folder need exist. */
static bool find_target(const char *path, char target[PATH_MAX]) {
    if (realpath(path, target))
        return true;
    const char *const slash = strrchr(path, '/'), *const name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path) >= PATH_MAX ||
        !realpath(folder, target))
        return false;
    const size_t length = target[1] ? strlen(target) : 0;
    return (size_t)snprintf(target + length, PATH_MAX - length, "/%s", name) < PATH_MAX - length;
}

/* Fixes where a path leads, whatever the program does later, and finds out now if it cannot be written. */
static ceria_status settle_path(const char *given, const report_kind *kind, char **path, ceria_error *error) {
    if (!given)
        return CERIA_OK;
    char folder[PATH_MAX] = "", target[PATH_MAX];
    const bool is_file = is_replaceable(given), is_descriptor = descriptor_named(given) >= 0;
    const char *const rest = is_file && find_target(given, target) ? target : given;
    if (!is_descriptor && rest[0] != '/' && !getcwd(folder, sizeof folder))
        return report_errno(given, error);
    const size_t bytes = strlen(folder) + strlen(rest) + 2;
    if (!(*path = malloc(bytes)))
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to observe a scheduler");
    snprintf(*path, bytes, "%s%s%s", folder, folder[0] && folder[1] ? "/" : "", rest);
    if (!is_file && !is_descriptor) /* opening a named pipe would wait for its reader */
        return CERIA_OK;
    report_file trial;
    const bool is_writable = open_report(&trial, *path);
    close_report(&trial, *path, false);
    return is_writable ? check_loss(given, kind, error) : report_errno(given, error);
}

/* ---- Starting ---- */

static const char *variable(const char *name) {
    const char *const value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static ceria_status choose_capacity(const ceria_options *options, size_t *bytes, ceria_error *error) {
    const char *const text = options->log_bytes ? NULL : variable("CERIA_LOG_MIB");
    char *end = NULL;
    const unsigned long mebibytes = text ? strtoul(text, &end, 10) : DEFAULT_LOG_MIB;
    if ((text && *end) || mebibytes < 1 || mebibytes > MAX_LOG_MIB ||
        options->log_bytes > (size_t)MAX_LOG_MIB << 20)
        return ceria_set_error(error, CERIA_INVALID, "%s must be from 1 to %d MiB",
                               text ? "CERIA_LOG_MIB" : "log_bytes", MAX_LOG_MIB);
    *bytes = options->log_bytes ? options->log_bytes : (size_t)mebibytes << 20;
    return CERIA_OK;
}

static bool make_logs(ceria_scheduler *scheduler, ceria__observer *observer) {
    observer->seat_count = scheduler->seat_count;
    observer->log_count = scheduler->seat_count + CERIA__MAX_DEVICES + 1;
    observer->memory = ceria__zeros(observer->capacity);
    observer->logs = ceria__zeros(observer->log_count * sizeof(ceria__log));
    for (unsigned i = 0; observer->logs && i < observer->log_count; i++) {
        ceria__log *const log = &observer->logs[i];
        log->observer = observer;
        log->lane = i;
        log->others.name = "(other tasks)";
        log->last_tally = &log->others;
        if (i < scheduler->seat_count)
            scheduler->seats[i].log = log;
    }
    return observer->memory && observer->logs;
}

ceria_status ceria__start_observing(ceria_scheduler *scheduler, const ceria_options *options,
                                    ceria_error *error) {
    const char *const trace = options->trace ? options->trace : variable("CERIA_TRACE");
    const char *const dot = options->dot ? options->dot : variable("CERIA_DOT");
    const char *const stats = variable("CERIA_STATS");
    const bool prints_stats = options->stats || (stats && strcmp(stats, "0") != 0);
    if (!trace && !dot && !prints_stats)
        return CERIA_OK;
    ceria__observer *const observer = scheduler->observer = calloc(1, sizeof *observer);
    if (!observer)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to observe a scheduler");
    observer->prints_stats = prints_stats;
    observer->numbers_trace = !options->trace;
    observer->numbers_dot = !options->dot;
    observer->rank = scheduler->layer ? scheduler->layer->rank : 0;
    observer->failure = options->report_error;
    ceria_status status = choose_capacity(options, &observer->capacity, error);
    if (status || (status = settle_path(trace, &timeline, &observer->trace, error)) ||
        (status = settle_path(dot, &graph, &observer->dot, error)))
        return status;
    if (trace && dot && strcmp(observer->trace, observer->dot) == 0 && is_replaceable(trace))
        return ceria_set_error(error, CERIA_INVALID, "%.500s cannot hold both the trace and the graph",
                               trace);
    if (!make_logs(scheduler, observer))
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to observe a scheduler");
    observer->has_counter = ceria__has_steady_counter();
    observer->start_time = ceria__now();
    observer->start_ticks = ceria__ticks(observer);
    return CERIA_OK;
}

ceria__log *ceria__log_for_device(ceria__observer *observer, unsigned number, const char *name) {
    if (!observer)
        return NULL;
    ceria__log *const log = &observer->logs[observer->seat_count + number];
    snprintf(log->device, sizeof log->device, "%s", name);
    return log;
}

/* ---- Ending ---- */

static bool has_run_jobs(const ceria__history *history) {
    return history->node_count > 0 || history->is_cut;
}

/* The environment names one file for all the schedulers of a process. Those that ran jobs take numbers in
 * turn, and from the second on the number goes before the extension. So does a rank. */
static ceria_status write_report(const ceria__history *history, const char *path, unsigned number,
                                 const report_kind *kind, ceria_error *error) {
    if (!has_run_jobs(history) && descriptor_named(path) >= 0)
        return CERIA_OK; /* a later report could not replace this one */
    char numbered[2 * PATH_MAX], marks[64] = "";
    if (history->observer->rank > 0)
        snprintf(marks, sizeof marks, ".rank%zu", history->observer->rank);
    if (number > 1)
        snprintf(marks + strlen(marks), sizeof marks / 2, ".%u", number);
    if (marks[0] && is_replaceable(path)) {
        const char *const base = strrchr(path, '/') + 1, *const dot = strrchr(base, '.');
        const int stem = dot && dot > base ? (int)(dot - path) : (int)strlen(path);
        snprintf(numbered, sizeof numbered, "%.*s%s%s", stem, path, marks, path + stem);
        path = numbered;
    }
    const ceria_status loss = check_loss(path, kind, error);
    if (loss != CERIA_OK)
        return loss;
    report_file file;
    char buffer[FILE_BUFFER_BYTES];
    const bool is_written = open_report(&file, path) &&
                            setvbuf(file.stream, buffer, _IOFBF, sizeof buffer) == 0 &&
                            kind->write(history, file.stream);
    return close_report(&file, path, is_written) ? CERIA_OK : report_errno(path, error);
}

static ceria_status write_all(const ceria__history *history, ceria_error *error) {
    static atomic_uint schedulers; /* that have run jobs */
    const ceria__observer *const observer = history->observer;
    const bool has_run = has_run_jobs(history);
    const bool is_numbered =
        (observer->trace && observer->numbers_trace) || (observer->dot && observer->numbers_dot);
    const unsigned number = !is_numbered ? 1 : has_run ? ++schedulers : !schedulers;
    ceria_status status = CERIA_OK;
    if (observer->trace && (number || !observer->numbers_trace))
        status =
            write_report(history, observer->trace, observer->numbers_trace ? number : 1, &timeline, error);
    if (observer->dot && (number || !observer->numbers_dot)) {
        const ceria_status drawn = write_report(history, observer->dot, observer->numbers_dot ? number : 1,
                                                &graph, status ? NULL : error);
        status = status ? status : drawn;
    }
    flockfile(stderr);
    if (observer->prints_stats && has_run && !ceria__write_summary(history, stderr) && status == CERIA_OK)
        status = ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the statistics");
    funlockfile(stderr);
    return status;
}

/* A closed pipe is an error, and not a signal that ends the program. */
static ceria_status write_without_signal(const ceria__history *history, ceria_error *error) {
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    const ceria_status status = write_all(history, error);
    if (!sigismember(&before, SIGPIPE))
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

void ceria__write_reports(ceria__observer *observer) {
    if (!observer)
        return;
    ceria__history history;
    ceria_error error;
    const ceria_status status =
        ceria__read_history(&history, observer)
            ? write_without_signal(&history, &error)
            : ceria_set_error(&error, CERIA_NO_MEMORY, "no memory to report what the scheduler did");
    ceria__free_history(&history);
    if (status != CERIA_OK && observer->failure)
        *observer->failure = error;
    else if (status != CERIA_OK)
        fprintf(stderr, "ceria: %s\n", error.message);
}

void ceria__free_observer(ceria__observer *observer) {
    if (!observer)
        return;
    for (size_t i = 0; observer->logs && i < observer->log_count; i++)
        for (size_t slot = 0; slot < CERIA__TALLY_SLOTS; slot++)
            free(observer->logs[i].tallies[slot]);
    ceria__free_zeros(observer->logs, observer->log_count * sizeof(ceria__log));
    ceria__free_zeros(observer->memory, observer->capacity);
    free(observer->trace);
    free(observer->dot);
    free(observer);
}
