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

/* A transposition needs only this many rows in registers at once, since moving halves does the rest. */
enum { BAND = MOVES_HALVES ? SECTION : LANES };

INLINE void transpose_band(reals rows[BAND]) {
#if REAL_BYTES == 4
    UNROLL for (size_t first = 0; first < BAND; first += SECTION) {
        zip(&rows[first], &rows[first + 2]);
        zip(&rows[first + 1], &rows[first + 3]);
    }
#endif
    UNROLL for (size_t i = 0; i < BAND; i += 2) {
        zip(&rows[i], &rows[i + 1]);
    }
    if (VECTOR_BYTES == 64) {
        exchange_sections(rows, SECTION);
        exchange_sections(rows, 2 * (size_t)SECTION);
    }
}

/* These two move BAND vectors, whose lane i is BAND adjacent values, `at` reals after place i. */
INLINE void load_band(const void *const places[LANES], size_t at, reals rows[BAND]) {
    UNROLL for (size_t i = 0; i < BAND; i++) {
        rows[i] = load_vector((const real *)places[i] + at, (const real *)places[(i + SECTION) % LANES] + at);
    }
    transpose_band(rows);
}

INLINE void store_band(reals rows[BAND], void *const places[LANES], size_t at) {
    transpose_band(rows);
    UNROLL for (size_t i = 0; i < BAND; i++) {
        store_vector(rows[i], (real *)places[i] + at, (real *)places[(i + SECTION) % LANES] + at);
    }
}

/* These two take each row's place. */
INLINE void load_transposed(const void *const places[LANES], reals rows[LANES]) {
    UNROLL for (size_t first = 0; first < LANES; first += BAND) {
        load_band(places, first, rows + first);
    }
}

INLINE void store_transposed(reals rows[LANES], void *const places[LANES]) {
    UNROLL for (size_t first = 0; first < LANES; first += BAND) {
        store_band(rows + first, places, first);
    }
}

/* Makes BAND points the lanes from `first` on of the LANES points at `places`. */
INLINE void store_band_of_points(const point band[BAND], void *const places[LANES], size_t first) {
    UNROLL for (size_t part = 0; part < 2; part++) {
        reals rows[BAND];
        UNROLL for (size_t i = 0; i < BAND; i++) {
            rows[i] = part ? band[i].im : band[i].re;
        }
        store_band(rows, places, part * LANES + first);
    }
}

/* Transposes LANES points. */
INLINE void load_square(const point *square, point *to) {
    UNROLL for (size_t part = 0; part < 2; part++) {
        const void *places[LANES];
        reals turned[LANES];
        UNROLL for (size_t i = 0; i < LANES; i++) {
            places[i] = (const reals *)&square[i] + part;
        }
        load_transposed(places, turned);
        UNROLL for (size_t i = 0; i < LANES; i++) {
            *(part ? &to[i].im : &to[i].re) = turned[i];
        }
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

/* These four take each lane's value from `at` reals after its own start. */
INLINE reals gather_reals(real *const start[LANES], size_t at) {
#define VALUE_OF_LANE(i) start[i][at]
    return (reals){EACH_LANE(VALUE_OF_LANE)};
}

INLINE void scatter_reals(reals values, real *const start[LANES], size_t at) {
    UNROLL for (size_t i = 0; i < LANES; i++) {
        start[i][at] = values[i];
    }
}

#if REAL_BYTES == 4
/* Both parts of a value move as one. */
typedef double whole_value __attribute__((aligned(1), may_alias));
typedef double whole_values __attribute__((vector_size(VECTOR_BYTES)));

INLINE point gather_complex(real *const start[LANES], size_t at) {
    whole_values low = {0}, high = {0};
    UNROLL for (size_t i = 0; i < LANES / 2; i++) {
        low[i] = *(const whole_value *)(start[WEAVE_LOW(2 * i)] + at);
        high[i] = *(const whole_value *)(start[WEAVE_HIGH(2 * i)] + at);
    }
    return (point){SHUFFLE((reals)low, (reals)high, EVEN_LANES), SHUFFLE((reals)low, (reals)high, ODD_LANES)};
}

INLINE void scatter_complex(point value, real *const start[LANES], size_t at) {
    const whole_values low = (whole_values)SHUFFLE(value.re, value.im, WEAVE_LOW),
                       high = (whole_values)SHUFFLE(value.re, value.im, WEAVE_HIGH);
    UNROLL for (size_t i = 0; i < LANES / 2; i++) {
        *(whole_value *)(start[WEAVE_LOW(2 * i)] + at) = low[i];
        *(whole_value *)(start[WEAVE_HIGH(2 * i)] + at) = high[i];
    }
}
#else
INLINE point gather_complex(real *const start[LANES], size_t at) {
    return (point){gather_reals(start, at), gather_reals(start, at + 1)};
}

INLINE void scatter_complex(point value, real *const start[LANES], size_t at) {
    scatter_reals(value.re, start, at);
    scatter_reals(value.im, start, at + 1);
}
#endif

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
