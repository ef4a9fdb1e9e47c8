/* The action denoise, for one file or many. */
#include "command/batch.h"
#include "command/progress.h"
#include "command/run.h"
#include "files/bytes.h"
#include "files/range.h"
#include "wavelet/noise.h"
#include "wavelet/shrinkage.h"
#include "wavelet/wavelet_settings.h"

#include <stdlib.h>
#include <string.h>

typedef struct noisy_file {
    signal_input source;
    const picture_format *format;
    value_range values;   /* of all pages, if --stretch or the output needs that */
    bool has_stack_range; /* `values` was found before the first page was read */
    bool is_written;

    /* The current page. */
    signal_data input, result;
    value_range extremes; /* of its samples */
} noisy_file;

/* What signals of one shape share. */
typedef struct denoiser {
    size_t shape[CERIA_MAX_RANK];
    ceria_wavelet *plan;
    ceria_view pyramid;
    noise_estimator estimator;
    shrinkage shrinker;
} denoiser;

typedef struct denoising {
    const wavelet_settings *settings;
    const denoiser *tools;
    value_range extremes;
    channel_planes from, to;
} denoising;

/* ---- Reading and writing ---- */

static void free_page(noisy_file *file) {
    recycle_bytes(file->input.image.samples);
    recycle_bytes(file->result.image.samples);
    file->input.image.samples = file->result.image.samples = NULL;
}

/* Reads a stack once more, so that one dark page is neither refused nor made as bright as the others. */
static ceria_status find_stack_range(noisy_file *file, ceria_error *error) {
    free_page(file);
    file->values = EMPTY_RANGE;
    file->has_stack_range = true;
    ceria_status status = rewind_reader(file->source.reader, error);
    for (size_t page = 0; status == CERIA_OK && page < file->source.pages; page++) {
        status = read_signal(&file->source, &file->input, error);
        if (status == CERIA_OK)
            file->values = join_ranges(file->values, find_range(&file->input.image));
        free_page(file);
    }
    if (status == CERIA_OK)
        status = rewind_reader(file->source.reader, error);
    return status == CERIA_OK ? read_signal(&file->source, &file->input, error) : status;
}

/* Checks the range of the page that was just read, and makes room for its result. */
static ceria_status accept_page(const wavelet_settings *settings, noisy_file *file, ceria_error *error) {
    const picture *const input = &file->input.image;
    picture without_offsets = *input;
    without_offsets.offsets = NULL;
    file->extremes = find_range(&without_offsets);
    if (!file->has_stack_range)
        file->values = input->offsets ? find_range(input) : file->extremes;
    file->result = file->input;
    file->result.image.samples = NULL;
    file->result.image.shape.sample = settings->stretch ? CERIA_F32 : result_sample(file->format, input);
    ceria_status status =
        settings->stretch ? CERIA_OK : check_range(file->format, input, file->values, error);
    if (status == CERIA_OK)
        status = allocate_samples(&file->result.image, error);
    return name_the_file(status, file->source.name, error);
}

static ceria_status read_first_page(batch_file *names, const void *context, ceria_error *error) {
    const wavelet_settings *const settings = context;
    noisy_file *const file = names->state;
    if (open_signal_input(&file->source, names->input, settings->gray, error) != CERIA_OK ||
        read_signal(&file->source, &file->input, error) != CERIA_OK ||
        !(file->format = find_signal_format(names->output, file->input.axes, error)))
        return error->status;
    if (file->source.pages > 1 && file->format->has_pages &&
        (settings->stretch || needs_range_check(file->format, &file->input.image)) &&
        find_stack_range(file, error) != CERIA_OK)
        return error->status;
    return accept_page(settings, file, error);
}

static ceria_status read_next_page(const wavelet_settings *settings, noisy_file *file, ceria_error *error) {
    free_page(file);
    const ceria_status status = read_signal(&file->source, &file->input, error);
    return status == CERIA_OK ? accept_page(settings, file, error) : status;
}

static ceria_status write_result(const wavelet_settings *settings, noisy_file *file, signal_output *output,
                                 ceria_error *error) {
    if (settings->stretch)
        stretch_signal(file->format, &file->result.image, file->values, file->source.pages);
    return write_signal(output, &file->result, error);
}

static void close_noisy(batch_file *names) {
    noisy_file *const file = names->state;
    free_page(file);
    close_signal_input(&file->source);
}

/* ---- One page ---- */

static void free_denoiser(void *context) {
    denoiser *const tools = context;
    if (tools->plan) {
        ceria_free(tools->shrinker.scheduler, tools->pyramid);
        free_noise_estimator(&tools->estimator);
        free_shrinkage(&tools->shrinker);
    }
    ceria_wavelet_free(tools->plan);
    *tools = (denoiser){0};
}

static ceria_status plan_denoiser(ceria_scheduler *scheduler, const wavelet_settings *settings,
                                  const signal_data *input, denoiser *tools, ceria_error *error) {
    static const int default_levels[] = {8, 5, 4};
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
    tools->estimator = make_noise_estimator(scheduler, tools->plan, axes, options.shape);
    tools->shrinker = make_shrinkage(scheduler, tools->plan, axes);
    return CERIA_OK;
}

static ceria_status prepare(ceria_scheduler *scheduler, const wavelet_settings *settings,
                            const noisy_file *file, denoiser *tools, denoising *work, ceria_error *error) {
    const signal_data *const input = &file->input;
    const bool has_plan = tools->plan && memcmp(tools->shape, input->shape, sizeof tools->shape) == 0;
    const ceria_status status = has_plan ? CERIA_OK : plan_denoiser(scheduler, settings, input, tools, error);
    if (status != CERIA_OK)
        return status;
    *work = (denoising){settings, tools, file->extremes,
                        .from = make_planes(scheduler, &input->image, true, NULL)};
    work->to = make_planes(scheduler, &file->result.image, true, &work->from);
    return CERIA_OK;
}

/* Alpha stays in its plane as it is. */
static ceria_status spawn_denoising(void *context, ceria_error *error) {
    const denoising *const work = context;
    const denoiser *const tools = work->tools;
    const bool estimates = !work->settings->has_sigma && tools->shrinker.levels > 0;
    const size_t mixed_colors = work->from.is_rotated ? 3 : 1;
    spawn_to_planes(&work->from);
    for (size_t color = 0; color < color_count(work->from.form); color++) {
        if (estimates && color % mixed_colors == 0)
            spawn_grading(&tools->estimator, &work->from, color, mixed_colors, work->extremes);
        if (ceria_wavelet_spawn_forward(tools->plan, plane_of(&work->from, color), tools->pyramid, error) !=
            CERIA_OK)
            return error->status;
        if (estimates)
            spawn_noise_estimate(&tools->estimator, tools->pyramid, tools->shrinker.noise);
        spawn_shrinkage(&tools->shrinker, tools->pyramid,
                        work->settings->has_sigma ? &work->settings->sigma : NULL);
        if (ceria_wavelet_spawn_inverse(tools->plan, tools->pyramid, NULL, plane_of(&work->to, color),
                                        error) != CERIA_OK)
            return error->status;
    }
    spawn_from_planes(&work->to);
    return CERIA_OK;
}

/* Returns when the result is in memory, and no job uses the page any more. `milliseconds` is NULL in a batch,
 * which must not wait for the jobs of other files. */
static ceria_status denoise_page(ceria_scheduler *scheduler, const wavelet_settings *settings,
                                 const noisy_file *file, denoiser *tools, double *milliseconds,
                                 ceria_error *error) {
    denoising work;
    ceria_status status = prepare(scheduler, settings, file, tools, &work, error);
    if (status != CERIA_OK)
        return status;
    double time = 0;
    status = milliseconds ? run_computation(scheduler, &settings->run, spawn_denoising, &work, &time, error)
                          : spawn_denoising(&work, error);
    if (milliseconds)
        *milliseconds += time;
    status = release_samples(&work.to, status, error);
    status = release_samples(&work.from, status, error);
    free_planes(&work.to, &work.from);
    free_planes(&work.from, NULL);
    return status;
}

/* The first page has been read. */
static ceria_status denoise_pages(ceria_scheduler *scheduler, const wavelet_settings *settings,
                                  batch_file *names, denoiser *tools, double *milliseconds,
                                  ceria_error *error) {
    noisy_file *const file = names->state;
    const size_t pages = file->source.pages;
    signal_output output = {0};
    ceria_status status = open_signal_output(&output, names->output, file->format, pages, error);
    for (size_t page = 0; status == CERIA_OK && page < pages; page++) {
        if (page > 0)
            status = read_next_page(settings, file, error);
        if (status == CERIA_OK)
            status = denoise_page(scheduler, settings, file, tools, milliseconds, error);
        if (milliseconds)
            show_progress("writing page %zu of %zu", page + 1, pages);
        if (status == CERIA_OK)
            status = write_result(settings, file, &output, error);
    }
    file->is_written = true;
    return close_signal_output(&output, status, error);
}

/* ---- Many files ---- */

/* A single page is only spawned, and is written by a later job. A stack is done here and now. */
static ceria_status spawn_file(ceria_scheduler *scheduler, batch_file *names, const void *settings,
                               void *tools, ceria_error *error) {
    const noisy_file *const file = names->state;
    if (file->source.pages > 1)
        return denoise_pages(scheduler, settings, names, tools, NULL, error);
    denoising work;
    ceria_status status = prepare(scheduler, settings, file, tools, &work, error);
    if (status != CERIA_OK)
        return status;
    names->views[0] = work.to.samples;
    names->views[1] = work.from.samples;
    status = spawn_denoising(&work, error);
    free_planes(&work.to, &work.from);
    free_planes(&work.from, NULL);
    return status;
}

static ceria_status write_file(batch_file *names, const void *settings, ceria_error *error) {
    noisy_file *const file = names->state;
    if (file->is_written)
        return CERIA_OK;
    signal_output output = {0};
    ceria_status status = open_signal_output(&output, names->output, file->format, 1, error);
    if (status == CERIA_OK)
        status = write_result(settings, file, &output, error);
    return close_signal_output(&output, status, error);
}

int denoise_many(const wavelet_settings *settings) {
    static const batch_steps steps = {.state_bytes = sizeof(noisy_file),
                                      .read = read_first_page,
                                      .spawn = spawn_file,
                                      .write = write_file,
                                      .clear = close_noisy,
                                      .free_plans = free_denoiser};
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

ceria_status run_denoise(const void *context, double *milliseconds, ceria_error *error) {
    const wavelet_settings *const settings = context;
    noisy_file file = {0};
    batch_file names = {.input = settings->operands[0], .output = settings->operands[1], .state = &file};
    denoiser tools = {0};
    show_progress("reading");
    ceria_status status = read_first_page(&names, settings, error);
    ceria_scheduler *scheduler = NULL;
    if (status == CERIA_OK) {
        const size_t values = sample_count(&file.input.image) << file.input.axes;
        scheduler =
            open_scheduler(&settings->run,
                           (workload){2e-9 * (double)values * (double)file.source.pages, 10 * values}, error);
        status = scheduler ? denoise_pages(scheduler, settings, &names, &tools, milliseconds, error)
                           : error->status;
    }
    free_denoiser(&tools);
    ceria_close(scheduler);
    close_noisy(&names);
    return status;
}
