#include "wavelet_step.h"

#include "common/sizes.h"

#include <math.h>

bool ceria__trees_swap(const float *ha, const float *hb, size_t taps) {
    double sum = 0;
    for (size_t k = 0; k < taps; k++)
        sum += (double)ha[k] * hb[k];
    return sum <= 0;
}

static ceria_status check_taps(const ceria_taps *taps, const char *name, size_t parity, ceria_error *error) {
    if (taps->count == 0 || taps->count > CERIA_MAX_WAVELET_TAPS || taps->count % 2 != parity)
        return ceria_set_error(error, CERIA_INVALID,
                               "the filter %s has %zu taps, but needs an %s number from 1 to %d", name,
                               taps->count, parity ? "odd" : "even", CERIA_MAX_WAVELET_TAPS);
    for (size_t k = 0; k < taps->count; k++)
        if (!isfinite(taps->values[k]))
            return ceria_set_error(error, CERIA_INVALID, "tap %zu of the filter %s is not finite", k, name);
    return CERIA_OK;
}

/* Tap k of the same filter with zeros on both sides, `count` in all. */
static float centred(const ceria_taps *taps, size_t count, size_t k) {
    const size_t own = k - (count - taps->count) / 2;
    return own < taps->count ? taps->values[own] : 0;
}

static ceria_status make_first_step(const ceria_biort *set, size_t direction, wavelet_step *step,
                                    ceria_error *error) {
    static const char *const names[DIRECTIONS][BANDS] = {{"h0o", "h1o"}, {"g0o", "g1o"}};
    const ceria_taps *const all[DIRECTIONS][BANDS] = {{&set->h0o, &set->h1o}, {&set->g0o, &set->g1o}};
    const ceria_taps *const *const filters = all[direction];
    for (size_t band = 0; band < BANDS; band++)
        if (check_taps(filters[band], names[direction][band], 1, error) != CERIA_OK)
            return CERIA_INVALID;

    const size_t reach = greatest(SHORT_REACH, greatest(filters[LOW]->count, filters[HIGH]->count) / 2);
    const bool is_short = reach == SHORT_REACH && filters[narrow_band(direction)]->count / 2 < SHORT_REACH;
    *step = (wavelet_step){is_short ? STEP_SHORT : STEP_SYMMETRIC, .hop = 2, .reach = reach, .margin = reach,
                           .window = 2 * reach + 2};
    for (size_t band = 0; band < BANDS; band++)
        for (size_t k = 0; k <= 2 * reach; k++) {
            step->weights[band][k] = centred(filters[band], 2 * reach + 1, 2 * reach - k);
            if (step->weights[band][k] != centred(filters[band], 2 * reach + 1, k))
                step->form = STEP_LOPSIDED;
        }
    return CERIA_OK;
}

static ceria_status make_qshift_step(const ceria_qshift *set, size_t direction, wavelet_step *step,
                                     ceria_error *error) {
    /* Tree b's filter gives the first sample of a pair. */
    static const char *const all_names[DIRECTIONS][BANDS][2] = {{{"h0b", "h0a"}, {"h1b", "h1a"}},
                                                                {{"g0b", "g0a"}, {"g1b", "g1a"}}};
    const ceria_taps *const all[DIRECTIONS][BANDS][2] = {{{&set->h0b, &set->h0a}, {&set->h1b, &set->h1a}},
                                                         {{&set->g0b, &set->g0a}, {&set->g1b, &set->g1a}}};
    size_t reach = 2;
    for (size_t band = 0; band < BANDS; band++) {
        const ceria_taps *const *const trees = all[direction][band];
        const char *const *const names = all_names[direction][band];
        if (check_taps(trees[1], names[1], 0, error) != CERIA_OK ||
            check_taps(trees[0], names[0], 0, error) != CERIA_OK)
            return CERIA_INVALID;
        if (trees[0]->count != trees[1]->count)
            return ceria_set_error(error, CERIA_INVALID, "the filters %s and %s differ in length", names[1],
                                   names[0]);
        reach = greatest(reach, trees[0]->count / 4);
    }

    const size_t unit = direction == FORWARD ? 4 : 2, count = 4 * reach + 2;
    *step = (wavelet_step){STEP_QSHIFT, .hop = 4, .reach = reach, .margin = unit * reach,
                           .window = unit * (2 * reach + 1)};
    for (size_t band = 0; band < BANDS; band++) {
        const ceria_taps *const *const trees = all[direction][band];
        step->swaps[band] = ceria__trees_swap(trees[0]->values, trees[1]->values, trees[0]->count);
        for (size_t j = 0; j <= 2 * reach; j++)
            for (size_t c = 0; c < 4; c++) {
                const size_t phase = direction == FORWARD ? 1 - c / 2 : c / 2;
                step->weights[band][4 * j + c] = centred(trees[c % 2], count, 4 * reach - 2 * j + phase);
            }
    }
    return CERIA_OK;
}

ceria_status ceria__make_wavelet_steps(const ceria_wavelet_options *options,
                                       wavelet_step steps[DIRECTIONS][2], ceria_error *error) {
    if ((options->biort && options->own_biort) || (options->qshift && options->own_qshift))
        return ceria_set_error(error, CERIA_INVALID,
                               "give a filter set by its name or by its taps, not both");
    ceria_biort biort;
    ceria_qshift qshift;
    if (ceria_find_biort(options->biort, &biort, error) != CERIA_OK ||
        ceria_find_qshift(options->qshift, &qshift, error) != CERIA_OK)
        return CERIA_INVALID;
    for (size_t direction = 0; direction < DIRECTIONS; direction++)
        if (make_first_step(options->own_biort ? options->own_biort : &biort, direction, &steps[direction][0],
                            error) != CERIA_OK ||
            make_qshift_step(options->own_qshift ? options->own_qshift : &qshift, direction,
                             &steps[direction][1], error) != CERIA_OK)
            return CERIA_INVALID;
    return CERIA_OK;
}
