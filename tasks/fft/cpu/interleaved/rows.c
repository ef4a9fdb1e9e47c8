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
    bool is_padded;
} row_set;

INLINE char *place_of_tile(const row_set *rows, size_t width, size_t row, size_t first) {
    return rows->starts[row] + (rows->is_padded ? first : smaller(first, width - VALUES)) * VALUE_BYTES;
}

/* The rows at `places[0]`, `places[step]` and so on. */
INLINE row_set rows_at(const char *matrix, const uint32_t *places, ptrdiff_t step) {
    row_set rows;
    rows.is_padded = true;
    UNROLL for (ptrdiff_t i = 0; i < VALUES; i++) {
        rows.starts[i] = (char *)matrix + places[i * step];
    }
    return rows;
}

/* Puts column j in `columns[slot_of(j)]`. */
INLINE void load_rows(row_set rows, size_t width, reals *columns) {
    UNROLL for (size_t first = 0; first < width; first += VALUES) {
        UNROLL for (size_t i = 0; i < VALUES; i++) {
            columns[first + i] = load(place_of_tile(&rows, width, i, first));
        }
        transpose(columns + first);
    }
}

INLINE void store_rows(row_set rows, size_t width, const reals *columns) {
    UNROLL for (size_t first = 0; first < width; first += VALUES) {
        reals tile[VALUES];
        UNROLL for (size_t i = 0; i < VALUES; i++) {
            tile[i] = columns[smaller(first, width - VALUES) + i];
        }
        transpose(tile);
        UNROLL for (size_t i = 0; i < VALUES; i++) {
            store(place_of_tile(&rows, width, i, first), tile[i]);
        }
    }
}

/* One butterfly, on the rows from `row` on. Clang cannot unroll a loop whose count comes from here. */
typedef struct row_butterfly {
    const interleaved_stage *stage;
    size_t radix, row;
    size_t stored; /* values of each vector */
    const char *twiddles, *twiddles_again;
    const char *ahead;
    reals low[INTERLEAVED_MAX_FIXED_RADIX], high[INTERLEAVED_MAX_FIXED_RADIX / 2]; /* of rows k and -k */
    strided bins, mirrored_bins;
} row_butterfly;

/* Entry 0 only scales, and has the scale in both parts. */
INLINE reals twiddled_by_row(reals a, const row_butterfly *now, size_t j) {
    const size_t at = j * VECTOR_BYTES;
    return j ? multiplied(a, now->twiddles + at, now->twiddles_again + at) : a * load(now->twiddles);
}

/* ---- Complex lines ---- */

INLINE reals from_rows(void *opaque, size_t j) {
    row_butterfly *const now = opaque;
    const reals column = now->low[slot_of(j, now->radix)];
    return twiddled_by_row(column, now, j);
}

INLINE void to_bins(void *opaque, size_t k, reals bin) {
    row_butterfly *const now = opaque;
    store_some(place_of(&now->bins, k), bin, now->stored);
}

INLINE void finish_complex(row_butterfly *now, const char *from, char *to, size_t outer, size_t inner,
                           reals turn) {
    const interleaved_stage *const stage = now->stage;
    const size_t radix = outer * inner;
    load_rows(rows_at(from, stage->rows + now->row, 1), radix, now->low);
    now->bins = strided_from(to + now->row * VALUE_BYTES, (ptrdiff_t)stage->to_stride, radix);
    now->stored = smaller(stage->end_row, VALUES);
    transform_vectors(outer, inner, turn, from_rows, now, to_bins, now, now->ahead);
}

/* ---- Real lines ----
 *
 * Each complex column holds two real ones, which rows k and -k tell apart. The twiddles of the odd ones
 * include the factor i. The upper half of a butterfly's bins are the conjugates of those of row -k. */

INLINE void find_bins(row_butterfly *now, const char *line, size_t stride, size_t half) {
    now->bins = strided_from(line + now->row * VALUE_BYTES, (ptrdiff_t)stride, half);
    now->mirrored_bins =
        strided_from(line + stride - (now->row + VALUES - 1) * VALUE_BYTES, (ptrdiff_t)stride, half);
}

INLINE const uint32_t *mirrored_rows(const row_butterfly *now, size_t stride) {
    return now->stage->rows + stride / VALUE_BYTES - now->row;
}

INLINE reals from_paired_rows(void *opaque, size_t j) {
    row_butterfly *const now = opaque;
    return twiddled_by_row((j % 2 ? now->high : now->low)[slot_of(j / 2, now->radix / 2)], now, j);
}

INLINE void to_half_spectrum(void *opaque, size_t k, reals bin) {
    row_butterfly *const now = opaque;
    if (k < now->radix / 2)
        store(place_of(&now->bins, k), bin);
    else
        store(place_of(&now->mirrored_bins, now->radix - 1 - k), reversed(conjugated(bin)));
}

INLINE void finish_real(row_butterfly *now, const char *from, char *to, size_t outer, size_t inner,
                        reals turn) {
    const interleaved_stage *const stage = now->stage;
    const size_t half = outer * inner / 2;
    (void)turn;
    load_rows(rows_at(from, stage->rows + now->row, 1), half, now->low);
    load_rows(rows_at(from, mirrored_rows(now, stage->to_stride), -1), half, now->high);
    UNROLL for (size_t j = 0; j < half; j++) {
        reals *const low = &now->low[slot_of(j, half)], *const high = &now->high[slot_of(j, half)];
        sum_and_difference(*low, *high * conjugator(), low, high);
    }
    find_bins(now, to, stage->to_stride, half);
    transform_vectors(outer, inner, conjugator(), from_paired_rows, now, to_half_spectrum, now, now->ahead);
}

INLINE reals from_half_spectrum(void *opaque, size_t k) {
    row_butterfly *const now = opaque;
    const size_t half = now->radix / 2;
    const reals bin = k < half
                          ? in_register(load(place_of(&now->bins, k)))
                          : reversed(load(place_of(&now->mirrored_bins, now->radix - 1 - k))) * conjugator();
    return k % half == 0 && now->row == 0 ? with_real_first(bin) : bin;
}

INLINE void start_real(row_butterfly *now, const char *from, char *to, size_t outer, size_t inner,
                       reals turn) {
    const interleaved_stage *const stage = now->stage;
    const size_t half = outer * inner / 2;
    reals columns[INTERLEAVED_MAX_FIXED_RADIX];
    (void)turn;
    find_bins(now, from, stage->from_stride, half);
    transform_vectors(outer, inner, -conjugator(), from_half_spectrum, now, to_array, columns, now->ahead);
    UNROLL for (size_t j = 0; j < half; j++) {
        const reals even = twiddled_by_row(columns[2 * j], now, 2 * j),
                    odd = twiddled_by_row(columns[2 * j + 1], now, 2 * j + 1);
        now->low[j] = even + odd;
        now->high[j] = conjugated(even - odd);
    }
    store_rows(rows_at(to, stage->rows + now->row, 1), half, now->low);
    store_rows(rows_at(to, mirrored_rows(now, stage->from_stride), -1), half, now->high);
}

/* ---- Row 0 of a real line ----
 *
 * It is its own mirror image, and may be the only row that whole butterflies leave over. It is then the
 * product of its reals and a square matrix. The last bin takes the place of the first one's imaginary part.
 */

enum { MOST_ROW_VECTORS = INTERLEAVED_MAX_FIXED_RADIX / LANES };

/* The input's values are `stride` bytes apart, and those after its whole vectors `shift` bytes further on.
 * `second` stands in for its real 1. The products go to `sums`, which are laid out as a row. */
INLINE void multiply_row(const reals *matrix, const char *values, real second, size_t radix, size_t stride,
                         size_t shift, reals *sums) {
    const size_t vectors = divide_up(radix, LANES), chains = vectors > 2 ? 2 : 4;
    reals parts[4][MOST_ROW_VECTORS];
    UNROLL for (size_t j = 0; j < radix; j++) {
        const real *const value =
            (const real *)(values + j / 2 * stride + (j >= radix / LANES * LANES ? shift : 0));
        UNROLL for (size_t i = 0; i < vectors; i++) {
            const reals term = matrix[j * vectors + i] * (j == 1 ? second : value[j % 2]);
            parts[j % chains][i] = j < chains ? term : parts[j % chains][i] + term;
        }
    }
    UNROLL for (size_t i = 0; i < vectors; i++) {
        sums[i] = chains == 2 ? parts[0][i] + parts[1][i]
                              : (parts[0][i] + parts[2][i]) + (parts[1][i] + parts[3][i]);
    }
}

INLINE void finish_row_zero(const interleaved_stage *stage, const char *from, char *to, size_t radix) {
    if (!CAN_SUM_ROW_ZERO(radix, LANES))
        return;
    const size_t half = radix / 2, stride = stage->to_stride;
    reals bins[MOST_ROW_VECTORS];
    multiply_row(stage->rotations, from, ((const real *)from)[1], radix, VALUE_BYTES,
                 (round_up(half, VALUES) - half) * VALUE_BYTES, bins);
    const char *stored = (const char *)bins;
    __asm__("" : "+r"(stored), "+m"(bins)); /* since loads are cheaper than extracting lanes */
    const real ends[][2] = {{bins[0][0], 0}, {((const real *)stored)[1], 0}};
    UNROLL for (size_t k = 0; k <= half; k++, to += stride) {
        __builtin_memcpy(to,
                         k && k < half ? stored + slot_of(k, half) * VALUE_BYTES : (const char *)ends[k > 0],
                         VALUE_BYTES);
    }
}

INLINE void start_row_zero(const interleaved_stage *stage, const char *from, char *to, size_t radix) {
    if (CAN_SUM_ROW_ZERO(radix, LANES))
        multiply_row(stage->rotations, from, *(const real *)(from + radix / 2 * stage->from_stride), radix,
                     stage->from_stride, 0, (reals *)to);
}

/* ---- The stages ---- */

typedef void row_function(row_butterfly *now, const char *from, char *to, size_t outer, size_t inner,
                          reals turn);

/* The last butterfly may repeat rows of the one before. */
INLINE void transform_rows(const interleaved_stage *stage, const char *from, char *to, size_t lines,
                           const char *ahead, size_t outer, size_t inner, row_function *transform) {
    const size_t radix = outer * inner, last = greatest(stage->end_row, VALUES) - VALUES;
    const reals turn = repeat(stage->turn);
    for (;; from += stage->from_distance, to += stage->to_distance) {
        const char *twiddles = stage->twiddles;
        for (size_t row = stage->first_row;;
             row = smaller(row + VALUES, last), twiddles += radix * VECTOR_BYTES) {
            row_butterfly now;
            now.stage = stage;
            now.radix = radix;
            now.row = row;
            now.ahead = ahead;
            now.twiddles = twiddles;
            HIDE_ORIGIN(twiddles);
            now.twiddles_again = twiddles;
            transform(&now, from, to, outer, inner, turn);
            ahead = ahead ? ahead + radix * VECTOR_BYTES : NULL;
            if (row == last)
                break;
        }
        if (transform != finish_complex && stage->first_row)
            (transform == finish_real ? finish_row_zero : start_row_zero)(stage, from, to, radix);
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
        return IF_COMPILED(size, rows_of_##size);
#define RETURN_REAL(size, outer, inner)                                                                      \
    if ((size) >= LANES && radix == (size))                                                                  \
        return IF_COMPILED(size, kind == STAGE_REAL_ROWS ? real_rows_of_##size : real_inverse_rows_of_##size);

stage_function *find_row_stage(stage_kind kind, size_t radix) {
    ROW_RADICES(RETURN_COMPLEX)
    REAL_ROW_RADICES(RETURN_REAL)
    return NULL;
}

/* ---- Lines that are one butterfly, as the rows of a matrix ---- */

/* Places beyond the last line repeat it. */
INLINE row_set lines_from(const char *first, size_t distance, size_t lines) {
    row_set rows;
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
        load_rows(lines_from(from + done * in_distance, in_distance, lines - done), length, columns);
        UNROLL for (size_t j = 0; j < length; j++) {
            columns[j] = columns[slot_of(j, length)] * scale;
        }
        transform_vectors(outer, inner, turn, from_array, columns, to_array, columns, NULL);
        store_rows(lines_from(to + done * out_distance, out_distance, lines - done), length, columns);
    }
}

#define DEFINE_SIDE_BY_SIDE(length, outer, inner)                                                            \
    DEFINE_ROUTINE(lines_of_##length, transform_side_by_side, outer, inner)
SIDE_BY_SIDE_LENGTHS(DEFINE_SIDE_BY_SIDE)

#define RETURN_SIDE_BY_SIDE(size, outer, inner)                                                              \
    if ((size) >= VALUES && plan->needs.length == (size))                                                    \
        return IF_COMPILED(size, lines_of_##size);

axis_routine *find_side_by_side(const interleaved_plan *plan) {
    SIDE_BY_SIDE_LENGTHS(RETURN_SIDE_BY_SIDE)
    return NULL;
}
