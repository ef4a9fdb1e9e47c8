/* Memory between pages that may not be touched, and calls that survive touching them. */
#ifndef CERIA_GUARDED_H
#define CERIA_GUARDED_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ceria__guarded {
    char *begin, *end;  /* whole pages that can be used */
    size_t guard_bytes; /* before them, and after them */
} ceria__guarded;

/* Returns false without memory. */
bool ceria__make_guarded(ceria__guarded *block, size_t bytes);

/* Accepts a block of zeros. */
void ceria__free_guarded(const ceria__guarded *block);

/* True if the address is in the block or in one of its guards. */
bool ceria__is_near_guarded(const ceria__guarded *block, const void *address);

/* Calls `function`. If it touches memory that it may not, it is abandoned, and this returns false and gives
 * the address. So it must hold no lock and own no memory. Faults on other threads go to the handler that the
 * program, or a sanitizer, had installed. */
bool ceria__call_catching_faults(void (*function)(void *), void *data, const void **address);

#endif
