/* With `noise` the mean energy that noise gives a coefficient z, `local` the mean energy of the 7 x 7 around
 * z in its subband, and p its parent on the next level, z is multiplied by
 *
 *     max(0, 1 - sqrt(3/2) noise / sqrt((local - noise) (|z|^2 + |p|^2))) */
#include "wavelet/shrinkage.h"

#include <math.h>

enum { REACH = 3, BAND_FLOATS = 1 << 18 };

/* clang-format off */

CERIA_KERNEL(measure_energies, (IN(float, values), OUT(float, energies, OVERWRITES), GRAIN(8192)), {
    energies[x] = values[2 * x] * values[2 * x] + values[2 * x + 1] * values[2 * x + 1];
});

/* The share of each term in a local mean. */
CERIA_KERNEL(find_shares, (OUT(float, shares), GRAIN(512), PARAM(uint64_t, count)), {
    for (size_t subband = 0; subband < count; subband++)
        shares[x * count + subband] = 1 / (float)(7 * ((x < 3 ? x : 3) + (x + 4 < width ? 4 : width - x)));
});

/* Over {the parents' columns, a band's pairs}. Each energy goes to two columns. */
CERIA_KERNEL(spread_parents, (IN(float, values), OUT(float, parents), GRAIN(512), PARAM(uint64_t, count), PARAM(uint32_t, first),
                              PARAM(uint32_t, rows), PARAM(float, weight)), {
    const uint32_t pair = first + (uint32_t)y, line = pair / rows / 2 * rows + pair % rows;
    for (size_t subband = 0; subband < count; subband++) {
        const size_t from = 2 * ((line * width + x) * count + subband), to = 2 * (y * width + x) * count + subband;
        parents[to] = parents[to + count] = weight * (values[from] * values[from] + values[from + 1] * values[from + 1]);
    }
});

/* These two are over {columns x subbands, a band's lines}, and the energies start `lead` lines before those. A plane's first and last
 * rows repeat, and lines of sums have zeros between them. */
CERIA_KERNEL(sum_across_rows, (IN(float, energies), OUT(float, sums), GRAIN(8192), PARAM(uint64_t, count), PARAM(uint32_t, first),
                               PARAM(uint32_t, lead), PARAM(uint32_t, rows)), {
    const int64_t own = (first + (uint32_t)y) % rows, last = (int64_t)rows - 1;
    float sum = 0;
    for (int64_t k = -3; k <= 3; k++) {
        const int64_t row = own + k > 0 ? own + k : 0;
        sum += energies[(lead + y + (size_t)((row < last ? row : last) - own)) * width + x];
    }
    sums[y * (width + 3 * count) + 3 * count + x] = sum;
});

CERIA_KERNEL(shrink, (IN(float, energies), IN(float, sums), IN(float, parents), IN(float, shares), IN(float, estimate), OUT(float, values),
                      GRAIN(8192), PARAM(uint64_t, count), PARAM(uint64_t, parent_floats), PARAM(uint32_t, first), PARAM(uint32_t, lead),
                      PARAM(uint32_t, rows), PARAM(uint32_t, first_pair), PARAM(float, given)), {
    const uint32_t line = first + (uint32_t)y, parent = line / rows * ((rows + 1) / 2) + line % rows / 2 - first_pair;
    const size_t at = y * width + x;
    float sum = 0;
    for (size_t k = 0; k < 7; k++)
        sum += sums[y * (width + 3 * count) + x + k * count];
    const float estimated = *estimate, noise = given < 0 ? estimated : given, scale = 1 / (noise + 1e-36F);
    const float pair = energies[lead * width + at] + parents[parent * parent_floats + x];
    const float strength = (sum * shares[x] * scale - 1) * (pair * scale);
    const float kept = 1 - sqrtf(1.5F / (strength > 1.5F ? strength : 1.5F));
    values[2 * at] *= kept;
    values[2 * at + 1] *= kept;
});
/* clang-format on */

/* A level's planes, rows and columns. */
typedef struct extents {
    size_t planes, rows, columns, subbands;
} extents;

static extents extents_of(const shrinkage *work, size_t level) {
    const ceria_pyramid_part part = ceria_pyramid_level(work->plan, level);
    const size_t axes = work->axes;
    return (extents){axes > 2 ? part.shape[0] : 1, axes > 1 ? part.shape[axes - 2] : 1, part.shape[axes - 1],
                     part.subbands};
}

static ceria_view level_in(const shrinkage *work, ceria_view pyramid, size_t level) {
    const ceria_pyramid_part part = ceria_pyramid_level(work->plan, level);
    return ceria_slice(pyramid, part.offset, part.bytes);
}

/* ---- Bands ---- */

/* A level is shrunk a band at a time. Its lines are the rows of all planes, and a band is whole pairs of
 * them, which share their parents. */
static size_t line_floats(extents size) {
    return size.columns * size.subbands;
}

static size_t pair_count(extents size) {
    return size.planes * ((size.rows + 1) / 2);
}

static size_t first_line_of(extents size, size_t pair) {
    const size_t in_plane = (size.rows + 1) / 2;
    return pair < pair_count(size) ? pair / in_plane * size.rows + pair % in_plane * 2
                                   : size.planes * size.rows;
}

static size_t band_pairs(extents size) {
    const size_t fitting = BAND_FLOATS / (2 * line_floats(size)), most = fitting > REACH ? fitting : REACH;
    return most < pair_count(size) ? most : pair_count(size);
}

static size_t band_lines(extents size) {
    return size.rows > 1 ? 2 * band_pairs(size) : band_pairs(size);
}

static size_t sum_bytes(extents size) {
    return (band_lines(size) * line_floats(size) + (band_lines(size) + 1) * REACH * size.subbands) *
           sizeof(float);
}

/* Each level has its own sums, so that the zeros stay. */
static size_t sums_before(const shrinkage *work, size_t level) {
    size_t bytes = 0;
    for (size_t finer = 1; finer < level; finer++)
        bytes += sum_bytes(extents_of(work, finer));
    return bytes;
}

shrinkage make_shrinkage(ceria_scheduler *scheduler, const ceria_wavelet *plan, size_t axes) {
    shrinkage work = {.scheduler = scheduler, .plan = plan, .axes = axes};
    size_t energies = 0, parents = 0;
    for (extents size; (size = extents_of(&work, work.levels + 1)).subbands; work.levels++) {
        const size_t around = band_pairs(size) < pair_count(size) ? 2 * REACH : 0;
        const size_t own = (band_lines(size) + around) * line_floats(size),
                     spread = band_pairs(size) * (line_floats(size) + size.subbands);
        energies = own > energies ? own : energies;
        parents = spread > parents ? spread : parents;
    }
    work.noise = ceria_alloc(scheduler, sizeof(float));
    work.energies[0] = ceria_alloc(scheduler, energies * sizeof(float));
    work.energies[1] = ceria_alloc(scheduler, energies * sizeof(float));
    work.sums = ceria_alloc(scheduler, sums_before(&work, work.levels + 1));
    work.parents = ceria_alloc(scheduler, parents * sizeof(float));
    work.shares = ceria_alloc(scheduler, line_floats(extents_of(&work, 1)) * sizeof(float));
    return work;
}

void free_shrinkage(const shrinkage *work) {
    const ceria_view views[] = {work->noise, work->energies[0], work->energies[1],
                                work->sums,  work->parents,     work->shares};
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        ceria_free(work->scheduler, views[i]);
}

/* ---- Jobs ---- */

typedef struct band {
    extents size;
    ceria_view values; /* of the whole level */
    size_t first_pair, pairs, first, lines;
    size_t lead; /* lines before the first that have energies */
    ceria_view energies;
} band;

static ceria_view lines_of(const band *part, size_t first, size_t count) {
    const size_t bytes = line_floats(part->size) * sizeof(float[2]);
    return ceria_slice(part->values, first * bytes, count * bytes);
}

static band measure_band(const shrinkage *work, ceria_view pyramid, size_t level, size_t number) {
    const extents size = extents_of(work, level);
    band part = {size, level_in(work, pyramid, level), .first_pair = number * band_pairs(size)};
    if (part.first_pair >= pair_count(size))
        return part;
    const size_t left = pair_count(size) - part.first_pair, all = size.planes * size.rows;
    part.pairs = left < band_pairs(size) ? left : band_pairs(size);
    part.first = first_line_of(size, part.first_pair);
    const size_t end = first_line_of(size, part.first_pair + part.pairs);
    part.lines = end - part.first;
    part.lead = part.first < REACH ? part.first : REACH;
    const size_t count = part.lead + part.lines + (all - end < REACH ? all - end : REACH);
    part.energies = ceria_slice(work->energies[number % 2], 0, count * line_floats(size) * sizeof(float));
    ceria_spawn(work->scheduler, &(ceria_job){.task = &measure_energies,
                                              .in = {lines_of(&part, part.first - part.lead, count)},
                                              .out = {part.energies},
                                              .range = {count * line_floats(size)}});
    return part;
}

static void shrink_band(const shrinkage *work, ceria_view pyramid, size_t level, const band *part,
                        float given) {
    /* The last level has no parents, and gives its own energies a weight of 0. */
    const bool has_parents = level < work->levels;
    const extents size = part->size;
    const size_t parent_columns = (size.columns + 1) / 2;
    const uint32_t first = (uint32_t)part->first, lead = (uint32_t)part->lead, rows = (uint32_t)size.rows,
                   first_pair = (uint32_t)part->first_pair;
    const ceria_view sums = ceria_slice(work->sums, sums_before(work, level), sum_bytes(size));
    ceria_spawn(work->scheduler, &(ceria_job){.task = &spread_parents,
                                              .in = {level_in(work, pyramid, level + has_parents)},
                                              .out = {work->parents},
                                              .params = &(spread_parents_params){size.subbands, first_pair,
                                                                                 (rows + 1) / 2, has_parents},
                                              .range = {parent_columns, part->pairs}});
    ceria_spawn(work->scheduler,
                &(ceria_job){.task = &sum_across_rows,
                             .in = {part->energies},
                             .out = {sums},
                             .params = &(sum_across_rows_params){size.subbands, first, lead, rows},
                             .range = {line_floats(size), part->lines}});
    ceria_spawn(work->scheduler,
                &(ceria_job){.task = &shrink,
                             .in = {part->energies, sums, work->parents, work->shares, work->noise},
                             .out = {lines_of(part, part->first, part->lines)},
                             .params = &(shrink_params){size.subbands, 2 * parent_columns * size.subbands,
                                                        first, lead, rows, first_pair, given},
                             .range = {line_floats(size), part->lines}});
}

/* A band's energies are measured before its neighbour is shrunk. */
static void shrink_level(const shrinkage *work, ceria_view pyramid, size_t level, float given) {
    band part = measure_band(work, pyramid, level, 0);
    ceria_spawn(work->scheduler, &(ceria_job){.task = &find_shares,
                                              .out = {work->shares},
                                              .params = &(find_shares_params){part.size.subbands},
                                              .range = {part.size.columns}});
    for (size_t number = 1; part.pairs; number++) {
        const band next = measure_band(work, pyramid, level, number);
        shrink_band(work, pyramid, level, &part, given);
        part = next;
    }
}

void spawn_shrinkage(const shrinkage *work, ceria_view pyramid, const float *sigma) {
    /* Each axis halves the energy of white noise, on every level, and a coefficient has two parts. */
    const float given = sigma ? *sigma * *sigma * 2 / (float)(1U << work->axes) : -1;
    for (size_t level = 1; level <= work->levels; level++)
        shrink_level(work, pyramid, level, given);
}
