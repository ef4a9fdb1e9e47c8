/* Small kernels, by the definition. A block of outputs stays in registers. Outputs that are a row apart share
 * the inputs of taps that are as far apart, so each vector that is loaded feeds several products. Along a
 * line, one vector counts as a row.
 *
 * An output's terms are added in the same order wherever it lies, so the cuts do not change the result. */
#ifndef CERIA_CONVOLUTION_SUMS_H
#define CERIA_CONVOLUTION_SUMS_H

#include "masks.h"
#include "rows.h"

enum {
    MOST_TAPS_AT_ONCE = 5,
    LEAST_LINE = LEAST_LINE_VECTORS * LANES,
    LEAST_UNCOPIED = 32 * LANES /* reading fewer inputs where they lie does not pay for the two ends */
};

/* A block fills most of AVX2's registers, and GCC spills some unless each sum keeps its own and the order
 * stays. */
INLINE reals add_product(reals sum, reals a, reals b) {
#if defined(__AVX__) && VECTOR_BYTES > 16 && REAL_BYTES == 4
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#elif defined(__AVX__) && VECTOR_BYTES > 16
    __asm__ volatile("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#else
    sum += a * b;
#endif
    return sum;
}

/* The inputs of one column of the kernel: they start `offset` bytes into each row. */
typedef struct column_inputs {
    const void *const *rows;
    size_t offset;
    bool has_bytes; /* they are 8-bit integers */
    bool is_masked;
    lane_mask mask;
} column_inputs;

INLINE reals load_input(column_inputs in, size_t row, size_t vector) {
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it loses count of the rows */
    const char *const start = (const char *)in.rows[row] + in.offset;
    const lane_mask mask = in.mask >> vector * LANES;
#if REAL_BYTES == 4
    if (in.has_bytes)
        return in.is_masked ? load_byte_lanes(start + vector * LANES, mask)
                            : load_integers(start + vector * LANES, 1);
#endif
    const real *const values = (const real *)start + vector * LANES;
    return in.is_masked ? load_lanes(values, mask) : load(values);
}

/* Adds `count` taps of a column of the kernel to `height` rows of `width` vectors. */
INLINE void add_taps(reals *sums, size_t height, size_t width, column_inputs in, const real *taps,
                     size_t tap_pitch, size_t count) {
    reals weights[MOST_TAPS_AT_ONCE] = {0};
    UNROLL for (size_t i = 0; i < (height + count - 1) * width; i++) {
        if (i % width == 0 && i / width < count)
            weights[i / width] = broadcast(taps[i / width * tap_pitch]);
        const reals values = load_input(in, i / width, i % width);
        UNROLL for (size_t t = 0; t < count; t++) {
            if (i - t * width < height * width)
                sums[i - t * width] = add_product(sums[i - t * width], values, weights[t]);
        }
    }
}

/* A kernel, column after column. Its columns lie `spacing` inputs apart. */
typedef struct tap_matrix {
    const real *weights;
    size_t rows, columns, spacing;
} tap_matrix;

/* BLOCK_ROWS rows of outputs, up to column `end`. Without masks, that is a block or more. */
typedef struct row_sums {
    tap_matrix taps;
    const void *const *rows;
    size_t first_input, end_input; /* with masks, the others are zeros */
    size_t in_bytes, out_bytes;    /* 1, or those of a real */
    float maxval;
    char *out;
    size_t out_pitch, end;
    const char *next_rows; /* to prefetch, or NULL */
} row_sums;

/* With AVX-512, for a plan that `is_square`: makes only `height` of the rows. */
#define sum_square FOR_ISA(ceria__sum_square)
void sum_square(const row_sums *work, bool is_separable, size_t height);

/* Filters a line of `length` values and the reach, which has room to be read up to the next LEAST_LINE and a
 * vector more. `spare` has room for the length, rounded up to LEAST_LINE. */
#define sum_to_output FOR_ISA(ceria__sum_to_output)
void sum_to_output(const tile_problem *problem, const real *weights, const real *in, size_t length,
                   real *spare, char *out);

#endif
