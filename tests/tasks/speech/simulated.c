/* The speech kernels under Oclgrind, which reports races and stray accesses. simulated.sh starts this
 * program. The reference cases run them on a real driver. */
#include "clips.h"

#include <stdlib.h>

static ceria_scheduler *s;

static void start(void) {
    ceria_error error;
    s = ceria_open(&(ceria_options){.device = "opencl"}, &error);
    ck_assert_msg(s, "%s", error.message);
}

static void finish(void) {
    ceria_close(s);
}

/* Folded in one stage and in two, not folded, and chirped. */
static const size_t sizes[] = {32, 100, 15, 46};

START_TEST(each_kind_of_line_follows_the_definitions) {
    for (ceria_feature feature = 0; feature < CERIA_WHISPER_LOGMEL; feature++) {
        uint64_t seed = 10 * (uint64_t)_i + feature;
        if (sizes[_i] % 2 && feature >= CERIA_KALDI_FBANK)
            continue;
        const ceria_speech_options options = random_options(&seed, feature, sizes[_i]);
        const test_clip clip = random_clip(&seed, sizes[_i] + random_length(&seed, &options, 3));
        check_against_oracle(s, &options, clip);
        free_clip(clip);
    }
}
END_TEST

START_TEST(a_kernel_built_for_its_options_follows_the_definitions) {
    uint64_t seed = 5;
    const ceria_speech_options options = ceria_speech_preset(CERIA_KALDI_MFCC);
    const test_clip clip = random_clip(&seed, 560);
    check_against_oracle(s, &options, clip);
    free_clip(clip);
}
END_TEST

START_TEST(pieces_and_batches_give_the_bits_of_the_whole_clip) {
    uint64_t seed = 6;
    ceria_speech_options options = random_options(&seed, _i ? CERIA_KALDI_MFCC : CERIA_LIBROSA_MFCC, 8);
    options.decibels.top_db = 10;
    options.norm_vars = !_i;
    options.deltas = (ceria_delta_options){1, CERIA_DELTA_KALDI, .window = 1};
    const test_clip clip = random_clip(&seed, 40);
    check_pieces(&seed, s, &options, clip);
    check_batch(&seed, s, &options, 3);
    free_clip(clip);
}
END_TEST

START_TEST(steps_on_rows_follow_their_definitions) {
    uint64_t seed = 7;
    check_row_steps(&seed, s, 9, 3);
}
END_TEST

START_TEST(a_frame_beyond_a_work_group_is_left_to_the_cpu) {
    uint64_t seed = 8;
    ceria_speech_options options = ceria_speech_preset(CERIA_LIBROSA_MFCC);
    options.n_fft = 1 << 15;
    options.n_mels = 8;
    const test_clip clip = random_clip(&seed, 600);
    const test_rows got = features_of(s, &options, clip);
    options.device = "cpu";
    const test_rows want = features_of(s, &options, clip);
    for (size_t i = 0; i < want.frames * want.width; i++)
        ck_assert_float_eq_tol(got.values[i], want.values[i], 1e-4F);
    free(got.values);
    free(want.values);
    free_clip(clip);
}
END_TEST

void add_tests(TCase *tests) {

    tcase_add_checked_fixture(tests, start, finish);
    add_table_test(tests, each_kind_of_line_follows_the_definitions, sizes);
    tcase_add_test(tests, a_kernel_built_for_its_options_follows_the_definitions);
    tcase_add_loop_test(tests, pieces_and_batches_give_the_bits_of_the_whole_clip, 0, 2);
    tcase_add_test(tests, steps_on_rows_follow_their_definitions);
    tcase_add_test(tests, a_frame_beyond_a_work_group_is_left_to_the_cpu);
}
