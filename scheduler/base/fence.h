/* An asymmetric memory fence, for two threads that each store to one place and then load from the other's.
 *
 * Invariant: if one thread uses ceria__store_then_fence, and the other calls ceria__heavy_fence between its
 * store and its load, then at least one of them sees the other's store. The first costs nothing where Linux
 * has membarrier(2), and the second a few microseconds. Elsewhere both are ordinary fences. The loads, and
 * the store before the heavy fence, must be sequentially consistent. */
#ifndef CERIA_FENCE_H
#define CERIA_FENCE_H

#include "spin.h"

extern atomic_bool ceria__has_membarrier;

/* Call this before the threads that will use the fences can start. */
void ceria__prepare_fences(void);

static CERIA__INLINE void ceria__store_then_fence(_Atomic uint64_t *place, uint64_t value) {
    if (CERIA__RARELY(!ceria__load_relaxed(&ceria__has_membarrier)))
        atomic_store(place, value);
    else
        atomic_store_explicit(place, value, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
}

/* Returns false, and promises nothing, if the system refuses. */
bool ceria__heavy_fence(void);

#endif
