/* The filters' gains, split into one term for each axis so that no table has the picture's size.
 *
 * With wrapped edges, bin k of an axis of n samples lies at the distance d = min(k, n - k) from zero, and has
 * the frequency d / n. With mirrored edges the bins are the coefficients of a DCT-II: bin k, from 0 to n,
 * lies at the distance k and has the frequency k / 2n. (Coefficient n is always 0, but it has a term.)
 *
 * Let `a` be the term of the line that a bin is in, and `b` the term of its place along that line. Then the
 * low-pass gain is
 *
 *     ideal  b < a ? 1 : 0        Gaussian  a * b        Butterworth  1 / (1 + (a + b)^2)
 *
 * and gain_form says how each band is made from that. */
#ifndef CERIA_FILTER_GAIN_H
#define CERIA_FILTER_GAIN_H

#include <ceria/filter.h>

/* A filter's gain is `base + weight * core`. The core is the low-pass. With two cutoffs it is the band-pass:
 * 1 minus the low-pass at the lower cutoff, times the low-pass at the upper.
 *
 * At frequency zero the gain is exactly 1 if the filter keeps the mean, and 0 otherwise. Only CERIA_FLATTEN
 * differs there from the formula. A filter that does not keep the mean gives magnitudes as its pixels. */
typedef struct gain_form {
    float base, weight;
    bool has_two_cutoffs, keeps_mean;
} gain_form;

static inline gain_form gain_form_of(const ceria_filter_options *options) {
    const float amount = (float)options->amount;
    const gain_form forms[] = {
        [CERIA_HIGH_PASS] = {1, -1, false, false},
        [CERIA_LOW_PASS] = {0, 1, false, true},
        [CERIA_BAND_PASS] = {0, 1, true, false},
        [CERIA_BAND_STOP] = {1, -1, true, true},
        [CERIA_SHARPEN] = {1 + amount, -amount, false, true},
        [CERIA_FLATTEN] = {1, -1, false, true},
    };
    return forms[options->band];
}

typedef enum gain_lines { GAIN_ROWS, GAIN_COLUMNS } gain_lines;

/* The term of row or column `line` of the spectrum. */
float ceria__gain_line_term(const ceria_filter_options *options, double cutoff, gain_lines lines,
                            size_t line);

/* The term of bin `bin` within any such line. */
float ceria__gain_bin_term(const ceria_filter_options *options, double cutoff, gain_lines lines, size_t bin);

/* Within any such line, the core is 0 from this distance on. It is at most n / 2 + 1 with wrapped edges, and
 * at most n with mirrored ones. */
size_t ceria__gain_reach(const ceria_filter_options *options, gain_lines lines);

#endif
