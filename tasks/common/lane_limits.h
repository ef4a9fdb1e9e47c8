/* Choosing and limiting in each lane. */
#ifndef CERIA_FFT_LANE_LIMITS_H
#define CERIA_FFT_LANE_LIMITS_H

#include "vector.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Defined where the processor has instructions for whole vectors. */
#if VECTOR_BYTES == 64 && defined(__AVX512F__)
#define X86_INTRINSIC(name) _mm512_##name
#elif VECTOR_BYTES == 32
#define X86_INTRINSIC(name) _mm256_##name
#elif VECTOR_BYTES == 16 && defined(__x86_64__)
#define X86_INTRINSIC(name) _mm_##name
#endif

typedef int16_t shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef long long x86_integers __attribute__((vector_size(VECTOR_BYTES)));

INLINE reals select_where(integers mask, reals yes, reals no) {
    return (reals)((mask & (integers)yes) | (~mask & (integers)no));
}

/* Both give `b` where `a` is not a number. */
INLINE reals lesser(reals a, reals b) {
#ifdef X86_INTRINSIC
    return X86_INTRINSIC(min_ps)(a, b);
#else
    return select_where(a < b, a, b);
#endif
}

INLINE reals greater(reals a, reals b) {
#ifdef X86_INTRINSIC
    return X86_INTRINSIC(max_ps)(a, b);
#else
    return select_where(a > b, a, b);
#endif
}

INLINE shorts lesser_shorts(shorts a, shorts b) {
#ifdef X86_INTRINSIC
    return (shorts)X86_INTRINSIC(min_epi16)((x86_integers)a, (x86_integers)b);
#else
    return ((a < b) & a) | (~(a < b) & b);
#endif
}

INLINE shorts greater_shorts(shorts a, shorts b) {
#ifdef X86_INTRINSIC
    return (shorts)X86_INTRINSIC(max_epi16)((x86_integers)a, (x86_integers)b);
#else
    return ((a > b) & a) | (~(a > b) & b);
#endif
}

#endif
