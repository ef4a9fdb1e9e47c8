/* Chooses between sums and spectra, and the size of the windows. Costs are in tenths of a cycle, as measured
 * with AVX2 and AVX-512. */
#include "weights.h"

#include <math.h>

enum {
    /* For each vector. */
    TAP_COST = 6,
    LOAD_COST = 8,        /* of a tap that shares its input with no other */
    SPLIT_LOAD_COST = 10, /* the same across two cache lines */
    SUM_COST = 10,
    COPY_COST = 16,

    /* For each point of a window. */
    TURN_COST = 210,
    SPILL_COST = 45, /* for each doubling of a window past a third of the first-level cache */

    ROW_COST = 120, /* of copying a row in or out */
    TILE_COST = 1500,
    SHARED_COST = 1000000, /* from which two tiles are taken to run at once */
    MAX_TILE_BYTES = 4 << 20,
    SIGNAL_TILE_BYTES = 8 << 10,
    LEAST_BAND_ROWS = 64,
    SEPARATION_TAPS = 6, /* what a second pass over a row costs */
    MAX_CHOICES = 64
};

static size_t vector_bytes(const tile_plan *plan) {
    return plan->isa.lanes * real_bytes(plan->problem.precision);
}

static double vectors_of(const tile_plan *plan, size_t rows, size_t columns) {
    return (double)rows * (double)divide_up(columns, plan->isa.lanes);
}

/* ---- Sums ---- */

/* Tiles of nearly one size, with at most `most` outputs but for rounding up to `step`. */
static tile_cut cut_evenly(tile_axis axis, size_t most, size_t step) {
    const size_t hop = round_up(divide_up(axis.out, divide_up(axis.out, most)), step);
    return (tile_cut){hop + reach_of(axis), hop, divide_up(axis.out, hop)};
}

static double cost_along_line(const tile_plan *plan) {
    const tile_axis x = plan->problem.axis[TILE_X];
    const size_t lanes = plan->isa.lanes;
    const size_t loads = lanes % x.spacing ? x.taps : smaller(x.taps, lanes / x.spacing);
    if (vector_bytes(plan) < 64)
        return (double)(SUM_COST + greatest(x.taps * TAP_COST, loads * LOAD_COST));
    /* With AVX-512 nearly every load crosses a cache line, and only the short kernels need few. */
    const bool is_short = x.spacing == 1 && x.taps <= SHORT_TAPS_FOR(lanes);
    return (double)(SUM_COST + (is_short ? x.taps * TAP_COST
                                         : greatest(x.taps * (TAP_COST + 1), loads * SPLIT_LOAD_COST)));
}

static void plan_signal_sums(tile_plan *plan) {
    const tile_axis y = plan->problem.axis[TILE_Y], x = plan->problem.axis[TILE_X];
    const size_t lanes = plan->isa.lanes, bytes = real_bytes(plan->problem.precision);
    tile_cut across = cut_evenly(x, SIGNAL_TILE_BYTES / bytes, LEAST_LINE_VECTORS * lanes);
    across.window = round_up(across.window, lanes) + lanes;
    plan->method = BY_SIGNAL_SUMS;
    plan->cut[TILE_Y] = cut_evenly(y, 1, 1);
    plan->cut[TILE_X] = across;
    plan->scratch_bytes = (across.window + across.hop) * bytes;
    plan->cost = vectors_of(plan, y.out, x.out) * cost_along_line(plan) + (double)y.out * 4 * ROW_COST;
}

#define SQUARE_ENTRY(side, is_separable) | (uint64_t)1 << (2 * (side) + (is_separable))

static bool is_square(const tile_plan *plan, bool is_separable) {
    const tile_axis y = plan->problem.axis[TILE_Y], x = plan->problem.axis[TILE_X];
    const uint64_t kernels = 0 SQUARE_KERNELS(SQUARE_ENTRY);
    return vector_bytes(plan) == 64 && has_only_reals(&plan->problem) && x.taps == y.taps &&
           reach_of(x) <= plan->isa.lanes && kernels >> (2 * x.taps + is_separable) & 1;
}

/* A tile's rows pass through a ring, which should stay in the second-level cache. */
static void plan_picture_sums(tile_plan *plan) {
    const tile_axis y = plan->problem.axis[TILE_Y], x = plan->problem.axis[TILE_X];
    const size_t lanes = plan->isa.lanes, bytes = real_bytes(plan->problem.precision);
    const size_t rows = y.taps + 2 * (size_t)BLOCK_ROWS, block = MOST_BLOCK_VECTORS * lanes;
    const size_t fitting = ceria_get_machine()->l2_bytes / 2 / rows / bytes;
    /* Rows at a round distance share a cache set. Bytes are converted again for each column of the kernel. */
    const bool is_crowded = x.in * bytes % 2048 == 0 && y.taps + BLOCK_ROWS > ceria_get_machine()->l1_ways;
    const bool takes_bytes = plan->is_separable || (vector_bytes(plan) == 64 && x.taps <= 5);
    plan->reads_in_place =
        plan->problem.in_bytes == bytes ? !is_crowded : plan->problem.in_bytes == 1 && takes_bytes;
    plan->is_square = is_square(plan, plan->is_separable);
    plan->piece = round_up(greatest(ceria_get_machine()->l1_bytes / 8 / bytes, 8 * reach_of(x)),
                           LEAST_LINE_VECTORS * lanes);
    const tile_cut down = cut_evenly(y, greatest(LEAST_BAND_ROWS, 8 * y.taps), BLOCK_ROWS);
    tile_cut across =
        cut_evenly(x, greatest(fitting, 4 * greatest(block, reach_of(x))), LEAST_LINE_VECTORS * lanes);
    /* An odd number of cache lines, so that the rows fall into different cache sets. */
    across.window = (divide_up((across.window + 2 * block) * bytes, 64) | 1) * 64 / bytes;
    plan->method = BY_PICTURE_SUMS;
    plan->cut[TILE_Y] = down;
    plan->cut[TILE_X] = across;
    plan->scratch_bytes = rows * across.window * bytes;

    const double inputs = vectors_of(plan, down.window, across.hop + reach_of(x)),
                 outputs = vectors_of(plan, down.hop, across.hop);
    const double sums = plan->is_separable ? vectors_of(plan, down.hop, across.hop + reach_of(x)) *
                                                     (double)(SUM_COST + y.taps * TAP_COST) +
                                                 outputs * cost_along_line(plan) + (double)down.hop * ROW_COST
                                           : outputs * (double)(SUM_COST + y.taps * x.taps * TAP_COST);
    plan->cost =
        (double)(down.tiles * across.tiles) * (sums + inputs * COPY_COST + (double)down.window * ROW_COST);
}

static void plan_sums(tile_plan *plan) {
    const size_t rows = plan->problem.axis[TILE_Y].taps, columns = plan->problem.axis[TILE_X].taps;
    double factors[2 * MAX_SUMMED_TAPS];
    plan->is_separable = (rows * columns > rows + columns + SEPARATION_TAPS || is_square(plan, true)) &&
                         rows + columns <= MAX_SUMMED_TAPS && ceria__separate_kernel(&plan->problem, factors);
    if (plan->is_separable || rows * columns <= MAX_SUMMED_TAPS)
        (is_signal(&plan->problem) ? plan_signal_sums : plan_picture_sums)(plan);
    plan->cost *= (double)plan->problem.batch;
}

/* ---- Spectra ---- */

static void add_stage(window_transform *transform, size_t radix) {
    const size_t stage = transform->stage_count++;
    const size_t group = stage ? transform->stages[stage - 1].part : transform->points;
    transform->stages[stage] = (window_stage){.radix = radix, .part = group / radix};
}

/* Counts the stages of each radix that split a number of points. */
static void count_stages(size_t points, bool has_large_radices, size_t counts[MOST_RADIX + 1]) {
    size_t twos = 0, threes = 0, fives = 0;
    for (size_t rest = points; rest > 1;) {
        ++*(rest % 2 == 0 ? &twos : rest % 3 == 0 ? &threes : &fives);
        rest = rest % 2 == 0 ? rest / 2 : rest % 3 == 0 ? rest / 3 : rest / 5;
    }
    if (has_large_radices) { /* but none that leaves a stage of radix 2 */
        counts[10] = smaller(fives, twos);
        twos -= counts[10];
        fives -= counts[10];
        for (; threes && twos >= 2 && (twos != 3 || threes > 1); threes--, twos -= 2)
            counts[12]++;
        for (; twos >= 3 && twos != 4 && (twos != 3 || !threes); twos -= 3)
            counts[8]++;
    }
    counts[6] = twos % 2 && threes;
    counts[5] = fives;
    counts[4] = twos / 2;
    counts[3] = threes - counts[6];
    counts[2] = twos % 2 - counts[6];
}

/* The first stage reads and writes the arrays, and the largest radix hides that best. But in a large window,
 * more than four rows at round distances would crowd a cache set. */
static window_transform design_transform(const tile_plan *plan, size_t points) {
    static const uint8_t order[] = {4, 6, 5, 3, 2, 8, 10, 12};
    const bool is_wide = vector_bytes(plan) == 64;
    const bool is_small =
        is_signal(&plan->problem) && 4 * points * vector_bytes(plan) <= ceria_get_machine()->l1_bytes;
    window_transform transform = {.points = points};
    size_t counts[MOST_RADIX + 1] = {0};
    if (is_wide && !is_small && points % 16 == 0)
        add_stage(&transform, 4);
    count_stages((transform.stage_count ? points / 4 : points) / 4, is_wide, counts);
    for (size_t radix = MOST_RADIX; is_wide && is_small && !transform.stage_count; radix--) {
        if (counts[radix]) {
            counts[radix]--;
            add_stage(&transform, radix);
        }
    }
    for (size_t i = 0; i < sizeof order; i++)
        for (size_t left = counts[order[i]]; left > 0; left--)
            add_stage(&transform, order[i]);
    add_stage(&transform, 4);
    return transform;
}

/* Has no tiles if the window is too short. */
static tile_cut cut_windows(tile_axis axis, bool has_zeros, size_t window, size_t step) {
    /* In a window that has all of the input, the zeros before it also serve as those after it. */
    const size_t reach = reach_of(axis);
    if (has_zeros && window > reach && window >= axis.lead + axis.in &&
        window + axis.lead >= axis.out + reach)
        return (tile_cut){window, axis.out, 1};
    if (window >= axis.out + reach)
        return (tile_cut){window, axis.out, 1};
    const size_t hop = window > reach ? (window - reach) / step * step : 0;
    return (tile_cut){window, hop, hop ? divide_up(axis.out, hop) : 0};
}

/* Lists the cuts that are worth a look. Windows are multiples of `unit`, and hops of `step`. */
static size_t list_cuts(const tile_plan *plan, tile_axis axis, size_t unit, size_t step, tile_cut *cuts) {
    static const uint8_t odd_parts[] = {1, 3, 5, 9, 15};
    const size_t longest = MAX_TILE_BYTES / real_bytes(plan->problem.precision);
    size_t count = 0;
    for (size_t i = 0; i < sizeof odd_parts; i++) {
        for (size_t window = odd_parts[i] * unit; window <= longest && count < MAX_CHOICES; window *= 2) {
            const tile_cut cut = cut_windows(axis, plan->problem.edges == CERIA_EDGES_ZERO, window, step);
            if (cut.tiles)
                cuts[count++] = cut;
            if (cut.tiles == 1 || cut.hop > 32 * greatest(reach_of(axis), 8))
                break;
        }
    }
    return count;
}

#define COST_ENTRY(radix, outer, inner, cost) [radix] = (cost),

static double cost_of_spectra(const tile_plan *plan, tile_cut down, tile_cut across) {
    static const uint8_t stage_costs[] = {WINDOW_RADICES(COST_ENTRY)};
    const size_t points = down.window * across.window / (2 * plan->isa.lanes);
    const size_t bytes = points * 2 * vector_bytes(plan), all_bytes = bytes * plan->planes;
    const bool signal = is_signal(&plan->problem);
    if (all_bytes > MAX_TILE_BYTES || points < 8 ||
        (!signal && points % 16)) /* a picture starts with radix 4 */
        return INFINITY;
    const window_transform transform = design_transform(plan, points);

    double each =
        TURN_COST + SPILL_COST * fmax(0, log2(3 * (double)bytes / (double)ceria_get_machine()->l1_bytes));
    for (size_t i = 0; i + 1 < transform.stage_count; i++)
        each += stage_costs[transform.stages[i].radix];
    const double copy =
        vectors_of(plan, down.window, across.window) * COPY_COST + (double)down.window * ROW_COST;
    const double split = plan->planes > 1 ? copy : 0;
    const double cost =
        (double)plan->planes * (TILE_COST + (double)points * each + (signal ? 0 : copy) + split);
    /* Windows at the edges are copied in. */
    const size_t count = down.tiles * across.tiles * plan->problem.batch;
    const size_t inner = (signal ? down.tiles : down.tiles - smaller(down.tiles, 2)) *
                         (across.tiles - smaller(across.tiles, 2)) * plan->problem.batch;
    /* The choice may not depend on the workers. An idle one of two counts as half lost. */
    return ((double)count + (cost > SHARED_COST && count % 2 ? 0.5 : 0)) * cost +
           (double)(count - inner) * copy;
}

static void plan_spectra(tile_plan *plan) {
    const tile_axis y = plan->problem.axis[TILE_Y], all = plan->problem.axis[TILE_X];
    const size_t planes = plan->planes = plan->problem.separates_channels ? all.spacing : 1;
    const tile_axis x = {all.in / planes, all.out / planes, all.taps, all.spacing / planes,
                         all.lead / planes};
    const size_t lanes = plan->isa.lanes;
    const bool signal = is_signal(&plan->problem);
    tile_cut downs[MAX_CHOICES] = {{1, 1, y.out}}, acrosses[MAX_CHOICES];
    const size_t down_count = signal ? 1 : list_cuts(plan, y, 8, 1, downs);
    const size_t across_count = list_cuts(plan, x, signal ? 8 * lanes : lanes, signal ? lanes : 1, acrosses);
    for (size_t i = 0; i < down_count * across_count; i++) {
        const tile_cut down = downs[i / across_count], across = acrosses[i % across_count];
        const double cost = cost_of_spectra(plan, down, across);
        if (cost < plan->cost) {
            plan->cost = cost;
            plan->method = BY_SPECTRA;
            plan->cut[TILE_Y] = down;
            plan->cut[TILE_X] = across;
        }
    }
    if (plan->method != BY_SPECTRA)
        return;
    enum { WAY_BYTES = 4096, GAP_BYTES = 1024 + 64 };
    const size_t bytes = real_bytes(plan->problem.precision);
    const size_t half = plan->cut[TILE_Y].window * plan->cut[TILE_X].window / 2;
    plan->transform = design_transform(plan, half / lanes);
    plan->transform.block_points = ceria_get_machine()->l1_bytes / 2 / (2 * vector_bytes(plan));
    /* The gap keeps the two halves out of each other's cache sets. */
    plan->transform.half = half + (half * bytes >= WAY_BYTES ? GAP_BYTES / bytes : 0);
    plan->cut[TILE_X].hop *= planes;
    plan->plane_pitch = plan->transform.half + half + (planes > 1 ? GAP_BYTES / bytes : 0);
    plan->scratch_bytes = planes * (plan->plane_pitch + run_length(plan)) * bytes;
}

#define FUNCTIONS_OF(suffix)                                                                                 \
    { ceria__sum_signals_##suffix, ceria__sum_picture_##suffix, ceria__filter_tiles_##suffix }
#define FUNCTIONS_ENTRY(isa, lanes) {FUNCTIONS_OF(isa##_4), FUNCTIONS_OF(isa##_8)},

void ceria__plan_tiles(tile_plan *plan, const tile_problem *problem) {
    static tile_function *const functions[][2][3] = {INSTRUCTION_SETS(FUNCTIONS_ENTRY)};
    const tile_axis y = problem->axis[TILE_Y], x = problem->axis[TILE_X];
    *plan = (tile_plan){.problem = *problem, .cost = INFINITY};
    const size_t floats_in_real = real_bytes(problem->precision) / sizeof(float);
    plan->isa = choose_instruction_set(x.out * floats_in_real / (is_signal(problem) ? 2 : 1));
    plan->isa.lanes /= floats_in_real;
    plan->prefetches =
        y.in * x.in * problem->in_bytes + y.out * x.out * problem->out_bytes > last_cache_bytes();
    if (!problem->is_complex)
        plan_sums(plan);
    plan_spectra(plan);
    plan->run = functions[plan->isa.index][problem->precision][plan->method];
}
