/* Which cores the workers' threads run on. */
#ifndef CERIA_PINNING_H
#define CERIA_PINNING_H

#include "scheduler.h"

/* Applies the option `cores`. Call this after the threads have started, and before there are jobs. */
ceria_status ceria__pin_workers(const ceria_scheduler *scheduler, const ceria_options *options,
                                ceria_error *error);

static inline int ceria__note_core(ceria__worker *worker) {
    const int core = sched_getcpu();
    if (CERIA__RARELY(ceria__load_relaxed(&worker->core) != core))
        ceria__store_relaxed(&worker->core, core);
    return core;
}

/* Moves an idle worker's thread to a free core if another worker is on its own. Linux can leave two busy
 * threads on one core for tens of milliseconds, while another core has nothing to do. Returns true if the
 * worker still shares its core. */
bool ceria__keep_apart(ceria__worker *worker, uint64_t now);

#endif
