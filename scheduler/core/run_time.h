/* How long code takes: a call of a task, or an index of a range or a loop. All guesses about dispatching that
 * depend on the code come from this one table.
 *
 * Any worker reads and writes any entry without a lock, and two keys may share an entry. Either can only make
 * a guess wrong, which idle workers correct. */
#ifndef CERIA_RUN_TIME_H
#define CERIA_RUN_TIME_H

#include "scheduler.h"

/* `indices` is 0 for a single call. Ranges of very different sizes have separate entries, because a task may
 * do more for each index of a larger one, and a larger one may not fit the cache. */
static inline ceria__run_time *ceria__run_time_of(ceria_scheduler *scheduler, uintptr_t code,
                                                  size_t indices) {
    const uint64_t size_class = indices ? 64 - (unsigned)__builtin_clzll(indices) : 0;
    return &scheduler
                ->run_times[(code + (size_class << 48)) * 0x9e3779b97f4a7c15U >> (64 - CERIA__RUN_TIME_BITS)];
}

/* An estimate rises at once and falls in steps, so code that is long now and then counts as long. It ignores
 * small changes. That keeps its cache line shared, and the workers' shares of a range in the same place. */
static inline void ceria__note_time(ceria__run_time *estimate, float nanoseconds) {
    const float known = ceria__load_relaxed(estimate);
    if (nanoseconds > 1.5F * known || nanoseconds < 0.8F * known)
        ceria__store_relaxed(estimate, nanoseconds > known / 4 ? nanoseconds : known / 4);
}

#endif
