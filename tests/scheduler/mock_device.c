#include "mock_device.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

mock_state mock;

typedef struct block {
    char *data;
    size_t bytes;   /* 0 if it is shared */
    bool is_unused; /* and so not counted yet */
} block;

typedef struct command {
    struct command *next;
    mock_call kind; /* MOCK_ALLOCATE clears, and MOCK_FINISH is a mark */
    int number;     /* of a launch */
    struct mark *mark;
    ceria_copy copy;
    ceria_launch launch;
    ceria_device_view views[CERIA_MAX_INPUTS + CERIA_MAX_OUTPUTS];
    max_align_t params[];
} command;

typedef struct device {
    size_t index, used, pinned_bytes;
    mock_traits traits;
    char *pinned;
    double core_ends; /* nanoseconds */
    struct queue {
        command *first, *last;
        size_t launches;
        double ends;
    } queues[CERIA_QUEUES];
} device;

typedef struct mark {
    struct queue *queue;
    bool is_reached; /* the commands before it have run */
    double ends;     /* on the device's own clock, however late they really run */
} mark;

static ceria_status count(mock_call call, ceria_error *error) {
    const bool fails = ++mock.calls[call] == mock.fails_at[call] || mock.fails[call];
    return fails ? CERIA_FAIL(error, CERIA_DEVICE_ERROR, "the mock broke") : CERIA_OK;
}

static ceria_status full(ceria_error *error) {
    return CERIA_FAIL(error, CERIA_NO_MEMORY, "the mock is full");
}

static ceria_status describe(size_t index, ceria_device_info *info, ceria_error *error) {
    if (index >= 2)
        return CERIA_FAIL(error, CERIA_NOT_FOUND, "there are only two mocks");
    *info = (ceria_device_info){.description = "a mock",
                                .compute_units = 1,
                                .memory_bytes = mock.traits[index].memory_bytes,
                                .shares_memory = mock.traits[index].shares};
    return CERIA_OK;
}

static ceria_status open_device(size_t index, const ceria_services *services, void **opened,
                                ceria_error *error) {
    (void)services;
    if (count(MOCK_OPEN, error) != CERIA_OK)
        return CERIA_DEVICE_ERROR;
    device *const it = *opened = malloc(sizeof *it);
    if (it)
        *it = (device){.index = index, .traits = mock.traits[index]};
    return it ? CERIA_OK : full(error);
}

static void close_device(void *opened) {
    device *const it = opened;
    for (size_t i = 0; i < CERIA_QUEUES; i++)
        if (it->queues[i].first)
            abort();
    free(it->pinned);
    free(it);
}

static bool has_room(const device *it, size_t bytes) {
    const size_t limit = it->traits.real_bytes ? it->traits.real_bytes : it->traits.memory_bytes;
    return !limit || bytes <= limit - it->used;
}

static bool use(device *it, block *memory) {
    if (memory && memory->is_unused && has_room(it, memory->bytes)) {
        memory->is_unused = false;
        it->used += memory->bytes;
    }
    return !memory || !memory->is_unused;
}

static ceria_status allocate(void *opened, size_t bytes, void **memory, ceria_error *error) {
    device *const it = opened;
    if (count(MOCK_ALLOCATE, error) != CERIA_OK)
        return CERIA_DEVICE_ERROR;
    const bool is_late = it->traits.allocates_late;
    block *const made = *memory = is_late || has_room(it, bytes) ? malloc(sizeof *made + bytes) : NULL;
    if (!made)
        return full(error);
    *made = (block){memset(made + 1, 0xa5, bytes), bytes, is_late};
    it->used += is_late ? 0 : bytes;
    mock.live_buffers++;
    return CERIA_OK;
}

static ceria_status share(void *opened, void *host, size_t bytes, bool is_read_only, void **memory,
                          ceria_error *error) {
    (void)opened, (void)bytes, (void)is_read_only;
    block *const made = *memory = malloc(sizeof *made);
    if (!made)
        return full(error);
    *made = (block){host, 0, false};
    mock.live_buffers++;
    return CERIA_OK;
}

static void release(void *opened, void *memory) {
    block *const old = memory;
    ((device *)opened)->used -= old->is_unused ? 0 : old->bytes;
    mock.live_buffers--;
    free(old);
}

static ceria_status pin(void *opened, size_t bytes, void **host, ceria_error *error) {
    device *const it = opened;
    *host = it->pinned = it->traits.pins ? malloc(bytes) : NULL;
    it->pinned_bytes = it->pinned ? bytes : 0;
    return it->pinned ? CERIA_OK : full(error);
}

static void move(const device *it, mock_call kind, const ceria_copy *copy) {
    char *const own = ((block *)copy->memory)->data + copy->offset, *const host = copy->host;
    if (kind == MOCK_ALLOCATE)
        memset(own, 0, copy->row_bytes);
    if (kind == MOCK_ALLOCATE || own == host)
        return;
    for (size_t at = 0, row = 0; row < copy->rows; row++, at += copy->pitch)
        memcpy((kind == MOCK_UPLOAD ? own : host) + at, (kind == MOCK_UPLOAD ? host : own) + at,
               copy->row_bytes);
    *(kind == MOCK_UPLOAD ? &mock.bytes_up : &mock.bytes_down) += copy->rows * copy->row_bytes;
    if ((uintptr_t)host - (uintptr_t)it->pinned < it->pinned_bytes)
        mock.bytes_pinned += copy->row_bytes;
}

void clear_accumulators(const ceria_task *task, const ceria_span *out) {
    const ceria_operation *operation = task->operations;
    for (const ceria_arg *arg = task->args; operation && arg < task->args + task->arg_count; arg++) {
        for (size_t y = 0;
             arg->flags == (CERIA_ACCUMULATES | CERIA_OVERWRITES) && out->row_bytes && y < out->rows; y++)
            operation->fill((char *)out->data + y * out->pitch, out->row_bytes / arg->size);
        operation += (arg->flags & CERIA_ACCUMULATES) != 0;
        out += arg->role == CERIA_OUTPUT;
    }
}

static ceria_status run(const command *next, ceria_error *error) {
    const ceria_launch *const job = &next->launch;
    ceria_span spans[CERIA_MAX_INPUTS + CERIA_MAX_OUTPUTS];
    for (size_t i = 0; i < job->in_count + job->out_count; i++) {
        const ceria_device_view *const view = &next->views[i];
        spans[i] = (ceria_span){view->memory ? ((block *)view->memory)->data + view->offset : NULL,
                                view->row_bytes, view->rows, view->pitch};
    }
    if (job->is_first)
        clear_accumulators(job->task, spans + job->in_count);
    const ceria_call call = {.begin = {job->begin[0], job->begin[1], job->begin[2]},
                             .end = {job->end[0], job->end[1], job->end[2]},
                             .range = job->range,
                             .in = spans,
                             .out = spans + job->in_count,
                             .params = next->params,
                             .error = error};
    return (job->own_body ? mock.own_body : job->task->run)(&call);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static bool is_held(const command *next) {
    const int held_from = mock.held_from;
    return next->kind == MOCK_LAUNCH && held_from && next->number >= held_from;
}

static void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

/* Runs commands until the mark has been passed, or all if it is NULL. Stops at a held one unless it `waits`.
 */
static ceria_status run_until(device *it, struct queue *queue, const mark *last, bool waits,
                              ceria_error *error) {
    ceria_status status = CERIA_OK;
    for (command *next; (next = queue->first) && !(last && last->is_reached); free(next)) {
        if (is_held(next) && !waits)
            return status;
        while (is_held(next))
            nap();
        queue->first = next->next;
        if (next->kind == MOCK_FINISH)
            next->mark->is_reached = true;
        else if (next->kind != MOCK_LAUNCH)
            move(it, next->kind, &next->copy);
        else if (status == CERIA_OK)
            status = run(next, error);
    }
    queue->launches = queue->first ? queue->launches : 0;
    return status;
}

static ceria_status drain(device *it, struct queue *queue, ceria_error *error) {
    return run_until(it, queue, NULL, true, error);
}

static double later(double a, double b) {
    return a > b ? a : b;
}

static ceria_status post(device *it, struct queue *queue, command *next, ceria_error *error) {
    *(queue->first ? &queue->last->next : &queue->first) = next;
    queue->last = next;
    return it->traits.is_lazy ? CERIA_OK : drain(it, queue, error);
}

static ceria_status post_copy(device *it, unsigned number, mock_call kind, const ceria_copy *copy,
                              ceria_error *error) {
    if (kind != MOCK_ALLOCATE && count(kind, error) != CERIA_OK)
        return CERIA_DEVICE_ERROR;
    command *const next = malloc(sizeof *next);
    if (!next || !use(it, copy->memory)) {
        free(next);
        return full(error);
    }
    *next = (command){.kind = kind, .copy = *copy};
    struct queue *const queue = &it->queues[number];
    for (size_t i = 0; i < CERIA_QUEUES; i++)
        mock.overlaps += i != number && it->queues[i].launches;
    if (it->traits.per_byte > 0)
        queue->ends =
            later(queue->ends, now()) + it->traits.per_byte * (double)(copy->rows * copy->row_bytes);
    return post(it, queue, next, error);
}

static ceria_status upload(void *opened, unsigned queue, const ceria_copy *copy, ceria_error *error) {
    return post_copy(opened, queue, MOCK_UPLOAD, copy, error);
}

static ceria_status download(void *opened, unsigned queue, const ceria_copy *copy, ceria_error *error) {
    return post_copy(opened, queue, MOCK_DOWNLOAD, copy, error);
}

static ceria_status clear(void *opened, unsigned queue, void *memory, size_t offset, size_t bytes,
                          ceria_error *error) {
    return post_copy(opened, queue, MOCK_ALLOCATE, &(ceria_copy){memory, offset, NULL, bytes, 0, 0}, error);
}

static ceria_status launch(void *opened, unsigned number, const ceria_launch *job, ceria_error *error) {
    device *const it = opened;
    if (count(MOCK_LAUNCH, error) != CERIA_OK)
        return CERIA_DEVICE_ERROR;
    for (size_t i = 0; i < job->in_count + job->out_count; i++)
        if (!use(it, (i < job->in_count ? job->in[i] : job->out[i - job->in_count]).memory))
            return full(error);
    command *const next = malloc(sizeof *next + job->task->params_size);
    if (!next)
        return full(error);
    *next = (command){.kind = MOCK_LAUNCH, .number = mock.calls[MOCK_LAUNCH], .launch = *job};
    for (size_t i = 0; i < job->in_count + job->out_count; i++)
        next->views[i] = i < job->in_count ? job->in[i] : job->out[i - job->in_count];
    if (job->task->params_size)
        memcpy(next->params, job->params, job->task->params_size);
    size_t indices = 1;
    for (size_t axis = 0; axis < 3; axis++)
        indices *= job->end[axis] - job->begin[axis];
    mock.indices[it->index] += indices;
    struct queue *const queue = &it->queues[number];
    const double time = it->traits.per_launch + it->traits.per_index * (double)indices;
    if (time > 0)
        queue->ends = it->core_ends = later(later(queue->ends, it->core_ends), now()) + time;
    queue->launches++;
    return post(it, queue, next, error);
}

static ceria_status finish(void *opened, unsigned number, ceria_error *error) {
    device *const it = opened;
    struct queue *const queue = &it->queues[number];
    const ceria_status status = drain(it, queue, error);
    const long long ends = (long long)queue->ends, second = 1000000000;
    if (ends && queue->ends > now())
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){ends / second, ends % second},
                        NULL);
    return status ? status : count(MOCK_FINISH, error);
}

static const ceria_own_body bodies[] = {{"special", &mock}, {NULL, NULL}};

const ceria_backend mock_backend = {.version = CERIA_BACKEND_VERSION,
                                    .name = "mock",
                                    .describe = describe,
                                    .open = open_device,
                                    .close = close_device,
                                    .allocate = allocate,
                                    .release = release,
                                    .upload = upload,
                                    .download = download,
                                    .launch = launch,
                                    .finish = finish,
                                    .bodies = bodies,
                                    .clear = clear,
                                    .share = share,
                                    .pin = pin,
                                    .accumulates = true};

const ceria_backend *const mock_backends[] = {&mock_backend, NULL};

static ceria_status add_mark(void *opened, unsigned number, void **handle, ceria_error *error) {
    device *const it = opened;
    mark *const made = *handle = malloc(sizeof *made);
    command *const next = malloc(sizeof *next);
    if (!made || !next) {
        free(made);
        free(next);
        return full(error);
    }
    *made = (mark){.queue = &it->queues[number], .ends = later(it->queues[number].ends, now())};
    *next = (command){.kind = MOCK_FINISH, .mark = made};
    mock.live_marks++;
    return post(it, made->queue, next, error);
}

static ceria_status poll_mark(void *opened, void *handle, bool waits, uint64_t *timestamp,
                              ceria_error *error) {
    const double clock_offset = 1e12; /* a device has a clock of its own */
    mark *const it = handle;
    ceria_status status = run_until(opened, it->queue, it, waits, error);
    if (status != CERIA_OK)
        run_until(opened, it->queue, it, true, &(ceria_error){0});
    else if (!waits && (!it->is_reached || now() < it->ends))
        return CERIA_BUSY;
    while (now() < it->ends)
        nap();
    *timestamp = (uint64_t)(it->ends + clock_offset);
    mock.live_marks--;
    free(it);
    return status;
}

static ceria_status start_timestamps(void *opened, ceria_error *error) {
    (void)opened, (void)error;
    return CERIA_OK;
}

static ceria_status copy_from_device(void *opened, unsigned queue, const ceria_copy *copy, void *source,
                                     void *source_memory, ceria_error *error) {
    device *const it = opened;
    (void)source;
    if (!it->traits.is_connected)
        return CERIA_FAIL(error, CERIA_NOT_FOUND, "the mocks are not connected");
    if (!use(it, copy->memory))
        return full(error);
    const ceria_status status = drain(it, &it->queues[queue], error);
    for (size_t at = copy->offset, row = 0; row < copy->rows; row++, at += copy->pitch)
        memcpy(((block *)copy->memory)->data + at, ((block *)source_memory)->data + at, copy->row_bytes);
    mock.bytes_direct += copy->rows * copy->row_bytes;
    return status;
}

ceria_backend mock_with_marks(void) {
    ceria_backend backend = mock_backend;
    backend.mark = add_mark;
    backend.poll = poll_mark;
    backend.start_timestamps = start_timestamps;
    backend.copy_from_device = copy_from_device;
    return backend;
}
