/* Converts between floats and unsigned integers of 1 or 2 bytes. */
#ifndef CERIA_CONVOLUTION_INTEGERS_H
#define CERIA_CONVOLUTION_INTEGERS_H

#include "common/lane_limits.h"
#include "masks.h"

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

INLINE reals load_integers(const char *from, size_t bytes) {
    return __builtin_convertvector(widened(from, bytes), reals);
}

INLINE reals load_byte_lanes(const char *from, lane_mask mask) {
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return _mm512_cvtepi32_ps(
        _mm512_cvtepu8_epi32(_mm512_castsi512_si128(_mm512_maskz_loadu_epi8((uint16_t)mask, from))));
#else
    reals loaded = {0};
    for (size_t i = 0; i < LANES; i++)
        loaded[i] = mask >> i & 1 ? (float)(uint8_t)from[i] : 0;
    return loaded;
#endif
}

INLINE void store_byte_lanes(reals packed, char *to, lane_mask mask) {
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    _mm512_mask_storeu_epi8(to, mask, (__m512i)packed);
#else
    for (size_t i = 0; i < VECTOR_BYTES; i++)
        if (mask >> i & 1)
            to[i] = ((const char *)&packed)[i];
#endif
}

/* Packing works within sections. These put the words back in order. */
#define FROM_TWO_VECTORS(i) ((i) % (LANES / 2) / 2 * 4 + (i) / (LANES / 2) * 2 + (i) % 2)
#define FROM_FOUR_VECTORS(i) ((i) % (LANES / 4) * 4 + (i) / (LANES / 4))

/* Packs two or four vectors into the bits of one, as narrow_to_integers does. */
INLINE reals narrowed(const reals *from, float maxval, size_t bytes) {
#ifdef X86_INTRINSIC
    /* Packing saturates. A NaN passes the minimum, and converts to the least integer. */
    x86_integers parts[4];
    UNROLL for (size_t i = 0; i < 4 / bytes; i++) {
        const reals values = from[i];
        const reals limited = lesser(broadcast(maxval), bytes == 1 ? values : greater(values, broadcast(0)));
        parts[i] =
            (x86_integers)((integers)X86_INTRINSIC(cvtps_epi32)(limited) + (bytes == 1 ? 0 : INT16_MIN));
    }
    const x86_integers low = X86_INTRINSIC(packs_epi32)(parts[0], parts[1]);
    if (bytes == 1) {
        const reals packed =
            (reals)X86_INTRINSIC(packus_epi16)(low, X86_INTRINSIC(packs_epi32)(parts[2], parts[3]));
        return SHUFFLE(packed, packed, FROM_FOUR_VECTORS);
    }
    const reals packed = (reals)((shorts)low ^ INT16_MIN);
    return SHUFFLE(packed, packed, FROM_TWO_VECTORS);
#else
    /* From 2^23 up to twice as much, floats are the whole numbers, and count up in their low bits. */
    reals packed;
    UNROLL for (size_t i = 0; i < 4 / bytes; i++) {
        const reals values = from[i];
        const integers whole = (integers)(lesser(greater(values, broadcast(0)), broadcast(maxval)) + 0x1p23F);
        if (bytes == 1)
            ((lane_bytes *)&packed)[i] = __builtin_convertvector(whole, lane_bytes);
        else
            ((lane_shorts *)&packed)[i] = __builtin_convertvector(whole, lane_shorts);
    }
    return packed;
#endif
}

#define widen_integers FOR_ISA(ceria__widen_integers)
void widen_integers(const void *from, size_t bytes, size_t count, float *to);

/* Rounds to the nearest, and clamps to 0..maxval. A NaN becomes 0. */
#define narrow_to_integers FOR_ISA(ceria__narrow_to_integers)
void narrow_to_integers(const float *from, size_t count, float maxval, size_t bytes, void *to);

#endif
