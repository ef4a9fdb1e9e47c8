/* The order of samples in which a Fourier transform of the same length gives their DCT. */
#ifndef CERIA_COSINE_MIRROR_ORDER_H
#define CERIA_COSINE_MIRROR_ORDER_H

#include <stddef.h>

/* The place of sample `index`: the even samples come first, and then the odd ones backwards. */
static inline size_t mirror_order(size_t index, size_t length) {
    return index % 2 ? length - 1 - index / 2 : index / 2;
}

/* The sample that has that place. */
static inline size_t sample_in_mirror_order(size_t place, size_t length) {
    return 2 * place < length ? 2 * place : 2 * (length - place) - 1;
}

#endif
