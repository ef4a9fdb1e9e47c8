/* What ceria-wavelet transforms: the pages of a picture file, or one array with 1 to 3 axes. Errors name the
 * file. */
#ifndef TOOLS_WAVELET_SIGNAL_FILE_H
#define TOOLS_WAVELET_SIGNAL_FILE_H

#include "files/npy.h"
#include "files/reader.h"
#include "files/writer.h"

#include <ceria/fft.h>

typedef struct signal_data {
    size_t axes, shape[CERIA_MAX_RANK];
    picture image; /* an array is one grey channel, with a row for each line of its last axis */
} signal_data;

/* Describes one channel of floats that have no memory yet. */
signal_data describe_signal(size_t axes, const size_t *shape);

/* Start it zeroed, and leave it at its address. */
typedef struct signal_input {
    const char *name;
    bool as_gray;
    size_t pages;
    FILE *own_stream;
    picture_reader *reader; /* NULL for an array */
    npy_input array;
} signal_input;

ceria_status open_signal_input(signal_input *input, const char *path, bool as_gray, ceria_error *error);

/* Reads the next page. Even after a failure, the caller frees the samples. */
ceria_status read_signal(signal_input *input, signal_data *signal, ceria_error *error);
void close_signal_input(signal_input *input);

/* Start it zeroed. */
typedef struct signal_output {
    output_file file;
    const picture_format *format;
    picture_writer *writer;
} signal_output;

/* The format of `path` for a signal with these axes. Returns NULL if it cannot hold the signal. */
const picture_format *find_signal_format(const char *path, size_t axes, ceria_error *error);

ceria_status open_signal_output(signal_output *output, const char *path, const picture_format *format,
                                size_t pages, ceria_error *error);

/* Writes the next page. It may change the samples. */
ceria_status write_signal(signal_output *output, signal_data *signal, ceria_error *error);

/* Completes the file and puts it in place if `status` is CERIA_OK. Returns the first failure. */
ceria_status close_signal_output(signal_output *output, ceria_status status, ceria_error *error);

/* Does --stretch on a result of floats. `input` is the range of the input's values in all pages. */
void stretch_signal(const picture_format *format, picture *result, value_range input, size_t pages);

#endif
