/* The sizes that have code of their own, as X(size, its two factors). */
#ifndef CERIA_FFT_INTERLEAVED_RADICES_H
#define CERIA_FFT_INTERLEAVED_RADICES_H

#include "plan.h"

/* clang-format off */
/* Radices of columns: those that can take twiddles, and then all. */
#define TWIDDLED_RADICES(X)                                                                                  \
    X(2, 2, 1) X(3, 3, 1) X(4, 4, 1) X(5, 5, 1) X(6, 2, 3) X(7, 7, 1) X(8, 8, 1) X(9, 3, 3) X(10, 2, 5)      \
    X(12, 4, 3) X(15, 3, 5) X(16, 4, 4) X(20, 4, 5) X(32, 8, 4)
#define COLUMN_RADICES(X)                                                                                    \
    TWIDDLED_RADICES(X) X(11, 11, 1) X(13, 13, 1) X(14, 2, 7) X(24, 8, 3) X(25, 5, 5) X(40, 8, 5) X(64, 8, 8)

/* Radices of complex rows and of real rows. */
#define ROW_RADICES(X)                                                                                       \
    X(4, 4, 1) X(5, 5, 1) X(6, 2, 3) X(7, 7, 1) X(8, 8, 1) X(9, 3, 3) X(10, 2, 5) X(11, 11, 1) X(12, 4, 3)   \
    X(14, 2, 7) X(15, 3, 5) X(16, 4, 4) X(20, 4, 5) X(24, 8, 3) X(25, 5, 5) X(32, 8, 4) X(40, 8, 5)          \
    X(64, 8, 8)
#define REAL_ROW_RADICES(X)                                                                                  \
    X(8, 8, 1) X(10, 2, 5) X(12, 4, 3) X(14, 2, 7) X(16, 4, 4) X(20, 4, 5) X(24, 8, 3) X(32, 8, 4)

/* Lengths of lines that go side by side. */
#define SIDE_BY_SIDE_LENGTHS(X)                                                                              \
    X(4, 4, 1) X(5, 5, 1) X(6, 2, 3) X(7, 7, 1) X(8, 8, 1) X(9, 3, 3) X(10, 2, 5) X(12, 4, 3) X(14, 2, 7)    \
    X(15, 3, 5) X(20, 4, 5)

/* Numbers of vectors in a line that stays in registers: for any line, and then only for a complex one. */
#define WHOLE_LINE_VECTORS(X) X(2, 2, 1) X(4, 4, 1) X(8, 8, 1) X(16, 4, 4) X(32, 8, 4)
#define COMPLEX_LINE_VECTORS(X)                                                                              \
    X(3, 3, 1) X(5, 5, 1) X(6, 2, 3) X(7, 7, 1) X(9, 3, 3) X(10, 2, 5) X(12, 4, 3) X(14, 2, 7) X(15, 3, 5)   \
    X(20, 4, 5) X(24, 8, 3)
/* clang-format on */

/* Of those, each instruction set has the ones up to this size. Larger ones would mostly spill. In double,
 * the constants of the largest are not all rounded to the nearest. */
#define LARGEST_RADIX(vector_bytes, real_bytes)                                                              \
    ((vector_bytes) == 64 && (real_bytes) == 8 ? 32 : (vector_bytes))

/* How many lines of 2, 4 or 8 vectors stay in registers together. They fill half of them at most. */
#define LINES_IN_GROUP(vectors, vector_bytes)                                                                \
    ((vectors) > 8 ? 1 : (vectors) == 2 ? 4 : ((vector_bytes) == 64 ? 16 : 8) / (vectors))

static inline size_t lines_in_group(const interleaved_needs *needs, size_t vectors) {
    return needs->count < 4 || vectors & (vectors - 1) ? 1 : LINES_IN_GROUP(vectors, bytes_in_vector(needs));
}

/* Whether a real line's row 0 can be a product with a matrix. A larger one would cost more than a butterfly.
 */
#define CAN_SUM_ROW_ZERO(radix, lanes) ((radix) <= 4 * (size_t)(lanes))

#endif
