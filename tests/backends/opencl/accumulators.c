/* ACCUMULATE on the machine's OpenCL device. One kernel has all forms, since each build is slow. */
#include "scheduler/helpers.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>

/* clang-format off */
CERIA_HELPERS(ranking,
    typedef struct { uint32_t code, index; } entry;
    static inline entry best(entry a, entry b) {
        return b.code > a.code || (b.code == a.code && b.index < a.index) ? b : a;
    }
    static inline entry best_identity(void) { return (entry){0, UINT32_MAX}; });

CERIA_KERNEL(survey, (USES(ranking), IN(uint16_t, codes, OWN_ELEMENT), OUT(uint16_t, halves, OWN_ELEMENT, OVERWRITES),
                      ACCUMULATE(float, sum, add, OVERWRITES), ACCUMULATE(uint32_t, table, add),
                      ACCUMULATE(entry, top, best), PARAM(uint32_t, side)), {
    const size_t i = (z * height + y) * width + x;
    halves[i] = codes[i] / 2;
    *sum += 0.1F * codes[i];
    if (codes[i] % 5 == 0)
        return;
    CERIA_GLOBAL uint32_t *row = table + codes[i] / side % side * table_pitch;
    row[codes[i] % side]++;
    *top = best(*top, (entry){codes[i], (uint32_t)i});
});
/* clang-format on */

enum { MOST = 3 << 20, PITCH = 260 };

static const struct {
    size_t range[3];
    uint32_t side;
} cases[] = {{{1, 1, 1}, 1},     {{MOST - 1, 1, 1}, 1}, {{70001, 1, 1}, 16}, {{333, 517, 1}, 256},
             {{17, 31, 201}, 3}, {{1, 5000, 1}, 2},     {{0, 5, 1}, 4}};

static uint16_t codes[MOST], halves[MOST];

typedef struct result {
    _Alignas(8) entry top;
    float sum;
    uint32_t table[PITCH][PITCH];
} result;

static void survey_twice(ceria_scheduler *s, size_t number, result *got) {
    const size_t *const range = cases[number].range, bytes = range[0] * range[1] * range[2] * sizeof *codes;
    const size_t side = cases[number].side;
    const ceria_view views[] = {ceria_wrap_const(s, codes, bytes), ceria_wrap(s, halves, bytes),
                                ceria_wrap(s, got, sizeof *got)};
    const ceria_view table =
        ceria_matrix(ceria_slice(views[2], offsetof(result, table), sizeof got->table), sizeof *got->table);
    memset(got, 0, sizeof *got);
    got->sum = NAN;
    got->top = best_identity();
    for (size_t round = 0; round < 2; round++)
        ceria_spawn(
            s, &(ceria_job){&survey, .in = {views[0]},
                            .out = {views[1], ceria_slice(views[2], offsetof(result, sum), sizeof got->sum),
                                    ceria_tile(table, 8, 1, side * 4, side),
                                    ceria_slice(views[2], offsetof(result, top), sizeof got->top)},
                            .params = &(survey_params){cases[number].side},
                            .range = {range[0], range[1], range[2]}});
    for (size_t i = 0; i < COUNT(views); i++)
        ceria_free(s, views[i]);
    finish(s);
}

static void check_case(ceria_scheduler *s, size_t number) {
    static result got, again, want;
    const size_t count = cases[number].range[0] * cases[number].range[1] * cases[number].range[2];
    const uint32_t side = cases[number].side;
    survey_twice(s, number, &got);
    survey_twice(s, number, &again);
    ck_assert_mem_eq(&got, &again, sizeof got);
    memset(&want, 0, sizeof want);
    want.top = best_identity();
    double sum = 0;
    size_t wrong = 0;
    for (uint32_t i = 0; i < count; i++) {
        wrong += halves[i] != codes[i] / 2;
        sum += 0.1 * codes[i];
        if (codes[i] % 5 == 0)
            continue;
        want.table[1 + codes[i] / side % side][2 + codes[i] % side] += 2;
        want.top = codes[i] > want.top.code ? (entry){codes[i], i} : want.top;
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_double_le(fabs(got.sum - sum), 1e-5 * sum);
    ck_assert(got.top.code == want.top.code && got.top.index == want.top.index);
    ck_assert_mem_eq(got.table, want.table, sizeof got.table);
}

START_TEST(a_device_accumulates_with_the_same_bits_on_every_run) {
    uint64_t state = 1;
    for (size_t i = 0; i < MOST; i++)
        codes[i] = (uint16_t)random_bits(&state);
    for (size_t streams = 0; streams < 2; streams++) {
        ceria_scheduler *const s = open_with(
            (ceria_options){.device = "opencl", .workers = 2, .device_memory = streams ? 600000 : 0});
        ck_assert(ceria_has_body(s, "opencl", &survey));
        for (size_t i = 0; i < COUNT(cases); i++)
            check_case(s, i);
        ceria_close(s);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_device_accumulates_with_the_same_bits_on_every_run);
}
