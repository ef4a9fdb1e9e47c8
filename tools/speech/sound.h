/* An input as the samples that features are taken from. Errors name the file. */
#ifndef TOOLS_SPEECH_SOUND_H
#define TOOLS_SPEECH_SOUND_H

#include "speech/resampler.h"

#include <sys/types.h>

typedef struct sound_options {
    bool is_raw; /* names that end in .raw or .pcm always are */
    bool allows_cut;
    raw_layout raw;
    int channel;
    double rate;         /* 0 keeps the file's */
    size_t fixed_length; /* unless it is 0, the sound is padded with zeros or trimmed to that many samples */
} sound_options;

typedef struct sound_source {
    const char *name;           /* for messages; NULL takes the path */
    const char *path;           /* "-" is standard input */
    bool is_command;            /* the path is a shell command with a '|' after it */
    const stored_samples *part; /* if there is one, it is read instead of the path */
} sound_source;

typedef struct sound {
    const char *name; /* NULL until it is opened */
    double rate;
    ceria_sound_sample sample;
    size_t expected; /* samples, or 0 if that is not known */
    sound_decoder decoder;
    sound_resampler *resampler;
    pid_t command; /* 0 unless one is running */
    size_t fixed_length, given;
    bool has_ended, was_trimmed;
    const char *unread;
    size_t unread_count;
} sound;

/* It must stay in its place, and be closed even after a failure. */
ceria_status open_sound(sound *input, const sound_source *source, const sound_options *reading,
                        ceria_error *error);
void close_sound(sound *input);

/* Gives from 1 to `room` samples, or none at the end. */
ceria_status read_sound(sound *input, void *samples, size_t room, size_t *count, ceria_error *error);

/* Reads until the end, or until it has more than `most` samples. Even after a failure, the caller frees them.
 */
ceria_status read_whole_sound(sound *input, size_t most, void **samples, size_t *count, ceria_error *error);

/* Makes read_sound give these samples again before it goes on. They are not copied. */
static inline void unread_sound(sound *input, const void *samples, size_t count) {
    input->unread = samples;
    input->unread_count = count;
}

static inline size_t bytes_per_sample(const sound *input) {
    return input->sample == CERIA_SOUND_S16 ? sizeof(int16_t) : sizeof(float);
}

static inline bool is_live(const sound *input) {
    return input->decoder.input.is_pipe;
}

#endif
