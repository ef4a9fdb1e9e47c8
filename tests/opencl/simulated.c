/* The filter's kernels under Oclgrind, which finds the races and stray accesses that real devices hide.
 * It compiles quickly and runs slowly, so these are many small pictures. oclgrind.sh starts this program. */
#include "trial.h"

#include "fft/device/fft_plan.h"
#include "support/random.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static char log_path[] = "/tmp/ceria-oclgrind-XXXXXX", findings[1000];

static ceria_scheduler *open_simulator(void) {
    ck_assert_int_eq(close(mkstemp(log_path)), 0);
    setenv("OCLGRIND_LOG", log_path, 1);
    return open_opencl();
}

static const char *close_for_findings(ceria_scheduler *scheduler) {
    ceria_close(scheduler);
    FILE *const log = fopen(log_path, "r");
    ck_assert_ptr_nonnull(log);
    findings[fread(findings, 1, sizeof findings - 1, log)] = '\0';
    fclose(log);
    unlink(log_path);
    return findings;
}

CERIA_KERNEL(collide, (OUT(int, out)), { out[0] += (int)x; });

START_TEST(the_simulator_reports_a_race) {
    ceria_scheduler *const scheduler = open_simulator();
    ceria_error error;
    ceria_spawn(scheduler, &(ceria_job){.task = &collide, .out = {ceria_alloc(scheduler, 4)}, .range = {3}});
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ck_assert_ptr_nonnull(strstr(close_for_findings(scheduler), "data race"));
}

typedef struct small_case {
    size_t width, height, local_bytes, max_group_size;
} small_case;

static const small_case cases[] = {
    {1, 1, 0, 8},    {1, 7, 0, 8},      {2, 2, 0, 8},     {19, 17, 0, 8},    {143, 9, 0, 32},
    {23, 90, 0, 32}, {280, 3, 1400, 0}, {4, 47, 600, 16}, {512, 1, 0, 0},    {720, 2, 500, 8},
    {67, 5, 200, 4}, {3, 71, 200, 4},   {138, 3, 500, 4}, {1, 1000, 200, 2},
};

static void check_small_case(small_case small, int kind) {
    const ceria_filter_options options = {.picture = {small.width, small.height, .sample = CERIA_F32},
                                          .output = CERIA_F32,
                                          .band = kind % 3,
                                          .shape = kind / 3 % 3};
    ceria_scheduler *const scheduler = open_simulator();
    check_trial(scheduler, &(filter_trial){options, .local_bytes = small.local_bytes,
                                           .max_group_size = small.max_group_size, .margin = kind % 2,
                                           .in_place = kind % 4 == 0});
    ck_assert_str_eq(close_for_findings(scheduler), "");
}

START_TEST(each_kind_of_plan_is_right_and_free_of_races) {
    check_small_case(cases[_i], _i);
}

START_TEST(the_cases_reach_every_kind_of_plan) {
    enum { SPLIT = 1, CHIRPED = 2, LONG = 4, LONG_CHIRPED = 8, CHIRPED_BLOCKS = 16, DEEP = 32, ALL = 63 };
    unsigned seen = 0;
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        const small_case *const small = &cases[i / 2];
        const ceria_device_info device = {.local_bytes = small->local_bytes ? small->local_bytes : 32 << 10,
                                          .max_group_size =
                                              small->max_group_size ? small->max_group_size : 1024};
        device_fft fft;
        ck_assert(ceria__device_fft_design(&fft, i % 2 ? small->height : small->width, i % 2 ? 1 : 4, &device,
                                           NULL) == CERIA_OK);
        const bool is_chirped = fft.line.size > fft.line.length;
        seen |= (fft.line.split ? SPLIT : 0) | (fft.outer_stages > 1 ? DEEP : 0);
        if (device_fft_is_long(&fft))
            seen |= fft.size > fft.length ? LONG_CHIRPED
                    : is_chirped          ? CHIRPED_BLOCKS
                    : fft.line.stages > 1 ? LONG
                                          : 0;
        else if (is_chirped)
            seen |= CHIRPED;
    }
    ck_assert_uint_eq(seen, ALL);
}

START_TEST(random_sizes_on_random_devices_are_right_and_free_of_races) {
    uint64_t state = (uint64_t)_i;
    const size_t along = 1 + random_below(&state, 300), across = 1 + random_below(&state, 6);
    const size_t local_bytes = (size_t)200 << random_below(&state, 6);
    check_small_case((small_case){_i % 2 ? along : across, _i % 2 ? across : along, local_bytes,
                                  1 + random_below(&state, 32)},
                     _i);
}

void add_tests(TCase *tests) {
    /* RANDOM_CASES asks for a longer search. */
    const char *const count = getenv("RANDOM_CASES");
    tcase_add_test(tests, the_simulator_reports_a_race);
    tcase_add_test(tests, the_cases_reach_every_kind_of_plan);
    tcase_add_loop_test(tests, each_kind_of_plan_is_right_and_free_of_races, 0, COUNT(cases));
    tcase_add_loop_test(tests, random_sizes_on_random_devices_are_right_and_free_of_races, 0,
                        count ? (int)strtol(count, NULL, 10) : 2);
}
