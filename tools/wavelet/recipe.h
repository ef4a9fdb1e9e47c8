/* transform.txt: what the inverse needs besides the coefficients. docs/ceria-wavelet.md defines it. */
#ifndef EXAMPLES_WAVELET_RECIPE_H
#define EXAMPLES_WAVELET_RECIPE_H

#include "files/formats.h"

#include <ceria/wavelet.h>

/* A folder's files are all open until the last is whole. */
enum { MAX_STORED_LEVELS = 48, MAX_SET_NAME = 16 };

typedef struct recipe {
    size_t axes, shape[CERIA_MAX_RANK];
    size_t channels, maxval, levels, ext_mode;
    char biort[MAX_SET_NAME], qshift[MAX_SET_NAME];
} recipe;

/* The options point into `how`. */
ceria_wavelet_options options_of(const recipe *how);

/* Fills a `recipe`. */
stream_reader read_recipe;

ceria_status write_recipe(FILE *stream, const recipe *how, ceria_error *error);

#endif
