/* Each classic task by its name in the library's table, against its definition, on every device. */
#include "config.h"
#include "support/random.h"
#include "support/suite.h"

#include <ceria/classic.h>
#include <ceria/task_init.h>
#include <complex.h>
#include <math.h>
#include <string.h>

enum { BITS = 6, N = 1 << BITS };

static const char *const devices[] = {
    "cpu",
#ifdef HAVE_OPENCL
    "opencl",
#endif
};

static float complex in[N][N], out[N][N], spin[N / 2];
static double complex expected[N][N];

/* Runs a job from `in` to `out`, or within `out` when it starts as a copy. */
static void assert_job(ceria_scheduler *scheduler, ceria_job job, bool in_place, double tolerance) {
    for (size_t i = 0; i < (size_t)N * N; i++)
        out[i / N][i % N] = in_place ? in[i / N][i % N] : NAN;
    job.out[0] = ceria_matrix(ceria_wrap(scheduler, out, sizeof out), sizeof *out);
    const ceria_view source = ceria_matrix(ceria_wrap_const(scheduler, in, sizeof in), sizeof *in);
    job.in[0] = in_place ? job.out[0] : source;
    ceria_spawn(scheduler, &job);
    ceria_error error;
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ceria_free(scheduler, source);
    ceria_free(scheduler, job.out[0]);

    size_t wrong = 0;
    for (size_t i = 0; i < (size_t)N * N; i++)
        wrong += !(cabs(out[i / N][i % N] - expected[i / N][i % N]) <= tolerance);
    ck_assert_msg(wrong == 0, "%s has %zu wrong values", job.name, wrong);
}

static ceria_scheduler *open_on(const char *device) {
    uint64_t seed = 1;
    for (size_t i = 0; i < (size_t)N * N; i++) {
        const double re = random_fraction(&seed);
        in[i / N][i % N] = (float complex)(re + I * random_fraction(&seed));
    }
    ceria_error error;
    ceria_scheduler *const scheduler =
        ceria_open(&(ceria_options){.tasks = ceria_task_init, .workers = 3, .device = device}, &error);
    ck_assert_msg(scheduler, "%s", error.message);
    return scheduler;
}

static double complex root(size_t power) {
    return cexp(-2 * M_PI * I * (double)power / N);
}

START_TEST(bit_reverse_and_transpose_move_values) {
    ceria_scheduler *const scheduler = open_on(devices[_i]);
    for (size_t x = 0; x < N; x++) {
        size_t reversed = 0;
        for (int bit = 0; bit < BITS; bit++)
            reversed |= (x >> bit & 1) << (BITS - 1 - bit);
        for (size_t y = 0; y < N; y++)
            expected[y][reversed] = in[y][x];
    }
    assert_job(scheduler, (ceria_job){.name = "BIT_REVERSE", .range = {N, N}}, false, 0);

    for (size_t i = 0; i < (size_t)N * N; i++)
        expected[i % N][i / N] = in[i / N][i % N];
    assert_job(scheduler, (ceria_job){.name = "TRANSPOSE", .range = {N, N}}, false, 0);
    ceria_close(scheduler);
}

START_TEST(normalization_and_high_pass_keep_fractions) {
    ceria_scheduler *const scheduler = open_on(devices[_i]);
    for (int in_place = 0; in_place < 2; in_place++) {
        for (size_t i = 0; i < (size_t)N * N; i++)
            expected[i / N][i % N] = in[i / N][i % N] / N;
        assert_job(scheduler, (ceria_job){.name = "NORMALIZATION", .range = {N, N}}, in_place, 0);

        /* (3, 4) lies on the edge, and is kept. */
        for (int y = 0; y < N; y++)
            for (int x = 0; x < N; x++)
                expected[y][x] = pow(fmin(x, N - x), 2) + pow(fmin(y, N - y), 2) < 25 ? 0 : in[y][x];
        const ceria_high_pass_filter_params params = {.radius_squared = 25};
        assert_job(scheduler, (ceria_job){.name = "HIGH_PASS_FILTER", .params = &params, .range = {N, N}},
                   in_place, 0);
    }
    ceria_close(scheduler);
}

static void expect_butterflies(ceria_butterfly_params params) {
    const size_t h = (size_t)1 << (params.stage - 1);
    for (size_t y = 0; y < N; y++)
        for (size_t x = 0; x < N / 2; x++) {
            const size_t a = 2 * h * (x / h) + x % h, b = a + h;
            const double complex w = root(x % h * N / (2 * h)), t = (params.inverse ? conj(w) : w) * in[y][b];
            expected[y][a] = in[y][a] + t;
            expected[y][b] = in[y][a] - t;
        }
}

START_TEST(spin_fact_feeds_every_butterfly_stage) {
    ceria_scheduler *const scheduler = open_on(devices[_i]);
    const ceria_view factors = ceria_wrap(scheduler, spin, sizeof spin);
    ceria_spawn(scheduler, &(ceria_job){.name = "SPIN_FACT", .out = {factors}, .range = {N / 2}});
    for (unsigned stage = 1; stage <= BITS; stage++)
        for (int inverse = 0; inverse < 2; inverse++) {
            const ceria_butterfly_params params = {stage, inverse};
            expect_butterflies(params);
            const ceria_job job = {
                .name = "BUTTERFLY", .in = {[1] = factors}, .params = &params, .range = {N / 2, N}};
            assert_job(scheduler, job, (stage + inverse) % 2, 1e-6);
        }
    for (size_t x = 0; x < N / 2; x++)
        ck_assert_double_le(cabs(spin[x] - root(x)), 3e-7);
    ceria_close(scheduler);
}

static const struct {
    const ceria_task *task;
    unsigned stage;
    size_t width, height, spin_values;
    const char *words;
} misfits[] = {
    {&ceria_butterfly, 0, 4, 8, 4, "from 1 to 3, not 0"},
    {&ceria_butterfly, 4, 4, 8, 4, "from 1 to 3, not 4"},
    {&ceria_butterfly, 1, 3, 8, 4, "3 is not a power of two"},
    {&ceria_butterfly, 1, 8, 8, 8, "\"src\" must be a matrix of 8 rows of 16"},
    {&ceria_butterfly, 1, 4, 8, 3, "\"spin\" must be"},
    {&ceria_bit_reverse, 0, 6, 8, 0, "6 is not a power of two"},
    {&ceria_transpose, 0, 4, 9, 0, "\"src\" must be a matrix of 4 rows of 9"},
};

START_TEST(a_job_that_would_leave_its_views_is_refused) {
    ceria_scheduler *const s = open_on("cpu");
    const size_t value = 2 * sizeof(float), row = 8 * value;
    ceria_job job = {.task = misfits[_i].task,
                     .in = {ceria_matrix(ceria_alloc(s, 8 * row), row)},
                     .out = {ceria_matrix(ceria_alloc(s, 9 * row), row)},
                     .params = &(ceria_butterfly_params){misfits[_i].stage, 0},
                     .range = {misfits[_i].width, misfits[_i].height}};
    if (misfits[_i].spin_values)
        job.in[1] = ceria_alloc(s, misfits[_i].spin_values * value);
    ceria_error error;
    ck_assert_int_eq(ceria_try_spawn(s, &job, NULL, &error), CERIA_INVALID);
    ck_assert_msg(strstr(error.message, misfits[_i].words), "%s", error.message);

    if (_i == 0) { /* the same stage, as a change to a graph */
        const void *const wrong = job.params;
        job.params = &(ceria_butterfly_params){3, 0};
        assert_ok(ceria_record(s, &error), error);
        const ceria_change change = {ceria_spawn(s, &job), wrong};
        ceria_graph *const graph = ceria_end_recording(s, &error);
        ceria_replay(s, graph, &(ceria_replay_options){.changes = &change, .change_count = 1});
        ck_assert_int_eq(ceria_wait_all(s, &error), CERIA_INVALID);
        ck_assert_msg(strstr(error.message, misfits[_i].words), "%s", error.message);
    }
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_job_that_would_leave_its_views_is_refused, misfits);
    add_table_test(tests, bit_reverse_and_transpose_move_values, devices);
    add_table_test(tests, normalization_and_high_pass_keep_fractions, devices);
    add_table_test(tests, spin_fact_feeds_every_butterfly_stage, devices);
}
