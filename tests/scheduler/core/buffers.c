#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"

#include <sys/mman.h>

static void spawn_increase(ceria_scheduler *s, ceria_view view, const ceria_handle *after) {
    ceria_spawn(s, &(ceria_job){.task = &increase,
                                .out = {view},
                                .params = &(increase_params){1},
                                .range = {view.row_bytes / sizeof(uint32_t), view.rows},
                                .wait_for = after,
                                .wait_count = after != NULL});
}

START_TEST(allocated_buffers_are_aligned_zeros) {
    static const size_t sizes[] = {0, 1, 1000, 128 << 10, (3 << 20) + 1};
    ceria_scheduler *const s = open_workers(1);
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        const size_t bytes = sizes[i / 2];
        const ceria_view view = ceria_alloc(s, bytes);
        char *const data = ceria_acquire(s, view, NULL);
        ck_assert_ptr_nonnull(data);
        ck_assert_uint_eq((uintptr_t)data % (bytes > 2 << 20 ? 2 << 20 : 64), 0);
        ck_assert(!bytes || (data[0] == 0 && memcmp(data, data + 1, bytes - 1) == 0));
        memset(data, 1, bytes);
        ceria_free(s, view);
        finish(s);
    }
    ceria_error error;
    ck_assert_ptr_null(ceria_alloc(s, SIZE_MAX - 1).buffer);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_NO_MEMORY, "a buffer of");
    ceria_close(s);
}
END_TEST

START_TEST(views_address_the_right_bytes) {
    uint32_t cells[26] = {0};
    ceria_scheduler *const s = open_workers(2);
    const ceria_view matrix = ceria_matrix(ceria_slice(ceria_wrap(s, cells, sizeof cells), 4, 96), 24);
    const ceria_view tile = ceria_tile(matrix, 4, 1, 16, 3), inner = ceria_tile(tile, 8, 1, 4, 2);
    spawn_increase(s, tile, NULL);
    spawn_increase(s, inner, NULL);
    spawn_increase(s, ceria_tile(matrix, 24, 4, 0, 0), NULL);
    ck_assert_ptr_eq(ceria_acquire(s, inner, NULL), &cells[16]);
    static const uint32_t expected[26] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1,
                                          0, 0, 1, 1, 2, 1, 0, 0, 1, 1, 2, 1};
    ck_assert_mem_eq(cells, expected, sizeof cells);
    finish(s);
    ceria_close(s);
}
END_TEST

static void assert_refused(ceria_scheduler *s, ceria_view view, const char *words) {
    ceria_error error;
    ck_assert_ptr_null(view.buffer);
    ck_assert_ptr_null(ceria_slice(view, 0, 0).buffer);
    ceria_free(s, view);
    assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, words);
}

START_TEST(a_bad_view_fails_the_next_wait) {
    char memory[64];
    ceria_scheduler *const s = open_workers(1);
    const ceria_view all = ceria_wrap(s, memory + 8, 48), matrix = ceria_matrix(all, 8);
    assert_refused(s, ceria_slice(all, 40, 9), "outside");
    assert_refused(s, ceria_slice(all, SIZE_MAX, 2), "outside");
    assert_refused(s, ceria_matrix(all, 7), "whole rows");
    assert_refused(s, ceria_matrix(all, 0), "whole rows");
    assert_refused(s, ceria_tile(matrix, 4, 0, 5, 1), "outside");
    assert_refused(s, ceria_tile(matrix, 0, 2, 8, SIZE_MAX), "outside");
    assert_refused(s, ceria_slice(ceria_tile(matrix, 0, 0, 4, 2), 0, 8), "gaps");
    assert_refused(s, ceria_wrap(s, memory, 9), "overlap");
    assert_refused(s, ceria_wrap_const(s, memory + 20, 1), "overlap");
    assert_refused(s, ceria_wrap(s, ceria_acquire(s, ceria_alloc(s, 8), NULL), 8), "overlap");
    assert_refused(s, ceria_wrap(s, NULL, 1), "cannot be");
    assert_refused(s, ceria_wrap(s, memory + 60, SIZE_MAX), "cannot be");
    ck_assert(ceria_wrap(s, memory, 8).buffer && ceria_wrap(s, memory + 56, 8).buffer &&
              ceria_wrap(s, NULL, 0).buffer);
    ceria_error error;
    assert_fails(ceria_acquire(s, ceria_slice(all, 49, 0), &error) ? CERIA_OK : error.status, error,
                 CERIA_INVALID, "a slice");
    finish(s);
    ceria_close(s);
}
END_TEST

START_TEST(freeing_waits_for_pending_jobs_and_memory_may_be_wrapped_again) {
    uint32_t cell = 0;
    ceria_scheduler *const s = open_workers(3);
    barrier line = {0};
    const ceria_handle first = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    const ceria_view middle = ceria_alloc(s, sizeof cell), before = ceria_wrap(s, &cell, sizeof cell);
    spawn_increase(s, middle, &first);
    ceria_spawn(
        s, &(ceria_job){
               .task = &add, .in = {middle}, .out = {before}, .params = &(add_params){10}, .range = {1}});
    ceria_free(s, middle);
    ceria_free(s, before);
    const ceria_view after = ceria_wrap(s, &cell, sizeof cell);
    spawn_increase(s, after, NULL);
    sleep_ms(5);
    line.is_open = 1;
    ck_assert_uint_eq(*(uint32_t *)ceria_acquire(s, after, NULL), 12);
    finish(s);
    ceria_close(s);
}
END_TEST

CERIA_KERNEL(ignore_input, (IN(uint32_t, in), OUT(uint32_t, out)), { out[x] = 7; });

START_TEST(an_empty_view_keeps_its_buffer_too) {
    uint32_t cell = 0;
    ceria_scheduler *const s =
        open_with((ceria_options){.workers = 2, .device = "mock", .backends = mock_backends});
    barrier line = {0};
    const ceria_handle first = ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    const ceria_view input = ceria_alloc(s, 4 * (size_t)_i);
    ceria_spawn(s, &(ceria_job){.task = &ignore_input,
                                .in = {ceria_slice(input, 0, 0)},
                                .out = {ceria_wrap(s, &cell, sizeof cell)},
                                .range = {1},
                                .wait_for = &first,
                                .wait_count = 1});
    ceria_free(s, input);
    sleep_ms(20);
    line.is_open = 1;
    finish(s);
    ck_assert_uint_eq(cell, 7);
    ceria_close(s);
    ck_assert_int_eq(mock.live_buffers, 0);
}
END_TEST

/* The map of buffers is split by address, and a large buffer is in many of its parts. */
START_TEST(a_large_wrap_is_refused_wherever_it_overlaps_and_leaves_no_claim) {
    const size_t step = (size_t)13 << 20, bytes = 50 * step;
    char *const memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert(memory != MAP_FAILED);
    ceria_error error;
    ceria_scheduler *const s = open_workers(1);
    for (size_t at = 0; at < bytes; at += step) {
        const ceria_view small = ceria_wrap(s, memory + at, 1);
        finish(s);
        ck_assert_ptr_null(ceria_wrap(s, memory, bytes).buffer);
        assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "overlap");
        ceria_free(s, small);
        const ceria_view large = ceria_wrap(s, memory, bytes);
        finish(s);
        ck_assert_ptr_null(ceria_wrap_const(s, memory + at, 1).buffer);
        assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "overlap");
        ceria_free(s, large);
    }
    ceria_close(s);
    munmap(memory, bytes);
}
END_TEST

/* Some of the buffers are older than the last wrap, and some are freed before any. */
START_TEST(allocated_memory_cannot_be_wrapped) {
    enum { BUFFERS = 40, BYTES = 200 };
    ceria_error error;
    ceria_scheduler *const s = open_workers(2);
    ceria_view views[BUFFERS];
    for (size_t i = 0; i < BUFFERS; i++) {
        ceria_free(s, ceria_alloc(s, BYTES));
        views[i] = ceria_alloc(s, BYTES);
        for (size_t j = i / 2; i % 4 == 3 && j <= i; j++) {
            char *const last = (char *)ceria_acquire(s, views[j], &error) + BYTES - 1;
            ck_assert_ptr_null((j % 2 ? ceria_wrap(s, last, 1) : ceria_wrap_const(s, last, 1)).buffer);
            assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "overlap");
        }
    }
    ck_assert_ptr_nonnull(ceria_alloc(s, BYTES).buffer); /* for ceria_close to free */
    finish(s);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, allocated_memory_cannot_be_wrapped);
    tcase_add_test(tests, a_large_wrap_is_refused_wherever_it_overlaps_and_leaves_no_claim);
    tcase_add_loop_test(tests, an_empty_view_keeps_its_buffer_too, 0, 2);
    tcase_add_test(tests, allocated_buffers_are_aligned_zeros);
    tcase_add_test(tests, views_address_the_right_bytes);
    tcase_add_test(tests, a_bad_view_fails_the_next_wait);
    tcase_add_test(tests, freeing_waits_for_pending_jobs_and_memory_may_be_wrapped_again);
}
