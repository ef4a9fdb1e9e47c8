/* The vector types of the one source that is compiled for each instruction set and precision. The build sets
 * ISA, VECTOR_BYTES and REAL_BYTES where they are not the baseline's in float.
 *
 * Lanes hold different lines, never neighbours within one transform. So a butterfly is scalar code on a
 * vector type, twiddles are broadcast, and only a change of axis shuffles anything. */
#ifndef CERIA_FFT_VECTOR_H
#define CERIA_FFT_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef ISA
#define ISA baseline
#define VECTOR_BYTES 16
#endif
#ifndef REAL_BYTES
#define REAL_BYTES 4
#endif
#define LANES (VECTOR_BYTES / REAL_BYTES)

#if REAL_BYTES == 8
typedef double real;
typedef int64_t integers __attribute__((vector_size(VECTOR_BYTES)));
#else
typedef float real;
typedef int32_t integers __attribute__((vector_size(VECTOR_BYTES)));
#endif
typedef real reals __attribute__((vector_size(VECTOR_BYTES)));

/* Gives an external name the suffix of this instruction set and precision. */
#define FOR_ISA(name) FOR_ISA_EXPANDED(name, ISA, REAL_BYTES)
#define FOR_ISA_EXPANDED(name, isa, bytes) FOR_ISA_PASTED(name, isa, bytes)
#define FOR_ISA_PASTED(name, isa, bytes) name##_##isa##_##bytes

/* For code that is only fast once its constant arguments have unrolled it into registers. */
#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 64")
#endif

/* One complex value of each of LANES lines. */
typedef struct point {
    reals re, im;
} point;

/* Hides where a value came from. GCC would otherwise load it again for each use. */
INLINE reals in_register(reals value) {
#ifdef __AVX__
    __asm__("" : "+v"(value));
#endif
    return value;
}

INLINE reals broadcast(real value) {
    return value - (reals){0};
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

INLINE point scaled(point a, real factor) {
    return (point){a.re * factor, a.im * factor};
}

INLINE point swapped_and_scaled(point a, reals factor) {
    return (point){a.im * factor, a.re * factor};
}

INLINE point swapped(point a) {
    return (point){a.im, a.re};
}

INLINE point conjugate(point a) {
    return (point){a.re, -a.im};
}

INLINE point product(point a, point b) {
    return (point){a.re * b.re - a.im * b.im, a.im * b.re + a.re * b.im};
}

/* Gives every line the same complex value. */
INLINE point spread(const real *value) {
    return (point){broadcast(value[0]), broadcast(value[1])};
}

#endif
