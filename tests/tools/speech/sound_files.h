/* Sound for the tests of ceria-speech, and what it made of it. */
#ifndef TESTS_SPEECH_SOUND_FILES_H
#define TESTS_SPEECH_SOUND_FILES_H

#include "files/npy.h"
#include "support/shell.h"

#define SPEECH_DATA "\"$SOURCE\"/tests/tasks/cases/data/speech"

/* Gives each test a folder with in.wav, which is real speech, and its samples alone as in.raw. */
void use_speech_folder(TCase *tests);

/* The caller frees the values. */
npy_array load_features(const char *path);

/* The mean distance between the values of two files of one shape. */
double mean_distance(const char *path, const char *other);

#endif
