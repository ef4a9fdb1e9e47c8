/* A forward level. For each row of positions it filters across planes and rows into scratch memory, and from
 * there along the rows into the subbands. */
#include "row_segment.h"
#include "stencil.h"

enum { SUBBANDS_2D = 6 };

/* ---- Along rows ---- */

/* Gives PAIRS positions of two rows, woven. Each section sums four samples' terms, of which two belong to
 * each tree. */
INLINE void split_qshift(const stencil *filters, const float *start, size_t pitch, reals bands[2][BANDS]) {
    const wavelet_step *const step = filters->step;
    const float *samples = start - step->margin;
    reals sums[2][2][BANDS];
    UNROLL for (size_t i = 0; i < 8; i++) {
        sums[i / 4][i / 2 % 2][i % 2] =
            load(samples + i / 4 * pitch + i / 2 % 2 * LANES) * filters->along[i % 2][0];
    }
    for (size_t j = 1; j <= 2 * step->reach; j++) {
        samples = hidden(samples + 4);
        const reals low = in_register(filters->along[LOW][j]), high = in_register(filters->along[HIGH][j]);
        UNROLL for (size_t i = 0; i < 4; i++) {
            const reals value = in_register(load(samples + i / 2 * pitch + i % 2 * LANES));
            sums[i / 2][i % 2][LOW] += value * low;
            sums[i / 2][i % 2][HIGH] += value * high;
        }
    }
    UNROLL for (size_t band = 0; band < BANDS; band++) {
        UNROLL for (size_t row = 0; row < 2; row++) {
            const reals early = sums[row][0][band], late = sums[row][1][band];
            const reals sum = first_pairs(early, late) + second_pairs(early, late);
            bands[row][band] = step->swaps[band] ? exchanged(sum) : sum;
        }
    }
}

INLINE void split_two(const first_filters *held, const stencil *filters, const float *start, size_t pitch,
                      reals bands[2][BANDS]) {
    if (held->form == STEP_QSHIFT)
        split_qshift(filters, start, pitch, bands);
    else
        split_first(held, pieces_at(start, pitch), 2, bands);
}

INLINE reals in_order(step_form form, reals value) {
    return form == STEP_QSHIFT ? unwoven(value) : value;
}

INLINE size_t vectors_read(step_form form) {
    return form == STEP_QSHIFT ? 2 : 1;
}

INLINE void split_blocks(step_form form, const stencil *filters, const float *row, size_t floats, float *low,
                         float *high) {
    const first_filters held = hold_filters(form, filters);
    for (size_t x = 0; x < floats; x += 2 * (size_t)LANES) {
        reals bands[2][BANDS];
        split_two(&held, filters, row + vectors_read(form) * x, vectors_read(form) * LANES, bands);
        UNROLL for (size_t i = 0; i < 2; i++) {
            store(low + x + i * LANES, in_order(form, bands[i][LOW]));
            store(high + x + i * LANES, in_order(form, bands[i][HIGH]));
        }
    }
}

/* Gives `floats` of each band, rounded up to two vectors. */
static __attribute__((noinline)) void split_along(const stencil *filters, const float *row, size_t floats,
                                                  float *low, float *high) {
    if (filters->step->form == STEP_QSHIFT)
        split_blocks(STEP_QSHIFT, filters, row, floats, low, high);
    else
        WITH_FIRST_FORM(filters->step->form, split_blocks, filters, row, floats, low, high);
}

/* Where a row of positions goes in 2-D. */
typedef struct packed_row {
    float *low[2], *subbands;
    bool bypass;
    coming_rows coming;
} packed_row;

INLINE void pack_blocks(step_form form, const stencil *filters, const float *rows, size_t pitch,
                        size_t floats, packed_row to) {
    const first_filters held = hold_filters(form, filters);
    for (size_t x = 0; x < floats; x += LANES) {
        const size_t from = vectors_read(form) * x;
        UNROLL for (size_t i = 0; i < 2 * vectors_read(form); i++) {
            __builtin_prefetch(to.coming.rows[i] + from, 0, 2);
            if (vectors_read(form) * LANES > LINE_FLOATS)
                __builtin_prefetch(to.coming.rows[i] + from + LINE_FLOATS, 0, 2);
        }
        reals bands[4][BANDS];
        if (form == STEP_QSHIFT) {
            split_qshift(filters, rows + from, pitch, bands);
            split_qshift(filters, rows + 2 * pitch + from, pitch, bands + 2);
        } else {
            split_first(&held, pieces_at(rows + from, pitch), 4, bands);
        }
        store(to.low[0] + x, in_order(form, bands[0][LOW]));
        store(to.low[1] + x, in_order(form, bands[1][LOW]));
        reals subbands[SUBBANDS_2D] = {bands[2][LOW],  bands[2][HIGH], bands[0][HIGH],
                                       bands[1][HIGH], bands[3][HIGH], bands[3][LOW]};
        UNROLL for (size_t i = 0; i < SUBBANDS_2D / 2; i++) {
            fold(&subbands[i], &subbands[SUBBANDS_2D - 1 - i], ROOT_HALF);
        }
        if (to.bypass)
            store_subbands(to.subbands + SUBBANDS_2D * x, subbands, SUBBANDS_2D, form == STEP_QSHIFT, true);
        else
            store_subbands(to.subbands + SUBBANDS_2D * x, subbands, SUBBANDS_2D, form == STEP_QSHIFT, false);
    }
}

/* From the four rows of split_across() to whole vectors of the lowpass and the subbands. */
static __attribute__((noinline)) void split_and_pack(const stencil *filters, const float *rows, size_t pitch,
                                                     size_t floats, const packed_row *to) {
    if (filters->step->form == STEP_QSHIFT)
        pack_blocks(STEP_QSHIFT, filters, rows, pitch, floats, *to);
    else
        WITH_FIRST_FORM(filters->step->form, pack_blocks, filters, rows, pitch, floats, *to);
}

/* ---- Tiles ---- */

typedef struct analysis {
    stencil filters;
    const tiled_level *level;
    const float *fine;
    float *low, *subbands;
    float *scratch;
    size_t pitch; /* of the rows in the scratch memory */

    tile at;
    row_segment part;
    size_t floats; /* of each band in a row of the tile */
} analysis;

static float *low_row(const analysis *work, size_t plane, size_t row) {
    const int64_t *const pitch = work->level->shape.low_pitch;
    return work->low + plane * (size_t)pitch[PLANES] + row * (size_t)pitch[ROWS] +
           2 * work->at.first[COLUMNS];
}

static float *subband_row(const analysis *work, size_t plane, size_t row) {
    const int64_t *const positions = work->level->shape.positions;
    const size_t position =
        (plane * (size_t)positions[ROWS] + row) * (size_t)positions[COLUMNS] + work->at.first[COLUMNS];
    return work->subbands + 2 * subbands_in(work->level->rank) * position;
}

/* The plane or row that is k-th in the window of a position. */
static size_t in_window(const analysis *work, size_t axis, size_t position, size_t k) {
    const wavelet_step *const step = work->filters.step;
    return (size_t)source_of(work->level->shape.fine[axis],
                             (int64_t)(step->hop * position + k) - (int64_t)step->margin);
}

static void analyse_line(const analysis *work) {
    const row_segment *const part = &work->part;
    memcpy(work->scratch + part->place, work->fine + part->first, part->floats * sizeof(float));
    mirror_margins(part, work->scratch, 1, 0);

    const float *const row = work->scratch + part->origin;
    float *const low = low_row(work, 0, 0), *const high = subband_row(work, 0, 0), rest[BANDS][2 * LANES];
    const size_t left = work->floats % (2 * (size_t)LANES), whole = work->floats - left;
    split_along(&work->filters, row, whole, low, high);
    if (left) {
        split_along(&work->filters, row + whole * work->filters.step->hop / 2, left, rest[LOW], rest[HIGH]);
        memcpy(low + whole, rest[LOW], left * sizeof(float));
        memcpy(high + whole, rest[HIGH], left * sizeof(float));
    }
}

/* Leaves the four rows of a position at the start of the scratch, and returns their first own sample. */
static const float *split_rows(const analysis *work, const float *const *window) {
    split_across(&work->filters, window, work->part.floats, work->scratch + work->part.place, work->pitch);
    mirror_margins(&work->part, work->scratch, 4, work->pitch);
    return work->scratch + work->part.origin;
}

static void analyse_picture(const analysis *work) {
    const wavelet_step *const step = work->filters.step;
    const size_t first = work->at.first[ROWS], count = work->at.end[ROWS] - first;
    const float *rows[4 * MAX_TILE_ROWS + MAX_WINDOW];
    for (size_t k = 0; k < step->hop * count + step->window; k++)
        rows[k] = work->fine + in_window(work, ROWS, first, k) * (size_t)work->level->shape.fine_pitch[ROWS] +
                  work->part.first;

    const size_t left = work->floats % LANES, whole = work->floats - left;
    for (size_t i = 0; i < count; i++) {
        const float *const *const window = rows + step->hop * i, *const split = split_rows(work, window);
        const size_t row = first + i;
        packed_row to = {.low = {low_row(work, 0, 2 * row), low_row(work, 0, 2 * row + 1)},
                         .subbands = subband_row(work, 0, row),
                         .bypass = work->level->is_large && (uintptr_t)work->subbands % sizeof(section) == 0};
        for (size_t k = 0; k < step->hop; k++)
            to.coming.rows[k] = window[step->window + k];
        split_and_pack(&work->filters, split, work->pitch, whole, &to);
        if (left) {
            float rest[2 + SUBBANDS_2D][LANES];
            split_and_pack(
                &work->filters, split + whole * step->hop / 2, work->pitch, left,
                &(packed_row){{rest[0], rest[1]}, (float *)rest + 2 * (size_t)LANES, false, to.coming});
            memcpy(to.low[0] + whole, rest[0], left * sizeof(float));
            memcpy(to.low[1] + whole, rest[1], left * sizeof(float));
            memcpy(to.subbands + SUBBANDS_2D * whole, &rest[2], SUBBANDS_2D * left * sizeof(float));
        }
    }
}

/* In 3-D the scratch memory has, after those four rows, the 2 x 2 rows of each of the 8 real arrays, and then
 * a ring of the 4 sheets that each finer row gives across planes. An array's number has its bands along the
 * rows, planes and columns as bits 0, 1 and 2. */
enum { ARRAY_ROWS_AT = 4, SHEETS_AT = ARRAY_ROWS_AT + 32 };

static __attribute__((noinline)) void pack_volume_block(const float *arrays, size_t pitch, float *to,
                                                        bool bypass) {
    reals subbands[MAX_SUBBANDS];
    for (size_t i = 0; i < MAX_SUBBANDS; i += 4) {
        const float *const rows = arrays + (4 + i) * pitch;
        reals a = load(rows), b = load(rows + pitch), c = load(rows + 2 * pitch), d = load(rows + 3 * pitch);
        fold(&a, &c, 0.5F);
        fold(&b, &d, 0.5F);
        fold(&a, &b, 1);
        fold(&c, &d, 1);
        memcpy(subbands + i, (reals[]){a, b, c, d}, 4 * sizeof(reals));
    }
    if (bypass)
        store_subbands(to, subbands, MAX_SUBBANDS, false, true);
    else
        store_subbands(to, subbands, MAX_SUBBANDS, false, false);
}

static void pack_volume_row(const analysis *work, size_t plane, size_t row) {
    const float *const arrays = work->scratch + ARRAY_ROWS_AT * work->pitch;
    for (size_t i = 0; i < 4; i++)
        memcpy(low_row(work, 2 * plane + i / 2, 2 * row + i % 2), arrays + i * work->pitch,
               work->floats * sizeof(float));
    float *const to = subband_row(work, plane, row), rest[MAX_SUBBANDS * LANES];
    const size_t left = work->floats % LANES, whole = work->floats - left;
    for (size_t x = 0; x < whole; x += LANES)
        pack_volume_block(arrays + x, work->pitch, to + MAX_SUBBANDS * x,
                          work->level->is_large && (uintptr_t)to % sizeof(section) == 0);
    if (left) {
        pack_volume_block(arrays + whole, work->pitch, rest, false);
        memcpy(to + MAX_SUBBANDS * whole, rest, MAX_SUBBANDS * left * sizeof(float));
    }
}

static void analyse_planes(const analysis *work, size_t plane) {
    const wavelet_step *const step = work->filters.step;
    const level_shape *const shape = &work->level->shape;
    const size_t pitch = work->pitch, first = work->at.first[ROWS], count = work->at.end[ROWS] - first;
    float *const ring = work->scratch + SHEETS_AT * pitch;
    const float *planes[MAX_WINDOW], *window[MAX_WINDOW];
    for (size_t k = 0; k < step->window; k++)
        planes[k] = work->fine + in_window(work, PLANES, plane, k) * (size_t)shape->fine_pitch[PLANES] +
                    work->part.first;

    /* The ring follows the padded rows, so a mirrored one is made twice. */
    for (size_t i = 0, made = 0; i < count; i++) {
        for (; made < step->hop * i + step->window; made++) {
            const size_t offset = in_window(work, ROWS, first, made) * (size_t)shape->fine_pitch[ROWS];
            for (size_t k = 0; k < step->window; k++)
                window[k] = planes[k] + offset;
            split_across(&work->filters, window, work->part.floats, ring + made % step->window * 4 * pitch,
                         pitch);
        }
        for (size_t sheet = 0; sheet < 4; sheet++) {
            for (size_t k = 0, slot = made % step->window; k < step->window;
                 k++, slot = slot + 1 < step->window ? slot + 1 : 0)
                window[k] = ring + (slot * 4 + sheet) * pitch;
            const float *const split = split_rows(work, window);
            for (size_t row = 0; row < 4; row++) {
                const size_t array = row / 2 + sheet / 2 * 2;
                float *const low =
                    work->scratch + (ARRAY_ROWS_AT + 4 * array + sheet % 2 * 2 + row % 2) * pitch;
                split_along(&work->filters, split + row * pitch, work->floats, low, low + 16 * pitch);
            }
        }
        pack_volume_row(work, plane, first + i);
    }
}

static size_t scratch_pitch(const tiled_level *level) {
    return segment_pitch(&level->step, level->step.hop * level->tile[COLUMNS]);
}

size_t analysis_scratch(const tiled_level *level) {
    return scratch_pitch(level) * (level->rank == 1   ? 1
                                   : level->rank == 2 ? 4
                                                      : SHEETS_AT + 4 * level->step.window);
}

void analyse_tiles(const tiled_level *level, void *const arrays[ARRAYS], size_t first, size_t end,
                   float *scratch) {
    const wavelet_step *const step = &level->step;
    analysis work;
    make_stencil(&work.filters, step, FORWARD);
    work.level = level;
    work.fine = arrays[FINE];
    work.low = arrays[LOWPASS];
    work.subbands = arrays[SUBBANDS];
    work.pitch = scratch_pitch(level);
    work.scratch = scratch;

    for (size_t index = first; index < end; index++) {
        work.at = tile_at(level, index);
        work.floats = 2 * (work.at.end[COLUMNS] - work.at.first[COLUMNS]);
        make_segment(&work.part, level->shape.fine[COLUMNS], step->hop * work.at.first[COLUMNS],
                     step->hop * work.at.end[COLUMNS], step);
        if (level->rank == 1)
            analyse_line(&work);
        else if (level->rank == 2)
            analyse_picture(&work);
        else
            for (size_t plane = work.at.first[PLANES]; plane < work.at.end[PLANES]; plane++)
                analyse_planes(&work, plane);
    }
    end_bypass();
}
