/* An input as the samples that features are taken from. Errors name the file. */
#ifndef EXAMPLES_SPEECH_SOUND_H
#define EXAMPLES_SPEECH_SOUND_H

#include "speech/resampler.h"

typedef struct sound_options {
    bool is_raw; /* names that end in .raw or .pcm always are */
    bool allows_cut;
    raw_layout raw;
    int channel;
    double rate; /* 0 keeps the file's */
} sound_options;

typedef struct sound {
    const char *name; /* NULL until it is opened */
    double rate;
    ceria_sound_sample sample;
    size_t expected; /* samples, or 0 if that is not known */
    sound_decoder decoder;
    sound_resampler *resampler;
} sound;

/* It must stay in its place, and be closed even after a failure. */
ceria_status open_sound(sound *input, const char *path, const sound_options *reading, ceria_error *error);
void close_sound(sound *input);

/* Gives from 1 to `room` samples, or none at the end. */
ceria_status read_sound(sound *input, void *samples, size_t room, size_t *count, ceria_error *error);

/* Even after a failure, the caller frees the samples. */
ceria_status read_whole_sound(sound *input, void **samples, size_t *count, ceria_error *error);

static inline size_t bytes_per_sample(const sound *input) {
    return input->sample == CERIA_SOUND_S16 ? sizeof(int16_t) : sizeof(float);
}

static inline bool is_live(const sound *input) {
    return input->decoder.input.is_pipe;
}

#endif
