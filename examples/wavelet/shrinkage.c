/* With `noise` the mean energy that noise gives a coefficient z, `local` the mean energy of the 7 x 7 around
 * z in its subband, and p its parent on the next level, z is multiplied by
 *
 *     max(0, 1 - sqrt(3/2) noise / sqrt((local - noise) (|z|^2 + |p|^2))) */
#include "wavelet/shrinkage.h"

#include <math.h>
#include <string.h>

enum { REACH = 3, NOISE_SAMPLES = 1 << 15 };

/* clang-format off */

/* Over {samples, 2}: the sizes of the real and the imaginary parts of one subband, at evenly spread places. */
CERIA_KERNEL(sample_noise, (IN(float, subbands), OUT(float, sizes, OVERWRITES), PARAM(uint64_t, places),
                            PARAM(uint64_t, count), PARAM(uint64_t, subband)), {
    const uint64_t step = places / width, place = x * step + x * (places - step * width) / width + x * 40503 % step;
    sizes[y * width + x] = fabsf(subbands[2 * (place * count + subband) + y]);
});

CERIA_HELPERS(energies,
    static inline float energy_at(CERIA_GLOBAL const float *values, size_t index) {
        return values[2 * index] * values[2 * index] + values[2 * index + 1] * values[2 * index + 1];
    }

    static inline size_t row_near(size_t row, size_t k, size_t rows) {
        return row + k < 3 ? 0 : row + k - 3 < rows ? row + k - 3 : rows - 1;
    }
);

/* These two are over {columns x subbands, rows, planes}. Rows of sums have `margin` zeros between them, which do not count. */
CERIA_KERNEL(sum_across_rows, (USES(energies), IN(float, values), OUT(float, sums), PARAM(uint64_t, margin)), {
    float sum = 0;
    for (size_t k = 0; k < 7; k++)
        sum += energy_at(values, (z * height + row_near(y, k, height)) * width + x);
    sums[(z * height + y) * (width + margin) + margin + x] = sum;
});

CERIA_KERNEL(shrink, (USES(energies), IN(float, sums), IN(float, parents), IN(float, estimate), OUT(float, values),
                      PARAM(uint64_t, count), PARAM(float, given), PARAM(uint64_t, parent_rows)), {
    const size_t line = z * height + y;
    float sum = 0;
    int terms = 0;
    for (size_t k = 0; k < 7; k++) {
        sum += sums[line * (width + 3 * count) + x + k * count];
        terms += sums[line * (width + 3 * count) + x + k * count] > 0 ? 7 : 0;
    }
    const float estimated = *estimate, noise = given < 0 ? estimated : given, local = sum / (float)(terms > 0 ? terms : 1);
    const float parent = parents[(z / 2 * parent_rows + y / 2) * width + x];
    const float spread = sqrtf(local > noise ? local - noise : 0) * sqrtf(energy_at(values, line * width + x) + parent);
    const float threshold = 1.2247449F * noise, kept = spread > threshold ? 1 - threshold / spread : (float)(threshold == 0);
    values[2 * (line * width + x)] *= kept;
    values[2 * (line * width + x) + 1] *= kept;
});

/* Over {the children's columns, the parents' rows and planes}. */
CERIA_KERNEL(spread_parents, (USES(energies), IN(float, values), OUT(float, parents), GRAIN(512), PARAM(uint64_t, count),
                              PARAM(uint64_t, columns), PARAM(float, weight)), {
    for (size_t subband = 0; subband < count; subband++)
        parents[(y * width + x) * count + subband] = weight * energy_at(values, (y * columns + x / 2) * count + subband);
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

/* Each level has its own sums, so that their margins stay zero. */
static size_t sum_bytes(extents size) {
    return (size.planes * size.rows * (size.columns + REACH) + REACH) * size.subbands * sizeof(float);
}

static size_t parent_bytes(extents size) {
    return (size.planes / 2 + 1) * (size.rows / 2 + 1) * size.columns * size.subbands * sizeof(float);
}

shrinkage make_shrinkage(ceria_scheduler *scheduler, const ceria_wavelet *plan, size_t axes) {
    shrinkage work = {scheduler, plan, axes, ceria_alloc(scheduler, sizeof(float[2][NOISE_SAMPLES])),
                      .noise = ceria_alloc(scheduler, sizeof(float))};
    size_t bytes = 0;
    for (size_t level = 1; extents_of(&work, level).subbands; level++)
        bytes += sum_bytes(extents_of(&work, level));
    work.sums = ceria_alloc(scheduler, bytes);
    work.parents = ceria_alloc(scheduler, parent_bytes(extents_of(&work, 1)));
    return work;
}

void free_shrinkage(const shrinkage *work) {
    const ceria_view views[] = {work->samples, work->noise, work->sums, work->parents};
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        ceria_free(work->scheduler, views[i]);
}

/* The finest subband that is high along every axis has the least of the signal. */
static void spawn_estimate(const shrinkage *work, ceria_view pyramid) {
    const extents size = extents_of(work, 1);
    const size_t places = size.planes * size.rows * size.columns,
                 count = places < NOISE_SAMPLES ? places : NOISE_SAMPLES;
    const size_t subband = work->axes == 1 ? 0 : work->axes == 2 ? 1 : 24;
    const ceria_view sizes = ceria_slice(work->samples, 0, 2 * count * sizeof(float));
    ceria_spawn(work->scheduler,
                &(ceria_job){.task = &sample_noise,
                             .in = {level_in(work, pyramid, 1)},
                             .out = {sizes},
                             .params = &(sample_noise_params){places, size.subbands, subband},
                             .range = {count, 2}});
    ceria_spawn(work->scheduler, &(ceria_job){.task = &estimate_noise,
                                              .in = {sizes},
                                              .out = {work->noise},
                                              .params = &(estimate_noise_params){count}});
}

void spawn_shrinkage(const shrinkage *work, ceria_view pyramid, const float *sigma) {
    if (!sigma && extents_of(work, 1).subbands)
        spawn_estimate(work, pyramid);
    /* Each axis halves the energy of white noise, on every level, and a coefficient has two parts. */
    const float given = sigma ? *sigma * *sigma * 2 / (float)(1U << work->axes) : -1;

    /* The finest go first, while their parents are whole. The last level has none, and gives its own a weight
     * of 0. */
    for (size_t level = 1, offset = 0; extents_of(work, level).subbands;
         offset += sum_bytes(extents_of(work, level++))) {
        const extents size = extents_of(work, level);
        const bool has_parents = extents_of(work, level + 1).subbands;
        const extents parent = has_parents
                                   ? extents_of(work, level + 1)
                                   : (extents){(size.planes + 1) / 2, (size.rows + 1) / 2, size.columns, 0};
        const ceria_view values = level_in(work, pyramid, level),
                         sums = ceria_slice(work->sums, offset, sum_bytes(size));
        ceria_spawn(
            work->scheduler,
            &(ceria_job){.task = &spread_parents,
                         .in = {level_in(work, pyramid, level + has_parents)},
                         .out = {work->parents},
                         .params = &(spread_parents_params){size.subbands, parent.columns, has_parents},
                         .range = {size.columns, parent.planes * parent.rows}});
        ceria_spawn(work->scheduler,
                    &(ceria_job){.task = &sum_across_rows,
                                 .in = {values},
                                 .out = {sums},
                                 .params = &(sum_across_rows_params){REACH * size.subbands},
                                 .range = {size.columns * size.subbands, size.rows, size.planes}});
        ceria_spawn(work->scheduler,
                    &(ceria_job){.task = &shrink,
                                 .in = {sums, work->parents, work->noise},
                                 .out = {values},
                                 .params = &(shrink_params){size.subbands, given, parent.rows},
                                 .range = {size.columns * size.subbands, size.rows, size.planes}});
    }
}
