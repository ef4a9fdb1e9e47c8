/* The ready-made reductions. Each has one operator and a transform for devices, and on the CPU hands whole
 * rows to the loops of the processor's instruction set. */
#include "common/isa.h"
#include "cpu/folds.h"
#include "cpu/row_loops.h"

#define DECLARE_LOOPS(name, lanes) extern const row_loops ceria__row_loops_##name##_4;
#define LIST_LOOPS(name, lanes) &ceria__row_loops_##name##_4,
INSTRUCTION_SETS(DECLARE_LOOPS)

static const row_loops *loops(void) {
    static const row_loops *const all[] = {INSTRUCTION_SETS(LIST_LOOPS)};
    return all[choose_instruction_set(SIZE_MAX).index];
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses,misc-redundant-expression): types, operators, and tests for NaN */

#define TEXT(...) CERIA_TEXT_(__VA_ARGS__)
#define AT(name) (name + (z * height + y) * name##_pitch + x)
#define INDEX ((z * height + y) * width + x)

/* Member i of a device's woven section, or past its end the first again. */
#define WOVEN(i) (i * ceria_apart < (uint)(x_end - x) ? i * ceria_apart : 0)

#define FLAGS (CERIA_COMMUTES | CERIA_READY_MADE_)
#define WORDS_UP_TO(bytes, element, ...) (GRAIN((bytes) / sizeof(element)), IN(element, a, OWN_ELEMENT), __VA_ARGS__)
#define WORDS(...) WORDS_UP_TO(ROW_BYTES, __VA_ARGS__)
#define SUM_WORDS(element, ...) WORDS_UP_TO((element)0.5 > 0 ? FLOAT_ROW_BYTES : ROW_BYTES, element, __VA_ARGS__)

/* Integers are added and multiplied without a sign, so that they wrap around. */
#define PLAIN_u8 uint64_t
#define PLAIN_i16 uint64_t
#define PLAIN_i32 uint64_t
#define PLAIN_i64 uint64_t
#define PLAIN_f32 float
#define PLAIN_f64 double

#define SUMS(suffix, SUFFIX, element, total)                                                                 \
    CERIA_HELPERS(adding_##suffix, static inline total add_##suffix(total left, total right) {               \
        return (total)((PLAIN_##suffix)left + (PLAIN_##suffix)right);                                        \
    });                                                                                                      \
    CERIA_REDUCTION_(, ceria_sum_##suffix, "SUM_" #SUFFIX, total, add_##suffix,                              \
                     FLAGS | CERIA_ZERO_IF_EMPTY_, 1, 0, SUM_WORDS(element, USES(adding_##suffix)),          \
                     TEXT(return *AT(a);), return loops()->sum_##suffix(AT(a), x_end - x););                 \
    CERIA_REDUCTION_(, ceria_dot_##suffix, "DOT_" #SUFFIX, total, add_##suffix,                              \
                     FLAGS | CERIA_ZERO_IF_EMPTY_, 1, 0,                                                     \
                     SUM_WORDS(element, IN(element, b, OWN_ELEMENT), USES(adding_##suffix)),                 \
                     TEXT(return (PLAIN_##suffix)*AT(a) * (PLAIN_##suffix)*AT(b);),                          \
                     return loops()->dot_##suffix(AT(a), AT(b), x_end - x););

#define IS_NAN_u8(a) false
#define IS_NAN_i16(a) false
#define IS_NAN_i32(a) false
#define IS_NAN_i64(a) false
#define IS_NAN_f32(a) (a != a)
#define IS_NAN_f64(a) (a != a)

/* Any number beats a NaN, and between equals the lower index wins. */
#define EXTREME(name, NAME, beats, suffix, element)                                                          \
    CERIA_HELPERS(name##_of_##suffix,                                                                        \
        static inline bool name##_wins_##suffix(element a, element b) {                      \
            return a beats b || (IS_NAN_##suffix(b) && !IS_NAN_##suffix(a));                                 \
        }                                                                                                    \
        static inline element name##_##suffix(element a, element b) { return name##_wins_##suffix(b, a) ? b : a; } \
        static inline ceria_found_##suffix name##_index_##suffix(ceria_found_##suffix a, ceria_found_##suffix b) { \
            const bool is_b = name##_wins_##suffix(b.value, a.value) ||                                      \
                              (!name##_wins_##suffix(a.value, b.value) && b.index < a.index);                \
            return (ceria_found_##suffix){is_b ? b.value : a.value, is_b ? b.index : a.index};               \
        });                                                                                                  \
    CERIA_REDUCTION_(, ceria_##name##_##suffix, NAME, element, name##_##suffix, FLAGS, 1, 0,                 \
                     WORDS(element, USES(found_##suffix), USES(name##_of_##suffix)), TEXT(return *AT(a);),   \
                     return loops()->name##_##suffix(AT(a), x_end - x););
#define EXTREME_INDEX(name, NAME, suffix, element)                                                           \
    CERIA_REDUCTION_(, ceria_##name##_index_##suffix, NAME, ceria_found_##suffix, name##_index_##suffix,     \
                     FLAGS, 1, 1, WORDS(element, USES(found_##suffix), USES(name##_of_##suffix)),            \
                     TEXT(element all[CERIA_LEAST_SECTION], best = *AT(a);                                   \
                          uint place = 0;                                                                    \
                          for (uint i = 1; i < CERIA_LEAST_SECTION; i++)                                     \
                              all[i] = AT(a)[WOVEN(i)];                                                      \
                          for (uint i = 1; i < CERIA_LEAST_SECTION; i++) {                                   \
                              const bool wins = name##_wins_##suffix(all[i], best);                          \
                              best = wins ? all[i] : best;                                                   \
                              place = wins ? i : place;                                                      \
                          }                                                                                  \
                          return (ceria_found_##suffix){best, INDEX + place * ceria_apart};),                \
                     x += loops()->name##_index_##suffix(AT(a), x_end - x);                                  \
                     return (ceria_found_##suffix){*AT(a), INDEX};);
#define EXTREMES(suffix, SUFFIX, element, total)                                                             \
    static const char found_##suffix[] = TEXT(CERIA_FOUND_TYPE_(suffix, element););                          \
    EXTREME(minimum, "MINIMUM_" #SUFFIX, <, suffix, element)                                                 \
    EXTREME(maximum, "MAXIMUM_" #SUFFIX, >, suffix, element)                                                 \
    EXTREME_INDEX(minimum, "MINIMUM_INDEX_" #SUFFIX, suffix, element)                                        \
    EXTREME_INDEX(maximum, "MAXIMUM_INDEX_" #SUFFIX, suffix, element)

static const char moments_type[] = TEXT(typedef struct { uint64_t count; double mean, variance; } ceria_moments;);

CERIA_HELPERS(pooling,
    static inline ceria_moments pooled(ceria_moments a, ceria_moments b) {
        if (!a.count || !b.count)
            return a.count ? a : b;
        const double each = 1 / (double)(a.count + b.count), apart = b.mean - a.mean;
        const double of_a = (double)a.count * each, of_b = (double)b.count * each;
        /* The distance is not finite beside an infinity, or between huge means of opposite signs. */
        const double mean = apart - apart == 0 ? a.mean + of_b * apart : of_a * a.mean + of_b * b.mean;
        return (ceria_moments){a.count + b.count, mean,
                               of_a * a.variance + of_b * b.variance + of_a * of_b * apart * apart};
    });

/* Pooling divides, so a device takes sections too. */
#define MOMENTS(suffix, SUFFIX, element, total)                                                              \
    CERIA_REDUCTION_(, ceria_moments_##suffix, "MOMENTS_" #SUFFIX, ceria_moments, pooled,                    \
                     FLAGS | CERIA_ZERO_IF_EMPTY_, 1, 1,                                                     \
                     WORDS(element, USES(moments_type), USES(pooling)),                                      \
                     TEXT(const uint count = ((uint)(x_end - x) + ceria_apart - 1) / ceria_apart;            \
                          const double first = *AT(a), each = 1 / (double)count;                             \
                          double sum = 0, square = 0;                                                        \
                          for (uint i = 1; i < CERIA_LEAST_SECTION; i++) {                                   \
                              const double distance = AT(a)[WOVEN(i)] - first;                               \
                              sum += distance;                                                               \
                              square += distance * distance;                                                 \
                          }                                                                                  \
                          double mean = first + sum * each;                                                  \
                          if (mean - mean != 0) {                                                            \
                              mean = 0;                                                                      \
                              for (uint i = 0; i < count; i++)                                               \
                                  mean += AT(a)[WOVEN(i)] * each;                                            \
                          }                                                                                  \
                          return (ceria_moments){count, mean, (square - sum * sum * each) * each};),         \
                     return loops()->moments_##suffix(AT(a), x_end - x););

CERIA_NUMBER_TYPES(SUMS)
CERIA_NUMBER_TYPES(EXTREMES)
CERIA_NUMBER_TYPES(MOMENTS)

/* NOLINTEND(bugprone-macro-parentheses,misc-redundant-expression) */
/* clang-format on */
