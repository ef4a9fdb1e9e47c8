#include "plan_work.h"

#include "sizes.h"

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

plan_work *ceria__take_work(const plan_call *call, _Atomic(plan_work *) *cache, size_t bytes) {
    ceria_scheduler *const scheduler = call->plan->scheduler;
    plan_work *work = cache ? atomic_exchange(cache, NULL) : NULL;
    if (work && work->view.row_bytes >= bytes)
        return work;
    ceria__free_work(scheduler, work);
    if (!(work = malloc(sizeof *work)))
        return NULL;
    *work = ceria__alloc_anywhere(scheduler, bytes, call->plan->device.is_host);
    if (!work->view.buffer) {
        free(work);
        return NULL;
    }
    if (call->avoids_last_huge_page && work->data)
        madvise(work->data + bytes - bytes % HUGE_PAGE_BYTES, bytes % HUGE_PAGE_BYTES, MADV_NOHUGEPAGE);
    return work;
}

void ceria__return_work(ceria_scheduler *scheduler, _Atomic(plan_work *) *cache, plan_work *work) {
    ceria__free_work(scheduler, cache && work ? atomic_exchange(cache, work) : work);
}

void ceria__free_work(ceria_scheduler *scheduler, plan_work *work) {
    if (work)
        ceria_free(scheduler, work->view);
    free(work);
}

ceria_status ceria__no_work(size_t bytes, ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no working memory for a plan (%zu MiB)",
                           divide_up(bytes, 1 << 20));
}
