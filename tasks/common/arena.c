#include "arena.h"

#include <string.h>

const void *ceria__keep_plan(ceria_scheduler *scheduler, void *plan, size_t plan_bytes, table_filler *fill,
                             ceria_view *buffer, ceria_error *error) {
    arena memory = {0};
    arena_take(&memory, 1, plan_bytes);
    fill(plan, &memory);
    *buffer = ceria_alloc(scheduler, memory.used);
    memory = (arena){.base = ceria_acquire(scheduler, *buffer, error)};
    if (!memory.base) /* which may be the news of an earlier call that was refused */
        return NULL;
    void *const copy = memcpy(arena_take(&memory, 1, plan_bytes), plan, plan_bytes);
    if (fill(copy, &memory))
        return copy;
    ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the tables of a transform");
    return NULL;
}
