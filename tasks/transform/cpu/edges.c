#include "edges.h"

#include "fft/transform.h"
#include "fft/walk.h"

/* Asks for the rows of the next butterfly. A whole unit ahead would not stay in the cache, whose sets such
 * rows share. */
INLINE void prefetch_rows(memory_points rows, size_t radix) {
    UNROLL for (size_t i = 0; i < radix; i++) {
        UNROLL for (size_t at = 0; at < sizeof(point); at += CACHE_LINE) {
            __builtin_prefetch((const char *)memory_point(rows, i) + at, 0, 2);
        }
    }
}

INLINE void first_stage(const line_sweep *lines, const line_set *from, point *groups, size_t outer,
                        size_t inner, prefetcher *ahead) {
    const port side = lines->in;
    const size_t part = lines->fft.stages.stage[0].part, stride = lines->fft.sample_slot[part],
                 pitch = lines->group_points, count = from->groups;
    const uint32_t *const slot = lines->fft.sample_slot;
    const size_t lead = lines->prefetches ? 1 : part;
    real *const zero = from->start[0];
    for (size_t j = 0; j < part; j++) {
        for (size_t group = 0; group < count; group++) {
            prefetch_some(ahead, outer * inner);
            if (j + lead < part)
                prefetch_rows(rows_of(side, zero + 2 * group * LANES, j + lead, part), outer * inner);
            butterfly(
                (inputs){.weights = IN_MEMORY, .memory = rows_of(side, zero + 2 * group * LANES, j, part)},
                outer, inner, groups + group * pitch + slot[j], stride);
        }
    }
}

INLINE void last_stage(const line_sweep *lines, const point *groups, const line_set *to, size_t outer,
                       size_t inner, weighting weights, prefetcher *ahead) {
    const port side = lines->out;
    const size_t radix = outer * inner,
                 residues = lines->fft.stages.stage[lines->fft.stages.count - 1].groups,
                 pitch = lines->group_points, count = to->groups;
    const uint32_t *const slot = lines->fft.bin_slot;
    const real *const twiddles = lines->last_twiddles;
    const size_t lead = lines->prefetches ? 1 : residues;
    real *const zero = to->start[0];
    for (size_t k = 0; k < residues; k++) {
        for (size_t group = 0; group < count; group++) {
            prefetch_some(ahead, radix);
            if (k + lead < residues)
                prefetch_rows(rows_of(side, zero + 2 * group * LANES, k + lead, residues), radix);
            butterfly_to((inputs){groups + group * pitch + slot[k], 1, weights,
                                  .twiddles = twiddles + 2 * (radix - 1) * k},
                         outer, inner,
                         (outputs){.to_memory = true,
                                   .memory = rows_of(side, zero + 2 * group * LANES, k, residues),
                                   .scale = (real)side.scale});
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
            last_stage(lines, groups, to, outer, inner, BY_TWIDDLES, ahead);                                 \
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
