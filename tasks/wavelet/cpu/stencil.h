/* A step's weights as vectors, and the level-1 filters on them, along a row or across rows. */
#ifndef CERIA_WAVELET_STENCIL_H
#define CERIA_WAVELET_STENCIL_H

#include "pairs.h"
#include "tiles.h"

typedef struct stencil {
    const wavelet_step *step;

    /* At level 1, each weight in all lanes. Otherwise, for analysis the four of each j in all sections, and
     * for synthesis each two in all pairs, exchanged if the band swaps. */
    reals along[BANDS][MAX_WINDOW / 2];

    /* For q-shift filters across rows: for each tree, what each row gives to two results. */
    float across[2][MAX_WINDOW / 2][2];
} stencil;

#define make_stencil FOR_ISA(ceria__make_stencil)
void make_stencil(stencil *result, const wavelet_step *step, size_t direction);

/* From a window of rows to a position's four, `pitch` apart: the low band's two and then the high band's. */
#define split_across FOR_ISA(ceria__split_across)
void split_across(const stencil *filters, const float *const *rows, size_t floats, float *out, size_t pitch);

/* From a window of each band's rows to the `hop` finer ones. */
#define merge_across FOR_ISA(ceria__merge_across)
void merge_across(const stencil *filters, const float *const *low, const float *const *high, size_t floats,
                  float *const *out);

#define analyse_tiles FOR_ISA(ceria__analyse_tiles)
ceria_status analyse_tiles(const ceria_call *call, void *const arrays[3]);

#define synthesise_tiles FOR_ISA(ceria__synthesise_tiles)
ceria_status synthesise_tiles(const ceria_call *call, void *const arrays[3]);

/* Calls function(form, ...) with the form of a level-1 step as a constant. */
#define WITH_FIRST_FORM(form, function, ...)                                                                 \
    ((form) == STEP_SHORT       ? function(STEP_SHORT, __VA_ARGS__)                                          \
     : (form) == STEP_SYMMETRIC ? function(STEP_SYMMETRIC, __VA_ARGS__)                                      \
                                : function(STEP_LOPSIDED, __VA_ARGS__))

/* A loop's own copy of a level-1 stencil, which its stores cannot change. */
typedef struct first_filters {
    step_form form;
    ptrdiff_t reach;
    const reals *centre[BANDS];
    reals held[BANDS][SHORT_REACH + 1];
} first_filters;

INLINE first_filters hold_filters(step_form form, const stencil *filters) {
    first_filters result = {.form = form,
                            .reach = form == STEP_SHORT ? SHORT_REACH : (ptrdiff_t)filters->step->reach};
    UNROLL for (size_t band = 0; band < BANDS; band++) {
        result.centre[band] = filters->along[band] + result.reach;
        UNROLL for (size_t k = 0; k <= SHORT_REACH; k++) {
            result.held[band][k] = result.centre[band][k];
        }
    }
    return result;
}

/* Several lines that are filtered together: neighbouring `rows` at `x`, or pieces of rows `apart` floats from
 * each other. */
typedef struct line_group {
    bool is_across;
    const float *const *rows;
    size_t x;
    const float *start;
    size_t apart;
} line_group;

INLINE line_group rows_at(const float *const *rows, size_t x) {
    return (line_group){.is_across = true, .rows = rows, .x = x};
}

INLINE line_group pieces_at(const float *start, size_t apart) {
    return (line_group){.start = start, .apart = apart};
}

INLINE reals sample_of(line_group lines, size_t line, ptrdiff_t k) {
    return load(lines.is_across ? lines.rows[(ptrdiff_t)line + k] + lines.x
                                : lines.start + line * lines.apart + k);
}

INLINE reals weight_of(const first_filters *filters, size_t band, ptrdiff_t k) {
    return filters->form == STEP_SHORT ? filters->held[band][k] : filters->centre[band][k];
}

/* What the samples k > 0 places to either side add to `sum`. */
INLINE reals add_taps(reals sum, const first_filters *filters, size_t band, line_group lines, size_t line,
                      ptrdiff_t k) {
    const reals before = sample_of(lines, line, -k), after = sample_of(lines, line, k);
    if (filters->form == STEP_LOPSIDED)
        return sum + before * weight_of(filters, band, -k) + after * weight_of(filters, band, k);
    return sum + (before + after) * weight_of(filters, band, k);
}

/* Filters `count` lines of each of `sources` by its band. */
INLINE void filter_first(const first_filters *filters, size_t direction, const line_group sources[BANDS],
                         size_t count, reals sums[][BANDS]) {
    UNROLL for (size_t line = 0; line < count; line++) {
        UNROLL for (size_t band = 0; band < BANDS; band++) {
            reals sum = sample_of(sources[band], line, 0) * weight_of(filters, band, 0);
            if (direction == INVERSE && band == HIGH && filters->form == STEP_SHORT)
                sum += sums[line][LOW];
            UNROLL for (ptrdiff_t k = 1; k <= SHORT_REACH; k++) {
                if (filters->form == STEP_SHORT && k + (band == narrow_band(direction)) <= SHORT_REACH)
                    sum = add_taps(sum, filters, band, sources[band], line, k);
            }
            sums[line][band] = sum;
        }
    }
    if (filters->form == STEP_SHORT)
        return;
    for (ptrdiff_t k = 1; k <= filters->reach; k++) {
        UNROLL for (size_t i = 0; i < count * BANDS; i++) {
            const size_t line = i / BANDS, band = i % BANDS;
            sums[line][band] = add_taps(sums[line][band], filters, band, sources[band], line, k);
        }
    }
}

INLINE void split_first(const first_filters *filters, line_group lines, size_t count, reals bands[][BANDS]) {
    filter_first(filters, FORWARD, (line_group[]){lines, lines}, count, bands);
}

enum { MAX_GROUP = 4 };

INLINE void merge_first(const first_filters *filters, line_group low, line_group high, size_t count,
                        reals *merged) {
    reals sums[MAX_GROUP][BANDS];
    filter_first(filters, INVERSE, (line_group[]){low, high}, count, sums);
    UNROLL for (size_t line = 0; line < count; line++) {
        merged[line] = filters->form == STEP_SHORT ? sums[line][HIGH] : sums[line][LOW] + sums[line][HIGH];
    }
}

#endif
