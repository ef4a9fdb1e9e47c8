/* What the real ceria-speech writes, and how it treats its command line. */
#include "files/formats.h"
#include "sound_files.h"
#include "speech/decimal.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *arguments, *reference;
    double distance;
} results[] = {
    {"kaldi-fbank --num-mel-bins=80 --dither=0", "kaldi_fbank_80", 1e-4},
    {"--delta-order 2 --use-energy kaldi-mfcc --snip_edges true", "kaldi_deltas", 1e-3},
    {"librosa-mfcc --n-fft 512 --win-length=400 --hop-length=160 --n-mels=40 --n-mfcc=13", "librosa_mfcc_asr",
     1e-4},
    {"librosa-melspectrogram --raw --top-db 80", "librosa_db_default", 1e-4},
    {"whisper-logmel --cpu 3", "whisper_80", 1e-5},
};

START_TEST(results_are_the_conventions_own) {
    const char *const input = strstr(results[_i].arguments, "--raw") ? "in.raw" : "in.wav";
    assert_shell("ceria-speech %s %s got.npy && cat " SPEECH_DATA "/%s.npy >want.npy", results[_i].arguments,
                 input, results[_i].reference);
    ck_assert_double_le(mean_distance("got.npy", "want.npy"), results[_i].distance);
    assert_exit(shell("ceria-speech %s --repeat 2 --time %s timed.npy && cmp timed.npy got.npy",
                      results[_i].arguments, input),
                0, "compute_ms=");
}
END_TEST

START_TEST(all_formats_hold_the_same_rows) {
    assert_shell(
        "cp in.wav 'a b.c.wav' && for f in npy ark CSV f32; do ceria-speech kaldi-mfcc 'a b.c.wav' out.$f && "
        "ceria-speech kaldi-mfcc --format $f 'a b.c.wav' - | cmp - out.$f || exit; done");
    write_file("header", BYTES("a_b.c \0BFM \4\x29\1\0\0\4\15\0\0\0"));
    assert_shell("cat header out.f32 | cmp - out.ark && tail -c +129 out.npy | cmp - out.f32");
    const npy_array rows = load_features("out.npy");
    FILE *const text = fopen("out.CSV", "r");
    for (size_t i = 0; i < float_count(&rows); i++) {
        char number[32], end;
        if (fscanf(text, "%31[^,\n]%c", number, &end) != 2 || strtof(number, NULL) != rows.values[i] ||
            end != (i % 13 == 12 ? '\n' : ','))
            ck_abort_msg("value %zu is not %.9g", i, rows.values[i]);
    }
    ck_assert_int_eq(fgetc(text), EOF);
    fclose(text);
    free(rows.values);
}
END_TEST

START_TEST(no_frames_and_complex_bins_have_their_own_headers) {
    write_file("want.ark", BYTES("x \0BFM \4\0\0\0\0\4\0\0\0\0"));
    assert_shell("head -c 798 in.raw >short.pcm && ceria-speech kaldi-fbank short.pcm none.npy && "
                 "ceria-speech kaldi-fbank "
                 "--key x short.pcm none.ark && cmp none.ark want.ark && ceria-speech stft --n-fft 64 in.wav "
                 "bins.npy");
    const npy_array none = load_features("none.npy"), bins = load_features("bins.npy");
    ck_assert(none.shape[0] == 0 && none.shape[1] == 23 && bins.is_complex && bins.shape[0] == 94 &&
              bins.shape[1] == 33);
    free(none.values);
    free(bins.values);
}
END_TEST

/* Whisper pads the samples, not the features, as the library's `padding` does. */
START_TEST(whisper_gets_3000_frames_of_a_short_sound_and_of_a_long_one) {
    assert_shell("ceria-speech whisper-logmel --pad-or-trim in.wav got.npy && "
                 "ceria-speech whisper-logmel --padding 432160 in.wav want.npy && cmp got.npy want.npy");
    const npy_array rows = load_features("got.npy");
    ck_assert(rows.shape[0] == 3000 && rows.shape[1] == 80);
    free(rows.values);
    assert_shell("for i in $(seq 11); do cat in.raw; done >long.raw; head -c 960000 long.raw >30.raw; "
                 "ceria-speech whisper-logmel --pad-or-trim 30.raw want.npy");
    assert_exit(
        shell("ceria-speech whisper-logmel --pad-or-trim --output-dir . long.raw && cmp long.npy want.npy"),
        0, "long.raw: --pad-or-trim leaves out all but its first 30 s");
}
END_TEST

START_TEST(the_warning_counts_the_bands_that_are_always_empty) {
    const shell_result result =
        shell(_i ? "ceria-speech kaldi-fbank --num-mel-bins=200 --use-log-fbank=false --output-dir . in.wav"
                 : "ceria-speech librosa-melspectrogram --n-fft=64 --n-mels=40 in.wav in.npy");
    const npy_array rows = load_features("in.npy");
    size_t empty = 0;
    for (size_t band = 0; band < rows.shape[1]; band++) {
        float most = 0;
        for (size_t frame = 0; frame < rows.shape[0]; frame++)
            most = fmaxf(most, rows.values[frame * rows.shape[1] + band]);
        empty += most == 0;
    }
    char message[64];
    snprintf(message, sizeof message, "Hz, %zu of the %zu mel bands", empty, rows.shape[1]);
    assert_exit(result, 0, message);
    free(rows.values);
}
END_TEST

START_TEST(decimals_read_back_as_the_same_float) {
    static const struct {
        float value;
        const char *text;
    } plain[] = {{0, "0"},        {100, "100"},        {-1.5F, "-1.5"},    {0x1p-10F, "0.0009765625"},
                 {1e9F, "1e+09"}, {1e8F, "100000000"}, {-INFINITY, "-inf"}};
    char text[MOST_DECIMAL_BYTES];
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++) {
        *put_decimal(text, plain[i].value) = '\0';
        ck_assert_str_eq(text, plain[i].text);
    }
    for (uint64_t i = 0, seed = 1; i < 100000; i++) {
        const uint32_t bits = (uint32_t)random_bits(&seed);
        const int exponent = (int)(i / 3) - 45;
        float value = nextafterf((float)pow(10, exponent), i % 3 ? INFINITY : 0);
        if (exponent > 38)
            memcpy(&value, &bits, sizeof value);
        *put_decimal(text, value) = '\0';
        if (!isnan(value) && strtof(text, NULL) != value)
            ck_abort_msg("%.9g became %s", value, text);
    }
}
END_TEST

static int lightness(const picture *image, size_t x, size_t y) {
    const uint8_t *const pixel = (const uint8_t *)image->samples + 3 * (y * image->shape.width + x);
    return pixel[0] + pixel[1] + pixel[2];
}

static size_t ink_in(const picture *image, size_t left, size_t top, size_t right, size_t bottom) {
    size_t count = 0;
    for (size_t y = top; y < bottom; y++)
        for (size_t x = left; x < right; x++)
            count += lightness(image, x, y) == 0;
    return count;
}

/* The plot is 960 by 480 from (120, 48). It has silence and then 2000 Hz, in more frames than columns. */
START_TEST(the_picture_shows_a_tone_where_its_axes_say) {
    static int16_t samples[2 * 16000];
    for (size_t i = 16000; i < sizeof samples / sizeof *samples; i++)
        samples[i] = (int16_t)(9000 * sin(M_PI / 4 * (double)i));
    write_file("tone.raw", samples, sizeof samples);
    assert_shell("ceria-speech stft --raw-rate 16000 --n-fft 64 --hop-length 5 tone.raw /dev/null --format "
                 "f32 --picture p.ppm");
    picture image;
    ceria_error error;
    assert_ok(read_picture("p.ppm", &image, &error), error);
    const size_t y = 528 - (size_t)lround(8.5 / 33 * 480);
    ck_assert_int_gt(lightness(&image, 620, y), 650);
    ck_assert_int_lt(lightness(&image, 580, y), 50);
    ck_assert_int_lt(lightness(&image, 620, 100), 50);
    ck_assert_uint_eq(ink_in(&image, 114, y, 119, y + 1), 5);
    ck_assert_uint_gt(ink_in(&image, 60, y - 8, 110, y + 8), 200);
    ck_assert_uint_gt(ink_in(&image, 0, 48, 30, 528), 400);
    ck_assert_uint_gt(ink_in(&image, 120, 570, 1080, 600), 200);
    free(image.samples);
    assert_shell(
        "for f in librosa-mfcc 'kaldi-fbank --use-energy' 'whisper-logmel --n-mels 1 --delta-order 1'; do "
        "ceria-speech $f in.wav out.npy --picture p.pgm || exit; done");
}
END_TEST

START_TEST(a_folder_gets_every_good_input) {
    assert_shell("head -c 8400000 /dev/zero | cat in.raw - >long.raw && echo not a sound at all >bad.wav && "
                 "cp in.raw two.pcm");
    assert_exit(
        shell("ceria-speech kaldi-fbank --frame-shift 90 --output-dir out in.wav bad.wav long.raw two.pcm"),
        1, "bad.wav: not sound");
    assert_shell(
        "for f in in.wav long.raw two.pcm; do ceria-speech kaldi-fbank --frame-shift 90 $f one.npy && "
        "cmp one.npy out/${f%%.*}.npy || exit; done; ceria-speech whisper-logmel --output-dir out --format "
        "ark in.wav");
    ck_assert_str_eq(assert_shell("ls -A out").out, "in.ark\nin.npy\nlong.npy\ntwo.npy\n");
}
END_TEST

static const struct {
    const char *arguments;
    int status;
    const char *message;
} failures[] = {
    {"", 2, "a FEATURE is needed"},
    {"mfcc in.wav out.npy", 2, "'mfcc' is not a feature"},
    {"kaldi-mfcc in.wav", 2, "an INPUT and an OUTPUT"},
    {"kaldi-mfcc in.wav out.txt", 2, "npy, csv, ark or f32"},
    {"kaldi-mfcc --format csv in.wav ./in.wav", 2, "would replace the input"},
    {"kaldi-mfcc --n-fft=512 in.wav out.npy", 2, "kaldi-mfcc has no option n-fft"},
    {"kaldi-mfcc --bands=5 in.wav out.npy", 2, "--help"},
    {"kaldi-mfcc in.wav out.npy --num-ceps", 2, "a whole number"},
    {"kaldi-mfcc --num-ceps=99 in.wav out.npy", 2, "from 1 to 23"},
    {"kaldi-mfcc --raw-format s16xe in.raw out.npy", 2, "s16le"},
    {"kaldi-mfcc --pad-or-trim in.wav out.npy", 2, "is for whisper-logmel"},
    {"kaldi-mfcc --picture p.gif in.wav out.npy", 2, ".png"},
    {"kaldi-mfcc --picture p.ppm --output-dir out in.wav", 2, "for one input"},
    {"kaldi-mfcc --output-dir out in.wav in.raw", 2, "in.npy"},
    {"kaldi-mfcc --frame-length 9000 --picture p.ppm in.wav out.npy", 1, "nothing to draw"},
    {"kaldi-mfcc --device abacus in.wav out.npy", 1, "abacus"},
    {"kaldi-mfcc in.wav none/out.npy", 1, "none/out.npy: No such file"},
    {"kaldi-mfcc in.wav /dev/full", 1, "No space left"},
    {"whisper-logmel in.wav - --format npy >/dev/full", 1, "standard output: No space left"},
    {"kaldi-mfcc --raw /dev/zero - | head -c 1", 0, "standard output: Broken pipe"},
};

START_TEST(a_failure_is_told_and_leaves_no_file) {
    assert_exit(shell("ceria-speech %s", failures[_i].arguments), failures[_i].status, failures[_i].message);
    ck_assert_str_eq(assert_shell("ls -A").out, "in.raw\nin.wav\n");
}
END_TEST

START_TEST(a_picture_never_replaces_the_sound) {
    assert_exit(shell("cp in.wav take && ceria-speech kaldi-mfcc --picture take take out.npy"), 2,
                "would replace the input");
    assert_shell("cmp in.wav take");
}
END_TEST

START_TEST(the_help_has_every_option) {
    assert_shell("ceria-speech --help >help && for o in picture raw-rate sr= n-mfcc cepstral-lifter padding "
                 "use-log-fbank; "
                 "do grep -q -e --$o help || exit; done; tail -n 1 help | grep -q 'wrong usage'");
}
END_TEST

void add_tests(TCase *tests) {
    use_speech_folder(tests);
    add_table_test(tests, results_are_the_conventions_own, results);
    tcase_add_test(tests, all_formats_hold_the_same_rows);
    tcase_add_test(tests, no_frames_and_complex_bins_have_their_own_headers);
    tcase_add_test(tests, whisper_gets_3000_frames_of_a_short_sound_and_of_a_long_one);
    tcase_add_loop_test(tests, the_warning_counts_the_bands_that_are_always_empty, 0, 2);
    tcase_add_test(tests, decimals_read_back_as_the_same_float);
    tcase_add_test(tests, the_picture_shows_a_tone_where_its_axes_say);
    tcase_add_test(tests, a_folder_gets_every_good_input);
    add_table_test(tests, a_failure_is_told_and_leaves_no_file, failures);
    tcase_add_test(tests, a_picture_never_replaces_the_sound);
    tcase_add_test(tests, the_help_has_every_option);
}
