/* The lanes route: each lane transforms a line of its own. */
#include "edges.h"
#include "fft/cpu/line/transform.h"
#include "steps.h"

void find_lines(const line_sweep *lines, const step_memory *memory, size_t unit, unit_lines *found) {
    const axis_loop *const along = &lines->loops[0];
    real *const in = (real *)memory->from, *const out = memory->to;
    const size_t join = unit < lines->units_in_join ? 0 : unit / lines->units_in_join,
                 first_run = join * lines->joined_runs;
    const size_t runs =
        smaller(lines->joined_runs, lines->loops[1].count * lines->loops[2].count - first_run);
    unit -= join * lines->units_in_join;
    if (unit < runs * lines->units_in_run) {
        const size_t later = unit < lines->units_in_run ? 0 : unit / lines->units_in_run;
        found->run = first_run + later;
        found->group = (unit - later * lines->units_in_run) * lines->groups;
        const axis_loop run = place_of_line(lines->loops, 1, found->run);
        for (size_t lane = 0; lane < LANES; lane++) {
            found->in.start[lane] = in + run.in + (found->group * LANES + lane) * along->in;
            found->out.start[lane] = out + run.out + (found->group * LANES + lane) * along->out;
        }
        const size_t rest = lines->whole_groups - found->group;
        found->in.groups = found->out.groups = rest > lines->groups ? lines->groups : rest + lines->overlaps;
        found->in.last = found->out.last = along->count - (found->group + 1) * LANES;
        found->in.distance = along->in;
        found->out.distance = along->out;
        return;
    }
    const size_t left = along->count % LANES, first = (unit - runs * lines->units_in_run) * LANES;
    const size_t count = smaller(LANES, left * runs - first);
    *found = (unit_lines){{.groups = 1}, {.groups = 1}, first_run + first / left, lines->whole_groups};
    for (size_t lane = 0, run = found->run, index = first % left; lane < LANES; lane++) {
        const axis_loop place = place_of_line(lines->loops, 1, run);
        found->in.start[lane] = in + place.in + (lines->whole_groups * LANES + index) * along->in;
        found->out.start[lane] = out + place.out + (lines->whole_groups * LANES + index) * along->out;
        if (lane + 1 < count && ++index == left) {
            index = 0;
            run++;
        }
    }
}

/* The inverse also swaps real and imaginary parts, for the transform that follows. */
INLINE void untangle(const cpu_axis *plan, point *line, bool is_inverse) {
    const fft_plan *const fft = &plan->first.fft;
    const uint32_t *const slot = is_inverse ? fft->sample_slot : fft->bin_slot;
    const real *const untanglers = plan->untanglers;
    const size_t length = fft->length;
    point *const zero = &line[slot[0]], *const last = &line[fft->slots];
    if (is_inverse) {
        *zero = (point){zero->re - last->re, zero->re + last->re};
    } else {
        *last = (point){.re = 2 * (zero->re - zero->im)};
        *zero = (point){.re = 2 * (zero->re + zero->im)};
    }
    for (size_t k = 1; k <= length / 2; k++) {
        point *const low = &line[slot[k]], *const high = &line[slot[length - k]];
        const point untangler = spread(untanglers + 2 * (k - 1));
        const bin_pair bins =
            untangled((bin_pair){*low, *high}, is_inverse ? conjugate(untangler) : untangler);
        *low = is_inverse ? swapped(bins.low) : bins.low;
        *high = is_inverse ? swapped(bins.high) : bins.high;
    }
}

/* Completes the spectrum of a real line of odd length, whose parts are swapped. */
static void mirror_bins(const fft_plan *fft, point *line) {
    line[fft->sample_slot[0]].re = (reals){0};
    for (size_t k = 1; k <= fft->length / 2; k++) {
        const point bin = line[fft->sample_slot[k]];
        line[fft->sample_slot[fft->length - k]] = (point){-bin.re, bin.im};
    }
}

static void transform_real_group(const cpu_axis *plan, point *line, prefetcher *ahead) {
    const axis_pass *const pass = &plan->pass;
    if (pass->kind == AXIS_REAL_INVERSE && is_halved(pass))
        untangle(plan, line, true);
    else if (pass->kind == AXIS_REAL_INVERSE)
        mirror_bins(&plan->first.fft, line);
    transform_samples(&plan->first.fft, line, ahead);
    if (pass->kind == AXIS_REAL_FORWARD && is_halved(pass))
        untangle(plan, line, false);
}

/* The factors lie as the groups of a sweep without the batch would. Only loops[1] can be another axis. */
static size_t first_factor(const line_sweep *lines, const unit_lines *unit) {
    const size_t run = lines->loops[1].factors ? unit->run % lines->loops[1].count : 0;
    return (run * divide_up(lines->loops[0].count, LANES) + unit->group) * lines->group_points;
}

static void copy_factors(const cpu_axis *plan, const step_memory *memory, size_t begin, size_t end) {
    line_sweep lines = plan->first;
    for (size_t i = 0; i < AXIS_LOOPS; i++)
        lines.loops[i].in = lines.loops[i].out = lines.loops[i].factors;
    const size_t runs = lines.loops[1].factors ? lines.loops[1].count : 1;
    for (size_t index = begin; index < end; index++) {
        unit_lines unit;
        find_lines(&lines, &(step_memory){memory->from, .to = (void *)memory->from}, index, &unit);
        if (unit.run < runs)
            load_lines(&plan->factors, &unit.in, (reals *)((point *)memory->to + first_factor(&lines, &unit)),
                       lines.group_points);
    }
}

void run_line_step(const cpu_axis *plan, step_kind kind, const step_memory *memory, size_t begin,
                   size_t end) {
    if (kind == STEP_COPY_FACTORS) {
        copy_factors(plan, memory, begin, end);
        return;
    }
    const line_sweep *const lines = &plan->first;
    const bool filters = kind == STEP_FILTER;
    for (size_t index = begin; index < end; index++) {
        unit_lines unit;
        find_lines(lines, memory, index, &unit);
        const point *const factors =
            filters ? (const point *)memory->factors + first_factor(lines, &unit) : NULL;
        region needed[3];
        prefetcher own = {0};
        if (lines->prefetches) {
            const size_t groups = unit.in.groups;
            needed[0] =
                (region){(const char *)factors, groups * lines->group_points * sizeof(point), 0, filters};
            needed[1] = memory->from == memory->to ? (region){0} : region_of(&lines->out, &unit.out, 0);
            needed[2] = index + 1 < lines->units ? region_of(&lines->in, &unit.in, 1) : (region){0};
            own = prefetch_over((1 + filters) * groups * fft_points_visited(&lines->fft), needed, 3);
        }
        prefetcher *const ahead = own_or_given(&own, memory);
        const bool has_entered = enter_lines(lines, &unit.in, memory->scratch, ahead);
        if (!filters && !is_real_kind(plan->pass.kind)) {
            finish_lines(lines, has_entered, memory->scratch, unit.in.groups, &unit.out, ahead);
            continue;
        }
        for (size_t at = 0; at < unit.in.groups * lines->group_points; at += lines->group_points) {
            point *const line = (point *)memory->scratch + at;
            if (filters)
                transform_with_factors(&lines->fft, line, factors + at, ahead);
            else
                transform_real_group(plan, line, ahead);
        }
        store_lines(&lines->out, memory->scratch, lines->group_points, &unit.out);
    }
}
