/* With `noise` the mean energy that noise gives a coefficient z, `local` the mean energy of the 7 x 7 around
 * z in its subband, and p its parent on the next level, z is multiplied by
 *
 *     max(0, 1 - sqrt(3/2) noise / sqrt((local - noise) (|z|^2 + |p|^2))) */
#include "wavelet/shrinkage.h"

#include <math.h>
#include <string.h>

enum { REACH = 3, NOISE_SAMPLES = 1 << 14 };

/* clang-format off */

/* The sizes of the real and the imaginary parts of one subband, in a box of `places` that starts at `first`: at all of them,
 * or at 2^14 that are spread unevenly, so that they fall in all columns. */
CERIA_KERNEL(sample_noise, (IN(float, subbands), OUT(float, sizes, OVERWRITES), PARAM(uint64_t, places), PARAM(uint64_t, first),
                            PARAM(uint64_t, rows), PARAM(uint64_t, columns), PARAM(uint64_t, plane_pitch), PARAM(uint64_t, row_pitch),
                            PARAM(uint64_t, count)), {
    const uint64_t place = places == width ? x : (x * 256 + x * 157 % 256) * places >> 22, line = place / columns;
    const uint64_t at = first + line / rows * plane_pitch + line % rows * row_pitch + place % columns * count;
    sizes[x] = fabsf(subbands[2 * at]);
    sizes[width + x] = fabsf(subbands[2 * at + 1]);
});

CERIA_KERNEL(measure_energies, (IN(float, values), OUT(float, energies, OVERWRITES), GRAIN(8192)), {
    energies[x] = values[2 * x] * values[2 * x] + values[2 * x + 1] * values[2 * x + 1];
});

/* Over {the children's columns, the parents' rows and planes}. The first row also finds the share of each term in a local mean. */
CERIA_KERNEL(spread_parents, (IN(float, energies), OUT(float, parents), OUT(float, shares), GRAIN(512), PARAM(uint64_t, count),
                              PARAM(uint64_t, columns), PARAM(float, weight)), {
    for (size_t subband = 0; subband < count; subband++)
        parents[(y * width + x) * count + subband] = weight * energies[(y * columns + x / 2) * count + subband];
    for (size_t subband = 0; subband < count && y == 0; subband++)
        shares[x * count + subband] = 1 / (float)(7 * ((x < 3 ? x : 3) + (x + 4 < width ? 4 : width - x)));
});

/* These two are over {columns x subbands, rows, planes}. The first and last rows repeat, and rows of sums have zeros between them. */
CERIA_KERNEL(sum_across_rows, (IN(float, energies), OUT(float, sums), GRAIN(8192), PARAM(uint64_t, count)), {
    float sum = 0;
    for (size_t k = 0; k < 7; k++) {
        const int64_t near = (int64_t)(y + k) - 3, row = near > 0 ? near : 0, last = (int64_t)height - 1;
        sum += energies[(z * height + (size_t)(row < last ? row : last)) * width + x];
    }
    sums[(z * height + y) * (width + 3 * count) + 3 * count + x] = sum;
});

CERIA_KERNEL(shrink, (IN(float, energies), IN(float, sums), IN(float, parents), IN(float, shares), IN(float, estimate), OUT(float, values),
                      GRAIN(8192), PARAM(uint64_t, count), PARAM(float, given), PARAM(uint64_t, parent_rows)), {
    const size_t line = z * height + y, at = line * width + x;
    float sum = 0;
    for (size_t k = 0; k < 7; k++)
        sum += sums[line * (width + 3 * count) + x + k * count];
    const float estimated = *estimate, noise = given < 0 ? estimated : given, scale = 1 / (noise + 1e-36F);
    const float pair = energies[at] + parents[(z / 2 * parent_rows + y / 2) * width + x];
    const float strength = (sum * shares[x] * scale - 1) * (pair * scale);
    const float kept = 1 - sqrtf(1.5F / (strength > 1.5F ? strength : 1.5F));
    values[2 * at] *= kept;
    values[2 * at + 1] *= kept;
});
/* clang-format on */

/* Floats that are not negative have the order of their bits, so halving the range of those finds the median.
 * The last 8 bits would not matter. */
static float median_of(const float *sizes, size_t count) {
    int32_t bits = 0;
    float median;
    for (int32_t step = 1 << 30; step >= 1 << 8; step /= 2) {
        memcpy(&median, &(int32_t){bits + step}, sizeof median);
        uint32_t below = 0;
        for (size_t i = 0; i < count; i++)
            below += !(sizes[i] >= median);
        bits += below <= count / 2 ? step : 0;
    }
    memcpy(&median, &bits, sizeof median);
    return median;
}

/* The two parts are Gaussian, but differ in variance. */
CERIA_TASK(estimate_noise, (IN(float, sizes), OUT(float, noise, OVERWRITES), PARAM(size_t, count)), {
    const float median_size = 0.6744898F, re = median_of(sizes, count) / median_size,
                im = median_of(sizes + count, count) / median_size;
    *noise = re * re + im * im;
    return CERIA_OK;
});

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

static size_t energy_bytes(extents size) {
    return size.planes * size.rows * size.columns * size.subbands * sizeof(float);
}

static size_t sum_bytes(extents size) {
    return energy_bytes(size) + (size.planes * size.rows + 1) * REACH * size.subbands * sizeof(float);
}

/* Each level has its own energies and sums, so that the zeros stay. */
static size_t room_before(const shrinkage *work, size_t level) {
    size_t bytes = 0;
    for (size_t finer = 1; finer < level; finer++)
        bytes += energy_bytes(extents_of(work, finer)) + sum_bytes(extents_of(work, finer));
    return bytes;
}

static ceria_view energies_of(const shrinkage *work, size_t level) {
    return ceria_slice(work->room, room_before(work, level), energy_bytes(extents_of(work, level)));
}

shrinkage make_shrinkage(ceria_scheduler *scheduler, const ceria_wavelet *plan, size_t axes) {
    shrinkage work = {.scheduler = scheduler, .plan = plan, .axes = axes};
    while (extents_of(&work, work.levels + 1).subbands)
        work.levels++;
    const extents size = extents_of(&work, 1);
    work.samples = ceria_alloc(scheduler, sizeof(float[2][NOISE_SAMPLES]));
    work.noise = ceria_alloc(scheduler, sizeof(float));
    work.room = ceria_alloc(scheduler, room_before(&work, work.levels + 1));
    work.parents = ceria_alloc(scheduler, energy_bytes((extents){(size.planes + 1) / 2, (size.rows + 1) / 2,
                                                                 size.columns, size.subbands}));
    work.shares = ceria_alloc(scheduler, energy_bytes((extents){1, 1, size.columns, size.subbands}));
    return work;
}

void free_shrinkage(const shrinkage *work) {
    const ceria_view views[] = {work->samples, work->noise, work->room, work->parents, work->shares};
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        ceria_free(work->scheduler, views[i]);
}

static size_t without_ends(size_t length) {
    return length > 2 ? length - 2 : 1;
}

/* The finest subband that is high along every axis has the least of the signal. At its edges mirroring
 * weakens the noise. */
static void spawn_estimate(const shrinkage *work, ceria_view pyramid) {
    const extents size = extents_of(work, 1);
    const size_t rows = without_ends(size.rows), columns = without_ends(size.columns),
                 places = without_ends(size.planes) * rows * columns;
    const size_t row_pitch = size.columns * size.subbands, plane_pitch = size.rows * row_pitch;
    const size_t subband = work->axes == 1   ? 0
                           : work->axes == 2 ? 1
                                             : 24,
                 count = places < NOISE_SAMPLES ? places : NOISE_SAMPLES;
    const size_t first = (size.planes > 2) * plane_pitch + (size.rows > 2) * row_pitch +
                         (size.columns > 2) * size.subbands + subband;
    const ceria_view sizes = ceria_slice(work->samples, 0, 2 * count * sizeof(float));
    ceria_spawn(work->scheduler,
                &(ceria_job){.task = &sample_noise,
                             .in = {level_in(work, pyramid, 1)},
                             .out = {sizes},
                             .params = &(sample_noise_params){places, first, rows, columns, plane_pitch,
                                                              row_pitch, size.subbands},
                             .range = {count}});
    ceria_spawn(work->scheduler, &(ceria_job){.task = &estimate_noise,
                                              .in = {sizes},
                                              .out = {work->noise},
                                              .params = &(estimate_noise_params){count}});
}

static void shrink_level(const shrinkage *work, ceria_view pyramid, size_t level, float given) {
    /* The last level has no parents, and gives its own energies a weight of 0. */
    const bool has_parents = level < work->levels;
    const extents size = extents_of(work, level);
    const size_t parent_rows = (size.rows + 1) / 2, floats = size.columns * size.subbands;
    const ceria_view energies = energies_of(work, level);
    const ceria_view sums =
        ceria_slice(work->room, room_before(work, level) + energy_bytes(size), sum_bytes(size));
    ceria_spawn(
        work->scheduler,
        &(ceria_job){.task = &spread_parents,
                     .in = {energies_of(work, level + has_parents)},
                     .out = {work->parents, work->shares},
                     .params = &(spread_parents_params){size.subbands, (size.columns + 1) / 2, has_parents},
                     .range = {size.columns, (size.planes + 1) / 2 * parent_rows}});
    ceria_spawn(work->scheduler, &(ceria_job){.task = &sum_across_rows,
                                              .in = {energies},
                                              .out = {sums},
                                              .params = &(sum_across_rows_params){size.subbands},
                                              .range = {floats, size.rows, size.planes}});
    ceria_spawn(work->scheduler,
                &(ceria_job){.task = &shrink,
                             .in = {energies, sums, work->parents, work->shares, work->noise},
                             .out = {level_in(work, pyramid, level)},
                             .params = &(shrink_params){size.subbands, given, parent_rows},
                             .range = {floats, size.rows, size.planes}});
}

void spawn_shrinkage(const shrinkage *work, ceria_view pyramid, const float *sigma) {
    if (!sigma && work->levels)
        spawn_estimate(work, pyramid);
    for (size_t level = 1; level <= work->levels; level++)
        ceria_spawn(work->scheduler,
                    &(ceria_job){.task = &measure_energies,
                                 .in = {level_in(work, pyramid, level)},
                                 .out = {energies_of(work, level)},
                                 .range = {energy_bytes(extents_of(work, level)) / sizeof(float)}});
    /* Each axis halves the energy of white noise, on every level, and a coefficient has two parts. */
    const float given = sigma ? *sigma * *sigma * 2 / (float)(1U << work->axes) : -1;
    for (size_t level = 1; level <= work->levels; level++)
        shrink_level(work, pyramid, level, given);
}
