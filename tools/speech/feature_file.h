/* Rows of features as a file, written as they come. Errors name the file. */
#ifndef TOOLS_SPEECH_FEATURE_FILE_H
#define TOOLS_SPEECH_FEATURE_FILE_H

#include "files/output.h"

#include <ceria/speech.h>

typedef enum feature_format { AS_CSV, AS_NPY, AS_ARK, AS_FLOATS, AS_TEXT_ARK, UNKNOWN_FORMAT } feature_format;

#define FEATURE_EXTENSIONS "npy, csv, ark or f32"

/* From an extension, with or without its dot. */
feature_format format_named(const char *extension);

/* With no extension, as for "-" and devices, the format is CSV. */
feature_format format_of_path(const char *path);

typedef struct feature_file {
    const output_file *output; /* an archive may have entries already */
    const output_file *index;  /* NULL, or the script file that says where the archive's entries are */
    feature_format format;
    size_t width;    /* in floats */
    bool is_complex; /* two floats are one value, where the format has such */
    const char *key; /* for an archive; what Kaldi would take for its end is replaced */
    size_t key_length;

    size_t frames;
    off_t start; /* of the header, in an output that can seek */
    FILE *spool; /* rows that wait for their count, where the header cannot be written again */
} feature_file;

/* Rows of CSV and plain floats leave at once. */
ceria_status write_features(feature_file *file, ceria_frames rows, ceria_error *error);

/* Writes the last rows if `status` is CERIA_OK, and lets go of the file either way. After a failure an
 * archive has nothing of this entry, unless its stream has its error flag set. */
ceria_status end_features(feature_file *file, ceria_frames rows, ceria_status status, ceria_error *error);

#endif
