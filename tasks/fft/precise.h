/* Transforms in double precision, slow and plain, for the tables that a plan computes once. */
#ifndef CERIA_FFT_PRECISE_H
#define CERIA_FFT_PRECISE_H

#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PRECISE_MAX_RADIX = 127 };

/* exp(-2 pi i k / n). Whole quarter turns are taken out exactly, since a large angle is rounded coarsely. */
static inline double complex root_of_unity(uint64_t k, uint64_t n) {
    const uint64_t quarters = (8 * (k % n) + n) / (2 * n);
    const double angle = M_PI_2 * (double)(int64_t)(4 * (k % n) - quarters * n) / (double)n;
    const double parts[] = {cos(angle), -sin(angle), -cos(angle), sin(angle)};
    return parts[quarters % 4] + I * parts[(quarters + 1) % 4];
}

/* Where bin `bin` of `length` lies after decimation in frequency by `count` radices, if the blocks that
 * they leave are transformed into their natural order. */
static inline size_t digit_reversed(size_t bin, size_t length, const size_t *radices, size_t count) {
    size_t place = 0;
    for (size_t stage = 0; stage < count; stage++) {
        length /= radices[stage];
        place += bin % radices[stage] * length;
        bin /= radices[stage];
    }
    return place + bin;
}

/* Transforms `length` values, the product of the radices, in place and into digit-reversed order.
 * Returns false when working memory runs out. */
bool ceria__fft_precisely(double complex *values, size_t length, const size_t *radices, size_t count);

#endif
