#include "frame_plan.h"

#include "fft/roots.h"

#define RADIX_ITEM(radix) radix,
#define SQUARING_ITEM(radix, outer, inner) radix,

static void choose_stages(frame_plan *plan, bool may_square) {
    static const size_t radices[] = {SQUARING_RADICES(SQUARING_ITEM)};
    size_t least = SIZE_MAX;
    for (size_t i = 0; may_square && i < sizeof radices / sizeof *radices; i++) {
        const size_t last = radices[i], middle = plan->columns / last;
        const size_t cost = middle == 1 ? 0 : middle + last; /* even stages are the cheapest */
        if (plan->columns % last || (middle > 1 && !ceria__fft_is_fixed_radix(middle)) || cost >= least)
            continue;
        plan->middle_radix = middle;
        plan->last_radix = last;
        least = cost;
    }
}

static void design(frame_plan *plan, const speech_front *front) {
    static const size_t radices[] = {REAL_RADICES(RADIX_ITEM)};
    const size_t *radix = radices;
    while (front->size % *radix)
        radix++;
    plan->radix = *radix;
    plan->columns = front->size / plan->radix;
    plan->lines = plan->radix / 2 + 1;
    choose_stages(plan, front->power > 0);
    if (!plan->last_radix)
        ceria__plan_fft(
            &plan->general,
            (fft_needs){.length = plan->columns, .lanes = plan->isa.lanes, .real_bytes = sizeof(float)});
    plan->pitch = (plan->last_radix ? plan->columns : plan->general.slots) | 1; /* spares the cache's sets */
}

/* The twiddles of a stage follow from what the bins of its group have in common. A line takes columns - 1. */
static void fill_twiddles(const frame_plan *plan, complex_table table) {
    const size_t size = plan->radix * plan->columns,
                 last = plan->last_radix ? plan->last_radix : plan->columns;
    const size_t middle = plan->columns / last;
    for (size_t line = 0, at = 0; line < plan->lines; line++) {
        ceria__put_roots(table, at, 1, (root_series){size, line * last, line * last, middle - 1});
        at += middle - 1;
        for (size_t group = 0; group < middle; group++, at += last - 1) {
            const size_t residue = line + plan->radix * group;
            ceria__put_roots(table, at, 1, (root_series){size, residue, residue, last - 1});
        }
    }
}

static void fill_places(const frame_plan *plan, uint32_t *samples, uint32_t *columns, uint32_t *bins) {
    const size_t size = plan->radix * plan->columns;
    for (size_t column = 0; column < plan->columns; column++) {
        columns[column] = (uint32_t)(2 * (plan->last_radix ? column : plan->general.sample_slot[column]));
        for (size_t row = 0; row < plan->radix; row++)
            samples[row * plan->columns + column] =
                (uint32_t)(row / 2 * 2 * plan->pitch + row % 2 + columns[column]);
    }
    for (size_t bin = 0; bin <= size / 2; bin++) {
        const size_t held = bin % plan->radix < plan->lines ? bin : size - bin, index = held / plan->radix;
        const size_t slot = plan->last_radix
                                ? index % plan->middle_radix * plan->last_radix + index / plan->middle_radix
                                : plan->general.bin_slot[index];
        bins[bin] = (uint32_t)(2 * (held % plan->radix * plan->pitch + slot));
    }
}

bool ceria__plan_frames(const speech_front *front, instruction_set isa, arena *memory,
                        const frame_plan **made) {
    frame_plan measured;
    frame_plan *const kept = arena_take(memory, 1, sizeof *kept), *const plan = kept ? kept : &measured;
    *plan = (frame_plan){.isa = isa};
    *made = kept;
    design(plan, front);
    if (!plan->last_radix && !ceria__fft_tabulate(&plan->general, memory))
        return false;
    float *const twiddles = arena_take(memory, plan->lines * plan->columns, 2 * sizeof *twiddles);
    uint32_t *const samples = arena_take(memory, front->size, sizeof *samples);
    uint32_t *const columns = arena_take(memory, plan->columns, sizeof *columns);
    uint32_t *const bins = arena_take(memory, bins_of(front), sizeof *bins);
    if (!memory->base)
        return true;
    fill_twiddles(plan, (complex_table){twiddles, sizeof(float), 1});
    fill_places(plan, samples, columns, bins);
    plan->twiddles = twiddles;
    plan->sample_place = samples;
    plan->column_place = columns;
    plan->bin_place = bins;
    return true;
}
