/* Stages for lines of a power of two that are so short that they go from memory to memory in registers. */
#include "arithmetic.h"
#include "stages.h"

enum { MOST_VECTORS = INTERLEAVED_MAX_FIXED_RADIX };

/* Takes runs of `run` values from two vectors in turn. */
#define ZIPPED(i, run) ((i) / (4 * (run)) * 2 * (run) + (i) % (2 * (run)) + (i) / (2 * (run)) % 2 * LANES)
#define ZIP_1_LOW(i) ZIPPED(i, 1)
#define ZIP_2_LOW(i) (ZIPPED(i, 2) % (2 * LANES))
#define ZIP_4_LOW(i) (ZIPPED(i, 4) % (2 * LANES))
#define ZIP_1_HIGH(i) (ZIP_1_LOW(i) + VALUES)
#define ZIP_2_HIGH(i) (ZIP_2_LOW(i) + VALUES)
#define ZIP_4_HIGH(i) (ZIP_4_LOW(i) + VALUES)

INLINE void zip_runs(reals a, reals b, size_t run, reals *zipped) {
#if LANES >= 4
    zipped[0] = run == 1   ? SHUFFLE(a, b, ZIP_1_LOW)
                : run == 2 ? SHUFFLE(a, b, ZIP_2_LOW)
                           : SHUFFLE(a, b, ZIP_4_LOW);
    zipped[1] = run == 1   ? SHUFFLE(a, b, ZIP_1_HIGH)
                : run == 2 ? SHUFFLE(a, b, ZIP_2_HIGH)
                           : SHUFFLE(a, b, ZIP_4_HIGH);
#else
    (void)run;
    zipped[0] = a;
    zipped[1] = b;
#endif
}

/* What one line needs. The table has the scale, the twiddles, and then a real line's untanglers. */
typedef struct whole_line {
    size_t outer, inner; /* the factors of its number of vectors */
    reals turn;
    const reals *table;
} whole_line;

/* With fewer vectors than each has values, the line is not a square. Stockham's steps of radix 2 then move
 * samples out of the lanes and bins into them, until a butterfly across the vectors can finish. */
INLINE void transform_wide(whole_line line, input_function *in, const void *source, output_function *out,
                           void *sink) {
    const size_t half = line.outer / 2;
    reals x[MOST_VECTORS], zipped[MOST_VECTORS];
    UNROLL for (size_t i = 0; i < 2 * half; i++) {
        x[i] = in(source, i);
    }
    UNROLL for (size_t level = 0; 1 << level < VALUES; level++) {
        UNROLL for (size_t i = 0; i < half; i++) {
            const reals sum = x[i] + x[i + half];
            zip_runs(level ? sum : sum * line.table[0],
                     twiddled_each(x[i] - x[i + half], line.table, 1 + level * half + i), (size_t)1 << level,
                     zipped + 2 * i);
        }
        UNROLL for (size_t i = 0; i < 2 * half; i++) {
            x[i] = zipped[i];
        }
    }
    transform_vectors(line.outer, 1, line.turn, from_array, x, out, sink, NULL);
}

/* The vectors are the rows of a matrix. Its columns are one butterfly, and so are the rows of each square. */
INLINE void transform_tall(whole_line line, input_function *in, const void *source, output_function *out,
                           void *sink) {
    const size_t squares = line.outer * line.inner / VALUES;
    reals x[MOST_VECTORS];
    transform_vectors(line.outer, line.inner, line.turn, in, source, to_array, x, NULL);
    UNROLL for (size_t square = 0; square < squares; square++) {
        reals *const rows = x + square * VALUES;
        UNROLL for (size_t i = 0; i < VALUES; i++) {
            rows[i] = square || i ? twiddled_each(rows[i], line.table, square * VALUES + i)
                                  : rows[0] * line.table[0];
        }
        transpose(rows);
        transform_few(rows, VALUES, line.turn);
        UNROLL for (size_t i = 0; i < VALUES; i++) {
            out(sink, square + i * squares, rows[i]);
        }
    }
}

INLINE void transform_line(whole_line line, input_function *in, const void *source, output_function *out,
                           void *sink) {
    if (line.outer * line.inner < VALUES)
        transform_wide(line, in, source, out, sink);
    else
        transform_tall(line, in, source, out, sink);
}

INLINE reals from_line(const void *line, size_t j) {
    return in_register(load((const char *)line + j * VECTOR_BYTES));
}

INLINE void to_line(void *line, size_t k, reals bin) {
    store((char *)line + k * VECTOR_BYTES, bin);
}

INLINE void transform_complex(whole_line line, const char *from, char *to) {
    transform_line(line, from_line, from, to_line, to);
}

/* ---- Real lines, whose pairs of samples are transformed as complex values ---- */

/* The first value of `next`, and then the others of `a` backwards. */
#define FIRST_OF_NEXT(i) ((i) < 2 ? LANES + (i) : (i))
#define REST_BACKWARDS(i) ((LANES - (i) / 2 * 2) % LANES + (i) % 2)
#define MIRRORED(i) FIRST_OF_NEXT(REST_BACKWARDS(i))
INLINE reals mirrored(reals a, reals next) {
#if VECTOR_BYTES == 32 && REAL_BYTES == 4 /* GCC would use three instructions */
    return (reals)_mm256_permute4x64_pd((__m256d)SHUFFLE(a, next, FIRST_OF_NEXT), 0x6C);
#else
    return SHUFFLE(a, next, MIRRORED);
#endif
}

/* Between bins k and -k of the complex values and those of the reals, either way. */
INLINE void untangle(whole_line line, size_t index, reals *low, reals *high) {
    const size_t vectors = line.outer * line.inner;
    const reals conjugate = *high * conjugator(), even = *low + conjugate;
    const reals odd =
        twiddled_each(*low - conjugate, line.table, entries_before_untanglers(vectors, VALUES) + index);
    *low = even + odd;
    *high = (even - odd) * conjugator();
}

/* The place of the last VALUES bins that mirror those of vector `index`. */
INLINE size_t mirrored_place(size_t vectors, size_t index) {
    return (vectors - 1 - index) * VECTOR_BYTES + VALUE_BYTES;
}

INLINE void transform_real(whole_line line, const char *from, char *to) {
    const size_t vectors = line.outer * line.inner;
    reals bins[MOST_VECTORS];
    line.turn = conjugator();
    transform_line(line, from_line, from, to_array, bins);
    to_line(to, vectors / 2, bins[vectors / 2] * (2 * conjugator())); /* only its first value stays */
    UNROLL for (size_t i = 0; i < vectors / 2; i++) {
        reals low = bins[i], high = mirrored(bins[vectors - 1 - i], bins[(vectors - i) % vectors]);
        untangle(line, i, &low, &high);
        to_line(to, i, low);
        store(to + mirrored_place(vectors, i), reversed(high));
    }
}

INLINE void transform_real_inverse(whole_line line, const char *from, char *to) {
    const size_t vectors = line.outer * line.inner;
    reals bins[MOST_VECTORS], next = from_line(from, vectors / 2) * (2 * conjugator());
    UNROLL for (size_t i = vectors / 2; i-- > 0;) {
        reals low = from_line(from, i), high = reversed(load(from + mirrored_place(vectors, i)));
        if (i == 0) {
            low = with_real_first(low);
            high = with_real_first(high);
        }
        untangle(line, i, &low, &high);
        bins[i] = low;
        bins[vectors - 1 - i] = mirrored(high, next);
        next = high;
    }
    line.turn = -conjugator();
    transform_line(line, from_array, bins, to_line, to);
}

/* ---- The stages ---- */

typedef void line_function(whole_line line, const char *from, char *to);

INLINE void transform_lines(const interleaved_plan *plan, const char *from, char *to, size_t lines,
                            size_t outer, size_t inner, line_function *transform) {
    const interleaved_stage *const stage = plan->stages;
    const whole_line line = {outer, inner, repeat(stage->turn), stage->twiddles};
    for (;; from += stage->from_distance, to += stage->to_distance) {
        transform(line, from, to);
        if (!--lines)
            return;
    }
}

#define DEFINE_WHOLE(vectors, outer, inner)                                                                  \
    DEFINE_ROUTINE(line_of_##vectors, transform_lines, outer, inner, transform_complex)                      \
    DEFINE_ROUTINE(real_line_of_##vectors, transform_lines, outer, inner, transform_real)                    \
    DEFINE_ROUTINE(real_inverse_line_of_##vectors, transform_lines, outer, inner, transform_real_inverse)
WHOLE_LINE_VECTORS(DEFINE_WHOLE)

#define WHOLE_ENTRY(vectors, outer, inner)                                                                   \
    [vectors] = {[AXIS_FORWARD] = line_of_##vectors,                                                         \
                 [AXIS_INVERSE] = line_of_##vectors,                                                         \
                 [AXIS_REAL_FORWARD] = real_line_of_##vectors,                                               \
                 [AXIS_REAL_INVERSE] = real_inverse_line_of_##vectors},

axis_routine *FOR_ISA(ceria__find_routine)(const interleaved_plan *plan) {
    static axis_routine *const routines[][AXIS_REAL_INVERSE + 1] = {WHOLE_LINE_VECTORS(WHOLE_ENTRY)};
    if (plan->stages->kind == STAGE_WHOLE)
        return routines[plan->stages->radix][plan->needs.kind];
    return (plan->stages->kind == STAGE_SUMS ? find_sums : find_side_by_side)(plan);
}
