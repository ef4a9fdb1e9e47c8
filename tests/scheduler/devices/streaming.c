/* Jobs that are too large for their device. */
#include "kernels.h"

#include <stdlib.h>

static void assert_kernel_is_right(ceria_scheduler *s, const ceria_task *task, size_t width, size_t height) {
    const size_t count = width * height, bytes = count * sizeof(uint32_t);
    uint32_t *const in = random_words(count, 1), *const out = random_words(count, 2),
                    *const expected = random_words(count, 2);
    run_kernel(task, in, expected, width, height);
    spawn_kernel(s, task, ceria_wrap_const(s, in, bytes), ceria_wrap(s, out, bytes), width, height, NULL);
    finish(s);
    assert_words_equal(out, expected, count);
    ceria_close(s);
    free(in);
    free(out);
    free(expected);
}

static const ceria_backend *cell;
static size_t cell_rows, cell_own_bodies;

static ceria_status count_rows(void *device, unsigned queue, const ceria_launch *job, ceria_error *error) {
    cell_rows += job->end[1] - job->begin[1];
    cell_own_bodies += job->own_body != NULL;
    return cell->launch(device, queue, job, error);
}

static ceria_scheduler *open_on_cell(void) {
    static ceria_backend counted;
    ceria_error error;
    cell = ceria_load_backend(CELL_FOLDER "/cell.so", &error);
    ck_assert_msg(cell, "%s", error.message);
    counted = *cell;
    counted.launch = count_rows;
    return open_with(
        (ceria_options){.device = "cell", .backends = (const ceria_backend *[]){&counted, NULL}});
}

START_TEST(a_stencil_of_64_mib_runs_through_256_kib) {
    assert_kernel_is_right(open_on_cell(), &stencil, 4096, 4096);
    ck_assert_uint_eq(cell_rows, 4096);
}
END_TEST

START_TEST(a_backend_may_bring_the_only_device_body) {
    enum { WORDS = 100000, BYTES = WORDS * sizeof(uint32_t) };
    static const ceria_arg args[] = {
        {.role = CERIA_INPUT, .name = "from", .size = 1, .flags = CERIA_OWN_ELEMENT},
        {.role = CERIA_OUTPUT, .name = "to", .size = 1, .flags = CERIA_OWN_ELEMENT}};
    const ceria_task copy = {.name = "copy_bytes", .args = args, .arg_count = 2, .run = poison.run};
    uint32_t *const words = random_words(WORDS, 3);
    ceria_scheduler *const s = open_on_cell();
    ck_assert(ceria_has_body(s, "cell", &copy) && !ceria_has_body(s, "cell", &poison));
    const ceria_view to = ceria_alloc(s, BYTES);
    ceria_spawn(
        s, &(ceria_job){.task = &copy, .in = {ceria_wrap(s, words, BYTES)}, .out = {to}, .range = {BYTES}});
    assert_words_equal(ceria_acquire(s, to, NULL), words, WORDS);
    ck_assert_uint_gt(cell_own_bodies, 1);
    ceria_close(s);
    free(words);
}
END_TEST

enum { WIDTH = 50, HEIGHT = 41, ROW = WIDTH * sizeof(uint32_t), ALL = ROW * HEIGHT };

static const struct {
    const ceria_task *task;
    unsigned height, memory, real;
    bool is_on_device, overlaps;
} shortages[] = {
    {&stencil, HEIGHT, 30 * ROW, 0, true, true},
    {&stencil, HEIGHT, 4 * ROW, 0, true, false}, /* one queue, one row */
    {&stencil, HEIGHT, 4 * ROW - 1, 0, false, false},
    {&stencil, HEIGHT, 0, 30 * ROW, true, true}, /* it has less than it says */
    {&stencil, HEIGHT, 0, 1, false, false},
    {&mix, 1, 40, 0, true, true},
    {&lookup, HEIGHT, ALL + 6 * ROW, 0, true, true},
    {&lookup, HEIGHT, ALL, 0, false, false},
    {&scatter, HEIGHT, 2 * ALL - 1, 0, false, false},
};

START_TEST(a_job_that_does_not_fit_is_streamed_or_runs_on_the_cpu) {
    const mock_traits traits = {
        .memory_bytes = shortages[_i].memory, .real_bytes = shortages[_i].real, .is_lazy = true};
    assert_kernel_is_right(open_on_mock(traits), shortages[_i].task, WIDTH, shortages[_i].height);
    ck_assert_uint_eq(mock.indices[0], shortages[_i].is_on_device ? (size_t)WIDTH * shortages[_i].height : 0);
    ck_assert_int_eq(mock.overlaps > 0, shortages[_i].overlaps);
    ck_assert_int_eq(mock.live_buffers, 0);
}
END_TEST

START_TEST(with_no_body_for_the_cpu_it_is_a_clear_error) {
    ceria_task device_only = scatter;
    device_only.run = NULL;
    ceria_scheduler *const s = open_on_mock((mock_traits){.memory_bytes = ALL});
    spawn_kernel(s, &device_only, ceria_alloc(s, ALL), ceria_alloc(s, ALL), WIDTH, HEIGHT, NULL);
    ceria_error error;
    assert_fails(ceria_wait_all(s, &error), error, CERIA_NO_MEMORY,
                 "\"scatter\": it needs 16400 bytes at once, which mock:0");
    ceria_close(s);
}
END_TEST

START_TEST(small_views_of_a_huge_buffer_need_room_only_for_themselves) {
    ceria_scheduler *const s = open_on_mock((mock_traits){.memory_bytes = (size_t)2 * ALL, .is_lazy = true});
    const ceria_view huge = ceria_alloc(s, 1 << 24), out = ceria_slice(huge, 1 << 23, ALL);
    spawn_kernel(s, &scatter, ceria_slice(huge, 4, ALL), out, WIDTH, HEIGHT, NULL);
    static uint32_t zeros[WIDTH * HEIGHT], expected[WIDTH * HEIGHT];
    run_kernel(&scatter, zeros, expected, WIDTH, HEIGHT);
    assert_words_equal(ceria_acquire(s, out, NULL), expected, COUNT(expected));
    ck_assert_int_eq(mock.calls[MOCK_LAUNCH], 1);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_stencil_of_64_mib_runs_through_256_kib);
    tcase_add_test(tests, a_backend_may_bring_the_only_device_body);
    add_table_test(tests, a_job_that_does_not_fit_is_streamed_or_runs_on_the_cpu, shortages);
    tcase_add_test(tests, with_no_body_for_the_cpu_it_is_a_clear_error);
    tcase_add_test(tests, small_views_of_a_huge_buffer_need_room_only_for_themselves);
}
