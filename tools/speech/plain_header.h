/* The header of a WAV, AIFF or AU file of plain samples. libsndfile would look past the samples for more of
 * it, and would stop at the length that it claims: neither suits a recording that is still going on. */
#ifndef TOOLS_SPEECH_PLAIN_HEADER_H
#define TOOLS_SPEECH_PLAIN_HEADER_H

#include "speech/containers.h"

/* Interleaved samples of a fixed size. */
typedef struct raw_layout {
    int encoding; /* libsndfile's subtype and byte order */
    unsigned sample_bytes, channels, rate;
} raw_layout;

typedef struct plain_header {
    raw_layout layout;
    uint64_t bytes;        /* of the samples, or UNKNOWN_LENGTH */
    bool may_be_estimate;  /* those bytes, on a pipe */
    const char *signature; /* its first four bytes */
} plain_header;

/* Leaves `input` at the first sample. False if it is anything else, and is then for libsndfile to judge. */
bool read_plain_header(input_bytes *input, plain_header *header);

#endif
