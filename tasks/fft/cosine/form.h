/* Each cosine or sine transform of n samples x is a Fourier transform, with its input and its output
 * rearranged and multiplied by twiddles. With y for the result:
 *
 * Type 1: the real transform V of the samples, extended to be even or odd. y[k] is Re V[k], or -Im V[k + 1].
 * Type 2: the real transform V of the samples in mirror_order(). y[k] - i y[n - k] = after[k] V[k].
 * Type 3: the real inverse of conj(before[k] (x[k] + i x[n - k])), which gives y in mirror_order().
 * Type 4, even n: the transform Z of before[j] (x[2j] + i x[n - 1 - 2j]).
 *                 y[2k] - i y[n - 1 - 2k] = after[k] Z[k].
 * Type 4, odd n: the transform Z of before[j] times the samples in mirror_order(), with the odd ones negated.
 *                y[k] = Re(after[k] Z[k]).
 *
 * A sine transform of type 2 or 4 is the cosine transform with the odd x negated and y reversed. For type 3,
 * x is reversed and the odd y are negated. */
#ifndef CERIA_COSINE_FORM_H
#define CERIA_COSINE_FORM_H

#include "fft/axis.h"
#include "fft/roots.h"

/* The transform that the options ask for, along an axis of `samples`. */
cosine_form ceria__cosine_form(const ceria_fft_options *options, size_t samples);

/* The length after which the samples' extension repeats, or for types 3 and 4 repeats negated. */
static inline size_t period_of(const cosine_form *form) {
    return 2 * (form->type != 1 ? form->samples : form->is_sine ? form->samples + 1 : form->samples - 1);
}

/* The same pass with the kind, the length and the counts of its Fourier transform, which is not scaled. */
axis_pass ceria__fourier_pass_of(const axis_pass *pass);

/* Twiddle k is `scale` times root k, and the first is multiplied by `first_weight` too. Type 1 has no roots:
 * its weight is for the samples at both ends. */
typedef struct cosine_twiddles {
    root_series roots;
    double scale, first_weight;
} cosine_twiddles;

/* Those of COSINE_BEFORE or COSINE_AFTER. They include the pass's scale. */
cosine_twiddles ceria__cosine_twiddles(const axis_pass *pass, cosine_part part);

/* How many complex values ceria__put_cosine_twiddles() stores. */
static inline size_t twiddle_count(const cosine_twiddles *twiddles) {
    return twiddles->roots.count ? twiddles->roots.count : 1;
}

/* Stores them from `index` on. If there are no roots, the one value has the scale and the scale at the ends
 * as its parts. */
void ceria__put_cosine_twiddles(complex_table table, size_t index, const cosine_twiddles *twiddles);

#endif
