/* Options by name, and what the speech calls refuse. */
#include "clips.h"

#include <math.h>
#include <string.h>

static ceria_error error;

static void assert_refused(ceria_status status, const char *cause) {
    ck_assert_msg(status != CERIA_OK, "it was not refused with \"%s\"", cause);
    ck_assert_msg(strstr(error.message, cause), "\"%s\" lacks \"%s\"", error.message, cause);
}

static const struct {
    ceria_feature feature;
    const char *name, *value, *cause;
} bad_options[] = {
    {CERIA_KALDI_FBANK, "n_mels", "40", "kaldi-fbank has no option n_mels"},
    {CERIA_KALDI_FBANK, "num-mel-bins", "-4", "a whole number, not \"-4\""},
    {CERIA_KALDI_FBANK, "num-mel-bins", "99999999999999999999", "a whole number"},
    {CERIA_KALDI_FBANK, "num-mel-bins", "2", "from 3 to 4096, not 2"},
    {CERIA_KALDI_FBANK, "low_freq", "1,5", "a number, not \"1,5\""},
    {CERIA_KALDI_FBANK, "low_freq", "nan", "a number"},
    {CERIA_KALDI_FBANK, "low_freq", "", "a number"},
    {CERIA_KALDI_FBANK, "low_freq", "-1", "0 <= low_freq"},
    {CERIA_KALDI_FBANK, "high_freq", "8001", "half the rate"},
    {CERIA_KALDI_FBANK, "snip_edges", "2", "true or false"},
    {CERIA_KALDI_FBANK, "window_type", "kaiser", "povey|blackman"},
    {CERIA_KALDI_FBANK, "frame_shift", "0.01", "is 0 samples"},
    {CERIA_KALDI_FBANK, "frame_length", "1e300", "frame_length"},
    {CERIA_KALDI_FBANK, "dither", "1", "dither must be 0"},
    {CERIA_KALDI_MFCC, "num_ceps", "24", "from 1 to 23"},
    {CERIA_KALDI_MFCC, "delta_order", "9", "up to order 8"},
    {CERIA_LIBROSA_MFCC, "n_fft", "1048577", "n_fft must be"},
    {CERIA_LIBROSA_MFCC, "win_length", "2049", "from 1 to 2048"},
    {CERIA_LIBROSA_MFCC, "hop_length", "0", "hop_length"},
    {CERIA_LIBROSA_MFCC, "power", "0", "power must be"},
    {CERIA_LIBROSA_MFCC, "fmin", "12000", "fmin < fmax"},
    {CERIA_LIBROSA_MFCC, "amin", "0", "amin"},
    {CERIA_LIBROSA_MFCC, "top_db", "-1", "top_db"},
    {CERIA_LIBROSA_MFCC, "sr", "0", "sr must be"},
    {CERIA_WHISPER_LOGMEL, "n_fft", "512", "has no option"},
    {CERIA_WHISPER_LOGMEL, "padding", "18446744073709551615", "padding must be"},
};

START_TEST(a_bad_option_is_named) {
    ceria_speech_options options = ceria_speech_preset(bad_options[_i].feature);
    const ceria_status status =
        ceria_speech_set(&options, bad_options[_i].name, bad_options[_i].value, &error);
    assert_refused(status ? status : ceria_speech_check(&options, &error), bad_options[_i].cause);
}
END_TEST

START_TEST(described_values_set_what_they_describe) {
    for (ceria_feature feature = 0; ceria_feature_name(feature); feature++) {
        uint64_t seed = feature;
        const ceria_speech_options random = random_options(&seed, feature, 64);
        ceria_speech_options copy = ceria_speech_preset(feature);
        ceria_speech_option option, again;
        size_t count = 0;
        for (; ceria_speech_describe(&random, count, &option); count++) {
            assert_ok(ceria_speech_set(&copy, option.name, option.value, &error), error);
            ck_assert(ceria_speech_describe(&copy, count, &again));
            ck_assert_str_eq(again.value, option.value);
        }
        ck_assert_uint_ge(count, 7);
        ck_assert_uint_eq(copy.n_mels, feature == CERIA_STFT ? 128 : random.n_mels);
    }
}
END_TEST

START_TEST(a_bands_frequency_is_where_its_filter_peaks) {
    const ceria_speech_options whisper = ceria_speech_preset(CERIA_WHISPER_LOGMEL),
                               kaldi = ceria_speech_preset(CERIA_KALDI_FBANK);
    ck_assert_double_eq_tol(ceria_mel_frequency(&whisper, 0), 37.2392, 1e-3);
    ck_assert_double_eq_tol(ceria_mel_frequency(&kaldi, 11), sqrt(720.0 * 8700) - 700, 1e-6);
    ck_assert_double_nan(ceria_mel_frequency(&kaldi, 23));
}
END_TEST

START_TEST(short_clips_and_wrong_views_are_refused_and_harm_nothing) {
    static float samples[2000], rows[13 * 80];
    ceria_speech_options options = ceria_speech_preset(CERIA_WHISPER_LOGMEL);
    ceria_scheduler *const s = ceria_open(NULL, NULL);
    ceria_speech *plan = plan_of(s, &options);
    assert_refused(ceria_speech_run(plan, samples, 200, rows, &error),
                   "200 samples is too short: whisper-logmel needs 201");
    assert_refused(ceria_speech_run_batch(plan, samples, (size_t[]){300, 5}, 2, rows, &error), "clip 1: ");
    assert_refused(ceria_speech_run(plan, samples, SIZE_MAX, rows, &error), "at most 2^40");
    assert_refused(ceria_speech_run(plan, samples, 2000, samples, &error), "overlaps");
    assert_refused(ceria_speech_run(NULL, samples, 2000, rows, &error), "no plan");
    const ceria_view in = ceria_alloc(s, sizeof samples), out = ceria_alloc(s, sizeof rows);
    assert_refused(ceria_speech_spawn(plan, in, ceria_slice(out, 0, 3839), &error), "needs 3840");
    assert_refused(ceria_speech_spawn(plan, ceria_slice(in, 2, 4000), out, &error), "aligned");
    assert_refused(ceria_speech_spawn(plan, ceria_slice(in, 0, 4002), out, &error), "samples has 4002 bytes");
    assert_refused(ceria_wait_all(s, &error), "needs 3840");

    ceria_feed *const feed = ceria_feed_open(plan, 0, &error);
    ceria_frames ready;
    assert_ok(ceria_feed_push(feed, samples, 200, &ready, &error), error);
    assert_refused(ceria_feed_end(feed, &ready, &error), "too short");
    assert_ok(ceria_feed_push(feed, samples, 320, &ready, &error), error);
    assert_ok(ceria_feed_end(feed, &ready, &error), error);
    ck_assert_uint_eq(ready.count, 2);
    ceria_feed_close(feed);
    ceria_speech_free(plan);

    options.deltas.order = 1;
    plan = plan_of(s, &options);
    assert_refused(ceria_speech_run(plan, samples, 1000, rows, &error), "6 frames are too few");
    ceria_speech_free(plan);
    const ceria_view matrix = ceria_matrix(out, 80 * sizeof(float));
    assert_refused(ceria_normalize_spawn(s, true, out, out, NULL, &error), "ceria_matrix");
    assert_refused(ceria_decibels_spawn(s, NULL, matrix, ceria_matrix(in, 4), NULL, &error),
                   "13 frames of 80");
    assert_refused(ceria_deltas_spawn(s, &options.deltas, matrix, matrix, NULL, &error), "overwrite");
    assert_refused(
        ceria_deltas_spawn(s, &(ceria_delta_options){.order = 1, .width = 4}, matrix, matrix, NULL, &error),
        "odd");
    assert_refused(ceria_wait_all(s, &error), "ceria_matrix");
    options.device = "abacus";
    assert_refused(ceria_speech_plan(s, &options, &error) ? CERIA_OK : error.status, "abacus");
    assert_ok(ceria_wait_all(s, &error), error);
    ceria_close(s);
}
END_TEST

START_TEST(a_run_leaves_an_earlier_failure_to_the_next_wait) {
    enum { SAMPLES = 160000, FRAMES = 998 };
    static float samples[SAMPLES], rows[FRAMES][23];
    const ceria_speech_options options = ceria_speech_preset(CERIA_KALDI_FBANK);
    ceria_scheduler *const s = ceria_open(&(ceria_options){.workers = 1}, NULL);
    ceria_speech *const plan = plan_of(s, &options);
    ceria_spawn(s, &(ceria_job){.name = "missing"});
    assert_ok(ceria_speech_run(plan, samples, SAMPLES, (float *)rows, &error), error);
    ck_assert_float_lt(rows[FRAMES - 1][22], -15);
    assert_refused(ceria_wait_all(s, &error), "missing");
    ceria_speech_free(plan);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_run_leaves_an_earlier_failure_to_the_next_wait);
    add_table_test(tests, a_bad_option_is_named, bad_options);
    tcase_add_test(tests, described_values_set_what_they_describe);
    tcase_add_test(tests, a_bands_frequency_is_where_its_filter_peaks);
    tcase_add_test(tests, short_clips_and_wrong_views_are_refused_and_harm_nothing);
}
