/* What a sound file says of its own length. libsndfile takes whatever is there, and keeps quiet about the
 * rest.
 */
#ifndef TOOLS_SPEECH_CONTAINERS_H
#define TOOLS_SPEECH_CONTAINERS_H

#include "speech/input_bytes.h"

#define UNKNOWN_LENGTH UINT64_MAX

typedef struct chunk_style {
    unsigned first, id_bytes, size_bytes, alignment;
    bool is_big_endian, counts_head;
} chunk_style;

typedef struct chunk {
    char id[4];
    int64_t start; /* of its contents */
    uint64_t size;
} chunk;

extern const chunk_style riff_chunks, iff_chunks;

/* A zeroed chunk comes before the first. False at the end. */
bool next_chunk(input_bytes *input, const chunk_style *style, chunk *current);

/* A writer that cannot go back puts a size near the greatest, signed or not. */
bool is_placeholder(uint64_t size);

/* The true size of the data chunk of a RIFF, RIFX or RF64 file, or UNKNOWN_LENGTH. */
uint64_t wav_data_bytes(input_bytes *input, const chunk *data);

/* Numbers are 0 where the header does not say. */
typedef struct header_claims {
    uint64_t end, frames; /* the least that there must be, of bytes and of frames */
    bool needs_file;      /* libsndfile cannot read it without knowing where it ends */
    bool may_wrap;        /* its sizes have 32 bits */
    bool is_joined;       /* another file follows it */
} header_claims;

header_claims read_claims(input_bytes *input);

/* For a file, not a pipe. */
header_claims read_mp4_claims(input_bytes *input);

enum { FILE_START_BYTES = 16 };

/* True if a sound file begins with these bytes, of which it looks at FILE_START_BYTES at most. */
bool starts_file(const uint8_t *bytes, size_t count);

/* Returns where a file with this signature starts within the next `bytes`, or -1. A pipe waits for more only
 * if they end like the start of one. */
int64_t find_file_start(input_bytes *input, const char *signature, size_t bytes);

/* True if samples follow the place where a header has them end. Chunks, tags, a little padding and another
 * file are no samples. */
bool has_more_samples(input_bytes *input, uint64_t end);

enum { FLAC_TAIL_BYTES = 1 << 18 };

/* False if FLAC that has been read to its end stops within a frame. A pipe must have kept that much of it. */
bool ends_with_flac_frame(input_bytes *input);

#endif
