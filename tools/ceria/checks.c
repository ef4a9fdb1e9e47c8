/* What the scheduler relies on in a backend. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static bool lists_devices(harness *it) {
    enum { TOO_MANY = 256 };
    ceria_status status = CERIA_OK;
    for (size_t index = it->index; status == CERIA_OK && index < it->index + TOO_MANY; index++)
        status = it->backend->describe(index, &(ceria_device_info){0}, &it->error);
    if (!it->info.description[0])
        return harness_fail(it, "the device has no description");
    return status == CERIA_NOT_FOUND ||
           harness_fail(it, "describe must answer CERIA_NOT_FOUND past the last device");
}

static bool copies(harness *it, const harness_tile *tiles, size_t count) {
    for (size_t i = 0; i < 2 * count; i++) {
        const unsigned queue = i % CERIA_QUEUES;
        if (!harness_scramble(it) || !harness_copy(it, queue, tiles[i / 2], i % 2) ||
            !harness_verify(it, queue))
            return false;
    }
    return true;
}

static bool copies_runs(harness *it) {
    static const harness_tile runs[] = {{256, 256, 4096, 1, 0},
                                        {259, 301, 1, 1, 0},
                                        {260, 513, 40001, 1, 0},
                                        {HARNESS_BYTES - 7, 300, 7, 1, 0}};
    return copies(it, runs, COUNT(runs));
}

static bool copies_tiles(harness *it) {
    static const harness_tile tiles[] = {{256, 512, 64, 16, 256},
                                         {263, 300, 7, 9, 10},
                                         {999, 257, 1, 300, 101},
                                         {HARNESS_BYTES - 1030, 400, 30, 2, 1000}};
    return copies(it, tiles, COUNT(tiles));
}

static bool keeps_allocations_apart(harness *it) {
    static const size_t sizes[] = {1, 100, 4097, 128, 129};
    const ceria_backend *const backend = it->backend;
    void *memory[COUNT(sizes)];
    unsigned char seen[4097];
    size_t count = 0;
    while (count < COUNT(sizes) &&
           harness_called(it, "allocate",
                          backend->allocate(it->device, sizes[count], &memory[count], &it->error)))
        count++;
    bool is_good = count == COUNT(sizes);
    for (size_t turn = 0; turn < 2 * count && is_good; turn++) {
        const size_t i = turn % count;
        const bool is_upload = turn < count;
        const ceria_copy copy = {memory[i], 0, is_upload ? it->host + i : seen, sizes[i], 1, 0};
        is_good = harness_called(
                      it, "a copy",
                      (is_upload ? backend->upload : backend->download)(it->device, 0, &copy, &it->error)) &&
                  harness_called(it, "finish", backend->finish(it->device, 0, &it->error)) &&
                  (is_upload || harness_compare(it, "of an allocation", seen, it->host + i, sizes[i]));
    }
    while (count)
        backend->release(it->device, memory[--count]);
    return is_good && harness_verify(it, 0);
}

static bool has_limit(const harness *it) {
    return it->info.memory_bytes;
}

/* A leak is found only on a device of up to 64 GiB. A larger one would need too many rounds. */
static bool refuses_and_reuses(harness *it) {
    enum { MAX_ROUNDS = 1024, MAX_PIECE = 64 << 20 };
    const size_t all = it->info.memory_bytes, most = it->info.max_buffer_bytes;
    void *memory = NULL;
    const ceria_status status = it->backend->allocate(it->device, 2 * all, &memory, &it->error);
    if (status == CERIA_OK)
        it->backend->release(it->device, memory);
    if (status != CERIA_NO_MEMORY)
        return harness_fail(it, "allocating twice the device's memory must give CERIA_NO_MEMORY");
    size_t piece = all / 4 < MAX_PIECE ? all / 4 : MAX_PIECE;
    piece = most && most < piece ? most : piece;
    for (size_t round = 0; round <= all / piece && round < MAX_ROUNDS; round++) {
        if (!harness_called(it, "allocate, after a release,",
                            it->backend->allocate(it->device, piece, &memory, &it->error)))
            return false;
        it->backend->release(it->device, memory);
    }
    return harness_verify(it, 0);
}

static bool runs_kernels(const harness *it) {
    return !it->backend->can_run || it->backend->can_run(harness_kernel);
}

enum { WORD = sizeof(uint32_t), OUTPUT_AT = HARNESS_BYTES / 2 + WORD };

/* The views start at odd words, and have a word between rows. `rows_before` are not on the device. */
static bool launch(harness *it, unsigned queue, ceria_launch job, size_t rows_before) {
    const size_t bytes = job.range[0] * WORD, in_pitch = bytes + WORD, out_pitch = in_pitch + WORD;
    const ceria_device_view in = {NULL, HARNESS_GUARD + WORD - (ptrdiff_t)(rows_before * in_pitch), bytes,
                                  job.range[1], in_pitch};
    const ceria_device_view out = {NULL, OUTPUT_AT - (ptrdiff_t)(rows_before * out_pitch), bytes,
                                   job.range[1] * job.range[2], out_pitch};
    return harness_launch(it, queue, job, in, out);
}

static bool runs_ranges(harness *it) {
    static const size_t ranges[][3] = {{1, 1, 1}, {1009, 7, 1}, {37, 13, 1}, {7, 3, 5}};
    for (size_t i = 0; i < COUNT(ranges); i++) {
        const size_t *const r = ranges[i];
        const unsigned queue = i % CERIA_QUEUES;
        if (!launch(it, queue, (ceria_launch){.range = {r[0], r[1], r[2]}, .end = {r[0], r[1], r[2]}}, 0) ||
            !harness_verify(it, queue))
            return false;
    }
    return true;
}

static bool runs_parts(harness *it) {
    return launch(it, 0, (ceria_launch){.range = {1009, 1, 1}, .begin = {301}, .end = {602, 1, 1}}, 0) &&
           launch(it, 0, (ceria_launch){.range = {37, 90, 1}, .begin = {0, 5}, .end = {37, 11, 1}}, 0) &&
           harness_verify(it, 0) &&
           launch(it, 1, (ceria_launch){.range = {37, 90, 1}, .begin = {0, 71}, .end = {37, 78, 1}}, 70) &&
           harness_verify(it, 1);
}

static bool keeps_order(harness *it) {
    const ceria_launch job = {.range = {37, 13, 1}, .end = {37, 13, 1}};
    for (unsigned queue = 0; queue < CERIA_QUEUES; queue++) {
        for (size_t step = 0; step < 8; step++) {
            const harness_tile in = {HARNESS_GUARD, HARNESS_GUARD + 8 * step, 2048, 1, 0};
            const harness_tile out = {OUTPUT_AT, OUTPUT_AT + 2048 * step, 2048, 1, 0};
            if (!harness_copy(it, queue, in, true) || !launch(it, queue, job, 0) ||
                !harness_copy(it, queue, out, false))
                return false;
        }
        if (!harness_verify(it, queue))
            return false;
    }
    return true;
}

static bool can_clear(const harness *it) {
    return it->backend->clear;
}

static bool clears(harness *it) {
    static const size_t runs[][2] = {{256, 1024}, {2001, 3}, {4100, 9996}};
    for (size_t i = 0; i < COUNT(runs); i++) {
        memset(it->model + runs[i][0], 0, runs[i][1]);
        if (!harness_called(
                it, "clear",
                it->backend->clear(it->device, 0, it->memory, runs[i][0], runs[i][1], &it->error)))
            return false;
    }
    return harness_verify(it, 0);
}

static bool can_share(const harness *it) {
    return it->backend->share && it->info.shares_memory && runs_kernels(it);
}

/* A device may work on the bytes where they lie, or on a copy until it is asked for them. */
static bool shares(harness *it) {
    const ceria_backend *const backend = it->backend;
    const harness_tile all = {.row_bytes = HARNESS_BYTES, .rows = 1};
    void *const own = it->memory;
    if (!harness_called(
            it, "share",
            backend->share(it->device, it->host, HARNESS_BYTES, false, &it->memory, &it->error))) {
        it->memory = own;
        return false;
    }
    bool is_good = true;
    for (int round = 0; round < 2 && is_good; round++) {
        harness_scramble_host(it);
        is_good = harness_copy(it, 0, all, true) &&
                  launch(it, 0, (ceria_launch){.range = {37, 13, 1}, .end = {37, 13, 1}}, 0) &&
                  harness_copy(it, 0, all, false) && harness_verify(it, 0);
    }
    backend->finish(it->device, 0, &(ceria_error){0});
    backend->release(it->device, it->memory);
    it->memory = own;
    return is_good;
}

static bool can_pin(const harness *it) {
    return it->backend->pin;
}

static bool pins(harness *it) {
    const ceria_backend *const backend = it->backend;
    void *pinned = NULL;
    if (!harness_called(it, "pin", backend->pin(it->device, HARNESS_BYTES, &pinned, &it->error)))
        return false;
    const ceria_copy all = {it->memory, 0, pinned, HARNESS_BYTES, 1, 0};
    if (!harness_called(it, "download", backend->download(it->device, 1, &all, &it->error)) ||
        !harness_called(it, "finish", backend->finish(it->device, 1, &it->error)) ||
        !harness_compare(it, "of pinned memory", pinned, it->model, HARNESS_BYTES))
        return false;
    memcpy(pinned, it->host, HARNESS_BYTES);
    memcpy(it->model, it->host, HARNESS_BYTES);
    return harness_called(it, "upload", backend->upload(it->device, 2, &all, &it->error)) &&
           harness_verify(it, 2);
}

static bool can_mark(const harness *it) {
    return it->backend->mark;
}

static bool reach_mark(harness *it, unsigned queue, bool waits, uint64_t *timestamp) {
    const ceria_backend *const backend = it->backend;
    void *mark = NULL;
    if (!harness_called(it, "mark", backend->mark(it->device, queue, &mark, &it->error)))
        return false;
    ceria_status status = CERIA_OK;
    do
        status = backend->poll(it->device, mark, waits, timestamp, &it->error);
    while (status == CERIA_BUSY && !waits);
    return harness_called(it, "poll", status);
}

/* A download must have arrived once the mark behind it is reached, with no call of `finish`. */
static bool marks(harness *it) {
    const harness_tile all = {.row_bytes = HARNESS_BYTES, .rows = 1};
    for (unsigned i = 0; i < 2 * CERIA_QUEUES; i++) {
        harness_scramble_host(it);
        if (!harness_copy(it, i / 2, all, false) || !reach_mark(it, i / 2, i % 2, &(uint64_t){0}) ||
            !harness_compare(it, "on the host, after a mark,", it->host, it->host_model, HARNESS_BYTES))
            return false;
    }
    return true;
}

static uint64_t nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

static bool can_time(const harness *it) {
    return it->backend->start_timestamps;
}

/* Two marks are a pause apart. The margins allow for coarse clocks, but not for a wrong unit. */
static bool times(harness *it) {
    enum { PAUSE = 20000000 };
    const ceria_status status = it->backend->start_timestamps(it->device, &it->error);
    if (status == CERIA_NOT_FOUND)
        return it->is_declined = true;
    uint64_t first = 0, second = 0;
    const uint64_t start = nanoseconds();
    if (!harness_called(it, "start_timestamps", status) || !reach_mark(it, 0, true, &first))
        return false;
    nanosleep(&(struct timespec){.tv_nsec = PAUSE}, NULL);
    if (!reach_mark(it, 1, true, &second))
        return false;
    const uint64_t elapsed = nanoseconds() - start;
    return (second - first >= PAUSE / 2 && second - first <= 2 * elapsed) ||
           harness_fail(it, "two marks were %d to %llu ns apart, but their timestamps differ by %lld", PAUSE,
                        (unsigned long long)elapsed, (long long)(second - first));
}

static bool can_copy_from_device(const harness *it) {
    return it->backend->copy_from_device;
}

/* The source is another allocation of the same device, which holds the host's bytes. */
static bool copies_from_device(harness *it) {
    static const harness_tile tiles[] = {
        {259, 0, 4001, 1, 0}, {8199, 0, 7, 9, 10}, {HARNESS_BYTES - 1030, 0, 30, 2, 1000}};
    const ceria_backend *const backend = it->backend;
    ceria_copy all = {NULL, 0, it->host, HARNESS_BYTES, 1, 0};
    if (!harness_called(it, "allocate",
                        backend->allocate(it->device, HARNESS_BYTES, &all.memory, &it->error)))
        return false;
    bool is_good = harness_called(it, "upload", backend->upload(it->device, 1, &all, &it->error)) &&
                   harness_called(it, "finish", backend->finish(it->device, 1, &it->error));
    for (const harness_tile *tile = tiles; tile < tiles + COUNT(tiles) && is_good; tile++) {
        const ceria_copy copy = {it->memory, tile->offset, NULL, tile->row_bytes, tile->rows, tile->pitch};
        const ceria_status status =
            backend->copy_from_device(it->device, 1, &copy, it->device, all.memory, &it->error);
        if ((it->is_declined = status == CERIA_NOT_FOUND))
            break;
        for (size_t at = tile->offset, row = 0; row < tile->rows; row++, at += tile->pitch)
            memcpy(it->model + at, it->host + at, tile->row_bytes);
        is_good = harness_called(it, "copy_from_device", status) && harness_verify(it, 1);
    }
    backend->finish(it->device, 1, &(ceria_error){0});
    backend->release(it->device, all.memory);
    return is_good;
}

static bool can_call_native(const harness *it) {
    return it->backend->call_native;
}

static ceria_status count_and_fail(void *queue, const ceria_launch *job, ceria_error *error) {
    (void)queue;
    ++**(int *const *)job->params;
    return CERIA_FAIL(error, CERIA_FAILED, "on purpose");
}

/* Only the device's own API could use the queue. */
static bool calls_native(harness *it) {
    int calls = 0;
    const ceria_launch job = {
        .task = harness_kernel, .params = &(int *){&calls}, .range = {1, 1, 1}, .end = {1, 1, 1}};
    const ceria_status status = it->backend->call_native(it->device, 0, count_and_fail, &job, &it->error);
    return calls == 1 && status == CERIA_FAILED
               ? harness_verify(it, 0)
               : harness_fail(it, "call_native must call the body once, and return its status");
}

static bool can_adopt_memory(const harness *it) {
    return it->backend->adopt_memory;
}

/* A native body sees memory as the driver's handle, so the harness's own serves as the program's. */
static bool adopts_memory(harness *it) {
    void *const own = it->memory, *adopted = NULL;
    if (!harness_called(it, "adopt_memory",
                        it->backend->adopt_memory(it->device, own, HARNESS_BYTES, &adopted, &it->error)))
        return false;
    it->memory = adopted;
    const bool is_good = harness_scramble(it);
    it->backend->release(it->device, adopted);
    it->memory = own;
    return is_good && harness_verify(it, 0);
}

/* Halves of the memory take turns as input and output. */
static bool run_chain(harness *it, unsigned char *memory, const char *device, size_t device_memory) {
    enum { WIDTH = 60, HALF = HARNESS_BYTES / 2, HEIGHT = HALF / WORD / WIDTH };
    ceria_scheduler *const scheduler =
        ceria_open(&(ceria_options){.device = device,
                                    .backends = (const ceria_backend *[]){it->backend, NULL},
                                    .device_memory = device_memory},
                   &it->error);
    if (!scheduler)
        return false;
    const ceria_view halves[] = {ceria_wrap(scheduler, memory, HALF),
                                 ceria_wrap(scheduler, memory + HALF, HALF)};
    for (uint32_t step = 0; step < 6; step++)
        ceria_spawn(scheduler, &(ceria_job){.task = harness_kernel,
                                            .in = {halves[step % 2]},
                                            .out = {halves[1 - step % 2]},
                                            .params = &step,
                                            .range = {WIDTH, HEIGHT},
                                            .device = step == 3 ? "cpu" : NULL});
    const ceria_status status = ceria_wait_all(scheduler, &it->error);
    ceria_close(scheduler);
    return status == CERIA_OK;
}

static bool serves_a_scheduler(harness *it) {
    static const size_t limits[] = {0,
                                    HARNESS_BYTES / 4}; /* whole buffers, and bands in all queues at once */
    char name[64];
    snprintf(name, sizeof name, "%s:%zu", it->backend->name, it->index);
    for (size_t i = 0; i < COUNT(limits); i++)
        if (!run_chain(it, it->host, name, limits[i]) || !run_chain(it, it->host_model, "cpu", 0) ||
            !harness_compare(it, "of the result", it->host, it->host_model, HARNESS_BYTES))
            return false;
    return true;
}

const harness_check harness_checks[] = {
    {"the list of devices ends", lists_devices, NULL},
    {"copies of runs", copies_runs, NULL},
    {"copies of tiles", copies_tiles, NULL},
    {"allocations stay apart", keeps_allocations_apart, NULL},
    {"memory runs out and comes back", refuses_and_reuses, has_limit},
    {"whole ranges", runs_ranges, runs_kernels},
    {"parts of ranges", runs_parts, runs_kernels},
    {"queues keep their order", keeps_order, runs_kernels},
    {"clear", clears, can_clear},
    {"share", shares, can_share},
    {"pin", pins, can_pin},
    {"mark and poll", marks, can_mark},
    {"timestamps", times, can_time},
    {"copies between devices", copies_from_device, can_copy_from_device},
    {"native bodies", calls_native, can_call_native},
    {"a program's memory", adopts_memory, can_adopt_memory},
    {"jobs from a scheduler", serves_a_scheduler, runs_kernels},
    {NULL, NULL, NULL},
};
