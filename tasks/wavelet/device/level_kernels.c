/* A level as a job for a device. wavelet_levels.cl has the method. */
#include "common/sizes.h"
#include "fft/device/launch.h"
#include "wavelet/wavelet_level.h"

#include <string.h>

enum {
    WIDTH = 64,        /* holds the longest filter, and a 3-D level in the 32 KiB that every device has */
    ROWS_MADE = 8,     /* by an item of the inverse, which has their sums in registers */
    MAX_UNROLLED = 36, /* samples in a step's window; those of all the named sets */
    WORTH_A_BUILD = 1 << 16 /* positions, from which a kernel is built for its step even where that is slow */
};

/* A work-group makes a `run` of positions. */
CERIA_HELPERS(
    step_source, typedef struct level_step { int32_t hop, margin, span, run, groups_in_row; } level_step;);

typedef struct level_params {
    level_shape shape;
    level_step step;
    size_t rank, depth, swaps;
    bool is_forward, is_built_for_step, is_aligned;
} level_params;

static void shape_level(const void *params, ceria_launch_shape *shape) {
    const level_params *const level = params;
    const size_t group = WIDTH * (level->is_forward ? level->depth : 1);
    ceria__device_define(shape, "IS_FORWARD", level->is_forward);
    ceria__device_define(shape, "RANK", (int64_t)level->rank);
    ceria__device_define(shape, "GROUP", (int64_t)group);
    ceria__device_define(shape, "WIDTH", WIDTH);
    ceria__device_define(shape, "DEPTH", (int64_t)level->depth);
    ceria__device_define(shape, "ALIGNED", level->is_aligned);
    if (level->is_built_for_step) {
        ceria__device_define(shape, "HOP", level->step.hop);
        ceria__device_define(shape, "MARGIN", level->step.margin);
        ceria__device_define(shape, "SPAN", level->step.span);
        ceria__device_define(shape, "SWAPS", (int64_t)level->swaps);
    } else {
        ceria__device_define(shape, "MAX_SPAN", MAX_WINDOW);
    }
    shape->local[0] = group;
    shape->global[0] *= group;
}

extern const char ceria__cl_wavelet_levels[];
static const char *const source[] = {ceria__cl_numbers,        mirror_source, level_source, step_source,
                                     ceria__cl_wavelet_levels, NULL};

#define ARGS(...)                                                                                            \
    ((const ceria_arg[]){__VA_ARGS__, DEVICE_PARAM(level_params, level_shape, shape),                        \
                         DEVICE_PARAM(level_params, level_step, step)})
static const ceria_task tasks[DIRECTIONS] = {
    DEVICE_TASK(wavelet_forward, ARGS(READS(fine), READS(table), FILLS(low), FILLS(subbands)), level_params,
                source, shape_level),
    DEVICE_TASK(wavelet_inverse, ARGS(READS(low), READS(subbands), READS(table), FILLS(fine)), level_params,
                source, shape_level),
};

/* The positions on either side that an inverse step reads. */
static size_t positions_around(const wavelet_step *step) {
    return divide_up(step->margin, 2);
}

void ceria__fill_step_table(const wavelet_step *step, size_t direction, float *table) {
    const size_t span = 2 * step->reach + 1, unread = 2 * positions_around(step) - step->margin;
    memset(table, 0, STEP_TABLE_BYTES);
    for (size_t band = 0; band < BANDS; band++)
        for (size_t i = 0; i < span * step->hop; i++) {
            /* Each weight leads from a sample of the window to a sample that is made. */
            const bool is_first = step->form != STEP_QSHIFT;
            const size_t tree = i % 2 ^ step->swaps[band];
            const float weight = step->weights[band][is_first ? i / 2 : i];
            if (direction == FORWARD) {
                table[4 * (is_first ? i / 2 + tree : i) + 2 * band + tree] = weight;
            } else {
                const size_t from = is_first ? unread + i / 2 + tree : i / 4 * 2 + tree;
                table[4 * (from / 2 * 4 + 2 * band + from % 2) + i % step->hop] = weight;
            }
        }
}

/* Forward, an item then has one column and one position. */
static size_t depth_of(const wavelet_level *level, const ceria_device_info *device) {
    const size_t hop = level->step->hop;
    return level->direction == FORWARD ? smaller(hop, greatest(1, device->max_group_size / WIDTH))
                                       : ROWS_MADE / hop;
}

void ceria__spawn_level_on_device(ceria_scheduler *scheduler, const ceria_device_info *device,
                                  const wavelet_level *level, ceria_view table) {
    const wavelet_step *const step = level->step;
    const int64_t *const positions = level->shape.positions;
    const size_t rows = (size_t)(positions[PLANES] * positions[ROWS]), columns = (size_t)positions[COLUMNS];
    const bool is_forward = level->direction == FORWARD;
    const bool is_built_for_step =
        step->window <= MAX_UNROLLED && (device->is_gpu || rows * columns >= WORTH_A_BUILD);
    const size_t margin = is_forward ? step->margin : positions_around(step),
                 span = is_forward ? step->window : 2 * margin + 1;

    /* The other items read the margins. A multiple of 4 positions is whole sectors of memory. */
    const size_t run = (WIDTH + 1 - (is_forward ? divide_up(span, step->hop) : span)) / 4 * 4,
                 groups = divide_up(columns, run);
    const level_params params = {
        .shape = level->shape,
        .step = {(int32_t)step->hop, (int32_t)margin, (int32_t)span, (int32_t)run, (int32_t)groups},
        .rank = level->rank,
        .depth = is_built_for_step && level->rank == 2 ? depth_of(level, device) : 1,
        .swaps = step->swaps[LOW] + 2U * step->swaps[HIGH],
        .is_forward = is_forward,
        .is_built_for_step = is_built_for_step,
        .is_aligned = is_built_for_step && level->subbands.offset % sizeof(float[4]) == 0 &&
                      level->low.offset % sizeof(float[2]) == 0};
    ceria_job job = {.task = &tasks[level->direction],
                     .params = &params,
                     .range = {divide_up(rows, params.depth) * groups},
                     .device = device->name};
    place_views(level, job.in, job.out);
    job.in[is_forward ? 1 : 2] = table;
    ceria_spawn(scheduler, &job);
}
