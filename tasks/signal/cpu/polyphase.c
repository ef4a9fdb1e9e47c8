/* FIR filters that change the rate. They compute only the outputs that are kept, from only the inputs that
 * are not zeros, one plane at a time. */
#include "common/planes.h"
#include "scratch.h"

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

#define PART_OF_PAIR(i) ((i) % 2)

/* The input of every lane: one real, or a pair of them. */
INLINE reals spread_input(const real *in, size_t parts) {
    if (parts == 1)
        return broadcast(*in);
#if REAL_BYTES == 4
    typedef uint64_t pair __attribute__((aligned(1), may_alias));
    typedef uint64_t pairs __attribute__((vector_size(VECTOR_BYTES)));
    return (reals)(*(const pair *)in + (pairs){0});
#else
    const reals pair = {in[0], in[1]};
    return SHUFFLE(pair, pair, PART_OF_PAIR);
#endif
}

INLINE size_t first_of_band(const fir_tables *fir, row_cursor at) {
    return at.output + smaller(at.row * LANES, fir->table_outputs - LANES);
}

/* The same band of several repetitions, so that each vector of weights is loaded once for all of them. */
INLINE void sum_sharing_bands(const fir_tables *fir, const plane_run *run, row_cursor at, size_t parts) {
    const reals *const weights = (const reals *)fir->weights + at.row * (fir->span / parts);
    const real *const in = run->in + (at.input + fir->starts[at.row]);
    const size_t distance = fir->table_inputs;
    reals sums[SHARING_BANDS] = {0};
    for (size_t j = 0; j < fir->span / parts; j++) {
        const reals column = in_register(weights[j]);
        UNROLL for (size_t i = 0; i < SHARING_BANDS; i++) {
            sums[i] += column * spread_input(in + i * distance + j * parts, parts);
        }
    }
    UNROLL for (size_t i = 0; i < SHARING_BANDS; i++) {
        store_outputs(run, first_of_band(fir, at) + i * fir->table_outputs, sums[i]);
    }
}

/* The next few bands, which all differ. Past the end, the last is repeated. */
INLINE void sum_separate_bands(const fir_tables *fir, const plane_run *run, row_cursor *at, size_t parts) {
    const reals *weights[SEPARATE_BANDS];
    const real *in[SEPARATE_BANDS];
    size_t firsts[SEPARATE_BANDS];
    row_cursor used = *at;
    UNROLL for (size_t i = 0; i < SEPARATE_BANDS; i++) {
        if (at->output + at->row * LANES < run->end) {
            used = *at;
            next_row(fir, at);
        }
        weights[i] = (const reals *)fir->weights + used.row * (fir->span / parts);
        in[i] = run->in + (used.input + fir->starts[used.row]);
        firsts[i] = first_of_band(fir, used);
    }
    reals sums[SEPARATE_BANDS] = {0};
    for (size_t j = 0; j < fir->span / parts; j++) {
        UNROLL for (size_t i = 0; i < SEPARATE_BANDS; i++) {
            sums[i] += weights[i][j] * spread_input(in[i] + j * parts, parts);
        }
    }
    UNROLL for (size_t i = 0; i < SEPARATE_BANDS; i++) {
        if (i == 0 || firsts[i] != firsts[i - 1])
            store_outputs(run, firsts[i], sums[i]);
    }
}

INLINE void sum_bands(const fir_tables *fir, const plane_run *run, size_t parts) {
    row_cursor at = {run->first / LANES, 0, run->origin};
    while (at.output + at.row * LANES + SHARING_BANDS * fir->table_outputs < run->end + LANES) {
        for (size_t i = 0; i < fir->rows; i++, next_row(fir, &at))
            sum_sharing_bands(fir, run, at, parts);
        skip_tables(fir, &at, SHARING_BANDS - 1);
    }
    while (at.output + at.row * LANES < run->end)
        sum_separate_bands(fir, run, &at, parts);
}

/* ---- Dot products ---- */

#define EVEN_IN_SECTION(i) (SECTION_OF(i) + 2 * (i) % SECTION + (i) % SECTION / (SECTION / 2) * LANES)
#define ODD_IN_SECTION(i) (EVEN_IN_SECTION(i) + 1)
#define EVEN_PAIRS(i) (SECTION_OF(i) + (i) % 2 + (i) % SECTION / 2 * LANES)
#define ODD_PAIRS(i) ((EVEN_PAIRS(i) + 2) % (2 * LANES))

/* Adds up the lanes of each of LANES / `parts` vectors, to that many reals. */
INLINE reals sum_each(const reals *vectors, size_t parts) {
    const size_t count = parts == 2 ? LANES / 2 : LANES, within_sections = count - LANES / SECTION;
    reals tree[2 * LANES];
    UNROLL for (size_t i = 0; i < count; i++) {
        tree[i] = vectors[i];
    }
    UNROLL for (size_t i = 0; i != count - 1; i++) {
        const reals a = tree[2 * i], b = tree[2 * i + 1];
        tree[count + i] = i >= within_sections ? SHUFFLE(a, b, EVEN_SECTIONS) + SHUFFLE(a, b, ODD_SECTIONS)
                          : parts == 2         ? SHUFFLE(a, b, EVEN_PAIRS) + SHUFFLE(a, b, ODD_PAIRS)
                                       : SHUFFLE(a, b, EVEN_IN_SECTION) + SHUFFLE(a, b, ODD_IN_SECTION);
    }
    return tree[2 * count - 2];
}

/* The next two rows, which share their weights if the table has only one. Past the end, the last is repeated.
 */
INLINE void sum_two_rows(const fir_tables *fir, const plane_run *run, row_cursor *at, size_t width,
                         bool shares_row, reals sums[2 * DOTS_IN_ROW]) {
    const real *in[2];
    const reals *weights[2];
    UNROLL for (size_t i = 0; i < 2; i++) {
        in[i] = run->in + (at->input + fir->starts[at->row]);
        weights[i] =
            (const reals *)fir->weights + (shares_row ? 0 : at->row * (fir->span / LANES) * DOTS_IN_ROW);
        if (at->output + (at->row + 1) * width < run->end)
            next_row(fir, at);
    }
    for (size_t j = 0; j < fir->span / LANES; j++) {
        const reals first = in_register(load_reals(in[0] + j * LANES)),
                    second = in_register(load_reals(in[1] + j * LANES));
        UNROLL for (size_t i = 0; i < DOTS_IN_ROW; i++) {
            const reals weight = in_register(weights[0][j * DOTS_IN_ROW + i]);
            sums[i] += first * weight;
            sums[DOTS_IN_ROW + i] += second * (shares_row ? weight : weights[1][j * DOTS_IN_ROW + i]);
        }
    }
}

INLINE void sum_dots(const fir_tables *fir, const plane_run *run, size_t parts, bool shares_row) {
    enum { TWO_ROWS = 2 * DOTS_IN_ROW };
    const size_t in_vector = parts == 2 ? LANES / 2 : LANES, at_once = greatest(in_vector, TWO_ROWS),
                 width = DOTS_IN_ROW * parts;
    row_cursor at = {run->first / width, 0, run->origin};
    for (size_t first = at.row * width; first < run->end; first += at_once * parts) {
        reals sums[MOST_LANES] = {0};
        UNROLL for (size_t i = 0; i < at_once; i += TWO_ROWS) {
            if (first + i * parts < run->end)
                sum_two_rows(fir, run, &at, width, shares_row, sums + i);
        }
        UNROLL for (size_t i = 0; i < at_once; i += in_vector) {
            store_outputs(run, first + i * parts, sum_each(sums + i, parts));
        }
    }
}

/* For a block with so few outputs that most of two rows would be wasted. */
static void sum_single_dots(const fir_tables *fir, const plane_run *run) {
    enum { AT_ONCE = 4 };
    const size_t parts = fir->has_pairs ? 2 : 1, vectors = fir->span / LANES;
    for (size_t first = run->first; first < run->end; first += parts) {
        const size_t repeats = first >= fir->table_outputs;
        const size_t dot = (first - repeats * fir->table_outputs) >> fir->has_pairs, row = dot / DOTS_IN_ROW;
        const real *const in =
            run->in + (run->origin + (ptrdiff_t)(repeats * fir->table_inputs) + fir->starts[row]);
        const reals *const weights =
            (const reals *)fir->weights + row * vectors * DOTS_IN_ROW + dot % DOTS_IN_ROW;
        reals sums[AT_ONCE] = {0};
        size_t j = 0;
        for (; j + AT_ONCE <= vectors; j += AT_ONCE) {
            UNROLL for (size_t i = 0; i < AT_ONCE; i++) {
                sums[i] += load_reals(in + (j + i) * LANES) * weights[(j + i) * DOTS_IN_ROW];
            }
        }
        for (; j < vectors; j++)
            sums[0] += load_reals(in + j * LANES) * weights[j * DOTS_IN_ROW];
        const reals all[LANES] = {(sums[0] + sums[1]) + (sums[2] + sums[3])};
        const reals total = fir->has_pairs ? sum_each(all, 2) : sum_each(all, 1);
        for (size_t part = 0; part < parts; part++)
            run->out[first - run->first + part] = total[part];
    }
}

static void filter_plane(const fir_tables *fir, const plane_run *run) {
    if (fir->method == BY_BANDS && fir->has_pairs)
        sum_bands(fir, run, 2);
    else if (fir->method == BY_BANDS)
        sum_bands(fir, run, 1);
    else if ((run->end - run->first) >> fir->has_pairs < DOTS_IN_ROW)
        sum_single_dots(fir, run);
    else if (fir->rows == 1 && fir->has_pairs)
        sum_dots(fir, run, 2, true);
    else if (fir->rows == 1)
        sum_dots(fir, run, 1, true);
    else if (fir->has_pairs)
        sum_dots(fir, run, 2, false);
    else
        sum_dots(fir, run, 1, false);
}

/* ---- All planes ---- */

static void resample_part(const signal_tables *tables, const signal_block *block, const signal_memory *memory,
                          size_t first, size_t count) {
    const fir_tables *const fir = &tables->fir;
    const size_t given = block->from.phase + first;
    const size_t periods = first ? given / fir->period_outputs : 0,
                 phase = given - periods * fir->period_outputs;

    /* A row that has only some of the part's outputs is still computed whole. */
    const int64_t oldest = newest_input(fir, phase) + 1 - (int64_t)tables->history;
    const size_t inputs = (size_t)(newest_input(fir, phase + count - 1) + 1 - oldest) + tables->lookahead;
    char *scratch = memory->scratch;
    const real *const samples = gather_inputs(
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
