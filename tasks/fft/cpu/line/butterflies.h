/* Forward transforms of a few points in registers. Every size is a constant at the call, so that the loops
 * unroll and the sines and cosines fold away. */
#ifndef CERIA_FFT_BUTTERFLIES_H
#define CERIA_FFT_BUTTERFLIES_H

#include "common/shuffles.h"

#include <math.h>

enum { MAX_SIMPLE_RADIX = 13, MAX_FIXED_RADIX = 20 };

/* Both keep the angle within a quarter turn of 0, where rounding it does least harm. */
INLINE double cosine_of_turn(size_t k, size_t n) {
    const size_t nearest = k % n < n - k % n ? k % n : n - k % n;
    return sin(M_PI_2 * ((double)n - 4 * (double)nearest) / (double)n);
}

INLINE double sine_of_turn(size_t k, size_t n) {
    return cosine_of_turn(4 * k + 3 * n, 4 * n);
}

/* a * exp(-2 pi i k / n), for k below n. */
INLINE point rotated(point a, size_t k, size_t n) {
    if (k == 0)
        return a;
    if (4 * k == n)
        return (point){a.im, -a.re};
    if (2 * k == n)
        return (point){-a.re, -a.im};
    if (4 * k == 3 * n)
        return (point){-a.im, a.re};
    /* With the cosine taken out, both steps are fused multiply-adds: the second joins the sums that follow.
     */
    const real cosine = (real)cosine_of_turn(k, n);
    const real tangent = (real)(sine_of_turn(k, n) / cosine_of_turn(k, n));
    return scaled((point){a.re + a.im * tangent, a.im - a.re * tangent}, cosine);
}

/* Points in memory, each as LANES adjacent complex values. Point 0 is at `first`, and point j at `rest + j *
 * stride`, which lets an index run backwards round a circle. */
typedef struct memory_points {
    real *first, *rest;
    ptrdiff_t stride;
} memory_points;

INLINE real *memory_point(memory_points memory, size_t j) {
    return j ? memory.rest + (ptrdiff_t)j * memory.stride : memory.first;
}

/* Where a butterfly's points come from, and what multiplies them on the way in. */
typedef enum weighting {
    IN_REGISTERS,
    IN_MEMORY,
    UNWEIGHTED,
    BY_TWIDDLES,
    BY_SCALED_TWIDDLES,
    BY_GAINS,
    BY_FACTORS
} weighting;

typedef struct inputs {
    const point *x;
    size_t stride;
    weighting weights;
    const real *twiddles; /* a real and an imaginary part for each point but the first */
    const reals *gains;   /* these two also swap real and imaginary parts */
    const point *factors;
    memory_points memory;
    real scale; /* of the first point, where the twiddles scale the others */
} inputs;

/* Bins go to slots or, times `scale`, to memory. With `squares`, a slot gets only a squared magnitude. */
typedef struct outputs {
    point *bins;
    size_t stride;
    bool to_memory;
    memory_points memory;
    real scale;
    bool squares;
} outputs;

INLINE point input(inputs in, size_t j) {
    if (in.weights == IN_MEMORY)
        return load_complex(memory_point(in.memory, j));
    const point x = in.x[j * in.stride];
    if (in.weights == IN_REGISTERS)
        return x;
    if (in.weights == BY_GAINS)
        return swapped_and_scaled(x, in.gains[j]);
    if (in.weights == BY_FACTORS)
        return swapped(product(x, in.factors[j]));
    const point loaded = {in_register(x.re), in_register(x.im)};
    if (j == 0 || in.weights == UNWEIGHTED)
        return in.weights == BY_SCALED_TWIDDLES ? scaled(loaded, in.scale) : loaded;
    return product(loaded, spread(in.twiddles + 2 * j - 2));
}

/* Every butterfly starts with these. */
typedef struct pair {
    point sum, difference;
} pair;

INLINE pair input_pair(inputs in, size_t j, size_t k) {
    const point a = input(in, j), b = input(in, k);
    return (pair){add(a, b), subtract(a, b)};
}

INLINE void finish_4(pair even, pair odd, point *bins) {
    bins[0] = add(even.sum, odd.sum);
    bins[1] = subtract_turned(even.difference, odd.difference);
    bins[2] = subtract(even.sum, odd.sum);
    bins[3] = add_turned(even.difference, odd.difference);
}

/* Bins k and n - k share their products: cosines meet the sums of mirrored points, sines the differences. */
INLINE void finish_odd(point first, const pair *mirrored, size_t n, point *bins) {
    bins[0] = first;
    UNROLL for (size_t j = 1; j <= n / 2; j++) {
        bins[0] = add(bins[0], mirrored[j].sum);
    }
    UNROLL for (size_t k = 1; k <= n / 2; k++) {
        /* The first sine is taken out, and joins the last sums as the cosine does in rotated(). */
        const double sine = sine_of_turn(k, n);
        point even = add(first, scaled(mirrored[1].sum, (real)cosine_of_turn(k, n)));
        point odd = mirrored[1].difference;
        UNROLL for (size_t j = 2; j <= n / 2; j++) {
            even = add(even, scaled(mirrored[j].sum, (real)cosine_of_turn(j * k, n)));
            odd = add(odd, scaled(mirrored[j].difference, (real)(sine_of_turn(j * k, n) / sine)));
        }
        bins[k] = subtract_turned(even, scaled(odd, (real)sine));
        bins[n - k] = add_turned(even, scaled(odd, (real)sine));
    }
}

/* Transforms the `n` inputs `first`, `first + step`, ... modulo `total`, where `n` is 1, 4 or a prime. */
INLINE void simple_butterfly(inputs in, size_t n, size_t first, size_t step, size_t total, point *bins) {
#define INDEX(i) ((first + (i)*step) % total)
    if (n == 2) {
        const pair both = input_pair(in, INDEX(0), INDEX(1));
        bins[0] = both.sum;
        bins[1] = both.difference;
    } else if (n == 4) {
        finish_4(input_pair(in, INDEX(0), INDEX(2)), input_pair(in, INDEX(1), INDEX(3)), bins);
    } else {
        pair mirrored[MAX_SIMPLE_RADIX / 2 + 1];
        UNROLL for (size_t j = 1; j <= n / 2; j++) {
            mirrored[j] = input_pair(in, INDEX(j), INDEX(n - j));
        }
        finish_odd(input(in, INDEX(0)), mirrored, n, bins);
    }
#undef INDEX
}

/* Transforms `outer * inner` points, as `inner` simple butterflies of `outer` points and then the other way
 * round. The factors are equal, or one divides the other, or they are coprime, in which case the prime-factor
 * index map needs no rotation between the two steps. Points are loaded as late and stored as early as they
 * can be, since the larger butterflies fill the registers. Bins may overwrite the inputs. */
INLINE void butterfly_to(inputs in, size_t outer, size_t inner, outputs out) {
    const size_t n = outer * inner;
    const bool coprime = inner == 1 || (outer % inner && inner % outer);
    point middle[MAX_FIXED_RADIX], turned[MAX_SIMPLE_RADIX], part[MAX_SIMPLE_RADIX];
    UNROLL for (size_t i = 0; i < inner; i++) {
        simple_butterfly(in, outer, i * (coprime ? outer : 1), inner, n, middle + i * outer);
    }
    UNROLL for (size_t o = 0; o < outer; o++) {
        UNROLL for (size_t i = 0; i < inner; i++) {
            turned[i] = rotated(middle[i * outer + o], coprime ? 0 : o * i, n);
        }
        simple_butterfly((inputs){turned, 1, .weights = IN_REGISTERS}, inner, 0, 1, inner, part);
        UNROLL for (size_t i = 0; i < inner; i++) {
            const size_t k = o + i * outer;
            const point bin = part[coprime ? k % inner : i];
            if (out.to_memory)
                store_complex(scaled(bin, out.scale), memory_point(out.memory, k));
            else if (out.squares)
                out.bins[k * out.stride].re = bin.re * bin.re + bin.im * bin.im;
            else
                out.bins[k * out.stride] = bin;
        }
    }
}

INLINE void butterfly(inputs in, size_t outer, size_t inner, point *bins, size_t stride) {
    butterfly_to(in, outer, inner, (outputs){bins, stride, .to_memory = false});
}

/* The butterfly of `n` points of which all but the first and the last are 0. */
INLINE void sparse_butterfly(point first, point last, size_t n, point *bins) {
    UNROLL for (size_t k = 0; k < n; k++) {
        const size_t turn = (n - k) % n;
        /* Opposite bins share a rotation. */
        bins[k] = n % 2 == 0 && turn >= n / 2 ? subtract(first, rotated(last, turn - n / 2, n))
                                              : add(first, rotated(last, turn, n));
    }
}

#endif
