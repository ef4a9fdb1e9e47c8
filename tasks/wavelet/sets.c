/* The named filter sets.
 *
 * Credit: near_sym_* and qshift_* were designed by Nick Kingsbury (University of Cambridge); see N. G.
 * Kingsbury, "Complex wavelets for shift invariant analysis and filtering of signals", Appl. Comput. Harmon.
 * Anal. 10(3), 2001. antonini is the 9/7 pair of Antonini, Barlaud, Mathieu and Daubechies (1992), and legall
 * the 5/3 pair of Le Gall and Tabatabai (1988), both in Kingsbury's scaling.
 *
 * Terms: the numbers are those shipped with python-dtcwt 0.12.0, rounded to float. Debian lists that whole
 * package, data included, as BSD-2-Clause, (c) 2013-2017 Rich Wareham. Upstream is narrower: its BSD licence
 * covers only what is new relative to Kingsbury's MATLAB toolbox, and the toolbox's README offers its code
 * for research use only and asks to be cited. Neither text sets separate terms for the coefficient values. So
 * no explicit grant for the numbers is known: keep this credit with them, and take no code from either
 * package. */
#include "common/sizes.h"

#include <ceria/wavelet.h>
#include <string.h>

static const struct {
    const char *name;
    ceria_taps h0o, h1o;
} biorts[] = {
    {"antonini",
     {9,
      {0.026748758F, -0.01686412F, -0.078223266F, 0.26686412F, 0.602949F, 0.26686412F, -0.078223266F,
       -0.01686412F, 0.026748758F}},
     {7, {0.045635883F, -0.028771764F, -0.29563588F, 0.5575435F, -0.29563588F, -0.028771764F, 0.045635883F}}},
    {"legall", {5, {-0.125F, 0.25F, 0.75F, 0.25F, -0.125F}}, {3, {-0.25F, 0.5F, -0.25F}}},
    {"near_sym_a",
     {5, {-0.05F, 0.25F, 0.6F, 0.25F, -0.05F}},
     {7, {0.010714286F, -0.05357143F, -0.2607143F, 0.60714287F, -0.2607143F, -0.05357143F, 0.010714286F}}},
    {"near_sym_b",
     {13,
      {-0.0017578125F, 0, 0.022265624F, -0.046875F, -0.04824219F, 0.296875F, 0.55546874F, 0.296875F,
       -0.04824219F, -0.046875F, 0.022265624F, 0, -0.0017578125F}},
     {19,
      {-0.000070626396F, 0, 0.0013419015F, -0.0018833706F, -0.007156808F, 0.023856027F, 0.055643138F,
       -0.051688056F, -0.2997576F, 0.5594308F, -0.2997576F, -0.051688056F, 0.055643138F, 0.023856027F,
       -0.007156808F, -0.0018833706F, 0.0013419015F, 0, -0.000070626396F}}},
};

static const struct {
    const char *name;
    ceria_taps h0a;
} qshifts[] = {
    {"qshift_06",
     {10, {0.03516384F, 0, -0.08832943F, 0.23389032F, 0.7602724F, 0.5875183F, 0, -0.11430184F, 0, 0}}},
    {"qshift_a",
     {10,
      {0.051130407F, -0.013975371F, -0.10983605F, 0.26383957F, 0.76662844F, 0.56365573F, 0.0008736227F,
       -0.10023122F, -0.0016896813F, -0.0061818818F}}},
    {"qshift_b",
     {14,
      {0.0032531428F, -0.003883212F, 0.034660347F, -0.0388728F, -0.11720389F, 0.27529538F, 0.75614566F,
       0.5688104F, 0.011866092F, -0.106711805F, 0.023825385F, 0.017025223F, -0.005439476F, -0.0045568957F}}},
    {"qshift_c",
     {16,
      {-0.004761612F, -0.00044602278F, -0.00007144197F, 0.034914613F, -0.037273895F, -0.115911454F,
       0.27636865F, 0.7563938F, 0.5671345F, 0.014637406F, -0.11255889F, 0.022289263F, 0.018498683F,
       -0.007202678F, -0.0002276522F, 0.00243035F}}},
    {"qshift_d",
     {18,
      {-0.0022841275F, 0.0012098942F, -0.011834795F, 0.001283457F, 0.04436522F, -0.05327611F, -0.11330589F,
       0.28090286F, 0.752816F, 0.56580806F, 0.024550153F, -0.12018854F, 0.018156493F, 0.031526376F,
       -0.0066287946F, -0.0025761742F, 0.0012775586F, 0.0024118694F}}},
};

static ceria_taps reversed(const ceria_taps *taps) {
    ceria_taps result = {.count = taps->count};
    for (size_t k = 0, count = smaller(taps->count, CERIA_MAX_WAVELET_TAPS); k < count; k++)
        result.values[k] = taps->values[count - 1 - k];
    return result;
}

/* Negates every other tap, but not the one at `kept`. */
static ceria_taps alternated(const ceria_taps *taps, size_t kept) {
    ceria_taps result = *taps;
    for (size_t k = (kept + 1) % 2; k < smaller(taps->count, CERIA_MAX_WAVELET_TAPS); k += 2)
        result.values[k] = 0 - taps->values[k];
    return result;
}

void ceria_complete_qshift(ceria_qshift *set) {
    set->g0b = set->h0a;
    set->g0a = set->h0b = reversed(&set->h0a);
    set->g1b = set->h1a = alternated(&set->h0b, 0);
    set->g1a = set->h1b = reversed(&set->h1a);
}

ceria_status ceria_find_biort(const char *name, ceria_biort *set, ceria_error *error) {
    for (size_t i = 0; i < sizeof biorts / sizeof *biorts; i++) {
        const ceria_taps *const low = &biorts[i].h0o, *const high = &biorts[i].h1o;
        if (strcmp(name ? name : "near_sym_a", biorts[i].name) == 0) {
            *set = (ceria_biort){*low, *high, alternated(high, high->count / 2),
                                 alternated(low, low->count / 2)};
            return CERIA_OK;
        }
    }
    return ceria_set_error(
        error, CERIA_INVALID,
        "\"%.40s\" is not a level-1 set: those are antonini, legall, near_sym_a and near_sym_b", name);
}

ceria_status ceria_find_qshift(const char *name, ceria_qshift *set, ceria_error *error) {
    for (size_t i = 0; i < sizeof qshifts / sizeof *qshifts; i++)
        if (strcmp(name ? name : "qshift_a", qshifts[i].name) == 0) {
            set->h0a = qshifts[i].h0a;
            ceria_complete_qshift(set);
            return CERIA_OK;
        }
    return ceria_set_error(error, CERIA_INVALID,
                           "\"%.40s\" is not a q-shift set: those are qshift_06 and qshift_a to qshift_d",
                           name);
}
