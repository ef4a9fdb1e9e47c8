/* The transforms' engine on the machine's OpenCL device, at sizes that the simulator would be too slow for.
 */
#include "axis_trial.h"
#include "support/suite.h"
#include "trial.h"

#include <string.h>

static const axis_trial trials[] = {
    {AXIS_FORWARD, 1024, 9, COLUMNS | IN_PLACE | DOUBLE, 0, 0},
    {AXIS_INVERSE, 1009, 3, 0, 0, 0},
    {AXIS_REAL_FORWARD, 1920, 5, IN_PLACE, 0, 0},
    {AXIS_REAL_INVERSE, 3001, 1, DOUBLE, 0, 0},
    {AXIS_FILTER, 360, 20, COLUMNS | RAGGED, 0, 0},
    {AXIS_SEGMENTS, 512, 5, RAGGED, 0, 0},
};

START_TEST(each_kind_matches_its_definition) {
    ceria_scheduler *const scheduler = open_opencl();
    check_axis(scheduler, trials[_i]);
    ceria_close(scheduler);
}

START_TEST(what_a_device_cannot_do_is_refused_with_the_cause) {
    static const struct {
        ceria_precision precision;
        size_t length, lines;
        const char *cause;
    } refusals[] = {{CERIA_DOUBLE, 8, 1, "no double precision"},
                    {CERIA_FLOAT, (size_t)1 << 31, 1, "at most 1073741824 points"},
                    {CERIA_FLOAT, 2, (size_t)1 << 31, "too many"},
                    {CERIA_FLOAT, 1 << 24, 1 << 14, "need a buffer"}};
    ceria_scheduler *const scheduler = open_opencl();
    ceria_device_info device = limited_device(scheduler, 0, 0);
    device.lacks_double = true;
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        const axis_pass pass = {.precision = refusals[i].precision,
                                .length = refusals[i].length,
                                .loops = {{.count = refusals[i].lines}, {.count = 1}, {.count = 1}}};
        ceria_error error;
        ck_assert_ptr_null(ceria__axis_on_device.plan(scheduler, &pass, (ceria_view){0}, &device, &error));
        ck_assert_msg(strstr(error.message, refusals[i].cause), "%s", error.message);
    }
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    add_table_test(tests, each_kind_matches_its_definition, trials);
    tcase_add_test(tests, what_a_device_cannot_do_is_refused_with_the_cause);
}
