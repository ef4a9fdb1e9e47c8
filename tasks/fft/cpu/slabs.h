/* Several passes as one, which takes each slab of an array through all of them while it is in the cache. */
#ifndef CERIA_TRANSFORM_CPU_SLABS_H
#define CERIA_TRANSFORM_CPU_SLABS_H

#include "fft/passes.h"

/* How many of `count` adjacent items make a slab, or 0 if slabs would gain nothing. There are `runs` such
 * runs. Does not depend on the workers, since the passes' rounding depends on it. */
size_t ceria__items_in_slab(size_t item_bytes, size_t count, size_t runs);

/* Whether a list's passes can run on slabs, and are enough to gain from it. */
bool ceria__makes_slab(const pass_list *inner);

/* Adds a pass that runs `inner`, a list for one slab on one worker, for each index of the loops. Their
 * distances are in bytes. Takes `inner` over, even on failure. */
ceria_status ceria__add_slabs(pass_list *list, pass_list *inner, const axis_loop loops[AXIS_LOOPS],
                              array_role from, array_role to, ceria_error *error);

#endif
