/* The filters' gains, split into one term for each axis so that no table has the picture's size.
 *
 * A bin lies at distance d = min(k, n - k) from zero on each axis. With `a` the term of the line that it is
 * in and `b` the term of its place along that line, the low-pass gain is
 *
 *     ideal  b < a ? 1 : 0        gaussian  a * b        butterworth  1 / (1 + (a + b)^2)
 *
 * High-pass is 1 minus that, and band-pass the high-pass at the lower cutoff times the low-pass at the upper.
 * At frequency zero the gain is exactly 1 for a low-pass and 0 otherwise. */
#ifndef CERIA_FILTER_GAIN_H
#define CERIA_FILTER_GAIN_H

#include <ceria/filter.h>

typedef enum gain_lines { GAIN_ROWS, GAIN_COLUMNS } gain_lines;

/* The term of row or column `line` of the spectrum. */
float ceria__gain_line_term(const ceria_filter_options *options, double cutoff, gain_lines lines,
                            size_t line);

/* The term of bin `bin` within any such line. */
float ceria__gain_bin_term(const ceria_filter_options *options, double cutoff, gain_lines lines, size_t bin);

/* Within any such line, the low-pass at the filter's highest cutoff is 0 from this distance on. At most n / 2
 * + 1. */
size_t ceria__gain_reach(const ceria_filter_options *options, gain_lines lines);

#endif
