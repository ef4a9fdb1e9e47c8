#include "axes_reference.h"

#define PLAIN_REAL long double
#include "plain_transform.h"
#include "support/random.h"
#include "support/suite.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

enum { RANK = CERIA_MAX_ARRAY_RANK, GUARD_REALS = 33, GUARD_BYTE = 0x42 };

typedef struct grid {
    size_t rank, count, width, extent[RANK], stride[RANK];
} grid;

static size_t rank_of(const ceria_fft_options *options) {
    size_t rank = 0;
    while (rank < RANK && options->array.shape[rank])
        rank++;
    return rank;
}

static size_t count_axes(const ceria_fft_options *options) {
    return options->axis_count ? options->axis_count : rank_of(options);
}

static size_t chosen_axis(const ceria_fft_options *options, size_t i) {
    const int axis = options->axis_count ? options->axes[i] : (int)i;
    return (size_t)(axis < 0 ? axis + (int)rank_of(options) : axis);
}

static bool is_real(ceria_fft_kind kind) {
    return kind == CERIA_REAL_FORWARD || kind == CERIA_REAL_INVERSE;
}

static grid grid_of(const ceria_fft_options *options, bool is_out) {
    const bool has_reals =
        options->kind >= CERIA_DCT || options->kind == (is_out ? CERIA_REAL_INVERSE : CERIA_REAL_FORWARD);
    const size_t *const given = is_out ? options->array.out_stride : options->array.in_stride;
    const size_t halved = is_real(options->kind) ? chosen_axis(options, count_axes(options) - 1) : RANK;
    grid array = {rank_of(options), 1, .width = has_reals ? 1 : 2};
    for (size_t axis = array.rank, span = 1; axis-- > 0;) {
        const size_t length = options->array.shape[axis], bins = length / 2 + 1;
        array.extent[axis] = axis == halved && !has_reals ? bins : length;
        array.stride[axis] = given[axis] ? given[axis] : span;
        span *= axis == halved && has_reals && options->in_place ? 2 * bins : array.extent[axis];
        array.count *= array.extent[axis];
    }
    return array;
}

/* Of real number `index`, counted as if the array were packed. */
static size_t place_of(const grid *array, size_t index) {
    size_t place = 0;
    for (size_t axis = array->rank, rest = index / array->width; axis-- > 0; rest /= array->extent[axis])
        place += rest % array->extent[axis] * array->stride[axis];
    return GUARD_REALS + place * array->width + index % array->width;
}

/* ---- The definitions ---- */

static precise_value turn(long double fraction) {
    return (precise_value)cexpl(-2 * acosl(-1) * I * fraction);
}

static long double scale_of(const ceria_fft_options *options, size_t points) {
    const bool is_inverse = options->kind % 2;
    if (options->scaling == CERIA_SCALE_BOTH)
        return 1 / sqrtl((long double)points);
    return options->scaling == (is_inverse ? CERIA_SCALE_INVERSE : CERIA_SCALE_FORWARD) ? 1.0L / points : 1;
}

/* SciPy's sums are of w[j] x[j] times the cosine or the sine of 2 pi (j + a) (k + b) / period, where w is 2,
 * but 1 for a sample that lies on a mirror. */
typedef struct definition {
    long double a, b;
    int period_offset;
    bool weights_first, weights_last; /* these two are about x, */
    bool halves_first, halves_last;   /* and these about what orthogonalising does to y */
} definition;

static const definition definitions[2][4] = {{{0, 0, -1, true, true, true, true},
                                              {0.5, 0, .halves_first = true},
                                              {0, 0.5, .weights_first = true},
                                              {0.5, .b = 0.5}},
                                             {{1, 1, .period_offset = 1},
                                              {0.5, 1, .halves_last = true},
                                              {1, 0.5, .weights_last = true},
                                              {0.5, .b = 0.5}}};

/* Returns `count` lines of `length`, which start as `lines` of `n` and then zeros. */
static precise_value *padded(const precise_value *lines, size_t count, size_t n, size_t length) {
    precise_value *const result = reference_allocate(count * length, sizeof *result);
    for (size_t i = 0; i < count * length; i++)
        result[i] = i % length < n ? lines[i / length * n + i % length] : 0;
    return result;
}

/* The sums are those of a Fourier transform of one period, with a factor for each j and one for each k. */
static void transform_cosines(const ceria_fft_options *options, precise_value *lines, size_t count,
                              size_t n) {
    const bool is_sine = options->kind >= CERIA_DST, is_inverse = options->kind % 2;
    const int given = options->type ? options->type : 2,
              type = is_inverse && given / 2 == 1 ? 5 - given : given;
    const definition sum = definitions[is_sine][type - 1];
    const size_t period = 2 * (n + (size_t)sum.period_offset);
    const long double root = options->scaling == CERIA_SCALE_BOTH ? sqrtl(2) : 1;
    precise_value *const terms = padded(lines, count, n, period);
    for (size_t j = 0; j < n; j++) {
        const bool is_on_mirror = (j == 0 && sum.weights_first) || (j + 1 == n && sum.weights_last);
        const precise_value factor = turn(j * sum.b / period) * (is_on_mirror ? root : 2);
        for (size_t line = 0; line < count; line++)
            terms[line * period + j] = times(terms[line * period + j], factor);
    }
    reference_transform_axis(terms, count * period, period, 1);
    for (size_t k = 0; k < n; k++) {
        const bool is_halved = (k == 0 && sum.halves_first) || (k + 1 == n && sum.halves_last);
        const precise_value factor =
            turn(sum.a * (k + sum.b) / period) * scale_of(options, period) / (is_halved ? root : 1);
        for (size_t line = 0; line < count; line++) {
            const precise_value value = times(terms[line * period + k], factor);
            lines[line * n + k] = is_sine ? -cimagl(value) : creall(value);
        }
    }
    free(terms);
}

static void transform_fourier(const ceria_fft_options *options, precise_value *lines, size_t count,
                              size_t n) {
    const bool is_inverse = options->kind % 2;
    for (size_t i = 0; is_inverse && i < count * n; i++)
        lines[i] = conjl(lines[i]);
    reference_transform_axis(lines, count * n, n, 1);
    for (size_t i = 0; i < count * n; i++)
        lines[i] = (is_inverse ? conjl(lines[i]) : lines[i]) * scale_of(options, n);
}

/* Transforms packed values along one axis, where `kept` of the results remain. Half a spectrum is completed
 * first. Frees `values`. */
static precise_value *transform_axis(const ceria_fft_options *options, precise_value *values, grid *now,
                                     size_t axis, size_t kept) {
    const size_t n = options->array.shape[axis], given = now->extent[axis], count = now->count / given;
    size_t step = 1;
    for (size_t later = axis + 1; later < now->rank; later++)
        step *= now->extent[later];
    precise_value *const lines = reference_allocate(count * n, sizeof *lines);
    for (size_t line = 0; line < count; line++) {
        const precise_value *const first = values + line / step * step * given + line % step;
        for (size_t j = 0; j < n; j++)
            lines[line * n + j] = j < given ? first[j * step] : conjl(first[(n - j) * step]);
    }
    (options->kind >= CERIA_DCT ? transform_cosines : transform_fourier)(options, lines, count, n);
    free(values);
    values = reference_allocate(count * kept, sizeof *values);
    for (size_t line = 0; line < count; line++)
        for (size_t k = 0; k < kept; k++)
            values[(line / step * kept + k) * step + line % step] = lines[line * n + k];
    free(lines);
    now->extent[axis] = kept;
    now->count = count * kept;
    return values;
}

/* ---- Checking ---- */

/* Reals with guard bytes round and between them. */
typedef struct guarded {
    unsigned char *block;
    size_t size, reals;
} guarded;

static size_t reals_spanned(const grid *array) {
    return place_of(array, array->count * array->width - 1) + 1 - GUARD_REALS;
}

static guarded make_guarded(ceria_precision precision, size_t reals) {
    const size_t size = precision == CERIA_DOUBLE ? sizeof(double) : sizeof(float),
                 all = reals + 2 * (size_t)GUARD_REALS;
    return (guarded){memset(reference_allocate(all, size), GUARD_BYTE, all * size), size, reals};
}

/* Returns a value, and puts guard bytes in its place. */
static long double take(const guarded *memory, size_t place) {
    const long double value =
        memory->size == sizeof(double) ? ((double *)memory->block)[place] : ((float *)memory->block)[place];
    memset(memory->block + place * memory->size, GUARD_BYTE, memory->size);
    return value;
}

static void free_guarded(const guarded *memory) {
    size_t changed = 0;
    for (size_t i = 0; i < (memory->reals + 2 * (size_t)GUARD_REALS) * memory->size; i++)
        changed += memory->block[i] != GUARD_BYTE;
    ck_assert_msg(!changed, "%zu bytes outside the values were changed", changed);
    free(memory->block);
}

static void use_plan(ceria_scheduler *scheduler, const ceria_fft_options *options, const guarded *from,
                     const guarded *to, bool spawns) {
    void *const in = from->block + GUARD_REALS * from->size, *const out = to->block + GUARD_REALS * to->size;
    ceria_error error;
    ceria_fft *const plan = ceria_fft_plan(scheduler, options, &error);
    ck_assert_msg(plan, "%s", error.message);
    if (!spawns) {
        assert_ok(ceria_fft_run(plan, in, out, &error), error);
        ceria_fft_free(plan);
        return;
    }
    const ceria_view written = ceria_wrap(scheduler, out, to->reals * to->size),
                     read = in == out ? written : ceria_wrap_const(scheduler, in, from->reals * from->size);
    assert_ok(ceria_fft_spawn(plan, read, written, &error), error);
    ceria_fft_free(plan);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ceria_free(scheduler, written);
    if (in != out)
        ceria_free(scheduler, read);
}

static const char *describe(const ceria_fft_options *options) {
    static char text[1000];
    int used =
        snprintf(text, sizeof text, "kind %d, type %d, precision %d, scaling %d%s%s, shape", options->kind,
                 options->type, options->precision, options->scaling, options->in_place ? ", in place" : "",
                 options->array.in_stride[0] ? ", strided" : "");
    for (size_t axis = 0; axis < rank_of(options); axis++)
        used += snprintf(text + used, sizeof text - (size_t)used, " %zu", options->array.shape[axis]);
    for (size_t i = 0; i < options->axis_count; i++)
        used +=
            snprintf(text + used, sizeof text - (size_t)used, "%s %d", i ? "" : ", axes", options->axes[i]);
    return text;
}

static long double part_of(const precise_value *values, size_t width, size_t index) {
    return index % width ? cimagl(values[index / width]) : creall(values[index / width]);
}

void check_over_axes(ceria_scheduler *scheduler, const ceria_fft_options *options, uint64_t seed) {
    const bool spawns = seed % 2;
    const grid in = grid_of(options, false), out = grid_of(options, true);
    const bool output_is_larger = options->in_place && reals_spanned(&out) > reals_spanned(&in);
    const guarded from = make_guarded(options->precision, reals_spanned(output_is_larger ? &out : &in)),
                  to = options->in_place ? from : make_guarded(options->precision, reals_spanned(&out));
    precise_value *const input = reference_allocate(in.count, sizeof *input);
    for (size_t i = 0; i < in.count * in.width; i++) {
        const double noise = random_fraction(&seed) - 0.5,
                     value = from.size == sizeof(double) ? noise : (float)noise;
        if (from.size == sizeof(double))
            ((double *)from.block)[place_of(&in, i)] = value;
        else
            ((float *)from.block)[place_of(&in, i)] = (float)value;
        input[i / in.width] = i % in.width ? input[i / in.width] + I * value : value;
    }
    precise_value *want = padded(input, 1, in.count, in.count);
    grid now = in;
    for (size_t i = 0; i < count_axes(options); i++) {
        const size_t axis = chosen_axis(options, i);
        want = transform_axis(options, want, &now, axis, out.extent[axis]);
    }

    use_plan(scheduler, options, &from, &to, spawns);
    long double errors = 0, energy = 0;
    for (size_t i = 0; i < out.count * out.width; i++) {
        const long double wanted = part_of(want, out.width, i), error = take(&to, place_of(&out, i)) - wanted;
        errors += error * error;
        energy += wanted * wanted;
    }
    const double off =
        (double)(sqrtl(errors / energy) / (to.size == sizeof(double) ? DBL_EPSILON : FLT_EPSILON));
    ck_assert_msg(off <= 3, "%s: off by %g epsilon", describe(options), off);
    size_t changed = 0;
    for (size_t i = 0; i < in.count * in.width; i++)
        changed += take(&from, place_of(&in, i)) != part_of(input, in.width, i);
    if (!options->in_place) {
        ck_assert_msg(!changed, "%s: the input was changed", describe(options));
        free_guarded(&from);
    }
    free_guarded(&to);
    free(input);
    free(want);
}

/* ---- Drawing options ---- */

ceria_fft_options cosine_variant(size_t variant, uint64_t *seed) {
    ceria_fft_options options = {.kind = variant % 8 < 4 ? CERIA_DCT : CERIA_DST,
                                 .type = (int)(1 + variant % 4)};
    if (random_below(seed, 2)) { /* the same sums, with the other scaling */
        options.kind = options.kind == CERIA_DCT ? CERIA_INVERSE_DCT : CERIA_INVERSE_DST;
        options.type = options.type / 2 == 1 ? 5 - options.type : options.type;
    }
    options.precision = (ceria_precision)random_below(seed, 2);
    options.scaling = (ceria_scaling)random_below(seed, 4);
    options.in_place = !random_below(seed, 3);
    return options;
}

static void shuffle(uint64_t *seed, int *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const size_t other = random_below(seed, i + 1);
        order[i] = order[other];
        order[other] = (int)i;
    }
}

/* The axes nest in their own order or in any, with gaps. */
static void draw_strides(uint64_t *seed, const size_t *shape, size_t rank, size_t *stride) {
    int order[RANK] = {0};
    shuffle(seed, order, rank);
    const bool keeps_order = random_below(seed, 2);
    for (size_t i = rank, span = 1 + random_below(seed, 4) / 3; i-- > 0;) {
        const size_t axis = keeps_order ? i : (size_t)order[i];
        stride[axis] = span;
        span = span * shape[axis] + random_below(seed, 3);
    }
}

ceria_fft_options random_over_axes(uint64_t *seed, size_t points) {
    const size_t variant = random_below(seed, 16), rank = 1 + random_below(seed, 8);
    ceria_fft_options options = cosine_variant(variant, seed);
    if (variant >= 8) {
        options.kind = (ceria_fft_kind)(variant % 4);
        options.type = 0;
    }
    size_t *const shape = options.array.shape;
    int order[RANK] = {0};
    shuffle(seed, order, rank);
    const bool is_lopsided = random_below(seed, 2);
    for (size_t i = 0; i < rank; i++) { /* the last axis that is drawn gets what the others leave */
        const double even = 2 * pow((double)points, 1 / (double)(rank - i));
        const size_t most = is_lopsided && i + 1 < rank ? 3 : (size_t)fmin(even, 200);
        shape[order[i]] = (options.type == 1 ? 2 : 1) + random_below(seed, most);
        points = points / shape[order[i]] + 1;
    }
    shuffle(seed, order, rank);
    options.axis_count = random_below(seed, rank + 1);
    for (size_t i = 0; i < options.axis_count; i++)
        options.axes[i] = order[i] - (int)(random_below(seed, 2) * rank);
    if (is_real(options.kind) && options.in_place) {
        options.in_place = chosen_axis(&options, count_axes(&options) - 1) == rank - 1;
    } else if (random_below(seed, 2)) {
        draw_strides(seed, shape, rank, options.array.in_stride);
        memcpy(options.array.out_stride, options.array.in_stride, sizeof options.array.in_stride);
        if (!options.in_place)
            draw_strides(seed, shape, rank, options.array.out_stride);
    }
    return options;
}
