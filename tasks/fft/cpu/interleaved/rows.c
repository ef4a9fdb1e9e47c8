/* Stages that transform the rows of a line's matrix. Each value of a vector belongs to a row of its own, so
 * they transpose on their way from or to the scratch memory. There a row is whole vectors, of which the last
 * may repeat values of the one before. In the line, bin k + rows * j comes from row k. */
#include "stages.h"
#include "strided.h"

/* Where a row of `width` values has its value j. */
INLINE size_t slot_of(size_t j, size_t width) {
    return j < width / VALUES * VALUES ? j : j + round_up(width, VALUES) - width;
}

/* Rows in the scratch memory are whole vectors. Those of the caller end with their last value. */
typedef struct row_set {
    char *starts[VALUES];
    size_t width;
    bool is_padded;
} row_set;

INLINE char *place_of_tile(const row_set *rows, size_t row, size_t first) {
    return rows->starts[row] + (rows->is_padded ? first : smaller(first, rows->width - VALUES)) * VALUE_BYTES;
}

/* The rows at `places[0]`, `places[step]` and so on. */
INLINE row_set rows_at(const char *matrix, const uint32_t *places, ptrdiff_t step, size_t width) {
    row_set rows;
    rows.width = width;
    rows.is_padded = true;
    UNROLL for (ptrdiff_t i = 0; i < VALUES; i++) {
        rows.starts[i] = (char *)matrix + places[i * step];
    }
    return rows;
}

/* Puts column j in `columns[slot_of(j)]`. */
INLINE void load_rows(row_set rows, reals *columns) {
    UNROLL for (size_t first = 0; first < rows.width; first += VALUES) {
        UNROLL for (size_t i = 0; i < VALUES; i++) {
            columns[first + i] = load(place_of_tile(&rows, i, first));
        }
        transpose(columns + first);
    }
}

INLINE void store_rows(row_set rows, const reals *columns) {
    UNROLL for (size_t first = 0; first < rows.width; first += VALUES) {
        reals tile[VALUES];
        UNROLL for (size_t i = 0; i < VALUES; i++) {
            tile[i] = columns[smaller(first, rows.width - VALUES) + i];
        }
        transpose(tile);
        UNROLL for (size_t i = 0; i < VALUES; i++) {
            store(place_of_tile(&rows, i, first), tile[i]);
        }
    }
}

/* Entry 0 only scales. */
INLINE reals twiddled_by_row(reals a, const reals *table, size_t j) {
    return j ? twiddled_each(a, table, j) : a * table[0];
}

/* One butterfly, on the rows from `row` on. */
typedef struct row_butterfly {
    const interleaved_stage *stage;
    size_t radix, row;
    size_t stored; /* values of each vector */
    const reals *twiddles;
    const char *ahead;
    reals low[INTERLEAVED_MAX_FIXED_RADIX], high[INTERLEAVED_MAX_FIXED_RADIX / 2]; /* of rows k and -k */
    strided bins, mirrored_bins;
} row_butterfly;

/* ---- Complex lines ---- */

INLINE reals from_rows(const void *opaque, size_t j) {
    const row_butterfly *const now = opaque;
    const reals column = now->low[slot_of(j, now->radix)];
    return twiddled_by_row(column, now->twiddles, j);
}

INLINE void to_bins(void *opaque, size_t k, reals bin) {
    const row_butterfly *const now = opaque;
    store_some(place_of(&now->bins, k), bin, now->stored);
}

INLINE void finish_complex(row_butterfly *now, const char *from, char *to, size_t outer, size_t inner,
                           reals turn) {
    const interleaved_stage *const stage = now->stage;
    load_rows(rows_at(from, stage->rows + now->row, 1, now->radix), now->low);
    now->bins = strided_from(to + now->row * VALUE_BYTES, (ptrdiff_t)stage->to_stride, now->radix);
    now->stored = smaller(stage->row_count, VALUES);
    transform_vectors(outer, inner, turn, from_rows, now, to_bins, now, now->ahead);
}

/* ---- Real lines ----
 *
 * Each complex column holds two real ones, which rows k and -k tell apart. The twiddles of the odd ones
 * include the factor i. The upper half of a butterfly's bins are the conjugates of those of row -k. */

INLINE void find_bins(row_butterfly *now, const char *line, size_t stride) {
    const size_t half = now->radix / 2;
    now->bins = strided_from(line + now->row * VALUE_BYTES, (ptrdiff_t)stride, half);
    now->mirrored_bins =
        strided_from(line + stride - (now->row + VALUES - 1) * VALUE_BYTES, (ptrdiff_t)stride, half);
}

INLINE const uint32_t *mirrored_rows(const row_butterfly *now, size_t stride) {
    return now->stage->rows + stride / VALUE_BYTES - now->row;
}

INLINE reals from_paired_rows(const void *opaque, size_t j) {
    const row_butterfly *const now = opaque;
    const size_t slot = slot_of(j / 2, now->radix / 2);
    const reals mirrored = now->high[slot] * conjugator(),
                column = j % 2 ? now->low[slot] - mirrored : now->low[slot] + mirrored;
    return twiddled_by_row(column, now->twiddles, j);
}

INLINE void to_half_spectrum(void *opaque, size_t k, reals bin) {
    const row_butterfly *const now = opaque;
    if (k < now->radix / 2)
        store(place_of(&now->bins, k), bin);
    else
        store(place_of(&now->mirrored_bins, now->radix - 1 - k), reversed(bin * conjugator()));
}

INLINE void finish_real(row_butterfly *now, const char *from, char *to, size_t outer, size_t inner,
                        reals turn) {
    const interleaved_stage *const stage = now->stage;
    (void)turn;
    load_rows(rows_at(from, stage->rows + now->row, 1, now->radix / 2), now->low);
    load_rows(rows_at(from, mirrored_rows(now, stage->to_stride), -1, now->radix / 2), now->high);
    find_bins(now, to, stage->to_stride);
    transform_vectors(outer, inner, conjugator(), from_paired_rows, now, to_half_spectrum, now, now->ahead);
}

INLINE reals from_half_spectrum(const void *opaque, size_t k) {
    const row_butterfly *const now = opaque;
    const size_t half = now->radix / 2;
    const reals bin = k < half
                          ? in_register(load(place_of(&now->bins, k)))
                          : reversed(load(place_of(&now->mirrored_bins, now->radix - 1 - k))) * conjugator();
    return k % half == 0 && now->row == 0 ? with_real_first(bin) : bin;
}

INLINE void start_real(row_butterfly *now, const char *from, char *to, size_t outer, size_t inner,
                       reals turn) {
    const interleaved_stage *const stage = now->stage;
    const size_t half = now->radix / 2;
    reals columns[INTERLEAVED_MAX_FIXED_RADIX];
    (void)turn;
    find_bins(now, from, stage->from_stride);
    transform_vectors(outer, inner, -conjugator(), from_half_spectrum, now, to_array, columns, now->ahead);
    UNROLL for (size_t j = 0; j < half; j++) {
        const reals even = twiddled_by_row(columns[2 * j], now->twiddles, 2 * j),
                    odd = twiddled_by_row(columns[2 * j + 1], now->twiddles, 2 * j + 1);
        now->low[j] = even + odd;
        now->high[j] = (even - odd) * conjugator();
    }
    store_rows(rows_at(to, stage->rows + now->row, 1, half), now->low);
    store_rows(rows_at(to, mirrored_rows(now, stage->from_stride), -1, half), now->high);
}

/* ---- The stages ---- */

typedef void row_function(row_butterfly *now, const char *from, char *to, size_t outer, size_t inner,
                          reals turn);

/* The last butterfly may repeat rows of the one before. */
INLINE void transform_rows(const interleaved_stage *stage, const char *from, char *to, size_t lines,
                           const char *ahead, size_t outer, size_t inner, row_function *transform) {
    const size_t radix = outer * inner, last = greatest(stage->row_count, VALUES) - VALUES;
    const reals turn = repeat(stage->turn);
    for (;; from += stage->from_distance, to += stage->to_distance) {
        const reals *twiddles = stage->twiddles;
        for (size_t row = 0;; row = smaller(row + VALUES, last), twiddles += 2 * radix) {
            row_butterfly now;
            now.stage = stage;
            now.radix = radix;
            now.row = row;
            now.ahead = ahead;
            now.twiddles = twiddles;
            transform(&now, from, to, outer, inner, turn);
            ahead = ahead ? ahead + radix * VECTOR_BYTES : NULL;
            if (row == last)
                break;
        }
        if (!--lines)
            return;
    }
}

#define DEFINE_COMPLEX(radix, outer, inner)                                                                  \
    DEFINE_STAGE(rows_of_##radix, transform_rows, outer, inner, finish_complex)
#define DEFINE_REAL(radix, outer, inner)                                                                     \
    DEFINE_STAGE(real_rows_of_##radix, transform_rows, outer, inner, finish_real)                            \
    DEFINE_STAGE(real_inverse_rows_of_##radix, transform_rows, outer, inner, start_real)
ROW_RADICES(DEFINE_COMPLEX)
REAL_ROW_RADICES(DEFINE_REAL)

/* Rows that do not fill a vector have no code. */
#define RETURN_COMPLEX(size, outer, inner)                                                                   \
    if ((size) >= VALUES && radix == (size) && kind == STAGE_ROWS)                                           \
        return rows_of_##size;
#define RETURN_REAL(size, outer, inner)                                                                      \
    if ((size) >= LANES && radix == (size))                                                                  \
        return kind == STAGE_REAL_ROWS ? real_rows_of_##size : real_inverse_rows_of_##size;

stage_function *find_row_stage(stage_kind kind, size_t radix) {
    ROW_RADICES(RETURN_COMPLEX)
    REAL_ROW_RADICES(RETURN_REAL)
    return NULL;
}

/* ---- Lines that are one butterfly, as the rows of a matrix ---- */

/* Places beyond the last line repeat it. */
INLINE row_set lines_from(const char *first, size_t distance, size_t lines, size_t length) {
    row_set rows;
    rows.width = length;
    rows.is_padded = false;
    UNROLL for (size_t i = 0; i < VALUES; i++) {
        first += i && i < lines ? distance : 0;
        rows.starts[i] = (char *)first;
    }
    return rows;
}

INLINE void transform_side_by_side(const interleaved_plan *plan, const char *from, char *to, size_t lines,
                                   size_t outer, size_t inner) {
    const size_t length = outer * inner, in_distance = plan->needs.in_distance,
                 out_distance = plan->needs.out_distance;
    const reals turn = repeat(plan->stages->turn);
    const real scale = (real)plan->needs.scale;
    for (size_t done = 0; done < lines; done += VALUES) {
        reals columns[INTERLEAVED_MAX_FIXED_RADIX];
        load_rows(lines_from(from + done * in_distance, in_distance, lines - done, length), columns);
        UNROLL for (size_t j = 0; j < length; j++) {
            columns[j] = columns[slot_of(j, length)] * scale;
        }
        transform_vectors(outer, inner, turn, from_array, columns, to_array, columns, NULL);
        store_rows(lines_from(to + done * out_distance, out_distance, lines - done, length), columns);
    }
}

#define DEFINE_SIDE_BY_SIDE(length, outer, inner)                                                            \
    DEFINE_ROUTINE(lines_of_##length, transform_side_by_side, outer, inner)
SIDE_BY_SIDE_LENGTHS(DEFINE_SIDE_BY_SIDE)

#define RETURN_SIDE_BY_SIDE(size, outer, inner)                                                              \
    if ((size) >= VALUES && plan->needs.length == (size))                                                    \
        return lines_of_##size;

axis_routine *find_side_by_side(const interleaved_plan *plan) {
    SIDE_BY_SIDE_LENGTHS(RETURN_SIDE_BY_SIDE)
    return NULL;
}
