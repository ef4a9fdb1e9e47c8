#include "spectrum.h"

#include "common/shuffles.h"
#include "cosines.h"
#include "passes.h"

#include <string.h>

/* ---- Wrapped edges ---- */

/* In the next two, `upper` and `lower` are a block's points for the rows in the real and imaginary parts.
 * With z = a + i b for real rows a and b, twice A[k] is Z[k] + conj Z[-k] and twice B[k] is their difference
 * over i. Each of the four real planes is transposed alone, to stay within the registers. */
INLINE void separate_plane(const point *line, const bin_pair *pairs, size_t part, int sign, reals *plane) {
    reals tile[LANES];
    void *places[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        const reals bin = ((const reals *)&line[pairs[i].slot])[part];
        const reals mirror = ((const reals *)&line[pairs[i].mirror])[part];
        tile[i] = sign == 0 ? bin + mirror : sign > 0 ? bin - mirror : mirror - bin;
        places[i] = &plane[2 * i];
    }
    store_transposed(tile, places);
}

static void separate_rows(const point *line, const bin_pair *pairs, point *upper, point *lower) {
    separate_plane(line, pairs, 0, 0, &upper->re);
    separate_plane(line, pairs, 1, 1, &upper->im);
    separate_plane(line, pairs, 1, 0, &lower->re);
    separate_plane(line, pairs, 0, -1, &lower->im);
}

/* Pass 2 leaves real and imaginary parts swapped, and so does this, which makes the next transform an
 * inverse. */
INLINE void join_plane(const point *upper, const point *lower, bool is_mirror, size_t part,
                       const bin_pair *pairs, point *line) {
    reals tile[LANES];
    void *places[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        const point a = upper[i], b = lower[i];
        const point joined = is_mirror ? (point){b.im - a.re, a.im + b.re} : subtract_turned(a, b);
        tile[i] = part ? joined.im : joined.re;
        places[i] = (reals *)&line[is_mirror ? pairs[i].mirror : pairs[i].slot] + part;
    }
    store_transposed(tile, places);
}

static void join_rows(const point *upper, const point *lower, const bin_pair *pairs, point *line) {
    join_plane(upper, lower, true, 0, pairs, line);
    join_plane(upper, lower, false, 0, pairs, line);
    join_plane(upper, lower, true, 1, pairs, line);
    join_plane(upper, lower, false, 1, pairs, line);
}

/* ---- Mirrored edges ---- */

/* These two take the LANES pairs of bins from `first` on. `places` has a point of the block for each row of
 * the batch. The low coefficients are its real or its imaginary parts, as `part` says, and any high ones are
 * the other. */
INLINE void store_cosines(const pair_table *table, size_t first, const point *line,
                          void *const places[BATCH_ROWS], size_t part, bool has_high) {
    UNROLL for (size_t at = 0; at < LANES; at += BAND) {
        reals low[2][BAND], high[2][BAND];
        UNROLL for (size_t i = 0; i < BAND; i++) {
            const size_t k = first + at + i;
            const coefficients both = load_coefficients(line, table->pairs[k], table->rotations[k]);
            low[0][i] = both.low.re;
            low[1][i] = both.low.im;
            high[0][i] = both.high.re;
            high[1][i] = both.high.im;
        }
        UNROLL for (size_t half = 0; half < 2; half++) {
            store_band(low[half], places + half * LANES, part * LANES + at);
            if (has_high)
                store_band(high[half], places + half * LANES, (1 - part) * LANES + at);
        }
    }
}

INLINE void load_cosines(const pair_table *table, size_t first, point *line,
                         const void *const places[BATCH_ROWS], size_t part, bool has_high) {
    UNROLL for (size_t at = 0; at < LANES; at += BAND) {
        reals low[2][BAND], high[2][BAND] = {0};
        UNROLL for (size_t half = 0; half < 2; half++) {
            load_band(places + half * LANES, part * LANES + at, low[half]);
            if (has_high)
                load_band(places + half * LANES, (1 - part) * LANES + at, high[half]);
        }
        UNROLL for (size_t i = 0; i < BAND; i++) {
            const size_t k = first + at + i;
            const coefficients both = {{low[0][i], low[1][i]}, {high[0][i], high[1][i]}};
            store_coefficients(both, has_high, line, table->pairs[k], table->rotations[k]);
        }
    }
}

/* Pass 2 leaves real and imaginary parts swapped, so loading takes the other part. */
INLINE void move_cosines(const cpu_plan *plan, point *line, void *spectrum, size_t top, bool stores) {
    const pair_table table = plan->row_pairs;
    const size_t blocks = plan->blocks, low_blocks = plan->low_blocks, block_points = plan->block_points;
    uint32_t slots[BATCH_ROWS];
    memcpy(slots, plan->row_slots + top, sizeof slots);
    point *block = spectrum_block(plan, spectrum, 0);
    for (size_t index = 0; index < blocks; index++, block += block_points) {
        void *places[BATCH_ROWS];
        UNROLL for (size_t row = 0; row < BATCH_ROWS; row++) {
            places[row] = block + slots[row];
        }
        for (size_t part = 0; index < low_blocks && part < 2; part++) {
            if (stores)
                store_cosines(&table, (2 * index + part) * LANES, line, places, part, false);
            else
                load_cosines(&table, (2 * index + part) * LANES, line, (const void **)places, 1 - part,
                             false);
        }
        if (index >= low_blocks && stores)
            store_cosines(&table, (low_blocks + index) * LANES, line, places, 0, true);
        else if (index >= low_blocks)
            load_cosines(&table, (low_blocks + index) * LANES, line, (const void **)places, 1, true);
    }
}

/* ---- Either ---- */

void store_batch(const cpu_plan *plan, const point *line, void *spectrum, size_t top) {
    if (is_mirrored(plan)) {
        move_cosines(plan, (point *)line, spectrum, top, true);
        return;
    }
    const size_t upper = spectrum_slot(plan, top), lower = spectrum_slot(plan, top + LANES);
    for (size_t index = 0; index < plan->blocks; index++) {
        point *const block = spectrum_block(plan, spectrum, index);
        separate_rows(line, plan->row_pairs.pairs + index * LANES, block + upper, block + lower);
    }
}

void load_batch(const cpu_plan *plan, void *spectrum, size_t top, point *line) {
    const bin_pair *const pairs = plan->row_pairs.pairs;
    if (is_mirrored(plan)) {
        move_cosines(plan, line, spectrum, top, false);
    } else {
        const size_t upper = spectrum_slot(plan, top), lower = spectrum_slot(plan, top + LANES);
        for (size_t index = 0; index < plan->blocks; index++) {
            const point *const block = spectrum_block(plan, spectrum, index);
            join_rows(block + upper, block + lower, pairs + index * LANES, line);
        }
    }
    clear_pairs(&plan->rows, pairs, (plan->blocks + plan->low_blocks) * LANES, line);
}
