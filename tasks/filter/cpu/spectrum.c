#include "spectrum.h"

#include "common/shuffles.h"
#include "cosines.h"
#include "passes.h"

#include <string.h>

/* ---- Wrapped edges ---- */

/* In the next two, `upper` and `lower` are a block's points for the rows in the real and imaginary parts.
 * With z = a + i b for real rows a and b, twice A[k] is Z[k] + conj Z[-k] and twice B[k] is their difference
 * over i. They take a band of rows or of bins at a time, to stay within the registers. Sections move while
 * loading, which costs less than while storing. */

/* Adds and subtracts BAND adjacent values from each place of two lists. Lane i of the results is from place
 * i. */
INLINE void combine_band(const void *const first[LANES], const void *const second[LANES], size_t first_at,
                         size_t second_at, reals sums[BAND], reals differences[BAND]) {
    UNROLL for (size_t i = 0; i < BAND; i++) {
        const size_t other = (i + SECTION) % LANES;
        const reals a = load_vector((const real *)first[i] + first_at, (const real *)first[other] + first_at);
        const reals b =
            load_vector((const real *)second[i] + second_at, (const real *)second[other] + second_at);
        sums[i] = a + b;
        differences[i] = a - b;
    }
    transpose_band(sums);
    transpose_band(differences);
}

static void separate_rows(const point *line, const bin_pair *pairs, point *upper, point *lower) {
    const void *bins[LANES], *mirrors[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        bins[i] = &line[pairs[i].slot];
        mirrors[i] = &line[pairs[i].mirror];
    }
    UNROLL for (size_t row = 0; row < LANES; row += BAND) {
        reals sums[BAND], differences[BAND];
        combine_band(mirrors, bins, row, row, sums, differences);
        UNROLL for (size_t i = 0; i < BAND; i++) {
            upper[row + i].re = sums[i];
            lower[row + i].im = differences[i];
        }
        combine_band(bins, mirrors, LANES + row, LANES + row, sums, differences);
        UNROLL for (size_t i = 0; i < BAND; i++) {
            lower[row + i].re = sums[i];
            upper[row + i].im = differences[i];
        }
    }
}

/* Pass 2 leaves real and imaginary parts swapped, and so does this, which makes the next transform an
 * inverse. A bin that is its own mirror gets the bin's value. */
static void join_rows(const point *upper, const point *lower, const bin_pair *pairs, point *line) {
    const void *uppers[LANES], *lowers[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        uppers[i] = &upper[i];
        lowers[i] = &lower[i];
    }
    UNROLL for (size_t k = 0; k < LANES; k += BAND) {
        point *bins[BAND], *mirrors[BAND];
        reals sums[BAND], differences[BAND];
        combine_band(lowers, uppers, LANES + k, k, sums, differences);
        UNROLL for (size_t i = 0; i < BAND; i++) {
            bins[i] = &line[pairs[k + i].slot];
            mirrors[i] = &line[pairs[k + i].mirror];
            mirrors[i]->re = differences[i];
            bins[i]->re = sums[i];
        }
        combine_band(uppers, lowers, LANES + k, k, sums, differences);
        UNROLL for (size_t i = 0; i < BAND; i++) {
            mirrors[i]->im = sums[i];
            bins[i]->im = differences[i];
        }
    }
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
