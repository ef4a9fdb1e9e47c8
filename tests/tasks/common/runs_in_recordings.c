/* A call that returns with its result does so during a recording too, and adds nothing to the graph. */
#include "support/random.h"
#include "support/suite.h"

#include <ceria/convolution.h>
#include <ceria/reshape.h>
#include <ceria/speech.h>
#include <ceria/wavelet.h>
#include <string.h>

enum { SIDE = 128, FLOATS = 5 * SIDE * SIDE };

static float in[FLOATS], usual[FLOATS], out[FLOATS];
static ceria_convolution *convolution;
static ceria_wavelet *wavelet;
static ceria_speech *speech;
static ceria_error error;

static void run_lines(ceria_scheduler *s, float *to) {
    assert_ok(ceria_transform(s, &(ceria_fft_options){.shape = {SIDE, 2 * (size_t)SIDE}}, in, to, &error),
              error);
}

static void run_slabs(ceria_scheduler *s, float *to) {
    assert_ok(ceria_transform(s, &(ceria_fft_options){.shape = {32, 64}, .batch = 16}, in, to, &error),
              error);
}

static void run_convolution(ceria_scheduler *s, float *to) {
    (void)s;
    assert_ok(ceria_convolution_run(convolution, in, to, &error), error);
}

static void run_permutation(ceria_scheduler *s, float *to) {
    const ceria_permute_options options = {.source = {2, {SIDE, SIDE}, .element_bytes = sizeof(float)}};
    assert_ok(ceria_permute(s, &options, in, to, &error), error);
}

static void run_wavelet(ceria_scheduler *s, float *to) {
    (void)s;
    assert_ok(ceria_wavelet_forward(wavelet, in, to, &error), error);
}

static void run_speech(ceria_scheduler *s, float *to) {
    (void)s;
    assert_ok(ceria_speech_run(speech, in, 2000, to, &error), error);
}

static void run_feed(ceria_scheduler *s, float *to) {
    (void)s;
    const size_t width = ceria_speech_width(speech);
    ceria_feed *const feed = ceria_feed_open(speech, 0, &error);
    ceria_frames ready;
    assert_ok(ceria_feed_push(feed, in, 2000, &ready, &error), error);
    memcpy(to, ready.rows, ready.count * width * sizeof *to);
    to += ready.count * width;
    assert_ok(ceria_feed_end(feed, &ready, &error), error);
    memcpy(to, ready.rows, ready.count * width * sizeof *to);
    ceria_feed_close(feed);
}

static void (*const calls[])(ceria_scheduler *s, float *to) = {
    run_lines, run_slabs, run_convolution, run_permutation, run_wavelet, run_speech, run_feed};

CERIA_KERNEL(count_up, (OUT(int, counter)), { counter[x]++; });

static void make_plans(ceria_scheduler *s) {
    static const float taps[] = {1, 2, 3};
    ceria_speech_options options = ceria_speech_preset(CERIA_KALDI_FBANK);
    options.snip_edges = false;
    convolution =
        ceria_convolution_plan(s, &(ceria_convolution_options){.shape = {SIDE}, .kernel_shape = {3}},
                               ceria_wrap_const(s, taps, sizeof taps), &error);
    wavelet = ceria_wavelet_plan(s, &(ceria_wavelet_options){.shape = {SIDE, SIDE}}, &error);
    speech = ceria_speech_plan(s, &options, &error);
}

START_TEST(a_run_gives_its_result_and_is_not_recorded) {
    uint64_t seed = 1;
    for (size_t i = 0; i < FLOATS; i++)
        in[i] = (float)random_fraction(&seed);
    ceria_scheduler *const s = ceria_open(&(ceria_options){.workers = 2}, NULL);
    make_plans(s);
    calls[_i](s, usual);
    ck_assert(usual[0] != 0);

    int counter = 0;
    const ceria_job job = {&count_up, .out = {ceria_wrap(s, &counter, sizeof counter)}, .range = {1}};
    assert_ok(ceria_record(s, &error), error);
    calls[_i](s, out);
    ceria_spawn(s, &job);
    ceria_graph *const graph = ceria_end_recording(s, &error);
    ck_assert_mem_eq(out, usual, sizeof out);

    out[0] = 0;
    ceria_replay(s, graph, &(ceria_replay_options){.rounds = 2});
    assert_ok(ceria_wait_all(s, &error), error);
    ck_assert(counter == 2 && out[0] == 0);
    ceria_convolution_free(convolution);
    ceria_wavelet_free(wavelet);
    ceria_speech_free(speech);
    ceria_close(s);
}

START_TEST(a_pause_is_for_one_scheduler_and_ends_in_no_other_recording) {
    ceria_scheduler *const s = ceria_open(NULL, NULL), *const other = ceria_open(NULL, NULL);
    ck_assert_ptr_null(ceria_pause_recording(s));
    assert_ok(ceria_record(s, &error), error);
    ck_assert_ptr_null(ceria_pause_recording(other));
    ceria_graph *const paused = ceria_pause_recording(s);
    assert_ok(ceria_record(other, &error), error);
    ceria_resume_recording(paused);
    ck_assert_ptr_nonnull(ceria_end_recording(other, &error));
    ck_assert_int_eq(ceria_wait_all(s, &error), CERIA_INVALID);
    ceria_close(other);
    ceria_close(s);
}

void add_tests(TCase *tests) {
    add_table_test(tests, a_run_gives_its_result_and_is_not_recorded, calls);
    tcase_add_test(tests, a_pause_is_for_one_scheduler_and_ends_in_no_other_recording);
}
