/* Blocks of zeros for buffers, scratch memory and tables, and arrays that grow. */
#ifndef CERIA_MEMORY_H
#define CERIA_MEMORY_H

#include <ceria/layer_support.h>

/* Aligned to a cache line. Big blocks take no memory until touched, and ask for huge pages. */
void *ceria__zeros(size_t bytes);

/* `bytes` is as it was asked for. Accepts NULL. */
void ceria__free_zeros(void *block, size_t bytes);

/* Addresses that count as memory only where touched, in small pages unless a part asks for huge ones. */
void *ceria__reserve(size_t bytes);
void ceria__free_reserved(void *block, size_t bytes);

/* ceria_grow_array, with the usual case inline. */
static inline void *ceria__grow(void *array, size_t count, size_t *capacity, size_t item_bytes) {
    return count < *capacity ? array : ceria_grow_array(array, count, capacity, item_bytes);
}

#endif
