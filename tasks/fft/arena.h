/* Lays tables out in one block. The same code runs twice: without memory to measure, then with it to fill. */
#ifndef CERIA_FFT_ARENA_H
#define CERIA_FFT_ARENA_H

#include <stddef.h>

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

#endif
