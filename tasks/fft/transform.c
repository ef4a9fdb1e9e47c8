#include "transform.h"

#include "stages.h"

#include <string.h>

enum { GAINS_AT_ONCE = 128 };
_Static_assert((int)GAINS_AT_ONCE >= (int)FFT_MAX_RADIX, "a butterfly's gains come together");

/* A walk through the stages, depth first: down, or up, or both with gains or the plan's kernel in between. */
typedef struct stage_walk {
    const fft_plan *plan;
    point *line;
    bool down, up;
    prefetcher *ahead;
    gain_function *gain;
    const void *context;
} stage_walk;

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The sweep of one stage over `groups` whole groups, from `points` on. The first is group `first` of the
 * line. */
static sweep sweep_of(const fft_stage *stage, bool is_down, point *points, size_t first, size_t groups) {
    return (sweep){.points = points,
                   .stride = stage->part,
                   .count = stage->part,
                   .groups = groups,
                   .twiddles =
                       is_down ? stage->down_twiddles + 2 * (stage->radix - 1) * first : stage->up_twiddles,
                   .is_down = is_down,
                   .is_twiddled = is_down ? stage->groups > 1 : stage->part > 1};
}

static point *block_at(const stage_walk *walk, size_t block) {
    return walk->line + block * walk->plan->stages.block_pitch;
}

static void run_in_block(const stage_walk *walk, size_t level, bool is_down, size_t block) {
    const fft_stage *const stage = &walk->plan->stages.stage[level];
    const sweep where = sweep_of(stage, is_down, block_at(walk, block), block * stage->groups_in_block,
                                 stage->groups_in_block);
    run_stage(stage, &where, walk->ahead);
}

/* Takes `groups` butterflies of the innermost stage, from number `first` of the block on. */
static void run_trips(const stage_walk *walk, inner_trip trip, size_t block, size_t first, size_t groups) {
    const fft_stages *const stages = &walk->plan->stages;
    const fft_stage *const stage = &stages->stage[stages->count - 1];
    const size_t slot = block * stages->block_pitch + first * stage->radix;
    const sweep where =
        sweep_of(stage, true, walk->line + slot, block * stage->groups_in_block + first, groups);
    floats gains[GAINS_AT_ONCE];
    if (walk->gain)
        walk->gain(walk->context, slot, groups * stage->radix, gains);
    run_innermost(stage, trip, &where, gains, walk->ahead);
}

static void run_trips_in_block(const stage_walk *walk, size_t block) {
    const fft_plan *const plan = walk->plan;
    const fft_stage *const stage = &plan->stages.stage[plan->stages.count - 1];
    const size_t groups = stage->groups_in_block;
    if (!walk->gain) {
        run_trips(walk, walk->down ? NARROW_DOWN : NARROW_UP, block, 0, groups);
        return;
    }
    const size_t at_once = GAINS_AT_ONCE / (unsigned)stage->radix;
    for (size_t done = 0; done < groups; done += at_once)
        run_trips(walk, plan->is_narrow ? NARROW_TURN : TURN, block, done, smaller(groups - done, at_once));
}

static void multiply_each(point *points, const float *factors, size_t count) {
    for (size_t i = 0; i < count; i++)
        points[i] = multiply(points[i], factors[2 * i], factors[2 * i + 1]);
}

static void apply_kernel(const fft_plan *plan, point *line, size_t block) {
    const fft_stages *const stages = &plan->stages;
    const point sum = line[0];
    multiply_each(line + block * stages->block_pitch, plan->kernel + 2 * block * stages->block,
                  stages->block);
    if (plan->method == FFT_RADER && block == 0) {
        /* Every bin needs sample 0 added, and bin 0 needs the sum of the other samples. */
        point *const zero = &line[plan->slots - 1];
        line[0] = add(line[0], *zero);
        *zero = add(*zero, sum);
    }
}

static void walk_block(const stage_walk *walk, size_t block) {
    const fft_stages *const stages = &walk->plan->stages;
    const bool has_trips = walk->gain || walk->plan->is_narrow;
    const size_t end = stages->count - has_trips;
    for (size_t level = stages->outer_stages; walk->down && level < end; level++)
        run_in_block(walk, level, true, block);
    if (has_trips)
        run_trips_in_block(walk, block);
    else if (walk->down && walk->up)
        apply_kernel(walk->plan, walk->line, block);
    for (size_t level = end; walk->up && level-- > stages->outer_stages;)
        run_in_block(walk, level, false, block);
}

/* Takes one group of an outer stage, whose parts are `blocks` blocks each. */
static void run_across_blocks(const stage_walk *walk, size_t level, bool is_down, size_t group,
                              size_t blocks) {
    const fft_stages *const stages = &walk->plan->stages;
    const fft_stage *const stage = &stages->stage[level];
    sweep where = sweep_of(stage, is_down, block_at(walk, group * stage->radix * blocks), group, 1);
    where.stride = blocks * stages->block_pitch;
    where.count = stages->block;
    for (size_t block = 0; block < blocks; block++, where.points += stages->block_pitch) {
        run_stage(stage, &where, walk->ahead);
        where.twiddles += is_down ? 0 : 2 * (stage->radix - 1) * stages->block;
    }
}

static void walk_group(const stage_walk *walk, size_t level, size_t group) {
    const fft_stages *const stages = &walk->plan->stages;
    if (level == stages->outer_stages) {
        walk_block(walk, group);
        return;
    }
    const size_t radix = stages->stage[level].radix, blocks = stages->stage[level].part / stages->block;
    if (walk->down)
        run_across_blocks(walk, level, true, group, blocks);
    for (size_t part = 0; part < radix; part++)
        walk_group(walk, level + 1, group * radix + part);
    if (walk->up)
        run_across_blocks(walk, level, false, group, blocks);
}

/* How many of the first `length` points lie in the block that starts with point `index`. */
static size_t points_in_block(const fft_stages *stages, size_t index, size_t length) {
    return index < length ? smaller(length - index, stages->block) : 0;
}

static void apply_chirp(const fft_plan *plan, point *line, bool pad) {
    const fft_stages *const stages = &plan->stages;
    for (size_t index = 0; index < stages->length; index += stages->block, line += stages->block_pitch) {
        const size_t count = points_in_block(stages, index, plan->length);
        if (count)
            multiply_each(line, plan->chirp + 2 * index, count);
        if (pad)
            memset(line + count, 0, (stages->block - count) * sizeof *line);
    }
}

static void transform_by_convolution(const fft_plan *plan, point *line, prefetcher *ahead) {
    if (plan->method == FFT_BLUESTEIN)
        apply_chirp(plan, line, true);
    walk_group(&(stage_walk){plan, line, .down = true, .up = true, .ahead = ahead}, 0, 0);
    if (plan->method == FFT_BLUESTEIN)
        apply_chirp(plan, line, false);
}

void transform_samples(const fft_plan *plan, point *line, prefetcher *ahead) {
    if (plan->method == FFT_DIRECT)
        walk_group(&(stage_walk){plan, line, .down = true, .ahead = ahead}, 0, 0);
    else
        transform_by_convolution(plan, line, ahead);
}

void transform_bins(const fft_plan *plan, point *line, prefetcher *ahead) {
    if (plan->method == FFT_DIRECT)
        walk_group(&(stage_walk){plan, line, .up = true, .ahead = ahead}, 0, 0);
    else
        transform_by_convolution(plan, line, ahead);
}

static void apply_gain_function(point *line, size_t first, size_t count, gain_function *gain,
                                const void *context) {
    for (size_t slot = first; slot < first + count; slot += GAINS_AT_ONCE) {
        const size_t some = smaller(first + count - slot, GAINS_AT_ONCE);
        floats gains[GAINS_AT_ONCE];
        gain(context, slot, some, gains);
        apply_gains(line + slot, gains, some);
    }
}

void filter_line(const fft_plan *plan, point *line, gain_function *gain, const void *context,
                 prefetcher *ahead) {
    const fft_stages *const stages = &plan->stages;
    if (plan->method == FFT_DIRECT && stages->count > 0) {
        walk_group(&(stage_walk){plan, line, true, true, ahead, gain, context}, 0, 0);
        return;
    }
    transform_samples(plan, line, ahead);
    const size_t in_blocks = plan->length - (plan->method == FFT_RADER);
    for (size_t index = 0; index < in_blocks; index += stages->block)
        apply_gain_function(line, fft_slot(stages, index), points_in_block(stages, index, in_blocks), gain,
                            context);
    if (plan->method == FFT_RADER)
        apply_gain_function(line, plan->slots - 1, 1, gain, context);
    transform_bins(plan, line, ahead);
}
