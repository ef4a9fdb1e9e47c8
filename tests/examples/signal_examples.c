/* The examples of the signal plans, on signals whose right output is known. */
#include "config.h"
#include "support/random.h"
#include "support/shell.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>

static size_t read_samples(const char *path, long offset, int16_t *samples, size_t room) {
    FILE *const file = fopen(path, "rb");
    ck_assert(file && fseek(file, offset, SEEK_SET) == 0);
    const size_t count = fread(samples, sizeof *samples, room, file);
    fclose(file);
    return count;
}

typedef struct tone {
    double amplitude, rest; /* the rest is the root mean square of everything else */
} tone;

/* The samples are `stride` apart, and span whole periods. */
static tone find_tone(const int16_t *samples, size_t count, size_t stride, double frequency) {
    double complex sum = 0;
    double power = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = samples[i * stride] / 32768.0;
        sum += value * cexp(2 * M_PI * I * frequency * (double)i);
        power += value * value / (double)count;
    }
    const double amplitude = 2 * cabs(sum) / (double)count;
    return (tone){amplitude, sqrt(fabs(power - amplitude * amplitude / 2))};
}

/* A tone at half volume, with a stereo pilot, beside a station as strong that is 300 kHz away. */
START_TEST(the_receiver_plays_the_tone_of_its_station_alone) {
    enum { RATE = 1200000, COUNT = 125000, SETTLING = 200 };
    static unsigned char bytes[COUNT][2];
    static int16_t sound[COUNT];
    const double hertz = _i ? 8000 : 1000;
    for (size_t i = 0; i < COUNT; i++) {
        const double angle = 2 * M_PI * (double)i / RATE;
        const double complex value =
            60 * cexp(I * (37500 / hertz * sin(hertz * angle) + 0.35 * sin(19000 * angle))) +
            60 * cexp(I * (300000 * angle + 20 * sin(3000 * angle)));
        bytes[i][0] = (unsigned char)lrint(127.5 + creal(value));
        bytes[i][1] = (unsigned char)lrint(127.5 + cimag(value));
    }
    write_file("radio", bytes, sizeof bytes);
    assert_shell("dd if=radio bs=1001 status=none | fm-receiver >sound");
    ck_assert_uint_eq(read_samples("sound", 0, sound, COUNT), COUNT / 25);
    const tone heard = find_tone(sound + SETTLING, 4800, 1, hertz / 48000);
    ck_assert_double_eq_tol(heard.amplitude, 0.5 / hypot(1, 2 * M_PI * hertz * 50e-6), 0.01);
    ck_assert_double_lt(heard.rest, 0.001);
    assert_exit(shell("fm-receiver <radio >/dev/full"), 1, "cannot write");
}

#ifdef HAVE_SNDFILE
enum { WAV_RATE = 16000, WAV_HEADER = 44, WAV_SAMPLES = 30001, ONSET = 10000 };

/* Stereo. Each channel has its own level of noise, and from ONSET on its own tone. */
static void write_noisy_wav(int16_t samples[][2], uint32_t count) {
    struct {
        char riff[4];
        uint32_t riff_bytes;
        char wave[8];
        uint32_t format_bytes;
        uint16_t coding, channels;
        uint32_t rate, byte_rate;
        uint16_t sample_bytes, bits;
        char data[4];
        uint32_t data_bytes;
    } const header = {{'R', 'I', 'F', 'F'},
                      36 + 4 * count,
                      {'W', 'A', 'V', 'E', 'f', 'm', 't', ' '},
                      16,
                      1,
                      2,
                      WAV_RATE,
                      4 * WAV_RATE,
                      4,
                      16,
                      {'d', 'a', 't', 'a'},
                      4 * count};
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++)
        for (int channel = 0; channel < 2; channel++)
            samples[i][channel] =
                (int16_t)lrint((channel ? 1000 : 5000) * (random_fraction(&seed) - 0.5) +
                               (i >= ONSET) * 8192 * sin(2 * M_PI * (double)i / (channel ? 16 : 40)));
    write_file("header", &header, sizeof header);
    write_file("samples", samples, count * sizeof *samples);
    assert_shell("cat header samples >noisy.wav");
}

START_TEST(the_gate_lowers_the_noise_and_keeps_the_tones) {
    static int16_t noisy[WAV_SAMPLES][2], clean[WAV_SAMPLES + 1][2];
    write_noisy_wav(noisy, WAV_SAMPLES);
    assert_shell("noise-gate noisy.wav clean.wav && cmp -n %d noisy.wav clean.wav", WAV_HEADER);
    ck_assert_uint_eq(read_samples("clean.wav", WAV_HEADER, *clean, sizeof clean / sizeof **clean),
                      2 * (size_t)WAV_SAMPLES);
    for (int channel = 0; channel < 2; channel++) {
        const double frequency = channel ? 1 / 16.0 : 1 / 40.0;
        const tone before = find_tone(&noisy[12000][channel], 16000, 2, frequency);
        const tone after = find_tone(&clean[12000][channel], 16000, 2, frequency);
        ck_assert_double_eq_tol(after.amplitude, 0.25, 0.002);
        ck_assert_double_lt(after.rest, before.rest / 5);
        ck_assert_double_gt(find_tone(&clean[WAV_SAMPLES - 160][channel], 160, 2, frequency).amplitude, 0.22);
    }
}

START_TEST(the_gate_says_what_is_wrong) {
    static int16_t samples[1000][2];
    write_noisy_wav(samples, 1000);
    assert_exit(shell("noise-gate noisy.wav clean.wav"), 1, "too short");
    assert_exit(shell("noise-gate noisy.wav ./noisy.wav"), 1, "overwrite");
    assert_exit(shell("noise-gate samples clean.wav"), 1, "samples: ");
    assert_exit(shell("noise-gate"), 2, "Usage");
}
#endif

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_loop_test(tests, the_receiver_plays_the_tone_of_its_station_alone, 0, 2);
#ifdef HAVE_SNDFILE
    tcase_add_test(tests, the_gate_lowers_the_noise_and_keeps_the_tones);
    tcase_add_test(tests, the_gate_says_what_is_wrong);
#endif
}
