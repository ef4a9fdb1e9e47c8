/* The addresses of a butterfly's vectors, which are evenly spaced in memory. */
#ifndef CERIA_FFT_INTERLEAVED_STRIDED_H
#define CERIA_FFT_INTERLEAVED_STRIDED_H

#include "arithmetic.h"
#include "common/prefetch.h"

/* Four vectors share a base, so that an address costs no instruction of its own. The compiler would otherwise
 * keep a pointer or an offset for each vector, most of them on the stack. */
typedef struct strided {
    char *bases[INTERLEAVED_MAX_FIXED_RADIX / 4];
    ptrdiff_t stride, triple;
} strided;

INLINE strided strided_from(const char *first, ptrdiff_t stride, size_t count) {
    strided vectors;
    HIDE_ORIGIN(stride);
    ptrdiff_t triple = 3 * stride;
    HIDE_ORIGIN(triple);
    vectors.stride = stride;
    vectors.triple = triple;
    UNROLL for (size_t i = 0; i < (count + 3) / 4; i++) {
        first += i ? 4 * stride : 0;
        HIDE_ORIGIN(first);
        vectors.bases[i] = (char *)first;
    }
    return vectors;
}

INLINE char *place_of(strided *vectors, size_t j) {
    char *base = vectors->bases[j / 4];
    HIDE_ORIGIN(base);
    vectors->bases[j / 4] = base;
    return vectors->bases[j / 4] + (j % 4 == 3 ? vectors->triple : (ptrdiff_t)(j % 4) * vectors->stride);
}

INLINE reals from_strided(void *vectors, size_t j) {
    return in_register(load(place_of(vectors, j)));
}

INLINE void to_strided(void *vectors, size_t k, reals bin) {
    store(place_of(vectors, k), bin);
}

#endif
