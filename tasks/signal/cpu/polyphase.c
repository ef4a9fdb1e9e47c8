/* FIR filters. One that keeps the rate is a convolution. The others compute only the outputs that are kept,
 * from only the inputs that are not zeros, one plane at a time. */
#include "convolution/fir.h"
#include "planes.h"

/* ---- At one rate ---- */

/* From the products with the taps' real and imaginary parts. */
static void combine_parts(const real *restrict by_real, const real *restrict by_imaginary, size_t parts,
                          size_t values, real *restrict out) {
    if (parts == 1) {
        join_planes(&(plane_shape){2, 1, 2, (size_t)(by_imaginary - by_real)}, values, by_real, out);
        return;
    }
    for (size_t i = 0; i < 2 * values; i += 2) {
        out[i] = by_real[i] - by_imaginary[i + 1];
        out[i + 1] = by_real[i + 1] + by_imaginary[i];
    }
}

void FOR_ISA(ceria__convolve_block)(const signal_tables *tables, const signal_block *block,
                                    const signal_memory *memory, size_t begin, size_t end) {
    const fir_tables *const fir = &tables->fir;
    const size_t width = tables->channels * tables->parts, kept = tables->history;
    for (size_t first = begin * fir->part_outputs; begin < end; begin++, first += fir->part_outputs) {
        const size_t count = smaller(fir->part_outputs, block->outputs - first), reals_in = count * width;
        size_t size = CONVOLUTION_SIZES - 1;
        while (count < fir->sizes[size].least_outputs)
            size--;
        const fir_plan *const *const plans = fir->sizes[size].plans;
        char *scratch = memory->scratch;
        const real *const history = ceria__gather_inputs(
            tables, block, memory, (int64_t)first - (int64_t)kept, kept, take_reals(&scratch, kept * width));
        const real *const in = ceria__gather_inputs(tables, block, memory, (int64_t)first, count,
                                                    take_reals(&scratch, reals_in));
        real *const out = (real *)(memory->out + first * tables->out_bytes);
        if (!fir->has_complex_taps) {
            ceria__fir_run(plans[0], history, in, out, reals_in, scratch);
            continue;
        }
        real *const by_real = take_reals(&scratch, reals_in), *const by_imaginary =
                                                                  take_reals(&scratch, reals_in);
        ceria__fir_run(plans[0], history, in, by_real, reals_in, scratch);
        ceria__fir_run(plans[1], history, in, by_imaginary, reals_in, scratch);
        combine_parts(by_real, by_imaginary, tables->parts, count * tables->channels, out);
    }
}

/* ---- One plane ---- */

/* Reals are numbered from the start of a table. Only those of the output from `first` to `end` are stored. */
typedef struct plane_run {
    const real *in;
    ptrdiff_t origin; /* where the table starts in `in` */
    real *out;        /* at `first` */
    size_t first, end;
} plane_run;

/* A row of one repetition of the table, and where that repetition starts. */
typedef struct row_cursor {
    size_t row, output;
    ptrdiff_t input;
} row_cursor;

INLINE void skip_tables(const fir_tables *fir, row_cursor *at, size_t tables) {
    at->output += tables * fir->table_outputs;
    at->input += (ptrdiff_t)(tables * fir->table_inputs);
}

INLINE void next_row(const fir_tables *fir, row_cursor *at) {
    if (++at->row == fir->rows) {
        at->row = 0;
        skip_tables(fir, at, 1);
    }
}

static __attribute__((noinline)) void store_some(const plane_run *run, size_t at, reals values) {
    for (size_t i = greatest(at, run->first); i < smaller(at + LANES, run->end); i++)
        run->out[i - run->first] = values[i - at];
}

INLINE void store_outputs(const plane_run *run, size_t at, reals values) {
    if (at >= run->first && at + LANES <= run->end)
        store_reals(values, run->out + (at - run->first));
    else
        store_some(run, at, values);
}

/* ---- Bands ---- */

enum { SHARING_BANDS = 8, SEPARATE_BANDS = 4 };

INLINE size_t first_of_band(const fir_tables *fir, row_cursor at) {
    return at.output + smaller(at.row * LANES, fir->table_outputs - LANES);
}

/* The same band of several repetitions, so that each vector of weights is loaded once for all of them. */
INLINE void sum_sharing_bands(const fir_tables *fir, const plane_run *run, row_cursor at) {
    const reals *const weights = (const reals *)fir->weights + at.row * fir->span;
    const real *const in = run->in + (at.input + fir->starts[at.row]);
    const size_t distance = fir->table_inputs;
    reals sums[SHARING_BANDS] = {0};
    for (size_t j = 0; j < fir->span; j++) {
        const reals column = in_register(weights[j]);
        UNROLL for (size_t i = 0; i < SHARING_BANDS; i++) {
            sums[i] += column * in[i * distance + j];
        }
    }
    UNROLL for (size_t i = 0; i < SHARING_BANDS; i++) {
        store_outputs(run, first_of_band(fir, at) + i * fir->table_outputs, sums[i]);
    }
}

/* The next few bands, which all differ. Past the end, the last is repeated. */
INLINE void sum_separate_bands(const fir_tables *fir, const plane_run *run, row_cursor *at) {
    const reals *weights[SEPARATE_BANDS];
    const real *in[SEPARATE_BANDS];
    size_t firsts[SEPARATE_BANDS];
    row_cursor used = *at;
    UNROLL for (size_t i = 0; i < SEPARATE_BANDS; i++) {
        if (at->output + at->row * LANES < run->end) {
            used = *at;
            next_row(fir, at);
        }
        weights[i] = (const reals *)fir->weights + used.row * fir->span;
        in[i] = run->in + (used.input + fir->starts[used.row]);
        firsts[i] = first_of_band(fir, used);
    }
    reals sums[SEPARATE_BANDS] = {0};
    for (size_t j = 0; j < fir->span; j++) {
        UNROLL for (size_t i = 0; i < SEPARATE_BANDS; i++) {
            sums[i] += weights[i][j] * in[i][j];
        }
    }
    UNROLL for (size_t i = 0; i < SEPARATE_BANDS; i++) {
        if (i == 0 || firsts[i] != firsts[i - 1])
            store_outputs(run, firsts[i], sums[i]);
    }
}

static void sum_bands(const fir_tables *fir, const plane_run *run) {
    row_cursor at = {run->first / LANES, 0, run->origin};
    while (at.output + at.row * LANES + SHARING_BANDS * fir->table_outputs < run->end + LANES) {
        for (size_t i = 0; i < fir->rows; i++, next_row(fir, &at))
            sum_sharing_bands(fir, run, at);
        skip_tables(fir, &at, SHARING_BANDS - 1);
    }
    while (at.output + at.row * LANES < run->end)
        sum_separate_bands(fir, run, &at);
}

/* ---- Dot products ---- */

#define EVEN_IN_SECTION(i) (SECTION_OF(i) + 2 * (i) % SECTION + (i) % SECTION / (SECTION / 2) * LANES)
#define ODD_IN_SECTION(i) (EVEN_IN_SECTION(i) + 1)

/* Lane i of the result is the sum of the lanes of vector i. */
INLINE reals sum_each(const reals vectors[LANES]) {
    reals tree[2 * LANES - 1];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        tree[i] = vectors[i];
    }
    UNROLL for (size_t i = 0; i < LANES - 1; i++) {
        const reals a = tree[2 * i], b = tree[2 * i + 1];
        tree[LANES + i] = i < LANES - LANES / SECTION
                              ? SHUFFLE(a, b, EVEN_IN_SECTION) + SHUFFLE(a, b, ODD_IN_SECTION)
                              : SHUFFLE(a, b, EVEN_SECTIONS) + SHUFFLE(a, b, ODD_SECTIONS);
    }
    return tree[2 * LANES - 2];
}

/* If they share their one row, twice as many products fit in the registers. */
INLINE void sum_dots(const fir_tables *fir, const plane_run *run, bool shares_row) {
    const size_t at_once = smaller(LANES, shares_row ? 8 : 4), span = fir->span;
    row_cursor at = {run->first, 0, run->origin};
    for (size_t first = run->first; first < run->end; first += LANES) {
        reals sums[LANES] = {0};
        UNROLL for (size_t group = 0; group < LANES; group += at_once) {
            const real *in[LANES], *weights[LANES];
            UNROLL for (size_t i = 0; i < at_once; i++) {
                in[i] = run->in + (at.input + fir->starts[shares_row ? 0 : at.row]);
                weights[i] = (const real *)fir->weights + (shares_row ? 0 : at.row * span);
                const bool has_next = first + group + i + 1 < run->end;
                if (shares_row)
                    at.input += has_next ? (ptrdiff_t)fir->table_inputs : 0;
                else if (has_next)
                    next_row(fir, &at);
            }
            for (size_t j = 0; j < span; j += LANES) {
                const reals shared = in_register(*(const reals *)(weights[0] + j));
                UNROLL for (size_t i = 0; i < at_once; i++) {
                    sums[group + i] += load_reals(in[i] + j) *
                                       (shares_row || !i ? shared : *(const reals *)(weights[i] + j));
                }
            }
        }
        store_outputs(run, first, sum_each(sums));
    }
}

static void filter_plane(const fir_tables *fir, const plane_run *run) {
    if (fir->method == BY_BANDS)
        sum_bands(fir, run);
    else if (fir->rows == 1)
        sum_dots(fir, run, true);
    else
        sum_dots(fir, run, false);
}

/* ---- All planes ---- */

static void resample_part(const signal_tables *tables, const signal_block *block, const signal_memory *memory,
                          size_t first, size_t count) {
    const fir_tables *const fir = &tables->fir;
    const size_t given = block->from.phase + first;
    const size_t periods = first ? given / fir->period_outputs : 0,
                 phase = given - periods * fir->period_outputs;

    /* A band that has only some of the part's outputs is still computed whole. */
    const int64_t oldest = newest_input(fir, phase) + 1 - (int64_t)tables->history;
    const size_t inputs = (size_t)(newest_input(fir, phase + count - 1) + 1 - oldest) + fir->lookahead;
    char *scratch = memory->scratch;
    const real *const samples = ceria__gather_inputs(
        tables, block, memory, block->from.at + (int64_t)(periods * fir->period_inputs) + oldest, inputs,
        take_reals(&scratch, inputs * fir->planes * fir->in_parts));
    real *const out = (real *)(memory->out + first * tables->out_bytes);
    plane_run run = {samples, -oldest * (ptrdiff_t)fir->in_parts, out, phase * fir->out_parts,
                     (phase + count) * fir->out_parts};
    if (fir->planes == 1) {
        filter_plane(fir, &run);
        return;
    }
    const plane_shape from = {fir->planes, fir->in_parts, fir->planes * fir->in_parts,
                              round_up(inputs * fir->in_parts, LANES)};
    const plane_shape to = {fir->planes, fir->out_parts, fir->planes * fir->out_parts,
                            round_up(count * fir->out_parts, LANES)};
    real *const in_planes = take_reals(&scratch, from.planes * from.pitch);
    real *const out_planes = take_reals(&scratch, to.planes * to.pitch);
    split_planes(&from, inputs, samples, in_planes);
    for (size_t plane = 0; plane < fir->planes; plane++) {
        run.in = in_planes + plane * from.pitch;
        run.out = out_planes + plane * to.pitch;
        filter_plane(fir, &run);
    }
    join_planes(&to, count, out_planes, out);
}

void FOR_ISA(ceria__resample_block)(const signal_tables *tables, const signal_block *block,
                                    const signal_memory *memory, size_t begin, size_t end) {
    const size_t size = tables->fir.part_outputs;
    for (size_t first = begin * size; first < smaller(end * size, block->outputs); first += size)
        resample_part(tables, block, memory, first, smaller(size, block->outputs - first));
}
