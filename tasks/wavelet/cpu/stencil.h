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

/* From a window of each band's rows to the `hop` finer ones. Level 1 fetches twice `floats` from `coming`
 * meanwhile. */
#define merge_across FOR_ISA(ceria__merge_across)
void merge_across(const stencil *filters, const float *const *low, const float *const *high, size_t floats,
                  float *const *out, const float *coming);

#define analysis_scratch FOR_ISA(ceria__analysis_scratch)
#define analyse_tiles FOR_ISA(ceria__analyse_tiles)
size_t analysis_scratch(const tiled_level *level);
tile_runner analyse_tiles;

#define synthesis_scratch FOR_ISA(ceria__synthesis_scratch)
#define synthesise_tiles FOR_ISA(ceria__synthesise_tiles)
size_t synthesis_scratch(const tiled_level *level);
tile_runner synthesise_tiles;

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

/* Several lines that are filtered together: two neighbouring `rows` at each `x`, or pieces of rows `apart`
 * floats from each other. */
typedef struct line_group {
    bool is_across;
    const float *const *rows;
    size_t x[2];
    const float *start;
    size_t apart;
} line_group;

INLINE line_group rows_at(const float *const *rows, const size_t x[2]) {
    return (line_group){.is_across = true, .rows = rows, .x = {x[0], x[1]}};
}

INLINE line_group pieces_at(const float *start, size_t apart) {
    return (line_group){.start = start, .apart = apart};
}

INLINE reals sample_of(line_group lines, size_t line, ptrdiff_t k) {
    if (lines.is_across)
        return load(lines.rows[(ptrdiff_t)(line % 2) + k] + lines.x[line / 2]);
    const float *const start = lines.start + line * lines.apart;
    return load((__builtin_constant_p(lines.apart) ? start : hidden(start)) + k);
}

INLINE reals weight_of(const first_filters *filters, size_t band, ptrdiff_t k) {
    return filters->form == STEP_SHORT ? filters->held[band][k] : filters->centre[band][k];
}

enum { MAX_GROUP = 4 };

/* Adds the samples k places to either side, or for 0 starts the sums. Forward, both bands share their
 * samples. */
INLINE void add_taps(const first_filters *filters, size_t direction, const line_group sources[BANDS],
                     size_t count, ptrdiff_t k, bool is_centre, reals sums[][BANDS]) {
    reals before = {0}, after = {0}, both = {0};
    UNROLL for (size_t i = 0; i < count * BANDS; i++) {
        const size_t line = i / BANDS, band = i % BANDS;
        if (direction == INVERSE || band == LOW) {
            before = sample_of(sources[band], line, -k);
            after = sample_of(sources[band], line, k);
            both = is_centre ? after : before + after;
            if (is_centre && direction == FORWARD)
                both = in_register(both);
        }
        reals *const sum = &sums[line][band];
        if (is_centre)
            *sum = made_here(both * weight_of(filters, band, 0));
        else if (filters->form == STEP_LOPSIDED)
            *sum = *sum + before * weight_of(filters, band, -k) + after * weight_of(filters, band, k);
        else if (filters->form != STEP_SHORT || k < SHORT_REACH || band != narrow_band(direction))
            *sum = made_here(*sum + both * weight_of(filters, band, k));
    }
}

/* Filters `count` lines of each of `sources` by its band. */
INLINE void filter_first(const first_filters *filters, size_t direction, const line_group sources[BANDS],
                         size_t count, reals sums[][BANDS]) {
    add_taps(filters, direction, sources, count, 0, true, sums);
    if (filters->form == STEP_SHORT) {
        UNROLL for (ptrdiff_t k = 1; k <= SHORT_REACH; k++) {
            add_taps(filters, direction, sources, count, k, false, sums);
        }
        return;
    }
    for (ptrdiff_t k = 1; k <= filters->reach; k++)
        add_taps(filters, direction, sources, count, k, false, sums);
}

INLINE void split_first(const first_filters *filters, line_group lines, size_t count, reals bands[][BANDS]) {
    filter_first(filters, FORWARD, (line_group[]){lines, lines}, count, bands);
}

INLINE void merge_first(const first_filters *filters, line_group low, line_group high, size_t count,
                        reals *merged) {
    reals sums[MAX_GROUP][BANDS];
    filter_first(filters, INVERSE, (line_group[]){low, high}, count, sums);
    UNROLL for (size_t line = 0; line < count; line++) {
        merged[line] = sums[line][LOW] + sums[line][HIGH];
    }
}

#endif
