#include "front_step.h"

#include "fft/roots.h"
#include "speech_tables.h"

enum {
    LEAST_FOLDED = 32,  /* from here on, a line's cells have room for one more bin */
    PARTS_BYTES = 2048, /* of local memory, besides the cells */
    MOST_FRAMES_ACROSS = 16,
    WORTH_A_BUILD = 256, /* the size from which a GPU's kernel is built for the options */
};

typedef struct front_params {
    speech_front front;
    speech_rows where;
    speech_back back;
    bool does_back;
    const frame_plan *plan;
    device_line line;
    bool is_gpu;
} front_params;

static ceria_status transform_rows(const ceria_call *call) {
    const front_params *const params = call->params;
    const speech_front *const front = &params->front;
    const frame_plan *const plan = params->plan;
    const char *const samples = call->in[3].data;
    const size_t vectors = places_size(plan) + 1 + 2 * values_size(front_width(front)) + front->length;
    const size_t bytes = vectors * plan->isa.lanes * sizeof(float);
    frame_run run = {.tables = call->in[0].data,
                     .out_pitch = params->where.out_pitch,
                     .scratch = ceria_scratch(call, bytes)};
    if (!run.scratch)
        return ceria__no_scratch(call, bytes);
    const size_t end = end_row(call, plan->isa, &params->where);
    for (size_t row = call->begin[0] * plan->isa.lanes, number; row < end; row += run.frames) {
        const speech_clip *const clip = find_clip(&params->where, call->in[2].data, row, &number);
        const run_samples from = {
            samples + clip->first_sample * (front->is_short ? sizeof(int16_t) : sizeof(float)), clip->length,
            clip->start + (int64_t)((row - clip->first_row) * front->hop)};
        run.frames = smaller(end, clip->first_row + clip->frames) - row;
        run.out = (float *)call->out[0].data + row * run.out_pitch;
        run.extremes = front->notes_extremes ? (speech_extremes *)call->out[1].data + row : NULL;
        ceria__cpu_steps(plan->isa)->front(plan, front, params->does_back ? &params->back : NULL, from, &run);
    }
    return CERIA_OK;
}

static void shape_front(const void *opaque, ceria_launch_shape *shape) {
    const front_params *const params = opaque;
    ceria__device_define(shape, "FOLDED", params->line.length < params->front.size);
    if (params->is_gpu && params->front.size >= WORTH_A_BUILD) {
        ceria__device_define(shape, "WINDOW_LENGTH", params->front.length);
        ceria__device_define(shape, "ENERGY", params->front.energy);
        ceria__device_define(shape, "IS_SQUARED", params->front.power == 2);
    }
    shape->global[0] = params->where.frames;
    ceria__device_shape_lines(&params->line, shape);
}

extern const char ceria__cl_speech_front[];
static const char *const front_source[] = {ceria__cl_speech_prelude, speech_steps_source, LINE_SOURCE,
                                           ceria__cl_speech_front, NULL};

/* Whatever else a row holds is filled by later steps. */
static const ceria_arg front_args[] = {READS(tables),
                                       READS(line_tables),
                                       READS(clips),
                                       READS(samples),
                                       FILLS(rows),
                                       FILLS(extremes),
                                       DEVICE_PARAM(front_params, speech_front, front),
                                       DEVICE_PARAM(front_params, speech_rows, where)};
static const ceria_task front_task = {.name = "SPEECH_FRONT",
                                      .args = front_args,
                                      .arg_count = sizeof front_args / sizeof *front_args,
                                      .params_size = sizeof(front_params),
                                      .run = transform_rows,
                                      .grain = 1,
                                      .source = front_source,
                                      .entry = "speech_front_step",
                                      .shape = shape_front};

void ceria__spawn_front(const ceria_speech *plan, const clip_list *clips, ceria_view samples, ceria_view rows,
                        ceria_view extremes) {
    ceria_scheduler *const scheduler = plan->target.scheduler;
    const bool on_device = plan->on_device.tables.buffer;
    front_params params = {plan->config.front,        clips->rows,  plan->config.back,
                           !has_back_job(plan),       plan->on_cpu, plan->on_device.line,
                           plan->target.device.is_gpu};
    params.where.out_pitch = pitch_of(rows);
    const ceria_view in = samples.row_bytes ? samples : plan->tables;
    ceria_spawn(scheduler,
                &(ceria_job){&front_task,
                             .in = {plan->tables, on_device ? plan->on_device.line_tables : plan->tables,
                                    clips->table, in},
                             .out = {rows, extremes}, .params = &params,
                             .range = {block_count(&plan->target, clips->rows.frames)},
                             .device = on_device ? plan->target.device.name : "cpu"});
}

/* A frame that no work-group can hold is left to the CPU. */
static ceria_status plan_on_device(ceria_speech *plan, ceria_error *error) {
    const size_t size = plan->config.front.size;
    ceria_device_info device = plan->target.device;
    device.local_bytes -= smaller(device.local_bytes, PARTS_BYTES);
    device.max_group_size = smaller(device.max_group_size, PARTS_BYTES / sizeof(float));
    device_fft *const fft = &plan->on_device;
    for (device_constraints constraints = {sizeof(float), MOST_FRAMES_ACROSS, .across = true};
         constraints.lines; constraints.lines /= 2)
        if (ceria__plan_device_fft(fft, size % 2 || size < LEAST_FOLDED ? size : size / 2, constraints,
                                   &device, NULL) == CERIA_OK &&
            !device_fft_is_long(fft) && !fft->line.split)
            return ceria__device_fft_tabulate(fft, plan->target.scheduler, error);
    return CERIA_OK;
}

/* The CPU's tables are always there, for a job that does not fit the device's memory. */
static bool tabulate(void *kept, arena *memory) {
    ceria_speech *const plan = kept;
    speech_front *const front = &plan->config.front;
    const size_t turn_count = plan->on_device.tables.buffer ? front->size / 4 + 1 : 0;
    ceria__speech_tabulate(&plan->config, memory);
    front->turns_at = (uint32_t)memory->used;
    float *const turns = arena_take(memory, turn_count, 2 * sizeof *turns);
    if (turns)
        ceria__put_roots((complex_table){turns, sizeof *turns, 1}, 0, 1,
                         (root_series){front->size, 0, 1, turn_count});
    return ceria__plan_frames(front, plan->target.isa, memory, &plan->on_cpu);
}

ceria_status ceria__plan_front(ceria_speech *plan, ceria_error *error) {
    if (!plan->target.device.is_host && plan_on_device(plan, error) != CERIA_OK)
        return error->status;
    const ceria_speech *const kept =
        ceria__keep_plan(plan->target.scheduler, plan, sizeof *plan, tabulate, &plan->tables, error);
    if (!kept)
        return error->status;
    plan->on_cpu = kept->on_cpu;
    ceria_name_buffer(plan->tables, "speech tables");
    return CERIA_OK;
}

void ceria__free_front(void *any_plan) {
    const ceria_speech *const plan = any_plan;
    ceria_free(plan->base.scheduler, plan->tables);
    ceria_free(plan->base.scheduler, plan->on_device.tables);
}
