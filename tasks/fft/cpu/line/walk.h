/* A walk through the stages of a line, depth first, so that each block is finished while it is in the
 * first-level cache. */
#ifndef CERIA_FFT_WALK_H
#define CERIA_FFT_WALK_H

#include "common/prefetch.h"
#include "plan.h"

typedef struct stage_walk {
    const fft_plan *plan;
    point *line;
    bool down, up;
    prefetcher *ahead;

    /* Optional: runs on each block after the stages down and before those up. */
    void (*turn)(const struct stage_walk *walk, size_t block);
    const void *context;
    bool skips_innermost, skips_outermost; /* those stages are left to the turn, or to the caller */
} stage_walk;

#define walk_stages FOR_ISA(ceria__fft_walk_stages)
void walk_stages(const stage_walk *walk);

static inline point *block_at(const stage_walk *walk, size_t block) {
    return walk->line + block * walk->plan->stages.block_pitch;
}

#endif
