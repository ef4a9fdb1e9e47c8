/* Lays tables out in one block. The same code runs twice: without memory to measure, then with it to fill. */
#ifndef CERIA_FFT_ARENA_H
#define CERIA_FFT_ARENA_H

#include <ceria.h>

typedef struct arena {
    char *base; /* aligned to 64 bytes; NULL while measuring */
    size_t used;
} arena;

/* Returns NULL while measuring. */
static inline void *arena_take(arena *memory, size_t count, size_t size) {
    void *const table = memory->base ? memory->base + memory->used : NULL;
    memory->used += (count * size + 63) / 64 * 64;
    return table;
}

/* Takes a plan's tables from `memory`, and fills them unless it is only measuring. It runs both ways on one
 * plan. Returns false when working memory runs out. */
typedef bool table_filler(void *plan, arena *memory);

/* Copies a plan to a new buffer, which jobs can outlive the plan with, and puts its tables after it. Returns
 * the copy, or NULL on failure. Either way the caller frees the buffer. */
const void *ceria__keep_plan(ceria_scheduler *scheduler, void *plan, size_t plan_bytes, table_filler *fill,
                             ceria_view *buffer, ceria_error *error);

#endif
