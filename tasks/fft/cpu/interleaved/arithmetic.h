/* Arithmetic on vectors that hold complex values as they lie in memory: each real part beside its imaginary
 * part. A butterfly then needs half the registers of one on `point`s, and a transposition a quarter of the
 * values. Every size is a constant at the call, so that the loops unroll. */
#ifndef CERIA_FFT_INTERLEAVED_ARITHMETIC_H
#define CERIA_FFT_INTERLEAVED_ARITHMETIC_H

#include "common/prefetch.h"
#include "fft/cpu/line/butterflies.h"
#include "plan.h"

#if VECTOR_BYTES > 16 && defined(__AVX__)
#include <immintrin.h>
#if VECTOR_BYTES == 64
#define INTRINSIC(name) _mm512_##name
#else
#define INTRINSIC(name) _mm256_##name
#endif
#endif

enum { VALUES = LANES / 2, VALUE_BYTES = 2 * REAL_BYTES };

/* Keeps the compiler from deriving one address or load from another, which would take a register. */
#define HIDE_ORIGIN(value) __asm__ volatile("" : "+r"(value))

INLINE reals load(const char *place) {
    return *(const unaligned_reals *)place;
}

INLINE void store(char *place, reals values) {
    *(unaligned_reals *)place = values;
}

/* Stores the first `count` values. The planner asks for fewer than all only where that is one instruction. */
INLINE void store_some(char *place, reals values, size_t count) {
#if VECTOR_BYTES == 64 && defined(__AVX512F__)
    _mm512_mask_storeu_pd(place, (__mmask8)((1U << count * (REAL_BYTES / 4)) - 1), (__m512d)values);
#else
    __builtin_memcpy(place, &values, (VECTOR_BYTES == 64 ? count : VALUES) * VALUE_BYTES);
#endif
}

/* Gives every place the two reals at `two`. */
INLINE reals repeat(const void *two) {
#if REAL_BYTES == 4
    return (reals)(*(const whole_value *)two - (whole_values){0});
#elif VECTOR_BYTES == 32
    return _mm256_broadcast_pd(two);
#elif VECTOR_BYTES == 64 && defined(__AVX512F__)
    return (reals)_mm512_broadcast_f32x4(_mm_loadu_ps(two));
#else
#define PART_OF_TWO(i) ((const real *)two)[(i) % 2]
    return (reals){EACH_LANE(PART_OF_TWO)};
#endif
}

#define OTHER_PART(i) ((i) ^ 1)
INLINE reals swap_parts(reals a) {
    return SHUFFLE(a, a, OTHER_PART);
}

/* Multiplying by this conjugates. */
#define CONJUGATING_SIGN(i) ((i) % 2 ? -1 : 1)
INLINE reals conjugator(void) {
    return (reals){EACH_LANE(CONJUGATING_SIGN)};
}

/* For a result that no sum follows. More of the processor's units can flip a bit than multiply. */
INLINE reals conjugated(reals a) {
    return (reals)((integers)a ^ (integers)(conjugator() * (real)0));
}

#define LAST_VALUE_FIRST(i) ((i) ^ (LANES - 2))
INLINE reals reversed(reals a) {
#if VECTOR_BYTES == 32 && REAL_BYTES == 4 /* which needs no register for its indices */
    return (reals)_mm256_permute4x64_pd((__m256d)a, 0x1B);
#else
    return SHUFFLE(a, a, LAST_VALUE_FIRST);
#endif
}

/* A twiddle c + is lies in its table as (c, c) and (-s, s). */
INLINE reals twiddled(reals a, reals cosines, reals sines) {
    a = in_register(a);
    return a * cosines + swap_parts(a) * sines;
}

/* With entry `j` of a table that has a twiddle for each value of a vector. */
INLINE reals twiddled_each(reals a, const reals *table, size_t j) {
    return twiddled(a, table[2 * j], table[2 * j + 1]);
}

/* With factors that lie as the values do, which halves their table. A load can repeat either part of each
 * factor for nothing, so the same place is given twice. */
#define REAL_PART(i) ((i) & ~1)
#define IMAGINARY_PART(i) ((i) | 1)
INLINE reals multiplied(reals a, const char *factors, const char *again) {
    const reals first = load(factors), second = load(again);
    a = in_register(a);
#if defined(INTRINSIC) && REAL_BYTES == 4
    return INTRINSIC(fmaddsub_ps)(a, INTRINSIC(moveldup_ps)(first),
                                  swap_parts(a) * INTRINSIC(movehdup_ps)(second));
#elif defined(INTRINSIC)
    return INTRINSIC(fmaddsub_pd)(a, INTRINSIC(movedup_pd)(first),
                                  swap_parts(a) * SHUFFLE(second, second, IMAGINARY_PART));
#else
    return twiddled(a, SHUFFLE(first, first, REAL_PART),
                    SHUFFLE(second, second, IMAGINARY_PART) * -conjugator());
#endif
}

/* Clears the imaginary part of the first value, even if it is not a number. */
#define ALL_BUT_LANE_1(i) ((i) == 1 ? 0 : -1)
INLINE reals with_real_first(reals a) {
    return (reals)((integers)a & (integers){EACH_LANE(ALL_BUT_LANE_1)});
}

/* ---- Transposing ---- */

#define EVEN_VALUES(i) (SECTION_OF(i) + (i) % 2 + (i) / 2 % 2 * LANES)
#define ODD_VALUES(i) (EVEN_VALUES(i) + 2)

INLINE void transpose(reals rows[VALUES]) {
    UNROLL for (size_t apart = 1; apart < VALUES; apart *= 2) {
        UNROLL for (size_t index = 0; 2 * index + 1 < VALUES; index++) {
            reals *const row = rows + index / apart * 2 * apart + index % apart;
            const reals a = row[0], b = row[apart];
#if REAL_BYTES == 4
            if (apart == 1) {
                row[0] = SHUFFLE(a, b, EVEN_VALUES);
                row[1] = SHUFFLE(a, b, ODD_VALUES);
                continue;
            }
#endif
            row[0] = SHUFFLE(a, b, EVEN_SECTIONS);
            row[apart] = SHUFFLE(a, b, ODD_SECTIONS);
        }
    }
}

/* ---- Butterflies ----
 *
 * `turn` gives the direction: swap_parts(a) * turn is a times -i for a forward transform, and times i for an
 * inverse. Its product joins the sum that follows in one instruction. */

typedef reals input_function(void *source, size_t j);
typedef void output_function(void *sink, size_t k, reals bin);

/* a * exp(-2 pi i k / n), as rotated() does it. */
INLINE reals turned_by(reals a, size_t k, size_t n, reals turn) {
    if (k == 0)
        return a;
    if (4 * k == n)
        return swap_parts(a) * turn;
    if (2 * k == n)
        return -a;
    const real tangent = (real)(sine_of_turn(k, n) / cosine_of_turn(k, n));
    return (a + swap_parts(a) * (turn * tangent)) * (real)cosine_of_turn(k, n);
}

INLINE void sum_and_difference(reals a, reals b, reals *sum, reals *difference) {
    *sum = a + b;
    *difference = a - b;
}

/* The rest of a butterfly of 4, from the sums and the differences of its opposite inputs. */
INLINE void finish_four(const reals sums[2], const reals differences[2], reals turn, reals *bins) {
    sum_and_difference(sums[0], sums[1], &bins[0], &bins[2]);
    sum_and_difference(differences[0], swap_parts(differences[1]) * turn, &bins[1], &bins[3]);
}

/* As finish_odd(), with the pair of inputs j and n - j at index j - 1. */
INLINE void finish_prime(reals first, const reals *sums, const reals *differences, size_t n, reals turn,
                         reals *bins) {
    bins[0] = first;
    UNROLL for (size_t j = 1; j <= n / 2; j++) {
        bins[0] += sums[j - 1];
    }
    UNROLL for (size_t k = 1; k <= n / 2; k++) {
        const double sine = sine_of_turn(k, n);
        reals even = first + sums[0] * (real)cosine_of_turn(k, n), odd = differences[0];
        UNROLL for (size_t j = 2; j <= n / 2; j++) {
            even += sums[j - 1] * (real)cosine_of_turn(j * k, n);
            odd += differences[j - 1] * (real)(sine_of_turn(j * k, n) / sine);
        }
        sum_and_difference(even, swap_parts(odd) * (turn * (real)sine), &bins[k], &bins[n - k]);
    }
}

/* In place, where `n` is 1, 2, 4, 8 or an odd prime. */
INLINE void transform_few(reals *x, size_t n, reals turn) {
    reals sums[MAX_SIMPLE_RADIX / 2], differences[MAX_SIMPLE_RADIX / 2];
    UNROLL for (size_t j = 0; j < n / 2; j++) {
        sum_and_difference(x[j + n % 2], x[n % 2 ? n - 1 - j : j + n / 2], &sums[j], &differences[j]);
    }
    if (n % 2) {
        finish_prime(x[0], sums, differences, n, turn, x);
    } else if (n == 2) {
        x[0] = sums[0];
        x[1] = differences[0];
    } else if (n == 4) {
        finish_four(sums, differences, turn, x);
    } else {
        reals even[4], odd[4];
        finish_four((reals[]){sums[0] + sums[2], sums[1] + sums[3]},
                    (reals[]){sums[0] - sums[2], sums[1] - sums[3]}, turn, even);
        UNROLL for (size_t j = 0; j < 2; j++) {
            sum_and_difference(differences[j], swap_parts(differences[j + 2]) * turn, &odd[j], &odd[j + 2]);
        }
        sum_and_difference(odd[0], turned_by(odd[1], 1, 8, turn), &x[1], &x[5]);
        sum_and_difference(odd[2], turned_by(odd[3], 3, 8, turn), &x[3], &x[7]);
        UNROLL for (size_t k = 0; k < 4; k++) {
            x[2 * k] = even[k];
        }
    }
}

/* Fetches the cache lines of `count` vectors, from vector `first` of `ahead` on. */
INLINE void fetch_ahead(const char *ahead, size_t first, size_t count) {
    if (!ahead)
        return;
    UNROLL for (size_t at = round_up(first * VECTOR_BYTES, CACHE_LINE); at < (first + count) * VECTOR_BYTES;
                at += CACHE_LINE) {
        __builtin_prefetch(ahead + at);
    }
}

/* Transforms `outer * inner` vectors in two steps, as butterfly_to() does. It reads all inputs before it
 * writes any bin. The two functions are constants, and are inlined. */
INLINE void transform_vectors(size_t outer, size_t inner, reals turn, input_function *in, void *source,
                              output_function *out, void *sink, const char *ahead) {
    const size_t n = outer * inner, early = n >= 32 ? outer / 2 : outer; /* lines fetched in a first step */
    const bool coprime = inner == 1 || (outer % inner && inner % outer);
    reals middle[INTERLEAVED_MAX_FIXED_RADIX], part[MAX_SIMPLE_RADIX];
    UNROLL for (size_t i = 0; i < inner; i++) {
        fetch_ahead(ahead, i * early, early);
        UNROLL for (size_t o = 0; o < outer; o++) {
            middle[i * outer + o] = in(source, (i * (coprime ? outer : 1) + o * inner) % n);
        }
        transform_few(middle + i * outer, outer, turn);
    }
    UNROLL for (size_t o = 0; o < outer; o++) {
        if (early < outer && o % 2 == 0)
            fetch_ahead(ahead, (n + o * inner) / 2, inner);
        UNROLL for (size_t i = 0; i < inner; i++) {
            part[i] = turned_by(middle[i * outer + o], coprime ? 0 : o * i, n, turn);
        }
        transform_few(part, inner, turn);
        UNROLL for (size_t i = 0; i < inner; i++) {
            out(sink, o + i * outer, part[coprime ? (o + i * outer) % inner : i]);
        }
    }
}

/* For inputs and bins in an array of vectors. */
INLINE reals from_array(void *array, size_t j) {
    return ((const reals *)array)[j];
}

INLINE void to_array(void *array, size_t k, reals bin) {
    ((reals *)array)[k] = bin;
}

#endif
