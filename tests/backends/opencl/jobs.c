/* Jobs on the machine's OpenCL device, through the public interface alone. */
#include "support/shell.h"

#include <ceria/backend.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

CERIA_KERNEL(halve, (IN(float, src), OUT(float, dst), PARAM(float, add)),
             { dst[y * dst_pitch + x] = src[y * src_pitch + x] * 0.5F + add; });

static ceria_error error;

static ceria_scheduler *open_on(const char *device) {
    ceria_scheduler *const scheduler = ceria_open(&(ceria_options){.device = device, .workers = 2}, &error);
    ck_assert_msg(scheduler, "%s", error.message);
    return scheduler;
}

static ceria_handle spawn_halving(ceria_scheduler *scheduler, ceria_view from, ceria_view to, size_t width,
                                  size_t height, const char *device) {
    return ceria_spawn(scheduler, &(ceria_job){.task = &halve,
                                               .in = {from},
                                               .out = {to},
                                               .params = &(halve_params){0.25F},
                                               .range = {width, height},
                                               .device = device});
}

/* 1.75, or -1 after a failure. */
static float halve_three(ceria_scheduler *scheduler, const char *device) {
    float three = 3, result = 0;
    const ceria_view from = ceria_wrap(scheduler, &three, sizeof three);
    const ceria_view to = ceria_wrap(scheduler, &result, sizeof result);
    const ceria_status status = ceria_wait(scheduler, spawn_halving(scheduler, from, to, 1, 1, device), NULL);
    ceria_free(scheduler, from);
    ceria_free(scheduler, to);
    return status == CERIA_OK ? result : -1;
}

static void assert_failure(ceria_status status, ceria_status expected, const char *words) {
    ck_assert_msg(status == expected && strstr(error.message, words), "status %d: %s", status, error.message);
}

START_TEST(with_no_driver_or_device_only_those_who_ask_for_opencl_get_an_error) {
    assert_shell("mkdir empty");
    setenv("OCL_ICD_VENDORS", _i ? "pocl.icd" : "./empty", 1);
    setenv("POCL_DEVICES", "none", 1);
    unsetenv("OCL_ICD_FILENAMES");
    ck_assert_ptr_null(ceria_open(&(ceria_options){.device = "opencl"}, &error));
    assert_failure(error.status, CERIA_NOT_FOUND, _i ? "no platform has a device" : "no OpenCL platform");
    ceria_scheduler *const scheduler = open_on(NULL);
    ck_assert_float_eq(halve_three(scheduler, NULL), 1.75F);
    ck_assert_float_eq(halve_three(scheduler, "any"), 1.75F);
    ck_assert_float_eq(halve_three(scheduler, "opencl"), -1);
    ceria_close(scheduler);
}

static const ceria_backend *opencl;
static int uploads, downloads;

static ceria_status count_upload(void *device, unsigned queue, const ceria_copy *copy, ceria_error *cause) {
    uploads++;
    return opencl->upload(device, queue, copy, cause);
}

static ceria_status count_download(void *device, unsigned queue, const ceria_copy *copy, ceria_error *cause) {
    downloads++;
    return opencl->download(device, queue, copy, cause);
}

START_TEST(a_chain_of_100_jobs_makes_one_upload_and_one_download) {
    opencl = ceria_load_backend("opencl", &error);
    ck_assert_msg(opencl, "%s", error.message);
    ceria_backend counted = *opencl;
    counted.upload = count_upload;
    counted.download = count_download;
    const ceria_backend *const backends[] = {&counted, NULL};
    ceria_scheduler *const scheduler =
        ceria_open(&(ceria_options){.device = "opencl", .backends = backends}, &error);
    float value = 0x1p110F, expected = value;
    const ceria_view views[] = {ceria_wrap(scheduler, &value, sizeof value), ceria_alloc(scheduler, 4)};
    for (int i = 0; i < 100; i++) {
        spawn_halving(scheduler, views[i % 2], views[1 - i % 2], 1, 1, "opencl");
        expected = expected / 2 + 0.25F;
    }
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ck_assert_float_eq(value, expected);
    ck_assert(uploads == 1 && downloads == 1);
    ceria_close(scheduler);
}

START_TEST(odd_ranges_views_and_empty_buffers_act_as_on_the_cpu) {
    enum { WIDTH = 1009, HEIGHT = 13, COUNT = WIDTH * HEIGHT };
    static float from[COUNT + 2], to[COUNT + 2];
    for (size_t i = 0; i < COUNT + 2; i++)
        from[i] = to[i] = (float)i;
    ceria_scheduler *const scheduler = open_on(_i ? "opencl" : "cpu");
    const ceria_view source = ceria_slice(ceria_wrap(scheduler, from, sizeof from), 4, sizeof(float[COUNT]));
    const ceria_view target = ceria_slice(ceria_wrap(scheduler, to, sizeof to), 4, sizeof(float[COUNT]));
    spawn_halving(scheduler, source, target, WIDTH, HEIGHT, NULL);
    spawn_halving(scheduler, target, source, 0, HEIGHT, NULL);
    spawn_halving(scheduler, ceria_alloc(scheduler, 0), ceria_alloc(scheduler, 0), 0, 1, NULL);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT + 2; i++)
        wrong += from[i] != (float)i || to[i] != (i == 0 || i > COUNT ? (float)i : (float)i / 2 + 0.25F);
    ck_assert_uint_eq(wrong, 0);
    ceria_close(scheduler);
}

START_TEST(data_follows_jobs_between_host_and_device_and_sees_the_callers_changes) {
    float value = 0;
    ceria_scheduler *const scheduler = open_on(NULL);
    const ceria_view wrapped = ceria_wrap(scheduler, &value, sizeof value), spare = ceria_alloc(scheduler, 4);
    for (unsigned placement = 0; placement < 16; placement++) {
        value = (float)(16 * placement) + 0.5F;
        for (unsigned job = 0; job < 4; job++)
            spawn_halving(scheduler, job % 2 ? spare : wrapped, job % 2 ? wrapped : spare, 1, 1,
                          placement >> job & 1 ? "opencl" : "cpu");
        assert_ok(ceria_wait_all(scheduler, &error), error);
        ck_assert_float_eq(value, (float)placement + 0.5F);
    }
    ceria_close(scheduler);
}

START_TEST(a_kernel_that_does_not_build_stops_its_own_branch_and_says_why) {
    static const ceria_arg output = {.role = CERIA_OUTPUT, .name = "out", .type = "float", .size = 4};
    static const ceria_task typo = {
        .name = "typo", .args = &output, .arg_count = 1, .body = "*out = misspelt;"};
    ceria_scheduler *const scheduler = open_on("opencl");
    const ceria_view poisoned = ceria_alloc(scheduler, 4), next = ceria_alloc(scheduler, 4);
    ceria_spawn(scheduler, &(ceria_job){.task = &typo, .out = {poisoned}, .range = {1}});
    const ceria_handle reader = spawn_halving(scheduler, poisoned, next, 1, 1, NULL);
    ck_assert_float_eq(halve_three(scheduler, NULL), 1.75F);
    assert_failure(ceria_wait(scheduler, reader, &error), CERIA_SKIPPED, "typo");
    ceria_spawn(scheduler, &(ceria_job){.task = &typo, .out = {ceria_alloc(scheduler, 4)}, .range = {1}});
    assert_failure(ceria_wait_all(scheduler, &error), CERIA_DEVICE_ERROR, "misspelt");
    ck_assert_ptr_nonnull(strstr(error.message, "typo"));
    ceria_close(scheduler);
}

enum { HOST_ONLY = 1 };
CERIA_KERNEL(uses_the_file, (OUT(int, out)), { out[x] = HOST_ONLY + 2; });
CERIA_HELPERS(
    unmarked, static inline int first_of(const int *row) { return HOST_ONLY * *row; });
CERIA_KERNEL(uses_a_helper, (USES(unmarked), OUT(int, out)), { out[x] = first_of(out); });

START_TEST(a_build_error_quotes_the_kernels_text) {
    ceria_scheduler *const scheduler = open_on("opencl");
    ceria_spawn(scheduler, &(ceria_job){.task = _i ? &uses_a_helper : &uses_the_file,
                                        .out = {ceria_alloc(scheduler, sizeof(int))},
                                        .range = {1}});
    assert_failure(ceria_wait_all(scheduler, &error), CERIA_DEVICE_ERROR,
                   _i ? "at `HOST_ONLY * *row;" : "at `HOST_ONLY + 2;");
    ceria_close(scheduler);
}

CERIA_KERNEL(keywords, (INOUT(int, local, CERIA_OWN_ELEMENT), PARAM(int, kernel)), {
    const int half = local[x] / 2, global = 10, constant = 200, private = 3000, generic = 40000;
    local[x] = half * kernel + global + constant + private + generic;
});

START_TEST(a_kernel_may_use_opencls_keywords_as_names) {
    ck_assert_uint_eq(keywords.args[0].flags, CERIA_OWN_ELEMENT);
    ceria_scheduler *const scheduler = open_on("opencl");
    int value = 4;
    ceria_spawn(scheduler, &(ceria_job){.task = &keywords,
                                        .out = {ceria_wrap(scheduler, &value, sizeof value)},
                                        .params = &(keywords_params){3},
                                        .range = {1}});
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ck_assert_int_eq(value, 43216);
    ceria_close(scheduler);
}

START_TEST(a_job_beyond_the_device_runs_on_the_cpu) {
    ceria_scheduler *const scheduler = open_on("opencl");
    ceria_device_info device;
    assert_ok(ceria_find_device(scheduler, NULL, &device, &error), error);
    const ceria_view huge = ceria_alloc(scheduler, device.max_buffer_bytes + 4),
                     small = ceria_alloc(scheduler, 4);
    spawn_halving(scheduler, huge, small, 1, 1, NULL);
    ck_assert_float_eq(*(float *)ceria_acquire(scheduler, small, &error), 0.25F);
    ck_assert_float_eq(halve_three(scheduler, NULL), 1.75F);
    ceria_close(scheduler);
}

START_TEST(a_decimal_comma_changes_nothing) {
    assert_shell("localedef -i de_DE -f ISO-8859-1 ./comma");
    setenv("LOCPATH", ".", 1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "comma"));
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    ceria_scheduler *const scheduler = open_on("opencl");
    ck_assert_float_eq(halve_three(scheduler, NULL), 1.75F);
    ceria_close(scheduler);
}

static void *halve_on_the_device(void *scheduler) {
    return halve_three(scheduler, "opencl") == 1.75F ? scheduler : NULL;
}

START_TEST(threads_may_be_the_first_to_use_a_task_together) {
    ceria_scheduler *const shared = open_on(NULL), *const other = open_on(NULL);
    ceria_scheduler *const used[] = {shared, shared, other};
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, halve_on_the_device, used[i]), 0);
    for (size_t i = 0; i < 3; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        ck_assert_ptr_eq(result, used[i]);
    }
    ceria_close(shared);
    ceria_close(other);
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_loop_test(tests, with_no_driver_or_device_only_those_who_ask_for_opencl_get_an_error, 0, 2);
    tcase_add_test(tests, a_chain_of_100_jobs_makes_one_upload_and_one_download);
    tcase_add_loop_test(tests, odd_ranges_views_and_empty_buffers_act_as_on_the_cpu, 0, 2);
    tcase_add_test(tests, data_follows_jobs_between_host_and_device_and_sees_the_callers_changes);
    tcase_add_test(tests, a_kernel_that_does_not_build_stops_its_own_branch_and_says_why);
    tcase_add_loop_test(tests, a_build_error_quotes_the_kernels_text, 0, 2);
    tcase_add_test(tests, a_kernel_may_use_opencls_keywords_as_names);
    tcase_add_test(tests, a_job_beyond_the_device_runs_on_the_cpu);
    tcase_add_test(tests, a_decimal_comma_changes_nothing);
    tcase_add_test(tests, threads_may_be_the_first_to_use_a_task_together);
}
