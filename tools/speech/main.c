/* ceria-speech: features of sound. docs/ceria-speech.md is its manual. */
#include "command/progress.h"
#include "command/run.h"
#include "files/bytes.h"
#include "speech/many_sounds.h"
#include "speech/warnings.h"
#include "speech/whole_clip.h"

static feature_target target_of(const speech_settings *settings) {
    return (feature_target){.path = settings->output, .key = settings->key};
}

typedef struct timed_clip {
    const ceria_speech *plan;
    const whole_clip *clip;
} timed_clip;

static ceria_status spawn_clip(void *context, ceria_error *error) {
    const timed_clip *const work = context;
    return ceria_speech_spawn(work->plan, work->clip->in, work->clip->out, error);
}

/* Timing needs the computation apart from the reading and writing. */
static ceria_status time_features(ceria_scheduler *scheduler, const ceria_speech *plan,
                                  const speech_settings *settings, whole_clip *clip, double *milliseconds,
                                  ceria_error *error) {
    show_progress("reading");
    if (read_whole_sound(&clip->input, SIZE_MAX, &clip->samples, &clip->count, error) != CERIA_OK)
        return error->status;
    if (wrap_clip(clip, scheduler, plan, error) != CERIA_OK ||
        run_computation(scheduler, &settings->run, spawn_clip, &(timed_clip){plan, clip}, milliseconds,
                        error))
        return name_the_file(error->status, clip->input.name, error);
    end_progress();
    return save_clip(clip, settings, target_of(settings), error);
}

static workload estimate(const sound *input) {
    return (workload){2e-9 * (double)input->expected, input->expected * sizeof(float)};
}

static ceria_status extract(const speech_settings *settings, whole_clip *clip, double *milliseconds,
                            ceria_error *error) {
    ceria_scheduler *const scheduler = open_scheduler(&settings->run, estimate(&clip->input), error);
    if (!scheduler)
        return error->status;
    const ceria_speech_options options = options_for(settings, &clip->input);
    ceria_speech *const plan = ceria_speech_plan(scheduler, &options, error);
    warn_about_bands(&options);
    const ceria_status status =
        !plan ? name_the_file(error->status, clip->input.name, error)
        : settings->run.print_time || settings->run.repeats
            ? time_features(scheduler, plan, settings, clip, milliseconds, error)
            : stream_features(scheduler, plan, settings, &clip->input, target_of(settings), error);
    ceria_speech_free(plan);
    ceria_close(scheduler);
    return status;
}

static ceria_status extract_one(const void *context, double *milliseconds, ceria_error *error) {
    const speech_settings *const settings = context;
    whole_clip clip = {.count = 0};
    ceria_status status =
        open_sound(&clip.input, &(sound_source){.path = settings->inputs[0]}, &settings->reading, error);
    if (status == CERIA_OK)
        status = extract(settings, &clip, milliseconds, error);
    if (status == CERIA_OK)
        warn_about_sound(&clip.input);
    clear_clip(&clip);
    return status;
}

int main(int argc, char **argv) {
    const speech_settings settings = read_speech_settings(argc, argv);
    return settings.is_batch ? extract_many(&settings)
                             : run_command(&speech_command, &settings.run, extract_one, &settings);
}
