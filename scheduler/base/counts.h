/* Arithmetic on counts. */
#ifndef CERIA_COUNTS_H
#define CERIA_COUNTS_H

#include <stddef.h>

static inline size_t ceria__smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t ceria__larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t ceria__round_up(size_t number, size_t unit) {
    return (number + unit - 1) / unit * unit;
}

#endif
