/* Asynchronous jobs that send bytes from one rank to another.
 *
 * A message is a header and a body. The body holds the bytes, and then a note if any are poisoned. A short
 * body is sent with the header, and a longer one follows under the same tag. A contiguous body with no
 * note goes straight from buffer to buffer. The receiver checks the header's hash first, so data from a
 * different program never reaches a buffer. */
#include "group.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT_BODY = 3968 }; /* with the header, under the size that MPI libraries send without asking */

typedef struct header {
    uint64_t hash;
    uint64_t note_bytes; /* the cause, and then the poisoned areas from the start of the buffer */
    uint64_t is_dropped; /* the sender had no memory for the body */
} header;

typedef struct message {
    ceria__operation operation;
    ceria__group *group;
    bool is_wanted; /* its header has arrived, with the right hash */
    int peer;
    ceria__tag tag;
    uint64_t hash;
    char *base; /* of the buffer */
    size_t piece_count, area_count, bytes;
    struct {
        header head;
        char body[SHORT_BODY];
    } first;
    ceria_area areas[];
} message;

static char *address_of(const message *self, size_t address) {
    return self->base + (address - (uintptr_t)self->base);
}

static void copy_contents(const message *self, char *body, bool is_packing) {
    for (const ceria_area *area = self->areas; area < self->areas + self->area_count; area++)
        for (size_t row = 0; row < area->rows; row++, body += area->width) {
            char *const place = address_of(self, area->begin + row * area->pitch);
            memcpy(is_packing ? body : place, is_packing ? place : body, area->width);
        }
}

static size_t body_bytes(const message *self) {
    return self->first.head.is_dropped ? 0 : self->bytes + self->first.head.note_bytes;
}

static bool is_direct(const message *self) {
    return body_bytes(self) > SHORT_BODY && !self->first.head.note_bytes && self->area_count == 1 &&
           self->areas->rows == 1;
}

/* NULL without memory. */
static char *make_body(message *self) {
    if (is_direct(self))
        return address_of(self, self->areas->begin);
    return body_bytes(self) <= SHORT_BODY ? self->first.body
                                          : (self->operation.staging = malloc(body_bytes(self)));
}

static ceria_status finish(message *self, ceria_status status) {
    free(self->operation.staging);
    free(self);
    return status;
}

/* ---- Sending ---- */

typedef struct note {
    const ceria_call *call;
    size_t piece_count;
    ceria_area_list poisoned;
    bool is_whole;
} note;

static void add_to_note(const ceria_span *poisoned, void *data) {
    note *const failure = data;
    const ceria_area area = ceria_span_area(poisoned);
    for (size_t i = 0; i < failure->piece_count; i++) {
        const ceria_area piece = ceria_span_area(&failure->call->in[i]);
        failure->is_whole &= ceria_append_overlap(&failure->poisoned, &piece, &area);
    }
}

static char *pack(message *self, const ceria_call *call) {
    note failure = {.call = call, .piece_count = self->piece_count, .is_whole = true};
    const bool has_note = ceria_find_poisoned(call, call->error, add_to_note, &failure) != CERIA_OK;
    const size_t text_bytes = has_note ? strlen(call->error->message) + 1 : 0;
    const size_t list_bytes = failure.poisoned.count * sizeof(ceria_area);
    self->first.head = (header){.hash = self->hash, .note_bytes = text_bytes + list_bytes};
    char *const body = failure.is_whole ? make_body(self) : NULL;
    if (!body) {
        self->first.head.is_dropped = true;
        atomic_store(&self->group->has_dropped_bytes, true);
    } else if (!is_direct(self)) {
        copy_contents(self, body, true);
        memcpy(body + self->bytes, call->error->message, text_bytes);
        for (size_t i = 0; i < failure.poisoned.count; i++) {
            failure.poisoned.list[i].begin -= (uintptr_t)self->base;
            memcpy(body + self->bytes + text_bytes + i * sizeof(ceria_area), &failure.poisoned.list[i],
                   sizeof(ceria_area));
        }
    }
    free(failure.poisoned.list);
    return body;
}

/* Frees the message, now or when it has left, unless the asynchronous job must wait for that. */
static ceria_status start_send(message *self, const ceria_call *call) {
    ceria__group *const group = self->group;
    ceria__progress *const progress = &group->progress;
    if (atomic_load(&progress->has_diverged))
        return finish(self, CERIA_OK);
    char *const body = pack(self, call);
    if (!ceria__begin_operation(progress, &self->operation))
        return finish(self, CERIA_OK);
    const bool is_short = body_bytes(self) <= SHORT_BODY, holds_buffer = is_direct(self);
    ceria__start_transfer(progress, true, &self->first, sizeof(header) + (is_short ? body_bytes(self) : 0),
                          self->peer, self->tag.value, &self->operation.requests[0]);
    if (!is_short)
        ceria__start_transfer(progress, true, body, body_bytes(self), self->peer, self->tag.value,
                              &self->operation.requests[1]);
    group->traffic.messages++;
    group->traffic.message_bytes += self->bytes;
    self->operation.async_job = holds_buffer ? ceria_async_job_of(call) : NULL;
    self->operation.is_detached = true;
    ceria__launch_operation(progress, &self->operation);
    return holds_buffer ? CERIA_BUSY : CERIA_OK;
}

static ceria_status run_send(const ceria_call *call) {
    message *const self = ceria__state_of(call);
    ceria__group *const group = self->group;
    ceria__channel *const channel = self->tag.channel;
    if (self->operation.async_job)
        return finish(self, CERIA_OK);
    if (!ceria__claim_tag(group, &self->tag, call))
        return CERIA_BUSY;
    const ceria_status status = start_send(self, call);
    ceria__release_tag(group, channel);
    return status;
}

/* ---- Receiving ---- */

static ceria_status drop(const message *self, const ceria_call *call) {
    atomic_store(&self->group->has_dropped_bytes, true);
    ceria_set_error(call->error, CERIA_SKIPPED, "a message for which there was no memory");
    return ceria_poison(call, call->out, self->piece_count);
}

static ceria_status take_note(const message *self, const char *text, const ceria_call *call) {
    const size_t text_bytes = strlen(text) + 1;
    const size_t count = (self->first.head.note_bytes - text_bytes) / sizeof(ceria_area);
    ceria_span *const spans = malloc((count + 1) * sizeof *spans);
    if (!spans)
        return drop(self, call);
    for (size_t i = 0; i < count; i++) {
        ceria_area area;
        memcpy(&area, text + text_bytes + i * sizeof area, sizeof area);
        spans[i] = (ceria_span){self->base + area.begin, area.width, area.rows, area.pitch};
    }
    ceria_set_error(call->error, CERIA_SKIPPED, "%s", text);
    const ceria_status status = ceria_poison(call, spans, count);
    free(spans);
    return status;
}

static ceria_status unpack(message *self, const ceria_call *call) {
    if (self->first.head.is_dropped)
        return drop(self, call);
    if (is_direct(self))
        return CERIA_OK;
    char *const body = self->operation.staging ? self->operation.staging : self->first.body;
    copy_contents(self, body, false);
    return self->first.head.note_bytes ? take_note(self, body + self->bytes, call) : CERIA_OK;
}

/* A long body is asked for as soon as its header is in, so that it travels while the workers are busy. */
static void receive_body(ceria__operation *operation) {
    message *const self = (message *)operation;
    ceria__progress *const progress = &self->group->progress;
    operation->continuation = NULL;
    operation->may_cancel = false;
    /* Once the ranks have diverged, the header may be missing, or the body thrown away. */
    self->is_wanted = !atomic_load(&progress->has_diverged) && !atomic_load(&progress->is_lost) &&
                      self->first.head.hash == self->hash;
    if (!self->is_wanted) /* a later receive with this tag could take the body for its header */
        atomic_store(&self->group->has_foreign_message, true);
    if (!self->is_wanted || body_bytes(self) <= SHORT_BODY)
        return;
    char *const body = make_body(self);
    if (!ceria__has_room(progress, body)) {
        operation->continuation = receive_body;
        return;
    }
    /* A long copy fills whole huge pages, and small ones would take longer than it does. */
    if (is_direct(self))
        ceria_prefer_huge_pages(body, body_bytes(self));
    ceria__start_transfer(progress, false, body, body_bytes(self), self->peer, self->tag.value,
                          operation->requests);
}

static ceria_status run_receive(const ceria_call *call) {
    message *const self = ceria__state_of(call);
    ceria__group *const group = self->group;
    ceria__progress *const progress = &group->progress;
    if (!ceria__claim_tag(group, &self->tag, call))
        return CERIA_BUSY;
    if (self->operation.async_job || atomic_load(&group->has_foreign_message) ||
        !ceria__begin_operation(progress, &self->operation)) {
        ceria__release_tag(group, self->tag.channel);
        return finish(self, self->is_wanted && !atomic_load(&progress->is_lost)
                                ? unpack(self, call)
                                : ceria__abandon(call, self->piece_count));
    }
    if (!atomic_load(&progress->has_diverged))
        ceria__start_transfer(progress, false, &self->first, sizeof self->first, self->peer, self->tag.value,
                              self->operation.requests);
    self->operation.continuation = receive_body;
    self->operation.async_job = ceria_async_job_of(call);
    self->operation.may_cancel = true;
    ceria__launch_operation(progress, &self->operation);
    return CERIA_BUSY;
}

/* ---- Spawning ---- */

#define PIECE(role_)                                                                                         \
    { .role = (role_), .name = "piece", .size = 1 }
#define TASK(id, count)                                                                                      \
    { .name = #id, .args = id##_args, .arg_count = (count), .params_size = sizeof(void *), .run = run_##id }

static const ceria_arg send_args[] = {PIECE(CERIA_INPUT), PIECE(CERIA_INPUT), PIECE(CERIA_INPUT)};
static const ceria_arg receive_args[] = {PIECE(CERIA_OUTPUT), PIECE(CERIA_OUTPUT), PIECE(CERIA_OUTPUT)};
static const ceria_task sends[] = {TASK(send, 0), TASK(send, 1), TASK(send, 2), TASK(send, 3)};
static const ceria_task receives[] = {TASK(receive, 0), TASK(receive, 1), TASK(receive, 2), TASK(receive, 3)};

bool ceria__spawn_message(ceria__group *group, const ceria__message_spec *spec, ceria_handle *handle) {
    const size_t area_count = spec->contents ? spec->contents->count : 0;
    message *const self = malloc(sizeof *self + area_count * sizeof *self->areas);
    if (!self)
        return false;
    const bool is_send = spec->from == group->layer.rank;
    const size_t peer = is_send ? spec->to : spec->from;
    ceria__channel *const channel = is_send ? &group->peers[peer].to : &group->peers[peer].from;
    self->operation = (ceria__operation){0};
    self->group = group;
    self->is_wanted = false;
    self->peer = (int)peer;
    self->tag = ceria__next_tag(group, channel);
    self->hash = group->hash;
    self->base = spec->piece_count ? ceria_distribution_of(spec->buffer).data : NULL;
    self->piece_count = spec->piece_count;
    self->area_count = area_count;
    self->bytes = 0;
    for (size_t i = 0; i < area_count; i++) {
        self->areas[i] = spec->contents->list[i];
        self->bytes += self->areas[i].width * self->areas[i].rows;
    }

    ceria_job job = {.wait_for = spec->after, .wait_count = is_send && spec->after};
    for (size_t i = 0; i < spec->piece_count; i++) {
        const ceria_area *const piece = &spec->pieces[i];
        (is_send ? job.in : job.out)[i] =
            (ceria_view){spec->buffer.buffer, piece->begin - (uintptr_t)self->base, piece->width, piece->rows,
                         piece->pitch};
    }
    if (!ceria__spawn_async_job(group, &(is_send ? sends : receives)[spec->piece_count], &job, self,
                                handle)) {
        free(self);
        return false;
    }
    channel->spawned++;
    return true;
}
