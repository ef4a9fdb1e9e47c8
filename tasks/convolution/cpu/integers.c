#include "integers.h"

#include "common/lane_limits.h"
#include "common/shuffles.h"

#include <string.h>

typedef uint8_t lane_bytes __attribute__((vector_size(LANES), aligned(1), may_alias));
typedef uint16_t lane_shorts __attribute__((vector_size(2 * LANES), aligned(1), may_alias));

/* GCC 12 widens and narrows vectors in many small steps, so x86 gets its own instructions. */
INLINE integers widened(const char *from, size_t bytes) {
#if defined(X86_INTRINSIC) && VECTOR_BYTES == 64
    return (integers)(bytes == 1 ? _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from))
                                 : _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from)));
#elif defined(X86_INTRINSIC) && VECTOR_BYTES == 32
    return (integers)(bytes == 1 ? _mm256_cvtepu8_epi32(_mm_loadu_si64(from))
                                 : _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from)));
#elif defined(X86_INTRINSIC)
    const __m128i zeros = {0};
    return (integers)_mm_unpacklo_epi16(
        bytes == 1 ? _mm_unpacklo_epi8(_mm_loadu_si32(from), zeros) : _mm_loadu_si64(from), zeros);
#else
    return bytes == 1 ? __builtin_convertvector(*(const lane_bytes *)from, integers)
                      : __builtin_convertvector(*(const lane_shorts *)from, integers);
#endif
}

INLINE void widen_vector(const char *from, size_t bytes, size_t at, float *to) {
    *(unaligned_reals *)(to + at) = __builtin_convertvector(widened(from + at * bytes, bytes), reals);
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

/* Packing works within sections. These put the words back in order. */
#define FROM_TWO_VECTORS(i) ((i) % (LANES / 2) / 2 * 4 + (i) / (LANES / 2) * 2 + (i) % 2)
#define FROM_FOUR_VECTORS(i) ((i) % (LANES / 4) * 4 + (i) / (LANES / 4))

/* Fills one vector of integers. */
INLINE void narrow_vectors(const float *from, float maxval, size_t bytes, char *to) {
#ifdef X86_INTRINSIC
    /* Packing saturates. A NaN passes the minimum, and converts to the least integer. */
    x86_integers parts[4];
    UNROLL for (size_t i = 0; i < 4 / bytes; i++) {
        const reals values = *(const unaligned_reals *)(from + i * LANES);
        const reals limited = lesser(broadcast(maxval), bytes == 1 ? values : greater(values, broadcast(0)));
        parts[i] =
            (x86_integers)((integers)X86_INTRINSIC(cvtps_epi32)(limited) + (bytes == 1 ? 0 : INT16_MIN));
    }
    const x86_integers low = X86_INTRINSIC(packs_epi32)(parts[0], parts[1]);
    if (bytes == 1) {
        const reals packed =
            (reals)X86_INTRINSIC(packus_epi16)(low, X86_INTRINSIC(packs_epi32)(parts[2], parts[3]));
        *(unaligned_reals *)to = SHUFFLE(packed, packed, FROM_FOUR_VECTORS);
    } else {
        const reals packed = (reals)((shorts)low ^ INT16_MIN);
        *(unaligned_reals *)to = SHUFFLE(packed, packed, FROM_TWO_VECTORS);
    }
#else
    /* From 2^23 up to twice as much, floats are the whole numbers, and count up in their low bits. */
    UNROLL for (size_t i = 0; i < 4 / bytes; i++) {
        const reals values = *(const unaligned_reals *)(from + i * LANES);
        const integers whole = (integers)(lesser(greater(values, broadcast(0)), broadcast(maxval)) + 0x1p23F);
        if (bytes == 1)
            ((lane_bytes *)to)[i] = __builtin_convertvector(whole, lane_bytes);
        else
            ((lane_shorts *)to)[i] = __builtin_convertvector(whole, lane_shorts);
    }
#endif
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
