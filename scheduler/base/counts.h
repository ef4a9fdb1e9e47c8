/* Arithmetic on counts. */
#ifndef CERIA_COUNTS_H
#define CERIA_COUNTS_H

#include <stddef.h>

static inline size_t ceria__smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

#endif
