#include "edges.h"

#include "fft/cpu/line/transform.h"
#include "fft/cpu/line/walk.h"

/* Goes through the butterflies of an edge stage a little ahead of it, and asks for their rows. A whole unit
 * ahead would not stay in the cache, whose sets such rows share. The next rows of the same group would push
 * out those in use, so it leads by only half of the groups. */
typedef struct scout {
    size_t butterfly, line;
} scout;

INLINE scout start_scout(const line_sweep *lines, const line_set *set, size_t butterflies) {
    const size_t lead = divide_up(set->groups, 2);
    return (scout){lines->prefetches ? lead / set->groups : butterflies, lead % set->groups * LANES};
}

/* Groups need not start where cache lines do, so each asks for the line of its end. */
INLINE void advance_scout(scout *at, port side, real *start, size_t lines, size_t butterflies, size_t radix) {
    if (at->butterfly >= butterflies)
        return;
    const memory_points rows = rows_of(side, start + 2 * at->line, at->butterfly, butterflies);
    for (size_t i = 0; at->line == 0 && i < radix; i++)
        __builtin_prefetch(memory_point(rows, i), 0, 2);
    UNROLL for (size_t i = 0; i < radix; i++) {
        UNROLL for (size_t back = 0; back < sizeof(point); back += CACHE_LINE) {
            __builtin_prefetch((const char *)memory_point(rows, i) + sizeof(point) - 1 - back, 0, 2);
        }
    }
    *at = at->line + LANES < lines ? (scout){at->butterfly, at->line + LANES} : (scout){at->butterfly + 1, 0};
}

INLINE memory_points shifted(memory_points rows, size_t offset) {
    return (memory_points){rows.first + offset, rows.rest + offset, rows.stride};
}

INLINE void first_stage(const line_sweep *lines, const line_set *from, point *groups, size_t outer,
                        size_t inner, prefetcher *ahead) {
    const port side = lines->in;
    const size_t part = lines->fft.stages.stage[0].part, stride = lines->fft.sample_slot[part],
                 pitch = lines->group_points, count = from->groups, last = from->last;
    const uint32_t *const slot = lines->fft.sample_slot;
    scout next = start_scout(lines, from, part);
    real *const start = from->start[0];
    for (size_t j = 0; j < part; j++) {
        const memory_points rows = rows_of(side, start, j, part);
        point *bins = groups + slot[j];
        for (size_t line = 0; line < count * LANES; line += LANES, bins += pitch) {
            const size_t offset = 2 * smaller(line, last);
            prefetch_some(ahead, outer * inner);
            advance_scout(&next, side, start, count * LANES, part, outer * inner);
            butterfly((inputs){.weights = IN_MEMORY, .memory = shifted(rows, offset)}, outer, inner, bins,
                      stride);
        }
    }
}

INLINE void last_stage(const line_sweep *lines, const point *groups, const line_set *to, size_t outer,
                       size_t inner, weighting weights, prefetcher *ahead) {
    const port side = lines->out;
    const size_t radix = outer * inner,
                 residues = lines->fft.stages.stage[lines->fft.stages.count - 1].groups,
                 pitch = lines->group_points, count = to->groups, last = to->last;
    const uint32_t *const slot = lines->fft.bin_slot;
    const real *const twiddles = lines->last_twiddles;
    scout next = start_scout(lines, to, residues);
    real *const start = to->start[0];
    const real scale = (real)side.scale;
    for (size_t k = 0; k < residues; k++) {
        const memory_points rows = rows_of(side, start, k, residues);
        const point *points = groups + slot[k];
        for (size_t line = 0; line < count * LANES; line += LANES, points += pitch) {
            const size_t offset = 2 * smaller(line, last);
            prefetch_some(ahead, radix);
            advance_scout(&next, side, start, count * LANES, residues, radix);
            butterfly_to(
                (inputs){points, 1, weights, .twiddles = twiddles + 2 * (radix - 1) * k, .scale = scale},
                outer, inner,
                (outputs){.to_memory = true,
                          .memory = shifted(rows, offset),
                          .scale = weights == UNWEIGHTED ? scale : 1});
        }
    }
}

#define DEFINE_EDGES(radix, outer, inner)                                                                    \
    static void first_of_##radix(const line_sweep *lines, const line_set *from, point *groups,               \
                                 prefetcher *ahead) {                                                        \
        first_stage(lines, from, groups, outer, inner, ahead);                                               \
    }                                                                                                        \
    static void last_of_##radix(const line_sweep *lines, const point *groups, const line_set *to,            \
                                prefetcher *ahead) {                                                         \
        if ((radix) % 8 == 0 && lines->fft.stages.count == 1)                                                \
            last_stage(lines, groups, to, outer, inner, UNWEIGHTED, ahead);                                  \
        else                                                                                                 \
            last_stage(lines, groups, to, outer, inner, BY_SCALED_TWIDDLES, ahead);                          \
    }
EDGE_RADICES(DEFINE_EDGES)

#define EDGE_ENTRY(radix, outer, inner) [radix] = {first_of_##radix, last_of_##radix},
static const struct {
    void (*first)(const line_sweep *, const line_set *, point *, prefetcher *);
    void (*last)(const line_sweep *, const point *, const line_set *, prefetcher *);
} edges[] = {EDGE_RADICES(EDGE_ENTRY)};

bool enter_lines(const line_sweep *lines, const line_set *from, point *groups, prefetcher *ahead) {
    const bool is_fused = lines->in.is_fused && from->distance;
    if (is_fused)
        edges[lines->fft.stages.stage[0].radix].first(lines, from, groups, ahead);
    else
        load_lines(&lines->in, from, (reals *)groups, lines->group_points);
    return is_fused;
}

void finish_lines(const line_sweep *lines, bool has_entered, point *groups, size_t count, const line_set *to,
                  prefetcher *ahead) {
    const fft_stages *const stages = &lines->fft.stages;
    const bool is_fused = to && lines->out.is_fused && to->distance;
    for (size_t group = 0; group < count; group++) {
        point *const line = groups + group * lines->group_points;
        if (!has_entered && !is_fused)
            transform_samples(&lines->fft, line, ahead);
        else if (stages->count > (size_t)has_entered + is_fused)
            walk_stages(&(stage_walk){&lines->fft, line, .down = true, .ahead = ahead,
                                      .skips_innermost = is_fused, .skips_outermost = has_entered});
    }
    if (is_fused)
        edges[stages->stage[stages->count - 1].radix].last(lines, groups, to, ahead);
    else if (to)
        store_lines(&lines->out, (reals *)groups, lines->group_points, to);
}
