/* From an open sound to its outputs. */
#ifndef EXAMPLES_SPEECH_EXTRACTION_H
#define EXAMPLES_SPEECH_EXTRACTION_H

#include "speech/overview.h"
#include "speech/speech_settings.h"

enum { FEATURES_OUTPUT, PICTURE_OUTPUT, OUTPUT_COUNT };

/* Where one sound's features go. */
typedef struct destination {
    ceria_speech_options options;
    size_t hop;
    output_file outputs[OUTPUT_COUNT];
    feature_file file;
    overview view; /* has no cells without a picture */
} destination;

ceria_speech_options options_for(const speech_settings *settings, const sound *input);

/* `width` and `hop` are the plan's. Whatever happens, close_destination must follow. */
ceria_status open_destination(destination *to, const speech_settings *settings, const sound *input,
                              const char *path, size_t width, size_t hop, ceria_error *error);

/* If `status` is CERIA_OK, adds the last rows, draws the picture and puts the files in place. */
ceria_status close_destination(destination *to, const speech_settings *settings, ceria_frames last,
                               ceria_status status, ceria_error *error);

/* Reads, computes and writes in overlap, piece by piece. */
ceria_status stream_features(ceria_scheduler *scheduler, const ceria_speech *plan,
                             const speech_settings *settings, sound *input, const char *path,
                             ceria_error *error);

#endif
