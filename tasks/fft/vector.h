/* The vector types of the one source that is compiled for each instruction set. The build sets ISA and LANES
 * for all but the baseline.
 *
 * Lanes hold different lines, never neighbours within one transform. So a butterfly is scalar code on a
 * vector type, twiddles are broadcast, and only a change of axis shuffles anything. */
#ifndef CERIA_FFT_VECTOR_H
#define CERIA_FFT_VECTOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifndef ISA
#define ISA baseline
#define LANES 4
#endif

/* Gives an external name the suffix of this instruction set. */
#define FOR_ISA(name) FOR_ISA_EXPANDED(name, ISA)
#define FOR_ISA_EXPANDED(name, isa) FOR_ISA_PASTED(name, isa)
#define FOR_ISA_PASTED(name, isa) name##_##isa

/* For code that is only fast once its constant arguments have unrolled it into registers. */
#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 64")
#endif

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef float unaligned_floats __attribute__((vector_size(4 * LANES), aligned(1), may_alias));
typedef int32_t integers __attribute__((vector_size(4 * LANES)));
typedef int16_t shorts __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));

typedef long long x86_integers __attribute__((vector_size(4 * LANES)));

/* One complex value of each of LANES lines. */
typedef struct point {
    floats re, im;
} point;

#define FOUR_LANES(f, first) f(first), f((first) + 1), f((first) + 2), f((first) + 3)
#if LANES == 16
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4), FOUR_LANES(f, 8), FOUR_LANES(f, 12)
#define X86_INTRINSIC(name) _mm512_##name
#elif LANES == 8
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4)
#define X86_INTRINSIC(name) _mm256_##name
#else
#define EACH_LANE(f) FOUR_LANES(f, 0)
#define X86_INTRINSIC(name) _mm_##name
#endif

#ifdef __clang__
#define SHUFFLE(a, b, source_lane) __builtin_shufflevector(a, b, EACH_LANE(source_lane))
#else
#define SHUFFLE(a, b, source_lane) __builtin_shuffle(a, b, (integers){EACH_LANE(source_lane)})
#endif

/* Hides where a value came from. GCC would otherwise load it again for each use. */
INLINE floats in_register(floats value) {
#ifdef __AVX__
    __asm__("" : "+v"(value));
#endif
    return value;
}

INLINE floats broadcast(float value) {
    return value - (floats){0};
}

INLINE floats select_where(integers mask, floats yes, floats no) {
    return (floats)((mask & (integers)yes) | (~mask & (integers)no));
}

/* Both give `b` where `a` is not a number. */
INLINE floats lesser(floats a, floats b) {
#ifdef __x86_64__
    return X86_INTRINSIC(min_ps)(a, b);
#else
    return select_where(a < b, a, b);
#endif
}

INLINE floats greater(floats a, floats b) {
#ifdef __x86_64__
    return X86_INTRINSIC(max_ps)(a, b);
#else
    return select_where(a > b, a, b);
#endif
}

INLINE shorts lesser_shorts(shorts a, shorts b) {
#ifdef __x86_64__
    return (shorts)X86_INTRINSIC(min_epi16)((x86_integers)a, (x86_integers)b);
#else
    return ((a < b) & a) | (~(a < b) & b);
#endif
}

INLINE shorts greater_shorts(shorts a, shorts b) {
#ifdef __x86_64__
    return (shorts)X86_INTRINSIC(max_epi16)((x86_integers)a, (x86_integers)b);
#else
    return ((a > b) & a) | (~(a > b) & b);
#endif
}

#define ZIP_LOW(i) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * LANES)
#define ZIP_HIGH(i) (ZIP_LOW(i) + 2)
#define EVEN_QUADS(i) ((i) / 4 * 8 + (i) % 4)
#define ODD_QUADS(i) (EVEN_QUADS(i) + 4)

INLINE void transpose_within_quads(floats rows[LANES]) {
    UNROLLED for (size_t first = 0; first < LANES; first += 4) {
        floats *const row = rows + first;
        const floats low_even = SHUFFLE(row[0], row[2], ZIP_LOW),
                     high_even = SHUFFLE(row[0], row[2], ZIP_HIGH);
        const floats low_odd = SHUFFLE(row[1], row[3], ZIP_LOW), high_odd = SHUFFLE(row[1], row[3], ZIP_HIGH);
        row[0] = SHUFFLE(low_even, low_odd, ZIP_LOW);
        row[1] = SHUFFLE(low_even, low_odd, ZIP_HIGH);
        row[2] = SHUFFLE(high_even, high_odd, ZIP_LOW);
        row[3] = SHUFFLE(high_even, high_odd, ZIP_HIGH);
    }
}

INLINE void exchange_quads(floats rows[LANES], size_t apart) {
    UNROLLED for (size_t pair = 0; pair < LANES / 2; pair++) {
        floats *const row = rows + pair / apart * 2 * apart + pair % apart;
        const floats a = row[0], b = row[apart];
        row[0] = SHUFFLE(a, b, EVEN_QUADS);
        row[apart] = SHUFFLE(a, b, ODD_QUADS);
    }
}

/* First within groups of four lanes and then by whole groups, so that each shuffle is one cheap instruction.
 */
INLINE void transpose(floats rows[LANES]) {
    transpose_within_quads(rows);
    if (LANES > 4)
        exchange_quads(rows, 4);
    if (LANES > 8)
        exchange_quads(rows, 8);
}

/* These two take each row's place, aligned or not. With eight lanes, moving halves on their way from or to
 * memory is much cheaper than a shuffle across them. */
INLINE void load_transposed(const void *const places[LANES], floats rows[LANES]) {
    UNROLLED for (size_t i = 0; i < LANES; i++) {
#if LANES == 8
        rows[i] = _mm256_loadu2_m128((const float *)places[i % 4 + 4] + i / 4 * 4,
                                     (const float *)places[i % 4] + i / 4 * 4);
#else
        rows[i] = *(const unaligned_floats *)places[i];
#endif
    }
    if (LANES == 8)
        transpose_within_quads(rows);
    else
        transpose(rows);
}

INLINE void store_transposed(floats rows[LANES], void *const places[LANES]) {
    if (LANES == 8)
        transpose_within_quads(rows);
    else
        transpose(rows);
    UNROLLED for (size_t i = 0; i < LANES; i++) {
#if LANES == 8
        _mm256_storeu2_m128((float *)places[i % 4 + 4] + i / 4 * 4, (float *)places[i % 4] + i / 4 * 4,
                            rows[i]);
#else
        *(unaligned_floats *)places[i] = rows[i];
#endif
    }
}

INLINE point add(point a, point b) {
    return (point){a.re + b.re, a.im + b.im};
}

INLINE point subtract(point a, point b) {
    return (point){a.re - b.re, a.im - b.im};
}

/* a + i b */
INLINE point add_turned(point a, point b) {
    return (point){a.re - b.im, a.im + b.re};
}

/* a - i b */
INLINE point subtract_turned(point a, point b) {
    return (point){a.re + b.im, a.im - b.re};
}

INLINE point scaled(point a, float factor) {
    return (point){a.re * factor, a.im * factor};
}

INLINE point swapped_and_scaled(point a, floats factor) {
    return (point){a.im * factor, a.re * factor};
}

INLINE point multiply(point a, float re, float im) {
    return (point){a.re * re - a.im * im, a.im * re + a.re * im};
}

#endif
