/* Sound of any format as one channel at its own rate. Errors give the cause, and callers add the name. */
#ifndef EXAMPLES_SPEECH_DECODER_H
#define EXAMPLES_SPEECH_DECODER_H

#include "speech/links.h"
#include "speech/wav_header.h"

#include <ceria/speech.h>

enum { ALL_CHANNELS = -1 };

typedef struct sound_decoder {
    input_bytes input;
    sound_link link;
    header_claims claims;
    SNDFILE *file;
    SF_INFO info;
    int channel;
    bool is_raw, allows_cut;
    size_t frame_bytes;      /* if samples have a fixed size */
    uint64_t length, frames; /* that it claims to have, or UNKNOWN_LENGTH; and that were read */
    float *block;            /* for several channels */
} sound_decoder;

/* With a `raw` layout there is no header. It must stay in its place, and be closed even after a failure. */
ceria_status open_decoder(sound_decoder *decoder, const char *path, const raw_layout *raw, int channel,
                          bool allows_cut, ceria_error *error);
void close_decoder(sound_decoder *decoder);

/* True if 16-bit samples lose nothing. */
bool is_short_sound(const sound_decoder *decoder);

/* Gives from 1 to `room` samples, or none at the end. A pipe of plain samples waits for only one. */
ceria_status decode(sound_decoder *decoder, ceria_sound_sample type, void *samples, size_t room,
                    size_t *count, ceria_error *error);

#endif
