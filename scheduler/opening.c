/* Opening and closing a scheduler. */
#include "base/cpu_count.h"
#include "base/memory.h"
#include "buffers/buffer.h"
#include "devices/device.h"
#include "graphs/graph.h"
#include "groups/lanes.h"
#include "jobs/callback.h"
#include "jobs/spawn.h"
#include "layer/layered.h"
#include "observe/observer.h"
#include "streams/pipeline.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_MAX_PENDING = 4096, MAX_SETTLE_BATCH = 16 };
static const size_t LEVELS_BYTES = (CERIA_MAX_DEPTH + 1) * sizeof(ceria__level);

static ceria_status no_memory(ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a scheduler");
}

static bool furnish(ceria__seat *seat) {
    bool is_whole = (seat->levels = ceria__zeros(LEVELS_BYTES)) != NULL;
    for (size_t i = 0; i < CERIA__CREWS && is_whole; i++)
        is_whole = (seat->crews[i] = ceria__make_crew(seat->scheduler->seat_count)) != NULL;
    return is_whole;
}

static void clear_out(ceria__seat *seat) {
    for (size_t depth = 0; seat->levels && depth <= CERIA_MAX_DEPTH; depth++) {
        ceria__scope *const scope = ceria__peek(&seat->levels[depth].children);
        if (scope)
            ceria__destroy_scope(scope);
        ceria__free_zeros(scope, sizeof *scope);
        ceria__free_zeros(seat->levels[depth].scratch, seat->levels[depth].scratch_bytes);
    }
    ceria__free_zeros(seat->levels, LEVELS_BYTES);
    for (size_t i = 0; i < CERIA__CREWS; i++)
        free(seat->crews[i]);
    ceria__gate_destroy(&seat->gate);
}

static bool make_seats(ceria_scheduler *scheduler) {
    scheduler->seats = ceria__zeros(scheduler->seat_count * sizeof(ceria__seat));
    if (!scheduler->seats)
        return false;
    scheduler->root.seat = scheduler->seats;
    for (unsigned i = 0; i < scheduler->seat_count; i++) {
        ceria__seat *const seat = &scheduler->seats[i];
        ceria__gate_init(&seat->gate);
        seat->scheduler = scheduler;
        seat->index = i;
        seat->last_owner = scheduler->root.owner + i;
    }
    for (unsigned i = 0; i < scheduler->seat_count; i++)
        if (!furnish(&scheduler->seats[i]))
            return false;
    return true;
}

static void destroy(ceria_scheduler *scheduler) {
    ceria__stop_threads(scheduler);
    if (scheduler->loop)
        ceria__close_loop(scheduler->loop);
    ceria__destroy_graphs(scheduler);
    ceria__destroy_buffers(scheduler);
    ceria__close_devices(scheduler);
    if (atomic_load(&scheduler->is_closing)) /* and not a failure to open */
        ceria__write_reports(scheduler->observer);
    ceria__free_observer(scheduler->observer);
    for (unsigned i = 0; scheduler->seats && i < scheduler->seat_count; i++)
        clear_out(&scheduler->seats[i]);
    ceria__free_zeros(scheduler->seats, scheduler->seat_count * sizeof(ceria__seat));
    ceria__free_lanes(scheduler->batch);
    ceria__destroy_scope(&scheduler->root);
    ceria__pool_destroy(&scheduler->pool);
    ceria__gate_destroy(&scheduler->lobby);
    ceria__gate_destroy(&scheduler->standby);
    pthread_mutex_destroy(&scheduler->buffers_mutex);
    free(scheduler->tasks);
    ceria__free_zeros(scheduler, sizeof *scheduler);
}

static unsigned default_workers(const ceria_layer *layer) {
    const unsigned share = ceria__cpu_count() / (layer ? layer->neighbours + 1 : 1);
    return share ? share : 1;
}

static void configure(ceria_scheduler *scheduler, const ceria_options *options) {
    const char *const check = getenv("CERIA_CHECK");
    scheduler->checks = check && *check && strcmp(check, "0") != 0;
    const unsigned workers = scheduler->checks  ? 1
                             : options->workers ? options->workers
                                                : default_workers(scheduler->layer);
    scheduler->seat_count = workers < CERIA_MAX_WORKERS ? workers : CERIA_MAX_WORKERS;
    scheduler->max_pending = options->max_pending ? options->max_pending : DEFAULT_MAX_PENDING;
    const size_t share = scheduler->max_pending / 4 / scheduler->seat_count;
    scheduler->settle_batch = share < MAX_SETTLE_BATCH ? share : MAX_SETTLE_BATCH;
    scheduler->fuses = !options->no_fusion && !scheduler->checks;
    scheduler->forks = ceria__forks;
    scheduler->root.scheduler = scheduler;
    /* So that the handles of one scheduler mean nothing to another. */
    scheduler->root.owner = ((uintptr_t)scheduler ^ ceria__now()) * 0x9e3779b97f4a7c15U * CERIA__OWNER_STEP;
    scheduler->last_graph_owner = scheduler->root.owner;
    scheduler->root.pool = &scheduler->pool;
    scheduler->buffers_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    atomic_init(&scheduler->absentees, options->loop != NULL);
    ceria__gate_init(&scheduler->lobby);
    ceria__gate_init(&scheduler->standby);
}

static ceria_status start(ceria_scheduler *scheduler, const ceria_options *options, ceria_layer *layer,
                          ceria_error *error) {
    scheduler->layer = layer;
    configure(scheduler, options);
    if (!ceria__watch_for_forks() || !ceria__pool_init(&scheduler->pool) || !make_seats(scheduler))
        return no_memory(error);
    ceria_status status = ceria__list_tasks(scheduler, options->tasks, error);
    if (status == CERIA_OK)
        status = ceria__start_observing(scheduler, options, error);
    if (status == CERIA_OK)
        status = ceria__init_devices(scheduler, options, error);
    if (status == CERIA_OK && !ceria__start_threads(scheduler))
        status = ceria_set_error(error, CERIA_SYSTEM_ERROR, "only %u of %u worker threads could be started",
                                 scheduler->thread_count, scheduler->seat_count);
    if (status == CERIA_OK && options->loop && !(scheduler->loop = ceria__open_loop(options->loop, error)))
        status = CERIA_SYSTEM_ERROR;
    return status;
}

ceria_scheduler *ceria_open(const ceria_options *options, ceria_error *error) {
    return ceria_open_layered(options, NULL, error);
}

ceria_scheduler *ceria_open_layered(const ceria_options *options, ceria_layer *layer, ceria_error *error) {
    static const ceria_options defaults = {0};
    options = options ? options : &defaults;
    if (options->workers > CERIA_MAX_WORKERS || options->max_pending > CERIA_MAX_PENDING) {
        ceria_set_error(error, CERIA_INVALID, "a scheduler may have at most %d workers and %d pending jobs",
                        CERIA_MAX_WORKERS, CERIA_MAX_PENDING);
        return NULL;
    }
    ceria_scheduler *const scheduler = ceria__zeros(sizeof *scheduler);
    if (!scheduler)
        no_memory(error);
    else if (start(scheduler, options, layer, error) == CERIA_OK)
        return scheduler;
    else
        destroy(scheduler);
    return NULL;
}

void ceria_close(ceria_scheduler *scheduler) {
    if (!ceria__is_usable(scheduler))
        return;
    if (ceria__frame_in(scheduler)) {
        ceria_error error;
        ceria_set_error(&error, CERIA_INVALID, "a worker may not close its own scheduler");
        ceria_refuse(scheduler, &error);
        return;
    }
    ceria_layer *const layer = ceria__enter_layer(scheduler);
    if (layer) {
        layer->close(layer);
        ceria_leave_layer();
        return;
    }
    if (!ceria__end_pipelines(scheduler))
        return;
    if (atomic_exchange(&scheduler->is_closing, true))
        return; /* a callback that closing delivers */
    ceria__pursue(NULL, &(ceria__goal){.kind = CERIA__UNTIL_FEWER, .scope = &scheduler->root});
    destroy(scheduler);
}
