/* The six tasks of the classic radix-2 picture filter, one kernel each. They are here to be read and to
 * exercise devices; ceria/filter.h is many times faster. examples/fft puts them together.
 *
 * A complex value is two floats, as in `float complex`. A matrix is a ceria_matrix or ceria_tile view of `n`
 * by `n` values, where `n` is a power of two. Each task is also in ceria_task_init, under the name shown. */
#ifndef CERIA_CLASSIC_H
#define CERIA_CLASSIC_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

/* SPIN_FACT, over {n / 2}: out[0] gets the factors exp(-2 pi i x / n). */
CERIA_API extern const ceria_task ceria_spin_fact;

/* BIT_REVERSE, over {n, n}: copies matrix in[0] to out[0], with the bits of each column number reversed. */
CERIA_API extern const ceria_task ceria_bit_reverse;

/* BUTTERFLY, over {n / 2, n}: one stage of the transform of every row of matrix in[0], with the factors of
 * SPIN_FACT in in[1]. out[0] may be in[0]. */
CERIA_API extern const ceria_task ceria_butterfly;
typedef struct ceria_butterfly_params {
    unsigned stage; /* from 1 to log2(n) */
    int inverse;    /* not 0: conjugate the factors */
} ceria_butterfly_params;

/* NORMALIZATION, over {n, n}: divides matrix in[0] by n. out[0] may be in[0]. */
CERIA_API extern const ceria_task ceria_normalization;

/* TRANSPOSE, over {n, n}: out[0] gets the transpose of matrix in[0]. */
CERIA_API extern const ceria_task ceria_transpose;

/* HIGH_PASS_FILTER, over {n, n}: copies spectrum in[0], with zeros for the bins whose squared distance from
 * frequency zero is below `radius_squared`. out[0] may be in[0]. */
CERIA_API extern const ceria_task ceria_high_pass_filter;
typedef struct ceria_high_pass_filter_params {
    unsigned radius_squared; /* whole, so that every device draws the edge in the same place */
} ceria_high_pass_filter_params;

#ifdef __cplusplus
}
#endif
#endif
