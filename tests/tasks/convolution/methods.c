/* What the CPU's ways to convolve add to tests/tasks/fft/accuracy: separable kernels, integers, the reach of
 * a NaN, and FIR runs. The reference is the definition, in long double. */
#include "convolution/fir.h"
#include "support/random.h"
#include "support/suite.h"
#include "tasks/filter/pictures.h"

#include <ceria/convolution.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Arrays of any kind of value ---- */

/* Each has exactly its size, so that a sanitizer sees any access beyond it. */
typedef struct values {
    void *data;
    size_t count, bytes;
} values;

static values make_values(size_t count, unsigned bits, ceria_precision precision) {
    const size_t bytes = bits ? bits / 8 : precision == CERIA_DOUBLE ? sizeof(double) : sizeof(float);
    const values made = {calloc(count ? count : 1, bytes), count, bytes};
    ck_assert_ptr_nonnull(made.data);
    return made;
}

static double get(values array, size_t i) {
    return array.bytes == 1   ? ((uint8_t *)array.data)[i]
           : array.bytes == 2 ? ((uint16_t *)array.data)[i]
           : array.bytes == 4 ? (double)((float *)array.data)[i]
                              : ((double *)array.data)[i];
}

static void put(values array, size_t i, double value) {
    if (array.bytes == 1)
        ((uint8_t *)array.data)[i] = (uint8_t)value;
    else if (array.bytes == 2)
        ((uint16_t *)array.data)[i] = (uint16_t)value;
    else if (array.bytes == 4)
        ((float *)array.data)[i] = (float)value;
    else
        ((double *)array.data)[i] = value;
}

static values noise(size_t count, unsigned bits, ceria_precision precision, uint64_t *seed) {
    const values made = make_values(count, bits, precision);
    for (size_t i = 0; i < count; i++)
        put(made, i, bits ? (double)random_below(seed, (size_t)1 << bits) : random_fraction(seed) - 0.5);
    return made;
}

static double epsilon_of(ceria_precision precision) {
    return precision == CERIA_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
}

/* ---- Pictures: the shapes are rows, columns and channels, and the output has the input's size ---- */

typedef struct trial {
    ceria_convolution_options options;
    values in, kernel, out;
} trial;

static trial make_trial(ceria_convolution_options options, uint64_t *seed) {
    const size_t count = options.shape[0] * options.shape[1] * options.shape[2];
    const size_t taps = options.kernel_shape[0] * options.kernel_shape[1] * options.kernel_shape[2];
    return (trial){options, noise(count, options.input_bits, options.precision, seed),
                   noise(taps, 0, options.precision, seed),
                   make_values(count, options.output_bits, options.precision)};
}

static void free_trial(const trial *self) {
    free(self->in.data);
    free(self->kernel.data);
    free(self->out.data);
}

/* Makes the kernel its first column times its first row. */
static void make_separable(const trial *self) {
    const size_t columns = self->options.kernel_shape[1];
    for (size_t i = self->kernel.count; i-- > 0;)
        put(self->kernel, i,
            i < columns ? get(self->kernel, i)
                        : get(self->kernel, i / columns * columns) * get(self->kernel, i % columns));
}

static void convolve(ceria_scheduler *scheduler, const trial *self) {
    ceria_error error;
    const ceria_view kernel =
        ceria_wrap_const(scheduler, self->kernel.data, self->kernel.count * self->kernel.bytes);
    ceria_convolution *const plan = ceria_convolution_plan(scheduler, &self->options, kernel, &error);
    ck_assert_msg(plan, "%s", error.message);
    assert_ok(ceria_convolution_run(plan, self->in.data, self->out.data, &error), error);
    ceria_convolution_free(plan);
    ceria_free(scheduler, kernel);
}

/* With zeros, an index outside the axis stays there. */
static size_t continued(size_t index, size_t length, ceria_edges edges) {
    const ptrdiff_t n = (ptrdiff_t)length;
    ptrdiff_t i = (ptrdiff_t)index;
    while ((edges == CERIA_EDGES_WRAP || edges == CERIA_EDGES_MIRROR) && (i < 0 || i >= n))
        i = edges == CERIA_EDGES_WRAP ? i + (i < 0 ? n : -n) : i < 0 ? -1 - i : 2 * n - 1 - i;
    return (size_t)i;
}

/* Also adds the squares of the terms to `energy`. */
static long double convolved(const trial *self, size_t index, long double *energy) {
    const size_t *const shape = self->options.shape, *const taps = self->options.kernel_shape;
    const size_t at[] = {index / shape[2] / shape[1], index / shape[2] % shape[1], index % shape[2]};
    long double sum = 0;
    for (size_t i = 0, tap = 0; i < taps[0]; i++) {
        const size_t y = continued(at[0] + (taps[0] - 1) / 2 - i, shape[0], self->options.edges);
        for (size_t j = 0; j < taps[1]; j++) {
            const size_t x = continued(at[1] + (taps[1] - 1) / 2 - j, shape[1], self->options.edges);
            for (size_t k = 0; k < taps[2]; k++, tap++) {
                const size_t z = continued(at[2] + (taps[2] - 1) / 2 - k, shape[2], self->options.edges);
                if (y >= shape[0] || x >= shape[1] || z >= shape[2])
                    continue;
                const long double term =
                    (long double)get(self->in, (y * shape[1] + x) * shape[2] + z) *
                    get(self->kernel, self->options.correlate ? self->kernel.count - 1 - tap : tap);
                sum += term;
                *energy += term * term;
            }
        }
    }
    return sum;
}

/* Reals have the documented error. An integer is the nearest to a value that is that close to the right one.
 */
static void check_result(const trial *self, const char *name) {
    const ceria_convolution_options *const options = &self->options;
    const double top = options->maxval ? options->maxval : (1U << options->output_bits) - 1;
    long double errors = 0, energy = 0;
    for (size_t i = 0; i < self->out.count; i++) {
        long double terms = 0;
        const long double exact = convolved(self, i, &terms);
        if (!isfinite(exact)) {
            errors +=
                (options->output_bits ? get(self->out, i) != 0 : isfinite(get(self->out, i))) ? INFINITY : 0;
            continue;
        }
        const long double error =
            options->output_bits ? fmaxl(fabsl(get(self->out, i) - fminl(fmaxl(exact, 0), top)) - 0.5L, 0)
                                 : get(self->out, i) - exact;
        errors += error * error;
        energy += terms + exact * exact;
    }
    const double off = errors == 0 ? 0 : (double)sqrtl(2 * errors / energy) / epsilon_of(options->precision);
    ck_assert_msg(off <= 3 * sqrt(3),
                  "%s: %zux%zux%zu by %zux%zu, edges %d, bits %u to %u: off by %g epsilon", name,
                  options->shape[0], options->shape[1], options->shape[2], options->kernel_shape[0],
                  options->kernel_shape[1], options->edges, options->input_bits, options->output_bits, off);
}

static void check_once(ceria_scheduler *scheduler, ceria_convolution_options options, bool is_separable,
                       uint64_t *seed) {
    const trial made = make_trial(options, seed);
    if (is_separable)
        make_separable(&made);
    convolve(scheduler, &made);
    check_result(&made, is_separable ? "separable" : "dense");
    free_trial(&made);
}

/* Some are wide enough to be read where they lie, and some tall enough for several rows of tiles. */
static ceria_convolution_options random_picture(uint64_t *seed, size_t most_taps) {
    static const size_t sizes[][2] = {{3, 9}, {20, 50}, {7, 700}, {150, 20}, {1, 1500}};
    const size_t *const size = sizes[random_below(seed, sizeof sizes / sizeof *sizes)];
    ceria_convolution_options options = {
        .shape = {size[0] - random_below(seed, (size[0] + 1) / 2), size[1] - random_below(seed, size[1] / 3)},
        .kernel_shape = {1, 1, 1}};
    options.shape[2] = random_below(seed, 2) ? 1 : 2 + random_below(seed, 3);
    options.kernel_shape[0] += size[0] > 1 ? random_below(seed, most_taps) : 0;
    options.kernel_shape[1] += random_below(seed, size[0] > 1 ? most_taps : 3 * most_taps);
    options.edges = (ceria_edges)(1 + random_below(seed, 3));
    options.correlate = random_below(seed, 2);
    return options;
}

START_TEST(small_and_separable_kernels_are_right) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (uint64_t seed = (uint64_t)_i, left = 80; left > 0; left--) {
        ceria_convolution_options options = random_picture(&seed, left % 8 == 1 ? 20 : 8);
        options.precision = left % 3 ? CERIA_FLOAT : CERIA_DOUBLE;
        check_once(scheduler, options, left % 2, &seed);
    }
    ceria_close(scheduler);
}

/* Each number of taps has code of its own, whose masks depend on where a line ends in its last vector. */
START_TEST(short_kernels_are_right_up_to_both_ends_of_a_line) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 1);
    for (uint64_t seed = 1, i = 0; i < 600; i++) {
        const ceria_convolution_options options = {
            {2, 20 + random_below(&seed, 80), 1}, {1, 1 + i % 25, 1}, .precision = i % 3 == 0};
        check_once(scheduler, options, false, &seed);
    }
    ceria_close(scheduler);
}

/* Some are taller than the rows that one call makes. */
START_TEST(the_smallest_square_kernels_are_right_at_every_width) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 1);
    for (uint64_t seed = 1, i = 0; i < 240; i++) {
        const size_t side = i % 3 ? 3 : 5, channels = i % 5 < 3 ? 1 : i % 5;
        const ceria_convolution_options options = {{i % 16 ? 5 : 37, 10 + i / 2, channels},
                                                   {side, side, 1},
                                                   .precision = i % 7 == 0,
                                                   .edges = i % 4 ? CERIA_EDGES_ZERO : CERIA_EDGES_MIRROR};
        check_once(scheduler, options, i % 3 < 2, &seed);
    }
    ceria_close(scheduler);
}

/* Windows of each kind, with and without rows beyond the edges. */
START_TEST(large_kernels_are_right_in_pictures_of_several_tiles) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (uint64_t seed = 1, i = 0; i < 6; i++) {
        const ceria_convolution_options options = {
            {90 + random_below(&seed, 60), 200 + random_below(&seed, 99), 1},
            {9, 10, 1},
            .precision = i == 5,
            .edges = (ceria_edges)(1 + i % 3),
            .input_bits = i == 3 ? 8 : 0,
            .output_bits = i == 4 ? 16 : 0};
        check_once(scheduler, options, false, &seed);
    }
    ceria_close(scheduler);
}

START_TEST(a_kernel_that_is_nearly_separable_keeps_its_difference) {
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 1);
    uint64_t seed = 1;
    const trial made = make_trial((ceria_convolution_options){{9, 40, 1}, {5, 5, 1}, .precision = _i}, &seed);
    make_separable(&made);
    put(made.kernel, 18, get(made.kernel, 18) + 16 * epsilon_of(_i));
    convolve(scheduler, &made);
    check_result(&made, "nearly separable");
    free_trial(&made);
    ceria_close(scheduler);
}

START_TEST(a_separable_kernel_of_whole_numbers_gives_exact_sums) {
    static const double binomials[] = {1, 6, 15, 20, 15, 6, 1};
    ceria_scheduler *const scheduler = open_with_isa(_i, 1);
    uint64_t seed = 1;
    const trial made =
        make_trial((ceria_convolution_options){{40, 90, 1}, {7, 7, 1}, .input_bits = 8}, &seed);
    for (size_t i = 0; i < made.kernel.count; i++)
        put(made.kernel, i, 3 * binomials[i / 7] * binomials[i % 7]);
    convolve(scheduler, &made);
    size_t wrong = 0;
    for (size_t i = 0; i < made.out.count; i++)
        wrong += get(made.out, i) != convolved(&made, i, &(long double){0});
    ck_assert_uint_eq(wrong, 0);
    free_trial(&made);
    ceria_close(scheduler);
}

/* The last five cases take spectra. */
START_TEST(a_nan_spreads_as_far_as_the_kernel_reaches) {
    static const ceria_convolution_options cases[] = {
        {.shape = {1, 900, 1}, .kernel_shape = {1, 7, 1}},
        {.shape = {1, 900, 2}, .kernel_shape = {1, 13, 1}},
        {.shape = {12, 300, 3}, .kernel_shape = {3, 4, 1}},
        {.shape = {100, 120, 1}, .kernel_shape = {9, 9, 1}},
        {.shape = {18, 17, 40}, .kernel_shape = {5, 1, 1}},
        {.shape = {20, 9, 4}, .kernel_shape = {1, 4, 2}},
        {.shape = {1, 9000, 1}, .kernel_shape = {1, 100, 1}},
        {.shape = {1, 3000, 2},
         .kernel_shape = {1, 70, 1},
         .precision = CERIA_DOUBLE,
         .edges = CERIA_EDGES_WRAP},
        {.shape = {70, 150, 1}, .kernel_shape = {11, 12, 1}, .edges = CERIA_EDGES_MIRROR},
        {.shape = {40, 60, 3}, .kernel_shape = {12, 11, 1}},
        {.shape = {40, 60, 1}, .kernel_shape = {12, 11, 1}, .output_bits = 8}};
    ceria_scheduler *const scheduler = open_with_isa(_i, 1);
    for (uint64_t seed = 1, i = 0; i < sizeof cases / sizeof *cases; i++) {
        const trial made = make_trial(cases[i], &seed);
        if (cases[i].kernel_shape[0] == 9)
            make_separable(&made);
        for (size_t k = 0; k < 6; k++)
            put(made.in, random_below(&seed, made.in.count), k % 2 || cases[i].output_bits ? NAN : INFINITY);
        convolve(scheduler, &made);
        check_result(&made, "not finite");
        free_trial(&made);
    }
    ceria_close(scheduler);
}

/* The kernels have weights of both signs, so that results are clamped at both ends. */
START_TEST(integers_are_read_and_rounded_by_every_method) {
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    for (uint64_t seed = (uint64_t)_i, left = 48; left > 0; left--) {
        ceria_convolution_options options = random_picture(&seed, left % 5 ? 5 : 14);
        if (left % 7 == 0) /* three axes, which only whole arrays' transforms take */
            options = (ceria_convolution_options){{5, 9, 4}, {2, 3, 2}, .edges = options.edges};
        options.input_bits = 8 * (unsigned)((left % 8 + 1) % 3);
        options.output_bits = 8 * (unsigned)((left % 8 + 1) / 3);
        options.maxval = options.output_bits && random_below(&seed, 2) ? 3U << (options.output_bits - 2) : 0;
        const trial made = make_trial(options, &seed);
        const double gain =
            ldexp(2, options.output_bits ? (int)options.output_bits - (int)options.input_bits : 0);
        if (left % 3 == 0 && options.kernel_shape[2] == 1)
            make_separable(&made);
        for (size_t i = 0; i < made.kernel.count; i++)
            put(made.kernel, i, gain * get(made.kernel, i));
        convolve(scheduler, &made);
        check_result(&made, "integers");
        free_trial(&made);
    }
    ceria_close(scheduler);
}

START_TEST(values_that_no_integer_holds_are_clamped) {
    static const double given[] = {NAN, INFINITY, -INFINITY, 1e30, -1e30, 2.5, 3.5, -0.7};
    ceria_scheduler *const scheduler = open_with_isa(_i, 1);
    for (unsigned bits = 8; bits <= 16; bits += 8) {
        const double top = (1U << bits) - 1, wanted[] = {0, top, 0, top, 0, 2, 4, 0};
        const trial made = make_trial(
            (ceria_convolution_options){{1, 100, 1}, {1, 1, 1}, .output_bits = bits}, &(uint64_t){1});
        put(made.kernel, 0, 1);
        for (size_t i = 0; i < made.in.count; i++)
            put(made.in, i, given[i % 8]);
        convolve(scheduler, &made);
        for (size_t i = 0; i < made.out.count; i++)
            ck_assert_double_eq(get(made.out, i), wanted[i % 8]);
        free_trial(&made);
    }
    ceria_close(scheduler);
}

START_TEST(bad_integer_options_are_refused_with_their_cause) {
    static const struct {
        ceria_convolution_options options;
        const char *cause;
    } cases[] = {{{{4}, {1}, .input_bits = 12}, "input_bits is 12"},
                 {{{4}, {1}, .output_bits = 32}, "output_bits is 32"},
                 {{{4}, {1}, .precision = CERIA_DOUBLE, .output_bits = 8}, "needs the precision CERIA_FLOAT"},
                 {{{4}, {1}, .output_bits = 8, .maxval = 256}, "maxval is 256"},
                 {{{4}, {1}, .maxval = 1}, "maxval is 1"}};
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 1);
    const double weight = 1;
    const ceria_view kernel = ceria_wrap_const(scheduler, &weight, sizeof weight);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ceria_error error;
        ck_assert_ptr_null(ceria_convolution_plan(scheduler, &cases[i].options, kernel, &error));
        assert_names(&error, CERIA_INVALID, cases[i].cause);
    }
    ceria_close(scheduler);
}

/* ---- FIR runs ---- */

static void *allocate_aligned(size_t bytes) {
    void *memory = NULL;
    ck_assert_int_eq(posix_memalign(&memory, 64, bytes), 0);
    return memory;
}

/* The signal starts with the first block's history. Every other block gets copies that lie apart. */
static void filter_in_blocks(const fir_needs *needs, values taps, values signal, values out, uint64_t *seed) {
    const fir_sizes sizes = ceria__fir_sizes(needs);
    void *const memory = allocate_aligned(sizes.plan_bytes), *const scratch =
                                                                 allocate_aligned(sizes.scratch_bytes);
    const fir_plan *const plan = ceria__fir_make(needs, taps.data, memory);
    ck_assert_ptr_nonnull(plan);
    const size_t reach = signal.count - out.count, bytes = signal.bytes;
    for (size_t done = 0, count; done < out.count; done += count) {
        count = random_below(seed, 2) ? needs->block : random_below(seed, 3 * needs->block);
        count = count < out.count - done ? count : out.count - done;
        const char *const start = (char *)signal.data + done * bytes;
        const values history = make_values(reach, 0, needs->precision),
                     in = make_values(count, 0, needs->precision);
        memcpy(history.data, start, reach * bytes);
        memcpy(in.data, start + reach * bytes, count * bytes);
        const bool is_apart = random_below(seed, 2);
        ceria__fir_run(plan, is_apart ? history.data : start, is_apart ? in.data : start + reach * bytes,
                       (char *)out.data + done * bytes, count, scratch);
        free(history.data);
        free(in.data);
    }
    free(memory);
    free(scratch);
}

START_TEST(a_fir_filter_takes_blocks_of_any_length) {
    ceria_close(open_with_isa(_i, 1));
    for (uint64_t seed = (uint64_t)_i, left = 60; left > 0; left--) {
        fir_needs needs = {.taps = 1 + random_below(&seed, left % 4 ? 24 : 400), .precision = left % 3 == 0};
        needs.channels = 1 + random_below(&seed, 4);
        needs.block = 1 + random_below(&seed, left % 2 ? 100 : 1000);
        const values taps = noise(needs.taps, 0, needs.precision, &seed);
        const values out = make_values(5 * needs.block + 50, 0, needs.precision);
        const size_t reach = (needs.taps - 1) * needs.channels;
        const values signal = noise(reach + out.count, 0, needs.precision, &seed);
        filter_in_blocks(&needs, taps, signal, out, &seed);
        long double errors = 0, energy = 0;
        for (size_t i = 0; i < out.count; i++) {
            long double sum = 0;
            for (size_t k = 0; k < needs.taps; k++)
                sum += (long double)get(taps, k) * get(signal, reach + i - k * needs.channels);
            errors += (get(out, i) - sum) * (get(out, i) - sum);
            energy += sum * sum;
        }
        const double off = (double)sqrtl(errors / energy) / epsilon_of(needs.precision);
        ck_assert_msg(off <= 3 * sqrt(3), "%zu taps, %zu channels, blocks of %zu: off by %g epsilon",
                      needs.taps, needs.channels, needs.block, off);
        free(taps.data);
        free(out.data);
        free(signal.data);
    }
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, small_and_separable_kernels_are_right, 0, ISA_COUNT);
    tcase_add_loop_test(tests, short_kernels_are_right_up_to_both_ends_of_a_line, 0, ISA_COUNT);
    tcase_add_loop_test(tests, the_smallest_square_kernels_are_right_at_every_width, 0, ISA_COUNT);
    tcase_add_loop_test(tests, large_kernels_are_right_in_pictures_of_several_tiles, 0, ISA_COUNT);
    tcase_add_loop_test(tests, a_kernel_that_is_nearly_separable_keeps_its_difference, 0, 2);
    tcase_add_loop_test(tests, a_separable_kernel_of_whole_numbers_gives_exact_sums, 0, ISA_COUNT);
    tcase_add_loop_test(tests, a_nan_spreads_as_far_as_the_kernel_reaches, 0, ISA_COUNT);
    tcase_add_loop_test(tests, integers_are_read_and_rounded_by_every_method, 0, ISA_COUNT);
    tcase_add_loop_test(tests, values_that_no_integer_holds_are_clamped, 0, ISA_COUNT);
    tcase_add_test(tests, bad_integer_options_are_refused_with_their_cause);
    tcase_add_loop_test(tests, a_fir_filter_takes_blocks_of_any_length, 0, ISA_COUNT);
}
