#include "transform.h"

#include "butterflies.h"
#include "walk.h"

#include <string.h>

static void multiply_each(point *points, const real *factors, size_t count) {
    for (size_t i = 0; i < count; i++)
        points[i] = product(points[i], spread(factors + 2 * i));
}

static void apply_kernel(const stage_walk *walk, size_t block) {
    const fft_plan *const plan = walk->plan;
    point *const line = walk->line;
    const point sum = line[0];
    multiply_each(block_at(walk, block), (const real *)plan->kernel + 2 * block * plan->stages.block,
                  plan->stages.block);
    if (plan->method == FFT_RADER && block == 0) {
        /* Every bin needs sample 0 added, and bin 0 needs the sum of the other samples. */
        point *const zero = &line[plan->slots - 1];
        line[0] = add(line[0], *zero);
        *zero = add(*zero, sum);
    }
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
            multiply_each(line, (const real *)plan->chirp + 2 * index, count);
        if (pad)
            memset(line + count, 0, (stages->block - count) * sizeof *line);
    }
}

static void transform_by_convolution(const fft_plan *plan, point *line, prefetcher *ahead) {
    if (plan->method == FFT_BLUESTEIN)
        apply_chirp(plan, line, true);
    walk_stages(&(stage_walk){plan, line, .down = true, .up = true, .ahead = ahead, .turn = apply_kernel});
    if (plan->method == FFT_BLUESTEIN)
        apply_chirp(plan, line, false);
}

void transform_samples(const fft_plan *plan, point *line, prefetcher *ahead) {
    if (plan->method == FFT_DIRECT)
        walk_stages(&(stage_walk){plan, line, .down = true, .ahead = ahead});
    else
        transform_by_convolution(plan, line, ahead);
}

void transform_bins(const fft_plan *plan, point *line, prefetcher *ahead) {
    if (plan->method == FFT_DIRECT)
        walk_stages(&(stage_walk){plan, line, .up = true, .ahead = ahead});
    else
        transform_by_convolution(plan, line, ahead);
}

typedef struct bin_change {
    bin_function *change;
    const void *context;
} bin_change;

static void change_block(const stage_walk *walk, size_t block) {
    const bin_change *const bins = walk->context;
    bins->change(bins->context, walk->line, block * walk->plan->stages.block_pitch, walk->plan->stages.block);
}

void transform_there_and_back(const fft_plan *plan, point *line, bin_function *change, const void *context,
                              prefetcher *ahead) {
    const fft_stages *const stages = &plan->stages;
    if (plan->method == FFT_DIRECT) {
        walk_stages(&(stage_walk){plan, line, true, true, ahead, change_block, &(bin_change){change, context},
                                  false, false});
        return;
    }
    transform_by_convolution(plan, line, ahead);
    const size_t in_blocks = plan->length - (plan->method == FFT_RADER);
    for (size_t index = 0; index < in_blocks; index += stages->block)
        change(context, line, fft_slot(stages, index), points_in_block(stages, index, in_blocks));
    if (plan->method == FFT_RADER)
        change(context, line, plan->slots - 1, 1);
    transform_by_convolution(plan, line, ahead);
}

static void apply_factors(const void *context, point *line, size_t first, size_t count) {
    const point *const factors = context;
    for (size_t slot = first; slot < first + count; slot++)
        line[slot] = swapped(product(line[slot], factors[slot]));
}

/* The innermost stage down, the factors and the same stage up, in one trip through the registers. */
INLINE void turn_block(const stage_walk *walk, size_t block, size_t outer, size_t inner) {
    const fft_stages *const stages = &walk->plan->stages;
    const fft_stage *const stage = &stages->stage[stages->count - 1];
    const size_t radix = outer * inner;
    const real *twiddles =
        (const real *)stage->down_twiddles + 2 * (radix - 1) * block * stage->groups_in_block;
    const point *factors = (const point *)walk->context + block * stages->block_pitch;
    point *x = block_at(walk, block);
    for (const point *const end = x + stages->block; x < end;
         x += radix, factors += radix, twiddles += 2 * (radix - 1)) {
        prefetch_some(walk->ahead, 2 * radix);
        point bins[MAX_FIXED_RADIX];
        butterfly((inputs){x, 1, BY_TWIDDLES, .twiddles = twiddles}, outer, inner, bins, 1);
        butterfly((inputs){bins, 1, BY_FACTORS, .factors = factors}, outer, inner, x, 1);
    }
}

#define TURN_RADICES(X) X(8, 4, 2) X(12, 4, 3) X(16, 4, 4)
#define DEFINE_TURN(radix, outer, inner)                                                                     \
    static void turn_of_##radix(const stage_walk *walk, size_t block) {                                      \
        turn_block(walk, block, outer, inner);                                                               \
    }
TURN_RADICES(DEFINE_TURN)
#define TURN_ENTRY(radix, outer, inner) [radix] = turn_of_##radix,

void transform_with_factors(const fft_plan *plan, point *line, const point *factors, prefetcher *ahead) {
    static void (*const turns[FFT_MAX_RADIX + 1])(const stage_walk *, size_t) = {TURN_RADICES(TURN_ENTRY)};
    const fft_stages *const stages = &plan->stages;
    const size_t radix =
        plan->method == FFT_DIRECT && stages->count > 1 ? stages->stage[stages->count - 1].radix : 0;
    if (turns[radix])
        walk_stages(&(stage_walk){plan, line, true, true, ahead, turns[radix], factors, true, false});
    else
        transform_there_and_back(plan, line, apply_factors, factors, ahead);
}
