#include "wavelet/noise.h"

#include <math.h>
#include <string.h>

enum { MAX_PLACES = 1 << 14, MAX_WINDOWS = 1 << 11, WINDOW_SIDE = 6 };

/* The grade of a place. */
enum { FLAT, CLIPPED, CLEAR };

/* clang-format off */
CERIA_HELPERS(places,
    /* The index of the nth of `count` places among `all`. They are spread unevenly, so that they fall in all columns. */
    static inline uint64_t nth_place(uint64_t n, uint64_t count, uint64_t all) {
        return count == all ? n : (n * 256 + n * 157 % 256) * all >> 22;
    }

    /* Where a window of `side` samples starts, around the two that give a coefficient. */
    static inline uint64_t window_start(uint64_t coefficient, uint64_t side, uint64_t length) {
        /* Signed, because Oclgrind lacks the saturating subtraction that an unsigned one would become. */
        const int64_t start = (int64_t)(2 * coefficient + 1 - side / 2), last = (int64_t)(length - side);
        return (uint64_t)(start < 0 ? 0 : start < last ? start : last);
    }
);

/* Looks at a small window of the signal around each place. It is flat (0) if two thirds of the neighbours along some axis are equal,
 * clipped (1) if more than an eighth of its samples are the signal's least or largest, and otherwise clear (2). */
CERIA_KERNEL(grade_places, (USES(sample_access), USES(places), IN(uint8_t, samples), OUT(float, grades, OVERWRITES), GRAIN(512),
                            PARAM(uint64_t, all), PARAM(uint32_t, inner_rows), PARAM(uint32_t, inner_columns), PARAM(uint32_t, planes),
                            PARAM(uint32_t, rows), PARAM(uint32_t, columns), PARAM(uint32_t, bytes), PARAM(uint32_t, channels),
                            PARAM(uint32_t, first), PARAM(uint32_t, count), PARAM(float, least), PARAM(float, most)), {
    const uint64_t place = nth_place(x, width, all), line = place / inner_columns;
    const uint32_t side = rows == 1 ? 16 : 4, deep = planes < 4 ? planes : 4, high = rows < 4 ? rows : 4, wide = columns < side ? columns : side;
    const uint64_t row_pitch = (uint64_t)columns * channels, plane_pitch = rows * row_pitch;
    const uint64_t start = window_start(line / inner_rows + (planes > 4), deep, planes) * plane_pitch +
                           window_start(line % inner_rows + (rows > 4), high, rows) * row_pitch +
                           window_start(place % inner_columns + (columns > 4), wide, columns) * channels + first;
    uint32_t extreme = 0, across = 0, down = 0, behind = 0;
    for (uint32_t channel = 0; channel < count; channel++)
        for (uint32_t k = 0; k < deep; k++)
            for (uint32_t j = 0; j < high; j++)
                for (uint32_t i = 0; i < wide; i++) {
                    const size_t at = start + k * plane_pitch + j * row_pitch + (uint64_t)i * channels + channel;
                    const float value = sample_at(samples, at, bytes);
                    extreme += (value == least) | (value == most);
                    across += i > 0 && value == sample_at(samples, at - channels, bytes);
                    down += j > 0 && value == sample_at(samples, at - row_pitch, bytes);
                    behind += k > 0 && value == sample_at(samples, at - plane_pitch, bytes);
                }
    const uint32_t total = count * deep * high * wide;
    const int is_flat = (wide > 1 && 3 * across * wide >= 2 * total * (wide - 1)) || (high > 1 && 3 * down * high >= 2 * total * (high - 1)) ||
                        (deep > 1 && 3 * behind * deep >= 2 * total * (deep - 1));
    grades[x] = is_flat ? 0.0F : 8 * extreme > total ? 1.0F : 2.0F;
});

/* A line or an edge in a flat area is not noise, so a place counts as flat if one of the 4 before or after it is. */
CERIA_KERNEL(widen_flat_areas, (IN(float, own), OUT(float, grades, OVERWRITES), GRAIN(8192)), {
    float grade = own[x];
    for (int64_t near = (int64_t)x - 4; near <= (int64_t)x + 4; near++)
        grade = near >= 0 && near < (int64_t)width && own[near] == 0 ? 0 : grade;
    grades[x] = grade;
});

/* The sizes of the real and the imaginary parts of one subband, in a box of places that starts at `first`. */
CERIA_KERNEL(sample_noise, (USES(places), IN(float, subbands), OUT(float, sizes, OVERWRITES), PARAM(uint64_t, all), PARAM(uint64_t, first),
                            PARAM(uint64_t, rows), PARAM(uint64_t, columns), PARAM(uint64_t, plane_pitch), PARAM(uint64_t, row_pitch),
                            PARAM(uint64_t, count)), {
    const uint64_t place = nth_place(x, width, all), line = place / columns;
    const uint64_t at = first + line / rows * plane_pitch + line % rows * row_pitch + place % columns * count;
    sizes[x] = fabsf(subbands[2 * at]);
    sizes[width + x] = fabsf(subbands[2 * at + 1]);
});

/* The mean energy of a picture's two diagonal subbands on a coarser level, in a window around every `step`th place. The places' grades
 * follow the energies. */
CERIA_KERNEL(sample_windows, (USES(places), IN(float, subbands), IN(float, grades), OUT(float, energies, OVERWRITES), GRAIN(256),
                              PARAM(uint64_t, all), PARAM(uint64_t, count), PARAM(uint32_t, step), PARAM(uint32_t, inner_columns),
                              PARAM(uint32_t, level), PARAM(uint32_t, rows), PARAM(uint32_t, columns), PARAM(uint32_t, side)), {
    const uint64_t place = nth_place(x * step, count, all);
    const uint64_t top = window_start(place / inner_columns >> level, side, rows), left = window_start(place % inner_columns >> level, side, columns);
    float sum = 0;
    for (uint32_t j = 0; j < side; j++)
        for (uint32_t i = 0; i < side; i++)
            for (uint32_t subband = 1; subband < 6; subband += 3) {
                const size_t at = 2 * (((top + j) * columns + left + i) * 6 + subband);
                sum += subbands[at] * subbands[at] + subbands[at + 1] * subbands[at + 1];
            }
    energies[x] = sum / (float)(2 * side * side);
    energies[width + x] = grades[x * step];
});
/* clang-format on */

static size_t count_graded(const float *grades, size_t count, float lowest) {
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += grades[i] >= lowest;
    return found;
}

/* The few places that are left in a drawing or in clean text are edges, not noise, so each grade needs a
 * share of all places. */
static float lowest_usable_grade(const float *grades, size_t count) {
    enum { FEWEST_PLACES = 16, CLEAR_SHARE = 50, CLIPPED_SHARE = 4 };
    const size_t clear = count_graded(grades, count, CLEAR);
    if (clear >= FEWEST_PLACES && clear >= count / CLEAR_SHARE)
        return CLEAR;
    return count_graded(grades, count, CLIPPED) > count / CLIPPED_SHARE ? CLIPPED : FLAT;
}

/* The value that one in `parts` of the places lies below. Floats that are not negative have the order of
 * their bits, so halving the range of those finds it. The last 8 bits would not matter. */
static float quantile_of(const float *sizes, const float *grades, size_t count, size_t parts) {
    const float lowest = lowest_usable_grade(grades, count);
    const size_t most = count_graded(grades, count, lowest) / parts;
    int32_t bits = 0;
    float quantile;
    for (int32_t step = 1 << 30; step >= 1 << 8; step /= 2) {
        memcpy(&quantile, &(int32_t){bits + step}, sizeof quantile);
        uint32_t below = 0;
        for (size_t i = 0; i < count; i++)
            below += !(sizes[i] >= quantile) & (grades[i] >= lowest);
        bits += below <= most ? step : 0;
    }
    memcpy(&quantile, &bits, sizeof quantile);
    return quantile;
}

/* The two parts are Gaussian, but differ in variance. */
CERIA_TASK(estimate_noise,
           (IN(float, sizes), IN(float, grades), OUT(float, noise, OVERWRITES), PARAM(size_t, count)), {
               const float median_size = 0.6744898F;
               const float re = quantile_of(sizes, grades, count, 2) / median_size;
               const float im = quantile_of(sizes + count, grades, count, 2) / median_size;
               *noise = re * re + im * im;
               return CERIA_OK;
           });

/* JPEG and its kind remove most noise from the finest level, and leave it on the next. The calmest tenth of
 * the windows there may still hold some of the picture. But noise has the same energy on every level, and a
 * picture's grows about fourfold from one to the next. */
CERIA_TASK(include_coarser_noise,
           (IN(float, second), IN(float, third), OUT(float, noise), PARAM(size_t, count)), {
               const float calm = quantile_of(second, second + count, count, 10);
               const float detail = fmaxf(0, quantile_of(third, third + count, count, 10) - calm) / 3;
               *noise = fmaxf(*noise, calm - detail);
               return CERIA_OK;
           });

noise_estimator make_noise_estimator(ceria_scheduler *scheduler, const ceria_wavelet *plan, size_t axes,
                                     const size_t *shape) {
    noise_estimator estimator = {scheduler, plan, axes,
                                 .grades = ceria_alloc(scheduler, sizeof(float[MAX_PLACES])),
                                 .sizes = ceria_alloc(scheduler, sizeof(float[2][MAX_PLACES]))};
    memcpy(estimator.shape, shape, axes * sizeof *shape);
    return estimator;
}

void free_noise_estimator(const noise_estimator *estimator) {
    ceria_free(estimator->scheduler, estimator->grades);
    ceria_free(estimator->scheduler, estimator->sizes);
}

typedef struct box {
    size_t planes, rows, columns;
} box;

static box box_of(size_t axes, const size_t *shape) {
    return (box){axes > 2 ? shape[0] : 1, axes > 1 ? shape[axes - 2] : 1, shape[axes - 1]};
}

static size_t without_ends(size_t length) {
    return length > 2 ? length - 2 : 1;
}

/* The finest level without its edges, where mirroring weakens the noise. */
static box inner_box(const noise_estimator *estimator) {
    const ceria_pyramid_part level = ceria_pyramid_level(estimator->plan, 1);
    const box size = box_of(estimator->axes, level.shape);
    return (box){without_ends(size.planes), without_ends(size.rows), without_ends(size.columns)};
}

static size_t volume_of(box size) {
    return size.planes * size.rows * size.columns;
}

static size_t place_count(box inner) {
    return volume_of(inner) < MAX_PLACES ? volume_of(inner) : MAX_PLACES;
}

void spawn_grading(const noise_estimator *estimator, const channel_planes *signal, size_t first, size_t count,
                   value_range extremes) {
    const box inner = inner_box(estimator), size = box_of(estimator->axes, estimator->shape);
    const ceria_picture *const shape = &signal->form->shape;
    const grade_places_params params = {.all = volume_of(inner),
                                        .inner_rows = (uint32_t)inner.rows,
                                        .inner_columns = (uint32_t)inner.columns,
                                        .planes = (uint32_t)size.planes,
                                        .rows = (uint32_t)size.rows,
                                        .columns = (uint32_t)size.columns,
                                        .bytes = (uint32_t)ceria_sample_bytes(shape->sample),
                                        .channels = (uint32_t)shape->channels,
                                        .first = (uint32_t)first,
                                        .count = (uint32_t)count,
                                        .least = (float)extremes.least,
                                        .most = (float)extremes.most};
    const size_t place_total = place_count(inner);
    const ceria_view own_grades =
        ceria_slice(estimator->sizes, 0, place_total * sizeof(float)); /* not yet in use */
    ceria_spawn(estimator->scheduler, &(ceria_job){.task = &grade_places,
                                                   .in = {signal->samples},
                                                   .out = {own_grades},
                                                   .params = &params,
                                                   .range = {place_total}});
    ceria_spawn(estimator->scheduler,
                &(ceria_job){.task = &widen_flat_areas,
                             .in = {own_grades},
                             .out = {ceria_slice(estimator->grades, 0, place_total * sizeof(float))},
                             .range = {place_total}});
}

static void spawn_coarser_estimate(const noise_estimator *estimator, ceria_view pyramid, ceria_view noise) {
    const ceria_pyramid_part third = ceria_pyramid_level(estimator->plan, 3);
    if (estimator->axes != 2 || !third.subbands || third.shape[0] / 2 < WINDOW_SIDE ||
        third.shape[1] / 2 < WINDOW_SIDE)
        return;
    const box inner = inner_box(estimator);
    const size_t graded = place_count(inner), step = (graded + MAX_WINDOWS - 1) / MAX_WINDOWS,
                 count = graded / step;
    const size_t bytes = 2 * count * sizeof(float);
    ceria_view energies[2];
    for (uint32_t i = 0; i < 2; i++) {
        const ceria_pyramid_part level = ceria_pyramid_level(estimator->plan, 2 + i);
        const sample_windows_params params = {.all = volume_of(inner),
                                              .count = graded,
                                              .step = (uint32_t)step,
                                              .inner_columns = (uint32_t)inner.columns,
                                              .level = 2 + i,
                                              .rows = (uint32_t)level.shape[0],
                                              .columns = (uint32_t)level.shape[1],
                                              .side = WINDOW_SIDE};
        energies[i] = ceria_slice(estimator->sizes, i * bytes, bytes);
        ceria_spawn(estimator->scheduler,
                    &(ceria_job){.task = &sample_windows,
                                 .in = {ceria_slice(pyramid, level.offset, level.bytes), estimator->grades},
                                 .out = {energies[i]},
                                 .params = &params,
                                 .range = {count}});
    }
    ceria_spawn(estimator->scheduler, &(ceria_job){.task = &include_coarser_noise,
                                                   .in = {energies[0], energies[1]},
                                                   .out = {noise},
                                                   .params = &(include_coarser_noise_params){count}});
}

/* The subband that is high along every axis has the least of the signal. */
void spawn_noise_estimate(const noise_estimator *estimator, ceria_view pyramid, ceria_view noise) {
    static const size_t diagonal_subbands[] = {0, 1, 24};
    const ceria_pyramid_part level = ceria_pyramid_level(estimator->plan, 1);
    const box size = box_of(estimator->axes, level.shape), inner = inner_box(estimator);
    const size_t count = place_count(inner), row_pitch = size.columns * level.subbands,
                 plane_pitch = size.rows * row_pitch;
    const size_t first = (size.planes > 2) * plane_pitch + (size.rows > 2) * row_pitch +
                         (size.columns > 2) * level.subbands + diagonal_subbands[estimator->axes - 1];
    const ceria_view sizes = ceria_slice(estimator->sizes, 0, 2 * count * sizeof(float));
    ceria_spawn(
        estimator->scheduler,
        &(ceria_job){.task = &sample_noise,
                     .in = {ceria_slice(pyramid, level.offset, level.bytes)},
                     .out = {sizes},
                     .params = &(sample_noise_params){volume_of(inner), first, inner.rows, inner.columns,
                                                      plane_pitch, row_pitch, level.subbands},
                     .range = {count}});
    ceria_spawn(estimator->scheduler, &(ceria_job){.task = &estimate_noise,
                                                   .in = {sizes, estimator->grades},
                                                   .out = {noise},
                                                   .params = &(estimate_noise_params){count}});
    spawn_coarser_estimate(estimator, pyramid, noise);
}
