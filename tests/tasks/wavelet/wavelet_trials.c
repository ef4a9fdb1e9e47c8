#include "wavelet_trials.h"

#include "definitions.h"
#include "support/random.h"

#include <ceria/task_init.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LEVELS = 12, GUARD = 32 };
static const double TOLERANCE = 4e-6; /* of the largest magnitude */
static const float UNTOUCHED = -777;

ceria_scheduler *open_for_trials(const char *device, unsigned workers) {
    ceria_error error;
    ceria_scheduler *const scheduler =
        ceria_open(&(ceria_options){ceria_task_init, workers, .device = device}, &error);
    ck_assert_msg(scheduler, "%s", error.message);
    return scheduler;
}

static void fill(float *values, size_t count, uint64_t *seed) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * random_fraction(seed) - 1);
}

static float *make_floats(size_t count) {
    float *const values = malloc((count + 1) * sizeof *values);
    ck_assert_ptr_nonnull(values);
    for (size_t i = 0; i <= count; i++)
        values[i] = UNTOUCHED;
    return values;
}

static double peak_of(const double *values, size_t count) {
    double peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = fmax(peak, fabs(values[i]));
    return peak;
}

/* Compares a value, and marks it as untouched, so that in the end all must be. */
static void check_off(float *got, double want, double peak, const char *what, uint64_t seed) {
    if (!(fabs(*got - want) <= TOLERANCE * peak))
        ck_abort_msg("%s with seed %ju: %g is not %g", what, (uintmax_t)seed, *got, want);
    *got = UNTOUCHED;
}

static void free_checked(float *values, size_t count, uint64_t seed) {
    for (size_t i = 0; i < count; i++)
        if (values[i] != UNTOUCHED)
            ck_abort_msg("float %zu of %zu was written, with seed %ju", i, count, (uintmax_t)seed);
    free(values);
}

/* The place of the i-th value of an array with these strides. */
static size_t place_of(size_t i, const size_t shape[3], const size_t stride[3]) {
    return i / (shape[1] * shape[2]) * stride[0] + i / shape[2] % shape[1] * stride[1] +
           i % shape[2] * stride[2];
}

/* ---- Transforms ---- */

/* Their size keeps the levels' magnitudes alike. */
static void invent_taps(ceria_taps *taps, size_t count, bool is_symmetric, uint64_t *seed) {
    taps->count = count;
    fill(taps->values, count, seed);
    for (size_t k = 0; k < count; k++)
        taps->values[k] = is_symmetric && 2 * k >= count ? taps->values[count - 1 - k]
                                                         : taps->values[k] * sqrtf(3.0F / (float)count);
}

static void find_sets(const wavelet_trial *trial, ceria_biort *biort, ceria_qshift *qshift, uint64_t *seed) {
    ck_assert_int_eq(ceria_find_biort(trial->biort, biort, NULL), CERIA_OK);
    ck_assert_int_eq(ceria_find_qshift(trial->qshift, qshift, NULL), CERIA_OK);
    ceria_taps *const odd[] = {&biort->h0o, &biort->h1o, &biort->g0o, &biort->g1o};
    ceria_taps *const even[] = {&qshift->h0a, &qshift->h0b, &qshift->h1a, &qshift->h1b,
                                &qshift->g0a, &qshift->g0b, &qshift->g1a, &qshift->g1b};
    const bool is_symmetric = random_below(seed, 2);
    for (size_t i = 0; i < 4 && !trial->biort; i++)
        invent_taps(odd[i], (i % 3 ? 2 * random_below(seed, trial->taps / 2) + 2 : trial->taps) - 1,
                    is_symmetric, seed);
    for (size_t i = 0; i < 8 && !trial->qshift; i++)
        invent_taps(even[i],
                    i % 2   ? even[i - 1]->count
                    : i % 6 ? 2 * random_below(seed, trial->taps / 2) + 2
                            : trial->taps,
                    false, seed);
}

static void check_pyramid(const ceria_wavelet *plan, size_t levels, const block *parts, float *pyramid,
                          uint64_t seed) {
    double peak = 0;
    for (size_t level = 0; level <= levels; level++) {
        const ceria_pyramid_part part = ceria_pyramid_level(plan, level);
        for (size_t axis = 0; axis < 3; axis++)
            ck_assert_uint_eq(part.shape[axis] ? part.shape[axis] : 1, parts[level].shape[axis]);
        peak = fmax(peak, peak_of(parts[level].values, part.bytes / sizeof(float)));
    }
    for (size_t level = 0; level <= levels; level++) {
        const ceria_pyramid_part part = ceria_pyramid_level(plan, level);
        for (size_t i = 0; i < part.bytes / sizeof(float); i++)
            check_off(pyramid + part.offset / sizeof(float) + i, parts[level].values[i], peak,
                      level ? "a subband" : "the lowpass", seed);
    }
}

void try_transform(ceria_scheduler *scheduler, const wavelet_trial *trial, uint64_t seed) {
    uint64_t state = seed;
    ceria_biort biort;
    ceria_qshift qshift;
    find_sets(trial, &biort, &qshift, &state);
    const size_t *const given = trial->shape,
                        shape[3] = {given[0], given[1] ? given[1] : 1, given[2] ? given[2] : 1};
    const defined_transform how = {given[2]   ? 3
                                   : given[1] ? 2
                                              : 1,
                                   trial->levels, trial->ext_mode ? trial->ext_mode : 4, &biort, &qshift};
    const ceria_wavelet_options options = {{given[0], given[1], given[2]},
                                           trial->levels ? (int)trial->levels : CERIA_NO_LEVELS,
                                           .own_biort = &biort,
                                           .own_qshift = &qshift,
                                           .ext_mode = trial->ext_mode,
                                           .extend = true};
    ceria_error error;
    ceria_wavelet *const plan = ceria_wavelet_plan(scheduler, &options, &error);
    ck_assert_msg(plan, "%s", error.message);

    const block signal = make_block(shape);
    const size_t count = count_of(signal), floats = ceria_pyramid_bytes(plan) / sizeof(float),
                 lead = GUARD + seed % 2;
    float *const in = make_floats(count - 1), *const pyramid = make_floats(floats + 2 * lead),
                 *const out = make_floats(count + 2 * lead);
    float gains[28 * MOST_LEVELS];
    fill(gains, sizeof gains / sizeof *gains, &state);
    fill(in, count, &state);
    for (size_t i = 0; i < count; i++)
        signal.values[i] = in[i];
    assert_ok(ceria_wavelet_forward(plan, in, pyramid + lead, &error), error);
    assert_ok(ceria_wavelet_inverse(plan, pyramid + lead, gains, out + lead, &error), error);

    block parts[MOST_LEVELS + 1];
    defined_forward(&how, signal, parts);
    check_pyramid(plan, trial->levels, parts, pyramid + lead, seed);
    const block back = defined_inverse(&how, parts, gains);
    const double peak = fmax(1, peak_of(back.values, count_of(back)));
    for (size_t i = 0; i < count; i++)
        check_off(
            out + lead + i,
            back.values[place_of(i, shape, (size_t[]){back.shape[1] * back.shape[2], back.shape[2], 1})],
            peak, "the inverse", seed);

    free_checked(pyramid, floats + 2 * lead, seed);
    free_checked(out, count + 2 * lead, seed);
    for (size_t level = 0; level <= trial->levels; level++)
        free(parts[level].values);
    free(back.values);
    free(signal.values);
    free(in);
    ceria_wavelet_free(plan);
}

/* Each axis gets a random power of what is left, so that some are very short. */
static void random_shape(size_t rank, size_t samples, size_t *shape, uint64_t *seed) {
    for (size_t i = 0, first = random_below(seed, rank); i < rank; i++) {
        const double power = i + 1 == rank ? sqrt(random_fraction(seed)) : 0.8 * random_fraction(seed);
        samples /= shape[(first + i) % rank] = (size_t)pow((double)samples, power);
    }
}

wavelet_trial random_trial(size_t rank, size_t samples, uint64_t *seed) {
    static const char *const biorts[] = {"antonini", "legall", "near_sym_a", "near_sym_b", NULL, NULL};
    static const char *const qshifts[] = {"qshift_06", "qshift_a", "qshift_b", "qshift_c",
                                          "qshift_d",  NULL,       NULL};
    wavelet_trial trial = {.levels = 1 + random_below(seed, 4)};
    trial.biort = biorts[random_below(seed, 6)];
    trial.qshift = qshifts[random_below(seed, 7)];
    trial.ext_mode = rank == 3 && random_below(seed, 2) ? 8 : 4;
    trial.taps = 2 + 2 * random_below(seed, 12);
    random_shape(rank, samples, trial.shape, seed);
    return trial;
}

/* ---- Line filters ---- */

/* Packed, or with the axes in any order and perhaps gaps. Returns the floats spanned. */
static size_t random_strides(size_t rank, const size_t shape[3], size_t stride[3], uint64_t *given,
                             uint64_t *seed) {
    const bool is_packed = random_below(seed, 2);
    const size_t first = is_packed ? 0 : random_below(seed, rank),
                 turn = is_packed || random_below(seed, 2) ? rank - 1 : 1;
    size_t span = 1;
    for (size_t i = 1; i <= rank; i++) {
        const size_t axis = (first + i * turn) % rank;
        stride[axis] = span + (is_packed ? 0 : random_below(seed, 4) / 2 * 2);
        given[axis] = is_packed ? 0 : stride[axis];
        span = stride[axis] * shape[axis];
    }
    return place_of(shape[0] * shape[1] * shape[2] - 1, shape, stride) + 1;
}

void try_lines(ceria_scheduler *scheduler, const ceria_task *task, size_t samples, uint64_t seed) {
    uint64_t state = seed;
    const size_t rank = 1 + random_below(&state, 3), unit = task == &ceria_colfilter  ? 1
                                                            : task == &ceria_coldfilt ? 4
                                                                                      : 2;
    size_t shape[3] = {1, 1, 1}, in_stride[3] = {0}, out_stride[3] = {0};
    ceria_lines lines = {.axis = random_below(&state, rank)};
    lines.taps = (1 + random_below(&state, seed % 8 ? 10 : 50)) * (unit > 1 ? 2 : 1);
    random_shape(rank, samples, shape, &state);
    shape[lines.axis] += -shape[lines.axis] % unit;
    for (size_t axis = 0; axis < rank; axis++)
        lines.shape[axis] = shape[axis];

    float taps[2][100];
    fill(taps[0], lines.taps, &state);
    fill(taps[1], lines.taps, &state);
    const block x = make_block(shape);
    const size_t in_count = random_strides(rank, shape, in_stride, lines.in_stride, &state);
    float *const in = make_floats(in_count - 1);
    fill(in, in_count, &state);
    for (size_t i = 0; i < count_of(x); i++)
        x.values[i] = in[place_of(i, shape, in_stride)];
    const block y = defined_filter(task, x, lines.axis, taps[0], taps[1], lines.taps);
    const size_t out_count = random_strides(rank, y.shape, out_stride, lines.out_stride, &state) + GUARD;
    float *const out = make_floats(out_count);

    const ceria_view from = ceria_wrap_const(scheduler, in, in_count * sizeof *in),
                     to = ceria_wrap(scheduler, out, out_count * sizeof *out);
    const ceria_view ha = ceria_wrap_const(scheduler, taps[0], sizeof taps[0]);
    const ceria_view hb = unit > 1 ? ceria_wrap_const(scheduler, taps[1], sizeof taps[1]) : (ceria_view){0};
    ceria_error error;
    if (seed % 2)
        assert_ok(ceria_filter_lines(scheduler, task, &lines, from, ha, hb, to, &error), error);
    else
        ceria_spawn(scheduler, &(ceria_job){.name = task->name,
                                            .in = {from, ha, hb},
                                            .out = {to},
                                            .params = &lines,
                                            .range = {y.shape[2], y.shape[1], y.shape[0]}});
    assert_ok(ceria_wait_all(scheduler, &error), error);
    const double peak = fmax(1, peak_of(y.values, count_of(y)));
    for (size_t i = 0; i < count_of(y); i++)
        check_off(out + place_of(i, y.shape, out_stride), y.values[i], peak, task->name, seed);

    const ceria_view views[] = {from, to, ha, hb};
    for (size_t i = 0; i < 4; i++)
        ceria_free(scheduler, views[i]);
    free_checked(out, out_count, seed);
    free(in);
    free(x.values);
    free(y.values);
}
