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

extern const chunk_style riff_chunks;

/* A zeroed chunk comes before the first. False at the end. */
bool next_chunk(input_bytes *input, const chunk_style *style, chunk *current);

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

typedef enum sequel { NO_MORE_SOUND, MORE_SAMPLES, ANOTHER_FILE } sequel;

/* Says what follows the place where a header has the samples end. Chunks, tags and a little padding are no
 * sound. */
sequel find_sequel(input_bytes *input, uint64_t end);

enum { FLAC_TAIL_BYTES = 1 << 18 };

/* False if FLAC that has been read to its end stops within a frame. A pipe must have kept that much of it. */
bool ends_with_flac_frame(input_bytes *input);

#endif
