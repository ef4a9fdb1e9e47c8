#include "integers.h"

#include <string.h>

INLINE void widen_vector(const char *from, size_t bytes, size_t at, float *to) {
    *(unaligned_reals *)(to + at) = load_integers(from + at * bytes, bytes);
}

/* After the first, the stores are aligned. */
INLINE void widen_vectors(const char *from, size_t bytes, size_t count, float *to) {
    widen_vector(from, bytes, 0, to);
    size_t at = LANES - (uintptr_t)to % VECTOR_BYTES / sizeof *to;
    _Pragma("GCC unroll 2") for (; at + LANES < count; at += LANES) {
        widen_vector(from, bytes, at, to);
    }
    widen_vector(from, bytes, count - LANES, to);
}

void widen_integers(const void *from, size_t bytes, size_t count, float *to) {
    if (count < LANES)
        for (size_t i = 0; i < count; i++)
            to[i] = (float)(bytes == 1 ? ((const uint8_t *)from)[i] : ((const uint16_t *)from)[i]);
    else if (bytes == 1)
        widen_vectors(from, 1, count, to);
    else
        widen_vectors(from, 2, count, to);
}

/* Fills one vector of integers. */
INLINE void narrow_vectors(const float *from, float maxval, size_t bytes, char *to) {
    reals values[4] = {0};
    UNROLL for (size_t i = 0; i < 4 / bytes; i++) {
        values[i] = *(const unaligned_reals *)(from + i * LANES);
    }
    *(unaligned_reals *)to = narrowed(values, maxval, bytes);
}

INLINE void narrow_row(const float *from, size_t count, float maxval, size_t bytes, char *to) {
    const size_t step = VECTOR_BYTES / bytes;
    if (count < step) {
        float padded[VECTOR_BYTES] = {0};
        char packed[VECTOR_BYTES];
        narrow_vectors(memcpy(padded, from, count * sizeof *from), maxval, bytes, packed);
        memcpy(to, packed, count * bytes);
        return;
    }
    for (size_t at = 0; at + step < count; at += step)
        narrow_vectors(from + at, maxval, bytes, to + at * bytes);
    narrow_vectors(from + count - step, maxval, bytes, to + (count - step) * bytes);
}

void narrow_to_integers(const float *from, size_t count, float maxval, size_t bytes, void *to) {
    if (bytes == 1)
        narrow_row(from, count, maxval, 1, to);
    else
        narrow_row(from, count, maxval, 2, to);
}
