/* The sounds of a batch, each with a key: from the command line, a wav.scp, or a segments file. */
#ifndef TOOLS_SPEECH_UTTERANCES_H
#define TOOLS_SPEECH_UTTERANCES_H

#include "speech/text_lines.h"

#include <stdbool.h>

typedef struct segment {
    double start, end; /* in seconds; an end of -1 is that of the recording */
    int channel;       /* -1 if the line gives none */
} segment;

/* A zeroed list is empty, and may be freed after any failure. */
typedef struct utterance_list {
    size_t count;
    char **keys;
    char **sources;    /* paths or commands; the segments of one recording share one pointer */
    segment *segments; /* NULL unless there is a segments file */
} utterance_list;

/* The list points into the text of the lines. A key may occur only once. */
ceria_status parse_wav_scp(text_lines *lines, bool allows_commands, utterance_list *list, ceria_error *error);

/* Replaces a list of recordings by that of their segments. */
ceria_status parse_segments(text_lines *lines, utterance_list *list, ceria_error *error);

/* A key in an archive ends at a space, so spaces and control characters become underscores there. */
static inline int key_character(char given) {
    return (unsigned char)given <= ' ' || given == 0x7f ? '_' : (unsigned char)given;
}

/* Fails if two utterances would have one key in an archive. */
ceria_status check_keys(const utterance_list *list, ceria_error *error);

/* Whether an entry of a wav.scp is a shell command. */
bool is_command_entry(const char *source);

void free_utterances(utterance_list *list);

#endif
