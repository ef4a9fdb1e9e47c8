/* Convolves a window with the kernel, by transforms. What wraps round has its sign changed. */
#ifndef CERIA_CONVOLUTION_WINDOW_TRANSFORM_H
#define CERIA_CONVOLUTION_WINDOW_TRANSFORM_H

#include "fft/cpu/line/butterflies.h"
#include "rows.h"

INLINE point load_point(const real *values, size_t half) {
    return (point){load(values), load(values + half)};
}

INLINE void store_point(point value, real *values, size_t half) {
    store(value.re, values);
    store(value.im, values + half);
}

INLINE point add_product(point sum, point a, point b) {
    return (point){sum.re + a.re * b.re - a.im * b.im, sum.im + a.im * b.re + a.re * b.im};
}

/* a + b w and a - b w, in six fused multiply-adds. */
INLINE pair weighted_pair(point a, point b, point w) {
    if (VECTOR_BYTES == 16)
        return (pair){add(a, product(b, w)), subtract(a, product(b, w))};
    const point sum = add_product(a, b, w);
    return (pair){sum, subtract(scaled(a, 2), sum)};
}

/* Splits a group, or joins it again. Joining is the forward butterfly with real and imaginary parts swapped.
 */
INLINE void split_or_join(point *x, const point *twiddles, size_t outer, size_t inner, bool splits) {
    if (splits && outer * inner == 4) {
        finish_4(weighted_pair(x[0], x[2], twiddles[1]),
                 weighted_pair(product(x[1], twiddles[0]), x[3], twiddles[2]), x);
        return;
    }
    UNROLL for (size_t j = 0; j < outer * inner; j++) {
        x[j] = !splits ? swapped(x[j]) : j ? product(x[j], twiddles[j - 1]) : x[j];
    }
    butterfly((inputs){x, 1, .weights = IN_REGISTERS}, outer, inner, x, 1);
    UNROLL for (size_t j = 0; j < outer * inner; j++) {
        x[j] = splits ? x[j] : swapped(j ? product(x[j], twiddles[j - 1]) : x[j]);
    }
}

INLINE void spread_twiddles(const real *values, size_t radix, point *twiddles) {
    UNROLL for (size_t j = 0; j + 1 < radix; j++) {
        twiddles[j] = spread(values + 2 * j);
    }
}

typedef struct window_work {
    const window_transform *transform;
    real *memory;
    prefetcher *ahead; /* over the transform's points */
} window_work;

/* Where a signal's window lies. Its second half starts `half` after its first. */
typedef struct window_place {
    real *values;
    size_t half;
} window_place;

/* Either place may be the working memory. */
#define convolve_window FOR_ISA(ceria__convolve_window)
void convolve_window(const window_work *work, window_place from, window_place to);

/* The same in the working memory, without the first stage down and up. */
#define convolve_parts FOR_ISA(ceria__convolve_parts)
void convolve_parts(const window_work *work);

#endif
