#include "tracer.h"

#include "../base/memory.h"
#include "report_file.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LOG_MIB = 16, MAX_LOG_MIB = 2048 };

static const ceria__report_kind timeline = {"trace", CERIA__TIMELINE_BEGINNING, ceria__write_timeline},
                                graph = {"job graph", CERIA__DOT_BEGINNING, ceria__write_dot};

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

static bool make_logs(ceria_scheduler *scheduler, ceria__tracer *tracer, unsigned max_devices) {
    tracer->worker_count = scheduler->worker_count;
    tracer->log_count = scheduler->worker_count + max_devices + 1;
    tracer->memory = ceria__zeros(tracer->capacity);
    tracer->logs = ceria__zeros(tracer->log_count * sizeof(ceria__log));
    for (unsigned i = 0; tracer->logs && i < tracer->log_count; i++) {
        ceria__log *const log = &tracer->logs[i];
        log->tracer = tracer;
        log->track = i;
        log->others.name = "(other tasks)";
        log->last_stats = &log->others;
        if (i < scheduler->worker_count)
            scheduler->workers[i].log = log;
    }
    return tracer->memory && tracer->logs;
}

ceria_status ceria__start_tracing(ceria_scheduler *scheduler, const ceria_options *options,
                                  unsigned max_devices, ceria_error *error) {
    const char *const trace = options->trace ? options->trace : variable("CERIA_TRACE");
    const char *const dot = options->dot ? options->dot : variable("CERIA_DOT");
    const char *const stats = variable("CERIA_STATS");
    const bool prints_stats = options->stats || (stats && strcmp(stats, "0") != 0);
    if (!trace && !dot && !prints_stats)
        return CERIA_OK;
    ceria__tracer *const tracer = scheduler->tracer = calloc(1, sizeof *tracer);
    if (!tracer)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the scheduler's trace");
    tracer->prints_stats = prints_stats;
    tracer->numbers_trace = !options->trace;
    tracer->numbers_dot = !options->dot;
    tracer->rank = scheduler->layer ? scheduler->layer->rank : 0;
    tracer->failure = options->report_error;
    ceria_status status = choose_capacity(options, &tracer->capacity, error);
    if (status || (status = ceria__resolve_report_path(trace, &timeline, &tracer->trace, error)) ||
        (status = ceria__resolve_report_path(dot, &graph, &tracer->dot, error)))
        return status;
    if (trace && dot && strcmp(tracer->trace, tracer->dot) == 0 && ceria__is_replaceable(trace))
        return ceria_set_error(error, CERIA_INVALID, "%.500s cannot hold both the trace and the graph",
                               trace);
    if (!make_logs(scheduler, tracer, max_devices))
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the scheduler's trace");
    tracer->has_counter = ceria__has_steady_counter();
    tracer->start_time = ceria__now();
    tracer->start_ticks = ceria__ticks(tracer);
    return CERIA_OK;
}

ceria__log *ceria__log_for_device(ceria__tracer *tracer, unsigned number, const char *name) {
    if (!tracer)
        return NULL;
    ceria__log *const log = &tracer->logs[tracer->worker_count + number];
    snprintf(log->device, sizeof log->device, "%s", name);
    return log;
}

/* ---- Ending ---- */

static ceria_status write_all(const ceria__history *history, ceria_error *error) {
    static atomic_uint schedulers; /* that have run jobs */
    const ceria__tracer *const tracer = history->tracer;
    const bool has_run = ceria__has_run_jobs(history);
    const bool is_numbered = (tracer->trace && tracer->numbers_trace) || (tracer->dot && tracer->numbers_dot);
    /* The environment names one file for all schedulers of a process, so those that ran jobs number theirs.
     */
    const unsigned number = !is_numbered ? 1 : has_run ? ++schedulers : !schedulers;
    ceria_status status = CERIA_OK;
    if (tracer->trace && (number || !tracer->numbers_trace))
        status =
            ceria__write_report(history, tracer->trace, tracer->numbers_trace ? number : 1, &timeline, error);
    if (tracer->dot && (number || !tracer->numbers_dot)) {
        const ceria_status drawn = ceria__write_report(history, tracer->dot, tracer->numbers_dot ? number : 1,
                                                       &graph, status ? NULL : error);
        status = status ? status : drawn;
    }
    flockfile(stderr);
    if (tracer->prints_stats && has_run && !ceria__write_summary(history, stderr) && status == CERIA_OK)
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

void ceria__write_reports(ceria__tracer *tracer) {
    if (!tracer)
        return;
    ceria__history history;
    ceria_error error;
    const ceria_status status =
        ceria__read_history(&history, tracer) && ceria__find_dependencies(&history)
            ? write_without_signal(&history, &error)
            : ceria_set_error(&error, CERIA_NO_MEMORY, "no memory to report what the scheduler did");
    ceria__free_history(&history);
    if (status != CERIA_OK && tracer->failure)
        *tracer->failure = error;
    else if (status != CERIA_OK)
        fprintf(stderr, "ceria: %s\n", error.message);
}

void ceria__free_tracer(ceria__tracer *tracer) {
    if (!tracer)
        return;
    for (size_t i = 0; tracer->logs && i < tracer->log_count; i++)
        for (size_t slot = 0; slot < CERIA__STATS_SLOTS; slot++)
            free(tracer->logs[i].stats_table[slot]);
    ceria__free_zeros(tracer->logs, tracer->log_count * sizeof(ceria__log));
    ceria__free_zeros(tracer->memory, tracer->capacity);
    free(tracer->trace);
    free(tracer->dot);
    free(tracer);
}
