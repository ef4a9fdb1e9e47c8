/* Makes and destroys workers.
 *
 * Besides its fixed workers, a scheduler has extra ones, which have no thread. A thread in immediate mode
 * borrows one when it should not wait for the caller slot. Other workers help with an extra worker's ranges
 * and children. The list only grows, so any thread may walk it. */
#ifndef CERIA_WORKER_H
#define CERIA_WORKER_H

#include "levels.h"

/* Makes the fixed workers and the first extra one. Even on failure they must be destroyed. */
bool ceria__make_workers(ceria_scheduler *scheduler);
void ceria__destroy_workers(ceria_scheduler *scheduler);

/* From `scheduler->workers` on, this visits the fixed workers and then the extra ones. */
static inline ceria__worker *ceria__next_worker(ceria__worker *worker) {
    return worker->is_extra ? worker->next_extra
           : worker->index + 1 < worker->scheduler->worker_count
               ? worker + 1
               : atomic_load(&worker->scheduler->extra_workers);
}

/* Returns NULL without memory. The borrower clears `is_lent` to give it back. */
ceria__worker *ceria__take_extra_worker(ceria_scheduler *scheduler);

#endif
