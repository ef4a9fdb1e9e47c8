#include "weights.h"

#include <float.h>
#include <math.h>

/* How far the product may be from the kernel, in epsilons: in the L2 norm, and at any one weight. Rounding an
 * exact product's weights gives about half of the first. The shorter sums more than make up for it. */
enum { MOST_ERROR = 1, MOST_ERROR_OF_WEIGHT = 8 };

static double rounded(const tile_problem *problem, double value) {
    return problem->precision == CERIA_DOUBLE ? value : (float)value;
}

/* The greatest common divisor of a row's weights, scaled by a power of two to below 1. Dividing by it is
 * exact, so that a kernel of whole numbers gets factors of whole numbers, and its sums stay exact. */
static double common_divisor(const tile_problem *problem, size_t row) {
    double divisor = 0;
    for (size_t column = 0; column < problem->axis[TILE_X].taps; column++) {
        for (double other = fabs(weight_of(problem, row, column)); other > 0;) {
            const double rest = fmod(divisor, other);
            divisor = other;
            other = rest;
        }
    }
    int exponent;
    return frexp(divisor, &exponent);
}

static bool is_product(const tile_problem *problem, const double *down, const double *across,
                       double largest) {
    const bool is_double = problem->precision == CERIA_DOUBLE;
    const double epsilon = is_double ? DBL_EPSILON : FLT_EPSILON, underflow = is_double ? DBL_MIN : FLT_MIN;
    double errors = 0, squares = 0;
    for (size_t row = 0; row < problem->axis[TILE_Y].taps; row++) {
        for (size_t column = 0; column < problem->axis[TILE_X].taps; column++) {
            const double weight = weight_of(problem, row, column);
            const double error = fma(down[row], across[column], -weight);
            if (!(fabs(error) <= MOST_ERROR_OF_WEIGHT * epsilon * fabs(weight) + underflow))
                return false;
            errors += error / largest * (error / largest);
            squares += weight / largest * (weight / largest);
        }
    }
    return sqrt(errors / squares) <= MOST_ERROR * epsilon;
}

bool ceria__separate_kernel(const tile_problem *problem, double factors[2 * MAX_SUMMED_TAPS]) {
    const size_t rows = problem->axis[TILE_Y].taps, columns = problem->axis[TILE_X].taps;
    size_t pivot_row = 0, pivot_column = 0;
    double pivot = 0;
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            const double weight = weight_of(problem, row, column);
            if (!isfinite(weight))
                return false;
            if (fabs(weight) > fabs(pivot)) {
                pivot = weight;
                pivot_row = row;
                pivot_column = column;
            }
        }
    }
    if (pivot == 0)
        return false;

    /* The column's weights add up to less than 1 in size, so its sums cannot overflow. */
    int exponent;
    frexp((double)rows, &exponent);
    const double divisor = ldexp(common_divisor(problem, pivot_row), -exponent);
    double *const down = factors, *const across = factors + rows;
    for (size_t column = 0; column < columns; column++)
        across[column] = rounded(problem, weight_of(problem, pivot_row, column) / divisor);
    for (size_t row = 0; row < rows; row++)
        down[row] = rounded(problem, weight_of(problem, row, pivot_column) / (pivot / divisor));
    return is_product(problem, down, across, fabs(pivot));
}
