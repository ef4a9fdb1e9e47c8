/* Vectors as pairs of floats: the two trees' samples at a position, or a complex value. Two pairs are a
 * section. */
#ifndef CERIA_WAVELET_PAIRS_H
#define CERIA_WAVELET_PAIRS_H

#include "fft/shuffles.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

enum { PAIRS = LANES / 2, SECTIONS = LANES / 4 };

typedef float loose_vector __attribute__((vector_size(VECTOR_BYTES), aligned(4)));
typedef float section __attribute__((vector_size(16), aligned(4)));

INLINE reals load(const float *from) {
    return *(const loose_vector *)from;
}

INLINE void store(float *to, reals value) {
    *(loose_vector *)to = value;
}

#define EXCHANGED(i) ((i) ^ 1)
#define FIRST_PAIRS(i) (SECTION_OF(i) + (i) % 2 + (i) % 4 / 2 * LANES)
#define SECOND_PAIRS(i) (FIRST_PAIRS(i) + 2)
#define UNWOVEN(i) ((i) / 2 % SECTIONS * 4 + (i) / PAIRS * 2 + (i) % 2)
#define SIGN_OF_TURN(i) ((i) % 2 ? 1.0F : -1.0F)

INLINE reals exchanged(reals value) {
    return SHUFFLE(value, value, EXCHANGED);
}

/* In each section, a's first pair and b's first. */
INLINE reals first_pairs(reals a, reals b) {
    return SHUFFLE(a, b, FIRST_PAIRS);
}

INLINE reals second_pairs(reals a, reals b) {
    return SHUFFLE(a, b, SECOND_PAIRS);
}

/* All first pairs, and then all second ones. */
INLINE reals unwoven(reals value) {
    return SHUFFLE(value, value, UNWOVEN);
}

#define ROOT_HALF 0.70710678F

/* From real rows to subbands: a and b become (a + ib) * scale and (a - ib) * scale. */
INLINE void fold(reals *a, reals *b, float scale) {
    const reals scaled_a = *a * scale, turned = exchanged(*b),
                signs = (reals){EACH_LANE(SIGN_OF_TURN)} * scale;
    *a = scaled_a + turned * signs;
    *b = scaled_a - turned * signs;
}

/* The reverse, with a factor for each subband. */
INLINE void unfold(reals *a, reals *b, reals a_gain, reals b_gain) {
    const reals first = in_register(*a * a_gain), second = *b;
    *a = first + second * b_gain;
    *b = (reals)((integers)exchanged(second * b_gain - first) ^
                 (integers)((reals){EACH_LANE(SIGN_OF_TURN)} * 0.0F));
}

INLINE section section_of(reals value, size_t index) {
    return (section){value[4 * index], value[4 * index + 1], value[4 * index + 2], value[4 * index + 3]};
}

/* With `bypass`, which needs `to` aligned to 16 bytes, the caches are neither read nor filled. */
INLINE void store_section(float *to, reals value, size_t index, bool bypass) {
#ifdef __SSE__
    if (bypass) {
        _mm_stream_ps(to, (__m128)section_of(value, index));
        return;
    }
#endif
    (void)bypass;
    *(section *)to = section_of(value, index);
}

/* Makes stores that bypassed the caches as visible as others. */
INLINE void end_bypass(void) {
#ifdef __SSE__
    _mm_sfence();
#endif
}

#define ODD_SECTIONS_OF_SECOND(i) ((i) + (i) / 4 % 2 * LANES)
#define LATE_HALF_OF_SECOND(i) ((i) + (i) / PAIRS * LANES)

/* Takes sections that are `step` floats apart. */
INLINE reals load_sections(const float *from, size_t step) {
#if LANES == 16
    const size_t gap = step - 4;
    const reals early = SHUFFLE(load(from), load(from + gap), ODD_SECTIONS_OF_SECOND);
    const reals late = SHUFFLE(load(from + 2 * gap), load(from + 3 * gap), ODD_SECTIONS_OF_SECOND);
    return SHUFFLE(early, late, LATE_HALF_OF_SECOND);
#else
    return load_vector(from, from + (SECTIONS - 1) * step);
#endif
}

/* Takes two subbands that are neighbours in memory, at PAIRS positions of `floats` each. */
INLINE void load_two_subbands(const float *from, size_t floats, reals *a, reals *b) {
    const reals even = load_sections(from, 2 * floats), odd = load_sections(from + floats, 2 * floats);
    *a = first_pairs(even, odd);
    *b = second_pairs(even, odd);
}

/* Stores `count` subbands in the order of memory. If they are woven, their first pairs are the early
 * positions. */
INLINE void store_subbands(float *to, const reals *subbands, size_t count, bool are_woven, bool bypass) {
    UNROLL for (size_t position = 0; position < PAIRS; position++) {
        const bool is_second = are_woven ? position / SECTIONS : position % 2;
        UNROLL for (size_t i = 0; i < count; i += 2) {
            const reals two = is_second ? second_pairs(subbands[i], subbands[i + 1])
                                        : first_pairs(subbands[i], subbands[i + 1]);
            store_section(to + 2 * (position * count + i), two,
                          are_woven ? position % SECTIONS : position / 2, bypass);
        }
    }
}

#endif
