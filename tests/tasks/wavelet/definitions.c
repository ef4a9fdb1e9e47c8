#include "definitions.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static block make_wide_block(const size_t shape[3], size_t width) {
    block result = {{shape[0], shape[1], shape[2]}, NULL};
    result.values = calloc(count_of(result) * width + 1, sizeof(double));
    if (!result.values)
        ck_abort_msg("no memory");
    return result;
}

block make_block(const size_t shape[3]) {
    return make_wide_block(shape, 1);
}

static block resized_like(block x, size_t axis, size_t length) {
    x.shape[axis] = length;
    return make_block(x.shape);
}

static size_t stride_of(block x, size_t axis) {
    return axis == 0 ? x.shape[1] * x.shape[2] : axis == 1 ? x.shape[2] : 1;
}

/* The line of `x` that corresponds to value `index` of `y`. */
static const double *line_for(block x, block y, size_t axis, size_t index) {
    const size_t stride = stride_of(x, axis);
    return x.values + index / (stride * y.shape[axis]) * stride * x.shape[axis] + index % stride;
}

static long reflect(long i, long n) {
    const long r = (i % (2 * n) + 2 * n) % (2 * n);
    return r < n ? r : 2 * n - 1 - r;
}

block defined_filter(const ceria_task *task, block x, size_t axis, const float *ha, const float *hb,
                     size_t taps) {
    const long n = (long)x.shape[axis], m = (long)taps, stride = (long)stride_of(x, axis);
    const block y = resized_like(x, axis,
                                 (size_t)(task == &ceria_colfilter  ? n + 1 - m % 2
                                          : task == &ceria_coldfilt ? n / 2
                                                                    : 2 * n));
    double product = 0;
    for (long k = 0; k < m && task != &ceria_colfilter; k++)
        product += (double)ha[k] * hb[k];
    const long e = product > 0 ? 0 : 1;
    for (size_t index = 0; index < count_of(y); index++) {
        const double *const line = line_for(x, y, axis, index);
        const long i = (long)(index / (size_t)stride % y.shape[axis]);
        for (long k = 0; k < m; k++) {
            const long p = i / 2 + m / 2 - 1 - k;
            const bool is_b = task == &ceria_coldfilt ? i % 2 != e : task == &ceria_colifilt && i % 2;
            const long from = task == &ceria_colfilter  ? i + (m - 1) / 2 - k
                              : task == &ceria_coldfilt ? i / 2 * 4 + m + is_b - 2 * k
                                                        : p + (is_b ? 1 - e : e);
            if (task != &ceria_colifilt || p % 2 == 0)
                y.values[index] +=
                    (is_b ? hb : ha)[k] * line[(from >= 0 && from < n ? from : reflect(from, n)) * stride];
        }
    }
    return y;
}

/* Pads with copies of the end samples, or for negative numbers crops. Frees `x`. */
static block pad(block x, size_t axis, long before, long after) {
    const long n = (long)x.shape[axis];
    const size_t stride = stride_of(x, axis);
    const block y = resized_like(x, axis, (size_t)(n + before + after));
    for (size_t index = 0; index < count_of(y); index++) {
        const long i = (long)(index / stride % y.shape[axis]) - before;
        y.values[index] = line_for(x, y, axis, index)[(size_t)(i < 0 ? 0 : i < n ? i : n - 1) * stride];
    }
    free(x.values);
    return y;
}

static block step(const defined_transform *how, size_t level, bool is_inverse, bool is_high, block x,
                  size_t axis) {
    const ceria_biort *const o = how->biort;
    const ceria_qshift *const q = how->qshift;
    const ceria_taps *const firsts[] = {&o->h0o, &o->h1o, &o->g0o, &o->g1o},
                            *const b[] = {&q->h0b, &q->h1b, &q->g0b, &q->g1b},
                            *const a[] = {&q->h0a, &q->h1a, &q->g0a, &q->g1a};
    const size_t i = 2 * is_inverse + is_high;
    if (level == 1)
        return defined_filter(&ceria_colfilter, x, axis, firsts[i]->values, firsts[i]->values,
                              firsts[i]->count);
    return defined_filter(is_inverse ? &ceria_colifilt : &ceria_coldfilt, x, axis, b[i]->values, a[i]->values,
                          b[i]->count);
}

/* A real array is known by a bit for each axis along which it is high, axis 0 in the lowest; so is a corner
 * of a cell. */
typedef struct packing {
    size_t array;
    const char *re, *im; /* the sign of each corner */
} packing;

static packing packing_of(size_t rank, size_t subband) {
    static const size_t arrays_2d[] = {1, 3, 2, 2, 3, 1}, arrays_3d[] = {2, 1, 3, 4, 6, 5, 7};
    static const char *const signs_3d[4][2] = {{"+00-0--0", "0++0+00-"},
                                               {"+00+0-+0", "0+-0+00+"},
                                               {"+00+0+-0", "0-+0+00+"},
                                               {"+00-0++0", "0--0+00-"}};
    if (rank == 1)
        return (packing){1, "+0", "0+"};
    if (rank == 2)
        return (packing){arrays_2d[subband], subband < 3 ? "+00-" : "+00+", subband < 3 ? "0++0" : "0-+0"};
    return (packing){arrays_3d[subband / 4], signs_3d[subband % 4][0], signs_3d[subband % 4][1]};
}

static size_t subbands_of(size_t rank) {
    return rank == 1 ? 1 : rank == 2 ? 6 : 28;
}

/* Adds the packed arrays to `z`, or with `gains` the unpacked `z` to the arrays. */
static void pack(size_t rank, const block *arrays, block z, const double *gains) {
    const size_t subbands = subbands_of(rank);
    const double scale = sqrt(2.0 / (1 << rank));
    for (size_t i = 0; i < count_of(z) * subbands; i++) {
        const packing how = packing_of(rank, i % subbands);
        const size_t place = i / subbands,
                     at[3] = {place / stride_of(z, 0), place / z.shape[2] % z.shape[1], place % z.shape[2]};
        for (size_t corner = 0; corner < (size_t)1 << rank; corner++) {
            double *u = arrays[how.array].values;
            for (size_t axis = 0; axis < rank; axis++)
                u += (2 * at[axis] + (corner >> axis & 1)) * stride_of(arrays[how.array], axis);
            const bool is_im = how.re[corner] == '0';
            const double weight = (is_im ? how.im : how.re)[corner] == '+' ? scale : -scale;
            if (gains)
                *u += weight * gains[i % subbands] * z.values[2 * i + is_im];
            else
                z.values[2 * i + is_im] += weight * *u;
        }
    }
}

static block copy_of(block x) {
    const block y = make_block(x.shape);
    memcpy(y.values, x.values, count_of(x) * sizeof(double));
    return y;
}

void defined_forward(const defined_transform *how, block signal, block *parts) {
    block arrays[8] = {{.values = NULL}};
    arrays[0] = copy_of(signal);
    for (size_t axis = 0; axis < how->rank; axis++)
        arrays[0] = pad(arrays[0], axis, 0, (long)(-signal.shape[axis] % (how->multiple / 2)));
    for (size_t level = 1; level <= how->levels; level++) {
        size_t positions[3] = {1, 1, 1};
        for (size_t axis = 0; axis < how->rank && level > 1; axis++)
            if (arrays[0].shape[axis] % how->multiple)
                arrays[0] = pad(arrays[0], axis, (long)how->multiple / 4, (long)how->multiple / 4);
        for (size_t axis = 0; axis < how->rank; axis++) {
            for (size_t i = 0, count = (size_t)1 << axis; i < count; i++) {
                const block x = arrays[i];
                arrays[i] = step(how, level, false, false, x, axis);
                arrays[i + count] = step(how, level, false, true, x, axis);
                free(x.values);
            }
            positions[axis] = arrays[0].shape[axis] / 2;
        }
        parts[level] = make_wide_block(positions, 2 * subbands_of(how->rank));
        pack(how->rank, arrays, parts[level], NULL);
        for (size_t i = 1; i < 8; i++) {
            free(arrays[i].values);
            arrays[i].values = NULL;
        }
    }
    parts[0] = arrays[0];
}

block defined_inverse(const defined_transform *how, const block *parts, const float *gains) {
    block arrays[8] = {{.values = NULL}};
    arrays[0] = copy_of(parts[0]);
    for (size_t level = how->levels; level > 0; level--) {
        double own_gains[28] = {0};
        for (size_t subband = 0; subband < subbands_of(how->rank); subband++)
            own_gains[subband] = gains[subband * how->levels + level - 1];
        for (size_t i = 1; i < (size_t)1 << how->rank; i++)
            arrays[i] = make_block(arrays[0].shape);
        pack(how->rank, arrays, parts[level], own_gains);
        for (size_t axis = how->rank; axis-- > 0;)
            for (size_t i = 0, count = (size_t)1 << axis; i < count; i++) {
                const block low = step(how, level, true, false, arrays[i], axis),
                            high = step(how, level, true, true, arrays[i + count], axis);
                for (size_t k = 0; k < count_of(low); k++)
                    low.values[k] += high.values[k];
                free(high.values);
                free(arrays[i].values);
                free(arrays[i + count].values);
                arrays[i] = low;
                arrays[i + count].values = NULL;
            }
        for (size_t axis = 0; axis < how->rank && level > 1; axis++)
            if (arrays[0].shape[axis] != 2 * parts[level - 1].shape[axis])
                arrays[0] = pad(arrays[0], axis, -(long)how->multiple / 4, -(long)how->multiple / 4);
    }
    for (size_t i = 1; i < 8; i++)
        free(arrays[i].values);
    return arrays[0];
}
