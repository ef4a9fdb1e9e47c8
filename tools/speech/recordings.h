/* The recordings that segments are cut from. Plain samples are read where they lie. Any other recording is
 * decoded once, into a temporary file. Errors name the segment. */
#ifndef TOOLS_SPEECH_RECORDINGS_H
#define TOOLS_SPEECH_RECORDINGS_H

#include "speech/sound.h"
#include "speech/utterances.h"

#include <pthread.h>

typedef struct recording_store {
    const utterance_list *list;
    const sound_options *reading;
    pthread_mutex_t lock; /* for the chain, and for the counts of users in it */
    struct recording *first;
} recording_store;

/* Opens segment `index` of the list as open_sound does. Any thread may call it. */
ceria_status open_segment(recording_store *store, size_t index, const char *name, sound *input,
                          ceria_error *error);

/* Follows each open_segment, in order and on the main thread. Closes the recording and gives its warnings,
 * unless one of the next few segments needs it. */
void end_segment(recording_store *store, size_t index);

/* Closes what is left after a batch that ended early. */
void close_recordings(recording_store *store);

#endif
