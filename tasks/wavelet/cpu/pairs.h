/* Vectors as pairs of floats: the two trees' samples at a position, or a complex value. Two pairs are a
 * section. */
#ifndef CERIA_WAVELET_PAIRS_H
#define CERIA_WAVELET_PAIRS_H

#include "common/shuffles.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

enum { PAIRS = LANES / 2, SECTIONS = LANES / 4, LINE_FLOATS = 16 };

typedef float loose_vector __attribute__((vector_size(VECTOR_BYTES), aligned(4)));
typedef float section __attribute__((vector_size(16), aligned(4)));

INLINE reals load(const float *from) {
    return *(const loose_vector *)from;
}

INLINE void store(float *to, reals value) {
    *(loose_vector *)to = value;
}

/* Has a value made here and as written. GCC would otherwise merge it with later shuffles into slower ones,
 * and finish one sum before it starts the next, which leaves the processor too little to overlap. */
INLINE reals made_here(reals value) {
#ifdef __AVX__
    __asm__ volatile("" : "+v"(value));
#endif
    return value;
}

/* Keeps GCC from holding overlapping loads for a loop's later turns, in registers that the sums need. */
INLINE const float *hidden(const float *pointer) {
    __asm__("" : "+r"(pointer));
    return pointer;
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
    return in_register(SHUFFLE(a, b, FIRST_PAIRS));
}

INLINE reals second_pairs(reals a, reals b) {
    return in_register(SHUFFLE(a, b, SECOND_PAIRS));
}

/* All first pairs, and then all second ones. */
INLINE reals unwoven(reals value) {
    return SHUFFLE(value, value, UNWOVEN);
}

#define ROOT_HALF 0.70710678F

/* From real rows to subbands: a and b become (a + ib) * scale and (a - ib) * scale. */
INLINE void fold(reals *a, reals *b, float scale) {
    const reals scaled_a = in_register(*a * scale), turned = exchanged(*b),
                signs = (reals){EACH_LANE(SIGN_OF_TURN)} * scale;
    *a = scaled_a + turned * signs;
    *b = scaled_a - in_register(turned) * signs;
}

/* The reverse, for the first and the last of `count` subbands, the second and the last but one, and so on. */
INLINE void unfold(reals *values, const reals *gains, size_t count, bool has_gains) {
    UNROLL for (size_t i = 0; i < count / 2; i++) {
        if (has_gains)
            values[i] = made_here(values[i] * gains[i]);
    }
    UNROLL for (size_t i = 0; i < count / 2; i++) {
        const size_t j = count - 1 - i;
        const reals first = values[i], second = values[j];
        values[j] = made_here(has_gains ? second * gains[j] - first : second - first);
        values[i] = made_here(has_gains ? second * gains[j] + first : second + first);
    }
    UNROLL for (size_t i = 0; i < count / 2; i++) {
        const size_t j = count - 1 - i;
        values[j] = made_here(
            (reals)((integers)exchanged(values[j]) ^ (integers)((reals){EACH_LANE(SIGN_OF_TURN)} * 0.0F)));
    }
}

INLINE section section_of(reals value, size_t index) {
#if VECTOR_BYTES == 32
    return index ? _mm256_extractf128_ps(value, 1) : _mm256_castps256_ps128(value);
#else
    return (section){value[4 * index], value[4 * index + 1], value[4 * index + 2], value[4 * index + 3]};
#endif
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
    *a = made_here(first_pairs(even, odd));
    *b = made_here(second_pairs(even, odd));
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
