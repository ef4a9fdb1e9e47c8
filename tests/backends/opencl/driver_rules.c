/* Rules that some drivers enforce and others do not. This program stands between the backend and the
 * machine's driver, so that any device shows them. */
#include "interpose.h"
#include "support/suite.h"

#include <ceria/backend.h>
#include <ceria/fft.h>
#include <ceria/reduce.h>
#include <stdlib.h>
#include <string.h>

enum { PARAMETER_LIMIT = 1024 };

static ceria_error error;
static bool hides_doubles, claims_integrated_gpu, claims_own_memory, claims_other_byte_order;
static cl_command_queue busy_queue;      /* has a kernel that nobody has waited for */
static cl_event last_marker;             /* behind that kernel */
static cl_command_queue uploading_queue; /* of the last large write */
static int early_reads, launches, changes_of_queue;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names in cl.h are long */
INTERPOSED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                                  size_t *size_given) {
    const cl_int code = DRIVERS(clGetDeviceInfo)(device, name, size, value, size_given);
    if (name == CL_DEVICE_MAX_PARAMETER_SIZE)
        *(size_t *)value = PARAMETER_LIMIT;
    if (name == CL_DEVICE_DOUBLE_FP_CONFIG && hides_doubles)
        *(cl_device_fp_config *)value = 0;
    if (name == CL_DEVICE_TYPE && claims_integrated_gpu)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && claims_integrated_gpu)
        *(cl_bool *)value = CL_TRUE;
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && claims_own_memory)
        *(cl_bool *)value = CL_FALSE;
    if (name == CL_DEVICE_ENDIAN_LITTLE && claims_other_byte_order)
        *(cl_bool *)value = !*(cl_bool *)value;
    return code;
}

INTERPOSED cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                         const size_t *offset, const size_t *global, const size_t *local,
                                         cl_uint event_count, const cl_event *events, cl_event *event) {
    size_t low_bits[3] = {0};
    for (cl_uint axis = 0; offset && axis < axes; axis++)
        low_bits[axis] = (uint32_t)offset[axis];
    launches++;
    busy_queue = queue;
    last_marker = NULL;
    return DRIVERS(clEnqueueNDRangeKernel)(queue, kernel, axes, low_bits, global, local, event_count, events,
                                           event);
}

INTERPOSED cl_int clFinish(cl_command_queue queue) {
    busy_queue = queue == busy_queue ? NULL : busy_queue;
    return DRIVERS(clFinish)(queue);
}

INTERPOSED cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint event_count,
                                              const cl_event *events, cl_event *event) {
    const cl_int code = DRIVERS(clEnqueueMarkerWithWaitList)(queue, event_count, events, event);
    if (event && queue == busy_queue && !last_marker)
        last_marker = *event;
    return code;
}

INTERPOSED cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    busy_queue = events[0] == last_marker ? NULL : busy_queue;
    return DRIVERS(clWaitForEvents)(count, events);
}

INTERPOSED cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                                      size_t bytes, void *host, cl_uint event_count, const cl_event *events,
                                      cl_event *event) {
    early_reads += busy_queue && busy_queue != queue;
    return DRIVERS(clEnqueueReadBuffer)(queue, memory, blocks, offset, bytes, host, event_count, events,
                                        event);
}

INTERPOSED cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                                       size_t bytes, const void *host, cl_uint event_count,
                                       const cl_event *events, cl_event *event) {
    if (bytes > 1) {
        changes_of_queue += queue != uploading_queue;
        uploading_queue = queue;
    }
    return DRIVERS(clEnqueueWriteBuffer)(queue, memory, blocks, offset, bytes, host, event_count, events,
                                         event);
}

INTERPOSED cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem memory, cl_bool blocks,
                                          const size_t *origin, const size_t *host_origin,
                                          const size_t *region, size_t pitch, size_t slice, size_t host_pitch,
                                          size_t host_slice, void *host, cl_uint event_count,
                                          const cl_event *events, cl_event *event) {
    size_t bytes = 0;
    DRIVERS(clGetMemObjectInfo)(memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    if (origin[0] + region[0] > pitch || (origin[1] + region[1]) * pitch > bytes)
        return CL_INVALID_VALUE;
    void *shared = NULL;
    DRIVERS(clGetMemObjectInfo)(memory, CL_MEM_HOST_PTR, sizeof shared, &shared, NULL);
    if (shared && (host != shared || memcmp(origin, host_origin, sizeof(size_t[3])) != 0))
        return CL_INVALID_VALUE;
    return DRIVERS(clEnqueueReadBufferRect)(queue, memory, blocks, origin, host_origin, region, pitch, slice,
                                            host_pitch, host_slice, host, event_count, events, event);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* ---- Through the backend's table ---- */

static const ceria_backend *backend;
static void *device, *memory;

static void open_with_buffer(size_t bytes) {
    backend = ceria_load_backend("opencl", &error);
    ck_assert_msg(backend, "%s", error.message);
    assert_ok(backend->open(0, &ceria_backend_services, &device, &error), error);
    assert_ok(backend->allocate(device, bytes, &memory, &error), error);
}

static void download_and_close(const ceria_copy *copy) {
    assert_ok(backend->download(device, 0, copy, &error), error);
    assert_ok(backend->finish(device, 0, &error), error);
    backend->release(device, memory);
    backend->close(device);
}

CERIA_KERNEL(note_index, (OUT(uint64_t, out)), {
    out[0] = x;
    out[1] = y;
    out[2] = z;
});

START_TEST(indices_keep_all_their_bits) {
    const size_t x = ((size_t)1 << 32) + 7, y = (size_t)5 << 32, z = ((size_t)1 << 40) - 1;
    uint64_t seen[3];
    open_with_buffer(sizeof seen);
    const ceria_launch one_index = {.task = &note_index,
                                    .out = &(ceria_device_view){memory, 0, sizeof seen, 1, sizeof seen},
                                    .out_count = 1,
                                    .range = {x + 1, y + 1, z + 1},
                                    .begin = {x, y, z},
                                    .end = {x + 1, y + 1, z + 1}};
    assert_ok(backend->launch(device, 0, &one_index, &error), error);
    download_and_close(&(ceria_copy){memory, 0, seen, sizeof seen, 1, 0});
    ck_assert(seen[0] == x && seen[1] == y && seen[2] == z);
}

/* The last row ends with the buffer, and from offset 7 on each row crosses a multiple of the pitch. */
START_TEST(rows_are_copied_from_any_offset_up_to_the_end_of_a_buffer) {
    enum { PITCH = 10, WIDTH = 4, ROWS = 3, SPAN = (ROWS - 1) * PITCH + WIDTH };
    const size_t offset = (size_t)_i, bytes = offset + SPAN;
    uint8_t numbers[2 * PITCH + SPAN], result[SPAN] = {0};
    for (size_t i = 0; i < bytes; i++)
        numbers[i] = (uint8_t)(i + 1);
    open_with_buffer(bytes);
    assert_ok(backend->clear(device, 0, memory, 0, bytes, &error), error);
    assert_ok(backend->upload(device, 0, &(ceria_copy){memory, offset, numbers + offset, WIDTH, ROWS, PITCH},
                              &error),
              error);
    download_and_close(&(ceria_copy){memory, offset, result, WIDTH, ROWS, PITCH});
    for (size_t i = 0; i < SPAN; i++)
        ck_assert_uint_eq(result[i], i % PITCH < WIDTH ? numbers[offset + i] : 0);
}

START_TEST(a_gpu_shares_only_whole_cache_lines) {
    static _Alignas(4096) char host[4096];
    claims_integrated_gpu = true;
    open_with_buffer(1);
    void *shared = NULL;
    ck_assert_int_eq(backend->share(device, host, 4000, false, &shared, &error), CERIA_INVALID);
    assert_ok(backend->share(device, host, 4032, false, &shared, &error), error);
    backend->release(device, shared);
    backend->release(device, memory);
    backend->close(device);
}

START_TEST(host_memory_is_shared_by_one_buffer_at_a_time) {
    static _Alignas(4096) char host[3][4096];
    open_with_buffer(1);
    void *first = NULL, *last = NULL, *middle = NULL;
    assert_ok(backend->share(device, host[0], sizeof(char[2][4096]), true, &first, &error), error);
    assert_ok(backend->share(device, host[2], 4096, true, &last, &error), error);
    ck_assert_int_eq(backend->share(device, host[1], 4096, true, &middle, &error), CERIA_INVALID);
    backend->release(device, first);
    assert_ok(backend->share(device, host[1], 4096, true, &middle, &error), error);
    backend->release(device, middle);
    backend->release(device, last);
    backend->release(device, memory);
    backend->close(device);
}

START_TEST(a_tile_of_shared_memory_is_read_back_from_the_buffers_start) {
    enum { PITCH = 64, OFFSET = 3 * PITCH + 5 };
    static _Alignas(4096) char host[4096];
    memset(host, 1, sizeof host);
    open_with_buffer(1);
    backend->release(device, memory);
    assert_ok(backend->share(device, host, sizeof host, false, &memory, &error), error);
    assert_ok(backend->clear(device, 0, memory, 0, sizeof host, &error), error);
    download_and_close(&(ceria_copy){memory, OFFSET, host + OFFSET, 7, 2, PITCH});
    ck_assert(host[OFFSET] == 0 && host[OFFSET + PITCH + 6] == 0);
}

static int stored_programs;

static void *load_nothing(const char *key, size_t *bytes) {
    (void)key;
    *bytes = 0;
    return NULL;
}

static void count_program(const char *key, const void *program, size_t bytes) {
    (void)key, (void)program;
    stored_programs += bytes > 0;
}

/* PoCL shows two devices on request. Other platforms may have only one. */
START_TEST(a_program_is_cached_for_the_last_device_of_a_context) {
    setenv("POCL_DEVICES", "basic basic", 1);
    setenv("CERIA_CACHE", "off", 1);
    cl_platform_id platform = NULL;
    cl_device_id ids[2];
    cl_uint count = 0;
    ck_assert_int_eq(DRIVERS(clGetPlatformIDs)(1, &platform, NULL), CL_SUCCESS);
    ck_assert_int_eq(DRIVERS(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 2, ids, &count), CL_SUCCESS);
    count = count < 2 ? count : 2;
    cl_context context = DRIVERS(clCreateContext)(NULL, count, ids, NULL, NULL, NULL);
    const ceria_services services = {load_nothing, count_program};
    backend = ceria_load_backend("opencl", &error);
    assert_ok(backend->adopt_context(context, count - 1, &services, &(ceria_device_info){0}, &device, &error),
              error);
    uint64_t seen[3];
    assert_ok(backend->allocate(device, sizeof seen, &memory, &error), error);
    const ceria_launch one_index = {.task = &note_index,
                                    .out = &(ceria_device_view){memory, 0, sizeof seen, 1, sizeof seen},
                                    .out_count = 1,
                                    .range = {8, 1, 1},
                                    .begin = {7},
                                    .end = {8, 1, 1}};
    assert_ok(backend->launch(device, 0, &one_index, &error), error);
    download_and_close(&(ceria_copy){memory, 0, seen, sizeof seen, 1, 0});
    DRIVERS(clReleaseContext)(context);
    ck_assert_uint_eq(seen[0], 7);
    ck_assert_int_eq(stored_programs, 1);
}

/* ---- Through a scheduler ---- */

START_TEST(a_device_of_another_byte_order_is_not_used) {
    claims_other_byte_order = true;
    ck_assert_ptr_null(ceria_open(&(ceria_options){.device = "opencl"}, &error));
    ck_assert_msg(strstr(error.message, "byte order"), "%s", error.message);
}

static ceria_scheduler *open_opencl(void) {
    ceria_scheduler *const scheduler = ceria_open(&(ceria_options){.device = "opencl"}, &error);
    ck_assert_msg(scheduler, "%s", error.message);
    return scheduler;
}

static ceria_status run_once(ceria_scheduler *scheduler, const ceria_task *task, const void *params,
                             const char *where, uint64_t result[8]) {
    const ceria_view out = ceria_wrap(scheduler, result, sizeof(uint64_t[8]));
    ceria_spawn(scheduler,
                &(ceria_job){.task = task, .out = {out}, .params = params, .range = {1}, .device = where});
    const ceria_status status = ceria_wait_all(scheduler, &error);
    ceria_free(scheduler, out);
    return status;
}

static void assert_refused(ceria_status status, const char *words) {
    ck_assert_msg(status == CERIA_INVALID && strstr(error.message, words), "status %d: %s", status,
                  error.message);
}

/* NOLINTBEGIN(readability-uppercase-literal-suffix,cert-dcl16-c): every spelling is tried */
CERIA_HELPERS(
    wide_helper, static inline long unsigned long int squared(unsigned long long a) { return a * a >> 3; });
CERIA_KERNEL(wide_numbers, (USES(wide_helper), OUT(unsigned long long, out), PARAM(long long, given)), {
    const long long longer = given, long_long = sizeof(long long);
    out[0] = 0x9e3779b97f4a7c15ULL * (x + 3) >> 40;
    out[1] = (0ull - 1) / 3 + (~0LLU >> 9) + (~0llu >> 5);
    out[2] = squared((unsigned long long)longer);
    out[3] = (unsigned long long)long_long + sizeof 1LL + sizeof "1LL long long";
    out[4] = 'L' + '"' + (-1ULL >> 1);
});
/* NOLINTEND(readability-uppercase-literal-suffix,cert-dcl16-c) */

START_TEST(long_long_has_64_bits) {
    const wide_numbers_params params = {0x123456789ABCDEF};
    uint64_t on_cpu[8] = {0}, on_device[8] = {0};
    ceria_scheduler *const scheduler = open_opencl();
    assert_ok(run_once(scheduler, &wide_numbers, &params, "cpu", on_cpu), error);
    assert_ok(run_once(scheduler, &wide_numbers, &params, "opencl", on_device), error);
    ck_assert_mem_eq(on_device, on_cpu, sizeof on_cpu);
    ceria_close(scheduler);
}

CERIA_HELPERS(
    tenth_helper, static inline float tenth(float value) { return (float)(value * 1e-1); });
CERIA_KERNEL(in_a_literal, (OUT(float, out)), { out[0] = (float)(out[1] * 0.1); });
CERIA_KERNEL(in_hexadecimal, (OUT(float, out)), { out[0] = (float)(out[1] * 0x1.fp3); });
CERIA_KERNEL(in_a_helper, (USES(tenth_helper), OUT(float, out)), { out[0] = tenth(out[1]); });
CERIA_KERNEL(in_a_buffer, (OUT(double, out)), { out[0] = 1; });
CERIA_KERNEL(floats_only, (OUT(float, out)), {
    const float doubled = 2.F, e1 = 1e+1F;
    out[0] = doubled * .5F + e1 + 0x1p-2F + 0xE + sizeof "0.5";
});

START_TEST(doubles_are_refused_where_the_device_has_none) {
    static const struct {
        const ceria_task *task;
        const char *words;
    } cases[] = {{&in_a_literal, "double precision at `0.1`"},
                 {&in_hexadecimal, "`0x1.fp3`"},
                 {&in_a_helper, "`1e-1`"},
                 {&in_a_buffer, "`double`"}};
    hides_doubles = true;
    uint64_t result[8] = {0};
    ceria_scheduler *const scheduler = open_opencl();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(run_once(scheduler, cases[i].task, NULL, NULL, result), cases[i].words);
    assert_ok(run_once(scheduler, &floats_only, NULL, NULL, result), error);
    ck_assert_mem_eq(result, &(float){29.25F}, sizeof(float));
    ceria_close(scheduler);
}

CERIA_HELPERS(
    adding, static inline float add(float a, float b) { return a + b; });
CERIA_REDUCTION(tenths, float, add, CERIA_COMMUTES, (USES(adding)), { return (float)(0.1 * (float)x); });

START_TEST(a_reductions_doubles_are_refused_too) {
    hides_doubles = true;
    ceria_scheduler *const scheduler = open_opencl();
    float sum = 0;
    const ceria_reduce_options options = {.reduction = &tenths, .extent = {10}};
    assert_refused(ceria_reduce(scheduler, &options, NULL, &sum, &error), "double precision at `0.1`");
    ceria_close(scheduler);
}

CERIA_HELPERS(
    tables, typedef struct { uint64_t words[110]; } small_table;
    typedef struct { uint64_t words[120]; } large_table;);
CERIA_KERNEL(small_params, (USES(tables), OUT(uint64_t, out), PARAM(small_table, table)),
             { out[0] = table.words[109]; });
CERIA_KERNEL(large_params, (USES(tables), OUT(uint64_t, out), PARAM(large_table, table)),
             { out[0] = table.words[119]; });

START_TEST(parameters_beyond_the_devices_limit_are_refused) {
    const large_table table = {{[109] = 42}};
    uint64_t result[8] = {0};
    ceria_scheduler *const scheduler = open_opencl();
    assert_ok(run_once(scheduler, &small_params, &table, NULL, result), error);
    ck_assert_uint_eq(result[0], 42);
    assert_refused(run_once(scheduler, &large_params, &table, NULL, result), "may take only 1024");
    ceria_close(scheduler);
}

CERIA_KERNEL(add_one, (IN(int, in), OUT(int, out, OVERWRITES)), { out[x] = in[x] + 1; });

/* The writer of the buffer has ended when the CPU asks for it, but a reader is still queued. */
START_TEST(shared_memory_is_read_back_only_after_every_use) {
    enum { COUNT = 1 << 15 };
    claims_integrated_gpu = true;
    ceria_scheduler *const scheduler = open_opencl();
    ceria_view views[4];
    for (size_t i = 0; i < 4; i++)
        views[i] = ceria_alloc(scheduler, sizeof(int[COUNT]));
    ceria_spawn(scheduler,
                &(ceria_job){.task = &add_one, .in = {views[0]}, .out = {views[1]}, .range = {COUNT}});
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ceria_spawn(scheduler,
                &(ceria_job){.task = &add_one, .in = {views[1]}, .out = {views[2]}, .range = {COUNT}});
    ceria_spawn(
        scheduler,
        &(ceria_job){
            .task = &add_one, .in = {views[1]}, .out = {views[3]}, .range = {COUNT}, .device = "cpu"});
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ck_assert_int_eq(early_reads, 0);
    ck_assert_int_eq(((int *)ceria_acquire(scheduler, views[3], &error))[COUNT - 1], 2);
    ceria_close(scheduler);
}

START_TEST(a_staged_upload_writes_its_buffer_through_one_queue) {
    enum { COUNT = 9 << 18 };
    claims_own_memory = true;
    ceria_scheduler *const scheduler =
        ceria_open(&(ceria_options){.device = "opencl", .workers = (unsigned)_i}, &error);
    const ceria_view in = ceria_alloc(scheduler, sizeof(int[COUNT])),
                     out = ceria_alloc(scheduler, sizeof(int[COUNT]));
    int *numbers = ceria_acquire(scheduler, in, &error), wrong = 0;
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i;
    ceria_spawn(scheduler, &(ceria_job){.task = &add_one, .in = {in}, .out = {out}, .range = {COUNT}});
    ck_assert_msg((numbers = ceria_acquire(scheduler, out, &error)), "%s", error.message);
    for (int i = 0; i < COUNT; i++)
        wrong += numbers[i] != i + 1;
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_eq(changes_of_queue, 1);
    ceria_close(scheduler);
}

/* The arrays are impulses, whose transforms are all ones. */
static bool is_transformed_on_the_device(size_t batch) {
    enum { LENGTH = 16 };
    ceria_scheduler *const scheduler = ceria_open(&(ceria_options){.device = "any"}, &error);
    ceria_fft *const plan = ceria_fft_plan(
        scheduler, &(ceria_fft_options){.shape = {LENGTH}, .batch = batch, .in_place = true}, &error);
    ck_assert_msg(plan, "%s", error.message);
    float(*const values)[LENGTH][2] = calloc(batch, sizeof *values);
    for (size_t i = 0; i < batch; i++)
        values[i][0][0] = 1;
    launches = 0;
    assert_ok(ceria_fft_run(plan, values, values, &error), error);
    ck_assert_float_eq(values[batch - 1][LENGTH - 1][0], 1);
    free(values);
    ceria_fft_free(plan);
    ceria_close(scheduler);
    return launches > 0;
}

START_TEST(a_large_plan_for_any_device_takes_a_gpu) {
    claims_integrated_gpu = true;
    ck_assert(!is_transformed_on_the_device(1000));
    ck_assert(is_transformed_on_the_device(1 << 18));
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_large_plan_for_any_device_takes_a_gpu);
    tcase_add_test(tests, indices_keep_all_their_bits);
    tcase_add_loop_test(tests, rows_are_copied_from_any_offset_up_to_the_end_of_a_buffer, 5, 11);
    tcase_add_test(tests, a_gpu_shares_only_whole_cache_lines);
    tcase_add_test(tests, host_memory_is_shared_by_one_buffer_at_a_time);
    tcase_add_test(tests, a_tile_of_shared_memory_is_read_back_from_the_buffers_start);
    tcase_add_test(tests, a_program_is_cached_for_the_last_device_of_a_context);
    tcase_add_test(tests, a_device_of_another_byte_order_is_not_used);
    tcase_add_loop_test(tests, a_staged_upload_writes_its_buffer_through_one_queue, 1, 3);
    tcase_add_test(tests, long_long_has_64_bits);
    tcase_add_test(tests, doubles_are_refused_where_the_device_has_none);
    tcase_add_test(tests, a_reductions_doubles_are_refused_too);
    tcase_add_test(tests, parameters_beyond_the_devices_limit_are_refused);
    tcase_add_test(tests, shared_memory_is_read_back_only_after_every_use);
}
