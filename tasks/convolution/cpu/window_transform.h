/* Convolves a window with the kernel, by transforms. What wraps round has its sign changed. */
#ifndef CERIA_CONVOLUTION_WINDOW_TRANSFORM_H
#define CERIA_CONVOLUTION_WINDOW_TRANSFORM_H

#include "rows.h"

/* Where a window lies: its rows are `pitch` reals apart, and its second half starts `half` after its first.
 */
typedef struct window_place {
    real *values;
    size_t pitch, half;
} window_place;

/* A picture's window has `rows` rows of `columns`, and only the first `kept_columns` of the result are made.
 * A signal's has one row. Either place may be the working memory. */
typedef struct window_work {
    const window_transform *transform;
    size_t rows, columns, kept_columns;
    window_place from, to;
    real *memory;
    prefetcher *ahead; /* over the transform's points */
} window_work;

#define convolve_window FOR_ISA(ceria__convolve_window)
void convolve_window(const window_work *work);

#endif
