#include "plan_work.h"

#include "sizes.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct request {
    ceria_scheduler *scheduler;
    size_t bytes;
    bool wants_data;
    plan_work made;
} request;

/* Acquiring memory that is meant for a device would have it copied there later. */
static ceria_status allocate(void *data, ceria_error *error) {
    request *const wanted = data;
    wanted->made.view = ceria_alloc(wanted->scheduler, wanted->bytes);
    if (wanted->wants_data &&
        !(wanted->made.data = ceria_acquire(wanted->scheduler, wanted->made.view, error))) {
        ceria_free(wanted->scheduler, wanted->made.view);
        wanted->made.view.buffer = NULL;
    }
    return CERIA_OK;
}

plan_work ceria__alloc_anywhere(ceria_scheduler *scheduler, size_t bytes, bool wants_data) {
    request wanted = {.scheduler = scheduler, .bytes = bytes, .wants_data = wants_data};
    ceria_run_immediately(scheduler, CERIA_LARGE_JOBS, allocate, &wanted, NULL);
    return wanted.made;
}

/* A cache is a list with one entry for each of the uses that have overlapped. */
typedef struct cache_entry {
    plan_work work;
    plan_work *next;
    int core; /* of its last use, whose caches may still hold it */
} cache_entry;

static cache_entry *entry_of(plan_work *work) {
    return (cache_entry *)work;
}

/* Returns the list. Storing a list in the cache unlocks it. */
static plan_work *lock_cache(_Atomic(plan_work *) *cache) {
    static plan_work locked;
    plan_work *first;
    while ((first = atomic_exchange(cache, &locked)) == &locked)
        sched_yield();
    return first;
}

/* Prefers the memory that was last used on this core. */
static plan_work *take_from_cache(_Atomic(plan_work *) *cache, int core) {
    plan_work *first = lock_cache(cache), **link = &first;
    while (*link && entry_of(*link)->core != core)
        link = &entry_of(*link)->next;
    link = *link ? link : &first;
    plan_work *const work = *link;
    if (work)
        *link = entry_of(work)->next;
    atomic_store_explicit(cache, first, memory_order_release);
    return work;
}

static void free_work(ceria_scheduler *scheduler, plan_work *work) {
    if (work)
        ceria_free(scheduler, work->view);
    free(work);
}

plan_work *ceria__take_work(const plan_call *call, _Atomic(plan_work *) *cache, size_t bytes) {
    ceria_scheduler *const scheduler = call->plan->scheduler;
    plan_work *work = cache ? take_from_cache(cache, sched_getcpu()) : NULL;
    if (work && work->view.row_bytes >= bytes)
        return work;
    free_work(scheduler, work);
    cache_entry *const entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    work = &entry->work;
    *work = ceria__alloc_anywhere(scheduler, bytes, call->plan->device.is_host);
    if (!work->view.buffer) {
        free(entry);
        return NULL;
    }
    if (call->avoids_last_huge_page && work->data)
        madvise(work->data + bytes - bytes % HUGE_PAGE_BYTES, bytes % HUGE_PAGE_BYTES, MADV_NOHUGEPAGE);
    return work;
}

void ceria__return_work(ceria_scheduler *scheduler, _Atomic(plan_work *) *cache, plan_work *work) {
    if (!cache || !work) {
        free_work(scheduler, work);
        return;
    }
    entry_of(work)->core = sched_getcpu();
    entry_of(work)->next = lock_cache(cache);
    atomic_store_explicit(cache, work, memory_order_release);
}

void ceria__empty_work_cache(ceria_scheduler *scheduler, _Atomic(plan_work *) *cache) {
    for (plan_work *work = atomic_load(cache), *next; work; work = next) {
        next = entry_of(work)->next;
        free_work(scheduler, work);
    }
}

ceria_status ceria__no_work(size_t bytes, ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no working memory for a plan (%zu MiB)",
                           divide_up(bytes, 1 << 20));
}
