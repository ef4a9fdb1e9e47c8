#include "speech/warnings.h"

#include "command/progress.h"
#include "speech/feature_options.h"

#define WARN(format, ...) print_beside_progress("ceria-speech: warning: " format "\n", __VA_ARGS__)

void warn_about_sound(const sound *input) {
    if (input->decoder.length_warning[0])
        WARN("%s: %s", input->name, input->decoder.length_warning);
    if (do_channels_cancel(&input->decoder))
        WARN("%s: its channels cancel each other when they are averaged; choose one with --channel",
             input->name);
    if (input->was_trimmed)
        WARN("%s: --pad-or-trim leaves out all but its first %g s", input->name,
             (double)input->fixed_length / input->rate);
}

void warn_about_bands(const ceria_speech_options *options) {
    const size_t empty = ceria_mel_empty_bands(options);
    if (empty)
        WARN("at %g Hz, %zu of the %zu mel bands cover no bin of the transform, and so are empty; use %s",
             options->sr, empty, options->n_mels,
             is_kaldi(options) ? "a smaller --num-mel-bins or a longer --frame-length"
             : options->feature == CERIA_WHISPER_LOGMEL
                 ? "a smaller --n-mels"
                 : "a smaller --n-mels or --fmax, or a larger --n-fft");
}

void warn_about_rate(const sound *input, double first_rate, const ceria_speech_options *options) {
    WARN("%s: its rate is %g Hz, but the first sound's is %g Hz, so their features do not match; --%s=%g "
         "resamples all to one rate",
         input->name, input->rate, first_rate, is_kaldi(options) ? "sample-frequency" : "sr", first_rate);
}
