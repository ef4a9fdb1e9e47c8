/* The filter's and the transforms' kernels under Oclgrind, which finds the races and stray accesses that real
 * devices hide. It compiles quickly and runs slowly, so these are many small cases. oclgrind.sh starts this
 * program. */
#include "trial.h"

#include "axes_reference.h"
#include "fft/device/fft_plan.h"
#include "support/random.h"
#include "support/suite.h"
#include "transform_reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static FILE *log_file; /* it has no name, so not even a failed test leaves it behind */
static char findings[1000];

/* A small device makes a short line take the paths of a long one. 0 means Oclgrind's default. */
typedef struct limits {
    size_t local_bytes, max_group_size;
} limits;

static ceria_device_info device_with(limits small) {
    return (ceria_device_info){.local_bytes = small.local_bytes ? small.local_bytes : 32 << 10,
                               .max_group_size = small.max_group_size ? small.max_group_size : 1024};
}

static limits random_limits(uint64_t *state) {
    const size_t local_bytes = (size_t)400 << random_below(state, 6);
    return (limits){local_bytes, 1 + random_below(state, 32)};
}

static void set_number(const char *name, size_t number) {
    char text[32];
    snprintf(text, sizeof text, "%zu", number);
    setenv(name, text, 1);
}

static ceria_scheduler *open_simulator(limits small) {
    set_number("OCLGRIND_LOCAL_MEM_SIZE", device_with(small).local_bytes);
    set_number("OCLGRIND_MAX_WGSIZE", device_with(small).max_group_size);
    ck_assert_ptr_nonnull(log_file = tmpfile());
    char log_path[32];
    snprintf(log_path, sizeof log_path, "/dev/fd/%d", fileno(log_file));
    setenv("OCLGRIND_LOG", log_path, 1);
    return open_opencl();
}

static const char *close_for_findings(ceria_scheduler *scheduler) {
    ceria_close(scheduler);
    findings[fread(findings, 1, sizeof findings - 1, log_file)] = '\0';
    fclose(log_file);
    return findings;
}

CERIA_KERNEL(collide, (OUT(int, out)), { out[0] += (int)x; });

START_TEST(the_simulator_reports_a_race) {
    ceria_scheduler *const scheduler = open_simulator((limits){0});
    ceria_error error;
    ceria_spawn(scheduler, &(ceria_job){.task = &collide, .out = {ceria_alloc(scheduler, 4)}, .range = {3}});
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ck_assert_ptr_nonnull(strstr(close_for_findings(scheduler), "data race"));
}

/* ---- The filter ---- */

typedef struct small_case {
    size_t width, height;
    limits device;
} small_case;

static const small_case cases[] = {
    {1, 1, {0, 8}},    {1, 7, {0, 8}},      {2, 2, {0, 8}},     {19, 17, {0, 8}},    {143, 9, {0, 32}},
    {23, 90, {0, 32}}, {280, 3, {1400, 0}}, {4, 47, {600, 16}}, {512, 1, {0, 0}},    {600, 2, {500, 8}},
    {67, 5, {200, 4}}, {3, 71, {200, 4}},   {138, 3, {500, 4}}, {1, 1000, {200, 2}}, {42, 5, {12800, 8}},
    {64, 12, {0, 4}},  {45, 8, {0, 16}},
};

/* Even kinds have mirrored edges. */
static void check_small_case(small_case small, int kind) {
    const ceria_filter_options options = {.picture = {small.width, small.height, .sample = CERIA_F32},
                                          .output = CERIA_F32,
                                          .band = kind / 2 % 6,
                                          .shape = kind / 4 % 3,
                                          .edges = kind % 2 ? CERIA_EDGES_WRAP : CERIA_EDGES_MIRROR};
    ceria_scheduler *const scheduler = open_simulator(small.device);
    check_trial(scheduler, &(filter_trial){options, .margin = kind / 2 % 2, .in_place = kind % 3 == 0});
    ck_assert_str_eq(close_for_findings(scheduler), "");
}

START_TEST(each_kind_of_plan_is_right_and_free_of_races) {
    check_small_case(cases[_i / 2], _i);
}

START_TEST(the_cases_reach_every_kind_of_plan) {
    enum { SPLIT = 1, CHIRPED = 2, LONG = 4, LONG_CHIRPED = 8, CHIRPED_BLOCKS = 16, DEEP = 32, ALL = 63 };
    unsigned seen = 0;
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        const small_case *const small = &cases[i / 2];
        const ceria_device_info device = device_with(small->device);
        device_fft fft;
        ck_assert(ceria__plan_device_fft(&fft, i % 2 ? small->height : small->width,
                                         (device_constraints){sizeof(float), .lines = i % 2 ? 1 : 2}, &device,
                                         NULL) == CERIA_OK);
        const bool is_chirped = fft.line.size > fft.line.length;
        seen |= (fft.line.split ? SPLIT : 0) | (fft.outer_stages > 1 ? DEEP : 0);
        /* Only with unequal radices do the items of a block store where others have loaded. */
        if (device_fft_is_long(&fft))
            seen |= fft.size > fft.length                                      ? LONG_CHIRPED
                    : is_chirped                                               ? CHIRPED_BLOCKS
                    : fft.line.radix[0] != fft.line.radix[fft.line.stages - 1] ? LONG
                                                                               : 0;
        else if (is_chirped)
            seen |= CHIRPED;
    }
    ck_assert_uint_eq(seen, ALL);
}

START_TEST(random_sizes_on_random_devices_are_right_and_free_of_races) {
    uint64_t state = (uint64_t)_i;
    const size_t along = 1 + random_below(&state, 300), across = 1 + random_below(&state, 6);
    check_small_case((small_case){_i % 2 ? along : across, _i % 2 ? across : along, random_limits(&state)},
                     (int)random_below(&state, 36));
}

/* ---- Transforms ---- */

/* Each kind in a group and beyond one, as rows and as columns, also in steps and in turns, with real lines of
 * even and odd length. */
static const struct {
    ceria_fft_options options;
    limits device;
} transforms[] = {
    {{.shape = {1}, .batch = 3}, {0, 4}},
    {{.shape = {323, 3}, .precision = CERIA_DOUBLE, .in_place = true}, {0, 64}},
    {{.shape = {67, 3}, .precision = CERIA_DOUBLE, .in = {.stride = {7, 2}}}, {400, 8}},
    {{.shape = {48, 3}, .batch = 2, .in_place = true}, {400, 8}},
    {{.shape = {60, 5}, .kind = CERIA_REAL_INVERSE, .precision = CERIA_DOUBLE}, {800, 8}},
    {{.shape = {1001}, .kind = CERIA_INVERSE, .precision = CERIA_DOUBLE, .in_place = true}, {0, 0}},
    {{.shape = {720}, .batch = 2, .kind = CERIA_INVERSE, .out = {.distance = 730}}, {500, 8}},
    {{.shape = {2}, .batch = 3, .kind = CERIA_REAL_FORWARD, .in_place = true}, {0, 4}},
    {{.shape = {46}, .batch = 3, .kind = CERIA_REAL_FORWARD, .in = {{3}, 1}}, {600, 16}},
    {{.shape = {2, 45}, .kind = CERIA_REAL_FORWARD, .precision = CERIA_DOUBLE, .in_place = true}, {0, 16}},
    {{.shape = {288}, .batch = 3, .kind = CERIA_REAL_FORWARD, .precision = CERIA_DOUBLE}, {400, 8}},
    {{.shape = {2, 3, 60}, .kind = CERIA_REAL_INVERSE, .in_place = true}, {0, 8}},
    {{.shape = {23}, .batch = 3, .kind = CERIA_REAL_INVERSE, .out = {{3}, 1}}, {0, 16}},
    {{.shape = {200}, .batch = 3, .kind = CERIA_REAL_INVERSE}, {200, 4}},
    {{.shape = {1080}, .batch = 2, .in_place = true}, {200, 8}},
    {{.shape = {600}, .batch = 2, .kind = CERIA_REAL_FORWARD, .in_place = true}, {600, 8}},
    {{.shape = {600}, .batch = 2, .kind = CERIA_REAL_INVERSE, .out = {.distance = 602}}, {600, 8}},
    {{.shape = {256}, .batch = 2, .in_place = true}, {800, 8}},
    {{.shape = {512}, .kind = CERIA_INVERSE, .precision = CERIA_DOUBLE}, {2600, 16}},
    {{.shape = {64, 5}, .kind = CERIA_INVERSE}, {700, 32}},
};

START_TEST(each_kind_of_transform_is_right_and_free_of_races) {
    ceria_scheduler *const scheduler = open_simulator(transforms[_i].device);
    check_transform(scheduler, &transforms[_i].options, (uint64_t)_i);
    ck_assert_str_eq(close_for_findings(scheduler), "");
}

static const struct {
    ceria_convolution_options options;
    limits device;
} convolutions[] = {
    {{.shape = {9, 13}, .kernel_shape = {3, 4}, .batch = 2, .precision = CERIA_DOUBLE}, {0, 16}},
    {{.shape = {90, 16}, .kernel_shape = {7, 2}, .extent = CERIA_VALID}, {200, 4}},
    {{.shape = {700}, .kernel_shape = {5}, .batch = 2, .extent = CERIA_FULL, .precision = CERIA_DOUBLE},
     {0, 16}},
    {{.shape = {1500}, .kernel_shape = {30}, .correlate = true}, {200, 4}},
};

START_TEST(each_kind_of_convolution_is_right_and_free_of_races) {
    ceria_scheduler *const scheduler = open_simulator(convolutions[_i].device);
    check_convolution(scheduler, &convolutions[_i].options, (uint64_t)_i);
    ck_assert_str_eq(close_for_findings(scheduler), "");
}

START_TEST(random_transforms_on_random_devices_are_right_and_free_of_races) {
    uint64_t state = (uint64_t)_i;
    ceria_scheduler *const scheduler = open_simulator(random_limits(&state));
    const size_t points = (size_t)16 << _i % 5;
    if (_i % 3 == 1) {
        const ceria_convolution_options options = random_convolution(&state, points);
        check_convolution(scheduler, &options, state);
    } else {
        const ceria_fft_options options = random_transform(&state, points);
        check_transform(scheduler, &options, state);
    }
    ck_assert_str_eq(close_for_findings(scheduler), "");
}

/* The first four cases are the four types. All sixteen have each DCT and DST with an even and an odd length.
 */
START_TEST(each_cosine_and_sine_transform_is_right_and_free_of_races) {
    uint64_t state = (uint64_t)_i;
    const bool is_long = _i % 8 == 2 || _i % 8 == 7;
    ceria_scheduler *const scheduler = open_simulator(is_long ? (limits){200, 4} : (limits){0, 16});
    ceria_fft_options options = cosine_variant((size_t)_i + (_i % 2 ? 4 : 0), &state);
    options.array = (ceria_fft_array){
        .shape = {2, (is_long ? 80 : 8) + (size_t)(_i / 2 + _i / 8) % 2, 1 + (size_t)_i % 3}};
    options.axis_count = 1;
    options.axes[0] = 1;
    check_over_axes(scheduler, &options, state);
    ck_assert_str_eq(close_for_findings(scheduler), "");
}

START_TEST(a_device_without_the_means_is_refused_with_the_cause) {
    const ceria_device_info device = {.lacks_double = true, .local_bytes = 16, .max_group_size = 64};
    device_fft fft;
    ceria_error error;
    const device_constraints constraints = {.real_bytes = _i ? sizeof(double) : sizeof(float)};
    ck_assert_int_ne(ceria__plan_device_fft(&fft, 8, constraints, &device, &error), CERIA_OK);
    ck_assert_msg(strstr(error.message, _i ? "no double precision" : "too little local memory"), "%s",
                  error.message);
}

void add_tests(TCase *tests) {
    /* RANDOM_CASES asks for a longer search. */
    const char *const asked = getenv("RANDOM_CASES");
    const int count = asked ? (int)strtol(asked, NULL, 10) : 2;
    tcase_add_test(tests, the_simulator_reports_a_race);
    tcase_add_test(tests, the_cases_reach_every_kind_of_plan);
    tcase_add_loop_test(tests, each_kind_of_plan_is_right_and_free_of_races, 0, 2 * COUNT(cases));
    add_table_test(tests, each_kind_of_transform_is_right_and_free_of_races, transforms);
    add_table_test(tests, each_kind_of_convolution_is_right_and_free_of_races, convolutions);
    tcase_add_loop_test(tests, each_cosine_and_sine_transform_is_right_and_free_of_races, 0, asked ? 16 : 4);
    tcase_add_loop_test(tests, a_device_without_the_means_is_refused_with_the_cause, 0, 2);
    tcase_add_loop_test(tests, random_sizes_on_random_devices_are_right_and_free_of_races, 0, count);
    tcase_add_loop_test(tests, random_transforms_on_random_devices_are_right_and_free_of_races, 0, count);
}
