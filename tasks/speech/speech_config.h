/* A convention's options, checked and turned into the settings of the one front end. */
#ifndef CERIA_SPEECH_CONFIG_H
#define CERIA_SPEECH_CONFIG_H

#include "speech_steps.h"

typedef enum mel_scale { MEL_SLANEY, MEL_HTK, MEL_KALDI } mel_scale;

typedef struct speech_config {
    ceria_speech_options options;
    speech_front front;
    speech_back back;
    bool is_kaldi;

    int64_t start; /* where frame 0 begins */
    size_t least_samples;
    size_t spare; /* a clip of n samples has (n + padding + hop - spare) / hop frames, if that is positive */

    size_t window_length, window_start; /* within `front.length` */
    mel_scale scale;
    double low, high; /* the bands' outer edges, in Hz */
} speech_config;

ceria_status ceria__configure_speech(const ceria_speech_options *options, speech_config *config,
                                     ceria_error *error);

/* Sets `log` and the floor of `back`. */
ceria_status ceria__decibel_steps(const ceria_decibel_options *options, speech_log *log, speech_back *back,
                                  ceria_error *error);

/* The frames of a clip, whether or not it is too short. */
size_t ceria__count_frames(const speech_config *config, size_t samples);

/* Says why a whole clip is too short, if it is. */
ceria_status ceria__check_clip(const speech_config *config, size_t samples, ceria_error *error);

static inline size_t bins_of(const speech_front *front) {
    return front->size / 2 + 1;
}

/* The floats that the front step gives for a frame, and those that the back step makes of them. */
static inline size_t front_width(const speech_front *front) {
    return front->bands ? front->bands + (front->energy != ENERGY_NONE)
                        : bins_of(front) * (front->power > 0 ? 1 : 2);
}

static inline size_t back_width(const speech_front *front, const speech_back *back) {
    return back->cepstra ? back->cepstra : front_width(front);
}

#endif
