/* Short sounds are read, computed and written whole, beside each other. A long one gets a pipeline. */
#include "speech/many_sounds.h"

#include "command/batch.h"
#include "speech/whole_clip.h"

enum { MOST_WHOLE_VALUES = 1 << 22, KEPT_PLANS = 4 };

typedef struct plan_store {
    struct kept_plan {
        double rate;
        ceria_sound_sample sample;
        ceria_speech *plan;
    } kept[KEPT_PLANS];
    size_t made;
} plan_store;

/* Frames that overlap much may make far more features than there are samples. */
static bool is_short(const sound *input, const ceria_speech_options *options) {
    const bool is_kaldi = options->feature == CERIA_KALDI_FBANK || options->feature == CERIA_KALDI_MFCC;
    const double hop = is_kaldi ? input->rate * options->frame_shift / 1000 : (double)options->hop_length;
    const double width = (double)(options->feature == CERIA_STFT ? options->n_fft : options->n_mels);
    return input->expected > 0 && (double)input->expected * (1 + width / hop) <= MOST_WHOLE_VALUES;
}

static ceria_status read_one(batch_file *file, const void *opaque, ceria_error *error) {
    const speech_settings *const settings = opaque;
    whole_clip *const clip = file->state;
    if (open_sound(&clip->input, file->input, &settings->reading, error) != CERIA_OK)
        return error->status;
    if (!is_short(&clip->input, &settings->features))
        return CERIA_OK;
    const ceria_status status = read_whole_sound(&clip->input, &clip->samples, &clip->count, error);
    close_sound(&clip->input);
    return status;
}

static const ceria_speech *find_plan(plan_store *store, ceria_scheduler *scheduler,
                                     ceria_speech_options options, ceria_error *error) {
    for (const struct kept_plan *kept = store->kept; kept < store->kept + KEPT_PLANS; kept++)
        if (kept->plan && kept->rate == options.sr && kept->sample == options.sample)
            return kept->plan;
    struct kept_plan *const oldest = &store->kept[store->made++ % KEPT_PLANS];
    ceria_speech_free(oldest->plan);
    *oldest = (struct kept_plan){options.sr, options.sample, ceria_speech_plan(scheduler, &options, error)};
    return oldest->plan;
}

static ceria_status spawn_one(ceria_scheduler *scheduler, batch_file *file, const void *settings, void *plans,
                              ceria_error *error) {
    whole_clip *const clip = file->state;
    const ceria_speech *const plan = find_plan(plans, scheduler, options_for(settings, &clip->input), error);
    if (!plan)
        return error->status;
    if (!clip->samples)
        return stream_features(scheduler, plan, settings, &clip->input, file->output, error);
    if (wrap_clip(clip, scheduler, plan, error) != CERIA_OK)
        return error->status;
    file->views[0] = clip->in;
    file->views[1] = clip->out;
    return ceria_speech_spawn(plan, clip->in, clip->out, error);
}

static ceria_status write_one(batch_file *file, const void *settings, ceria_error *error) {
    const whole_clip *const clip = file->state;
    return clip->samples ? save_clip(clip, settings, file->output, error) : CERIA_OK;
}

static void clear_one(batch_file *file) {
    clear_clip(file->state);
}

static void free_plans(void *plans) {
    for (size_t i = 0; i < KEPT_PLANS; i++)
        ceria_speech_free(((plan_store *)plans)->kept[i].plan);
}

int extract_many(const speech_settings *settings) {
    static const batch_steps steps = {.state_bytes = sizeof(whole_clip),
                                      .read = read_one,
                                      .spawn = spawn_one,
                                      .write = write_one,
                                      .clear = clear_one,
                                      .free_plans = free_plans};
    plan_store store = {.made = 0};
    return run_batch(&(batch){.program = &speech_command,
                              .run = &settings->run,
                              .inputs = settings->inputs,
                              .count = settings->input_count,
                              .extension = ".npy",
                              .steps = &steps,
                              .settings = settings,
                              .plans = &store});
}
