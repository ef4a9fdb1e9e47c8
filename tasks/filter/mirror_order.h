/* The order of samples in which a Fourier transform of the same length gives their DCT. */
#ifndef CERIA_FILTER_MIRROR_ORDER_H
#define CERIA_FILTER_MIRROR_ORDER_H

#include <stddef.h>

/* The place of sample `index`: the even samples come first, and then the odd ones backwards. */
static inline size_t mirror_order(size_t index, size_t length) {
    return index % 2 ? length - 1 - index / 2 : index / 2;
}

#endif
