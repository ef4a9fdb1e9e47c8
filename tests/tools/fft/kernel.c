/* The real ceria-fft --kernel, against the plain sum in double precision. */
#include "tools/files/picture_checks.h"

#include <math.h>

/* The index that a position stands for, or `side` where the picture continues with zeros. */
static size_t continue_edges(long position, size_t side, const char *options) {
    const long n = (long)side, folded = (position % (2 * n) + 2 * n) % (2 * n);
    if (position >= 0 && position < n)
        return (size_t)position;
    if (strstr(options, "zero"))
        return side;
    return (size_t)(strstr(options, "wrap") ? folded % n : folded < n ? folded : 2 * n - 1 - folded);
}

/* With `is_weighted`, colours are weighted by alpha, which is the last channel. */
static double convolve_at(const picture *input, const picture *kernel, size_t index, const char *options,
                          bool is_weighted) {
    const size_t width = input->shape.width, height = input->shape.height, channels = input->shape.channels;
    const size_t pixel = index / channels, channel = index % channels;
    double sum = 0, total_alpha = 0;
    for (size_t tap = 0; tap < sample_count(kernel); tap++) {
        const size_t x = continue_edges((long)(pixel % width + (kernel->shape.width - 1) / 2) -
                                            (long)(tap % kernel->shape.width),
                                        width, options);
        const size_t y = continue_edges((long)(pixel / width + (kernel->shape.height - 1) / 2) -
                                            (long)(tap / kernel->shape.width),
                                        height, options);
        if (x == width || y == height)
            continue;
        const size_t first = (y * width + x) * channels;
        const double weight =
            sample_at(kernel, tap) * (is_weighted ? sample_at(input, first + channels - 1) : 1);
        sum += weight * sample_at(input, first + channel);
        total_alpha += weight;
    }
    return !is_weighted ? sum : channel == channels - 1 ? total_alpha : sum / total_alpha;
}

static const struct {
    const char *options, *input, *kernel, *output;
    size_t width, height, channels, kernel_width, kernel_height;
    unsigned maxval;
} cases[] = {
    {"", "in.pgm", "k.pgm", "out.pgm", 101, 67, 1, 5, 7, 255},
    {"--repeat 2", "in.ppm", "k.ppm", "out.ppm", 64, 48, 3, 4, 6, 1023},
    {"", "in.pgm", "k.npy", "out.pgm", 300, 200, 1, 3, 3, 255},
    {"--stretch", "in.pgm", "k.npy", "out.pgm", 50, 41, 1, 2, 9, 255},
    {"", "in.npy", "k.npy", "out.npy", 31, 17, 4, 8, 1, 0},
    {"", "in.npy", "k.npy", "out.npy", 7, 5, 1, 20, 13, 0},
    {"", "in.pgm", "k.pgm", "out.npy", 1, 1, 1, 1, 1, 255},
    {"--edges zero", "in.pgm", "k.pgm", "out.pgm", 101, 67, 1, 5, 7, 255},
    {"--edges zero", "in.npy", "k.npy", "out.npy", 7, 5, 1, 20, 13, 0},
    {"--edges wrap", "in.ppm", "k.npy", "out.npy", 40, 31, 3, 4, 9, 255},
    /* Large enough to be taken in bands, except where it is stretched. */
    {"", "in.pgm", "k.pgm", "out.pgm", 1001, 2003, 1, 1, 4, 255},
    {"--stretch", "in.pgm", "k.npy", "out.pgm", 200, 570, 1, 1, 2, 1023},
    {"--edges zero", "in.npy", "k.npy", "out.npy", 5, 350001, 1, 1, 3, 0},
#ifdef HAVE_LIBVIPS
    {"", "in.png", "k.pgm", "out.png", 40, 30, 4, 3, 4, 255},
    {"", "in.png", "k.npy", "out.png", 40, 30, 4, 3, 4, 255},
    {"--stretch", "in.png", "k.png", "out.png", 40, 30, 2, 3, 4, 65535},
#endif
#ifdef HAVE_OPENCL
    {"--device opencl --stretch", "in.pgm", "k.npy", "out.pgm", 40, 27, 1, 4, 3, 255},
#endif
};

/* Saves a kernel, and returns the weights that it stands for. An array gets both signs. */
static picture make_kernel(const char *path, size_t width, size_t height) {
    const bool is_array = strstr(path, ".npy") != NULL;
    const picture pixels = make_noise(width, height, 1, 255), weights = make_noise(width, height, 1, 0);
    double sum = 0;
    for (size_t i = 0; i < sample_count(&pixels); i++)
        sum += sample_at(&pixels, i);
    for (size_t i = 0; i < sample_count(&pixels); i++)
        ((float *)weights.samples)[i] =
            (float)(is_array ? sample_at(&weights, i) / 100 - 1.2 : sample_at(&pixels, i) / sum);
    save(path, is_array ? &weights : &pixels);
    free(pixels.samples);
    return weights;
}

START_TEST(a_kernel_gives_the_linear_convolution) {
    picture input = make_noise(cases[_i].width, cases[_i].height, cases[_i].channels, cases[_i].maxval);
    input.shape.alpha = strstr(cases[_i].input, ".png") != NULL;
    const picture kernel = make_kernel(cases[_i].kernel, cases[_i].kernel_width, cases[_i].kernel_height);
    save(cases[_i].input, &input);
    assert_shell("ceria-fft %s --kernel %s %s %s", cases[_i].options, cases[_i].kernel, cases[_i].input,
                 cases[_i].output);
    const picture result = load(cases[_i].output);
    assert_form(&result, input.shape.width, input.shape.height, input.shape.channels,
                strstr(cases[_i].output, ".npy") ? 255 : input.maxval);

    const bool is_weighted = input.shape.alpha && !strstr(cases[_i].kernel, ".npy");
    double *const exact = reference_allocate(sample_count(&input), sizeof *exact);
    double largest = 0, peak = 0, worst = 0;
    for (size_t i = 0; i < sample_count(&input); i++) {
        const bool is_alpha = i % input.shape.channels == color_count(&input);
        exact[i] = is_alpha && !is_weighted ? sample_at(&input, i)
                                            : convolve_at(&input, &kernel, i, cases[_i].options, is_weighted);
        largest = is_alpha ? largest : fmax(largest, exact[i]);
        peak = fmax(peak, fabs(exact[i]));
    }
    const bool is_float = result.shape.sample == CERIA_F32;
    const double scale = strstr(cases[_i].options, "--stretch") ? input.maxval / largest : 1;
    for (size_t i = 0; i < sample_count(&input); i++) {
        const double value = exact[i] * (i % input.shape.channels == color_count(&input) ? 1 : scale);
        worst = fmax(worst,
                     fabs(sample_at(&result, i) - (is_float ? value : fmin(fmax(value, 0), input.maxval))));
    }
    free(exact);
    ck_assert_double_le(worst, (is_float ? 0 : 0.5) + 2e-6 * scale * peak);
    free(input.samples);
    free(kernel.samples);
    free(result.samples);
}

START_TEST(an_impulse_shows_the_kernel_the_right_way_round) {
    assert_shell(
        "echo P2 4 1 9 1 2 3 4 >k.pgm && echo P2 5 1 255 0 0 100 0 0 | ceria-fft --kernel k.pgm - out.pgm");
    assert_shell("printf 'P5\\n5 1\\n255\\n\\0\\12\\24\\36\\50' | cmp - out.pgm");
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, a_kernel_gives_the_linear_convolution, cases);
    tcase_add_test(tests, an_impulse_shows_the_kernel_the_right_way_round);
}
