/* The CPU filter against the double-precision reference, on every instruction set. */
#include "pictures.h"
#include "reference.h"
#include "support/random.h"
#include "support/suite.h"

#include <ceria/machine.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps every bin, each with a gain of its own. */
static ceria_filter_options smooth_floats(size_t width, size_t height) {
    return (ceria_filter_options){.picture = {width, height, .sample = CERIA_F32},
                                  .output = CERIA_F32,
                                  .band = CERIA_LOW_PASS,
                                  .shape = CERIA_BUTTERWORTH,
                                  .cutoff = 0.3};
}

/* Lines this many fill the widest vectors, so that no plan falls back to narrower ones. */
enum { ENOUGH_LINES = 18 };

/* The second filter keeps few bins, so that lengths with a small factor get a pruned transform. */
static void check_length_both_ways(ceria_scheduler *scheduler, size_t length) {
    for (int kind = 0; kind < (length % 4 && length % 5 && length > 150 ? 2 : 4); kind++) {
        ceria_filter_options options =
            kind % 2 ? smooth_floats(length, ENOUGH_LINES) : smooth_floats(ENOUGH_LINES, length);
        if (kind >= 2) {
            options.band = CERIA_HIGH_PASS;
            options.shape = CERIA_IDEAL;
            options.cutoff = length % 3 ? 0.125 : 0.045;
        }
        options.edges = CERIA_EDGES_WRAP;
        check_filter(scheduler, &options, length);
        options.edges = CERIA_EDGES_MIRROR;
        check_filter(scheduler, &options, length);
    }
}

START_TEST(every_short_length_is_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (size_t length = 1; length <= 150; length++)
        check_length_both_ways(scheduler, length);
    ceria_close(scheduler);
}

START_TEST(long_lengths_of_every_method_are_right) {
    /* Beyond one block: powers, mixed and general radices, then Rader's primes and Bluestein's lengths. */
    static const size_t lengths[] = {512,  1024, 4096, 8192, 625,      729,           1080,
                                     1331, 2197, 2401, 3000, 4000,     17UL * 19 * 4, 61UL * 32,
                                     257,  1009, 1013, 719,  2UL * 617};
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        check_length_both_ways(scheduler, lengths[i]);
    ceria_close(scheduler);
}

static ceria_filter_options random_options(uint64_t *seed) {
    ceria_filter_options options = {
        .picture = {.width = 40 + random_below(seed, 100), .height = 40 + random_below(seed, 60)}};
    options.picture.channels = random_below(seed, 2) ? 1 : 1 + random_below(seed, CERIA_MAX_CHANNELS);
    options.picture.alpha = options.picture.channels > 1 && random_below(seed, 2);
    options.picture.sample = (ceria_sample)random_below(seed, 3);
    options.output = (ceria_sample)random_below(seed, 3);
    options.maxval = random_below(seed, 3) ? 0 : options.output == CERIA_U8 ? 100 : 1023;
    options.band = (ceria_band)random_below(seed, CERIA_FLATTEN + 1);
    options.edges = (ceria_edges)random_below(seed, CERIA_EDGES_WRAP + 1);
    options.amount = random_below(seed, 2) ? 0 : 3 * random_fraction(seed);
    options.shape = (ceria_shape)random_below(seed, 3);
    options.cutoff = 0.05 + 0.25 * random_fraction(seed);
    options.upper_cutoff = options.cutoff + 0.1 + 0.4 * random_fraction(seed);
    /* 16-bit noise made into 8-bit pixels would only show the limit. */
    options.stretch =
        !random_below(seed, 3) || (options.picture.sample == CERIA_U16 && options.output == CERIA_U8);
    return options;
}

START_TEST(random_filters_on_random_pictures_are_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    for (uint64_t seed = 1, left = 150; left > 0; left--) {
        const ceria_filter_options options = random_options(&seed);
        check_filter(scheduler, &options, seed);
    }
    ceria_close(scheduler);
}

/* With small caches, colours take turns at one spectrum. */
START_TEST(colour_pictures_larger_than_the_cache_are_right) {
    ceria_machine machine = *ceria_get_machine();
    machine.l1_bytes = machine.l2_bytes = machine.l3_bytes = 16 << 10;
    ceria_set_caches(&machine);
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    for (uint64_t seed = 1000, left = 30; left > 0; left--) {
        ceria_filter_options options = random_options(&seed);
        options.picture.channels = 3 + left % 2;
        options.picture.sample = options.output = CERIA_U8;
        if (left % 3 == 0)
            options.output = CERIA_U16;
        options.stretch = false;
        options.maxval = 0;
        check_filter(scheduler, &options, seed);
    }
    ceria_close(scheduler);
}

START_TEST(thin_and_tiny_pictures_are_right_on_many_workers) {
    static const size_t sizes[][2] = {{1, 1},    {1, 7},    {7, 1},    {2, 2},     {3, 5},    {1, 3001},
                                      {3001, 1}, {2, 1000}, {1000, 3}, {65536, 1}, {1, 60000}};
    ceria_scheduler *const scheduler = open_with_isa(_i, 8);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        ceria_filter_options options = smooth_floats(sizes[i][0], sizes[i][1]);
        for (int kind = 0; kind < 6; kind++) {
            options.edges = kind % 2 ? CERIA_EDGES_WRAP : CERIA_EDGES_MIRROR;
            options.band = kind < 2 ? CERIA_LOW_PASS : kind < 4 ? CERIA_HIGH_PASS : CERIA_FLATTEN;
            options.shape = kind < 2 ? CERIA_BUTTERWORTH : CERIA_IDEAL;
            check_filter(scheduler, &options, i);
        }
    }
    ceria_close(scheduler);
}

START_TEST(random_filters_on_thin_pictures_are_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    for (uint64_t seed = 50 * (uint64_t)_i + 1, left = 16; left > 0; left--) {
        ceria_filter_options options = random_options(&seed);
        const size_t lines = left > 2 ? 1 + random_below(&seed, 12) : 16 * left - random_below(&seed, 4);
        const size_t extra = random_below(&seed, left % 3 ? 2000 : 300);
        /* The reference would take minutes on many long lines with a large prime factor. */
        const size_t length = lines > 12 ? ((512 * lines + extra) / 63 + 1) * 63 : 256 + extra;
        options.picture.width = left % 2 ? lines : length;
        options.picture.height = left % 2 ? length : lines;
        check_filter(scheduler, &options, seed);
    }
    ceria_close(scheduler);
}

START_TEST(a_photograph_is_right_under_every_filter) {
    enum { SIDE = 512, PIXELS = SIDE * SIDE };
    static uint8_t pixels[PIXELS];
    FILE *const file = fopen(SOURCE_DIR "/examples/fft/pictures/camera.pgm", "rb");
    ck_assert(file && fseek(file, -PIXELS, SEEK_END) == 0 && fread(pixels, 1, PIXELS, file) == PIXELS);
    fclose(file);
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (int kind = 0; kind < 9; kind++) {
        if ((kind + kind / 3) % ISA_COUNT != _i) /* the instruction sets share the filters */
            continue;
        const ceria_filter_options options = {.picture = {.width = SIDE, .height = SIDE},
                                              .output = (kind + _i) % 2 ? CERIA_F32 : CERIA_U8,
                                              .band = (ceria_band)(kind / 3),
                                              .shape = (ceria_shape)(kind % 3),
                                              .cutoff = 0.125,
                                              .upper_cutoff = 0.3};
        void *const out = run_filter(scheduler, &options, pixels);
        assert_matches_reference(&options, pixels, out);
        free(out);
    }
    ceria_close(scheduler);
}

START_TEST(cutoffs_at_the_extremes_are_right) {
    static const double cutoffs[] = {1e-100, 1e-4, 0.5, 0.7, 0.75, 1e100};
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (size_t i = 0; i < 6 * sizeof cutoffs / sizeof *cutoffs; i++) {
        const ceria_filter_options options = {.picture = {.width = 67, .height = 45},
                                              .band = (ceria_band)(i % 2),
                                              .shape = (ceria_shape)(i / 2 % 3),
                                              .cutoff = cutoffs[i / 6]};
        check_filter(scheduler, &options, i);
    }
    ceria_close(scheduler);
}

static void check_spectrum(ceria_scheduler *scheduler, const ceria_picture *picture, size_t channel,
                           const void *in) {
    const size_t width = picture->width, height = picture->height, count = width * height;
    double complex *const bins = malloc(count * sizeof *bins);
    if (!bins)
        abort();
    for (size_t i = 0; i < count; i++)
        bins[i] = reference_sample(in, picture->sample, i * picture->channels + channel);
    reference_transform(bins, width, height);

    ceria_error error;
    const ceria_view from = ceria_wrap_const(scheduler, in, picture_bytes(picture, picture->sample));
    const ceria_view to = ceria_alloc(scheduler, count * sizeof(float));
    assert_ok(ceria_spectrum_spawn(scheduler, picture, channel, from, to, &error), error);
    const float *const got = ceria_acquire(scheduler, to, &error);
    ck_assert_msg(got, "%s", error.message);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t x = (i % width + width / 2) % width, y = (i / width + height / 2) % height;
        wrong += !(fabs(got[y * width + x] - cabs(bins[i])) <= 2e-6 * cabs(bins[0]));
    }
    ck_assert_msg(!wrong, "%zu bins of %zux%zu are wrong", wrong, width, height);
    ceria_free(scheduler, from);
    ceria_free(scheduler, to);
    free(bins);
}

START_TEST(spectra_of_impulses_and_noise_are_right) {
    static const size_t sizes[][2] = {{17, 34}, {151, 8}, {6, 101}, {1208, 606}, {2, 2}, {3, 5}};
    ceria_scheduler *const scheduler = open_with_isa(_i, 8);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const ceria_picture picture = {sizes[i][0], sizes[i][1], .channels = 2};
        uint8_t *const pixels = noise_picture(&picture, i);
        if (picture.width < 1000)
            check_spectrum(scheduler, &picture, 0, pixels);
        memset(pixels, 0, picture_bytes(&picture, CERIA_U8));
        pixels[(picture.width + 1) * 2 + 1] = 1;
        check_spectrum(scheduler, &picture, 1, pixels);
        free(pixels);
    }
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_short_length_is_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, long_lengths_of_every_method_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, random_filters_on_random_pictures_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, colour_pictures_larger_than_the_cache_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, thin_and_tiny_pictures_are_right_on_many_workers, 0, ISA_COUNT);
    tcase_add_loop_test(tests, random_filters_on_thin_pictures_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, a_photograph_is_right_under_every_filter, 0, ISA_COUNT);
    tcase_add_loop_test(tests, cutoffs_at_the_extremes_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, spectra_of_impulses_and_noise_are_right, 0, ISA_COUNT);
}
