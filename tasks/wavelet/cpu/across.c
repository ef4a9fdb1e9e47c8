/* Filters across rows, where lanes are neighbouring columns and nothing is shuffled. */
#include "stencil.h"

#include <string.h>

void make_stencil(stencil *result, const wavelet_step *step, size_t direction) {
    result->step = step;
    const size_t span = 2 * step->reach + 1;
    const size_t period = step->form != STEP_QSHIFT ? 1 : direction == FORWARD ? 4 : 2;
    const size_t weights = step->form == STEP_QSHIFT ? 4 * span : span;
    for (size_t band = 0; band < BANDS; band++) {
        for (size_t i = 0; i * period < weights; i++) {
            const float *const own = step->weights[band] + i * period;
#define OWN_WEIGHT(lane) own[(lane) & (period - 1)]
            const reals vector = {EACH_LANE(OWN_WEIGHT)};
            result->along[band][i] = direction == INVERSE && step->swaps[band] ? exchanged(vector) : vector;
        }
        for (size_t i = 0; i < weights && step->form == STEP_QSHIFT; i++) {
            float *const place = direction == FORWARD
                                     ? &result->across[i % 2][i / 2][band]
                                     : &result->across[i % 2][band * span + i / 4][i / 2 % 2];
            *place = step->weights[band][i];
        }
    }
}

/* ---- Weighted sums of rows ---- */

typedef struct mixture {
    const float *const *rows;
    size_t row_step, row_count;
    const float *weights; /* for each row, one for each result */
} mixture;

INLINE void mix_vectors(mixture mix, size_t results, size_t vectors, size_t x, float *const *out) {
    reals sums[8][2];
    UNROLL for (size_t i = 0; i < vectors * results; i++) {
        sums[i / results][i % results] =
            load(mix.rows[0] + x + i / results * LANES) * mix.weights[i % results];
    }
    for (size_t k = 1; k < mix.row_count; k++) {
        const float *const row = mix.rows[k * mix.row_step] + x;
        UNROLL for (size_t v = 0; v < vectors; v++) {
            const reals value = results > 1 ? in_register(load(row + v * LANES)) : load(row + v * LANES);
            UNROLL for (size_t result = 0; result < results; result++) {
                sums[v][result] = made_here(sums[v][result] + value * mix.weights[k * results + result]);
            }
        }
    }
    UNROLL for (size_t i = 0; i < vectors * results; i++) {
        store(out[i / vectors] + x + i % vectors * LANES, sums[i % vectors][i / vectors]);
    }
}

/* In these loops the last vector overlaps the one before it. */
INLINE size_t whole_vector_at(size_t x, size_t floats) {
    return x + LANES <= floats ? x : floats - LANES;
}

INLINE void mix_rows(mixture mix, size_t results, size_t floats, float *const *out) {
    const size_t vectors = 8 / results;
    size_t x = 0;
    for (; x + vectors * LANES <= floats; x += vectors * LANES)
        mix_vectors(mix, results, vectors, x, out);
    for (; x < floats; x += LANES)
        mix_vectors(mix, results, 1, whole_vector_at(x, floats), out);
}

static void weigh_rows(const float *const *rows, const float *weights, size_t row_count, size_t floats,
                       float *out) {
    mix_rows((mixture){rows, 1, row_count, weights}, 1, floats, &out);
}

static __attribute__((noinline)) void mix_two(const mixture *mix, size_t floats, float *first,
                                              float *second) {

    mix_rows(*mix, 2, floats, (float *[]){first, second});
}

/* ---- Level 1 ---- */

INLINE void split_first_across(step_form form, const stencil *filters, const float *const *rows,
                               size_t floats, float *out, size_t pitch) {
    const first_filters held = hold_filters(form, filters);
    for (size_t next = 0; next < floats; next += 2 * (size_t)LANES) {
        const size_t x[2] = {whole_vector_at(next, floats), whole_vector_at(next + LANES, floats)};
        reals bands[4][BANDS];
        split_first(&held, rows_at(rows + held.reach, x), 4, bands);
        UNROLL for (size_t i = 0; i < 8; i++) {
            store(out + i / 2 * pitch + x[i % 2], bands[i % 2 * 2 + i / 2 % 2][i / 4]);
        }
    }
}

/* Adding the symmetric samples first would save nothing here, and load each row twice. */
INLINE void merge_short(const first_filters *held, const float *const *const rows[BANDS], const size_t x[2],
                        reals merged[4]) {
    reals sums[4][BANDS];
    UNROLL for (ptrdiff_t i = 0; i < (ptrdiff_t)4 * (SHORT_REACH + 1) * BANDS; i++) {
        const ptrdiff_t row = i / 4 - SHORT_REACH, band = i / 2 % BANDS, reach = SHORT_REACH - (band == HIGH);
        if (row < -reach || row > reach + 1)
            continue;
        const reals value = made_here(load(rows[band][row + SHORT_REACH] + x[i % 2]));
        UNROLL for (ptrdiff_t line = 0; line < 2; line++) {
            const ptrdiff_t k = row - line;
            reals *const sum = &sums[i % 2 * 2 + line][band];
            if (k == -reach)
                *sum = made_here(value * held->held[band][reach]);
            else if (k > -reach && k <= reach)
                *sum += value * held->held[band][k < 0 ? -k : k];
        }
    }
    UNROLL for (size_t line = 0; line < 4; line++) {
        merged[line] = sums[line][LOW] + sums[line][HIGH];
    }
}

INLINE void merge_first_across(step_form form, const stencil *filters, const float *const *low,
                               const float *const *high, size_t floats, float *const *out,
                               const float *coming) {
    const first_filters held = hold_filters(form, filters);
    for (size_t next = 0; next < floats; next += 2 * (size_t)LANES) {
        const size_t x[2] = {whole_vector_at(next, floats), whole_vector_at(next + LANES, floats)};
        UNROLL for (size_t i = 0; i < 4 * (size_t)LANES; i += LINE_FLOATS) {
            __builtin_prefetch(coming + 2 * next + i, 0, 2);
        }
        reals merged[4];
        if (form == STEP_SHORT)
            merge_short(&held, (const float *const *[]){low, high}, x, merged);
        else
            merge_first(&held, rows_at(low + held.reach, x), rows_at(high + held.reach, x), 4, merged);
        UNROLL for (size_t line = 0; line < 4; line++) {
            store(out[line % 2] + x[line / 2], merged[line]);
        }
    }
}

/* ---- Any level ---- */

/* Copies rows that are shorter than a vector. */
static void widen(const float *const *rows, size_t row_count, size_t floats, reals *copies,
                  const float **places) {
    if (row_count < 2 * SHORT_REACH + 2)
        __builtin_unreachable(); /* no window is shorter */
    for (size_t k = 0; k < row_count; k++) {
        copies[k] = (reals){0};
        places[k] = memcpy(&copies[k], rows[k], floats * sizeof(float));
    }
}

static __attribute__((noinline)) void split_narrow(const stencil *filters, const float *const *rows,
                                                   size_t floats, float *out, size_t pitch) {
    reals copies[MAX_WINDOW], results[4];
    const float *places[MAX_WINDOW];
    widen(rows, filters->step->window, floats, copies, places);
    split_across(filters, places, LANES, (float *)results, LANES);
    for (size_t row = 0; row < 4; row++)
        memcpy(out + row * pitch, &results[row], floats * sizeof(float));
}

static __attribute__((noinline)) void merge_narrow(const stencil *filters, const float *const *low,
                                                   const float *const *high, size_t floats,
                                                   float *const *out) {
    reals copies[BANDS][MAX_WINDOW / 2], results[4];
    const float *places[BANDS][MAX_WINDOW / 2];
    widen(low, filters->step->window, floats, copies[LOW], places[LOW]);
    widen(high, filters->step->window, floats, copies[HIGH], places[HIGH]);
    merge_across(
        filters, places[LOW], places[HIGH], LANES,
        (float *[]){(float *)&results[0], (float *)&results[1], (float *)&results[2], (float *)&results[3]},
        low[0]);
    for (size_t row = 0; row < filters->step->hop; row++)
        memcpy(out[row], &results[row], floats * sizeof(float));
}

void split_across(const stencil *filters, const float *const *rows, size_t floats, float *out, size_t pitch) {
    const wavelet_step *const step = filters->step;
    if (floats < LANES)
        split_narrow(filters, rows, floats, out, pitch);
    else if (step->form != STEP_QSHIFT)
        WITH_FIRST_FORM(step->form, split_first_across, filters, rows, floats, out, pitch);
    else
        for (size_t tree = 0; tree < 2; tree++)
            mix_two(&(mixture){rows + tree, 2, step->window / 2, filters->across[tree][0]}, floats,
                    out + (tree ^ step->swaps[LOW]) * pitch, out + (2 + (tree ^ step->swaps[HIGH])) * pitch);
}

void merge_across(const stencil *filters, const float *const *low, const float *const *high, size_t floats,
                  float *const *out, const float *coming) {
    const wavelet_step *const step = filters->step;
    if (floats < LANES)
        merge_narrow(filters, low, high, floats, out);
    else if (step->form != STEP_QSHIFT)
        WITH_FIRST_FORM(step->form, merge_first_across, filters, low, high, floats, out, coming);
    else
        for (size_t tree = 0, span = 2 * step->reach + 1; tree < 2; tree++) {
            const float *rows[MAX_WINDOW / 2];
            for (size_t j = 0; j <= 2 * step->reach; j++) {
                rows[j] = low[2 * j + (tree ^ step->swaps[LOW])];
                rows[span + j] = high[2 * j + (tree ^ step->swaps[HIGH])];
            }
            mix_two(&(mixture){rows, 1, 2 * span, filters->across[tree][0]}, floats, out[tree],
                    out[tree + 2]);
        }
}

extern const wavelet_code FOR_ISA(ceria__wavelet_code);
const wavelet_code FOR_ISA(ceria__wavelet_code) = {
    {{analysis_scratch, analyse_tiles}, {synthesis_scratch, synthesise_tiles}}, weigh_rows};
