/* The back step: the floor below a clip's peak, and the cosine transform. Decibels of given powers end with
 * it too. */
#include "common/plan.h"
#include "row_steps.h"

/* For so few frames, the calls of one job find the peak sooner than a job of its own would. */
enum { FEW_FRAMES = 512, BLOCKS_IN_CALL = 4 };

typedef struct back_params {
    row_launch launch;
    speech_back back;
    speech_rows where;
    speech_log log;
    uint32_t width;
    bool has_peaks; /* from a job of their own */
} back_params;

static ceria_status start_run(const ceria_call *call, size_t width, frame_run *run) {
    const back_params *const params = call->params;
    const size_t bytes = 2 * values_size(width) * params->launch.isa.lanes * sizeof(float);
    run->in_pitch = params->where.in_pitch;
    run->out_pitch = params->where.out_pitch;
    run->scratch = ceria_scratch(call, bytes);
    return run->scratch ? CERIA_OK : ceria__no_scratch(call, bytes);
}

static void aim_run(frame_run *run, const ceria_span *in, const ceria_span *out, const ceria_span *extremes,
                    size_t row, size_t end) {
    run->frames = end - row;
    run->in = (const float *)in->data + row * run->in_pitch;
    run->out = (float *)out->data + row * run->out_pitch;
    run->extremes = extremes ? (speech_extremes *)extremes->data + row : NULL;
}

static ceria_status take_decibels(const ceria_call *call) {
    const back_params *const params = call->params;
    frame_run run = {0};
    if (start_run(call, params->width, &run) != CERIA_OK)
        return CERIA_NO_MEMORY;
    aim_run(&run, &call->in[0], &call->out[0], &call->out[1], call->begin[0], call->end[0]);
    ceria__cpu_steps(params->launch.isa)->logs(params->log, params->width, &run);
    return CERIA_OK;
}

static float peak_of(const speech_clip *clip, const speech_extremes *all) {
    enum { AT_ONCE = 4 };
    const speech_extremes *const extremes = all + clip->first_row;
    float most[AT_ONCE] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (size_t first = 0; first < clip->frames; first += AT_ONCE)
        for (size_t i = 0; i < AT_ONCE; i++) {
            const float value = extremes[smaller(first + i, clip->frames - 1)].most;
            most[i] = most[i] > value ? most[i] : value;
        }
    return fmaxf(fmaxf(most[0], most[1]), fmaxf(most[2], most[3]));
}

static ceria_status find_peaks(const ceria_call *call) {
    const speech_rows *const where = &((const back_params *)call->params)->where;
    const speech_clip *const clips = where->clips > 1 ? call->in[0].data : &where->only;
    for (size_t number = call->begin[0]; number < call->end[0]; number++)
        ((float *)call->out[0].data)[number] = peak_of(&clips[number], call->in[1].data);
    return CERIA_OK;
}

static ceria_status finish_rows(const ceria_call *call) {
    const back_params *const params = call->params;
    const speech_back *const back = &params->back;
    frame_run run = {.tables = call->in[0].data};
    if (start_run(call, back->bands + back->has_energy, &run) != CERIA_OK)
        return CERIA_NO_MEMORY;
    const size_t end = end_row(call, params->launch.isa, &params->where);
    for (size_t row = call->begin[0] * params->launch.isa.lanes, number; row < end; row += run.frames) {
        const speech_clip *const clip = find_clip(&params->where, call->in[1].data, row, &number);
        aim_run(&run, &call->in[4], &call->out[0], back->has_floor ? &call->in[2] : NULL, row,
                smaller(end, clip->first_row + clip->frames));
        const float peak = params->has_peaks ? ((const float *)call->in[3].data)[number]
                           : back->has_floor ? peak_of(clip, call->in[2].data)
                                             : 0;
        ceria__cpu_steps(params->launch.isa)->back(back, peak, &run);
    }
    return CERIA_OK;
}

#define WHERE DEVICE_PARAM(back_params, speech_rows, where)
#define BACK_INPUTS READS(tables), READS(clips), READS(extremes), READS(peaks), READS(in)

static const ceria_arg logs_args[] = {READS(in),
                                      DEVICE_BUFFER(CERIA_OUTPUT, out, CERIA_IN_PLACE | CERIA_OVERWRITES),
                                      FILLS(extremes),
                                      DEVICE_PARAM(back_params, speech_log, log),
                                      DEVICE_PARAM(back_params, uint32_t, width),
                                      WHERE};
static const ceria_arg peak_args[] = {READS(clips), READS(extremes), FILLS(peaks), WHERE};
static const ceria_arg floor_args[] = {BACK_INPUTS, CHANGES(out),
                                       DEVICE_PARAM(back_params, speech_back, back), WHERE};
static const ceria_arg back_args[] = {BACK_INPUTS, FILLS(out), DEVICE_PARAM(back_params, speech_back, back),
                                      WHERE};

static const ceria_task logs_task =
    ROW_TASK("DECIBELS", logs_args, back_params, take_decibels, 2 * (size_t)FRAME_GRAIN, "speech_logs_step");
static const ceria_task peak_task =
    ROW_TASK("CLIP_PEAK", peak_args, back_params, find_peaks, 1, "speech_peak_step");
static const ceria_task floor_task =
    ROW_TASK("CLIP_FLOOR", floor_args, back_params, finish_rows, BLOCKS_IN_CALL, "speech_back_step");
static const ceria_task back_task =
    ROW_TASK("CEPSTRA", back_args, back_params, finish_rows, BLOCKS_IN_CALL, "speech_back_step");

void ceria__spawn_back(const step_target *target, const speech_back *back, ceria_view tables,
                       const clip_list *clips, ceria_view extremes, ceria_view in, ceria_view out) {
    back_params params = {ceria__row_launch(target, 0), *back, .where = clips->rows};
    params.has_peaks = back->has_floor && (!target->device.is_host || clips->rows.frames > FEW_FRAMES);
    const ceria_view peaks =
        params.has_peaks ? ceria_alloc(target->scheduler, clips->rows.clips * sizeof(float)) : tables;
    if (params.has_peaks)
        ceria_spawn(target->scheduler,
                    &(ceria_job){&peak_task, .in = {clips->table, extremes}, .out = {peaks},
                                 .params = &params, .range = {clips->rows.clips},
                                 .device = target->device.name});
    params.launch.items_per_index =
        target->isa.lanes * (back->cepstra ? back->cepstra : back->bands + back->has_energy);
    params.where.in_pitch = pitch_of(in);
    params.where.out_pitch = pitch_of(out);
    ceria_spawn(target->scheduler,
                &(ceria_job){back->cepstra || back->rotates ? &back_task : &floor_task,
                             .in = {tables, clips->table, extremes, peaks, in}, .out = {out},
                             .params = &params, .range = {block_count(target, clips->rows.frames)},
                             .device = target->device.name});
    if (params.has_peaks)
        ceria_free(target->scheduler, peaks);
}

static ceria_status spawn_decibels(ceria_scheduler *scheduler, const ceria_decibel_options *options,
                                   ceria_view in, ceria_view out, const char *device, ceria_error *error) {
    const ceria_decibel_options defaults = ceria_speech_preset(CERIA_LIBROSA_MFCC).decibels;
    step_target target;
    back_params params = {.back = {.bands = (uint32_t)width_of(in)},
                          .where = rows_of_one((speech_clip){.frames = in.rows}),
                          .width = (uint32_t)width_of(in)};
    ceria_status status = ceria__start_row_step(scheduler, device, in, out, 1, &target, error);
    if (status == CERIA_OK)
        status = ceria__decibel_steps(options ? options : &defaults, &params.log, &params.back, error);
    if (status != CERIA_OK || !in.rows || !in.row_bytes)
        return status;
    params.launch = ceria__row_launch(&target, 0);
    params.where.in_pitch = pitch_of(in);
    params.where.out_pitch = pitch_of(out);
    const ceria_view extremes = ceria_alloc(scheduler, in.rows * sizeof(speech_extremes));
    ceria_spawn(scheduler, &(ceria_job){&logs_task, .in = {in}, .out = {out, extremes}, .params = &params,
                                        .range = {in.rows}, .device = target.device.name});
    if (params.back.has_floor)
        ceria__spawn_back(&target, &params.back, extremes, &(clip_list){params.where, extremes}, extremes,
                          out, out);
    ceria_free(scheduler, extremes);
    return CERIA_OK;
}

ceria_status ceria_decibels_spawn(ceria_scheduler *scheduler, const ceria_decibel_options *options,
                                  ceria_view in, ceria_view out, const char *device, ceria_error *error) {
    ceria_error reason;
    const ceria_status status = spawn_decibels(scheduler, options, in, out, device, &reason);
    return ceria__report_spawn(status, &reason, scheduler, out, error);
}
