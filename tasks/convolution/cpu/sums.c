/* Small kernels, by the definition. Outputs that are `stride` apart share the inputs of taps that are as far
 * apart, so each vector that is loaded feeds several products. That is a column of a picture, and every
 * LANES-th sample of a signal. */
#include "windows.h"

enum { TAPS_AT_ONCE = 4 };

INLINE void add_taps(reals sums[SUMS_AT_ONCE], const real *in, size_t stride, const real *taps,
                     size_t tap_stride, size_t count) {
    reals weights[TAPS_AT_ONCE];
    UNROLL for (size_t t = 0; t < count; t++) {
        weights[t] = broadcast(taps[t * tap_stride]);
    }
    UNROLL for (size_t i = 0; i < SUMS_AT_ONCE + count - 1; i++) {
        const reals values = in_register(*(const unaligned_reals *)(in + i * stride));
        UNROLL for (size_t t = 0; t < count; t++) {
            if (i - t < SUMS_AT_ONCE)
                sums[i - t] += values * weights[t];
        }
    }
}

/* The taps are a matrix of `columns` columns, whose last row may be short. */
INLINE void sum_block(const real *in, size_t stride, const real *taps, size_t columns, size_t tap_count,
                      real *out, size_t out_stride) {
    reals sums[SUMS_AT_ONCE] = {0};
    for (size_t column = 0; column < smaller(columns, tap_count); column++) {
        const real *from = in + column;
        size_t tap = column;
        for (; tap + (TAPS_AT_ONCE - 1) * columns < tap_count;
             tap += TAPS_AT_ONCE * columns, from += TAPS_AT_ONCE * stride)
            add_taps(sums, from, stride, taps + tap, columns, TAPS_AT_ONCE);
        if (tap + 2 * columns < tap_count)
            add_taps(sums, from, stride, taps + tap, columns, 3);
        else if (tap + columns < tap_count)
            add_taps(sums, from, stride, taps + tap, columns, 2);
        else if (tap < tap_count)
            add_taps(sums, from, stride, taps + tap, columns, 1);
    }
    UNROLL for (size_t i = 0; i < SUMS_AT_ONCE; i++) {
        *(unaligned_reals *)(out + i * out_stride) = sums[i];
    }
}

enum { BLOCK_VALUES = SUMS_AT_ONCE * LANES };

static void sum_signal(const real *window, const real *taps, size_t tap_count, const patch *out,
                       prefetcher *ahead) {
    for (size_t x = 0; x < out->columns; x += BLOCK_VALUES) {
        real spare[BLOCK_VALUES];
        const bool is_whole = x + BLOCK_VALUES <= out->columns;
        prefetch_some(ahead, SUMS_AT_ONCE);
        sum_block(window + x, LANES, taps, LANES, tap_count, is_whole ? out->values + x : spare, LANES);
        if (!is_whole)
            memcpy(out->values + x, spare, (out->columns - x) * sizeof(real));
    }
}

static void sum_picture(const real *window, size_t pitch, const real *taps, size_t columns, size_t tap_count,
                        const patch *out, prefetcher *ahead) {
    for (size_t y = 0; y < out->rows; y += SUMS_AT_ONCE) {
        for (size_t x = 0; x < out->columns; x += LANES) {
            real spare[BLOCK_VALUES], *const to = out->values + y * out->pitch + x;
            const bool is_whole = y + SUMS_AT_ONCE <= out->rows && x + LANES <= out->columns;
            prefetch_some(ahead, SUMS_AT_ONCE);
            sum_block(window + y * pitch + x, pitch, taps, columns, tap_count, is_whole ? to : spare,
                      is_whole ? out->pitch : LANES);
            for (size_t i = 0; !is_whole && i < smaller(SUMS_AT_ONCE, out->rows - y); i++)
                memcpy(to + i * out->pitch, spare + i * LANES,
                       smaller(LANES, out->columns - x) * sizeof(real));
        }
    }
}

void FOR_ISA(ceria__sum_tiles)(const tile_plan *plan, const tile_memory *memory, size_t begin, size_t end) {
    const size_t columns = plan->problem.axis[TILE_X].taps,
                 tap_count = columns * plan->problem.axis[TILE_Y].taps;
    real *const taps = memory->factors, *const window = memory->scratch;
    if (!memory->out) {
        for (size_t i = 0; i < tap_count; i++)
            taps[i] = ((const real *)memory->in)[tap_count - 1 - i];
        return;
    }
    const size_t rows = plan->cut[TILE_Y].window, pitch = plan->group_points * LANES;
    for (tile next = find_tile(plan, memory, begin); begin < end; begin++) {
        tile now = next;
        extend_window(plan, memory, begin, &now.in);
        for (size_t row = 0; row < rows; row++)
            copy_row(&now.in, row, plan->cut[TILE_X].window, window + row * pitch);
        next = begin + 1 < tiles_of(plan) ? find_tile(plan, memory, begin + 1) : (tile){0};
        const region needed[] = {region_of_patch(&next.in), region_of_patch(&next.out)};
        prefetcher ahead = prefetch_over(now.out.rows * now.out.columns / LANES, needed, 2);
        if (is_signal(&plan->problem))
            sum_signal(window, taps, tap_count, &now.out, &ahead);
        else
            sum_picture(window, pitch, taps, columns, tap_count, &now.out, &ahead);
    }
}
