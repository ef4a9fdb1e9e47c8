/* The signal plans on the CPU, against their definitions and against SciPy's stored results. */
#include "signal_trials.h"
#include "support/suite.h"

#include <ceria/machine.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ceria_scheduler *scheduler;
static ceria_error error;

/* ---- Definitions ---- */

static const char *const instruction_sets[] = {"baseline", "avx2", "avx512"};

/* SIGNAL_TRIALS=N draws more. The last few are long enough to be shared among workers. */
START_TEST(random_cases_agree_with_the_definitions_however_they_are_cut) {
    const char *const wanted = getenv("SIGNAL_TRIALS");
    const size_t count = wanted ? strtoul(wanted, NULL, 10) : 60;
    scheduler = ceria_open(&(ceria_options){.workers = 2}, &error);
    const size_t sets = ceria_get_machine()->isa + 1;
    for (size_t i = 0; i < count; i++) {
        static trial drawn;
        assert_ok(ceria_limit_isa(instruction_sets[i % sets], &error), error);
        draw_trial(&drawn, _i, 1000000 * (uint64_t)_i + i, i / sets % 3 ? CERIA_FLOAT : CERIA_DOUBLE,
                   i % 60 < 54 ? 40000 : 600000);
        check_trial(scheduler, &drawn, "cpu");
    }
    ceria_close(scheduler);
}

/* Short frames and filters, so that the definitions stay quick on signals of many parts. */
START_TEST(long_signals_agree_with_the_definitions) {
    static trial drawn;
    scheduler = ceria_open(&(ceria_options){.workers = 3}, &error);
    draw_trial(&drawn, _i, 1, CERIA_DOUBLE, 0);
    drawn.format = (ceria_signal_format){3, .precision = CERIA_DOUBLE};
    drawn.fir = (ceria_fir_options){.tap_count = 5, .up = _i == FIR ? 1 : 5, .down = _i == FIR ? 1 : 6};
    drawn.biquads.section_count = 1;
    drawn.spectrum = (ceria_spectrum_options){.length = 4,
                                              .hop = 3,
                                              .fft_length = 4,
                                              .scaling = CERIA_SPECTRUM_UNSCALED,
                                              .detrend = CERIA_DETREND_NONE};
    for (size_t i = 0; _i >= STFT && i < 4; i++)
        drawn.values[i] = 1 - (double)i / 8;
    drawn.count = _i == ISTFT ? 4000 : _i == WELCH ? 40000 : 24000;
    check_trial(scheduler, &drawn, "cpu");
    ceria_close(scheduler);
}

/* Each small number of channels has its own way into the lanes. */
START_TEST(few_channels_agree_with_the_definitions) {
    static trial drawn;
    scheduler = ceria_open(&(ceria_options){.workers = 1}, &error);
    const size_t sets = ceria_get_machine()->isa + 1;
    for (size_t i = 0; i < 18 * sets; i++) {
        assert_ok(ceria_limit_isa(instruction_sets[i / 18], &error), error);
        draw_trial(&drawn, _i, i, CERIA_FLOAT, 0);
        drawn.format = (ceria_signal_format){.channels = 1 + i % 9, .is_complex = i / 9 % 2};
        drawn.fir = (ceria_fir_options){
            .tap_count = 1 + i % 7, .has_complex_taps = i % 5 == 0, .up = 1, .down = _i == FIR ? 1 : 2};
        drawn.count = 150;
        check_trial(scheduler, &drawn, "cpu");
    }
    ceria_close(scheduler);
}

/* Returns the outputs, for free(). */
static char *filter_beside(ceria_signal *plan, size_t channels, size_t count, float first_channel) {
    const size_t width = ceria_signal_input_bytes(plan) / sizeof(float);
    float *const in = malloc(count * width * sizeof *in);
    char *const out = malloc(ceria_signal_length(plan, count) * ceria_signal_output_bytes(plan));
    ck_assert(in && out);
    for (size_t i = 0; i < count * width; i++)
        in[i] = sinf((float)(i * i % 1009)) * (i % width < width / channels ? first_channel : 1);
    assert_ok(ceria_signal_run(plan, in, count, out, &error), error);
    free(in);
    return out;
}

static void check_channels_apart(const trial *drawn) {
    static const float disturbances[] = {1e9F, NAN};
    const size_t channels = drawn->format.channels;
    ceria_signal *const plan = plan_trial(scheduler, drawn, "cpu");
    const size_t bytes = ceria_signal_output_bytes(plan), first = bytes / channels;
    char *const calm = filter_beside(plan, channels, drawn->count, 0);
    for (size_t i = 0; i < 2; i++) {
        char *const disturbed = filter_beside(plan, channels, drawn->count, disturbances[i]);
        for (size_t at = first; at < ceria_signal_length(plan, drawn->count) * bytes; at += bytes)
            if (memcmp(calm + at, disturbed + at, bytes - first) != 0)
                ck_abort_msg("with %zu taps, %g reaches another of %zu channels", drawn->fir.tap_count,
                             disturbances[i], channels);
        free(disturbed);
    }
    free(calm);
    ceria_signal_free(plan);
}

START_TEST(a_loud_channel_or_a_nan_changes_no_bit_of_the_others) {
    static const size_t channels[] = {2, 3, 5, 19}, taps[] = {7, 60, 300}, counts[] = {40, 700, 5000};
    static trial drawn;
    scheduler = ceria_open(&(ceria_options){.workers = 1}, &error);
    const size_t sets = ceria_get_machine()->isa + 1;
    for (size_t i = 0; i < 48; i++) {
        assert_ok(ceria_limit_isa(instruction_sets[i / 9 % sets], &error), error);
        draw_trial(&drawn, _i, i, CERIA_FLOAT, 0);
        drawn.format = (ceria_signal_format){.channels = channels[i % 4], .is_complex = i / 12 % 2};
        drawn.fir = (ceria_fir_options){
            .tap_count = taps[i % 3], .has_complex_taps = i / 24, .up = 1, .down = _i == FIR ? 1 : 2 + i % 5};
        drawn.count = counts[i / 5 % 3] + (_i == WELCH ? drawn.spectrum.length : 0);
        check_channels_apart(&drawn);
    }
    ceria_close(scheduler);
}

/* ---- SciPy ---- */

enum { MOST_STORED = 200 };
static double x[84], result[MOST_STORED];

static void expect(const char *name, size_t count) {
    static char line[MOST_STORED * 24];
    FILE *const file = fopen(SOURCE_DIR "/tests/tasks/signal/scipy_vectors.txt", "r");
    ck_assert_ptr_nonnull(file);
    do
        ck_assert_msg(fgets(line, sizeof line, file), "%s is not stored", name);
    while (strncmp(line, name, strlen(name)) != 0 || line[strlen(name)] != ' ');
    fclose(file);
    char *rest = line + strlen(name);
    ck_assert_uint_eq(strtoul(rest, &rest, 10), count);
    for (size_t i = 0; i < count; i++) {
        const double stored = strtod(rest, &rest);
        if (!(fabs(result[i] - stored) <= 1e-11 * fabs(stored) + 1e-14))
            ck_abort_msg("%s[%zu] is %.13g, not %.13g", name, i, result[i], stored);
    }
}

static void expect_of(const char *name, ceria_signal *plan, size_t count) {
    ck_assert_msg(plan, "%s", error.message);
    assert_ok(ceria_signal_run(plan, x, count, result, &error), error);
    expect(name, ceria_signal_length(plan, count) * ceria_signal_output_bytes(plan) / sizeof(double));
    ceria_signal_free(plan);
}

START_TEST(whole_signals_give_what_scipy_gives) {
    const ceria_signal_format real = {.precision = CERIA_DOUBLE}, stereo = {2, .precision = CERIA_DOUBLE},
                              both = {.is_complex = true, .precision = CERIA_DOUBLE};
    const double *const taps = x + 50;
    double sections[18];
    for (size_t i = 0; i < sizeof x / sizeof *x; i++)
        x[i] = sin((double)(i * i)) + 0.5;
    scheduler = ceria_open(NULL, &error);
#define PLAN(kind, type, ...)                                                                                \
    ceria_##kind##_plan(scheduler, &(ceria_##type##_options){.format = __VA_ARGS__}, &error)
    expect_of("lfilter", PLAN(fir, fir, real, taps, 9, .no_tail = true), 42);
    expect_of("upfirdn", PLAN(fir, fir, both, taps, 5, .has_complex_taps = true, .up = 2, .down = 3), 42);
    expect_of("resample_6_4", PLAN(resample, fir, real, .up = 6, .down = 4), 42);
    expect_of("resample_stereo", PLAN(resample, fir, stereo, .up = 147, .down = 160), 42);
    expect_of("resample_given", PLAN(resample, fir, real, taps, 8, .up = 2, .down = 5), 42);
    assert_ok(ceria_butter(&(ceria_passband){.cutoff = {0.2}}, 5, sections, &error), error);
    expect_of("sosfilt", PLAN(biquad, biquad, real, sections, 3), 42);
    expect_of("stft", PLAN(stft, spectrum, real, 9), 42);
    expect_of("stft_complex",
              PLAN(stft, spectrum, both, 8, 7, 10, .rate = 8, .scaling = CERIA_SPECTRUM_DENSITY), 42);
    expect_of("istft", PLAN(istft, spectrum, real, 8, 3), 8);
    expect_of("welch", PLAN(welch, spectrum, real, 16, .rate = 100), 42);
    expect_of("welch_complex", PLAN(welch, spectrum, both, 7, .scaling = CERIA_SPECTRUM_AMPLITUDE), 42);
    ceria_close(scheduler);
}

START_TEST(designs_and_windows_are_those_of_scipy) {
    static const char *const kinds[] = {"lowpass", "highpass", "bandpass", "bandstop"};
    static const double cutoffs[][2] = {{300}, {2500}, {100, 3000}, {900, 1400}};
    static const size_t orders[] = {1, 4, 5};
    assert_ok(ceria_kaiser_window(8.6, 9, true, result, &error), error);
    expect("kaiser", 9);
    assert_ok(ceria_get_window(CERIA_BLACKMAN, 8, false, result, &error), error);
    expect("blackman", 8);
    for (ceria_response kind = CERIA_RESPONSE_LOWPASS; kind <= CERIA_RESPONSE_BANDSTOP; kind++) {
        const ceria_passband band = {kind, {cutoffs[kind][0], cutoffs[kind][1]}, 8000};
        char name[32];
        assert_ok(ceria_firwin(&band, 11, NULL, result, &error), error);
        snprintf(name, sizeof name, "firwin_%s", kinds[kind]);
        expect(name, 11);
        for (size_t i = 0; i < 3; i++) {
            assert_ok(ceria_butter(&band, orders[i], result, &error), error);
            snprintf(name, sizeof name, "butter_%s_%zu", kinds[kind], orders[i]);
            expect(name, 6 * (kind >= CERIA_RESPONSE_BANDPASS ? orders[i] : (orders[i] + 1) / 2));
        }
    }
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, random_cases_agree_with_the_definitions_however_they_are_cut, 0, TRIAL_KINDS);
    tcase_add_loop_test(tests, long_signals_agree_with_the_definitions, 0, TRIAL_KINDS);
    tcase_add_loop_test(tests, few_channels_agree_with_the_definitions, FIR, RESAMPLE + 1);
    tcase_add_loop_test(tests, a_loud_channel_or_a_nan_changes_no_bit_of_the_others, 0, TRIAL_KINDS);
    tcase_add_test(tests, whole_signals_give_what_scipy_gives);
    tcase_add_test(tests, designs_and_windows_are_those_of_scipy);
}
