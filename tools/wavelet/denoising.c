/* The action denoise, for one file or many. */
#include "command/batch.h"
#include "command/progress.h"
#include "command/run.h"
#include "files/bytes.h"
#include "wavelet/channels.h"
#include "wavelet/shrinkage.h"
#include "wavelet/wavelet_settings.h"

#include <stdlib.h>
#include <string.h>

typedef struct noisy_file {
    signal_data input, result;
} noisy_file;

/* What signals of one shape share. */
typedef struct denoiser {
    size_t shape[CERIA_MAX_RANK];
    ceria_wavelet *plan;
    ceria_view pyramid;
    shrinkage shrinker;
} denoiser;

typedef struct denoising {
    const wavelet_settings *settings;
    const denoiser *tools;
    channel_planes from, to;
} denoising;

static ceria_status read_noisy(batch_file *file, const void *settings, ceria_error *error) {
    noisy_file *const own = file->state;
    const bool wants_picture = !holds_floats(find_output_format(file->output));
    const ceria_status status = read_signal(file->input, ((const wavelet_settings *)settings)->gray,
                                            wants_picture, &own->input, error);
    return status ? status : make_output_signal(&own->input, file->output, &own->result, error);
}

static void clear_noisy(batch_file *file) {
    const noisy_file *const own = file->state;
    free(own->input.image.samples);
    free(own->result.image.samples);
}

static void free_denoiser(void *context) {
    denoiser *const tools = context;
    if (tools->plan) {
        ceria_free(tools->shrinker.scheduler, tools->pyramid);
        free_shrinkage(&tools->shrinker);
    }
    ceria_wavelet_free(tools->plan);
    *tools = (denoiser){0};
}

static ceria_status prepare(ceria_scheduler *scheduler, const wavelet_settings *settings,
                            const noisy_file *file, denoiser *tools, denoising *work, ceria_error *error) {
    static const int default_levels[] = {8, 5, 4};
    const signal_data *const input = &file->input;
    if (!tools->plan || memcmp(tools->shape, input->shape, sizeof tools->shape) != 0) {
        free_denoiser(tools);
        /* An axis of one sample has no high band to find the noise in. */
        ceria_wavelet_options options = {.shape = {1}, .extend = true};
        size_t axes = 0;
        for (size_t axis = 0; axis < input->axes; axis++)
            if (input->shape[axis] > 1)
                options.shape[axes++] = input->shape[axis];
        axes = axes ? axes : 1;
        options.levels = settings->transform.levels ? settings->transform.levels : default_levels[axes - 1];
        memcpy(tools->shape, input->shape, sizeof tools->shape);
        if (!(tools->plan = ceria_wavelet_plan(scheduler, &options, error)))
            return error->status;
        tools->pyramid = ceria_alloc(scheduler, ceria_pyramid_bytes(tools->plan));
        tools->shrinker = make_shrinkage(scheduler, tools->plan, axes);
    }
    *work = (denoising){settings, tools, .from = make_planes(scheduler, &input->image, true, NULL)};
    work->to = make_planes(scheduler, &file->result.image, true, &work->from);
    return CERIA_OK;
}

/* Alpha stays in its plane as it is. */
static ceria_status spawn_denoising(void *context, ceria_error *error) {
    const denoising *const work = context;
    const denoiser *const tools = work->tools;
    spawn_to_planes(&work->from);
    for (size_t color = 0; color < color_count(work->from.form); color++) {
        if (ceria_wavelet_spawn_forward(tools->plan, work->from.planes[color], tools->pyramid, error) !=
            CERIA_OK)
            return error->status;
        spawn_shrinkage(&tools->shrinker, tools->pyramid,
                        work->settings->has_sigma ? &work->settings->sigma : NULL);
        if (ceria_wavelet_spawn_inverse(tools->plan, tools->pyramid, NULL, work->to.planes[color], error) !=
            CERIA_OK)
            return error->status;
    }
    spawn_from_planes(&work->to);
    return CERIA_OK;
}

/* ---- Many files ---- */

static ceria_status spawn_file(ceria_scheduler *scheduler, batch_file *file, const void *settings,
                               void *tools, ceria_error *error) {
    denoising work;
    ceria_status status = prepare(scheduler, settings, file->state, tools, &work, error);
    if (status != CERIA_OK)
        return status;
    file->views[0] = work.to.samples;
    file->views[1] = work.from.samples;
    status = spawn_denoising(&work, error);
    free_planes(&work.to, &work.from);
    free_planes(&work.from, NULL);
    return status;
}

static ceria_status write_file(batch_file *file, const void *settings, ceria_error *error) {
    (void)settings;
    output_file output;
    ceria_status status = open_signal_output(&output, file->output, error);
    if (status == CERIA_OK)
        status = write_signal(&output, file->output, &((const noisy_file *)file->state)->result, error);
    return close_outputs(&output, 1, status, error);
}

static int denoise_many(const wavelet_settings *settings) {
    static const batch_steps steps = {sizeof(noisy_file), read_noisy,  spawn_file,
                                      write_file,         clear_noisy, free_denoiser};
    denoiser tools = {0};
    return run_batch(&(batch){.program = &wavelet_command,
                              .run = &settings->run,
                              .inputs = settings->operands,
                              .count = settings->operand_count,
                              .can_write = has_picture_extension,
                              .steps = &steps,
                              .settings = settings,
                              .plans = &tools});
}

/* ---- One file ---- */

static ceria_status compute(const wavelet_settings *settings, const noisy_file *file, double *milliseconds,
                            ceria_error *error) {
    const size_t values = sample_count(&file->input.image) << file->input.axes;
    ceria_scheduler *const scheduler =
        open_scheduler(&settings->run, (workload){2e-9 * (double)values, 10 * values}, error);
    if (!scheduler)
        return error->status;
    denoiser tools = {0};
    denoising work;
    ceria_status status = prepare(scheduler, settings, file, &tools, &work, error);
    if (status == CERIA_OK)
        status = run_computation(scheduler, &settings->run, spawn_denoising, &work, milliseconds, error);
    free_denoiser(&tools);
    ceria_close(scheduler);
    return status;
}

int run_denoise(const wavelet_settings *settings) {
    if (settings->run.output_dir)
        return denoise_many(settings);
    noisy_file signals = {0};
    batch_file file = {.input = settings->operands[0], .output = settings->operands[1], .state = &signals};
    output_file output = {0};
    double milliseconds = 0;
    ceria_error error;
    show_progress("reading");
    ceria_status status = read_noisy(&file, settings, &error);
    if (status == CERIA_OK)
        status = open_signal_output(&output, file.output, &error);
    if (status == CERIA_OK)
        status = compute(settings, &signals, &milliseconds, &error);
    show_progress("writing");
    if (status == CERIA_OK)
        status = write_signal(&output, file.output, &signals.result, &error);
    status = close_outputs(&output, 1, status, &error);
    clear_noisy(&file);
    return end_command(&wavelet_command, &settings->run, status, milliseconds, &error);
}
