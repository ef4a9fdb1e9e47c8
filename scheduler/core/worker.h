/* Makes and destroys workers.
 *
 * Besides its fixed workers, a scheduler has extra ones, which have no thread. A thread in immediate mode
 * borrows one when it should not wait for the caller slot. Other workers help with an extra worker's ranges,
 * but take nothing else from it. The list only grows, so any thread may walk it. */
#ifndef CERIA_WORKER_H
#define CERIA_WORKER_H

#include "scheduler.h"

/* Makes the fixed workers and the first extra one. Even on failure they must be destroyed. */
bool ceria__make_workers(ceria_scheduler *scheduler);
void ceria__destroy_workers(ceria_scheduler *scheduler);

/* Returns NULL without memory. The borrower clears `is_lent` to give it back. */
ceria__worker *ceria__take_extra_worker(ceria_scheduler *scheduler);

#endif
