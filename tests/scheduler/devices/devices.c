#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"

#include <config.h>

enum { SIDE = 32, CELLS = SIDE * SIDE };

typedef struct picture {
    uint32_t cells[CELLS];
} picture;

static ceria_scheduler *open_mock(const char *device) {
    return open_with((ceria_options){.workers = 2, .device = device, .backends = mock_backends});
}

static ceria_handle spawn_add(ceria_scheduler *s, ceria_view in, ceria_view out, const char *device) {
    const size_t count = in.row_bytes / sizeof(uint32_t);
    return ceria_spawn(s, &(ceria_job){.task = &add,
                                       .in = {in},
                                       .out = {out},
                                       .params = &(add_params){1},
                                       .range = {count, in.rows},
                                       .device = device});
}

static ceria_handle spawn_fill(ceria_scheduler *s, ceria_view out, uint32_t value, const char *device) {
    return ceria_spawn(s, &(ceria_job){.task = &fill,
                                       .out = {out},
                                       .params = &(fill_params){value},
                                       .range = {out.row_bytes / sizeof(uint32_t), out.rows},
                                       .device = device});
}

static void assert_all(const uint32_t *cells, uint32_t value) {
    ck_assert_ptr_nonnull(cells);
    size_t equal = 0;
    while (equal < CELLS && cells[equal] == value)
        equal++;
    ck_assert_msg(equal == CELLS, "cell %zu is %u, not %u", equal, cells[equal], value);
}

static void assert_copies(int uploads, int downloads) {
    ck_assert_int_eq(mock.calls[MOCK_UPLOAD], uploads);
    ck_assert_int_eq(mock.calls[MOCK_DOWNLOAD], downloads);
}

START_TEST(a_chain_makes_one_upload_and_one_download) {
    picture data = {{0}};
    ceria_scheduler *const s = open_mock("mock");
    const ceria_view a = ceria_wrap(s, &data, sizeof data), b = ceria_alloc(s, sizeof data);
    for (int i = 0; i < 100; i++)
        spawn_add(s, i % 2 ? b : a, i % 2 ? a : b, NULL);
    finish(s);
    assert_all(data.cells, 100);
    assert_copies(1, 1);
    ck_assert_int_eq(mock.calls[MOCK_LAUNCH], 100);
    assert_all(ceria_acquire(s, b, NULL), 99);
    assert_copies(1, 2);
    ceria_close(s);
    ck_assert_int_eq(mock.live_buffers, 0);
}
END_TEST

START_TEST(no_device_is_opened_unless_a_job_asks) {
    ceria_scheduler *const s = open_mock(NULL);
    ceria_error error;
    ceria_device_info info;
    assert_ok(ceria_find_device(s, NULL, &info, &error), error);
    ck_assert(info.is_host && info.compute_units == 2);
    assert_ok(ceria_find_device(s, "mock:1", &info, &error), error);
    ck_assert_str_eq(info.name, "mock:1");
    const ceria_view a = ceria_alloc(s, sizeof(picture));
    spawn_fill(s, a, 4, NULL);
    finish(s);
    ck_assert_int_eq(mock.calls[MOCK_OPEN], 0);
    spawn_add(s, a, a, "mock");
    spawn_add(s, a, a, "mock:0");
    assert_all(ceria_acquire(s, a, &error), 6);
    ck_assert_int_eq(mock.calls[MOCK_OPEN], 1);
    ceria_close(s);
}
END_TEST

START_TEST(unknown_devices_are_refused) {
    static const char *const names[] = {
        "", "moc", "mock:", "mock:-1", "mock:1x", "mock:2", "mock:99999999999999999999"};
    ceria_error error;
    ck_assert_ptr_null(ceria_open(&(ceria_options){.device = names[_i], .backends = mock_backends}, &error));
    ck_assert_int_eq(error.status, CERIA_NOT_FOUND);
}
END_TEST

START_TEST(memory_handed_back_is_uploaded_again_but_constants_are_not) {
    picture constant = {{0}}, data = {{0}};
    ceria_scheduler *const s = open_mock("mock");
    const ceria_view in = ceria_wrap_const(s, &constant, sizeof constant),
                     a = ceria_wrap(s, &data, sizeof data);
    const ceria_view out = ceria_alloc(s, sizeof data);
    for (uint32_t round = 1; round <= 3; round++) {
        data.cells[0] = 10 * round;
        spawn_add(s, in, out, NULL);
        spawn_add(s, a, a, NULL);
        finish(s);
        ck_assert_uint_eq(data.cells[0], 10 * round + 1);
        assert_copies(1 + (int)round, (int)round);
    }
    ceria_close(s);
}
END_TEST

START_TEST(only_stale_bytes_are_copied) {
    picture data = {{0}};
    ceria_scheduler *const s = open_mock("mock");
    const ceria_view all = ceria_matrix(ceria_wrap(s, &data, sizeof data), SIDE * sizeof(uint32_t));
    spawn_fill(s, all, 7, NULL);
    const ceria_view tile = ceria_tile(all, 8, 3, 12, 5);
    spawn_add(s, tile, tile, "cpu");
    ceria_error error;
    const ceria_handle last = spawn_add(s, all, all, NULL);
    assert_ok(ceria_wait(s, last, &error), error);
    assert_copies(1, 2);
    ck_assert_uint_eq(mock.bytes_up, 60);
    ck_assert_uint_eq(mock.bytes_down, 60 + sizeof data);
    for (size_t i = 0; i < CELLS; i++)
        ck_assert_uint_eq(data.cells[i], 8 + (i / SIDE - 3 < 5 && i % SIDE - 2 < 3));
    ceria_close(s);
}
END_TEST

START_TEST(freeing_and_closing_write_wrapped_memory_back) {
    picture first = {{0}}, second = {{0}};
    ceria_scheduler *const s = open_mock("mock");
    ceria_view view = ceria_wrap(s, &first, sizeof first);
    spawn_fill(s, view, 3, NULL);
    ceria_free(s, view);
    view = ceria_wrap(s, &first, sizeof first);
    spawn_add(s, view, view, "mock:1");
    spawn_fill(s, ceria_wrap(s, &second, sizeof second), 5, NULL);
    ceria_close(s);
    assert_all(first.cells, 4);
    assert_all(second.cells, 5);
}
END_TEST

START_TEST(a_broken_device_is_an_error_and_never_stale_data) {
    picture data = {{0}};
    ceria_scheduler *const s = open_mock(NULL);
    const ceria_view a = ceria_wrap(s, &data, sizeof data);
    mock.fails[_i] = true;
    spawn_add(s, a, a, "mock");
    ceria_error error;
    assert_fails(ceria_wait_all(s, &error), error, CERIA_DEVICE_ERROR, "the mock broke");
    ceria_close(s);
    ck_assert_int_eq(mock.live_buffers, 0);
}
END_TEST

START_TEST(a_device_job_after_a_failure_is_skipped) {
    ceria_scheduler *const s = open_mock("mock");
    const ceria_view a = ceria_alloc(s, sizeof(picture));
    ceria_spawn(s, &(ceria_job){.task = &poison, .out = {a}});
    ceria_error error;
    assert_fails(ceria_wait(s, spawn_add(s, a, a, NULL), &error), error, CERIA_SKIPPED, "poison");
    ck_assert_int_eq(mock.calls[MOCK_LAUNCH], 0);
    ceria_close(s);
}
END_TEST

#ifdef HAVE_OPENCL
START_TEST(opencl_and_the_cpu_share_a_buffer) {
    picture data = {{0}};
    ceria_scheduler *const s = open_with((ceria_options){.device = "opencl"});
    const ceria_view all = ceria_matrix(ceria_wrap(s, &data, sizeof data), SIDE * sizeof(uint32_t));
    const ceria_view tile = ceria_tile(all, 4, 1, 12, 30), empty = ceria_alloc(s, 0);
    spawn_add(s, all, all, NULL);
    spawn_add(s, tile, tile, "cpu");
    spawn_add(s, all, all, NULL);
    spawn_add(s, tile, tile, NULL);
    spawn_add(s, empty, empty, NULL);
    finish(s);
    for (size_t i = 0; i < CELLS; i++)
        ck_assert_uint_eq(data.cells[i], i / SIDE - 1 < 30 && i % SIDE - 1 < 3 ? 4 : 2);
    ceria_close(s);
}
END_TEST
#endif

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_chain_makes_one_upload_and_one_download);
    tcase_add_test(tests, no_device_is_opened_unless_a_job_asks);
    tcase_add_loop_test(tests, unknown_devices_are_refused, 0, 7);
    tcase_add_test(tests, memory_handed_back_is_uploaded_again_but_constants_are_not);
    tcase_add_test(tests, only_stale_bytes_are_copied);
    tcase_add_test(tests, freeing_and_closing_write_wrapped_memory_back);
    tcase_add_loop_test(tests, a_broken_device_is_an_error_and_never_stale_data, 0, MOCK_CALLS);
    tcase_add_test(tests, a_device_job_after_a_failure_is_skipped);
#ifdef HAVE_OPENCL
    tcase_add_test(tests, opencl_and_the_cpu_share_a_buffer);
#endif
}
