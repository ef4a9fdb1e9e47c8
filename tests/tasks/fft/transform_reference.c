#include "transform_reference.h"

#define PLAIN_REAL long double
#include "plain_transform.h"
#include "support/random.h"
#include "support/suite.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { AXES = CERIA_MAX_RANK + 1, GUARD_REALS = 40, GUARD_BYTE = 0x42 };

/* The batch comes first, and missing axes after it have one point. */
typedef struct grid {
    size_t extent[AXES], stride[AXES], width;
} grid;

static size_t rank_of(const size_t *shape) {
    return shape[2] ? 3 : shape[1] ? 2 : 1;
}

static size_t values_in(const grid *array) {
    return array->extent[0] * array->extent[1] * array->extent[2] * array->extent[3];
}

static grid grid_of(const size_t *shape, size_t batch, const ceria_layout *layout, size_t last, size_t row,
                    size_t width) {
    grid array = {{batch ? batch : 1, 1, 1, 1}, .width = width};
    size_t span = 1;
    for (size_t axis = rank_of(shape), at = AXES - 1; axis-- > 0; at--) {
        array.extent[at] = at == AXES - 1 ? last : shape[axis];
        array.stride[at] = layout->stride[axis] ? layout->stride[axis] : span;
        span = array.stride[at] * (at == AXES - 1 ? row : shape[axis]);
    }
    array.stride[0] = layout->distance ? layout->distance : span;
    return array;
}

static grid packed_reals(const size_t *shape, size_t batch) {
    const size_t last = shape[rank_of(shape) - 1];
    return grid_of(shape, batch, &(ceria_layout){.distance = 0}, last, last, 1);
}

static void split_index(const grid *array, size_t index, size_t *place) {
    for (size_t axis = AXES; axis-- > 0; index /= array->extent[axis])
        place[axis] = index % array->extent[axis];
}

static size_t first_real(const grid *array, size_t index) {
    size_t place[AXES], at = 0;
    split_index(array, index, place);
    for (size_t axis = 0; axis < AXES; axis++)
        at += place[axis] * array->stride[axis];
    return at * array->width;
}

static size_t reals_spanned(const grid *array) {
    return first_real(array, values_in(array) - 1) + array->width;
}

/* Reals with guard bytes round and between them. They start one real past a vector's alignment. */
typedef struct guarded {
    unsigned char *block, *data;
    size_t size, bytes;
} guarded;

static guarded make_guarded(ceria_precision precision, size_t reals) {
    const size_t size = precision == CERIA_DOUBLE ? sizeof(double) : sizeof(float);
    unsigned char *const block = reference_allocate(reals + 2 * (size_t)GUARD_REALS, size);
    memset(block, GUARD_BYTE, (reals + 2 * (size_t)GUARD_REALS) * size);
    return (guarded){block, block + (GUARD_REALS + 1) * size, size, reals * size};
}

static long double real_at(const guarded *memory, size_t at) {
    return memory->size == sizeof(double) ? ((const double *)memory->data)[at]
                                          : ((const float *)memory->data)[at];
}

static precise_value *read_values(const guarded *memory, const grid *array) {
    precise_value *const values = reference_allocate(values_in(array), sizeof *values);
    for (size_t i = 0; i < values_in(array); i++) {
        const size_t at = first_real(array, i);
        values[i] = real_at(memory, at) + (array->width == 2 ? I * real_at(memory, at + 1) : 0);
    }
    return values;
}

/* Returns the values, packed. */
static precise_value *fill_with_noise(const guarded *memory, const grid *array, uint64_t *seed) {
    for (size_t i = 0; i < values_in(array) * array->width; i++) {
        const size_t at = first_real(array, i / array->width) + i % array->width;
        if (memory->size == sizeof(double))
            ((double *)memory->data)[at] = random_fraction(seed) - 0.5;
        else
            ((float *)memory->data)[at] = (float)(random_fraction(seed) - 0.5);
    }
    return read_values(memory, array);
}

static void erase_values(const guarded *memory, const grid *array) {
    for (size_t i = 0; i < values_in(array); i++)
        memset(memory->data + first_real(array, i) * memory->size, GUARD_BYTE, array->width * memory->size);
}

static void free_guarded(const guarded *memory) {
    size_t changed = 0;
    for (size_t i = 0; i < memory->bytes + 2 * memory->size * GUARD_REALS; i++)
        changed += memory->block[i] != GUARD_BYTE;
    ck_assert_msg(!changed, "%zu bytes outside the values were changed", changed);
    free(memory->block);
}

static long double energy_of(const precise_value *values, size_t count) {
    long double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += creall(values[i]) * creall(values[i]) + cimagl(values[i]) * cimagl(values[i]);
    return sum;
}

/* The L2 error in epsilons, relative to `energy`. */
static double error_of(const guarded *memory, const grid *array, const precise_value *want,
                       long double energy) {
    precise_value *const got = read_values(memory, array);
    for (size_t i = 0; i < values_in(array); i++)
        got[i] -= array->width == 2 ? want[i] : creall(want[i]);
    const long double error = sqrtl(energy_of(got, values_in(array)) / energy);
    free(got);
    return (double)(error / (memory->size == sizeof(double) ? DBL_EPSILON : FLT_EPSILON));
}

static void transform_axes(precise_value *values, const grid *array, size_t end_axis, bool is_inverse) {
    const size_t count = values_in(array);
    for (size_t i = 0; is_inverse && i < count; i++)
        values[i] = conjl(values[i]);
    for (size_t axis = AXES - 1, stride = 1; axis > 0; stride *= array->extent[axis--])
        if (end_axis == AXES || (end_axis ? axis < end_axis : axis == AXES - 1))
            reference_transform_axis(values, count, array->extent[axis], stride);
    for (size_t i = 0; is_inverse && i < count; i++)
        values[i] = conjl(values[i]);
}

/* Cuts each row to `to` values, or completes it as a real line's spectrum. Frees `values`. */
static precise_value *resize_rows(precise_value *values, size_t rows, size_t from, size_t to) {
    precise_value *const resized = reference_allocate(rows * to, sizeof *resized);
    for (size_t row = 0; row < rows; row++)
        for (size_t k = 0; k < to; k++)
            resized[row * to + k] = k < from ? values[row * from + k] : conjl(values[row * from + to - k]);
    free(values);
    return resized;
}

/* Unscaled. Frees `values`. The imaginary parts that a real inverse ignores end up imaginary. */
static precise_value *transformed(precise_value *values, const grid *in, const grid *out,
                                  ceria_fft_kind kind) {
    const size_t from = in->extent[AXES - 1], to = out->extent[AXES - 1], rows = values_in(in) / from;
    transform_axes(values, in, kind == CERIA_REAL_INVERSE ? AXES - 1 : AXES,
                   kind == CERIA_INVERSE || kind == CERIA_REAL_INVERSE);
    values = resize_rows(values, rows, from, to);
    if (kind == CERIA_REAL_INVERSE)
        transform_axes(values, out, 0, true);
    return values;
}

static void scale_values(precise_value *values, size_t count, long double factor) {
    for (size_t i = 0; i < count; i++)
        values[i] *= factor;
}

/* One of the plans is given. It is freed, when spawned, before its jobs need have run. */
static void use_plan(ceria_scheduler *scheduler, ceria_fft *fft, ceria_convolution *convolution,
                     const guarded *in, const guarded *out, bool spawns) {
    ceria_error error;
    ceria_view to = {0}, from = {0};
    if (spawns) {
        to = ceria_wrap(scheduler, out->data, out->bytes);
        from = in->data == out->data ? to : ceria_wrap_const(scheduler, in->data, in->bytes);
        assert_ok(fft ? ceria_fft_spawn(fft, from, to, &error)
                      : ceria_convolution_spawn(convolution, from, to, &error),
                  error);
    } else {
        assert_ok(fft ? ceria_fft_run(fft, in->data, out->data, &error)
                      : ceria_convolution_run(convolution, in->data, out->data, &error),
                  error);
    }
    ceria_fft_free(fft);
    ceria_convolution_free(convolution);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ceria_free(scheduler, to);
    if (in->data != out->data)
        ceria_free(scheduler, from);
}

static void free_unchanged(const guarded *memory, const grid *array, const precise_value *before) {
    ck_assert_msg(error_of(memory, array, before, 1) == 0, "the input was changed");
    erase_values(memory, array);
    free_guarded(memory);
}

void check_transform(ceria_scheduler *scheduler, const ceria_fft_options *options, uint64_t seed) {
    const bool spawns = seed % 2, is_real = options->kind >= CERIA_REAL_FORWARD,
               is_inverse = options->kind % 2;
    const size_t length = options->shape[rank_of(options->shape) - 1],
                 bins = is_real ? length / 2 + 1 : length;
    const grid samples = grid_of(options->shape, options->batch, is_inverse ? &options->out : &options->in,
                                 length, is_real && options->in_place ? 2 * bins : length, is_real ? 1 : 2);
    const grid spectrum =
        grid_of(options->shape, options->batch, is_inverse ? &options->in : &options->out, bins, bins, 2);
    const grid *const in = is_inverse ? &spectrum : &samples, *const out = is_inverse ? &samples : &spectrum;
    const guarded from = make_guarded(options->precision, reals_spanned(options->in_place ? &spectrum : in));
    const guarded to = options->in_place ? from : make_guarded(options->precision, reals_spanned(out));
    precise_value *const input = fill_with_noise(&from, in, &seed);
    precise_value *const want = transformed(read_values(&from, in), in, out, options->kind);
    const long double points = (long double)values_in(&samples) / (long double)samples.extent[0];
    const bool is_divided = options->scaling == (is_inverse ? CERIA_SCALE_INVERSE : CERIA_SCALE_FORWARD);
    scale_values(want, values_in(out),
                 options->scaling == CERIA_SCALE_BOTH ? 1 / sqrtl(points)
                 : is_divided                         ? 1 / points
                                                      : 1);

    ceria_error error;
    ceria_fft *const plan = ceria_fft_plan(scheduler, options, &error);
    ck_assert_msg(plan, "%s", error.message);
    use_plan(scheduler, plan, NULL, &from, &to, spawns);
    const double off = error_of(&to, out, want, energy_of(want, values_in(out)));
    ck_assert_msg(off <= 3, "kind %d of %zux%zux%zu, %zu times, precision %d%s: off by %g epsilon",
                  options->kind, options->shape[0], options->shape[1], options->shape[2], samples.extent[0],
                  options->precision, options->in_place ? ", in place" : "", off);
    erase_values(&to, out);
    if (options->in_place)
        erase_values(&from, in);
    else
        free_unchanged(&from, in, input);
    free_guarded(&to);
    free(input);
    free(want);
}

/* The arrays of a convolution or a mask. */
typedef struct operands {
    grid in, factors, out;
    guarded from, given, to;
    precise_value *input, *factor_values;
    ceria_view view;
    bool spawns;
} operands;

static operands make_operands(ceria_scheduler *scheduler, ceria_precision precision, grid in, grid factors,
                              grid out, uint64_t seed) {
    operands made = {in,
                     factors,
                     out,
                     make_guarded(precision, reals_spanned(&in)),
                     make_guarded(precision, reals_spanned(&factors)),
                     make_guarded(precision, reals_spanned(&out)),
                     .spawns = seed % 2};
    made.input = fill_with_noise(&made.from, &in, &seed);
    made.factor_values = fill_with_noise(&made.given, &factors, &seed);
    made.view = ceria_wrap_const(scheduler, made.given.data, made.given.bytes);
    return made;
}

/* Input, factors and output each go through a transform. Frees everything. */
static void finish_check(ceria_scheduler *scheduler, ceria_convolution *plan, const operands *arrays,
                         precise_value *want, long double energy) {
    ceria_free(scheduler, arrays->view);
    use_plan(scheduler, NULL, plan, &arrays->from, &arrays->to, arrays->spawns);
    const double off = error_of(&arrays->to, &arrays->out, want, energy);
    const size_t *const in = arrays->in.extent, *const by = arrays->factors.extent;
    ck_assert_msg(off <= 3 * sqrt(3), "%zu times %zux%zux%zu by %zux%zux%zu: off by %g epsilon", in[0], in[1],
                  in[2], in[3], by[1], by[2], by[3], off);
    free_unchanged(&arrays->from, &arrays->in, arrays->input);
    free_unchanged(&arrays->given, &arrays->factors, arrays->factor_values);
    erase_values(&arrays->to, &arrays->out);
    free_guarded(&arrays->to);
    free(arrays->input);
    free(arrays->factor_values);
    free(want);
}

/* Steps an index that may be negative back into its axis. With zeros it stays outside. */
static size_t continued(size_t index, size_t length, ceria_edges edges) {
    const ptrdiff_t n = (ptrdiff_t)length;
    ptrdiff_t i = (ptrdiff_t)index;
    while (edges == CERIA_EDGES_WRAP && (i < 0 || i >= n))
        i += i < 0 ? n : -n;
    while (edges == CERIA_EDGES_MIRROR && (i < 0 || i >= n))
        i = i < 0 ? -1 - i : 2 * n - 1 - i;
    return (size_t)i;
}

/* Sums over the kernel for one output. */
static long double convolved(const operands *arrays, const size_t *first,
                             const ceria_convolution_options *options, size_t index) {
    const size_t *const in = arrays->in.extent, *const taps = arrays->factors.extent,
                        count = values_in(&arrays->factors);
    size_t at[AXES];
    split_index(&arrays->out, index, at);
    long double sum = 0;
    for (size_t i = 0, tap = 0; i < taps[1]; i++)
        for (size_t j = 0; j < taps[2]; j++)
            for (size_t k = 0; k < taps[3]; k++, tap++) {
                const size_t z = continued(at[1] + first[1] - i, in[1], options->edges),
                             y = continued(at[2] + first[2] - j, in[2], options->edges),
                             x = continued(at[3] + first[3] - k, in[3], options->edges);
                if (z < in[1] && y < in[2] && x < in[3])
                    sum += creall(arrays->input[((at[0] * in[1] + z) * in[2] + y) * in[3] + x]) *
                           creall(arrays->factor_values[options->correlate ? count - 1 - tap : tap]);
            }
    return sum;
}

void check_convolution(ceria_scheduler *scheduler, const ceria_convolution_options *options, uint64_t seed) {
    const size_t rank = rank_of(options->shape);
    size_t kept[CERIA_MAX_RANK] = {0}, first[AXES] = {0};
    long double repeats = 1; /* of the input, in all that the kernel reaches */
    for (size_t axis = 0; axis < rank; axis++) {
        const size_t n = options->shape[axis], k = options->kernel_shape[axis];
        kept[axis] = options->extent == CERIA_SAME   ? n
                     : options->extent == CERIA_FULL ? n + k - 1
                                                     : n - k + 1;
        first[AXES - rank + axis] = (n + k - 1 - kept[axis]) / 2;
        if (options->edges == CERIA_EDGES_MIRROR || options->edges == CERIA_EDGES_WRAP)
            repeats *= (long double)(kept[axis] + k - 1) / (long double)n;
    }
    const operands arrays =
        make_operands(scheduler, options->precision, packed_reals(options->shape, options->batch),
                      packed_reals(options->kernel_shape, 1), packed_reals(kept, options->batch), seed);
    precise_value *const want = reference_allocate(values_in(&arrays.out), sizeof *want);
    for (size_t i = 0; i < values_in(&arrays.out); i++)
        want[i] = convolved(&arrays, first, options, i);
    ceria_error error;
    ceria_convolution *const plan = ceria_convolution_plan(scheduler, options, arrays.view, &error);
    ck_assert_msg(plan, "%s", error.message);
    /* Errors follow the whole convolution, of which a few kept values may by chance be small. */
    finish_check(scheduler, plan, &arrays, want,
                 repeats * energy_of(arrays.input, values_in(&arrays.in)) *
                     energy_of(arrays.factor_values, values_in(&arrays.factors)));
}

void check_mask(ceria_scheduler *scheduler, const ceria_mask_options *options, uint64_t seed) {
    const grid in = packed_reals(options->shape, options->batch);
    const ceria_layout packed = {.distance = 0};
    const size_t bins = in.extent[AXES - 1] / 2 + 1;
    const grid spectrum = grid_of(options->shape, options->batch, &packed, bins, bins, 2);
    const operands arrays =
        make_operands(scheduler, options->precision, in,
                      grid_of(options->shape, 1, &packed, bins, bins, 1 + options->is_complex), in, seed);
    precise_value *want = transformed(read_values(&arrays.from, &in), &in, &spectrum, CERIA_REAL_FORWARD);
    for (size_t i = 0; i < values_in(&spectrum); i++)
        want[i] *= arrays.factor_values[i % values_in(&arrays.factors)];
    want = transformed(want, &spectrum, &in, CERIA_REAL_INVERSE);
    scale_values(want, values_in(&in), (long double)in.extent[0] / (long double)values_in(&in));
    ceria_error error;
    ceria_convolution *const plan = ceria_mask_plan(scheduler, options, arrays.view, &error);
    ck_assert_msg(plan, "%s", error.message);
    finish_check(scheduler, plan, &arrays, want, energy_of(want, values_in(&in)));
}

/* Half of the shapes have one long axis and short others, since routes and layouts change with an axis's
 * length. */
static size_t random_shape(uint64_t *seed, size_t points, size_t *shape) {
    const size_t rank = 1 + random_below(seed, CERIA_MAX_RANK), long_axis = random_below(seed, 2 * rank);
    const size_t side = (size_t)(2 * pow((double)points, 1 / (double)rank));
    const bool is_lopsided = long_axis < rank && rank > 1;
    for (size_t axis = 0; axis < rank; axis++)
        shape[axis] =
            1 + random_below(seed, !is_lopsided        ? side
                                   : axis == long_axis ? 1 + (size_t)fmin((double)points / (double)rank, 600)
                                                       : 4);
    return rank;
}

/* The axes and the batch nest in any order, with gaps. */
static ceria_layout random_layout(uint64_t *seed, const size_t *extents, size_t rank) {
    size_t order[AXES] = {0, 1, 2, 3}, span = 1 + random_below(seed, 3) / 2;
    ceria_layout layout = {.distance = 0};
    for (size_t left = rank + 1; left > 0; left--) {
        const size_t pick = random_below(seed, left), axis = order[pick];
        order[pick] = order[left - 1];
        *(axis == rank ? &layout.distance : &layout.stride[axis]) = span;
        span = span * extents[axis] + random_below(seed, 3);
    }
    return layout;
}

ceria_fft_options random_transform(uint64_t *seed, size_t points) {
    ceria_fft_options options = {.batch = random_below(seed, 2) ? 0 : 1 + random_below(seed, 20)};
    options.kind = (ceria_fft_kind)random_below(seed, 4);
    options.precision = (ceria_precision)random_below(seed, 2);
    options.scaling = (ceria_scaling)random_below(seed, 4);
    options.in_place = !random_below(seed, 3);
    const size_t rank = random_shape(seed, points / (options.batch + 1) + 1, options.shape);
    size_t extents[AXES] = {options.shape[0], options.shape[1], options.shape[2]};
    extents[rank] = options.batch ? options.batch : 1;
    if (random_below(seed, 2) && !(options.in_place && options.kind >= CERIA_REAL_FORWARD)) {
        options.in = random_layout(seed, extents, rank);
        options.out = options.in_place ? options.in : random_layout(seed, extents, rank);
    }
    return options;
}

ceria_convolution_options random_convolution(uint64_t *seed, size_t points) {
    ceria_convolution_options options = {.batch = random_below(seed, 2) ? 0 : 1 + random_below(seed, 4)};
    options.extent = (ceria_extent)random_below(seed, 3);
    options.correlate = random_below(seed, 2);
    options.precision = (ceria_precision)random_below(seed, 2);
    const size_t rank = random_shape(seed, points / (options.batch + 1) + 1, options.shape);
    for (size_t axis = 0; axis < rank; axis++) {
        const size_t taps = 1 + random_below(seed, rank == 1 ? 200 : rank == 2 ? 14 : 6);
        options.kernel_shape[axis] =
            options.extent == CERIA_VALID && taps > options.shape[axis] ? options.shape[axis] : taps;
    }
    return options;
}

void check_edges(ceria_scheduler *scheduler, uint64_t seed, size_t count) {
    /* Many tiles by sums and by spectra, colours, a volume, and kernels several times the input's size. */
    static const ceria_convolution_options shapes[] = {
        {.shape = {20000}, .kernel_shape = {6}},
        {.shape = {9000}, .kernel_shape = {150}},
        {.shape = {150, 300}, .kernel_shape = {3, 4}},
        {.shape = {90, 70}, .kernel_shape = {13, 14}},
        {.shape = {40, 130, 3}, .kernel_shape = {5, 4, 1}},
        {.shape = {30, 40, 3}, .kernel_shape = {11, 12, 1}},
        {.shape = {4, 3, 3}, .kernel_shape = {13, 16, 1}, .batch = 2},
        {.shape = {12, 9, 10}, .kernel_shape = {4, 3, 5}, .batch = 2},
        {.shape = {3}, .kernel_shape = {40}},
        {.shape = {1, 5}, .kernel_shape = {4, 23}}};
    enum { FIXED = 2 * sizeof shapes / sizeof *shapes };
    for (size_t i = 0; i < FIXED + count; i++) {
        ceria_convolution_options options = i < FIXED ? shapes[i / 2] : random_convolution(&seed, 300);
        options.edges = i % 2 ? CERIA_EDGES_WRAP : CERIA_EDGES_MIRROR;
        if (i < FIXED)
            options.extent = random_below(&seed, 2) ? CERIA_SAME : CERIA_FULL;
        check_convolution(scheduler, &options, random_bits(&seed));
    }
}

void check_channels(ceria_scheduler *scheduler, const ceria_convolution_options *options, size_t axis,
                    uint64_t seed) {
    check_convolution(scheduler, options, seed);
    const grid array = packed_reals(options->shape, options->batch),
               taps = packed_reals(options->kernel_shape, 1);
    const size_t count = values_in(&array), kernel_count = values_in(&taps);
    float *const in = reference_allocate(4 * count + kernel_count, sizeof *in), *const spoilt = in + count;
    float *const clean_out = in + 2 * count, *const out = in + 3 * count, *const kernel = in + 4 * count;
    for (size_t i = 0; i < kernel_count; i++)
        kernel[i] = (float)random_fraction(&seed);
    const size_t channel_axis = AXES - rank_of(options->shape) + axis;
    size_t at[AXES];
    for (size_t i = 0; i < count; i++) {
        split_index(&array, i, at);
        in[i] = (float)random_fraction(&seed);
        spoilt[i] = at[channel_axis] != 1 ? in[i] : random_below(&seed, 5000) ? 1e20F * in[i] : NAN;
    }

    ceria_error error;
    const ceria_view view = ceria_wrap_const(scheduler, kernel, kernel_count * sizeof *kernel);
    ceria_convolution *const plan = ceria_convolution_plan(scheduler, options, view, &error);
    ceria_free(scheduler, view);
    assert_ok(ceria_convolution_run(plan, in, clean_out, &error), error);
    assert_ok(ceria_convolution_run(plan, spoilt, out, &error), error);
    ceria_convolution_free(plan);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        split_index(&array, i, at);
        wrong += (out[i] == clean_out[i]) == (at[channel_axis] == 1);
    }
    ck_assert_msg(!wrong, "%zux%zux%zu: %zu values are wrong", options->shape[0], options->shape[1],
                  options->shape[2], wrong);
    free(in);
}
