/* The shortest lines of any length and kind, as the product of their reals and a matrix. The lanes hold
 * adjacent reals of the output, whose last vector may overlap the one before. */
#include "arithmetic.h"
#include "stages.h"

INLINE void add_input(reals *sums, size_t vectors, const reals *matrix, const real *from, size_t j) {
    UNROLL for (size_t i = 0; i < vectors; i++) {
        sums[i] += matrix[j * vectors + i] * from[j];
    }
}

/* Several sums take turns at the inputs, so that none waits for its last product. */
INLINE void multiply_lines(const interleaved_plan *plan, const char *from, char *to, size_t lines,
                           size_t vectors) {
    const interleaved_needs *const needs = &plan->needs;
    const size_t turns = vectors > 2 ? 2 : 4, count = reals_read(needs),
                 last = (reals_written(needs) - LANES) * REAL_BYTES;
    const reals *const matrix = plan->stages->twiddles;
    for (size_t line = 0; line < lines; line++) {
        const real *const in = (const real *)(from + line * needs->in_distance);
        reals sums[4][INTERLEAVED_MAX_PRODUCT_VECTORS] = {0};
        add_input(sums[1], vectors, matrix, in, 0);
        size_t j = needs->kind == AXIS_REAL_INVERSE ? 2 : 1;
        for (; j + turns <= count; j += turns) {
            UNROLL for (size_t turn = 0; turn < turns; turn++) {
                add_input(sums[turn], vectors, matrix, in, j + turn);
            }
        }
        UNROLL for (size_t turn = 0; turn + 1 < turns; turn++) {
            if (j + turn < count)
                add_input(sums[turn], vectors, matrix, in, j + turn);
        }
        UNROLL for (size_t i = 0; i < vectors; i++) {
            const reals sum = sums[0][i] + sums[1][i];
            store(to + line * needs->out_distance + (i + 1 < vectors ? i * VECTOR_BYTES : last),
                  turns == 2 ? sum : sum + (sums[2][i] + sums[3][i]));
        }
    }
}

DEFINE_ROUTINE(product_of_1, multiply_lines, 1)
DEFINE_ROUTINE(product_of_2, multiply_lines, 2)
DEFINE_ROUTINE(product_of_3, multiply_lines, 3)
DEFINE_ROUTINE(product_of_4, multiply_lines, 4)

axis_routine *find_product(const interleaved_plan *plan) {
    static axis_routine *const routines[INTERLEAVED_MAX_PRODUCT_VECTORS] = {product_of_1, product_of_2,
                                                                            product_of_3, product_of_4};
    return routines[plan->stages->radix - 1];
}
