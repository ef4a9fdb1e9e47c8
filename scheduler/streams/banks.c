/* Streams and their banks.
 *
 * Sealing an item spawns a fence: an internal job that writes the whole bank, and so follows every job
 * that uses it. The stream itself is stored in a buffer, and each fence also writes its bank's record
 * there. So freeing the stream is ordered after all fences. */
#include "banks.h"

#include "../core/buffer.h"
#include "../core/spawn.h"
#include "../devices/coherence.h"

#include <inttypes.h>

enum { DEFAULT_BANKS = 4, ORIGIN_ALIGNMENT = 4096 };

/* A bank is CLAIMED while a thread moves it from one of the other states to the next. */
typedef enum bank_state { FREE, TAKEN, SEALED, CLAIMED } bank_state;

typedef struct bank_record {
    ceria_stream *stream;
    ceria_buffer *buffers[CERIA_BANK_BUFFERS];

    /* Under the stream's lock. */
    uint64_t generation; /* that is taken, or is the next to be */
    bank_state state;
    uint64_t fence; /* of the last sealed item, until its outcome has been reported */

    bool is_poisoned; /* written by the fence */
} bank_record;

struct ceria_stream {
    ceria_scheduler *scheduler;
    ceria_view own_bytes;
    ceria_stream_options options;
    ceria__lock lock;
    ceria__event_count changed;
    bank_record banks[];
};

ceria_status ceria__check_stream_caller(ceria_scheduler *scheduler, ceria_error *error) {
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    if (scheduler->layer)
        return ceria_set_error(error, CERIA_INVALID, "streams cannot be used on several ranks");
    const ceria__frame *const frame = ceria__frame_in(scheduler);
    return frame && (!frame->is_callback || frame->scope->depth)
               ? ceria_set_error(error, CERIA_INVALID, "a body may not use a stream")
               : CERIA_OK;
}

static ceria_status check_stream(const ceria_stream *stream, ceria_error *error) {
    return stream ? ceria__check_stream_caller(stream->scheduler, error)
                  : ceria_set_error(error, CERIA_INVALID, "there is no stream");
}

static bank_record *bank_of(ceria_stream *stream, uint64_t item) {
    return &stream->banks[item % stream->options.banks];
}

static ceria_view view_of(ceria_buffer *buffer) {
    return (ceria_view){ceria__load_relaxed(&buffer->handle), ceria__load_relaxed(&buffer->origin),
                        buffer->bytes, 1, 0};
}

static ceria_span span_of(const ceria_buffer *buffer) {
    return (ceria_span){buffer->data, buffer->bytes, 1, 0};
}

/* An empty buffer orders nothing, so a fence may run after it has been freed. */
static bool is_used(const bank_record *bank, size_t index) {
    return bank->stream->options.bytes[index] > 0;
}

static ceria_status hand_back(const bank_record *bank, ceria_error *error) {
    ceria_status status = CERIA_OK;
    for (size_t i = 0; i < CERIA_BANK_BUFFERS && status == CERIA_OK; i++)
        if (is_used(bank, i) && bank->stream->options.is_for_jobs[i])
            ceria__await_users(bank->buffers[i]);
        else if (is_used(bank, i))
            status = ceria__hand_back(bank->buffers[i], error);
    return status;
}

/* ---- Opening and freeing ---- */

static bool init_bank(ceria_stream *stream, bank_record *bank, ceria_error *error) {
    bank->stream = stream;
    for (size_t i = 0; i < CERIA_BANK_BUFFERS; i++) {
        const ceria_view view = ceria_alloc(stream->scheduler, stream->options.bytes[i]);
        if (!(bank->buffers[i] = ceria__buffer_of(&view))) {
            ceria__report_job(&stream->scheduler->root, 0, error);
            return false;
        }
        bank->buffers[i]->is_of_bank = true;
    }
    return hand_back(bank, error) == CERIA_OK;
}

ceria_stream *ceria_open_stream(ceria_scheduler *scheduler, const ceria_stream_options *options,
                                ceria_error *error) {
    if (ceria__check_stream_caller(scheduler, error) != CERIA_OK)
        return NULL;
    if (!options || options->banks > CERIA_MAX_BANKS) {
        ceria_set_error(error, CERIA_INVALID, "a stream needs options, and at most %d banks",
                        CERIA_MAX_BANKS);
        return NULL;
    }
    const unsigned count = options->banks ? options->banks : DEFAULT_BANKS;
    const ceria_view own_bytes = ceria_alloc(scheduler, sizeof(ceria_stream) + count * sizeof(bank_record));
    if (!own_bytes.buffer) {
        ceria__report_job(&scheduler->root, 0, error);
        return NULL;
    }
    ceria_stream *const stream = (ceria_stream *)ceria__buffer_of(&own_bytes)->data;
    stream->scheduler = scheduler;
    stream->own_bytes = own_bytes;
    stream->options = *options;
    stream->options.banks = count;
    ceria__event_init(&stream->changed);
    for (unsigned i = 0; i < count; i++)
        if (!init_bank(stream, &stream->banks[i], error)) {
            ceria_free_stream(stream);
            return NULL;
        }
    return stream;
}

void ceria_free_stream(ceria_stream *stream) {
    if (!stream || !ceria__is_usable(stream->scheduler))
        return;
    for (unsigned i = 0; i < stream->options.banks; i++)
        for (size_t j = 0; j < CERIA_BANK_BUFFERS && stream->banks[i].buffers[j]; j++) {
            stream->banks[i].buffers[j]->is_of_bank = false;
            ceria_free(stream->scheduler, view_of(stream->banks[i].buffers[j]));
        }
    ceria__event_destroy(&stream->changed);
    ceria_free(stream->scheduler, stream->own_bytes);
}

/* ---- Fences ---- */

static ceria_status run_fence(const ceria_call *call) {
    bank_record *const bank = *(bank_record *const *)call->params;
    const ceria__job *const job = ceria__innermost->job;
    bank->is_poisoned = ceria__will_be_skipped(job);
    for (size_t i = 0; i < CERIA_BANK_BUFFERS; i++)
        bank->is_poisoned |= is_used(bank, i) && atomic_exchange(&bank->buffers[i]->was_poisoned, false);
    const ceria_status status = hand_back(bank, call->error);
    ceria__write_back_freed(call->scheduler);
    return status;
}

/* A job that names its buffers waits for them on devices without holding a worker. */
static void add_view(ceria__descriptor *fence, unsigned *count, ceria_buffer *buffer, ceria_span span) {
    const size_t index = fence->in_count + fence->out_count;
    fence->buffers[index] = buffer->scheduler->checks ? NULL : buffer;
    fence->spans[index] = span;
    ++*count;
}

/* A buffer that is only for jobs must not be downloaded. So an empty input names it, and its output names the
 * stream's own buffer, which no device has. */
static ceria_status spawn_fence(bank_record *bank, ceria_handle *handle, ceria_error *error) {
    static const ceria_task task = {.name = "bank", .params_size = sizeof(void *), .run = run_fence};
    const ceria_job source = {.params = &bank};
    const bool *const is_for_jobs = bank->stream->options.is_for_jobs;
    ceria_buffer *const own = ceria__buffer_of(&bank->stream->own_bytes);
    ceria__descriptor descriptor = {.source = &source, .task = &task, .kind = CERIA__INTERNAL_JOB};
    for (size_t i = 0; i < CERIA_BANK_BUFFERS; i++)
        if (is_used(bank, i) && is_for_jobs[i])
            add_view(&descriptor, &descriptor.in_count, bank->buffers[i],
                     (ceria_span){bank->buffers[i]->data, 0, 1, 0});
    for (size_t i = 0; i < CERIA_BANK_BUFFERS; i++)
        if (is_used(bank, i))
            add_view(&descriptor, &descriptor.out_count, is_for_jobs[i] ? own : bank->buffers[i],
                     span_of(bank->buffers[i]));
    add_view(&descriptor, &descriptor.out_count, own, (ceria_span){bank, sizeof *bank, 1, 0});
    return ceria__submit_here(bank->stream->scheduler, &descriptor, handle, error);
}

/* Reports all failures in a bank whose fence has ended, so that no later job is skipped for them. Returns the
 * first. */
static ceria_status report_outcome(const bank_record *bank, uint64_t fence, ceria_error *error) {
    ceria__scope *const root = &bank->stream->scheduler->root;
    ceria_status status = fence ? ceria__report_job(root, fence, error) : CERIA_OK;
    for (size_t i = 0; fence && bank->is_poisoned && i < CERIA_BANK_BUFFERS; i++) {
        const ceria_span span = span_of(bank->buffers[i]);
        const ceria_area area = ceria_span_area(&span);
        ceria_status reported =
            area.width ? ceria__report_area(root, &area, status ? NULL : error) : CERIA_OK;
        status = status ? status : reported;
        /* CERIA_SKIPPED means that the log of failures overflowed, and would be returned for ever. */
        while (reported != CERIA_OK && reported != CERIA_SKIPPED)
            reported = ceria__report_area(root, &area, NULL);
    }
    if (status == CERIA_OK && fence && bank->is_poisoned)
        status =
            ceria_set_error(error, CERIA_SKIPPED,
                            "a job that wrote the bank failed, and another wait has already reported why");
    return status;
}

static void await_fence(ceria_scheduler *scheduler, uint64_t fence, uint64_t deadline) {
    ceria__goal goal = ceria__goal_of_job(&scheduler->root, fence);
    goal.deadline = deadline;
    ceria__work_or_wait(NULL, &goal);
}

/* ---- Taking and releasing ---- */

/* For the thread that has claimed the bank. */
static void change_state(bank_record *bank, bank_state state, unsigned generations, uint64_t fence) {
    ceria_stream *const stream = bank->stream;
    ceria__take_lock(&stream->lock);
    bank->state = state;
    bank->generation += generations;
    bank->fence = fence;
    ceria__event_notify(&stream->changed); /* afterwards, the bank's next holder may free the stream */
    ceria__unlock(&stream->lock);
}

static ceria_status refuse_stale(uint64_t item, const char *past, ceria_error *error) {
    return ceria_set_error(error, CERIA_INVALID, "item %" PRIu64 " is stale: it has been %s already", item,
                           past);
}

/* On CERIA_BUSY, `fence` is the job to wait for, or 0 if the bank has not been released. */
static ceria_status try_take(ceria_stream *stream, uint64_t item, ceria_bank *taken, uint64_t *fence,
                             ceria_error *error) {
    bank_record *const bank = bank_of(stream, item);
    const uint64_t generation = item / stream->options.banks;
    ceria__take_lock(&stream->lock);
    const bool is_next = generation == bank->generation && bank->state == FREE,
               is_stale = !is_next && generation <= bank->generation;
    *fence = is_next ? bank->fence : 0;
    const bool is_ready = is_next && !(*fence && ceria__is_pending(&stream->scheduler->pool, *fence));
    if (is_ready)
        bank->state = CLAIMED;
    ceria__unlock(&stream->lock);
    if (is_stale)
        return refuse_stale(item, "taken", error);
    if (!is_ready)
        return ceria_set_error(error, CERIA_BUSY, "not yet: item %" PRIu64 " %s",
                               item - stream->options.banks,
                               is_next ? "has jobs pending" : "has not been released");

    const ceria_status status = report_outcome(bank, *fence, error);
    if (status == CERIA_OK) {
        *taken = (ceria_bank){.generation = generation};
        for (size_t i = 0; i < CERIA_BANK_BUFFERS; i++) {
            taken->views[i] = view_of(bank->buffers[i]);
            taken->data[i] = stream->options.is_for_jobs[i] ? NULL : bank->buffers[i]->data;
        }
    }
    change_state(bank, status == CERIA_OK ? TAKEN : FREE, 0, 0);
    *fence = 0;
    /* A job that failed with CERIA_BUSY must not look like a busy bank. */
    if (status != CERIA_BUSY)
        return status;
    return error ? (error->status = CERIA_FAILED) : CERIA_FAILED;
}

ceria_status ceria_try_take_bank(ceria_stream *stream, uint64_t item, ceria_bank *bank, ceria_error *error) {
    uint64_t fence;
    const ceria_status status = check_stream(stream, error);
    return status ? status : try_take(stream, item, bank, &fence, error);
}

ceria_status ceria_take_bank(ceria_stream *stream, uint64_t item, ceria_bank *bank, ceria_error *error) {
    if (check_stream(stream, error) != CERIA_OK || !ceria__scope_for_wait(stream->scheduler, error))
        return CERIA_INVALID;
    for (;;) {
        const uint64_t key = stream->options.is_shared ? ceria__event_prepare_wait(&stream->changed) : 0;
        uint64_t fence;
        ceria_error reason;
        const ceria_status status = try_take(stream, item, bank, &fence, &reason);
        if (status != CERIA_BUSY)
            return status ? ceria_set_error(error, status, "%s", reason.message) : CERIA_OK;
        if (fence)
            await_fence(stream->scheduler, fence, 0);
        else if (stream->options.is_shared)
            ceria__event_wait(&stream->changed, key, CERIA__NEVER);
        else
            return ceria_set_error(error, CERIA_INVALID,
                                   "item %" PRIu64 " would wait for ever: release item %" PRIu64 " first",
                                   item, item - stream->options.banks);
    }
}

static void make_views_stale(const bank_record *bank) {
    for (size_t i = 0; i < CERIA_BANK_BUFFERS; i++)
        atomic_fetch_add(&bank->buffers[i]->origin,
                         (bank->buffers[i]->bytes / ORIGIN_ALIGNMENT + 1) * ORIGIN_ALIGNMENT);
}

static ceria_status seal(ceria_stream *stream, uint64_t item, bool releases, ceria_error *error) {
    bank_record *const bank = bank_of(stream, item);
    const uint64_t generation = item / stream->options.banks;
    ceria__take_lock(&stream->lock);
    const bool is_held = generation == bank->generation && (bank->state == TAKEN || bank->state == SEALED),
               is_sealed = bank->state == SEALED,
               is_stale = generation < bank->generation ||
                          (generation == bank->generation && bank->state == CLAIMED);
    ceria_handle fence = {.id = bank->fence};
    if (is_held)
        bank->state = CLAIMED;
    ceria__unlock(&stream->lock);
    if (!is_held)
        return is_stale ? refuse_stale(item, "released", error)
                        : ceria_set_error(error, CERIA_INVALID, "item %" PRIu64 " has not been taken", item);
    const ceria_status status = is_sealed ? CERIA_OK : spawn_fence(bank, &fence, error);
    if (status == CERIA_OK && !is_sealed)
        make_views_stale(bank);
    change_state(bank, status ? TAKEN : releases ? FREE : SEALED, !status && releases, fence.id);
    return status;
}

ceria_status ceria_release_bank(ceria_stream *stream, uint64_t item, ceria_error *error) {
    const ceria_status status = check_stream(stream, error);
    return status ? status : seal(stream, item, true, error);
}

ceria_status ceria__seal_bank(ceria_stream *stream, uint64_t item, ceria_error *error) {
    return seal(stream, item, false, error);
}

ceria_status ceria__await_bank(ceria_stream *stream, uint64_t item, ceria_error *error) {
    bank_record *const bank = bank_of(stream, item);
    const uint64_t fence = bank->fence;
    await_fence(stream->scheduler, fence, CERIA__NEVER); /* any deadline keeps a thread from running jobs */
    const ceria_status status = report_outcome(bank, fence, error);
    change_state(bank, SEALED, 0, 0);
    return status;
}
