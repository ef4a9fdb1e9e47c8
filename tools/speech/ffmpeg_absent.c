/* Stands in for ffmpeg.c in a build without FFmpeg. */
#include "files/shared_library.h"
#include "speech/ffmpeg.h"

ceria_status open_ffmpeg(ffmpeg_reader **reader, input_bytes *input, const sound_format *format,
                         ceria_error *error) {
    (void)reader, (void)input;
    return report_missing_library(format->name, "FFmpeg", NULL, error);
}

ceria_status read_ffmpeg(ffmpeg_reader *reader, ffmpeg_piece *piece, ceria_error *error) {
    (void)reader, (void)piece;
    return report_missing_library("this sound", "FFmpeg", NULL, error);
}

void close_ffmpeg(ffmpeg_reader *reader) {
    (void)reader;
}
