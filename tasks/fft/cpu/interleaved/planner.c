/* Chooses the stages of the interleaved route from a model of their cost. */
#include "plan.h"
#include "radices.h"

#include <math.h>

/* The time of these stages follows their number of instructions, so the costs here are such numbers. */
enum {
    BUTTERFLY_COST = 28, /* of a butterfly's addresses and loop */
    SPILL_COST = 5,      /* of each of its vectors that the registers have no room for, */
    CONFLICT_COST = 6,   /* or that its cache set has no room for */
    NEAR_TRIP_COST =
        1, /* of a vector's way through a stage, if the first-level cache cannot hold the tables too, */
    FAR_TRIP_COST = 3,    /* or not even the line */
    STAGE_COST = 70,      /* of starting a stage */
    WHOLE_LINE_COST = 12, /* or a line that stays in registers */
    TWIDDLE_OPERATIONS = 3
};
static const double OPERATION_COST = 1.15;      /* with its share of the copies between registers */
static const double UNITS_IN_INSTRUCTION = 5.8; /* for fft/cpu/planner.c */

#define RADIX_BIT(radix, outer, inner) | 1ULL << ((radix)-1)
static bool has_code(stage_kind kind, size_t radix) {
    static const uint64_t radices[] = {[STAGE_COLUMNS] = 0 COLUMN_RADICES(RADIX_BIT),
                                       [STAGE_TWIDDLED_COLUMNS] = 0 TWIDDLED_RADICES(RADIX_BIT),
                                       [STAGE_ROWS] = 0 ROW_RADICES(RADIX_BIT),
                                       [STAGE_REAL_ROWS] = 0 REAL_ROW_RADICES(RADIX_BIT),
                                       [STAGE_REAL_INVERSE_ROWS] = 0 REAL_ROW_RADICES(RADIX_BIT),
                                       [STAGE_WHOLE] = 0 WHOLE_LINE_VECTORS(RADIX_BIT),
                                       [STAGE_SIDE_BY_SIDE] = 0 SIDE_BY_SIDE_LENGTHS(RADIX_BIT)};
    return radix - 1 < INTERLEAVED_MAX_FIXED_RADIX && radices[kind] >> (radix - 1) & 1;
}

/* Multiplications count for more in the odd radices, since only half of the processor's units have them. */
static double operations_in_butterfly(size_t radix) {
    static const uint16_t operations[] = {
        [2] = 2,   [3] = 7,    [4] = 9,    [5] = 20,   [6] = 20,   [7] = 38,  [8] = 31,
        [9] = 56,  [10] = 48,  [11] = 95,  [12] = 55,  [13] = 135, [14] = 86, [15] = 92,
        [16] = 90, [20] = 119, [24] = 150, [25] = 240, [32] = 245, [64] = 600};
    return operations[radix];
}

static double cost_of_spills(const interleaved_needs *needs, size_t vectors) {
    const size_t registers = bytes_in_vector(needs) == 64 ? 28 : 12;
    return SPILL_COST * (double)(greatest(vectors, registers) - registers);
}

static double cost_of_butterfly(const interleaved_needs *needs, stage_kind kind, size_t radix) {
    const size_t values = values_in_vector(needs);
    if (kind == STAGE_GENERAL_COLUMNS)
        return 3 * BUTTERFLY_COST +
               (double)radix * (14 + 2.7 * (double)round_up(radix / 2, INTERLEAVED_BINS_AT_ONCE));
    double operations =
        operations_in_butterfly(radix) + (kind == STAGE_COLUMNS ? 0 : TWIDDLE_OPERATIONS * (double)radix - 2);
    if (!is_stage_of_columns(kind)) {
        const size_t moved = round_up(values_in_row(kind, radix), values) * (kind == STAGE_ROWS ? 1 : 2);
        operations +=
            (double)(moved * (size_t)__builtin_ctzl(values) + (kind == STAGE_ROWS ? 0 : 5 * radix / 2));
    }
    const size_t moves = radix * (kind == STAGE_TWIDDLED_COLUMNS ? 4 : 2);
    return BUTTERFLY_COST + OPERATION_COST * operations + (double)moves + cost_of_spills(needs, radix);
}

/* Vectors `stride` bytes apart crowd into few cache sets. One that is shorter than a cache line then loses
 * the line before the next butterfly has had the rest. */
static double cost_of_conflicts(const interleaved_needs *needs, size_t radix, size_t stride) {
    const ceria_machine *const machine = ceria_get_machine();
    const size_t period = machine->l1_bytes / machine->l1_ways, power_of_two = stride & -stride;
    const size_t room = machine->l1_ways * greatest(period / greatest(power_of_two, 1), 1);
    return bytes_in_vector(needs) < 64 && radix > room ? CONFLICT_COST * (double)radix : 0;
}

typedef struct candidate {
    size_t count;
    struct {
        stage_kind kind;
        size_t radix;
    } stages[INTERLEAVED_MAX_STAGES];
    double cost; /* of a line, or of a vector of columns */
} candidate;

/* The columns of a matrix, and whether their first and last stages reach the caller's memory. */
typedef struct column_search {
    const interleaved_needs *needs;
    size_t length, vectors, least_stages;
    size_t in_pitch, out_pitch; /* 0 for the scratch memory */
    double trip_cost, stage_cost;
    candidate *best;
} column_search;

static bool is_prime(size_t n) {
    for (size_t divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return true;
}

/* Returns STAGE_KINDS if no code can take the radix. */
static stage_kind kind_of_columns(const column_search *search, size_t radix, size_t rest) {
    const bool scales = search->needs->is_columns && radix == search->length && search->needs->scale != 1;
    const stage_kind kind = rest == search->length && !scales ? STAGE_COLUMNS : STAGE_TWIDDLED_COLUMNS;
    /* In double, the constants of the largest butterfly are not all rounded to the nearest. */
    if (has_code(kind, radix))
        return radix == INTERLEAVED_MAX_FIXED_RADIX && search->needs->real_bytes == sizeof(double)
                   ? STAGE_KINDS
                   : kind;
    return radix >= 11 && is_prime(radix) ? STAGE_GENERAL_COLUMNS : STAGE_KINDS;
}

/* Tries each way to finish `so_far` with radices whose product is `rest`. The order of those after the first
 * makes little difference, so they rise, from `least` on. */
static void search_columns(const column_search *search, size_t rest, size_t least, const candidate *so_far) {
    if (rest == 1) {
        if (so_far->count >= search->least_stages && so_far->cost < search->best->cost)
            *search->best = *so_far;
        return;
    }
    const bool is_first = rest == search->length;
    for (size_t radix = smaller(rest, INTERLEAVED_MAX_RADIX);
         radix >= least && so_far->count < INTERLEAVED_MAX_STAGES; radix--) {
        const stage_kind kind =
            (uint32_t)rest % (uint32_t)radix ? STAGE_KINDS : kind_of_columns(search, radix, rest);
        if (kind == STAGE_KINDS)
            continue;
        const size_t butterflies = search->length / radix;
        const double each = cost_of_butterfly(search->needs, kind, radix) +
                            search->trip_cost * (double)radix +
                            (is_first && search->in_pitch
                                 ? cost_of_conflicts(search->needs, radix, butterflies * search->in_pitch)
                                 : 0) +
                            (radix == rest && search->out_pitch
                                 ? cost_of_conflicts(search->needs, radix, butterflies * search->out_pitch)
                                 : 0);
        candidate longer = *so_far;
        longer.cost += search->stage_cost + each * (double)(butterflies * search->vectors);
        longer.stages[longer.count].kind = kind;
        longer.stages[longer.count++].radix = radix;
        if (longer.cost < search->best->cost)
            search_columns(search, rest / radix, is_first ? 2 : radix, &longer);
    }
}

static size_t bytes_in_line(const interleaved_needs *needs) {
    return needs->length * needs->real_bytes * (has_real_side(needs) ? 1 : 2);
}

/* Short lines share the cost of starting a stage, and their butterflies need not wait for each other. */
static size_t lines_at_once(const interleaved_needs *needs) {
    return smaller(greatest(ceria_get_machine()->l1_bytes / 8 / bytes_in_line(needs), 1), needs->count);
}

/* A strip of columns takes whole cache lines of each row, and if it can, stays in the first-level cache. */
static size_t vectors_at_once(const interleaved_needs *needs) {
    const size_t vector = bytes_in_vector(needs);
    const size_t bytes = greatest(ceria_get_machine()->l1_bytes / 4 / needs->length / 64 * 64, 128);
    return smaller(bytes / vector, needs->count / values_in_vector(needs));
}

static void consider_rows(const interleaved_needs *needs, size_t radix, candidate *best) {
    const stage_kind kind = !has_real_side(needs)              ? STAGE_ROWS
                            : needs->kind == AXIS_REAL_FORWARD ? STAGE_REAL_ROWS
                                                               : STAGE_REAL_INVERSE_ROWS;
    const size_t values = values_in_vector(needs), width = values_in_row(kind, radix),
                 rows = needs->length / radix, taken = has_real_side(needs) ? rows / 2 + 1 : rows,
                 value_bytes = 2 * needs->real_bytes, cache = ceria_get_machine()->l1_bytes;
    const bool stores_some = kind == STAGE_ROWS && bytes_in_vector(needs) == 64;
    if (needs->length % radix || !has_code(kind, radix) || width < values || rows < 2 ||
        (taken < values && !stores_some))
        return;
    const column_search search = {needs,
                                  rows,
                                  divide_up(width, values),
                                  2,
                                  .in_pitch = kind == STAGE_REAL_INVERSE_ROWS ? 0 : width * value_bytes,
                                  .out_pitch = kind == STAGE_REAL_INVERSE_ROWS ? width * value_bytes : 0,
                                  .trip_cost = bytes_in_line(needs) >= cache       ? FAR_TRIP_COST
                                               : 4 * bytes_in_line(needs) >= cache ? NEAR_TRIP_COST
                                                                                   : 0,
                                  .stage_cost = STAGE_COST / (double)lines_at_once(needs),
                                  .best = best};
    const double each = cost_of_butterfly(needs, kind, radix) + search.trip_cost * (double)radix +
                        cost_of_conflicts(needs, radix, rows * value_bytes);
    search_columns(
        &search, rows, 2,
        &(candidate){1, {{kind, radix}}, search.stage_cost + each * (double)divide_up(taken, values)});
}

static double cost_of_whole(const interleaved_needs *needs, size_t vectors) {
    const size_t values = values_in_vector(needs);
    if (vectors * bytes_in_vector(needs) != bytes_in_line(needs) || !has_code(STAGE_WHOLE, vectors))
        return INFINITY;
    const size_t each = TWIDDLE_OPERATIONS + (size_t)__builtin_ctzl(values) * (vectors < values ? 3 : 2) +
                        (has_real_side(needs) ? 6 : 0);
    return WHOLE_LINE_COST + OPERATION_COST * (operations_in_butterfly(vectors) + (double)(each * vectors)) +
           2 * (double)vectors + cost_of_spills(needs, vectors);
}

static double cost_side_by_side(const interleaved_needs *needs) {
    const size_t length = needs->length, values = values_in_vector(needs);
    if (has_real_side(needs) || length < values || !has_code(STAGE_SIDE_BY_SIDE, length))
        return INFINITY;
    const size_t moves = 2 * round_up(length, values) * ((size_t)__builtin_ctzl(values) + 1) + length;
    return (BUTTERFLY_COST + OPERATION_COST * operations_in_butterfly(length) + (double)moves +
            cost_of_spills(needs, length)) *
           (double)divide_up(needs->count, values) / (double)needs->count;
}

static double cost_of_sums(const interleaved_needs *needs) {
    const size_t pairs = needs->length / 2, vectors = divide_up(pairs, needs->isa.lanes);
    if (pairs < needs->isa.lanes || needs->length > INTERLEAVED_MAX_SUMMED_LENGTH)
        return INFINITY;
    /* A real line's few sums wait for their last products. */
    const size_t for_pair = has_real_side(needs) ? 13 * divide_up(vectors, 2) : 2 + 11 * vectors;
    return (double)(STAGE_COST + vectors * BUTTERFLY_COST * (has_real_side(needs) ? 2 : 3) +
                    pairs * for_pair);
}

static void consider_only_stage(stage_kind kind, size_t radix, double cost, candidate *best) {
    if (cost < best->cost)
        *best = (candidate){1, {{kind, radix}}, cost};
}

static candidate cheapest_for_lines(const interleaved_needs *needs) {
    const size_t vectors = bytes_in_line(needs) / bytes_in_vector(needs);
    candidate best = {.cost = INFINITY};
    consider_only_stage(STAGE_WHOLE, vectors, cost_of_whole(needs, vectors), &best);
    consider_only_stage(STAGE_SIDE_BY_SIDE, needs->length, cost_side_by_side(needs), &best);
    consider_only_stage(STAGE_SUMS, needs->length, cost_of_sums(needs), &best);
    for (size_t radix = INTERLEAVED_MAX_FIXED_RADIX; radix > 1; radix--)
        consider_rows(needs, radix, &best);
    /* The rows came first, as they do for a real inverse. */
    for (size_t i = 1; needs->kind != AXIS_REAL_INVERSE && i < best.count; i++) {
        const candidate before = best;
        best.stages[i - 1] = before.stages[i];
        best.stages[i] = before.stages[i - 1];
    }
    return best;
}

/* If the last vector repeats columns, they must all be read before any is written, which takes two stages. */
static candidate cheapest_for_columns(const interleaved_needs *needs) {
    candidate best = {.cost = INFINITY};
    const column_search search = {needs,
                                  needs->length,
                                  1,
                                  needs->count % values_in_vector(needs) ? 2 : 1,
                                  needs->in_distance,
                                  needs->out_distance,
                                  .trip_cost = 0,
                                  .stage_cost = STAGE_COST / (double)vectors_at_once(needs),
                                  .best = &best};
    if (needs->length * greatest(needs->in_distance, needs->out_distance) <= UINT32_MAX)
        search_columns(&search, needs->length, 2, &(candidate){0});
    return best;
}

void ceria__plan_interleaved(interleaved_plan *plan, interleaved_needs needs) {
    *plan = (interleaved_plan){.needs = needs, .cost = INFINITY};
    if (bytes_in_line(&needs) > ceria_get_machine()->l2_bytes / 2)
        return;
    candidate best = needs.is_columns ? cheapest_for_columns(&needs) : cheapest_for_lines(&needs);
    if (!best.count)
        return;
    plan->stage_count = best.count;
    for (size_t i = 0; i < best.count; i++)
        plan->stages[i] = (interleaved_stage){.kind = best.stages[i].kind, .radix = best.stages[i].radix};
    plan->at_once = needs.is_columns ? vectors_at_once(&needs) : lines_at_once(&needs);
    plan->cost = UNITS_IN_INSTRUCTION * best.cost *
                 (double)(needs.is_columns ? divide_up(needs.count, values_in_vector(&needs)) : needs.count);
    const size_t has_tail = needs.is_columns && needs.count % values_in_vector(&needs);
    plan->line_bytes = best.count > 1 ? ceria__interleaved_matrix(plan).bytes : 0;
    plan->bytes_in_stage = bytes_in_line(&needs) * (needs.is_columns ? values_in_vector(&needs) : 1);
    plan->scratch_bytes = round_up((plan->at_once + has_tail) * plan->line_bytes, 64);
}
