/* The real ceria-speech on the formats that need FFmpeg. Loading that takes a while, so most tests are
 * batches. */
#include "config.h"
#include "sound_files.h"

#include <stdlib.h>
#include <string.h>

static void copy_data(void) {
    assert_shell(
        "cp \"$SOURCE\"/tests/tools/speech/data/*.* . && tail -c +16001 in.raw | head -c 16000 >clean.raw");
}

#ifdef HAVE_FFMPEG

/* With these options a frame is two samples. */
#define PAIRS "stft --n-fft 2 --hop-length 2 --center=false"

static const struct {
    const char *name;
    size_t
        samples; /* as the ffmpeg program counts them: AAC keeps its encoder's padding, and Opus has 48 kHz */
} lengths[] = {{"alac", 8000},      {"stereo_flac", 8000}, {"index_last", 8192}, {"video", 8192},
               {"fragments", 9216}, {"adts", 9216},        {"opus", 24000},      {"live", 24000},
               {"tagged", 9216},    {"joined", 18432}};

static size_t count_samples(const char *folder, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "%s/%s.npy", folder, name);
    const npy_array pairs = load_features(path);
    free(pairs.values);
    return 2 * pairs.shape[0];
}

START_TEST(a_file_and_a_pipe_give_all_the_same_samples) {
    assert_exit(shell("rm wma.mka silent.mp4; cat adts.aac adts.aac >joined.aac; "
                      "{ printf 'ID3\\3\\0\\0\\0\\0\\0\\2..'; cat adts.aac; printf TAG; head -c 125 "
                      "/dev/zero; } >tagged.aac; "
                      "for f in *.m* *.aac *.webm; do echo \"file/${f%%.*} $f\"; echo \"pipe/${f%%.*} cat $f "
                      "|\"; done >list; "
                      "ceria-speech " PAIRS " --allow-commands --output-dir . scp:list"),
                0, "its rate is 48000 Hz");
    assert_shell("diff -r file pipe && ceria-speech " PAIRS
                 " clean.raw clean.npy && cmp clean.npy file/alac.npy && "
                 "cmp clean.npy file/stereo_flac.npy");
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        ck_assert_msg(count_samples("file", lengths[i].name) == lengths[i].samples, "%s has %zu samples",
                      lengths[i].name, count_samples("file", lengths[i].name));
}
END_TEST

#ifdef HAVE_SOXR
/* A shift by one frame makes the distance 0.1. */
START_TEST(lossy_sound_is_near_the_clean_and_starts_with_it) {
    assert_shell("printf 'a index_last.m4a\\nb video.mp4\\nc opus.webm\\n' >list; printf '%%s 0 0.5\\n' 'a "
                 "a' 'b b' 'c c' >parts; "
                 "ceria-speech whisper-logmel --segments parts --output-dir . scp:list && "
                 "ceria-speech whisper-logmel clean.raw clean.npy");
    ck_assert_double_le(mean_distance("a.npy", "clean.npy"), 0.04);
    ck_assert_double_le(mean_distance("b.npy", "clean.npy"), 0.04);
    ck_assert_double_le(mean_distance("c.npy", "clean.npy"), 0.05);
}
END_TEST
#endif

START_TEST(a_tag_before_an_mp4_changes_nothing) {
    assert_shell("{ printf 'ID3\\3\\0\\0\\0\\0\\0\\2..'; cat alac.m4a; } >x && ceria-speech kaldi-fbank "
                 "alac.m4a want.npy && "
                 "ceria-speech kaldi-fbank x a.npy && cat x | ceria-speech kaldi-fbank - b.npy && cmp a.npy "
                 "want.npy && cmp b.npy want.npy");
}
END_TEST

START_TEST(a_cut_file_is_an_error_unless_that_is_allowed) {
    static const char *const names[] = {"adts", "fragments", "video", "opus", "live", "stereo_flac"};
    assert_shell(
        "for f in adts.aac fragments.m4a video.mp4 opus.webm live.webm stereo_flac.mka; do "
        "truncate -s -700 $f; echo \"file/${f%%.*} $f\"; echo \"pipe/${f%%.*} cat $f |\"; done >list");
    ck_assert_str_eq(assert_shell("ceria-speech " PAIRS
                                  " --allow-commands scp:list ark:x 2>&1 | grep -c 'cut off.*--allow-cut'")
                         .out,
                     "12\n");
    assert_exit(shell("ceria-speech " PAIRS
                      " --allow-commands --allow-cut --output-dir . scp:list && diff -r file pipe"),
                0, "its rate is");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        ck_assert_uint_ge(count_samples("file", names[i]), 4096);
}
END_TEST

START_TEST(what_cannot_be_read_is_named) {
    static const char *const messages[] = {
        "cut.m4a: the file is cut off, and an MP4 cannot be read without its index",
        "silent.mp4: this MP4 file has no sound track",
        "wma.mka: the sound of this WebM or Matroska file is coded as wmav2",
        "bad.webm: the sound cannot be read as WebM"};
    const shell_result result =
        shell("head -c 2000 alac.m4a >cut.m4a; cat fragments.m4a fragments.m4a >joined.m4a; head -c 60 "
              "opus.webm >bad.webm; "
              "ceria-speech " PAIRS " --output-dir . cut.m4a silent.mp4 wma.mka joined.m4a bad.webm");
    for (size_t i = 0; i < sizeof messages / sizeof *messages; i++)
        assert_exit(result, 1, messages[i]);
    ck_assert_ptr_null(strstr(result.err, "--raw"));
    ck_assert_uint_eq(count_samples(".", "joined"), 2 * 9216UL);
}
END_TEST

START_TEST(other_formats_do_not_load_ffmpeg) {
    assert_shell("LD_DEBUG=files ceria-speech kaldi-fbank in.wav out.npy 2>log; ! grep libavformat log");
}
END_TEST

#else

START_TEST(the_format_and_the_missing_library_are_named) {
    const shell_result result = shell("ceria-speech kaldi-fbank --output-dir . alac.m4a adts.aac opus.webm");
    assert_exit(result, 1, "alac.m4a: MP4 needs FFmpeg: this program was built without it");
    assert_exit(result, 1, "adts.aac: AAC needs FFmpeg");
    assert_exit(result, 1, "opus.webm: WebM or Matroska needs FFmpeg");
    ck_assert_ptr_null(strstr(result.err, "--raw"));
}
END_TEST

#endif

void add_tests(TCase *tests) {
    use_speech_folder(tests);
    tcase_add_checked_fixture(tests, copy_data, NULL);
#ifdef HAVE_FFMPEG
    tcase_add_test(tests, a_file_and_a_pipe_give_all_the_same_samples);
#ifdef HAVE_SOXR
    tcase_add_test(tests, lossy_sound_is_near_the_clean_and_starts_with_it);
#endif
    tcase_add_test(tests, a_tag_before_an_mp4_changes_nothing);
    tcase_add_test(tests, a_cut_file_is_an_error_unless_that_is_allowed);
    tcase_add_test(tests, what_cannot_be_read_is_named);
    tcase_add_test(tests, other_formats_do_not_load_ffmpeg);
#else
    tcase_add_test(tests, the_format_and_the_missing_library_are_named);
#endif
}
