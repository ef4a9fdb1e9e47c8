/* The real ceria-fft --spectrum and --notch. */
#include "tools/fft/arrays.h"

#include <math.h>

#define CAMERA SOURCE_DIR "/examples/fft/pictures/camera.pgm"

START_TEST(the_spectrum_is_the_centred_logarithm_of_the_input) {
    enum { WIDTH = 20, HEIGHT = 15, PIXELS = WIDTH * HEIGHT };
    const picture input = make_noise(WIDTH, HEIGHT, 1, 255);
    save(_i == 1 ? "in.ppm" : "in.pgm", &input);
    if (_i == 2)
        assert_shell("cat in.pgm in.pgm in.pgm >three && mv three in.pgm");
    assert_shell("ceria-fft --spectrum s.npy in.p?m out.pnm && ceria-fft --spectrum alone.npy in.p?m && "
                 "cmp s.npy alone.npy");
    const picture floats = load("s.npy");
    assert_form(&floats, WIDTH, HEIGHT, 1, 255);

    double complex bins[PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        bins[i] = sample_at(&input, i);
    reference_transform(bins, WIDTH, HEIGHT);
    for (size_t i = 0; i < PIXELS; i++) {
        const size_t centred = (i / WIDTH + HEIGHT / 2) % HEIGHT * WIDTH + (i + WIDTH / 2) % WIDTH;
        ck_assert_double_eq_tol(sample_at(&floats, centred), log1p(cabs(bins[i])), 1e-4);
    }
    free(input.samples);
    free(floats.samples);
}

START_TEST(a_photographs_spectrum_runs_from_black_to_white_and_has_no_peaks) {
    ck_assert_str_eq(
        assert_shell("ceria-fft --spectrum s.pgm " CAMERA " && ceria-fft --spectrum s.npy " CAMERA).out, "");
    const picture pixels = load("s.pgm"), floats = load("s.npy");
    size_t black = 0, white = 0;
    for (size_t i = 0; i < sample_count(&pixels); i++) {
        black += sample_at(&pixels, i) == 0;
        white += sample_at(&pixels, i) == 255;
        if (i > 0 && sample_at(&floats, i) > sample_at(&floats, i - 1))
            ck_assert(sample_at(&pixels, i) >= sample_at(&pixels, i - 1));
    }
    ck_assert(black > sample_count(&pixels) / 20 && black < sample_count(&pixels) / 5);
    ck_assert(white >= 3 && white < 20);
    free(pixels.samples);
    free(floats.samples);
}

typedef struct stripes {
    double fx, fy, amplitude;
} stripes;

/* The stronger first. Most do not fit the picture a whole number of times. */
static const stripes patterns[][2] = {{{0.125, 0, 30}},
                                      {{0, 0.1037, 25}},
                                      {{0.0831, -0.2077, 30}, {0.3011, 0.0523, 12}},
                                      {{0, 0.5, 10}},
                                      {{0.031, 0.0417, 30}}};

static double error_inside(const picture *clean, const char *path) {
    enum { SIDE = 512, BORDER = 40 };
    const picture result = load(path);
    double sum = 0;
    for (size_t y = BORDER; y < SIDE - BORDER; y++)
        for (size_t x = BORDER; x < SIDE - BORDER; x++)
            sum += pow(sample_at(&result, y * SIDE + x) - sample_at(clean, y * SIDE + x), 2);
    free(result.samples);
    return sqrt(sum) / (SIDE - 2 * BORDER);
}

START_TEST(the_printed_notches_remove_the_stripes) {
    const picture clean = load(CAMERA);
    const stripes *const pattern = patterns[_i];
    double *const values = reference_allocate(sample_count(&clean), sizeof *values);
    for (size_t i = 0; i < sample_count(&clean); i++) {
        const size_t x = i % 512, y = i / 512;
        values[i] = sample_at(&clean, i);
        for (size_t k = 0; k < 2; k++)
            values[i] += pattern[k].amplitude *
                         cos(2 * M_PI * (pattern[k].fx * (double)x + pattern[k].fy * (double)y) + 0.4);
    }
    save_array("in.npy", "f4", "512, 512", values, sample_count(&clean));
    free(values);

    const shell_result printed = assert_shell("ceria-fft --spectrum s.pgm in.npy");
    const char *rest = printed.out;
    for (size_t k = 0; k < 2 && pattern[k].amplitude > 0; k++) {
        double fx = 1, fy = 1;
        int length = 0;
        ck_assert_msg(sscanf(rest, "--notch %lf,%lf\n%n", &fx, &fy, &length) == 2, "%s", printed.out);
        const double same = hypot(fx - pattern[k].fx, fy - pattern[k].fy),
                     opposite = hypot(fx + pattern[k].fx, fy + pattern[k].fy);
        ck_assert_msg(fmin(same, opposite) < 0.3 / 512, "%s", printed.out);
        rest += length;
    }
    ck_assert_str_eq(rest, "");
    assert_shell("ceria-fft $(ceria-fft --spectrum s.pgm in.npy) in.npy out.npy");
    ck_assert_double_lt(error_inside(&clean, "out.npy"), error_inside(&clean, "in.npy") / 6);
    free(clean.samples);
}

static const char *const devices[] = {"cpu",
#ifdef HAVE_OPENCL
                                      "opencl"
#endif
};

static double notch_gain(double fx, double fy, double notch_x, double notch_y, double radius) {
    return 1 - exp(-pow(hypot(remainder(fx - notch_x, 1), remainder(fy - notch_y, 1)) / radius, 2) / 2);
}

START_TEST(a_notch_has_the_defined_gain) {
    enum { WIDTH = 45, HEIGHT = 32, PIXELS = WIDTH * HEIGHT };
    const picture input = make_noise(WIDTH, HEIGHT, 1, 255);
    save("in.pgm", &input);
    assert_shell("ceria-fft --device %s --notch -0.48,0.1,0.05 --notch 0.2,0.25 in.pgm out.npy", devices[_i]);
    const picture result = load("out.npy");
    double complex before[PIXELS], after[PIXELS];
    for (size_t i = 0; i < PIXELS; i++) {
        before[i] = sample_at(&input, i);
        after[i] = sample_at(&result, i);
    }
    reference_transform(before, WIDTH, HEIGHT);
    reference_transform(after, WIDTH, HEIGHT);
    for (size_t i = 0; i < PIXELS; i++) {
        const size_t x = i % WIDTH, y = i / WIDTH;
        const double fx = (double)x / WIDTH, fy = (double)y / HEIGHT;
        const double gain = notch_gain(fx, fy, -0.48, 0.1, 0.05) * notch_gain(fx, fy, 0.48, -0.1, 0.05) *
                            notch_gain(fx, fy, 0.2, 0.25, 0.01) * notch_gain(fx, fy, -0.2, -0.25, 0.01);
        ck_assert_double_lt(cabs(after[i] - gain * before[i]), 1e-6 * cabs(before[0]));
    }
    free(input.samples);
    free(result.samples);
}

START_TEST(the_peaks_stay_out_of_a_picture_on_standard_output) {
    assert_shell("{ echo P2 64 32 255; yes 200 100 0 100 | head -n 512; } 2>/dev/null >in.pgm");
    assert_exit(shell("ceria-fft --spectrum s.pgm in.pgm - >out.pgm"), 0, "--notch 0.25,0\n");
    assert_shell("ceria-fft in.pgm - | cmp - out.pgm");
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_loop_test(tests, the_spectrum_is_the_centred_logarithm_of_the_input, 0, 3);
    tcase_add_test(tests, a_photographs_spectrum_runs_from_black_to_white_and_has_no_peaks);
    add_table_test(tests, the_printed_notches_remove_the_stripes, patterns);
    add_table_test(tests, a_notch_has_the_defined_gain, devices);
    tcase_add_test(tests, the_peaks_stay_out_of_a_picture_on_standard_output);
}
