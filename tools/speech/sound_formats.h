/* Tells a file's format by how it begins, to choose the library that reads it and to name it in errors. */
#ifndef TOOLS_SPEECH_SOUND_FORMATS_H
#define TOOLS_SPEECH_SOUND_FORMATS_H

#include "speech/input_bytes.h"

typedef enum format_reader { BY_SNDFILE, BY_FFMPEG, BY_NOTHING } format_reader;

typedef struct sound_format {
    const char *name;
    format_reader reader;
    const char *demuxer; /* FFmpeg's name for it */
    bool is_mp4;
} sound_format;

/* `start` is where the ID3 tags end. Returns NULL for the rarer formats of libsndfile, and for unknown ones.
 */
const sound_format *find_sound_format(input_bytes *input, int64_t start);

#endif
