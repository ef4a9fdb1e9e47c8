/* Pooling, eviction, staging and sharing, and failures among them. */
#include "kernels.h"

#include <ceria/native.h>
#include <stdlib.h>

enum { WORDS = 1024, BYTES = WORDS * sizeof(uint32_t) };

static ceria_error error;

static void spawn_mix(ceria_scheduler *s, ceria_view view, const char *device) {
    spawn_kernel(s, &mix, view, view, view.row_bytes / sizeof(uint32_t), 1, device);
}

static void assert_mixed(const uint32_t *found, size_t count, uint64_t seed, int times) {
    uint32_t *const expected = random_words(count, seed);
    while (times--)
        run_kernel(&mix, expected, expected, count, 1);
    assert_words_equal(found, expected, count);
    free(expected);
}

START_TEST(freed_memory_is_used_again_and_starts_as_zeros) {
    ceria_scheduler *const s = open_on_mock((mock_traits){.is_lazy = true});
    uint32_t expected[WORDS] = {0};
    run_kernel(&mix, expected, expected, WORDS, 1);
    for (int round = 0; round < 50; round++) {
        const ceria_view view = ceria_alloc(s, BYTES);
        spawn_mix(s, view, NULL);
        assert_words_equal(ceria_acquire(s, view, NULL), expected, WORDS);
        ceria_free(s, view);
        finish(s);
    }
    ck_assert_int_eq(mock.calls[MOCK_ALLOCATE], 1);
    ck_assert_int_eq(mock.calls[MOCK_UPLOAD], 0);
    ceria_close(s);
    ck_assert_int_eq(mock.live_buffers, 0);
}
END_TEST

START_TEST(the_zeros_of_tiles_are_not_uploaded) {
    ceria_scheduler *const s = open_on_mock((mock_traits){.is_lazy = true});
    const ceria_view matrix = ceria_matrix(ceria_alloc(s, BYTES), 128);
    for (size_t column = 0; column < 128; column += 64)
        spawn_kernel(s, &mix, ceria_tile(matrix, column, 0, 64, 8), ceria_tile(matrix, column, 8, 64, 8), 16,
                     8, NULL);
    ck_assert_uint_eq(((uint32_t *)ceria_acquire(s, matrix, NULL))[8 * 32 + 17], SALT + 1);
    ck_assert_uint_eq(mock.bytes_up, 0);
    ceria_close(s);
}
END_TEST

START_TEST(many_temporary_buffers_are_allocated_once) {
    enum { AT_ONCE = 300 };
    ceria_scheduler *const s = open_on_mock((mock_traits){.is_lazy = true});
    for (int round = 0; round < 3; round++) {
        ceria_view views[AT_ONCE];
        for (size_t i = 0; i < AT_ONCE; i++)
            spawn_mix(s, views[i] = ceria_alloc(s, (1 + i % 3) * 64), NULL);
        finish(s);
        for (size_t i = 0; i < AT_ONCE; i++)
            ceria_free(s, views[i]);
        finish(s);
    }
    ck_assert_int_eq(mock.calls[MOCK_ALLOCATE], AT_ONCE);
    ceria_close(s);
}
END_TEST

START_TEST(the_pool_does_not_grow_with_new_sizes) {
    ceria_scheduler *const s = open_on_mock((mock_traits){.is_lazy = true});
    for (size_t words = 1; words < 100000; words += 1 + words / 6) {
        const ceria_view view = ceria_alloc(s, words * sizeof(uint32_t));
        spawn_mix(s, view, NULL);
        ceria_free(s, view);
        finish(s);
    }
    ck_assert_int_gt(mock.calls[MOCK_ALLOCATE], 50);
    ck_assert_int_le(mock.live_buffers, 32);
    ceria_close(s);
}
END_TEST

/* From the second time on, the device claims to have more than it has. The third time, `allocate` agrees. */
START_TEST(the_least_recently_used_buffer_is_written_back_and_evicted) {
    const size_t room = (size_t)3 * BYTES;
    ceria_scheduler *const s = open_on_mock((mock_traits){
        .memory_bytes = _i ? 0 : room, .real_bytes = room, .is_lazy = true, .allocates_late = _i == 2});
    ceria_view views[4];
    for (size_t i = 0; i < 4; i++)
        views[i] = ceria_alloc(s, BYTES);
    static const struct {
        size_t view;
        int uploads, downloads;
    } steps[] = {{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {0, 0, 0}, {3, 0, 1}, {0, 0, 1}, {2, 0, 1}, {1, 1, 2}};
    for (size_t i = 0; i < COUNT(steps); i++) {
        spawn_mix(s, views[steps[i].view], NULL);
        finish(s);
        ck_assert_int_eq(mock.bytes_up / BYTES, steps[i].uploads);
        ck_assert_int_eq(mock.calls[MOCK_DOWNLOAD], steps[i].downloads);
    }
    uint32_t expected[WORDS] = {0};
    static const size_t by_uses[] = {3, 1, 0};
    for (size_t i = 0; i < COUNT(by_uses); i++) {
        run_kernel(&mix, expected, expected, WORDS, 1);
        assert_words_equal(ceria_acquire(s, views[by_uses[i]], NULL), expected, WORDS);
    }
    ceria_close(s);
}
END_TEST

/* With room for a quarter of the buffer the job is streamed. With room for no element it runs on the CPU. */
START_TEST(memory_that_runs_out_at_first_use_leads_to_the_usual_fallbacks) {
    uint32_t *const words = random_words(WORDS, 9);
    ceria_scheduler *const s = open_on_mock(
        (mock_traits){.real_bytes = _i ? 1 : BYTES / 4, .is_lazy = true, .allocates_late = true});
    spawn_mix(s, ceria_wrap(s, words, BYTES), NULL);
    finish(s);
    assert_mixed(words, WORDS, 9, 1);
    ck_assert_uint_eq(mock.indices[0], _i ? 0 : WORDS);
    assert_fails(ceria_check_device_memory(s, "cpu", 1, &error), error, CERIA_INVALID, "one device");
    ceria_close(s);
    free(words);
}
END_TEST

START_TEST(a_full_device_is_found_out_before_any_job) {
    ceria_scheduler *const s = open_on_mock((mock_traits){.memory_bytes = 1 << 20, .real_bytes = BYTES});
    assert_ok(ceria_check_device_memory(s, NULL, BYTES, &error), error);
    assert_fails(ceria_check_device_memory(s, NULL, BYTES + 1, &error), error, CERIA_NO_MEMORY, "full");
    ck_assert_int_eq(mock.live_buffers, 0);
    ceria_close(s);
}
END_TEST

START_TEST(connected_devices_copy_without_the_host) {
    const ceria_backend backend = mock_with_marks();
    mock.traits[0] = mock.traits[1] = (mock_traits){.is_lazy = true, .is_connected = _i};
    ceria_scheduler *const s =
        open_with((ceria_options){.backends = (const ceria_backend *[]){&backend, NULL}});
    uint32_t *const words = random_words(WORDS, 10);
    const ceria_view view = ceria_wrap(s, words, BYTES);
    for (int i = 0; i < 4; i++)
        spawn_mix(s, view, i % 2 ? "mock:1" : "mock:0");
    finish(s);
    assert_mixed(words, WORDS, 10, 4);
    ck_assert_uint_eq(mock.bytes_direct / BYTES, _i ? 3 : 0);
    ck_assert_uint_eq(mock.bytes_down / BYTES, _i ? 1 : 4);
    ceria_close(s);
    free(words);
}
END_TEST

START_TEST(an_upload_overlaps_the_jobs_before_it) {
    uint32_t *const first = random_words(WORDS, 1), *const second = random_words(WORDS, 2);
    ceria_scheduler *const s = open_on_mock((mock_traits){.is_lazy = true});
    spawn_mix(s, ceria_wrap(s, first, BYTES), NULL);
    spawn_mix(s, ceria_wrap(s, second, BYTES), NULL);
    finish(s);
    ck_assert_int_ge(mock.overlaps, 1);
    assert_mixed(first, WORDS, 1, 1);
    assert_mixed(second, WORDS, 2, 1);
    ceria_close(s);
    free(first);
    free(second);
}
END_TEST

START_TEST(dependent_jobs_queue_up_without_a_wait) {
    ceria_scheduler *const s = open_on_mock((mock_traits){.is_lazy = true});
    const ceria_view view = ceria_alloc(s, BYTES);
    for (int i = 0; i < 100; i++)
        spawn_mix(s, view, NULL);
    finish(s);
    ck_assert_int_eq(mock.calls[MOCK_FINISH], 1);
    ceria_close(s);
}
END_TEST

START_TEST(large_copies_pass_through_pinned_memory) {
    static const size_t counts[] = {1 << 18, 1 << 20, (9 << 18) + 1};
    const ceria_backend backend = _i < 3 ? mock_backend : mock_with_marks();
    const size_t count = counts[_i % 3], bytes = count * sizeof(uint32_t);
    uint32_t *const words = random_words(count, 3);
    mock.traits[0] = (mock_traits){.is_lazy = true, .pins = true};
    ceria_scheduler *const s = open_with((ceria_options){
        .workers = 3, .device = "mock", .backends = (const ceria_backend *[]){&backend, NULL}});
    spawn_mix(s, ceria_wrap(s, words, bytes), NULL);
    finish(s);
    ck_assert_uint_eq(mock.bytes_pinned, 2 * bytes);
    assert_mixed(words, count, 3, 1);
    ceria_close(s);
    free(words);
}
END_TEST

START_TEST(shared_memory_is_not_copied_nor_changed_under_a_queued_job) {
    enum { MANY = 1 << 15 };
    uint32_t *const in = random_words(MANY, 4), *const out = random_words(MANY, 5),
                    *const expected = random_words(MANY, 5);
    run_kernel(&mix, in, expected, MANY, 1);
    ceria_scheduler *const s = open_on_mock((mock_traits){.is_lazy = true, .shares = true});
    const ceria_view source = ceria_wrap(s, in, MANY * sizeof *in);
    spawn_kernel(s, &mix, source, ceria_wrap(s, out, MANY * sizeof *out), MANY, 1, NULL);
    spawn_mix(s, source, "cpu");
    finish(s);
    assert_words_equal(out, expected, MANY);
    assert_mixed(in, MANY, 4, 1);
    ck_assert_uint_eq(mock.bytes_up + mock.bytes_down + (size_t)mock.calls[MOCK_ALLOCATE], 0);
    ceria_close(s);
    free(in);
    free(out);
    free(expected);
}
END_TEST

START_TEST(a_view_is_aligned_on_the_device_wherever_its_buffer_starts) {
    uint32_t *const words = random_words(WORDS + 1, 6), *const expected = random_words(WORDS + 1, 6);
    run_kernel(&mix, expected + 1, expected + 1, WORDS, 1);
    ceria_scheduler *const s = open_on_mock((mock_traits){0});
    spawn_mix(s, ceria_slice(ceria_wrap(s, (char *)words + 1, BYTES + 3), 3, BYTES), NULL);
    finish(s);
    assert_words_equal(words, expected, WORDS + 1);
    ck_assert_uint_eq(mock.indices[0], WORDS);
    ceria_close(s);
    free(words);
    free(expected);
}
END_TEST

/* Eviction, staging, a move between devices, and strips. Returns whether the wait said that all was well. */
static bool run_everything(bool is_large) {
    const size_t count = is_large ? 3 << 18 : WORDS, bytes = count * sizeof(uint32_t);
    mock.traits[1] = (mock_traits){.memory_bytes = bytes / 2, .is_lazy = true};
    mock.traits[0] = (mock_traits){.memory_bytes = bytes, .is_lazy = true, .pins = true};
    ceria_scheduler *const s = open_with((ceria_options){.workers = 1, .backends = mock_backends});
    uint32_t *const a = random_words(count, 7), *const b = random_words(count, 8);
    const ceria_view first = ceria_wrap(s, a, bytes), second = ceria_wrap(s, b, bytes);
    spawn_mix(s, first, "mock:0");
    if (!is_large) {
        spawn_mix(s, second, "mock:0");
        spawn_mix(s, second, "mock:1");
    }
    const bool is_good = ceria_wait_all(s, NULL) == CERIA_OK;
    if (is_good) {
        assert_mixed(a, count, 7, 1);
        assert_mixed(b, count, 8, is_large ? 0 : 2);
    }
    ceria_close(s);
    ck_assert_int_eq(mock.live_buffers, 0);
    free(a);
    free(b);
    return is_good;
}

START_TEST(whichever_call_fails_the_wait_reports_it) {
    const mock_call call = (mock_call)(_i / 2);
    for (int number = 1;; number++) {
        mock.calls[call] = 0;
        mock.fails_at[call] = number;
        const bool is_good = run_everything(_i % 2);
        ck_assert_msg(is_good == (mock.calls[call] < number), "call %d of kind %d", number, call);
        if (is_good)
            break;
    }
}
END_TEST

START_TEST(data_lost_with_a_device_is_never_given_out) {
    ceria_scheduler *const s = open_on_mock((mock_traits){.is_lazy = true});
    const ceria_view lost = ceria_alloc(s, BYTES), other = ceria_alloc(s, BYTES);
    mock.fails_at[MOCK_FINISH] = 1;
    spawn_mix(s, lost, NULL);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_DEVICE_ERROR, "mock:0 has failed");
    ck_assert_ptr_null(ceria_acquire(s, lost, &error));
    ck_assert_int_eq(error.status, CERIA_DEVICE_ERROR);
    spawn_kernel(s, &mix, lost, other, WORDS, 1, "cpu");
    assert_fails(ceria_wait_all(s, &error), error, CERIA_DEVICE_ERROR, "its data is lost");
    spawn_mix(s, other, "mock:1");
    finish(s);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, freed_memory_is_used_again_and_starts_as_zeros);
    tcase_add_test(tests, the_zeros_of_tiles_are_not_uploaded);
    tcase_add_test(tests, many_temporary_buffers_are_allocated_once);
    tcase_add_test(tests, the_pool_does_not_grow_with_new_sizes);
    tcase_add_loop_test(tests, the_least_recently_used_buffer_is_written_back_and_evicted, 0, 3);
    tcase_add_loop_test(tests, memory_that_runs_out_at_first_use_leads_to_the_usual_fallbacks, 0, 2);
    tcase_add_test(tests, a_full_device_is_found_out_before_any_job);
    tcase_add_loop_test(tests, connected_devices_copy_without_the_host, 0, 2);
    tcase_add_test(tests, an_upload_overlaps_the_jobs_before_it);
    tcase_add_test(tests, dependent_jobs_queue_up_without_a_wait);
    tcase_add_loop_test(tests, large_copies_pass_through_pinned_memory, 0, 6);
    tcase_add_test(tests, shared_memory_is_not_copied_nor_changed_under_a_queued_job);
    tcase_add_test(tests, a_view_is_aligned_on_the_device_wherever_its_buffer_starts);
    tcase_add_loop_test(tests, whichever_call_fails_the_wait_reports_it, 0, 2 * MOCK_CALLS);
    tcase_add_test(tests, data_lost_with_a_device_is_never_given_out);
}
