/* A device in the manner of the Cell's SPE: one core that computes only on its local store of 256 KiB, and
 * copies that run beside it.
 *
 *     cc -O2 -shared -fPIC -pthread -o cell.so cell.c $(pkg-config --cflags ceria)
 *     ceria check-backend ./cell.so
 *
 * Each queue has a thread, which carries out its commands in order. */
#include <ceria/backend.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { STORE_BYTES = 256 << 10, LINE_BYTES = 128, LINES = STORE_BYTES / LINE_BYTES };

typedef ceria_status body(const ceria_call *call);

typedef struct command {
    struct command *next;
    enum { GET, PUT, RUN } kind;
    ceria_copy copy;

    /* A launch does not outlive its call, so all of it is kept here. */
    body *run;
    ceria_call call;
    size_t range[3];
    ceria_span spans[CERIA_MAX_INPUTS + CERIA_MAX_OUTPUTS];
    max_align_t params[];
} command;

typedef struct channel {
    struct cell *cell;
    pthread_t thread;
    pthread_cond_t changed;
    command *first, *last; /* a command stays here until it has been carried out */
} channel;

typedef struct cell {
    _Alignas(LINE_BYTES) unsigned char store[STORE_BYTES];
    size_t lengths[LINES]; /* in lines, of the allocation that starts at each; 0 where none does */
    pthread_mutex_t core;  /* held while a body runs */

    pthread_mutex_t mutex; /* for the rest */
    channel channels[CERIA_QUEUES];
    size_t channel_count;
    bool is_closing;
    ceria_error failure;
} cell;

/* ---- The device's side ---- */

static void move_rows(const ceria_copy *copy, bool is_get) {
    for (size_t row = 0; row < copy->rows; row++) {
        char *const local = (char *)copy->memory + copy->offset + row * copy->pitch;
        char *const host = (char *)copy->host + row * copy->pitch;
        memcpy(is_get ? local : host, is_get ? host : local, copy->row_bytes);
    }
}

static ceria_status carry_out(cell *device, command *next, ceria_error *error) {
    if (next->kind != RUN) {
        move_rows(&next->copy, next->kind == GET);
        return CERIA_OK;
    }
    next->call.error = error;
    error->message[0] = '\0';
    pthread_mutex_lock(&device->core);
    const ceria_status status = next->run(&next->call);
    pthread_mutex_unlock(&device->core);
    return status;
}

static void *serve(void *argument) {
    channel *const own = argument;
    cell *const device = own->cell;
    pthread_mutex_lock(&device->mutex);
    while (!device->is_closing) {
        command *const next = own->first;
        if (!next) {
            pthread_cond_wait(&own->changed, &device->mutex);
            continue;
        }
        pthread_mutex_unlock(&device->mutex);
        ceria_error error;
        error.status = carry_out(device, next, &error);
        pthread_mutex_lock(&device->mutex);
        if (error.status != CERIA_OK && device->failure.status == CERIA_OK)
            device->failure = error;
        own->first = next->next;
        free(next);
        if (!own->first)
            pthread_cond_broadcast(&own->changed);
    }
    pthread_mutex_unlock(&device->mutex);
    return NULL;
}

/* ---- Opening and closing ---- */

static ceria_status describe(size_t index, ceria_device_info *info, ceria_error *error) {
    if (index > 0)
        return CERIA_FAIL(error, CERIA_NOT_FOUND, "there is only cell:0");
    *info = (ceria_device_info){
        .description = "one core with a local store", .compute_units = 1, .memory_bytes = STORE_BYTES};
    return CERIA_OK;
}

static void close_cell(void *opened) {
    cell *const device = opened;
    pthread_mutex_lock(&device->mutex);
    device->is_closing = true;
    pthread_mutex_unlock(&device->mutex);
    for (channel *own = device->channels; own < device->channels + device->channel_count; own++) {
        pthread_cond_broadcast(&own->changed);
        pthread_join(own->thread, NULL);
        pthread_cond_destroy(&own->changed);
    }
    pthread_mutex_destroy(&device->mutex);
    pthread_mutex_destroy(&device->core);
    free(device);
}

static ceria_status open_cell(size_t index, const ceria_services *services, void **opened,
                              ceria_error *error) {
    (void)index, (void)services;
    cell *const device = aligned_alloc(_Alignof(cell), sizeof(cell));
    if (!device)
        return CERIA_FAIL(error, CERIA_NO_MEMORY, "no memory for a local store");
    memset(device, 0, sizeof *device);
    device->core = device->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (; device->channel_count < CERIA_QUEUES; device->channel_count++) {
        channel *const own = &device->channels[device->channel_count];
        *own = (channel){.cell = device, .changed = PTHREAD_COND_INITIALIZER};
        if (pthread_create(&own->thread, NULL, serve, own) != 0) {
            close_cell(device);
            return CERIA_FAIL(error, CERIA_SYSTEM_ERROR, "the cell could not start its threads");
        }
    }
    *opened = device;
    return CERIA_OK;
}

/* ---- Memory: a handle is an address in the store ---- */

/* Takes the first gap that is long enough. */
static ceria_status allocate(void *opened, size_t bytes, void **memory, ceria_error *error) {
    cell *const device = opened;
    const size_t wanted = (bytes - 1) / LINE_BYTES + 1;
    for (size_t gap = 0, line = 0; line < LINES;) {
        if (device->lengths[line]) {
            gap = line += device->lengths[line];
        } else if (++line - gap == wanted) {
            device->lengths[gap] = wanted;
            *memory = device->store + gap * LINE_BYTES;
            return CERIA_OK;
        }
    }
    return CERIA_FAIL(error, CERIA_NO_MEMORY, "the local store has no gap of %zu bytes", bytes);
}

static void release(void *opened, void *memory) {
    cell *const device = opened;
    device->lengths[((unsigned char *)memory - device->store) / LINE_BYTES] = 0;
}

/* ---- Commands ---- */

static ceria_status post(cell *device, unsigned queue, command *next, ceria_error *error) {
    if (!next)
        return CERIA_FAIL(error, CERIA_NO_MEMORY, "no memory for a command");
    channel *const own = &device->channels[queue];
    pthread_mutex_lock(&device->mutex);
    *(own->first ? &own->last->next : &own->first) = next;
    own->last = next;
    pthread_mutex_unlock(&device->mutex);
    pthread_cond_broadcast(&own->changed);
    return CERIA_OK;
}

static command *make_copy(const ceria_copy *copy, bool is_get) {
    command *const made = malloc(sizeof *made);
    if (made)
        *made = (command){.kind = is_get ? GET : PUT, .copy = *copy};
    return made;
}

static ceria_status upload(void *opened, unsigned queue, const ceria_copy *copy, ceria_error *error) {
    return post(opened, queue, make_copy(copy, true), error);
}

static ceria_status download(void *opened, unsigned queue, const ceria_copy *copy, ceria_error *error) {
    return post(opened, queue, make_copy(copy, false), error);
}

/* For a streamed band this points before the store. The body adds the row back, and touches only the band. */
static ceria_span rebase(const ceria_device_view *view) {
    char *const data = view->memory ? (char *)view->memory + view->offset : NULL;
    return (ceria_span){data, view->row_bytes, view->rows, view->pitch};
}

static command *make_run(const ceria_launch *launch) {
    const size_t params_size = launch->task->params_size;
    command *const made = malloc(sizeof *made + params_size);
    if (!made)
        return NULL;
    *made = (command){.kind = RUN,
                      .run = launch->own_body ? *(body *const *)launch->own_body : launch->task->run,
                      .call = {.range = made->range,
                               .in = made->spans,
                               .out = made->spans + launch->in_count,
                               .params = made->params}};
    memcpy(made->range, launch->range, sizeof made->range);
    memcpy(made->call.begin, launch->begin, sizeof made->call.begin);
    memcpy(made->call.end, launch->end, sizeof made->call.end);
    for (size_t i = 0; i < launch->in_count; i++)
        made->spans[i] = rebase(&launch->in[i]);
    for (size_t i = 0; i < launch->out_count; i++)
        made->spans[launch->in_count + i] = rebase(&launch->out[i]);
    if (params_size)
        memcpy(made->params, launch->params, params_size);
    return made;
}

static ceria_status launch(void *opened, unsigned queue, const ceria_launch *job, ceria_error *error) {
    return post(opened, queue, make_run(job), error);
}

static ceria_status finish(void *opened, unsigned queue, ceria_error *error) {
    cell *const device = opened;
    channel *const own = &device->channels[queue];
    pthread_mutex_lock(&device->mutex);
    while (own->first)
        pthread_cond_wait(&own->changed, &device->mutex);
    const ceria_status status = device->failure.status;
    if (status != CERIA_OK)
        *error = device->failure;
    pthread_mutex_unlock(&device->mutex);
    return status;
}

/* ---- Tasks ---- */

/* Only a kernel's compiled body is sure to touch nothing but its views. */
static bool can_run(const ceria_task *task) {
    return task->body && task->run;
}

/* The cell's own body for a task that copies its input to its output, a byte an index. */
static ceria_status copy_bytes(const ceria_call *call) {
    const size_t x = call->begin[0];
    for (size_t y = call->begin[1]; y < call->end[1]; y++)
        memmove((char *)call->out->data + y * call->out->pitch + x,
                (const char *)call->in->data + y * call->in->pitch + x, call->end[0] - x);
    return CERIA_OK;
}

const ceria_backend *ceria_plugin(unsigned version) {
    static body *const copier = copy_bytes;
    static const ceria_own_body bodies[] = {{"copy_bytes", &copier}, {NULL, NULL}};
    static const ceria_backend backend = {
        .version = CERIA_BACKEND_VERSION,
        .name = "cell",
        .describe = describe,
        .open = open_cell,
        .close = close_cell,
        .allocate = allocate,
        .release = release,
        .upload = upload,
        .download = download,
        .launch = launch,
        .finish = finish,
        .can_run = can_run,
        .bodies = bodies,
    };
    (void)version; /* the library checks the table's */
    return &backend;
}
