#include "precise.h"

#include <stdlib.h>

/* Spelt out, as the operator checks every product for infinities. */
static double complex times(double complex a, double complex b) {
    return creal(a) * creal(b) - cimag(a) * cimag(b) + I * (creal(a) * cimag(b) + cimag(a) * creal(b));
}

static void split_runs(double complex *values, const double complex *roots, size_t runs, size_t radix,
                       size_t part) {
    double complex points[PRECISE_MAX_RADIX], rotations[PRECISE_MAX_RADIX];
    for (size_t k = 0; k < radix; k++)
        rotations[k] = roots[k * runs * part];
    for (size_t run = 0; run < runs; run++)
        for (size_t j = 0; j < part; j++) {
            double complex *const first = values + run * radix * part + j;
            for (size_t i = 0; i < radix; i++)
                points[i] = first[i * part];
            for (size_t k = 0; k < radix; k++) {
                double complex sum = 0;
                for (size_t i = 0, power = 0; i < radix; i++, power += power + k < radix ? k : k - radix)
                    sum += times(points[i], rotations[power]);
                first[k * part] = times(sum, roots[j * k * runs]);
            }
        }
}

bool ceria__fft_precisely(double complex *values, size_t length, const size_t *radices, size_t count) {
    double complex *const roots = calloc(length, sizeof *roots);
    if (!roots)
        return false;
    for (size_t i = 0; i < length; i++)
        roots[i] = 2 * i <= length ? root_of_unity(i, length) : conj(roots[length - i]);
    for (size_t stage = 0, runs = 1; stage < count; runs *= radices[stage++])
        split_runs(values, roots, runs, radices[stage], length / runs / radices[stage]);
    free(roots);
    return true;
}
