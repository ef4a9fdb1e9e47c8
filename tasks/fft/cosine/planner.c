/* Chooses the route of a cosine pass on the CPU, and divides it into units. */
#include "fft/cpu/plan.h"
#include "form.h"

/* In the units of fft/cpu/planner.c. */
enum {
    SAMPLE_COST = 110,      /* of a vector of samples on its way into and out of the lanes */
    SHORT_SAMPLE_COST = 60, /* of its whole transform in registers */
    ALONG_COST = 40,
    GROUP_COST = 600,
};

enum { POINTS_IN_INDEX = 512, PAGE_BYTES = 4096 };

/* The widest vectors that hold at most `most` values, if there are any. */
static instruction_set at_most(size_t most, const axis_pass *pass) {
    const size_t floats = real_bytes(pass->precision) / sizeof(float);
    instruction_set isa = choose_instruction_set(most * floats / 2 + 1);
    isa.lanes /= floats;
    return isa;
}

static void set_step(cpu_axis *plan, cosine_route route, size_t units, size_t vectors_in_unit) {
    plan->cosines.route = route;
    plan->step_count = 1;
    plan->steps[0] = (step){STEP_COSINES, AREA_IN, AREA_OUT, units,
                            divide_up(2 * (size_t)POINTS_IN_INDEX, vectors_in_unit)};
}

/* Columns that would leave many lanes empty, such as a picture's colours, are moved as parts of one row. */
static size_t count_channels(const axis_pass *pass, size_t lanes) {
    const axis_loop nearest = pass->loops[0];
    const bool are_interleaved = nearest.in == 1 && nearest.out == 1 && pass->in_stride == nearest.count &&
                                 pass->out_stride == nearest.count;
    return are_interleaved && nearest.count % lanes && nearest.count < 2 * lanes &&
                   pass->loops[1].count >= lanes &&
                   nearest.count * pass->length * lanes * real_bytes(pass->precision) <= near_bytes()
               ? nearest.count
               : 1;
}

static instruction_set choose_lanes(const axis_pass *pass) {
    const axis_loop nearest = pass->loops[0];
    const instruction_set widest = at_most(2 * lines_of(pass->loops) - 1, pass);
    const bool has_columns = nearest.in == 1 && nearest.out == 1;
    const size_t run = has_columns ? nearest.count : pass->length;
    if (has_short_code(&pass->cosine) && run % 4 == 0 && run < widest.lanes)
        return at_most(run, pass);
    return run >= widest.lanes || (has_columns && count_channels(pass, widest.lanes) > 1) || run < 4
               ? widest
               : at_most(run, pass);
}

/* Counts the terms that tables.c makes. */
static void size_maps(cosine_plan *plan, const axis_pass *fourier, size_t points) {
    const cosine_form *const form = &fourier->cosine;
    const cosine_map of_signal = {.singles = form->type == 4 || form->is_sine || form->type == 1 ||
                                                     (form->type == 2 && form->samples % 2)
                                                 ? points
                                                 : 0};
    cosine_map of_bins = {.singles = form->type == 2 ? points / 2 + 1 : points};
    if (is_halved(fourier))
        of_bins = (cosine_map){.pairs = (points - 1) / 2,
                               .singles = (points % 2 == 0) + !(form->type == 1 && form->is_sine)};
    plan->before = form->type == 3 ? of_bins : of_signal;
    plan->after = form->type == 3 ? of_signal : of_bins;
    plan->before.is_staged = 2 * points != form->samples;
}

static void plan_lanes(cpu_axis *plan) {
    const axis_pass *const pass = &plan->pass, fourier = ceria__fourier_pass_of(pass);
    cosine_plan *const own = &plan->cosines;
    line_sweep *const lines = &plan->first;
    const size_t n = pass->length, lanes = plan->isa.lanes, real = real_bytes(pass->precision);
    plan->complex_length = fourier.length >> is_halved(&fourier);
    ceria__plan_fft(&lines->fft, (fft_needs){.length = plan->complex_length, lanes, real});
    size_maps(own, &fourier, plan->complex_length);

    own->channels = count_channels(pass, lanes);
    const size_t skipped = own->channels > 1;
    own->is_short = has_short_code(&pass->cosine) && !skipped;
    own->line_points = (lines->fft.slots + (own->before.is_staged ? divide_up(n, 2) : 0)) | 1;
    lines->in = (port){n * own->channels, 1, skipped ? 1 : pass->in_stride, .scale = 1};
    lines->out = (port){n * own->channels, 1, skipped ? 1 : pass->out_stride, .scale = 1};
    for (size_t i = 0; i < AXIS_LOOPS; i++)
        lines->loops[i] = i + skipped < AXIS_LOOPS ? pass->loops[i + skipped] : (axis_loop){.count = 1};
    lines->group_points = own->channels * own->line_points;
    ceria__divide_sweep(plan, lines);
    /* Rows that are whole pages apart share a few cache sets, where prefetched ones would not stay. */
    lines->prefetches &= lines->in.stride * real % PAGE_BYTES > 0;
    plan->scratch_bytes = (lines->groups + lines->overlaps) * lines->group_points * 2 * lanes * real;
    plan->cost = (double)divide_up(lines_of(pass->loops), lanes) *
                 (own->is_short ? SHORT_SAMPLE_COST * (double)n
                                : GROUP_COST + lines->fft.cost + SAMPLE_COST * (double)n);
    set_step(plan, COSINES_IN_LANES, lines->units, 2 * lines->groups * lines->group_points);
}

void ceria__plan_cosines(cpu_axis *plan, const axis_pass *pass) {
    const size_t n = pass->length, lines = lines_of(pass->loops);
    *plan = (cpu_axis){.pass = *pass};
    if (pass->cosine.part != COSINE_WHOLE) {
        plan->isa = at_most(n / 2, pass);
        plan->cosines.parts = greatest(n / 2 / VALUES_IN_UNIT, 1);
        plan->cost = (double)lines * (GROUP_COST + ALONG_COST * (double)n / (double)plan->isa.lanes);
        set_step(plan, COSINES_ALONG_LINE, lines * plan->cosines.parts,
                 n / plan->cosines.parts / plan->isa.lanes);
    } else if (pass->cosine.square.count) {
        /* Squares of 8 can go two at a time. */
        plan->isa = at_most(n == 8 && pass->loops[0].count > 1 ? 2 * n : n, pass);
        plan_lanes(plan);
        plan->scratch_bytes = 0;
        plan->cosines.parts = 1;
        plan->cost = (double)lines * SHORT_SAMPLE_COST * (double)n;
        set_step(plan, COSINES_OF_SQUARES, lines, n);
    } else if (lines < FEW_LINES && n <= MAX_MATRIX_LENGTH) {
        plan->isa = at_most(n, pass);
        plan->cosines.parts = 1;
        plan->cost = GROUP_COST * (double)lines;
        set_step(plan, COSINES_BY_MATRIX, lines, n);
    } else {
        plan->isa = choose_lanes(pass);
        plan_lanes(plan);
    }
}

#define LINE_ENTRY(isa, lanes) {ceria__run_cosine_line_##isa##_4, ceria__run_cosine_line_##isa##_8},

axis_shortcut ceria__cosine_shortcut(const cpu_axis *plan) {
    static axis_routine *const routines[][2] = {INSTRUCTION_SETS(LINE_ENTRY)};
    if (plan->cosines.parts != 1 || lines_of(plan->pass.loops) > 1)
        return (axis_shortcut){0};
    return (axis_shortcut){routines[plan->isa.index][plan->pass.precision], plan, 1};
}
