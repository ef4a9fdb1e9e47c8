/* What transforms promise besides accuracy: sharing, repeatability, order among jobs, and errors. */
#include "support/suite.h"
#include "tasks/filter/pictures.h"

#include <ceria/convolution.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static ceria_fft *plan(ceria_scheduler *scheduler, const ceria_fft_options *options) {
    ceria_error error;
    ceria_fft *const fft = ceria_fft_plan(scheduler, options, &error);
    ck_assert_msg(fft, "%s", error.message);
    return fft;
}

static float *noise(size_t count, uint64_t seed) {
    return noise_picture(&(ceria_picture){count, 1, .sample = CERIA_F32}, seed);
}

static bool has_same_bits(const void *a, const void *b, size_t bytes) {
    return memcmp(a, b, bytes) == 0;
}

START_TEST(an_impulse_gives_every_bin_its_phase) {
    static const size_t shapes[][2] = {{606, 1208}, {1, 1 << 20}, {1, 100003}};
    const size_t height = shapes[_i][0], width = shapes[_i][1], row = height > 1;
    float *const values = calloc(2 * height * width, sizeof *values);
    ck_assert_ptr_nonnull(values);
    values[2 * (row * width + 1)] = 1;
    ceria_error error;
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 3);
    assert_ok(
        ceria_transform(scheduler, &(ceria_fft_options){.shape = {height, width}}, values, values, &error),
        error);
    ceria_close(scheduler);
    size_t wrong = 0;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            const double angle = -2 * M_PI * ((double)y / (double)height + (double)x / (double)width);
            const float *const bin = values + 2 * (y * width + x);
            wrong += !(hypot(bin[0] - cos(angle), bin[1] - sin(angle)) < 2e-6);
        }
    ck_assert_uint_eq(wrong, 0);
    free(values);
}

START_TEST(any_number_of_workers_gives_the_same_bits) {
    static const ceria_fft_options cases[] = {{.shape = {1 << 17}},
                                              {.shape = {20011}, .batch = 3},
                                              {.shape = {32, 32, 40}},
                                              {.shape = {210}, .batch = 75, .kind = CERIA_REAL_FORWARD},
                                              {.shape = {4096}, .batch = 5, .kind = CERIA_REAL_FORWARD},
                                              {.shape = {200, 300}, .kind = CERIA_REAL_INVERSE}};
    enum { REALS = 1 << 18 };
    float *const in = noise(REALS, 1), *const first = noise(REALS, 2), *const out = noise(REALS, 2);
    for (unsigned workers = 1; workers <= 4; workers++) {
        ceria_error error;
        ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, workers);
        assert_ok(ceria_transform(scheduler, &cases[_i], in, workers == 1 ? first : out, &error), error);
        ceria_close(scheduler);
        ck_assert(workers == 1 || has_same_bits(first, out, REALS * sizeof *out));
    }
    free(in);
    free(first);
    free(out);
}

/* Across the sizes at which a line starts to need working memory, and to be shared among workers. */
START_TEST(spawning_gives_the_bits_of_running) {
    enum { LONGEST = 1 << 18, REALS = 2 * LONGEST };
    float *const in = noise(REALS, 1), *const ran = noise(REALS, 2), *const spawned = noise(REALS, 2);
    ceria_scheduler *const scheduler = open_with_isa(_i, 3);
    const ceria_view from = ceria_wrap_const(scheduler, in, REALS * sizeof *in),
                     to = ceria_wrap(scheduler, spawned, REALS * sizeof *spawned);
    for (size_t length = 4096; length <= LONGEST; length += length & (length - 1) ? length / 3 : length / 2) {
        for (ceria_fft_kind kind = CERIA_FORWARD; kind <= CERIA_REAL_INVERSE; kind++) {
            ceria_error error;
            ceria_fft *const fft = plan(scheduler, &(ceria_fft_options){.shape = {length}, .kind = kind});
            assert_ok(ceria_fft_run(fft, in, ran, &error), error);
            assert_ok(ceria_fft_spawn(fft, from, to, &error), error);
            assert_ok(ceria_wait_all(scheduler, &error), error);
            ck_assert(has_same_bits(ran, spawned, REALS * sizeof *ran));
            ceria_fft_free(fft);
        }
    }
    ceria_close(scheduler);
    free(in);
    free(ran);
    free(spawned);
}

START_TEST(a_line_of_nans_spoils_no_other) {
    enum { LENGTH = 45, LINES = 37, BINS = LENGTH / 2 + 1, SPOILT = 5 };
    float *const in = noise((size_t)LENGTH * LINES, 1), out[LINES][2 * BINS];
    in[(size_t)SPOILT * LENGTH] = NAN;
    ceria_error error;
    ceria_scheduler *const scheduler = open_with_isa(_i, 2);
    assert_ok(ceria_transform(scheduler, &(ceria_fft_options){{LENGTH}, LINES, .kind = CERIA_REAL_FORWARD},
                              in, out, &error),
              error);
    ceria_close(scheduler);
    for (size_t line = 0; line < LINES; line++)
        ck_assert((bool)isnan(out[line][2]) == (line == SPOILT));
    free(in);
}

START_TEST(a_real_inverse_ignores_even_nans_in_the_parts_that_must_be_0) {
    static const size_t lengths[] = {8, 16, 60, 64, 256, 480, 1000, 1024, 16384};
    enum { REALS = 16386 };
    float *const bins = noise(REALS, 1), *const want = noise(REALS, 2), *const out = noise(REALS, 2);
    ceria_scheduler *const scheduler = open_with_isa(_i, 1);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        ceria_error error;
        ceria_fft *const fft =
            plan(scheduler, &(ceria_fft_options){{lengths[i]}, .kind = CERIA_REAL_INVERSE});
        bins[1] = bins[lengths[i] + 1] = 0;
        assert_ok(ceria_fft_run(fft, bins, want, &error), error);
        bins[1] = bins[lengths[i] + 1] = NAN;
        assert_ok(ceria_fft_run(fft, bins, out, &error), error);
        bins[lengths[i] + 1] = 0;
        ck_assert(has_same_bits(out, want, REALS * sizeof *out));
        ceria_fft_free(fft);
    }
    ceria_close(scheduler);
    free(bins);
    free(want);
    free(out);
}

/* The smallest transforms have a check of their own. Real ones have ports of different sizes. */
START_TEST(a_short_line_takes_exactly_the_arrays_that_it_should) {
    enum { LENGTH = 16, IN = 20, REALS = 64 };
    static float values[REALS];
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 1);
    ceria_fft *const fft =
        plan(scheduler, &(ceria_fft_options){{LENGTH}, .kind = CERIA_REAL_FORWARD, .in_place = _i});
    for (size_t out = 0; out + LENGTH + 2 <= REALS; out++) {
        const bool is_right = _i ? out == IN : out + LENGTH + 2 <= IN || out >= IN + LENGTH;
        ck_assert_int_eq(ceria_fft_run(fft, values + IN, values + out, NULL),
                         is_right ? CERIA_OK : CERIA_INVALID);
    }
    char *const misaligned = (char *)values + 2;
    ck_assert_int_eq(ceria_fft_run(fft, misaligned, _i ? misaligned : (char *)(values + IN), NULL),
                     CERIA_INVALID);
    ck_assert_int_eq(ceria_fft_run(fft, values + IN, misaligned, NULL), CERIA_INVALID);
    ck_assert_int_eq(ceria_fft_run(fft, values, NULL, NULL), CERIA_INVALID);
    ck_assert_int_eq(ceria_fft_run(fft, NULL, _i ? NULL : values, NULL), CERIA_INVALID);
    ceria_fft_free(fft);
    ceria_close(scheduler);
}

START_TEST(a_convolution_has_the_same_bits_on_any_workers_and_keeps_nans_in_their_array) {
    static const ceria_convolution_options cases[] = {
        {.shape = {40000}, .kernel_shape = {9}, .batch = 3},
        {.shape = {40000}, .kernel_shape = {300}, .batch = 3},
        {.shape = {200, 200}, .kernel_shape = {20, 15}, .batch = 3}};
    const size_t each = 40000, reals = 3 * each;
    float *const in = noise(reals, 1), *const first = noise(reals, 2), *const out = noise(reals, 2),
                 *const kernel = noise(300, 3);
    in[each] = in[2 * each - 1] = NAN;
    for (unsigned workers = 1; workers <= 3; workers++) {
        ceria_error error;
        ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, workers);
        ceria_convolution *const convolution = ceria_convolution_plan(
            scheduler, &cases[_i], ceria_wrap_const(scheduler, kernel, 300 * sizeof *kernel), &error);
        assert_ok(ceria_convolution_run(convolution, in, workers == 1 ? first : out, &error), error);
        ceria_convolution_free(convolution);
        ceria_close(scheduler);
        ck_assert(workers == 1 || has_same_bits(first, out, reals * sizeof *out));
    }
    size_t spoilt = 0;
    for (size_t i = 0; i < each; i++)
        spoilt += isnan(out[i]) || isnan(out[2 * each + i]);
    ck_assert(spoilt == 0 && isnan(out[each]));
    free(in);
    free(first);
    free(out);
    free(kernel);
}

enum { SIDE = 96, SHARED_REALS = SIDE * (SIDE + 2), USERS = 4, USES = 20 };

typedef struct user {
    ceria_scheduler *scheduler;
    const ceria_fft *fft;
    float *in, want[SIDE * SIDE], out[SIDE * SIDE];
    size_t wrong;
} user;

static void *use_shared_plan(void *argument) {
    user *const self = argument;
    const ceria_view in = ceria_wrap_const(self->scheduler, self->in, SHARED_REALS * sizeof(float));
    const ceria_view out = ceria_alloc(self->scheduler, sizeof self->want);
    for (size_t use = 0; use < USES; use++) {
        const ceria_status status = use % 2 ? ceria_fft_run(self->fft, self->in, self->out, NULL)
                                            : ceria_fft_spawn(self->fft, in, out, NULL);
        const void *const result = use % 2 ? self->out : ceria_acquire(self->scheduler, out, NULL);
        self->wrong += status != CERIA_OK || !result || !has_same_bits(result, self->want, sizeof self->want);
    }
    return NULL;
}

START_TEST(threads_share_a_plan_that_needs_working_memory) {
    static user users[USERS];
    ceria_error error;
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 3);
    ceria_fft *const fft = plan(scheduler, &(ceria_fft_options){{SIDE, SIDE}, .kind = CERIA_REAL_INVERSE});
    pthread_t threads[USERS];
    for (size_t i = 0; i < USERS; i++) {
        users[i] = (user){scheduler, fft, .in = noise(SHARED_REALS, i)};
        assert_ok(ceria_fft_run(fft, users[i].in, users[i].want, &error), error);
    }
    for (size_t i = 0; i < USERS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, use_shared_plan, &users[i]), 0);
    for (size_t i = 0; i < USERS; i++)
        pthread_join(threads[i], NULL);
    ceria_fft_free(fft);
    ceria_close(scheduler);
    for (size_t i = 0; i < USERS; i++) {
        ck_assert_uint_eq(users[i].wrong, 0);
        free(users[i].in);
    }
}

CERIA_KERNEL(triple, (OUT(float, values)), { values[x] *= 3; });

START_TEST(transforms_are_jobs_among_others_and_can_be_replayed) {
    enum { LENGTH = 50000, BYTES = (LENGTH + 2) * sizeof(float) };
    float *const values = noise(LENGTH, 1), *const before = noise(LENGTH, 1);
    ceria_error error;
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 3);
    ceria_fft *const there = plan(scheduler, &(ceria_fft_options){{LENGTH}, .kind = CERIA_REAL_FORWARD});
    ceria_fft *const back = plan(scheduler, &(ceria_fft_options){{LENGTH}, .kind = CERIA_REAL_INVERSE});
    const ceria_view signal = ceria_wrap(scheduler, values, LENGTH * sizeof *values),
                     bins = ceria_alloc(scheduler, BYTES);
    assert_ok(ceria_record(scheduler, &error), error);
    assert_ok(ceria_fft_spawn(there, signal, bins, &error), error);
    ceria_spawn(scheduler, &(ceria_job){&triple, .out = {bins}, .range = {LENGTH + 2}});
    assert_ok(ceria_fft_spawn(back, bins, signal, &error), error);
    ceria_graph *const graph = ceria_end_recording(scheduler, &error);
    ck_assert_msg(graph, "%s", error.message);
    ceria_fft_free(there);
    ceria_fft_free(back);
    ceria_replay(scheduler, graph, &(ceria_replay_options){.rounds = 2});
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ceria_close(scheduler);
    size_t wrong = 0;
    for (size_t i = 0; i < LENGTH; i++)
        wrong += !(fabsf(values[i] - 9 * before[i]) < 9 * 300 * 2e-6F);
    ck_assert_uint_eq(wrong, 0);
    free(values);
    free(before);
}

enum { BODY_LENGTH = 1 << 16 };

typedef struct body_params {
    const ceria_fft *fft;
    float *values;
} body_params;

static ceria_status transform_own_line(const ceria_call *call) {
    const body_params *const params = call->params;
    float *const line = params->values + 2 * call->begin[0] * BODY_LENGTH;
    return ceria_fft_run(params->fft, line, line, call->error);
}

START_TEST(a_body_can_run_a_transform) {
    enum { LINES = 3 };
    static const ceria_task task = {
        .name = "own line", .params_size = sizeof(body_params), .run = transform_own_line};
    static float values[LINES][2 * BODY_LENGTH];
    ceria_error error;
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 2);
    ceria_fft *const fft = plan(scheduler, &(ceria_fft_options){{BODY_LENGTH}, .in_place = true});
    for (size_t line = 0; line < LINES; line++)
        values[line][0] = (float)line + 1;
    ceria_spawn(scheduler, &(ceria_job){&task, .params = &(body_params){fft, values[0]}, .range = {LINES}});
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ceria_fft_free(fft);
    ceria_close(scheduler);
    for (size_t line = 0; line < LINES; line++)
        ck_assert_float_eq(values[line][2 * BODY_LENGTH - 2], (float)line + 1);
}

START_TEST(bad_transforms_are_refused_with_their_cause) {
    static const struct {
        ceria_fft_options options;
        const char *cause;
    } cases[] = {
        {{.shape = {0, 4}}, "axis 0 of the shape is empty"},
        {{.shape = {0}}, "empty"},
        {{.shape = {CERIA_MAX_FFT_LENGTH + 1}}, "limit is 2^32"},
        {{.shape = {1 << 30, 1 << 30, 1 << 30}}, "limit is 2^40"},
        {{.shape = {4}, .batch = SIZE_MAX}, "limit is 2^40"},
        {{.shape = {4}, .kind = (ceria_fft_kind)8}, "kind"},
        {{.shape = {4}, .precision = (ceria_precision)2}, "precision"},
        {{.shape = {4}, .scaling = (ceria_scaling)4}, "scaling"},
        {{.shape = {4, 4}, .in.stride = {0, SIZE_MAX}}, "strides of the input"},
        {{.shape = {4, 4}, .out.stride = {3, 1}}, "strides overlap"},
        {{.shape = {4, 4}, .in.stride = {5}, .in_place = true}, "in place"},
        {{.shape = {4, 4}, .kind = CERIA_REAL_FORWARD, .in.stride = {4}, .in_place = true}, "in place"},
    };
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 1);
    ceria_error error;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ck_assert_ptr_null(ceria_fft_plan(scheduler, &cases[i].options, &error));
        assert_names(&error, CERIA_INVALID, cases[i].cause);
    }
    ceria_fft *const fft = plan(scheduler, &(ceria_fft_options){.shape = {4}});
    const ceria_view a = ceria_alloc(scheduler, 128), b = ceria_alloc(scheduler, 128);
    const struct {
        ceria_view in, out;
        const char *cause;
    } views[] = {{{0}, b, "input has no buffer"},
                 {a, ceria_slice(b, 0, 31), "output has 31 bytes"},
                 {a, ceria_slice(b, 2, 32), "not aligned"},
                 {a, ceria_tile(ceria_matrix(b, 32), 0, 0, 16, 4), "gaps"},
                 {a, ceria_slice(a, 24, 32), "not in place"}};
    for (size_t i = 0; i < sizeof views / sizeof *views; i++) {
        ck_assert_int_eq(ceria_fft_spawn(fft, views[i].in, views[i].out, &error), CERIA_INVALID);
        assert_names(&error, CERIA_INVALID, views[i].cause);
    }
    float values[8];
    ck_assert_int_eq(ceria_fft_run(fft, values, values, NULL), CERIA_INVALID);
    ck_assert_int_eq(ceria_fft_run(fft, NULL, values, NULL), CERIA_INVALID);
    ck_assert_int_eq(ceria_fft_run(NULL, values, values, NULL), CERIA_INVALID);
    ceria_fft_free(fft);
    ceria_close(scheduler);
}

START_TEST(bad_convolutions_are_refused_with_their_cause) {
    static const struct {
        ceria_convolution_options options;
        const char *cause;
    } cases[] = {
        {{.shape = {8}}, "kernel is empty"},
        {{.shape = {8, 8}, .kernel_shape = {3}}, "1 axes"},
        {{.shape = {8}, .kernel_shape = {9}, .extent = CERIA_VALID}, "no output is valid"},
        {{.shape = {8}, .kernel_shape = {3}, .extent = (ceria_extent)3}, "extent"},
        {{.shape = {8}, .kernel_shape = {3}, .edges = (ceria_edges)4}, "edges"},
        {{.shape = {80}, .kernel_shape = {17}}, "kernel has 64 bytes"},
        {{.shape = {5000000, 2, 2}, .kernel_shape = {3, 2, 2}}, "first of several axes"},
    };
    ceria_scheduler *const scheduler = open_with_isa(WIDEST_ISA, 1);
    const ceria_view values = ceria_alloc(scheduler, 64);
    ceria_error error;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ck_assert_ptr_null(ceria_convolution_plan(scheduler, &cases[i].options, values, &error));
        assert_names(&error, CERIA_INVALID, cases[i].cause);
    }
    ck_assert_ptr_null(
        ceria_mask_plan(scheduler, &(ceria_mask_options){.shape = {16}, .is_complex = true}, values, &error));
    assert_names(&error, CERIA_INVALID, "mask has 64 bytes, but needs 72");
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, an_impulse_gives_every_bin_its_phase, 0, 3);
    tcase_add_loop_test(tests, any_number_of_workers_gives_the_same_bits, 0, 6);
    tcase_add_loop_test(tests, spawning_gives_the_bits_of_running, 0, ISA_COUNT);
    tcase_add_loop_test(tests, a_line_of_nans_spoils_no_other, 0, ISA_COUNT);
    tcase_add_loop_test(tests, a_convolution_has_the_same_bits_on_any_workers_and_keeps_nans_in_their_array,
                        0, 3);
    tcase_add_loop_test(tests, a_real_inverse_ignores_even_nans_in_the_parts_that_must_be_0, 0, ISA_COUNT);
    tcase_add_loop_test(tests, a_short_line_takes_exactly_the_arrays_that_it_should, 0, 2);
    tcase_add_test(tests, threads_share_a_plan_that_needs_working_memory);
    tcase_add_test(tests, transforms_are_jobs_among_others_and_can_be_replayed);
    tcase_add_test(tests, a_body_can_run_a_transform);
    tcase_add_test(tests, bad_transforms_are_refused_with_their_cause);
    tcase_add_test(tests, bad_convolutions_are_refused_with_their_cause);
}
