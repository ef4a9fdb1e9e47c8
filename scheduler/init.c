/* Opens and closes a scheduler, and connects the core to its features. */
#include "base/cpu_count.h"
#include "base/machine.h"
#include "base/memory.h"
#include "core/accumulators.h"
#include "core/buffer.h"
#include "core/bundles.h"
#include "core/callback.h"
#include "core/detach.h"
#include "core/granularity.h"
#include "core/pinning.h"
#include "core/schedule.h"
#include "core/spawn.h"
#include "core/updates.h"
#include "core/worker.h"
#include "devices/coherence.h"
#include "devices/deferral.h"
#include "devices/device_job.h"
#include "devices/results.h"
#include "fusion/fusion.h"
#include "graphs/graph.h"
#include "streams/pipeline.h"
#include "trace/tracer.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_MAX_PENDING = 4096, MAX_FLUSH_BATCH = 16 };

static const ceria__features features = {
    .kinds =
        {
            [CERIA__INTERNAL_JOB] = {.run = ceria__run_internal_job},
            [CERIA__ASYNC_JOB] = {.run = ceria__run_async_job},
            [CERIA__DETACHABLE_JOB] = {.run = ceria__run_detachable_job},
            [CERIA__UPDATE_JOB] = {.run = ceria__run_update_job, .release = ceria__free_update},
            [CERIA__BUNDLING_JOB] = {.run = ceria__run_bundling_job,
                                     .absorb = ceria__make_bundle,
                                     .member = ceria__bundled_job,
                                     .release = ceria__free_bundle},
            [CERIA__EARLY_START] = {.run = ceria__run_early_start},
            [CERIA__WORKLIST_JOB] = {.run = ceria__run_worklist},
            [CERIA__DEVICE_JOB] = {.run = ceria__run_device_job},
            [CERIA__FUSIBLE_JOB] = {.run = ceria__run_fusible_job,
                                    .absorb = ceria__gather_followers,
                                    .member = ceria__fused_member,
                                    .release = ceria__free_fusion},
            [CERIA__REPLAY_JOB] = {.run = ceria__run_replay, .release = ceria__release_replay},
        },

    .open_copies = ceria__open_copies,
    .call_accumulating = ceria__call_accumulating,
    .finish_update = ceria__finish_update,
    .close_copies = ceria__close_copies,

    .log_job = ceria__log_job,
    .log_outcome = ceria__log_outcome,
    .log_buffer = ceria__log_buffer,
    .open_slice = ceria__open_slice,
    .close_slice = ceria__close_slice,
    .call_traced = ceria__call_traced,

    .choose_device = ceria__choose_device,
    .try_device = ceria__try_named_device,
    .defer_for_host = ceria__defer_for_host,
    .resume_deferred = ceria__resume_deferred,
    .await_results = ceria__await_results,
    .bring_to_host = ceria__bring_to_host,
    .write_back = ceria__write_back,
    .hand_back = ceria__hand_back,
    .write_back_on_free = ceria__write_back_on_free,
    .write_back_freed = ceria__write_back_freed,
    .drop_copies = ceria__drop_copies,

    .mark_fusible = ceria__mark_fusible,

    .admit_node = ceria__admit_node,
    .end_node = ceria__end_node,
};

static ceria_status no_memory(ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a scheduler");
}

static void destroy(ceria_scheduler *scheduler) {
    ceria__stop_threads(scheduler);
    ceria__stop_device_threads(scheduler);
    if (scheduler->loop)
        ceria__close_loop(scheduler->loop);
    ceria__destroy_graphs(scheduler);
    ceria__destroy_buffers(scheduler);
    ceria__close_devices(scheduler);
    if (atomic_load(&scheduler->is_closing)) /* no reports if opening failed */
        ceria__write_reports(scheduler->tracer);
    ceria__report_kernel_ranges(&scheduler->checker);
    ceria__free_tracer(scheduler->tracer);
    ceria__destroy_workers(scheduler);
    ceria__free_batches(scheduler->batches);
    ceria__destroy_scope(&scheduler->root);
    ceria__pool_destroy(&scheduler->pool);
    ceria__event_destroy(&scheduler->waiters);
    ceria__event_destroy(&scheduler->backup);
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
    const unsigned workers = scheduler->checks     ? 1
                             : options->workers    ? options->workers
                             : options->core_count ? options->core_count
                                                   : default_workers(scheduler->layer);
    scheduler->worker_count = workers < CERIA_MAX_WORKERS ? workers : CERIA_MAX_WORKERS;
    scheduler->max_pending = options->max_pending ? options->max_pending : DEFAULT_MAX_PENDING;
    const size_t share = scheduler->max_pending / 4 / scheduler->worker_count;
    scheduler->flush_batch = share < MAX_FLUSH_BATCH ? share : MAX_FLUSH_BATCH;
    scheduler->fuses = !options->no_fusion && !scheduler->checks;
    scheduler->is_pinned = options->core_count > 0;
    scheduler->forks = ceria__forks;
    scheduler->root.scheduler = scheduler;
    /* So that the handles of one scheduler mean nothing to another. */
    scheduler->root.owner = ((uintptr_t)scheduler ^ ceria__now()) * 0x9e3779b97f4a7c15U * CERIA__OWNER_STEP;
    scheduler->last_graph_owner = scheduler->root.owner;
    scheduler->root.pool = &scheduler->pool;
    scheduler->buffers_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    atomic_init(&scheduler->passive_waiters, options->loop != NULL);
    ceria__event_init(&scheduler->waiters);
    ceria__event_init(&scheduler->backup);
}

static ceria_status start(ceria_scheduler *scheduler, const ceria_options *options, ceria_layer *layer,
                          ceria_error *error) {
    scheduler->features = &features;
    scheduler->layer = layer;
    configure(scheduler, options);
    if (!ceria__watch_for_forks() || !ceria__pool_init(&scheduler->pool) || !ceria__make_workers(scheduler))
        return no_memory(error);
    ceria_status status = ceria__read_forced_way(scheduler, error);
    if (status == CERIA_OK)
        status = ceria__list_tasks(scheduler, options->tasks, error);
    if (status == CERIA_OK)
        status = ceria__start_tracing(scheduler, options, CERIA__MAX_DEVICES, error);
    if (status == CERIA_OK)
        status = ceria__init_devices(scheduler, options, error);
    if (status == CERIA_OK && !ceria__start_threads(scheduler))
        status = ceria_set_error(error, CERIA_SYSTEM_ERROR, "only %u of %u worker threads could be started",
                                 scheduler->thread_count, scheduler->worker_count);
    if (status == CERIA_OK)
        status = ceria__pin_workers(scheduler, options, error);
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
    if (ceria__check_machine(error) != CERIA_OK)
        return NULL;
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
        ceria_refuse(scheduler,
                     &(ceria_error){CERIA_INVALID,
                                    "a body or a callback on a worker may not close its own scheduler"});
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
        return; /* this call is from a callback that closing runs */
    ceria__work_or_wait(NULL, &(ceria__goal){.kind = CERIA__UNTIL_FEWER, .scope = &scheduler->root});
    destroy(scheduler);
}
