/* The same trials on the first OpenCL device. Under Oclgrind there are only a few small ones. */
#include "wavelet_trials.h"

#include <stdlib.h>

static const ceria_task *const line_tasks[] = {&ceria_colfilter, &ceria_coldfilt, &ceria_colifilt};

/* More than one work-group in a row, and in a column, with padding. */
static const wavelet_trial small_trials[] = {
    {{301}, 2, .taps = 64},
    {{3, 131}, 2, "near_sym_a", "qshift_a", .ext_mode = 4},
    {{19, 3}, 2, "near_sym_a", "qshift_a", .ext_mode = 4},
    {{2, 1, 3}, 2, "legall", .ext_mode = 8, .taps = 2},
};

START_TEST(a_device_follows_the_definitions) {
    ceria_scheduler *const scheduler = open_for_trials("opencl", 1);
    const bool is_simulated = getenv("IS_SIMULATED");
    for (size_t i = 0; i < sizeof small_trials / sizeof *small_trials; i++)
        try_transform(scheduler, &small_trials[i], i);
    for (uint64_t seed = 0; seed < (is_simulated ? 1 : 45); seed++)
        try_lines(scheduler, line_tasks[2 - seed % 3], is_simulated ? 100 : 2000, seed);
    for (uint64_t seed = 0, state = 0; seed < 24 && !is_simulated; seed++) {
        const wavelet_trial trial = random_trial(1 + seed % 3, 2000, &state);
        try_transform(scheduler, &trial, seed);
    }

    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_device_follows_the_definitions);
}
