/* Blocks of zeros for buffers, scratch memory and tables, and arrays that grow. */
#ifndef CERIA_MEMORY_H
#define CERIA_MEMORY_H

#include <ceria/layer_support.h>

/* Aligned to a cache line. Big blocks take no memory until touched, and ask for huge pages. */
void *ceria__zeros(size_t bytes);

/* Pass the size that was allocated. Accepts NULL. */
void ceria__free_zeros(void *block, size_t bytes);

/* Reserves addresses, which use memory only where they are touched. Pages are small, unless
 * ceria_prefer_huge_pages is called. */
void *ceria__reserve(size_t bytes);
void ceria__free_reserved(void *block, size_t bytes);

/* ceria_grow_array, with the usual case inline. */
static inline void *ceria__grow(void *array, size_t count, size_t *capacity, size_t item_bytes) {
    return count < *capacity ? array : ceria_grow_array(array, count, capacity, item_bytes);
}

#endif
