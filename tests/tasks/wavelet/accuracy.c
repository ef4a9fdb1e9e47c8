/* The line filters and the transforms on the CPU, in each instruction set, against their definitions. */
#include "wavelet_trials.h"

#include <ceria/machine.h>
#include <stdlib.h>

static const char *const instruction_sets[] = {"baseline", "avx2", "avx512"};

static uint64_t scaled(uint64_t count) {
    const char *const scale = getenv("CERIA_TEST_SCALE");
    return scale ? count * strtoul(scale, NULL, 10) : count;
}

START_TEST(random_transforms_follow_the_definition) {
    ceria_limit_isa(instruction_sets[_i], NULL);
    ceria_scheduler *const scheduler = open_for_trials("cpu", 2);
    for (uint64_t i = 0; i < scaled(36); i++) {
        uint64_t seed = 3 * i + (uint64_t)_i, state = seed;
        const wavelet_trial trial = random_trial(1 + i % 3, 2500, &state);
        try_transform(scheduler, &trial, seed);
    }
    ceria_close(scheduler);
}

/* Several tiles along each axis, with padding; the longest filters; no levels, and more than the size has use
 * for. */
static const wavelet_trial special_trials[] = {
    {{9002}, 4, "near_sym_a", "qshift_a", .ext_mode = 4},
    {{4101}, 3, .taps = 64},
    {{6, 2102}, 3, "near_sym_a", "qshift_a", .ext_mode = 4},
    {{266, 67}, 3, "legall", "qshift_c", .ext_mode = 4},
    {{3, 530}, 2, .taps = 64},
    {{70, 38, 2}, 2, "near_sym_a", "qshift_a", .ext_mode = 4},
    {{3, 4, 267}, 3, "near_sym_a", "qshift_b", .ext_mode = 8},
    {{2, 6, 34}, 2, .taps = 64},
    /* Short rows, for which tiles are turned. */
    {{1101, 3}, 4, "near_sym_a", "qshift_a", .ext_mode = 4},
    {{530, 9}, 2, .taps = 40},
    {{37, 75, 3}, 2, "near_sym_a", "qshift_a", .ext_mode = 8},
    {{601, 3, 4}, 3, "antonini", "qshift_b", .ext_mode = 4},
    {{5, 7}, 0, "near_sym_a", "qshift_a", .ext_mode = 4},
    {{5, 2, 3}, 0, "near_sym_a", "qshift_a", .ext_mode = 8},
    {{1, 1}, 12, "near_sym_b", "qshift_d", .ext_mode = 4},
};

START_TEST(special_shapes_follow_the_definition) {
    ceria_scheduler *const scheduler = open_for_trials("cpu", 3);
    for (size_t set = 0; set < 3; set++) {
        ceria_limit_isa(instruction_sets[set], NULL);
        try_transform(scheduler, &special_trials[_i], set);
    }
    ceria_close(scheduler);
}

START_TEST(line_filters_follow_the_definition_with_any_strides) {
    ceria_limit_isa(instruction_sets[_i], NULL);
    ceria_scheduler *const scheduler = open_for_trials("cpu", 2);
    const ceria_task *const tasks[] = {&ceria_colfilter, &ceria_coldfilt, &ceria_colifilt};
    for (uint64_t i = 0; i < scaled(105); i++)
        try_lines(scheduler, tasks[i % 3], i % 5 ? 1500 : 30000, 3 * i + (uint64_t)_i);
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    add_table_test(tests, random_transforms_follow_the_definition, instruction_sets);
    add_table_test(tests, special_shapes_follow_the_definition, special_trials);
    add_table_test(tests, line_filters_follow_the_definition_with_any_strides, instruction_sets);
}
