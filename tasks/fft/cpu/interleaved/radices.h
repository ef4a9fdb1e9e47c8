/* The sizes that have code of their own. */
#ifndef CERIA_FFT_INTERLEAVED_RADICES_H
#define CERIA_FFT_INTERLEAVED_RADICES_H

/* The radices with code of their own: X(radix, its two factors). First for columns, then those of them that
 * can take twiddles, then for complex rows and for real rows. */
/* clang-format off */
#define TWIDDLED_RADICES(X)                                                                                  \
    X(2, 2, 1) X(3, 3, 1) X(4, 4, 1) X(5, 5, 1) X(6, 2, 3) X(7, 7, 1) X(8, 8, 1) X(9, 3, 3) X(10, 2, 5) X(12, 4, 3)     \
    X(15, 3, 5) X(16, 4, 4) X(32, 8, 4)
#define COLUMN_RADICES(X) TWIDDLED_RADICES(X) X(11, 11, 1) X(13, 13, 1) X(14, 2, 7) X(20, 4, 5) X(25, 5, 5) X(64, 8, 8)
#define ROW_RADICES(X)                                                                                       \
    X(4, 4, 1) X(5, 5, 1) X(6, 2, 3) X(7, 7, 1) X(8, 8, 1) X(9, 3, 3) X(10, 2, 5) X(11, 11, 1) X(12, 4, 3) X(14, 2, 7) X(15, 3, 5) X(16, 4, 4) X(20, 4, 5) X(25, 5, 5) X(32, 8, 4)
#define REAL_ROW_RADICES(X) X(8, 8, 1) X(10, 2, 5) X(12, 4, 3) X(14, 2, 7) X(16, 4, 4) X(20, 4, 5) X(24, 8, 3) X(32, 8, 4)

/* The same for the lengths of lines that go side by side. */
#define SIDE_BY_SIDE_LENGTHS(X) X(4, 4, 1) X(5, 5, 1) X(6, 2, 3) X(7, 7, 1) X(8, 8, 1) X(9, 3, 3) X(10, 2, 5) X(12, 4, 3) X(14, 2, 7) X(15, 3, 5) X(20, 4, 5)

/* The same for the number of vectors in a line that stays in registers. */
#define WHOLE_LINE_VECTORS(X) X(2, 2, 1) X(4, 4, 1) X(8, 8, 1) X(16, 4, 4) X(32, 8, 4)
/* clang-format on */

#endif
