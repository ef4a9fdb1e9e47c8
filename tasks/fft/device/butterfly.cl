/* Transforms of up to 20 points in registers.
 *
 * Callers pass constant radices, so after inlining and unrolling only straight-line arithmetic is left.
 * Everything transforms forward: the inverse is the same between two swaps of real and imaginary parts. */

/* cos and sin of 2 pi k / n. */
INLINE real2 circle(int k, int n) {
    return 2 * k <= n ? (real2)(COSINES[n][k], SINES[n][k]) : (real2)(COSINES[n][n - k], -SINES[n][n - k]);
}

/* Times exp(-2 pi i k / n), where n is 8, 9 or 16. */
INLINE real2 rotated(real2 a, int k, int n) {
    if (k == 0)
        return a;
    if (4 * k == n)
        return times_minus_i(a);
    return times(a, conjugate(n == 8 ? circle(2 * k, 16) : circle(k, n)));
}

INLINE void transform_2(real2 *v, int step) {
    const real2 a = v[0], b = v[step];
    v[0] = a + b;
    v[step] = a - b;
}

INLINE void transform_4(real2 *v, int step) {
    const real2 even_sum = v[0] + v[2 * step], even_difference = v[0] - v[2 * step];
    const real2 odd_sum = v[step] + v[3 * step], odd_difference = times_minus_i(v[step] - v[3 * step]);
    v[0] = even_sum + odd_sum;
    v[step] = even_difference + odd_difference;
    v[2 * step] = even_sum - odd_sum;
    v[3 * step] = even_difference - odd_difference;
}

/* Points i and n - i share their cosines and sines, and so do bins k and n - k. */
INLINE void transform_odd(real2 *v, int step, int n) {
    real2 sums[MAX_RADIX / 2], differences[MAX_RADIX / 2];
    const real2 first = v[0];
    UNROLLED (int i = 1; i <= n / 2; i++) {
        sums[i] = v[i * step] + v[(n - i) * step];
        differences[i] = times_minus_i(v[i * step] - v[(n - i) * step]);
        v[0] += sums[i];
    }
    UNROLLED (int k = 1; k <= n / 2; k++) {
        real2 even = first + COSINES[n][k] * sums[1], odd = SINES[n][k] * differences[1];
        UNROLLED (int i = 2; i <= n / 2; i++) {
            const real2 point = circle(i * k % n, n);
            even += point.x * sums[i];
            odd += point.y * differences[i];
        }
        v[k * step] = even + odd;
        v[(n - k) * step] = even - odd;
    }
}

INLINE void transform_factor(real2 *v, int step, int n) {
    if (n == 2)
        transform_2(v, step);
    else if (n == 4)
        transform_4(v, step);
    else
        transform_odd(v, step, n);
}

/* Transforms v[0] to v[radix - 1] as a grid of two factors. Coprime factors need no twiddles between
 * columns and rows (Good and Thomas). */
INLINE void butterfly(real2 *v, int radix) {
    const int rows = radix % 4 == 0 ? 4 : radix % 2 == 0 ? 2 : radix % 3 == 0 ? 3 : radix;
    const int columns = radix / rows;
    const bool coprime = radix != 8 && radix != 9 && radix != 16;
    real2 grid[MAX_RADIX];
    UNROLLED (int i = 0; i < radix; i++)
        grid[i] = v[coprime ? (i / columns * columns + i % columns * rows) % radix : i];
    UNROLLED (int column = 0; column < columns; column++)
        transform_factor(grid + column, columns, rows);
    UNROLLED (int i = 0; i < (coprime ? 0 : radix); i++)
        grid[i] = rotated(grid[i], i / columns * (i % columns), radix);
    UNROLLED (int row = 0; row < rows; row++)
        transform_factor(grid + row * columns, 1, columns);
    UNROLLED (int k = 0; k < radix; k++)
        v[k] = grid[k % rows * columns + (coprime ? k % columns : k / rows)];
}

/* Multiplies v[r] by w^r. The table has the powers 1, 2, 3, 4, 8, 12 and 16 of w, `pitch` apart, and each
 * other power is one product of those: longer chains of products would cost accuracy. */
INLINE void twiddle(real2 *v, int radix, __global const real2 *table, uint pitch) {
    real2 powers[MAX_RADIX];
    UNROLLED (int r = 1; r < radix; r++) {
        if (r < 4 || r % 4 == 0)
            powers[r] = table[(r < 4 ? r - 1 : 2 + r / 4) * pitch];
        else
            powers[r] = times(powers[r - r % 4], powers[r % 4]);
        v[r] = times(v[r], powers[r]);
    }
}
