/* Loads and stores of some of a vector's lanes. The memory of the other lanes need not exist. */
#ifndef CERIA_CONVOLUTION_MASKS_H
#define CERIA_CONVOLUTION_MASKS_H

#include "common/shuffles.h"

#if VECTOR_BYTES > 16
#include <immintrin.h>
#endif

/* Bit i stands for lane i. There may be bits for the next vectors too. */
typedef uint64_t lane_mask;

/* The lanes from `first` up to `end` of a vector that starts at `at`. Has 63 bits at most. */
INLINE lane_mask lanes_between(size_t first, size_t end, size_t at) {
    const size_t low = first > at ? first - at : 0, high = end > at ? end - at : 0;
    return ~(lane_mask)0 << (low < 63 ? low : 63) & ~(~(lane_mask)0 << (high < 63 ? high : 63));
}

#if VECTOR_BYTES == 32
INLINE __m256i mask_in_signs(lane_mask mask) {
#define TO_SIGN(i) (31 - (i)*4 / REAL_BYTES)
    return _mm256_sllv_epi32(_mm256_set1_epi32((int)mask),
                             _mm256_setr_epi32(FOUR_LANES(TO_SIGN, 0), FOUR_LANES(TO_SIGN, 4)));
}
#endif

/* The other lanes become zeros. */
INLINE reals load_lanes(const real *values, lane_mask mask) {
#if defined(__AVX512F__) && VECTOR_BYTES == 64 && REAL_BYTES == 4
    return _mm512_maskz_loadu_ps((__mmask16)mask, values);
#elif defined(__AVX512F__) && VECTOR_BYTES == 64
    return _mm512_maskz_loadu_pd((__mmask8)mask, values);
#elif VECTOR_BYTES == 32
    return (reals)_mm256_maskload_ps((const float *)values, mask_in_signs(mask));
#else
    reals loaded = {0};
    for (size_t i = 0; i < LANES; i++)
        loaded[i] = mask >> i & 1 ? values[i] : 0;
    return loaded;
#endif
}

INLINE void store_lanes(reals vector, real *values, lane_mask mask) {
#if defined(__AVX512F__) && VECTOR_BYTES == 64 && REAL_BYTES == 4
    _mm512_mask_storeu_ps(values, (__mmask16)mask, vector);
#elif defined(__AVX512F__) && VECTOR_BYTES == 64
    _mm512_mask_storeu_pd(values, (__mmask8)mask, vector);
#elif VECTOR_BYTES == 32
    _mm256_maskstore_ps((float *)values, mask_in_signs(mask), (__m256)vector);
#else
    for (size_t i = 0; i < LANES; i++)
        if (mask >> i & 1)
            values[i] = vector[i];
#endif
}

#endif
