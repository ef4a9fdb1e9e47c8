/* The task library on several ranks, against the same calls in one process. */
#include "scenarios.h"
#include "support/random.h"

#include <ceria/fft.h>
#include <ceria/filter.h>
#include <ceria/machine.h>
#include <ceria/reduce.h>
#include <ceria/reshape.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const instruction_sets[] = {"baseline", "avx2", "avx512"};

/* Mostly the share that the library works on, but any placing must do. */
static ceria_view place(ceria_scheduler *s, size_t rows, size_t row_bytes, uint64_t *state) {
    switch (random_below(state, 8)) {
    case 0:
        return ceria_matrix(ceria_alloc(s, rows * row_bytes), row_bytes);
    case 1:
        return ceria_matrix(ceria_alloc_on(s, 1, rows * row_bytes), row_bytes);
    case 2:
        return ceria_alloc_spread(s, rows, row_bytes, 5);
    default:
        return ceria_alloc_spread(s, rows, row_bytes, 0);
    }
}

static double sample_at(const void *samples, ceria_sample sample, size_t index) {
    if (sample == CERIA_F32)
        return ((const float *)samples)[index];
    return sample == CERIA_U16 ? ((const uint16_t *)samples)[index] : ((const uint8_t *)samples)[index];
}

typedef struct filtering {
    ceria_filter_options options;
    bool is_spectrum, is_in_place;
    uint64_t seed;
    size_t in_row_bytes, out_row_bytes;
    const void *input;
} filtering;

/* Leaves the rank's rows in `result`. */
static void run_filtering(ceria_scheduler *s, const filtering *work, void *result) {
    uint64_t state = work->seed;
    const size_t height = work->options.picture.height;
    const ceria_view in = place(s, height, work->in_row_bytes, &state);
    const ceria_view out = work->is_in_place ? in : place(s, height, work->out_row_bytes, &state);
    fill_share(s, in, work->input);
    if (work->is_spectrum) {
        expect_ok(ceria_spectrum_spawn(s, &work->options.picture, 0, in, out, &error));
    } else {
        ceria_filter *const filter = ceria_filter_plan(s, &work->options, &error);
        expect_that(filter, "%s", error.message);
        expect_ok(ceria_filter_spawn(filter, in, out, &error));
        ceria_filter_free(filter);
    }
    fetch_share(s, out, result);
    ceria_free(s, in);
    if (!work->is_in_place)
        ceria_free(s, out);
}

static filtering choose_filtering(size_t width, size_t height, uint64_t seed) {
    uint64_t state = seed;
    const size_t channels = random_below(&state, 2) ? 1 : 1 + random_below(&state, 4);
    filtering work = {.options = {.picture = {width, height, channels, channels % 2 == 0,
                                              (ceria_sample)random_below(&state, 3)},
                                  .output = random_below(&state, 3) ? CERIA_U8 : CERIA_F32,
                                  .band = (ceria_band)random_below(&state, CERIA_FLATTEN + 1),
                                  .shape = (ceria_shape)random_below(&state, 3),
                                  .cutoff = 0.11,
                                  .upper_cutoff = 0.37,
                                  .stretch = random_below(&state, 3) == 0,
                                  .edges = random_below(&state, 3) ? CERIA_EDGES_MIRROR : CERIA_EDGES_WRAP},
                      .is_spectrum = random_below(&state, 5) == 0,
                      .seed = random_bits(&state)};
    work.options.output = work.is_spectrum ? CERIA_F32 : work.options.output;
    work.is_in_place = !work.is_spectrum && work.options.output == work.options.picture.sample;
    work.in_row_bytes = width * channels * ceria_sample_bytes(work.options.picture.sample);
    work.out_row_bytes = width * (work.is_spectrum ? 1 : channels) * ceria_sample_bytes(work.options.output);
    return work;
}

static void compare_filtering(ceria_scheduler *s, ceria_scheduler *alone, size_t width, size_t height,
                              uint64_t seed) {
    filtering work = choose_filtering(width, height, seed);
    const ceria_sample sample = work.options.picture.sample, output = work.options.output;
    char *const input = malloc(height * work.in_row_bytes),
                *const expected = malloc(height * work.out_row_bytes),
                *const actual = malloc(height * work.out_row_bytes);
    expect(input && expected && actual);
    for (size_t i = 0; i < height * work.in_row_bytes / ceria_sample_bytes(sample); i++) {
        /* A colour is only as accurate as it is visible, so alpha stays high. */
        const bool is_alpha = work.options.picture.alpha && (i + 1) % work.options.picture.channels == 0;
        const uint8_t value = (uint8_t)(random_bits(&seed) | (is_alpha ? 0x80 : 0));
        if (sample == CERIA_F32)
            ((float *)input)[i] = value;
        else if (sample == CERIA_U16)
            ((uint16_t *)input)[i] = value;
        else
            ((uint8_t *)input)[i] = value;
    }
    work.input = input;
    run_filtering(alone, &work, expected);
    run_filtering(s, &work, memcpy(actual, expected, height * work.out_row_bytes));

    /* Other rows share a transform, so floats differ by their rounding errors. */
    const size_t count = height * work.out_row_bytes / ceria_sample_bytes(output);
    double peak = 255;
    for (size_t i = 0; i < count; i++)
        peak = fmax(peak, fabs(sample_at(expected, output, i)));
    for (size_t i = 0; i < count; i++)
        expect_that(fabs(sample_at(actual, output, i) - sample_at(expected, output, i)) <=
                        (output == CERIA_F32 ? 2e-6 * peak : 1),
                    "%zux%zu: sample %zu is %g, not %g", width, height, i, sample_at(actual, output, i),
                    sample_at(expected, output, i));
    free(input);
    free(expected);
    free(actual);
}

static void a_rank_runs_a_filter_by_itself(void) {
    enum { WIDTH = 70, HEIGHT = 50 };
    ceria_scheduler *const s = open_team((ceria_options){0});
    const ceria_filter_options options = {
        .picture = {.width = WIDTH, .height = HEIGHT}, .band = CERIA_LOW_PASS, .sigma = 1};
    ceria_filter *const filter = ceria_filter_plan(s, &options, &error);
    expect_that(filter, "%s", error.message);
    uint8_t pixels[HEIGHT][WIDTH];
    for (size_t run = 0; run <= ceria_rank(s); run++) {
        for (size_t y = 0; y < HEIGHT; y++)
            memset(pixels[y], y < HEIGHT / 2 ? 0 : 200, WIDTH);
        expect_ok(ceria_filter_run(filter, pixels, pixels, &error));
        expect(pixels[0][0] == 0 && pixels[HEIGHT / 2][9] == 140 && pixels[HEIGHT - 1][WIDTH - 1] == 200);
    }
    ceria_filter_free(filter);
    expect_ok(ceria_wait_all(s, &error));
    ceria_close(s);
}

static void a_nan_in_one_share_fails_a_filter_on_every_rank(void) {
    enum { SIDE = 40 };
    static float samples[SIDE][SIDE];
    samples[SIDE - 1][3] = NAN;
    ceria_scheduler *const s = open_team((ceria_options){0});
    const ceria_filter_options options = {.picture = {SIDE, SIDE, .sample = CERIA_F32}, .sigma = 1};
    ceria_filter *const filter = ceria_filter_plan(s, &options, &error);
    const ceria_view in = ceria_alloc_spread(s, SIDE, sizeof *samples, 0);
    fill_share(s, in, samples);
    expect_ok(ceria_filter_spawn(filter, in, ceria_alloc_spread(s, SIDE, SIDE, 0), &error));
    ceria_filter_free(filter);
    expect(ceria_wait_all(s, &error) == CERIA_INVALID &&
           strstr(error.message, "row 39 of the picture has a NaN"));
    ceria_close(s);
}

static void the_filter_is_that_of_one_process(void) {
    /* Fewer rows than ranks, one column, and primes for Rader and Bluestein. */
    static const size_t sizes[][2] = {{1, 1},  {40, 1},   {33, 2},   {7, 3},    {1, 50},  {64, 64},
                                      {17, 5}, {50, 131}, {101, 37}, {20, 263}, {96, 100}};
    ceria_scheduler *const s = open_team((ceria_options){0}), *const alone = ceria_open(
                                                                  &(ceria_options){.workers = 1}, NULL);
    uint64_t seed = 1000 * rank_count;
    for (size_t set = 0; set < COUNT(instruction_sets); set++) {
        ceria_limit_isa(instruction_sets[set], NULL);
        for (size_t i = 0; i < COUNT(sizes); i++)
            compare_filtering(s, alone, sizes[i][0], sizes[i][1], seed++);
    }
    ceria_limit_isa(NULL, NULL);
    ceria_close(alone);
    ceria_close(s);
}

static void a_transposition_is_one_exchange(void) {
    static const size_t shapes[][3] = {
        {64, 64, 4}, {37, 101, 1}, {2, 50, 8}, {70, 3, 3}, {301, 200, 2}}; /* rows, columns, bytes */
    ceria_scheduler *const s = open_team((ceria_options){0});
    uint64_t state = rank_count;
    for (size_t i = 0; i < COUNT(shapes); i++) {
        const size_t rows = shapes[i][0], columns = shapes[i][1], size = shapes[i][2],
                     bytes = rows * columns * size;
        uint8_t *const source = malloc(3 * bytes), *const expected = source + bytes,
                       *const actual = expected + bytes;
        expect(source);
        for (size_t at = 0; at < bytes; at++)
            expected[(at / size % columns * rows + at / size / columns) * size + at % size] = source[at] =
                (uint8_t)random_bits(&state);
        const ceria_view from = ceria_alloc_spread(s, rows, columns * size, 0),
                         to = ceria_alloc_spread(s, columns, rows * size, 0);
        fill_share(s, from, source);
        const ceria_permute_options options = {
            .source = {.rank = 2, .extent = {(int64_t)rows, (int64_t)columns}, .element_bytes = size},
            .row_major = true};
        ceria_reshaper *const plan = ceria_permute_plan(s, &options, &error);
        const ceria_mpi_traffic before = ceria_mpi_count_traffic(s);
        expect_ok(ceria_reshape_spawn(plan, from, (ceria_view){0}, to, &error));
        ceria_reshape_free(plan);
        fetch_share(s, to, memcpy(actual, expected, bytes));
        expect(memcmp(actual, expected, bytes) == 0);
        const ceria_mpi_traffic after = ceria_mpi_count_traffic(s);
        const size_t piece = ceria_even_share(rows, 0, rank_count).count *
                             ceria_even_share(columns, 0, rank_count).count * size;
        expect_count(after.messages, 0);
        expect_count(after.collectives - before.collectives, rank_count > 1);
        expect_count(after.collective_bytes - before.collective_bytes, (rank_count - 1) * piece);
        free(source);
    }
    ceria_close(s);
}

/* Appends digits, so the order of the operands shows. */
CERIA_HELPERS(
    numerals, typedef struct { uint64_t value, scale; } numeral;
    static inline numeral append(numeral a, numeral b) {
        const numeral both = {a.value * b.scale + b.value, a.scale * b.scale};
        return both;
    });
CERIA_REDUCTION(
    read_digits, numeral, append, CERIA_IN_ORDER,
    (USES(numerals), IN(int32_t, digits, OWN_ELEMENT), PARAM(uint64_t, base)), {
        const numeral digit = {(uint64_t)digits[(z * height + y) * digits_pitch + x] + x + y + z, base};
        return digit;
    });

static void a_reduction_is_one_gather(void) {
    enum { WIDTH = 50, HEIGHT = 12, DEPTH = 3 };
    static const size_t ranges[][2][3] = {{{WIDTH, HEIGHT, DEPTH}, {0, 0, 0}},
                                          {{40, 9, 1}, {3, 2, 1}},
                                          {{47, 1, 1}, {1, 11, 2}},
                                          {{2, 1, 1}, {0, 0, 0}},
                                          {{5, 3, 2}, {45, 9, 1}}};
    static int32_t digits[DEPTH][HEIGHT][WIDTH];
    uint64_t state = 7;
    for (size_t i = 0; i < sizeof digits / sizeof(int32_t); i++)
        digits[i / WIDTH / HEIGHT][i / WIDTH % HEIGHT][i % WIDTH] = (int32_t)random_below(&state, 10);
    ceria_scheduler *const s = open_team((ceria_options){0});
    const ceria_view in = ceria_alloc_spread(s, (size_t)DEPTH * HEIGHT, sizeof **digits, 0);
    fill_share(s, in, digits);
    for (size_t i = 0; i < COUNT(ranges); i++) {
        const size_t *const extent = ranges[i][0], *const origin = ranges[i][1];
        numeral actual = {0, 0}, expected = {42, 1};
        const ceria_reduce_options options = {.reduction = &read_digits,
                                              .extent = {extent[0], extent[1], extent[2]},
                                              .origin = {origin[0], origin[1], origin[2]},
                                              .width = WIDTH,
                                              .height = HEIGHT,
                                              .initial = &expected,
                                              .params = &(read_digits_params){101}};
        const ceria_view result = ceria_wrap(s, &actual, sizeof actual);
        expect_ok(ceria_reduce_spawn(s, &options, &in, result, &error));
        ceria_free(s, result);
        expect_ok(ceria_wait_all(s, &error));
        for (size_t z = origin[2]; z < origin[2] + extent[2]; z++)
            for (size_t y = origin[1]; y < origin[1] + extent[1]; y++)
                for (size_t x = origin[0]; x < origin[0] + extent[0]; x++)
                    expected.value = expected.value * 101 + (uint64_t)digits[z][y][x] + x + y + z;
        expect_count(actual.value, expected.value);
    }
    ceria_close(s);

    ceria_scheduler *const counted = open_team((ceria_options){0});
    const ceria_view numbers = ceria_alloc_spread(counted, 1000, sizeof(int32_t), 0),
                     sum = ceria_alloc(counted, sizeof(int64_t));
    const ceria_view line = ceria_slice(numbers, 0, 1000 * sizeof(int32_t));
    expect_ok(ceria_reduce_spawn(
        counted, &(ceria_reduce_options){.reduction = &ceria_sum_i32, .extent = {1000}}, &line, sum, &error));
    expect_ok(ceria_wait_all(counted, &error));
    const ceria_mpi_traffic traffic = ceria_mpi_count_traffic(counted);
    expect_count(traffic.messages, 0);
    expect_count(traffic.collectives, rank_count > 1);
    expect_count(traffic.collective_bytes, (rank_count - 1) * sizeof(int64_t));
    ceria_close(counted);
}

static void a_mean_over_an_infinity_is_infinite(void) {
    enum { VALUES = 90 };
    ceria_scheduler *const s = open_team((ceria_options){0});
    const ceria_view rows = ceria_alloc_spread(s, VALUES, sizeof(double), 0),
                     line = ceria_slice(rows, 0, VALUES * sizeof(double));
    ceria_moments got;
    const ceria_view result = ceria_wrap(s, &got, sizeof got);
    for (size_t place = 0; place < VALUES; place += 29) {
        double values[VALUES] = {1, 2, 3};
        values[place] = place % 2 ? -INFINITY : INFINITY;
        fill_share(s, rows, values);
        expect_ok(ceria_reduce_spawn(
            s, &(ceria_reduce_options){.reduction = &ceria_moments_f64, .extent = {VALUES}}, &line, result,
            &error));
        expect_ok(ceria_wait_all(s, &error));
        expect_that(got.mean == values[place] && isnan(got.variance), "the mean is %g", got.mean);
    }
    ceria_close(s);
}

/* Left to itself, the first rank would make other tables and jobs than the rest. Its processor is the weaker
 * one, and it has more workers. */
static void ranks_on_different_machines_make_the_same_plans(void) {
    enum { VALUES = 1 << 18 };
    const ceria_machine own = *ceria_get_machine(), small = {own.isa, 8 << 10, 16 << 10, 64 << 10, 2, 2};
    if (rank == 0) {
        ceria_set_caches(&small);
        expect_ok(ceria_limit_isa("baseline", &error));
    }
    ceria_scheduler *const s = open_team((ceria_options){.workers = rank == 0 ? 3 : 1});
    expect_count(ceria_get_machine()->l2_bytes, small.l2_bytes);
    expect_count(ceria_get_machine()->isa, CERIA_ISA_BASELINE);
    const ceria_view values = ceria_alloc(s, VALUES * sizeof(float[2]));
    float(*const data)[2] = ceria_acquire(s, values, &error);
    data[0][0] = 1;
    ceria_fft *const plan =
        ceria_fft_plan(s, &(ceria_fft_options){.shape = {VALUES}, .in_place = true, .device = "cpu"}, &error);
    expect_ok(ceria_fft_spawn(plan, values, values, &error));
    ceria_fft_free(plan);
    expect(ceria_acquire(s, values, &error) && fabsf(data[VALUES - 1][0] - 1) < 1e-5F);
    ceria_close(s);
    ceria_set_caches(&own);
    expect_ok(ceria_limit_isa(instruction_sets[own.isa], &error));
}

const scenario library_scenarios[] = {SCENARIO(a_mean_over_an_infinity_is_infinite, 1),
                                      SCENARIO(ranks_on_different_machines_make_the_same_plans, 1),
                                      SCENARIO(the_filter_is_that_of_one_process, 1),
                                      SCENARIO(a_rank_runs_a_filter_by_itself, 1),
                                      SCENARIO(a_nan_in_one_share_fails_a_filter_on_every_rank, 1),
                                      SCENARIO(a_transposition_is_one_exchange, 1),
                                      SCENARIO(a_reduction_is_one_gather, 1),
                                      {0}};
