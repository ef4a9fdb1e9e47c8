/* The jobs that transform lines beyond one work-group. */
#include "fft_plan.h"
#include "launch.h"

extern const char ceria__cl_inner[], ceria__cl_outer[];

typedef struct outer_params {
    uint32_t size, span, chirped, swapped;
    size_t radix;
    device_line line;
    bool back;
} outer_params;

static void shape_outer(const void *params, ceria_launch_shape *shape) {
    const outer_params *const stage = params;
    ceria__device_define(shape, "RADIX", (int64_t)stage->radix);
    ceria__device_define(shape, "BACK", stage->back);
    ceria__device_shape_places(&stage->line, shape);
}

static const ceria_arg outer_args[] = {
    READS(twiddles),
    READS(chirps),
    CHANGES(lines),
    DEVICE_PARAM(outer_params, uint32_t, size),
    DEVICE_PARAM(outer_params, uint32_t, span),
    DEVICE_PARAM(outer_params, uint32_t, chirped),
    DEVICE_PARAM(outer_params, uint32_t, swapped),
};
static const char *const outer_source[] = {PLACES_SOURCE, ceria__cl_butterfly, ceria__cl_outer, NULL};
static const ceria_task outer_task =
    DEVICE_TASK(fft_outer_stage, outer_args, outer_params, outer_source, shape_outer);

typedef struct inner_params {
    uint32_t blocks, count;
    device_line line;
    int direction;
} inner_params;

static void shape_inner(const void *params, ceria_launch_shape *shape) {
    const inner_params *const blocks = params;
    ceria__device_define(shape, "DIRECTION", blocks->direction);
    ceria__device_shape_lines(&blocks->line, shape);
}

static const ceria_arg inner_args[] = {
    READS(line_tables),
    READS(responses),
    CHANGES(lines),
    DEVICE_PARAM(inner_params, uint32_t, blocks),
    DEVICE_PARAM(inner_params, uint32_t, count),
};
static const char *const inner_source[] = {LINE_SOURCE, ceria__cl_inner, NULL};
static const ceria_task inner_task =
    DEVICE_TASK(fft_inner_blocks, inner_args, inner_params, inner_source, shape_inner);

static void spawn_outer_stages(const device_fft *fft, ceria_scheduler *scheduler, const char *device,
                               ceria_view lines, bool back, bool swapped) {
    for (size_t turn = 0; turn < fft->outer_stages; turn++) {
        const size_t stage = back ? fft->outer_stages - 1 - turn : turn;
        outer_params params = {.size = (uint32_t)fft->size,
                               .span = (uint32_t)fft->size,
                               .chirped = stage == 0 && fft->size > fft->length ? (uint32_t)fft->length : 0,
                               .swapped = swapped,
                               .radix = fft->outer_radix[stage],
                               .line = fft->line,
                               .back = back};
        for (size_t earlier = 0; earlier <= stage; earlier++)
            params.span /= (uint32_t)fft->outer_radix[earlier];
        ceria_spawn(scheduler, &(ceria_job){.task = &outer_task,
                                            .in = {fft->outer_twiddles[stage], fft->chirp},
                                            .out = {lines},
                                            .params = &params,
                                            .range = {fft->size / params.radix, lines.rows},
                                            .device = device});
    }
}

void ceria__device_fft_spawn(const device_fft *fft, ceria_scheduler *scheduler, const char *device,
                             ceria_view lines, bool inverse) {
    const int direction = fft->size > fft->length ? 0 : inverse ? -1 : 1;
    const size_t blocks = fft->size / fft->line.length;
    const inner_params params = {(uint32_t)blocks, (uint32_t)(blocks * lines.rows), fft->line, direction};
    if (direction >= 0)
        spawn_outer_stages(fft, scheduler, device, lines, false, inverse);
    ceria_spawn(scheduler, &(ceria_job){.task = &inner_task,
                                        .in = {fft->line_tables, fft->response},
                                        .out = {lines},
                                        .params = &params,
                                        .range = {params.count},
                                        .device = device});
    if (direction <= 0)
        spawn_outer_stages(fft, scheduler, device, lines, true, inverse);
}
