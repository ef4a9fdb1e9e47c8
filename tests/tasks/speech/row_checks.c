#include "clips.h"

#include <math.h>
#include <stdlib.h>

enum { PARTS = 2, ORDER = 2, REACH = 3 };
static const float UNTOUCHED = -7;

/* The input and the output are tiles of one matrix, with a column between them. */
typedef struct side_by_side {
    ceria_scheduler *scheduler;
    size_t frames, width, pitch;
    float *values;
    ceria_view in, out;
} side_by_side;

static double given(const side_by_side *m, long frame, size_t column) {
    const long last = (long)m->frames - 1;
    return m->values[(size_t)(frame < 0 ? 0 : frame > last ? last : frame) * m->pitch + column];
}

typedef double definition(const side_by_side *m, long frame, size_t column);

static void compare(const side_by_side *m, ceria_status spawned, definition *want, double tolerance) {
    ceria_error error;
    ck_assert_int_eq(spawned, CERIA_OK);
    assert_ok(ceria_wait_all(m->scheduler, &error), error);
    for (size_t frame = 0; frame < m->frames; frame += frame < 20 || frame + 20 > m->frames ? 1 : 37) {
        const float *const row = m->values + frame * m->pitch;
        ck_assert_float_eq(row[m->width], UNTOUCHED);
        for (size_t column = 0; column < m->width; column++)
            if (!(fabs(row[m->width + 1 + column] - want(m, (long)frame, column)) <= tolerance))
                ck_abort_msg("[%zu][%zu] is %g, not %g", frame, column, row[m->width + 1 + column],
                             want(m, (long)frame, column));
    }
}

static double centered(const side_by_side *m, long frame, size_t column) {
    double sum = 0;
    for (long t = 0; t < (long)m->frames; t++)
        sum += given(m, t, column);
    return given(m, frame, column) - sum / (double)m->frames;
}

static double standardized(const side_by_side *m, long frame, size_t column) {
    const double mean = given(m, 0, column) - centered(m, 0, column);
    double squares = 0;
    for (long t = 0; t < (long)m->frames; t++)
        squares += pow(given(m, t, column) - mean, 2);
    return column == 0 ? 0 : (given(m, frame, column) - mean) / sqrt(squares / (double)m->frames);
}

static double fitted_nearest(const side_by_side *m, long frame, size_t column) {
    double sum = 0, norm = 0;
    for (long i = -REACH; i <= REACH; i++) {
        const double u = (double)(i * i) - REACH * (REACH + 1) / 3.0;
        sum += u * given(m, frame + i, column);
        norm += u * u;
    }
    return 2 * sum / norm;
}

static double fitted_within(const side_by_side *m, long frame, size_t column) {
    const long last = (long)m->frames - 1 - REACH;
    return fitted_nearest(m, frame < REACH ? REACH : frame > last ? last : frame, column);
}

static double repeated(const side_by_side *m, long frame, size_t column) {
    double sum = 0;
    for (long i = -2; i <= 2; i++)
        for (long j = -2; j <= 2; j++)
            sum += (double)(i * j) / 100 * given(m, frame + i + j, column);
    return sum;
}

/* Column 0 has the greatest value. */
static double in_decibels(const side_by_side *m, long frame, size_t column) {
    return fmax(10 * log10(given(m, frame, column) / given(m, 0, 0)), -0.2);
}

void check_row_steps(uint64_t *seed, ceria_scheduler *s, size_t frames, size_t width) {
    const size_t pitch = PARTS * width + 1, bytes = width * sizeof(float);
    side_by_side m = {s, frames, width, pitch, .values = malloc(frames * pitch * sizeof(float))};
    for (size_t i = 0; i < frames * pitch; i++)
        m.values[i] = i % pitch == 0      ? 110.1F
                      : i % pitch < width ? (float)(100 + 10 * random_fraction(seed))
                                          : UNTOUCHED;
    const ceria_view all =
        ceria_matrix(ceria_wrap(s, m.values, frames * pitch * sizeof(float)), pitch * sizeof(float));
    m.in = ceria_tile(all, 0, 0, bytes, frames);
    m.out = ceria_tile(all, bytes + sizeof(float), 0, bytes, frames);

    compare(&m, ceria_normalize_spawn(s, false, m.in, m.out, NULL, NULL), centered, 5e-5);
    compare(&m, ceria_normalize_spawn(s, true, m.in, m.out, NULL, NULL), standardized, 5e-5);
    static definition *const modes[] = {fitted_within, fitted_nearest, repeated};
    for (ceria_delta_mode mode = 0; mode <= CERIA_DELTA_KALDI; mode++)
        compare(&m,
                ceria_deltas_spawn(s, &(ceria_delta_options){ORDER, mode, 2 * REACH + 1, 2}, m.in, m.out,
                                   NULL, NULL),
                modes[mode], 2e-5);
    compare(&m,
            ceria_decibels_spawn(s, &(ceria_decibel_options){INFINITY, 1e-10, 0.2}, m.in, m.out, NULL, NULL),
            in_decibels, 1e-5);
    ceria_free(s, all);
    ck_assert_int_eq(ceria_wait_all(s, NULL), CERIA_OK);
    free(m.values);
}
