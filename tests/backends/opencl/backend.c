/* Drives the OpenCL backend's table as the scheduler would. */
#include "support/suite.h"

#include <ceria/backend.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const ceria_backend *backend;
static void *device;
static ceria_error error;

static void load_backend(void) {
    backend = ceria_load_backend("opencl", &error);
    ck_assert_msg(backend, "%s", error.message);
}

static void open_device(void) {
    assert_ok(backend->open(0, &ceria_backend_services, &device, &error), error);
}

static ceria_device_view allocate(size_t bytes) {
    ceria_device_view view = {.row_bytes = bytes, .rows = 1};
    assert_ok(backend->allocate(device, bytes, &view.memory, &error), error);
    assert_ok(backend->clear(device, 0, view.memory, 0, bytes, &error), error);
    return view;
}

static void download(ceria_device_view buffer, void *host) {
    const ceria_copy all = {buffer.memory, 0, host, buffer.row_bytes, 1, 0};
    assert_ok(backend->download(device, 0, &all, &error), error);
    assert_ok(backend->finish(device, 0, &error), error);
}

static void close_device(ceria_device_view buffer) {
    assert_ok(backend->finish(device, 0, &error), error);
    backend->release(device, buffer.memory);
    backend->close(device);
}

static ceria_status launch(const ceria_task *task, ceria_device_view out, const void *params, size_t width,
                           size_t height, size_t depth) {
    const ceria_launch job = {.task = task,
                              .out = &out,
                              .out_count = 1,
                              .params = params,
                              .range = {width, height, depth},
                              .end = {width, height, depth}};
    return backend->launch(device, 0, &job, &error);
}

static void assert_message_has(const char *part) {
    ck_assert_msg(strstr(error.message, part), "\"%s\" is not in: %s", part, error.message);
}

START_TEST(an_empty_icd_folder_means_not_found) {
    char folder[] = "/tmp/ceria-icd-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    setenv("OCL_ICD_VENDORS", folder, 1);
    unsetenv("OCL_ICD_FILENAMES");
    const ceria_status status = backend->describe(0, &(ceria_device_info){0}, &error);
    rmdir(folder);
    ck_assert_int_eq(status, CERIA_NOT_FOUND);
    assert_message_has("no OpenCL platform");
}

START_TEST(devices_are_listed_gpus_first_and_then_not_found) {
    ceria_device_info info = {0};
    size_t count = 0;
    for (bool gpus_ended = false; backend->describe(count, &info, &error) == CERIA_OK; count++) {
        ck_assert(info.description[0] && !info.is_host && !(info.is_gpu && gpus_ended));
        ck_assert(info.compute_units && info.local_bytes && info.max_group_size);
        ck_assert(info.max_buffer_bytes && info.max_buffer_bytes <= info.memory_bytes);
        gpus_ended = !info.is_gpu;
    }
    ck_assert_msg(count > 0, "%s", error.message);
    ck_assert_int_eq(error.status, CERIA_NOT_FOUND);
}

START_TEST(the_environment_can_choose_one_device) {
    ceria_device_info info;
    if (!getenv("CERIA_OPENCL_DEVICE"))
        setenv("CERIA_OPENCL_DEVICE", "0", 1);
    assert_ok(backend->describe(0, &info, &error), error);
    ck_assert_int_eq(backend->describe(1, &info, &error), CERIA_NOT_FOUND);
    assert_message_has("leaves only opencl:0");
    setenv("CERIA_OPENCL_DEVICE", "999", 1);
    ck_assert_int_eq(backend->describe(0, &info, &error), CERIA_NOT_FOUND);
    assert_message_has("no OpenCL device 999");
    setenv("CERIA_OPENCL_DEVICE", "first", 1);
    ck_assert_int_eq(backend->describe(0, &info, &error), CERIA_INVALID);
}

static const ceria_arg one_output[] = {
    {.role = CERIA_OUTPUT, .name = "out", .type = "uint32_t", .size = sizeof(uint32_t)}};

START_TEST(a_body_runs_once_for_each_index_of_any_range) {
    static const ceria_task count = {
        .name = "*/ \"count\"\n#error the name became code",
        .args = one_output,
        .arg_count = 1,
        .body = "if (x == 5) return; out[(z * height + y) * out_pitch + x] += (uint32_t)(width + depth);"};
    static const size_t ranges[][3] = {{1009, 13, 1}, {1, 1, 1}, {7, 3, 5}, {65, 40000, 1}};
    const size_t width = ranges[_i][0], height = ranges[_i][1], depth = ranges[_i][2];
    const size_t pitch = width + 1, rows = height * depth, words = 1 + (rows + 1) * pitch;

    open_device();
    const ceria_device_view buffer = allocate(4 * words),
                            view = {buffer.memory, 4, 4 * width, rows, 4 * pitch};
    assert_ok(launch(&count, view, NULL, width, height, depth), error);
    uint32_t *const result = malloc(4 * words);
    download(buffer, result);
    size_t wrong = result[0];
    for (size_t i = 0; i + 1 < words; i++) {
        const size_t x = i % pitch;
        wrong += result[i + 1] != (i / pitch < rows && x < width && x != 5 ? width + depth : 0);
    }
    ck_assert_uint_eq(wrong, 0);
    free(result);
    close_device(buffer);
}

static void shape_reversal(const void *params, ceria_launch_shape *shape) {
    const int *const values = params;
    shape->local[0] = (size_t)values[0];
    shape->constants[0].name = "GROUP";
    shape->constants[0].value = values[0];
    shape->constants[1].name = "LOWEST";
    shape->constants[1].value = INT64_MIN;
}

static const ceria_arg reversal_args[] = {
    {.role = CERIA_PARAM, .name = "add", .type = "int", .size = sizeof(int), .offset = sizeof(int)},
    {.role = CERIA_OUTPUT, .name = "out", .type = "int", .size = sizeof(int)}};
static const char *const reversal_source[] = {
    "__kernel void reverse(int add, CERIA_BUFFER(out)) {\n"
    "    __local int seen[GROUP];\n"
    "    seen[get_local_id(0)] = get_global_id(0);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    CERIA_ROW(int, out, get_global_id(1))[get_global_id(0)] =\n"
    "        seen[GROUP - 1 - get_local_id(0)] + (LOWEST == LONG_MIN && LOWEST < 0 ? add : 0);\n"
    "}\n",
    NULL};
static const ceria_task reversal = {.name = "reversal",
                                    .args = reversal_args,
                                    .arg_count = COUNT(reversal_args),
                                    .source = reversal_source,
                                    .entry = "reverse",
                                    .shape = shape_reversal};

START_TEST(an_entry_gets_its_shape_constants_and_arguments) {
    open_device();
    const ceria_device_view buffer = allocate(sizeof(int[2][9]));
    const ceria_device_view view = {buffer.memory, sizeof(int), sizeof(int[8]), 2, sizeof(int[9])};
    for (int turn = 0; turn < 4; turn++) {
        const int group = turn % 2 ? 4 : 2;
        int result[2][9];
        assert_ok(launch(&reversal, view, (int[]){group, 100 * turn}, 8, 2, 1), error);
        download(buffer, result);
        for (int x = 0; x < 8; x++)
            ck_assert_int_eq(result[1][x + 1], (x ^ (group - 1)) + 100 * turn);
        ck_assert_int_eq(result[1][0], 0);
    }
    ck_assert_int_eq(launch(&reversal, view, (int[]){4, 0}, 7, 1, 1), CERIA_INVALID);
    assert_message_has("CL_INVALID_WORK_GROUP_SIZE");
    close_device(buffer);
}

static void shape_with_bad_name(const void *params, ceria_launch_shape *shape) {
    (void)params;
    shape->constants[0].name = "N 1\n#define M";
}

START_TEST(a_faulty_task_gives_the_cause_every_time) {
    static const char *const no_arguments[] = {"__kernel void bare(void) {}", NULL};
    static const ceria_arg wrong_size[] = {{.role = CERIA_OUTPUT, .name = "out", .type = "short", .size = 4}};
    static const struct {
        ceria_task task;
        const char *cause;
    } faults[] = {
        {{.name = "typo", .args = one_output, .arg_count = 1, .body = "out[x] = misspelt;"}, "misspelt"},
        {{.name = "sizes", .args = wrong_size, .arg_count = 1, .body = ";"}, "out_has_another_size"},
        {{.name = "lost", .source = no_arguments, .entry = "absent"}, "no kernel \"absent\""},
        {{.name = "short", .args = one_output, .arg_count = 1, .source = no_arguments, .entry = "bare"},
         "takes 0 arguments"},
        {{.name = "macro", .source = no_arguments, .entry = "bare", .shape = shape_with_bad_name},
         "not an identifier"},
        {{.name = "host only"}, "no body"},
    };
    open_device();
    const ceria_device_view buffer = allocate(4);
    for (size_t i = 0; i < 2 * COUNT(faults); i++) {
        ck_assert_int_ne(launch(&faults[i / 2].task, buffer, NULL, 1, 1, 1), CERIA_OK);
        assert_message_has(faults[i / 2].cause);
    }
    close_device(buffer);
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, load_backend, NULL);
    tcase_add_test(tests, an_empty_icd_folder_means_not_found);
    tcase_add_test(tests, devices_are_listed_gpus_first_and_then_not_found);
    tcase_add_test(tests, the_environment_can_choose_one_device);
    tcase_add_loop_test(tests, a_body_runs_once_for_each_index_of_any_range, 0, 4);
    tcase_add_test(tests, an_entry_gets_its_shape_constants_and_arguments);
    tcase_add_test(tests, a_faulty_task_gives_the_cause_every_time);
}
