/* Chooses between sums and spectra, and the size of the windows, by the transforms' cost model. */
#include "fft/roots.h"
#include "tile_plan.h"

#include <math.h>

enum {
    TAP_COST = 11,       /* for each vector of output, */
    SUM_MOVE_COST = 100, /* and for each of a window */
    MOVE_COST = 130,     /* of a point's way into the lanes and out */
    ACROSS_COST = 170,   /* of its two transpositions and its factor */
    TWIDDLE_COST = 60,   /* of its two twiddles, in a signal */
    SPILL_COST = 50,     /* of a point, for each doubling of a tile past three times the first-level cache */
    LINE_COST = 600,     /* of starting a transform of a vector of lines */
    TILE_COST = 2000,
    SHARED_COST = 1000000, /* from which two tiles are taken to run at once */
    MAX_TILE_BYTES = 4 << 20,
    SUM_ROW_BYTES = 1024,
    MAX_SUMMED_TAPS = 256, /* more would add up too much rounding */
    MAX_CHOICES = 64
};

static size_t vector_bytes(const tile_plan *plan) {
    return plan->isa.lanes * real_bytes(plan->problem.precision);
}

static tile_cut cut_by(tile_axis axis, size_t hop, size_t overlap) {
    return (tile_cut){hop + overlap, overlap, hop, divide_up(axis.out, hop)};
}

/* Tiles of nearly one size, with at most `most` outputs but for rounding up to `step`. */
static tile_cut cut_evenly(tile_axis axis, size_t most, size_t step) {
    return cut_by(axis, round_up(divide_up(axis.out, divide_up(axis.out, most)), step), axis.taps - 1);
}

static void plan_sums(tile_plan *plan) {
    const tile_axis y = plan->problem.axis[TILE_Y], x = plan->problem.axis[TILE_X];
    const size_t lanes = plan->isa.lanes, row = SUM_ROW_BYTES / real_bytes(plan->problem.precision);
    const bool signal = is_signal(&plan->problem);
    const tile_cut down = signal ? cut_by(y, 1, 0) : cut_evenly(y, 4 * (size_t)SUMS_AT_ONCE, SUMS_AT_ONCE);
    const tile_cut across = signal ? cut_evenly(x, 8 * row, SUMS_AT_ONCE * lanes) : cut_evenly(x, row, lanes);
    plan->method = BY_SUMS;
    plan->cut[TILE_Y] = down;
    plan->cut[TILE_X] = across;
    plan->group_points = divide_up(across.window, lanes) | 1;
    plan->scratch_bytes = down.window * plan->group_points * vector_bytes(plan);
    plan->factor_bytes = y.taps * x.taps * real_bytes(plan->problem.precision);
    const size_t vectors = down.hop * across.hop / lanes;
    plan->cost = (double)tiles_of(plan) * (double)(TILE_COST + vectors * y.taps * x.taps * TAP_COST +
                                                   down.window * plan->group_points * SUM_MOVE_COST);
}

/* The last stage down a column is one square of lanes, so that it can be transposed on its way out. */
static fft_plan plan_fft(const tile_plan *plan, size_t length, bool is_down) {
    fft_plan fft;
    ceria__fft_design(&fft, (fft_needs){.length = length,
                                        .lanes = plan->isa.lanes,
                                        .real_bytes = real_bytes(plan->problem.precision),
                                        .innermost = is_down ? plan->isa.lanes : 0});
    return fft;
}

/* A length of transform along one axis. */
typedef struct choice {
    size_t length;
    tile_cut cut;
    double cost; /* of a point, there and back */
} choice;

/* Outputs start at a multiple of `step`. Has no tiles if the window is too short. */
static tile_cut cut_windows(tile_axis axis, bool has_zeros, size_t window, size_t step) {
    /* In a window that has all of the input, one run of zeros serves both of its ends. */
    const size_t skip = round_up(axis.first, step), overlap = round_up(axis.taps - 1, step);
    if (has_zeros && window >= greatest(axis.taps, axis.in + axis.taps - 1 - axis.first) &&
        window >= skip + greatest(axis.out, axis.in - smaller(axis.first, axis.in)))
        return (tile_cut){window, skip, axis.out, 1};
    return window > overlap ? cut_by(axis, window - overlap, overlap) : (tile_cut){0};
}

/* Lists the lengths whose windows, of `samples` for each point, are worth a look. */
static size_t list_choices(const tile_plan *plan, tile_axis axis, size_t samples, size_t step,
                           choice *choices) {
    static const uint8_t odd_parts[] = {1, 3, 5, 7, 9, 15};
    const size_t lanes = plan->isa.lanes;
    size_t count = 0;
    for (size_t i = 0; i < sizeof odd_parts; i++) {
        for (size_t length = odd_parts[i] * lanes; length * 2 * vector_bytes(plan) <= MAX_TILE_BYTES;
             length *= 2) {
            const tile_cut cut =
                cut_windows(axis, plan->problem.edges == CERIA_EDGES_ZERO, length * samples, step);
            if (!cut.tiles)
                continue;
            const fft_plan fft = plan_fft(plan, length, samples > 1);
            /* Vectors are transposed in squares, which a gap between blocks must not break. */
            if (fft.stages.block % lanes == 0 && count < MAX_CHOICES)
                choices[count++] = (choice){length, cut, 2 * (fft.cost + LINE_COST) / (double)length};
            if (cut.tiles == 1 || cut.hop > 32 * greatest(cut.skip, 8))
                break;
        }
    }
    return count;
}

static double cost_of_spectra(const tile_plan *plan, const choice *down, const choice *across) {
    const size_t points = down->length * across->length / plan->isa.lanes,
                 bytes = points * 2 * vector_bytes(plan);
    const double spill =
        SPILL_COST * fmax(0, log2((double)bytes / (double)(3 * ceria_get_machine()->l1_bytes)));
    const double cost =
        TILE_COST + (double)points * (down->cost + across->cost + MOVE_COST + ACROSS_COST + spill);
    const size_t tiles = down->cut.tiles * across->cut.tiles * plan->problem.batch;
    /* The choice may not depend on the workers. An idle one of two counts as half lost. */
    return bytes > MAX_TILE_BYTES ? INFINITY
                                  : ((double)tiles + (cost > SHARED_COST && tiles % 2 ? 0.5 : 0)) * cost;
}

static void plan_spectra(tile_plan *plan) {
    const tile_axis y = plan->problem.axis[TILE_Y], x = plan->problem.axis[TILE_X];
    const size_t lanes = plan->isa.lanes;
    const bool signal = is_signal(&plan->problem);
    choice downs[MAX_CHOICES], acrosses[MAX_CHOICES];
    const size_t down_count =
        signal ? list_choices(plan, x, 2 * lanes, lanes, downs) : list_choices(plan, y, 2, 1, downs);
    acrosses[0] =
        (choice){lanes, cut_by(y, 1, 0), plan_fft(plan, lanes, false).cost / (double)lanes + TWIDDLE_COST};
    const size_t across_count = signal ? 1 : list_choices(plan, x, 1, lanes, acrosses);

    const choice *down = NULL, *across = NULL;
    for (const choice *rows = downs; rows < downs + down_count; rows++) {
        for (const choice *columns = acrosses; columns < acrosses + across_count; columns++) {
            const double cost = cost_of_spectra(plan, rows, columns);
            if (cost < plan->cost) {
                plan->cost = cost;
                down = rows;
                across = columns;
            }
        }
    }
    if (!down)
        return;
    plan->method = BY_SPECTRA;
    plan->cut[TILE_Y] = signal ? across->cut : down->cut;
    plan->cut[TILE_X] = signal ? down->cut : across->cut;
    plan->down = plan_fft(plan, down->length, true);
    plan->across = plan_fft(plan, across->length, false);
    plan->groups = across->length / lanes;
    plan->group_points = plan->down.slots | 1;
    const size_t line = signal ? plan->down.stages.block : plan->across.slots;
    plan->scratch_bytes = (plan->groups * plan->group_points + line) * 2 * vector_bytes(plan);
    plan->factor_bytes = down->length / lanes * plan->across.slots * 2 * vector_bytes(plan);
}

void ceria__plan_tiles(tile_plan *plan, const tile_problem *problem) {
    *plan = (tile_plan){.problem = *problem, .cost = INFINITY};
    const size_t floats_in_real = real_bytes(problem->precision) / sizeof(float);
    plan->isa = choose_instruction_set(problem->axis[TILE_X].out * floats_in_real);
    plan->isa.lanes /= floats_in_real;
    if (problem->axis[TILE_Y].taps * problem->axis[TILE_X].taps <= MAX_SUMMED_TAPS)
        plan_sums(plan);
    plan_spectra(plan);
}

/* Bin k of a signal's matrix is what is left modulo x^lanes - r^lanes, with r = exp(-2 pi i (k - 1/4) / n).
 * The powers of r make that cyclic. */
static void tabulate_twiddles(tile_plan *plan, arena *memory) {
    const size_t rows = plan->down.length, lanes = plan->isa.lanes,
                 bytes = real_bytes(plan->problem.precision);
    const complex_table table = {arena_take(memory, rows * lanes, 2 * bytes), bytes, lanes};
    const fft_stages *const stages = &plan->down.stages;
    plan->twiddles = table.values;
    for (size_t k = 0; table.values && k < rows; k++) {
        const size_t slot = plan->down.bin_slot[k], turn = 4 * rows * lanes;
        const size_t index = slot / stages->block_pitch * stages->block + slot % stages->block_pitch;
        ceria__put_roots(table, index / lanes * lanes * lanes + index % lanes, lanes,
                         (root_series){turn, 0, (4 * k + turn - 1) % turn, lanes});
    }
}

bool ceria__tile_tabulate(void *opaque, arena *memory) {
    tile_plan *const plan = opaque;
    if (plan->method == BY_SUMS)
        return true;
    if (!ceria__fft_tabulate(&plan->down, memory))
        return false;
    const size_t rows = plan->down.length, bytes = real_bytes(plan->problem.precision);
    const complex_table twists = {arena_take(memory, rows, 2 * bytes), bytes, 1};
    plan->twists = twists.values;
    if (twists.values)
        ceria__put_roots(twists, 0, 1, (root_series){4 * rows, 0, 4 * rows - 1, rows});
    if (!is_signal(&plan->problem))
        return ceria__fft_tabulate(&plan->across, memory);
    tabulate_twiddles(plan, memory);
    return true;
}
