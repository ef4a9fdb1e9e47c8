/* The front end's results on the CPU. */
#include "clips.h"
#include "tasks/filter/pictures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static ceria_error error;

/* Each real radix with a squaring stage alone, with a stage before it, and with each general method. */
static const size_t sizes[] = {2,   3,   4,   6,   8,   20,  30,  32,  64,  77,   100,  131,  160,  200, 256,
                               262, 320, 400, 480, 512, 524, 551, 640, 800, 1024, 1200, 2048, 2620, 4096};

START_TEST(transforms_of_all_kinds_of_size_match_a_direct_one) {
    ceria_scheduler *const s = open_with_isa(_i, 1);
    uint64_t seed = (uint64_t)_i;
    for (size_t i = 0; i < 2 * (sizeof sizes / sizeof *sizes); i++) {
        ceria_speech_options options = random_options(&seed, CERIA_STFT, sizes[i / 2]);
        options.power = i % 2 ? 2 : 0;
        options.center = false;
        const test_clip clip =
            random_clip(&seed, options.n_fft + (options.n_fft < 300 ? 17 * options.hop_length : 0));
        check_against_oracle(s, &options, clip);
        free_clip(clip);
    }
    ceria_close(s);
}
END_TEST

static ceria_speech_options any_options(uint64_t *seed, size_t turn) {
    static const size_t small_sizes[] = {16, 32, 50, 64, 100, 128, 160, 256};
    return random_options(seed, turn % FEATURE_COUNT, small_sizes[random_below(seed, 8)]);
}

START_TEST(random_options_follow_the_definitions) {
    ceria_scheduler *const s = open_with_isa(_i, 2);
    for (uint64_t turn = 0; turn < 120; turn++) {
        uint64_t seed = 1000 * (uint64_t)_i + turn;
        const ceria_speech_options options = any_options(&seed, turn);
        const test_clip clip =
            random_clip(&seed, random_length(&seed, &options, options.n_fft == 400 ? 6 : 20));
        check_against_oracle(s, &options, clip);
        free_clip(clip);
    }
    ceria_close(s);
}
END_TEST

START_TEST(pieces_and_batches_give_the_bits_of_the_whole_clip) {
    ceria_scheduler *const s = open_with_isa(_i, 3);
    for (uint64_t turn = 0; turn < 90; turn++) {
        uint64_t seed = 1000 * (uint64_t)_i + turn;
        ceria_speech_options options = any_options(&seed, turn);
        add_random_last_steps(&seed, &options);
        const test_clip clip = random_clip(&seed, random_length(&seed, &options, turn % 5 ? 40 : 900));
        check_pieces(&seed, s, &options, clip);
        check_batch(&seed, s, &options, turn % 7 ? 20 : 300);
        free_clip(clip);
    }
    ceria_close(s);
}
END_TEST

START_TEST(steps_on_rows_follow_their_definitions) {
    ceria_scheduler *const s = open_with_isa(_i, 2);
    uint64_t seed = 1;
    check_row_steps(&seed, s, 7, 3);
    check_row_steps(&seed, s, 41, 16);
    check_row_steps(&seed, s, 777, 19);
    ceria_close(s);
}
END_TEST

START_TEST(a_plan_normalizes_and_then_adds_deltas) {
    ceria_scheduler *const s = ceria_open(NULL, NULL);
    uint64_t seed = 2;
    const test_clip clip = random_clip(&seed, 8000);
    ceria_speech_options options = ceria_speech_preset(CERIA_KALDI_MFCC);
    const test_rows plain = features_of(s, &options, clip);
    options.norm_vars = true;
    options.deltas.order = 2;
    const test_rows full = features_of(s, &options, clip);
    ck_assert_uint_eq(full.width, 39);

    const size_t row = plain.width * sizeof(float);
    const ceria_view in = ceria_matrix(ceria_wrap(s, plain.values, plain.frames * row), row);
    const ceria_view out = ceria_matrix(ceria_alloc(s, plain.frames * 3 * row), 3 * row);
    assert_ok(ceria_normalize_spawn(s, true, in, in, NULL, &error), error);
    assert_ok(ceria_deltas_spawn(s, &options.deltas, in, out, NULL, &error), error);
    assert_same_bits(ceria_acquire(s, out, NULL), full.values, full.frames * full.width);
    ceria_close(s);
    free(plain.values);
    free(full.values);
    free_clip(clip);
}
END_TEST

START_TEST(a_third_order_fit_finds_a_cubics_derivative) {
    ceria_scheduler *const s = ceria_open(NULL, NULL);
    float cubic[9], third[9];
    for (int t = 0; t < 9; t++)
        cubic[t] = (float)(2 * t * t * t - 5 * t * t + t);
    assert_ok(ceria_deltas_spawn(s, &(ceria_delta_options){.order = 3, .width = 7},
                                 ceria_matrix(ceria_wrap(s, cubic, sizeof cubic), sizeof(float)),
                                 ceria_matrix(ceria_wrap(s, third, sizeof third), sizeof(float)), NULL,
                                 &error),
              error);
    ceria_close(s);
    for (int t = 0; t < 9; t++)
        ck_assert_float_eq_tol(third[t], 12, 1e-4F);
}
END_TEST

START_TEST(the_floor_uses_one_maximum_for_each_clip) {
    enum { HALF = 11025, LENGTH = 2 * HALF, FRAMES = LENGTH / 512 + 1, BANDS = 128 };
    static float clips[2][LENGTH], alone[FRAMES * BANDS], beside[2][FRAMES * BANDS];
    for (int i = 0; i < LENGTH; i++) {
        clips[0][i] = 100 * sinf((float)i);
        clips[1][i] = (i < HALF ? 1e-5F : 0.9F) * (float)sin(0.3 * i);
    }
    ceria_speech_options options = ceria_speech_preset(CERIA_LIBROSA_MELSPECTROGRAM);
    options.db = true;
    for (unsigned workers = 1; workers <= 4; workers += 3) {
        ceria_scheduler *const s = ceria_open(&(ceria_options){.workers = workers}, NULL);
        ceria_speech *const plan = plan_of(s, &options);
        if (workers == 1)
            assert_ok(ceria_speech_run(plan, clips[1], LENGTH, alone, &error), error);
        assert_ok(ceria_speech_run_batch(plan, clips, (size_t[]){LENGTH, LENGTH}, 2, (float *)beside, &error),
                  error);
        assert_same_bits(beside[1], alone, sizeof alone / sizeof *alone);
        ceria_speech_free(plan);
        ceria_close(s);
    }
    float most = -INFINITY;
    for (int i = 0; i < FRAMES * BANDS; i++)
        most = fmaxf(most, alone[i]);
    for (int band = 0; band < BANDS; band++)
        ck_assert_float_eq(alone[5 * BANDS + band], most - 80);
}
END_TEST

START_TEST(kaldi_counts_frames_and_floors_silence) {
    static const size_t lengths[] = {0, 1, 399, 400, 559, 560}, counts[] = {0, 0, 0, 1, 1, 2};
    static const float zeros[560];
    const ceria_speech_options options = ceria_speech_preset(CERIA_KALDI_FBANK);
    ceria_scheduler *const s = ceria_open(NULL, NULL);
    ceria_speech *const plan = plan_of(s, &options);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        float rows[3 * 23] = {0};
        ck_assert_uint_eq(ceria_speech_frames(plan, lengths[i]), counts[i]);
        assert_ok(ceria_speech_run(plan, zeros, lengths[i], rows, &error), error);
        for (size_t value = 0; value < sizeof rows / sizeof *rows; value++)
            ck_assert_float_eq_tol(rows[value], value < counts[i] * 23 ? -15.942385F : 0, 1e-5F);
    }
    ceria_speech_free(plan);
    ceria_close(s);
}
END_TEST

START_TEST(kaldis_transform_grows_with_the_rate) {
    static float weights[23 * 1025];
    ceria_speech_options options = ceria_speech_preset(CERIA_KALDI_FBANK);
    options.sample_frequency = 48000;
    assert_ok(ceria_mel_filters(&options, weights, sizeof weights / sizeof *weights, &error), error);
    ck_assert_int_eq(ceria_mel_filters(&options, weights, 23 * 1025 - 1, &error), CERIA_INVALID);
    ck_assert_ptr_nonnull(strstr(error.message, "1025 bins"));
    uint64_t seed = 3;
    const test_clip clip = random_clip(&seed, 1700);
    ceria_scheduler *const s = ceria_open(NULL, NULL);
    check_against_oracle(s, &options, clip);
    ceria_close(s);
    free_clip(clip);
}
END_TEST

START_TEST(a_frame_comes_with_its_last_sample) {
    static const float sample = 0.25F;
    const ceria_speech_options options = ceria_speech_preset(CERIA_KALDI_MFCC);
    ceria_scheduler *const s = ceria_open(NULL, NULL);
    ceria_speech *const plan = plan_of(s, &options);
    ceria_feed *const feed = ceria_feed_open(plan, 0, NULL);
    for (size_t count = 1; count <= 900; count++) {
        ceria_frames ready;
        if (ceria_feed_push(feed, &sample, 1, &ready, &error) ||
            ready.count != (count >= 400 && count % 160 == 80))
            ck_abort_msg("sample %zu gave %zu frames", count, ready.count);
    }
    ceria_feed_close(feed);
    ceria_speech_free(plan);
    ceria_close(s);
}
END_TEST

START_TEST(a_sample_that_is_no_number_spoils_only_its_frames) {
    uint64_t seed = 4;
    const test_clip clip = random_clip(&seed, 2000);
    const ceria_speech_options options = ceria_speech_preset(CERIA_KALDI_FBANK);
    ceria_scheduler *const s = ceria_open(NULL, NULL);
    const test_rows clean = features_of(s, &options, clip);
    clip.floats[900] = NAN;
    const test_rows spoiled = features_of(s, &options, clip);
    for (size_t i = 0; i < clean.frames * clean.width; i++)
        ck_assert(i / clean.width == 4 || i / clean.width == 5 ? isnan(spoiled.values[i])
                                                               : spoiled.values[i] == clean.values[i]);
    ceria_close(s);
    free(clean.values);
    free(spoiled.values);
    free_clip(clip);
}
END_TEST

START_TEST(a_recorded_plan_replays_on_other_sound_after_it_is_freed) {
    enum { LENGTH = 100000 };
    uint64_t seed = 5;
    const test_clip clip = random_clip(&seed, LENGTH);
    const ceria_speech_options options = ceria_speech_preset(_i ? CERIA_WHISPER_LOGMEL : CERIA_LIBROSA_MFCC);
    ceria_scheduler *const s = ceria_open(NULL, NULL);
    ceria_speech *const plan = plan_of(s, &options);
    const ceria_view in = ceria_wrap(s, clip.floats, LENGTH * sizeof(float));
    const ceria_view out =
        ceria_alloc(s, ceria_speech_frames(plan, LENGTH) * ceria_speech_width(plan) * sizeof(float));
    assert_ok(ceria_record(s, &error), error);
    assert_ok(ceria_speech_spawn(plan, in, out, &error), error);
    ceria_graph *const graph = ceria_end_recording(s, &error);
    ceria_speech_free(plan);
    for (int turn = 0; turn < 2; turn++) {
        ceria_replay(s, graph, NULL);
        assert_ok(ceria_wait_all(s, &error), error);
        const test_rows want = features_of(s, &options, clip);
        assert_same_bits(ceria_acquire(s, out, NULL), want.values, want.frames * want.width);
        free(want.values);
        for (size_t i = 0; i < LENGTH; i++)
            clip.floats[i] *= i < LENGTH / 2 ? 1e-6F : 0.1F;
    }
    ceria_close(s);
    free_clip(clip);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, transforms_of_all_kinds_of_size_match_a_direct_one, 0, ISA_COUNT);
    tcase_add_loop_test(tests, random_options_follow_the_definitions, 0, ISA_COUNT);
    tcase_add_loop_test(tests, pieces_and_batches_give_the_bits_of_the_whole_clip, 0, ISA_COUNT);
    tcase_add_loop_test(tests, steps_on_rows_follow_their_definitions, 0, ISA_COUNT);
    tcase_add_test(tests, a_plan_normalizes_and_then_adds_deltas);
    tcase_add_test(tests, a_third_order_fit_finds_a_cubics_derivative);
    tcase_add_test(tests, the_floor_uses_one_maximum_for_each_clip);
    tcase_add_test(tests, kaldi_counts_frames_and_floors_silence);
    tcase_add_test(tests, kaldis_transform_grows_with_the_rate);
    tcase_add_test(tests, a_frame_comes_with_its_last_sample);
    tcase_add_test(tests, a_sample_that_is_no_number_spoils_only_its_frames);
    tcase_add_loop_test(tests, a_recorded_plan_replays_on_other_sound_after_it_is_freed, 0, 2);
}
