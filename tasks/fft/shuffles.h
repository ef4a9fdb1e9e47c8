/* Moves values between lanes, on their way from or to memory that need not be aligned. */
#ifndef CERIA_FFT_SHUFFLES_H
#define CERIA_FFT_SHUFFLES_H

#include "vector.h"

#if VECTOR_BYTES == 32
#include <immintrin.h>
#endif

typedef real unaligned_reals __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

#define FOUR_LANES(f, first) f(first), f((first) + 1), f((first) + 2), f((first) + 3)
#if LANES == 16
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4), FOUR_LANES(f, 8), FOUR_LANES(f, 12)
#elif LANES == 8
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4)
#elif LANES == 4
#define EACH_LANE(f) FOUR_LANES(f, 0)
#else
#define EACH_LANE(f) f(0), f(1)
#endif

#ifdef __clang__
#define SHUFFLE(a, b, source_lane) __builtin_shufflevector(a, b, EACH_LANE(source_lane))
#else
#define SHUFFLE(a, b, source_lane) __builtin_shuffle(a, b, (integers){EACH_LANE(source_lane)})
#endif

/* Shuffles are cheap within a section of 16 bytes, or of whole sections. With two sections, moving them one
 * by one from or to memory is cheaper still. */
enum { SECTION = 16 / REAL_BYTES, MOVES_HALVES = VECTOR_BYTES == 32 };
#define SECTION_OF(i) ((i) / SECTION * SECTION)
#define ZIP_LOW(i) (SECTION_OF(i) + (i) % SECTION / 2 + (i) % 2 * LANES)
#define ZIP_HIGH(i) (ZIP_LOW(i) + SECTION / 2)
#define EVEN_SECTIONS(i) (SECTION_OF(i) + (i))
#define ODD_SECTIONS(i) (EVEN_SECTIONS(i) + SECTION)

#if VECTOR_BYTES == 32
#define EVEN_LANES(i) (SECTION_OF(i) + 2 * (i) % SECTION + (i) % SECTION / (SECTION / 2) * LANES)
#define WEAVE_LOW ZIP_LOW
#define WEAVE_HIGH ZIP_HIGH
#else
#define EVEN_LANES(i) (2 * (i))
#define WEAVE_LOW(i) ((i) / 2 + (i) % 2 * LANES)
#define WEAVE_HIGH(i) (WEAVE_LOW(i) + LANES / 2)
#endif
#define ODD_LANES(i) (EVEN_LANES(i) + 1)

/* The same backwards. Where halves are moved, they change places on the way. */
#define FROM_END(i) (MOVES_HALVES ? (i) ^ (SECTION - 1) : LANES - 1 - (i))
#define EVEN_LANES_BACK(i) EVEN_LANES(FROM_END(i))
#define ODD_LANES_BACK(i) ODD_LANES(FROM_END(i))
#define WEAVE_LOW_BACK(i) (FROM_END(WEAVE_LOW(i) % LANES) + (i) % 2 * LANES)
#define WEAVE_HIGH_BACK(i) (FROM_END(WEAVE_HIGH(i) % LANES) + (i) % 2 * LANES)

/* These two take a vector at `first`, or where halves are moved, half of it there and half at `second`. */
INLINE reals load_vector(const void *first, const void *second) {
#if VECTOR_BYTES == 32
    return (reals)_mm256_loadu2_m128(second, first);
#else
    (void)second;
    return *(const unaligned_reals *)first;
#endif
}

INLINE void store_vector(reals value, void *first, void *second) {
#if VECTOR_BYTES == 32
    _mm256_storeu2_m128(second, first, (__m256)value);
#else
    (void)second;
    *(unaligned_reals *)first = value;
#endif
}

INLINE void zip(reals *a, reals *b) {
    const reals low = SHUFFLE(*a, *b, ZIP_LOW);
    *b = SHUFFLE(*a, *b, ZIP_HIGH);
    *a = low;
}

INLINE void exchange_sections(reals rows[LANES], size_t apart) {
    UNROLL for (size_t pair = 0; pair < LANES / 2; pair++) {
        reals *const row = rows + pair / apart * 2 * apart + pair % apart;
        const reals a = row[0], b = row[apart];
        row[0] = SHUFFLE(a, b, EVEN_SECTIONS);
        row[apart] = SHUFFLE(a, b, ODD_SECTIONS);
    }
}

/* Does all of a transposition that moving halves does not. */
INLINE void transpose_in_registers(reals rows[LANES]) {
    UNROLL for (size_t first = 0; first < LANES; first += SECTION) {
#if REAL_BYTES == 4
        zip(&rows[first], &rows[first + 2]);
        zip(&rows[first + 1], &rows[first + 3]);
#endif
        UNROLL for (size_t i = 0; i < SECTION; i += 2) {
            zip(&rows[first + i], &rows[first + i + 1]);
        }
    }
    if (VECTOR_BYTES == 64) {
        exchange_sections(rows, SECTION);
        exchange_sections(rows, 2 * (size_t)SECTION);
    }
}

/* These two take each row's place. */
INLINE void load_transposed(const void *const places[LANES], reals rows[LANES]) {
    UNROLL for (size_t i = 0; i < LANES; i++) {
        const size_t row = MOVES_HALVES ? i % SECTION : i, lane = i - row;
        rows[i] = load_vector((const real *)places[row] + lane,
                              (const real *)places[(row + SECTION) % LANES] + lane);
    }
    transpose_in_registers(rows);
}

INLINE void store_transposed(reals rows[LANES], void *const places[LANES]) {
    transpose_in_registers(rows);
    UNROLL for (size_t i = 0; i < LANES; i++) {
        const size_t row = MOVES_HALVES ? i % SECTION : i, lane = i - row;
        store_vector(rows[i], (real *)places[row] + lane, (real *)places[(row + SECTION) % LANES] + lane);
    }
}

/* These two take LANES adjacent complex values. */
INLINE point load_complex(const real *values) {
    const real *const rest = values + (MOVES_HALVES ? SECTION : LANES);
    const reals a = load_vector(values, values + LANES), b = load_vector(rest, rest + LANES);
    return (point){SHUFFLE(a, b, EVEN_LANES), SHUFFLE(a, b, ODD_LANES)};
}

INLINE void store_complex(point value, real *values) {
    real *const rest = values + (MOVES_HALVES ? SECTION : LANES);
    store_vector(SHUFFLE(value.re, value.im, WEAVE_LOW), values, values + LANES);
    store_vector(SHUFFLE(value.re, value.im, WEAVE_HIGH), rest, rest + LANES);
}

/* These two have the last value in the first lane. */
INLINE point load_complex_backwards(const real *values) {
    const real *const first = values + (MOVES_HALVES ? LANES : 0), *const rest =
                                                                       first +
                                                                       (MOVES_HALVES ? SECTION : LANES);
    const reals a = load_vector(first, values), b = load_vector(rest, values + SECTION);
    return (point){SHUFFLE(a, b, EVEN_LANES_BACK), SHUFFLE(a, b, ODD_LANES_BACK)};
}

INLINE void store_complex_backwards(point value, real *values) {
    real *const first = values + (MOVES_HALVES ? LANES : 0), *const rest =
                                                                 first + (MOVES_HALVES ? SECTION : LANES);
    store_vector(SHUFFLE(value.re, value.im, WEAVE_LOW_BACK), first, values);
    store_vector(SHUFFLE(value.re, value.im, WEAVE_HIGH_BACK), rest, values + SECTION);
}

#endif
