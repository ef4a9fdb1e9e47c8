/* Compiled for each instruction set. Integer loops are plain, since the compiler may reorder them. Floating
 * ones name their lanes. */
#include "row_loops.h"

#include "fft/vector.h"
#include "sizes.h"

#include <math.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators */

#define LANES_OF(type) (4 * VECTOR_BYTES / sizeof(type))
#define EACH_OF(lanes) for (size_t lane = 0; lane < (lanes); lane++)

/* `wide` holds a row's sum, `product` two elements' product, and `products` a row's sum of those. */
#define INTEGER_SUMS(suffix, element, total, wide, product, products)                                        \
    static total sum_##suffix(const element *a, size_t count) {                                              \
        wide sum = 0;                                                                                        \
        _Pragma("GCC unroll 2") for (size_t i = 0; i < count; i++) sum += (wide)a[i];                        \
        return (total)sum;                                                                                   \
    }                                                                                                        \
    static total dot_##suffix(const element *a, const element *b, size_t count) {                            \
        products sum = 0;                                                                                    \
        for (size_t i = 0; i < count; i++)                                                                   \
            sum += (products)((product)a[i] * (product)b[i]);                                                \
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

/* A NaN never wins, so a row of them gives `worst`. Looking twice at the last elements does no harm. */
#define BEST_OF(name, element, beats, worst)                                                                 \
    INLINE element name(const element *a, size_t count) {                                                    \
        enum { WIDTH = LANES_OF(element) };                                                                  \
        element best = worst;                                                                                \
        if (count < WIDTH) {                                                                                 \
            for (size_t i = 0; i < count; i++)                                                               \
                best = a[i] beats best ? a[i] : best;                                                        \
            return best;                                                                                     \
        }                                                                                                    \
        element lanes[WIDTH];                                                                                \
        EACH_OF(WIDTH) lanes[lane] = a[count - WIDTH + lane] beats best ? a[count - WIDTH + lane] : best;    \
        for (size_t i = 0; i + WIDTH < count; i += WIDTH)                                                    \
            KEEP_LOOP EACH_OF(WIDTH) lanes[lane] =                                                           \
                a[i + lane] beats lanes[lane] ? a[i + lane] : lanes[lane];                                   \
        UNROLL for (int level = __builtin_ctz(WIDTH) - 1; level >= 0; level--) {                             \
            const element *const upper = lanes + (1 << level);                                               \
            KEEP_LOOP EACH_OF(1U << level) lanes[lane] =                                                     \
                upper[lane] beats lanes[lane] ? upper[lane] : lanes[lane];                                   \
        }                                                                                                    \
        return lanes[0];                                                                                     \
    }
#ifdef __clang__
#define KEEP_LOOP
#else
#define KEEP_LOOP _Pragma("GCC unroll 4")
#endif

/* The place of the first element that is `value`, or `count`. */
#define FIND(suffix, element)                                                                                \
    static size_t find_##suffix(const element *a, size_t count, element value) {                             \
        enum { WIDTH = LANES_OF(element) / 2 };                                                              \
        size_t i = 0;                                                                                        \
        for (; i + WIDTH <= count; i += WIDTH) {                                                             \
            uint8_t is_here = 0;                                                                             \
            KEEP_LOOP EACH_OF(WIDTH) is_here |= a[i + lane] == value;                                        \
            if (is_here)                                                                                     \
                break;                                                                                       \
        }                                                                                                    \
        while (i < count && a[i] != value)                                                                   \
            i++;                                                                                             \
        return i;                                                                                            \
    }

/* Only the stretch that holds the winner is searched for it. */
#define EXTREME(name, suffix, element, beats, worst)                                                         \
    BEST_OF(best_##name##_##suffix, element, beats, worst)                                                   \
    static element name##_##suffix(const element *a, size_t count) {                                         \
        const element best = best_##name##_##suffix(a, count);                                               \
        return best != (worst) || find_##suffix(a, count, best) < count ? best : a[0];                       \
    }                                                                                                        \
    static size_t name##_index_##suffix(const element *a, size_t count) {                                    \
        enum { STRETCH = 2048 / sizeof(element) };                                                           \
        element best = worst;                                                                                \
        size_t start = 0;                                                                                    \
        for (size_t i = 0; i < count; i += STRETCH) {                                                        \
            const element value = best_##name##_##suffix(a + i, smaller(STRETCH, count - i));                \
            start = value beats best ? i : start;                                                            \
            best = value beats best ? value : best;                                                          \
        }                                                                                                    \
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

/* Distances from the first element are small where a large mean would cancel the squares. */
#define SHIFTED_MOMENTS(suffix, element)                                                                     \
    static ceria_moments moments_##suffix(const element *a, size_t count) {                                  \
        enum { WIDTH = LANES_OF(double) };                                                                   \
        const double first = (double)a[0];                                                                   \
        double sums[WIDTH] = {0}, squares[WIDTH] = {0}, sum = 0, square = 0;                                 \
        size_t i = 0;                                                                                        \
        for (; i + WIDTH <= count; i += WIDTH)                                                               \
            KEEP_LOOP EACH_OF(WIDTH) {                                                                       \
                const double distance = (double)a[i + lane] - first;                                         \
                sums[lane] += distance;                                                                      \
                squares[lane] += distance * distance;                                                        \
            }                                                                                                \
        EACH_OF(i ? WIDTH : 0) sum += sums[lane], square += squares[lane];                                   \
        for (; i < count; i++) {                                                                             \
            const double distance = (double)a[i] - first;                                                    \
            sum += distance;                                                                                 \
            square += distance * distance;                                                                   \
        }                                                                                                    \
        const double shift = sum / (double)count;                                                            \
        return (ceria_moments){count, first + shift, square / (double)count - shift * shift};                \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

INTEGER_SUMS(u8, uint8_t, uint64_t, uint32_t, int32_t, uint32_t)
INTEGER_SUMS(i16, int16_t, int64_t, int32_t, int32_t, int64_t)
INTEGER_SUMS(i32, int32_t, int64_t, int64_t, int64_t, uint64_t)
INTEGER_SUMS(i64, int64_t, int64_t, uint64_t, uint64_t, uint64_t)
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
SHIFTED_MOMENTS(i32, int32_t)
SHIFTED_MOMENTS(i64, int64_t)
SHIFTED_MOMENTS(f32, float)
SHIFTED_MOMENTS(f64, double)

#define LIST_ROW_LOOPS(suffix, SUFFIX, element, total)                                                       \
    sum_##suffix, dot_##suffix, minimum_##suffix, maximum_##suffix, minimum_index_##suffix,                  \
        maximum_index_##suffix, moments_##suffix,
const row_loops FOR_ISA(ceria__row_loops) = {CERIA_NUMBER_TYPES(LIST_ROW_LOOPS)};
