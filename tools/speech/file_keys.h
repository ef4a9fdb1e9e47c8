/* The keys of sounds that the command line names. They also name the files in --output-dir. */
#ifndef TOOLS_SPEECH_FILE_KEYS_H
#define TOOLS_SPEECH_FILE_KEYS_H

#include "speech/utterances.h"

/* Gives where a file's name begins in its path, and its length without the extension. */
const char *find_stem(const char *path, size_t *length);

/* A key is a file's name without its folder and extension. If that makes two the same, all keys keep the part
 * of their path below the deepest folder that holds all the files. Even after a failure, the caller frees
 * `*text`, which holds the keys. */
ceria_status list_files(char *const *paths, size_t count, utterance_list *list, char **text,
                        ceria_error *error);

#endif
