#include "walk.h"

#include "stages.h"

static void run_in_block(const stage_walk *walk, size_t level, bool is_down, size_t block) {
    const fft_stage *const stage = &walk->plan->stages.stage[level];
    const sweep where = sweep_of(stage, is_down, block_at(walk, block), block * stage->groups_in_block,
                                 stage->groups_in_block);
    run_stage(stage, &where, walk->ahead);
}

static void walk_block(const stage_walk *walk, size_t block) {
    const fft_stages *const stages = &walk->plan->stages;
    const size_t end = stages->count - walk->skips_innermost;
    for (size_t level = greatest(stages->outer_stages, walk->skips_outermost); walk->down && level < end;
         level++)
        run_in_block(walk, level, true, block);
    if (walk->turn)
        walk->turn(walk, block);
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
    if (walk->down && level >= walk->skips_outermost)
        run_across_blocks(walk, level, true, group, blocks);
    for (size_t part = 0; part < radix; part++)
        walk_group(walk, level + 1, group * radix + part);
    if (walk->up)
        run_across_blocks(walk, level, false, group, blocks);
}

void walk_stages(const stage_walk *walk) {
    if (walk->plan->stages.outer_stages)
        walk_group(walk, 0, 0);
    else
        walk_block(walk, 0);
}
