/* Mean and variance normalisation. Moments are taken over runs of a fixed length and joined in order, which
 * keeps floats accurate and gives the same bits on any number of workers. */
#include "common/plan.h"
#include "row_steps.h"

typedef struct moments_params {
    row_launch launch;
    speech_rows where;
    uint32_t width;
} moments_params;

/* Sums count from the first row, so that a constant column has exactly that mean. */
static void measure_run(const float *rows, size_t pitch, size_t count, size_t width, float *restrict means,
                        float *restrict squares) {
    for (size_t i = 0; i < width; i++)
        means[i] = squares[i] = 0;
    for (size_t frame = 0; frame < count; frame++)
        for (size_t i = 0; i < width; i++)
            means[i] += rows[frame * pitch + i] - rows[i];
    for (size_t i = 0; i < width; i++)
        means[i] = rows[i] + means[i] / (float)count;
    for (size_t frame = 0; frame < count; frame++)
        for (size_t i = 0; i < width; i++)
            squares[i] += (rows[frame * pitch + i] - means[i]) * (rows[frame * pitch + i] - means[i]);
}

static ceria_status measure_runs(const ceria_call *call) {
    const moments_params *const params = call->params;
    const size_t width = params->width, pitch = params->where.in_pitch;
    float *const means = ceria_scratch(call, 2 * width * sizeof *means);
    if (!means)
        return ceria__no_scratch(call, 2 * width * sizeof *means);
    for (size_t run = call->begin[0]; run < call->end[0]; run++) {
        const size_t first = run * FRAMES_IN_RUN;
        measure_run((const float *)call->in[0].data + first * pitch, pitch,
                    smaller(params->where.frames - first, FRAMES_IN_RUN), width, means, means + width);
        for (size_t i = 0; i < width; i++)
            ((speech_moments *)call->out[0].data)[run * width + i] =
                (speech_moments){means[i], means[width + i]};
    }
    return CERIA_OK;
}

static const ceria_arg moments_args[] = {READS(in), FILLS(moments),
                                         DEVICE_PARAM(moments_params, uint32_t, width),
                                         DEVICE_PARAM(moments_params, speech_rows, where)};
static const ceria_task moments_task =
    ROW_TASK("FEATURE_MOMENTS", moments_args, moments_params, measure_runs, 1, "speech_moments_step");

/* clang-format off */

/* `scales` gets the means, and then the factors. The least variance is Kaldi's. */
CERIA_KERNEL(join_moments,
    (USES(speech_steps_source), GRAIN(64), IN(speech_moments, runs), OUT(float, scales, OVERWRITES),
     PARAM(uint64_t, frames), PARAM(int, with_variance)), {
    float mean = runs[x].mean, squares = runs[x].squares;
    for (uint64_t count = FRAMES_IN_RUN; count < frames; count += FRAMES_IN_RUN) {
        const speech_moments run = runs[count / FRAMES_IN_RUN * width + x];
        const float more = (float)(frames - count < FRAMES_IN_RUN ? frames - count : FRAMES_IN_RUN);
        const float apart = run.mean - mean, share = more / ((float)count + more);
        mean += apart * share;
        squares += run.squares + apart * apart * (float)count * share;
    }
    scales[x] = mean;
    scales[width + x] = with_variance ? 1 / sqrtf(fmaxf(squares / (float)frames, 1e-20F)) : 1;
});

CERIA_KERNEL(normalize_features,
    (GRAIN(16384), IN(float, rows, OWN_ELEMENT), IN(float, scales), OUT(float, results, IN_PLACE, OWN_ELEMENT)), {
    results[y * results_pitch + x] = (rows[y * rows_pitch + x] - scales[x]) * scales[width + x];
});

/* clang-format on */

void ceria__spawn_normalize(const step_target *target, bool with_variance, size_t width, ceria_view in,
                            ceria_view out) {
    const size_t runs = divide_up(in.rows, FRAMES_IN_RUN);
    const char *const device = target->device.name;
    const moments_params params = {
        ceria__row_launch(target, width), {.frames = in.rows, .in_pitch = pitch_of(in)}, (uint32_t)width};
    const ceria_view moments = ceria_alloc(target->scheduler, runs * width * sizeof(speech_moments));
    const ceria_view scales = ceria_alloc(target->scheduler, 2 * width * sizeof(float));
    ceria_spawn(target->scheduler, &(ceria_job){&moments_task, .in = {in}, .out = {moments},
                                                .params = &params, .range = {runs}, .device = device});
    ceria_spawn(target->scheduler, &(ceria_job){&join_moments, .in = {moments}, .out = {scales},
                                                .params = &(join_moments_params){in.rows, with_variance},
                                                .range = {width}, .device = device});
    ceria_spawn(target->scheduler, &(ceria_job){&normalize_features, .in = {in, scales}, .out = {out},
                                                .range = {width, in.rows}, .device = device});
    ceria_free(target->scheduler, moments);
    ceria_free(target->scheduler, scales);
}

ceria_status ceria_normalize_spawn(ceria_scheduler *scheduler, bool with_variance, ceria_view in,
                                   ceria_view out, const char *device, ceria_error *error) {
    step_target target;
    ceria_error reason;
    const ceria_status status = ceria__start_row_step(scheduler, device, in, out, 1, &target, &reason);
    if (status == CERIA_OK && in.rows && in.row_bytes)
        ceria__spawn_normalize(&target, with_variance, width_of(in), in, out);
    return ceria__report_spawn(status, &reason, scheduler, out, error);
}
