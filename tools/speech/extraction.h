/* From an open sound to its outputs. */
#ifndef TOOLS_SPEECH_EXTRACTION_H
#define TOOLS_SPEECH_EXTRACTION_H

#include "speech/overview.h"
#include "speech/speech_settings.h"

enum { FEATURES_OUTPUT, INDEX_OUTPUT, PICTURE_OUTPUT, OUTPUT_COUNT, ARCHIVE_OUTPUTS = PICTURE_OUTPUT };

/* A file of its own, or an entry of an archive that is open already. */
typedef struct feature_target {
    const char *path;
    const output_file *archive; /* ARCHIVE_OUTPUTS of them, or NULL */
    const char *key;            /* NULL takes the sound's name */
} feature_target;

/* Where one sound's features go. */
typedef struct destination {
    ceria_speech_options options;
    size_t hop;
    output_file outputs[OUTPUT_COUNT];
    feature_file file;
    overview view; /* has no cells without a picture */
} destination;

ceria_speech_options options_for(const speech_settings *settings, const sound *input);

/* Opens the file of features, and its index if the settings have one. Close both, even after a failure. */
ceria_status open_feature_outputs(output_file outputs[ARCHIVE_OUTPUTS], const speech_settings *settings,
                                  const char *path, ceria_error *error);

/* `width` and `hop` are the plan's. Whatever happens, close_destination must follow. */
ceria_status open_destination(destination *to, const speech_settings *settings, const sound *input,
                              feature_target target, size_t width, size_t hop, ceria_error *error);

/* If `status` is CERIA_OK, adds the last rows, draws the picture and puts the files in place. */
ceria_status close_destination(destination *to, const speech_settings *settings, ceria_frames last,
                               ceria_status status, ceria_error *error);

/* Reads, computes and writes in overlap, piece by piece. */
ceria_status stream_features(ceria_scheduler *scheduler, const ceria_speech *plan,
                             const speech_settings *settings, sound *input, feature_target target,
                             ceria_error *error);

#endif
