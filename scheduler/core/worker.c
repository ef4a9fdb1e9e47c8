#include "worker.h"

#include "../base/counts.h"
#include "../base/memory.h"
#include "body.h"
#include "granularity.h"
#include "range_state.h"

#include <stdlib.h>

enum { EXTRA_SCRATCH_BYTES = 512 << 10 };              /* only the pages that are touched take memory */
enum { LISTED_WORDS = CERIA_MAX_DEPTH / 512 * 8 + 8 }; /* whole cache lines */
enum { FIRST_RANGE_STATES = 4 };                       /* the others are made when they are needed */
static const size_t LEVELS_BYTES =
    LISTED_WORDS * sizeof(uint64_t) + (CERIA_MAX_DEPTH + 1) * sizeof(ceria__level);

/* The scopes that different workers open never have the same owner. */
static bool init_worker(ceria__worker *worker, ceria_scheduler *scheduler, unsigned index,
                        uint64_t first_owner) {
    ceria__event_init(&worker->event);
    worker->scheduler = scheduler;
    worker->index = index;
    worker->last_owner = scheduler->root.owner + first_owner;
    worker->random = index + 1;
    worker->used_levels = 1;
    worker->mean_time = CERIA__COARSE;
    atomic_init(&worker->core, -1);
    bool is_whole = (worker->listed_levels = ceria__reserve(LEVELS_BYTES)) != NULL;
    worker->levels = is_whole ? (ceria__level *)(worker->listed_levels + LISTED_WORDS) : NULL;
    for (unsigned i = 0; i < FIRST_RANGE_STATES && is_whole; i++)
        is_whole = (worker->range_states[i] = ceria__make_range_state(worker, i)) != NULL;
    return is_whole;
}

static void destroy_worker(ceria__worker *worker) {
    const size_t used = ceria__larger(worker->used_levels, ceria__load_relaxed(&worker->deepest_level));
    for (size_t depth = 0; worker->levels && depth < used; depth++) {
        ceria__scope *const scope = ceria__load_relaxed(&worker->levels[depth].children);
        if (scope)
            ceria__destroy_scope(scope);
        ceria__free_zeros(scope, sizeof *scope);
        ceria__free_zeros(worker->levels[depth].scratch, worker->levels[depth].scratch_bytes);
    }
    ceria__free_reserved(worker->listed_levels, LEVELS_BYTES);
    for (size_t i = 0; i < CERIA__RANGE_STATES; i++)
        free(worker->range_states[i]);
    ceria__event_destroy(&worker->event);
}

/* It has scratch memory from the start, so that a small job allocates nothing. */
static ceria__worker *add_extra_worker(ceria_scheduler *scheduler, bool is_lent) {
    static _Atomic uint64_t made;
    ceria__worker *const worker = ceria__zeros(sizeof *worker);
    if (!worker)
        return NULL;
    if (!init_worker(worker, scheduler, 0, ++made << 48) ||
        !(worker->levels[0].scratch = ceria__zeros(EXTRA_SCRATCH_BYTES))) {
        destroy_worker(worker);
        ceria__free_zeros(worker, sizeof *worker);
        return NULL;
    }
    worker->levels[0].scratch_bytes = EXTRA_SCRATCH_BYTES;
    worker->is_extra = true;
    atomic_init(&worker->is_lent, is_lent);
    worker->next_extra = atomic_load(&scheduler->extra_workers);
    while (!atomic_compare_exchange_weak(&scheduler->extra_workers, &worker->next_extra, worker))
        ;
    return worker;
}

ceria__worker *ceria__take_extra_worker(ceria_scheduler *scheduler) {
    for (ceria__worker *worker = atomic_load(&scheduler->extra_workers); worker; worker = worker->next_extra)
        if (!ceria__load_relaxed(&worker->is_lent) && !atomic_exchange(&worker->is_lent, true))
            return worker;
    return add_extra_worker(scheduler, true);
}

bool ceria__make_workers(ceria_scheduler *scheduler) {
    scheduler->root.worker = scheduler->workers =
        ceria__zeros(scheduler->worker_count * sizeof(ceria__worker));
    bool is_whole = scheduler->workers != NULL;
    for (unsigned i = 0; scheduler->workers && i < scheduler->worker_count; i++)
        is_whole &= init_worker(&scheduler->workers[i], scheduler, i, i);
    return is_whole && add_extra_worker(scheduler, false);
}

void ceria__destroy_workers(ceria_scheduler *scheduler) {
    for (unsigned i = 0; scheduler->workers && i < scheduler->worker_count; i++)
        destroy_worker(&scheduler->workers[i]);
    ceria__free_zeros(scheduler->workers, scheduler->worker_count * sizeof(ceria__worker));
    for (ceria__worker *worker = atomic_load(&scheduler->extra_workers), *next; worker; worker = next) {
        next = worker->next_extra;
        destroy_worker(worker);
        ceria__free_zeros(worker, sizeof *worker);
    }
}
