/* States, recordings, pipelines, an audio callback's needs, and mistakes. */
#include "config.h"
#include "signal_trials.h"
#include "support/allocations.h"
#include "support/random.h"
#include "support/suite.h"

#include <ceria/stream.h>
#include <float.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SAMPLES = 1 << 16, ROOM = 4 * SAMPLES };

static ceria_scheduler *scheduler;
static ceria_error error;
static ceria_signal *plan;
static ceria_signal_state *state;
static float input[SAMPLES], expected[ROOM], output[ROOM];

/* The plans of a usual chain, which all repeat after 48 inputs. */
static void open_on(const char *device, trial_kind kind) {
    static trial usual = {.format = {.channels = 1},
                          .fir = {.tap_count = 30},
                          .biquads = {.section_count = 1},
                          .spectrum = {.length = 6, .hop = 3},
                          .values = {0.2, 0.4, 0.2, 1, -0.5, 0.3, 0.1, [29] = 0.5}};
    usual.kind = kind;
    usual.fir.up = kind == RESAMPLE ? 2 : 1;
    usual.fir.down = kind == RESAMPLE ? 3 : 1;
    uint64_t seed = 1;
    for (size_t i = 0; i < SAMPLES; i++)
        input[i] = (float)random_fraction(&seed) - 0.5F;
    scheduler = ceria_open(&(ceria_options){.workers = 2}, &error);
    plan = plan_trial(scheduler, &usual, device);
    state = ceria_signal_open(plan, &error);
    ck_assert_msg(state, "%s", error.message);
}

/* Each OpenCL kernel takes a second to build, so only the resampler is tried there, unless SIGNAL_DEVICE
 * names a device for all. */
enum { RESAMPLE_ON_DEVICE = TRIAL_KINDS };
#ifdef HAVE_OPENCL
enum { KINDS_AND_DEVICE = RESAMPLE_ON_DEVICE + 1 };
#else
enum { KINDS_AND_DEVICE = TRIAL_KINDS };
#endif

static void open_for(int kind) {
    const char *const device = getenv("SIGNAL_DEVICE");
    if (kind == RESAMPLE_ON_DEVICE)
        open_on("opencl", RESAMPLE);
    else
        open_on(device ? device : "cpu", kind);
}

static void close_all(void) {
    ceria_signal_close(state);
    ceria_signal_free(plan);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ceria_close(scheduler);
}

static float *output_at(size_t given) {
    return output + given * ceria_signal_output_bytes(plan) / sizeof(float);
}

static void assert_whole_signal(size_t count, size_t given) {
    assert_ok(ceria_signal_run(plan, input, count, expected, &error), error);
    ck_assert_uint_eq(given, ceria_signal_length(plan, count));
    for (size_t i = 0; output + i < output_at(given); i++)
        if (!(fabsf(output[i] - expected[i]) < 1e-5F))
            ck_abort_msg("output %zu is %g, not %g", i, output[i], expected[i]);
}

/* Pushes the inputs from `first` up to `end`, and flushes. */
static size_t finish_stream(size_t first, size_t end, size_t given) {
    size_t pushed, flushed;
    const char *const in = (const char *)input + first * ceria_signal_input_bytes(plan);
    assert_ok(ceria_signal_push(state, in, end - first, output_at(given), &pushed, &error), error);
    assert_ok(ceria_signal_flush(state, output_at(given + pushed), &flushed, &error), error);
    return given + pushed + flushed;
}

/* ---- States ---- */

START_TEST(a_reset_forgets_pushes_and_pending_jobs) {
    open_for(_i);
    assert_ok(ceria_signal_push(state, input + 1000, 101, output, NULL, &error), error);
    ceria_signal_reset(state);
    assert_whole_signal(200, finish_stream(0, 200, 0));

    const ceria_view in = ceria_wrap_const(scheduler, input, sizeof input),
                     out = ceria_alloc(scheduler, sizeof output);
    assert_ok(ceria_signal_spawn_push(state, in, 5000, out, NULL, &error), error);
    ceria_signal_reset(state);
    assert_whole_signal(200, finish_stream(0, 200, 0));
    close_all();
}

START_TEST(jobs_outlive_their_state_and_their_plan) {
    open_for(_i);
    size_t pushed, flushed;
    const ceria_view in = ceria_wrap_const(scheduler, input, sizeof input),
                     out = ceria_wrap(scheduler, output, sizeof output);
    const size_t each = ceria_signal_output_bytes(plan);
    assert_ok(ceria_signal_run(plan, input, 5000, expected, &error), error);
    assert_ok(ceria_signal_spawn_push(state, in, 5000, out, &pushed, &error), error);
    assert_ok(ceria_signal_spawn_flush(state, ceria_slice(out, pushed * each, 100 * each), &flushed, &error),
              error);
    close_all();
    for (size_t i = 0; i < (pushed + flushed) * each / sizeof(float); i++)
        if (!(fabsf(output[i] - expected[i]) < 1e-5F))
            ck_abort_msg("output %zu is %g, not %g", i, output[i], expected[i]);
}

START_TEST(a_filter_recovers_from_a_nan) {
    enum { BLOCK = 96, BLOCKS = 8 };
    open_for(_i);
    assert_ok(ceria_signal_run(plan, input, SAMPLES, expected, &error), error);
    input[100] = NAN;
    size_t total = 0, given, spoilt = 0;
    for (size_t i = 0; i < BLOCKS; i++, total += given)
        assert_ok(ceria_signal_push(state, input + i * BLOCK, BLOCK, output + total, &given, &error), error);
    for (size_t i = 0; i < total; i++) {
        spoilt += isnan(output[i]);
        if (i > total / 2 && !(fabsf(output[i] - expected[i]) < 1e-5F))
            ck_abort_msg("output %zu is %g, not %g", i, output[i], expected[i]);
    }
    ck_assert_uint_gt(spoilt, 0);
    close_all();
}

/* ---- Recordings and pipelines ---- */

START_TEST(each_replay_takes_the_next_block) {
    enum { BLOCK = 48, REPLAYS = 5 };
    open_for(_i);
    const size_t in_bytes = BLOCK * ceria_signal_input_bytes(plan), each = ceria_signal_output_bytes(plan);
    const ceria_view in = ceria_alloc(scheduler, in_bytes),
                     out = ceria_alloc(scheduler, ceria_signal_room(plan, BLOCK) * each);
    size_t total, given;
    assert_ok(ceria_signal_push(state, input, BLOCK, output, &total, &error), error);
    assert_ok(ceria_record(scheduler, &error), error);
    assert_ok(ceria_signal_spawn_push(state, in, BLOCK, out, &given, &error), error);
    ceria_graph *const graph = ceria_end_recording(scheduler, &error);
    for (size_t i = 1; i <= REPLAYS; i++, total += given) {
        memcpy(ceria_acquire(scheduler, in, &error), (const char *)input + i * in_bytes, in_bytes);
        ceria_replay(scheduler, graph, NULL);
        memcpy(output_at(total), ceria_acquire(scheduler, out, &error), given * each);
    }
    assert_whole_signal(400, finish_stream((size_t)(REPLAYS + 1) * BLOCK, 400, total));
    ceria_free_graph(scheduler, graph);
    close_all();
}

START_TEST(a_block_that_would_not_repeat_is_not_recorded) {
    open_for(RESAMPLE);
    const ceria_view in = ceria_wrap_const(scheduler, input, sizeof input),
                     out = ceria_alloc(scheduler, sizeof output);
    size_t given;
    assert_ok(ceria_signal_push(state, input, 48, output, &given, &error), error);
    assert_ok(ceria_record(scheduler, &error), error);
    ck_assert_int_eq(ceria_signal_spawn_push(state, in, 47, out, NULL, &error), CERIA_INVALID);
    ck_assert_ptr_nonnull(strstr(error.message, "cannot be recorded"));
    ck_assert_ptr_null(ceria_end_recording(scheduler, &error));
    assert_whole_signal(100, finish_stream(48, 100, given));
    close_all();
}

static size_t bytes_read, bytes_written;

static ceria_status read_input(void *bytes, size_t room, size_t *count, void *data, ceria_error *outcome) {
    (void)data, (void)outcome;
    *count = room < sizeof input - bytes_read ? room : sizeof input - bytes_read;
    memcpy(bytes, (const char *)input + bytes_read, *count);
    bytes_read += *count;
    return CERIA_OK;
}

static ceria_status write_output(const void *bytes, size_t count, void *data, ceria_error *outcome) {
    (void)data, (void)outcome;
    memcpy((char *)output + bytes_written, bytes, count);
    bytes_written += count;
    return CERIA_OK;
}

static ceria_status compute(ceria_scheduler *own, ceria_item *item, void *data, ceria_error *outcome) {
    (void)own, (void)data;
    const size_t each = ceria_signal_output_bytes(plan);
    size_t pushed, flushed = 0;
    ceria_status status = ceria_signal_spawn_push(
        state, item->in, item->in_bytes / ceria_signal_input_bytes(plan), item->out, &pushed, outcome);
    if (status == CERIA_OK && item->is_last)
        status = ceria_signal_spawn_flush(
            state, ceria_slice(item->out, pushed * each, item->out.row_bytes - pushed * each), &flushed,
            outcome);
    item->out_bytes = (pushed + flushed) * each;
    return status;
}

START_TEST(a_pipeline_gives_the_whole_signal) {
    enum { BLOCK = 1001 };
    open_for(_i);
    const size_t in_bytes = ceria_signal_input_bytes(plan), each = ceria_signal_output_bytes(plan);
    const ceria_pipeline_options options = {
        .source = {.read = read_input, .bytes = BLOCK * in_bytes, .record_bytes = in_bytes},
        .sink = {.write = write_output, .bytes = ceria_signal_room(plan, BLOCK) * each},
        .compute = compute};
    assert_ok(ceria_run_pipeline(scheduler, &options, &error), error);
    assert_whole_signal(sizeof input / in_bytes, bytes_written / each);
    close_all();
}

/* ---- In an audio callback ---- */

/* Where the system allows it. A sanitizer makes calls of its own. */
static void forbid_system_calls(void) {
#ifndef HAS_SANITIZER
    struct sock_filter only_exit[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, only_exit});
#endif
}

/* All of Ceria's locks are a scheduler's, and after a fork the scheduler refuses every call. So blocks that
 * give the right result there have taken none. */
START_TEST(blocks_allocate_nothing_and_need_neither_the_scheduler_nor_the_system) {
    static const size_t blocks[] = {1, 128, 0, 7, 8000};
    open_on("cpu", _i);
    assert_ok(ceria_signal_run(plan, input, 8136, expected, &error), error);
    const pid_t child = fork();
    if (child == 0) {
        const size_t before = atomic_load(&allocations);
        forbid_system_calls();
        size_t failures = ceria_signal_push(state, input, 50, output, NULL, NULL);
        if (_i <= BIQUADS)
            failures += ceria_signal_push(state, output, 30000, output, NULL, NULL);
        ceria_signal_reset(state);
        size_t total = 0, given;
        for (size_t i = 0, first = 0; i < sizeof blocks / sizeof *blocks;
             first += blocks[i++], total += given)
            failures += ceria_signal_push(state, (const char *)input + first * ceria_signal_input_bytes(plan),
                                          blocks[i], output_at(total), &given, NULL);
        failures += ceria_signal_flush(state, output_at(total), &given, NULL);
        for (size_t i = 0; output + i < output_at(total + given); i++)
            failures += !(fabsf(output[i] - expected[i]) < 1e-5F);
        _exit(failures || !(total + given) ? 1 : atomic_load(&allocations) != before ? 2 : 0);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    ck_assert_uint_gt(atomic_load(&allocations), 0); /* so the counting works */
    close_all();
}

/* Without care, these poles hold the state at the smallest subnormal numbers for ever. */
START_TEST(silence_leaves_no_subnormal_numbers) {
    static const size_t channels[] = {1, 3, 16};
    double sections[12];
    scheduler = ceria_open(NULL, &error);
    assert_ok(ceria_butter(&(ceria_passband){.cutoff = {0.05}}, 4, sections, &error), error);
    plan = ceria_biquad_plan(
        scheduler, &(ceria_biquad_options){{.channels = channels[_i]}, sections, .section_count = 2}, &error);
    state = ceria_signal_open(plan, &error);
    size_t tiny = 0;
    for (size_t i = 0; i < channels[_i]; i++)
        input[i] = 1;
    for (size_t block = 0; block < 40; block++) {
        assert_ok(ceria_signal_push(state, block ? input + 100 : input, 101, output, NULL, &error), error);
        for (size_t i = 0; i < 101 * channels[_i]; i++) {
            if (fpclassify(output[i]) == FP_SUBNORMAL)
                ck_abort_msg("block %zu has %g", block, output[i]);
            tiny += fabsf(output[i]) < 1e-35F;
        }
    }
    ck_assert_uint_gt(tiny, 1000);
    volatile float least = FLT_MIN;
    ck_assert(least / 4 > 0); /* the caller's own arithmetic is as it was */
    close_all();
}

START_TEST(a_gain_too_small_for_a_float_still_works) {
    double sections[6 * 12];
    scheduler = ceria_open(NULL, &error);
    assert_ok(ceria_butter(&(ceria_passband){.cutoff = {0.004}}, 24, sections, &error), error);
    ck_assert_double_lt(sections[0], 1e-50);
    plan = ceria_biquad_plan(scheduler, &(ceria_biquad_options){.sections = sections, .section_count = 12},
                             &error);
    for (size_t i = 0; i < SAMPLES; i++)
        input[i] = 1;
    assert_ok(ceria_signal_run(plan, input, SAMPLES, output, &error), error);
    ck_assert_float_eq_tol(output[SAMPLES - 1], 1, 1e-4);
    close_all();
}

/* ---- Mistakes ---- */

static void assert_says(bool has_failed, const char *words) {
    ck_assert_msg(has_failed, "no error about %s", words);
    ck_assert_int_eq(error.status, CERIA_INVALID);
    ck_assert_msg(strstr(error.message, words), "\"%s\" lacks \"%s\"", error.message, words);
}

#define REFUSED(kind, type, words, ...)                                                                      \
    assert_says(!ceria_##kind##_plan(scheduler, &(ceria_##type##_options){__VA_ARGS__}, &error), words)

START_TEST(wrong_options_are_named) {
    const double values[] = {1, 1, 1, 0, -3, NAN}, no_a0[6] = {1};
    double result[64];
    scheduler = ceria_open(NULL, &error);
    assert_says(!ceria_stft_plan(scheduler, NULL, &error), "options");
    REFUSED(fir, fir, "tap_count is 0", .taps = values);
    REFUSED(fir, fir, "taps is NULL", .tap_count = 3);
    REFUSED(fir, fir, "taps[5] is nan", .taps = values, .tap_count = 3, .has_complex_taps = true);
    REFUSED(fir, fir, "channels", .format = {.channels = SIZE_MAX}, .taps = values, .tap_count = 3);
    REFUSED(resample, fir, "down is 1000003", .up = 2, .down = 1000003);
    REFUSED(resample, fir, "precision", .format = {.precision = 2});
    REFUSED(biquad, biquad, "section_count", .sections = values);
    REFUSED(biquad, biquad, "a0 of section 0", .sections = no_a0, .section_count = 1);
    REFUSED(stft, spectrum, "hop is 257", .hop = 257);
    REFUSED(stft, spectrum, "fft_length is 100", .fft_length = 100);
    REFUSED(stft, spectrum, "sum is 0", .length = 5, .window = values);
    REFUSED(welch, spectrum, "rate", .rate = -1);
    REFUSED(istft, spectrum, "cannot be inverted", .hop = 256);

    assert_says(ceria_firwin(&(ceria_passband){.cutoff = {1}}, 5, NULL, result, &error), "cutoff[0] is 1");
    assert_says(
        ceria_firwin(&(ceria_passband){CERIA_RESPONSE_HIGHPASS, .cutoff = {0.5}}, 6, NULL, result, &error),
        "odd");
    assert_says(ceria_firwin(&(ceria_passband){.cutoff = {0.2, 0.5}}, 5, NULL, result, &error), "one cutoff");
    assert_says(
        ceria_butter(&(ceria_passband){CERIA_RESPONSE_BANDPASS, .cutoff = {0.5, 0.2}}, 2, result, &error),
        "cutoff[1]");
    assert_says(ceria_butter(&(ceria_passband){.cutoff = {0.5}}, 0, result, &error), "order is 0");
    assert_says(ceria_butter(&(ceria_passband){.cutoff = {1e-300}}, 8, result, &error), "too narrow");
    assert_says(ceria_kaiser_window(NAN, 4, false, result, &error), "beta");
    assert_says(ceria_get_window(99, 4, false, result, &error), "not a window");
    ceria_close(scheduler);
}

START_TEST(a_refused_block_changes_nothing) {
    open_for(_i);
    size_t given, none = 1;
    assert_ok(ceria_signal_push(state, input, 50, output, &given, &error), error);
    assert_says(ceria_signal_push(state, NULL, 50, expected, &none, &error), "input is NULL");
    ck_assert_uint_eq(none, 0);
    assert_says(ceria_signal_push(state, input, SIZE_MAX / 2, expected, NULL, &error), "too many");
    assert_says(ceria_signal_push(state, (char *)input + 1, 50, expected, NULL, &error), "aligned");
    if (_i != WELCH)
        assert_says(ceria_signal_push(state, expected, 50, expected + (_i <= BIQUADS), NULL, &error),
                    "overlaps");
    else
        assert_says(ceria_signal_run(plan, input, 5, expected, &error), "one frame needs 6");
    const ceria_view small = ceria_alloc(scheduler, 8), large = ceria_alloc(scheduler, sizeof output);
    assert_says(ceria_signal_spawn_push(state, small, 50, large, NULL, &error), "input has 8 bytes");
    assert_says(ceria_wait_all(scheduler, &error), "input has 8 bytes");
    assert_whole_signal(100, finish_stream(50, 100, given));

    assert_says(!ceria_signal_open(NULL, &error), "no plan");
    assert_says(ceria_signal_flush(NULL, output, NULL, &error), "no state");
    ceria_signal_reset(NULL);
    ceria_signal_close(NULL);
    close_all();
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_reset_forgets_pushes_and_pending_jobs, 0, TRIAL_KINDS);
    tcase_add_loop_test(tests, jobs_outlive_their_state_and_their_plan, 0, TRIAL_KINDS);
    tcase_add_loop_test(tests, a_filter_recovers_from_a_nan, FIR, RESAMPLE + 1);
    tcase_add_loop_test(tests, each_replay_takes_the_next_block, 0, KINDS_AND_DEVICE);
    tcase_add_test(tests, a_block_that_would_not_repeat_is_not_recorded);
    tcase_add_loop_test(tests, a_pipeline_gives_the_whole_signal, 0, KINDS_AND_DEVICE);
    tcase_add_loop_test(tests, blocks_allocate_nothing_and_need_neither_the_scheduler_nor_the_system, 0,
                        TRIAL_KINDS);
    tcase_add_loop_test(tests, silence_leaves_no_subnormal_numbers, 0, 3);
    tcase_add_test(tests, a_gain_too_small_for_a_float_still_works);
    tcase_add_test(tests, wrong_options_are_named);
    tcase_add_loop_test(tests, a_refused_block_changes_nothing, 0, TRIAL_KINDS);
}
