/* Stages for lines of a power of two that are so short that they go from memory to memory in registers. */
#include "arithmetic.h"
#include "stages.h"

enum { MOST_VECTORS = 32, MOST_LINES = 4 };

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

/* Lines that are transformed together, step by step. One alone would wait for each of its results. The table
 * has the scale, the twiddles, and then a real line's untanglers. */
typedef struct line_group {
    size_t lines;
    size_t outer, inner; /* the factors of a line's number of vectors */
    reals turn;
    const reals *table;
} line_group;

/* Takes `count` bins, from bin `first` on. */
typedef void values_function(void *sink, size_t first, reals bins, size_t count);

/* With fewer vectors than each has values, the line is not a square. Stockham's steps of radix 2 then move
 * samples out of the lanes and bins into them, until a butterfly across the vectors can finish. */
INLINE void transform_wide(line_group group, input_function *in, void *const *sources, values_function *out,
                           void *const *sinks) {
    const size_t vectors = group.outer, half = vectors / 2;
    reals x[MOST_VECTORS], zipped[MOST_VECTORS];
    UNROLL for (size_t i = 0; i < group.lines * vectors; i++) {
        x[i] = in(sources[i / vectors], i % vectors);
    }
    UNROLL for (size_t level = 0; 1 << level < VALUES; level++) {
        UNROLL for (size_t i = 0; i < group.lines * half; i++) {
            const reals *const low = x + i / half * vectors + i % half, sum = low[0] + low[half];
            zip_runs(level ? sum : sum * group.table[0],
                     twiddled_each(low[0] - low[half], group.table, 1 + level * half + i % half),
                     (size_t)1 << level, zipped + 2 * i);
        }
        UNROLL for (size_t i = 0; i < group.lines * vectors; i++) {
            x[i] = zipped[i];
        }
    }
    UNROLL for (size_t line = 0; line < group.lines; line++) {
        transform_few(x + line * vectors, vectors, group.turn);
        UNROLL for (size_t i = 0; i < vectors; i++) {
            out(sinks[line], i * VALUES, x[line * vectors + i], VALUES);
        }
    }
}

/* The vectors are the rows of a matrix. Its columns are one butterfly, and so are the rows of each square.
 * The last square may overlap the one before. Two take each step together if the registers can hold them. */
INLINE void transform_tall(line_group group, input_function *in, void *const *sources, values_function *out,
                           void *const *sinks) {
    const size_t vectors = group.outer * group.inner, squares = divide_up(vectors, VALUES),
                 all = group.lines * squares, together = all == 2 ? 2 : 1;
    const size_t filled = smaller(vectors, VALUES);
    reals x[MOST_VECTORS];
    UNROLL for (size_t line = 0; line < group.lines; line++) {
        transform_vectors(group.outer, group.inner, group.turn, in, sources[line], to_array,
                          x + line * vectors, NULL);
    }
    UNROLL for (size_t first = 0; first < all; first += together) {
        reals rows[2][VALUES];
        size_t starts[2];
        UNROLL for (size_t i = 0; i < together; i++) {
            starts[i] = smaller((first + i) % squares * VALUES, vectors - filled);
            UNROLL for (size_t j = 0; j < VALUES; j++) {
                const size_t k = starts[i] + j % filled;
                const reals row = x[(first + i) / squares * vectors + k];
                rows[i][j] = k ? twiddled_each(row, group.table, k) : row * group.table[0];
            }
        }
        UNROLL for (size_t i = 0; i < together; i++) {
            transpose(rows[i]);
        }
        UNROLL for (size_t i = 0; i < together; i++) {
            transform_few(rows[i], VALUES, group.turn);
            UNROLL for (size_t j = 0; j < VALUES; j++) {
                out(sinks[(first + i) / squares], starts[i] + j * vectors, rows[i][j], filled);
            }
        }
    }
}

INLINE void transform_group(line_group group, input_function *in, void *const *sources, values_function *out,
                            void *const *sinks) {
    if (is_wide(group.outer * group.inner, VALUES))
        transform_wide(group, in, sources, out, sinks);
    else
        transform_tall(group, in, sources, out, sinks);
}

INLINE reals from_line(void *line, size_t j) {
    return in_register(load((const char *)line + j * VECTOR_BYTES));
}

INLINE void to_line(void *line, size_t first, reals bins, size_t count) {
    if (count == VALUES)
        store((char *)line + first * VALUE_BYTES, bins);
    else
        store_some((char *)line + first * VALUE_BYTES, bins, count);
}

INLINE void to_registers(void *array, size_t first, reals bins, size_t count) {
    to_array(array, first / count, bins);
}

INLINE void transform_complex(line_group group, void *const *from, void *const *to) {
    transform_group(group, from_line, from, to_line, to);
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
INLINE void untangle(line_group group, size_t index, reals *low, reals *high) {
    const size_t vectors = group.outer * group.inner;
    const reals conjugate = *high * conjugator(), even = *low + conjugate;
    const reals odd =
        twiddled_each(*low - conjugate, group.table, entries_before_untanglers(vectors, VALUES) + index);
    *low = even + odd;
    *high = conjugated(even - odd);
}

/* The place of the last VALUES bins that mirror those of vector `index`. */
INLINE size_t mirrored_place(size_t vectors, size_t index) {
    return (vectors - 1 - index) * VECTOR_BYTES + VALUE_BYTES;
}

INLINE void store_half_spectrum(line_group group, const reals *bins, char *to) {
    const size_t vectors = group.outer * group.inner;
    store(to + vectors / 2 * VECTOR_BYTES,
          bins[vectors / 2] * (2 * conjugator())); /* only its first value stays */
    UNROLL for (size_t i = 0; i < vectors / 2; i++) {
        reals low = bins[i], high = mirrored(bins[vectors - 1 - i], bins[(vectors - i) % vectors]);
        untangle(group, i, &low, &high);
        store(to + i * VECTOR_BYTES, low);
        store(to + mirrored_place(vectors, i), reversed(high));
    }
}

INLINE void load_half_spectrum(line_group group, char *from, reals *bins) {
    const size_t vectors = group.outer * group.inner;
    reals next = from_line(from, vectors / 2) * (2 * conjugator());
    UNROLL for (size_t i = vectors / 2; i-- > 0;) {
        reals low = from_line(from, i), high = reversed(load(from + mirrored_place(vectors, i)));
        if (i == 0) {
            low = with_real_first(low);
            high = with_real_first(high);
        }
        untangle(group, i, &low, &high);
        bins[i] = low;
        bins[vectors - 1 - i] = mirrored(high, next);
        next = high;
    }
}

INLINE void transform_real(line_group group, void *const *from, void *const *to) {
    reals bins[MOST_LINES][MOST_VECTORS];
    group.turn = conjugator();
    transform_group(group, from_line, from, to_registers,
                    (void *[MOST_LINES]){bins[0], bins[1], bins[2], bins[3]});
    UNROLL for (size_t line = 0; line < group.lines; line++) {
        store_half_spectrum(group, bins[line], to[line]);
    }
}

INLINE void transform_real_inverse(line_group group, void *const *from, void *const *to) {
    reals bins[MOST_LINES][MOST_VECTORS];
    UNROLL for (size_t line = 0; line < group.lines; line++) {
        load_half_spectrum(group, from[line], bins[line]);
    }
    group.turn = -conjugator();
    transform_group(group, from_array, (void *[MOST_LINES]){bins[0], bins[1], bins[2], bins[3]}, to_line, to);
}

/* ---- The routines ---- */

typedef void group_function(line_group group, void *const *from, void *const *to);

/* The last group repeats its last line as often as it must. */
INLINE void transform_lines(const interleaved_plan *plan, const char *from, char *to, size_t lines,
                            size_t outer, size_t inner, size_t together, group_function *transform) {
    const interleaved_stage *const stage = plan->stages;
    const line_group group = {together, outer, inner, repeat(stage->turn), stage->twiddles};
    for (;; from += stage->from_distance, to += stage->to_distance, lines -= together) {
        void *sources[MOST_LINES], *sinks[MOST_LINES];
        UNROLL for (size_t i = 0; i < together; i++) {
            from += i && i < lines ? stage->from_distance : 0;
            to += i && i < lines ? stage->to_distance : 0;
            sources[i] = (void *)from;
            sinks[i] = to;
        }
        transform(group, sources, sinks);
        if (lines <= together)
            return;
    }
}

#define DEFINE_KINDS(name, ...)                                                                              \
    DEFINE_ROUTINE(name, transform_lines, __VA_ARGS__, transform_complex)                                    \
    DEFINE_ROUTINE(real_##name, transform_lines, __VA_ARGS__, transform_real)                                \
    DEFINE_ROUTINE(real_inverse_##name, transform_lines, __VA_ARGS__, transform_real_inverse)
#define ONE_KIND(vectors, kind, name) [vectors][kind] = IF_COMPILED(vectors, name),
#define COMPLEX_KINDS(vectors, name)                                                                         \
    ONE_KIND(vectors, AXIS_FORWARD, name) ONE_KIND(vectors, AXIS_INVERSE, name)
#define ALL_KINDS(vectors, name)                                                                             \
    COMPLEX_KINDS(vectors, name)                                                                             \
    ONE_KIND(vectors, AXIS_REAL_FORWARD, real_##name)                                                        \
    ONE_KIND(vectors, AXIS_REAL_INVERSE, real_inverse_##name)

#define DEFINE_ALONE(vectors, outer, inner) DEFINE_KINDS(line_of_##vectors, outer, inner, 1)
#define ALONE_ENTRY(vectors, outer, inner) ALL_KINDS(vectors, line_of_##vectors)
WHOLE_LINE_VECTORS(DEFINE_ALONE)

#define DEFINE_COMPLEX(vectors, outer, inner)                                                                \
    DEFINE_ROUTINE(line_of_##vectors, transform_lines, outer, inner, 1, transform_complex)
#define COMPLEX_ENTRY(vectors, outer, inner) COMPLEX_KINDS(vectors, line_of_##vectors)
COMPLEX_LINE_VECTORS(DEFINE_COMPLEX)

#define DEFINE_GROUP(vectors)                                                                                \
    DEFINE_KINDS(lines_of_##vectors, vectors, 1, LINES_IN_GROUP(vectors, VECTOR_BYTES))
#define GROUP_ENTRY(vectors) ALL_KINDS(vectors, lines_of_##vectors)
#if VECTOR_BYTES == 64
#define GROUPED_LINE_VECTORS(X) X(2) X(4) X(8)
#else
#define GROUPED_LINE_VECTORS(X) X(2) X(4)
#endif
GROUPED_LINE_VECTORS(DEFINE_GROUP)

axis_routine *FOR_ISA(ceria__find_routine)(const interleaved_plan *plan) {
    static axis_routine *const alone[][AXIS_REAL_INVERSE + 1] = {WHOLE_LINE_VECTORS(ALONE_ENTRY)
                                                                     COMPLEX_LINE_VECTORS(COMPLEX_ENTRY)};
    static axis_routine *const in_groups[][AXIS_REAL_INVERSE + 1] = {GROUPED_LINE_VECTORS(GROUP_ENTRY)};
    const size_t vectors = plan->stages->radix;
    switch (plan->stages->kind) {
    case STAGE_SIDE_BY_SIDE:
        return find_side_by_side(plan);
    case STAGE_SUMS:
        return find_sums(plan);
    case STAGE_PRODUCT:
        return find_product(plan);
    default:
        return (lines_in_group(&plan->needs, vectors) > 1 ? in_groups : alone)[vectors][plan->needs.kind];
    }
}
