/* Small square kernels with AVX-512, where nearly every load that is not aligned crosses a cache line and
 * takes twice as long. Each input is loaded once for each row of the kernel. The sums down the kernel's
 * columns then move into place between two registers. */
#include "sums.h"

#if VECTOR_BYTES == 64

enum { MOST_SIDE = 5, MOST_WEIGHTS = 10, PREFETCH_DISTANCE = 4096 / REAL_BYTES };

typedef struct square_kernel {
    size_t side;
    bool is_separable;
    const reals *weights;
    const integers *shifts; /* the lanes that each column's sums move from */
} square_kernel;

/* One sum for each column of the kernel, or one for all if it is separable. */
typedef struct column_sums {
    reals of[MOST_SIDE];
} column_sums;

INLINE column_sums sum_columns(square_kernel kernel, const real *const *rows, size_t x, bool is_masked,
                               lane_mask mask) {
    const size_t columns = kernel.is_separable ? 1 : kernel.side;
    column_sums sums = {0};
    UNROLL for (size_t row = 0; row < kernel.side; row++) {
        const reals values = is_masked ? load_lanes(rows[row] + x, mask) : load(rows[row] + x);
        UNROLL for (size_t column = 0; column < columns; column++) {
            const reals weight = kernel.weights[column * kernel.side + row];
            sums.of[column] = row ? sums.of[column] + values * weight : in_register(values * weight);
        }
    }
    return sums;
}

INLINE reals shifted(reals now, reals next, integers lanes) {
#ifndef __AVX512F__
    reals moved;
    for (size_t i = 0; i < LANES; i++)
        moved[i] = ((size_t)lanes[i] & LANES ? next : now)[(size_t)lanes[i] % LANES];
    return moved;
#elif REAL_BYTES == 4
    return _mm512_permutex2var_ps(now, (__m512i)lanes, next);
#else
    return _mm512_permutex2var_pd(now, (__m512i)lanes, next);
#endif
}

INLINE reals join_columns(square_kernel kernel, column_sums now, column_sums next) {
    const reals *const across = kernel.weights + kernel.side;
    reals sum = kernel.is_separable ? in_register(now.of[0] * across[0]) : now.of[0];
    UNROLL for (size_t column = 1; column < kernel.side; column++) {
        if (kernel.is_separable)
            sum += shifted(now.of[0], next.of[0], kernel.shifts[column]) * across[column];
        else
            sum += shifted(now.of[column], next.of[column], kernel.shifts[column]);
    }
    return sum;
}

/* The inputs at `x` finish the vector of outputs before it. They need masks at 0, and from `tail` on. */
typedef struct row_ends {
    size_t tail, length;
    lane_mask head_inputs, tail_inputs, tail_outputs;
} row_ends;

INLINE row_ends ends_of(const row_sums *work) {
    const size_t tail = greatest(smaller(work->end + LANES, work->end_input) / LANES, 1) * LANES;
    return (row_ends){tail, work->end, lanes_between(work->first_input, work->end_input, 0),
                      lanes_between(0, work->end_input, tail), lanes_between(0, work->end, tail - LANES)};
}

INLINE void sum_row(square_kernel kernel, const real *const *rows, row_ends ends, real *out) {
    column_sums now = sum_columns(kernel, rows, 0, true, ends.head_inputs);
    size_t x = LANES;
    for (; x < ends.tail; x += LANES) {
        __builtin_prefetch(rows[kernel.side - 1] + x + PREFETCH_DISTANCE);
        __builtin_prefetch(out + x + PREFETCH_DISTANCE);
        const column_sums next = sum_columns(kernel, rows, x, false, 0);
        store(join_columns(kernel, now, next), out + x - LANES);
        now = next;
    }
    for (; x < ends.length + LANES; x += LANES, ends.tail_inputs >>= LANES, ends.tail_outputs >>= LANES) {
        const column_sums next = sum_columns(kernel, rows, x, true, ends.tail_inputs);
        store_lanes(join_columns(kernel, now, next), out + x - LANES, ends.tail_outputs);
        now = next;
    }
}

#define SAME_LANE(i) (i)

INLINE void sum_square_of(const row_sums *given, size_t height, size_t side, bool is_separable) {
    const row_sums work = *given;
    reals weights[MOST_WEIGHTS] = {0};
    integers shifts[MOST_SIDE] = {0};
    const square_kernel kernel = {side, is_separable, weights, shifts};
    const size_t count = (is_separable ? 2 : side) * side;
    UNROLL for (size_t i = 0; i < count; i++) {
        weights[i] = broadcast(work.taps.weights[i]);
    }
    UNROLL for (size_t i = 1; i < side; i++) {
        shifts[i] = (integers){EACH_LANE(SAME_LANE)} + (int)(i * work.taps.spacing);
    }
    const row_ends ends = ends_of(&work);
    for (size_t y = 0; y < height; y++) {
        const real *rows[MOST_SIDE] = {0};
        UNROLL for (size_t i = 0; i < side; i++) {
            rows[i] = work.rows[y + i];
        }
        sum_row(kernel, rows, ends, (real *)(work.out + y * work.out_pitch));
    }
}

#define DEFINE_SQUARE(side, is_separable)                                                                    \
    static void sum_##side##_##is_separable(const row_sums *work, size_t height) {                           \
        sum_square_of(work, height, side, is_separable);                                                     \
    }
SQUARE_KERNELS(DEFINE_SQUARE)
#define SQUARE_ENTRY(side, is_separable) [side][is_separable] = sum_##side##_##is_separable,

void sum_square(const row_sums *work, bool is_separable, size_t height) {
    static void (*const summers[][2])(const row_sums *, size_t) = {SQUARE_KERNELS(SQUARE_ENTRY)};
    summers[work->taps.rows][is_separable](work, height);
}

#endif
