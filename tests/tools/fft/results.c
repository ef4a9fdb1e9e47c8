/* What the real ceria-fft computes, against the double-precision reference. */
#include "tools/files/picture_checks.h"

#include <math.h>

#define WRAP .edges = CERIA_EDGES_WRAP
#define CAMERA SOURCE_DIR "/examples/fft/pictures/camera.pgm"

static void assert_result(const picture *input, const char *path, ceria_filter_options options) {
    const picture result = load(path);
    options.picture = input->shape;
    options.output = result.shape.sample;
    options.maxval = result.maxval;
    options.cutoff = options.cutoff > 0 || options.sigma > 0 ? options.cutoff : 0.125;
    options.edges = options.edges ? options.edges : CERIA_EDGES_MIRROR;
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
    {"--classic --repeat 1", "in.pgm", "out.pgm", 64, 64, 1, 255, .options = {WRAP}},
    {"--classic --high-pass 0.21 --stretch",
     "in.ppm",
     "out.ppm",
     32,
     32,
     3,
     4095,
     {WRAP, .cutoff = 0.21, .stretch = true}},
    {"--classic", "in.npy", "out.npy", 16, 16, 2, 0, .options = {WRAP}},
    {"--classic", "in.pgm", "out.npy", 2, 2, 1, 255, .options = {WRAP}},
    {"--classic", "in.pgm", "out.pgm", 1, 1, 1, 255, .options = {WRAP}},
    {"--edges wrap", "in.pgm", "out.pgm", 101, 67, 1, 255, .options = {WRAP}},
    {"--blur 2.5", "in.ppm", "out.ppm", 61, 47, 3, 255, {.band = CERIA_LOW_PASS, .sigma = 2.5}},
    {"--blur 0.7 --edges wrap",
     "in.pgm",
     "out.npy",
     9,
     50,
     1,
     255,
     {WRAP, .band = CERIA_LOW_PASS, .sigma = 0.7}},
    {"--sharpen 2", "in.pgm", "out.pgm", 80, 45, 1, 255, {.band = CERIA_SHARPEN, .sigma = 2}},
    {"--sharpen 1,2.5",
     "in.ppm",
     "out.ppm",
     30,
     45,
     3,
     1023,
     {.band = CERIA_SHARPEN, .sigma = 1, .amount = 2.5}},
    {"--flatten 12", "in.pgm", "out.pgm", 90, 70, 1, 255, {.band = CERIA_FLATTEN, .sigma = 12}},
    {"--band-stop .1,.3",
     "in.pgm",
     "out.pgm",
     90,
     70,
     1,
     255,
     {.band = CERIA_BAND_STOP, .cutoff = 0.1, .upper_cutoff = 0.3}},
    {"--stretch", "in.npy", "out.pgm", 100, 60, 1, 0, .options = {.stretch = true}},
#if defined HAVE_LIBVIPS && defined HAVE_LIBTIFF
    {"--stretch", "in.png", "out.tif", 70, 50, 4, 255, .options = {.stretch = true}},
    {"--classic --stretch", "in.tif", "out.png", 32, 32, 2, 65535, .options = {WRAP, .stretch = true}},
    {"--blur 2", "in.png", "out.png", 70, 50, 4, 255, {.band = CERIA_LOW_PASS, .sigma = 2}},
    {"--band-pass .1,.3",
     "in.tif",
     "out.tif",
     40,
     30,
     7,
     255,
     {.band = CERIA_BAND_PASS, .cutoff = 0.1, .upper_cutoff = 0.3}},
    {"--stretch", "in.tif", "out.tif", 40, 30, 5, 65535, .options = {.stretch = true}},
    {"--blur 2", "in.tif", "out.tif", 40, 30, 6, 255, {.band = CERIA_LOW_PASS, .sigma = 2}},
    {"--sharpen 2", "in.tif", "out.tif", 40, 30, 6, 255, {.band = CERIA_SHARPEN, .sigma = 2}},
#endif
};

static void assert_case(size_t index, const char *device) {
    picture input =
        make_noise(cases[index].width, cases[index].height, cases[index].channels, cases[index].maxval);
    input.shape.alpha = input.shape.channels % 2 == 0 && !strstr(cases[index].input, ".npy");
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
static const size_t device_cases[] = {1, 10, 15};

START_TEST(opencl_gives_the_defined_result) {
    assert_case(device_cases[_i], "opencl");
}
#endif

static const char *const methods[] = {"", "--classic"};

START_TEST(a_photograph_passes_through_pipes) {
    assert_shell("cat \"$SOURCE/examples/fft/pictures/camera.pgm\" | ceria-fft %s - - | cat >out.pgm",
                 methods[_i]);
    const picture input = load(CAMERA);
    assert_result(&input, "out.pgm",
                  (ceria_filter_options){.edges = _i ? CERIA_EDGES_WRAP : CERIA_EDGES_MIRROR});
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

/* Each is large enough to be cut into bands. --repeat makes the program filter the page whole. */
static const struct {
    const char *options, *output;
    size_t width, height, channels;
} large_cases[] = {{"--blur 3", "pnm", 2100, 1003, 1},
                   {"--sharpen 2,3", "npy", 300, 7001, 3},
                   {"--shape gaussian --band-pass 0.01,0.05", "npy", 500, 4001, 1}};

START_TEST(bands_give_the_result_of_the_whole_page) {
    const picture input =
        make_noise(large_cases[_i].width, large_cases[_i].height, large_cases[_i].channels, 255);
    const char *const options = large_cases[_i].options, *const format = large_cases[_i].output;
    save("in.pnm", &input);
    assert_shell("ceria-fft %s --dot jobs.dot in.pnm bands.%s && ceria-fft %s --repeat 1 in.pnm whole.%s && "
                 "test $(grep -c read_band jobs.dot) -ge 3 && mv bands.%s bands && mv whole.%s whole",
                 options, format, options, format, format, format);
    const picture bands = load("bands"), whole = load("whole");
    assert_form(&bands, input.shape.width, input.shape.height, input.shape.channels, 255);
    double peak = 0, worst = 0;
    size_t unequal = 0;
    for (size_t i = 0; i < sample_count(&input); i++) {
        peak = fmax(peak, fabs(sample_at(&whole, i)));
        worst = fmax(worst, fabs(sample_at(&bands, i) - sample_at(&whole, i)));
        unequal += sample_at(&bands, i) != sample_at(&whole, i);
    }
    if (whole.shape.sample == CERIA_F32)
        ck_assert_double_le(worst, 2e-6 * peak);
    else
        ck_assert(worst <= 1 && unequal * 1000 <= sample_count(&input));
    free(input.samples);
    free(bands.samples);
    free(whole.samples);
}

#ifdef HAVE_LIBVIPS
START_TEST(clear_and_opaque_pixels_stay_exactly_so_as_floats) {
    picture input = make_noise(37, 5, 4, 255);
    input.shape.alpha = true;
    for (size_t i = 3; i < sample_count(&input); i += 4)
        ((uint8_t *)input.samples)[i] = i % 3 ? 255 : 0;
    save("in.png", &input);
    assert_shell("ceria-fft --low-pass 1 in.png out.npy");
    const picture result = load("out.npy");
    for (size_t i = 3; i < sample_count(&input); i += 4)
        ck_assert_double_eq(sample_at(&result, i), sample_at(&input, i));
    free(input.samples);
    free(result.samples);
}
#endif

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
    add_table_test(tests, bands_give_the_result_of_the_whole_page, large_cases);
#ifdef HAVE_LIBVIPS
    tcase_add_test(tests, clear_and_opaque_pixels_stay_exactly_so_as_floats);
#endif
}
