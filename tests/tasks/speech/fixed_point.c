/* SREC's stages on extreme values, against arithmetic that is too wide to overflow. */
#include "config.h"
#include "support/random.h"
#include "support/shell.h"

#include <ceria/fixed_point.h>
#include <ceria/task_init.h>
#include <math.h>
#include <string.h>

__extension__ typedef __int128 wide;

enum { SIZE = 7, FRAMES = 40 };
static const char *const devices[] = {"cpu",
#ifdef HAVE_OPENCL
                                      "opencl"
#endif
};

#define WRAP(array) ceria_wrap(s, array, sizeof(array))

static wide within(wide value, wide least, wide most) {
    return value < least ? least : value > most ? most : value;
}

static wide saturate(wide value) {
    return within(value, -INT32_MAX, INT32_MAX);
}

static wide down(wide value, int64_t shift) {
    const wide unit = (wide)1 << (shift < 100 ? shift : 100);
    return (value + (value < 0 ? -unit : unit) / 2) / unit;
}

static wide logarithm(wide energy, wide offset, int64_t shift) {
    const wide value =
        within(energy + (shift > 0 ? down(offset, shift)
                                   : saturate(offset * ((wide)1 << (-shift < 60 ? -shift : 60)))),
               1, INT32_MAX);
    const int excess = value < 4096 ? 0 : ilogb((double)value) + 1 - 12;
    return saturate((wide)710 * (shift + excess) +
                    (wide)floor(1024 * log((double)down(value, excess)) + 0.5));
}

static void fill(uint64_t *seed, int32_t *values, size_t count, unsigned most_bits) {
    static const int32_t extremes[] = {INT32_MIN, INT32_MAX, -INT32_MAX, 0, 4095, 4096, 8191};
    for (size_t i = 0; i < count; i++)
        values[i] = most_bits == 32 && random_below(seed, 4) == 0
                        ? extremes[random_below(seed, 7)]
                        : (int32_t)((int64_t)random_bits(seed) >> (63 - random_below(seed, most_bits)));
}

static ceria_scheduler *open_on(const char *device) {
    ceria_error error;
    ceria_scheduler *const s =
        ceria_open(&(ceria_options){.tasks = ceria_task_init, .device = device}, &error);
    ck_assert_msg(s, "%s", error.message);
    return s;
}

static void check_logarithms(ceria_scheduler *s, uint64_t seed) {
    int32_t energies[FRAMES * SIZE], offsets[SIZE], shifts[FRAMES], logs[FRAMES * SIZE];
    fill(&seed, energies, sizeof energies / sizeof *energies, 32);
    fill(&seed, offsets, SIZE, 32);
    fill(&seed, shifts, FRAMES, seed % 3 ? 7 : 32);
    const ceria_job job = {.name = "MEL_LOG_LOOKUP",
                           .in = {WRAP(energies), WRAP(offsets), WRAP(shifts), ceria_log_table(s)},
                           .out = {WRAP(logs)},
                           .range = {SIZE, FRAMES}};
    ceria_spawn(s, &job);
    ck_assert_int_eq(ceria_wait_all(s, NULL), CERIA_OK);
    for (size_t i = 0; i < sizeof logs / sizeof *logs; i++)
        if (logs[i] != logarithm(energies[i], offsets[i % SIZE], shifts[i / SIZE]))
            ck_abort_msg("%d with offset %d and shift %d gave %d", energies[i], offsets[i % SIZE],
                         shifts[i / SIZE], logs[i]);
    for (size_t i = 0; i < 5; i++)
        ceria_free(s, i < 4 ? job.in[i] : job.out[0]);
}

static void check_transform(ceria_scheduler *s, uint64_t seed, bool is_inverse, bool do_shift) {
    int32_t frames[FRAMES * SIZE], factors[SIZE * SIZE], offsets[SIZE], results[FRAMES * SIZE];
    const unsigned bits = seed % 3 ? 32 : 9;
    const ceria_linear_transform_params params = {(unsigned)random_below(&seed, bits + 1), do_shift};
    fill(&seed, frames, sizeof frames / sizeof *frames, bits);
    fill(&seed, factors, sizeof factors / sizeof *factors, bits);
    fill(&seed, offsets, SIZE, bits);
    const ceria_job job = {.name = is_inverse ? "INVERSE_TRANSFORM" : "LINEAR_TRANSFORM",
                           .in = {WRAP(frames), WRAP(factors), WRAP(offsets)},
                           .out = {WRAP(results)},
                           .params = &params,
                           .range = {SIZE, FRAMES}};
    ceria_spawn(s, &job);
    ck_assert_int_eq(ceria_wait_all(s, NULL), CERIA_OK);
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        const int32_t *const x = frames + i / SIZE * SIZE, *const row = factors + i % SIZE * SIZE;
        wide sum = 0;
        for (size_t j = 0; j < SIZE; j++)
            sum += row[j] * (is_inverse && do_shift ? saturate((wide)x[j] - offsets[j]) : x[j]);
        sum = saturate(down(sum, params.shift));
        if (results[i] != (do_shift ? within(sum + (is_inverse ? 0 : offsets[i % SIZE]), 0, 255) : sum))
            ck_abort_msg("%s with shift %u gave %d for %.0f", job.name, params.shift, results[i],
                         (double)sum);
    }
    for (size_t i = 0; i < 4; i++)
        ceria_free(s, i < 3 ? job.in[i] : job.out[0]);
}

START_TEST(results_are_exact_or_saturate) {
    ceria_scheduler *const s = open_on(devices[_i]);
    for (uint64_t seed = 0; seed < 60; seed++) {
        check_logarithms(s, seed);
        check_transform(s, seed, seed % 2, seed % 4 / 2);
    }
    ceria_close(s);
}
END_TEST

START_TEST(a_table_too_small_for_the_range_is_refused) {
    static const char *const names[] = {"offsets", "shifts", "table", "factors", "offsets"};
    ceria_scheduler *const s = open_on("cpu");
    const size_t sizes[] = {12, 8, 8194, 36, 12};
    ceria_view views[5];
    for (int i = 0; i < 5; i++)
        views[i] = ceria_alloc(s, sizes[i] - (i == _i ? 2 : 0));
    const ceria_view in = ceria_alloc(s, 24), out = ceria_alloc(s, 24);
    ceria_spawn(s, &(ceria_job){&ceria_mel_log_lookup, .in = {in, views[0], views[1], views[2]}, .out = {out},
                                .range = {3, 2}});
    ceria_spawn(s, &(ceria_job){&ceria_inverse_transform, .in = {in, views[3], views[4]}, .out = {out},
                                .params = &(ceria_inverse_transform_params){.shift = 1}, .range = {3, 2}});
    ceria_error error;
    ck_assert_int_eq(ceria_wait_all(s, &error), CERIA_INVALID);
    ck_assert_msg(strstr(error.message, names[_i]), "%s", error.message);
    ceria_close(s);
}
END_TEST

START_TEST(a_real_matrix_gets_the_most_bits_that_fit) {
    int32_t factors[4] = {0};
    unsigned shift = 0;
    ceria_error error;
    assert_ok(ceria_fixed_matrix((double[]){0.75, 0.25, -0.5 - 0x1p-15, 1}, 2, factors, &shift, &error),
              error);
    ck_assert_uint_eq(shift, 14);
    ck_assert_int_eq(memcmp(factors, (int32_t[]){12288, 4096, -8193, 16384}, sizeof factors), 0);
    ck_assert_int_eq(ceria_fixed_matrix((double[]){1, 0, 32767, -1}, 2, factors, &shift, &error),
                     CERIA_INVALID);
    ck_assert_ptr_nonnull(strstr(error.message, "row 1"));
    ck_assert_int_eq(ceria_fixed_matrix((double[]){NAN}, 1, factors, &shift, &error), CERIA_INVALID);
}
END_TEST

START_TEST(the_examples_features_hold_its_bands) {
    ck_assert_str_eq(
        assert_shell("eight-bit-features | grep -c '^[0-9a-f]\\{46\\} .* within [01]\\.. dB$'").out, "6\n");
}
END_TEST

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, results_are_exact_or_saturate, devices);
    tcase_add_loop_test(tests, a_table_too_small_for_the_range_is_refused, 0, 5);
    tcase_add_test(tests, a_real_matrix_gets_the_most_bits_that_fit);
    tcase_add_test(tests, the_examples_features_hold_its_bands);
}
