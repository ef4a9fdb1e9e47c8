#include "log.h"

#include "../workers/brevity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 16 << 10, PREFETCH_BYTES = 512, MAX_TALLIES = CERIA__TALLY_SLOTS * 3 / 4 };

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

/* ---- Tallies ---- */

static const char *append_name(char **end, const char *name) {
    char *const copy = *end;
    const size_t length = strnlen(name, CERIA__NAME_BYTES - 1);
    memcpy(copy, name, length);
    copy[length] = '\0';
    *end += length + 1;
    return copy;
}

static ceria__tally *make_tally(const char *name, const ceria__job *job) {
    enum { VIEWS = CERIA_MAX_INPUTS + CERIA_MAX_OUTPUTS };
    ceria__tally *const tally = calloc(1, sizeof *tally + (size_t)(1 + VIEWS) * CERIA__NAME_BYTES);
    if (!tally)
        return NULL;
    char *end = (char *)(tally + 1);
    tally->name = append_name(&end, name);
    for (size_t i = 0; job && i < ceria__view_count(job) && i < VIEWS; i++) {
        const ceria_arg *const arg = ceria__span_arg(job, i);
        tally->view_names[i] = arg && arg->name ? append_name(&end, arg->name) : NULL;
    }
    return tally;
}

static bool is_named(const ceria__tally *tally, const char *name) {
    return strncmp(tally->name, name, CERIA__NAME_BYTES - 1) == 0;
}

static __attribute__((noinline)) ceria__tally *find_tally(ceria__log *log, const char *name,
                                                          const ceria__job *job) {
    size_t slot = 0;
    for (size_t i = 0; name[i] && i < CERIA__NAME_BYTES - 1; i++)
        slot = slot * 33 + (unsigned char)name[i];
    ceria__tally **place;
    while (*(place = &log->tallies[slot++ % CERIA__TALLY_SLOTS]) && !is_named(*place, name))
        ;
    if (!*place && log->tally_count < MAX_TALLIES && (*place = make_tally(name, job)))
        log->tally_count++;
    return log->last_tally = *place ? *place : &log->others;
}

static CERIA__INLINE ceria__tally *tally_of(ceria__log *log, const ceria__job *job) {
    return is_named(log->last_tally, job->task->name) ? log->last_tally
                                                      : find_tally(log, job->task->name, job);
}

/* ---- Entries ---- */

static __attribute__((noinline)) bool take_chunk(ceria__log *log, size_t least) {
    ceria__observer *const observer = log->observer;
    const size_t bytes = sizeof(ceria__chunk) + (least > CHUNK_BYTES ? least : CHUNK_BYTES);
    if (ceria__peek(&observer->taken) > observer->capacity)
        return false;
    const size_t offset = atomic_fetch_add(&observer->taken, bytes);
    if (offset + bytes > observer->capacity)
        return false;
    ceria__chunk *const chunk = (ceria__chunk *)(observer->memory + offset);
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

static CERIA__INLINE ceria__entry *add_description(ceria__log *log, ceria__tally *tally,
                                                   const ceria__job *job, ceria__entry_kind kind) {
    const ceria__job *const parent = job->scope->parent;
    const size_t view_count = ceria__view_count(job), wait_count = job->wait_count;
    ceria__entry *const entry =
        add_entry(log, (parent ? sizeof(ceria__job_key) : 0) + wait_count * sizeof(uint64_t) +
                           view_count * sizeof(ceria__area));
    if (!entry)
        return NULL;
    entry->tally = tally;
    entry->job = key_of(job);
    entry->amount = ceria__peek(&job->sequence);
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
    ceria__area *const areas = (ceria__area *)((uint64_t *)next + wait_count);
    for (size_t i = 0; i < view_count; i++) {
        const ceria_span span = ceria__used_span(job, i);
        areas[i] = ceria__span_area(&span);
    }
    return entry;
}

static CERIA__INLINE ceria__entry *add_slice(ceria__log *log, ceria__tally *tally, const ceria__job *job) {
    ceria__entry *const entry = add_entry(log, 0);
    if (entry)
        *entry = (ceria__entry){.tally = tally, .job = key_of(job), .kind = CERIA__SLICE};
    return entry;
}

static CERIA__INLINE ceria__entry *describe(ceria__log *log, ceria__tally *tally, const ceria__job *job,
                                            ceria__entry_kind kind) {
    tally->jobs++;
    if (CERIA__RARELY(job->traits & CERIA__IS_CHORE))
        return add_slice(log, tally, job);
    for (size_t i = 0; i < ceria__view_count(job) && kind != CERIA__REPLAY; i++)
        tally->bytes += job->spans[i].rows * job->spans[i].row_bytes;
    return add_description(log, tally, job, kind);
}

void ceria__log_job(ceria__log *log, const ceria__job *job, ceria__entry_kind kind) {
    ceria__entry *const entry = describe(log, tally_of(log, job), job, kind);
    if (entry)
        entry->start = ceria__ticks(log->observer);
}

/* ---- Slices ---- */

static CERIA__INLINE void begin(ceria__log *log, ceria__slice *slice) {
    slice->outer_ticks = log->nested_ticks;
    log->nested_ticks = 0;
    slice->start = ceria__ticks(log->observer);
}

static CERIA__INLINE void end(ceria__log *log, const ceria__slice *slice) {
    const uint64_t now = ceria__ticks(log->observer), ticks = now > slice->start ? now - slice->start : 1;
    const uint64_t own_ticks = ticks > log->nested_ticks ? ticks - log->nested_ticks : 0;
    log->nested_ticks = slice->outer_ticks + ticks;
    if (slice->tally)
        slice->tally->ticks += own_ticks;
    if (slice->entry) {
        slice->entry->start = slice->start;
        slice->entry->end = slice->start + ticks;
        slice->entry->own_ticks = own_ticks;
    }
}

void ceria__open_slice(ceria__log *log, ceria__slice *slice, const ceria__job *job) {
    slice->tally = job ? tally_of(log, job) : NULL;
    slice->entry = job ? add_slice(log, slice->tally, job) : NULL;
    if (job && log->device[0])
        slice->tally->jobs++;
    begin(log, slice);
}

void ceria__open_copy(ceria__log *log, ceria__slice *slice, bool is_upload, size_t bytes) {
    slice->tally = find_tally(log, is_upload ? "copy to device" : "copy to host", NULL);
    slice->tally->jobs++;
    slice->tally->bytes += bytes;
    if ((slice->entry = add_entry(log, 0)))
        *slice->entry = (ceria__entry){.tally = slice->tally, .amount = bytes, .kind = CERIA__COPY};
    begin(log, slice);
}

void ceria__close_slice(ceria__log *log, const ceria__slice *slice) {
    end(log, slice);
}

ceria_status ceria__call_observed(ceria__seat *seat, ceria__job *job, ceria_call *call, bool is_described,
                                  ceria__body_caller *call_body) {
    ceria__log *const log = seat->log;
    seat->until_sample = 0;
    ceria__slice slice = {.tally = tally_of(log, job)};
    slice.entry =
        is_described ? add_slice(log, slice.tally, job) : describe(log, slice.tally, job, CERIA__JOB);
    const bool is_sampled = log->until_sample-- == 0;
    if (CERIA__RARELY(is_sampled))
        log->until_sample = UINT8_MAX; /* for its children */
    begin(log, &slice);
    const uint64_t start = CERIA__RARELY(is_sampled) ? ceria__now() : 0;
    const ceria_status status = call_body(seat, job, call);
    if (CERIA__RARELY(is_sampled)) {
        ceria__note_sample(seat, job, ceria__now() - start);
        log->until_sample = seat->until_sample;
        seat->until_sample = 0;
    }
    end(log, &slice);
    return status;
}

/* ---- What is not on a lane ---- */

static ceria__log *lock_common_log(ceria__observer *observer) {
    ceria__take_lock(&observer->lock);
    return &observer->logs[observer->log_count - 1];
}

void ceria__log_outcome(ceria__observer *observer, const ceria__job *job, ceria_status status) {
    if (job->traits & CERIA__IS_CHORE)
        return;
    ceria__log *const log = lock_common_log(observer);
    ceria__entry *const entry = add_description(log, tally_of(log, job), job, ceria__kind_of(job));
    if (entry) {
        entry->start = ceria__ticks(observer);
        entry->status = status <= CERIA_TIMEOUT ? status : CERIA_FAILED;
    }
    ceria__unlock(&observer->lock);
}

void ceria__log_buffer(ceria__observer *observer, ceria_buffer *buffer) {
    ceria__log *const log = lock_common_log(observer);
    ceria__entry *const entry = buffer->bytes ? add_entry(log, sizeof(ceria__buffer_note)) : NULL;
    if (entry) {
        *entry = (ceria__entry){.start = ceria__ticks(observer),
                                .tally = &log->others,
                                .amount = ceria__peek(&buffer->scheduler->root.spawned),
                                .kind = CERIA__BUFFER};
        buffer->note = ceria__entry_buffer(entry);
        buffer->note->area = ceria__run_area((uintptr_t)buffer->data, buffer->bytes);
    }
    ceria__unlock(&observer->lock);
}

ceria_view ceria_name_buffer(ceria_view view, const char *name) {
    if (view.buffer && view.buffer->note && name)
        snprintf(view.buffer->note->name, sizeof view.buffer->note->name, "%s", name);
    return view;
}
