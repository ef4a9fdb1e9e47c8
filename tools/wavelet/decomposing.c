/* The actions forward and inverse. */
#include "command/batch_names.h"
#include "command/progress.h"
#include "command/run.h"
#include "files/bytes.h"
#include "files/range.h"
#include "wavelet/channels.h"
#include "wavelet/mosaic.h"
#include "wavelet/wavelet_settings.h"

#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_LEVELS = 3 };

typedef struct decomposition {
    const wavelet_settings *settings;
    signal_data signal; /* the current page */
    ceria_scheduler *scheduler;
    ceria_wavelet *plan;
    channel_planes channels;
    pyramids stored;
    ceria_view view; /* of the pyramids */
    npy_array gains;
    signal_output output; /* the inverse's result, or the picture of the subbands */
    double milliseconds;
} decomposition;

/* Plans what `work->stored.how` says. `source` is blamed if that is wrong. */
static ceria_status make_plan(decomposition *work, bool extend, const char *source, ceria_error *error) {
    const size_t samples = sample_count(&work->signal.image), growth = (size_t)1 << work->signal.axes;
    const workload size = {0.5e-9 * (double)(samples * growth) * (double)work->stored.how.pages,
                           samples * (growth + 3) * sizeof(float)};
    if (!(work->scheduler = open_scheduler(&work->settings->run, size, error)))
        return error->status;
    ceria_wavelet_options options = options_of(&work->stored.how);
    options.extend = extend;
    work->stored.plan = work->plan = ceria_wavelet_plan(work->scheduler, &options, error);
    return work->plan ? CERIA_OK : name_the_file(error->status, source, error);
}

static ceria_status make_pyramids(decomposition *work, ceria_error *error) {
    pyramids *const all = &work->stored;
    all->pitch = (ceria_pyramid_bytes(work->plan) + 63) / 64 * 64;
    all->memory = allocate_bytes(all->how.channels * all->pitch, error);
    return all->memory ? CERIA_OK : CERIA_NO_MEMORY;
}

static ceria_view pyramid_view(const decomposition *work, size_t channel) {
    return ceria_slice(work->view, channel * work->stored.pitch, ceria_pyramid_bytes(work->plan));
}

/* The page and the pyramids are wrapped only meanwhile, since files are read into them between pages. */
static ceria_status compute_page(decomposition *work, computation *spawn, ceria_error *error) {
    ceria_scheduler *const scheduler = work->scheduler;
    work->view = ceria_wrap(scheduler, work->stored.memory, work->stored.how.channels * work->stored.pitch);
    work->channels = make_planes(scheduler, &work->signal.image, false, NULL);
    double milliseconds = 0;
    ceria_status status = run_computation(scheduler, &work->settings->run, spawn, work, &milliseconds, error);
    work->milliseconds += milliseconds;
    if (!ceria_acquire(scheduler, work->view, status == CERIA_OK ? error : NULL) && status == CERIA_OK)
        status = error->status;
    status = release_samples(&work->channels, status, error);
    free_planes(&work->channels, NULL);
    ceria_free(scheduler, work->view);
    return status;
}

static ceria_status finish(decomposition *work, ceria_status status, double *milliseconds) {
    ceria_wavelet_free(work->plan);
    ceria_close(work->scheduler);
    free(work->stored.memory);
    free(work->signal.image.samples);
    free(work->gains.values);
    *milliseconds = work->milliseconds;
    return status;
}

/* ---- Forward ---- */

static ceria_status spawn_forward(void *context, ceria_error *error) {
    const decomposition *const work = context;
    ceria_status status = CERIA_OK;
    spawn_to_planes(&work->channels);
    for (size_t channel = 0; channel < work->stored.how.channels && status == CERIA_OK; channel++)
        status = ceria_wavelet_spawn_forward(work->plan, plane_of(&work->channels, channel),
                                             pyramid_view(work, channel), error);
    return status;
}

static manifest manifest_for(const signal_data *signal, size_t pages, const ceria_wavelet_options *given) {
    const picture *const image = &signal->image;
    manifest how = {signal->axes,
                    {signal->shape[0], signal->shape[1], signal->shape[2]},
                    image->shape.channels,
                    image->maxval,
                    .levels = given->levels < 0 ? 0
                              : given->levels   ? (size_t)given->levels
                                                : DEFAULT_LEVELS,
                    .ext_mode = given->ext_mode ? given->ext_mode : 4,
                    .pages = pages,
                    .alpha = image->shape.alpha,
                    .array_axes =
                        image->axes > 2U + (pages > 1) + (image->shape.channels > 1) ? image->axes : 0,
                    .range = {INFINITY, -INFINITY}};
    snprintf(how.biort, sizeof how.biort, "%s", given->biort ? given->biort : "near_sym_a");
    snprintf(how.qshift, sizeof how.qshift, "%s", given->qshift ? given->qshift : "qshift_a");
    snprintf(how.type, sizeof how.type, "%s",
             image->stored == STORED_PIXELS ? PIXELS_TYPE : stored_number_type(image)->code);
    return how;
}

static ceria_status read_like_page(decomposition *work, signal_input *input, ceria_error *error) {
    const manifest *const how = &work->stored.how;
    const picture *const page = &work->signal.image;
    recycle_bytes(page->samples);
    const ceria_status status = read_signal(input, &work->signal, error);
    if (status == CERIA_OK && (page->shape.height != how->shape[0] || page->shape.width != how->shape[1] ||
                               page->shape.channels != how->channels || page->shape.alpha != how->alpha ||
                               page->maxval != how->maxval || page->stored != stored_type_of(how)))
        return name_the_file(
            ceria_set_error(error, CERIA_INVALID,
                            "its pages differ in size or type, so they cannot share a folder"),
            input->name, error);
    return status;
}

static ceria_status write_mosaic(decomposition *work, ceria_error *error) {
    show_progress("drawing the subbands");
    picture mosaic = {0};
    ceria_status status =
        name_the_file(draw_mosaic(&work->stored, &mosaic, error), work->output.file.name, error);
    if (status == CERIA_OK)
        status = write_page(work->output.writer, &mosaic, error);
    free(mosaic.samples);
    return status;
}

static ceria_status forward_page(decomposition *work, folder_output *folder, ceria_error *error) {
    double *const range = work->stored.how.range;
    const value_range values =
        join_ranges((value_range){range[0], range[1]}, find_range(&work->signal.image));
    range[0] = values.least;
    range[1] = values.most;
    ceria_status status = compute_page(work, spawn_forward, error);
    if (status == CERIA_OK && work->output.writer)
        status = write_mosaic(work, error);
    show_progress("writing");
    return status == CERIA_OK ? write_folder_page(folder, &work->stored, &work->signal.image, error) : status;
}

/* The first page has been read. */
static ceria_status forward_into(decomposition *work, signal_input *input, const char *folder,
                                 ceria_error *error) {
    const char *const path = work->settings->operands[0], *const drawing = work->settings->picture;
    ceria_status status = make_folders(folder, error); /* first, as a report may be meant for it */
    if (status == CERIA_OK) {
        refuse_writing_folder(folder, work->stored.how.levels, path, &work->settings->run);
        status = make_plan(work, work->settings->transform.extend, path, error);
    }
    if (status == CERIA_OK && drawing)
        status = open_signal_output(&work->output, drawing, find_output_format(drawing), input->pages, error);
    if (status == CERIA_OK)
        status = make_pyramids(work, error);
    folder_output *const output =
        status == CERIA_OK ? open_folder_output(folder, &work->stored, error) : NULL;
    status = output ? CERIA_OK : error->status;
    for (size_t page = 0; status == CERIA_OK && page < input->pages; page++) {
        if (page > 0)
            status = read_like_page(work, input, error);
        if (status == CERIA_OK)
            status = forward_page(work, output, error);
    }
    status = close_writer(work->output.writer, status, error);
    return close_folder_output(output, &work->stored.how, &work->output.file, status, error);
}

ceria_status run_forward(const void *context, double *milliseconds, ceria_error *error) {
    const wavelet_settings *const settings = context;
    const char *const folder = settings->operands[1];
    decomposition work = {.settings = settings};
    signal_input input;
    show_progress("reading");
    ceria_status status = open_signal_input(&input, settings->operands[0], settings->gray, error);
    if (status == CERIA_OK)
        status = read_signal(&input, &work.signal, error);
    if (status == CERIA_OK) {
        work.stored.how = manifest_for(&work.signal, input.pages, &settings->transform);
        const bool is_new = access(folder, F_OK) != 0;
        status = forward_into(&work, &input, folder, error);
        if (status != CERIA_OK && is_new)
            rmdir(folder);
    }
    close_signal_input(&input);
    return finish(&work, status, milliseconds);
}

/* ---- Inverse ---- */

static ceria_status spawn_inverse(void *context, ceria_error *error) {
    const decomposition *const work = context;
    ceria_status status = CERIA_OK;
    for (size_t channel = 0; channel < work->stored.how.channels && status == CERIA_OK; channel++) {
        const float *const gains = channel < color_count(&work->signal.image) ? work->gains.values : NULL;
        status = ceria_wavelet_spawn_inverse(work->plan, pyramid_view(work, channel), gains,
                                             plane_of(&work->channels, channel), error);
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

/* The result is computed as floats. */
static signal_data describe_result(const manifest *how) {
    signal_data signal = describe_signal(how->axes, how->shape);
    signal.image.shape.channels = how->channels;
    signal.image.shape.alpha = how->alpha;
    signal.image.maxval = (unsigned)how->maxval;
    signal.image.stored = stored_type_of(how);
    signal.image.axes = how->array_axes;
    return signal;
}

/* Version 1 describes an array of any values as it does an 8-bit picture. Values far outside those of such a
 * picture, or fractions that are all below 1.5, show that it was an array. */
static bool was_array(const decomposition *work, value_range values) {
    const manifest *const how = &work->stored.how;
    if (how->version > 1 || how->maxval != UINT8_MAX || work->gains.values)
        return false;
    const float *const samples = work->signal.image.samples;
    bool has_fractions = false;
    for (size_t i = 0; values.most < 1.5 && i < sample_count(&work->signal.image); i++)
        has_fractions |= fabsf(samples[i] - rintf(samples[i])) > 1e-3F;
    return has_fractions || values.least < -2 * UINT8_MAX || values.most > 3 * UINT8_MAX;
}

/* Applies --stretch, or refuses a result that the output would spoil. */
static ceria_status fit_range(const decomposition *work, picture *result, ceria_error *error) {
    const manifest *const how = &work->stored.how;
    const picture_format *const format = work->output.format;
    if (holds_floats(format))
        return CERIA_OK;
    const value_range values =
        how->version > 1 ? (value_range){how->range[0], how->range[1]} : find_range(result);
    if (was_array(work, values))
        result->stored = STORED_F32;
    if (work->settings->stretch)
        stretch_signal(format, result, values, how->pages);
    return work->settings->stretch ? CERIA_OK : check_range(format, result, values, error);
}

static ceria_status inverse_page(decomposition *work, folder_input *input, ceria_error *error) {
    show_progress("reading");
    ceria_status status = read_folder_page(input, &work->stored, &work->signal.image, error);
    if (status == CERIA_OK)
        status = compute_page(work, spawn_inverse, error);
    show_progress("writing");
    signal_data result = work->signal;
    if (status == CERIA_OK)
        status = name_the_file(fit_range(work, &result.image, error), input->folder, error);
    return status == CERIA_OK ? write_signal(&work->output, &result, error) : status;
}

static ceria_status inverse_from(decomposition *work, folder_input *input, ceria_error *error) {
    const char *const folder = work->settings->operands[0], *const path = work->settings->operands[1];
    const manifest *const how = &work->stored.how;
    refuse_replacing_folder(folder, how, path);
    work->signal = describe_result(how);
    const picture_format *const format = find_signal_format(path, how->axes, error);
    ceria_status status = format ? make_plan(work, true, folder, error) : error->status;
    if (status == CERIA_OK && work->settings->gains)
        status = read_path(work->settings->gains, read_gains, work, error);
    if (status == CERIA_OK)
        status = open_folder_input(input, folder, &work->stored, error);
    if (status == CERIA_OK)
        status = open_signal_output(&work->output, path, format, how->pages, error);
    if (status == CERIA_OK &&
        (make_pyramids(work, error) != CERIA_OK || allocate_samples(&work->signal.image, error) != CERIA_OK))
        status = name_the_file(error->status, folder, error);
    for (size_t page = 0; status == CERIA_OK && page < how->pages; page++)
        status = inverse_page(work, input, error);
    return close_signal_output(&work->output, status, error);
}

ceria_status run_inverse(const void *context, double *milliseconds, ceria_error *error) {
    const wavelet_settings *const settings = context;
    decomposition work = {.settings = settings};
    folder_input input = {0};
    ceria_status status = read_folder_manifest(settings->operands[0], &work.stored.how, error);
    if (status == CERIA_OK)
        status = inverse_from(&work, &input, error);
    close_folder_input(&input);
    return finish(&work, status, milliseconds);
}
