/* Reads a kernel's weights, and finds out whether it is separable. */
#ifndef CERIA_CONVOLUTION_WEIGHTS_H
#define CERIA_CONVOLUTION_WEIGHTS_H

#include "tile_plan.h"

static inline double weight_of(const tile_problem *problem, size_t row, size_t column) {
    const size_t columns = problem->axis[TILE_X].taps, last = problem->axis[TILE_Y].taps * columns - 1;
    const size_t tap = row * columns + column, index = problem->correlates ? tap : last - tap;
    return problem->precision == CERIA_DOUBLE ? ((const double *)problem->kernel)[index]
                                              : ((const float *)problem->kernel)[index];
}

/* True if the kernel is a column times a row, but for rounding. `factors` then has that column and that row.
 * Neither axis may have more than MAX_SUMMED_TAPS. */
bool ceria__separate_kernel(const tile_problem *problem, double factors[2 * MAX_SUMMED_TAPS]);

#endif
