/* Blocks of zeros for buffers, scratch memory and tables, and arrays that grow. */
#ifndef CERIA_MEMORY_H
#define CERIA_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Aligned to a cache line. Big blocks take no memory until touched, and ask for huge pages. */
void *ceria__zeros(size_t bytes);

/* `bytes` is as it was asked for. Accepts NULL. */
void ceria__free_zeros(void *block, size_t bytes);

/* Addresses that count as memory only where touched, in small pages unless a part asks for huge ones. */
void *ceria__reserve(size_t bytes);
bool ceria__prefer_huge_pages(char *part, size_t bytes); /* false if it is too small for any */
void ceria__free_reserved(void *block, size_t bytes);

void *ceria__enlarge(void *array, size_t count, size_t *capacity, size_t item_bytes);

/* Returns `array`, moved if need be, with room for one item more than `count`; or NULL, leaving it alone. */
static inline void *ceria__grow(void *array, size_t count, size_t *capacity, size_t item_bytes) {
    return count < *capacity ? array : ceria__enlarge(array, count, capacity, item_bytes);
}

#endif
