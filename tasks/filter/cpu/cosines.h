/* The DCT-II of a line, from the Fourier transform V of its samples in the order of mirror_order().
 *
 * With c and s the cosine and sine of pi k / 2n, S = V[k] + V[n - k] and U = -i (V[k] - V[n - k]), twice the
 * coefficients k and n - k are c S + s U and s S - c U. That is linear, so the real and imaginary parts of a
 * line stay two separate transforms. */
#ifndef CERIA_FILTER_CPU_COSINES_H
#define CERIA_FILTER_CPU_COSINES_H

#include "common/vector.h"
#include "plan.h"

/* Coefficients k and n - k. */
typedef struct coefficients {
    point low, high;
} coefficients;

INLINE coefficients load_coefficients(const point *line, bin_pair pair, rotation by) {
    const point bin = line[pair.slot], mirror = line[pair.mirror];
    const point sum = add(bin, mirror), difference = subtract(bin, mirror);
    return (coefficients){subtract_turned(scaled(sum, by.cosine), scaled(difference, by.sine)),
                          add_turned(scaled(sum, by.sine), scaled(difference, by.cosine))};
}

/* Stores twice the bins, with their parts swapped so that the next transform is an inverse. Without
 * `has_high`, the high coefficient counts as 0. */
INLINE void store_coefficients(coefficients both, bool has_high, point *line, bin_pair pair, rotation by) {
    point sum = scaled(both.low, by.cosine), turned = scaled(both.low, by.sine);
    if (has_high) {
        sum = add(sum, scaled(both.high, by.sine));
        turned = subtract(turned, scaled(both.high, by.cosine));
    }
    line[pair.mirror] = swapped(subtract_turned(sum, turned));
    line[pair.slot] = swapped(add_turned(sum, turned));
}

#endif
