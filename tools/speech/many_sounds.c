/* Short sounds are read and computed whole, beside each other. A long one gets a pipeline when its turn
 * comes. */
#include "speech/many_sounds.h"

#include "command/batch.h"
#include "command/run.h"
#include "files/bytes.h"
#include "speech/feature_options.h"
#include "speech/file_keys.h"
#include "speech/recordings.h"
#include "speech/warnings.h"
#include "speech/whole_clip.h"

#include <string.h>
#include <unistd.h>

enum { MOST_WHOLE_VALUES = 1 << 22, KEPT_PLANS = 4, MOST_WARNED_RATES = 16 };

typedef struct corpus {
    const speech_settings *settings;
    char *texts[2]; /* that the list points into */
    utterance_list list;
    recording_store recordings;

    /* For the main thread. */
    output_file archive[ARCHIVE_OUTPUTS];
    struct kept_plan {
        double rate;
        ceria_sound_sample sample;
        ceria_speech *plan;
    } kept[KEPT_PLANS];
    size_t plans_made;
    double rates[MOST_WARNED_RATES];
    size_t rate_count;
} corpus;

typedef struct utterance_state {
    whole_clip clip;
    corpus *all;
    char *name; /* of a list's entry, for messages */
    bool is_long;
} utterance_state;

/* ---- The steps for one utterance ---- */

/* Frames that overlap much may make far more features than there are samples. */
static size_t most_whole_samples(const sound *input, const ceria_speech_options *options) {
    const double hop =
        is_kaldi(options) ? input->rate * options->frame_shift / 1000 : (double)options->hop_length;
    const double width = (double)(options->feature == CERIA_STFT ? options->n_fft : options->n_mels);
    return (size_t)(MOST_WHOLE_VALUES / (1 + width / hop));
}

static ceria_status open_utterance(utterance_state *state, const batch_file *file, ceria_error *error) {
    corpus *const all = state->all;
    const bool is_listed = all->settings->list;
    if (is_listed && asprintf(&state->name, "%s: %s", all->list.keys[file->index], file->input) < 0)
        state->name = NULL;
    const sound_source source = {.name = state->name ? state->name : file->input,
                                 .path = file->input,
                                 .is_command = is_listed && is_command_entry(file->input)};
    return all->list.segments
               ? open_segment(&all->recordings, file->index, source.name, &state->clip.input, error)
               : open_sound(&state->clip.input, &source, &all->settings->reading, error);
}

static ceria_status read_one(batch_file *file, const void *shared, ceria_error *error) {
    utterance_state *const state = file->state;
    whole_clip *const clip = &state->clip;
    state->all = *(corpus *const *)shared;
    if (open_utterance(state, file, error) != CERIA_OK)
        return error->status;
    const size_t most = most_whole_samples(&clip->input, &state->all->settings->features);
    if (clip->input.expected <= most &&
        read_whole_sound(&clip->input, most, &clip->samples, &clip->count, error))
        return error->status;
    state->is_long = clip->input.expected > most || clip->count > most;
    if (state->is_long)
        unread_sound(&clip->input, clip->samples, clip->count);
    else
        close_sound(&clip->input);
    return CERIA_OK;
}

static void note_rate(corpus *all, const sound *input, const ceria_speech_options *options) {
    for (size_t i = 0; i < all->rate_count; i++)
        if (all->rates[i] == input->rate)
            return;
    if (all->rate_count == MOST_WARNED_RATES)
        return;
    if (all->rate_count > 0)
        warn_about_rate(input, all->rates[0], options);
    warn_about_bands(options);
    all->rates[all->rate_count++] = input->rate;
}

static const ceria_speech *find_plan(corpus *all, ceria_scheduler *scheduler, const sound *input,
                                     ceria_error *error) {
    for (const struct kept_plan *kept = all->kept; kept < all->kept + KEPT_PLANS; kept++)
        if (kept->plan && kept->rate == input->rate && kept->sample == input->sample)
            return kept->plan;
    const ceria_speech_options options = options_for(all->settings, input);
    ceria_speech *const plan = ceria_speech_plan(scheduler, &options, error);
    if (!plan) {
        name_the_file(error->status, input->name, error);
        return NULL;
    }
    struct kept_plan *const oldest = &all->kept[all->plans_made++ % KEPT_PLANS];
    ceria_speech_free(oldest->plan);
    *oldest = (struct kept_plan){input->rate, input->sample, plan};
    note_rate(all, input, &options);
    return plan;
}

static ceria_status spawn_one(ceria_scheduler *scheduler, batch_file *file, const void *shared, void *all,
                              ceria_error *error) {
    (void)shared;
    utterance_state *const state = file->state;
    whole_clip *const clip = &state->clip;
    const ceria_speech *const plan = find_plan(all, scheduler, &clip->input, error);
    if (!plan || state->is_long)
        return plan ? CERIA_OK : error->status;
    if (wrap_clip(clip, scheduler, plan, error) != CERIA_OK)
        return error->status;
    file->views[0] = clip->in;
    file->views[1] = clip->out;
    return name_the_file(ceria_speech_spawn(plan, clip->in, clip->out, error), clip->input.name, error);
}

static feature_target target_of(const batch_file *file) {
    const corpus *const all = ((const utterance_state *)file->state)->all;
    return (feature_target){.path = file->output,
                            .archive = file->output ? NULL : all->archive,
                            .key = all->list.keys[file->index]};
}

/* Files of their own are written side by side. */
static ceria_status write_one(batch_file *file, const void *shared, ceria_error *error) {
    (void)shared;
    const utterance_state *const state = file->state;
    return file->output && !state->is_long
               ? save_clip(&state->clip, state->all->settings, target_of(file), error)
               : CERIA_OK;
}

static ceria_status finish_one(ceria_scheduler *scheduler, batch_file *file, ceria_error *error) {
    utterance_state *const state = file->state;
    corpus *const all = state->all;
    sound *const input = &state->clip.input;
    ceria_status status = CERIA_OK;
    if (state->is_long) {
        const ceria_speech *const plan = find_plan(all, scheduler, input, error);
        status = plan ? stream_features(scheduler, plan, all->settings, input, target_of(file), error)
                      : error->status;
    } else if (!file->output) {
        status = save_clip(&state->clip, all->settings, target_of(file), error);
    }
    if (status == CERIA_OK)
        warn_about_sound(input);
    for (size_t i = 0; i < ARCHIVE_OUTPUTS; i++)
        file->ends_batch |= status != CERIA_OK && all->archive[i].stream && ferror(all->archive[i].stream);
    return status;
}

static void clear_one(batch_file *file) {
    utterance_state *const state = file->state;
    clear_clip(&state->clip);
    free(state->name);
    if (state->all && state->all->list.segments)
        end_segment(&state->all->recordings, file->index);
}

static void free_plans(void *all) {
    for (size_t i = 0; i < KEPT_PLANS; i++)
        ceria_speech_free(((corpus *)all)->kept[i].plan);
}

/* ---- All of them ---- */

static ceria_status read_list(corpus *all, ceria_error *error) {
    const speech_settings *const settings = all->settings;
    if (!settings->list) {
        const ceria_status status =
            list_files(settings->inputs, settings->input_count, &all->list, &all->texts[0], error);
        return status || settings->run.output_dir ? status : check_keys(&all->list, error);
    }
    text_lines sounds, segments = {.text = NULL};
    ceria_status status = read_lines(&sounds, settings->list, error);
    if (status == CERIA_OK)
        status = parse_wav_scp(&sounds, settings->allows_commands, &all->list, error);
    if (status == CERIA_OK && settings->segments &&
        (status = read_lines(&segments, settings->segments, error)) == CERIA_OK)
        status = parse_segments(&segments, &all->list, error);
    all->texts[0] = sounds.text;
    all->texts[1] = segments.text;
    return status;
}

static ceria_status open_archive(corpus *all, ceria_error *error) {
    const char *const paths[] = {all->settings->output, all->settings->index};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        if (paths[i] && access(paths[i], F_OK) == 0)
            for (size_t j = 0; j < all->list.count; j++)
                refuse_replacing(&speech_command, all->list.sources[j], paths[i]);
    return open_feature_outputs(all->archive, all->settings, paths[0], error);
}

/* The archive is kept if it has any entry, as the files in --output-dir are. */
static ceria_status process_corpus(corpus *all, ceria_error *error) {
    static const batch_steps steps = {.state_bytes = sizeof(utterance_state),
                                      .read = read_one,
                                      .spawn = spawn_one,
                                      .write = write_one,
                                      .finish = finish_one,
                                      .clear = clear_one,
                                      .free_plans = free_plans};
    const speech_settings *const settings = all->settings;
    const batch work = {.program = &speech_command,
                        .run = &settings->run,
                        .inputs = all->list.sources,
                        .names = all->list.keys,
                        .count = all->list.count,
                        .shared_input = settings->list,
                        .extension = ".npy",
                        .steps = &steps,
                        .settings = &all,
                        .plans = all,
                        .reuses_buffers = true};
    size_t failures = 0;
    ceria_status status = settings->run.output_dir ? CERIA_OK : open_archive(all, error);
    if (status == CERIA_OK)
        status = process_batch(&work, &failures, error);
    if (status == CERIA_OK && failures == work.count)
        status = report_failures(&work, failures, error);
    status = close_outputs(all->archive, ARCHIVE_OUTPUTS, status, error);
    return status || settings->is_permissive ? status : report_failures(&work, failures, error);
}

int extract_many(const speech_settings *settings) {
    corpus all = {
        .settings = settings,
        .recordings = {.list = &all.list, .reading = &settings->reading, .lock = PTHREAD_MUTEX_INITIALIZER}};
    ceria_error error;
    ceria_status status = read_list(&all, &error);
    if (status == CERIA_OK)
        status = process_corpus(&all, &error);
    close_recordings(&all.recordings);
    free_utterances(&all.list);
    free(all.texts[0]);
    free(all.texts[1]);
    return end_command(&speech_command, &settings->run, status, 0, &error);
}
