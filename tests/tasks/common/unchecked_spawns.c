/* No spawn of the library can pass for success when its status is dropped. */
#include "support/suite.h"
#include "tasks/filter/pictures.h"

#include <ceria/convolution.h>
#include <ceria/reduce.h>
#include <ceria/reshape.h>
#include <ceria/speech.h>
#include <ceria/wavelet.h>

enum { CALLS = 14 };

/* Each lacks its plan or its options, or wants a matrix. */
static ceria_status spawn_wrongly(int call, ceria_scheduler *s, ceria_view in, ceria_view out,
                                  ceria_error *error) {
    size_t count = 1;
    switch (call) {
    case 0:
        return ceria_fft_spawn(NULL, in, out, error);
    case 1:
        return ceria_convolution_spawn(NULL, in, out, error);
    case 2:
        return ceria_filter_spawn(NULL, in, out, error);
    case 3:
        return ceria_spectrum_spawn(s, NULL, 0, in, out, error);
    case 4:
        return ceria_reshape_spawn(NULL, in, in, out, error);
    case 5:
        return ceria_reduce_spawn(s, NULL, &in, out, error);
    case 6:
        return ceria_filter_lines(s, &ceria_colfilter, NULL, in, in, in, out, error);
    case 7:
        return ceria_wavelet_spawn_forward(NULL, in, out, error);
    case 8:
        return ceria_wavelet_spawn_inverse(NULL, in, NULL, out, error);
    case 9:
        return ceria_speech_spawn(NULL, in, out, error);
    case 10:
        return ceria_feed_spawn(NULL, in, out, &count, error);
    case 11:
        return ceria_decibels_spawn(s, NULL, in, out, NULL, error);
    case 12:
        return ceria_normalize_spawn(s, true, in, out, NULL, error);
    default:
        return ceria_deltas_spawn(s, &(ceria_delta_options){.order = 1, .width = 4}, in, out, NULL, error);
    }
}

START_TEST(a_refusal_is_returned_and_fails_one_wait) {
    ceria_scheduler *const s = ceria_open(&(ceria_options){.workers = 1}, NULL);
    const ceria_view in = ceria_alloc(s, 64), out = ceria_alloc(s, 64);
    for (int call = 0; call < CALLS; call++) {
        ceria_error returned, told;
        ck_assert_int_eq(spawn_wrongly(call, s, in, out, &returned), CERIA_INVALID);
        ck_assert_int_eq(ceria_wait(s, (ceria_handle){0}, &told), CERIA_INVALID);
        ck_assert_str_eq(told.message, returned.message);
        assert_ok(ceria_wait_all(s, &told), told);

        spawn_wrongly(call, s, in, out, NULL);
        ck_assert_ptr_null(ceria_acquire(s, out, &told));
        ck_assert_str_eq(told.message, returned.message);
    }
    ceria_close(s);
}

START_TEST(a_refusal_spoils_a_recording) {
    ceria_scheduler *const s = ceria_open(&(ceria_options){.workers = 1}, NULL);
    ceria_error error;
    ceria_fft *const plan = ceria_fft_plan(s, &(ceria_fft_options){.shape = {8}}, &error);
    assert_ok(ceria_record(s, &error), error);
    ceria_fft_spawn(plan, ceria_alloc(s, 63), ceria_alloc(s, 64), NULL);
    ck_assert_ptr_null(ceria_end_recording(s, &error));
    assert_names(&error, CERIA_INVALID, "input has 63 bytes");
    ceria_fft_free(plan);
    ceria_close(s);
}

START_TEST(any_library_can_refuse) {
    ceria_scheduler *const s = ceria_open(&(ceria_options){.workers = 1}, NULL);
    ceria_error error = {CERIA_OK, "fine"};
    ceria_refuse(s, &error);
    ceria_refuse(s, NULL);
    ceria_refuse(ceria_scheduler_of((ceria_view){0}), &(ceria_error){CERIA_INVALID, "unheard"});
    assert_ok(ceria_wait_all(s, &error), error);
    ceria_refuse(ceria_scheduler_of(ceria_alloc(s, 1)), &(ceria_error){CERIA_NOT_FOUND, "100% mine"});
    ck_assert_int_eq(ceria_wait_all(s, &error), CERIA_NOT_FOUND);
    ck_assert_str_eq(error.message, "100% mine");
    ceria_close(s);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_refusal_is_returned_and_fails_one_wait);
    tcase_add_test(tests, a_refusal_spoils_a_recording);
    tcase_add_test(tests, any_library_can_refuse);
}
