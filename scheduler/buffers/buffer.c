/* Making, acquiring and freeing buffers. The last two take their turn as jobs that write the whole buffer. */
#include "buffer.h"

#include "../base/memory.h"
#include "../devices/coherence.h"
#include "../jobs/spawn.h"
#include "../layer/layered.h"
#include "../observe/log.h"

#include <stdlib.h>

static ceria_view whole(ceria_buffer *buffer) {
    return (ceria_view){buffer, 0, buffer->bytes, 1, 0};
}

static ceria__area area_of(const ceria_buffer *buffer) {
    return ceria__run_area((uintptr_t)buffer->data, buffer->bytes);
}

static bool stop(ceria__region *region, void *context) {
    (void)region, (void)context;
    return false;
}

/* Under the mutex. */
static ceria_status claim_memory(ceria_buffer *buffer, ceria_error *error) {
    ceria__regions *const claimed = &buffer->scheduler->claimed;
    const ceria__area area = area_of(buffer);
    if (!area.width)
        return CERIA_OK;
    if (!ceria__visit_overlaps(claimed, &area, stop, NULL))
        return ceria_set_error(error, CERIA_INVALID, "the %zu bytes at %p overlap another buffer", area.width,
                               (void *)buffer->data);
    ceria__region *const claim = ceria__make_region(claimed, &area);
    if (!claim)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to track a buffer");
    claim->value = (uintptr_t)buffer;
    return CERIA_OK;
}

static bool note_spoiled(ceria__region *claim, void *context) {
    (void)context; /* NOLINTNEXTLINE(performance-no-int-to-ptr): it was one */
    atomic_store(&((ceria_buffer *)(uintptr_t)claim->value)->was_spoiled, true);
    return true;
}

void ceria__note_spoiled(ceria_scheduler *scheduler, const ceria__area *area) {
    pthread_mutex_lock(&scheduler->buffers_mutex);
    ceria__visit_overlaps(&scheduler->claimed, area, note_spoiled, NULL);
    pthread_mutex_unlock(&scheduler->buffers_mutex);
}

static void give_up_claim(ceria_buffer *buffer) {
    ceria_scheduler *const scheduler = buffer->scheduler;
    const ceria__area area = area_of(buffer);
    pthread_mutex_lock(&scheduler->buffers_mutex);
    ceria__region *const claim = area.width ? ceria__find_region(&scheduler->claimed, &area) : NULL;
    if (claim)
        ceria__remove_region(&scheduler->claimed, claim);
    pthread_mutex_unlock(&scheduler->buffers_mutex);
}

static ceria_status track(ceria_buffer *buffer, ceria_error *error) {
    ceria_scheduler *const scheduler = buffer->scheduler;
    const ceria__scope *const scope = ceria__scope_of(scheduler, ceria__frame_in(scheduler), error);
    if (!scope)
        return error->status;
    buffer->maker = scope->owner;
    buffer->starts_zero_on_devices =
        !buffer->is_wrapped && !scope->depth && atomic_load(&scheduler->has_devices);
    pthread_mutex_lock(&scheduler->buffers_mutex);
    const ceria_status status = claim_memory(buffer, error);
    if (status == CERIA_OK) {
        buffer->next = scheduler->buffers;
        buffer->link = &scheduler->buffers;
        if (buffer->next)
            buffer->next->link = &buffer->next;
        scheduler->buffers = buffer;
    }
    pthread_mutex_unlock(&scheduler->buffers_mutex);
    if (status == CERIA_OK && scheduler->observer)
        ceria__log_buffer(scheduler->observer, buffer);
    return status;
}

static void release(ceria_buffer *buffer) {
    if (buffer && buffer->block_bytes)
        ceria__free_reserved(buffer->data, buffer->bytes);
    else if (buffer && !buffer->is_wrapped)
        ceria__free_zeros(buffer->data, buffer->bytes);
    free(buffer);
}

/* Huge pages are for the rank's own blocks alone, or a halo would cost megabytes. */
static char *reserve_placed(const ceria_buffer *buffer) {
    char *const data = ceria__reserve(buffer->bytes);
    const size_t block = buffer->block_bytes;
    for (size_t at = ceria__own_block(buffer, 0) * block; data && at < buffer->bytes;
         at += block * buffer->scheduler->layer->rank_count)
        if (!ceria__prefer_huge_pages(data + at, block < buffer->bytes - at ? block : buffer->bytes - at))
            break;
    return data;
}

/* `form` has the members that say what kind of buffer it is. */
static ceria_view make(ceria_scheduler *scheduler, const void *memory, size_t bytes,
                       const ceria_buffer *form) {
    if (!ceria__is_usable(scheduler))
        return (ceria_view){0};
    const bool is_wrapped = form->is_wrapped;
    ceria_error error;
    static max_align_t nothing; /* so that no buffer's data is NULL */
    memory = memory || bytes ? memory : &nothing;
    ceria_buffer *const buffer = malloc(sizeof *buffer);
    if (buffer) {
        *buffer = (ceria_buffer){.scheduler = scheduler,
                                 .bytes = bytes,
                                 .block_bytes = form->block_bytes,
                                 .first_rank = form->first_rank,
                                 .placed_number = form->placed_number,
                                 .is_wrapped = is_wrapped,
                                 .is_const = form->is_const,
                                 .holders = 1};
        buffer->data = is_wrapped          ? (char *)memory
                       : form->block_bytes ? reserve_placed(buffer)
                                           : ceria__zeros(bytes);
    }
    if (!buffer || (!is_wrapped && !buffer->data))
        ceria_set_error(&error, CERIA_NO_MEMORY, "no memory for a buffer of %zu bytes", bytes);
    else if (bytes && (!buffer->data || bytes > PTRDIFF_MAX || bytes > UINTPTR_MAX - (uintptr_t)buffer->data))
        ceria_set_error(&error, CERIA_INVALID, "there cannot be %zu bytes to wrap at %p", bytes, memory);
    else if (track(buffer, &error) == CERIA_OK)
        return whole(buffer);
    release(buffer);
    ceria_refuse(scheduler, &error);
    return (ceria_view){0};
}

ceria_view ceria_wrap(ceria_scheduler *scheduler, void *memory, size_t bytes) {
    return make(scheduler, memory, bytes, &(ceria_buffer){.is_wrapped = true});
}

ceria_view ceria_wrap_const(ceria_scheduler *scheduler, const void *memory, size_t bytes) {
    return make(scheduler, memory, bytes, &(ceria_buffer){.is_wrapped = true, .is_const = true});
}

ceria_view ceria_alloc(ceria_scheduler *scheduler, size_t bytes) {
    return make(scheduler, NULL, bytes, &(ceria_buffer){.is_wrapped = false});
}

static ceria_view make_placed(ceria_scheduler *scheduler, size_t bytes, size_t block_bytes,
                              size_t first_rank) {
    ceria_layer *const layer = bytes ? ceria__enter_layer(scheduler) : NULL;
    if (!layer)
        return ceria_alloc(scheduler, bytes);
    const ceria_buffer form = {.block_bytes = block_bytes,
                               .first_rank = first_rank % layer->rank_count,
                               .placed_number = ++scheduler->placed_count};
    const ceria_view view = make(scheduler, NULL, bytes, &form);
    if (view.buffer)
        layer->renew(layer, view, true);
    ceria_leave_layer();
    return view;
}

ceria_view ceria_alloc_on(ceria_scheduler *scheduler, size_t owner, size_t bytes) {
    return make_placed(scheduler, bytes, bytes, owner);
}

ceria_view ceria_alloc_spread(ceria_scheduler *scheduler, size_t rows, size_t row_bytes, size_t block_rows) {
    size_t bytes;
    if (__builtin_mul_overflow(rows, row_bytes, &bytes))
        bytes = SIZE_MAX;
    if (!block_rows)
        block_rows = ceria_even_share(rows, 0, ceria_rank_count(scheduler)).count;
    const ceria_view all =
        make_placed(scheduler, bytes, block_rows < rows ? block_rows * row_bytes : bytes, 0);
    return all.buffer ? (ceria_view){all.buffer, 0, row_bytes, rows, row_bytes} : all;
}

static void destroy(ceria_buffer *buffer) {
    ceria__drop_copies(buffer, NULL);
    if (!buffer->is_wrapped)
        give_up_claim(buffer);
    pthread_mutex_lock(&buffer->scheduler->buffers_mutex);
    *buffer->link = buffer->next;
    if (buffer->next)
        buffer->next->link = buffer->link;
    pthread_mutex_unlock(&buffer->scheduler->buffers_mutex);
    release(buffer);
}

void ceria__let_go(ceria_buffer *buffer) {
    if (atomic_fetch_sub(&buffer->holders, 1) == 1)
        destroy(buffer);
}

void ceria__destroy_buffers(ceria_scheduler *scheduler) {
    for (ceria_buffer *buffer = scheduler->buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        destroy(buffer);
    }
    ceria__clear_regions(&scheduler->claimed);
}

static ceria_status run_free(const ceria_call *call) {
    ceria_buffer *const buffer = *(ceria_buffer *const *)call->params;
    const ceria__area area = area_of(buffer);
    /* The next buffer at this address must not inherit its failures. */
    ceria__lift_marks(ceria__innermost->job->scope, &area);
    const ceria_status status = buffer->is_wrapped ? ceria__drop_copies(buffer, call->error) : CERIA_OK;
    ceria__let_go(buffer);
    return status;
}

static ceria_status run_acquire(const ceria_call *call) {
    /* Children leave no copies on devices, and may not touch what the rest of the buffer is doing. */
    const bool is_child = ceria__innermost->job->scope->depth > 0;
    return is_child ? CERIA_OK : ceria__hand_back(*(ceria_buffer *const *)call->params, call->error);
}

ceria_status ceria__spawn_chore(ceria_scheduler *scheduler, const ceria_task *task, void *owner,
                                ceria_span bytes, ceria_handle *handle, ceria_error *error) {
    const ceria_job source = {.params = &owner};
    const ceria__draft draft = {
        .source = &source, .task = task, .out_count = 1, .traits = CERIA__IS_CHORE, .spans = {bytes}};
    ceria_handle unused;
    return ceria__submit_here(scheduler, &draft, handle ? handle : &unused, error);
}

static ceria_status spawn_chore(const ceria_task *task, ceria_buffer *buffer, ceria_handle *handle,
                                ceria_error *error) {
    return ceria__spawn_chore(buffer->scheduler, task, buffer,
                              (ceria_span){buffer->data, buffer->bytes, 1, 0}, handle, error);
}

static ceria_status check_view(const ceria_scheduler *scheduler, const ceria_view *view, ceria_error *error) {
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    if (ceria__is_stale(view))
        return ceria_set_error(error, CERIA_INVALID, "the view is stale: its bank has been released");
    if (!ceria__is_view_of(scheduler, view))
        return ceria_set_error(error, CERIA_INVALID, "the view is not part of a buffer of this scheduler");
    return CERIA_OK;
}

void *ceria_acquire(ceria_scheduler *scheduler, ceria_view view, ceria_error *error) {
    static const ceria_task task = {.name = "acquire", .params_size = sizeof(void *), .run = run_acquire};
    ceria_layer *const layer = ceria__enter_layer(scheduler);
    if (layer) {
        void *const share = layer->acquire(layer, view, error);
        ceria_leave_layer();
        return share;
    }
    ceria__scope *const scope = ceria__scope_for_wait(scheduler, error);
    if (!scope)
        return NULL;
    /* An earlier refusal is told only after the wait, since the caller may then free the memory. */
    const bool was_refused = ceria__report_job(scope, 0, error) != CERIA_OK;
    error = was_refused ? NULL : error;
    if (check_view(scheduler, &view, error) != CERIA_OK)
        return NULL;
    ceria_handle handle;
    const ceria_span span = {view.buffer->data + ceria__rebased(&view).offset, view.row_bytes, view.rows,
                             view.pitch};
    const ceria__area area = ceria__span_area(&span);
    if (spawn_chore(&task, view.buffer, &handle, error) != CERIA_OK ||
        ceria__await_job(scope, handle.id, 0, error) != CERIA_OK || was_refused ||
        ceria__report_area(scope, &area, error) != CERIA_OK)
        return NULL;
    return span.data;
}

void ceria_free(ceria_scheduler *scheduler, ceria_view view) {
    static const ceria_task task = {.name = "free", .params_size = sizeof(void *), .run = run_free};
    if (!view.buffer)
        return;
    ceria_error error;
    ceria_status status = check_view(scheduler, &view, &error);
    const ceria__frame *const frame = ceria__frame_in(scheduler);
    const ceria__scope *const scope = frame ? frame->scope : NULL;
    if (status == CERIA_OK && frame && (!scope || (scope->depth && scope->owner != view.buffer->maker)))
        status = ceria_set_error(&error, CERIA_INVALID, "a body may free only the buffers that it made");
    if (status == CERIA_OK && view.buffer->is_of_bank)
        status = ceria_set_error(&error, CERIA_INVALID, "a bank's buffers are freed with its stream");
    if (status == CERIA_OK && atomic_exchange(&view.buffer->is_freed, true))
        status = ceria_set_error(&error, CERIA_INVALID, "a buffer was freed twice");
    if (status == CERIA_OK && view.buffer->is_wrapped)
        give_up_claim(view.buffer); /* it may be wrapped again at once: jobs are ordered by address */
    ceria_layer *const layer =
        status == CERIA_OK && view.buffer->block_bytes ? ceria__enter_layer(scheduler) : NULL;
    if (layer) {
        layer->renew(layer, whole(view.buffer), false);
        ceria_leave_layer();
    }
    if (status == CERIA_OK)
        status = spawn_chore(&task, view.buffer, NULL, &error);
    if (status != CERIA_OK)
        ceria_refuse(scheduler, &error);
}
