/* Chooses a method and radices from a model of their cost, so that planning takes microseconds and a length
 * gives the same bits on every run. Costs are in tenths of a cycle for each vector of points, as
 * measured with AVX2; the instruction counts of the other sets are in much the same proportions. */
#include "plan.h"

#include <ceria/machine.h>

#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum {
    STAGE_COST = 15,  /* what a stage adds when its points are not all in the first-level cache */
    NARROW_COST = 60, /* of an innermost stage that is pruned, whatever its radix */
    EDGE_GAIN = 70,   /* from a radix that the caller wants at one end */
    POINTWISE_COST = 70,
    GENERAL_COST = 110,
    GENERAL_COST_PER_POINT = 14
};

#define RADIX_AND_COST(radix, outer, inner, cost) {radix, (cost) + STAGE_COST},
static const struct { unsigned radix, cost; } fixed[] = {FFT_FIXED_RADICES(RADIX_AND_COST)};
enum { FIXED_COUNT = sizeof fixed / sizeof *fixed };

bool ceria__fft_is_fixed_radix(size_t radix) {
    for (size_t i = 0; i < FIXED_COUNT; i++)
        if (fixed[i].radix == radix)
            return true;
    return false;
}

typedef struct factoring {
    double cost; /* for each point; infinite when the length has too large a prime */
    size_t count;
    uint8_t radices[FFT_MAX_STAGES];
} factoring;

/* The cost of a number's cheapest fixed radices, and the place in `fixed` of the largest of them. */
typedef struct first_radix {
    unsigned cost, index;
} first_radix;

/* One plan asks for the same few numbers thousands of times, so all threads share the answers. An entry holds
 * its number too, and so is right whichever thread wrote it last. The number has only fixed radices' primes.
 */
static first_radix cheapest_first_radix(size_t number) {
    enum { SLOT_BITS = 11, INDEX_BITS = 5, COST_BITS = 13, ANSWER_BITS = INDEX_BITS + COST_BITS };
    _Static_assert(FIXED_COUNT <= 1 << INDEX_BITS, "an entry must hold any index");
    static _Atomic uint64_t answers[1 << SLOT_BITS];
    if (number == 1)
        return (first_radix){0, 0};
    _Atomic uint64_t *const slot = &answers[number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
    const uint64_t known = atomic_load_explicit(slot, memory_order_relaxed);
    if (known >> ANSWER_BITS == number)
        return (first_radix){known >> INDEX_BITS & ((1U << COST_BITS) - 1), known & ((1U << INDEX_BITS) - 1)};

    first_radix best = {UINT_MAX, 0};
    for (unsigned i = FIXED_COUNT; i-- > 0;) {
        const unsigned cost = number % fixed[i].radix
                                  ? UINT_MAX
                                  : fixed[i].cost + cheapest_first_radix(number / fixed[i].radix).cost;
        if (cost < best.cost)
            best = (first_radix){cost, i};
    }
    atomic_store_explicit(slot, (uint64_t)number << ANSWER_BITS | best.cost << INDEX_BITS | best.index,
                          memory_order_relaxed);
    return best;
}

static factoring cheapest_radices(size_t length, size_t largest_prime) {
    factoring best = {0};
    size_t smooth = length & -length, unsplit = length / smooth;
    for (size_t prime = 3; unsplit > 1; prime += 2) {
        prime = prime * prime > unsplit ? unsplit : prime;
        if (prime > largest_prime)
            return (factoring){.cost = INFINITY};
        for (; unsplit % prime == 0; unsplit /= prime) {
            if (ceria__fft_is_fixed_radix(prime)) {
                smooth *= prime;
            } else {
                best.radices[best.count++] = (uint8_t)prime;
                best.cost += GENERAL_COST + GENERAL_COST_PER_POINT * (double)prime;
            }
        }
    }
    while (smooth > 1) {
        const unsigned index = cheapest_first_radix(smooth).index;
        best.radices[best.count++] = (uint8_t)fixed[index].radix;
        best.cost += fixed[index].cost;
        smooth /= fixed[index].radix;
    }
    return best;
}

static bool is_prime(size_t n) {
    for (size_t divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return n > 1;
}

/* The most points that leave half of the first-level cache free. */
static size_t largest_block(size_t vector_bytes) {
    return ceria_get_machine()->l1_bytes / 2 / (2 * vector_bytes);
}

/* With the widest vectors a stage of radix 4 waits for its stores, so it does a share of a large radix for
 * free. */
static void even_out(factoring *factors, bool keeps_innermost) {
    uint8_t *const last = &factors->radices[factors->count - 1];
    for (uint8_t *radix = factors->radices + keeps_innermost; radix < last && *last == 4; radix++) {
        if (*radix >= 16 && *radix % 4 == 0) {
            *radix /= 2;
            *last *= 2;
        }
    }
}

static void swap_radices(factoring *factors, size_t i, size_t j) {
    const uint8_t first = factors->radices[i];
    factors->radices[i] = factors->radices[j];
    factors->radices[j] = first;
}

/* If the first two radices are too large for a block, puts the largest two there that fit. A block of one
 * butterfly would leave all stages with loops that are too short. */
static void fill_block(factoring *factors, size_t limit, bool keeps_innermost) {
    const uint8_t *const radices = factors->radices;
    if (factors->count < 3 || (size_t)radices[0] * radices[1] <= limit)
        return;
    size_t first = 0, second = 1, most = 0;
    for (size_t i = 0; i < (keeps_innermost ? 1 : factors->count); i++) {
        for (size_t j = i + 1; j < factors->count; j++) {
            const size_t block = (size_t)radices[i] * radices[j];
            if (block > most && block <= limit) {
                first = i;
                second = j;
                most = block;
            }
        }
    }
    swap_radices(factors, 0, first);
    swap_radices(factors, 1, second);
}

/* Where no two radices fit a block, a further stage takes a factor of 2 from each of the first two. */
static void make_room(factoring *factors, size_t limit) {
    uint8_t *const radices = factors->radices;
    if ((size_t)radices[0] * radices[1] <= limit || radices[0] % 2 || radices[1] % 2)
        return;
    radices[0] /= 2;
    radices[1] /= 2;
    radices[factors->count++] = 4;
}

static void fit_to_machine(factoring *factors, size_t vector_bytes, bool keeps_innermost) {
    const bool is_widest = vector_bytes == FFT_WIDEST_LANES * sizeof(float);
    if (is_widest && factors->count > 2)
        even_out(factors, keeps_innermost);
    fill_block(factors, largest_block(vector_bytes), keeps_innermost);
    if (is_widest && factors->count > 1 && !keeps_innermost)
        make_room(factors, largest_block(vector_bytes));
}

/* The first radix goes innermost. */
static fft_stages arrange(size_t length, const factoring *factors, size_t vector_bytes) {
    fft_stages stages = {
        .length = length, .count = factors->count, .outer_stages = factors->count, .block = 1};
    const size_t block_limit = largest_block(vector_bytes);
    size_t part = 1;
    for (size_t i = 0; i < factors->count; i++) {
        const size_t level = factors->count - 1 - i;
        stages.stage[level] =
            (fft_stage){factors->radices[i], part, .groups = length / (part * factors->radices[i])};
        part *= factors->radices[i];
        if (part <= block_limit) {
            stages.block = part;
            stages.outer_stages = level;
        }
    }
    for (size_t level = stages.outer_stages; level < stages.count; level++)
        stages.stage[level].groups_in_block = stages.stage[level].groups * stages.block / length;
    /* Only these block sizes crowd a cache set, and they leave every aligned run of lanes unbroken. */
    stages.block_pitch = stages.block + (stages.block % FFT_WIDEST_LANES == 0);
    return stages;
}

typedef struct candidate {
    fft_method method;
    size_t length;
    factoring factors;
    double cost;
    bool is_narrow;
} candidate;

static void consider(candidate *best, fft_method method, size_t length, size_t largest_prime) {
    const factoring factors = cheapest_radices(length, largest_prime);
    const double pointwise_passes = method == FFT_RADER ? 2 : 3;
    const double cost =
        method == FFT_DIRECT ? factors.cost : 2 * factors.cost + pointwise_passes * POINTWISE_COST;
    if (cost * (double)length < best->cost)
        *best = (candidate){method, length, factors, cost * (double)length, false};
}

/* Tries the first power of two times each odd part. More threes would add up their constants' rounding. */
size_t ceria__fft_good_length(size_t least, size_t step) {
    static const uint8_t odd_parts[] = {1, 3, 5, 7, 9, 15, 21, 25, 35, 45, 63, 75, 105, 125, 175, 225};
    candidate best = {.cost = INFINITY};
    for (size_t i = 0; i < sizeof odd_parts; i++) {
        size_t length = odd_parts[i] * step;
        while (length < least)
            length *= 2;
        consider(&best, FFT_BLUESTEIN, length, 7);
    }
    return best.length;
}

static void put_innermost(factoring *factors, size_t radix) {
    memmove(factors->radices + 1, factors->radices, factors->count++);
    factors->radices[0] = (uint8_t)radix;
}

static void consider_narrow(candidate *best, size_t length, size_t band) {
    for (size_t i = 0; i < FIXED_COUNT; i++) {
        const size_t radix = fixed[i].radix;
        if (radix < FFT_MIN_NARROW_RADIX || length % radix || length / radix < band)
            continue;
        factoring factors = cheapest_radices(length / radix, FFT_MAX_RADIX);
        const double cost = (factors.cost + NARROW_COST) * (double)length;
        if (cost >= best->cost)
            continue;
        put_innermost(&factors, radix);
        *best = (candidate){FFT_DIRECT, length, factors, cost, true};
    }
}

/* Tries each pair of wanted radices round the cheapest rest. A first stage has no twiddles, which saves the
 * more the larger it is. */
static void consider_edges(candidate *best, fft_needs needs) {
    const size_t length = needs.length;
    const double plain_cost = best->cost;
    double least = INFINITY;
    for (size_t first = 0; first < FIXED_COUNT; first++) {
        const size_t outer = fixed[first].radix;
        for (size_t last = 0; length % outer == 0 && last < FIXED_COUNT; last++) {
            const size_t inner = fixed[last].radix;
            const unsigned wanted = (needs.first_radices >> outer & 1) + (needs.last_radices >> inner & 1);
            if (!wanted || length / outer % inner)
                continue;
            factoring factors = cheapest_radices(length / outer / inner, FFT_MAX_RADIX);
            const double cost = (factors.cost + fixed[first].cost + fixed[last].cost) * (double)length;
            const double worth = cost - (wanted * EDGE_GAIN + (double)outer) * (double)length;
            if (worth >= least || worth >= plain_cost)
                continue;
            put_innermost(&factors, inner);
            factors.radices[factors.count++] = (uint8_t)outer;
            *best = (candidate){FFT_DIRECT, length, factors, cost, false};
            least = worth;
        }
    }
}

void ceria__plan_fft(fft_plan *plan, fft_needs needs) {
    const size_t length = needs.length, lanes = needs.lanes, real_bytes = needs.real_bytes;
    candidate best = {.cost = INFINITY};
    consider(&best, FFT_DIRECT, length, FFT_MAX_RADIX);
    if (needs.band)
        consider_narrow(&best, length, needs.band);
    if ((needs.first_radices || needs.last_radices) && isfinite(best.cost) &&
        !(best.factors.count == 1 && (needs.first_radices | needs.last_radices) >> length % 32 & 1))
        consider_edges(&best, needs);
    if (isinf(cheapest_radices(length, 13).cost)) {
        if (is_prime(length))
            consider(&best, FFT_RADER, length - 1, FFT_MAX_RADIX);
        consider(&best, FFT_BLUESTEIN, ceria__fft_good_length(2 * length - 1, 1), 7);
    }
    if (!needs.first_radices && !needs.last_radices)
        fit_to_machine(&best.factors, lanes * real_bytes, best.is_narrow);
    *plan = (fft_plan){.length = length,
                       .real_bytes = real_bytes,
                       .cost = best.cost,
                       .method = best.method,
                       .is_narrow = best.is_narrow,
                       .stages = arrange(best.length, &best.factors, lanes * real_bytes)};
    /* Rader's method keeps sample and bin 0 after the others. */
    plan->slots = fft_slot(&plan->stages, best.length) + (best.method == FFT_RADER);
}
