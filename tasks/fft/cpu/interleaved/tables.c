/* Lays out the scratch memory of the interleaved route, and fills its tables.
 *
 * A row's number has a digit for each stage of columns. As a sample's number, the first stage's digit is the
 * highest. That stage replaces it with the lowest digit of the bin's number, in the same place, and so on. */
#include "fft/roots.h"
#include "plan.h"

#define FINDERS_ENTRY(isa, lanes)                                                                            \
    {{ceria__find_stage_##isa##_4, ceria__find_routine_##isa##_4},                                           \
     {ceria__find_stage_##isa##_8, ceria__find_routine_##isa##_8}},
static const struct {
    stage_finder *stage;
    routine_finder *routine;
} finders[][2] = {INSTRUCTION_SETS(FINDERS_ENTRY)};

/* Distances that are multiples of this get one more cache line, so that a butterfly's vectors spread over the
 * cache's sets. */
enum { CROWDED_BYTES = 512 };

static size_t spread_out(size_t bytes) {
    return bytes + (bytes % CROWDED_BYTES ? 0 : CACHE_LINE_BYTES);
}

interleaved_matrix ceria__interleaved_matrix(const interleaved_plan *plan) {
    const interleaved_needs *const needs = &plan->needs;
    interleaved_matrix matrix = {.width = values_in_vector(needs), .rows = 1};
    for (const interleaved_stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        if (is_stage_of_columns(stage->kind)) {
            matrix.radices[matrix.digits++] = stage->radix;
            matrix.rows *= stage->radix;
        } else {
            matrix.width = values_in_row(stage->kind, stage->radix);
        }
    }
    matrix.bytes = divide_up(matrix.width, values_in_vector(needs)) * bytes_in_vector(needs);
    for (size_t digit = matrix.digits; digit-- > 0;) {
        matrix.strides[digit] = matrix.bytes;
        matrix.bytes = spread_out(matrix.bytes * matrix.radices[digit]);
    }
    return matrix;
}

/* A row by its numbers as a sample and as a bin, and by its place in the scratch memory. */
typedef struct matrix_row {
    size_t sample, bin, place;
} matrix_row;

typedef enum row_order { BY_SAMPLES, BY_BINS } row_order;

/* Row `index` in that order, of those whose digit `skipped` is 0. */
static matrix_row find_row(const interleaved_matrix *matrix, row_order order, size_t skipped,
                           uint32_t index) {
    uint32_t digits[INTERLEAVED_MAX_STAGES] = {0};
    for (size_t i = 0; i < matrix->digits; i++) {
        const size_t digit = order == BY_BINS ? i : matrix->digits - 1 - i;
        if (digit == skipped)
            continue;
        digits[digit] = index % (uint32_t)matrix->radices[digit];
        index /= (uint32_t)matrix->radices[digit];
    }
    matrix_row row = {0};
    for (size_t digit = 0, weight = 1; digit < matrix->digits; weight *= matrix->radices[digit++]) {
        row.sample = row.sample * matrix->radices[digit] + digits[digit];
        row.bin += weight * digits[digit];
        row.place += matrix->strides[digit] * digits[digit];
    }
    return row;
}

/* ---- Twiddles ---- */

static bool is_inverse(const interleaved_needs *needs) {
    return needs->kind == AXIS_INVERSE || needs->kind == AXIS_REAL_INVERSE;
}

/* exp(-2 pi i k / n), or its conjugate for an inverse. */
static double complex root_for(const interleaved_needs *needs, size_t k, size_t n) {
    const double complex root = root_of_unity(k, n);
    return is_inverse(needs) ? conj(root) : root;
}

/* Each entry has twiddles for `values` values, in the form that twiddled() takes. */
typedef struct twiddle_table {
    complex_table pairs;
    size_t values;
} twiddle_table;

static twiddle_table take_twiddles(const interleaved_needs *needs, arena *memory, size_t entries,
                                   size_t values) {
    return (twiddle_table){
        {arena_take(memory, 2 * entries * values, 2 * needs->real_bytes), needs->real_bytes, 1}, values};
}

static void put_twiddle(twiddle_table table, size_t entry, size_t value, double complex twiddle) {
    const size_t index = 2 * entry * table.values + value;
    ceria__put_value(table.pairs, index, creal(twiddle) + I * creal(twiddle));
    ceria__put_value(table.pairs, index + table.values, -cimag(twiddle) + I * cimag(twiddle));
}

/* Separating two real columns doubles them. */
static double scale_of_line(const interleaved_needs *needs) {
    return needs->kind == AXIS_REAL_FORWARD ? needs->scale / 2 : needs->scale;
}

/* ---- Stages ---- */

static const void *tabulate_rotations(const interleaved_needs *needs, size_t radix, arena *memory) {
    const size_t half = radix / 2, bins = round_up(half, INTERLEAVED_BINS_AT_ONCE);
    const complex_table table = {arena_take(memory, half * bins, 2 * needs->real_bytes), needs->real_bytes,
                                 1};
    for (size_t i = 0; table.values && i < bins; i++) {
        const size_t backwards = radix - (i + 1), lane = i % INTERLEAVED_BINS_AT_ONCE;
        ceria__put_roots(table, (i - lane) * half + lane, INTERLEAVED_BINS_AT_ONCE,
                         (root_series){radix, backwards, backwards, half});
    }
    return table.values;
}

static void tabulate_columns(const interleaved_plan *plan, const interleaved_matrix *matrix, size_t digit,
                             interleaved_stage *stage, arena *memory) {
    const interleaved_needs *const needs = &plan->needs;
    const bool reads = stage == plan->stages, writes = stage + 1 == plan->stages + plan->stage_count;
    const size_t radix = stage->radix, values = values_in_vector(needs), value_bytes = 2 * needs->real_bytes;
    const size_t vectors = divide_up(matrix->width, values), rows = matrix->rows / radix;
    const size_t in_pitch = needs->is_columns ? needs->in_distance : matrix->width * value_bytes,
                 out_pitch = needs->is_columns ? needs->out_distance : matrix->width * value_bytes;
    size_t sets = 1;
    for (size_t i = 0; i < digit; i++)
        sets *= matrix->radices[i];
    stage->from_stride = reads ? rows * in_pitch : matrix->strides[digit];
    stage->to_stride = writes ? rows * out_pitch : matrix->strides[digit];
    stage->butterflies = rows * vectors;

    butterfly_place *place = arena_take(memory, stage->butterflies, sizeof *place);
    stage->places = place;
    for (uint32_t index = 0; place && index < rows; index++) {
        const matrix_row row = find_row(matrix, writes ? BY_BINS : BY_SAMPLES, digit, index);
        for (size_t first = 0; first < matrix->width; first += values) {
            const size_t column = smaller(first, matrix->width - values) * value_bytes,
                         own = row.place + first * value_bytes;
            *place++ = (butterfly_place){(uint32_t)(reads ? row.sample * in_pitch + column : own),
                                         (uint32_t)(writes ? row.bin * out_pitch + column : own),
                                         (uint32_t)(row.bin % sets * radix * 2 * value_bytes)};
        }
    }

    const twiddle_table table =
        take_twiddles(needs, memory, stage->kind == STAGE_COLUMNS ? 0 : sets * radix, 1);
    const double scale = needs->is_columns && writes ? needs->scale : 1;
    stage->twiddles = table.pairs.values;
    for (size_t i = 0; table.pairs.values && stage->kind != STAGE_COLUMNS && i < sets * radix; i++)
        put_twiddle(table, i, 0, scale * root_for(needs, i / radix * (i % radix), sets * radix));
    if (stage->kind == STAGE_GENERAL_COLUMNS)
        stage->rotations = tabulate_rotations(needs, radix, memory);
}

/* What real `in` of a line of `length` points is multiplied by for real `out` of its transform. */
static double entry_of_matrix(const interleaved_needs *needs, size_t length, size_t in, size_t out) {
    const size_t j = needs->kind == AXIS_REAL_FORWARD ? 2 * in : in,
                 k = needs->kind == AXIS_REAL_INVERSE ? 2 * out : out;
    const bool has_mirror_image = needs->kind == AXIS_REAL_INVERSE && j / 2 * 2 % length;
    const double complex term = root_for(needs, j / 2 * (k / 2) % length, length) * (j % 2 ? I : 1);
    return needs->scale * (has_mirror_image ? 2 : 1) * (k % 2 ? cimag(term) : creal(term));
}

/* For each input, its factors for all outputs. Their last vector overlaps the one before. In a packed half
 * spectrum, the last bin takes the place of real 1. */
static const void *tabulate_matrix(const interleaved_needs *needs, size_t length, bool is_packed,
                                   arena *memory) {
    const size_t inputs = is_packed ? length : reals_read(needs),
                 outputs = is_packed ? length : reals_written(needs);
    const size_t lanes = needs->isa.lanes, padded = round_up(outputs, lanes);
    const complex_table table = {arena_take(memory, inputs * padded, needs->real_bytes), needs->real_bytes,
                                 1};
    for (size_t i = 0; table.values && i < inputs * padded; i += 2) {
        const size_t row = i / padded, out = smaller(i % padded / lanes * lanes, outputs - lanes) + i % lanes;
        const size_t in = is_packed && is_inverse(needs) && row == 1 ? length : row,
                     next = is_packed && !is_inverse(needs) && out == 0 ? length : out + 1;
        ceria__put_value(table, i / 2,
                         entry_of_matrix(needs, length, in, out) +
                             I * entry_of_matrix(needs, length, in, next));
    }
    return table.values;
}

static void tabulate_rows(const interleaved_needs *needs, const interleaved_matrix *matrix,
                          interleaved_stage *stage, arena *memory) {
    const size_t radix = stage->radix, values = values_in_vector(needs);
    const bool is_real = stage->kind != STAGE_ROWS;
    const row_range range = ceria__rows_in_butterflies(needs, radix);
    stage->first_row = (uint32_t)range.first;
    stage->end_row = (uint32_t)range.end;
    stage->from_stride = stage->to_stride = matrix->rows * 2 * needs->real_bytes;

    const size_t listed = greatest(matrix->rows + 1, values);
    uint32_t *const rows = arena_take(memory, listed, sizeof *rows);
    stage->rows = rows;
    for (uint32_t row = 0; rows && row < listed; row++)
        rows[row] = (uint32_t)find_row(matrix, stage->kind == STAGE_REAL_INVERSE_ROWS ? BY_SAMPLES : BY_BINS,
                                       matrix->digits, row)
                        .place;

    const size_t butterflies = divide_up(range.end - range.first, values),
                 last = greatest(range.end, values) - values;
    const complex_table table = {arena_take(memory, butterflies * radix, bytes_in_vector(needs)),
                                 needs->real_bytes, 1};
    const double complex even = scale_of_line(needs), odd = is_real ? even * root_for(needs, 1, 4) : even;
    stage->twiddles = table.values;
    for (size_t i = 0; table.values && i < butterflies * radix * values; i++) {
        const size_t j = i / values % radix,
                     row = smaller(range.first + i / values / radix * values, last) + i % values;
        ceria__put_value(table, i,
                         j ? (j % 2 ? odd : even) * root_for(needs, j * row, needs->length) : even * (1 + I));
    }
    if (range.first)
        stage->rotations = tabulate_matrix(needs, radix, true, memory);
}

/* As transform_wide() and transform_tall() take them. */
static double complex whole_twiddle(const interleaved_needs *needs, size_t vectors, size_t entry,
                                    size_t value) {
    const size_t values = values_in_vector(needs), length = vectors * values;
    if (!is_wide(vectors, values) || entry == 0)
        return scale_of_line(needs) * root_for(needs, entry * value, length);
    const size_t level = (entry - 1) / (vectors / 2), index = (entry - 1) % (vectors / 2) * values + value;
    return (level ? 1 : scale_of_line(needs)) * root_for(needs, index >> level, length >> level);
}

static void tabulate_whole(const interleaved_needs *needs, interleaved_stage *stage, arena *memory) {
    const size_t vectors = stage->radix, values = values_in_vector(needs),
                 twiddles = entries_before_untanglers(vectors, values);
    const size_t entries = twiddles + (has_real_side(needs) ? vectors / 2 : 0);
    const twiddle_table table = take_twiddles(needs, memory, entries, values);
    stage->twiddles = table.pairs.values;
    for (size_t entry = 0; table.pairs.values && entry < entries; entry++)
        for (size_t value = 0; value < values; value++)
            put_twiddle(table, entry, value,
                        entry < twiddles
                            ? whole_twiddle(needs, vectors, entry, value)
                            : root_for(needs, needs->length / 4 + (entry - twiddles) * values + value,
                                       needs->length));
}

/* How often the inputs j and n - j count. The middle one of an even length is its own mirror image. */
static double weight_of_pair(const interleaved_needs *needs, size_t j) {
    return (needs->kind == AXIS_REAL_INVERSE ? 2 : 1) * (2 * j == needs->length ? 0.5 : 1);
}

/* First the weight of each pair in output 0. Then for each vector of outputs, a point for each pair. */
static void tabulate_sums(const interleaved_needs *needs, interleaved_stage *stage, arena *memory) {
    const size_t length = needs->length, pairs = length / 2, lanes = needs->isa.lanes,
                 count = round_up(pairs, lanes);
    const complex_table table = {arena_take(memory, count * (1 + pairs), 2 * needs->real_bytes),
                                 needs->real_bytes, lanes};
    stage->twiddles = table.values;
    if (!table.values)
        return;
    double complex roots[INTERLEAVED_MAX_SUMMED_LENGTH];
    for (size_t k = 0; k < length; k++)
        roots[k] = needs->scale * root_for(needs, k, length);
    for (size_t i = 0; i < count; i++) {
        const size_t lane = i % lanes, first = i - lane, k = 1 + smaller(first, pairs - lanes) + lane;
        ceria__put_value(table, i, k > first ? needs->scale * weight_of_pair(needs, k) : 0);
        for (size_t j = 1; j <= pairs; j++)
            ceria__put_value(table, count + first * pairs + (j - 1) * lanes + lane,
                             roots[j * k % length] * weight_of_pair(needs, j));
    }
}

void ceria__interleaved_tabulate(interleaved_plan *plan, arena *memory) {
    const interleaved_needs *const needs = &plan->needs;
    const size_t precision = needs->real_bytes == sizeof(double);
    const interleaved_matrix matrix = ceria__interleaved_matrix(plan);
    plan->run = needs->is_columns ? ceria__interleaved_columns : ceria__interleaved_lines;
    for (size_t i = 0, digit = 0; i < plan->stage_count; i++) {
        interleaved_stage *const stage = &plan->stages[i];
        ceria__put_value((complex_table){stage->turn, needs->real_bytes, 1}, 0,
                         is_inverse(needs) ? -1 + I : 1 - I);
        stage->from_distance = i > 0               ? plan->line_bytes
                               : needs->is_columns ? bytes_in_vector(needs)
                                                   : needs->in_distance;
        stage->to_distance = i + 1 < plan->stage_count ? plan->line_bytes
                             : needs->is_columns       ? bytes_in_vector(needs)
                                                       : needs->out_distance;
        if (is_only_stage(stage->kind)) {
            plan->run = finders[needs->isa.index][precision].routine(plan);
            if (stage->kind == STAGE_PRODUCT)
                stage->twiddles = tabulate_matrix(needs, needs->length, false, memory);
            else if (stage->kind != STAGE_SIDE_BY_SIDE)
                (stage->kind == STAGE_WHOLE ? tabulate_whole : tabulate_sums)(needs, stage, memory);
            return;
        }
        stage->run = finders[needs->isa.index][precision].stage(stage->kind, stage->radix);
        if (is_stage_of_columns(stage->kind))
            tabulate_columns(plan, &matrix, digit++, stage, memory);
        else
            tabulate_rows(needs, &matrix, stage, memory);
    }
}
