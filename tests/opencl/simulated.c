/* The filter's and the transforms' kernels under Oclgrind, which finds the races and stray accesses that real
 * devices hide. It compiles quickly and runs slowly, so these are many small cases. oclgrind.sh starts this
 * program. */
#include "axis_trial.h"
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
        ck_assert(ceria__device_fft_design(&fft, i % 2 ? small->height : small->width,
                                           (device_wishes){sizeof(float), i % 2 ? 1 : 4, false}, &device,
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

static void check_small_axis(axis_trial trial) {
    ceria_scheduler *const scheduler = open_simulator();
    check_axis(scheduler, trial);
    ck_assert_str_eq(close_for_findings(scheduler), "");
}

/* Each kind in a group and beyond one, and real ones of even and odd length. */
static const axis_trial passes[] = {
    {AXIS_FORWARD, 1, 3, 0, 0, 4},
    {AXIS_FORWARD, 323, 3, COLUMNS | IN_PLACE | DOUBLE, 0, 64},
    {AXIS_FORWARD, 67, 3, COLUMNS | RAGGED | DOUBLE, 400, 8},
    {AXIS_INVERSE, 1001, 1, IN_PLACE | DOUBLE, 0, 0},
    {AXIS_INVERSE, 180, 3, IN_PLACE, 200, 4},
    {AXIS_REAL_FORWARD, 2, 3, IN_PLACE, 0, 4},
    {AXIS_REAL_FORWARD, 46, 3, COLUMNS | RAGGED, 600, 16},
    {AXIS_REAL_FORWARD, 45, 3, IN_PLACE | DOUBLE, 0, 16},
    {AXIS_REAL_FORWARD, 288, 3, IN_PLACE | DOUBLE, 400, 8},
    {AXIS_REAL_INVERSE, 60, 3, IN_PLACE | RAGGED, 0, 8},
    {AXIS_REAL_INVERSE, 23, 3, COLUMNS, 0, 16},
    {AXIS_REAL_INVERSE, 200, 3, RAGGED, 200, 4},
    {AXIS_FILTER, 48, 3, IN_PLACE | RAGGED | DOUBLE, 0, 16},
    {AXIS_FILTER, 100, 9, COLUMNS, 200, 4},
    {AXIS_SEGMENTS, 35, 3, RAGGED | DOUBLE, 0, 16},
    {AXIS_SEGMENTS, 128, 3, 0, 200, 4},
};

START_TEST(each_kind_of_pass_is_right_and_free_of_races) {
    check_small_axis(passes[_i]);
}

START_TEST(random_passes_on_random_devices_are_right_and_free_of_races) {
    uint64_t state = (uint64_t)_i;
    axis_trial trial = {.kind = _i % 6, .length = 1 + random_below(&state, (size_t)8 << _i % 7)};
    trial.lines = 1 + random_below(&state, 4);
    trial.flags = (unsigned)random_below(&state, 16);
    trial.local_bytes = (size_t)400 << random_below(&state, 6);
    trial.max_group_size = 2 + random_below(&state, 31);
    /* Real columns in place would overlap each other's input. */
    if (trial.kind == AXIS_SEGMENTS ||
        (trial.kind >= AXIS_REAL_FORWARD && trial.kind <= AXIS_REAL_INVERSE && trial.flags & COLUMNS))
        trial.flags &= ~(unsigned)IN_PLACE;
    check_small_axis(trial);
}

void add_tests(TCase *tests) {
    /* RANDOM_CASES asks for a longer search. */
    const char *const asked = getenv("RANDOM_CASES");
    const int count = asked ? (int)strtol(asked, NULL, 10) : 2;
    tcase_add_test(tests, the_simulator_reports_a_race);
    tcase_add_test(tests, the_cases_reach_every_kind_of_plan);
    add_table_test(tests, each_kind_of_plan_is_right_and_free_of_races, cases);
    add_table_test(tests, each_kind_of_pass_is_right_and_free_of_races, passes);
    tcase_add_loop_test(tests, random_sizes_on_random_devices_are_right_and_free_of_races, 0, count);
    tcase_add_loop_test(tests, random_passes_on_random_devices_are_right_and_free_of_races, 0, count);
}
