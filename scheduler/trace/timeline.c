/* A history as trace-event JSON, for Perfetto. Tracks are its threads, and dependencies its flows. */
#include "history.h"
#include "text.h"

#include <string.h>

/* Events are put together by hand, since printf would take several times as long as all the rest. */
enum { EVENT_BYTES = CERIA__TEXT_BYTES + 512 };

static CERIA__INLINE char *append_field(char *end, const char *before, uint64_t number, unsigned decimals) {
    return ceria__append_number(stpcpy(end, before), number, decimals);
}

static uint64_t time_of(const ceria__history *history, uint64_t ticks) {
    const uint64_t start = history->tracer->start_ticks;
    return ceria__nanoseconds(history, ticks > start ? ticks - start : 0);
}

/* Each device has a second track, for its copies. */
static unsigned thread_of(const ceria__log *log, bool is_copy) {
    const unsigned workers = log->tracer->worker_count;
    return 1 + (log->track < workers ? log->track : 2 * log->track - workers + is_copy);
}

/* Begins an event where the slice does. */
static char *begin_event(const ceria__history *history, char *end, char phase,
                         const ceria__timed_slice *slice) {
    end = stpcpy(end, ",\n{\"ph\":\"");
    *end++ = phase;
    end = append_field(end, "\",\"pid\":0,\"tid\":", thread_of(slice->log, slice->entry->kind == CERIA__COPY),
                       0);
    return append_field(end, ",\"ts\":", time_of(history, slice->entry->start), 3);
}

static void name_track(FILE *file, const ceria__log *log, bool is_copy) {
    fprintf(file, ",\n{\"ph\":\"M\",\"pid\":0,\"tid\":%u,\"name\":\"thread_name\",\"args\":{\"name\":\"",
            thread_of(log, is_copy));
    if (log->device[0])
        ceria__put_text(file, log->device, CERIA__JSON);
    else
        fprintf(file, "worker %u", log->track);
    fputs(is_copy ? " copies\"}}" : "\"}}", file);
}

static const char *category_of(const ceria__timed_slice *slice) {
    if (!slice->node)
        return slice->entry->kind == CERIA__COPY ? "copy" : "internal";
    const unsigned kind = slice->node->entry->kind;
    return kind == CERIA__LEADER || kind == CERIA__FOLLOWER ? "fused" : "job";
}

static void write_slice(const ceria__history *history, FILE *file, const ceria__timed_slice *slice) {
    const ceria__entry *const entry = slice->entry;
    const uint64_t duration = time_of(history, entry->end) - time_of(history, entry->start);
    char event[EVENT_BYTES], *end = begin_event(history, event, 'X', slice);
    end = append_field(end, ",\"dur\":", duration ? duration : 1, 3);
    end = stpcpy(stpcpy(stpcpy(end, ",\"cat\":\""), category_of(slice)), "\",\"name\":\"");
    end = stpcpy(ceria__append_text(end, entry->stats->name, CERIA__JSON), "\",\"args\":{");
    if (entry->kind == CERIA__COPY)
        end = append_field(end, "\"bytes\":", entry->amount, 0);
    if (slice->node)
        end = append_field(end, "\"job\":", slice->node->number, 0);
    if (slice->node && slice->node->is_critical)
        end = stpcpy(end, ",\"critical\":true");
    if (slice->node && slice->node->status != CERIA_OK)
        end += sprintf(end, ",\"status\":\"%s\"", ceria_status_text(slice->node->status));
    fwrite(event, 1, (size_t)(stpcpy(end, "}}") - event), file);
}

static void write_arrow(const ceria__history *history, FILE *file, const ceria__timed_slice *from,
                        const ceria__timed_slice *to, size_t *count) {
    if (!from || !to || from->entry->start >= to->entry->start)
        return;
    char events[EVENT_BYTES], *end = begin_event(history, events, 's', from);
    end = append_field(end, ",\"cat\":\"order\",\"name\":\"edge\",\"id\":", ++*count, 0);
    end = begin_event(history, stpcpy(end, "}"), 'f', to);
    end = append_field(end, ",\"cat\":\"order\",\"name\":\"edge\",\"bp\":\"e\",\"id\":", *count, 0);
    fwrite(events, 1, (size_t)(stpcpy(end, "}") - events), file);
}

/* Fused jobs overlap in time, so their arrows join their first tiles. */
static void write_arrows(const ceria__history *history, FILE *file) {
    size_t count = 0;
    for (size_t i = 0; i < history->edge_count; i++) {
        const ceria__edge *const edge = &history->edges[i];
        const ceria__node *const from = edge->from, *const to = edge->to;
        if (to->entry && to->first && from->last && !(i && edge[-1].from == from && edge[-1].to == to))
            write_arrow(history, file,
                        from->last->entry->start < to->first->entry->start ? from->last : from->first,
                        to->first, &count);
    }
    /* To the children that wait for nothing else, where they do not lie inside their parent's slice. */
    for (const ceria__node *node = history->nodes; node < history->nodes + history->node_count; node++)
        for (const ceria__sibling_group *group = node->groups; group && node->first; group = group->next)
            for (const ceria__node *child = group->first; child < group->end; child++)
                if (!child->before_on_path && child->first &&
                    (child->first->log != node->first->log ||
                     (group == node->groups && child->first->entry->start > node->first->entry->end)))
                    write_arrow(history, file, node->first, child->first, &count);
}

bool ceria__write_timeline(const ceria__history *history, FILE *file) {
    const ceria__tracer *const tracer = history->tracer;
    fprintf(file,
            CERIA__TIMELINE_BEGINNING
            ":\"ns\",\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"pid\":0,\"name\":\"process_name\",\"args\":{\"name\":\"Ceria%s\"}}",
            history->is_cut ? ", until its log was full" : "");
    for (const ceria__log *log = tracer->logs; log < tracer->logs + tracer->log_count; log++) {
        if (log->track < tracer->worker_count || log->device[0])
            name_track(file, log, false);
        if (log->device[0])
            name_track(file, log, true);
    }
    for (size_t i = 0; i < history->slice_count; i++)
        write_slice(history, file, &history->slices[i]);
    write_arrows(history, file);
    fputs("\n]}\n", file);
    return true;
}
