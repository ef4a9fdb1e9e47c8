/* Compiled for each instruction set. Every loop reads a row's four quarters side by side, since memory serves
 * several streams faster than one. */
#include "row_loops.h"

#include "common/lane_limits.h"
#include "common/sizes.h"

#include <math.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators */

#define LANES_OF(type) (VECTOR_BYTES / sizeof(type))
#define EACH_QUARTER UNROLL for (size_t quarter = 0; quarter < 4; quarter++)

/* GCC finds the vectors in a loop more surely than in its unrolled statements. */
#ifdef __clang__
#define EACH_OF(lanes) for (size_t lane = 0; lane < (lanes); lane++)
#else
#define EACH_OF(lanes) _Pragma("GCC unroll 1") for (size_t lane = 0; lane < (lanes); lane++)
#endif

#define ELEMENT_AT(i) a[i]
#define PRODUCT_AT(i) ((uint64_t)a[i] * (uint64_t)b[i])
#define SIGNED_PRODUCT_AT(i) ((int64_t)a[i] * b[i])

#define WIDE_SUM(name, element, TERM, ...)                                                                   \
    static int64_t name(__VA_ARGS__, size_t count) {                                                         \
        const size_t apart = count / 4 / LANES_OF(element) * LANES_OF(element);                              \
        uint64_t sum = 0;                                                                                    \
        for (size_t i = 0; i < apart; i++)                                                                   \
            EACH_QUARTER sum += (uint64_t)TERM(quarter * apart + i);                                         \
        for (size_t i = 4 * apart; i < count; i++)                                                           \
            sum += (uint64_t)TERM(i);                                                                        \
        return (int64_t)sum;                                                                                 \
    }

/* Widening is slow, so WORDS(x, y) gives a vector of elements' terms as lanes of 32 bits, each `bias` too
 * small. Where their sum may wrap around, the exact sum of their upper halves tells how often. */
#define NARROW_SUM(name, element, total, WORDS, may_wrap, bias, TERM, other, ...)                            \
    static total name(__VA_ARGS__, size_t count) {                                                           \
        const size_t vectors = count / 4 / LANES_OF(element), apart = vectors * LANES_OF(element);           \
        words wrapped = {0};                                                                                 \
        integers upper = {0};                                                                                \
        for (size_t i = 0; i < apart; i += LANES_OF(element))                                                \
            EACH_QUARTER {                                                                                   \
                const words terms =                                                                          \
                    WORDS(load_words(a + quarter * apart + i), load_words(other + quarter * apart + i));     \
                wrapped += terms;                                                                            \
                upper += may_wrap ? (integers)terms >> 16 : (integers){0};                                   \
            }                                                                                                \
        const words lower = wrapped - ((words)upper << 16);                                                  \
        int64_t sum = (int64_t)(4 * vectors * LANES * bias);                                                 \
        for (size_t lane = 0; lane < LANES; lane++)                                                          \
            sum += may_wrap ? (int64_t)upper[lane] * 65536 + lower[lane] : (int32_t)wrapped[lane];           \
        for (size_t i = 4 * apart; i < count; i++)                                                           \
            sum += TERM(i);                                                                                  \
        return (total)sum;                                                                                   \
    }

#define ADD(a, b) ((a) + (b))
#define ELEMENT(unused, i) a[i]
#define PRODUCT(unused, i) (a[i] * b[i])
#define REAL_SUMS(suffix, element)                                                                           \
    static element sum_##suffix(const element *a, size_t count) {                                            \
        size_t i = 0;                                                                                        \
        CERIA_FOLD_RUN_(element, ADD, CERIA_LANES_(element, CERIA_COMMUTES), ELEMENT, , i, count, sum)       \
        return sum;                                                                                          \
    }                                                                                                        \
    static element dot_##suffix(const element *a, const element *b, size_t count) {                          \
        size_t i = 0;                                                                                        \
        CERIA_FOLD_RUN_(element, ADD, CERIA_LANES_(element, CERIA_COMMUTES), PRODUCT, , i, count, sum)       \
        return sum;                                                                                          \
    }

/* The place of the first element that is `value`, or `count`. */
#define FIND(suffix, element)                                                                                \
    static size_t find_##suffix(const element *a, size_t count, element value) {                             \
        typedef element elements __attribute__((vector_size(16), aligned(1), may_alias));                    \
        typedef uint64_t halves __attribute__((vector_size(16)));                                            \
        size_t i = 0;                                                                                        \
        for (; i + 128 / sizeof *a <= count; i += 128 / sizeof *a) {                                         \
            halves found = {0};                                                                              \
            UNROLL for (size_t k = 0; k < 8; k++) found |=                                                   \
                (halves)(((const elements *)(a + i))[k] == value);                                           \
            if (found[0] | found[1])                                                                         \
                break;                                                                                       \
        }                                                                                                    \
        while (i < count && a[i] != value)                                                                   \
            i++;                                                                                             \
        return i;                                                                                            \
    }

#define BETTER(a, beats, b) ((a)beats(b) ? (a) : (b))

/* A NaN never wins, so a row of them gives `worst`. The quarters may overlap, which does no harm here. Only
 * the first that holds the winner is searched for its place. */
#define EXTREME(name, suffix, element, beats, worst)                                                         \
    INLINE element scan_##name##_##suffix(const element *a, size_t count, size_t *start) {                   \
        enum { WIDTH = LANES_OF(element) };                                                                  \
        element best = worst, lanes[4][WIDTH], all[WIDTH];                                                   \
        if (count < (size_t)16 * WIDTH) {                                                                    \
            for (size_t i = 0; i < count; i++)                                                               \
                best = BETTER(a[i], beats, best);                                                            \
            return best;                                                                                     \
        }                                                                                                    \
        const size_t apart = divide_up(count, (size_t)4 * WIDTH) * WIDTH;                                    \
        const size_t starts[] = {0, apart, 2 * apart, count - apart};                                        \
        EACH_QUARTER EACH_OF(WIDTH) lanes[quarter][lane] = worst;                                            \
        _Pragma("GCC unroll 2") for (size_t i = 0; i < apart; i += WIDTH) EACH_QUARTER EACH_OF(WIDTH)        \
            lanes[quarter][lane] = BETTER(a[starts[quarter] + i + lane], beats, lanes[quarter][lane]);       \
        EACH_OF(WIDTH)                                                                                       \
        all[lane] = BETTER(BETTER(lanes[0][lane], beats, lanes[1][lane]), beats,                             \
                           BETTER(lanes[2][lane], beats, lanes[3][lane]));                                   \
        for (size_t lane = 0; lane < WIDTH; lane++)                                                          \
            best = BETTER(all[lane], beats, best);                                                           \
        for (size_t quarter = 4; start && quarter-- > 0;) {                                                  \
            int is_here = 0;                                                                                 \
            EACH_OF(WIDTH) is_here |= lanes[quarter][lane] == best;                                          \
            *start = is_here ? starts[quarter] : *start;                                                     \
        }                                                                                                    \
        return best;                                                                                         \
    }                                                                                                        \
    static element name##_##suffix(const element *a, size_t count) {                                         \
        const element best = scan_##name##_##suffix(a, count, NULL);                                         \
        return best != (worst) || find_##suffix(a, count, best) < count ? best : a[0];                       \
    }                                                                                                        \
    static size_t name##_index_##suffix(const element *a, size_t count) {                                    \
        size_t start = 0;                                                                                    \
        const element best = scan_##name##_##suffix(a, count, &start);                                       \
        const size_t place = start + find_##suffix(a + start, count - start, best);                          \
        return place < count ? place : 0;                                                                    \
    }
#define EXTREMES(suffix, element, lowest, highest)                                                           \
    FIND(suffix, element)                                                                                    \
    EXTREME(minimum, suffix, element, <, highest)                                                            \
    EXTREME(maximum, suffix, element, >, lowest)

/* A row's sums of such small integers are exact, and so is the variance's numerator. */
#define EXACT_MOMENTS(suffix, element)                                                                       \
    static ceria_moments moments_##suffix(const element *a, size_t count) {                                  \
        const int64_t n = (int64_t)count, sum = (int64_t)sum_##suffix(a, count);                             \
        const int64_t spread = n * (int64_t)dot_##suffix(a, a, count) - sum * sum;                           \
        return (ceria_moments){count, (double)sum / (double)n, (double)spread / (double)(n * n)};            \
    }

/* Distances from a value near the mean are small where a large mean would cancel the squares. */
#define SHIFTED_MOMENTS(name, element, number, convert)                                                      \
    static ceria_moments name(const element *a, size_t count, number near) {                                 \
        enum { WIDTH = LANES_OF(number) };                                                                   \
        const size_t apart = count / 4 / WIDTH * WIDTH, batch = sizeof(number) == 4 ? 64 : 1024;             \
        double sum = 0, square = 0;                                                                          \
        for (size_t first = 0; first < apart; first += batch * WIDTH) {                                      \
            number sums[4][WIDTH], squares[4][WIDTH];                                                        \
            EACH_QUARTER EACH_OF(WIDTH) sums[quarter][lane] = squares[quarter][lane] = 0;                    \
            for (size_t i = first; i < smaller(apart, first + batch * WIDTH); i += WIDTH)                    \
                EACH_QUARTER EACH_OF(WIDTH) {                                                                \
                    const number distance = convert(a[quarter * apart + i + lane]) - near;                   \
                    sums[quarter][lane] += distance;                                                         \
                    squares[quarter][lane] += distance * distance;                                           \
                }                                                                                            \
            for (size_t lane = 0; lane < WIDTH; lane++) {                                                    \
                sum += (sums[0][lane] + sums[1][lane]) + (sums[2][lane] + sums[3][lane]);                    \
                square += (squares[0][lane] + squares[1][lane]) + (squares[2][lane] + squares[3][lane]);     \
            }                                                                                                \
        }                                                                                                    \
        for (size_t i = 4 * apart; i < count; i++) {                                                         \
            const double distance = (double)a[i] - near;                                                     \
            sum += distance;                                                                                 \
            square += distance * distance;                                                                   \
        }                                                                                                    \
        const double each = 1 / (double)count, shift = sum * each;                                           \
        return (ceria_moments){count, near + shift, square * each - shift * shift};                          \
    }

/* An infinite first value makes every distance NaN, and huge values make them overflow. Then the mean is
 * added up directly. */
#define DOUBLE_MOMENTS(name, element, convert)                                                               \
    SHIFTED_MOMENTS(shifted_##name, element, double, convert)                                                \
    static ceria_moments name(const element *a, size_t count) {                                              \
        ceria_moments moments = shifted_##name(a, count, (double)a[0]);                                      \
        if (!isfinite(moments.mean)) {                                                                       \
            moments.mean = 0;                                                                                \
            for (size_t i = 0; i < count; i++)                                                               \
                moments.mean += (double)a[i] * (1 / (double)count);                                          \
        }                                                                                                    \
        return moments;                                                                                      \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

INLINE words load_words(const void *from) {
    words value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* Multiplies signed halves, and adds the two products of each lane. */
INLINE words pair_products(words a, words b) {
#ifdef X86_INTRINSIC
    return (words)X86_INTRINSIC(madd_epi16)((x86_integers)a, (x86_integers)b);
#else
    return (words)(((integers)(a << 16) >> 16) * ((integers)(b << 16) >> 16)) +
           (words)(((integers)a >> 16) * ((integers)b >> 16));
#endif
}

#define ONES ((words){0} + 0x00010001)
#define EVEN_BYTES(x) ((x)&0x00ff00ff)
#define ODD_BYTES(x) EVEN_BYTES((x) >> 8)
#define BYTE_SUMS(x, y) pair_products(EVEN_BYTES(x) + ODD_BYTES(x), ONES)
#define BYTE_PRODUCTS(x, y)                                                                                  \
    (pair_products(EVEN_BYTES(x), EVEN_BYTES(y)) + pair_products(ODD_BYTES(x), ODD_BYTES(y)))
#define SHORT_SUMS(x, y) pair_products(x, ONES)
#define SHORT_PRODUCTS(x, y) (pair_products(x, y) - 1) /* since 2^31 can come up, and -2^31 cannot */
#define THEMSELVES(x, y) (x)

NARROW_SUM(sum_u8, uint8_t, uint64_t, BYTE_SUMS, false, 0, ELEMENT_AT, a, const uint8_t *a)
NARROW_SUM(sum_i16, int16_t, int64_t, SHORT_SUMS, false, 0, ELEMENT_AT, a, const int16_t *a)
NARROW_SUM(sum_i32, int32_t, int64_t, THEMSELVES, true, 0, ELEMENT_AT, a, const int32_t *a)
NARROW_SUM(dot_u8, uint8_t, uint64_t, BYTE_PRODUCTS, false, 0, SIGNED_PRODUCT_AT, b, const uint8_t *a,
           const uint8_t *b)
NARROW_SUM(dot_i16, int16_t, int64_t, SHORT_PRODUCTS, true, 1, SIGNED_PRODUCT_AT, b, const int16_t *a,
           const int16_t *b)
WIDE_SUM(sum_i64, int64_t, ELEMENT_AT, const int64_t *a)
WIDE_SUM(dot_i32, int32_t, SIGNED_PRODUCT_AT, const int32_t *a, const int32_t *b)
WIDE_SUM(dot_i64, int64_t, PRODUCT_AT, const int64_t *a, const int64_t *b)
REAL_SUMS(f32, float)
REAL_SUMS(f64, double)

EXTREMES(u8, uint8_t, 0, UINT8_MAX)
EXTREMES(i16, int16_t, INT16_MIN, INT16_MAX)
EXTREMES(i32, int32_t, INT32_MIN, INT32_MAX)
EXTREMES(i64, int64_t, INT64_MIN, INT64_MAX)
EXTREMES(f32, float, -INFINITY, INFINITY)
EXTREMES(f64, double, -INFINITY, INFINITY)

EXACT_MOMENTS(u8, uint8_t)
EXACT_MOMENTS(i16, int16_t)
/* Before AVX-512 no instruction does this for a vector. Each half goes into the last bits of a power of two.
 */
INLINE double long_to_double(int64_t value) {
    const union {
        uint64_t bits;
        double number;
    } upper = {(uint64_t)value >> 32 ^ 0x4530000080000000},
      lower = {((uint64_t)value & UINT32_MAX) | 0x4330000000000000};
    return (upper.number - (0x1p84 + 0x1p63 + 0x1p52)) + lower.number;
}

DOUBLE_MOMENTS(moments_i32, int32_t, (double))
DOUBLE_MOMENTS(moments_i64, int64_t, long_to_double)
DOUBLE_MOMENTS(moments_f64, double, (double))
DOUBLE_MOMENTS(careful_moments, float, (double))
SHIFTED_MOMENTS(quick_moments, float, float, (float))

/* Floats are three times as fast as doubles. They do unless the guess of the mean was poor, or the squares
 * are near the ends of their range. */
static ceria_moments moments_f32(const float *a, size_t count) {
    const float guess = (a[0] + a[count / 4] + a[count / 2] + a[count - count / 4 - 1]) / 4;
    const ceria_moments quick = quick_moments(a, count, guess);
    const double miss = quick.mean - guess;
    return miss * miss <= 2 * quick.variance && quick.variance > 1e-30 && quick.variance < 1e30
               ? quick
               : careful_moments(a, count);
}

#define LIST_ROW_LOOPS(suffix, SUFFIX, element, total)                                                       \
    sum_##suffix, dot_##suffix, minimum_##suffix, maximum_##suffix, minimum_index_##suffix,                  \
        maximum_index_##suffix, moments_##suffix,
const row_loops FOR_ISA(ceria__row_loops) = {CERIA_NUMBER_TYPES(LIST_ROW_LOOPS)};
