/* Runs a planned transform, as a job for each level. */
#include "wavelet_plan.h"

#include <string.h>

/* clang-format off */
CERIA_KERNEL(wavelet_resize, (IN(float, from), OUT(float, to, OVERWRITES),
                              PARAM(uint64_t, planes), PARAM(uint64_t, rows), PARAM(uint64_t, columns)), {
    const uint64_t row = (z < planes ? z : planes - 1) * rows + (y < rows ? y : rows - 1);
    to[(z * height + y) * width + x] = from[row * columns + (x < columns ? x : columns - 1)];
});
/* clang-format on */

/* With no levels, the lowpass is the extended signal. */
static void spawn_resize(const ceria_wavelet *plan, size_t direction, ceria_view signal, ceria_view lowpass) {
    size_t extended[AXES] = {1, 1, 1};
    memcpy(extended + AXES - plan->rank, plan->lowpass.shape, plan->rank * sizeof *extended);
    const bool is_forward = direction == FORWARD;
    const size_t *const from = is_forward ? plan->extent : extended, *const to =
                                                                         is_forward ? extended : plan->extent;
    ceria_spawn(plan->base.scheduler,
                &(ceria_job){.task = &wavelet_resize,
                             .in = {is_forward ? signal : lowpass},
                             .out = {is_forward ? lowpass : signal},
                             .params = &(wavelet_resize_params){from[PLANES], from[ROWS], from[COLUMNS]},
                             .range = {to[COLUMNS], to[ROWS], to[PLANES]},
                             .device = plan->base.device.name});
}

typedef struct transform_views {
    ceria_view signal, pyramid, work;
} transform_views;

typedef struct transform_arguments {
    size_t direction;
    const float *gains;
} transform_arguments;

/* The lowpass after `depth` levels. */
static ceria_view lowpass_at(const ceria_wavelet *plan, const transform_views *views, size_t depth) {
    if (depth == plan->level_count)
        return ceria_slice(views->pyramid, plan->lowpass.offset, plan->lowpass.bytes);
    return depth ? ceria_slice(views->work, plan->levels[depth - 1].low_offset,
                               plan->levels[depth - 1].low_bytes)
                 : views->signal;
}

static void spawn_level(const ceria_wavelet *plan, const transform_arguments *given, size_t index,
                        const transform_views *views) {
    const ceria_pyramid_part *const part = &plan->levels[index].part;
    wavelet_level level = {plan->rank,
                           given->direction,
                           plan->levels[index].shape,
                           &plan->steps[given->direction][index > 0],
                           lowpass_at(plan, views, index),
                           lowpass_at(plan, views, index + 1),
                           ceria_slice(views->pyramid, part->offset, part->bytes),
                           .split = plan->levels[index].split};
    if (plan->rank == AXES && !plan->base.device.is_host)
        level.planes = ceria_slice(views->work, plan->planes_offset, ceria__planes_bytes(AXES, &level.shape));
    for (size_t subband = 0; subband < part->subbands; subband++)
        level.shape.gains[subband] = given->gains ? given->gains[subband * plan->level_count + index] : 1;
    if (plan->base.device.is_host)
        ceria__spawn_level_on_cpu(plan->base.scheduler, plan->base.device.compute_units, &level);
    else
        ceria__spawn_level_on_device(plan->base.scheduler, &plan->base.device, &level,
                                     table_of(plan, given->direction, index > 0));
}

static ceria_status spawn_levels(const plan_call *call, const ceria_view *ports, ceria_view work,
                                 ceria_error *error) {
    (void)error;
    const ceria_wavelet *const plan = (const ceria_wavelet *)call->plan;
    const transform_arguments *const given = call->arguments;
    const bool is_forward = given->direction == FORWARD;
    const transform_views views = {ports[!is_forward], ports[is_forward], work};
    if (plan->level_count == 0)
        spawn_resize(plan, given->direction, views.signal, lowpass_at(plan, &views, 0));
    for (size_t turn = 0; turn < plan->level_count; turn++)
        spawn_level(plan, given, is_forward ? turn : plan->level_count - 1 - turn, &views);
    return CERIA_OK;
}

/* Spawns the transform if `views` is given, and otherwise runs it on `pointers`. */
static ceria_status transform(const ceria_wavelet *plan, transform_arguments given, const ceria_view *views,
                              const void *const *pointers, ceria_error *error) {
    enum { SMALL_BYTES = 16 << 10 };
    if (!plan)
        return views ? ceria__spawn_plan(NULL, views, 2, error) : ceria__no_plan(error);
    const plan_port signal = {.name = "signal", plan->signal_bytes, sizeof(float)},
                    ports[] = {signal, {.name = "pyramid", plan->pyramid_bytes, sizeof(float)}, signal};
    const plan_call call = {&plan->base,
                            given.direction == FORWARD ? ports : ports + 1,
                            PORTS_APART,
                            spawn_levels,
                            &given,
                            plan->work_bytes,
                            .avoids_last_huge_page = plan->avoids_last_huge_page,
                            .is_small = plan->signal_bytes <= SMALL_BYTES};
    return views ? ceria__spawn_plan(&call, views, 2, error)
                 : ceria__run_plan(&call, NULL, pointers, 2, error);
}

ceria_status ceria_wavelet_spawn_forward(const ceria_wavelet *plan, ceria_view signal, ceria_view pyramid,
                                         ceria_error *error) {
    return transform(plan, (transform_arguments){FORWARD, NULL}, (ceria_view[]){signal, pyramid}, NULL,
                     error);
}

ceria_status ceria_wavelet_spawn_inverse(const ceria_wavelet *plan, ceria_view pyramid, const float *gains,
                                         ceria_view signal, ceria_error *error) {
    return transform(plan, (transform_arguments){INVERSE, gains}, (ceria_view[]){pyramid, signal}, NULL,
                     error);
}

ceria_status ceria_wavelet_forward(const ceria_wavelet *plan, const float *signal, void *pyramid,
                                   ceria_error *error) {
    return transform(plan, (transform_arguments){FORWARD, NULL}, NULL, (const void *[]){signal, pyramid},
                     error);
}

ceria_status ceria_wavelet_inverse(const ceria_wavelet *plan, const void *pyramid, const float *gains,
                                   float *signal, ceria_error *error) {
    return transform(plan, (transform_arguments){INVERSE, gains}, NULL, (const void *[]){pyramid, signal},
                     error);
}
