#include "gains.h"

#include "butterflies.h"
#include "stages.h"
#include "transform.h"
#include "walk.h"

enum { GAINS_AT_ONCE = 128 };

typedef struct gain_source {
    gain_function *gain;
    const void *context;
} gain_source;

/* What is done in one trip of the innermost stage's points through the registers. A turn is the stage down,
 * the gains, and the stage up. */
typedef enum inner_trip { TURN, NARROW_TURN, NARROW_DOWN, NARROW_UP } inner_trip;

/* `where` is a sweep down. A turn has a gain for each slot. */
INLINE void each_trip(inner_trip trip, const sweep *where, const reals *gains, size_t outer, size_t inner,
                      prefetcher *ahead) {
    const size_t radix = outer * inner, last = radix - 1, groups = where->groups;
    const real *const twiddles = where->twiddles;
    point *x = where->points;
    for (size_t group = 0; group < groups; group++, x += radix) {
        prefetch_some(ahead, trip == TURN || trip == NARROW_TURN ? 2 * radix : radix);
        if (trip == NARROW_UP) {
            sparse_butterfly(x[0], x[last], radix, x);
            continue;
        }
        point bins[MAX_FIXED_RADIX];
        butterfly((inputs){x, 1, BY_TWIDDLES, .twiddles = twiddles + 2 * last * group}, outer, inner, bins,
                  1);
        if (trip == NARROW_DOWN) {
            x[0] = bins[0];
            x[last] = bins[last];
        } else if (trip == NARROW_TURN) {
            sparse_butterfly(swapped_and_scaled(bins[0], gains[group * radix]),
                             swapped_and_scaled(bins[last], gains[group * radix + last]), radix, x);
        } else {
            butterfly((inputs){bins, 1, BY_GAINS, .gains = gains + group * radix}, outer, inner, x, 1);
        }
    }
}

INLINE void each_trip_of_any_kind(inner_trip trip, const sweep *where, const reals *gains, size_t outer,
                                  size_t inner, prefetcher *ahead) {
    if (trip == TURN || outer * inner < FFT_MIN_NARROW_RADIX)
        each_trip(TURN, where, gains, outer, inner, ahead);
    else if (trip == NARROW_TURN)
        each_trip(NARROW_TURN, where, gains, outer, inner, ahead);
    else if (trip == NARROW_DOWN)
        each_trip(NARROW_DOWN, where, gains, outer, inner, ahead);
    else
        each_trip(NARROW_UP, where, gains, outer, inner, ahead);
}

#define DEFINE_TRIPS(radix, outer, inner, cost)                                                              \
    static void trips_of_##radix(inner_trip trip, const sweep *where, const reals *gains,                    \
                                 prefetcher *ahead) {                                                        \
        each_trip_of_any_kind(trip, where, gains, outer, inner, ahead);                                      \
    }
FFT_FIXED_RADICES(DEFINE_TRIPS)

#define TRIPS_ENTRY(radix, outer, inner, cost) [radix] = trips_of_##radix,
static void (*const trips[])(inner_trip, const sweep *, const reals *,
                             prefetcher *) = {FFT_FIXED_RADICES(TRIPS_ENTRY)};

/* Takes `groups` butterflies of the innermost stage, from number `first` of the block on. */
static void run_trips(const stage_walk *walk, inner_trip trip, size_t block, size_t first, size_t groups) {
    const fft_stages *const stages = &walk->plan->stages;
    const fft_stage *const stage = &stages->stage[stages->count - 1];
    const size_t slot = block * stages->block_pitch + first * stage->radix;
    const sweep where =
        sweep_of(stage, true, walk->line + slot, block * stage->groups_in_block + first, groups);
    reals gains[GAINS_AT_ONCE];
    const gain_source *const source = walk->context;
    if (source)
        source->gain(source->context, slot, groups * stage->radix, gains);
    trips[stage->radix](trip, &where, gains, walk->ahead);
}

static void run_trips_in_block(const stage_walk *walk, size_t block) {
    const fft_plan *const plan = walk->plan;
    const fft_stage *const stage = &plan->stages.stage[plan->stages.count - 1];
    const size_t groups = stage->groups_in_block;
    if (!walk->context) {
        run_trips(walk, walk->down ? NARROW_DOWN : NARROW_UP, block, 0, groups);
        return;
    }
    const size_t at_once = GAINS_AT_ONCE / (unsigned)stage->radix;
    for (size_t done = 0; done < groups; done += at_once)
        run_trips(walk, plan->is_narrow ? NARROW_TURN : TURN, block, done, smaller(groups - done, at_once));
}

void transform_samples_to_band(const fft_plan *plan, point *line, prefetcher *ahead) {
    if (plan->is_narrow)
        walk_stages(&(stage_walk){plan, line, true, false, ahead, run_trips_in_block, NULL, true, false});
    else
        transform_samples(plan, line, ahead);
}

void transform_band_to_samples(const fft_plan *plan, point *line, prefetcher *ahead) {
    if (plan->is_narrow)
        walk_stages(&(stage_walk){plan, line, false, true, ahead, run_trips_in_block, NULL, true, false});
    else
        transform_bins(plan, line, ahead);
}

static void apply_gains(const void *context, point *line, size_t first, size_t count) {
    const gain_source *const source = context;
    for (size_t slot = first; slot < first + count; slot += GAINS_AT_ONCE) {
        const size_t some = smaller(first + count - slot, GAINS_AT_ONCE);
        reals gains[GAINS_AT_ONCE];
        source->gain(source->context, slot, some, gains);
        for (size_t i = 0; i < some; i++)
            line[slot + i] = swapped_and_scaled(line[slot + i], gains[i]);
    }
}

void filter_line(const fft_plan *plan, point *line, gain_function *gain, const void *context,
                 prefetcher *ahead) {
    const fft_stages *const stages = &plan->stages;
    const gain_source source = {gain, context};
    if (plan->method == FFT_DIRECT && stages->count > 0 && !stages->stage[stages->count - 1].rotations)
        walk_stages(&(stage_walk){plan, line, true, true, ahead, run_trips_in_block, &source, true, false});
    else
        transform_there_and_back(plan, line, apply_gains, &source, ahead);
}
