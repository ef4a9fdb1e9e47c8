/* Native bodies, and a context and memory of the program's own. */
#include "scheduler/helpers.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <ceria/native.h>

enum { WORDS = 1024, BYTES = WORDS * sizeof(uint32_t) };

static ceria_error error;
static cl_context context;
static cl_command_queue own_queue;

static const ceria_arg copy_args[] = {
    {.role = CERIA_INPUT, .name = "from", .size = 4},
    {.role = CERIA_OUTPUT, .name = "to", .size = 4, .flags = CERIA_OVERWRITES}};
static const ceria_task copy = {.name = "copy", .args = copy_args, .arg_count = 2};

static ceria_status copy_natively(void *queue, const ceria_launch *job, ceria_error *why) {
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    const cl_int code = clEnqueueCopyBuffer(queue, job->in->memory, job->out->memory, (size_t)job->in->offset,
                                            (size_t)job->out->offset, job->out->row_bytes, 0, NULL, NULL);
    return code ? ceria_set_error(why, CERIA_DEVICE_ERROR, "the copy was refused") : CERIA_OK;
}

static void spawn_copy(ceria_scheduler *s, ceria_view from, ceria_view to) {
    ceria_spawn(s, &(ceria_job){.task = &copy, .in = {from}, .out = {to}, .device = "opencl"});
}

static void spawn_increase(ceria_scheduler *s, ceria_view view, uint32_t amount, const char *device) {
    ceria_spawn(s, &(ceria_job){.task = &increase,
                                .out = {view},
                                .params = &amount,
                                .range = {view.row_bytes / sizeof amount},
                                .device = device});
}

START_TEST(a_native_body_runs_in_order_with_kernels_and_cpu_jobs) {
    static uint32_t words[WORDS];
    ceria_scheduler *const s = open_workers(2);
    const ceria_view all = ceria_wrap(s, words, BYTES), other = ceria_alloc(s, BYTES);
    spawn_copy(s, other, all);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "no body");
    assert_ok(ceria_set_native_body(s, "opencl", &copy, copy_natively, &error), error);
    ck_assert(ceria_has_body(s, "opencl", &copy));
    spawn_increase(s, other, 1, "cpu");
    spawn_increase(s, ceria_slice(other, 8, 4), 10, "opencl");
    spawn_copy(s, ceria_slice(other, 4, 8), ceria_slice(all, 40, 8));
    spawn_increase(s, all, 100, "cpu");
    finish(s);
    for (size_t i = 0; i < WORDS; i++)
        ck_assert_uint_eq(words[i], i == 10 ? 101 : i == 11 ? 111 : 100);
    ceria_close(s);
}

static ceria_status refuse(void *queue, const ceria_launch *job, ceria_error *why) {
    (void)queue, (void)job;
    return ceria_set_error(why, CERIA_FAILED, "the library said no");
}

START_TEST(a_native_bodys_failure_is_the_jobs) {
    ceria_scheduler *const s = open_with((ceria_options){.device = "opencl"});
    assert_ok(ceria_set_native_body(s, NULL, &copy, refuse, &error), error);
    spawn_copy(s, ceria_alloc(s, BYTES), ceria_alloc(s, BYTES));
    assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, "the library said no");
    ceria_close(s);
}

/* Makes a context on the device that Ceria would choose. */
static void make_own_context(void) {
    ceria_scheduler *const s = open_with((ceria_options){.device = "opencl"});
    assert_ok(ceria_set_native_body(s, NULL, &copy, copy_natively, &error), error);
    spawn_copy(s, ceria_alloc(s, BYTES), ceria_alloc(s, BYTES));
    finish(s);
    cl_device_id id = NULL;
    ck_assert_int_eq(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &id, NULL),
                     CL_SUCCESS);
    context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    own_queue = clCreateCommandQueue(context, id, 0, NULL);
    ck_assert_ptr_nonnull(own_queue);
    ceria_close(s);
}

static void free_own_context(cl_mem memory) {
    ck_assert_int_eq(clReleaseMemObject(memory), CL_SUCCESS);
    clReleaseCommandQueue(own_queue);
    clReleaseContext(context);
}

static void write_all(cl_mem memory, uint32_t value) {
    uint32_t words[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        words[i] = value;
    ck_assert_int_eq(clEnqueueWriteBuffer(own_queue, memory, CL_TRUE, 0, BYTES, words, 0, NULL, NULL), 0);
}

static void assert_holds(cl_mem memory, uint32_t first, uint32_t last) {
    uint32_t words[WORDS];
    ck_assert_int_eq(clEnqueueReadBuffer(own_queue, memory, CL_TRUE, 0, BYTES, words, 0, NULL, NULL), 0);
    ck_assert_uint_eq(words[0], first);
    ck_assert_uint_eq(words[WORDS - 1], last);
}

/* The device has room for one other buffer, so those evict each other. */
START_TEST(a_programs_memory_passes_between_its_own_commands_and_jobs) {
    make_own_context();
    cl_mem memory = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    write_all(memory, 5);
    ceria_scheduler *const s = open_with((ceria_options){.device_memory = BYTES});
    assert_ok(ceria_open_on_context(s, "opencl", context, &error), error);
    const ceria_view view = ceria_wrap_device_memory(s, "opencl", memory, BYTES);
    spawn_increase(s, view, 1, "opencl");
    for (int i = 0; i < 3; i++)
        spawn_increase(s, ceria_alloc(s, BYTES), 1, "opencl");
    spawn_increase(s, ceria_slice(view, 0, 4), 10, "cpu");
    assert_ok(ceria_acquire_device_memory(s, view, &error), error);
    assert_holds(memory, 16, 6);

    write_all(memory, 100);
    spawn_increase(s, view, 1, "cpu");
    ceria_free(s, view);
    finish(s);
    assert_holds(memory, 101, 101);
    ceria_close(s);
    free_own_context(memory);
}

START_TEST(wrong_contexts_and_memory_are_refused) {
    make_own_context();
    cl_mem memory = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    ceria_scheduler *s = open_with((ceria_options){.device = "opencl"});
    assert_fails(ceria_open_on_context(s, "opencl", context, &error), error, CERIA_INVALID, "open already");
    assert_fails(ceria_open_on_context(s, "opencl:1", context, &error), error, CERIA_NOT_FOUND, "has only 1");
    ck_assert_ptr_null(ceria_wrap_device_memory(s, NULL, memory, BYTES).buffer);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "another context");
    assert_fails(ceria_acquire_device_memory(s, ceria_alloc(s, 1), &error), error, CERIA_INVALID, "not from");
    ceria_close(s);

    s = open_workers(1);
    assert_ok(ceria_open_on_context(s, "opencl", context, &error), error);
    ck_assert_ptr_null(ceria_wrap_device_memory(s, "opencl", memory, BYTES + 1).buffer);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "only 4096 bytes");
    ceria_close(s);
    free_own_context(memory);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_native_body_runs_in_order_with_kernels_and_cpu_jobs);
    tcase_add_test(tests, a_native_bodys_failure_is_the_jobs);
    tcase_add_test(tests, a_programs_memory_passes_between_its_own_commands_and_jobs);
    tcase_add_test(tests, wrong_contexts_and_memory_are_refused);
}
