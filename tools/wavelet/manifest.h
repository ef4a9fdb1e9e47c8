/* The manifest, transform.txt, has what the inverse needs besides the coefficients. docs/ceria-wavelet.md
 * defines it. */
#ifndef TOOLS_WAVELET_MANIFEST_H
#define TOOLS_WAVELET_MANIFEST_H

#include "files/formats.h"

#include <ceria/wavelet.h>

/* A folder's files are all open until the last is whole. */
enum { MAX_STORED_LEVELS = 48, MAX_SET_NAME = 16 };

typedef struct manifest {
    size_t axes, shape[CERIA_MAX_RANK];
    size_t channels, maxval, levels, ext_mode;
    char biort[MAX_SET_NAME], qshift[MAX_SET_NAME];

    /* Version 2 adds these. A file of version 1 implies them, except for the range. */
    size_t version, pages, alpha, has_metadata;
    size_t array_axes;       /* of a .npy input that has axes of length 1 for its pages or channels, or 0 */
    char type[MAX_SET_NAME]; /* "pixels", or NumPy's code */
    double range[2];         /* of the input's colours in all pages */
} manifest;

#define PIXELS_TYPE "pixels"

/* The earliest version that can say all of it. */
size_t version_for(const manifest *how);

stored_type stored_type_of(const manifest *how);

/* The options point into `how`. */
ceria_wavelet_options options_of(const manifest *how);

/* Fills a `manifest`. */
stream_reader read_manifest;

ceria_status write_manifest(FILE *stream, const manifest *how, ceria_error *error);

#endif
