/* The real ceria-speech on sound as people have it. */
#include "config.h"
#include "sound_files.h"

#include <math.h>
#include <poll.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { RATE = 16000, SAMPLES = 47840 };

static void write_sound(const char *path, int format, int rate, int channels, const double *samples,
                        size_t count) {
    SNDFILE *const file =
        sf_open(path, SFM_WRITE, &(SF_INFO){.samplerate = rate, .channels = channels, .format = format});
    ck_assert_msg(file, "%s", sf_strerror(NULL));
    sf_command(file, SFC_SET_CLIPPING, NULL, SF_TRUE); /* which also scales by a power of two */
    ck_assert_int_eq(sf_writef_double(file, samples, (sf_count_t)count), count);
    sf_close(file);
}

/* With two channels, the speech is their mean. `bits` of each sample are kept. */
static void write_speech(const char *path, int format, int channels, int bits) {
    static double samples[2 * SAMPLES];
    SNDFILE *const file = sf_open("in.wav", SFM_READ, &(SF_INFO){.format = 0});
    ck_assert_int_eq(sf_readf_double(file, samples, SAMPLES), SAMPLES);
    sf_close(file);
    for (int i = channels * SAMPLES; i-- > 0;)
        samples[i] = ldexp(round(ldexp(samples[i / channels], bits - 1)), 1 - bits) +
                     (channels > 1) * (i % 2 ? 1 : -1) * (i / 2 % 9) / 128.0;
    write_sound(path, format, RATE, channels, samples, SAMPLES);
}

static const struct {
    int format, channels, bits;
    const char *options;
    double distance; /* of a lossy format's Whisper features */
} formats[] = {
    {SF_FORMAT_WAV | SF_FORMAT_PCM_U8, 1, 8, "", 0},
    {SF_FORMAT_WAV | SF_FORMAT_PCM_24, 1, 16, "", 0},
    {SF_FORMAT_WAVEX | SF_FORMAT_PCM_32, 1, 16, "", 0},
    {SF_FORMAT_WAV | SF_FORMAT_FLOAT, 1, 16, "", 0},
    {SF_FORMAT_WAV | SF_FORMAT_PCM_16, 2, 16, "", 0},
    {SF_FORMAT_FLAC | SF_FORMAT_PCM_16, 1, 16, "", 0},
    {SF_FORMAT_FLAC | SF_FORMAT_PCM_24, 2, 16, "", 0},
    {SF_FORMAT_AIFF | SF_FORMAT_PCM_16, 1, 16, "", 0},
    {SF_FORMAT_AIFF | SF_FORMAT_PCM_S8, 1, 8, "", 0},
    {SF_FORMAT_AIFF | SF_FORMAT_PCM_16 | SF_ENDIAN_LITTLE, 2, 16, "", 0},
    {SF_FORMAT_AIFF | SF_FORMAT_FLOAT, 1, 16, "", 0},
    {SF_FORMAT_AU | SF_FORMAT_PCM_24, 2, 16, "", 0},
    {SF_FORMAT_RAW | SF_FORMAT_PCM_16 | SF_ENDIAN_LITTLE, 1, 16, "--raw", 0},
    {SF_FORMAT_RAW | SF_FORMAT_PCM_24 | SF_ENDIAN_BIG, 2, 16, "--raw-format S24_BE --raw-channels 2", 0},
    {SF_FORMAT_RAW | SF_FORMAT_FLOAT | SF_ENDIAN_LITTLE, 1, 16, "--raw-format f32le --raw-rate 16000", 0},
    {SF_FORMAT_WAV | SF_FORMAT_IMA_ADPCM, 1, 16, "", -1},
    {SF_FORMAT_OGG | SF_FORMAT_VORBIS, 1, 16, "", 0.04},
    {SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, 1, 16, "", 0.04},
};

START_TEST(a_format_is_like_a_clean_file_from_disk_and_from_a_pipe) {
    write_speech("clean.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1, formats[_i].bits);
    write_speech("sound", formats[_i].format, formats[_i].channels, formats[_i].bits);
    assert_shell(
        "ceria-speech whisper-logmel clean.wav clean.npy && ceria-speech whisper-logmel %s sound a.npy && "
        "cat sound | ceria-speech whisper-logmel %s - b.npy && cmp a.npy b.npy",
        formats[_i].options, formats[_i].options);
    if (formats[_i].distance >= 0) /* otherwise whole blocks have made it longer */
        ck_assert_double_le(mean_distance("a.npy", "clean.npy"), formats[_i].distance);
}
END_TEST

static const char *const same_sounds[] = {
    "{ head -c 40 in.wav; printf '\\377\\377\\377\\377'; cat in.raw; } >x",
    "{ printf 'RIFF\\0\\0\\0\\0'; head -c 40 in.wav | tail -c 32; printf '\\0\\0\\0\\0'; cat in.raw; } >x",
    "{ head -c 36 in.wav; printf 'LIST\\3\\0\\0\\0abc\\0'; tail -c +37 in.wav; } >x",
    "{ cat in.wav; printf 'id3 \\0\\4\\0\\0'; head -c 1024 in.raw; } >x",
    "{ cat in.wav; printf 'LIST\\0\\40\\0\\0'; head -c 8192 in.raw; } >x",
    "{ cat in.wav; head -c 4096 /dev/zero; } >x",
    "{ printf 'ID3\\3\\0\\0\\0\\0\\10\\0'; head -c 1024 /dev/zero; cat in.wav; } >x",
    "{ cat in.flac; printf TAG; head -c 125 /dev/zero; } >x",
    "{ head -c 22 in.flac; printf '\\0\\0\\0\\0'; tail -c +27 in.flac; } >x",
};

START_TEST(headers_that_do_not_know_the_length_and_tags_change_nothing) {
    write_speech("in.flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_16, 1, 16);
    assert_shell("%s && ceria-speech kaldi-fbank in.wav want.npy && ceria-speech kaldi-fbank x a.npy && "
                 "cat x | ceria-speech kaldi-fbank - b.npy && cmp a.npy want.npy && cmp b.npy want.npy",
                 same_sounds[_i]);
}
END_TEST

static const struct {
    int format, size_at;
} headers[] = {{SF_FORMAT_WAV, 40}, {SF_FORMAT_AIFF, 42}, {SF_FORMAT_AU, 8}};

/* The size reads the same in both byte orders. */
START_TEST(samples_beyond_a_headers_length_are_read_with_a_warning) {
    static const char message[] = "it has 47840 samples, and all were read, though its header says";
    write_speech("x", headers[_i].format | SF_FORMAT_PCM_16, 1, 16);
    assert_shell("printf '\\0\\1\\1\\0' | dd of=x bs=1 seek=%d conv=notrunc status=none && "
                 "ceria-speech kaldi-fbank in.wav want.npy",
                 headers[_i].size_at);
    assert_exit(shell("ceria-speech kaldi-fbank x a.npy && cmp a.npy want.npy"), 0, message);
    assert_exit(shell("cat x | ceria-speech kaldi-fbank - b.npy && cmp b.npy want.npy"), 0, message);
}
END_TEST

START_TEST(compressed_sound_beyond_a_headers_length_is_refused) {
    write_speech("x", SF_FORMAT_WAV | SF_FORMAT_IMA_ADPCM, 1, 16);
    assert_exit(shell("head -c 8000 in.raw >>x; ceria-speech kaldi-fbank x a.npy"), 1,
                "more follows the sound than its header counts; --allow-cut");
    assert_shell("ceria-speech kaldi-fbank --allow-cut x a.npy");
}
END_TEST

/* The file is sparse, with the speech after 4 GiB of silence and then a chunk. A segment reads only its end.
 */
START_TEST(a_file_whose_size_has_wrapped_is_read_to_its_end) {
    write_speech("short", headers[_i].format | SF_FORMAT_PCM_16, 1, 16);
    assert_shell("head -c -%d short >x && truncate -s +4G x && "
                 "{ tail -c %d short; printf 'LIST\\0\\40\\0\\0'; head -c 8192 in.raw; } >>x && "
                 "echo in r 134217.728 -1 >segments && ceria-speech kaldi-fbank in.wav want.ark && "
                 "echo r x | ceria-speech kaldi-fbank --segments segments scp:- ark:- | cmp - want.ark",
                 2 * SAMPLES, 2 * SAMPLES);
}
END_TEST

static const struct {
    int first, second;
    const char *between;
} joins[] = {
    {SF_FORMAT_WAV, SF_FORMAT_WAV, ":"},
    {SF_FORMAT_WAV, SF_FORMAT_WAV, "printf 'LIST\\0\\40\\0\\0'; head -c 8192 in.raw"},
    {SF_FORMAT_RF64, SF_FORMAT_AU, "printf TAG; head -c 125 in.raw"},
    {SF_FORMAT_AIFF, SF_FORMAT_AIFF, ":"},
    {SF_FORMAT_AU | SF_ENDIAN_LITTLE, SF_FORMAT_FLAC, ":"},
    {SF_FORMAT_FLAC, SF_FORMAT_FLAC, ":"},
    {SF_FORMAT_CAF, SF_FORMAT_CAF, ":"},
    {SF_FORMAT_W64, SF_FORMAT_W64, ":"},
    {SF_FORMAT_NIST, SF_FORMAT_NIST, ":"},
    {SF_FORMAT_WAV | SF_ENDIAN_BIG, SF_FORMAT_WAV | SF_ENDIAN_BIG, ":"},
};

START_TEST(joined_files_are_one_sound) {
    write_speech("a", joins[_i].first | SF_FORMAT_PCM_16, 1, 16);
    write_speech("b", joins[_i].second | SF_FORMAT_PCM_16, 1, 16);
    assert_shell(
        "{ cat a; %s; cat b a; } >x; cat in.raw in.raw in.raw >x.raw; "
        "ceria-speech kaldi-fbank x.raw want.ark && ceria-speech kaldi-fbank x a.ark && "
        "cat x | ceria-speech kaldi-fbank --key x - b.ark && cmp a.ark want.ark && cmp b.ark want.ark && "
        "echo x r 0 -1 >segments && "
        "echo r x | ceria-speech kaldi-fbank --segments segments scp:- ark:- | cmp - want.ark",
        joins[_i].between);
}
END_TEST

/* Their headers would otherwise be taken for samples, and shift those of 3 bytes that follow. */
START_TEST(joined_files_that_do_not_know_their_length_are_one_sound) {
    write_speech("a", headers[_i].format | SF_FORMAT_PCM_24, 1, 16);
    assert_shell(
        "printf '\\377\\377\\377\\377' | dd of=a bs=1 seek=%d conv=notrunc status=none && cat a a a >x && "
        "cat in.raw in.raw in.raw >x.raw && ceria-speech kaldi-fbank x.raw want.npy && "
        "ceria-speech kaldi-fbank x a.npy && cat x | ceria-speech kaldi-fbank - b.npy && "
        "cmp a.npy want.npy && cmp b.npy want.npy",
        headers[_i].size_at);
}
END_TEST

START_TEST(joined_files_of_another_rate_or_kind_are_refused) {
    static const double silence[1000];
    write_sound("slow", SF_FORMAT_WAV | SF_FORMAT_PCM_16, RATE / 2, 1, silence, 1000);
    write_sound("stereo", SF_FORMAT_WAV | SF_FORMAT_PCM_16, RATE, 2, silence, 500);
    assert_exit(shell("cat in.wav slow | ceria-speech kaldi-fbank - a.npy"), 1,
                "its rate changes from 16000 to 8000 Hz after 47840 samples");
    assert_exit(shell("cat in.wav stereo | ceria-speech kaldi-fbank - a.npy"), 1,
                "give the files one by one");
}
END_TEST

START_TEST(a_wav_that_ends_early_on_a_pipe_gets_a_warning) {
    assert_exit(shell("head -c 32044 in.wav | ceria-speech kaldi-fbank - a.npy"), 0,
                "warning: standard input: it ends after 16000 samples, though its header says 47840");
    assert_shell("head -c 32044 in.wav | ceria-speech kaldi-fbank --allow-cut - b.npy && cmp a.npy b.npy");
}
END_TEST

START_TEST(channels_that_cancel_get_a_warning_and_unrelated_ones_do_not) {
    static double samples[2 * RATE];
    for (size_t i = 0; i < RATE; i++) {
        samples[2 * i] = sin(0.17 * (double)i) / 2;
        samples[2 * i + 1] = _i == 0 ? -0.9 * samples[2 * i] : _i == 1 ? sin(0.3 * (double)i) / 2 : 0;
    }
    write_sound("x", SF_FORMAT_WAV | SF_FORMAT_PCM_16, RATE, 2, samples, RATE);
    assert_exit(shell("ceria-speech kaldi-fbank x a.npy"), 0, _i == 0 ? "choose one with --channel" : NULL);
    assert_shell("ceria-speech kaldi-fbank --channel 1 x a.npy");
}
END_TEST

static const struct {
    const char *making, *message;
} unreadable[] = {
    {"printf '#!AMR\\n'; cat in.raw", "x: this is AMR, which cannot be read"},
    {"printf '#EXTM3U\\n#EXT-X-TARGETDURATION:3\\n#EXTINF:3,\\nin.wav\\n'", "this is an M3U playlist"},
    {"printf 'ffconcat version 1.0\\nfile in.wav\\n'", "this is an FFmpeg playlist"},
    {"head -c 20 in.wav; printf '\\141\\1'; tail -c +23 in.wav", "the sound cannot be read as WAV"},
    {"printf 'ID3\\3\\0\\0\\0\\0\\0\\1.'; yes | head -c 999", "the sound cannot be read as MP3"},
};

START_TEST(a_known_format_is_named_and_not_taken_for_raw_samples) {
    const shell_result result = shell("{ %s; } >x; ceria-speech kaldi-fbank x a.npy", unreadable[_i].making);
    assert_exit(result, 1, unreadable[_i].message);
    ck_assert_ptr_null(strstr(result.err, "--raw"));
}
END_TEST

/* Gives the number of frames, which must be the same from the disk and from a pipe. */
static long frames_from_both(const char *options) {
    return strtol(
        assert_shell("ceria-speech kaldi-fbank %s x a.csv && cat x | ceria-speech kaldi-fbank %s - b.csv && "
                     "cmp a.csv b.csv && wc -l <a.csv",
                     options, options)
            .out,
        NULL, 10);
}

enum {
    FRAMES = 297,
    MP3 = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III,
    VORBIS = SF_FORMAT_OGG | SF_FORMAT_VORBIS
};

/* Leaves out the first frame, which says how long the MP3 is. */
#define WITHOUT_XING "tail -c +289 sound"

static const struct {
    int format;
    const char *making;
} containers[] = {
    {SF_FORMAT_AIFF | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_AU | SF_FORMAT_ULAW, "cat sound"},
    {SF_FORMAT_AU | SF_FORMAT_G721_32 | SF_ENDIAN_LITTLE, "cat sound"},
    {SF_FORMAT_WAV | SF_FORMAT_PCM_16 | SF_ENDIAN_BIG, "cat sound"},
    {SF_FORMAT_WAV | SF_FORMAT_MS_ADPCM, "cat sound"},
    {SF_FORMAT_W64 | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_CAF | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_NIST | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_VOC | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_SVX | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_SDS | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_MAT4 | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_MAT5 | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_AVR | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_MPC2K | SF_FORMAT_PCM_16, "cat sound"},
    {SF_FORMAT_FLAC | SF_FORMAT_PCM_16, "head -c 22 sound; printf '\\0\\0\\0\\0'; tail -c +27 sound"},
    {VORBIS, "cat sound"},
    {MP3, "cat sound"},
    {MP3, WITHOUT_XING},
};

START_TEST(a_file_that_shows_it_is_cut_off_is_an_error_on_disk_and_on_a_pipe) {
    write_speech("sound", containers[_i].format, 1, 16);
    assert_shell("{ %s; } >x", containers[_i].making);
    const long whole = frames_from_both("");
    ck_assert_msg(whole >= FRAMES && whole < FRAMES + 15, "%ld frames", whole);
    assert_exit(shell("truncate -s -5 x; ceria-speech kaldi-fbank x cut.npy"), 1, "cut off");
    assert_exit(shell("cat x | ceria-speech kaldi-fbank - cut.npy"), 1, "cut off");
    const long most = frames_from_both("--allow-cut");
    ck_assert_msg(most > whole / 2 && most <= whole, "%ld of %ld frames", most, whole);
}
END_TEST

static const struct {
    int format;
    const char *making;
    long least, most; /* frames, or 0 if it is refused */
} chains[] = {
    {VORBIS, "cat sound sound; printf TAG; head -c 125 in.raw", 596, 596},
    {VORBIS, "head -c $(grep -abo OggS sound | tail -n 1 | cut -d: -f1) sound", 0, 0},
    {VORBIS, "head -c 9000 sound; cat sound", 0, 0},
    {MP3, "cat sound; printf 'ID3\\3\\0\\0\\0\\0\\20\\0'; head -c 2048 sound; cat sound", 596, 596},
    {MP3, "printf 'ID3\\3\\0\\0\\0\\0\\0\\1\\0\\0\\0'; " WITHOUT_XING "; printf APETAGEX; cat in.raw", FRAMES,
     FRAMES + 15},
    {MP3, "printf 'ID3\\3\\0\\0\\0\\1\\0\\0'; head -c 99 in.raw", 0, 0},
    {MP3, "head -c 288 sound; cat sound", 0, 0},
    {SF_FORMAT_RF64 | SF_FORMAT_PCM_16, "head -c 20 sound; head -c 24 /dev/zero; tail -c +45 sound", FRAMES,
     FRAMES},
    {SF_FORMAT_AU | SF_FORMAT_PCM_16, "head -c 8 sound; printf '\\377\\377\\377\\377'; tail -c +13 sound",
     FRAMES, FRAMES},
};

START_TEST(every_link_of_a_chain_is_read_and_must_be_whole) {
    write_speech("sound", chains[_i].format, 1, 16);
    assert_shell("{ %s; } >x", chains[_i].making);
    if (chains[_i].least) {
        const long frames = frames_from_both("");
        ck_assert_msg(frames >= chains[_i].least && frames <= chains[_i].most, "%ld frames", frames);
    } else {
        assert_exit(shell("ceria-speech kaldi-fbank x cut.npy"), 1, "cut off");
    }
}
END_TEST

static void write_chord(const char *path, int rate, int channels) {
    static double samples[2 * 44100];
    for (int i = 0; i < channels * rate; i++) {
        const int frame = i / channels;
        const double time = (double)frame / rate;
        samples[i] = i % channels ? 0 : pow(sin(M_PI * time), 2) * (sin(2000 * time) + sin(30000 * time)) / 3;
    }
    write_sound(path, SF_FORMAT_WAV | SF_FORMAT_PCM_16, rate, channels, samples, (size_t)rate);
}

START_TEST(the_rate_is_the_files_unless_something_fixes_another) {
    write_chord("16.wav", RATE, 1);
    write_chord("44.wav", 44100, 2);
    ck_assert_str_eq(assert_shell("ceria-speech librosa-mfcc 44.wav - | wc -l").out, "87\n");
#ifdef HAVE_SOXR
    assert_shell(
        "ceria-speech whisper-logmel 16.wav a.npy && ceria-speech whisper-logmel --channel 0 44.wav b.npy");
    ck_assert_double_le(mean_distance("a.npy", "b.npy"), 1e-3);
    ck_assert_str_eq(assert_shell("ceria-speech librosa-mfcc --sr=22050 16.wav - | wc -l").out, "44\n");
    /* 47840 samples become 1199.0, and then 1199.3. */
    ck_assert_str_eq(assert_shell("for r in 401 401.1; do ceria-speech stft --sr $r --n-fft 2 --hop-length 1 "
                                  "--center=false in.wav - | wc -l; done")
                         .out,
                     "1198\n1199\n");
#else
    assert_exit(shell("ceria-speech whisper-logmel 44.wav b.npy"), 1, "without libsoxr");
#endif
}
END_TEST

START_TEST(a_batch_tells_once_of_each_other_rate) {
    write_chord("8.wav", 8000, 1);
    ck_assert_str_eq(
        shell("cp 8.wav 9.wav; ceria-speech kaldi-fbank in.wav 8.wav 9.wav ark:x").err,
        "ceria-speech: warning: 8.wav: its rate is 8000 Hz, but the first sound's is 16000 Hz, so their "
        "features do not match; --sample-frequency=16000 resamples all to one rate\n");
#ifdef HAVE_SOXR
    assert_shell("ceria-speech kaldi-fbank --sample-frequency=16000 in.wav 8.wav ark:x");
#endif
}
END_TEST

static const struct {
    const char *command, *message;
} bad_sounds[] = {
    {"head -c 44 in.wav | ceria-speech kaldi-fbank - old.npy", "standard input: the sound has no samples"},
    {"ceria-speech kaldi-fbank none.wav old.npy", "none.wav: the sound has no samples"},
    {"ceria-speech kaldi-fbank /dev/null old.npy", "it is empty"},
    {"ceria-speech kaldi-fbank nan.wav old.npy", "nan.wav: sample 2 is not a finite number"},
    {"head -c 9000 in.wav >x; ceria-speech kaldi-fbank x old.npy", "x: the file is cut off"},
    {"head -c 9000 in.flac >x; ceria-speech kaldi-fbank x old.npy", "cut off"},
    {"head -c 30 in.wav >x; ceria-speech kaldi-fbank x old.npy", "x: the sound cannot be read"},
    {"echo some words of text | ceria-speech kaldi-fbank - old.npy", "give --raw"},
    {"head -c 9001 in.raw | ceria-speech kaldi-fbank --raw - old.npy", "ends within a sample"},
    {"head -c 400 in.raw | ceria-speech whisper-logmel --raw - old.npy", "200 samples is too short"},
    {"ceria-speech kaldi-fbank --channel 1 in.wav old.npy", "no channel 1"},
    {"ceria-speech kaldi-fbank --high-freq 11000 in.wav old.npy", "in.wav: the bands need"},
    {"ceria-speech kaldi-fbank missing.wav old.npy", "missing.wav: No such file"},
    {"ceria-speech kaldi-fbank . old.npy", "Is a directory"},
    {"ceria-speech kaldi-fbank - old.npy <&-", "standard input"},
};

START_TEST(bad_sound_is_named_and_leaves_the_output_alone) {
    write_sound("none.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, RATE, 1, NULL, 0);
    write_sound("nan.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, RATE, 1, (double[]){0, 1, NAN}, 3);
    write_speech("in.flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_16, 1, 16);
    assert_exit(shell("printf old >old.npy; %s", bad_sounds[_i].command), 1, bad_sounds[_i].message);
    ck_assert_str_eq(assert_shell("cat old.npy; ls -A | grep -c ceria || true").out, "old0\n");
}
END_TEST

static void send_bytes(FILE *from, FILE *to, size_t count) {
    for (size_t i = 0; i < count; i++)
        fputc(fgetc(from), to);
    ck_assert_int_eq(fflush(to), 0);
}

/* A frame that waited for later samples would never come. */
START_TEST(a_live_pipe_gives_each_frame_with_its_last_sample) {
    ck_assert_int_eq(mkfifo("rows", 0600), 0);
    FILE *const sound = fopen(_i ? "in.wav" : "in.raw", "rb");
    FILE *const to =
        popen(_i ? "ceria-speech kaldi-mfcc --cpu 1 - - >rows" : "ceria-speech kaldi-mfcc --raw - rows",
              "w"); /* NOLINT(cert-env33-c) */
    send_bytes(sound, to, _i ? 44 + 480 : 480);
    FILE *const rows = fopen("rows", "r");
    const shell_result want = assert_shell("ceria-speech kaldi-mfcc in.wav all.csv && head -n 5 all.csv");
    const char *expected = want.out;
    char line[512];
    for (int frame = 0; frame < 5; frame++, expected += strlen(line)) {
        send_bytes(sound, to, 319);
        ck_assert_int_eq(poll(&(struct pollfd){.fd = fileno(rows), .events = POLLIN}, 1, 2), 0);
        send_bytes(sound, to, 1);
        ck_assert_ptr_nonnull(fgets(line, sizeof line, rows));
        ck_assert_int_eq(strncmp(line, expected, strlen(line)), 0);
    }
    ck_assert_int_eq(pclose(to), 0);
    ck_assert_int_eq(fgetc(rows), EOF);
    fclose(rows);
    fclose(sound);
}
END_TEST

static long peak_kibibytes_after(long seconds) {
    struct rusage usage;
    const shell_result result =
        assert_shell("head -c %ld /dev/zero | ceria-speech kaldi-fbank --raw --frame-shift 100 "
                     "--delta-order 2 --cpu 2 --format f32 - - | wc -c",
                     2 * seconds * RATE);
    ck_assert_int_eq(strtol(result.out, NULL, 10), 10 * seconds * 69 * 4);
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_maxrss;
}

/* The longer one's samples are 110 MiB. */
START_TEST(memory_does_not_grow_with_a_pipes_length) {
    const long first = peak_kibibytes_after(400);
    ck_assert_int_lt(peak_kibibytes_after(3600), first + (24 << 10));
}
END_TEST

void add_tests(TCase *tests) {
    use_speech_folder(tests);
    add_table_test(tests, a_format_is_like_a_clean_file_from_disk_and_from_a_pipe, formats);
    add_table_test(tests, headers_that_do_not_know_the_length_and_tags_change_nothing, same_sounds);
    add_table_test(tests, a_file_that_shows_it_is_cut_off_is_an_error_on_disk_and_on_a_pipe, containers);
    add_table_test(tests, every_link_of_a_chain_is_read_and_must_be_whole, chains);
    add_table_test(tests, samples_beyond_a_headers_length_are_read_with_a_warning, headers);
    tcase_add_test(tests, compressed_sound_beyond_a_headers_length_is_refused);
    add_table_test(tests, joined_files_are_one_sound, joins);
    add_table_test(tests, joined_files_that_do_not_know_their_length_are_one_sound, headers);
    tcase_add_test(tests, joined_files_of_another_rate_or_kind_are_refused);
    add_table_test(tests, a_file_whose_size_has_wrapped_is_read_to_its_end, headers);
    tcase_add_test(tests, a_wav_that_ends_early_on_a_pipe_gets_a_warning);
    tcase_add_loop_test(tests, channels_that_cancel_get_a_warning_and_unrelated_ones_do_not, 0, 3);
    add_table_test(tests, a_known_format_is_named_and_not_taken_for_raw_samples, unreadable);
    tcase_add_test(tests, a_batch_tells_once_of_each_other_rate);
    tcase_add_test(tests, the_rate_is_the_files_unless_something_fixes_another);
    add_table_test(tests, bad_sound_is_named_and_leaves_the_output_alone, bad_sounds);
    tcase_add_loop_test(tests, a_live_pipe_gives_each_frame_with_its_last_sample, 0, 2);
    tcase_add_test(tests, memory_does_not_grow_with_a_pipes_length);
}
