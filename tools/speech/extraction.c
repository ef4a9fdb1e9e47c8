#include "speech/extraction.h"

#include "command/progress.h"
#include "files/bytes.h"
#include "files/formats.h"
#include "speech/file_keys.h"
#include "speech/plot.h"

#include <ceria/stream.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Of a piece's samples, and of its rows: long beside a hand-over, yet still cached for the next stage. */
enum { PIECE_BYTES = 512 << 10 };

ceria_speech_options options_for(const speech_settings *settings, const sound *input) {
    ceria_speech_options options = settings->features;
    options.sr = input->rate;
    options.sample = input->sample;
    return options;
}

ceria_status open_feature_outputs(output_file outputs[ARCHIVE_OUTPUTS], const speech_settings *settings,
                                  const char *path, ceria_error *error) {
    const output_file *const features = &outputs[FEATURES_OUTPUT];
    if (open_output(&outputs[FEATURES_OUTPUT], path, error) != CERIA_OK)
        return error->status;
    if (settings->format != AS_CSV && settings->format != AS_TEXT_ARK && isatty(fileno(features->stream)))
        return ceria_set_error(error, CERIA_INVALID, "%s: this is a terminal, and the format is not text",
                               features->name);
    if (settings->index && !features->target)
        return ceria_set_error(error, CERIA_INVALID, "%s: with ark,scp the archive must be an ordinary file",
                               features->name);
    return settings->index ? open_output(&outputs[INDEX_OUTPUT], settings->index, error) : CERIA_OK;
}

ceria_status open_destination(destination *to, const speech_settings *settings, const sound *input,
                              feature_target target, size_t width, size_t hop, ceria_error *error) {
    const ceria_speech_options options = options_for(settings, input);
    const bool is_complex = options.feature == CERIA_STFT && options.power == 0;
    const output_file *const outputs = target.archive ? target.archive : to->outputs;
    *to = (destination){.options = options,
                        .hop = hop,
                        .file = {.output = &outputs[FEATURES_OUTPUT],
                                 .index = settings->index ? &outputs[INDEX_OUTPUT] : NULL,
                                 .format = settings->format,
                                 .width = width,
                                 .is_complex = is_complex,
                                 .key = target.key,
                                 .key_length = target.key ? strlen(target.key) : 0}};
    if (!target.key)
        to->file.key = find_stem(input->name, &to->file.key_length);
    if (!target.archive && open_feature_outputs(to->outputs, settings, target.path, error) != CERIA_OK)
        return error->status;
    if (target.archive && to->file.output->target)
        to->file.start = ftello(to->file.output->stream);
    if (settings->picture &&
        (open_picture_output(&to->outputs[PICTURE_OUTPUT], settings->picture,
                             find_output_format(settings->picture), error) ||
         start_overview(&to->view, width, width / (options.deltas.order + 1), is_complex, error)))
        return error->status;
    return CERIA_OK;
}

static ceria_status draw(const destination *to, const speech_settings *settings, ceria_error *error) {
    const output_file *const output = &to->outputs[PICTURE_OUTPUT];
    picture image;
    ceria_status status =
        name_the_file(plot_features(&to->view, &to->options, to->hop, &image, error), output->name, error);
    if (status == CERIA_OK)
        status = write_picture(output, find_output_format(settings->picture), &image, error);
    free(image.samples);
    return status;
}

ceria_status close_destination(destination *to, const speech_settings *settings, ceria_frames last,
                               ceria_status status, ceria_error *error) {
    status = end_features(&to->file, last, status, error);
    if (status == CERIA_OK && to->view.cells) {
        add_to_overview(&to->view, last);
        status = draw(to, settings, error);
    }
    free(to->view.cells);
    return close_outputs(to->outputs, OUTPUT_COUNT, status, error);
}

/* ---- In pieces ---- */

typedef struct flow {
    sound *input;
    ceria_feed *feed;
    destination to;
    size_t row_bytes, samples;
    bool shows_progress;
} flow;

static ceria_status read_piece(void *bytes, size_t room, size_t *count, void *data, ceria_error *error) {
    flow *const work = data;
    const ceria_status status =
        read_sound(work->input, bytes, room / bytes_per_sample(work->input), count, error);
    work->samples += *count;
    *count *= bytes_per_sample(work->input);
    if (work->shows_progress) /* the main thread only waits meanwhile */
        show_progress("%.0f s of sound", (double)work->samples / work->input->rate);
    return status;
}

static ceria_status compute_piece(ceria_scheduler *scheduler, ceria_item *item, void *data,
                                  ceria_error *error) {
    (void)scheduler;
    const flow *const work = data;
    size_t frames = 0;
    const ceria_status status = ceria_feed_spawn(work->feed, item->in, item->out, &frames, error);
    item->out_bytes = frames * work->row_bytes;
    return name_the_file(status, work->input->name, error);
}

static ceria_status write_piece(const void *bytes, size_t count, void *data, ceria_error *error) {
    flow *const work = data;
    const ceria_frames rows = {bytes, count / work->row_bytes};
    if (work->to.view.cells)
        add_to_overview(&work->to.view, rows);
    return write_features(&work->to.file, rows, error);
}

static ceria_status run_flow(ceria_scheduler *scheduler, flow *work, ceria_error *error) {
    const size_t size = bytes_per_sample(work->input),
                 by_rows = (PIECE_BYTES / work->row_bytes + 1) * work->to.hop;
    const size_t samples = by_rows < PIECE_BYTES / size ? by_rows : PIECE_BYTES / size;
    const ceria_pipeline_options options = {
        .source = {.read = read_piece,
                   .bytes = samples * size,
                   .record_bytes = size,
                   .is_live = is_live(work->input)},
        .sink = {.write = write_piece,
                 .bytes = ceria_feed_room(work->feed, samples) * work->row_bytes + sizeof(float)},
        .compute = compute_piece,
        .data = work};
    if (work->shows_progress)
        show_progress("reading");
    return ceria_run_pipeline(scheduler, &options, error);
}

ceria_status stream_features(ceria_scheduler *scheduler, const ceria_speech *plan,
                             const speech_settings *settings, sound *input, feature_target target,
                             ceria_error *error) {
    flow work = {.input = input, .row_bytes = ceria_speech_width(plan) * sizeof(float)};
    ceria_frames last = {0};
    ceria_status status = open_destination(&work.to, settings, input, target, ceria_speech_width(plan),
                                           ceria_speech_hop(plan), error);
    if (status == CERIA_OK && !(work.feed = ceria_feed_open(plan, input->expected, error)))
        status = error->status;
    if (status == CERIA_OK) {
        work.shows_progress = !settings->is_batch && !isatty(fileno(work.to.file.output->stream));
        status = run_flow(scheduler, &work, error);
    }
    if (status == CERIA_OK)
        status = name_the_file(ceria_feed_end(work.feed, &last, error), input->name, error);
    status = close_destination(&work.to, settings, last, status, error);
    ceria_feed_close(work.feed);
    return status;
}
