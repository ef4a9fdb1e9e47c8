/* The small examples, against the system's own tools and against results known in closed form. */
#include "config.h"
#include "support/random.h"
#include "support/shell.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Around the edge of a block, and several blocks. */
static const size_t text_sizes[] = {0, 1, 65535, 65536, 65537, 1000003};

START_TEST(word_count_agrees_with_wc) {
    static const char alphabet[] = "abcdefg, \t\r\n\v\f";
    static char text[1000003];
    uint64_t seed = (uint64_t)_i;
    for (size_t i = 0; i < text_sizes[_i]; i++)
        text[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
    write_file("text", text, text_sizes[_i]);
    const shell_result expected = assert_shell("wc <text | xargs");
    const shell_result counted = assert_shell("word-count text");
    ck_assert_str_eq(counted.out, expected.out);
}

static const struct {
    size_t count;
    const char *device;
} sorts[] = {
    {0, ""},          {1, ""}, {2, ""}, {3, ""}, {1024, "cpu"}, {20001, "cpu"},
#ifdef HAVE_OPENCL
    {1009, "opencl"},
#endif
};

START_TEST(bitonic_sort_agrees_with_sort) {
    FILE *const file = fopen("numbers", "w");
    ck_assert_ptr_nonnull(file);
    uint64_t seed = 1;
    for (size_t i = 0; i < sorts[_i].count; i++) {
        const int64_t key = (int64_t)random_bits(&seed);
        fprintf(file, "%" PRId64 "\n", i % 2 ? key : key % 50);
    }
    ck_assert_int_eq(fclose(file), 0);
    assert_shell("bitonic-sort %s <numbers >sorted && sort -n numbers | cmp - sorted", sorts[_i].device);
}

static double number_after(const char *text, const char *label) {
    const char *const found = strstr(text, label);
    ck_assert_msg(found, "no \"%s\" in \"%s\"", label, text);
    return strtod(found + strlen(label), NULL);
}

#ifdef HAVE_LAPACKE
static const int factorings[][2] = {{1, 1}, {9, 1}, {50, 64}, {256, 32}, {301, 32}};

START_TEST(cholesky_finds_the_known_determinant) {
    const int n = factorings[_i][0];
    const shell_result result = assert_shell("cholesky %d %d 95", n, factorings[_i][1]);
    ck_assert_double_eq_tol(number_after(result.out, "log determinant "), (n - 1) * log(1 - 0.95 * 0.95),
                            1e-8);
}
#endif

/* The four turns of a plate with one hot edge add up to a plate that is hot all over, so the centre of each
 * has a quarter of the heat. */
START_TEST(heat_settles_at_a_quarter_in_the_centre) {
    const shell_result result = assert_shell("CERIA_CHECK=%d heat 15", _i);
    ck_assert_double_eq_tol(number_after(result.out, "centre "), 25, 0.001);
#ifdef HAVE_OPENCL
    const shell_result on_device = assert_shell("heat 15 opencl");
    ck_assert_str_eq(on_device.out, result.out);
#endif
}

static const struct {
    int size, steps;
    const char *device;
} diffusions[] = {
    {1, 3, ""},
    {63, 40, "cpu"},
#ifdef HAVE_OPENCL
    {21, 9, "opencl"},
#endif
};

/* The spot is a product of sines, which each step only scales. */
START_TEST(a_warm_spot_fades_at_the_known_rate) {
    const int size = diffusions[_i].size, steps = diffusions[_i].steps;
    const shell_result result = assert_shell("diffusion %d %d %s", size, steps, diffusions[_i].device);
    ck_assert_double_eq_tol(number_after(result.out, "centre "),
                            100 * pow(0.4 + 0.6 * cos(M_PI / (size + 1)), steps), 0.002);
}

static const struct {
    int size;
    const char *device;
} grids[] = {
    {1, ""},
    {70, "cpu"},
#ifdef HAVE_OPENCL
    {21, "opencl"},
#endif
};

/* The products of sines are the eigenvectors of the grid's Laplacian. Only the odd ones carry any load. */
START_TEST(conjugate_gradients_agree_with_the_sine_series) {
    const int size = grids[_i].size, middle = size / 2 + 1;
    const double step = M_PI / (size + 1);
    double centre = 0;
    for (int j = 1; j <= size; j += 2)
        for (int k = 1; k <= size; k += 2)
            centre += sin(j * middle * step) / tan(j * step / 2) * sin(k * middle * step) /
                      tan(k * step / 2) / (4 - 2 * cos(j * step) - 2 * cos(k * step));
    const shell_result result = assert_shell("conjugate-gradients %d %s", size, grids[_i].device);
    ck_assert_double_eq_tol(number_after(result.out, "centre "), 4 * centre / pow(size + 1, 4), 1e-7);
    ck_assert_double_le(number_after(result.out, "after "), 2 * size);
}

static const char *const counters[] = {
    "cpu",
#ifdef HAVE_OPENCL
    "opencl",
#endif
};

START_TEST(the_histogram_agrees_with_uniq) {
    static uint8_t bytes[70001];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(random_bits(&seed) >> 1 & random_bits(&seed));
    write_file("bytes", bytes, sizeof bytes);
    assert_shell("histogram bytes %s >ours", counters[_i]);
    assert_shell("od -An -v -tu1 -w1 bytes | sort -n | uniq -c | awk '{ print $1, $2 }' | cmp - ours");
}

/* The chord to the kth neighbour has the length 2 sin(pi k / count). */
START_TEST(bodies_on_a_circle_all_feel_the_known_force) {
    const int blocks = 1 + 6 * _i, count = 256 * blocks;
    double force = 0;
    for (int k = 1; k < count; k++)
        force += 0.25 / sin(M_PI * k / count);
    const shell_result result = assert_shell("n-body %d", blocks);
    ck_assert_double_eq_tol(number_after(result.out, "energy "), -count * force, 0.01);
    ck_assert_double_eq_tol(number_after(result.out, "from "), force, 0.01);
    ck_assert_double_eq_tol(number_after(result.out, "to "), force, 0.01);
}

enum { BLURRED_WIDTH = 45, BLURRED_HEIGHT = 28, BLURRED_PIXELS = BLURRED_WIDTH * BLURRED_HEIGHT };

static int mirrored(int place, int length) {
    return place < 0 ? -1 - place : place < length ? place : 2 * length - 1 - place;
}

static void blur(const double *from, double *to) {
    for (int i = 0; i < BLURRED_PIXELS; i++) {
        double sum = 0, total = 0;
        for (int dy = -6; dy <= 6; dy++)
            for (int dx = -6; dx <= 6; dx++) {
                const double weight = exp((dx * dx + dy * dy) / -8.0);
                sum += weight * from[mirrored(i / BLURRED_WIDTH + dy, BLURRED_HEIGHT) * BLURRED_WIDTH +
                                     mirrored(i % BLURRED_WIDTH + dx, BLURRED_WIDTH)];
                total += weight;
            }
        to[i] = sum / total;
    }
}

START_TEST(deconvolution_agrees_with_direct_sums) {
    enum { ROUNDS = 8 };
    static double estimate[BLURRED_PIXELS], ratios[BLURRED_PIXELS], factors[BLURRED_PIXELS];
    uint8_t pixels[BLURRED_PIXELS], found[BLURRED_PIXELS + 1];
    for (int i = 0; i < BLURRED_PIXELS; i++)
        estimate[i] = (i % BLURRED_WIDTH / 7 + i / BLURRED_WIDTH / 5) % 2 ? 200 : 10;
    blur(estimate, ratios);
    for (int i = 0; i < BLURRED_PIXELS; i++) {
        pixels[i] = (uint8_t)ratios[i];
        estimate[i] = 128;
    }
    for (int round = 0; round < ROUNDS; round++) {
        blur(estimate, ratios);
        for (int i = 0; i < BLURRED_PIXELS; i++)
            ratios[i] = pixels[i] / ratios[i];
        blur(ratios, factors);
        for (int i = 0; i < BLURRED_PIXELS; i++)
            estimate[i] *= factors[i];
    }
    write_file("blurred", pixels, sizeof pixels);
    assert_shell("deconvolve %d blurred %d >sharp", BLURRED_WIDTH, ROUNDS);
    FILE *const file = fopen("sharp", "rb");
    ck_assert(file && fread(found, 1, sizeof found, file) == BLURRED_PIXELS && fclose(file) == 0);
    for (int i = 0; i < BLURRED_PIXELS; i++)
        if (fabs(found[i] - fmin(estimate[i], 255)) > 0.51)
            ck_abort_msg("pixel %d is %d, not %g", i, found[i], estimate[i]);
}

static const struct {
    size_t width, height;
    const char *device;
} alignments[] = {
    {1, 1, ""},           {1, 300, ""}, {256, 512, ""}, {1500, 777, "cpu"},
#ifdef HAVE_OPENCL
    {600, 257, "opencl"},
#endif
};

START_TEST(edit_distance_agrees_with_the_whole_table) {
    enum { LONGEST = 1500 };
    static char texts[2][LONGEST];
    static int table[LONGEST + 1][LONGEST + 1];
    const size_t width = alignments[_i].width, height = alignments[_i].height;
    uint64_t seed = (uint64_t)_i;
    for (size_t i = 0; i < sizeof texts; i++)
        texts[i % 2][i / 2] = "ACGT"[random_below(&seed, 4)];
    write_file("a", texts[0], width);
    write_file("b", texts[1], height);
    for (size_t y = 0; y <= height; y++)
        for (size_t x = 0; x <= width; x++)
            table[y][x] = x && y ? (int)fmin(table[y - 1][x - 1] + (texts[0][x - 1] != texts[1][y - 1]),
                                             1 + fmin(table[y - 1][x], table[y][x - 1]))
                                 : (int)(x + y);
    const shell_result result = assert_shell("edit-distance a b %s", alignments[_i].device);
    ck_assert_double_eq(number_after(result.out, ""), table[height][width]);
}

static const struct {
    size_t width, height;
    int right, down;
    const char *device;
} shifts[] = {
    {101, 60, -12, 7, ""},
    {64, 97, 5, -20, "cpu"},
#ifdef HAVE_OPENCL
    {16, 16, -1, 2, "opencl"},
#endif
};

/* The pictures are two windows on one scene, so their edges differ. */
START_TEST(phase_correlation_finds_the_shift) {
    enum { SIDE = 160, MARGIN = 24 };
    static uint8_t scene[SIDE][SIDE], pixels[SIDE * SIDE];
    const size_t width = shifts[_i].width, height = shifts[_i].height;
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof scene; i++)
        scene[i / SIDE][i % SIDE] = (uint8_t)random_bits(&seed);
    for (int moved = 0; moved < 2; moved++) {
        for (size_t y = 0; y < height; y++)
            memcpy(pixels + y * width,
                   &scene[(int)y + MARGIN - moved * shifts[_i].down][MARGIN - moved * shifts[_i].right],
                   width);
        write_file(moved ? "b" : "a", pixels, width * height);
    }
    const shell_result result = assert_shell("phase-correlation %zu a b %s", width, shifts[_i].device);
    ck_assert_double_eq(number_after(result.out, "right "), shifts[_i].right);
    ck_assert_double_eq(number_after(result.out, "down "), shifts[_i].down);
}

static size_t sieve_primes_below(size_t limit) {
    bool *const is_composite = calloc(limit + 1, sizeof *is_composite);
    ck_assert_ptr_nonnull(is_composite);
    size_t primes = 0;
    for (size_t number = 2; number < limit; number++) {
        primes += !is_composite[number];
        for (size_t multiple = number * number; multiple < limit; multiple += number)
            is_composite[multiple] = true;
    }
    free(is_composite);
    return primes;
}

/* Jobs never run out, so the program ends only if its timer ticks among them. */
START_TEST(the_event_loop_ticks_while_primes_are_counted) {
    const shell_result result = assert_shell("event-loop 3 >log && grep -c ^tick log && tail -n 1 log");
    ck_assert_double_eq(number_after(result.out, ""), 3);
    const double limit = number_after(result.out, "below ");
    ck_assert_double_gt(limit, 0);
    ck_assert_double_eq(number_after(result.out, "done: "), (double)sieve_primes_below((size_t)limit));
}

START_TEST(files_read_on_the_loop_have_the_lines_that_wc_counts) {
    assert_shell(": >empty && seq 300000 >long && for i in $(seq 40); do seq $i >short$i; done");
    assert_shell("read-files empty long short* | sort >ours");
    assert_shell("wc -l empty long short* | awk '$2 != \"total\" { print $1, $2 }' | sort | cmp - ours");
}

static const struct {
    const char *command;
    int status;
    const char *message;
} failures[] = {
    {"word-count", 2, "Usage"},
    {"word-count missing", 1, "missing: No such file"},
    {"word-count .", 1, "regular file"},
    {"echo 1 2.5 | bitonic-sort", 1, "'2.5' is not a whole number"},
    {"echo 9223372036854775808 | bitonic-sort", 1, "64 bits"},
    {"bitonic-sort abacus", 1, "abacus"},
    {"edit-distance missing missing", 1, "missing: No such file"},
    {"edit-distance . .", 1, "regular file"},
    {"echo ab >a && phase-correlation 2 a a", 1, "whole rows of 2"},
    {"phase-correlation 0 a a", 2, "Usage"},
    {"echo ab >a && deconvolve 2 a 1", 1, "whole rows of 2"},
    {"diffusion 5 0", 2, "Usage"},
    {"conjugate-gradients 0", 2, "Usage"},
    {"histogram", 2, "Usage"},
    {"histogram missing", 1, "missing: No such file"},
    {"n-body 257", 2, "Usage"},
    {"heat 0", 2, "Usage"},
    {"event-loop soon", 2, "Usage"},
    {"read-files", 2, "Usage"},
    {"read-files missing", 1, "missing: No such file"},
    {"read-files /", 1, "regular file"},
#ifdef HAVE_LAPACKE
    {"cholesky 20 4 100", 1, "not positive definite"},
#endif
};

START_TEST(a_failure_says_why) {
    ck_assert_int_eq(
        assert_exit(shell("%s", failures[_i].command), failures[_i].status, failures[_i].message).out[0], 0);
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, word_count_agrees_with_wc, text_sizes);
    add_table_test(tests, bitonic_sort_agrees_with_sort, sorts);
#ifdef HAVE_LAPACKE
    add_table_test(tests, cholesky_finds_the_known_determinant, factorings);
#endif
    tcase_add_loop_test(tests, heat_settles_at_a_quarter_in_the_centre, 0, 2);
    add_table_test(tests, a_warm_spot_fades_at_the_known_rate, diffusions);
    add_table_test(tests, conjugate_gradients_agree_with_the_sine_series, grids);
    add_table_test(tests, the_histogram_agrees_with_uniq, counters);
    tcase_add_loop_test(tests, bodies_on_a_circle_all_feel_the_known_force, 0, 2);
    tcase_add_test(tests, deconvolution_agrees_with_direct_sums);
    add_table_test(tests, edit_distance_agrees_with_the_whole_table, alignments);
    add_table_test(tests, phase_correlation_finds_the_shift, shifts);
    tcase_add_test(tests, the_event_loop_ticks_while_primes_are_counted);
    tcase_add_test(tests, files_read_on_the_loop_have_the_lines_that_wc_counts);
    add_table_test(tests, a_failure_says_why, failures);
}
