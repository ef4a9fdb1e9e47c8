/* A history as a table of tasks, with the idle time, the copies and the critical path. */
#include "history.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct row {
    const char *device; /* empty for the workers together */
    ceria__stats sum;
} row;

static int compare_names(const void *left, const void *right) {
    const row *const a = left, *const b = right;
    const int order = strcmp(a->device, b->device);
    return order ? order : strcmp(a->sum.name, b->sum.name);
}

static int compare_times(const void *left, const void *right) {
    const row *const a = left, *const b = right;
    if (strcmp(a->device, b->device) != 0 || a->sum.ticks == b->sum.ticks)
        return compare_names(left, right);
    return a->sum.ticks < b->sum.ticks ? 1 : -1;
}

static size_t gather_rows(const ceria__tracer *tracer, row *rows) {
    size_t count = 0, kept = 0;
    for (const ceria__log *log = tracer->logs; log < tracer->logs + tracer->log_count; log++)
        for (size_t i = 0; i <= CERIA__STATS_SLOTS; i++) {
            const ceria__stats *const stats = i < CERIA__STATS_SLOTS ? log->stats_table[i] : &log->others;
            if (stats && (stats->jobs || stats->ticks))
                rows[count++] = (row){log->device, *stats};
        }
    qsort(rows, count, sizeof *rows, compare_names);
    for (size_t i = 0; i < count; i++) {
        if (!kept || compare_names(&rows[kept - 1], &rows[i]) != 0) {
            rows[kept++] = rows[i];
            continue;
        }
        ceria__stats *const sum = &rows[kept - 1].sum;
        sum->jobs += rows[i].sum.jobs;
        sum->ticks += rows[i].sum.ticks;
        sum->bytes += rows[i].sum.bytes;
        sum->critical_ticks += rows[i].sum.critical_ticks;
    }
    qsort(rows, kept, sizeof *rows, compare_times);
    return kept;
}

static ceria__quantity format(const ceria__history *history, uint64_t ticks) {
    return ticks ? ceria__format_time(ceria__nanoseconds(history, ticks)) : (ceria__quantity){"-"};
}

static void write_row(const ceria__history *history, FILE *file, const row *line) {
    const ceria__stats *const sum = &line->sum;
    fprintf(file, "%10" PRIu64 " %9s %9s %9s %9s  ", sum->jobs, format(history, sum->ticks).text,
            format(history, sum->jobs ? sum->ticks / sum->jobs : 0).text,
            format(history, sum->critical_ticks).text,
            sum->bytes ? ceria__format_bytes(sum->bytes).text : "-");
    ceria__put_text(file, sum->name, CERIA__PLAIN);
    fprintf(file, "%s%s\n", line->device[0] ? " on " : "", line->device);
}

static void write_track(const ceria__history *history, FILE *file, const ceria__log *log) {
    const uint64_t open = history->end_ticks - history->tracer->start_ticks + 1;
    uint64_t busy = log->others.ticks;
    for (size_t i = 0; i < CERIA__STATS_SLOTS; i++)
        busy += log->stats_table[i] ? log->stats_table[i]->ticks : 0;
    const uint64_t idle = busy < open ? open - busy : 0;
    if (log->device[0])
        fputs(log->device, file);
    else
        fprintf(file, "worker %u", log->track);
    fprintf(file, ": idle %s (%u%%)\n", ceria__format_time(ceria__nanoseconds(history, idle)).text,
            (unsigned)(100 * (double)idle / (double)open + 0.5));
}

bool ceria__write_summary(const ceria__history *history, FILE *file) {
    const ceria__tracer *const tracer = history->tracer;
    size_t most = 1;
    for (size_t i = 0; i < tracer->log_count; i++)
        most += tracer->logs[i].stats_count + 1;
    row *const rows = calloc(most, sizeof *rows);
    if (!rows)
        return false;
    const size_t count = gather_rows(tracer, rows);
    if (tracer->rank > 0)
        fprintf(file, "On rank %zu, ", tracer->rank);
    fprintf(file, "Ceria was open for %s\n%10s %9s %9s %9s %9s  task\n",
            format(history, history->end_ticks - tracer->start_ticks).text, "jobs", "time", "each",
            "critical", "bytes");
    uint64_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        write_row(history, file, &rows[i]);
        moved += rows[i].device[0] ? rows[i].sum.bytes : 0;
    }
    free(rows);
    for (const ceria__log *log = tracer->logs; log < tracer->logs + tracer->log_count; log++)
        if (log->track < tracer->worker_count || log->device[0])
            write_track(history, file, log);
    fprintf(file, "moved to and from devices: %s\n", ceria__format_bytes(moved).text);
    fprintf(file, "critical path: %s in %zu of %s%zu jobs\n",
            ceria__format_time(ceria__nanoseconds(history, history->path_ticks)).text, history->path_jobs,
            history->is_cut ? "the first " : "", history->node_count);
    return true;
}
