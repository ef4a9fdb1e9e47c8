/* Sound of any format as one channel at its own rate. Errors give the cause, and callers add the name. */
#ifndef TOOLS_SPEECH_DECODER_H
#define TOOLS_SPEECH_DECODER_H

#include "speech/ffmpeg.h"
#include "speech/links.h"
#include "speech/plain_header.h"

#include <ceria/speech.h>

enum { ALL_CHANNELS = -1 };

typedef struct sound_decoder {
    input_bytes input;
    const sound_format *format; /* may be NULL */
    header_claims claims;
    SF_INFO info;
    int channel;
    bool is_raw, allows_cut;
    uint64_t length, frames; /* that it claims to have, or UNKNOWN_LENGTH; and that were read */

    /* Links and joined files are read one after the other. These describe the current part. */
    uint64_t earlier_frames; /* of the parts before it; `length` counts them too */
    int64_t tag_bytes;       /* before its sound */
    int64_t hidden_bytes;    /* after it, which the libraries must not see */

    /* Through libsndfile */
    SNDFILE *file;
    sound_link link;
    float *block; /* for several channels */

    /* Where samples have a fixed size */
    raw_layout layout;
    const char *signature; /* of the header, if there is one */
    size_t frame_bytes;
    uint64_t header_bytes, data_bytes; /* the size as given, and with its wraps; or UNKNOWN_LENGTH */

    /* Through FFmpeg */
    ffmpeg_reader *reader;
    ffmpeg_piece piece; /* what is left of it */

    /* These outlast close_decoder. */
    char length_warning[128];
    double mixed_energy,
        unrelated_energy; /* of the channels' mean, and what it would be if they were unrelated */
} sound_decoder;

/* Plain samples in a file that stays open. Any number of decoders may read them at once. */
typedef struct stored_samples {
    int descriptor;
    int64_t start;
    uint64_t frames;
    raw_layout layout;
    int channel;
} stored_samples;

/* Takes over the descriptor, as open_input does. With a `raw` layout there is no header. The decoder must
 * stay in its place, and be closed even after a failure. */
ceria_status open_decoder(sound_decoder *decoder, int descriptor, const raw_layout *raw, int channel,
                          bool allows_cut, ceria_error *error);
ceria_status open_stored_samples(sound_decoder *decoder, const stored_samples *samples, ceria_error *error);
void close_decoder(sound_decoder *decoder);

/* False unless the decoder reads one run of plain samples from a file. They are valid until it is closed. */
bool find_stored_samples(const sound_decoder *decoder, stored_samples *samples);

/* True if the mean of the channels that were read is over 10 dB weaker than that of unrelated ones. */
static inline bool do_channels_cancel(const sound_decoder *decoder) {
    return 10 * decoder->mixed_energy < decoder->unrelated_energy;
}

/* True if 16-bit samples lose nothing. */
bool is_short_sound(const sound_decoder *decoder);

/* Gives from 1 to `room` samples, or none at the end. A pipe of plain samples waits for only one. */
ceria_status decode(sound_decoder *decoder, ceria_sound_sample type, void *samples, size_t room,
                    size_t *count, ceria_error *error);

#endif
