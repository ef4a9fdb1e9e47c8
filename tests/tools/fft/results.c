/* What the real ceria-fft computes, against the double-precision reference. */
#include "tools/files/picture_checks.h"

#include <math.h>

#define CAMERA SOURCE_DIR "/examples/fft/pictures/camera.pgm"

static void assert_result(const picture *input, const char *path, ceria_filter_options options) {
    const picture result = load(path);
    options.picture = input->shape;
    options.edges = CERIA_EDGES_WRAP;
    options.output = result.shape.sample;
    options.maxval = result.maxval;
    options.cutoff = options.cutoff > 0 ? options.cutoff : 0.125;
    ck_assert((result.shape.sample == CERIA_F32) == (strstr(path, ".npy") != NULL));
    assert_form(&result, input->shape.width, input->shape.height, input->shape.channels,
                result.shape.sample == CERIA_F32 ? 255 : input->maxval);
    assert_matches_reference(&options, input->samples, result.samples);
    free(result.samples);
}

static const struct {
    const char *arguments, *input, *output;
    size_t width, height, channels;
    unsigned maxval;
    ceria_filter_options options;
} cases[] = {
    {"", "in.pgm", "out.pgm", 101, 67, 1, 255, .options = {.band = CERIA_HIGH_PASS}},
    {"--low-pass 0.2 --cpu 1", "in.ppm", "out.ppm", 40, 27, 3, 255, {.band = CERIA_LOW_PASS, .cutoff = 0.2}},
    {"--band-pass .1,.3 --shape butterworth --cpu 5",
     "in.pgm",
     "out.pgm",
     64,
     75,
     1,
     1023,
     {.band = CERIA_BAND_PASS, .shape = CERIA_BUTTERWORTH, .cutoff = 0.1, .upper_cutoff = 0.3}},
    {"--high-pass=0.05 --shape=gaussian --stretch",
     "in.pgm",
     "out.pgm",
     120,
     80,
     1,
     100,
     {.shape = CERIA_GAUSSIAN, .cutoff = 0.05, .stretch = true}},
    {"--repeat 2", "in.ppm", "out.ppm", 48, 50, 3, 65535, .options = {.band = CERIA_HIGH_PASS}},
    {"--stretch", "in.pgm", "out.npy", 1, 97, 1, 255, .options = {.stretch = true}},
    {"", "in.npy", "out.npy", 30, 20, 4, 0, .options = {.band = CERIA_HIGH_PASS}},
    {"", "in.npy", "out.pgm", 100, 60, 1, 0, .options = {.band = CERIA_HIGH_PASS}},
    {"", "same.pgm", "same.pgm", 100, 60, 1, 255, .options = {.band = CERIA_HIGH_PASS}},
    {"--classic --repeat 1", "in.pgm", "out.pgm", 64, 64, 1, 255, .options = {.band = CERIA_HIGH_PASS}},
    {"--classic --high-pass 0.21 --stretch",
     "in.ppm",
     "out.ppm",
     32,
     32,
     3,
     4095,
     {.cutoff = 0.21, .stretch = true}},
    {"--classic", "in.npy", "out.npy", 16, 16, 2, 0, .options = {.band = CERIA_HIGH_PASS}},
    {"--classic", "in.pgm", "out.npy", 2, 2, 1, 255, .options = {.band = CERIA_HIGH_PASS}},
    {"--classic", "in.pgm", "out.pgm", 1, 1, 1, 255, .options = {.band = CERIA_HIGH_PASS}},
#if defined HAVE_LIBVIPS && defined HAVE_LIBTIFF
    {"--stretch", "in.png", "out.tif", 70, 50, 4, 255, .options = {.stretch = true}},
    {"--classic --stretch", "in.tif", "out.png", 32, 32, 2, 65535, .options = {.stretch = true}},
#endif
};

static void assert_case(size_t index, const char *device) {
    picture input =
        make_noise(cases[index].width, cases[index].height, cases[index].channels, cases[index].maxval);
    input.shape.alpha &= !strstr(cases[index].input, ".npy");
    save(cases[index].input, &input);
    assert_shell("ceria-fft --device %s %s %s %s", device, cases[index].arguments, cases[index].input,
                 cases[index].output);
    assert_result(&input, cases[index].output, cases[index].options);
    free(input.samples);
}

START_TEST(the_options_give_the_defined_result) {
    assert_case((size_t)_i, "auto");
}

START_TEST(every_kernel_keeps_to_its_footprint) {
    ck_assert_int_eq(setenv("CERIA_CHECK", "1", 1), 0);
    assert_case((size_t)_i, "cpu");
}

#ifdef HAVE_OPENCL
/* Few, since each size has its kernels built anew. */
static const size_t device_cases[] = {1, 10};

START_TEST(opencl_gives_the_defined_result) {
    assert_case(device_cases[_i], "opencl");
}
#endif

static const char *const methods[] = {"", "--classic"};

START_TEST(a_photograph_passes_through_pipes) {
    assert_shell("cat \"$SOURCE/examples/fft/pictures/camera.pgm\" | ceria-fft %s - - | cat >out.pgm",
                 methods[_i]);
    const picture input = load(CAMERA);
    assert_result(&input, "out.pgm", (ceria_filter_options){.band = CERIA_HIGH_PASS});
    free(input.samples);
}

START_TEST(a_constant_picture_stays_black_when_stretched) {
    assert_shell("{ printf 'P5 32 32 255\\n'; head -c 1024 /dev/zero; } >black.pgm");
    assert_shell("tr '\\0' y <black.pgm | ceria-fft --stretch %s - out.pgm && cmp -i 13 black.pgm out.pgm",
                 methods[_i]);
}

static const char *const ways_to_gray[] = {"--gray in.ppm out.pnm", "in.ppm out.pgm && mv out.pgm out.pnm"};

START_TEST(colour_becomes_grey_before_it_is_filtered) {
    const picture color = make_noise(80, 60, 3, 255), gray = make_noise(80, 60, 1, 255);
    for (size_t i = 0; i < sample_count(&gray); i++)
        ((uint8_t *)gray.samples)[i] =
            (uint8_t)round((299 * sample_at(&color, 3 * i) + 587 * sample_at(&color, 3 * i + 1) +
                            114 * sample_at(&color, 3 * i + 2)) /
                           1000);
    save("in.ppm", &color);
    assert_shell("ceria-fft %s", ways_to_gray[_i]);
    assert_result(&gray, "out.pnm", (ceria_filter_options){.band = CERIA_HIGH_PASS});
    free(color.samples);
    free(gray.samples);
}

START_TEST(the_spectrum_is_the_centred_logarithm_of_the_input) {
    enum { WIDTH = 20, HEIGHT = 15, PIXELS = WIDTH * HEIGHT };
    const picture input = make_noise(WIDTH, HEIGHT, 1, 255);
    save(_i ? "in.ppm" : "in.pgm", &input);
    assert_shell("ceria-fft --spectrum s.npy in.p?m out.pgm && ceria-fft --spectrum s.pgm in.p?m out.pgm");
    const picture floats = load("s.npy"), pixels = load("s.pgm");
    assert_form(&pixels, WIDTH, HEIGHT, 1, 255);

    double complex bins[PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        bins[i] = sample_at(&input, i);
    reference_transform(bins, WIDTH, HEIGHT);
    for (size_t i = 0; i < PIXELS; i++) {
        const size_t centred = (i / WIDTH + HEIGHT / 2) % HEIGHT * WIDTH + (i + WIDTH / 2) % WIDTH;
        const double logarithm = log1p(cabs(bins[i]));
        ck_assert_double_eq_tol(sample_at(&floats, centred), logarithm, 1e-4);
        ck_assert_double_eq_tol(sample_at(&pixels, centred), 255 * logarithm / log1p(cabs(bins[0])), 0.51);
    }
    free(input.samples);
    free(floats.samples);
    free(pixels.samples);
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, the_options_give_the_defined_result, cases);
    add_table_test(tests, every_kernel_keeps_to_its_footprint, cases);
#ifdef HAVE_OPENCL
    add_table_test(tests, opencl_gives_the_defined_result, device_cases);
#endif
    add_table_test(tests, a_photograph_passes_through_pipes, methods);
    add_table_test(tests, a_constant_picture_stays_black_when_stretched, methods);
    add_table_test(tests, colour_becomes_grey_before_it_is_filtered, ways_to_gray);
    tcase_add_loop_test(tests, the_spectrum_is_the_centred_logarithm_of_the_input, 0, 2);
}
