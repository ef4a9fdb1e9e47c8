#include "box_jobs.h"

#include "common/arguments.h"
#include "cpu/box_copy.h"
#include "device/device_tiles.h"

typedef struct box_params {
    box copy;
    size_t isa;
    const char *from; /* these two for a job without views */
    char *to;
} box_params;

typedef struct device_params {
    box_params for_cpu; /* which takes the job if its buffers do not fit the device */
    device_tiles tiles;
} device_params;

static ceria_status run_on_memory(const ceria_call *call) {
    const box_params *const params = call->params;
    return ceria__copy_box_share(call, &params->copy, params->isa, params->to, params->from);
}

static ceria_status run_on_views(const ceria_call *call) {
    const box_params *const params = call->params;
    return ceria__copy_box_share(call, &params->copy, params->isa, call->out[0].data, call->in[0].data);
}

static void shape_launch(const void *params, ceria_launch_shape *shape) {
    ceria__shape_device_tiles(&((const device_params *)params)->tiles, shape);
}

extern const char ceria__cl_copy_tiles[];
static const char *const source[] = {ceria__cl_copy_tiles, NULL};

#define BOX_ARGS(flags)                                                                                      \
    {                                                                                                        \
        BYTES(CERIA_INPUT, "from", 0), BYTES(CERIA_OUTPUT, "to", flags), {                                   \
            .role = CERIA_PARAM, .name = "tiles", .type = "device_tiles", .size = sizeof(device_tiles),      \
            .offset = offsetof(device_params, tiles)                                                         \
        }                                                                                                    \
    }
#define BOX_TASK(ARGS)                                                                                       \
    {                                                                                                        \
        .name = "copy_box", .args = (ARGS), .arg_count = 3, .params_size = sizeof(device_params),            \
        .run = run_on_views, .source = source, .entry = "copy_tiles", .shape = shape_launch                  \
    }
static const ceria_arg keeping_args[] = BOX_ARGS(0), overwriting_args[] = BOX_ARGS(CERIA_OVERWRITES);
static const ceria_task device_tasks[] = {BOX_TASK(keeping_args), BOX_TASK(overwriting_args)};

/* The same without a device's params, which are a good part of the time of a small copy. */
#define CPU_TASK(ARGS)                                                                                       \
    { "copy_box", (ARGS), 2, sizeof(box_params), .run = run_on_views }
static const ceria_task cpu_tasks[] = {CPU_TASK(keeping_args), CPU_TASK(overwriting_args)};

void ceria__spawn_box(const box_place *place, const box *copy, ceria_view from, ceria_view to,
                      bool overwrites) {
    device_params params;
    params.for_cpu = (box_params){.copy = *copy, .isa = place->isa};
    if (!place->device.is_host)
        ceria__plan_device_tiles(copy, from.offset | to.offset, &place->device, &params.tiles);
    ceria_spawn(place->scheduler,
                &(ceria_job){.task = &(place->device.is_host ? cpu_tasks : device_tasks)[overwrites],
                             .in = {from},
                             .out = {to},
                             .params = &params,
                             .range = {ceria__box_parts(copy, place->device.compute_units)},
                             .device = place->device.name});
}

ceria_status ceria__run_box(const box_place *place, const box *copy, const char *from, char *to,
                            ceria_error *error) {
    static const ceria_task task = {
        .name = "copy_box", .params_size = sizeof(box_params), .run = run_on_memory};
    const ceria_handle job = ceria_spawn(
        place->scheduler, &(ceria_job){.task = &task,
                                       .params = &(box_params){*copy, place->isa, from, to},
                                       .range = {ceria__box_parts(copy, place->device.compute_units)}});
    return ceria_wait(place->scheduler, job, error);
}
