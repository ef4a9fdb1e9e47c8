#include "log.h"

#include "../core/footprint.h"
#include "../core/granularity.h"
#include "../core/updates.h"
#include "../core/work.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 16 << 10, PREFETCH_BYTES = 512, MAX_STATS_TABLE = CERIA__STATS_SLOTS * 3 / 4 };

bool ceria__has_steady_counter(void) {
    char source[8] = "";
#if defined(__x86_64__)
    /* Linux uses the counter only if it is steady, and the same on all cores. */
    FILE *const file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    if (file && !fgets(source, sizeof source, file))
        source[0] = '\0';
    if (file)
        fclose(file);
#endif
    return strcmp(source, "tsc\n") == 0;
}

/* ---- Statistics ---- */

static const char *append_name(char **end, const char *name) {
    char *const copy = *end;
    const size_t length = strnlen(name, CERIA__NAME_BYTES - 1);
    memcpy(copy, name, length);
    copy[length] = '\0';
    *end += length + 1;
    return copy;
}

static ceria__stats *make_stats(const char *name, const ceria__job *job) {
    ceria__stats *const stats =
        calloc(1, sizeof *stats + (size_t)(1 + CERIA__NOTED_VIEWS) * CERIA__NAME_BYTES);
    if (!stats)
        return NULL;
    char *end = (char *)(stats + 1);
    stats->name = append_name(&end, name);
    for (size_t i = 0; job && i < ceria__view_count(job) && i < CERIA__NOTED_VIEWS; i++) {
        const ceria_arg *const arg = ceria__span_arg(job, i);
        stats->view_names[i] = arg && arg->name ? append_name(&end, arg->name) : NULL;
    }
    return stats;
}

static bool is_named(const ceria__stats *stats, const char *name) {
    return strncmp(stats->name, name, CERIA__NAME_BYTES - 1) == 0;
}

static __attribute__((noinline)) ceria__stats *find_stats(ceria__log *log, const char *name,
                                                          const ceria__job *job) {
    size_t slot = 0;
    for (size_t i = 0; name[i] && i < CERIA__NAME_BYTES - 1; i++)
        slot = slot * 33 + (unsigned char)name[i];
    ceria__stats **place;
    while (*(place = &log->stats_table[slot++ % CERIA__STATS_SLOTS]) && !is_named(*place, name))
        ;
    if (!*place && log->stats_count < MAX_STATS_TABLE && (*place = make_stats(name, job)))
        log->stats_count++;
    return log->last_stats = *place ? *place : &log->others;
}

static CERIA__INLINE ceria__stats *stats_of(ceria__log *log, const ceria__job *job) {
    return is_named(log->last_stats, job->task->name) ? log->last_stats
                                                      : find_stats(log, job->task->name, job);
}

/* ---- Entries ---- */

static __attribute__((noinline)) bool take_chunk(ceria__log *log, size_t least) {
    ceria__tracer *const tracer = log->tracer;
    const size_t bytes = sizeof(ceria__chunk) + (least > CHUNK_BYTES ? least : CHUNK_BYTES);
    if (ceria__load_relaxed(&tracer->taken) > tracer->capacity)
        return false;
    const size_t offset = atomic_fetch_add(&tracer->taken, bytes);
    if (offset + bytes > tracer->capacity)
        return false;
    ceria__chunk *const chunk = (ceria__chunk *)(tracer->memory + offset);
    *chunk = (ceria__chunk){bytes, log};
    log->next = (char *)(chunk + 1);
    log->end = (char *)chunk + bytes;
    return true;
}

/* Zeros, with `more` bytes after it; or NULL when the memory is used up. */
static CERIA__INLINE ceria__entry *add_entry(ceria__log *log, size_t more) {
    const size_t bytes = sizeof(ceria__entry) + more;
    if (CERIA__RARELY((uintptr_t)log->end - (uintptr_t)log->next < bytes) && !take_chunk(log, bytes))
        return NULL;
    ceria__entry *const entry = (ceria__entry *)log->next;
    log->next += bytes;
    __builtin_prefetch(log->next + PREFETCH_BYTES, 1);
    return entry;
}

static CERIA__INLINE ceria__job_key key_of(const ceria__job *job) {
    return (ceria__job_key){job->scope->owner + job->scope->round * 0x9e3779b97f4a7c15U, ceria__job_id(job)};
}

static CERIA__INLINE ceria__entry *add_description(ceria__log *log, ceria__stats *stats,
                                                   const ceria__job *job, ceria__entry_kind kind) {
    const ceria__job *const parent = job->scope->parent;
    const size_t view_count = ceria__view_count(job), wait_count = job->wait_count;
    ceria__entry *const entry =
        add_entry(log, (parent ? sizeof(ceria__job_key) : 0) + wait_count * sizeof(uint64_t) +
                           view_count * sizeof(ceria_area));
    if (!entry)
        return NULL;
    entry->stats = stats;
    entry->job = key_of(job);
    entry->amount = ceria__load_relaxed(&job->sequence);
    entry->in_count = job->in_count;
    entry->out_count = job->out_count;
    entry->wait_count = (unsigned)wait_count;
    entry->status = CERIA_OK; /* so that the bits are stored together, without reading them first */
    entry->kind = kind;
    entry->has_parent = parent != NULL;
    ceria__job_key *next = ceria__entry_parent(entry);
    if (parent)
        *next++ = key_of(parent);
    volatile uint64_t *const waits = (uint64_t *)next; /* or the few would be copied by a call of memcpy */
    for (size_t i = 0; i < wait_count; i++)
        waits[i] = ceria__job_waits(job)[i];
    ceria_area *const areas = (ceria_area *)((uint64_t *)next + wait_count);
    for (size_t i = 0; i < view_count; i++) {
        const ceria_span span = ceria__used_span(job, i);
        areas[i] = ceria_span_area(&span);
    }
    for (size_t i = job->in_count; CERIA__RARELY(job->flags & CERIA__UPDATES) && i < view_count; i++)
        if (ceria__update_flags(job, i) && ceria__reads_span(job, i))
            areas[i].begin |= CERIA__COMMUTES;
    return entry;
}

static CERIA__INLINE ceria__entry *add_slice(ceria__log *log, ceria__stats *stats, const ceria__job *job) {
    ceria__entry *const entry = add_entry(log, 0);
    if (entry)
        *entry = (ceria__entry){.stats = stats, .job = key_of(job), .kind = CERIA__SLICE};
    return entry;
}

static CERIA__INLINE ceria__entry *describe(ceria__log *log, ceria__stats *stats, const ceria__job *job,
                                            ceria__entry_kind kind) {
    stats->jobs++;
    if (CERIA__RARELY(job->kind == CERIA__INTERNAL_JOB))
        return add_slice(log, stats, job);
    for (size_t i = 0; i < ceria__view_count(job) && kind != CERIA__REPLAY; i++)
        stats->bytes += job->spans[i].rows * job->spans[i].row_bytes;
    return add_description(log, stats, job, kind);
}

void ceria__log_job_as(ceria__log *log, const ceria__job *job, ceria__entry_kind kind) {
    ceria__entry *const entry = describe(log, stats_of(log, job), job, kind);
    if (entry)
        entry->start = ceria__ticks(log->tracer);
}

static ceria__entry_kind kind_of(const ceria__job *job) {
    return job->kind == CERIA__REPLAY_JOB ? CERIA__REPLAY : CERIA__JOB;
}

void ceria__log_job(ceria__log *log, const ceria__job *job) {
    ceria__log_job_as(log, job, kind_of(job));
}

/* ---- Slices ---- */

static CERIA__INLINE void begin(ceria__log *log, ceria__slice *slice) {
    slice->outer_ticks = log->nested_ticks;
    log->nested_ticks = 0;
    slice->start = ceria__ticks(log->tracer);
}

static CERIA__INLINE void end(ceria__log *log, const ceria__slice *slice) {
    const uint64_t now = ceria__ticks(log->tracer), ticks = now > slice->start ? now - slice->start : 1;
    const uint64_t own_ticks = ticks > log->nested_ticks ? ticks - log->nested_ticks : 0;
    log->nested_ticks = slice->outer_ticks + ticks;
    if (slice->stats)
        slice->stats->ticks += own_ticks;
    if (slice->entry) {
        slice->entry->start = slice->start;
        slice->entry->end = slice->start + ticks;
        slice->entry->own_ticks = own_ticks;
    }
}

void ceria__open_slice(ceria__log *log, ceria__slice *slice, const ceria__job *job) {
    slice->stats = job ? stats_of(log, job) : NULL;
    slice->entry = job ? add_slice(log, slice->stats, job) : NULL;
    if (job && log->device[0])
        slice->stats->jobs++;
    begin(log, slice);
}

void ceria__open_copy(ceria__log *log, ceria__slice *slice, bool is_upload, size_t bytes) {
    slice->stats = find_stats(log, is_upload ? "copy to device" : "copy to host", NULL);
    slice->stats->jobs++;
    slice->stats->bytes += bytes;
    if ((slice->entry = add_entry(log, 0)))
        *slice->entry = (ceria__entry){.stats = slice->stats, .amount = bytes, .kind = CERIA__COPY};
    begin(log, slice);
}

void ceria__close_slice(ceria__log *log, const ceria__slice *slice) {
    end(log, slice);
}

void ceria__close_past_slice(ceria__log *log, const ceria__slice *slice, uint64_t start, uint64_t end) {
    const ceria__tracer *const tracer = log->tracer;
    const double rate = (double)(ceria__ticks(tracer) - tracer->start_ticks) /
                        (double)(ceria__now() - tracer->start_time + 1);
    const uint64_t ticks = 1 + (uint64_t)(rate * (double)(end - start));
    slice->stats->ticks += ticks;
    if (slice->entry) {
        slice->entry->start = tracer->start_ticks + (uint64_t)(rate * (double)(start - tracer->start_time));
        slice->entry->end = slice->entry->start + ticks;
        slice->entry->own_ticks = ticks;
    }
}

ceria_status ceria__call_traced(ceria__worker *worker, ceria__job *job, ceria_call *call, bool is_logged) {
    ceria__log *const log = worker->log;
    worker->until_sample = 0;
    ceria__slice slice = {.stats = stats_of(log, job)};
    slice.entry = is_logged ? add_slice(log, slice.stats, job) : describe(log, slice.stats, job, CERIA__JOB);
    const bool is_sampled = log->until_sample-- == 0;
    if (CERIA__RARELY(is_sampled))
        log->until_sample = UINT8_MAX; /* for its children */
    begin(log, &slice);
    const uint64_t start = CERIA__RARELY(is_sampled) ? ceria__now() : 0;
    const ceria_status status = ceria__call_body(worker, job, call);
    if (CERIA__RARELY(is_sampled)) {
        ceria__note_sample(worker, job, ceria__now() - start);
        log->until_sample = worker->until_sample;
        worker->until_sample = 0;
    }
    end(log, &slice);
    return status;
}

/* ---- What is not on a track ---- */

static ceria__log *lock_common_log(ceria__tracer *tracer) {
    ceria__take_lock(&tracer->lock);
    return &tracer->logs[tracer->log_count - 1];
}

void ceria__log_outcome(ceria__tracer *tracer, const ceria__job *job, ceria_status status) {
    if (job->kind == CERIA__INTERNAL_JOB)
        return;
    ceria__log *const log = lock_common_log(tracer);
    ceria__entry *const entry = add_description(log, stats_of(log, job), job, kind_of(job));
    if (entry) {
        entry->start = ceria__ticks(tracer);
        entry->status = status <= CERIA_TIMEOUT ? status : CERIA_FAILED;
    }
    ceria__unlock(&tracer->lock);
}

void ceria__log_buffer(ceria__tracer *tracer, ceria_buffer *buffer) {
    ceria__log *const log = lock_common_log(tracer);
    ceria__entry *const entry = buffer->bytes ? add_entry(log, sizeof(ceria__buffer_note)) : NULL;
    if (entry) {
        *entry = (ceria__entry){.start = ceria__ticks(tracer),
                                .stats = &log->others,
                                .amount = ceria__load_relaxed(&buffer->scheduler->root.spawned),
                                .kind = CERIA__BUFFER};
        buffer->note = ceria__entry_buffer(entry);
        buffer->note->area = ceria__run_area((uintptr_t)buffer->data, buffer->bytes);
    }
    ceria__unlock(&tracer->lock);
}

ceria_view ceria_name_buffer(ceria_view view, const char *name) {
    const ceria_buffer *const buffer = ceria__buffer_of(&view);
    if (ceria__is_gone(&view))
        ceria_refuse(buffer->scheduler,
                     &(ceria_error){CERIA_INVALID, "ceria_name_buffer was given a view of a freed buffer"});
    else if (buffer && buffer->note && name)
        snprintf(buffer->note->name, sizeof buffer->note->name, "%s", name);
    return view;
}
