/* Blocks of zeros for buffers, scratch memory and tables. */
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

#endif
