/* Tables of complex values in either precision. Each is computed more precisely, and rounded once. */
#ifndef CERIA_FFT_ROOTS_H
#define CERIA_FFT_ROOTS_H

#include "precise.h"

/* With `lanes` above 1 the values lie as points: that many real parts, and then their imaginary parts. */
typedef struct complex_table {
    void *values;
    size_t real_bytes, lanes;
} complex_table;

void ceria__put_value(complex_table table, size_t index, double complex value);

/* exp(-2 pi i k / n) for `count` values of k, which start at `first` and go up by `step`. */
typedef struct root_series {
    uint64_t n, first, step;
    size_t count;
} root_series;

/* Stores the series from `index` on, each `stride` values after the last. */
void ceria__put_scaled_roots(complex_table table, size_t index, size_t stride, root_series roots,
                             double scale);

static inline void ceria__put_roots(complex_table table, size_t index, size_t stride, root_series roots) {
    ceria__put_scaled_roots(table, index, stride, roots, 1);
}

#endif
