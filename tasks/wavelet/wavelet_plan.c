/* Plans a transform: the shapes of the levels, and where they lie in the pyramid and the working memory. */
#include "wavelet_plan.h"

#include "common/any_device.h"
#include "common/sizes.h"
#include "fft/shapes.h"

#include <string.h>

enum { DEFAULT_LEVELS = 3, ALIGNMENT = 64, LINE_FLOATS = ALIGNMENT / sizeof(float), ALIASING_FLOATS = 512 };

/* Keeps the rows that a filter reads together in different cache sets. */
static size_t spaced(size_t floats) {
    if (floats < ALIASING_FLOATS / 2)
        return floats;
    return round_up(floats, LINE_FLOATS) +
           (round_up(floats, LINE_FLOATS) % ALIASING_FLOATS ? 0 : LINE_FLOATS);
}

static ceria_pyramid_part add_part(ceria_wavelet *plan, const size_t extent[AXES], size_t subbands) {
    ceria_pyramid_part result = {.offset = round_up(plan->pyramid_bytes, ALIGNMENT), .subbands = subbands};
    result.bytes =
        extent[PLANES] * extent[ROWS] * extent[COLUMNS] * greatest(2 * subbands, 1) * sizeof(float);
    memcpy(result.shape, extent + AXES - plan->rank, plan->rank * sizeof *extent);
    plan->pyramid_bytes = result.offset + result.bytes;
    return result;
}

/* Turns `extent` and `pitch` from those of the level's input into those of its lowpass. */
static void plan_level(ceria_wavelet *plan, size_t index, size_t multiple, size_t extent[AXES],
                       size_t pitch[2]) {
    planned_level *const level = &plan->levels[index];
    size_t positions[AXES] = {1, 1, 1};
    for (size_t axis = 0; axis < AXES; axis++) {
        const bool is_filtered = axis + plan->rank >= AXES;
        const size_t length = extent[axis],
                     padded = is_filtered ? round_up(length, index ? multiple : multiple / 2) : 1;
        level->shape.fine[axis] =
            (padded_line){(int64_t)length, index ? (int64_t)(padded - length) / 2 : 0, (int64_t)padded};
        if (is_filtered) {
            positions[axis] = padded / (index ? 4 : 2);
            extent[axis] = 2 * positions[axis];
        }
        level->shape.positions[axis] = (int64_t)positions[axis];
    }
    level->part = add_part(plan, positions, subbands_in(plan->rank));

    const bool is_last = index + 1 == plan->level_count;
    const size_t row = is_last || plan->rank == 1 ? extent[COLUMNS] : spaced(extent[COLUMNS]);
    const size_t plane = is_last || plan->rank < 3 ? row * extent[ROWS] : spaced(row * extent[ROWS]);
    for (size_t axis = PLANES; axis <= ROWS; axis++) {
        level->shape.fine_pitch[axis] = (int64_t)pitch[axis];
        pitch[axis] = axis == ROWS ? row : plane;
        level->shape.low_pitch[axis] = (int64_t)pitch[axis];
    }
    level->low_bytes = is_last ? 0 : plane * extent[PLANES] * sizeof(float);
}

/* By how much working memory and the workers' scratch memory together would be over 1.5 signals. */
static size_t excess_of(const ceria_wavelet *plan, size_t work_bytes) {
    enum { STACK_BYTES = 24 << 10, BYTES_A_COLUMN = 152, MOST_COLUMNS = 2048, VOLUME_BYTES = 1 << 20 };
    const size_t scratch = plan->rank == 3 ? VOLUME_BYTES
                           : plan->rank == 2
                               ? STACK_BYTES + BYTES_A_COLUMN * smaller(plan->extent[COLUMNS], MOST_COLUMNS)
                               : 4 * (size_t)STACK_BYTES;
    const size_t all = work_bytes + plan->base.device.compute_units * scratch;
    return plan->base.device.is_host ? all - smaller(all, plan->signal_bytes / 2 * 3) : 0;
}

/* Lets the second lowpass end `overlap` bytes into the first, if it can: the part of level 2 after the split
 * overwrites only what the part before it has used up. That costs time, as rows move between cores. Returns
 * where the first lowpass starts. */
static size_t split_second_level(ceria_wavelet *plan, size_t overlap) {
    planned_level *const level = &plan->levels[1];
    const size_t axis = AXES - plan->rank, window = plan->steps[FORWARD][1].window;
    const size_t fine = sizeof(float) * (axis == COLUMNS ? 1 : (size_t)level->shape.fine_pitch[axis]),
                 low = sizeof(float) * (axis == COLUMNS ? 1 : (size_t)level->shape.low_pitch[axis]);
    const size_t split = divide_up(divide_up(overlap, fine) + window, 4);
    if (overlap && (2 * split + window) * low + overlap <= level->low_bytes)
        level->split = split;
    return round_up(level->low_bytes - (level->split ? overlap : 0), ALIGNMENT);
}

/* No lowpass is larger than the one before, so they take turns in two places. */
static void place_lowpasses(ceria_wavelet *plan) {
    planned_level *const levels = plan->levels;
    for (size_t index = 0; index + 1 < plan->level_count; index++) {
        levels[index].low_offset = index % 2 ? 0 : round_up(levels[1].low_bytes, ALIGNMENT);
        if (index == 0)
            levels[0].low_offset =
                split_second_level(plan, excess_of(plan, levels[0].low_offset + levels[0].low_bytes));
        plan->work_bytes = greatest(plan->work_bytes, levels[index].low_offset + levels[index].low_bytes);
    }
    plan->avoids_last_huge_page = plan->work_bytes >= HUGE_PAGE_BYTES / 2 &&
                                  excess_of(plan, round_up(plan->work_bytes, HUGE_PAGE_BYTES));
}

static void place_planes(ceria_wavelet *plan) {
    plan->planes_offset = round_up(plan->work_bytes, ALIGNMENT);
    for (size_t index = 0; index < plan->level_count && !plan->base.device.is_host; index++)
        plan->work_bytes =
            greatest(plan->work_bytes,
                     plan->planes_offset + ceria__planes_bytes(plan->rank, &plan->levels[index].shape));
}

static ceria_status plan_shapes(ceria_wavelet *plan, const ceria_wavelet_options *options,
                                ceria_error *error) {
    array_shape shape;
    if (ceria__read_shape("shape", options->shape, 1, &shape, error) != CERIA_OK)
        return CERIA_INVALID;
    const size_t multiple = options->ext_mode ? options->ext_mode : 4;
    if (multiple != 4 && (multiple != 8 || shape.rank != 3))
        return ceria_set_error(error, CERIA_INVALID, "ext_mode is %zu, but must be 4, or in 3-D 4 or 8",
                               multiple);

    plan->rank = shape.rank;
    plan->signal_bytes = ceria__points_in(&shape) * sizeof(float);
    size_t extent[AXES] = {1, 1, 1};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        const size_t length = extent[AXES - shape.rank + axis] = shape.extent[axis];
        if (length > CERIA_MAX_WAVELET_LENGTH)
            return ceria_set_error(error, CERIA_INVALID, "axis %zu has %zu samples, but the limit is 2^30",
                                   axis, length);
        if (length % (multiple / 2) && shape.rank != 2 && !options->extend)
            return ceria_set_error(
                error, CERIA_INVALID,
                "axis %zu has %zu samples, but a %zu-D transform needs %s, or the option to extend it", axis,
                length, shape.rank, multiple == 4 ? "an even number" : "a multiple of 4 with ext_mode 8");
    }
    memcpy(plan->extent, extent, sizeof extent);

    size_t pitch[2] = {extent[ROWS] * extent[COLUMNS], extent[COLUMNS]};
    for (size_t index = 0; index < plan->level_count; index++)
        plan_level(plan, index, multiple, extent, pitch);
    for (size_t axis = AXES - shape.rank; axis < AXES && !plan->level_count; axis++)
        extent[axis] = round_up(extent[axis], multiple / 2);
    plan->lowpass = add_part(plan, extent, 0);
    return CERIA_OK;
}

static ceria_status make_tables(ceria_wavelet *plan, ceria_error *error) {
    plan->tables = ceria_alloc(plan->base.scheduler, (size_t)2 * DIRECTIONS * STEP_TABLE_BYTES);
    for (size_t direction = 0; direction < DIRECTIONS; direction++)
        for (size_t kind = 0; kind < 2; kind++) {
            float *const table = ceria_acquire(plan->base.scheduler, table_of(plan, direction, kind), error);
            if (!table)
                return error->status;
            ceria__fill_step_table(&plan->steps[direction][kind], direction, table);
        }
    return CERIA_OK;
}

static size_t count_levels(const ceria_wavelet_options *options) {
    if (!options || options->levels < 0 || options->levels > CERIA_MAX_LEVELS)
        return 0;
    return options->levels ? (size_t)options->levels : DEFAULT_LEVELS;
}

static ceria_status build_wavelet(void *opaque, const void *given, ceria_error *error) {
    ceria_wavelet *const plan = opaque;
    const ceria_wavelet_options *const options = given;
    if (options->levels < CERIA_NO_LEVELS || options->levels > CERIA_MAX_LEVELS)
        return ceria_set_error(error, CERIA_INVALID,
                               "%d levels are asked for, but there may be 1 to %d, or CERIA_NO_LEVELS",
                               options->levels, CERIA_MAX_LEVELS);
    plan->level_count = count_levels(options);
    if (plan_shapes(plan, options, error) != CERIA_OK ||
        ceria__make_wavelet_steps(options, plan->steps, error) != CERIA_OK)
        return error->status;
    place_lowpasses(plan);
    place_planes(plan);
    return plan->base.device.is_host ? CERIA_OK : make_tables(plan, error);
}

static void destroy_wavelet(void *opaque) {
    const ceria_wavelet *const plan = opaque;
    ceria_free(plan->base.scheduler, plan->tables);
}

ceria_wavelet *ceria_wavelet_plan(ceria_scheduler *scheduler, const ceria_wavelet_options *options,
                                  ceria_error *error) {
    static const plan_family family = {"a wavelet transform", build_wavelet, destroy_wavelet};
    const double points = options ? ceria__count_points(options->shape, CERIA_MAX_RANK, 1) : 0;
    return ceria__make_plan_by_size(scheduler, &family,
                                    sizeof(ceria_wavelet) + count_levels(options) * sizeof(planned_level),
                                    options, options ? options->device : NULL, points, error);
}

void ceria_wavelet_free(ceria_wavelet *plan) {
    ceria__free_plan(plan);
}

size_t ceria_pyramid_bytes(const ceria_wavelet *plan) {
    return plan ? plan->pyramid_bytes : 0;
}

ceria_pyramid_part ceria_pyramid_level(const ceria_wavelet *plan, size_t level) {
    if (!plan || level > plan->level_count)
        return (ceria_pyramid_part){0};
    return level ? plan->levels[level - 1].part : plan->lowpass;
}
