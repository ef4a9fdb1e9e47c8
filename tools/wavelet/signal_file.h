/* What ceria-wavelet transforms: a picture with its channels, or an array of floats with 1 to 3 axes. Errors
 * name the file. */
#ifndef EXAMPLES_WAVELET_SIGNAL_FILE_H
#define EXAMPLES_WAVELET_SIGNAL_FILE_H

#include "files/formats.h"

#include <ceria/fft.h>

typedef struct signal_data {
    size_t axes, shape[CERIA_MAX_RANK];
    picture image; /* an array is one grey channel, with a row for each line of its last axis */
} signal_data;

/* Describes floats that have no memory yet. */
signal_data describe_signal(size_t axes, const size_t *shape, size_t channels, unsigned maxval);

/* With `prefers_picture`, an array of [height][width][1 to 4] is a picture. Even after a failure, the caller
 * frees the samples. */
ceria_status read_signal(const char *path, bool gray, bool prefers_picture, signal_data *signal,
                         ceria_error *error);

/* Makes a signal of the same shape, with the type of sample that `path` holds. */
ceria_status make_output_signal(const signal_data *like, const char *path, signal_data *result,
                                ceria_error *error);

/* For a signal from make_output_signal(). The caller closes `output`. */
ceria_status open_signal_output(output_file *output, const char *path, ceria_error *error);
ceria_status write_signal(const output_file *output, const char *path, const signal_data *signal,
                          ceria_error *error);

#endif
