#include "axis_trial.h"

#include "support/random.h"
#include "support/suite.h"
#include "trial.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef long double complex exact;

/* Real values in the pass's precision. Those that the pass must not use are NaNs. */
typedef struct array {
    void *values;
    size_t count;
    ceria_view view;
} array;

typedef struct experiment {
    axis_pass pass;
    size_t first; /* values before each view */
    size_t in_parts, out_parts, lines;
    array in, out, factors;
    long double *before, *wanted; /* the input, and the output with NaNs where nothing is stored */
} experiment;

static bool is_real(axis_kind kind, bool output) {
    return kind == AXIS_SEGMENTS || kind == (output ? AXIS_REAL_INVERSE : AXIS_REAL_FORWARD);
}

static long double get(const experiment *test, const array *from, size_t index) {
    index += test->first;
    return test->pass.precision == CERIA_DOUBLE ? ((double *)from->values)[index]
                                                : ((float *)from->values)[index];
}

static void set(const experiment *test, const array *to, size_t index, double value) {
    index += test->first;
    if (test->pass.precision == CERIA_DOUBLE)
        ((double *)to->values)[index] = value;
    else
        ((float *)to->values)[index] = (float)value;
}

static array make_array(ceria_scheduler *scheduler, const experiment *test, size_t count) {
    const size_t unit = real_bytes(test->pass.precision), bytes = (test->first + count) * unit;
    array made = {allocate(bytes), count, {0}};
    made.view = ceria_slice(ceria_wrap(scheduler, made.values, bytes), test->first * unit, count * unit);
    for (size_t i = 0; i < count; i++)
        set(test, &made, i, NAN);
    return made;
}

/* ---- Layouts ---- */

static void lay_out_segments(axis_pass *pass) {
    const size_t overlap = pass->length / 4, step = pass->length - overlap;
    pass->in_count = pass->length;
    pass->out_first = overlap;
    pass->out_count = pass->loops[0].in = pass->loops[0].out = step;
    pass->lead = overlap / 2;
    pass->in_total = pass->loops[0].count * step - step / 3;
    pass->out_total = pass->loops[0].count * step - step / 2;
    pass->in_stride = pass->out_stride = pass->factor_stride = 1;
}

/* Each line has room for length + 2 complex values, which serves every kind in place. */
static axis_pass make_pass(axis_trial trial) {
    const bool is_ragged = trial.flags & RAGGED, has_columns = trial.flags & COLUMNS;
    const size_t bins = trial.length / 2 + 1;
    const size_t inputs = trial.kind == AXIS_REAL_INVERSE ? bins : trial.length;
    const size_t outputs = trial.kind == AXIS_REAL_FORWARD ? bins : trial.length;
    const size_t stride = has_columns ? trial.lines : 1;
    axis_pass pass = {.kind = trial.kind,
                      .precision = trial.flags & DOUBLE ? CERIA_DOUBLE : CERIA_FLOAT,
                      .length = trial.length,
                      .scale = 0.3,
                      .in_count = inputs - is_ragged * (inputs / 3),
                      .out_first = is_ragged * (outputs / 5),
                      .out_count = outputs - is_ragged * (outputs / 2),
                      .in_stride = stride,
                      .out_stride = stride,
                      .factor_stride = stride};
    const size_t room = trial.length + 2, counts[] = {trial.lines, 1 + is_ragged, 1 + is_ragged};
    const bool is_packed = !(trial.flags & (RAGGED | IN_PLACE));
    for (size_t i = 0, span = 1; i < AXIS_LOOPS; span *= counts[i++]) {
        const size_t in = is_packed ? inputs : room << is_real(trial.kind, false);
        const size_t out = is_packed ? outputs : room << is_real(trial.kind, true);
        pass.loops[i] = i == 0 && has_columns
                            ? (axis_loop){counts[i], 1, 1, 1}
                            : (axis_loop){counts[i], span * in, span * out, i == 1 ? 0 : span * room};
    }
    if (trial.kind == AXIS_SEGMENTS)
        lay_out_segments(&pass);
    return pass;
}

typedef struct line_place {
    size_t in, out, factors; /* where the line starts, or for a segment, its signal */
    size_t segment;
} line_place;

static line_place find_line(const axis_pass *pass, size_t line) {
    line_place place = {.segment = line % pass->loops[0].count};
    const bool is_segment = pass->kind == AXIS_SEGMENTS;
    for (size_t i = 0; i < AXIS_LOOPS; line /= pass->loops[i++].count) {
        const size_t index = i == 0 && is_segment ? 0 : line % pass->loops[i].count;
        place.in += index * pass->loops[i].in;
        place.out += index * pass->loops[i].out;
        place.factors += is_segment ? 0 : index * pass->loops[i].factors;
    }
    return place;
}

/* The index of input `j` of a line, or -1 where that is zero. */
static long input_index(const experiment *test, line_place line, size_t j) {
    const axis_pass *const pass = &test->pass;
    if (j >= pass->in_count)
        return -1;
    if (pass->kind != AXIS_SEGMENTS)
        return (long)((line.in + j * pass->in_stride) * test->in_parts);
    const long sample = (long)(line.segment * pass->loops[0].in + j) - (long)pass->lead;
    return sample < 0 || sample >= (long)pass->in_total ? -1 : (long)line.in + sample;
}

/* ---- The definition ---- */

static void transform(exact *values, size_t n, int sign) {
    exact *const roots = allocate(2 * n * sizeof *roots), *const sums = roots + n;
    for (size_t k = 0; k < n; k++)
        roots[k] = cexpl(sign * 2 * M_PIl * I * (long double)k / (long double)n);
    for (size_t k = 0; k < n; k++) {
        long double re = 0, im = 0;
        for (size_t j = 0, power = 0; j < n; j++, power += power + k < n ? k : k - n) {
            re += creall(values[j]) * creall(roots[power]) - cimagl(values[j]) * cimagl(roots[power]);
            im += creall(values[j]) * cimagl(roots[power]) + cimagl(values[j]) * creall(roots[power]);
        }
        sums[k] = re + I * im;
    }
    for (size_t k = 0; k < n; k++)
        values[k] = sums[k];
    free(roots);
}

static void complete_spectrum(exact *bins, size_t n) {
    for (size_t k = 0; 2 * k <= n; k++) {
        const size_t mirror = (n - k) % n;
        bins[mirror] = mirror == k ? creall(bins[k]) : conjl(bins[k]);
    }
}

static void define_line(const experiment *test, line_place line, exact *values) {
    const axis_pass *const pass = &test->pass;
    const size_t n = pass->length;
    for (size_t j = 0; j < n; j++) {
        const long at = input_index(test, line, j);
        values[j] = at < 0 ? 0 : test->before[at] + I * (test->in_parts == 2 ? test->before[at + 1] : 0);
    }
    if (pass->kind != AXIS_INVERSE && pass->kind != AXIS_REAL_INVERSE)
        transform(values, n, -1);
    for (size_t k = 0; pass->kind >= AXIS_FILTER && k < (pass->kind == AXIS_FILTER ? n : n / 2 + 1); k++) {
        const size_t at = 2 * (line.factors + k * pass->factor_stride);
        values[k] *= get(test, &test->factors, at) + I * get(test, &test->factors, at + 1);
    }
    if (test->out_parts == 1)
        complete_spectrum(values, n);
    if (pass->kind != AXIS_FORWARD && pass->kind != AXIS_REAL_FORWARD)
        transform(values, n, 1);

    for (size_t k = 0; k < pass->out_count; k++) {
        const size_t along =
            pass->kind == AXIS_SEGMENTS ? line.segment * pass->loops[0].out + k : k * pass->out_stride;
        if (pass->kind == AXIS_SEGMENTS && along >= pass->out_total)
            break;
        const exact value = values[pass->out_first + k] * pass->scale;
        for (size_t part = 0; part < test->out_parts; part++)
            test->wanted[(line.out + along) * test->out_parts + part] = part ? cimagl(value) : creall(value);
    }
}

/* ---- The experiment ---- */

/* Of several lines, the second is left as NaNs. */
static void fill_and_define(experiment *test) {
    uint64_t state = test->pass.length;
    const bool has_nans = test->pass.kind != AXIS_SEGMENTS;
    for (size_t i = 0; i < test->factors.count; i++)
        set(test, &test->factors, i, random_fraction(&state) - 0.5);
    for (size_t line = 0; line < test->lines; line++)
        for (size_t j = 0; j < test->pass.length * test->in_parts && !(has_nans && line == 1); j++) {
            const long at = input_index(test, find_line(&test->pass, line), j / test->in_parts);
            if (at >= 0)
                set(test, &test->in, (size_t)at + j % test->in_parts, random_fraction(&state) - 0.5);
        }
    for (size_t i = 0; i < test->in.count; i++)
        test->before[i] = get(test, &test->in, i);
    for (size_t i = 0; i < test->out.count; i++) {
        if (test->out.values != test->in.values)
            set(test, &test->out, i, 7);
        test->wanted[i] = get(test, &test->out, i);
    }
    exact *const values = allocate(test->pass.length * sizeof *values);
    for (size_t line = 0; line < test->lines; line++)
        define_line(test, find_line(&test->pass, line), values);
    free(values);
}

static void run_pass(ceria_scheduler *scheduler, const experiment *test, axis_trial trial) {
    const ceria_device_info device = limited_device(scheduler, trial.local_bytes, trial.max_group_size);
    ceria_error error;
    void *const plan =
        ceria__axis_on_device.plan(scheduler, &test->pass, test->factors.view, &device, &error);
    ck_assert_msg(plan, "%s", error.message);
    ceria_free(scheduler, test->factors.view);
    const size_t bytes = ceria__axis_on_device.work_bytes(plan),
                 skipped = test->first * real_bytes(test->pass.precision);
    const ceria_view work = ceria_slice(ceria_alloc(scheduler, skipped + bytes), skipped, bytes);
    ceria__axis_on_device.spawn(plan, test->in.view, test->out.view, work);
    ceria__axis_on_device.free(plan);
    ceria_free(scheduler, work);
    assert_ok(ceria_wait_all(scheduler, &error), error);
}

/* What stays as it was counts towards the error, but not towards the norm. */
static double relative_error(const experiment *test, bool is_in_place) {
    long double error = 0, norm = 0;
    for (size_t i = 0; i < test->out.count; i++) {
        const long double wanted = test->wanted[i], got = get(test, &test->out, i);
        if (isnan(wanted)) {
            error += isnan(got) || got == 0 ? 0 : INFINITY; /* bins that are real may say so */
            continue;
        }
        error += (got - wanted) * (got - wanted);
        norm += wanted == (is_in_place ? test->before[i] : 7) ? 0 : wanted * wanted;
    }
    ck_assert(norm > 0);
    return (double)sqrtl(error / norm);
}

void check_axis(ceria_scheduler *scheduler, axis_trial trial) {
    experiment test = {.pass = make_pass(trial),
                       .first = (trial.flags & RAGGED) != 0,
                       .in_parts = is_real(trial.kind, false) ? 1 : 2,
                       .out_parts = is_real(trial.kind, true) ? 1 : 2,
                       .lines = trial.lines * (trial.flags & RAGGED ? 4 : 1)};
    const size_t count = 2 * test.lines * (trial.length + 2);
    const bool is_in_place = trial.flags & IN_PLACE;
    test.in = make_array(scheduler, &test, count);
    test.out = is_in_place ? test.in : make_array(scheduler, &test, count);
    test.factors = make_array(scheduler, &test, count);
    test.before = allocate(2 * count * sizeof *test.before);
    test.wanted = test.before + count;
    fill_and_define(&test);
    run_pass(scheduler, &test, trial);

    const double epsilons =
        relative_error(&test, is_in_place) / (trial.flags & DOUBLE ? DBL_EPSILON : FLT_EPSILON);
    ck_assert_msg(epsilons <= 3, "kind %d, %zu lines of %zu, flags %u: off by %g epsilon", trial.kind,
                  trial.lines, trial.length, trial.flags, epsilons);
    ceria_free(scheduler, test.in.view);
    free(test.in.values);
    if (!is_in_place) {
        ceria_free(scheduler, test.out.view);
        free(test.out.values);
    }
    free(test.factors.values);
    free(test.before);
}
