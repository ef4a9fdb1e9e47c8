/* Chooses a pass's route by the transforms' cost model, and lists its steps. */
#include "plan.h"

#include <math.h>

enum {
    MOVE_COST = 95,           /* of a point's way into or out of the lanes, */
    EDGE_COST = 25,           /* or of the same within a fused stage */
    SCATTER_COST = 110,       /* or of the same value by value */
    FLAT_COST = 70,           /* of a point's twiddle and transposition: on its way to memory, */
    TURN_COST = 140,          /* or in a trip of their own */
    POINTWISE_COST = 120,     /* of a point's worth of values, in a step of its own */
    UNTANGLE_COST = 280,      /* the same, for bins that are not aligned */
    PARTIAL_COST = 250,       /* for each lane, if the last of those bins do not fill a vector */
    SPILL_COST = 80,          /* of a point, when a line is larger than near_bytes() */
    STEP_COST = 600,          /* of starting a step */
    GROUP_COST = 600,         /* and of starting a group of lines */
    LANE_COST = 50,           /* of finding a row's place, */
    GATHER_COST = 28,         /* and of each value that moves alone */
    MAX_LINE_BYTES = 8 << 20, /* in lanes, unless the pass has no other route */
    LEAST_RUN_BYTES = 256,    /* taken from a row at each visit */
    BEST_RUN_BYTES = 1024,
    ENOUGH_UNITS = 16,
    UNIT_BYTES = 16 << 10, /* of short lines, which share the cost of starting */
    POINTS_IN_INDEX = 512,
    SHORT_LENGTH = 8192
};

static size_t point_bytes(const cpu_axis *plan) {
    return 2 * plan->isa.lanes * real_bytes(plan->pass.precision);
}

#define RADIX_BIT(radix, outer, inner) | 1U << (radix)
static const uint32_t EDGE_BITS = 0 EDGE_RADICES(RADIX_BIT), FLAT_BITS = 0 FLAT_RADICES(RADIX_BIT);

/* The radices that can take columns whose values are `stride` complex values apart, or none for a stride of
 * 0. When all of a butterfly's rows come from far into one cache set, there must be no more of them than it
 * has ways. */
static uint32_t edge_radices(const cpu_axis *plan, size_t length, size_t stride) {
    const ceria_machine *const machine = ceria_get_machine();
    const uint32_t all = stride ? EDGE_BITS : 0;
    const size_t bytes = length * stride * 2 * real_bytes(plan->pass.precision);
    return bytes < near_bytes() || bytes % (machine->l2_bytes / machine->l2_ways)
               ? all
               : all & ((2U << smaller(machine->l2_ways, 16)) - 1);
}

static void plan_fft(const cpu_axis *plan, fft_plan *fft, size_t length, size_t in_stride,
                     size_t out_stride) {
    ceria__plan_fft(fft, (fft_needs){length, plan->isa.lanes, real_bytes(plan->pass.precision),
                                     .first_radices = edge_radices(plan, length, in_stride),
                                     .last_radices = edge_radices(plan, length, out_stride)});
}

static bool has_edge(const fft_plan *fft, size_t level) {
    return fft->method == FFT_DIRECT && level < fft->stages.count && fft->stages.stage[level].radix < 32 &&
           EDGE_BITS >> fft->stages.stage[level].radix & 1;
}

static bool can_fuse_first(const fft_plan *fft) {
    return has_edge(fft, 0);
}

static bool can_fuse_last(const fft_plan *fft) {
    return has_edge(fft, fft->stages.count - 1);
}

static double cost_of_lines(const cpu_axis *plan, const fft_plan *fft, size_t lines, double moves) {
    const double spill = fft->slots * point_bytes(plan) > near_bytes() ? SPILL_COST * (double)fft->slots : 0;
    return STEP_COST +
           (double)divide_up(lines, plan->isa.lanes) * (GROUP_COST * (fft->stages.count > 1 ? 1 : 0.4) +
                                                        fft->cost + moves * (double)fft->length + spill);
}

static double move_cost(bool is_fused) {
    return is_fused ? EDGE_COST : MOVE_COST;
}

void ceria__divide_sweep(const cpu_axis *plan, line_sweep *lines) {
    const size_t lanes = plan->isa.lanes, bytes = point_bytes(plan),
                 runs = lines->loops[1].count * lines->loops[2].count;
    lines->prefetches = (plan->route == ROUTE_MATRIX ? lines_of(plan->pass.loops) : 1) *
                            lines_of(lines->loops) * lines->fft.length * bytes / lanes >
                        near_bytes();
    const bool is_across_rows = lines->in.stride > lines->in.width || lines->out.stride > lines->out.width;
    /* Longer runs of a row come faster from memory, but leave fewer units to share. */
    const size_t line_bytes = lines->group_points * bytes,
                 run_bytes = lines->in.width == 1 || lines->out.width == 1 ? bytes / 2 : bytes;
    /* Cosine transforms gain more from them where the rows share a few cache sets. */
    const bool is_crowded =
        plan->pass.kind == AXIS_COSINE && lines->in.stride * run_bytes / lanes % BEST_RUN_BYTES == 0;
    const size_t least_run = LEAST_RUN_BYTES
                             << (is_crowded && lines->loops[0].count / lanes >= (size_t)4 * ENOUGH_UNITS);
    const size_t wide = greatest(smaller(least_run / run_bytes, 4 * near_bytes() / line_bytes),
                                 smaller(smaller(BEST_RUN_BYTES / run_bytes, near_bytes() / 2 / line_bytes),
                                         lines_of(lines->loops) / lanes / ENOUGH_UNITS));
    lines->groups =
        greatest(is_across_rows && (lines->prefetches || is_crowded) ? wide : 1,
                 divide_up(UNIT_BYTES / bytes, greatest(lines->fft.slots, lines->group_points - 2)));
    lines->whole_groups = lines->loops[0].count / lanes;
    lines->groups = greatest(smaller(lines->groups, lines->whole_groups), 1);
    lines->units_in_run = divide_up(lines->whole_groups, lines->groups);
    /* Joined columns move value by value. A filter's groups each have their factors, so they do not join. */
    const size_t joined = plan->pass.kind == AXIS_FILTER ? 1 : lanes, rest = lines->loops[0].count % lanes;
    const bool has_columns = lines->loops[0].in == lines->in.width || lines->loops[0].out == lines->out.width;
    lines->overlaps =
        rest && lines->whole_groups && (runs == 1 || joined == 1 || (has_columns && 2 * rest > lanes));
    const size_t left = lines->overlaps ? 0 : rest;
    lines->joined_runs = joined;
    lines->units_in_join = joined * lines->units_in_run + divide_up(joined * left, lanes);
    lines->units = runs / joined * lines->units_in_join + runs % joined * lines->units_in_run +
                   divide_up(runs % joined * left, lanes);
}

/* One more slot is for the last bin of a real line. An odd number keeps groups in different cache sets. */
static void divide_sweep(const cpu_axis *plan, line_sweep *lines) {
    lines->group_points = (lines->fft.slots + 1) | 1;
    ceria__divide_sweep(plan, lines);
}

static size_t unit_bytes(const cpu_axis *plan, const line_sweep *lines) {
    return (lines->groups + lines->overlaps) * lines->group_points * point_bytes(plan);
}

static void add_step(cpu_axis *plan, step_kind kind, area from, area to, size_t units,
                     size_t points_in_unit) {
    plan->steps[plan->step_count++] =
        (step){kind, from, to, units, divide_up(POINTS_IN_INDEX, points_in_unit)};
}

static void add_sweep(cpu_axis *plan, step_kind kind, area from, area to, const line_sweep *lines) {
    add_step(plan, kind, from, to, lines->units, lines->groups * lines->group_points);
}

static void add_pointwise(cpu_axis *plan, step_kind kind, area from, area to, size_t values) {
    add_step(plan, kind, from, to, divide_up(values, VALUES_IN_UNIT), VALUES_IN_UNIT / plan->isa.lanes);
}

/* What a group pays on one side besides MOVE_COST. Rows move in whole vectors, unless they are shorter. */
static double cost_of_rows(const cpu_axis *plan, const port *side, size_t distance) {
    const size_t lanes = plan->isa.lanes;
    if (distance == side->width)
        return 0;
    const bool moves_vectors = side->stride == side->width && side->count >= lanes;
    return (double)(LANE_COST * lanes + (moves_vectors
                                             ? (round_up(side->count, lanes) - side->count) * MOVE_COST / 2
                                             : side->count / side->width * lanes * GATHER_COST));
}

static void plan_lanes(cpu_axis *plan) {
    const axis_pass *const pass = &plan->pass;
    line_sweep *const lines = &plan->first;
    const size_t in = in_width(pass), out = out_width(pass);
    const bool is_plain = pass->kind == AXIS_FORWARD || pass->kind == AXIS_INVERSE;
    const bool takes_columns = is_plain && pass->loops[0].in == 1 && pass->in_count == pass->length;
    const bool gives_columns = is_plain && pass->loops[0].out == 1 && pass->out_count == pass->length;
    plan_fft(plan, &lines->fft, plan->complex_length, takes_columns * pass->in_stride,
             gives_columns * pass->out_stride);
    lines->in = (port){pass->in_count * in, in, pass->in_stride * in, .scale = 1};
    lines->out = (port){pass->out_count * out, out, pass->out_stride * out, .scale = pass->scale};
    plan->factors = (port){2 * pass->length, 2, 2 * pass->factor_stride, .scale = 1};
    size_t factor_runs = 1;
    for (size_t i = 0; i < AXIS_LOOPS; i++) {
        const axis_loop loop = pass->loops[i];
        lines->loops[i] = (axis_loop){loop.count, loop.in * in, loop.out * out, 2 * loop.factors};
        factor_runs *= i > 0 && loop.factors ? loop.count : 1;
    }
    divide_sweep(plan, lines);
    plan->scratch_bytes = unit_bytes(plan, lines);
    lines->out.is_fused = gives_columns && can_fuse_last(&lines->fft);
    lines->in.is_fused =
        takes_columns && can_fuse_first(&lines->fft) && lines->fft.stages.count > lines->out.is_fused;
    plan->cost = cost_of_lines(plan, &lines->fft, lines_of(pass->loops),
                               move_cost(lines->in.is_fused) + move_cost(lines->out.is_fused) +
                                   (is_halved(pass) ? MOVE_COST : 0));
    plan->cost += (double)(1 + divide_up(lines_of(pass->loops), plan->isa.lanes)) *
                  (cost_of_rows(plan, &lines->in, lines->loops[0].in) +
                   cost_of_rows(plan, &lines->out, lines->loops[0].out));
    if (is_plain || is_real_kind(pass->kind)) {
        add_sweep(plan, STEP_LINES, AREA_IN, AREA_OUT, lines);
        return;
    }
    plan->cost *= 2;
    plan->factor_bytes = factor_runs * divide_up(pass->loops[0].count, plan->isa.lanes) *
                         lines->group_points * point_bytes(plan);
    add_sweep(plan, STEP_FILTER, AREA_IN, AREA_OUT, lines);
}

typedef struct matrix {
    size_t rows, columns;
    double cost;
} matrix;

static bool is_flat(const cpu_axis *plan, size_t rows, const fft_plan *across) {
    const size_t lanes = plan->isa.lanes, columns = across->length;
    const bool has_runs_of_slots = columns % lanes == 0 || across->method == FFT_DIRECT;
    return rows < 32 && FLAT_BITS >> rows & 1 && rows >= lanes && has_runs_of_slots &&
           divide_up(columns, lanes) * rows * point_bytes(plan) <= ceria_get_machine()->l2_bytes;
}

static bool has_flat_matrix(const cpu_axis *plan) {
    return plan->route == ROUTE_MATRIX && is_flat(plan, plan->first.fft.length, &plan->second.fft);
}

static void plan_matrix(const cpu_axis *plan, size_t rows, size_t columns, fft_plan *down, fft_plan *across) {
    plan_fft(plan, across, columns, 0, rows < plan->isa.lanes ? 0 : rows);
    plan_fft(plan, down, rows, is_flat(plan, rows, across) ? 0 : columns, 0);
}

static void consider_matrix(const cpu_axis *plan, size_t rows, size_t columns, matrix *best) {
    const size_t lanes = plan->isa.lanes;
    if (greatest(rows, columns) > FFT_MAX_LENGTH || columns < lanes || 2 * rows <= lanes)
        return;
    fft_plan down, across;
    plan_matrix(plan, rows, columns, &down, &across);
    double cost =
        cost_of_lines(plan, &across, rows, rows < lanes ? SCATTER_COST : move_cost(can_fuse_last(&across)));
    if (is_flat(plan, rows, &across))
        cost += (double)divide_up(columns, lanes) *
                (down.cost + (double)(EDGE_COST * rows + FLAT_COST * round_up(rows, lanes)));
    else
        cost += cost_of_lines(plan, &down, columns,
                              move_cost(can_fuse_first(&down)) +
                                  TURN_COST * (double)round_up(rows, lanes) / (double)rows);
    if (cost < best->cost)
        *best = (matrix){rows, columns, cost};
}

/* Tries the shapes whose columns are one butterfly, and the few that are nearest to square. */
static matrix cheapest_matrix(const cpu_axis *plan, size_t length) {
    matrix best = {.cost = INFINITY};
    for (size_t rows = 5; rows <= 16; rows++)
        if (length % rows == 0 &&
            length * point_bytes(plan) <= ceria_get_machine()->l2_bytes * plan->isa.lanes)
            consider_matrix(plan, rows, length / rows, &best);
    size_t tries = 8;
    for (size_t side = (size_t)sqrt((double)length); side > 1 && tries > 0; side--) {
        if (length % side)
            continue;
        consider_matrix(plan, side, length / side, &best);
        consider_matrix(plan, length / side, side, &best);
        tries--;
    }
    return best;
}

static void lay_out_matrix(cpu_axis *plan, matrix shape) {
    const size_t lanes = plan->isa.lanes;
    line_sweep *const columns = &plan->first, *const rows = &plan->second;
    plan_matrix(plan, shape.rows, shape.columns, &columns->fft, &rows->fft);
    columns->in = (port){2 * shape.rows, 2, 2 * shape.columns, .scale = 1};
    rows->out = (port){2 * shape.columns, 2, 2 * shape.rows, .scale = 1};
    for (size_t i = 0; i < AXIS_LOOPS; i++) {
        columns->loops[i] = (axis_loop){i ? 1 : shape.columns, 2, 2, 0};
        rows->loops[i] = (axis_loop){i ? 1 : shape.rows, 2, 2, 0};
    }
    columns->in.is_fused = can_fuse_first(&columns->fft);
    rows->out.is_fused = can_fuse_last(&rows->fft);
    divide_sweep(plan, columns);
    divide_sweep(plan, rows);
    plan->scratch_bytes = unit_bytes(plan, columns);
    if (has_flat_matrix(plan)) {
        plan->scratch_bytes = (rows->whole_groups + rows->overlaps) * rows->group_points * point_bytes(plan);
        /* Its step fetches whole lines, which the processor does as well by itself from a cache. */
        rows->prefetches = false;
        columns->prefetches &=
            plan->pass.is_of_slab ||
            lines_of(plan->pass.loops) * shape.rows * shape.columns * point_bytes(plan) / lanes > far_bytes();
    }
    const bool is_chirped = plan->padded_length != plan->complex_length;
    columns->in.is_backwards = rows->out.is_backwards = is_inverse_kind(plan->pass.kind) && !is_chirped;
    rows->out.scale = is_chirped ? 1 : scale_of_complex(&plan->pass);
    plan->fine_groups = divide_up(shape.columns, lanes);
    if (plan->fine_groups * shape.rows * point_bytes(plan) > ceria_get_machine()->l2_bytes)
        plan->fine_groups = 1;
}

static bool has_one_step(const cpu_axis *plan) {
    return plan->route == ROUTE_INTERLEAVED || has_flat_matrix(plan);
}

static void add_transform(cpu_axis *plan, area from, area to) {
    if (has_one_step(plan)) {
        add_step(plan, plan->route == ROUTE_MATRIX ? STEP_FLAT : STEP_INTERLEAVED, from, to, 1,
                 divide_up(plan->padded_length, plan->isa.lanes));
        return;
    }
    add_sweep(plan, STEP_COLUMNS, from, AREA_BLOCKS, &plan->first);
    add_sweep(plan, STEP_ROWS, AREA_BLOCKS, to, &plan->second);
}

static void add_complex_transform(cpu_axis *plan, area from, area to) {
    const size_t padded = plan->padded_length;
    if (padded == plan->complex_length) {
        add_transform(plan, from, to);
        return;
    }
    add_pointwise(plan, STEP_CHIRP, from, AREA_PADDED, padded);
    add_transform(plan, AREA_PADDED, AREA_PADDED);
    add_pointwise(plan, STEP_RESPONSE, AREA_PADDED, AREA_PADDED, padded);
    add_transform(plan, AREA_PADDED, AREA_PADDED);
    add_pointwise(plan, STEP_UNCHIRP, AREA_PADDED, to, plan->complex_length);
}

static size_t whole_input(const axis_pass *pass) {
    return pass->kind == AXIS_REAL_INVERSE ? pass->length / 2 + 1 : pass->length;
}

/* Whether a line must be copied to make it whole and its values adjacent. */
static bool needs_packing(const axis_pass *pass) {
    return pass->in_stride != 1 || pass->in_count != whole_input(pass);
}

static bool needs_unpacking(const axis_pass *pass) {
    return pass->out_stride != 1 ||
           pass->out_count != (pass->kind == AXIS_REAL_FORWARD ? pass->length / 2 + 1 : pass->length);
}

static void list_steps_of_line(cpu_axis *plan) {
    const axis_pass *const pass = &plan->pass;
    const bool widens = is_real_kind(pass->kind) && !is_halved(pass) && !transforms_reals(plan);
    const bool packs = widens || needs_packing(pass), unpacks = widens || needs_unpacking(pass);
    const size_t pairs_of_bins = plan->complex_length / 2;
    area from = packs ? AREA_PACKED : AREA_IN;
    const area to = unpacks ? AREA_PACKED : AREA_OUT;
    if (packs)
        add_pointwise(plan, STEP_PACK, AREA_IN, from, is_halved(pass) ? whole_input(pass) : pass->length);
    if (untangles_in_a_step(plan) && pass->kind == AXIS_REAL_INVERSE) {
        add_pointwise(plan, STEP_UNTANGLE, from, to, pairs_of_bins);
        from = to;
    }
    add_complex_transform(plan, from, to);
    if (untangles_in_a_step(plan) && pass->kind == AXIS_REAL_FORWARD)
        add_pointwise(plan, STEP_UNTANGLE, to, to, pairs_of_bins);
    if (unpacks)
        add_pointwise(plan, STEP_UNPACK, to, AREA_OUT, pass->out_count);

    const size_t padded = plan->padded_length, value = 2 * real_bytes(pass->precision);
    arena work = {0};
    arena_take(&work,
               has_one_step(plan)
                   ? 0
                   : divide_up(plan->first.fft.length, plan->isa.lanes) * plan->second.group_points,
               point_bytes(plan));
    plan->area_at[AREA_PADDED] = work.used;
    arena_take(&work, padded == plan->complex_length ? 0 : padded, value);
    plan->area_at[AREA_PACKED] = work.used;
    arena_take(&work, packs || unpacks ? plan->complex_length + 1 : 0, value);
    plan->work_bytes = work.used;
}

/* How a line's complex transform would be done. */
typedef struct line_method {
    size_t length;
    double cost;
    matrix shape;
    interleaved_plan interleaved; /* if it has stages */
} line_method;

/* Fetching a long line ahead pushes its neighbour out of the first-level cache, which only pays if it comes
 * from memory. A slab fetches the next slab instead. */
static bool gains_by_prefetching(const axis_pass *pass, size_t line_bytes) {
    const size_t cache = ceria_get_machine()->l1_bytes;
    return 2 * lines_of(pass->loops) * line_bytes >
           (6 * line_bytes < cache && !pass->is_of_slab ? cache : last_cache_bytes());
}

static line_method interleaved_method(const cpu_axis *plan, axis_kind kind, size_t length, double scale) {
    const axis_pass *const pass = &plan->pass;
    const size_t bytes = real_bytes(pass->precision);
    line_method method = {.length = is_real_kind(kind) ? plan->complex_length : length};
    const bool is_alone =
        length == pass->length && kind == pass->kind && !needs_packing(pass) && !needs_unpacking(pass);
    const size_t count = is_alone ? pass->loops[0].count : 1;
    ceria__plan_interleaved(
        &method.interleaved,
        (interleaved_needs){kind, plan->isa, bytes, length, scale, .count = count,
                            .in_distance = pass->loops[0].in * in_width(pass) * bytes,
                            .out_distance = pass->loops[0].out * out_width(pass) * bytes,
                            .prefetches =
                                count > 1 && gains_by_prefetching(pass, method.length * 2 * bytes)});
    method.cost = method.interleaved.cost / (double)count;
    return method;
}

static line_method cheapest_method(const cpu_axis *plan, axis_kind kind, size_t length, double scale) {
    const line_method interleaved = interleaved_method(plan, kind, length, scale);
    const matrix shape = cheapest_matrix(plan, length);
    return shape.cost < interleaved.cost ? (line_method){length, shape.cost, .shape = shape} : interleaved;
}

/* The transform of Bluestein's convolution. Its errors count three times, so no interleaved length has two
 * threes, whose constants' rounding would add up. */
static line_method cheapest_padded_method(const cpu_axis *plan) {
    static const uint8_t odd_parts[] = {1, 3, 5, 7, 15, 25, 35};
    const size_t least = 2 * plan->complex_length - 1, lanes = plan->isa.lanes;
    const size_t for_matrix = ceria__fft_good_length(least, lanes * lanes);
    const matrix shape = cheapest_matrix(plan, for_matrix);
    line_method best = {for_matrix, shape.cost, .shape = shape};
    for (size_t i = 0; i < sizeof odd_parts && least / 2 < SHORT_LENGTH; i++) {
        size_t length = odd_parts[i] * lanes;
        while (length < least)
            length *= 2;
        const line_method other = interleaved_method(plan, AXIS_FORWARD, length, 1);
        best = other.cost < best.cost ? other : best;
    }
    return best;
}

/* Tries a complex transform, Bluestein's two longer ones, and a real transform. */
static line_method choose_method(const cpu_axis *plan) {
    const axis_pass *const pass = &plan->pass;
    const size_t length = plan->complex_length, lanes = plan->isa.lanes;
    line_method best = cheapest_method(plan, is_inverse_kind(pass->kind) ? AXIS_INVERSE : AXIS_FORWARD,
                                       length, scale_of_complex(pass));
    const double pointwise = 3 * (STEP_COST + POINTWISE_COST * 2 * (double)length / (double)lanes);
    if (best.cost > 2 * pointwise) {
        line_method chirped = cheapest_padded_method(plan);
        chirped.cost = 2 * chirped.cost + pointwise;
        best = chirped.cost < best.cost ? chirped : best;
    }
    if (!is_real_kind(pass->kind))
        return best;
    /* Packing makes a real line of odd length complex. */
    best.cost +=
        5 * STEP_COST + (is_halved(pass) ? UNTANGLE_COST : POINTWISE_COST) * (double)length / (double)lanes;
    best.cost += is_halved(pass) && length / 2 % lanes ? (double)(PARTIAL_COST * lanes) : 0;
    if (!is_halved(pass) && (needs_packing(pass) || needs_unpacking(pass)))
        return best;
    const line_method fused = interleaved_method(plan, pass->kind, pass->length, pass->scale);
    return fused.cost < best.cost ? fused : best;
}

/* Strided lines are copied one by one, which takes a cache line for each value. */
static double cost_of_copies(const cpu_axis *plan) {
    const axis_pass *const pass = &plan->pass;
    const double length = (double)plan->complex_length, lanes = (double)plan->isa.lanes;
    return (needs_packing(pass) ? STEP_COST + POINTWISE_COST * length / (pass->in_stride > 1 ? 1 : 3 * lanes)
                                : 0) +
           (needs_unpacking(pass)
                ? STEP_COST + POINTWISE_COST * length / (pass->out_stride > 1 ? 1 : 3 * lanes)
                : 0);
}

static void plan_line_by_line(cpu_axis *plan) {
    const line_method method = choose_method(plan);
    const size_t lines = lines_of(plan->pass.loops);
    plan->cost = (method.cost + cost_of_copies(plan)) * (double)lines;
    if (isinf(plan->cost))
        return;
    plan->padded_length = method.length;
    plan->interleaved = method.interleaved;
    plan->scratch_bytes = method.interleaved.scratch_bytes;
    plan->route = method.interleaved.stage_count ? ROUTE_INTERLEAVED : ROUTE_MATRIX;
    if (plan->route == ROUTE_MATRIX)
        lay_out_matrix(plan, method.shape);
    list_steps_of_line(plan);
    plan->steps_take_one_line = plan->step_count > 1;
    if (!plan->steps_take_one_line)
        plan->steps[0].units = lines;
}

static bool has_adjacent_columns(const axis_pass *pass) {
    return (pass->kind == AXIS_FORWARD || pass->kind == AXIS_INVERSE) && pass->loops[0].in == 1 &&
           pass->loops[0].out == 1 && pass->in_count == pass->length && pass->out_count == pass->length;
}

static void plan_interleaved_columns(cpu_axis *plan) {
    const axis_pass *const pass = &plan->pass;
    const size_t bytes = real_bytes(pass->precision), runs = pass->loops[1].count * pass->loops[2].count;
    const size_t array_bytes = lines_of(pass->loops) * pass->length * 2 * bytes;
    plan->cost = INFINITY;
    /* Only the lanes fetch columns ahead, which an array in memory needs. */
    if (!has_adjacent_columns(pass) || 2 * pass->loops[0].count < plan->isa.lanes ||
        array_bytes > last_cache_bytes())
        return;
    ceria__plan_interleaved(&plan->interleaved,
                            (interleaved_needs){pass->kind, plan->isa, bytes, pass->length, pass->scale,
                                                .is_columns = true, pass->loops[0].count,
                                                pass->in_stride * 2 * bytes, pass->out_stride * 2 * bytes,
                                                .is_far = array_bytes > near_bytes()});
    if (!plan->interleaved.stage_count)
        return;
    plan->route = ROUTE_INTERLEAVED;
    plan->cost = plan->interleaved.cost * (double)runs;
    plan->padded_length = pass->length;
    plan->scratch_bytes = plan->interleaved.scratch_bytes;
    add_step(plan, STEP_INTERLEAVED, AREA_IN, AREA_OUT, runs * units_in_run_of_columns(plan),
             divide_up(vectors_in_unit(plan) * pass->length, 2));
}

static void start_plan(cpu_axis *plan, const axis_pass *pass, size_t lines) {
    *plan = (cpu_axis){.pass = *pass, .complex_length = is_halved(pass) ? pass->length / 2 : pass->length};
    const size_t floats_in_real = real_bytes(pass->precision) / sizeof(float);
    plan->isa = choose_instruction_set(lines * floats_in_real);
    plan->isa.lanes /= floats_in_real;
}

/* Costs count vectors of any width alike. But the baseline has no fused multiply-add, and most processors
 * have fewer units for the widest vectors. The lanes' costs leave out the caches, which the others count. */
static double weighted_cost(const cpu_axis *plan) {
    static const double weights[] = {
        [CERIA_ISA_BASELINE] = 1.2, [CERIA_ISA_AVX2] = 1, [CERIA_ISA_AVX512] = 1.1};
    return plan->cost * weights[plan->isa.index] * (plan->route == ROUTE_LANES ? 1.25 : 1);
}

static void keep_cheaper(cpu_axis *plan, const cpu_axis *other) {
    if (weighted_cost(other) < weighted_cost(plan))
        *plan = *other;
}

void ceria__plan_axis(cpu_axis *plan, const axis_pass *pass) {
    start_plan(plan, pass, lines_of(pass->loops));
    const bool has_factors = pass->kind == AXIS_FILTER;
    const size_t length = plan->complex_length, line_bytes = length * point_bytes(plan);
    plan->cost = INFINITY;
    if (has_factors || line_bytes <= MAX_LINE_BYTES)
        plan_lanes(plan);
    if (has_factors || length < 2)
        return;

    /* A short line may fill narrower vectors better. */
    const bool has_many_columns = plan->first.in.is_fused && lines_of(pass->loops) >= plan->isa.lanes;
    for (size_t lanes = FFT_WIDEST_LANES, index = 1; index > 0;) {
        cpu_axis other;
        start_plan(&other, pass, lanes);
        plan_interleaved_columns(&other);
        if (isinf(other.cost) && !has_many_columns) {
            start_plan(&other, pass, lanes);
            plan_line_by_line(&other);
        }
        keep_cheaper(plan, &other);
        if (length < FFT_WIDEST_LANES && lanes < FFT_WIDEST_LANES) {
            start_plan(&other, pass, lanes);
            plan_lanes(&other);
            keep_cheaper(plan, &other);
        }
        index = length > SHORT_LENGTH ? 0 : other.isa.index;
        lanes = other.isa.lanes / 2;
    }
}
