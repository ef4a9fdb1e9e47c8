/* Atomics and constant tables in kernels. This file is also built with DEVICE set to "opencl". */
#include "scheduler/helpers.h"

#ifndef DEVICE
#define DEVICE "cpu"
#endif

enum { INDICES = 400000 };

/* clang-format off */
CERIA_HELPERS(weighing,
    CERIA_CONSTANT int32_t weights[4] = {3, -1, 4, -2};

    static inline int32_t weight_of(size_t index) { return weights[index % 4]; }

    static inline void multiply(CERIA_GLOBAL uint32_t *place, uint32_t factor) {
        uint32_t old = 1, expected;
        do {
            expected = old;
            old = ceria_atomic_compare_swap_u32(place, expected, expected * factor);
        } while (old != expected);
    }
);

CERIA_KERNEL(tally, (USES(weighing), OUT(int32_t, signs, ATOMIC), OUT(uint32_t, counts, ATOMIC),
                     OUT(float, total, ATOMIC), OUT(uint32_t, tickets, ATOMIC)), {
    ceria_atomic_add_i32(&signs[0], weights[x % 4]);
    ceria_atomic_min_i32(&signs[1], weight_of(x) * (int32_t)x);
    ceria_atomic_max_i32(&signs[2], weight_of(x) * (int32_t)x);
    ceria_atomic_min_u32(&counts[1], (uint32_t)x * 10000 + 5);
    ceria_atomic_max_u32(&counts[2], (uint32_t)x * 10000 + 5);
    multiply(&counts[3], 3);
    ceria_atomic_add_f32(total, 0.5F);
    ceria_atomic_add_u32(&tickets[ceria_atomic_add_u32(&counts[0], 1)], 1);
});
/* clang-format on */

START_TEST(no_update_is_lost) {
    ceria_scheduler *const s = open_with((ceria_options){.workers = 4, .device = DEVICE});
    ck_assert(ceria_has_body(s, DEVICE, &tally));
    int32_t signs[3] = {0};
    uint32_t counts[4] = {0, UINT32_MAX, 0, 1}, product = 1;
    static uint32_t tickets[INDICES];
    float total = 0;
    ceria_spawn(
        s, &(ceria_job){&tally,
                        .out = {ceria_wrap(s, signs, sizeof signs), ceria_wrap(s, counts, sizeof counts),
                                ceria_wrap(s, &total, sizeof total), ceria_wrap(s, tickets, sizeof tickets)},
                        .range = {INDICES}});
    finish(s);
    for (size_t i = 0; i < INDICES; i++) {
        product *= 3;
        if (tickets[i] != 1)
            ck_abort_msg("ticket %zu was drawn %u times", i, tickets[i]);
    }
    const int32_t expected_signs[] = {INDICES, -2 * (INDICES - 1), 4 * (INDICES - 2)};
    const uint32_t expected_counts[] = {INDICES, 5, (INDICES - 1) * 10000U + 5, product};
    ck_assert_mem_eq(signs, expected_signs, sizeof signs);
    ck_assert_mem_eq(counts, expected_counts, sizeof counts);
    ck_assert_float_eq(total, 0.5F * INDICES);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, no_update_is_lost);
}
