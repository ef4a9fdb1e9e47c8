/* Changes the rate of a decoder's sound as librosa does. */
#ifndef TOOLS_SPEECH_RESAMPLER_H
#define TOOLS_SPEECH_RESAMPLER_H

#include "speech/decoder.h"

typedef struct sound_resampler sound_resampler;

/* Returns NULL on failure. */
sound_resampler *open_resampler(sound_decoder *decoder, double rate, ceria_error *error);

/* Gives from 1 to `room` samples, or none at the end. */
ceria_status resample(sound_resampler *resampler, float *samples, size_t room, size_t *count,
                      ceria_error *error);

/* Accepts NULL. */
void close_resampler(sound_resampler *resampler);

#endif
