/* Ogg and MPEG sound as chains of links, each a whole stream. libsndfile would stop after the first, or where
 * it guesses that one ends, and takes a stream that is cut off for whole. So it is given one link at a time,
 * in whole pages or frames, and never a tag. FFmpeg is no help here: it leaves the encoder's padding between
 * the links, and does not report a cut. */
#ifndef TOOLS_SPEECH_LINKS_H
#define TOOLS_SPEECH_LINKS_H

#include "speech/input_bytes.h"

typedef enum link_kind {
    NO_LINKS,
    OGG_LINKS,
    MPEG_LINKS,
    FREE_MPEG /* whose frames give no length */
} link_kind;

/* The current link starts at the input's origin. */
typedef struct sound_link {
    input_bytes *input;
    link_kind kind;
    int64_t bytes;          /* of the pages or frames that have been looked at, */
    uint64_t count;         /* and how many they are */
    bool has_ended, is_cut; /* there */
    unsigned open_streams;  /* Ogg's */
    uint32_t form;          /* what MPEG's frames have in common */
    uint64_t claimed;       /* frames, if the first one says so */
    int64_t sound_end;      /* without links: where the header has the sound end, or 0 */
} sound_link;

/* Returns where the sound begins, after any ID3v2 tags. */
int64_t skip_tags(input_bytes *input);

sound_link first_link(input_bytes *input);

/* Passes over the rest of a link, and says whether it was whole. */
bool end_link(sound_link *link);

/* Moves the input's origin to the next link or joined file, or returns false. It looks behind a link, which
 * must have been ended, and in a format without links from the position `from` on. */
bool find_next_part(const sound_link *link, int64_t from);

/* For sf_open_virtual, with a sound_link as its data. Without links they give all of the input. */
extern SF_VIRTUAL_IO link_functions;

#endif
