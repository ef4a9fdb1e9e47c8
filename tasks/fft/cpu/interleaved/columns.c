/* Stages in which each value of a vector belongs to a column of its own, so that all share their twiddles. */
#include "stages.h"
#include "strided.h"

typedef struct twiddled_source {
    strided vectors;
    const real *twiddles; /* the first is real: it only scales */
} twiddled_source;

INLINE reals with_twiddle(reals value, const real *twiddles, size_t j) {
    return j ? twiddled(value, repeat(twiddles + 4 * j), repeat(twiddles + 4 * j + 2))
             : value * repeat(twiddles);
}

INLINE reals from_twiddled(void *opaque, size_t j) {
    twiddled_source *const source = opaque;
    return with_twiddle(load(place_of(&source->vectors, j)), source->twiddles, j);
}

INLINE void transform_columns(const interleaved_stage *stage, const char *from, char *to, size_t lines,
                              const char *ahead, size_t outer, size_t inner, bool has_twiddles) {
    const size_t radix = outer * inner;
    const reals turn = repeat(stage->turn);
    const butterfly_place *const end = stage->places + stage->butterflies;
    for (const butterfly_place *place = stage->places; place < end; place++) {
        const char *in = from + place->from;
        char *out = to + place->to;
        const real *const twiddles =
            has_twiddles ? (const real *)((const char *)stage->twiddles + place->twiddles) : NULL;
        for (size_t left = lines;; in += stage->from_distance, out += stage->to_distance) {
            twiddled_source source = {strided_from(in, (ptrdiff_t)stage->from_stride, radix), twiddles};
            strided sink = strided_from(out, (ptrdiff_t)stage->to_stride, radix);
            if (has_twiddles)
                transform_vectors(outer, inner, turn, from_twiddled, &source, to_strided, &sink, ahead);
            else
                transform_vectors(outer, inner, turn, from_strided, &source.vectors, to_strided, &sink,
                                  ahead);
            ahead = ahead ? ahead + radix * VECTOR_BYTES : NULL;
            if (!--left)
                break;
        }
    }
}

#define DEFINE_PLAIN(radix, outer, inner)                                                                    \
    DEFINE_STAGE(columns_of_##radix, transform_columns, outer, inner, false)
#define DEFINE_TWIDDLED(radix, outer, inner)                                                                 \
    DEFINE_STAGE(twiddled_columns_of_##radix, transform_columns, outer, inner, true)
COLUMN_RADICES(DEFINE_PLAIN)
TWIDDLED_RADICES(DEFINE_TWIDDLED)

/* Several bins are summed at once, so that each vector loaded feeds several products. */
static void general_butterfly(const interleaved_stage *stage, const char *in, char *out,
                              const real *twiddles) {
    const size_t radix = stage->radix, half = radix / 2, from_stride = stage->from_stride,
                 to_stride = stage->to_stride;
    reals sums[INTERLEAVED_MAX_RADIX / 2], differences[INTERLEAVED_MAX_RADIX / 2];
    const reals turn = repeat(stage->turn), first = with_twiddle(load(in), twiddles, 0);
    reals total = first;
    for (size_t j = 1; j <= half; j++) {
        sum_and_difference(with_twiddle(load(in + j * from_stride), twiddles, j),
                           with_twiddle(load(in + (radix - j) * from_stride), twiddles, radix - j),
                           &sums[j - 1], &differences[j - 1]);
        total += sums[j - 1];
    }
    store(out, total);

    const real *rotation = stage->rotations;
    for (size_t first_bin = 1; first_bin <= half; first_bin += INTERLEAVED_BINS_AT_ONCE) {
        reals even[INTERLEAVED_BINS_AT_ONCE], odd[INTERLEAVED_BINS_AT_ONCE];
        UNROLL for (size_t i = 0; i < INTERLEAVED_BINS_AT_ONCE; i++) {
            even[i] = first;
            odd[i] = (reals){0};
        }
        for (size_t j = 0; j < half; j++) {
            UNROLL for (size_t i = 0; i < INTERLEAVED_BINS_AT_ONCE; i++, rotation += 2) {
                even[i] += sums[j] * rotation[0];
                odd[i] += differences[j] * rotation[1];
            }
        }
        UNROLL for (size_t i = 0; i < INTERLEAVED_BINS_AT_ONCE; i++) {
            const size_t k = first_bin + i;
            if (k > half)
                break;
            store(out + k * to_stride, even[i] + swap_parts(odd[i]) * turn);
            store(out + (radix - k) * to_stride, even[i] - swap_parts(odd[i]) * turn);
        }
    }
}

/* It is slow enough for the processor's own prefetching. */
static void general_columns(const interleaved_stage *stage, const char *from, char *to, size_t lines,
                            const char *ahead) {
    (void)ahead;
    for (const butterfly_place *place = stage->places; place < stage->places + stage->butterflies; place++)
        for (size_t line = 0; line < lines; line++)
            general_butterfly(stage, from + place->from + line * stage->from_distance,
                              to + place->to + line * stage->to_distance,
                              (const real *)((const char *)stage->twiddles + place->twiddles));
}

#define PLAIN_ENTRY(radix, outer, inner) [STAGE_COLUMNS][radix] = IF_COMPILED(radix, columns_of_##radix),
#define TWIDDLED_ENTRY(radix, outer, inner)                                                                  \
    [STAGE_TWIDDLED_COLUMNS][radix] = IF_COMPILED(radix, twiddled_columns_of_##radix),

stage_function *FOR_ISA(ceria__find_stage)(stage_kind kind, size_t radix) {
    static stage_function *const fixed[][INTERLEAVED_MAX_FIXED_RADIX + 1] = {
        COLUMN_RADICES(PLAIN_ENTRY) TWIDDLED_RADICES(TWIDDLED_ENTRY)};
    if (is_stage_of_columns(kind))
        return kind == STAGE_GENERAL_COLUMNS ? general_columns : fixed[kind][radix];
    return find_row_stage(kind, radix);
}
