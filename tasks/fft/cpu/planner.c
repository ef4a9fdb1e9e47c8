/* Chooses a pass's route by the transforms' cost model, and lists its steps. */
#include "plan.h"

#include <math.h>

enum {
    MOVE_COST = 95,           /* of a point's way into or out of the lanes, */
    EDGE_COST = 25,           /* or of the same within a fused stage */
    SCATTER_COST = 110,       /* or of the same value by value */
    TWIDDLE_COST = 30,        /* of a point's twiddle and transposition: in registers, */
    FLAT_COST = 70,           /* on its way to memory, */
    TURN_COST = 140,          /* or in a trip of their own */
    POINTWISE_COST = 120,     /* of a point's worth of values, in a step of its own */
    UNTANGLE_COST = 220,      /* the same, for bins that are not aligned */
    SPILL_COST = 80,          /* of a point, when a line is larger than near_bytes() */
    STEP_COST = 600,          /* of starting a step */
    GROUP_COST = 600,         /* and of starting a group of lines */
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
    ceria__fft_design(fft, (fft_needs){length, plan->isa.lanes, real_bytes(plan->pass.precision),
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
    lines->prefetches = (plan->is_long ? lines_of(plan->pass.loops) : 1) * lines_of(lines->loops) *
                            lines->fft.length * bytes / lanes >
                        near_bytes();
    const bool is_across_rows = lines->in.stride > lines->in.width || lines->out.stride > lines->out.width;
    /* Longer runs of a row come faster from memory, but leave fewer units to share. */
    const size_t line_bytes = lines->group_points * bytes;
    const size_t wide = greatest(smaller(LEAST_RUN_BYTES / bytes, 4 * near_bytes() / line_bytes),
                                 smaller(smaller(BEST_RUN_BYTES / bytes, near_bytes() / 2 / line_bytes),
                                         lines_of(lines->loops) / lanes / ENOUGH_UNITS));
    lines->groups =
        greatest(is_across_rows && lines->prefetches ? wide : 1,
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

/* STEP_COLUMNS stands for both general steps. */
static step_kind step_for_matrix(const cpu_axis *plan, size_t rows, const fft_plan *across) {
    const size_t lanes = plan->isa.lanes, columns = across->length;
    if (columns == lanes && lanes >= 4 && rows <= 16 && (rows == lanes || rows == 2 * lanes))
        return STEP_SQUARE;
    const bool has_runs_of_slots = columns % lanes == 0 || across->method == FFT_DIRECT;
    return rows < 32 && FLAT_BITS >> rows & 1 && rows >= lanes && has_runs_of_slots &&
                   divide_up(columns, lanes) * rows * point_bytes(plan) <= ceria_get_machine()->l2_bytes
               ? STEP_FLAT
               : STEP_COLUMNS;
}

static bool has_flat_matrix(const cpu_axis *plan) {
    return step_for_matrix(plan, plan->first.fft.length, &plan->second.fft) != STEP_COLUMNS;
}

static void plan_matrix(const cpu_axis *plan, size_t rows, size_t columns, fft_plan *down, fft_plan *across) {
    plan_fft(plan, across, columns, 0, rows < plan->isa.lanes ? 0 : rows);
    plan_fft(plan, down, rows, step_for_matrix(plan, rows, across) == STEP_COLUMNS ? columns : 0, 0);
}

static void consider_matrix(const cpu_axis *plan, size_t rows, size_t columns, matrix *best) {
    if (greatest(rows, columns) > FFT_MAX_LENGTH || columns < plan->isa.lanes || 2 * rows <= plan->isa.lanes)
        return;
    fft_plan down, across;
    plan_matrix(plan, rows, columns, &down, &across);
    const step_kind kind = step_for_matrix(plan, rows, &across);
    double cost = cost_of_lines(plan, &across, rows,
                                rows < plan->isa.lanes ? SCATTER_COST : move_cost(can_fuse_last(&across)));
    if (kind == STEP_COLUMNS)
        cost += cost_of_lines(plan, &down, columns,
                              move_cost(can_fuse_first(&down)) +
                                  TURN_COST * (double)round_up(rows, plan->isa.lanes) / (double)rows);
    else
        cost += (double)divide_up(columns, plan->isa.lanes) *
                    (down.cost + (double)(EDGE_COST * rows + (kind == STEP_FLAT ? FLAT_COST : TWIDDLE_COST) *
                                                                 round_up(rows, plan->isa.lanes))) -
                STEP_COST - (kind == STEP_SQUARE || across.stages.count > 1 ? GROUP_COST : 0);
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
    plan->fine_groups = divide_up(shape.columns, lanes);
    if (plan->fine_groups * shape.rows * point_bytes(plan) > ceria_get_machine()->l2_bytes)
        plan->fine_groups = 1;
}

static void add_matrix(cpu_axis *plan, area from, area to) {
    if (has_flat_matrix(plan)) {
        add_step(plan, step_for_matrix(plan, plan->first.fft.length, &plan->second.fft), from, to, 1,
                 plan->first.fft.length * plan->first.whole_groups);
        return;
    }
    add_sweep(plan, STEP_COLUMNS, from, AREA_BLOCKS, &plan->first);
    add_sweep(plan, STEP_ROWS, AREA_BLOCKS, to, &plan->second);
}

static void add_complex_transform(cpu_axis *plan, area from, area to) {
    const size_t padded = plan->first.fft.length * plan->second.fft.length;
    if (padded == plan->complex_length) {
        add_matrix(plan, from, to);
        return;
    }
    add_pointwise(plan, STEP_CHIRP, from, AREA_PADDED, padded);
    add_matrix(plan, AREA_PADDED, AREA_PADDED);
    add_pointwise(plan, STEP_RESPONSE, AREA_PADDED, AREA_PADDED, padded);
    add_matrix(plan, AREA_PADDED, AREA_PADDED);
    add_pointwise(plan, STEP_UNCHIRP, AREA_PADDED, to, plan->complex_length);
}

static void list_long_steps(cpu_axis *plan) {
    const axis_pass *const pass = &plan->pass;
    const size_t length = pass->length, bins = length / 2 + 1;
    const size_t whole_in = pass->kind == AXIS_REAL_INVERSE ? bins : length,
                 whole_out = pass->kind == AXIS_REAL_FORWARD ? bins : length;
    const bool is_odd_real = is_real_kind(pass->kind) && !is_halved(pass);
    const bool packs = is_odd_real || pass->in_stride != 1 || pass->in_count != whole_in;
    const bool unpacks = is_odd_real || pass->out_stride != 1 || pass->out_count != whole_out;
    const size_t pairs_of_bins = plan->complex_length / 2;
    area from = packs ? AREA_PACKED : AREA_IN;
    const area to = unpacks ? AREA_PACKED : AREA_OUT;
    if (packs)
        add_pointwise(plan, STEP_PACK, AREA_IN, from, is_odd_real ? length : whole_in);
    if (is_halved(pass) && pass->kind == AXIS_REAL_INVERSE) {
        add_pointwise(plan, STEP_UNTANGLE, from, to, pairs_of_bins);
        from = to;
    }
    add_complex_transform(plan, from, to);
    if (is_halved(pass) && pass->kind == AXIS_REAL_FORWARD)
        add_pointwise(plan, STEP_UNTANGLE, to, to, pairs_of_bins);
    if (unpacks)
        add_pointwise(plan, STEP_UNPACK, to, AREA_OUT, pass->out_count);

    const size_t padded = plan->first.fft.length * plan->second.fft.length,
                 value = 2 * real_bytes(pass->precision);
    arena work = {0};
    arena_take(&work,
               has_flat_matrix(plan)
                   ? 0
                   : divide_up(plan->first.fft.length, plan->isa.lanes) * plan->second.group_points,
               point_bytes(plan));
    plan->area_at[AREA_PADDED] = work.used;
    arena_take(&work, padded == plan->complex_length ? 0 : padded, value);
    plan->area_at[AREA_PACKED] = work.used;
    arena_take(&work, packs || unpacks ? plan->complex_length + 1 : 0, value);
    plan->work_bytes = work.used;
}

static void plan_long(cpu_axis *plan) {
    const size_t length = plan->complex_length;
    matrix shape = cheapest_matrix(plan, length);
    const size_t padded = ceria__fft_good_length(2 * length - 1, plan->isa.lanes * plan->isa.lanes);
    const double pointwise = 3 * (STEP_COST + POINTWISE_COST * (double)padded / (double)plan->isa.lanes);
    if (shape.cost > 2 * pointwise) {
        matrix chirped = cheapest_matrix(plan, padded);
        chirped.cost = 2 * chirped.cost + pointwise;
        shape = chirped.cost < shape.cost ? chirped : shape;
    }
    plan->is_long = true;
    plan->cost = shape.cost * (double)lines_of(plan->pass.loops);
    lay_out_matrix(plan, shape);
    list_long_steps(plan);
    plan->steps_take_one_line = plan->step_count > 1;
    if (!plan->steps_take_one_line)
        plan->steps[0].units = lines_of(plan->pass.loops);
}

static void start_plan(cpu_axis *plan, const axis_pass *pass, size_t lines) {
    *plan = (cpu_axis){.pass = *pass, .complex_length = is_halved(pass) ? pass->length / 2 : pass->length};
    const size_t floats_in_real = real_bytes(pass->precision) / sizeof(float);
    plan->isa = choose_instruction_set(lines * floats_in_real);
    plan->isa.lanes /= floats_in_real;
}

/* Adds what the long route costs besides its complex transforms. Strided lines are copied one by one, which
 * takes a cache line for each value. */
static double whole_cost_of_long(const cpu_axis *plan) {
    const axis_pass *const pass = &plan->pass;
    const double length = (double)plan->complex_length,
                 copies = (pass->in_stride > 1) + (pass->out_stride > 1);
    const double untangling =
        is_halved(pass) ? 2 * STEP_COST + UNTANGLE_COST * length / (double)plan->isa.lanes : 0;
    return plan->cost + (double)lines_of(pass->loops) * (untangling + copies * POINTWISE_COST * length);
}

void ceria__plan_axis(cpu_axis *plan, const axis_pass *pass) {
    start_plan(plan, pass, lines_of(pass->loops));
    const bool has_factors = pass->kind == AXIS_FILTER;
    const size_t length = plan->complex_length, line_bytes = length * point_bytes(plan);
    plan->cost = INFINITY;
    if (has_factors || line_bytes <= MAX_LINE_BYTES)
        plan_lanes(plan);
    if (has_factors || length < 16 || (plan->first.in.is_fused && lines_of(pass->loops) >= plan->isa.lanes))
        return;

    /* Both sides of a matrix should fill the lanes, so a short line may do better on narrower vectors. Those
     * also take less time each, since most processors have more units for them. */
    double least = plan->cost, weight = 1;
    for (size_t lanes = FFT_WIDEST_LANES, index = 1; index > 0; weight *= 0.65) {
        cpu_axis other;
        start_plan(&other, pass, lanes);
        plan_long(&other);
        other.cost = whole_cost_of_long(&other);
        if (other.cost * weight < least) {
            least = other.cost * weight;
            *plan = other;
        }
        index = length > SHORT_LENGTH ? 0 : other.isa.index;
        lanes = other.isa.lanes / 2;
    }
}
