/* Overlap-save. A real kernel acts on the real and imaginary parts of a line alone, so each lane takes two
 * neighbouring segments of one signal, and nothing needs untangling. */
#include "fft/transform.h"
#include "steps.h"

#include <string.h>

/* One segment in each lane. Those that reach past their signal go through spare memory. */
typedef struct segment_set {
    line_set in, out;
    real *target[LANES]; /* for output that went there, and how much of it is kept */
    size_t kept[LANES];
} segment_set;

static void place_segment(const axis_pass *pass, const step_memory *memory, axis_loop signal, size_t number,
                          real *spare, size_t lane, segment_set *set) {
    real *const in = (real *)memory->from + signal.in, *const out = (real *)memory->to + signal.out;
    const size_t start = number * pass->loops[0].in, out_start = number * pass->loops[0].out;
    const bool exists = number < pass->loops[0].count && out_start < pass->out_total;
    if (exists && start >= pass->lead && start - pass->lead + pass->in_count <= pass->in_total) {
        set->in.start[lane] = in + (start - pass->lead);
    } else {
        const size_t first = greatest(start, pass->lead),
                     end = smaller(start + pass->in_count, pass->lead + pass->in_total);
        memset(spare, 0, pass->in_count * sizeof *spare);
        if (exists && first < end)
            memcpy(spare + (first - start), in + (first - pass->lead), (end - first) * sizeof *spare);
        set->in.start[lane] = spare;
    }
    const bool fits = exists && out_start + pass->out_count <= pass->out_total;
    set->out.start[lane] = fits ? out + out_start : spare;
    set->kept[lane] = exists && !fits ? pass->out_total - out_start : 0;
    set->target[lane] = exists ? out + out_start : out;
}

static void apply_factors(const void *context, point *line, size_t first, size_t count) {
    const real *const factors = context;
    for (size_t slot = first; slot < first + count; slot++)
        line[slot] = swapped(product(line[slot], spread(factors + 2 * slot)));
}

static void filter_segments(const cpu_axis *plan, const step_memory *memory, size_t unit) {
    const axis_pass *const pass = &plan->pass;
    const line_sweep *const lines = &plan->first;
    const size_t pairs = divide_up(pass->loops[0].count, 2),
                 signals = pass->loops[1].count * pass->loops[2].count;
    point *const line = memory->scratch;
    real *const spare = (real *)(line + lines->group_points);
    segment_set sets[2];
    for (size_t lane = 0, signal = unit * LANES / pairs, pair = unit * LANES % pairs; lane < LANES; lane++) {
        const axis_loop place = place_of_line(pass->loops, 1, smaller(signal, signals - 1));
        for (size_t part = 0; part < 2; part++)
            place_segment(pass, memory, place, signal < signals ? 2 * pair + part : pass->loops[0].count,
                          spare + (2 * lane + part) * pass->length, lane, &sets[part]);
        if (++pair == pairs) {
            pair = 0;
            signal++;
        }
    }
    for (size_t part = 0; part < 2; part++) {
        segment_set *const set = &sets[part];
        set->in.lines = set->out.lines = LANES;
        set->in.groups = set->out.groups = 1;
        set->in.distance = set->out.distance = 0;
        load_lines(&lines->in, &set->in, (reals *)line + part, 0);
    }

    const size_t bytes = 2 * (size_t)LANES * pass->loops[0].in * sizeof(real);
    const region needed[] = {{(const char *)sets[0].out.start[0], bytes, 0, 1},
                             {(const char *)(sets[1].in.start[LANES - 1] + pass->in_count), bytes, 0, 1}};
    prefetcher ahead = prefetch_over(2 * fft_points_visited(&lines->fft), needed, lines->prefetches ? 2 : 0);
    transform_there_and_back(&lines->fft, line, apply_factors, memory->factors, &ahead);

    for (size_t part = 0; part < 2; part++) {
        const segment_set *const set = &sets[part];
        store_lines(&lines->out, (reals *)line + (1 - part), 0, &set->out);
        for (size_t lane = 0; lane < LANES; lane++)
            if (set->kept[lane])
                memcpy(set->target[lane], set->out.start[lane], set->kept[lane] * sizeof(real));
    }
}

static void copy_factors(const cpu_axis *plan, const real *from, real *to) {
    const fft_plan *const fft = &plan->first.fft;
    for (size_t k = 0; k < fft->length; k++) {
        const size_t mirror = fft->length - k;
        const real *const factor = from + 2 * smaller(k, mirror) * plan->pass.factor_stride;
        to[2 * (size_t)fft->bin_slot[k]] = factor[0];
        to[2 * (size_t)fft->bin_slot[k] + 1] = k == 0 || k == mirror ? 0
                                               : k < mirror          ? factor[1]
                                                                     : -factor[1];
    }
}

void run_segment_step(const cpu_axis *plan, step_kind kind, const step_memory *memory, size_t begin,
                      size_t end) {
    for (size_t unit = begin; unit < end; unit++) {
        if (kind == STEP_SEGMENTS)
            filter_segments(plan, memory, unit);
        else
            copy_factors(plan, memory->from, memory->to);
    }
}
