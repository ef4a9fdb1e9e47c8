/* The actions forward and inverse. */
#include "command/batch_names.h"
#include "command/progress.h"
#include "command/run.h"
#include "files/bytes.h"
#include "files/npy.h"
#include "wavelet/channels.h"
#include "wavelet/mosaic.h"
#include "wavelet/wavelet_settings.h"

#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_LEVELS = 3 };

typedef struct decomposition {
    const wavelet_settings *settings;
    signal_data signal;
    ceria_scheduler *scheduler;
    ceria_wavelet *plan;
    channel_planes channels;
    pyramids stored;
    ceria_view views[CERIA_MAX_CHANNELS]; /* of the pyramids */
    npy_array gains;
    output_file output;
    double milliseconds;
} decomposition;

/* Plans what `work->stored.how` says. `source` is blamed if that is wrong. */
static ceria_status make_plan(decomposition *work, bool extend, const char *source, ceria_error *error) {
    const size_t samples = sample_count(&work->signal.image), growth = (size_t)1 << work->signal.axes;
    const workload size = {0.5e-9 * (double)(samples * growth), samples * (growth + 3) * sizeof(float)};
    if (!(work->scheduler = open_scheduler(&work->settings->run, size, error)))
        return error->status;
    ceria_wavelet_options options = options_of(&work->stored.how);
    options.extend = extend;
    work->stored.plan = work->plan = ceria_wavelet_plan(work->scheduler, &options, error);
    return work->plan ? CERIA_OK : name_the_file(error->status, source, error);
}

static ceria_status make_pyramids(decomposition *work, ceria_error *error) {
    const size_t bytes = ceria_pyramid_bytes(work->plan);
    for (size_t channel = 0; channel < work->stored.how.channels; channel++) {
        if (!(work->stored.memory[channel] = allocate_bytes(bytes, error)))
            return CERIA_NO_MEMORY;
        work->views[channel] = ceria_wrap(work->scheduler, work->stored.memory[channel], bytes);
    }
    return CERIA_OK;
}

static ceria_status compute(decomposition *work, computation *spawn, ceria_error *error) {
    work->channels = make_planes(work->scheduler, &work->signal.image, false, NULL);
    return run_computation(work->scheduler, &work->settings->run, spawn, work, &work->milliseconds, error);
}

static int finish(decomposition *work, ceria_status status, ceria_error *error) {
    status = close_outputs(&work->output, 1, status, error);
    ceria_wavelet_free(work->plan);
    ceria_close(work->scheduler);
    for (size_t channel = 0; channel < CERIA_MAX_CHANNELS; channel++)
        free(work->stored.memory[channel]);
    free(work->signal.image.samples);
    free(work->gains.values);
    return end_command(&wavelet_command, &work->settings->run, status, work->milliseconds, error);
}

/* ---- Forward ---- */

static ceria_status spawn_forward(void *context, ceria_error *error) {
    const decomposition *const work = context;
    ceria_status status = CERIA_OK;
    spawn_to_planes(&work->channels);
    for (size_t channel = 0; channel < work->stored.how.channels && status == CERIA_OK; channel++)
        status = ceria_wavelet_spawn_forward(work->plan, work->channels.planes[channel], work->views[channel],
                                             error);
    return status;
}

static recipe recipe_for(const signal_data *signal, const ceria_wavelet_options *given) {
    recipe how = {signal->axes,
                  {signal->shape[0], signal->shape[1], signal->shape[2]},
                  signal->image.shape.channels,
                  signal->image.maxval,
                  .levels = given->levels < 0 ? 0
                            : given->levels   ? (size_t)given->levels
                                              : DEFAULT_LEVELS,
                  .ext_mode = given->ext_mode ? given->ext_mode : 4};
    snprintf(how.biort, sizeof how.biort, "%s", given->biort ? given->biort : "near_sym_a");
    snprintf(how.qshift, sizeof how.qshift, "%s", given->qshift ? given->qshift : "qshift_a");
    return how;
}

static ceria_status write_mosaic(decomposition *work, ceria_error *error) {
    show_progress("drawing the subbands");
    picture mosaic = {0};
    ceria_status status = name_the_file(draw_mosaic(&work->stored, &mosaic, error), work->output.name, error);
    if (status == CERIA_OK)
        status = write_picture(&work->output, find_output_format(work->settings->picture), &mosaic, error);
    free(mosaic.samples);
    return status;
}

static ceria_status forward_into(decomposition *work, const char *folder, ceria_error *error) {
    const char *const input = work->settings->operands[0], *const drawing = work->settings->picture;
    ceria_status status = make_folders(folder, error); /* first, as a report may be meant for it */
    if (status == CERIA_OK) {
        refuse_writing_folder(folder, work->stored.how.levels, input, &work->settings->run);
        status = make_plan(work, work->settings->transform.extend, input, error);
    }
    if (status == CERIA_OK && drawing)
        status = open_signal_output(&work->output, drawing, error);
    if (status == CERIA_OK)
        status = make_pyramids(work, error);
    if (status == CERIA_OK)
        status = compute(work, spawn_forward, error);
    if (status == CERIA_OK && drawing)
        status = write_mosaic(work, error);
    show_progress("writing");
    return status ? close_outputs(&work->output, 1, status, error)
                  : write_folder(folder, &work->stored, &work->output, error);
}

int run_forward(const wavelet_settings *settings) {
    const char *const input = settings->operands[0], *const folder = settings->operands[1];
    decomposition work = {.settings = settings};
    ceria_error error;
    show_progress("reading");
    ceria_status status = read_signal(input, settings->gray, false, &work.signal, &error);
    if (status == CERIA_OK) {
        work.stored.how = recipe_for(&work.signal, &settings->transform);
        const bool is_new = access(folder, F_OK) != 0;
        status = forward_into(&work, folder, &error);
        if (status != CERIA_OK && is_new)
            rmdir(folder);
    }
    return finish(&work, status, &error);
}

/* ---- Inverse ---- */

static ceria_status spawn_inverse(void *context, ceria_error *error) {
    const decomposition *const work = context;
    ceria_status status = CERIA_OK;
    for (size_t channel = 0; channel < work->stored.how.channels && status == CERIA_OK; channel++) {
        const float *const gains = channel < color_count(&work->signal.image) ? work->gains.values : NULL;
        status = ceria_wavelet_spawn_inverse(work->plan, work->views[channel], gains,
                                             work->channels.planes[channel], error);
    }
    spawn_from_planes(&work->channels);
    return status;
}

static ceria_status read_gains(FILE *stream, void *context, ceria_error *error) {
    decomposition *const work = context;
    const npy_array *const gains = &work->gains;
    const size_t subbands = ceria_pyramid_level(work->plan, 1).subbands, levels = work->stored.how.levels;
    const ceria_status status = read_npy_array(stream, &work->gains, error);
    if (status == CERIA_OK &&
        (gains->is_complex || gains->axes == 0 || gains->shape[gains->axes - 1] != levels ||
         float_count(gains) != subbands * levels))
        return ceria_set_error(error, CERIA_INVALID,
                               "the gains must be a real array of %zu subbands by %zu levels", subbands,
                               levels);
    return status;
}

int run_inverse(const wavelet_settings *settings) {
    const char *const folder = settings->operands[0], *const output = settings->operands[1];
    decomposition work = {.settings = settings};
    const recipe *const how = &work.stored.how;
    ceria_error error;
    show_progress("reading");
    ceria_status status = read_folder_recipe(folder, &work.stored.how, &error);
    if (status == CERIA_OK) {
        refuse_replacing_folder(folder, how->levels, output);
        work.signal = describe_signal(how->axes, how->shape, how->channels, (unsigned)how->maxval);
        status = make_plan(&work, true, folder, &error);
    }
    if (status == CERIA_OK && settings->gains)
        status = read_path(settings->gains, read_gains, &work, &error);
    if (status == CERIA_OK)
        status = open_signal_output(&work.output, output, &error);
    if (status == CERIA_OK)
        status = name_the_file(make_pyramids(&work, &error), folder, &error);
    if (status == CERIA_OK)
        status = read_folder(folder, &work.stored, &error);
    if (status == CERIA_OK) {
        const signal_data form = work.signal;
        status = make_output_signal(&form, output, &work.signal, &error);
    }
    if (status == CERIA_OK)
        status = compute(&work, spawn_inverse, &error);
    show_progress("writing");
    if (status == CERIA_OK)
        status = write_signal(&work.output, output, &work.signal, &error);
    return finish(&work, status, &error);
}
