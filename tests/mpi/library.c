/* The task library on several ranks, against the same calls in one process. */
#include "scenarios.h"
#include "support/random.h"

#include <ceria/filter.h>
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
                                  .band = (ceria_band)random_below(&state, 3),
                                  .shape = (ceria_shape)random_below(&state, 3),
                                  .cutoff = 0.11,
                                  .upper_cutoff = 0.37,
                                  .stretch = random_below(&state, 3) == 0},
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
        const uint8_t value = (uint8_t)random_bits(&seed);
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

static void the_filter_is_that_of_one_process(void) {
    /* Fewer rows than ranks, one column, and primes for Rader and Bluestein. */
    static const size_t sizes[][2] = {{1, 1},  {40, 1},   {33, 2},   {7, 3},    {1, 50},  {64, 64},
                                      {17, 5}, {50, 131}, {101, 37}, {20, 263}, {96, 100}};
    ceria_scheduler *const s = open_team((ceria_options){0}), *const alone = ceria_open(
                                                                  &(ceria_options){.workers = 1}, NULL);
    uint64_t seed = 1000 * rank_count;
    for (size_t set = 0; set < COUNT(instruction_sets); set++) {
        setenv("CERIA_ISA", instruction_sets[set], 1);
        for (size_t i = 0; i < COUNT(sizes); i++)
            compare_filtering(s, alone, sizes[i][0], sizes[i][1], seed++);
    }
    unsetenv("CERIA_ISA");
    ceria_close(alone);
    ceria_close(s);
}

const scenario library_scenarios[] = {SCENARIO(the_filter_is_that_of_one_process, 1), {0}};
