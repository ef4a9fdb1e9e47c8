/* Fills a tile plan's tables: the weights of sums, or the twiddles and factors of spectra. */
#include "fft/roots.h"
#include "weights.h"

#include <stdlib.h>
#include <string.h>

static void put_real(void *table, size_t bytes, size_t index, double value) {
    if (bytes == sizeof(double))
        ((double *)table)[index] = value;
    else
        ((float *)table)[index] = (float)value;
}

static void tabulate_weights(tile_plan *plan, arena *memory) {
    const tile_problem *const problem = &plan->problem;
    const size_t rows = problem->axis[TILE_Y].taps, columns = problem->axis[TILE_X].taps;
    const size_t count = plan->is_separable ? rows + columns : rows * columns;
    void *const weights = arena_take(memory, count, real_bytes(problem->precision));
    plan->weights = weights;
    double factors[2 * MAX_SUMMED_TAPS];
    const bool has_factors = weights && plan->is_separable && ceria__separate_kernel(problem, factors);
    for (size_t i = 0; weights && i < count; i++)
        put_real(weights, real_bytes(problem->precision), i,
                 has_factors ? factors[i] : weight_of(problem, i % rows, i / rows));
}

/* ---- Spectra ---- */

/* The groups that the stages so far have made. Group g is what is left of the window modulo
 * x^n - exp(-2 pi i (residues[g] - 1/4) / count). */
typedef struct group_list {
    uint32_t *residues;
    size_t count;
    complex_table roots; /* working memory, with one value for each group */
} group_list;

/* Writes the twiddles of a stage, and splits the groups. A set of twiddles has `groups_in_set` groups side by
 * side in its lanes, and starts `set_pitch` points after the last. */
static void split_groups(group_list *groups, size_t radix, complex_table table, size_t groups_in_set,
                         size_t set_pitch) {
    const size_t bytes = table.real_bytes, turn = 4 * groups->count * radix;
    const size_t repeats = table.lanes / groups_in_set;
    for (size_t j = 1; j < radix; j++) {
        ceria__put_roots(groups->roots, 0, 1, (root_series){turn, turn - j, 4 * j, groups->count});
        const uint32_t *residue = groups->residues;
        for (size_t set = 0; set < groups->count / groups_in_set; set++) {
            const size_t start = (set * set_pitch + j - 1) * 2 * table.lanes;
            for (size_t lane = 0; lane < table.lanes; residue++) {
                const double *const root = (const double *)groups->roots.values + 2 * (size_t)*residue;
                const float *const short_root = (const float *)groups->roots.values + 2 * (size_t)*residue;
                for (const size_t end = lane + repeats; lane < end; lane++)
                    for (size_t part = 0; part < 2; part++)
                        put_real(table.values, bytes, start + part * table.lanes + lane,
                                 bytes == sizeof(double) ? root[part] : short_root[part]);
            }
        }
    }
    for (size_t group = groups->count; group-- > 0;) {
        const size_t residue = groups->residues[group];
        for (size_t k = 0; k < radix; k++)
            groups->residues[group * radix + k] = (uint32_t)(residue + k * groups->count);
    }
    groups->count *= radix;
}

/* `work` is as large as a window. */
static void tabulate_twiddles(const tile_plan *plan, void *work) {
    const window_transform *const transform = &plan->transform;
    const size_t lanes = plan->isa.lanes, bytes = real_bytes(plan->problem.precision);
    group_list groups = {work, 1, {(char *)work + transform->points * lanes * bytes, bytes, 1}};
    groups.residues[0] = 0;
    for (size_t i = 0; i < transform->stage_count; i++) {
        const window_stage *const stage = &transform->stages[i];
        split_groups(&groups, stage->radix, (complex_table){(void *)stage->twiddles, bytes, 1}, 1,
                     stage->radix - 1);
    }
    for (size_t i = 0; i < lane_stages(lanes); i++) {
        char *const first = (char *)transform->lane_twiddles + 3 * i * 2 * lanes * bytes;
        split_groups(&groups, 4, (complex_table){first, bytes, lanes}, (size_t)4 << 2 * i,
                     3 * lane_stages(lanes));
    }
}

/* Tap t goes t places before the start, which wraps round to the end with its sign changed. So the outputs
 * that are right come first. */
static void lay_out_kernel(const tile_plan *plan, void *window) {
    const tile_axis y = plan->problem.axis[TILE_Y], x = plan->problem.axis[TILE_X];
    const size_t half = plan->transform.points * plan->isa.lanes, gap = plan->transform.half - half;
    memset(window, 0, (2 * half + gap) * real_bytes(plan->problem.precision));
    for (size_t row = 0; row < y.taps; row++) {
        for (size_t column = 0; column < x.taps; column++) {
            const size_t back = row * plan->cut[TILE_X].window + column * x.spacing / plan->planes;
            const size_t at = back ? 2 * half - back : 0;
            put_real(window, real_bytes(plan->problem.precision), at < half ? at : at + gap,
                     (back ? -1 : 1) * weight_of(&plan->problem, row, column));
        }
    }
    /* A factor of i moves a tap by half a window. */
    tile_problem imaginary = plan->problem;
    const size_t bytes = real_bytes(imaginary.precision);
    imaginary.kernel = (const char *)imaginary.kernel + x.taps * bytes;
    for (size_t tap = 0; imaginary.is_complex && tap < x.taps; tap++)
        put_real(window, bytes, tap ? half - tap * x.spacing : half + gap, weight_of(&imaginary, 0, tap));
}

#define FACTORS_ENTRY(isa, lanes) {ceria__make_factors_##isa##_4, ceria__make_factors_##isa##_8},

static bool tabulate_spectra(tile_plan *plan, arena *memory) {
    static factor_function *const make_factors[][2] = {INSTRUCTION_SETS(FACTORS_ENTRY)};
    window_transform *const transform = &plan->transform;
    const size_t lanes = plan->isa.lanes, complex_bytes = 2 * real_bytes(plan->problem.precision);
    for (window_stage *stage = transform->stages; stage < transform->stages + transform->stage_count; stage++)
        stage->twiddles = arena_take(
            memory, transform->points / (stage->radix * stage->part) * (stage->radix - 1), complex_bytes);
    transform->lane_twiddles =
        arena_take(memory, transform->points / 4 * 3 * lane_stages(lanes), lanes * complex_bytes);
    void *const factors = arena_take(memory, transform->points << leaves_pairs(lanes), lanes * complex_bytes);
    transform->factors = factors;
    if (!factors)
        return true;

    void *const window = aligned_alloc(WORK_ALIGNMENT, round_up(plan->scratch_bytes, WORK_ALIGNMENT));
    if (!window)
        return false;
    tabulate_twiddles(plan, window);
    lay_out_kernel(plan, window);
    make_factors[plan->isa.index][plan->problem.precision](transform, window, factors);
    free(window);
    return true;
}

bool ceria__tile_tabulate(void *opaque, arena *memory) {
    tile_plan *const plan = opaque;
    if (plan->method == BY_SPECTRA)
        return tabulate_spectra(plan, memory);
    tabulate_weights(plan, memory);
    return true;
}
