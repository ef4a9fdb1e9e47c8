/* MP4, Matroska and AAC through FFmpeg's libraries, which are loaded when a file first needs them. FFmpeg
 * gets the bytes of our own input and never a name, we choose its demuxer and decoder, and it may open
 * nothing. */
#ifndef TOOLS_SPEECH_FFMPEG_H
#define TOOLS_SPEECH_FFMPEG_H

#include "speech/sound_formats.h"

typedef struct ffmpeg_reader ffmpeg_reader;

/* Valid until the next call on its reader. At the end of the sound it has neither frames nor damage. */
typedef struct ffmpeg_piece {
    const float *samples; /* interleaved */
    size_t frames;
    int rate, channels;
    const char *damage; /* what is wrong with a part that was left out; reading may go on after it */
} ffmpeg_piece;

/* Reads from the input's origin. An MP4 must be a file. Close the reader even after a failure. */
ceria_status open_ffmpeg(ffmpeg_reader **reader, input_bytes *input, const sound_format *format,
                         ceria_error *error);

ceria_status read_ffmpeg(ffmpeg_reader *reader, ffmpeg_piece *piece, ceria_error *error);

/* Accepts NULL. */
void close_ffmpeg(ffmpeg_reader *reader);

#endif
