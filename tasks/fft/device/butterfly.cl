/* Transforms of up to 20 points in registers.
 *
 * Callers pass constant radices, so after inlining and unrolling only straight-line arithmetic is left.
 * Everything transforms forward: the inverse is the same between two swaps of real and imaginary parts. */

#define INLINE static inline __attribute__((always_inline))

/* Given the plain pragma, Clang unrolls a loop in part before inlining has told it the count, and then
 * leaves the arrays in memory. */
#if defined(__clang__) && __clang_major__ >= 4
#define UNROLLED _Pragma("clang loop unroll(full)") for
#else
#define UNROLLED _Pragma("unroll") for
#endif

#define MAX_RADIX 20

/* Of 2 pi k / n, at [n][k], for k up to n / 2. */
__constant float COSINES[MAX_RADIX][MAX_RADIX / 2] = {
    [3] = {1, -0.5f},
    [5] = {1, 0.3090169944f, -0.8090169944f},
    [7] = {1, 0.6234898019f, -0.222520934f, -0.9009688679f},
    [9] = {1, 0.7660444431f, 0.1736481777f, -0.5f, -0.9396926208f},
    [11] = {1, 0.8412535328f, 0.415415013f, -0.1423148383f, -0.6548607339f, -0.9594929736f},
    [13] = {1, 0.8854560257f, 0.5680647467f, 0.1205366803f, -0.354604887f, -0.7485107482f, -0.9709418174f},
    [16] = {1, 0.9238795325f, 0.7071067812f, 0.3826834324f, 0, -0.3826834324f, -0.7071067812f, -0.9238795325f,
            -1},
    [17] = {1, 0.9324722294f, 0.7390089172f, 0.4457383558f, 0.09226835946f, -0.2736629901f, -0.6026346364f,
            -0.8502171357f, -0.9829730997f},
    [19] = {1, 0.9458172417f, 0.7891405094f, 0.5469481581f, 0.2454854871f, -0.08257934547f, -0.4016954247f,
            -0.6772815716f, -0.8794737512f, -0.9863613034f},
};
__constant float SINES[MAX_RADIX][MAX_RADIX / 2] = {
    [3] = {0, 0.8660254038f},
    [5] = {0, 0.9510565163f, 0.5877852523f},
    [7] = {0, 0.7818314825f, 0.9749279122f, 0.4338837391f},
    [9] = {0, 0.6427876097f, 0.984807753f, 0.8660254038f, 0.3420201433f},
    [11] = {0, 0.5406408175f, 0.9096319954f, 0.9898214419f, 0.7557495744f, 0.2817325568f},
    [13] = {0, 0.464723172f, 0.8229838659f, 0.9927088741f, 0.9350162427f, 0.6631226582f, 0.2393156643f},
    [16] = {0, 0.3826834324f, 0.7071067812f, 0.9238795325f, 1, 0.9238795325f, 0.7071067812f, 0.3826834324f,
            0},
    [17] = {0, 0.3612416662f, 0.6736956436f, 0.8951632914f, 0.9957341763f, 0.9618256432f, 0.7980172273f,
            0.5264321629f, 0.1837495178f},
    [19] = {0, 0.3246994692f, 0.6142127127f, 0.8371664783f, 0.9694002659f, 0.996584493f, 0.9157733267f,
            0.7357239107f, 0.475947393f, 0.1645945903f},
};

INLINE float2 times(float2 a, float2 b) {
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

INLINE float2 times_minus_i(float2 a) {
    return (float2)(a.y, -a.x);
}

/* cos and sin of 2 pi k / n. */
INLINE float2 circle(int k, int n) {
    return 2 * k <= n ? (float2)(COSINES[n][k], SINES[n][k]) : (float2)(COSINES[n][n - k], -SINES[n][n - k]);
}

/* Times exp(-2 pi i k / n), where n is 8, 9 or 16. */
INLINE float2 rotated(float2 a, int k, int n) {
    if (k == 0)
        return a;
    if (4 * k == n)
        return times_minus_i(a);
    const float2 point = n == 8 ? circle(2 * k, 16) : circle(k, n);
    return times(a, (float2)(point.x, -point.y));
}

INLINE void transform_2(float2 *v, int step) {
    const float2 a = v[0], b = v[step];
    v[0] = a + b;
    v[step] = a - b;
}

INLINE void transform_4(float2 *v, int step) {
    const float2 even_sum = v[0] + v[2 * step], even_difference = v[0] - v[2 * step];
    const float2 odd_sum = v[step] + v[3 * step], odd_difference = times_minus_i(v[step] - v[3 * step]);
    v[0] = even_sum + odd_sum;
    v[step] = even_difference + odd_difference;
    v[2 * step] = even_sum - odd_sum;
    v[3 * step] = even_difference - odd_difference;
}

/* Points i and n - i share their cosines and sines, and so do bins k and n - k. */
INLINE void transform_odd(float2 *v, int step, int n) {
    float2 sums[MAX_RADIX / 2], differences[MAX_RADIX / 2];
    const float2 first = v[0];
    UNROLLED (int i = 1; i <= n / 2; i++) {
        sums[i] = v[i * step] + v[(n - i) * step];
        differences[i] = times_minus_i(v[i * step] - v[(n - i) * step]);
        v[0] += sums[i];
    }
    UNROLLED (int k = 1; k <= n / 2; k++) {
        float2 even = first + COSINES[n][k] * sums[1], odd = SINES[n][k] * differences[1];
        UNROLLED (int i = 2; i <= n / 2; i++) {
            const float2 point = circle(i * k % n, n);
            even += point.x * sums[i];
            odd += point.y * differences[i];
        }
        v[k * step] = even + odd;
        v[(n - k) * step] = even - odd;
    }
}

INLINE void transform_factor(float2 *v, int step, int n) {
    if (n == 2)
        transform_2(v, step);
    else if (n == 4)
        transform_4(v, step);
    else
        transform_odd(v, step, n);
}

/* Transforms v[0] to v[radix - 1] as a grid of two factors. Coprime factors need no twiddles between
 * columns and rows (Good and Thomas). */
INLINE void butterfly(float2 *v, int radix) {
    const int rows = radix % 4 == 0 ? 4 : radix % 2 == 0 ? 2 : radix % 3 == 0 ? 3 : radix;
    const int columns = radix / rows;
    const bool coprime = radix != 8 && radix != 9 && radix != 16;
    float2 grid[MAX_RADIX];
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
INLINE void twiddle(float2 *v, int radix, __global const float2 *table, uint pitch) {
    float2 powers[MAX_RADIX];
    UNROLLED (int r = 1; r < radix; r++) {
        if (r < 4 || r % 4 == 0)
            powers[r] = table[(r < 4 ? r - 1 : 2 + r / 4) * pitch];
        else
            powers[r] = times(powers[r - r % 4], powers[r % 4]);
        v[r] = times(v[r], powers[r]);
    }
}

/* For kernels with one item for each of `length` places in each line, where a line takes whole groups.
 * Gives the item's place, which may lie past the end, and its line. */
INLINE uint2 place_and_line(uint length) {
    const uint size = get_local_size(0), group = get_group_id(0), groups = (length + size - 1) / size;
    return (uint2)(group % groups * size + (uint)get_local_id(0), group / groups);
}
