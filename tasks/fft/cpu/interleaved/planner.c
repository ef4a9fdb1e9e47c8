/* Chooses the stages of the interleaved route from a model of their cost. */
#include "plan.h"
#include "radices.h"

#include <math.h>

/* The costs here are cycles. They were fitted to the times of about 1,800 plans, on a Zen 5 with AVX-512 and
 * with AVX2. */
static const double OPERATION_COST = 0.41;         /* with its share of the loads, stores and copies */
static const double GROUPED_OPERATION_COST = 0.31; /* where short lines need not wait for their own results */
static const double STEP_OF_SUM_COST = 0.3;        /* of an instruction in a loop of products */
static const double LOAD_COST = 0.55;              /* of a load, where there is little else to do */
static const double BUTTERFLY_COST = 2.5;          /* of a butterfly's addresses and loop */
static const double STAGE_COST = 16;               /* of starting a stage, */
static const double WHOLE_LINE_COST = 8;           /* or a line that stays in registers */

/* Of a vector that finds no room in the registers, or in its set of the first-level cache. */
static const double SPILL_COST = 0.7, LOAD_CONFLICT_COST = 1.5, STORE_CONFLICT_COST = 15;

/* Of each vector, if its butterfly overfills a set of the second level, or if it is stored to two lines. */
static const double FAR_CONFLICT_COST = 4.5, SPLIT_STORE_COST = 0.6;

/* Of a cache line in a stage, if the first level cannot hold the tables too, or not even the data. */
static const double NEAR_TRIP_COST = 0.6, FAR_TRIP_COST = 1;

static const double UNITS_IN_CYCLE = 22; /* for fft/cpu/planner.c */

enum { TWIDDLE_OPERATIONS = 3 };

#define RADIX_BIT(radix, outer, inner) | 1ULL << ((radix)-1)
static bool has_code(const interleaved_needs *needs, stage_kind kind, size_t radix) {
    static const uint64_t radices[] = {[STAGE_COLUMNS] = 0 COLUMN_RADICES(RADIX_BIT),
                                       [STAGE_TWIDDLED_COLUMNS] = 0 TWIDDLED_RADICES(RADIX_BIT),
                                       [STAGE_ROWS] = 0 ROW_RADICES(RADIX_BIT),
                                       [STAGE_REAL_ROWS] = 0 REAL_ROW_RADICES(RADIX_BIT),
                                       [STAGE_REAL_INVERSE_ROWS] = 0 REAL_ROW_RADICES(RADIX_BIT),
                                       [STAGE_WHOLE] =
                                           0 WHOLE_LINE_VECTORS(RADIX_BIT) COMPLEX_LINE_VECTORS(RADIX_BIT),
                                       [STAGE_SIDE_BY_SIDE] = 0 SIDE_BY_SIDE_LENGTHS(RADIX_BIT)};
    return radix - 1 < INTERLEAVED_MAX_FIXED_RADIX &&
           radix <= LARGEST_RADIX(bytes_in_vector(needs), needs->real_bytes) &&
           radices[kind] >> (radix - 1) & 1;
}

/* Multiplications count for more in the odd radices, since only half of the processor's units have them. */
static double operations_in_butterfly(size_t radix) {
    static const uint16_t operations[] = {
        [2] = 2,   [3] = 7,    [4] = 9,    [5] = 20,   [6] = 20,   [7] = 38,   [8] = 31,
        [9] = 56,  [10] = 48,  [11] = 95,  [12] = 55,  [13] = 135, [14] = 86,  [15] = 92,
        [16] = 90, [20] = 119, [24] = 150, [25] = 240, [32] = 245, [40] = 315, [64] = 600};
    return operations[radix];
}

static double cost_of_spills(const interleaved_needs *needs, size_t vectors) {
    const size_t registers = bytes_in_vector(needs) == 64 ? 28 : 12;
    return SPILL_COST * (double)(greatest(vectors, registers) - registers);
}

static size_t operations_in_transposition(const interleaved_needs *needs, size_t columns) {
    const size_t values = values_in_vector(needs);
    return round_up(columns, values) * (size_t)__builtin_ctzl(values);
}

static double cost_of_butterfly(const interleaved_needs *needs, stage_kind kind, size_t radix) {
    if (kind == STAGE_GENERAL_COLUMNS)
        return STAGE_COST + STEP_OF_SUM_COST * (double)radix *
                                (12 + 2.2 * (double)round_up(radix / 2, INTERLEAVED_BINS_AT_ONCE));
    size_t more = kind == STAGE_COLUMNS ? 0 : TWIDDLE_OPERATIONS * radix - 2;
    if (!is_stage_of_columns(kind))
        more += kind == STAGE_ROWS ? operations_in_transposition(needs, radix)
                                   : 2 * (operations_in_transposition(needs, radix / 2) + radix);
    return BUTTERFLY_COST + OPERATION_COST * (operations_in_butterfly(radix) + (double)more) +
           cost_of_spills(needs, radix);
}

/* How many of `count` vectors, `stride` bytes apart, find no room in the few cache sets that they share. */
static size_t crowded_out(size_t count, size_t stride, size_t cache_bytes, size_t ways) {
    const size_t sets = greatest(cache_bytes / ways / greatest(stride & -stride, 1), 1);
    return count - smaller(count, sets * ways);
}

/* What a butterfly pays for the places of its vectors in the caller's memory. */
static double cost_of_edge(const interleaved_needs *needs, size_t radix, size_t stride, bool stores) {
    const ceria_machine *const machine = ceria_get_machine();
    const bool splits = stores && bytes_in_vector(needs) == CACHE_LINE_BYTES &&
                        (stride % CACHE_LINE_BYTES || needs->kind == AXIS_REAL_FORWARD);
    return (stores ? STORE_CONFLICT_COST : LOAD_CONFLICT_COST) *
               (double)crowded_out(radix, stride, machine->l1_bytes, machine->l1_ways) +
           (double)radix *
               ((crowded_out(radix, stride, machine->l2_bytes, machine->l2_ways) ? FAR_CONFLICT_COST : 0) +
                (splits ? SPLIT_STORE_COST : 0));
}

/* Of a vector's way through a stage, where so many bytes are in use besides the tables. */
static double cost_of_trip(const interleaved_needs *needs, size_t bytes, size_t table_bytes) {
    const size_t cache = ceria_get_machine()->l1_bytes;
    return (bytes > cache                 ? FAR_TRIP_COST
            : bytes + table_bytes > cache ? NEAR_TRIP_COST
                                          : 0) *
           (double)bytes_in_vector(needs) / CACHE_LINE_BYTES;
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
    size_t length, vectors;
    size_t in_pitch, out_pitch; /* 0 for the scratch memory */
    double trip_cost, stage_cost;
    candidate *best;

    size_t radix_count;
    uint8_t radices[INTERLEAVED_MAX_RADIX]; /* that divide the length, largest first */
    double least_rate;                      /* of a stage's cost to the logarithm of its radix */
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
    if (has_code(search->needs, kind, radix))
        return kind;
    return radix >= 11 && is_prime(radix) ? STAGE_GENERAL_COLUMNS : STAGE_KINDS;
}

static double cost_of_stage(const column_search *search, stage_kind kind, size_t radix, bool is_first,
                            bool is_last) {
    const size_t butterflies = search->length / radix;
    const double each = cost_of_butterfly(search->needs, kind, radix) + search->trip_cost * (double)radix +
                        (is_first && search->in_pitch
                             ? cost_of_edge(search->needs, radix, butterflies * search->in_pitch, false)
                             : 0) +
                        (is_last && search->out_pitch
                             ? cost_of_edge(search->needs, radix, butterflies * search->out_pitch, true)
                             : 0);
    return search->stage_cost + each * (double)(butterflies * search->vectors);
}

/* Tries each way to finish `so_far` with radices whose product is `rest`. The order of those between the
 * first and the last makes little difference, so they rise, from `least` on. */
static void search_columns(const column_search *search, size_t rest, size_t least, const candidate *so_far) {
    if (rest == 1) {
        if (so_far->cost < search->best->cost)
            *search->best = *so_far;
        return;
    }
    const bool is_first = rest == search->length;
    if (!is_first && so_far->cost + search->least_rate * log2((double)rest) > search->best->cost)
        return;
    for (size_t i = 0; i < search->radix_count && so_far->count < INTERLEAVED_MAX_STAGES; i++) {
        const size_t radix = search->radices[i];
        const stage_kind kind = (radix < least && radix < rest) || (uint32_t)rest % (uint32_t)radix
                                    ? STAGE_KINDS
                                    : kind_of_columns(search, radix, rest);
        if (kind == STAGE_KINDS)
            continue;
        candidate longer = *so_far;
        longer.cost += cost_of_stage(search, kind, radix, is_first, radix == rest);
        longer.stages[longer.count].kind = kind;
        longer.stages[longer.count++].radix = radix;
        if (longer.cost < search->best->cost)
            search_columns(search, rest / radix, is_first ? 2 : radix, &longer);
    }
}

static void start_search(column_search *search, const candidate *so_far) {
    search->least_rate = INFINITY;
    for (size_t radix = smaller(search->length, INTERLEAVED_MAX_RADIX); radix >= 2; radix--) {
        if ((uint32_t)search->length % (uint32_t)radix)
            continue;
        search->radices[search->radix_count++] = (uint8_t)radix;
        const stage_kind kind = kind_of_columns(search, radix, 0);
        if (kind != STAGE_KINDS)
            search->least_rate = fmin(search->least_rate,
                                      cost_of_stage(search, kind, radix, false, false) / log2((double)radix));
    }
    search_columns(search, search->length, 2, so_far);
}

static size_t bytes_in_line(const interleaved_needs *needs) {
    return needs->length * needs->real_bytes * (has_real_side(needs) ? 1 : 2);
}

/* Short lines share the cost of starting a stage, and their butterflies need not wait for each other. */
static size_t lines_at_once(const interleaved_needs *needs) {
    return smaller(greatest(ceria_get_machine()->l1_bytes / 8 / bytes_in_line(needs), 1), needs->count);
}

/* A strip of columns takes whole cache lines of each row, and if it can, stays in the first-level cache.
 * Otherwise, and for an array in a far cache, longer runs of each row come faster. */
static size_t vectors_at_once(const interleaved_needs *needs) {
    enum { LEAST_BYTES = 128, LONG_BYTES = 512 };
    const ceria_machine *const machine = ceria_get_machine();
    const bool is_long = needs->is_far || 3 * needs->length * LEAST_BYTES >= 2 * machine->l1_bytes;
    const size_t vector = bytes_in_vector(needs),
                 least = is_long ? smaller(LONG_BYTES, machine->l2_bytes / 2 / needs->length) : 0;
    const size_t bytes = greatest(greatest(machine->l1_bytes / 4 / needs->length, least), LEAST_BYTES) /
                         CACHE_LINE_BYTES * CACHE_LINE_BYTES;
    return smaller(bytes / vector, needs->count / values_in_vector(needs));
}

/* Whether storing a part of a vector is one instruction. */
static bool stores_some(const interleaved_needs *needs) {
    return bytes_in_vector(needs) == 64;
}

row_range ceria__rows_in_butterflies(const interleaved_needs *needs, size_t radix) {
    const size_t rows = needs->length / radix, values = values_in_vector(needs);
    if (!has_real_side(needs))
        return (row_range){0, rows};
    return (row_range){rows / 2 % values == 0 && CAN_SUM_ROW_ZERO(radix, needs->isa.lanes),
                       greatest(rows / 2 + 1, values)};
}

static void consider_rows(const interleaved_needs *needs, size_t radix, candidate *best) {
    const stage_kind kind = !has_real_side(needs)              ? STAGE_ROWS
                            : needs->kind == AXIS_REAL_FORWARD ? STAGE_REAL_ROWS
                                                               : STAGE_REAL_INVERSE_ROWS;
    const size_t values = values_in_vector(needs), width = values_in_row(kind, radix),
                 rows = needs->length / radix, value_bytes = 2 * needs->real_bytes;
    if (needs->length % radix || !has_code(needs, kind, radix) || width < values || rows < 2 ||
        (rows < values && (kind != STAGE_ROWS || !stores_some(needs))))
        return;
    const row_range range = ceria__rows_in_butterflies(needs, radix);
    const size_t taken = range.end - range.first;
    column_search search = {needs,
                            rows,
                            divide_up(width, values),
                            .in_pitch = kind == STAGE_REAL_INVERSE_ROWS ? 0 : width * value_bytes,
                            .out_pitch = kind == STAGE_REAL_INVERSE_ROWS ? width * value_bytes : 0,
                            .trip_cost =
                                cost_of_trip(needs, 2 * bytes_in_line(needs), 2 * bytes_in_line(needs)),
                            .stage_cost = STAGE_COST / (double)lines_at_once(needs),
                            .best = best};
    const double each = cost_of_butterfly(needs, kind, radix) + search.trip_cost * (double)radix +
                        cost_of_edge(needs, radix, rows * value_bytes, kind != STAGE_REAL_INVERSE_ROWS);
    const size_t row_zero = range.first ? radix * (divide_up(width, values) + 2) : 0;
    start_search(&search, &(candidate){1,
                                       {{kind, radix}},
                                       search.stage_cost + OPERATION_COST * (double)row_zero +
                                           each * (double)divide_up(taken, values)});
}

static double cost_of_whole(const interleaved_needs *needs, size_t vectors) {
    const size_t values = values_in_vector(needs);
    const bool is_power_of_two = !(vectors & (vectors - 1));
    if (vectors * bytes_in_vector(needs) != bytes_in_line(needs) || !has_code(needs, STAGE_WHOLE, vectors) ||
        (!is_power_of_two && (has_real_side(needs) || (vectors < values && !stores_some(needs)))))
        return INFINITY;
    const double together = (double)lines_in_group(needs, vectors);
    const double square = (double)(TWIDDLE_OPERATIONS * values + operations_in_transposition(needs, values)) +
                          operations_in_butterfly(values);
    const double rest = is_wide(vectors, values) ? 4.0 * (double)vectors * __builtin_ctzl(values)
                                                 : square * (double)divide_up(vectors, values);
    return WHOLE_LINE_COST / together +
           (together > 1 ? GROUPED_OPERATION_COST : OPERATION_COST) *
               (operations_in_butterfly(vectors) + rest + (has_real_side(needs) ? 6 * (double)vectors : 0)) +
           cost_of_spills(needs, vectors);
}

static double cost_side_by_side(const interleaved_needs *needs) {
    const size_t length = needs->length, values = values_in_vector(needs);
    if (has_real_side(needs) || length < values || !has_code(needs, STAGE_SIDE_BY_SIDE, length))
        return INFINITY;
    const size_t moves = 2 * operations_in_transposition(needs, length) + length;
    return (STAGE_COST + OPERATION_COST * (operations_in_butterfly(length) + (double)moves) +
            cost_of_spills(needs, length)) *
           (double)divide_up(needs->count, values) / (double)needs->count;
}

static double cost_of_sums(const interleaved_needs *needs) {
    const size_t pairs = needs->length / 2, vectors = divide_up(pairs, needs->isa.lanes);
    if (pairs < needs->isa.lanes || needs->length > INTERLEAVED_MAX_SUMMED_LENGTH)
        return INFINITY;
    const size_t table = 2 * pairs * vectors * bytes_in_vector(needs);
    /* A real line's few sums wait for their last products. */
    const size_t for_pair = has_real_side(needs) ? 13 * divide_up(vectors, 2) : 2 + 11 * vectors;
    return STAGE_COST * (double)(2 + vectors) + STEP_OF_SUM_COST * (double)(pairs * for_pair) *
                                                    (table > ceria_get_machine()->l1_bytes / 2 ? 1.4 : 1);
}

static double cost_of_product(const interleaved_needs *needs, size_t vectors) {
    if (reals_written(needs) < needs->isa.lanes || vectors > INTERLEAVED_MAX_PRODUCT_VECTORS)
        return INFINITY;
    return STAGE_COST + LOAD_COST * (double)(reals_read(needs) * (vectors + 1));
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
    const size_t written = divide_up(reals_written(needs), needs->isa.lanes);
    consider_only_stage(STAGE_PRODUCT, written, cost_of_product(needs, written), &best);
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

static candidate cheapest_for_columns(const interleaved_needs *needs) {
    candidate best = {.cost = INFINITY};
    column_search search = {
        needs,
        needs->length,
        1,
        needs->in_distance,
        needs->out_distance,
        .trip_cost =
            cost_of_trip(needs, 2 * vectors_at_once(needs) * bytes_in_vector(needs) * needs->length, 0),
        .stage_cost = STAGE_COST / (double)vectors_at_once(needs),
        .best = &best};
    if (needs->length * greatest(needs->in_distance, needs->out_distance) <= UINT32_MAX)
        start_search(&search, &(candidate){0});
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
    plan->cost = UNITS_IN_CYCLE * best.cost *
                 (double)(needs.is_columns ? divide_up(needs.count, values_in_vector(&needs)) : needs.count);
    const size_t has_tail = needs.is_columns && needs.count % values_in_vector(&needs);
    plan->line_bytes = best.count > 1 || has_tail ? ceria__interleaved_matrix(plan).bytes : 0;
    plan->bytes_in_stage = bytes_in_line(&needs) * (needs.is_columns ? values_in_vector(&needs) : 1);
    plan->scratch_bytes = round_up(((best.count > 1 ? plan->at_once : 0) + has_tail) * plan->line_bytes, 64);
}
