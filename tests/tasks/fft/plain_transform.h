/* The discrete Fourier transform, by its definition. Shares no code with the library.
 * The including file chooses the type PLAIN_REAL: long double is slow, and on some processors very slow. */
#ifndef TESTS_TASKS_PLAIN_TRANSFORM_H
#define TESTS_TASKS_PLAIN_TRANSFORM_H

#include "tasks/filter/reference.h"

#include <math.h>
#include <stdlib.h>

typedef PLAIN_REAL complex precise_value;

/* Spelt out, as the operator checks every product for infinities. */
static inline precise_value times(precise_value a, precise_value b) {
    precise_value product;
    __real__ product = __real__ a * __real__ b - __imag__ a * __imag__ b;
    __imag__ product = __real__ a * __imag__ b + __imag__ a * __real__ b;
    return product;
}

/* The O(n^2) sum for an odd n, in which mirrored terms and bins share their cosines and sines. */
static inline void sum_odd(precise_value *terms, size_t n, const precise_value *roots, size_t step,
                           precise_value *out, size_t stride) {
    for (size_t j = 1; j <= n / 2; j++) {
        const precise_value sum = terms[j] + terms[n - j];
        terms[n - j] = terms[j] - terms[n - j];
        terms[j] = sum;
    }
    for (size_t bin = 0; bin <= n / 2; bin++) {
        precise_value even = terms[0], odd = 0;
        for (size_t j = 1, power = bin; j <= n / 2; j++, power += bin < n - power ? bin : bin - n) {
            even += terms[j] * __real__ roots[power * step];
            odd += terms[n - j] * __imag__ roots[power * step];
        }
        out[bin * stride] = even + times(odd, I);
        out[(n - bin) % n * stride] = even - times(odd, I);
    }
}

/* Splits by the smallest factor. `roots[i * step]` is the i-th power of this length's root of unity. */
static inline void transform_line(const precise_value *in, size_t stride, precise_value *out, size_t n,
                                  const precise_value *roots, size_t step, precise_value *terms) {
    size_t factor = n > 1 ? 2 : 1;
    while (n % factor)
        factor++;
    const size_t part = n / factor;
    for (size_t j = 0; j < factor; j++) {
        if (part == 1)
            out[j] = in[j * stride];
        else
            transform_line(in + j * stride, stride * factor, out + j * part, part, roots, step * factor,
                           terms);
    }
    for (size_t k = 0; k < part && factor == 2; k++) {
        const precise_value odd = times(out[part + k], roots[k * step]);
        out[part + k] = out[k] - odd;
        out[k] += odd;
    }
    for (size_t k = 0; k < part && factor > 2; k++) {
        for (size_t j = 0; j < factor; j++)
            terms[j] = times(out[j * part + k], roots[j * k * step]);
        sum_odd(terms, factor, roots, step * part, out + k, part);
    }
}

/* Transforms `count` packed values forward along the axis that has `n` points, `stride` apart. */
static inline void reference_transform_axis(precise_value *values, size_t count, size_t n, size_t stride) {
    precise_value *const roots = reference_allocate(3 * n, sizeof *roots), *const out = roots + n;
    for (size_t i = 0; i < n; i++)
        roots[i] = (precise_value)(2 * i <= n ? cexpl(-2 * acosl(-1) * I * (long double)i / (long double)n)
                                              : conjl(roots[n - i]));
    for (size_t line = 0; line < count / n; line++) {
        precise_value *const first = values + line / stride * stride * n + line % stride;
        transform_line(first, stride, out, n, roots, 1, out + n);
        for (size_t i = 0; i < n; i++)
            first[i * stride] = out[i];
    }
    free(roots);
}

#endif
