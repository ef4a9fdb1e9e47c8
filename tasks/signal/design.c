/* Designs windowed-sinc and Butterworth filters. Frequencies here are fractions of half the rate. */
#include "common/window_shapes.h"
#include "signal_plan.h"

#include <complex.h>
#include <math.h>

static bool has_two_edges(ceria_response response) {
    return response == CERIA_RESPONSE_BANDPASS || response == CERIA_RESPONSE_BANDSTOP;
}

static ceria_status read_band(const ceria_passband *band, const double *result, double edges[2],
                              ceria_error *error) {
    edges[0] = edges[1] = 0;
    if (!band || !result)
        return ceria_set_error(error, CERIA_INVALID, "a design needs a passband and an array for its result");
    if ((unsigned)band->response > CERIA_RESPONSE_BANDSTOP)
        return ceria_set_error(error, CERIA_INVALID, "%d is not a response", (int)band->response);
    if (!(band->rate >= 0 && isfinite(band->rate)))
        return ceria_set_error(error, CERIA_INVALID, "the rate is %g, but must be positive", band->rate);
    const double nyquist = band->rate > 0 ? band->rate / 2 : 1;
    for (size_t i = 0; i <= has_two_edges(band->response); i++) {
        const double least = i ? band->cutoff[0] : 0;
        if (!(band->cutoff[i] > least && band->cutoff[i] < nyquist))
            return ceria_set_error(error, CERIA_INVALID, "cutoff[%zu] is %g, but must lie between %g and %g",
                                   i, band->cutoff[i], least, nyquist);
        edges[i] = band->cutoff[i] / nyquist;
    }
    if (!has_two_edges(band->response) && band->cutoff[1] != 0)
        return ceria_set_error(error, CERIA_INVALID,
                               "a low-pass or a high-pass has one cutoff, but two are given");
    return CERIA_OK;
}

/* ---- Windowed sinc ---- */

/* The ideal low-pass. */
static double low_pass(double edge, double time) {
    return time == 0 ? edge : sin(M_PI * edge * time) / (M_PI * time);
}

ceria_status ceria_firwin(const ceria_passband *band, size_t count, const double *window, double *taps,
                          ceria_error *error) {
    double edges[2];
    if (read_band(band, taps, edges, error) ||
        ceria__check_option("the count of taps", count, 1, CERIA_MAX_TAPS, error) ||
        (window && ceria__check_values("window", window, count, error)))
        return CERIA_INVALID;
    const bool is_inverted =
        band->response == CERIA_RESPONSE_HIGHPASS || band->response == CERIA_RESPONSE_BANDSTOP;
    if (is_inverted && count % 2 == 0)
        return ceria_set_error(error, CERIA_INVALID,
                               "a filter that passes half the rate needs an odd count of taps, not %zu",
                               count);
    const double low = has_two_edges(band->response) ? edges[0] : 0,
                 high = edges[has_two_edges(band->response)];
    const double unity = band->response == CERIA_RESPONSE_HIGHPASS   ? 1
                         : band->response == CERIA_RESPONSE_BANDPASS ? (low + high) / 2
                                                                     : 0;
    long double gain = 0;
    for (size_t i = 0; i < count; i++) {
        const double time = (double)i - (double)(count - 1) / 2;
        const double passed = low_pass(high, time) - (low > 0 ? low_pass(low, time) : 0);
        taps[i] = (is_inverted ? (time == 0) - passed : passed) *
                  (window ? window[i] : ceria__window_value(CERIA_HAMMING, count, false, i));
        gain += unity > 0 ? taps[i] * cos(M_PI * time * unity) : taps[i];
    }
    if (!isnormal((double)gain))
        return ceria_set_error(error, CERIA_INVALID, "with this window, the filter passes nothing");
    for (size_t i = 0; i < count; i++)
        taps[i] /= (double)gain;
    return CERIA_OK;
}

/* ---- Butterworth ---- */

/* A root that is not real stands for its conjugate too. */
typedef struct roots {
    double complex values[2 * CERIA_MAX_BUTTER_ORDER];
    size_t count;
} roots;

static void add_root(roots *list, double complex value) {
    list->values[list->count++] = cimag(value) < 0 ? conj(value) : value;
}

static double complex bilinear(double complex s) {
    return (1 + s) / (1 - s);
}

static void find_poles(ceria_response response, const double warped[2], size_t order, roots *poles) {
    const double half_width = (warped[1] - warped[0]) / 2;
    for (size_t m = (order + 1) % 2; m < order; m += 2) {
        const double complex prototype = -cexp(I * M_PI * (double)m / (double)(2 * order));
        if (!has_two_edges(response)) { /* inverting a pole only conjugates it */
            add_root(poles, bilinear(warped[0] * prototype));
            continue;
        }
        const double complex middle = half_width * prototype,
                             offset = csqrt(middle * middle - warped[0] * warped[1]);
        add_root(poles, bilinear(middle + offset));
        if (m > 0 || cimag(offset) == 0)
            add_root(poles, bilinear(middle - offset));
    }
}

/* Takes out the root that is nearest to `target`, or if that is NULL, to the unit circle. */
static double complex take_nearest(roots *list, const double complex *target, bool must_be_real) {
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i < list->count; i++) {
        const double complex value = list->values[i];
        const double distance = target ? cabs(value - *target) : fabs(1 - cabs(value));
        if (distance < least && (!must_be_real || cimag(value) == 0)) {
            least = distance;
            best = i;
        }
    }
    const double complex nearest = list->values[best];
    list->values[best] = list->values[--list->count];
    return nearest;
}

/* Takes two roots, stores their polynomial, and returns its magnitude at `at`. */
static double take_pair(roots *list, const double complex *target, double complex at, double complex *first,
                        double polynomial[3]) {
    *first = take_nearest(list, target, false);
    const double complex second = cimag(*first) == 0 ? take_nearest(list, target, true) : conj(*first);
    polynomial[0] = 1;
    polynomial[1] = -creal(*first + second);
    polynomial[2] = creal(*first * second);
    return cabs(at - *first) * cabs(at - second);
}

ceria_status ceria_butter(const ceria_passband *band, size_t order, double *sections, ceria_error *error) {
    double edges[2];
    if (read_band(band, sections, edges, error) ||
        ceria__check_option("order", order, 1, CERIA_MAX_BUTTER_ORDER, error))
        return CERIA_INVALID;
    const ceria_response response = band->response;
    const double warped[] = {tan(M_PI_2 * edges[0]), tan(M_PI_2 * edges[1])};
    const double complex centre = bilinear(I * sqrt(warped[0] * warped[1]));
    roots poles = {.count = 0}, zeros = {.count = 0};
    find_poles(response, warped, order, &poles);
    for (size_t i = 0; i < order; i++) {
        add_root(&zeros, response == CERIA_RESPONSE_BANDSTOP   ? centre
                         : response == CERIA_RESPONSE_HIGHPASS ? 1
                                                               : -1);
        if (response == CERIA_RESPONSE_BANDPASS)
            add_root(&zeros, 1);
    }
    if (!has_two_edges(response) && order % 2) {
        add_root(&poles, 0);
        add_root(&zeros, 0);
    }

    /* As in SciPy, the sharpest resonance comes last and gets the nearest zeros, and the gain comes first. */
    const double complex unity = response == CERIA_RESPONSE_BANDPASS   ? centre
                                 : response == CERIA_RESPONSE_HIGHPASS ? -1
                                                                       : 1;
    double gain = 1;
    for (size_t i = has_two_edges(response) ? order : (order + 1) / 2; i-- > 0;) {
        double complex pole, zero;
        gain *= take_pair(&poles, NULL, unity, &pole, sections + 6 * i + 3);
        gain /= take_pair(&zeros, &pole, unity, &zero, sections + 6 * i);
    }
    if (!isnormal(gain))
        return ceria_set_error(error, CERIA_INVALID, "the band is too narrow for a filter of order %zu",
                               order);
    for (size_t i = 0; i < 3; i++)
        sections[i] *= gain;
    return CERIA_OK;
}
