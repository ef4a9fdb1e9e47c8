/* A level as jobs for a device. wavelet_levels.cl and wavelet_planes.cl have the method. */
#include "common/sizes.h"
#include "fft/device/launch.h"
#include "wavelet/wavelet_level.h"

#include <string.h>

enum {
    WIDTH = 64,      /* positions in a group's run; it holds the longest filter */
    MAX_GROUP = 256, /* a GPU starts groups too slowly for smaller ones to keep it busy in 1-D */
    PLANES_GROUP = 128,
    PLANE_ARRAYS = 4,       /* as in wavelet_steps.cl */
    ROWS_MADE = 8,          /* by an item of the inverse, which has their sums in registers */
    PLANES_MADE = 2,        /* positions, by an item of the forward pass across planes */
    MAX_UNROLLED = 36,      /* samples in a step's window; those of all the named sets */
    WORTH_A_BUILD = 1 << 16 /* positions, from which a kernel is built for its step even where that is slow */
};

/* A work-group makes a `run` of positions. */
CERIA_HELPERS(
    step_source, typedef struct level_step {
        int32_t hop, margin, span, run, groups_in_row, groups_in_column;
    } level_step;);

typedef struct level_params {
    level_shape shape;
    level_step step;
    size_t rank, group, width, depth, swaps;
    bool is_forward, is_built_for_step, is_aligned;
} level_params;

static void shape_level(const void *params, ceria_launch_shape *shape) {
    const level_params *const level = params;
    const size_t group = level->group;
    ceria__device_define(shape, "IS_FORWARD", level->is_forward);
    ceria__device_define(shape, "RANK", (int64_t)level->rank);
    ceria__device_define(shape, "GROUP", (int64_t)group);
    ceria__device_define(shape, "WIDTH", (int64_t)level->width);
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

extern const char ceria__cl_wavelet_steps[], ceria__cl_wavelet_levels[], ceria__cl_wavelet_planes[];
#define COMMON_SOURCE ceria__cl_numbers, mirror_source, level_source, step_source, ceria__cl_wavelet_steps
static const char *const rows_source[] = {COMMON_SOURCE, ceria__cl_wavelet_levels, NULL};
static const char *const planes_source[] = {COMMON_SOURCE, ceria__cl_wavelet_planes, NULL};

#define ARGS(...)                                                                                            \
    ((const ceria_arg[]){__VA_ARGS__, DEVICE_PARAM(level_params, level_shape, shape),                        \
                         DEVICE_PARAM(level_params, level_step, step)})
#define FORWARD_TASK(entry, source, ...)                                                                     \
    DEVICE_TASK(entry, ARGS(READS(fine), READS(table), __VA_ARGS__), level_params, source, shape_level)
#define INVERSE_TASK(entry, source, ...)                                                                     \
    DEVICE_TASK(entry, ARGS(FILLS(fine), READS(table), __VA_ARGS__), level_params, source, shape_level)

static const ceria_task whole_level[DIRECTIONS] = {
    FORWARD_TASK(wavelet_forward, rows_source, FILLS(subbands), FILLS(low)),
    INVERSE_TASK(wavelet_inverse, rows_source, READS(subbands), READS(low))};
static const ceria_task within_planes[DIRECTIONS] = {
    FORWARD_TASK(wavelet_forward, rows_source, FILLS(planes)),
    INVERSE_TASK(wavelet_inverse, rows_source, READS(planes))};
static const ceria_task across_planes[DIRECTIONS] = {
    FORWARD_TASK(wavelet_planes_forward, planes_source, FILLS(subbands), FILLS(low)),
    INVERSE_TASK(wavelet_planes_inverse, planes_source, READS(subbands), READS(low))};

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

/* What both kinds of kernel are told. */
static level_params describe_level(const wavelet_level *level, const ceria_device_info *device) {
    const wavelet_step *const step = level->step;
    const int64_t *const positions = level->shape.positions;
    const bool is_forward = level->direction == FORWARD;
    const bool is_built_for_step =
        step->window <= MAX_UNROLLED &&
        (device->is_gpu || positions[PLANES] * positions[ROWS] * positions[COLUMNS] >= WORTH_A_BUILD);
    const size_t margin = is_forward ? step->margin : positions_around(step);
    return (level_params){.shape = level->shape,
                          .step = {(int32_t)step->hop, (int32_t)margin,
                                   .span = (int32_t)(is_forward ? step->window : 2 * margin + 1)},
                          .rank = level->rank,
                          .width = WIDTH,
                          .depth = 1,
                          .swaps = step->swaps[LOW] + 2U * step->swaps[HIGH],
                          .is_forward = is_forward,
                          .is_built_for_step = is_built_for_step,
                          .is_aligned = is_built_for_step && level->subbands.offset % sizeof(float[4]) == 0 &&
                                        level->low.offset % sizeof(float[2]) == 0};
}

/* These two complete the params, and return the number of groups. */
static size_t divide_rows(level_params *params, const ceria_device_info *device) {
    const size_t hop = (size_t)params->step.hop, span = (size_t)params->step.span;
    const size_t widths = greatest(1, smaller(device->max_group_size, MAX_GROUP) / WIDTH);
    if (params->rank == 1)
        params->width = widths * WIDTH;
    else if (params->is_built_for_step) /* forward, an item then has one column and one position */
        params->depth = params->is_forward ? smaller(hop, widths) : ROWS_MADE / hop;
    params->group = params->width * (params->is_forward ? params->depth : 1);

    /* The other items read the margins. A multiple of 4 positions is whole sectors of memory. */
    const size_t run = (params->width + 1 - (params->is_forward ? divide_up(span, hop) : span)) / 4 * 4;
    const size_t in_row = divide_up((size_t)params->shape.positions[COLUMNS], run);
    const size_t in_column = divide_up((size_t)params->shape.positions[ROWS], params->depth);
    params->step.run = (int32_t)run;
    params->step.groups_in_row = (int32_t)in_row;
    params->step.groups_in_column = (int32_t)in_column;
    return (size_t)params->shape.fine[PLANES].length * in_column * in_row;
}

static size_t divide_planes(level_params *params, const ceria_device_info *device) {
    const int64_t *const positions = params->shape.positions;
    if (params->is_built_for_step)
        params->depth = params->is_forward ? PLANES_MADE : ROWS_MADE / (size_t)params->step.hop;
    params->group = device->max_group_size < PLANES_GROUP ? WIDTH : PLANES_GROUP;
    const size_t across = divide_up((size_t)positions[PLANES], params->depth);
    params->step.groups_in_column = (int32_t)across;
    return across * divide_up((size_t)(positions[ROWS] * positions[COLUMNS]), params->group / PLANE_ARRAYS);
}

typedef struct level_job {
    const ceria_task *tasks; /* for each direction */
    size_t (*divide)(level_params *params, const ceria_device_info *device);
    ceria_view fine, coarse[2];
} level_job;

static void spawn_job(ceria_scheduler *scheduler, const ceria_device_info *device, const wavelet_level *level,
                      ceria_view table, const level_job *given) {
    level_params params = describe_level(level, device);
    ceria_job job = {.task = &given->tasks[level->direction],
                     .params = &params,
                     .range = {given->divide(&params, device)},
                     .device = device->name};
    *(params.is_forward ? job.in : job.out) = given->fine;
    job.in[params.is_forward] = table;
    memcpy(params.is_forward ? job.out : job.in + 1, given->coarse, sizeof given->coarse);
    ceria_spawn(scheduler, &job);
}

size_t ceria__planes_bytes(size_t rank, const level_shape *shape) {
    const int64_t positions = shape->fine[PLANES].length * shape->positions[ROWS] * shape->positions[COLUMNS];
    return rank == AXES ? (size_t)positions * PLANE_ARRAYS * sizeof(float[4]) : 0;
}

void ceria__spawn_level_on_device(ceria_scheduler *scheduler, const ceria_device_info *device,
                                  const wavelet_level *level, ceria_view table) {
    const ceria_view fine = level->fine, subbands = level->subbands, low = level->low;
    if (level->rank < AXES) {
        spawn_job(scheduler, device, level, table,
                  &(level_job){whole_level, divide_rows, fine, {subbands, low}});
        return;
    }
    const level_job within = {within_planes, divide_rows, fine, {level->planes}};
    const level_job across = {across_planes, divide_planes, level->planes, {subbands, low}};
    spawn_job(scheduler, device, level, table, level->direction == FORWARD ? &within : &across);
    spawn_job(scheduler, device, level, table, level->direction == FORWARD ? &across : &within);
}
