/* An inverse level. It unpacks rows of positions into a ring in scratch memory, filters across those rows,
 * then along them, and in 3-D last across a ring of planes. */
#include "row_segment.h"
#include "stencil.h"

enum { SUBBANDS_2D = 6 };

/* ---- Along rows ---- */

/* What is fetched meanwhile for the next position. Level 1 leaves two thirds of the subbands to
 * merge_across(), so that memory is never asked for more than it can give. */
typedef struct coming_runs {
    const float *low, *subbands;
} coming_runs;

INLINE size_t block_floats(step_form form) {
    return (form == STEP_QSHIFT ? 8 : MAX_GROUP) * (size_t)LANES;
}

/* A pair gives to the first two samples and to the last two of each position nearby. */
INLINE void add_qshift_pairs(const reals weights[2], const float *samples, bool is_first, reals sums[4][2]) {
    const reals early = in_register(weights[0]), late = in_register(weights[1]);
    UNROLL for (size_t v = 0; v < 4; v++) {
        const reals value = in_register(load(samples + v * LANES));
        sums[v][0] = is_first ? value * early : sums[v][0] + value * early;
        sums[v][1] = is_first ? value * late : sums[v][1] + value * late;
    }
}

INLINE void add_qshift_band(const stencil *filters, size_t band, const float *start, bool is_first,
                            reals sums[4][2]) {
    const float *samples = start - filters->step->margin;
    add_qshift_pairs(filters->along[band], samples, is_first, sums);
    for (size_t j = 2; j < filters->step->window; j += 4) {
        samples = hidden(samples + 4);
        add_qshift_pairs(filters->along[band] + j, samples - 2, false, sums);
        add_qshift_pairs(filters->along[band] + j + 2, samples, false, sums);
    }
}

INLINE void exchange_sums(bool is_wanted, reals sums[4][2]) {
    if (!is_wanted)
        return;
    UNROLL for (size_t i = 0; i < 8; i++) {
        sums[i / 2][i % 2] = exchanged(sums[i / 2][i % 2]);
    }
}

INLINE void merge_qshift(const stencil *filters, const float *low, const float *high, float *out) {
    const bool *const swaps = filters->step->swaps;
    reals sums[4][2];
    add_qshift_band(filters, HIGH, high, true, sums);
    exchange_sums(swaps[HIGH] != swaps[LOW], sums);
    add_qshift_band(filters, LOW, low, false, sums);
    exchange_sums(swaps[LOW], sums);
    UNROLL for (size_t v = 0; v < 4; v++) {
        store_subbands(out + 2 * v * LANES, sums[v], 2, false, false);
    }
}

INLINE void merge_blocks(step_form form, const stencil *filters, const float *low, const float *high,
                         size_t floats, float *out, coming_runs coming) {
    const first_filters held = hold_filters(form, filters);
    const size_t low_floats = block_floats(form) / (form == STEP_QSHIFT ? 4 : 1),
                 subband_floats = (form == STEP_QSHIFT ? 3 : 1) * low_floats;
    for (size_t x = 0; x < floats;
         x += block_floats(form), coming.low += low_floats, coming.subbands += subband_floats) {
        UNROLL for (size_t i = 0; i < low_floats; i += LINE_FLOATS) {
            __builtin_prefetch(coming.low + i, 0, 2);
        }
        UNROLL for (size_t i = 0; i < subband_floats; i += LINE_FLOATS) {
            __builtin_prefetch(coming.subbands + i, 0, 2);
        }
        if (form == STEP_QSHIFT) {
            merge_qshift(filters, low + x / 2, high + x / 2, out + x);
            continue;
        }
        reals merged[MAX_GROUP];
        merge_first(&held, pieces_at(low + x, LANES), pieces_at(high + x, LANES), MAX_GROUP, merged);
        UNROLL for (size_t v = 0; v < MAX_GROUP; v++) {
            store(out + x + v * LANES, merged[v]);
        }
    }
}

/* Gives `floats`, rounded up to whole blocks. */
static __attribute__((noinline)) void merge_along(const stencil *filters, const float *low, const float *high,
                                                  size_t floats, float *out, coming_runs coming) {
    if (filters->step->form == STEP_QSHIFT)
        merge_blocks(STEP_QSHIFT, filters, low, high, floats, out, coming);
    else
        WITH_FIRST_FORM(filters->step->form, merge_blocks, filters, low, high, floats, out, coming);
}

/* ---- Unpacking ---- */

/* A real array's number has its bands along the rows, in 3-D the planes, and the columns as its bits, from
 * the lowest. Array 0 is the lowpass. A slot of the ring has the rows of the others at one position: 2 each,
 * or 2 x 2. */

INLINE void unpack_picture_block(const float *from, const reals *gains, float *to, size_t pitch) {
    static const size_t arrays[] = {1, 3, 2};
    reals subbands[SUBBANDS_2D];
    UNROLL for (size_t i = 0; i < SUBBANDS_2D; i += 2) {
        load_two_subbands(from + 2 * i, 2 * (size_t)SUBBANDS_2D, &subbands[i], &subbands[i + 1]);
    }
    unfold(subbands, gains, SUBBANDS_2D, true);
    UNROLL for (size_t i = 0; i < SUBBANDS_2D / 2; i++) {
        store(to + (2 * arrays[i] - 2) * pitch, subbands[i]);
        store(to + (2 * arrays[i] - 1) * pitch, subbands[SUBBANDS_2D - 1 - i]);
    }
}

INLINE void unpack_volume_block(const float *from, const reals *gains, float *to, size_t pitch) {
    for (size_t i = 0; i < MAX_SUBBANDS; i += 4) {
        reals four[4];
        load_two_subbands(from + 2 * i, 2 * (size_t)MAX_SUBBANDS, &four[0], &four[3]);
        load_two_subbands(from + 2 * i + 4, 2 * (size_t)MAX_SUBBANDS, &four[1], &four[2]);
        unfold(four, (reals[]){gains[i], gains[i + 2], gains[i + 3], gains[i + 1]}, 4, true);
        reals rows[4] = {four[0], four[3], four[2], four[1]};
        unfold(rows, NULL, 4, false);
        UNROLL for (size_t row = 0; row < 4; row++) {
            store(to + (i + row) * pitch, rows[row ^ row >> 1]);
        }
    }
}

static __attribute__((noinline)) void unpack_blocks(size_t rank, const float *from, const reals *gains,
                                                    size_t floats, float *to, size_t pitch) {
    reals held[SUBBANDS_2D];
    memcpy(held, gains, sizeof held);
    if (rank == 2)
        for (size_t x = 0; x < floats; x += LANES)
            unpack_picture_block(from + SUBBANDS_2D * x, held, to + x, pitch);
    else
        for (size_t x = 0; x < floats; x += LANES)
            unpack_volume_block(from + MAX_SUBBANDS * x, gains, to + x, pitch);
}

/* ---- Tiles ---- */

typedef struct synthesis {
    stencil filters;
    reals gains[MAX_SUBBANDS]; /* with the packing's factor */
    const tiled_level *level;
    const float *low, *subbands;
    float *fine;
    size_t around, slots; /* positions on each side that one needs, and all of them */

    /* In the scratch memory: the rows to merge along, the ring of unpacked rows, and the ring of 4 sheets a
     * position. */
    float *merged, *ring, *sheets;
    size_t pitch, slot_floats, sheet_pitch, sheet_floats;

    tile at;
    row_segment part;
    size_t skipped, floats; /* of the tile's finer row: those cropped in front, and those kept */
} synthesis;

static padded_line coarse_line(const synthesis *work, size_t axis) {
    const int64_t length = 2 * work->level->shape.positions[axis];
    return (padded_line){length, 0, length};
}

/* The plane or row of a band that is k-th in the window of a position. */
static size_t in_window(const synthesis *work, size_t axis, size_t position, size_t k) {
    return (size_t)mirrored((int64_t)(2 * position + k) - (int64_t)work->filters.step->margin,
                            coarse_line(work, axis).length);
}

/* A finer plane or row, which is at least the array's length if it is cropped. */
static size_t after_crop(const synthesis *work, size_t axis, size_t position, size_t sample) {
    return work->filters.step->hop * position + sample - (size_t)work->level->shape.fine[axis].before;
}

static bool is_kept(const synthesis *work, size_t axis, size_t index) {
    return index < (size_t)work->level->shape.fine[axis].length;
}

static float *fine_row(const synthesis *work, size_t plane, size_t row) {
    const int64_t *const pitch = work->level->shape.fine_pitch;
    return work->fine + plane * (size_t)pitch[PLANES] + row * (size_t)pitch[ROWS] +
           after_crop(work, COLUMNS, work->at.first[COLUMNS], work->skipped);
}

static const float *subband_row(const synthesis *work, size_t plane, size_t row) {
    const int64_t *const positions = work->level->shape.positions;
    return work->subbands +
           subbands_in(work->level->rank) *
               (2 * (plane * (size_t)positions[ROWS] + row) * (size_t)positions[COLUMNS] + work->part.first);
}

/* Merges two rows of the scratch memory into the samples of the tile that are kept. */
static void merge_row(const synthesis *work, const float *low, const float *high, float *out,
                      coming_runs coming) {
    const size_t block = block_floats(work->filters.step->form), end = work->skipped + work->floats;
    for (size_t x = 0, count; x < end; x += count) {
        const size_t from = work->part.origin + (work->filters.step->hop == 2 ? x : x / 2);
        count = (end - x) & ~(block - 1);
        if (count && x >= work->skipped) {
            merge_along(&work->filters, low + from, high + from, count, out + (x - work->skipped), coming);
            continue;
        }
        float edge[8 * LANES];
        const size_t first = greatest(x, work->skipped);
        count = smaller(block, end - x);
        merge_along(&work->filters, low + from, high + from, count, edge, (coming_runs){low, low});
        memcpy(out + (first - work->skipped), edge + (first - x), (x + count - first) * sizeof(float));
    }
}

static void synthesise_line(const synthesis *work) {
    const row_segment *const part = &work->part;
    float *const restrict high = work->merged + work->pitch + part->place;
    const float *const from = subband_row(work, 0, 0), gain = work->level->shape.gains[0];
    memcpy(work->merged + part->place, work->low + part->first, part->floats * sizeof(float));
    for (size_t x = 0; x < part->floats; x++)
        high[x] = gain * from[x];
    mirror_margins(part, work->merged, 2, work->pitch);
    merge_row(work, work->merged, work->merged + work->pitch, fine_row(work, 0, 0),
              (coming_runs){work->low + part->first + part->floats, work->merged});
}

static void unpack_row(const synthesis *work, size_t plane, size_t row) {
    const size_t rank = work->level->rank, left = work->part.floats % LANES, whole = work->part.floats - left;
    const float *const from = subband_row(work, plane, row);
    float *const to = work->ring + row % work->slots * work->slot_floats;
    unpack_blocks(rank, from, work->gains, whole, to, work->pitch);
    if (left && whole) {
        const size_t last = work->part.floats - LANES;
        unpack_blocks(rank, from + subbands_in(rank) * last, work->gains, LANES, to + last, work->pitch);
    } else if (left) {
        float rest[MAX_SUBBANDS * LANES] = {0};
        memcpy(rest, from, subbands_in(rank) * left * sizeof(float));
        unpack_blocks(rank, rest, work->gains, LANES, to, work->pitch);
    }
}

enum { TABLE_ROWS = 2 * MAX_TILE_ROWS + MAX_WINDOW / 2 };

/* For each sheet and each pair of bands along the rows and columns, the rows that the tile's windows slide
 * over. */
static void find_rows(const synthesis *work, size_t plane, size_t sheets,
                      const float *rows[][4][TABLE_ROWS]) {
    const int64_t *const low_pitch = work->level->shape.low_pitch;
    const size_t count = 2 * (work->at.end[ROWS] - work->at.first[ROWS]) + work->filters.step->window;
    for (size_t k = 0; k < count; k++) {
        const size_t row = in_window(work, ROWS, work->at.first[ROWS], k);
        const float *const slot = work->ring +
                                  (uint32_t)(row / 2) % (uint32_t)work->slots * work->slot_floats +
                                  row % 2 * work->pitch;
        for (size_t sheet = 0; sheet < sheets; sheet++)
            for (size_t bands = 0; bands < 4; bands++) {
                const size_t array = sheets == 1 ? bands : bands % 2 + sheet / 2 * 2 + bands / 2 * 4;
                rows[sheet][bands][k] =
                    array ? slot + ((array - 1) * (sheets == 1 ? 2 : 4) + sheet % 2 * 2) * work->pitch
                          : work->low + (2 * plane + sheet) * (size_t)low_pitch[PLANES] +
                                row * (size_t)low_pitch[ROWS] + work->part.first;
            }
    }
}

static float *sheet_row(const synthesis *work, size_t plane, size_t sheet, size_t row) {
    return work->sheets + (plane % work->slots * 4 + sheet) * work->sheet_floats + row * work->sheet_pitch;
}

/* Makes the tile's rows of the picture, or in 3-D of the four sheets of one position across planes. */
static void synthesise_sheets(const synthesis *work, size_t plane) {
    const size_t hop = work->filters.step->hop, sheets = work->level->rank == 2 ? 1 : 4, pitch = work->pitch;
    const size_t first = work->at.first[ROWS], all = (size_t)work->level->shape.positions[ROWS];
    const float *rows[4][4][TABLE_ROWS];
    find_rows(work, plane, sheets, rows);

    const size_t share = hop == 2 ? work->part.floats : 3 * work->part.floats / 2;
    for (size_t row = first, unpacked = first - smaller(first, work->around); row < work->at.end[ROWS];
         row++) {
        for (; unpacked < smaller(row + work->around + 1, all); unpacked++)
            unpack_row(work, plane, unpacked);
        coming_runs coming = {.subbands = subband_row(work, plane, smaller(unpacked, all - 1))};
        const size_t k = 2 * (row - first);
        for (size_t sheet = 0; sheet < sheets; sheet++) {
            for (size_t band = 0; band < BANDS; band++) {
                float *const to = work->merged + band * hop * pitch + work->part.place;
                merge_across(&work->filters, rows[sheet][2 * band] + k, rows[sheet][2 * band + 1] + k,
                             work->part.floats, (float *[]){to, to + pitch, to + 2 * pitch, to + 3 * pitch},
                             coming.subbands);
                coming.subbands += hop == 2 ? 2 * work->part.floats : 0;
            }
            for (size_t four = 0; four < 2 * hop; four += 4)
                mirror_margins(&work->part, work->merged + four * pitch, 4, pitch);
            for (size_t i = 0; i < hop; i++, coming.subbands += share) {
                const size_t kept = after_crop(work, ROWS, row, i);
                coming.low = rows[sheet % 2][0][k + work->filters.step->window + i % 2] +
                             i / 2 * (work->part.floats / 2);
                if (is_kept(work, ROWS, kept))
                    merge_row(work, work->merged + i * pitch, work->merged + (hop + i) * pitch,
                              sheets == 1 ? fine_row(work, 0, kept)
                                          : sheet_row(work, plane, sheet, hop * (row - first) + i),
                              coming);
            }
        }
    }
}

static void merge_planes(const synthesis *work, size_t plane) {
    const wavelet_step *const step = work->filters.step;
    const float *window[BANDS][MAX_WINDOW / 2];
    for (size_t k = 0; k < step->window; k++)
        for (size_t band = 0, from = in_window(work, PLANES, plane, k); band < BANDS; band++)
            window[band][k] = sheet_row(work, from / 2, 2 * band + from % 2, 0);

    for (size_t i = 0; i < step->hop * (work->at.end[ROWS] - work->at.first[ROWS]); i++) {
        const size_t row = after_crop(work, ROWS, work->at.first[ROWS], i);
        if (is_kept(work, ROWS, row)) {
            float *out[4];
            for (size_t sample = 0; sample < step->hop; sample++) {
                const size_t kept = after_crop(work, PLANES, plane, sample);
                out[sample] = is_kept(work, PLANES, kept) ? fine_row(work, kept, row) : work->merged;
            }
            merge_across(&work->filters, window[LOW], window[HIGH], work->floats, out, work->merged);
        }
        for (size_t k = 0; k < step->window; k++) {
            window[LOW][k] += work->sheet_pitch;
            window[HIGH][k] += work->sheet_pitch;
        }
    }
}

static void synthesise_volume(const synthesis *work) {
    const size_t first = work->at.first[PLANES], all = (size_t)work->level->shape.positions[PLANES];
    for (size_t plane = first, made = first - smaller(first, work->around); plane < work->at.end[PLANES];
         plane++) {
        for (; made < smaller(plane + work->around + 1, all); made++)
            synthesise_sheets(work, made);
        merge_planes(work, plane);
    }
}

/* Returns its floats. */
static size_t lay_out_scratch(synthesis *work, const tiled_level *level, float *scratch) {
    work->around = divide_up(level->step.margin, 2);
    work->slots = 2 * work->around + 1;
    work->pitch = segment_pitch(&level->step, 2 * level->tile[COLUMNS]);
    work->slot_floats = level->rank == 1 ? 0 : subbands_in(level->rank) * work->pitch;
    work->sheet_pitch = level->step.hop * level->tile[COLUMNS];
    work->sheet_floats =
        level->rank == 3 ? level->step.hop * level->tile[ROWS] * work->sheet_pitch + 5 * (size_t)LINE_FLOATS
                         : 0;

    const size_t merged_floats = (level->rank == 1 ? 2 : 8) * work->pitch,
                 ring_floats = work->slots * work->slot_floats;
    if (scratch) {
        work->merged = scratch;
        work->ring = work->merged + merged_floats;
        work->sheets = work->ring + ring_floats;
    }
    return merged_floats + ring_floats + 4 * work->slots * work->sheet_floats;
}

size_t synthesis_scratch(const tiled_level *level) {
    synthesis work;
    return lay_out_scratch(&work, level, NULL);
}

void synthesise_tiles(const tiled_level *level, void *const arrays[ARRAYS], size_t first_tile,
                      size_t end_tile, float *scratch) {
    synthesis work;
    make_stencil(&work.filters, &level->step, INVERSE);
    for (size_t i = 0; i < MAX_SUBBANDS; i++)
        work.gains[i] = broadcast(level->shape.gains[i] * (level->rank == 2 ? ROOT_HALF : 0.5F));
    work.level = level;
    work.low = arrays[LOWPASS];
    work.subbands = arrays[SUBBANDS];
    work.fine = arrays[FINE];
    lay_out_scratch(&work, level, scratch);

    const padded_line columns = level->shape.fine[COLUMNS];
    for (size_t index = first_tile; index < end_tile; index++) {
        work.at = tile_at(level, index);
        const size_t first = work.at.first[COLUMNS], end = work.at.end[COLUMNS];
        const size_t stop = smaller(level->step.hop * end, (size_t)(columns.before + columns.length));
        work.skipped = first ? 0 : (size_t)columns.before;
        if (stop <= level->step.hop * first + work.skipped)
            continue;
        work.floats = stop - level->step.hop * first - work.skipped;
        make_segment(&work.part, coarse_line(&work, COLUMNS), 2 * first, 2 * end, &level->step);
        if (level->rank == 1)
            synthesise_line(&work);
        else if (level->rank == 2)
            synthesise_sheets(&work, 0);
        else
            synthesise_volume(&work);
    }
}
