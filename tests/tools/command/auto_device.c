/* `--device auto`, with the machine's OpenCL device posing as a GPU that other programs can fill. */
#include "backends/opencl/interpose.h"
#include "command/run.h"
#include "support/shell.h"

#include <ceria/fft.h>
#include <stdlib.h>
#include <string.h>

static bool is_full;
static char devices[8]; /* a 'g' or a 'c' for each attempt */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names in cl.h are long */
INTERPOSED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                                  size_t *size_given) {
    const cl_int code = DRIVERS(clGetDeviceInfo)(device, name, size, value, size_given);
    if (name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return code;
}

INTERPOSED cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                                 cl_int *code) {
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return is_full ? NULL : DRIVERS(clCreateBuffer)(context, flags, bytes, host, code);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Claims to be a long run, and fills the GPU once it has been checked. */
static ceria_status transform_an_impulse(const void *run, double *milliseconds, ceria_error *error) {
    *milliseconds = 0;
    ceria_scheduler *const scheduler = open_scheduler(run, (workload){1e6, 1024}, error);
    ceria_device_info device;
    assert_ok(ceria_find_device(scheduler, NULL, &device, error), *error);
    devices[strlen(devices)] = device.is_gpu ? 'g' : 'c';
    is_full = true;
    float values[16][2] = {{1}};
    const ceria_status status = ceria_transform(
        scheduler, &(ceria_fft_options){.shape = {16}, .in_place = true}, values, values, error);
    ceria_close(scheduler);
    ck_assert(status != CERIA_OK || values[15][0] == 1);
    return status;
}

static const struct {
    bool is_full_at_first;
    char *arguments[3];
    const char *devices;
    int status;
} cases[] = {
    {false, {"--cpu=1", "in", "out"}, "gc", EXIT_SUCCESS},
    {true, {"--cpu=1", "in", "out"}, "c", EXIT_SUCCESS},
    {false, {"--device=opencl", "in", "out"}, "g", EXIT_FAILURE},
    /* These could not be read or written again. */
    {false, {"--cpu=1", "-", "out"}, "c", EXIT_SUCCESS},
    {false, {"--cpu=1", "in", "fifo"}, "c", EXIT_SUCCESS},
    {false, {"--cpu=1", "in", "ark:-"}, "c", EXIT_SUCCESS},
    {false, {"--cpu=1", "in", "/dev/stdout"}, "c", EXIT_SUCCESS},
};

START_TEST(a_gpu_that_fills_up_loses_the_run_only_if_it_was_asked_for) {
    static const command program = {.name = "test"};
    char *arguments[] = {"test", cases[_i].arguments[0], cases[_i].arguments[1], cases[_i].arguments[2],
                         NULL};
    run_options run;
    assert_shell("touch in && mkfifo fifo");
    start_command(&program, 4, arguments, NULL, &run);
    is_full = cases[_i].is_full_at_first;
    ck_assert_int_eq(run_command(&program, &run, transform_an_impulse, &run), cases[_i].status);
    ck_assert_str_eq(devices, cases[_i].devices);
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, a_gpu_that_fills_up_loses_the_run_only_if_it_was_asked_for, cases);
}
