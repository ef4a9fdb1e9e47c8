#include "reduce_trials.h"

#include "support/random.h"
#include "support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void reduce_or_fail(ceria_scheduler *scheduler, const ceria_reduce_options *options, const void *a,
                    const void *b, void *result) {
    ceria_error error;
    assert_ok(ceria_reduce(scheduler, options, (const void *[]){a, b}, result, &error), error);
}

ceria_reduce_options random_range(uint64_t *state, size_t count) {
    ceria_reduce_options range = {.extent = {1, 1, 1}};
    const size_t rank = 1 + random_below(state, 3);
    for (size_t axis = rank; axis-- > 0;) {
        range.extent[axis] = axis ? (size_t)pow((double)count, 0.8 * random_fraction(state))
                                  : count - random_below(state, count / 4 + 1);
        range.origin[axis] = random_below(state, 3);
        count /= range.extent[axis];
    }
    range.width = range.origin[0] + range.extent[0] + random_below(state, 3);
    range.height = range.origin[1] + range.extent[1] + random_below(state, 2);
    return range;
}

static size_t count_of(const ceria_reduce_options *range) {
    return range->extent[0] * range->extent[1] * range->extent[2];
}

static size_t place_of(const ceria_reduce_options *range, size_t k) {
    const size_t row = k / range->extent[0], y = range->origin[1] + row % range->extent[1];
    return ((range->origin[2] + row / range->extent[1]) * range->height + y) * range->width +
           range->origin[0] + k % range->extent[0];
}

typedef struct number_type {
    const ceria_reduction *kinds[READY_KINDS];
    size_t bytes;
    bool is_real;
    long double (*get)(const void *values, size_t i), (*get_sum)(const void *sum);
    void (*set)(void *values, size_t i, int64_t value);
} number_type;

/* NOLINTBEGIN(bugprone-macro-parentheses): types */
#define ACCESSORS(suffix, SUFFIX, element, total)                                                            \
    static long double get_##suffix(const void *values, size_t i) {                                          \
        return ((const element *)values)[i];                                                                 \
    }                                                                                                        \
    static long double get_sum_##suffix(const void *sum) {                                                   \
        return *(const total *)sum;                                                                          \
    }                                                                                                        \
    static void set_##suffix(void *values, size_t i, int64_t value) {                                        \
        ((element *)values)[i] = (element)value;                                                             \
    }
#define LIST_TYPE(suffix, SUFFIX, element, total)                                                            \
    {{&ceria_sum_##suffix, &ceria_dot_##suffix, &ceria_minimum_##suffix, &ceria_maximum_##suffix,            \
      &ceria_minimum_index_##suffix, &ceria_maximum_index_##suffix, &ceria_moments_##suffix},                \
     sizeof(element),                                                                                        \
     #suffix[0] == 'f',                                                                                      \
     get_##suffix,                                                                                           \
     get_sum_##suffix,                                                                                       \
     set_##suffix},
/* NOLINTEND(bugprone-macro-parentheses) */
CERIA_NUMBER_TYPES(ACCESSORS)

typedef struct expectation {
    long double sum, products, size_of_sum, size_of_products, variance;
    size_t extreme[2];
} expectation;

static expectation expect(const number_type *type, const ceria_reduce_options *range, const void *a,
                          const void *b) {
    const size_t count = count_of(range);
    expectation want = {.extreme = {place_of(range, 0), place_of(range, 0)}};
    for (size_t k = 0; k < count; k++) {
        const size_t i = place_of(range, k);
        const long double value = type->get(a, i), product = value * type->get(b, i);
        want.sum += value;
        want.products += product;
        want.size_of_sum += fabsl(value);
        want.size_of_products += fabsl(product);
        want.extreme[0] = value < type->get(a, want.extreme[0]) ? i : want.extreme[0];
        want.extreme[1] = value > type->get(a, want.extreme[1]) ? i : want.extreme[1];
    }
    for (size_t k = 0; k < count; k++) {
        const long double distance = type->get(a, place_of(range, k)) - want.sum / count;
        want.variance += distance * distance / count;
    }
    return want;
}

void check_ready_made(ceria_scheduler *scheduler, size_t type_number, size_t kind, ceria_reduce_options range,
                      uint64_t seed) {
    const number_type types[] = {CERIA_NUMBER_TYPES(LIST_TYPE)}, *const type = &types[type_number];
    const size_t count = count_of(&range), length = place_of(&range, count - 1) + 1;
    char *const a = malloc((length + 1) * type->bytes);
    ck_assert_ptr_nonnull(a);
    const size_t spread = seed % 2 ? 1 << 20 : 50; /* a narrow one has ties, and a mean that dwarfs it */
    for (size_t i = 0; i <= length; i++)
        type->set(a, i, (int64_t)random_below(&seed, spread) - (1 << 19) - 20);
    const char *const b = a + type->bytes;
    const expectation want = expect(type, &range, a, b);

    union {
        ceria_moments moments;
        ceria_found_f64 found; /* every type's index lies here */
    } got;
    range.reduction = type->kinds[kind];
    reduce_or_fail(scheduler, &range, a, b, &got);
    const long double tolerance = !type->is_real ? 0 : type->bytes == 4 ? 5e-7L : 1e-15L;
    const bool is_float = type_number == FLOAT_TYPE;
    bool is_right;
    if (kind == 0)
        is_right = fabsl(type->get_sum(&got) - want.sum) <= tolerance * want.size_of_sum;
    else if (kind == 1)
        is_right = fabsl(type->get_sum(&got) - want.products) <= tolerance * want.size_of_products;
    else if (kind < 6)
        is_right = type->get(&got, 0) == type->get(a, want.extreme[kind % 2]) &&
                   (kind < 4 || got.found.index == want.extreme[kind % 2]);
    else
        is_right = got.moments.count == count &&
                   fabsl(got.moments.mean * (long double)count - want.sum) <=
                       (is_float ? 1e-7L : 1e-13L) * want.size_of_sum &&
                   fabsl(got.moments.variance - want.variance) <= (is_float ? 2e-6L : 1e-10L) * want.variance;
    ck_assert_msg(is_right, "%s is wrong on %zu x %zu x %zu", range.reduction->task.name, range.extent[0],
                  range.extent[1], range.extent[2]);
    free(a);
}

/* A hash of a sequence, which any change of its order changes. */
CERIA_HELPERS(
    hashing, typedef struct { uint64_t hash, scale; } digest;
    static inline digest chained(digest a, digest b) {
        return (digest){a.hash * b.scale + b.hash, a.scale * b.scale};
    });

CERIA_REDUCTION(hash_indices, digest, chained, CERIA_IN_ORDER,
                (USES(hashing), PARAM(uint8_t, salt), PARAM(size_t, base), GRAIN(100)), {
                    return (digest){(z * height + y) * width + x + salt, base};
                });

CERIA_SECTION_REDUCTION(hash_sections, digest, chained, CERIA_IN_ORDER,
                        (USES(hashing), PARAM(uint8_t, salt), PARAM(size_t, base), GRAIN(100)), {
                            digest all = {x >= x_end, 1};
                            for (; x < x_end; x++)
                                all = chained(all, (digest){(z * height + y) * width + x + salt, base});
                            return all;
                        });

void check_order(ceria_scheduler *scheduler, ceria_reduce_options range, bool in_sections) {
    enum { SALT = 7, BASE = 1000003 };
    const digest initial = {42, 5};
    const hash_indices_params for_indices = {SALT, BASE};
    const hash_sections_params for_sections = {SALT, BASE};
    range.reduction = in_sections ? &hash_sections : &hash_indices;
    range.params = in_sections ? (const void *)&for_sections : &for_indices;
    range.initial = &initial;
    digest got, want = initial;
    for (size_t k = 0; k < count_of(&range); k++)
        want = (digest){want.hash * BASE + place_of(&range, k) + SALT, want.scale * BASE};
    reduce_or_fail(scheduler, &range, NULL, NULL, &got);
    ck_assert_msg(got.hash == want.hash && got.scale == want.scale, "wrong on %zu x %zu x %zu",
                  range.extent[0], range.extent[1], range.extent[2]);
}

CERIA_HELPERS(
    adding, static inline uint64_t add(uint64_t a, uint64_t b) { return a + b; });
CERIA_REDUCTION(powers, uint64_t, add, CERIA_COMMUTES, (USES(adding), PARAM(bool, squares), GRAIN(2)),
                { return squares ? x * x : x; });
CERIA_SECTION_REDUCTION(counting, uint64_t, add, CERIA_COMMUTES, (USES(adding)), { return x_end - x; });

static uint64_t sum_powers(ceria_scheduler *scheduler, size_t count, bool squares, uint64_t initial) {
    uint64_t sum;
    reduce_or_fail(scheduler,
                   &(ceria_reduce_options){.reduction = &powers,
                                           .extent = {count},
                                           .initial = &initial,
                                           .params = &(powers_params){squares}},
                   NULL, NULL, &sum);
    return sum;
}

static int32_t extreme_of(ceria_scheduler *scheduler, const ceria_reduction *reduction, const int32_t *three,
                          int32_t initial) {
    int32_t extreme;
    reduce_or_fail(scheduler,
                   &(ceria_reduce_options){.reduction = reduction, .extent = {3}, .initial = &initial}, three,
                   NULL, &extreme);
    return extreme;
}

void check_small_examples(ceria_scheduler *scheduler) {
    ck_assert_uint_eq(sum_powers(scheduler, 6, false, 42), 57);
    ck_assert_uint_eq(sum_powers(scheduler, 0, false, 7), 7);
    ck_assert_uint_eq(sum_powers(scheduler, 50, true, 0), 40425);
    ck_assert_int_eq(extreme_of(scheduler, &ceria_minimum_i32, (int32_t[]){3, 4, 5}, 20), 3);
    ck_assert_int_eq(extreme_of(scheduler, &ceria_minimum_i32, (int32_t[]){3, 4, 5}, 2), 2);
    ck_assert_int_eq(extreme_of(scheduler, &ceria_maximum_i32, (int32_t[]){-3, -2, -5}, -9), -2);
    uint8_t bytes[300];
    uint64_t squares;
    memset(bytes, 255, sizeof bytes);
    reduce_or_fail(scheduler, &(ceria_reduce_options){.reduction = &ceria_dot_u8, .extent = {300}}, bytes,
                   bytes, &squares);
    ck_assert_uint_eq(squares, 19507500);
    reduce_or_fail(scheduler, &(ceria_reduce_options){.reduction = &ceria_dot_u8, .extent = {5, 0, 2}}, NULL,
                   NULL, &squares);
    ck_assert_uint_eq(squares, 0);
    static const size_t extents[][3] = {{0, 2, 3}, {5, 0, 3}, {5, 2, 0}, {5, 0, 0}};
    for (size_t i = 0; i < 12; i++) {
        const size_t *const extent = extents[i / 3], rank = 1 + i % 3;
        const size_t rows = rank > 1 ? extent[1] : 1, planes = rank > 2 ? extent[2] : 1;
        const ceria_reduce_options options = {
            .reduction = &ceria_dot_u8,
            .extent = {extent[0], rank > 1 ? rows : 0, rank > 2 ? planes : 0},
            .rank = rank};
        reduce_or_fail(scheduler, &options, bytes, bytes, &squares);
        ck_assert_uint_eq(squares, extent[0] * rows * planes * 255 * 255);
    }
}

CERIA_HELPERS(
    joining, typedef struct { char letters[12]; } word; static inline word joined(word a, word b) {
        int end = 0;
        while (a.letters[end])
            end++;
        for (int i = 0; b.letters[i]; i++)
            a.letters[end + i] = b.letters[i];
        return a;
    });
CERIA_REDUCTION(spelling, word, joined, CERIA_IN_ORDER,
                (USES(joining), IN(char, letters, OWN_ELEMENT), GRAIN(1)), {
                    CERIA_GLOBAL const char *const letter = letters + x;
                    return (word){{*letter}};
                });

void check_joined_letters(ceria_scheduler *scheduler) {
    word got;
    reduce_or_fail(scheduler, &(ceria_reduce_options){.reduction = &spelling, .extent = {8}}, "abcdefgh",
                   NULL, &got);
    ck_assert_str_eq(got.letters, "abcdefgh");
}

uint64_t count_indices(ceria_scheduler *scheduler, size_t count) {
    uint64_t counted;
    reduce_or_fail(scheduler, &(ceria_reduce_options){.reduction = &counting, .extent = {count}}, NULL, NULL,
                   &counted);
    return counted;
}

CERIA_KERNEL(divide, (IN(float, sum), OUT(float, values, OWN_ELEMENT)), { values[x] /= *sum; });

void check_sum_feeds_a_job(ceria_scheduler *scheduler) {
    float values[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, sums[2] = {0};
    ceria_error error;
    const ceria_view all = ceria_wrap(scheduler, values, sizeof values),
                     both = ceria_wrap(scheduler, sums, sizeof sums);
    const ceria_view tile = ceria_tile(ceria_matrix(all, 16), 8, 0, 8, 3);
    const ceria_reduce_options options = {
        .reduction = &ceria_sum_f32, .origin = {0, 1}, .extent = {2, 2}, .initial = &(float){-6}};
    assert_ok(ceria_reduce_spawn(scheduler, &options, &tile, both, &error), error);
    ceria_spawn(scheduler, &(ceria_job){.task = &divide, .in = {both}, .out = {all}, .range = {12}});
    ceria_spawn(scheduler,
                &(ceria_job){.name = "SUM_F32",
                             .in = {all},
                             .out = {ceria_slice(both, 4, 4)},
                             .params = &(ceria_reduce_params){.range = {.extent = {4, 3}, .has_initial = 1},
                                                              .initial.f32 = 100},
                             .range = {4}});
    ceria_free(scheduler, all);
    ceria_free(scheduler, both);
    assert_ok(ceria_wait_all(scheduler, &error), error);
    ck_assert_float_eq(sums[0], 7 + 8 + 11 + 12 - 6);
    ck_assert_float_eq(sums[1], 100 + 78.0F / 32);
}

static ceria_found_f32 least_of(ceria_scheduler *scheduler, const float *values, size_t count) {
    ceria_found_f32 found;
    float least;
    reduce_or_fail(scheduler,
                   &(ceria_reduce_options){.reduction = &ceria_minimum_index_f32, .extent = {count}}, values,
                   NULL, &found);
    reduce_or_fail(scheduler, &(ceria_reduce_options){.reduction = &ceria_minimum_f32, .extent = {count}},
                   values, NULL, &least);
    ck_assert(least == found.value || (isnan(least) && isnan(found.value)));
    return found;
}

void check_nans(ceria_scheduler *scheduler, size_t count) {
    float *const values = malloc(count * sizeof *values);
    ck_assert_ptr_nonnull(values);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    ceria_found_f32 found = least_of(scheduler, values, count);
    ck_assert(isnan(found.value) && found.index == 0);
    values[count - 1] = values[count - 2] = INFINITY;
    found = least_of(scheduler, values, count);
    ck_assert(found.value == INFINITY && found.index == count - 2);
    values[count / 2] = 3;
    found = least_of(scheduler, values, count);
    ck_assert(found.value == 3 && found.index == count / 2);
    free(values);
}

static void check_moments(ceria_scheduler *scheduler, const double *doubles, size_t count, double mean) {
    float *const floats = malloc(count * sizeof *floats);
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)doubles[i];
    for (size_t is_double = 0; is_double < 2; is_double++) {
        const ceria_reduce_options options = {
            .reduction = is_double ? &ceria_moments_f64 : &ceria_moments_f32, .extent = {count}};
        ceria_moments got;
        reduce_or_fail(scheduler, &options, is_double ? (const void *)doubles : floats, NULL, &got);
        ck_assert_msg(got.count == count && isnan(got.variance) &&
                          (isnan(mean) ? isnan(got.mean) : got.mean == mean),
                      "%zu values have a mean of %g, not %g, and a variance of %g", count, got.mean, mean,
                      got.variance);
    }
    free(floats);
}

void check_infinite_moments(ceria_scheduler *scheduler, size_t count) {
    double *const values = malloc(count * sizeof *values);
    const size_t places[] = {0, count / 4, count / 3, count - 1};
    for (size_t turn = 0; turn < 8; turn++) {
        const double infinity = turn % 2 ? -INFINITY : INFINITY;
        const size_t place = places[turn / 2], other = (place + count / 2) % count;
        for (size_t i = 0; i < count; i++)
            values[i] = i == place ? infinity : (double)(i % 7);
        check_moments(scheduler, values, count, infinity);
        values[other] = infinity;
        check_moments(scheduler, values, count, infinity);
        values[other] = -infinity;
        check_moments(scheduler, values, count, other == place ? -infinity : NAN);
    }
    free(values);
}
