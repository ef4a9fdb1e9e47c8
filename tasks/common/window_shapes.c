#include "window_shapes.h"

#include <float.h>
#include <math.h>

/* Beyond this, the Bessel function overflows. */
static const double MOST_BETA = 700;

double ceria__window_value(ceria_window window, size_t length, bool is_periodic, size_t index) {
    if (length == 1)
        return 1;
    const double angle = 2 * M_PI / (double)(length - !is_periodic) * (double)index;
    switch (window) {
    case CERIA_HANN:
        return 0.5 - 0.5 * cos(angle);
    case CERIA_HAMMING:
        return 0.54 - 0.46 * cos(angle);
    case CERIA_POVEY:
        return pow(0.5 - 0.5 * cos(angle), 0.85);
    case CERIA_BLACKMAN:
        return 0.42 - 0.5 * cos(angle) + 0.08 * cos(2 * angle);
    case CERIA_SINE:
        return sin(angle / 2);
    default:
        return 1;
    }
}

static ceria_status no_values(ceria_error *error) {
    return ceria_set_error(error, CERIA_INVALID, "the array for the window is NULL");
}

ceria_status ceria_get_window(ceria_window window, size_t length, bool is_periodic, double *values,
                              ceria_error *error) {
    if ((unsigned)window > CERIA_RECTANGULAR)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a window", (int)window);
    if (length && !values)
        return no_values(error);
    for (size_t i = 0; i < length; i++)
        values[i] = ceria__window_value(window, length, is_periodic, i);
    return CERIA_OK;
}

/* The modified Bessel function I0 of the square root of `square`. */
static double bessel_of_root(double square) {
    double sum = 1, term = 1;
    for (unsigned k = 1; term > sum * DBL_EPSILON / 4; k++) {
        term *= square / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

ceria_status ceria_kaiser_window(double beta, size_t length, bool is_periodic, double *values,
                                 ceria_error *error) {
    if (!(beta >= 0 && beta <= MOST_BETA))
        return ceria_set_error(error, CERIA_INVALID, "beta is %g, but must be from 0 to %g", beta, MOST_BETA);
    if (length && !values)
        return no_values(error);
    const double peak = bessel_of_root(beta * beta), middle = (double)(length - !is_periodic) / 2;
    for (size_t i = 0; i < length; i++) {
        const double place = length == 1 ? 0 : ((double)i - middle) / middle;
        values[i] = bessel_of_root(beta * beta * (1 - place * place)) / peak;
    }
    return CERIA_OK;
}
