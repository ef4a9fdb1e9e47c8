/* Random permutations of packed, column-major arrays. */
#ifndef BENCH_ARRAYS_DRAWN_H
#define BENCH_ARRAYS_DRAWN_H

#include "support/random.h"

#include <ceria/reshape.h>
#include <math.h>

/* The ranks 2 to 6 and the four sizes take turns. Extents differ by up to 16 times, and are not rounded. */
static inline ceria_permute_options draw_permutation(uint64_t seed, size_t number, size_t bytes) {
    static const uint64_t sizes[] = {1, 4, 8, 16};
    uint64_t state = seed * 1000 + number;
    const size_t rank = 2 + number % 5;
    ceria_permute_options drawn = {.source = {.rank = rank, .element_bytes = sizes[number % 4]}};
    double weights[CERIA_MAX_AXES], product = 1, left = (double)bytes / (double)drawn.source.element_bytes;
    for (size_t i = 0; i < rank; i++)
        product *= weights[i] = pow(16, random_fraction(&state));
    for (size_t i = 0; i < rank; i++) {
        const double extent = fmax(2, round(weights[i] * pow(left / product, 1 / (double)(rank - i))));
        drawn.source.extent[i] = (int64_t)extent;
        left /= extent;
        product /= weights[i];
    }
    for (bool is_identity = true; is_identity;) {
        for (size_t i = 0; i < rank; i++) {
            const size_t other = random_below(&state, i + 1);
            drawn.axes[i] = drawn.axes[other];
            drawn.axes[other] = (int32_t)i;
        }
        for (size_t i = 0; i < rank; i++)
            is_identity &= drawn.axes[i] == (int32_t)i;
    }
    return drawn;
}

static inline size_t bytes_of(const ceria_strided *array) {
    size_t bytes = array->element_bytes;
    for (size_t i = 0; i < array->rank; i++)
        bytes *= (size_t)array->extent[i];
    return bytes;
}

#endif
