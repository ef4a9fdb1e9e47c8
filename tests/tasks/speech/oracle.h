/* The conventions of docs/speech.md written out plainly in double precision, with a direct DFT. */
#ifndef TESTS_SPEECH_ORACLE_H
#define TESTS_SPEECH_ORACLE_H

#include <ceria/speech.h>

typedef struct exact_rows {
    size_t frames, width;
    double *values; /* for free() */
} exact_rows;

/* Without normalisation and deltas. The clip must be long enough. */
exact_rows exact_features(const ceria_speech_options *options, const int16_t *samples, size_t count);

#endif
